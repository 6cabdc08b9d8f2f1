//! Advice to change a data directory's state, of which the snapshot is only a part.

use std::path::Path;

use super::repair;
use crate::{
    base::{finding::Code, fix::FollowUp, hint::recover_command, steps::Steps},
    format::archive::earlier_state::EarlierState,
    product::advice::NextStep,
    render::command_line::CommandLine,
};

pub(crate) const RECOVERED: &str = "recovered.snap";
pub(crate) const REPAIRED: &str = "repaired.snap";

fn recover_then(earlier: &EarlierState, look_again: String) -> Steps {
    Steps { then: vec![look_again], ..Steps::command(recover_command(&earlier.data_dir)) }
        .reaching("The snapshot alone may lack later writes, so recover the state first and look at that.")
}

/// A snapshot that no server loads must be mended before a log can be replayed on it.
fn repair_then_recover(earlier: &EarlierState, mut repair: Steps) -> Steps {
    let mut replay = CommandLine::new("recover", &earlier.data_dir);
    replay.value("-o", RECOVERED).value("--base", REPAIRED);
    repair.command += &format!(" -o {REPAIRED}");
    repair.then.push(replay.text());
    repair.reaching("The recovery then adds the later writes from the raft log.")
}

/// The steps that recover the state first, or `None` for an action that writes no snapshot.
pub(super) fn word(action: &NextStep, earlier: &EarlierState) -> Option<Steps> {
    let recovered = Path::new(RECOVERED);
    Some(match action {
        NextStep::Repair { request, mends } if mends.iter().copied().any(Code::stops_load) => {
            repair_then_recover(earlier, repair(&earlier.folder, request, mends))
        }
        NextStep::Prune { request, .. } | NextStep::PruneUnlisted(request) => {
            recover_then(earlier, CommandLine::new("stale", recovered).prune(request).text())
        }
        NextStep::Collect(request, _) => {
            recover_then(earlier, CommandLine::new("doctor", recovered).doctor(request).text())
        }
        NextStep::Repair { request, .. } => {
            recover_then(earlier, CommandLine::new("doctor", recovered).target(request.target).text())
        }
        NextStep::FollowUp(FollowUp::ForgetOldServers, _) => {
            recover_then(earlier, CommandLine::new("doctor", recovered).text())
        }
        _ => return None,
    })
}
