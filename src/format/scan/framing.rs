//! How a product lays its state out, and where each record ends.

use bstr::ByteSlice;

use crate::format::wire::{
    cursor::Cursor,
    encode::{Encode, Fields},
    protobuf::varint,
    skip::{Unfinished, value_end},
};

/// The most bytes that one record may have. Consul's own limit for a write is 512 KiB by default.
pub(crate) const MAX_RECORD: usize = 64 << 20;

/// What comes before the first record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Header {
    pub length: usize,
    /// The highest raft index at which any table changed, or 0 if the header has none.
    pub last_index: u64,
}

pub(crate) const LAST_INDEX: &str = "LastIndex";

pub(crate) fn encode_header(last_index: u64) -> Vec<u8> {
    Fields(&[(LAST_INDEX, &last_index)]).encoded()
}

pub(crate) fn header_with_index(state: &[u8]) -> Option<Header> {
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
fn message_end(bytes: &[u8], start: usize) -> Result<usize, Unfinished> {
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

/// The position just past the record at `start`.
#[inline]
pub(crate) fn record_end(framing: &Framing, bytes: &[u8], start: usize) -> Result<usize, NoRecord> {
    if bytes.get(start..start + 2) == Some(&[0, 0]) {
        return Err(NoRecord::Zeros);
    }
    if framing.has_types { value_end(bytes, start + 1) } else { message_end(bytes, start) }
        .map_err(NoRecord::Unfinished)
}

/// The layout of one product's state. All products share the archive around it.
#[derive(Debug)]
pub(crate) struct Framing {
    /// The product's name.
    pub name: &'static str,
    /// The header at the start of these bytes, if they start such a state.
    pub header_of: fn(&[u8]) -> Option<Header>,
    /// The encoded header of a state that ends at a raft index.
    pub new_header: fn(u64) -> Vec<u8>,
    /// Encoded field names that only this product's records have.
    pub marks: &'static [&'static [u8]],
    /// A record is a type byte and one msgpack value. Otherwise it is a length and a protobuf message.
    pub has_types: bool,
    /// A record of its own ends the state, so a cut shows without a checksum.
    pub marks_end: bool,
    /// The archive has a sealed copy of its checksums.
    pub is_sealed: bool,
}

impl Framing {
    pub(super) fn has_mark_in(&self, bytes: &[u8]) -> bool {
        self.marks.iter().any(|mark| bytes.contains_str(mark))
    }
}
