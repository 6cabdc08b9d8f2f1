//! The words for cutoffs, clocks and doubts about the evidence.

use super::error;
use crate::{
    base::{error::Error, units},
    evidence::cutoff::Cutoff,
    product::staleness::{Doubt, Unsettled},
};

/// The sentence above the command for what is merely unlisted.
pub(super) const FOR_UNLISTED: &str = "If the inventory is whole, this removes what it lacks too";

/// Describes a cutoff. The text starts with the cutoff itself, and lacks the last full stop.
pub(super) fn describe_cutoff(cutoff: Cutoff) -> String {
    let mut text = match (cutoff.time.map(units::time), cutoff.index) {
        (Some(time), Some(index)) => {
            format!(
                "{time}. Raft had written up to index {index} by then, so whatever has not changed since \
 that index is old enough"
            )
        }
        (Some(time), None) => {
            format!("{time}. Nothing in the snapshot shows which records are older than that")
        }
        (None, Some(index)) => format!("raft index {index}. A record is old if it has not changed since"),
        (None, None) => "unknown, because the file holds no time".into(),
    };
    if let Some(index) = cutoff.estimated_index {
        text += &format!(". By an estimate, raft had reached index {index}, and that counts too");
    }
    text
}

pub(super) fn describe_obstacle(obstacle: &Error) -> String {
    let error = error::describe(obstacle);
    format!("A prune would stop with this error: {}", error.replace(".\n", "\n").replace('\n', ". "))
}

pub(super) fn describe_unsettled(group: &Unsettled) -> String {
    let why = match group.doubt {
        Doubt::Partition => "No inventory matches anything in that partition.",
        Doubt::Node => "No inventory knows that node.",
        Doubt::SharedNode => "Another cluster may register its pods on that node too.",
        Doubt::AuthMethod => "Nothing ties that auth method to an inventory's cluster.",
        Doubt::Service => "It may be of a scheduler's namespace or framework that no inventory shows.",
        Doubt::Unlisted => "No inventory is known to be whole.",
    };
    format!("A prune keeps {} of {}. {why}", group.things, group.place())
}
