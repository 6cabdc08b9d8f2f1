//! The one definition of health. It is Consul's: an instance is critical if one of its own checks is, or
//! one of its node's.

use super::catalog::{Catalog, Instance, Node};
use crate::{
    base::name_table::{Column, Id},
    product::consul::views::register,
};

#[derive(Clone, Copy)]
pub(crate) struct CheckStatus {
    pub is_critical: bool,
    pub is_serf_health: bool,
    /// The check has been as it is since this raft index. As bytes, it needs no padding.
    since: [u8; 8],
}

#[derive(Clone, Copy, Default)]
pub(super) struct NodeHealth {
    /// The status of `serfHealth`. Only a node with an agent has this check.
    serf: Option<CheckStatus>,
    has_other_critical_check: bool,
}

/// What the gossip pool last said of a node's agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agent {
    /// The node has none in this cluster.
    Absent,
    Alive,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Health {
    /// No check is critical. That includes having no check at all.
    Passing,
    OwnCheckCritical,
    /// The instance's node's `serfHealth` is critical.
    NodeFailed,
    /// Another check of its node is critical, such as one for free disk space.
    NodeCheckCritical,
}

impl Health {
    /// Whether lookups leave the instance out.
    pub fn is_critical(self) -> bool {
        self != Self::Passing
    }
}

impl CheckStatus {
    pub(super) fn of(check: &register::CheckView<'_>) -> Self {
        Self {
            is_critical: check.is_critical(),
            is_serf_health: check.is_serf_health(),
            since: check.modify_index.to_le_bytes(),
        }
    }

    /// The raft index of the check's last change.
    pub fn since(self) -> u64 {
        u64::from_le_bytes(self.since)
    }
}

impl Catalog {
    pub(super) fn note_status(
        &mut self,
        node: Id<Node>,
        instance: Option<Id<Instance>>,
        status: CheckStatus,
    ) {
        match instance {
            Some(instance) => self.instances[instance].has_critical_check |= status.is_critical,
            None if status.is_serf_health => self.nodes[node].health.serf = Some(status),
            None => self.nodes[node].health.has_other_critical_check |= status.is_critical,
        }
    }

    /// Counts the checks' statuses again. Of a check that a file has twice, only the later record counts.
    pub(super) fn recount_health(&mut self) {
        for node in self.nodes.rows_mut() {
            node.health = NodeHealth::default();
        }
        for instance in self.instances.rows_mut() {
            instance.has_critical_check = false;
        }
        let checks = std::mem::take(&mut self.checks);
        for (id, check) in checks.iter() {
            if let Some(status) = check.status {
                self.note_status(checks.within(id).0, check.instance, status);
            }
        }
        self.checks = checks;
    }

    pub fn health(&self, instance: Id<Instance>) -> Health {
        let node = self.node_of(instance);
        if self.instances[instance].has_critical_check {
            Health::OwnCheckCritical
        } else if self.failed_since(node).is_some() {
            Health::NodeFailed
        } else if self.nodes[node].health.has_other_critical_check {
            Health::NodeCheckCritical
        } else {
            Health::Passing
        }
    }

    /// The raft index since which a node's `serfHealth` has been critical, if it is.
    pub fn failed_since(&self, node: Id<Node>) -> Option<u64> {
        self.nodes[node].health.serf.filter(|serf| serf.is_critical).map(CheckStatus::since)
    }

    /// Whether the node is, or was, a member of a gossip pool. That may be a peer's.
    pub fn has_serf_health(&self, node: Id<Node>) -> bool {
        self.nodes[node].health.serf.is_some()
    }

    pub fn agent(&self, node: Id<Node>) -> Agent {
        match self.nodes[node].health.serf {
            None => Agent::Absent,
            Some(_) if self.is_imported(node) => Agent::Absent,
            Some(serf) if serf.is_critical => Agent::Failed,
            Some(_) => Agent::Alive,
        }
    }

    /// Whether a live agent may hold the instance, and so register it again.
    pub fn is_on_live_agent(&self, instance: Id<Instance>) -> bool {
        self.agent(self.node_of(instance)) == Agent::Alive
    }

    /// Each critical check's node, its instance if it has one, and the raft index of its last change.
    pub fn critical_checks(&self) -> impl Iterator<Item = (Id<Node>, Option<Id<Instance>>, u64)> {
        self.checks.iter().filter_map(|(id, check)| {
            let status = check.status.filter(|status| status.is_critical)?;
            Some((self.checks.within(id).0, check.instance, status.since()))
        })
    }

    /// For each instance that is critical, the earliest raft index since which it is known to have been.
    pub fn critical_since(&self) -> Column<Instance, Option<u64>> {
        let earlier = |a: Option<u64>, b: Option<u64>| a.into_iter().chain(b).min();
        let mut nodes = self.nodes.column(None);
        let mut instances = self.instances.column(None);
        for (node, instance, index) in self.critical_checks() {
            match instance {
                Some(instance) => instances[instance] = earlier(instances[instance], Some(index)),
                None => nodes[node] = earlier(nodes[node], Some(index)),
            }
        }
        for (id, _) in self.instances.iter() {
            instances[id] = earlier(instances[id], nodes[self.node_of(id)]);
        }
        instances
    }
}
