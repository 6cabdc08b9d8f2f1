//! What the replays behind an undo have to say, with the flags that `undo` has.

use crate::{
    base::{error::Error, units::all_of},
    commands::recover::{
        RecoverRequest,
        report::{Stop, StopPoint},
    },
    render::log::recover::explain,
};

const WAYS_BACK: &str = "--base names an earlier backup to start from, and --free-pages looks for compacted \
    entries. Another server's data directory, named as well, may reach further. Or compare a backup with a \
    new snapshot: snaptool undo GOOD NOW.";

pub(crate) fn explain_replay(stop: Stop, request: &RecoverRequest) -> Error {
    match stop {
        Stop::OutOfReach { wanted: StopPoint::Index(index), reachable, .. } => {
            let reach = all_of(reachable.iter().map(|reach| reach.indexes));
            let is_after = reachable.last().is_some_and(|last| index > last.indexes.last);
            let advice =
                if is_after { "`snaptool log` lists the entries with their indexes." } else { WAYS_BACK };
            Error::invalid(format!(
                "the state at index {index} is needed, and these inputs reach only {reach}"
            ))
            .hint(advice)
        }
        Stop::NoStart { .. } => {
            Error::damaged("there is no usable snapshot to start a replay from").hint(WAYS_BACK)
        }
        other => explain(other, request),
    }
}
