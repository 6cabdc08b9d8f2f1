//! Every record, compressed batch by batch. They stay in memory, so that no secret is put on disk.

use crate::{
    base::error::{Error, Result},
    format::scan::batch::{Batch, Record},
};

/// The fastest that still finds what records repeat of each other.
const LEVEL: i32 = 1;

/// The records of one batch.
pub(super) struct Frame {
    first_ordinal: u64,
    first_offset: u64,
    lengths: Box<[u32]>,
    packed: Box<[u8]>,
}

fn total(lengths: &[u32]) -> usize {
    lengths.iter().map(|&length| length as usize).sum()
}

impl Frame {
    /// Compresses a batch. Returns `None` for a batch that has no records.
    pub fn pack(batch: &Batch) -> Result<Option<Self>> {
        let Some(first) = batch.records().next() else { return Ok(None) };
        let lengths: Box<[u32]> = batch.records().map(|record| record.bytes().len() as u32).collect();
        let start = batch.header_bytes().map_or(0, <[u8]>::len);
        let packed = zstd::bulk::compress(&batch.bytes()[start..start + total(&lengths)], LEVEL)
            .map_err(|error| Error::io("keep the records", &error))?;
        // The copy has no room to spare.
        let packed = packed.as_slice().into();
        Ok(Some(Self { first_ordinal: first.ordinal(), first_offset: first.offset(), lengths, packed }))
    }

    pub fn visit(&self, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        let bytes = zstd::bulk::decompress(&self.packed, total(&self.lengths))
            .map_err(|error| Error::io("unpack the records", &error))?;
        let mut start = 0;
        for (ordinal, &length) in (self.first_ordinal..).zip(&self.lengths) {
            let end = start + length as usize;
            visit(Record::new(ordinal, self.first_offset + start as u64, &bytes[start..end]))?;
            start = end;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Store {
    /// The compressed batches, in file order.
    pub frames: Vec<Frame>,
}

impl Store {
    /// Shows `visit` the records with these ordinals, which are in rising order.
    pub fn visit(&self, mut ordinals: &[u32], mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        for frame in &self.frames {
            let end = frame.first_ordinal + frame.lengths.len() as u64;
            let (inside, later) = ordinals.split_at(ordinals.partition_point(|&each| u64::from(each) < end));
            ordinals = later;
            if inside.is_empty() {
                continue;
            }
            frame.visit(|record| match inside.binary_search(&(record.ordinal() as u32)) {
                Ok(_) => visit(record),
                Err(_) => Ok(()),
            })?;
        }
        Ok(())
    }
}
