//! What came of a recovery.

use std::fmt;

use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use crate::{
    base::{
        finding::{Code, Finding, in_words},
        release::Release,
        text::Text,
        units::counted,
    },
    format::raftlog::condition::Indexes,
    product::any::AnyProduct,
    server::run::Isolation,
};

#[derive(Serialize)]
pub(crate) struct Recovered {
    pub ok: bool,
    #[serde(skip)]
    pub is_bare: bool,
    pub output: Text,
    pub product: AnyProduct,
    /// The version that replayed the log. The output was verified for it.
    pub program: Release,
    pub isolation: Isolation,
    /// The snapshot that the replay started from, or `None` if the replay started from nothing.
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
    /// The entries that came from freed room.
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
    #[serde(serialize_with = "in_words")]
    pub warnings: Vec<Finding>,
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
    /// The time of the first entry among them that has one.
    pub first_time: Option<Timestamp>,
    pub last_time: Option<Timestamp>,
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
    pub product: AnyProduct,
    pub program: Release,
    pub entry: NamedEntry,
    pub cause: FatalCause,
}

/// The limit for lists of gaps and ranges. JSON has them all.
pub(super) const SHOWN: usize = 20;

/// A time with every digit, so that it names the same entry when it is typed back.
pub(super) fn exact(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S%.f UTC").to_string()
}

/// A time in UTC, and also as this machine's clock showed it, if that differs.
pub(crate) fn exact_and_local(time: Timestamp) -> String {
    let local = time.to_zoned_datetime(TimeZone::system());
    if local.offset().is_zero() {
        return exact(time);
    }
    format!("{} ({})", exact(time), local.strftime("%Y-%m-%d %H:%M:%S %Z"))
}

pub(crate) fn describe_reachable(reachable: &[Reachable]) -> String {
    if reachable.is_empty() {
        return "no point".into();
    }
    let ranges: Vec<String> = reachable.iter().take(SHOWN).map(Reachable::to_string).collect();
    ranges.join(" and ")
}

impl fmt::Display for Reachable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.first_time.zip(self.last_time) {
            Some((first, last)) => write!(f, "index {} ({} to {})", self.indexes, exact(first), exact(last)),
            None => write!(f, "index {}", self.indexes),
        }
    }
}

impl fmt::Display for NamedEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = self.time.map(|time| format!(", at {}", exact(time))).unwrap_or_default();
        write!(f, "entry {} ({}, term {}{time})", self.index, self.r#type, self.term)
    }
}

impl Beyond {
    pub(super) fn finding(&self) -> Finding {
        let time = self.last_time.map(|time| format!(" at {}", exact(time))).unwrap_or_default();
        let (missing, entries, last) = (self.missing, counted(self.entries, "entry"), self.last_index);
        let message = format!(
            "The log lacks index {missing}. Beyond that gap it has {entries}, up to index {last}{time}, \
             which the replay leaves out."
        );
        Finding::note(Code::WritesLost, message)
    }
}
