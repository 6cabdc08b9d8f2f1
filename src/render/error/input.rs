//! The words for hints about an input.

use crate::hint::InputHint;

pub(super) fn describe(hint: &InputHint) -> String {
    let words = match hint {
        InputHint::GiveSnapshot => {
            "Give a file from `consul snapshot save`, a state.bin, or a server's data directory."
        }
        InputHint::SaveSnapshot => {
            "Name a snapshot file, a directory that holds state.bin, or a server's data directory. \
             A young server has no snapshot on disk until `consul snapshot save` is run."
        }
        InputHint::ReadAsLog => "`snaptool log` reads raft.db and the segments of a raft log.",
        InputHint::UseCommandForAnyProduct => {
            "snaptool's inspect, decode, verify, diff, convert and report read it."
        }
    };
    words.into()
}
