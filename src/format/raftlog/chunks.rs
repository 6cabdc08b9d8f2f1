//! Joins the entries that a large write was split into.

use std::{collections::BTreeMap, ops::ControlFlow};

use super::entry::LogEntry;
use crate::format::{
    scan::framing::MAX_RECORD,
    wire::{protobuf, protobuf::WireValue},
};

/// The most bytes that wait for the rest of their writes.
const MAX_PENDING: usize = 4 * MAX_RECORD;

/// A whole write: an entry, or the chunks that were joined for it.
pub(crate) struct Write<'a> {
    /// The entry, with the last chunk's index and time.
    pub entry: LogEntry<'a>,
    /// The indexes of its chunks, if it has any.
    pub chunks: Vec<u64>,
    pub wholeness: Wholeness,
    pub bytes: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Wholeness {
    Whole,
    /// The write's last chunk never came, so it took no effect. It has no data.
    Unfinished,
    /// The write took effect, but the log has lost an earlier chunk. It has no data.
    LacksChunks,
}

impl Write<'_> {
    pub fn first_index(&self) -> u64 {
        self.chunks.iter().copied().fold(self.entry.index, u64::min)
    }

    /// How many entries of the log it takes.
    pub fn entries(&self) -> u64 {
        self.chunks.len().max(1) as u64
    }
}

pub(crate) type VisitWrite<'v> = dyn FnMut(&Write<'_>) -> ControlFlow<()> + 'v;

/// What an entry's extensions say if it is a chunk.
#[derive(Default)]
pub(super) struct Chunk {
    /// The same for all chunks of a write.
    write: u64,
    /// The chunk's place, counted from 0.
    place: u64,
    count: u64,
}

impl Chunk {
    pub fn of(entry: &LogEntry<'_>) -> Option<Self> {
        let mut chunk = Self::default();
        for field in protobuf::fields(entry.extensions) {
            match field.ok()? {
                (1, WireValue::Number(write)) => chunk.write = write,
                (2, WireValue::Number(place)) => chunk.place = place,
                (3, WireValue::Number(count)) => chunk.count = count,
                (4, WireValue::Bytes(_)) => {}
                _ => return None,
            }
        }
        (entry.is_command() && chunk.place < chunk.count).then_some(chunk)
    }
}

/// The chunks of one write that have come so far.
#[derive(Default)]
struct Pending {
    count: u64,
    /// The chunks, by their place.
    chunks: BTreeMap<u64, LogEntry<'static>>,
}

impl Pending {
    fn wholeness(&self) -> Wholeness {
        if self.chunks.len() as u64 >= self.count {
            Wholeness::Whole
        } else if self.chunks.contains_key(&(self.count - 1)) {
            Wholeness::LacksChunks
        } else {
            Wholeness::Unfinished
        }
    }

    fn into_write(self) -> Write<'static> {
        let wholeness = self.wholeness();
        let mut write = Write { entry: LogEntry::default(), chunks: Vec::new(), wholeness, bytes: 0 };
        for chunk in self.chunks.into_values() {
            write.chunks.push(chunk.index);
            write.bytes += chunk.data.len() as u64;
            write.entry.is_recovered |= chunk.is_recovered;
            if wholeness == Wholeness::Whole {
                write.entry.data.to_mut().extend_from_slice(&chunk.data);
            }
            if chunk.index > write.entry.index {
                write.entry.index = chunk.index;
                write.entry.term = chunk.term;
                write.entry.time = chunk.time;
                write.entry.has_time_field = chunk.has_time_field;
            }
        }
        write
    }
}

/// Holds the chunks of large writes until they are whole.
#[derive(Default)]
pub(super) struct Joiner {
    /// The unfinished writes, by the write's number.
    pending: BTreeMap<u64, Pending>,
    bytes: usize,
    term: u64,
}

impl Joiner {
    pub fn add(&mut self, entry: LogEntry<'_>, visit: &mut VisitWrite<'_>) -> ControlFlow<()> {
        // A new leader abandons the writes of the old one.
        if entry.term != self.term || self.bytes > MAX_PENDING {
            self.abandon(visit)?;
        }
        self.term = entry.term;
        let Some(chunk) = Chunk::of(&entry) else {
            let bytes = entry.data.len() as u64;
            return visit(&Write { entry, chunks: Vec::new(), wholeness: Wholeness::Whole, bytes });
        };
        self.bytes += entry.data.len();
        let mut kept = LogEntry::command(entry.index, entry.term, entry.data.into_owned().into());
        kept.time = entry.time;
        kept.has_time_field = entry.has_time_field;
        kept.is_recovered = entry.is_recovered;

        let mut pending = self.pending.remove(&chunk.write).unwrap_or_default();
        pending.count = chunk.count;
        pending.chunks.insert(chunk.place, kept);
        if pending.wholeness() != Wholeness::Whole {
            self.pending.insert(chunk.write, pending);
            return ControlFlow::Continue(());
        }
        let write = pending.into_write();
        self.bytes = self.bytes.saturating_sub(write.bytes as usize);
        visit(&write)
    }

    /// Hands on the writes that will never be whole.
    pub fn abandon(&mut self, visit: &mut VisitWrite<'_>) -> ControlFlow<()> {
        self.bytes = 0;
        for pending in std::mem::take(&mut self.pending).into_values() {
            visit(&pending.into_write())?;
        }
        ControlFlow::Continue(())
    }
}
