//! Advice to change a data directory's state, of which the snapshot is only a part.

use std::path::Path;

use super::{Worded, command_line::CommandLine, repair};
use crate::{
    base::{
        finding::Code,
        fix::{LeakStep, ServerStep},
    },
    commands::{advice::NextStep, recover::RecoverRequest},
    format::archive::earlier_state::EarlierState,
    render::log::{recover, recover_command},
};

pub(super) const RECOVERED: &str = "recovered.snap";
pub(super) const REPAIRED: &str = "repaired.snap";

fn recover_then(earlier: &EarlierState, look_again: String) -> Worded {
    Worded { then: vec![look_again], ..Worded::command(recover_command(&earlier.data_dir)) }
        .reaching("The snapshot alone may lack later writes, so recover the state first and look at that.")
}

/// A snapshot that no server loads must be mended before a log can be replayed on it.
fn repair_then_recover(earlier: &EarlierState, mut repair: Worded) -> Worded {
    let replay = RecoverRequest {
        base: Some(REPAIRED.into()),
        ..RecoverRequest::new(earlier.data_dir.clone(), RECOVERED.into())
    };
    repair.command += &format!(" -o {REPAIRED}");
    repair.then.push(recover::command(&replay));
    repair.reaching("The recovery then adds the later writes from the raft log.")
}

/// `None` for an action that writes no snapshot.
pub(super) fn word(action: &NextStep, earlier: &EarlierState) -> Option<Worded> {
    let recovered = Path::new(RECOVERED);
    Some(match action {
        NextStep::Repair { request, mends } if mends.iter().copied().any(Code::stops_load) => {
            repair_then_recover(earlier, repair(&earlier.folder, request, mends))
        }
        NextStep::Prune { request, .. } | NextStep::PruneUnlisted(request) => {
            recover_then(earlier, CommandLine::new("stale", recovered).prune(request).text())
        }
        NextStep::Leak(LeakStep::PruneCollectable, request) => {
            recover_then(earlier, CommandLine::new("doctor", recovered).doctor(request).text())
        }
        NextStep::Repair { request, .. } => {
            recover_then(earlier, CommandLine::new("doctor", recovered).target(request.target).text())
        }
        NextStep::Server(ServerStep::ForgetOldServers) => {
            recover_then(earlier, CommandLine::new("doctor", recovered).text())
        }
        _ => return None,
    })
}
