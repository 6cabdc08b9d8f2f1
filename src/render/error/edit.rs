//! The words for hints about pruning, repairing and converting.

use crate::{
    base::{hint::EditHint, shell::shell_path},
    render::invocation::Invocation,
};

pub(super) fn describe(hint: &EditHint) -> String {
    let words = match hint {
        EditHint::Diagnose(file) => {
            return format!("`snaptool doctor {}` says what can be saved.", shell_path(file));
        }
        EditHint::RepairInput => {
            "`snaptool doctor` says how to repair the input. If another version will restore the file, \
             name it with --target."
        }
        EditHint::SupplyMeta => {
            "Put the snapshot's meta.json beside state.bin. If that is lost, `snaptool repair --allow-loss` \
             packs the state as it is."
        }
        EditHint::AllowLoss => {
            let retry = Invocation::current().with("--allow-loss");
            return format!(
                "What is dropped goes to a side file, and --allow-loss --dry-run lists every change.\n{}",
                retry.offered("To accept the loss")
            );
        }
        EditHint::AcceptLoss => {
            return Invocation::current().with("--allow-loss").offered("To accept the loss");
        }
        EditHint::AllowOtherCluster => {
            let retry = Invocation::current().with("--allow-other-cluster");
            return retry
                .offered("If it is this cluster's own backup, from before its servers were replaced");
        }
        EditHint::RemoveCollisions => {
            "`snaptool doctor --target` lists every collision. Remove one side of each with \
             `snaptool prune --records` first."
        }
        EditHint::FollowDiagnosis => "`snaptool doctor` prints the command that does.",
        EditHint::ReportBug => "Please report this, with the output of `snaptool doctor`.",
    };
    words.into()
}
