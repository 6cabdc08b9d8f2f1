//! One history, put together from the logs of several servers and from what they have freed.
//!
//! As in raft's own elections, the log whose last entry has the latest term is right. The others fill
//! in what it lacks, as far as their terms fit between its own. Only each entry's place is kept, and
//! its data is read again when it is needed.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fs::File,
    io,
    io::{BufReader, Read},
    ops::ControlFlow,
    path::Path,
};

use jiff::Timestamp;

use super::{
    chunks::{Chunk, Joiner, VisitWrite},
    condition::{Condition, Indexes},
    entry::LogEntry,
    store::{Backend, EntryPlace, Extent, LogStore},
};
use crate::{
    base::error::{Error, Result},
    format::archive::{
        meta::{LogPosition, Server},
        sectors::zeroed_sectors,
    },
};

/// An entry without its data.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub index: u64,
    pub term: u64,
    pub time: Option<Timestamp>,
    pub is_recovered: bool,
    pub is_chunk: bool,
    /// A whole disk sector in it is zeros, and neither a checksum nor a second copy shows that it always was.
    pub may_be_zeroed: bool,
    pub is_command: bool,
    /// The checksum of the data.
    checksum: u32,
    /// The log's place in [`Timeline::logs`].
    log: usize,
    place: EntryPlace,
}

impl Slot {
    pub fn position(&self) -> LogPosition {
        LogPosition { term: self.term, index: self.index }
    }
    fn new(entry: &LogEntry<'_>, log: usize, place: EntryPlace, backend: Backend) -> Self {
        Self {
            index: entry.index,
            term: entry.term,
            time: entry.time,
            is_recovered: entry.is_recovered,
            is_chunk: Chunk::of(entry).is_some(),
            may_be_zeroed: backend == Backend::Bolt
                && zeroed_sectors(&entry.data, place.offset + entry.data_offset).is_some(),
            is_command: entry.is_command(),
            checksum: crc_fast::crc32_iscsi(&entry.data),
            log,
            place,
        }
    }
}

pub(crate) struct Log {
    pub store: LogStore,
    pub condition: Condition,
    /// The index of its last entry, or 0.
    last: u64,
}

/// An entry that changes the membership.
pub(crate) struct Membership {
    pub index: u64,
    term: u64,
    pub servers: Vec<Server>,
}

#[derive(Default)]
pub(crate) struct Timeline {
    pub logs: Vec<Log>,
    /// The entries, by index.
    slots: BTreeMap<u64, Slot>,
    /// The changes of membership, in order, with those that were overruled.
    memberships: Vec<Membership>,
    /// How many entries of the logs were left out, because a later term had replaced them.
    pub overruled: u64,
}

impl Timeline {
    /// `inspect` sees every entry of every store, in no order, and whether or not it is kept.
    pub fn build(
        stores: Vec<LogStore>,
        uses_freed: bool,
        inspect: &mut dyn FnMut(&LogEntry<'_>),
    ) -> Result<Self> {
        let extent = if uses_freed { Extent::WithFreed } else { Extent::From(0) };
        let mut timeline = Self::default();
        let mut live: Vec<Vec<Slot>> = Vec::new();
        let mut freed: Vec<Slot> = Vec::new();
        for (number, store) in stores.into_iter().enumerate() {
            let mut own = Vec::new();
            let condition = store.scan(extent, &mut |entry, place| {
                inspect(&entry);
                if let Some(servers) = entry.membership() {
                    timeline.memberships.push(Membership { index: entry.index, term: entry.term, servers });
                }
                let list = if entry.is_recovered { &mut freed } else { &mut own };
                list.push(Slot::new(&entry, number, place, store.backend));
                ControlFlow::Continue(())
            })?;
            timeline.logs.push(Log { store, condition, last: own.last().map_or(0, |slot| slot.index) });
            live.push(own);
        }
        timeline.memberships.sort_by_key(|membership| membership.index);
        live.sort_by_key(|slots| Reverse(slots.last().map(|last| (last.term, last.index))));
        for slots in live {
            timeline.merge(slots)?;
        }
        freed.sort_by_key(|slot| Reverse(slot.term));
        for slot in freed {
            if !timeline.slots.contains_key(&slot.index) && timeline.fits(&slot) {
                timeline.slots.insert(slot.index, slot);
            }
        }
        Ok(timeline)
    }

    /// Terms never fall along a log.
    fn fits(&self, slot: &Slot) -> bool {
        self.slots.range(..slot.index).next_back().is_none_or(|(_, before)| before.term <= slot.term)
            && self.slots.range(slot.index..).next().is_none_or(|(_, after)| slot.term <= after.term)
    }

    /// Fills in from a log that is no newer than those before it.
    fn merge(&mut self, slots: Vec<Slot>) -> Result<()> {
        if self.slots.is_empty() {
            self.slots = slots.into_iter().map(|slot| (slot.index, slot)).collect();
            return Ok(());
        }
        for (at, slot) in slots.iter().enumerate() {
            match self.slots.get(&slot.index).copied().as_ref() {
                Some(kept) if kept.term == slot.term && kept.may_be_zeroed => {
                    let is_confirmed = kept.checksum == slot.checksum;
                    self.slots.insert(
                        slot.index,
                        Slot { may_be_zeroed: slot.may_be_zeroed && !is_confirmed, ..*slot },
                    );
                }
                Some(kept) if kept.term == slot.term && slot.may_be_zeroed => {}
                // Servers that found a cluster each write their own first membership, in any order.
                Some(kept)
                    if kept.term == slot.term && (kept.checksum == slot.checksum || !slot.is_command) => {}
                Some(kept) if kept.term == slot.term => return Err(self.contradiction(kept, slot)),
                None if self.fits(slot) => _ = self.slots.insert(slot.index, *slot),
                // All that follows an overruled entry was built on it.
                _ => {
                    self.overruled += (slots.len() - at) as u64;
                    break;
                }
            }
        }
        Ok(())
    }

    fn contradiction(&self, one: &Slot, other: &Slot) -> Error {
        let message = format!(
            "{} and {} have different entries at index {}, both of term {}",
            self.logs[one.log].store.path.display(),
            self.logs[other.log].store.path.display(),
            one.index,
            one.term
        );
        Error::invalid(message).hint("They are not of one cluster, or one is damaged. Leave one out.")
    }

    /// A snapshot is committed. If the entry at its index has an earlier term, a leader had replaced
    /// that entry and those after it.
    pub fn yield_to_snapshot(&mut self, index: u64, term: u64) {
        if self.get(index).is_some_and(|slot| slot.term < term) {
            let before = self.slots.len();
            self.slots.retain(|_, slot| slot.index < index || slot.term >= term);
            self.overruled += (before - self.slots.len()) as u64;
        }
    }

    pub fn get(&self, index: u64) -> Option<&Slot> {
        self.slots.get(&index)
    }

    /// The indexes from the first entry to the last.
    pub fn span(&self) -> Option<Indexes> {
        Some(Indexes { first: *self.slots.first_key_value()?.0, last: *self.slots.last_key_value()?.0 })
    }

    pub fn after(&self, index: u64) -> impl DoubleEndedIterator<Item = &Slot> {
        use std::ops::Bound::{Excluded, Unbounded};
        self.slots.range((Excluded(index), Unbounded)).map(|(_, slot)| slot)
    }

    /// The entries after the index `after`, up to and with `last`.
    pub fn between(&self, after: u64, last: u64) -> impl Iterator<Item = &Slot> {
        self.after(after).take_while(move |slot| slot.index <= last)
    }

    /// How many bytes these entries take in their store.
    pub fn bytes_of(&self, indexes: Indexes) -> u64 {
        self.between(indexes.first.saturating_sub(1), indexes.last).map(|slot| slot.place.length as u64).sum()
    }

    /// The entry at `index`, or else the nearest before it.
    pub fn at_or_before(&self, index: u64) -> Option<&Slot> {
        self.slots.range(..=index).next_back().map(|(_, slot)| slot)
    }

    /// How far the entries go on from `index` with none missing.
    pub fn unbroken_from(&self, index: u64) -> u64 {
        let mut reached = index;
        for slot in self.after(index) {
            if slot.index - reached > 1 {
                break;
            }
            reached = slot.index;
        }
        reached
    }

    /// Whether some log is sound at its end, and shows that nothing followed the entry or snapshot at `last`.
    pub fn is_known_to_end_at(&self, last: u64) -> bool {
        let is_sure = |log: &Log| !log.condition.is_end_in_doubt;
        let reaches_end = |log: &Log| log.last >= self.span().map_or(0, |span| span.last);
        self.span().is_none_or(|span| span.last <= last)
            && self.logs.iter().any(|log| is_sure(log) && reaches_end(log))
    }

    /// What is missing after `index` and before the last entry.
    pub fn holes_after(&self, index: u64) -> Vec<Indexes> {
        let mut holes = Vec::new();
        let mut last = index;
        for slot in self.after(index) {
            if let Some(hole) = Indexes::between(last, slot.index) {
                holes.push(hole);
            }
            last = slot.index;
        }
        holes
    }

    /// The changes of membership, in order.
    pub fn memberships(&self) -> impl DoubleEndedIterator<Item = &Membership> {
        self.memberships
            .iter()
            .filter(|change| self.get(change.index).is_some_and(|slot| slot.term == change.term))
    }

    /// Gives `copy` each of these entries with its index, as its store has encoded it.
    pub(super) fn read_encoded(
        &self,
        indexes: Indexes,
        copy: &mut dyn FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut fetcher = Fetcher { logs: &self.logs, open: None, bytes: Vec::new() };
        for slot in self.between(indexes.first.saturating_sub(1), indexes.last) {
            fetcher.fetch(slot)?;
            copy(slot.index, &fetcher.bytes)?;
        }
        Ok(())
    }

    /// Gives `visit` each write that ends after the index `after` and no later than `last`, until it
    /// breaks. Whole writes come in order.
    pub fn read(&self, after: u64, last: u64, visit: &mut VisitWrite<'_>) -> Result<()> {
        let Some(first) = self.after(after).next() else { return Ok(()) };
        // A write may have begun earlier.
        let earlier_chunks = self.slots.range(..=after).map(|(_, slot)| slot);
        let earlier_chunks = earlier_chunks.filter(|slot| slot.is_chunk && slot.term == first.term);
        let visit: &mut VisitWrite<'_> =
            &mut |write| if write.entry.index > after { visit(write) } else { ControlFlow::Continue(()) };
        let mut fetcher = Fetcher { logs: &self.logs, open: None, bytes: Vec::new() };
        let mut joiner = Joiner::default();
        for slot in earlier_chunks.chain(self.between(after, last)) {
            if joiner.add(fetcher.fetch(slot)?, visit).is_break() {
                return Ok(());
            }
        }
        let _ = joiner.abandon(visit);
        Ok(())
    }
}

struct OpenFile<'a> {
    path: &'a Path,
    reader: BufReader<File>,
    position: u64,
}

/// Reads entries again. Neighbours in the log are mostly neighbours in one file.
struct Fetcher<'a> {
    logs: &'a [Log],
    open: Option<OpenFile<'a>>,
    bytes: Vec<u8>,
}

impl<'a> Fetcher<'a> {
    fn read(&mut self, path: &'a Path, place: EntryPlace) -> io::Result<()> {
        let mut open = match self.open.take() {
            Some(open) if std::ptr::eq(open.path, path) => open,
            _ => OpenFile { path, reader: BufReader::with_capacity(4096, File::open(path)?), position: 0 },
        };
        open.reader.seek_relative(place.offset as i64 - open.position as i64)?;
        self.bytes.resize(place.length, 0);
        open.reader.read_exact(&mut self.bytes)?;
        open.position = place.offset + place.length as u64;
        self.open = Some(open);
        Ok(())
    }

    fn fetch(&mut self, slot: &Slot) -> Result<LogEntry<'_>> {
        let log = &self.logs[slot.log];
        let path = &log.condition.files[slot.place.file];
        match log.condition.held.get(slot.place.offset, slot.place.length) {
            Some(bytes) => bytes.clone_into(&mut self.bytes),
            None => self.read(path, slot.place).map_err(Error::on("read", path))?,
        }
        let entry = match log.store.backend {
            Backend::Bolt => LogEntry::from_bolt(&self.bytes),
            Backend::Wal => LogEntry::from_wal(&self.bytes),
        };
        match entry {
            Some(mut entry)
                if entry.index == slot.index && crc_fast::crc32_iscsi(&entry.data) == slot.checksum =>
            {
                entry.is_recovered = slot.is_recovered;
                Ok(entry)
            }
            _ => Err(Error::invalid(format!("{} changed while it was read", path.display()))
                .hint("Stop its server first, or work on a copy.")),
        }
    }
}
