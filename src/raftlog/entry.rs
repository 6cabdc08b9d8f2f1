//! One entry of the log, in either store's encoding, and the chunks of a large write.

use std::{borrow::Cow, collections::BTreeMap};

use jiff::Timestamp;

use crate::{
    archive::meta::{Configuration, Server},
    scan::framing::MAX_RECORD,
    wire::{
        cursor::Cursor,
        go,
        protobuf::{self, Field, varint},
    },
};

#[derive(Clone, Default)]
pub(crate) struct Entry<'a> {
    pub index: u64,
    pub term: u64,
    kind: u64,
    pub data: Cow<'a, [u8]>,
    extensions: &'a [u8],
    /// When the leader appended it. Consul has it from 1.10.
    pub time: Option<Timestamp>,
}

/// A whole write: an entry, or the chunks that were joined for it.
pub(crate) struct Write<'a> {
    /// With the last chunk's index and time.
    pub entry: Entry<'a>,
    /// The indexes of its chunks, if it has any.
    pub chunks: Vec<u64>,
    /// Some chunks are missing, so it has no data.
    pub is_incomplete: bool,
    pub bytes: u64,
}

impl<'a> Entry<'a> {
    pub(super) fn from_bolt(value: &'a [u8]) -> Option<Self> {
        let mut entry = Self::default();
        let read = Cursor::new(value).fields(|cursor, key| match key {
            b"AppendedAt" => cursor.text().map(|time| entry.time = go::time(time).or(go::short_time(time))),
            b"Data" => cursor.text().map(|data| entry.data = data.into()),
            b"Extensions" => cursor.text().map(|extensions| entry.extensions = extensions),
            b"Index" => cursor.uint().map(|index| entry.index = index),
            b"Term" => cursor.uint().map(|term| entry.term = term),
            b"Type" => cursor.uint().map(|kind| entry.kind = kind),
            _ => cursor.pass(),
        });
        read.ok().map(|()| entry)
    }

    pub(super) fn from_wal(mut payload: &'a [u8]) -> Option<Self> {
        let (index, term, kind) = (varint(&mut payload)?, varint(&mut payload)?, varint(&mut payload)?);
        let mut sized =
            || usize::try_from(varint(&mut payload)?).ok().and_then(|length| payload.split_off(..length));
        let (data, extensions) = (sized()?, sized()?);
        Some(Self { index, term, kind, data: data.into(), extensions, time: go::time(payload) })
    }

    /// Whether it is for the state machine. The others are raft's own.
    pub fn is_command(&self) -> bool {
        self.kind == 0
    }

    pub fn kind_name(&self) -> &'static str {
        let names = ["Command", "Noop", "AddPeer", "RemovePeer", "Barrier", "Configuration"];
        usize::try_from(self.kind).ok().and_then(|kind| names.get(kind).copied()).unwrap_or("Unknown")
    }

    /// The whole new membership, if that is what it holds.
    pub fn membership(&self) -> Option<Vec<Server>> {
        (self.kind == 5)
            .then(|| rmp_serde::from_slice::<Configuration>(&self.data).ok())?
            .map(|configuration| configuration.servers.unwrap_or_default())
    }

    /// Its write's number, its place in that, and the number of chunks.
    fn chunk(&self) -> Option<[u64; 3]> {
        let mut numbers = [0; 3];
        for field in protobuf::fields(self.extensions) {
            match field.ok()? {
                (number @ 1..=3, Field::Number(value)) => numbers[number as usize - 1] = value,
                (4, Field::Bytes(_)) => {}
                _ => return None,
            }
        }
        (self.is_command() && numbers[1] < numbers[2]).then_some(numbers)
    }
}

/// Holds the chunks of large writes until they are whole.
#[derive(Default)]
pub(super) struct Joiner {
    /// By the write's number, and by their place in it.
    pending: BTreeMap<u64, BTreeMap<u64, Entry<'static>>>,
    bytes: usize,
    term: u64,
}

fn joined(chunks: BTreeMap<u64, Entry<'static>>, is_incomplete: bool) -> Write<'static> {
    let data: Vec<u8> = chunks.values().flat_map(|chunk| chunk.data.iter().copied()).collect();
    let last = chunks
        .values()
        .max_by_key(|chunk| chunk.index)
        .map(|last| (last.index, last.term, last.time))
        .unwrap_or_default();
    let (bytes, data) = (data.len() as u64, if is_incomplete { Vec::new() } else { data });
    let entry = Entry { index: last.0, term: last.1, time: last.2, data: data.into(), ..Entry::default() };
    Write { entry, chunks: chunks.values().map(|chunk| chunk.index).collect(), is_incomplete, bytes }
}

impl Joiner {
    pub fn add(&mut self, entry: Entry<'_>, visit: &mut dyn FnMut(&Write<'_>) -> bool) -> bool {
        // A new leader abandons the writes of the old one.
        let is_stale =
            std::mem::replace(&mut self.term, entry.term) != entry.term || self.bytes > 4 * MAX_RECORD;
        if is_stale && !self.abandon(visit) {
            return false;
        }
        let Some([write, place, count]) = entry.chunk() else {
            return visit(&Write {
                bytes: entry.data.len() as u64,
                entry,
                chunks: Vec::new(),
                is_incomplete: false,
            });
        };
        self.bytes += entry.data.len();
        let chunks = self.pending.entry(write).or_default();
        chunks.insert(
            place,
            Entry {
                index: entry.index,
                term: entry.term,
                time: entry.time,
                data: entry.data.into_owned().into(),
                ..Entry::default()
            },
        );
        if (chunks.len() as u64) < count {
            return true;
        }
        let write = joined(self.pending.remove(&write).unwrap_or_default(), false);
        self.bytes = self.bytes.saturating_sub(write.bytes as usize);
        visit(&write)
    }

    pub fn abandon(&mut self, visit: &mut dyn FnMut(&Write<'_>) -> bool) -> bool {
        self.bytes = 0;
        std::mem::take(&mut self.pending).into_values().all(|chunks| visit(&joined(chunks, true)))
    }
}
