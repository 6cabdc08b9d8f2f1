//! The words for hints about pruning, repairing and converting.

use crate::{hint::EditHint, render::shell::shell_path};

pub(super) fn describe(hint: &EditHint) -> String {
    let words = match hint {
        EditHint::Diagnose(file) => {
            return format!("`snaptool doctor {}` says what can be saved.", shell_path(file));
        }
        EditHint::RepairInput => {
            "`snaptool doctor` says how to repair the input. If another version will restore the file, \
             name it with --target."
        }
        EditHint::AllowLoss => {
            "Add --allow-loss, and with it --dry-run to see every change first. What is dropped goes to a \
             side file."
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
