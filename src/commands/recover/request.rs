//! What a user asks of a recovery.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::{Timestamp, civil::Time, tz::TimeZone};

use crate::{
    base::{error::Error, hint::Hint},
    format::raftlog::chunks::Write,
    product::any::AnyProduct,
};

/// Where the replay ends. The entry at that point is included.
#[derive(Clone, Debug, Default)]
pub(crate) enum Until {
    #[default]
    LastWrite,
    Index(u64),
    Time(Timestamp),
    /// A time of day, on the last day on which the log covers it.
    TimeOfDay(Time, TimeZone),
}

#[derive(Clone, Debug)]
pub(crate) struct RecoverRequest {
    /// Data directories of one cluster, or their log stores.
    pub inputs: Vec<PathBuf>,
    /// A backup to start from, instead of the directories' own snapshots.
    pub base: Option<PathBuf>,
    pub until: Until,
    pub skipped: Vec<u64>,
    /// The replay goes on across missing entries.
    pub allows_loss: bool,
    pub uses_free_pages: bool,
    /// The output is a bare state, and is written even if it would not restore.
    pub is_bare: bool,
    /// The programs that the user has named.
    pub programs: Vec<(AnyProduct, PathBuf)>,
    pub kill_above: Option<u64>,
    pub timeout: Duration,
}

impl RecoverRequest {
    pub(super) fn program_of(&self, product: AnyProduct) -> Option<&Path> {
        self.programs.iter().find(|(own, _)| *own == product).map(|(_, path)| path.as_path())
    }
    pub(super) fn skips(&self, write: &Write<'_>) -> bool {
        self.skipped.iter().any(|index| *index == write.entry.index || write.chunks.contains(index))
    }
    /// Adds to an error what else may bridge a gap in the log.
    pub(super) fn with_ways_across(&self, error: Error) -> Error {
        let mut ways = vec!["Name another server's data directory too: it may have the missing entries."];
        let others = [
            (self.base.is_none(), &Hint::GiveBase),
            (!self.uses_free_pages, &Hint::UseFreePages),
            (!self.allows_loss, &Hint::CrossGaps),
        ];
        ways.extend(others.into_iter().filter(|(is_open, _)| *is_open).map(|(_, hint)| hint.words()));
        error.suggest(Hint::Worded(ways.join(" ")))
    }
}
