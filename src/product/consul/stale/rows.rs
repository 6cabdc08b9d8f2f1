//! The verdicts by service, with what removing the dead would free.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Assessment, loads::InstanceLoads};
use crate::{
    base::name_table::{Column, Id},
    evidence::clock::summary::ClockSummary,
    memory::{feature::Feature, load::Load},
    product::{
        consul::state::catalog::{Instance, Service},
        staleness::{Frees, InstanceRow, InventoryRow, Listing, NodeRow, ServiceRow, Staleness},
    },
};

impl Assessment<'_> {
    /// For each service, the copies that a restore is spared for each of its sidecars that goes.
    /// Removing k of n takes the share 1 - ((n - k) / n)² of them.
    fn copies_per_sidecar(&self, loads: &InstanceLoads) -> Column<Service, u64> {
        let catalog = &self.state.catalog;
        let mut dead = catalog.services.column(0.0);
        for (id, instance, _) in catalog.present_instances() {
            if let Some(service) = instance.connects
                && self.judgement.instances[id].is_dead()
                && loads.of(id)[Feature::Upstreams] > 0
            {
                dead[service] += 1.0;
            }
        }
        let mut copies = catalog.services.column(0);
        for downstream in self.state.footprint.downstreams() {
            let Some(service) = catalog.service(downstream.scope, downstream.name) else { continue };
            let (all, entries) = (downstream.proxies as f64, downstream.load[Feature::SetEntries] as f64);
            copies[service] = (entries * (2.0 * all - f64::min(dead[service], all)) / (all * all)) as u64;
        }
        copies
    }

    fn frees(&self, id: Id<Instance>, loads: &InstanceLoads, copies: &Column<Service, u64>) -> Frees {
        let mut load: Load = loads.of(id);
        if let Some(service) = self.state.catalog.instances[id].connects
            && load[Feature::Upstreams] > 0
        {
            load[Feature::SetEntries] = copies[service];
        }
        Frees { bytes: load.bytes, memory_bytes: self.model.peak(&load) }
    }

    fn instance_row(&self, id: Id<Instance>, service: Id<Service>, frees: Frees) -> InstanceRow {
        let (catalog, ruling) = (&self.state.catalog, self.judgement.instances[id]);
        InstanceRow {
            node: catalog.node_label(catalog.node_of(id)),
            id: catalog.instances.name(id).into(),
            service: catalog.service_label(service),
            sidecar: catalog.instances[id].is_sidecar,
            verdict: ruling.evidence.verdict(),
            ruling,
            registrar: self.facts.registrars[id],
            owner: self.facts.owner(self.facts.owner_of(id)),
            agent_owned: self.state.catalog.is_on_live_agent(id),
            frees,
        }
    }

    fn instance_rows(
        &self,
        mut listed: Vec<(Id<Instance>, Id<Service>)>,
        frees: impl Fn(Id<Instance>) -> Frees,
    ) -> Vec<InstanceRow> {
        if let Listing::Suspects(most) = self.facts.listing {
            let (instances, rulings) = (&self.state.catalog.instances, &self.judgement.instances);
            listed.retain(|&(id, _)| rulings[id].evidence.looks_dead());
            listed.sort_by_key(|&(id, _)| (instances[id].is_sidecar, !rulings[id].is_dead()));
            listed.truncate(most);
        }
        listed.iter().map(|&(id, service)| self.instance_row(id, service, frees(id))).collect()
    }

    fn add_instances(&self, loads: &InstanceLoads, report: &mut Staleness) {
        let (catalog, rulings, copies) =
            (&self.state.catalog, &self.judgement.instances, self.copies_per_sidecar(loads));
        let mut services = HashMap::<Id<Service>, ServiceRow>::default();
        let mut listed = Vec::new();
        for (id, instance, service) in catalog.present_instances() {
            let (ruling, frees) = (rulings[id], self.frees(id, loads, &copies));
            // A peer makes up its sidecars, one for each mesh gateway.
            if instance.is_sidecar && catalog.is_imported(catalog.node_of(id)) && !ruling.is_dead() {
                continue;
            }
            let served = catalog.served_by(id).filter(|&served| catalog.is_present(served));
            let shares_verdict =
                served.is_some_and(|served| rulings[served].evidence.verdict() == ruling.evidence.verdict());
            if catalog.is_orphan(id) {
                report.orphaned_sidecars.push(catalog.path(&catalog.instances, id));
            }
            let row = services.entry(instance.connects.unwrap_or(service)).or_default();
            row.registrars.insert(self.facts.registrars[id]);
            if shares_verdict {
                report.dead_sidecars += u64::from(ruling.is_dead());
            } else {
                row.count(ruling, self.state.catalog.is_on_live_agent(id));
                report.counts.add(ruling.evidence);
            }
            if ruling.is_dead() {
                row.add_dead(ruling, frees);
                report.frees.add(frees);
            }
            report.suspects += u64::from(ruling.evidence.looks_dead());
            if self.facts.listing != Listing::Totals {
                listed.push((id, service));
            }
        }
        report.instances = self.instance_rows(listed, |id| self.frees(id, loads, &copies));
        for (id, row) in services {
            report.services.push(ServiceRow { name: catalog.service_label(id), ..row });
        }
        let weight = |row: &ServiceRow| Reverse((row.frees.memory_bytes, row.counts.spared));
        report.services.sort_by(|a, b| (weight(a), &a.name).cmp(&(weight(b), &b.name)));
    }

    fn add_nodes(&self, report: &mut Staleness) {
        for (id, &ruling) in self.judgement.nodes.iter() {
            if ruling.evidence.looks_dead() {
                let name = self.state.catalog.node_label(id);
                report.nodes.push(NodeRow { name, verdict: ruling.evidence.verdict(), ruling });
            }
            if ruling.is_dead() {
                report.frees.bytes += self.facts.nodes[id].bytes;
            }
        }
    }

    /// Tokens are much alike, so the dead ones are charged with their share of all that look dead.
    fn freed_by_tokens(&self) -> Frees {
        let (dead, all) = (self.judgement.dead_tokens() as f64, self.facts.tokens.len().max(1) as f64);
        let share = |amount: u64| (amount as f64 * dead / all) as u64;
        let load = &self.facts.token_load;
        Frees { bytes: share(load.bytes), memory_bytes: share(self.model.peak(load)) }
    }

    fn inventory_rows(&self) -> Vec<InventoryRow> {
        let mut rows = Vec::new();
        for (inventory, overlap) in self.facts.inventories.all.iter().zip(&self.facts.overlaps) {
            let entries = inventory.len() as u64;
            rows.push(InventoryRow {
                file: inventory.name.clone(),
                kind: inventory.kind(),
                entries,
                matched: overlap.listed,
            });
        }
        rows
    }

    /// The report, with no advice yet.
    pub fn report(&self, loads: &InstanceLoads, allows_outage: bool) -> Staleness {
        let Self { state, judgement, .. } = self;
        let mut report = Staleness {
            cutoff: judgement.cutoff,
            dead_tokens: judgement.dead_tokens(),
            frees: self.freed_by_tokens(),
            emptied_nodes: judgement.emptied_nodes.iter().map(|&id| state.catalog.node_label(id)).collect(),
            unsettled: judgement.unsettled.clone(),
            unlisted: judgement.unlisted,
            healthy_loss: self.healthy_loss(|id| judgement.instances[id].is_dead()),
            inventories: self.inventory_rows(),
            clock: Some(ClockSummary::new(&judgement.clock)),
            obstacles: judgement.obstacles(allows_outage),
            warnings: judgement.warnings.clone(),
            ..Staleness::default()
        };
        self.add_nodes(&mut report);
        self.add_instances(loads, &mut report);
        report
    }
}
