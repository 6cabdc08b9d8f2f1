//! The commands that follow a finding up.

use std::path::Path;

use super::{
    pipes_inventory,
    recovery::{RECOVERED, REPAIRED},
};
use crate::{
    base::{
        fix::{FollowUp, Rebuild},
        hint::recover_command,
        shell::shell_path,
        steps::Steps,
        units::counted,
        user_file::is_stdin,
    },
    product::request::Criteria,
    render::command_line::CommandLine,
};

/// A command of ours that reads the gossip pool's members.
fn with_members(command: &str, file: &Path) -> Steps {
    let mut line = CommandLine::new(command, file);
    if is_stdin(file) {
        return Steps::command(line.value("--live", "members.txt").text())
            .reaching("Save the output of `consul members -detailed` as members.txt first.");
    }
    Steps::command(format!("consul members -detailed | {}", line.value("--live", "-").text()))
}

/// Into a new folder, so that it never meets one that was set aside earlier.
fn set_raft_aside(raft_folder: &Path) -> String {
    let pattern = shell_path(&raft_folder.with_file_name("raft.broken.XXXXXX"));
    format!("mv {} \"$(mktemp -d {pattern})\"", shell_path(raft_folder))
}

fn rebuild(steps: &Rebuild, data_dir: &Path) -> Steps {
    let Rebuild { raft_folder, loses_writes, replay, target, newer_writer } = steps;
    let set_aside = set_raft_aside(raft_folder);
    let with_leader = |command: &str| {
        format!(
            "If the other servers have a leader, stop this server, run only {command}, and start it again. \
     It then copies their state."
        )
    };
    let Some(replay) = replay else {
        return Steps::command(set_aside).reaching(with_leader("the `mv` below")).reaching(
            "Nothing here can be recovered. With no leader, look at the other servers' directories, \
             or restore a backup.",
        );
    };
    let mut recover = CommandLine::new("recover", data_dir);
    recover.value("-o", RECOVERED).values("--consul", replay.names_program.then_some("consul"));
    recover.values("--until-index", replay.until_index.map(|index| index.to_string()));
    recover.values("--skip-index", replay.skipped.iter().map(u64::to_string));
    recover.switch("--free-pages", replay.uses_free_pages).switch("--allow-loss", replay.allows_loss);
    let mut worded = Steps::command(recover.text());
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
    worded = worded.reaching(with_leader(&format!("`{set_aside}`")));
    if let Some(restore) = replay.restore_command {
        worded.then.extend([set_aside, format!("{restore} {restored}")]);
        worded = worded.reaching(
        "If they have none, stop every server and run the commands below. No membership has survived here, \
         so run the `mv` on each server, and start the servers before the restore. Keep the clients away \
         until then.",
    );
    } else {
        let mut install = CommandLine::new("rescue", data_dir);
        install.value("--install", restored).values("--target", newer_writer.as_ref().map(|_| target));
        worded.then.push(install.switch("--yes", true).switch("--allow-loss", *loses_writes).text());
        worded = worded.reaching(
        "If they have none, stop every server and run the commands below. Run the last one on each server \
         with the same file, and then start them all.",
    );
    }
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

pub(super) fn word(step: &FollowUp, file: &Path, request: &Criteria) -> Steps {
    match step {
        FollowUp::ShowChecks(service) => {
            let mut decode = CommandLine::new("decode", file);
            decode.value("--service", &service.0).value("--type", "check").switch("--show-secrets", true);
            Steps::command(decode.text())
        }
        FollowUp::JudgeByPods => judge_by_pods(file, request),
        FollowUp::ShowStale => Steps::command(CommandLine::new("stale", file).doctor(request).text()),
        FollowUp::ListSessions => Steps::command(
            list_owners(file, "session,session-node,session-ttl", request).text(),
        )
        .reaching(
            "A prune selects sessions by the names in these lists, with --session-node and --session-name.",
        ),
        FollowUp::ListIdentities => Steps::command(list_owners(file, "identity,token", request).text()),
        FollowUp::ListKeys(prefix) => {
            Steps::command(list_owners(file, "kv", request).value("--prefix", &prefix.0).text())
        }
        FollowUp::AskMembers => with_members("doctor", file),
        FollowUp::ExportLivePeers => with_members("export peers", file)
            .reaching("If the dead servers can be started again, do that instead: it loses nothing."),
        FollowUp::ForgetOldServers => {
            let mut repair = CommandLine::new("repair", file);
            repair.switch("--as-replacement", true).switch("--for-new-cluster", true);
            Steps::command(repair.text()).reaching(
                "Don't remove any peer, because raft's voters may be the live ones. The repair writes a copy \
                 without the old servers' nodes, and without any session.",
            )
        }
        FollowUp::AssignManualIps => {
            let calls = CommandLine::new("export virtual-ips", file).text();
            Steps::command(format!("{calls} | sh")).after_dry_run(calls).reaching(
                "The first command prints the calls that put the addresses back. Run the second after the \
                 restore.",
            )
        }
        FollowUp::Recover => Steps::command(recover_command(file)).reaching(
            "If the quorum is lost, give each survivor the recovered state with `snaptool rescue --install` \
                before you use a peers.json.",
        ),
        FollowUp::CompareLogs(wal) => Steps::command(recover_command(wal))
            .after_dry_run(CommandLine::new("log", wal).text())
            .reaching("The recovery has the writes of that log, and none from raft.db."),
        FollowUp::Shrink { limit } => {
            let mut rescue = CommandLine::new("rescue", file);
            rescue.prune(request).value("--memory-limit", format!("{limit}B"));
            Steps::command(rescue.text()).reaching(
                "Stop every server first. The command only says what it would remove, and whether that is \
                    enough.",
            )
        }
        FollowUp::Mend => {
            let mut rescue = CommandLine::new("rescue", file);
            let dry_run = rescue.text();
            Steps::command(rescue.switch("--yes", true).text())
                .after_dry_run(dry_run)
                .reaching("If the cluster has gone on without this server, empty its directory instead.")
        }
        FollowUp::Rebuild(steps) => rebuild(steps, file),
    }
}

fn judge_by_pods(file: &Path, request: &Criteria) -> Steps {
    const LIST_PODS: &str = "kubectl get pods -A -o json";
    let mut stale = CommandLine::new("stale", file);
    stale.doctor(request);
    if is_stdin(file) || pipes_inventory(&request.evidence) {
        let command = stale.value("--live", "pods.json").text();
        return Steps::command(command)
            .reaching(format!("Save the output of `{LIST_PODS}` as pods.json first."));
    }
    Steps::command(format!("{LIST_PODS} | {}", stale.value("--live", "-").text()))
}

fn list_owners(file: &Path, kinds: &str, request: &Criteria) -> CommandLine {
    let mut inspect = CommandLine::new("inspect", file);
    inspect.value("--by", kinds).model(&request.model);
    inspect
}
