//! One entry of the log, in either store's encoding.

use std::borrow::Cow;

use jiff::Timestamp;

use crate::format::{
    archive::meta::{Configuration, Server},
    wire::{
        cursor::Cursor,
        encode::{Encode, Fields},
        go,
        protobuf::varint,
    },
};

/// Raft's kinds of entry, by their number.
const KINDS: [&str; 6] = ["Command", "Noop", "AddPeer", "RemovePeer", "Barrier", "Configuration"];
const COMMAND: u64 = 0;
const NO_OP: u64 = 1;
const CONFIGURATION: u64 = 5;

#[derive(Clone, Default)]
pub(crate) struct LogEntry<'a> {
    pub index: u64,
    pub term: u64,
    kind: u64,
    pub data: Cow<'a, [u8]>,
    /// Where the data starts in a BoltDB value.
    pub(super) data_offset: u64,
    pub(super) extensions: &'a [u8],
    /// When the leader appended it. Consul has it from 1.10.
    pub time: Option<Timestamp>,
    /// The server that stored it knew of times, even if the leader gave it none.
    pub has_time_field: bool,
    /// The entry is no part of the log any more, and was found in room that the store had freed.
    pub is_recovered: bool,
}

impl<'a> LogEntry<'a> {
    pub fn command(index: u64, term: u64, data: Cow<'a, [u8]>) -> Self {
        Self { index, term, kind: COMMAND, data, ..Self::default() }
    }

    pub fn no_op(index: u64, term: u64) -> Self {
        Self { index, term, kind: NO_OP, ..Self::default() }
    }

    pub(super) fn from_bolt(value: &'a [u8]) -> Option<Self> {
        let mut entry = Self::default();
        let read = Cursor::new(value).fields(|cursor, key| {
            match key {
                b"AppendedAt" => {
                    let time = cursor.text()?;
                    entry.time = go::time(time).or(go::short_time(time));
                    entry.has_time_field = true;
                }
                b"Data" => {
                    entry.data = cursor.text()?.into();
                    entry.data_offset = (cursor.position() - entry.data.len()) as u64;
                }
                b"Extensions" => entry.extensions = cursor.text()?,
                b"Index" => entry.index = cursor.uint()?,
                b"Term" => entry.term = cursor.uint()?,
                b"Type" => entry.kind = cursor.uint()?,
                _ => cursor.pass()?,
            }
            Ok(())
        });
        read.ok().map(|()| entry)
    }

    pub(super) fn from_wal(mut payload: &'a [u8]) -> Option<Self> {
        let index = varint(&mut payload)?;
        let term = varint(&mut payload)?;
        let kind = varint(&mut payload)?;
        let mut sized = || {
            let length = usize::try_from(varint(&mut payload)?).ok()?;
            payload.split_off(..length)
        };
        let data = sized()?.into();
        let extensions = sized()?;
        let time = go::time(payload);
        Some(Self { index, term, kind, data, extensions, time, has_time_field: true, ..Self::default() })
    }

    /// Encodes the entry without its time, whose encoding differs by version and which no state machine
    /// reads.
    pub(super) fn encode_for_bolt(&self, out: &mut Vec<u8>) {
        let data: &[u8] = &self.data;
        Fields(&[("Data", &data), ("Index", &self.index), ("Term", &self.term), ("Type", &self.kind)])
            .encode(out);
    }

    /// Whether it is for the state machine. The others are raft's own.
    pub fn is_command(&self) -> bool {
        self.kind == COMMAND
    }

    pub fn kind_name(&self) -> &'static str {
        usize::try_from(self.kind).ok().and_then(|kind| KINDS.get(kind).copied()).unwrap_or("Unknown")
    }

    /// The whole new membership, if that is what it holds.
    pub fn membership(&self) -> Option<Vec<Server>> {
        if self.kind != CONFIGURATION {
            return None;
        }
        let configuration: Configuration = rmp_serde::from_slice(&self.data).ok()?;
        Some(configuration.servers.unwrap_or_default())
    }
}
