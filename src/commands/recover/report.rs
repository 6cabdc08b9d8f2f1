//! What came of a recovery.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::RecoverRequest;
use crate::{
    base::{error::Error, finding::Finding, text::Text},
    format::{
        archive::source::SourceNote,
        raftlog::condition::{Fault, Indexes},
        scan::framing::Product,
    },
    product::consul::versions::Release,
    server::run::{Failure, Isolation},
};

#[derive(Serialize)]
pub(crate) struct Recovered {
    #[serde(skip)]
    pub request: RecoverRequest,
    pub output: Text,
    pub product: Product,
    /// The version that replayed the log. The output was verified for it.
    pub program: Release,
    pub isolation: Isolation,
    /// `None` if the replay started from nothing.
    pub base: Option<BaseUsed>,
    /// The moment that was asked for, if it was given as a time.
    pub until: Option<Timestamp>,
    /// The index that the output covers.
    pub last_index: u64,
    pub last_term: u64,
    /// When the leader appended that entry.
    pub last_time: Option<Timestamp>,
    /// The entries after the base that were replayed, with raft's own.
    pub applied_entries: u64,
    /// Those of them that came from freed room.
    pub recovered_entries: u64,
    pub skipped: Vec<NamedEntry>,
    /// Missing entries that the replay went across.
    pub gaps: Vec<Indexes>,
    /// Entries that were left out because they come after a gap.
    pub beyond: Option<Beyond>,
    /// The points that can be reached with no entry missing.
    pub reachable: Vec<Reachable>,
    /// No snapshot shows that the cluster had agreed on the last entries.
    pub tail_may_be_uncommitted: bool,
    pub records: u64,
    pub state_bytes: u64,
    pub seconds: f64,
    /// The part of that which the product's program took.
    pub program_seconds: f64,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub(crate) struct BaseUsed {
    pub file: Text,
    pub index: u64,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Serialize)]
pub(crate) struct NamedEntry {
    pub index: u64,
    pub term: u64,
    pub r#type: String,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Beyond {
    /// The first gap.
    pub missing: Indexes,
    pub entries: u64,
    pub last_index: u64,
    pub last_time: Option<Timestamp>,
}

/// Some points in a row.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Reachable {
    #[serde(flatten)]
    pub indexes: Indexes,
    /// Of the first entry among them that has one.
    pub first_time: Option<Timestamp>,
    pub last_time: Option<Timestamp>,
}

#[derive(Clone)]
pub(crate) enum Warning {
    Source(SourceNote),
    NoLog(PathBuf),
    Store {
        path: PathBuf,
        fault: Fault,
    },
    BasePassedOver {
        path: PathBuf,
        why: String,
    },
    /// So many entries had been replaced in a later term.
    Overruled(u64),
    /// The chunked write that ends at this index has lost an earlier chunk.
    WriteLacksChunks(u64),
    /// The entry at this index has a disk sector of zeros.
    Zeroed(u64),
    /// Nothing shows which version wrote the entries.
    WriterUnknown,
    /// About the result.
    Finding(Finding),
}

impl Warning {
    /// Whether the result may lack writes because of it.
    pub fn may_be_loss(&self) -> bool {
        match self {
            Self::NoLog(_)
            | Self::Store { .. }
            | Self::BasePassedOver { .. }
            | Self::WriteLacksChunks(_)
            | Self::Zeroed(_) => true,
            Self::Source(_) | Self::Overruled(_) | Self::WriterUnknown | Self::Finding(_) => false,
        }
    }
}

/// The point that was asked for.
#[derive(Clone, Copy)]
pub(crate) enum StopPoint {
    Index(u64),
    Time(Timestamp),
}

/// How the server died on an entry.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum FatalCause {
    UnknownType,
    Undecodable,
    Other,
}

#[derive(Serialize)]
pub(crate) struct FatalEntry {
    pub product: Product,
    pub program: Release,
    pub entry: NamedEntry,
    pub cause: FatalCause,
    /// The same request, which leaves that entry out too.
    #[serde(skip)]
    pub retry: RecoverRequest,
}

/// A replay can't be shown to reach the last write.
pub(crate) struct Shortfall {
    /// How far it gets.
    pub last_index: u64,
    /// The highest index that a snapshot claims.
    pub committed: u64,
    pub beyond: Option<Beyond>,
    pub warnings: Vec<Warning>,
}

/// What a program would pass over.
pub(crate) enum Skipped {
    /// With the part of the entry.
    Entry(NamedEntry, String),
    InBase(Finding),
}

/// Why nothing was written.
pub(crate) enum Stop {
    Error(Error),
    /// No snapshot is usable, and the log does not start at the beginning.
    NoStart {
        log: Option<Indexes>,
        warnings: Vec<Warning>,
    },
    OutOfReach {
        wanted: StopPoint,
        reachable: Vec<Reachable>,
        log: Option<Indexes>,
    },
    /// The entries carry no times.
    NoTimes {
        reachable: Vec<Reachable>,
    },
    /// An entry to skip is not among those that would be replayed.
    NothingToSkip {
        index: u64,
        last_index: u64,
    },
    /// Every snapshot from which the point can be reached has this entry's effects in it already.
    SkipInsideBase {
        index: u64,
    },
    ProgramTooOld {
        product: Product,
        program: Release,
        writer: Release,
    },
    /// Nobody named the program, and it is not known to be of the writer's release line.
    OtherProgramOnPath {
        product: Product,
        program: Release,
        path: PathBuf,
        writer: Option<Release>,
    },
    ProgramSkips {
        program: Release,
        skipped: Box<Skipped>,
    },
    Short(Box<Shortfall>),
    /// This entry has a disk sector of zeros.
    Zeroed {
        index: u64,
    },
    /// The chunked write that ends here has lost an earlier chunk.
    LacksChunks {
        index: u64,
    },
    FatalEntry(Box<FatalEntry>),
    Server(Failure),
    /// The replayed state has these faults.
    Unrestorable(Vec<Finding>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}
