//! What a user asks of a recovery.

use std::{path::PathBuf, time::Duration};

use jiff::{Timestamp, civil::Time, tz::TimeZone};

use crate::{format::raftlog::chunks::Write, server::run::Limits};

/// Where the replay ends. The entry at that point is included.
#[derive(Clone, Debug, Default)]
pub(crate) enum Until {
    #[default]
    LastWrite,
    Index(u64),
    Time(Timestamp),
    /// On the last day on which the log covers it.
    TimeOfDay(Time, TimeZone),
}

#[derive(Clone, Debug)]
pub(crate) struct RecoverRequest {
    /// Data directories of one cluster, or their log stores.
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
    pub replaces_output: bool,
    /// A backup to start from, instead of the directories' own snapshots.
    pub base: Option<PathBuf>,
    pub until: Until,
    pub skipped: Vec<u64>,
    /// The replay goes on across missing entries.
    pub allows_loss: bool,
    pub uses_free_pages: bool,
    /// The output is a bare state, and is written even if it would not restore.
    pub is_bare: bool,
    pub consul: Option<PathBuf>,
    pub nomad: Option<PathBuf>,
    pub kill_above: Option<u64>,
    pub timeout: Duration,
}

impl RecoverRequest {
    pub(super) fn skips(&self, write: &Write<'_>) -> bool {
        self.skipped.iter().any(|index| *index == write.entry.index || write.chunks.contains(index))
    }
    /// All that is in one data directory.
    pub fn new(data_dir: PathBuf, output: PathBuf) -> Self {
        Self {
            inputs: vec![data_dir],
            output,
            replaces_output: false,
            base: None,
            until: Until::LastWrite,
            skipped: Vec::new(),
            allows_loss: false,
            uses_free_pages: false,
            is_bare: false,
            consul: None,
            nomad: None,
            kill_above: None,
            timeout: Limits::USUAL_TIMEOUT,
        }
    }
}
