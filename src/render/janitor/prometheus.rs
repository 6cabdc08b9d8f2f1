//! The result of `janitor` as metrics.

use crate::{
    commands::{
        doctor::restart::{NextRestart, ServerPod},
        janitor::report::JanitorReport,
    },
    evidence::verdict::Evidence,
    product::removal::Thing,
    render::metrics::{Metrics, label},
};

fn add_dead(metrics: &mut Metrics, report: &JanitorReport) {
    let dead = &report.dead;
    let by_checks =
        [("passing", dead.passing_instances), ("failing", dead.instances - dead.passing_instances)];
    metrics.gauges(
        "dead_instances",
        "The instances of dead pods that the run found.",
        by_checks.map(|(checks, number)| (vec![label("checks", checks)], number as f64)),
    );
    let unlisted = report.unlisted.iter().map(|(evidence, &number)| {
        let reason = match evidence {
            Evidence::Recent => "recent",
            Evidence::Undated => "undated",
            _ => "maybe-other-cluster",
        };
        (vec![label("reason", reason)], number as f64)
    });
    metrics.gauges("unlisted_instances", "The instances and sidecars with no pod that are spared.", unlisted);
    metrics.gauge("leaked_tokens", "The dead login tokens that the run found.", Some(dead.tokens as f64));
    metrics.gauge("empty_nodes", "The virtual nodes that are empty or would be.", Some(dead.nodes as f64));

    let removed = [("instance", Thing::Instance), ("node", Thing::Node), ("token", Thing::Token)];
    let removed = removed.map(|(kind, thing)| {
        let number = report.applied.changes.removed.get(&thing).filter(|_| !report.applied.dry_run);
        (vec![label("kind", kind)], number.copied().unwrap_or(0) as f64)
    });
    metrics.gauges("removed", "What the run removed.", removed);
}

fn add_restart(metrics: &mut Metrics, restart: &NextRestart) {
    let needed = restart.recommended_limit_bytes as f64;
    metrics.gauge(
        "recommended_limit_bytes",
        "The estimated memory limit that a restart needs.",
        Some(needed),
    );
    metrics.gauge("restore_seconds", "The estimated time of a restore.", Some(restart.restore_seconds));
    let mut for_each_server = |name: &str, help: &str, value: fn(&ServerPod) -> Option<f64>| {
        let sample = |pod: &ServerPod| Some((vec![label("server", pod.pod.clone())], value(pod)?));
        metrics.gauges(name, help, restart.pods.iter().filter_map(sample));
    };
    for_each_server("server_memory_limit_bytes", "The memory limit of a server's pod.", |pod| {
        pod.memory_limit_bytes.map(|limit| limit as f64)
    });
    for_each_server("server_start_seconds", "The estimated time of a restore under its CPU limit.", |pod| {
        Some(pod.start_seconds)
    });
    for_each_server("server_start_limit_seconds", "How soon a probe may kill a server that starts.", |pod| {
        pod.start_limit_seconds.map(|limit| limit as f64)
    });
}

pub(crate) fn metrics(report: &JanitorReport) -> String {
    let datacenter = label("datacenter", report.datacenter.clone().unwrap_or_default());
    let mut metrics = Metrics::new("snaptool_janitor", datacenter);
    let is_done = !report.needs_a_person() && !report.applied.has_failed();
    metrics.gauge(
        "ok",
        "0 if a removal failed, was over --max-remove, or needs a call to an agent, and else 1.",
        Some(f64::from(is_done)),
    );
    metrics.gauge("run_timestamp_seconds", "When the run ended.", Some(report.time.as_second() as f64));
    add_dead(&mut metrics, report);
    if let Some(restart) = &report.restart {
        add_restart(&mut metrics, restart);
    }
    metrics.text
}
