//! Decides whether the plan's evidence about a node, an instance or a check still holds.

use serde_json::{Value as Json, json};

use super::{
    api::Api,
    node::{LiveCheck, LiveNode, LiveService},
    report::Skip,
    transaction::MAX_OPERATIONS,
};
use crate::{
    evidence::verdict::Evidence,
    rewrite::{
        agent_call::AgentCall,
        plan::{Action, Removable},
    },
};

pub(super) enum Decision {
    /// Nothing of it is on the node.
    Absent,
    Skip(Skip),
    Remove(NodeRemoval),
}

pub(super) struct NodeRemoval {
    /// The operations of one transaction. Each fails unless its row is still as it was read.
    pub operations: Vec<Json>,
    /// What does the same through the node's agent.
    pub calls: Vec<AgentCall>,
}

/// An action, beside its node as it is now.
pub(super) struct SinceSnapshot<'a> {
    pub api: &'a Api<'a>,
    pub action: &'a Action,
    pub live: &'a LiveNode,
    /// The snapshot's raft index.
    pub index: u64,
}

impl SinceSnapshot<'_> {
    pub fn decide(&self) -> Decision {
        match &self.action.target {
            Removable::Instance { id, sidecars, .. } => self.decide_instance(id, sidecars),
            Removable::Check { id, .. } => self.decide_check(id),
            _ => self.decide_node(),
        }
    }

    /// Consul checks the token's rights against `ServiceName`, as the request gives it.
    fn delete_check(&self, check: &LiveCheck) -> Json {
        let body = json!({
            "Node": self.live.node.name,
            "CheckID": check.id,
            "ServiceID": check.service_id,
            "ServiceName": check.service_name,
            "ModifyIndex": check.modify_index,
        });
        let mut body = self.api.scoped(body, self.action);
        if !check.namespace.is_empty() {
            body["Namespace"] = check.namespace.as_str().into();
        }
        json!({"Check": {"Verb": "delete-cas", "Check": body}})
    }

    fn delete_service(&self, service: &LiveService) -> Json {
        let body = json!({"ID": service.id, "Service": service.name, "ModifyIndex": service.modify_index});
        let body = self.api.scoped(body, self.action);
        json!({"Service": {"Verb": "delete-cas", "Node": self.live.node.name, "Service": body}})
    }

    /// Deletes the checks before `last`, so that a change to one of them stops it all. The critical
    /// ones come first, because a transaction may have no room for every check.
    fn guarded(&self, mut checks: Vec<&LiveCheck>, last: Vec<Json>) -> Vec<Json> {
        checks.sort_by_key(|check| (!check.is_serf(), !check.is_critical()));
        checks.truncate(MAX_OPERATIONS.saturating_sub(last.len()));
        checks.into_iter().map(|check| self.delete_check(check)).chain(last).collect()
    }

    fn has_changed(&self, service: &LiveService) -> bool {
        service.modify_index > self.index
            || service.checks.iter().any(|check| check.modify_index > self.index)
    }

    fn has_recovered(&self, id: &str) -> bool {
        let service = |id: &str| self.live.service(&self.action.namespace, id);
        match self.action.reason {
            Evidence::CriticalCheck => {
                service(id).is_some_and(|service| !service.checks.iter().any(LiveCheck::is_critical))
            }
            Evidence::FailedNode => !self.live.has_failed_agent(),
            Evidence::NotMember => self.live.serf().is_some_and(|serf| serf.modify_index > self.index),
            // An orphan's ID starts with that of the instance which it lacked.
            Evidence::ServiceGone => id
                .char_indices()
                .filter_map(|(end, _)| service(&id[..end]))
                .any(|served| served.modify_index > self.index),
            _ => false,
        }
    }

    fn decide_instance(&self, id: &str, sidecars: &[String]) -> Decision {
        let namespace = &self.action.namespace;
        let ids = sidecars.iter().map(String::as_str).chain([id]);
        let services: Vec<&LiveService> = ids.filter_map(|id| self.live.service(namespace, id)).collect();
        if services.is_empty() {
            return Decision::Absent;
        }
        if self.has_recovered(id) {
            return Decision::Skip(Skip::Recovered);
        }
        if services.iter().any(|service| self.has_changed(service)) {
            return Decision::Skip(Skip::Changed);
        }
        let mut checks = Vec::new();
        let mut deletions = Vec::new();
        let mut calls = Vec::new();
        for service in services {
            checks.extend(&service.checks);
            deletions.push(self.delete_service(service));
            calls.push(AgentCall::DeregisterService { id: service.id.clone(), namespace: namespace.clone() });
        }
        Decision::Remove(NodeRemoval { operations: self.guarded(checks, deletions), calls })
    }

    fn decide_check(&self, id: &str) -> Decision {
        let namespace = &self.action.namespace;
        let Some(check) = self.live.check(namespace, id) else { return Decision::Absent };
        if check.modify_index > self.index {
            return Decision::Skip(Skip::Changed);
        }
        // The servers write `serfHealth`, so there is nothing to tell an agent about it.
        let mut calls = Vec::new();
        if !check.is_serf() {
            calls.push(AgentCall::DeregisterCheck { id: check.id.clone(), namespace: namespace.clone() });
        }
        Decision::Remove(NodeRemoval { operations: vec![self.delete_check(check)], calls })
    }

    fn decide_node(&self) -> Decision {
        let LiveNode { node, services, checks, .. } = self.live;
        let is_empty = services.is_empty() && checks.is_empty();
        match self.action.reason {
            Evidence::FailedNode if !self.live.has_failed_agent() => return Decision::Skip(Skip::Recovered),
            Evidence::EmptyNode if !is_empty => return Decision::Skip(Skip::NotEmpty),
            _ => {}
        }
        if node.modify_index > self.index
            || services.values().any(|service| service.modify_index > self.index)
            || checks.values().any(|check| check.modify_index > self.index)
        {
            return Decision::Skip(Skip::Changed);
        }
        let body =
            self.api.in_partition(json!({"Node": node.name, "ModifyIndex": node.modify_index}), self.action);
        let deletion = json!({"Node": {"Verb": "delete-cas", "Node": body}});
        // Deleting a service's check would take the right to write that service.
        let own_checks = checks.values().filter(|check| check.service_id.is_empty()).collect();
        Decision::Remove(NodeRemoval {
            operations: self.guarded(own_checks, vec![deletion]),
            calls: vec![AgentCall::Leave],
        })
    }
}
