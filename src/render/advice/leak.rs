//! The commands for things that pile up or stay down.

use std::path::Path;

use super::{Worded, command_line::CommandLine, is_stdin, pipes_inventory};
use crate::{
    analysis::request::DoctorRequest, fix::LeakStep, render::shell::shell_word, text::Text, units::counted,
};

fn revoke_leases(path: &Text, leases: u64) -> Worded {
    let lookup = [b"sys/leases/lookup/", &path.0[..]].concat();
    let who = if path.0.starts_with(b"auth/") {
        "That logs out every client that logged in there, and not only the one that leaks."
    } else {
        "Every client loses the secrets that it got there, and not only the one that leaks."
    };
    Worded::command(format!("vault lease revoke -prefix {}", shell_word(&path.0)))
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

pub(super) fn word(step: &LeakStep, file: &Path, request: &DoctorRequest) -> Worded {
    match step {
        LeakStep::ShowChecks { service } => {
            let mut decode = CommandLine::new("decode", file);
            decode.value("--service", &service.0).value("--type", "check").switch("--show-secrets", true);
            Worded::command(decode.text())
        }
        LeakStep::RevokeLeases { path, leases } => revoke_leases(path, *leases),
        LeakStep::ResetLaunchDelay { app } => {
            let path = format!("/v2/queue/{}/delay", app.trim_start_matches('/'));
            Worded::command(format!("curl -X DELETE \"$MARATHON_URL\"{}", shell_word(path.as_bytes())))
        }
        LeakStep::JudgeByPods => judge_by_pods(file, request),
    }
}
