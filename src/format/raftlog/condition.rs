//! What reading a store shows of the store itself.

use std::{fmt, path::PathBuf};

use serde::{Serialize, Serializer};

use super::{bolt::HeldPages, wal::META_FILE};

/// How many faults of one store are listed.
pub(super) const MAX_FAULTS: usize = 20;

#[derive(Clone, Default)]
pub(crate) struct Condition {
    pub file_bytes: u64,
    /// Bolt's pages that compaction has freed, or what a segment has been given in advance.
    pub free_bytes: u64,
    pub faults: Vec<Fault>,
    /// The indexes between its first entry and its last that it lacks.
    pub holes: Vec<Indexes>,
    /// A fault lies after the last entry that was read, so there may have been more.
    pub is_end_in_doubt: bool,
    /// The latest term that the server has seen.
    pub current_term: Option<u64>,
    /// The server has noted that it was removed from its cluster.
    pub is_marked_removed: bool,
    /// The files that an entry's place refers to.
    pub(super) files: Vec<PathBuf>,
    pub(super) held: HeldPages,
}

/// Some indexes in a row, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Indexes {
    pub first: u64,
    pub last: u64,
}

impl Indexes {
    /// The indexes after `before` and below `after`, if there are any.
    pub fn between(before: u64, after: u64) -> Option<Self> {
        (after.saturating_sub(before) > 1).then(|| Self { first: before + 1, last: after - 1 })
    }

    pub fn count(self) -> u64 {
        (self.last - self.first).saturating_add(1)
    }
}

impl fmt::Display for Indexes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last {
            write!(f, "{}", self.first)
        } else {
            write!(f, "{} to {}", self.first, self.last)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NoMetaPage,
    OneMetaPage,
    /// `what` completes "page N …".
    Page {
        id: u64,
        what: &'static str,
    },
    Bucket,
    NoLogBucket,
    WrittenMeanwhile,
    /// This raft-wal folder lies beside the `raft.db`, which a server then uses alone.
    SecondLog(PathBuf),
    NoSegmentList,
    Segment {
        name: String,
        what: String,
    },
    /// The last write to the open segment is incomplete. If a crash cut it off, it was never acknowledged.
    TornWrite {
        name: String,
        what: String,
    },
    /// So many entries can't be decoded, or are out of order.
    Entries(u64),
}

impl Fault {
    /// Whether a server starts on such a store with its writes, whichever snapshot it loads.
    pub fn is_survivable(&self) -> bool {
        matches!(
            self,
            Self::OneMetaPage
                | Self::WrittenMeanwhile
                | Self::SecondLog(_)
                | Self::TornWrite { .. }
                | Self::NoLogBucket
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoMetaPage => f.write_str("it is no raft log, or both its meta pages are damaged"),
            Self::OneMetaPage => {
                f.write_str("one of the two meta pages is damaged, so the last commit may be missing")
            }
            Self::Page { id, what } => write!(f, "page {id} {what}"),
            Self::Bucket => f.write_str("a bucket is malformed"),
            Self::NoLogBucket => f.write_str("it is a BoltDB file, but holds no raft log"),
            Self::WrittenMeanwhile => f.write_str(
                "a server compacted or overruled entries while it was read; \
                 a copy of a stopped server's file is sure to be whole",
            ),
            Self::SecondLog(wal) => {
                write!(f, "there is a second log, {}, whose writes are not in this one", wal.display())
            }
            Self::NoSegmentList => write!(
                f,
                "{META_FILE} is missing or unreadable, \
                 so entries that were compacted or overruled are counted too"
            ),
            Self::Segment { name, what } | Self::TornWrite { name, what } => write!(f, "{name}: {what}"),
            Self::Entries(count) => write!(f, "entries that can't be decoded or are out of order: {count}"),
        }
    }
}

impl Serialize for Fault {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
