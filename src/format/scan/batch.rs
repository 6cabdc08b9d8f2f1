//! Whole records in one piece of memory.

use serde::Deserialize;

use super::{framing::Header, layouts::LayoutId};
use crate::{
    base::error::{Error, Location},
    format::archive::stream::Window,
};

/// One record of a Consul state: a type byte and one msgpack value, borrowed from the reader.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Record<'a> {
    ordinal: u64,
    offset: u64,
    bytes: &'a [u8],
    layout: Option<LayoutId>,
}

impl<'a> Record<'a> {
    pub(crate) fn new(ordinal: u64, offset: u64, bytes: &'a [u8]) -> Self {
        Self { ordinal, offset, bytes, layout: None }
    }

    /// The same for records of one batch that are laid out alike. It means nothing in another batch.
    pub(crate) fn layout(&self) -> Option<LayoutId> {
        self.layout
    }

    /// The record's place among the records, counted from 1.
    pub fn ordinal(&self) -> u64 {
        self.ordinal
    }

    /// Where its type byte is in `state.bin`.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The byte that says what the body is. [`RecordType`](crate::RecordType) names it.
    pub fn type_byte(&self) -> u8 {
        self.bytes.first().copied().unwrap_or_default()
    }

    /// The encoded msgpack value.
    pub fn body(&self) -> &'a [u8] {
        self.bytes.get(1..).unwrap_or_default()
    }

    /// Reads the body into a type of yours, whose field names are Consul's (`Key`, `ModifyIndex`).
    ///
    /// Consul writes text and bytes alike, need not write UTF-8, and writes nil for an empty value.
    /// `Option<&[u8]>` takes all of those.
    ///
    /// # Errors
    /// [`ErrorKind::Damaged`](crate::ErrorKind::Damaged) if the body doesn't fit `T`.
    pub fn deserialize<T: Deserialize<'a>>(&self) -> Result<T, Error> {
        let mut deserializer = rmp_serde::Deserializer::from_read_ref(self.body());
        deserializer.set_max_depth(crate::format::wire::MAX_DEPTH as usize);
        // The decoder's own message may quote a value, and any value may be a secret.
        T::deserialize(&mut deserializer).map_err(|_| {
            Error::damaged(format!("the body does not fit {}", std::any::type_name::<T>()))
                .at(self.location())
        })
    }

    /// The type byte and the body.
    pub(crate) fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    pub(crate) fn location(&self) -> Location {
        Location::record(self.ordinal, self.offset)
    }

    /// The record's share of the file. As in Consul's `inspect` the first record is charged with the header,
    /// so that the shares add up to the whole.
    pub(crate) fn size(&self) -> u64 {
        self.bytes.len() as u64 + if self.ordinal == 1 { self.offset } else { 0 }
    }
}

/// Leaves the body out, since it may hold secrets.
impl std::fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Record({}, type {})", self.location(), self.type_byte())
    }
}

/// Some hundred KiB of a state. After damage there are batches with bytes but no records.
pub(crate) struct Batch {
    pub(super) window: Window,
    /// How much of the window is this batch's.
    pub(super) used: usize,
    /// Where each record starts, and where the last one ends.
    pub(super) bounds: Vec<u32>,
    pub(super) layouts: Vec<Option<LayoutId>>,
    pub(super) offset: u64,
    pub(super) first_ordinal: u64,
    pub header: Header,
}

impl Batch {
    /// Every byte of the state is in exactly one batch's `bytes`.
    pub fn bytes(&self) -> &[u8] {
        self.window.get(..self.used).unwrap_or_default()
    }

    /// The encoded header, if this is the first batch.
    pub fn header_bytes(&self) -> Option<&[u8]> {
        self.window.get(..self.header.length).filter(|_| self.offset == 0)
    }

    pub fn len(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    /// # Panics
    /// If `index` isn't below `len()`.
    pub fn record(&self, index: usize) -> Record<'_> {
        let (start, end) = (self.bounds[index] as usize, self.bounds[index + 1] as usize);
        Record {
            ordinal: self.first_ordinal + index as u64,
            offset: self.offset + start as u64,
            bytes: &self.window[start..end],
            layout: self.layouts[index],
        }
    }

    pub fn records(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        (0..self.len()).map(|index| self.record(index))
    }
}
