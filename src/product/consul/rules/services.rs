//! Services and nodes that are down, dead or costly.

use crate::{
    base::{
        collector::Collector,
        finding::{Code, Finding},
        fix::{Fix, FollowUp},
        names,
        shell::shell_word,
        steps::Steps,
        text::{Safe, encoded},
        units,
        units::{bytes, count, counted, some_of},
    },
    evidence::inventory::App,
    format::archive::meta::Meta,
    memory::model::COPIES_CAME_AND_WENT,
    product::consul::stale::Assessment,
};

/// Copies that take less than this of a restore are nobody's problem.
const COSTLY: u64 = 64 << 20;

/// One critical instance in this many is worth a warning.
const MUCH: u64 = 4;

pub(crate) fn find_costly(assessment: &Assessment<'_>, findings: &mut Collector) {
    let Assessment { state, judgement, model, .. } = assessment;
    for downstream in state.footprint.downstreams() {
        let cost = model.copies(&downstream.load);
        if cost < COSTLY {
            continue;
        }
        let message = format!(
            "the {} of {} add an estimated {} to a restore on Consul {}; this cost {COPIES_CAME_AND_WENT}",
            counted(downstream.proxies, "sidecar"),
            downstream.scope.label(downstream.name),
            bytes(cost),
            model.target.release,
        );
        let service = state.catalog.service(downstream.scope, downstream.name);
        let mut instances = state.catalog.present_instances();
        let has_dead = instances
            .any(|(id, instance, _)| instance.connects == service && judgement.instances[id].is_dead());
        let fix = if has_dead { Fix::PruneDead } else { Fix::None };
        findings.push(Finding::new(Code::QuadraticRestore, None, message).fixed_by(fix));
    }
}

/// The instances of one service, without its sidecars.
#[derive(Clone, Copy, Default)]
struct Availability {
    instances: u64,
    passing: u64,
    in_maintenance: u64,
    /// The raft index by which all that are critical had turned so.
    critical_since: u64,
}

fn find_down(assessment: &Assessment<'_>, findings: &mut Collector) {
    let catalog = &assessment.state.catalog;
    let critical_since = catalog.critical_since();
    let mut services = catalog.services.column(Availability::default());
    for (id, instance, service) in catalog.present_instances() {
        let node = catalog.node_of(id);
        if instance.is_sidecar || catalog.is_imported(node) {
            continue;
        }
        let of_service = &mut services[service];
        of_service.instances += 1;
        of_service.passing += u64::from(!catalog.health(id).is_critical());
        of_service.in_maintenance += u64::from(instance.in_maintenance || catalog.nodes[node].in_maintenance);
        of_service.critical_since = of_service.critical_since.max(critical_since[id].unwrap_or(0));
    }
    for (id, &Availability { instances, passing, in_maintenance, critical_since }) in services.iter() {
        if passing > 0 || in_maintenance == instances {
            continue;
        }
        let when = match assessment.judgement.clock.time_of(critical_since) {
            Some(time) => units::time(time),
            None => format!("raft index {critical_since}"),
        };
        let message = format!(
            "service {} has had no healthy instance, of {instances}, since at least {when}",
            catalog.service_label(id)
        );
        let step = FollowUp::ShowChecks(catalog.services.name(id).into());
        findings.push(Finding::new(Code::ServiceDown, None, message).fixed_by(step));
    }
}

/// What is dead has a finding of its own, as has a service that is wholly down. Maintenance is meant.
fn find_much_critical(assessment: &Assessment<'_>, findings: &mut Collector) {
    let catalog = &assessment.state.catalog;
    let mut all = 0;
    let mut critical = 0;
    let mut has_critical = catalog.services.column(false);
    let mut has_passing = catalog.services.column(false);
    for (id, instance, service) in catalog.present_instances() {
        let node = catalog.node_of(id);
        if instance.is_sidecar || instance.is_server || catalog.is_imported(node) {
            continue;
        }
        let is_explained = assessment.judgement.instances[id].is_dead()
            || instance.in_maintenance
            || catalog.nodes[node].in_maintenance;
        let is_critical = catalog.health(id).is_critical();
        all += 1;
        critical += u64::from(is_critical && !is_explained);
        has_critical[service] |= is_critical && !is_explained;
        has_passing[service] |= !is_critical;
    }
    let is_partly_down = has_critical.iter().any(|(service, &is_hit)| is_hit && has_passing[service]);
    if is_partly_down && MUCH * critical >= all {
        let verb = if critical == 1 { "is" } else { "are" };
        let message = format!(
            "{} of {} {verb} critical, and not proved dead",
            count(critical),
            counted(all, "instance")
        );
        findings.push(Finding::new(Code::MuchCritical, None, message).fixed_by(FollowUp::ShowStale));
    }
}

/// The rules of the quorum report raft's own servers.
fn find_failed_nodes(assessment: &Assessment<'_>, findings: &mut Collector) {
    let Assessment { scanned, state, judgement, .. } = assessment;
    let servers = scanned.meta.as_ref().map(Meta::servers).unwrap_or_default();
    let server_ids: Vec<u128> =
        servers.iter().filter_map(|server| names::uuid(server.id.as_bytes())).collect();
    for (id, node) in state.catalog.nodes.iter() {
        let Some(index) = state.catalog.failed_since(id) else { continue };
        if state.catalog.is_imported(id) || node.uuid.is_some_and(|uuid| server_ids.contains(&uuid)) {
            continue;
        }
        let when = match judgement.clock.time_of(index) {
            Some(time) => format!("by {}", units::time(time)),
            None => format!("at raft index {index}, which nothing dates"),
        };
        let message = format!("the agent of node {} had failed {when}", state.catalog.node_label(id));
        let fix = if judgement.nodes[id].is_dead() { Fix::PruneDead } else { FollowUp::ShowStale.into() };
        findings.push(Finding::new(Code::NodeFailed, None, message).fixed_by(fix));
    }
}

fn app_finding(app: &App) -> Finding {
    let backoff = if app.backoff.is_empty() {
        "not listed".into()
    } else {
        some_of(app.backoff.iter().map(|(name, value)| format!("{name} {value}")), 3)
    };
    let message = format!(
        "app {} wants {} and has none; its back-off: {backoff}",
        Safe(app.id.as_bytes()),
        counted(app.wanted, "instance")
    );
    let segments: Vec<String> = app.id.trim_start_matches('/').split('/').map(encoded).collect();
    let path = shell_word(format!("/v2/queue/{}/delay", segments.join("/")).as_bytes());
    let reset_delay = Steps::command(format!("curl -X DELETE \"$MARATHON_URL\"{path}"));
    Finding::new(Code::AppDown, None, message).fixed_by(reset_delay)
}

pub(crate) fn find_down_and_dead(assessment: &Assessment<'_>, findings: &mut Collector) {
    find_down(assessment, findings);
    find_much_critical(assessment, findings);
    find_failed_nodes(assessment, findings);
    find_idle_nodes(assessment, findings);
    for app in assessment.facts.inventories.all.iter().flat_map(|inventory| &inventory.apps) {
        if app.wanted > 0 && app.running == 0 {
            findings.push(app_finding(app));
        }
    }
    let instances = assessment.state.catalog.present_instances();
    let dead = instances.filter(|(id, ..)| assessment.judgement.instances[*id].is_dead()).count() as u64;
    if dead > 0 {
        let verb = if dead == 1 { "is" } else { "are" };
        let message = format!("{} {verb} dead, sidecars included", counted(dead, "registration"));
        findings.push(Finding::new(Code::StaleRegistrations, None, message).fixed_by(Fix::PruneDead));
    }
}

fn find_idle_nodes(assessment: &Assessment<'_>, findings: &mut Collector) {
    /// A cluster has a few nodes that run no pod of the mesh just now.
    const MANY_IDLE: usize = 20;
    let Assessment { judgement, state, .. } = assessment;
    let idle = &judgement.idle_nodes;
    if idle.is_empty() {
        return;
    }
    let names = some_of(idle.iter().map(|&id| state.catalog.node_label(id)), 3);
    let message = format!("nothing is registered on {}: {names}", counted(idle.len() as u64, "virtual node"));
    let all_go = idle.iter().all(|&id| judgement.nodes[id].is_dead());
    let has_pod_list = assessment.facts.inventories.has_pod_list();
    let fix = if all_go || has_pod_list { Fix::PruneDead } else { FollowUp::JudgeByPods.into() };
    findings.push(
        Finding::new(Code::NodesEmpty, None, message).fixed_by(fix).info_unless(idle.len() >= MANY_IDLE),
    );
}
