//! The commands for raft's membership, and for a server's data directory.

use std::path::Path;

use super::{
    Worded,
    command_line::CommandLine,
    is_stdin,
    recovery::{RECOVERED, REPAIRED},
};
use crate::{
    base::{
        fix::{Rebuild, ServerStep},
        shell::{shell_path, shell_word},
        units::counted,
    },
    commands::recover::{RecoverRequest, Until},
    render::log::{recover, recover_command},
};

const LIST_PEERS: &str = "consul operator raft list-peers";

/// A command of ours that reads the gossip pool's members.
fn with_members(command: &str, file: &Path) -> Worded {
    let mut line = CommandLine::new(command, file);
    if is_stdin(file) {
        return Worded::command(line.value("--live", "members.txt").text())
            .reaching("Save the output of `consul members` as members.txt first.");
    }
    Worded::command(format!("consul members | {}", line.value("--live", "-").text()))
}

/// Into a new folder, so that it never meets one that was set aside earlier.
fn set_raft_aside(raft_folder: &Path) -> String {
    let pattern = shell_path(&raft_folder.with_file_name("raft.broken.XXXXXX"));
    format!("mv {} \"$(mktemp -d {pattern})\"", shell_path(raft_folder))
}

fn rebuild(steps: &Rebuild, data_dir: &Path) -> Worded {
    let Rebuild { raft_folder, is_nomad, replay, target, newer_writer } = steps;
    let set_aside = set_raft_aside(raft_folder);
    let with_leader = "If the other servers have a leader, stop this server, run only the `mv` below, and \
        start it again. It then copies their state.";
    let Some(replay) = replay else {
        return Worded::command(set_aside).reaching(with_leader).reaching(
            "Nothing here can be recovered. With no leader, look at the other servers' directories, \
             or restore a backup.",
        );
    };
    let request = RecoverRequest {
        uses_free_pages: replay.uses_free_pages,
        allows_loss: replay.allows_loss,
        until: replay.until_index.map(Until::Index).unwrap_or_default(),
        skipped: replay.skipped.clone(),
        consul: replay.names_program.then(|| "consul".into()),
        ..RecoverRequest::new(data_dir.into(), RECOVERED.into())
    };
    let mut worded = Worded::command(recover::command(&request));
    let mut restored = RECOVERED;
    if let Some(writer) = newer_writer {
        worded = worded.reaching(format!(
            "Consul {writer} wrote this log. Start that version instead if you can, which loses nothing. \
             The commands below are for staying on {target}: `recover` still needs {writer} on PATH, and \
             `repair` drops what {target} can't load."
        ));
        worded.then.push(format!("snaptool repair {RECOVERED} --target {target} --allow-loss -o {REPAIRED}"));
        restored = REPAIRED;
    }
    let program = if *is_nomad { "nomad operator" } else { "consul" };
    worded.then.extend([set_aside, format!("{program} snapshot restore {restored}")]);
    worded = worded.reaching(with_leader).reaching(
        "If they have none, stop every server and run all the commands. Run the `mv` on each server, and \
         start the servers before the restore. The restore replaces the whole cluster's state.",
    );
    if !replay.skipped.is_empty() {
        let skipped = counted(replay.skipped.len() as u64, "entry");
        worded = worded.reaching(format!("The recovery leaves out {skipped}."));
    }
    if let Some(index) = replay.until_index {
        worded = worded.reaching(format!(
            "This directory reaches only index {index}, and any later write is lost. If you have another \
             server's directory, give `recover` both, without --until-index."
        ));
    }
    if replay.names_program {
        worded =
            worded.reaching("Nothing here shows the servers' version. Make sure that --consul names it.");
    }
    if replay.allows_loss {
        worded = worded.reaching(
            "The first writes are missing here, and the recovery goes on without them. You lose less if you \
             give `recover` a backup with --base, or another server's directory as well.",
        );
    }
    worded
}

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
        ServerStep::AskMembers => with_members("doctor", file),
        ServerStep::ExportLivePeers => with_members("export peers", file)
            .reaching("If the dead servers can be started again, do that instead: it loses nothing."),
        ServerStep::ForgetOldServers => Worded::command(
            CommandLine::new("repair", file)
                .switch("--as-replacement", true)
                .switch("--for-new-cluster", true)
                .text(),
        )
        .reaching(
            "Don't remove any peer, because raft's voters may be the live ones. The repair writes a copy \
             without the old servers' nodes, and without any session.",
        ),
        ServerStep::Recover => Worded::command(recover_command(file)).reaching(
            "If the quorum is lost, don't use a peers.json. Restore the recovered state on fresh servers.",
        ),
        ServerStep::CompareLogs { wal } => Worded::command(recover_command(wal))
            .after_dry_run(CommandLine::new("log", wal).text())
            .reaching("The recovery has the writes of that log, and none from raft.db."),
        ServerStep::Rebuild(steps) => rebuild(steps, file),
        ServerStep::SetAside(folder) => Worded::command(format!("mv {} .", shell_path(folder))),
        ServerStep::DeleteUnfinished(folder) => Worded::command(format!("rm -r {}", shell_path(folder)))
            .after_dry_run(format!("ls -l {}", shell_path(folder)))
            .reaching("A server that is running may still be writing this folder."),
    }
}
