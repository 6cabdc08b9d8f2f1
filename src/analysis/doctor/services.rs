//! Services that are down, dead or costly.

use crate::{
    analysis::{
        memory::model::{COPIES_CAME_AND_WENT, Model},
        stale::{Judgement, facts::Facts},
    },
    consul::{
        rules::collector::Findings,
        state::{catalog::Catalog, footprint::Footprint},
    },
    finding::{Code, Finding},
    text::Safe,
    units::{self, bytes, counted, shell_word, some_of},
};

/// Copies that take less than this of a restore are nobody's problem.
const COSTLY: u64 = 64 << 20;

pub(super) fn quadratic(footprint: &Footprint, model: &Model, file: &str, findings: &mut Findings) {
    for downstream in footprint.downstreams() {
        let cost = model.copies(&downstream.load);
        if cost >= COSTLY {
            let message = format!(
                "the {} of {} add an estimated {} to a restore on Consul {}; this cost {COPIES_CAME_AND_WENT}",
                counted(downstream.proxies, "sidecar"),
                downstream.scope.label(downstream.name),
                bytes(cost),
                model.target.release,
            );
            findings.push(
                Finding::new(Code::QuadraticRestore, None, message)
                    .fixed_by(format!("snaptool prune {file} --deregistered-before 24h")),
            );
        }
    }
}

fn down(catalog: &Catalog, judgement: &Judgement, file: &str, findings: &mut Findings) {
    // Each instance has been failing since the earliest of its own and its node's critical checks.
    let (mut instances, mut nodes) = (catalog.instances.column(u64::MAX), catalog.nodes.column(u64::MAX));
    for (id, check) in catalog.checks.iter().filter(|(_, check)| check.is_critical) {
        let since = match check.instance {
            Some(instance) => &mut instances[instance],
            None => &mut nodes[catalog.checks.within(id).0],
        };
        *since = check.modify_index.min(*since);
    }
    let mut services = catalog.services.column((0, 0, true));
    for (id, instance, service) in catalog
        .present_instances()
        .filter(|(id, instance, _)| !instance.is_sidecar && !catalog.is_imported(catalog.node_of(*id)))
    {
        let (node, (count, since, is_deliberate)) = (catalog.node_of(id), &mut services[service]);
        (*count, *since) = (*count + 1, instances[id].min(nodes[node]).max(*since));
        *is_deliberate &= instance.in_maintenance || catalog.nodes[node].in_maintenance;
    }
    for (id, &(count, since, _)) in
        services.iter().filter(|(_, (_, since, is_deliberate))| *since < u64::MAX && !is_deliberate)
    {
        let when = judgement.clock.time_of(since).map_or(format!("raft index {since}"), units::time);
        let message = format!(
            "service {} has had no healthy instance, of {count}, since at least {when}",
            catalog.service_label(id)
        );
        let command = format!(
            "snaptool decode {file} --service {} --type check --show-secrets",
            shell_word(catalog.services.name(id))
        );
        findings.push(Finding::new(Code::ServiceDown, None, message).fixed_by(command));
    }
}

pub(super) fn examine(
    catalog: &Catalog,
    facts: &Facts<'_>,
    judgement: &Judgement,
    file: &str,
    findings: &mut Findings,
) {
    down(catalog, judgement, file, findings);
    for app in facts
        .criteria
        .live
        .all
        .iter()
        .flat_map(|inventory| &inventory.apps)
        .filter(|app| app.wanted > 0 && app.running == 0)
    {
        let backoff = Some(some_of(app.backoff.iter().map(|(name, value)| format!("{name} {value}")), 3))
            .filter(|settings| !settings.is_empty());
        let message = format!(
            "app {} wants {} and has none; its back-off: {}",
            Safe(app.id.as_bytes()),
            counted(app.wanted, "instance"),
            backoff.as_deref().unwrap_or("not listed")
        );
        let path = format!("/v2/queue/{}/delay", app.id.trim_start_matches('/'));
        findings.push(
            Finding::new(Code::AppDown, None, message)
                .fixed_by(format!("curl -X DELETE \"$MARATHON_URL\"{}", shell_word(path.as_bytes()))),
        );
    }
    let dead =
        catalog.present_instances().filter(|(id, ..)| judgement.instances[*id].is_dead()).count() as u64;
    if dead > 0 {
        let flags = facts
            .criteria
            .live
            .all
            .iter()
            .map(|inventory| format!(" --live {}={}", inventory.kind(), shell_word(&inventory.name.0)));
        let flags = Some(flags.collect::<String>())
            .filter(|flags| !flags.is_empty())
            .unwrap_or(" --deregistered-before 24h".into());
        let message = format!(
            "{} dead, sidecars included; `snaptool stale` has the evidence",
            counted(dead, "registration") + if dead == 1 { " is" } else { " are" }
        );
        findings.push(
            Finding::new(Code::StaleRegistrations, None, message)
                .fixed_by(format!("snaptool prune {file}{flags}")),
        );
    }
}
