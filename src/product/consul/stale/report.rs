//! The verdicts by service, with what removing the dead would free.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use super::{Assessment, healthy_loss::HealthyLoss, loads::InstanceLoads};
use crate::{
    base::{
        name_table::{Column, Id},
        text::Text,
    },
    commands::{
        advice::Advice,
        notes::{FileNote, file_notes},
    },
    evidence::{
        clock::summary::ClockSummary,
        cutoff::Cutoff,
        inventory::InventoryKind,
        verdict::{Evidence, Ruling, Verdict},
    },
    memory::{feature::Feature, load::Load},
    product::consul::{
        judge::{
            facts::Listing,
            unsettled::{Things, Unsettled},
            warning::{EvidenceWarning, Obstacle},
        },
        registrars::Registrar,
        state::{
            catalog::{Instance, Service},
            health::Agent,
            origin::Target,
        },
    },
};

#[derive(Serialize)]
pub(crate) struct Staleness {
    pub file: Text,
    pub partial: bool,
    #[serde(flatten)]
    pub target: Target,
    pub cutoff: Option<Cutoff>,
    /// Instances. A sidecar counts only where it does not share its instance's verdict.
    #[serde(flatten)]
    pub counts: VerdictCounts,
    pub dead_sidecars: u64,
    pub dead_tokens: u64,
    /// An estimate, like every figure of memory here.
    pub frees: Frees,
    /// Those with the most to free first.
    pub services: Vec<ServiceRow>,
    /// The instances and sidecars that the [`Listing`] asks for.
    pub instances: Vec<InstanceRow>,
    /// How many instances and sidecars are dead, or look it.
    #[serde(skip)]
    pub suspects: u64,
    /// The nodes that are dead, or that look it and stay.
    pub nodes: Vec<NodeRow>,
    /// As `NODE/ID`.
    pub orphaned_sidecars: Vec<Text>,
    /// The nodes with no agent that would lose their last instance.
    pub emptied_nodes: Vec<Text>,
    /// What an inventory lacks, and that stays because it may be another cluster's.
    pub unsettled: Vec<Unsettled>,
    /// What an inventory lacks, and that stays because it is not known to be whole.
    pub unlisted: Things,
    pub healthy_loss: Option<HealthyLoss>,
    pub inventories: Vec<InventoryRow>,
    pub clock: ClockSummary,
    #[serde(skip)]
    pub notes: Vec<FileNote>,
    #[serde(skip)]
    pub obstacles: Vec<Obstacle>,
    #[serde(skip)]
    pub warnings: Vec<EvidenceWarning>,
    #[serde(skip)]
    pub advice: Option<Advice>,
    #[serde(skip)]
    pub unlisted_advice: Option<Advice>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct VerdictCounts {
    pub dead: u64,
    pub alive: u64,
    pub not_covered: u64,
    /// Of those not covered, the ones that look dead.
    pub spared: u64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Frees {
    pub bytes: u64,
    pub memory_bytes: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct ServiceRow {
    pub name: Text,
    #[serde(flatten)]
    pub counts: VerdictCounts,
    pub evidence: BTreeMap<Evidence, u64>,
    /// All its dead instances have been so since this time at least. `None` if one can't be dated.
    pub since: Option<Timestamp>,
    /// The same for the one that has been dead longest.
    pub oldest_since: Option<Timestamp>,
    #[serde(skip)]
    has_undated: bool,
    /// How many of the dead have an age that is interpolated.
    pub estimates: u64,
    pub registrars: BTreeSet<Registrar>,
    /// How many of the dead are on a node whose agent is alive, and may register them again.
    pub agent_owned: u64,
    #[serde(flatten)]
    pub frees: Frees,
}

#[derive(Serialize)]
pub(crate) struct InstanceRow {
    pub node: Text,
    pub id: Text,
    pub service: Text,
    pub sidecar: bool,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub ruling: Ruling,
    pub registrar: Registrar,
    pub owner: Option<Text>,
    pub agent_owned: bool,
    #[serde(flatten)]
    pub frees: Frees,
}

#[derive(Serialize)]
pub(crate) struct NodeRow {
    pub name: Text,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub ruling: Ruling,
}

#[derive(Serialize)]
pub(crate) struct InventoryRow {
    pub file: Text,
    pub kind: InventoryKind,
    pub entries: u64,
    /// The snapshot's records that belong to one of them.
    pub matched: u64,
}

impl VerdictCounts {
    fn add(&mut self, evidence: Evidence) {
        match evidence.verdict() {
            Verdict::Dead => self.dead += 1,
            Verdict::Alive => self.alive += 1,
            Verdict::NotCovered => self.not_covered += 1,
        }
        self.spared += u64::from(evidence.is_spared());
    }
}

impl Frees {
    fn add(&mut self, other: Self) {
        *self = Self {
            bytes: self.bytes + other.bytes,
            memory_bytes: self.memory_bytes.saturating_add(other.memory_bytes),
        };
    }
}

impl ServiceRow {
    fn count(&mut self, ruling: Ruling, is_on_live_agent: bool) {
        self.counts.add(ruling.evidence);
        *self.evidence.entry(ruling.evidence).or_default() += 1;
        self.estimates += u64::from(ruling.is_dead() && ruling.estimate);
        self.agent_owned += u64::from(ruling.is_dead() && is_on_live_agent);
    }

    fn add_dead(&mut self, ruling: Ruling, frees: Frees) {
        self.has_undated |= ruling.since.is_none();
        self.since = if self.has_undated { None } else { self.since.max(ruling.since) };
        self.oldest_since = self.oldest_since.into_iter().chain(ruling.since).min();
        self.frees.add(frees);
    }
}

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

    fn is_on_live_agent(&self, id: Id<Instance>) -> bool {
        self.state.catalog.agent(self.state.catalog.node_of(id)) == Agent::Alive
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
            agent_owned: self.is_on_live_agent(id),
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
                row.count(ruling, self.is_on_live_agent(id));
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

    /// With no advice yet.
    pub fn report(&self, loads: &InstanceLoads) -> Staleness {
        let Self { source, scanned, state, judgement, .. } = self;
        let mut report = Staleness {
            file: source.name(),
            partial: scanned.integrity.is_damaged(),
            target: self.model.target,
            cutoff: judgement.cutoff,
            counts: VerdictCounts::default(),
            dead_sidecars: 0,
            dead_tokens: judgement.dead_tokens(),
            frees: self.freed_by_tokens(),
            services: Vec::new(),
            instances: Vec::new(),
            suspects: 0,
            nodes: Vec::new(),
            orphaned_sidecars: Vec::new(),
            emptied_nodes: judgement.emptied_nodes.iter().map(|&id| state.catalog.node_label(id)).collect(),
            unsettled: judgement.unsettled().to_vec(),
            healthy_loss: self.healthy_loss(|id| judgement.instances[id].is_dead()),
            inventories: self.inventory_rows(),
            clock: ClockSummary::new(&judgement.clock),
            notes: file_notes(source, &state.origin),
            obstacles: judgement.obstacles.clone(),
            warnings: judgement.warnings.clone(),
            advice: None,
            unlisted: judgement.unlisted,
            unlisted_advice: None,
        };
        report.notes.extend(scanned.integrity.damage().cloned().map(FileNote::Finding));
        self.add_nodes(&mut report);
        self.add_instances(loads, &mut report);
        report
    }
}
