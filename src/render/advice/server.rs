//! The commands for raft's membership, and for a server's data directory.

use std::path::Path;

use super::{Worded, command_line::CommandLine};
use crate::{
    fix::ServerStep,
    render::shell::{shell_path, shell_word},
};

const LIST_PEERS: &str = "consul operator raft list-peers";

pub(super) fn word(step: &ServerStep, file: &Path) -> Worded {
    match step {
        ServerStep::EnableDeadServerCleanup => {
            Worded::command("consul operator autopilot set-config -cleanup-dead-servers=true")
                .reaching("From then on, autopilot removes every server that fails or is replaced.")
        }
        ServerStep::ListPeers => Worded::command(LIST_PEERS),
        ServerStep::RemovePeer { id, is_address } => {
            let flag = if *is_address { "-address" } else { "-id" };
            Worded::command(format!("consul operator raft remove-peer {flag} {}", shell_word(id.as_bytes())))
                .after_dry_run(LIST_PEERS)
                .reaching(
                    "The removal changes the running cluster, which may have moved on since the snapshot.",
                )
        }
        ServerStep::ExportHealthyPeers => {
            Worded::command(CommandLine::new("export peers", file).switch("--healthy-only", true).text())
        }
        ServerStep::SetAside(folder) => Worded::command(format!("mv {} .", shell_path(folder))),
        ServerStep::DeleteUnfinished(folder) => Worded::command(format!("rm -r {}", shell_path(folder)))
            .after_dry_run(format!("ls -l {}", shell_path(folder)))
            .reaching("A server that is running may still be writing this folder."),
    }
}
