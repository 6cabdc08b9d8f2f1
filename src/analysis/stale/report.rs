//! The verdicts by service, with what removing the dead would free.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use super::{
    Judgement,
    cutoff::Cutoff,
    evidence::{Evidence, Ruling, Verdict},
    facts::Facts,
};
use crate::{
    analysis::{
        clock::{Clock, Point, Witness},
        memory::model::Model,
    },
    consul::{
        name_table::{Column, Id},
        registrars::Registrar,
        state::{
            catalog::{Catalog, Instance, Service},
            footprint::Footprint,
            load::{Feature, Load},
            origin::Target,
        },
    },
    inventory::Kind,
    text::Text,
};

/// The most of a clock's points that are listed, evenly chosen.
const POINTS_LISTED: usize = 50;

#[derive(Serialize)]
pub(crate) struct Staleness {
    pub file: Text,
    pub partial: bool,
    #[serde(flatten)]
    pub target: Target,
    pub cutoff: Option<Cutoff>,
    /// Instances. A sidecar counts only where it does not share its instance's verdict.
    #[serde(flatten)]
    pub counts: Counts,
    pub dead_sidecars: u64,
    pub dead_tokens: u64,
    /// An estimate, like every figure of memory here.
    pub frees: Frees,
    /// Those with the most to free first.
    pub services: Vec<ServiceRow>,
    /// Every instance and sidecar, if that was asked for.
    pub instances: Vec<InstanceRow>,
    /// The nodes that are dead, or that look it and stay.
    pub nodes: Vec<NodeRow>,
    /// As `NODE/ID`.
    pub orphaned_sidecars: Vec<Text>,
    /// The nodes with no agent that would lose their last instance.
    pub emptied_nodes: Vec<Text>,
    pub inventories: Vec<InventoryRow>,
    pub clock: ClockSummary,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Counts {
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
    pub counts: Counts,
    pub evidence: BTreeMap<Evidence, u64>,
    /// All its dead instances have been so since this time at least. `None` if one can't be dated.
    pub since: Option<Timestamp>,
    /// The same for the one that has been dead longest.
    pub oldest_since: Option<Timestamp>,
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
    pub kind: Kind,
    pub entries: u64,
    /// The snapshot's records that belong to one of them.
    pub matched: u64,
}

#[derive(Serialize)]
pub(crate) struct ClockSummary {
    pub count: u64,
    pub sources: Vec<ClockSource>,
    pub points: Vec<Point>,
    pub inconsistent: Vec<Point>,
}

#[derive(Serialize)]
pub(crate) struct ClockSource {
    pub source: Witness,
    pub count: u64,
    pub first: Point,
    pub last: Point,
}

impl ClockSummary {
    fn new(clock: &Clock) -> Self {
        let (points, mut sources) = (clock.points(), BTreeMap::new());
        for &point in points {
            let row = sources.entry(point.source).or_insert(ClockSource {
                source: point.source,
                count: 0,
                first: point,
                last: point,
            });
            (row.count, row.last) = (row.count + 1, point);
        }
        let mut listed: Vec<Point> = points
            .iter()
            .step_by(points.len().div_ceil(POINTS_LISTED).max(1))
            .chain(points.last())
            .copied()
            .collect();
        listed.dedup();
        let inconsistent = clock.inconsistent.iter().take(POINTS_LISTED).copied().collect();
        Self {
            count: points.len() as u64,
            sources: sources.into_values().collect(),
            points: listed,
            inconsistent,
        }
    }
}

impl Counts {
    fn add(&mut self, evidence: Evidence) {
        *match evidence.verdict() {
            Verdict::Dead => &mut self.dead,
            Verdict::Alive => &mut self.alive,
            Verdict::NotCovered => &mut self.not_covered,
        } += 1;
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

/// One pass's knowledge, and what was made of it.
pub(crate) struct Case<'a> {
    pub catalog: &'a Catalog,
    pub facts: &'a Facts<'a>,
    pub footprint: &'a Footprint,
    pub judgement: &'a Judgement,
    pub model: &'a Model,
}

impl Case<'_> {
    /// For each service, the copies that a restore is spared for each of its sidecars that goes.
    /// Removing k of n takes the share 1 - ((n - k) / n)² of them.
    fn copies_per_sidecar(&self) -> Column<Service, u64> {
        let catalog = self.catalog;
        let mut dead = catalog.services.column(0.0);
        for (id, instance, _) in
            catalog.present_instances().filter(|(id, ..)| self.judgement.instances[*id].is_dead())
        {
            instance.connects.into_iter().for_each(|service| {
                dead[service] += f64::from(self.facts.instances[id].load.expand()[Feature::Upstreams] > 0)
            });
        }
        let mut copies = catalog.services.column(0);
        for downstream in self.footprint.downstreams() {
            if let Some(service) = catalog
                .scopes
                .find(downstream.scope)
                .and_then(|scope| catalog.services.find(scope, downstream.name))
            {
                let all = downstream.proxies as f64;
                copies[service] = (downstream.load[Feature::SetEntries] as f64
                    * (2.0 * all - dead[service].min(all))
                    / (all * all)) as u64;
            }
        }
        copies
    }

    fn frees(&self, id: Id<Instance>, copies: &Column<Service, u64>) -> Frees {
        let mut load: Load = self.facts.instances[id].load.expand();
        load[Feature::SetEntries] = self.catalog.instances[id]
            .connects
            .filter(|_| load[Feature::Upstreams] > 0)
            .map_or(0, |service| copies[service]);
        Frees { bytes: load.bytes, memory_bytes: self.model.peak(&load) }
    }

    fn add_instances(&self, report: &mut Staleness) {
        let (catalog, rulings, copies) = (self.catalog, &self.judgement.instances, self.copies_per_sidecar());
        let mut services = HashMap::<Id<Service>, (ServiceRow, bool)>::default();
        for (id, instance, service) in catalog.present_instances() {
            let (ruling, facts, node) = (rulings[id], &self.facts.instances[id], catalog.node_of(id));
            let (frees, agent_owned) = (self.frees(id, &copies), catalog.agent(node) == Some(true));
            let served = instance.serves.filter(|&served| catalog.instances[served].service.is_some());
            if instance.serves.is_some() && served.is_none() {
                report.orphaned_sidecars.push(catalog.path(&catalog.instances, id));
            }
            let (row, has_undated) = services.entry(instance.connects.unwrap_or(service)).or_default();
            row.registrars.insert(facts.registrar);
            if served.is_none_or(|served| rulings[served].evidence.verdict() != ruling.evidence.verdict()) {
                row.counts.add(ruling.evidence);
                report.counts.add(ruling.evidence);
                *row.evidence.entry(ruling.evidence).or_default() += 1;
                row.estimates += u64::from(ruling.is_dead() && ruling.estimate);
                row.agent_owned += u64::from(ruling.is_dead() && agent_owned);
            } else {
                report.dead_sidecars += u64::from(ruling.is_dead());
            }
            if ruling.is_dead() {
                *has_undated |= ruling.since.is_none();
                row.since = row.since.max(ruling.since).filter(|_| !*has_undated);
                row.oldest_since = row.oldest_since.into_iter().chain(ruling.since).min();
                row.frees.add(frees);
                report.frees.add(frees);
            }
            if self.facts.criteria.keeps_owners {
                report.instances.push(InstanceRow {
                    node: catalog.node_label(node),
                    id: catalog.instances.name(id).into(),
                    service: catalog.service_label(service),
                    sidecar: instance.is_sidecar,
                    verdict: ruling.evidence.verdict(),
                    ruling,
                    registrar: facts.registrar,
                    owner: self.facts.owner(facts.owner),
                    agent_owned,
                    frees,
                });
            }
        }
        report.services = services
            .into_iter()
            .map(|(id, (row, _))| ServiceRow { name: catalog.service_label(id), ..row })
            .collect();
        report.services.sort_by(|a, b| {
            (Reverse((a.frees.memory_bytes, a.counts.spared)), &a.name)
                .cmp(&(Reverse((b.frees.memory_bytes, b.counts.spared)), &b.name))
        });
    }

    /// `warnings` are those about the file.
    pub fn report(&self, file: Text, partial: bool, mut warnings: Vec<String>) -> Staleness {
        let Self { catalog, facts, judgement, model, .. } = self;
        let obstacles = [&judgement.outage, &judgement.undatable].into_iter().flatten();
        warnings.extend(obstacles.map(|error| {
            format!("prune would stop here: {}", error.to_string().replace(".\n", "\n").replace('\n', ". "))
        }));
        warnings.extend(judgement.warnings.iter().cloned());
        let nodes = judgement.nodes.iter().filter(|(_, ruling)| ruling.evidence < Evidence::Listed);
        let inventories = facts.criteria.live.all.iter().zip(&facts.inquiry.counts);
        let dead_tokens = judgement.tokens.iter().filter(|ruling| ruling.is_dead()).count() as u64;
        let of_dead_tokens =
            |all: u64| (all as f64 * dead_tokens as f64 / facts.tokens.len().max(1) as f64) as u64;
        let of_nodes: u64 = judgement
            .nodes
            .iter()
            .filter(|(_, ruling)| ruling.is_dead())
            .map(|(id, _)| facts.nodes[id].bytes)
            .sum();
        let mut report = Staleness {
            file,
            partial,
            target: model.target,
            cutoff: judgement.cutoff,
            counts: Counts::default(),
            dead_sidecars: 0,
            dead_tokens,
            frees: Frees {
                bytes: of_dead_tokens(facts.token_load.bytes) + of_nodes,
                memory_bytes: of_dead_tokens(model.peak(&facts.token_load)),
            },
            services: Vec::new(),
            instances: Vec::new(),
            nodes: nodes
                .map(|(id, &ruling)| NodeRow {
                    name: catalog.node_label(id),
                    verdict: ruling.evidence.verdict(),
                    ruling,
                })
                .collect(),
            orphaned_sidecars: Vec::new(),
            emptied_nodes: judgement.emptied_nodes.iter().map(|&id| catalog.node_label(id)).collect(),
            inventories: inventories
                .map(|(inventory, &(_, matched))| InventoryRow {
                    file: inventory.name.clone(),
                    kind: inventory.kind(),
                    entries: inventory.len() as u64,
                    matched,
                })
                .collect(),
            clock: ClockSummary::new(&judgement.clock),
            warnings,
        };
        self.add_instances(&mut report);
        report
    }
}
