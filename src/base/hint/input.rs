//! Hints about an input that can't be read.

use std::path::PathBuf;

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum InputHint {
    GiveSnapshot,
    /// The folder has no snapshot in it.
    SaveSnapshot,
    /// This data directory has no snapshot, but a log with so many entries.
    Recover {
        data_dir: PathBuf,
        entries: u64,
    },
    /// What was `named` has more than the snapshot in this `folder`.
    RecoverOrNameSnapshot {
        named: PathBuf,
        data_dir: PathBuf,
        folder: PathBuf,
    },
    /// What was `named` has both of these logs.
    ChooseLog {
        named: PathBuf,
        bolt: PathBuf,
        wal: PathBuf,
    },
    /// The file is a raft log, or a part of one.
    ReadAsLog,
    /// The file is Nomad's or Vault's.
    UseCommandForAnyProduct,
}

impl From<InputHint> for Hint {
    fn from(hint: InputHint) -> Self {
        Self::Input(hint)
    }
}
