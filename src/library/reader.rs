//! Reading records one by one, for other programs.

use std::{fmt, io::Read, path::Path};

use crate::{
    base::error::Error,
    format::{
        archive::{digests::Digests, meta::Meta, source::Source},
        scan::{
            batch::{Batch, Record},
            pass::{Pass, Scanned},
        },
    },
    product::any::open_consul,
};

/// Reads the records of a Consul snapshot in order, in a few megabytes of memory.
///
/// A snapshot's checksums come after its records, so **trust what you read only once
/// [`next_record`](Self::next_record) has returned `Ok(None)`**. See the [crate's example](crate).
#[non_exhaustive]
pub struct Reader {
    last_index: u64,
    reading: Option<(Pass, Digests)>,
    batch: Option<Batch>,
    next: usize,
    scanned: Option<Scanned>,
}

impl Reader {
    /// Opens a saved archive, a tar (plain or zstd), a bare `state.bin`, a raft snapshot directory,
    /// or a server's data directory, of which it takes the newest snapshot.
    ///
    /// # Errors
    /// If the path can't be read, or holds something other than a Consul snapshot.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::start(&Source::open(path.as_ref())?)
    }

    /// Reads a snapshot in any of the forms that are one file.
    ///
    /// # Errors
    /// If the bytes are something other than a Consul snapshot.
    pub fn new(input: impl Read + Send + 'static) -> Result<Self, Error> {
        Self::start(&Source::from_stream(Box::new(input)))
    }

    fn start(source: &Source) -> Result<Self, Error> {
        let pass = open_consul(source)?;
        let (last_index, digests) = (pass.header.last_index, pass.digests());
        Ok(Self { last_index, reading: Some((pass, digests)), batch: None, next: 0, scanned: None })
    }

    /// The state's header: the highest raft index at which any table changed.
    pub fn last_index(&self) -> u64 {
        self.last_index
    }

    /// The content of `meta.json`, once the last record has been read. A bare state has none.
    pub fn meta(&self) -> Option<&Meta> {
        self.scanned.as_ref()?.meta.as_ref()
    }

    /// The next record, or `None` when all have been read and the checksums hold.
    ///
    /// # Errors
    /// [`ErrorKind::Damaged`](crate::ErrorKind::Damaged) after the last readable record of a file that
    /// is cut or altered. Later calls give the same error.
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>, Error> {
        while self.batch.as_ref().is_none_or(|batch| self.next == batch.len()) {
            let Some((mut pass, mut digests)) = self.reading.take() else {
                return self.scanned.as_ref().map_or(Ok(()), Scanned::require_intact).map(|()| None);
            };
            if let Some(spent) = self.batch.take() {
                pass.recycle(spent);
            }
            self.batch = pass.next_batch();
            self.next = 0;
            match &self.batch {
                Some(batch) => {
                    digests.update(batch.bytes());
                    self.reading = Some((pass, digests));
                }
                None => self.scanned = Some(pass.finish(&digests)?),
            }
        }
        self.next += 1;
        Ok(self.batch.as_ref().map(|batch| batch.record(self.next - 1)))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("last_index", &self.last_index).finish_non_exhaustive()
    }
}
