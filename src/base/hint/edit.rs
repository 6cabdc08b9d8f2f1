//! Hints about a file that can not be pruned, repaired or converted as asked.

use std::path::PathBuf;

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum EditHint {
    /// This file is damaged.
    Diagnose(PathBuf),
    /// The result would not restore.
    RepairInput,
    /// Only its metadata would show that a bare state is whole.
    SupplyMeta,
    AllowLoss,
    /// For a command that keeps no side file.
    AcceptLoss,
    AllowOtherCluster,
    RemoveCollisions,
    /// No change to the file cures that finding.
    FollowDiagnosis,
    ReportBug,
}

impl From<EditHint> for Hint {
    fn from(hint: EditHint) -> Self {
        Self::Edit(hint)
    }
}
