//! Services that are down, dead or costly.

use crate::{
    analysis::{memory::model::COPIES_CAME_AND_WENT, stale::Assessment},
    consul::rules::collector::Collector,
    finding::{Code, Finding},
    fix::{Fix, LeakStep},
    inventory::App,
    text::Safe,
    units::{self, bytes, counted, some_of},
};

/// Copies that take less than this of a restore are nobody's problem.
const COSTLY: u64 = 64 << 20;

pub(super) fn find_costly(assessment: &Assessment<'_>, findings: &mut Collector) {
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
        let step = LeakStep::ShowChecks { service: catalog.services.name(id).into() };
        findings.push(Finding::new(Code::ServiceDown, None, message).fixed_by(step));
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
    Finding::new(Code::AppDown, None, message).fixed_by(LeakStep::ResetLaunchDelay { app: app.id.clone() })
}

pub(super) fn find_down_and_dead(assessment: &Assessment<'_>, findings: &mut Collector) {
    find_down(assessment, findings);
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
