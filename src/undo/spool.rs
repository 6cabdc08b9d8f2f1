//! Records that wait in a nameless temporary file, so that memory does not grow with their values.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
};

use bumpalo::Bump;

use crate::{
    consul::entry::{Entry, FieldCheck},
    error::{Error, Result},
    scan::batch::Record,
};

/// Where a record is in the spool.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    offset: u64,
    length: usize,
}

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

    pub fn keep(&mut self, entry: &Entry<'_>) -> Result<Place> {
        let bytes = entry.record.bytes();
        let offset = self.file.seek(SeekFrom::End(0)).map_err(failed)?;
        self.file.write_all(bytes).map_err(failed)?;
        Ok(Place { offset, length: bytes.len() })
    }

    pub fn read<'a>(&self, place: Place, arena: &'a Bump) -> Result<Entry<'a>> {
        let bytes = arena.alloc_slice_fill_copy(place.length, 0);
        let mut file = &self.file;
        file.seek(SeekFrom::Start(place.offset)).and_then(|_| file.read_exact(bytes)).map_err(failed)?;
        Ok(Entry::read(Record::new(0, 0, bytes), FieldCheck::Viewed, arena))
    }
}
