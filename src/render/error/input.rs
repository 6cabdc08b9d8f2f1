//! The words for hints about an input.

use crate::{hint::InputHint, render::log::recover_command, units::counted};

pub(super) fn describe(hint: &InputHint) -> String {
    let words = match hint {
        InputHint::GiveSnapshot => {
            "Give a saved snapshot of Consul, Nomad or Vault, a state.bin, or a server's data directory."
        }
        InputHint::SaveSnapshot => {
            "Name a snapshot file, a directory that holds state.bin, or a server's data directory. \
             A young server has no snapshot on disk until one is saved."
        }
        InputHint::Recover { data_dir, entries } => {
            return format!(
                "Its raft log has {}, from which this makes a snapshot:\n{}",
                counted(*entries, "entry"),
                recover_command(data_dir)
            );
        }
        InputHint::ReadAsLog => "`snaptool log` reads raft.db and the segments of a raft log.",
        InputHint::UseCommandForAnyProduct => {
            "snaptool's inspect, decode, verify, doctor, prune, diff, convert and report read it."
        }
    };
    words.into()
}
