//! Nomad's own service registrations whose allocation or node is gone, and its allocations as an inventory.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashMap;
use jiff::Timestamp;

use super::{
    Type,
    entry::walk,
    state::{Registration, State},
};
use crate::{
    base::{error::Result, names::uuid_text, shell::shell_word, steps::Steps, text::Text},
    evidence::{
        inventory::Inventory,
        owner::{InventoryKind, Owner, Registrar},
        verdict::{Evidence, Ruling},
    },
    format::{
        archive::{meta::Meta, source::Source},
        scan::pass::Pass,
    },
    product::{
        advice::{Advice, NextStep},
        staleness::{Frees, InstanceRow, Listing, ServiceRow, Staleness},
    },
};

fn deletion(row: &Registration) -> String {
    let [namespace, service, id] = [&row.namespace, &row.service, &row.id].map(|name| shell_word(&name.0));
    format!("nomad service delete -namespace {namespace} -- {service} {id}")
}

pub(super) fn report(source: &Source, state: &State, listing: Listing) -> Staleness {
    let may_run: HashMap<u128, bool> = state.allocations.iter().map(|row| (row.id, row.may_run)).collect();
    let is_down: HashMap<u128, bool> = state.nodes.iter().map(|row| (row.id, row.is_down)).collect();
    let (mut report, mut services, mut deletions) = (Staleness::default(), BTreeMap::new(), Vec::new());
    for row in &state.registrations {
        let ruling = Ruling::from(match (may_run.get(&row.allocation), is_down.get(&row.node)) {
            (None, _) => Evidence::AllocationMissing,
            (Some(false), _) => Evidence::AllocationTerminal,
            (_, None) => Evidence::NodeMissing,
            (_, Some(true)) => Evidence::NodeDown,
            (Some(true), Some(false)) => Evidence::AllocationRuns,
        });
        let name = Text([&row.namespace.0[..], b"/", &row.service.0].concat());
        let service = services
            .entry(name.clone())
            .or_insert_with(|| ServiceRow { name: name.clone(), ..ServiceRow::default() });
        let frees = Frees { bytes: row.place.bytes.into(), memory_bytes: 0 };
        service.count(ruling, false);
        report.counts.add(ruling.evidence);
        if ruling.is_dead() {
            service.add_dead(ruling, frees);
            report.frees.add(frees);
            report.suspects += 1;
            deletions.push(deletion(row));
        }
        let is_listed = match listing {
            Listing::Totals | Listing::Owners => false,
            Listing::EachInstance => true,
            Listing::Suspects(most) => ruling.is_dead() && report.instances.len() < most,
        };
        if is_listed {
            report.instances.push(InstanceRow {
                node: uuid_text(row.node).as_str().into(),
                id: row.id.clone(),
                service: name,
                sidecar: false,
                verdict: ruling.evidence.verdict(),
                ruling,
                registrar: Registrar::Nomad,
                owner: Some(Owner::Id(InventoryKind::Allocs, uuid_text(row.allocation).as_bytes()).label()),
                agent_owned: false,
                frees,
            });
        }
    }
    report.services = services.into_values().collect();
    report.services.sort_by_key(|service| Reverse(service.frees.bytes));
    if let Some((first, others)) = deletions.split_first() {
        report.advice =
            Some(Advice::new(source, NextStep::Run(Steps { then: others.into(), ..Steps::command(first) })));
    }
    report
}

/// The inner error says why the snapshot is no inventory.
pub(crate) fn allocations(source: &Source, pass: Pass) -> Result<Result<Inventory, String>> {
    let mut inventory = Inventory::of_allocations(source.name());
    let scanned = walk(pass, false, |entry| {
        if entry.kind == Type::ALLOC {
            let nanos = Some(entry.fields.number("ModifyTime")).filter(|&nanos| nanos > 0);
            let modified = nanos.and_then(|nanos| Timestamp::from_nanosecond(nanos.into()).ok());
            inventory.add_allocation(entry.fields.text("ID"), !entry.may_run(), modified);
        }
    })?;
    inventory.saved = scanned.meta.as_ref().and_then(Meta::time);
    Ok(match scanned.require_intact() {
        Err(damage) => Err(damage.to_string()),
        Ok(()) if inventory.len() == 0 => {
            Err("it is empty of allocations, which would make everything look dead".into())
        }
        Ok(()) => Ok(inventory),
    })
}
