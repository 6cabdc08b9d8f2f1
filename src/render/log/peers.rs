//! The words that go with a `peers.json`.

use crate::{commands::export::peers::Warning, product::consul::rules::quorum::Standing};

pub(crate) const STEPS: &str = "\
To recover with this file:
1. Stop every server, and copy its data directory.
2. Put the same file at <data_dir>/raft/peers.json on each server that it lists. Its user must be able \
to read it.
3. Make sure that raft/peers.info exists beside it, or the server deletes peers.json unread.
4. Start those servers. Each deletes the file once it has used it.
This commits every entry in a server's log, even one that the cluster never agreed on. \
A server that is left out must not start again with its old data.";

fn describe_standing(standing: &Standing) -> &'static str {
    match standing {
        Standing::NotFailed => "had not failed",
        Standing::Failed => "had failed when the snapshot was taken",
        Standing::Replaced(_) => "may have been replaced under another ID",
        Standing::Missing => "is not in the snapshot's catalog",
    }
}

pub(crate) fn describe(warning: &Warning) -> String {
    match warning {
        Warning::LeftOutDead(server) => format!("Left out {server}, which is not alive."),
        Warning::StoredFailure { server, standing, is_left_out } => {
            let fate = if *is_left_out { "Left out" } else { "Still listed:" };
            format!("{fate} {server}, which {}.", describe_standing(standing))
        }
        Warning::Moved { server, host } => format!(
            "{server} is listed as alive at {host}. If that is the same server, correct its address in \
             the file. If it is a new one with the old name, leave it out."
        ),
        Warning::NoLiveEvidence => "A majority of the listed servers must be alive, and stored data can't \
            show that. To check, pipe `consul members` to this command with --live -."
            .into(),
    }
}
