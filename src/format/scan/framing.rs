//! Tells the products' states apart by their first bytes, and finds where each record ends.

use std::fmt;

use crate::format::wire::{
    cursor::Cursor,
    encode::{Encode, Fields},
    protobuf::varint,
    skip::{Unfinished, value_end},
};

/// The most bytes that one record may have. Consul's own limit for a write is 512 KiB by default.
pub(crate) const MAX_RECORD: usize = 64 << 20;

/// Consul and Nomad share their framing but not their type numbers, and all three share the archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Product {
    Consul,
    Nomad,
    Vault,
}

impl Product {
    pub fn name(self) -> &'static str {
        match self {
            Self::Consul => "Consul",
            Self::Nomad => "Nomad",
            Self::Vault => "Vault",
        }
    }
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// What comes before the first record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub length: usize,
    /// The highest raft index at which any of Consul's tables changed.
    pub last_index: u64,
}

pub(crate) const LAST_INDEX: &str = "LastIndex";

pub(crate) fn encode_header(last_index: u64) -> Vec<u8> {
    Fields(&[(LAST_INDEX, &last_index)]).encoded()
}

fn consul_header(state: &[u8]) -> Option<Header> {
    let mut cursor = Cursor::new(state);
    let mut last_index = None;
    let read = cursor.fields(|cursor, key| {
        if key != LAST_INDEX.as_bytes() {
            return cursor.pass();
        }
        last_index = Some(cursor.uint()?);
        Ok(())
    });
    read.ok().and(last_index).map(|last_index| Header { length: cursor.position(), last_index })
}

/// A length, then a protobuf message whose first field is a path.
fn starts_vault(mut state: &[u8]) -> Option<()> {
    let length = varint(&mut state)?;
    state = state.strip_prefix(&[0x0a])?;
    let key_length = varint(&mut state).filter(|key_length| (1..length).contains(key_length))?;
    let (key, rest) = state.split_at_checked(usize::try_from(key_length).ok()?)?;
    (str::from_utf8(key).is_ok() && key.contains(&b'/') && rest.first() == Some(&0x12)).then_some(())
}

pub(crate) fn recognise(state: &[u8]) -> Option<(Product, Header)> {
    match state {
        // An empty header, then an index row or, before 1.9.2, the time table.
        [0x80, 2, 0x82, ..] | [0x80, 5, 0x90..=0x9f | 0xdc, ..] => {
            Some((Product::Nomad, Header { length: 1, last_index: 0 }))
        }
        _ if starts_vault(state).is_some() => Some((Product::Vault, Header::default())),
        _ => consul_header(state).map(|header| (Product::Consul, header)),
    }
}

/// Whether the bytes hold a field name that only Consul's records have.
pub(super) fn has_consul_fields(bytes: &[u8]) -> bool {
    [&b"\xaeSkipNodeUpdate"[..], b"\xa9LockIndex"]
        .iter()
        .any(|name| bstr::ByteSlice::contains_str(bytes, name))
}

/// The same for Nomad's. A value in Consul's keys may be a job, so look for Consul's fields first.
pub(super) fn has_nomad_fields(bytes: &[u8]) -> bool {
    [&b"\xaeJobModifyIndex"[..], b"\xb5SchedulingEligibility"]
        .iter()
        .any(|name| bstr::ByteSlice::contains_str(bytes, name))
}

/// Nomad's header, an empty map.
pub(crate) const NOMAD_HEADER: &[u8] = &[0x80];

fn is_bolt_file(bytes: &[u8]) -> bool {
    bytes.get(16..20) == Some(&[0xed, 0xda, 0x0c, 0xed])
}

fn is_wal_segment(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x0d, 0x6b, 0xeb, 0x58])
}

pub(super) fn is_raft_log(bytes: &[u8]) -> bool {
    is_bolt_file(bytes) || is_wal_segment(bytes)
}

/// What a file that is no snapshot looks like, if it is something that gets mistaken for one.
pub(super) fn describe_other(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        _ if is_bolt_file(bytes) => Some("a BoltDB file"),
        _ if is_wal_segment(bytes) => Some("a segment of a raft log"),
        [b'P', b'K', 3, 4, ..] => Some("a zip file; unpack it first"),
        [0xff, 0xfe, ..] => Some("UTF-16 text, which is what PowerShell's `>` makes of binary output"),
        [b'{' | b'[', ..] => Some("JSON"),
        _ if bytes.starts_with(b"H4sI") => Some("base64; decode it first"),
        _ if str::from_utf8(bytes).is_ok_and(|text| !text.contains('\0')) => {
            Some("text, perhaps an error that was saved in its place")
        }
        _ => None,
    }
}

/// Why no record starts at some position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoRecord {
    Unfinished(Unfinished),
    /// Type 0 with the number 0 for a body, which is how a zeroed or padded file reads.
    Zeros,
}

/// A length, then a protobuf message that starts with the key.
fn vault_entry_end(bytes: &[u8], start: usize) -> Result<usize, Unfinished> {
    let mut rest = bytes.get(start..).unwrap_or_default();
    let length = varint(&mut rest).ok_or(if rest.len() < 10 {
        Unfinished::Needs(bytes.len() as u64 + 1)
    } else {
        Unfinished::Invalid(start)
    })?;
    let (body, end) = (bytes.len() - rest.len(), length.saturating_add((bytes.len() - rest.len()) as u64));
    match rest.first() {
        Some(&tag) if tag != 0x0a || length == 0 => Err(Unfinished::Invalid(body)),
        _ if end > bytes.len() as u64 => Err(Unfinished::Needs(end)),
        _ => Ok(end as usize),
    }
}

/// The position just past the record at `start`: a type byte and one msgpack value, or an entry of Vault's.
#[inline]
pub(crate) fn record_end(product: Product, bytes: &[u8], start: usize) -> Result<usize, NoRecord> {
    if bytes.get(start..start + 2) == Some(&[0, 0]) {
        return Err(NoRecord::Zeros);
    }
    if product == Product::Vault { vault_entry_end(bytes, start) } else { value_end(bytes, start + 1) }
        .map_err(NoRecord::Unfinished)
}
