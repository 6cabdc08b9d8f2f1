//! Looks for reasons to distrust the evidence as a whole.

use jiff::SignedDuration;

use super::{
    Judgement,
    facts::Facts,
    warning::{EvidenceWarning, Obstacle, Undatable},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::{SelectionHint, Setting},
        units::{all_of, count},
    },
    evidence::{
        clock::Clock,
        cutoff::Cutoff,
        inventory::{Covers, Inventory, InventoryKind, Sighting},
        verdict::{Evidence, Ruling},
    },
    format::scan::pass::Scanned,
    product::consul::state::{catalog::Catalog, health::Agent},
};

/// A cluster that leaves stale registrations starts something at least this often.
const QUIET: SignedDuration = SignedDuration::from_hours(24);

fn looks_older(inventory: &Inventory, scanned: &Scanned) -> Option<EvidenceWarning> {
    let taken = scanned.meta.as_ref()?.time()?;
    let newest = inventory.newest.filter(|&newest| taken.duration_since(newest) > QUIET)?;
    Some(EvidenceWarning::InventoryEndsEarlier { inventory: inventory.name.clone(), newest })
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
    Error::invalid(message).about(Setting::Inventory).suggest(SelectionHint::GiveInventoryOfRegistrar)
}

fn shares_nothing(inventory: &Inventory) -> Error {
    let message = format!(
        "{} shares nothing with the snapshot: it lists {} {kind}, and none of the snapshot's {kind} is \
         among them",
        inventory.name,
        count(inventory.len() as u64),
        kind = inventory.kind(),
    );
    Error::invalid(message).about(Setting::Inventory).suggest(SelectionHint::CheckInventory)
}

/// This sign of an old inventory needs no time, so it also serves for a plain list on a pipe.
fn lacks_latest_instance(facts: &Facts<'_>, catalog: &Catalog) -> Option<EvidenceWarning> {
    let covered = catalog
        .present_instances()
        .map(|(id, ..)| id)
        .filter(|&id| facts.standing(id).sighting != Sighting::NotCovered);
    let latest = covered.max_by_key(|&id| (facts.last_changes[id], facts.standing(id).sighting))?;
    if facts.standing(latest).sighting != Sighting::NotListed || catalog.health(latest).is_critical() {
        return None;
    }
    Some(EvidenceWarning::LatestInstanceUnlisted(catalog.path(&catalog.instances, latest)))
}

/// Refuses an inventory that shares nothing with the snapshot, and returns warnings about the others.
pub(super) fn check_inventories(
    facts: &Facts<'_>,
    catalog: &Catalog,
    scanned: &Scanned,
) -> Result<Vec<EvidenceWarning>> {
    let mut warnings = Vec::new();
    for (inventory, overlap) in facts.inventories.all.iter().zip(&facts.overlaps) {
        if overlap.listed == 0 && inventory.len() > 0 {
            return Err(if overlap.asked == 0 {
                cannot_judge(inventory, facts)
            } else {
                shares_nothing(inventory)
            });
        }
        inventory.require_no_older(scanned.meta.as_ref())?;
        warnings.extend(looks_older(inventory, scanned));
        for note in &inventory.notes {
            warnings.push(EvidenceWarning::InventoryNote { inventory: inventory.name.clone(), note: *note });
        }
        let namespaces: Vec<&[u8]> = inventory.namespaces().collect();
        if let [only] = namespaces[..]
            && inventory.kind() == InventoryKind::Allocs
            && facts.inventories.covers == Covers::Namespaces
        {
            warnings.push(EvidenceWarning::OneNomadNamespace {
                inventory: inventory.name.clone(),
                namespace: only.into(),
            });
        }
    }
    for (&registrar, &instances) in &facts.inquiry.unjudged {
        warnings.push(EvidenceWarning::Unjudged { registrar, instances });
    }
    warnings.extend(lacks_latest_instance(facts, catalog));
    Ok(warnings)
}

pub(super) fn clock_warnings(clock: &Clock, cutoff: Option<Cutoff>) -> Vec<EvidenceWarning> {
    let mut warnings = Vec::new();
    if let (Some(cutoff), Some(last)) = (cutoff.and_then(|cutoff| cutoff.time), clock.points().last())
        && cutoff >= last.time
    {
        warnings.push(EvidenceWarning::CutoffNotBeforeSnapshot);
    }
    if !clock.inconsistent.is_empty() {
        let mut points = clock.inconsistent.clone();
        points.sort_by_key(|point| !point.source.is_supplied());
        warnings.push(EvidenceWarning::InconsistentPoints(points));
    }
    warnings
}

pub(super) fn outage(catalog: &Catalog, facts: &Facts<'_>) -> Option<Obstacle> {
    let (mut agents, mut failed) = (0, 0);
    for (id, _) in catalog.nodes.iter().filter(|(id, _)| catalog.agent(*id) != Agent::Absent) {
        let has_failed = match facts.nodes[id].sighting {
            Sighting::NotCovered => catalog.agent(id) == Agent::Failed,
            sighting => sighting != Sighting::Alive,
        };
        agents += 1;
        failed += u64::from(has_failed);
    }
    (facts.request.can_prove_death() && 2 * failed > agents).then_some(Obstacle::Outage { failed, agents })
}

pub(super) fn undatable(judgement: &Judgement, catalog: &Catalog) -> Option<Obstacle> {
    let cutoff = judgement.cutoff?;
    let nodes = judgement.nodes.iter().map(|(_, ruling)| ruling);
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
    let undatable = Undatable {
        candidates,
        cutoff_time: cutoff.time,
        cutoff_index: cutoff.index,
        earliest: judgement.clock.points().first().copied(),
        is_secondary: judgement.clock.is_secondary,
    };
    (candidates > 0).then_some(Obstacle::Undatable(undatable))
}
