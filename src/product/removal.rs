//! What a product is asked to remove, and its account of what goes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    request::Criteria,
    staleness::{Listing, Unsettled},
};
use crate::{
    base::{
        error::Result,
        finding::{Code, Finding, in_words},
        text::Text,
    },
    evidence::{
        cutoff::Cutoff,
        inventory::Inventories,
        verdict::{Evidence, Verdict},
    },
    format::scan::pass::Scanned,
    memory::{load::Load, model::Model},
    product::questions::KnownNode,
    rewrite::{agent_call::AgentCalls, patch::Revision, plan::OnlinePlan},
};

/// Why something goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    WithNode,
    WithService,
    WithCheck,
    WithSession,
    WithJob,
    WithAllocation,
    WithLease,
    #[serde(untagged)]
    Dead(Evidence),
}

impl Reason {
    pub const NAMED: Self = Self::Dead(Evidence::Named);
}

/// What a prune removes, and why.
#[derive(Default, Serialize)]
pub(crate) struct Pruned {
    pub cutoff: Option<Cutoff>,
    pub removed: BTreeMap<Thing, u64>,
    pub locks_released: u64,
    /// The groups of what goes, largest first. Checks that go with their instance or node are only counted in
    /// `removed`.
    pub groups: Vec<RemovedGroup>,
    /// Every instance and sidecar that goes.
    pub instances: Vec<RemovedInstance>,
    /// The instances and sidecars that look dead and stay, by the reason.
    pub spared: BTreeMap<Evidence, u64>,
    /// What an inventory lacks, and that stays because it may be another cluster's.
    pub unsettled: Vec<Unsettled>,
    /// The services that lose their last instance.
    pub emptied_services: Vec<Text>,
    #[serde(serialize_with = "in_words")]
    pub warnings: Vec<Finding>,
    /// The commands to run once the result has been restored.
    #[serde(skip)]
    pub after_restore: Vec<String>,
    /// How many of the instances that go are on each node whose agent was alive.
    #[serde(skip)]
    pub held_by_agents: Vec<u64>,
    /// The calls that make those agents let go. They are worked out unless the listing has only totals.
    #[serde(skip)]
    pub agent_calls: AgentCalls,
    /// How many things were selected, and stay because a later entry of the raft log needs them.
    #[serde(skip)]
    pub needed_later: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Thing {
    Node,
    Instance,
    Sidecar,
    Check,
    Session,
    Key,
    Query,
    Coordinate,
    VirtualIp,
    Token,
    Lock,
    DeadLink,
    Job,
    Allocation,
    Evaluation,
    Deployment,
    Lease,
    OtherRecord,
}

#[derive(Serialize)]
pub(crate) struct RemovedGroup {
    pub kind: Thing,
    pub name: Text,
    pub count: u64,
    /// The size of their records, where the product tells it.
    pub bytes: Option<u64>,
    pub reason: Reason,
    /// The group's age is interpolated, not proved.
    pub estimate: bool,
}

#[derive(Serialize)]
pub(crate) struct RemovedInstance {
    pub node: Text,
    pub id: Text,
    pub service: Text,
    pub sidecar: bool,
    /// It is always dead. With it, one filter reads these rows and those of `stale`.
    pub verdict: Verdict,
    pub reason: Reason,
    pub estimate: bool,
}

/// Gives its visitor each command that a server will apply to the result.
pub(crate) type LaterCommands<'l> = dyn Fn(&mut dyn FnMut(&[u8])) -> Result<()> + 'l;

pub(crate) struct RemovalRequest<'a> {
    /// The commands whose needs are spared. There are none unless the result goes under a raft log.
    pub later: Option<&'a LaterCommands<'a>>,
    pub criteria: &'a Criteria,
    pub inventories: &'a Inventories,
    pub listing: Listing,
    /// The removal is for a running cluster, and becomes a plan.
    pub is_plan: bool,
}

/// What a first pass has led to. The state that it filled is no longer needed.
pub(crate) struct Removal {
    pub scanned: Scanned,
    pub revision: Revision,
    pub report: Pruned,
    pub plan: Option<OnlinePlan>,
    /// The load of the input, and the model that weighs it, if the product has one.
    pub weight: Option<(Load, Model)>,
    /// The servers' nodes, if there is a plan.
    pub servers: Vec<KnownNode>,
}

impl Pruned {
    /// Counts one record that goes, for a product whose report is by record.
    pub fn add_record(&mut self, kind: Thing, name: &str, reason: Reason, bytes: u64) {
        *self.removed.entry(kind).or_default() += 1;
        let is_its_own =
            |group: &&mut RemovedGroup| group.reason == reason && group.name.0 == name.as_bytes();
        match self.groups.iter_mut().find(is_its_own) {
            Some(group) => {
                group.count += 1;
                group.bytes = group.bytes.map(|sum| sum + bytes);
            }
            None => {
                let (name, bytes) = (name.into(), Some(bytes));
                self.groups.push(RemovedGroup { kind, name, count: 1, bytes, reason, estimate: false });
            }
        }
    }

    pub fn warn(&mut self, code: Code, message: impl Into<String>) {
        self.warnings.push(Finding::note(code, message));
    }
}
