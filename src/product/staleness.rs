//! What is dead in a state of any product, by service, with what removing it would free.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::{advice::Advice, removal::Thing};
use crate::{
    base::{
        error::Error,
        finding::{Code, Finding},
        hint::Hint,
        text::Text,
        units::{all_counted, count, counted, some_of},
    },
    evidence::{
        clock::summary::ClockSummary,
        cutoff::Cutoff,
        owner::{InventoryKind, Registrar},
        verdict::{Evidence, Ruling, Verdict},
    },
};

/// How much a report says of single instances.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listing {
    Totals,
    /// Nothing is listed, but each instance's owner is known.
    Owners,
    /// Each is named with its owner, which takes much memory.
    EachInstance,
    /// Lists at most so many of those that are dead or look it. Sidecars are the first to be left out.
    Suspects(usize),
}

/// Why an inventory that calls something dead may not speak for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Doubt {
    /// The inventory matches nothing in its partition.
    Partition,
    /// The inventory knows nothing of its node.
    Node,
    /// The inventory knows its node, but something shows that another cluster may register there too.
    SharedNode,
    /// The inventory matches no token of its auth method, or that method serves unknown nodes too.
    AuthMethod,
    /// The service may be of a scheduler's namespace or a Mesos framework that the inventory doesn't show.
    Service,
    /// The inventory is not known to be whole, and nothing else shows that the thing is dead.
    Unlisted,
}

/// The things of one partition, node, auth method or service.
#[derive(Clone, Serialize)]
pub(crate) struct Unsettled {
    pub doubt: Doubt,
    pub name: Text,
    #[serde(flatten)]
    pub things: Things,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Things {
    /// The number of instances, without the sidecars of those.
    pub instances: u64,
    pub nodes: u64,
    pub tokens: u64,
}

impl std::fmt::Display for Things {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts = [(self.nodes, "node"), (self.instances, "instance"), (self.tokens, "login token")];
        f.write_str(&all_counted(counts))
    }
}

impl Unsettled {
    pub fn place(&self) -> String {
        let noun = match self.doubt {
            Doubt::Partition => "partition",
            Doubt::Node | Doubt::SharedNode => "node",
            Doubt::AuthMethod => "auth method",
            Doubt::Service | Doubt::Unlisted => "service",
        };
        format!("{noun} {}", self.name)
    }
}

/// A share of instances that pass their checks, without sidecars, servers and imports.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct HealthyShare {
    pub taken: u64,
    pub healthy: u64,
}

impl HealthyShare {
    pub fn add(&mut self, is_taken: bool) {
        self.healthy += 1;
        self.taken += u64::from(is_taken);
    }

    pub fn is_most(self) -> bool {
        2 * self.taken > self.healthy
    }
}

#[derive(Clone, Serialize)]
pub(crate) struct HealthyLoss {
    /// The share that goes. It is set if most go, of those that an inventory covers or else of all.
    pub most: Option<HealthyShare>,
    /// An inventory's word takes some of them.
    pub by_inventory: bool,
    /// The services that lose their last healthy instance.
    pub last_of: Vec<Text>,
}

impl HealthyLoss {
    pub fn finding(&self) -> Finding {
        let mut sentences = Vec::new();
        if let Some(share) = self.most.filter(|share| share.healthy > 1) {
            let (taken, all) = (count(share.taken), counted(share.healthy, "instance"));
            sentences.push(format!("This prune removes {taken} of the {all} that still pass their checks."));
        }
        if !self.last_of.is_empty() {
            let services = some_of(&self.last_of, 5);
            sentences.push(format!("This prune removes the last healthy instance of {services}."));
        } else if sentences.is_empty() {
            sentences.push("This prune removes the one healthy instance that the inventory covers.".into());
        }
        let finding = Finding::note(Code::TakesHealthy, sentences.join(" "));
        if self.by_inventory { finding.fixed_by(Hint::CheckCoverage) } else { finding }
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Staleness {
    pub cutoff: Option<Cutoff>,
    /// Instances. A sidecar counts only where it does not share its instance's verdict.
    #[serde(flatten)]
    pub counts: VerdictCounts,
    pub dead_sidecars: u64,
    pub dead_tokens: u64,
    /// An estimate, like every figure of memory here.
    pub frees: Frees,
    /// The services, those with the most to free first.
    pub services: Vec<ServiceRow>,
    /// The instances and sidecars that the [`Listing`] asks for.
    pub instances: Vec<InstanceRow>,
    /// How many instances and sidecars are dead, or look it.
    #[serde(skip)]
    pub suspects: u64,
    /// The nodes that are dead, or that look it and stay.
    pub nodes: Vec<NodeRow>,
    /// The sidecars that have no instance, as `NODE/ID`.
    pub orphaned_sidecars: Vec<Text>,
    /// The nodes with no agent that would lose their last instance.
    pub emptied_nodes: Vec<Text>,
    /// What an inventory lacks, and that stays because it may be another cluster's.
    pub unsettled: Vec<Unsettled>,
    /// What an inventory lacks, and that stays because it is not known to be whole.
    pub unlisted: Things,
    pub healthy_loss: Option<HealthyLoss>,
    pub inventories: Vec<InventoryRow>,
    /// How the file was dated, or `None` for a product whose records have times of their own. No memory is
    /// estimated for those.
    pub clock: Option<ClockSummary>,
    #[serde(skip)]
    pub obstacles: Vec<Error>,
    #[serde(skip)]
    pub warnings: Vec<Finding>,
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
    pub has_undated: bool,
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

impl Staleness {
    pub fn dead_nodes(&self) -> u64 {
        self.nodes.iter().filter(|node| node.verdict == Verdict::Dead).count() as u64
    }

    /// The dead things of each kind that has any.
    pub fn removed(&self) -> BTreeMap<Thing, u64> {
        let counts = [
            (Thing::Node, self.dead_nodes()),
            (Thing::Instance, self.counts.dead),
            (Thing::Sidecar, self.dead_sidecars),
            (Thing::Token, self.dead_tokens),
        ];
        counts.into_iter().filter(|(_, count)| *count > 0).collect()
    }
}

impl VerdictCounts {
    pub fn add(&mut self, evidence: Evidence) {
        match evidence.verdict() {
            Verdict::Dead => self.dead += 1,
            Verdict::Alive => self.alive += 1,
            Verdict::NotCovered => self.not_covered += 1,
        }
        self.spared += u64::from(evidence.is_spared());
    }
}

impl Frees {
    pub fn add(&mut self, other: Self) {
        *self = Self {
            bytes: self.bytes + other.bytes,
            memory_bytes: self.memory_bytes.saturating_add(other.memory_bytes),
        };
    }
}

impl ServiceRow {
    pub fn count(&mut self, ruling: Ruling, is_on_live_agent: bool) {
        self.counts.add(ruling.evidence);
        *self.evidence.entry(ruling.evidence).or_default() += 1;
        self.estimates += u64::from(ruling.is_dead() && ruling.estimate);
        self.agent_owned += u64::from(ruling.is_dead() && is_on_live_agent);
    }

    pub fn add_dead(&mut self, ruling: Ruling, frees: Frees) {
        self.has_undated |= ruling.since.is_none();
        self.since = if self.has_undated { None } else { self.since.max(ruling.since) };
        self.oldest_since = self.oldest_since.into_iter().chain(ruling.since).min();
        self.frees.add(frees);
    }
}
