//! The commands for things that pile up or stay down.

use std::path::Path;

use super::{Worded, command_line::CommandLine, is_stdin, pipes_inventory};
use crate::{
    base::{fix::LeakStep, shell::shell_word, text::Text, units::counted},
    commands::apply::agents::encoded,
    product::request::DoctorRequest,
};

fn revoke_leases(path: &Text, leases: u64) -> Worded {
    let lookup = [b"sys/leases/lookup/", &path.0[..]].concat();
    let who = if path.0.starts_with(b"auth/") {
        "That logs out every client that logged in there, and not only the one that leaks."
    } else {
        "Every client loses the secrets that it got there, and not only the one that leaks."
    };
    let end_of_flags = if path.0.starts_with(b"-") { "-- " } else { "" };
    Worded::command(format!("vault lease revoke -prefix {end_of_flags}{}", shell_word(&path.0)))
        .after_dry_run(format!("vault list {}", shell_word(&lookup)))
        .reaching(format!(
            "The revocation takes every lease under {path}, of which the snapshot has {}.",
            counted(leases, "lease")
        ))
        .reaching(who)
}

fn judge_by_pods(file: &Path, request: &DoctorRequest) -> Worded {
    const LIST_PODS: &str = "kubectl get pods -A -o json";
    let mut stale = CommandLine::new("stale", file);
    stale.doctor(request);
    if is_stdin(file) || pipes_inventory(&request.evidence) {
        let command = stale.value("--live", "pods.json").text();
        return Worded::command(command)
            .reaching(format!("Save the output of `{LIST_PODS}` as pods.json first."));
    }
    Worded::command(format!("{LIST_PODS} | {}", stale.value("--live", "-").text()))
}

fn delete_vault_lock(key: &Text, partition: &Text, namespace: &Text) -> Worded {
    let mut arguments = String::new();
    for (flag, name) in [("-partition", partition), ("-namespace", namespace)] {
        if !name.0.is_empty() {
            arguments += &format!("{flag}={} ", shell_word(&name.0));
        }
    }
    if key.0.starts_with(b"-") {
        arguments += "-- ";
    }
    arguments += &shell_word(&key.0);
    Worded::command(format!("consul kv delete {arguments}"))
        .after_dry_run(format!("consul kv get -detailed {arguments}"))
        .reaching("If a Vault server is active, it steps down. An unsealed one then takes the lock anew.")
}

fn list_owners(file: &Path, kinds: &str, request: &DoctorRequest) -> CommandLine {
    let mut inspect = CommandLine::new("inspect", file);
    inspect.value("--by", kinds).model(&request.model);
    inspect
}

fn prune_collectable(file: &Path, request: &DoctorRequest) -> Worded {
    let command = CommandLine::new("prune", file).doctor(request).text();
    Worded::command(&command).after_dry_run(format!("{command} --dry-run")).reaching(
        "The prune writes a copy without what had ended by then, as Nomad's collector would. On a \
         cluster that runs, `nomad system gc` removes all that has ended, however recently.",
    )
}

pub(super) fn word(step: &LeakStep, file: &Path, request: &DoctorRequest) -> Worded {
    match step {
        LeakStep::ShowChecks { service } => {
            let mut decode = CommandLine::new("decode", file);
            decode.value("--service", &service.0).value("--type", "check").switch("--show-secrets", true);
            Worded::command(decode.text())
        }
        LeakStep::RevokeLeases { path, leases } => revoke_leases(path, *leases),
        LeakStep::ResetLaunchDelay { app } => {
            let segments: Vec<String> = app.trim_start_matches('/').split('/').map(encoded).collect();
            let path = format!("/v2/queue/{}/delay", segments.join("/"));
            Worded::command(format!("curl -X DELETE \"$MARATHON_URL\"{}", shell_word(path.as_bytes())))
        }
        LeakStep::JudgeByPods => judge_by_pods(file, request),
        LeakStep::ShowStale => Worded::command(CommandLine::new("stale", file).doctor(request).text()),
        LeakStep::ListSessions => Worded::command(
            list_owners(file, "session,session-node,session-ttl", request).text(),
        )
        .reaching(
            "A prune selects sessions by the names in these lists, with --session-node and --session-name.",
        ),
        LeakStep::ListIdentities => Worded::command(list_owners(file, "identity,token", request).text()),
        LeakStep::ListKeys { prefix } => {
            Worded::command(list_owners(file, "kv", request).value("--prefix", &prefix.0).text())
        }
        LeakStep::DeleteVaultLock { key, partition, namespace } => {
            delete_vault_lock(key, partition, namespace)
        }
        LeakStep::AskVault => Worded::command("vault status"),
        LeakStep::PruneCollectable => prune_collectable(file, request),
    }
}
