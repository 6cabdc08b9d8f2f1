//! The words for hints about an input.

use crate::{
    base::{hint::InputHint, units::counted},
    render::{invocation::Invocation, log::recover_command},
};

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
        InputHint::RecoverOrNameSnapshot { named, data_dir, folder } => {
            let of_snapshot = Invocation::current().with_input(named, folder);
            return format!(
                "To keep the later writes, recover the state first, and work on the result:\n  {}\n{}",
                recover_command(data_dir),
                of_snapshot.offered("To take that snapshot alone, without them")
            );
        }
        InputHint::ChooseLog { named, bolt, wal } => {
            let with = |log| Invocation::current().with_input(named, log);
            return format!(
                "`snaptool log` shows what each of them has.\n{}\n{}",
                with(bolt).offered("To take the one that a server uses"),
                with(wal).offered("To take the one that it ignores")
            );
        }
        InputHint::ReadAsLog => "`snaptool log` reads raft.db and the segments of a raft log.",
        InputHint::UseCommandForAnyProduct => {
            "snaptool's inspect, decode, verify, doctor, prune, diff, convert and report read it."
        }
    };
    words.into()
}
