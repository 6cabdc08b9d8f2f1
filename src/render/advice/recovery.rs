//! Advice to change a data directory's state, of which the snapshot is only a part.

use std::path::Path;

use super::{Worded, command_line::CommandLine, repair};
use crate::{
    base::{
        finding::Code,
        fix::{LeakStep, ServerStep},
    },
    commands::{advice::Action, recover::Request},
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
    let replay =
        Request { base: Some(REPAIRED.into()), ..Request::new(earlier.data_dir.clone(), RECOVERED.into()) };
    repair.command += &format!(" -o {REPAIRED}");
    repair.then.push(recover::command(&replay));
    repair.reaching("The recovery then adds the later writes from the raft log.")
}

/// `None` for an action that writes no snapshot.
pub(super) fn word(action: &Action, earlier: &EarlierState) -> Option<Worded> {
    let recovered = Path::new(RECOVERED);
    Some(match action {
        Action::Repair { request, mends } if mends.iter().copied().any(Code::stops_load) => {
            repair_then_recover(earlier, repair(&earlier.folder, request, mends))
        }
        Action::Prune { request, .. } | Action::PruneUnlisted(request) => {
            recover_then(earlier, CommandLine::new("stale", recovered).prune(request).text())
        }
        Action::Leak(LeakStep::PruneCollectable, request) => {
            recover_then(earlier, CommandLine::new("doctor", recovered).doctor(request).text())
        }
        Action::Repair { request, .. } => {
            recover_then(earlier, CommandLine::new("doctor", recovered).target(request.target).text())
        }
        Action::Server(ServerStep::ForgetOldServers) => {
            recover_then(earlier, CommandLine::new("doctor", recovered).text())
        }
        _ => return None,
    })
}
