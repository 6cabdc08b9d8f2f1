//! Records that wait in a nameless temporary file, so that memory does not grow with their values.

use std::{
    fs::File,
    io,
    io::{Read, Seek, SeekFrom, Write},
};

use bumpalo::Bump;

use crate::{
    base::error::{Error, Result},
    format::scan::batch::Record,
    product::consul::entry::{Entry, FieldCheck},
};

/// Where a record is in the spool.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SpoolPlace {
    offset: u64,
    length: usize,
}

/// A temporary file of records. It has one position, so only one thread may use it at a time.
pub(super) struct Spool {
    file: File,
}

fn failed(error: io::Error) -> Error {
    Error::io("keep a copy of what was lost", &error).hint("Set TMPDIR to a folder with room for it.")
}

impl Spool {
    pub fn new() -> Result<Self> {
        Ok(Self { file: tempfile::tempfile().map_err(failed)? })
    }

    pub fn keep(&self, record: &[u8]) -> Result<SpoolPlace> {
        let mut file = &self.file;
        let offset = file.seek(SeekFrom::End(0)).map_err(failed)?;
        file.write_all(record).map_err(failed)?;
        Ok(SpoolPlace { offset, length: record.len() })
    }

    pub fn bytes(&self, place: SpoolPlace) -> Result<Vec<u8>> {
        let (mut file, mut bytes) = (&self.file, vec![0; place.length]);
        file.seek(SeekFrom::Start(place.offset)).and_then(|_| file.read_exact(&mut bytes)).map_err(failed)?;
        Ok(bytes)
    }

    pub fn read<'a>(&self, place: SpoolPlace, arena: &'a Bump) -> Result<Entry<'a>> {
        let bytes = arena.alloc_slice_copy(&self.bytes(place)?);
        Ok(Entry::read(Record::new(0, 0, bytes), FieldCheck::Viewed, arena))
    }
}
