//! A snapshot in a data directory whose server has, or may have, a later state.

use std::{fmt, path::PathBuf};

use serde::Serialize;

use crate::base::{text::Text, units::counted};

#[derive(Clone, Debug)]
pub(crate) struct EarlierState {
    /// What the user named.
    pub named: PathBuf,
    pub data_dir: PathBuf,
    /// The snapshot's own folder.
    pub folder: PathBuf,
    pub index: u64,
    pub why: Behind,
}

/// What a snapshot leaves out.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "why", rename_all = "kebab-case")]
pub(crate) enum Behind {
    /// This newer snapshot would not load.
    NewerSnapshot {
        snapshot: Text,
    },
    LaterEntries {
        entries: u64,
    },
    LogDamaged,
    NoLog,
}

impl EarlierState {
    /// A user who names the snapshot's own folder asks for that state, and no later one.
    pub fn is_asked_for(&self) -> bool {
        self.named == self.folder
    }
}

impl fmt::Display for Behind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NewerSnapshot { snapshot } => write!(f, "the newer snapshot {snapshot} is damaged"),
            Self::LaterEntries { entries } => {
                write!(f, "the raft log has {}", counted(*entries, "later entry"))
            }
            Self::LogDamaged => f.write_str("the raft log can't be read whole, and may have later writes"),
            Self::NoLog => f.write_str("the raft log is missing, and may have had later writes"),
        }
    }
}
