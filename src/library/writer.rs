//! Writing records one by one, for other programs.

use std::{fmt, io::Write};

use crate::{
    base::error::Error,
    format::{
        archive::{meta::Meta, writer::ArchiveWriter},
        scan::framing::encode_header,
        wire::skip::value_end,
    },
    product::consul::tables::RecordType,
};

/// Writes records into an archive of the form that `consul snapshot restore` takes.
///
/// It answers for the wrapper and the framing, not for what the records say, and **a server panics
/// on a state that it can't load**. Run `snaptool verify` on the result before you restore it. See the
/// [crate's example](crate).
///
/// Until [`finish`](Self::finish), the compressed state waits in an unlinked file in the system's
/// temporary folder.
#[non_exhaustive]
pub struct Writer {
    archive: ArchiveWriter,
    last_index: u64,
}

fn failed(error: std::io::Error) -> Error {
    Error::io("write the snapshot", &error)
}

impl Writer {
    /// Starts a state whose header has `last_index`: the highest raft index of any record in it.
    ///
    /// # Errors
    /// If the temporary file can't be made.
    pub fn new(last_index: u64) -> Result<Self, Error> {
        let mut archive = ArchiveWriter::new(&std::env::temp_dir()).map_err(failed)?;
        archive.write(&encode_header(last_index)).map_err(failed)?;
        Ok(Self { archive, last_index })
    }

    /// Appends a record. Its body is one msgpack value, and is copied as it is.
    ///
    /// Consul can't read msgpack's `bin` in a text field, or any `ext`.
    ///
    /// # Errors
    /// If `body` is not exactly one value, or the temporary file can't be written.
    pub fn write_record(&mut self, record_type: impl Into<RecordType>, body: &[u8]) -> Result<(), Error> {
        if value_end(body, 0) != Ok(body.len()) {
            return Err(Error::invalid("a record's body must be exactly one msgpack value"));
        }
        self.archive.write(&[record_type.into().0]).and_then(|()| self.archive.write(body)).map_err(failed)
    }

    /// Writes the archive to `out`.
    ///
    /// # Errors
    /// If `meta.index` is below the header's index, since later writes would then get lower indexes
    /// than the restored rows. Also if `out` can't be written.
    pub fn finish(self, meta: &Meta, out: impl Write) -> Result<(), Error> {
        if meta.index < self.last_index {
            return Err(Error::invalid(format!(
                "meta.index is {}, below the state's {}",
                meta.index, self.last_index
            )));
        }
        self.archive.finish(meta, out).map_err(failed)
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("last_index", &self.last_index).finish_non_exhaustive()
    }
}
