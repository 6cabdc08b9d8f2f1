//! Reasons to distrust the evidence as a whole.

use jiff::SignedDuration;

use super::{
    cutoff::Cutoff,
    evidence::{Evidence, Ruling},
    facts::Facts,
};
use crate::{
    analysis::clock::{Clock, Witness},
    consul::{
        name_table::Column,
        state::catalog::{Catalog, Instance, Node},
    },
    error::{Error, Result},
    inventory::{Inventory, Kind, Sighting},
    scan::pass::Scanned,
    text::Safe,
    units::{self, count, counted, some_of},
};

/// A file that was saved this shortly before the snapshot counts as saved with it.
const SAME_MOMENT: SignedDuration = SignedDuration::from_mins(1);
/// A cluster that leaves stale registrations starts something at least this often.
const QUIET: SignedDuration = SignedDuration::from_hours(24);

const RISK: &str = "Whatever started after it was made looks dead, so fetch it after you take the snapshot.";

fn looks_older(inventory: &Inventory, scanned: &Scanned) -> Option<String> {
    let taken = scanned.meta.as_ref()?.time()?;
    let sign = match (inventory.saved, inventory.newest) {
        (Some(saved), _) if taken.duration_since(saved) > SAME_MOMENT => {
            format!("its file was written at {}", units::time(saved))
        }
        (_, Some(newest)) if taken.duration_since(newest) > QUIET => {
            format!("the latest time in it is {}", units::time(newest))
        }
        _ => return None,
    };
    Some(format!("The inventory {} looks older than the snapshot: {sign}. {RISK}", inventory.name))
}

/// Refuses an inventory that shares nothing with the snapshot, and returns warnings about the others.
pub(super) fn check_inventories(
    facts: &Facts<'_>,
    catalog: &Catalog,
    scanned: &Scanned,
) -> Result<Vec<String>> {
    let (live, mut warnings) = (&facts.criteria.live, Vec::new());
    for (inventory, &(asked, listed)) in live.all.iter().zip(&facts.inquiry.counts) {
        let (name, kind) = (&inventory.name, inventory.kind());
        if listed == 0 && inventory.len() > 0 {
            let theirs = if asked == 0 {
                format!("no record in the snapshot belongs to {kind}")
            } else {
                format!("none of the snapshot's {kind} is among them")
            };
            let message = format!(
                "--live {name} shares nothing with the snapshot: it lists {} {kind}, and {theirs}",
                count(inventory.len() as u64)
            );
            return Err(Error::invalid(message).hint(
                "It is probably from another cluster, or from another namespace than --live-namespace says.",
            ));
        }
        warnings.extend(looks_older(inventory, scanned));
        warnings.extend(inventory.notes.iter().map(|note| format!("In {name}, {note}.")));
        if let (Kind::Allocs, [only], false) =
            (kind, &inventory.namespaces().collect::<Vec<_>>()[..], live.is_complete)
        {
            warnings.push(format!(
                "{name} shows only Nomad's namespace {}. A registration doesn't name its Nomad namespace, so the allocations of any other \
                 look dead. Fetch /v1/allocations?namespace=*, and say so with --live-complete.", Safe(only)
            ));
        }
    }
    // This needs no time, so it also serves for a plain list on a pipe.
    let covered = catalog
        .present_instances()
        .map(|(id, ..)| id)
        .filter(|&id| facts.instances[id].sighting != Sighting::NotCovered);
    let newest = covered.max_by_key(|&id| (facts.instances[id].last_change, facts.instances[id].sighting));
    if let Some(id) =
        newest.filter(|&id| facts.instances[id].sighting == Sighting::NotListed && !catalog.failing().1[id])
    {
        let path = catalog.path(&catalog.instances, id);
        warnings.push(format!("The inventory may be older than the snapshot: it lacks the latest registration, {path}, which is healthy. {RISK}"));
    }
    Ok(warnings)
}

pub(super) fn clock_warnings(clock: &Clock, cutoff: Option<Cutoff>) -> Vec<String> {
    let mut warnings = Vec::new();
    if cutoff
        .and_then(|cutoff| cutoff.time)
        .zip(clock.points().last())
        .is_some_and(|(cutoff, last)| cutoff >= last.time)
    {
        warnings.push("The cutoff is not before the snapshot's last known time, so even what failed a moment earlier counts as old.".into());
    }
    if !clock.inconsistent.is_empty() {
        let mut points = clock.inconsistent.clone();
        points.sort_by_key(|point| point.source < Witness::History);
        let named = points.iter().map(|point| {
            format!("index {} at {} ({})", point.index, units::time(point.time), point.source.describe())
        });
        warnings.push(format!(
            "Inconsistent with the clock's other points, and not used: {}.",
            some_of(named, 3)
        ));
    }
    warnings
}

pub(super) fn outage(catalog: &Catalog, facts: &Facts<'_>) -> Option<Error> {
    let has_failed = |(id, _)| {
        catalog.agent(id).map(|is_alive| match facts.nodes[id].sighting {
            Sighting::NotCovered => !is_alive,
            sighting => sighting != Sighting::Alive,
        })
    };
    let agents: Vec<bool> = catalog.nodes.iter().filter_map(has_failed).collect();
    let failed = agents.iter().filter(|has_failed| **has_failed).count();
    (2 * failed > agents.len()).then(|| {
        let message = format!(
            "this looks like an outage, not churn: {} of {} failed. Their services may all be running, cut off from the servers",
            count(failed as u64), counted(agents.len() as u64, "agent node")
        );
        Error::invalid(message).hint("Take a snapshot once the agents have rejoined. If the nodes are really gone, add --allow-outage.")
    })
}

pub(super) fn undatable(
    nodes: &Column<Node, Ruling>,
    instances: &Column<Instance, Ruling>,
    tokens: &[Ruling],
    catalog: &Catalog,
    cutoff: &Cutoff,
    clock: &Clock,
) -> Option<Error> {
    let all = || {
        nodes
            .iter()
            .map(|(_, ruling)| ruling)
            .chain(catalog.present_instances().map(|(id, ..)| &instances[id]))
            .chain(tokens)
    };
    let those = |evidence: Evidence| all().filter(|ruling| ruling.evidence == evidence).count() as u64;
    let recent_since_known_time =
        all().any(|ruling| ruling.evidence == Evidence::Recent && cutoff.index.is_some());
    let can_date_any =
        recent_since_known_time || all().any(|ruling| ruling.evidence <= Evidence::TooFewObservations);
    let candidates = those(Evidence::Undated) + those(Evidence::Recent);
    if candidates == 0 || can_date_any {
        return None;
    }
    let known = match (cutoff.index, clock.points().first()) {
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
    let secondary = if clock.is_secondary {
        " It is from a secondary datacenter, whose replicated times prove nothing."
    } else {
        ""
    };
    let when = cutoff.time.map_or("the cutoff".into(), units::time);
    let message = format!(
        "of {} for removal, none can be proved to have been dead since {when}. {known}{secondary}",
        counted(candidates, "candidate")
    );
    Some(Error::invalid(message).hint("Supply an older snapshot with --history, a known point with --clock INDEX=TIME, or --before-index N. Or choose a later cutoff."))
}
