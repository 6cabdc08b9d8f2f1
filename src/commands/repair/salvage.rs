//! Keeps every whole record of a damaged state.
//!
//! Records have no marker, length or checksum of their own. After damage, a place counts as a start
//! only if it has a known type's first field, fits that type's schema, and is followed by more such
//! records. A KV value can hold whole records that pass all of that, so two more things are asked: that
//! the place is not inside a value whose length has survived, and that it fits the order of the file.

use std::ops::Range;

use bumpalo::Bump;

use crate::{
    base::error::Result,
    format::{
        archive::{source::Source, stream::StateStream},
        scan::{
            batch::Record,
            framing,
            framing::{MAX_RECORD, NoRecord},
        },
        wire::{cursor::Cursor, skip::Unfinished},
    },
    product::{any::AnyProduct, traits::View},
};

const READ_AHEAD: usize = 1 << 20;
/// How far the next record is looked for. A compression bomb has no end.
const MAX_GAP: u64 = 1 << 30;
/// How many records in a row confirm a start.
const CONFIRMING: usize = 3;
/// Consul's default limit for a value, and so how far records inside one can reach.
const MAX_VALUE: u64 = 512 << 10;
/// The last field of a KV entry.
const VALUE_FIELD: &[u8] = b"\xa5Value";

pub(super) enum SalvagedPiece<'a> {
    /// A record that was read. Its offset is that in the damaged state.
    Record(Record<'a>),
    /// Where it is in the damaged state, and its first bytes.
    Gap(Range<u64>, &'a [u8]),
}

/// A record's place in the order in which a server writes.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct OrderInFile {
    section: usize,
    key: Vec<u8>,
}

struct Candidate {
    start: u64,
    end: u64,
    /// Where the record belongs in a file, or `None` for a type that we don't know.
    place: Option<OrderInFile>,
    is_flawed: bool,
    /// Zeros may have overwritten the end of the record's last value. The record would parse all the
    /// same, because no field comes after that value.
    ends_in_zero: bool,
}

struct Salvager {
    product: AnyProduct,
    /// By type byte, each table's rank in a file.
    sections: [Option<usize>; 256],
    stream: StateStream,
    bytes: Vec<u8>,
    /// Where `bytes` starts in the state.
    base: u64,
    arena: Bump,
    last: OrderInFile,
    /// Every record so far was in a server's order.
    is_ordered: bool,
}

/// Whether a record's body is a map, a list, a string or nil. Those of all types are.
pub(super) fn is_plausible(record: &[u8]) -> bool {
    matches!(record.get(1), Some(0x80..=0xc0 | 0xc4..=0xc6 | 0xd9..=0xdf))
}

impl Salvager {
    /// Whether the state reaches `end`.
    fn fill(&mut self, end: u64) -> bool {
        while self.base + (self.bytes.len() as u64) < end {
            let window = self.stream.window(READ_AHEAD);
            if window.is_empty() {
                return false;
            }
            self.bytes.extend_from_slice(&window);
            self.stream.advance(&window, window.len());
            self.stream.recycle(window, READ_AHEAD);
        }
        true
    }

    fn rest(&self, at: u64) -> &[u8] {
        self.bytes.get((at - self.base) as usize..).unwrap_or_default()
    }

    fn forget_before(&mut self, at: u64) {
        if at - self.base > 8 * READ_AHEAD as u64 {
            self.bytes.drain(..(at - self.base) as usize);
            self.base = at;
        }
    }

    fn record_at(&mut self, start: u64) -> Option<Candidate> {
        let length = loop {
            match framing::record_end(self.product.conventions().framing, self.rest(start), 0) {
                Ok(length) => break length,
                Err(NoRecord::Unfinished(Unfinished::Needs(needed)))
                    if needed <= MAX_RECORD as u64 && self.fill(start + needed) => {}
                Err(_) => return None,
            }
        };
        self.arena.reset();
        let record = Record::new(0, start, &self.rest(start)[..length]);
        let item = self.product.item(record, &self.arena);
        let key = item.consul().and_then(|entry| entry.path()).unwrap_or_default();
        let place = self.sections[usize::from(record.type_byte())]
            .map(|section| OrderInFile { section, key: key.into() });
        let is_flawed = !self.product.is_sound(record) || !is_plausible(record.bytes());
        let ends_in_zero = record.body().ends_with(&[0]);
        Some(Candidate { start, end: start + length as u64, place, is_flawed, ends_in_zero })
    }

    /// A record that begins as a server begins one of its type.
    fn sure_record_at(&mut self, start: u64) -> Option<Candidate> {
        self.fill(start + 64);
        let starts_record = self.product.starts_record(self.rest(start));
        starts_record.then(|| self.record_at(start)).flatten().filter(|found| !found.is_flawed)
    }

    /// Whether a sure record, or the end of the state, comes within a few records after this one.
    fn is_followed(&mut self, record: &Candidate) -> bool {
        let mut at = record.end;
        if !is_plausible(self.rest(record.start)) {
            return false;
        }
        for _ in 0..64 {
            if !self.fill(at + 1) || self.sure_record_at(at).is_some() {
                return true;
            }
            match self.record_at(at).filter(|next| next.place.is_none() && next.end - at > 2) {
                Some(unknown) => at = unknown.end,
                None => break,
            }
        }
        false
    }

    /// The records in a row from `start`, over a longer way than a value can cover, and whether they end
    /// the state.
    fn chain(&mut self, start: u64) -> (Vec<Candidate>, bool) {
        let (mut chain, mut at) = (Vec::new(), start);
        while chain.len() < CONFIRMING || at - start < 2 * MAX_VALUE {
            let found = if chain.is_empty() {
                self.sure_record_at(at)
            } else {
                self.record_at(at).filter(|found| !found.is_flawed && found.place.is_some())
            };
            let Some(found) = found else { break };
            at = found.end;
            chain.push(found);
        }
        (chain, !self.fill(at + 1))
    }

    /// Where real records begin, if a chain starts at `start`.
    fn confirm(&mut self, start: u64) -> Option<u64> {
        let (chain, ends_state) = self.chain(start);
        let (first, last) = (chain.first()?, Some(self.last.clone()));
        // A few records between two damaged places count if they go on with the same table.
        let continues = first.place >= last
            && first.place.as_ref().is_some_and(|place| place.section == self.last.section);
        if chain.len() < CONFIRMING && !ends_state && !continues {
            return None;
        }
        let ordered_from =
            chain.windows(2).rposition(|pair| pair[0].place > pair[1].place).map_or(0, |before| before + 1);
        let real = chain[ordered_from..]
            .iter()
            .find(|found| found.place >= last)
            .filter(|found| self.is_ordered && found.start - start <= MAX_VALUE);
        Some(real.map_or(start, |found| found.start))
    }

    /// If the end of a KV entry has survived at `at`, where that entry ends.
    fn value_end(&mut self, at: u64) -> Option<u64> {
        self.rest(at).starts_with(VALUE_FIELD).then(|| self.fill(at + MAX_VALUE + 64))?;
        let mut cursor = Cursor::new(&self.rest(at)[VALUE_FIELD.len()..]);
        cursor.text().ok().map(|_| at + (VALUE_FIELD.len() + cursor.position()) as u64)
    }

    /// The next real start at or after `from`, or else where the search ended.
    fn resume(&mut self, from: u64) -> Result<u64, u64> {
        let mut at = from;
        while at - from < MAX_GAP && (self.fill(at + 64) || !self.rest(at).is_empty()) {
            let after_value =
                self.value_end(at).filter(|&end| !self.fill(end + 1) || self.sure_record_at(end).is_some());
            if let Some(start) = after_value.or_else(|| self.confirm(at)) {
                return Ok(start);
            }
            // No record starts with three equal bytes, and damage often is a run of them.
            let rest = self.rest(at);
            at += rest.iter().take_while(|&byte| Some(byte) == rest.first()).count().saturating_sub(2).max(1)
                as u64;
            self.forget_before(at.saturating_sub(1).max(self.base));
        }
        Err(at)
    }

    /// A length that was made too long swallows the records after it. Their chain then runs across
    /// the record's supposed end, which records inside a value never do.
    fn swallowed_by(&mut self, record: &Candidate) -> Option<u64> {
        let mut at = record.start + 1;
        while at < record.end {
            let (chain, _) = self.chain(at);
            match chain.last() {
                Some(last) if last.end > record.end && chain.iter().all(|found| found.end != record.end) => {
                    return Some(at);
                }
                Some(last) => at = last.end,
                None => at += 1,
            }
        }
        None
    }
}

/// Gives `take` the whole records and the gaps between them, in order. Returns how far it got.
pub(super) fn salvage(
    source: &Source,
    product: AnyProduct,
    mut take: impl FnMut(SalvagedPiece<'_>) -> Result<()>,
) -> Result<u64> {
    let mut salvager = Salvager {
        product,
        sections: std::array::from_fn(|type_byte| product.table(type_byte as u8).section),
        stream: StateStream::open_unmapped(source)?,
        bytes: Vec::new(),
        base: 0,
        arena: Bump::new(),
        last: OrderInFile::default(),
        is_ordered: true,
    };
    salvager.fill(4096);
    let header = (product.conventions().framing.header_of)(&salvager.bytes);
    let mut at = header.map_or(0, |header| header.length as u64);
    let mut current = header.and_then(|_| salvager.record_at(at));
    while salvager.fill(at + 1) {
        // A flawed or unknown record is kept, for its own fix, only if a sure one follows it.
        let is_sound = |found: &Candidate| !found.is_flawed && found.place.is_some();
        let record = current.take().filter(|found| is_sound(found) || salvager.is_followed(found));
        let next = record.as_ref().and_then(|record| salvager.record_at(record.end));
        let mut resumption = None;
        let record = record.filter(|record| {
            if next.as_ref().is_some_and(is_sound) || !salvager.fill(record.end + 1) {
                return true;
            }
            resumption = salvager.swallowed_by(record);
            resumption.is_none() && !(record.ends_in_zero && salvager.rest(record.end).starts_with(&[0]))
        });
        if let Some(record) = record {
            take(SalvagedPiece::Record(Record::new(
                0,
                at,
                &salvager.rest(at)[..(record.end - at) as usize],
            )))?;
            if let Some(place) = record.place {
                salvager.is_ordered &= place >= salvager.last;
                salvager.last = place;
            }
            (at, current) = (record.end, next);
        } else {
            salvager.fill(at + READ_AHEAD as u64);
            let mut head = salvager.rest(at).iter().take(READ_AHEAD).copied().collect::<Vec<u8>>();
            let resumed = resumption.map_or_else(|| salvager.resume(at + 1), Ok);
            let (Ok(end) | Err(end)) = resumed;
            head.truncate((end - at) as usize);
            take(SalvagedPiece::Gap(at..end, &head))?;
            if resumed.is_err() {
                return Ok(end);
            }
            (at, current) = (end, salvager.record_at(end));
        }
        salvager.forget_before(at);
    }
    Ok(at)
}
