//! Carries a patch out in a second pass over its file.

use super::patch::{Held, Patch};
use crate::{
    base::error::{Error, Result},
    format::{
        archive::source::Source,
        scan::{
            batch::Batch,
            framing::{LAST_INDEX, encode_header},
            pass::Scanned,
            pipeline::{Mapper, Unmapped},
        },
        wire::encode::{Encode, set_field},
    },
};

/// A patch, and the file that it was made for.
pub(crate) struct Rewrite<'a> {
    pub source: &'a Source,
    pub first_pass: &'a Scanned,
    pub patch: &'a Patch,
}

/// Reads a file again, and fails if it is not as it was in the `first` pass.
pub(crate) fn reread(
    source: &Source,
    first: &Scanned,
    mut visit: impl FnMut(&Batch) -> Result<()> + Send,
) -> Result<()> {
    reread_mapped(source, first, &Unmapped, |batch, ()| visit(batch))
}

/// Like [`reread`], with work that several threads do at once.
pub(crate) fn reread_mapped<M: Mapper>(
    source: &Source,
    first: &Scanned,
    mapper: &M,
    merge: impl FnMut(&Batch, M::Part<'_>) -> Result<()> + Send,
) -> Result<()> {
    let second = first.reopen(source)?.without_sha256().run(mapper, merge)?;
    if (second.crc, second.records) != (first.crc, first.records) {
        let message = format!("{} changed while it was being read", source.path.display());
        return Err(Error::invalid(message).hint("Nothing was written. Work on a copy."));
    }
    Ok(())
}

/// Is given the bytes of a state, piece by piece.
pub(crate) type Sink<'s> = dyn FnMut(&[u8]) -> Result<()> + Send + 's;

impl Rewrite<'_> {
    /// Gives `write` the new state.
    pub fn stream(&self, write: &mut Sink<'_>) -> Result<()> {
        let mut held = Held::new();
        reread(self.source, self.first_pass, |batch| {
            match (batch.header_bytes(), self.patch.index) {
                (Some(old), Some(index)) => write(
                    &set_field(old, &[LAST_INDEX], &index.encoded()).unwrap_or_else(|_| encode_header(index)),
                )?,
                (Some(old), None) => write(old)?,
                (None, _) => {}
            }
            for record in batch.records() {
                self.patch.apply(record, &mut held, &mut |record| write(record.bytes()))?;
            }
            Ok(())
        })?;
        self.patch.inserted(self.first_pass.records + 1, &mut |record| write(record.bytes()))
    }
}
