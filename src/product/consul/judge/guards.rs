//! Looks for reasons to distrust the evidence as a whole.

use jiff::SignedDuration;

use super::{Judgement, facts::Facts, inquiry::Overlap};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::{Hint, Setting},
        units,
        units::{all_of, count, counted, some_of},
        user_file::is_running_cluster,
    },
    evidence::{
        clock::{Clock, Point},
        cutoff::Cutoff,
        inventory::{Inventory, Sighting},
        owner::InventoryKind,
        verdict::{Evidence, Ruling},
    },
    format::{archive::source::Source, scan::pass::Scanned},
    product::consul::{
        rules::quorum::known_servers,
        server_pods::{pod_of, shows_server},
        state::{catalog::Catalog, health::Agent},
    },
};

/// A cluster that leaves stale registrations starts something at least this often.
const QUIET: SignedDuration = SignedDuration::from_hours(24);

const RISK: &str = "Whatever started after it was made looks dead, so fetch it after you take the snapshot.";

fn looks_older(inventory: &Inventory, scanned: &Scanned) -> Option<Finding> {
    let taken = scanned.meta.as_ref()?.time()?;
    let newest = inventory.newest.filter(|&newest| taken.duration_since(newest) > QUIET)?;
    let (name, newest) = (&inventory.name, units::time(newest));
    let message = format!(
        "The inventory {name} looks older than the snapshot: the latest time in it is {newest}. {RISK}"
    );
    Some(Finding::note(Code::InventoryOlder, message))
}

fn cannot_judge(inventory: &Inventory, facts: &Facts<'_>) -> Error {
    let mut message =
        format!("{} can't judge anything in the snapshot: it lists {}", inventory.name, inventory.kind());
    match &inventory.docker_host {
        Some(host) => message += &format!(" of host {host}, and no registration is from there"),
        None => message += ", and no record names one as its owner",
    }
    let registrars = &facts.inquiry.registrars;
    if !registrars.is_empty() {
        let names = all_of(registrars.iter().map(|registrar| registrar.name()));
        message += &format!(". The registrars here are {names}");
    }
    Error::invalid(message).about(Setting::Inventory).suggest(Hint::GiveInventoryOfRegistrar)
}

fn shares_nothing(inventory: &Inventory) -> Error {
    let message = format!(
        "{} shares nothing with the snapshot: it lists {} {kind}, and none of the snapshot's {kind} is \
         among them",
        inventory.name,
        count(inventory.len() as u64),
        kind = inventory.kind(),
    );
    Error::invalid(message).about(Setting::Inventory).suggest(Hint::CheckInventory)
}

/// This sign of an old inventory needs no time, so it also serves for a plain list on a pipe.
fn lacks_latest_instance(facts: &Facts<'_>, catalog: &Catalog) -> Option<Finding> {
    let covered = catalog
        .present_instances()
        .map(|(id, ..)| id)
        .filter(|&id| facts.standing(id).sighting != Sighting::NotCovered);
    let latest = covered.max_by_key(|&id| (facts.last_changes[id], facts.standing(id).sighting))?;
    if facts.standing(latest).sighting != Sighting::NotListed || catalog.health(latest).is_critical() {
        return None;
    }
    let path = catalog.path(&catalog.instances, latest);
    let message = format!(
        "The inventory may be older than the snapshot: it lacks the latest registration, {path}, which is \
         healthy. {RISK}"
    );
    Some(Finding::note(Code::InventoryOlder, message))
}

/// Refuses a list that has none of the snapshot's owners, unless something else shows that it is no mistake.
fn require_other_tie(
    inventory: &Inventory,
    overlap: Overlap,
    facts: &Facts<'_>,
    catalog: &Catalog,
) -> Result<()> {
    let servers = known_servers(catalog);
    if overlap.asked > 0 {
        let is_own_cluster = servers.iter().any(|server| shows_server(inventory, server));
        return if is_own_cluster { Ok(()) } else { Err(shares_nothing(inventory)) };
    }
    // It then judges nothing, and may still show the servers' limits.
    let has_server = servers.iter().any(|server| pod_of(server, [inventory].into_iter()).is_some());
    if inventory.is_fetched || has_server { Ok(()) } else { Err(cannot_judge(inventory, facts)) }
}

/// A file or a pipe is older than a snapshot that was taken just now. `apply` itself asks for the members.
fn require_fetched(inventory: &Inventory) -> Result<()> {
    if inventory.is_fetched || inventory.kind() == InventoryKind::Nodes {
        return Ok(());
    }
    let message = format!(
        "{} was made before the snapshot, which was taken just now. Whatever started in between would \
         look dead",
        inventory.name
    );
    Err(Error::invalid(message).about(Setting::Inventory).suggest(Hint::ListAfterSnapshot))
}

/// Refuses an inventory that shares nothing with the snapshot, and returns warnings about the others.
pub(super) fn check_inventories(
    facts: &Facts<'_>,
    catalog: &Catalog,
    source: &Source,
    scanned: &Scanned,
) -> Result<Vec<Finding>> {
    let mut warnings = Vec::new();
    for (inventory, overlap) in facts.inventories.all.iter().zip(&facts.overlaps) {
        if overlap.listed == 0 && inventory.len() > 0 {
            require_other_tie(inventory, *overlap, facts, catalog)?;
        }
        if is_running_cluster(&source.named) && facts.request.before.is_none() {
            require_fetched(inventory)?;
        }
        inventory.require_no_older(scanned.meta.as_ref())?;
        warnings.extend(looks_older(inventory, scanned).filter(|_| !inventory.is_fetched));
        warnings.extend(inventory.doubts());
    }
    for (&registrar, &instances) in &facts.inquiry.unjudged {
        let (instances, name, needed) =
            (counted(instances, "instance"), registrar.name(), registrar.needed_list());
        let message = format!("No inventory can judge {instances} of {name}. To judge them, give {needed}.");
        warnings.push(Finding::note(Code::RegistrarNotJudged, message));
    }
    if facts.inventories.all.iter().any(|inventory| !inventory.is_fetched) {
        warnings.extend(lacks_latest_instance(facts, catalog));
    }
    Ok(warnings)
}

pub(super) fn clock_warnings(clock: &Clock, cutoff: Option<Cutoff>) -> Vec<Finding> {
    let mut warnings = Vec::new();
    if let (Some(cutoff), Some(last)) = (cutoff.and_then(|cutoff| cutoff.time), clock.points().last())
        && cutoff >= last.time
    {
        let message = "The cutoff is not before the snapshot's last known time, so even what failed a moment \
                       earlier counts as old.";
        warnings.push(Finding::note(Code::CutoffNotBeforeSnapshot, message));
    }
    if !clock.inconsistent.is_empty() {
        let mut points = clock.inconsistent.clone();
        points.sort_by_key(|point| !point.source.is_supplied());
        let describe = |point: Point| {
            format!("index {} at {} ({})", point.index, units::time(point.time), point.source.describe())
        };
        let points = some_of(points.into_iter().map(describe), 3);
        let message =
            format!("These times contradict the others that are known, and were not used: {points}.");
        warnings.push(Finding::note(Code::InconsistentClock, message));
    }
    warnings
}

pub(super) fn outage(catalog: &Catalog, facts: &Facts<'_>) -> Option<(u64, u64)> {
    let (mut agents, mut failed) = (0, 0);
    for (id, _) in catalog.nodes.iter().filter(|(id, _)| catalog.agent(*id) != Agent::Absent) {
        let has_failed = match facts.nodes[id].sighting {
            Sighting::NotCovered => catalog.agent(id) == Agent::Failed,
            sighting => sighting != Sighting::Alive,
        };
        agents += 1;
        failed += u64::from(has_failed);
    }
    (facts.request.can_prove_death() && 2 * failed > agents).then_some((failed, agents))
}

pub(super) fn undatable(judgement: &Judgement, catalog: &Catalog) -> Option<String> {
    let cutoff = judgement.cutoff?;
    // An old virtual node says nothing of whether the dead can be dated.
    let nodes = judgement
        .nodes
        .iter()
        .map(|(_, ruling)| ruling)
        .filter(|ruling| ruling.evidence != Evidence::EmptyNode);
    let instances = catalog.present_instances().map(|(id, ..)| &judgement.instances[id]);
    let mut candidates = 0;
    for Ruling { evidence, .. } in nodes.chain(instances).chain(&judgement.tokens) {
        match evidence {
            Evidence::TooFewObservations => return None,
            Evidence::Recent if cutoff.index.is_some() => return None,
            Evidence::Recent | Evidence::Undated => candidates += 1,
            _ if evidence.is_dead() => return None,
            _ => {}
        }
    }
    let known = match (cutoff.index, judgement.clock.points().first()) {
        (Some(index), _) => {
            format!("Only raft index {index} is known to have been reached by then, and they changed later.")
        }
        (None, Some(first)) => format!(
            "The earliest that can be dated is raft index {}, at {}.",
            first.index,
            units::time(first.time)
        ),
        (None, None) => "The file holds no time at all.".into(),
    };
    let mut message = format!(
        "of {} for removal, none can be proved to have been dead since {}. {known}",
        counted(candidates, "candidate"),
        cutoff.time.map_or("the cutoff".into(), units::time)
    );
    if judgement.clock.is_secondary {
        message += " It is from a secondary datacenter, whose replicated times prove nothing.";
    }
    (candidates > 0).then_some(message)
}
