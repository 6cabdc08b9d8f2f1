//! Encodings inside a record: msgpack, protobuf and Go's own forms. Slices in, no I/O.

pub(crate) mod cursor;
pub(crate) mod encode;
pub(crate) mod field_map;
pub(crate) mod go;
pub(crate) mod places;
pub(crate) mod protobuf;
pub(crate) mod skip;
pub(crate) mod value;

use std::fmt;

/// How deep lists and maps may nest wherever they are walked by recursion.
pub(crate) const MAX_DEPTH: u32 = 100;

/// The most list items that are kept in memory from one record. Each may take 200 times its bytes.
pub(crate) const MAX_ITEMS: u32 = 1 << 16;

/// What is wrong with some encoded bytes, and at which of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WireError {
    pub problem: Problem,
    pub at: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    /// The bytes end inside the value.
    Cut,
    /// `c1`, which starts no msgpack value.
    Reserved,
    /// The value is of another type than the one named.
    Expected(&'static str),
    TooDeep,
    TooMany,
}

pub(crate) type WireResult<T> = Result<T, WireError>;

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cut => f.write_str("the value is cut short"),
            Self::Reserved => f.write_str("byte 0xc1 is not msgpack"),
            Self::Expected(what) => write!(f, "expected {what}"),
            Self::TooDeep => write!(f, "values nest deeper than the limit of {MAX_DEPTH}"),
            Self::TooMany => write!(f, "its lists are over the limit of {MAX_ITEMS} items"),
        }
    }
}

impl serde::Serialize for WireError {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.problem)
    }
}
