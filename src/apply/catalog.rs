//! Looks at a node as it is now, and decides whether the plan's evidence about it still holds.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{
    api::{self, Api},
    transaction::MAX_OPERATIONS,
};
use crate::{
    analysis::stale::evidence::Evidence,
    consul::names::{SERF_HEALTH, same_name},
    edit::plan::{Action, Removable},
    error::Result,
    units::shell_word,
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    node: Node,
    services: Option<BTreeMap<String, Service>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Node {
    node: String,
    address: String,
    modify_index: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Service {
    #[serde(rename = "ID")]
    id: String,
    service: String,
    modify_index: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Check {
    #[serde(rename = "CheckID")]
    id: String,
    #[serde(rename = "ServiceID")]
    service_id: String,
    status: String,
    modify_index: u64,
}

pub(super) struct LiveNode {
    node: Node,
    services: Vec<Service>,
    checks: Vec<Check>,
}

fn same(a: &str, b: &str) -> bool {
    same_name(a.as_bytes(), b.as_bytes())
}

/// Adds the action's partition and namespace to the body of an operation.
pub(super) fn scoped(mut body: Json, action: &Action) -> Json {
    for (field, name) in [("Partition", &action.partition), ("Namespace", &action.namespace)] {
        if !name.is_empty() {
            body[field] = name.as_str().into();
        }
    }
    body
}

impl Check {
    fn is_critical(&self) -> bool {
        self.status == "critical"
    }
}

impl LiveNode {
    pub fn read(api: &Api<'_>, name: &str, action: &Action) -> Result<Option<Self>> {
        let (what, rest) =
            (format!("read node {name}"), format!("{}?consistent{}", api::encoded(name), api::scope(action)));
        let Some(Listing { node, services }) = api.get(&what, &format!("/v1/catalog/node/{rest}"))? else {
            return Ok(None);
        };
        let checks = api.get(&what, &format!("/v1/health/node/{rest}"))?.unwrap_or_default();
        Ok(Some(Self { node, services: services.unwrap_or_default().into_values().collect(), checks }))
    }

    fn serf(&self) -> Option<&Check> {
        self.checks.iter().find(|check| check.id.as_bytes() == SERF_HEALTH)
    }

    /// For a dry run, which has to imagine the removals that come before a node's.
    pub fn forget(&mut self, ids: &[&String]) {
        self.services.retain(|service| !ids.iter().any(|id| same(id, &service.id)));
        self.checks.retain(|check| !ids.iter().any(|id| same(id, &check.service_id)));
    }

    pub fn host(&self) -> String {
        format!("{} ({})", self.node.node, self.node.address)
    }

    /// The commands that make this node's agent forget what an action removes, if it has a live agent.
    pub fn agent_calls(&self, action: &Action) -> Vec<String> {
        let namespace = if action.namespace.is_empty() {
            String::new()
        } else {
            format!(" {}", shell_word(format!("-namespace={}", action.namespace).as_bytes()))
        };
        let deregister =
            |id: &String| format!("consul services deregister{namespace} -id {}", shell_word(id.as_bytes()));
        match &action.target {
            _ if self.serf().is_none_or(Check::is_critical) => Vec::new(),
            Removable::Instance { id, sidecars, .. } => sidecars.iter().chain([id]).map(deregister).collect(),
            Removable::Check { id, .. } => {
                let url = format!("http://127.0.0.1:8500/v1/agent/check/deregister/{}", api::encoded(id));
                vec![format!(
                    "curl -X PUT -H \"X-Consul-Token: $CONSUL_HTTP_TOKEN\" {}",
                    shell_word(url.as_bytes())
                )]
            }
            _ => vec!["consul leave".into()],
        }
    }

    fn delete_check(&self, check: &Check, action: &Action) -> Json {
        let body = json!({"Node": self.node.node, "CheckID": check.id, "ServiceID": check.service_id, "ModifyIndex": check.modify_index});
        json!({"Check": {"Verb": "delete-cas", "Check": scoped(body, action)}})
    }

    /// Removes `last` after the checks, each only if it is still as it was read. The critical checks
    /// come first, because a transaction may have no room for all.
    fn guarded(&self, mut checks: Vec<&Check>, last: Vec<Json>, action: &Action) -> Decision {
        checks.sort_by_key(|check| (check.id.as_bytes() != SERF_HEALTH, !check.is_critical()));
        let guards = checks.into_iter().take(MAX_OPERATIONS.saturating_sub(last.len()));
        Decision::Remove(guards.map(|check| self.delete_check(check, action)).chain(last).collect())
    }

    fn decide_instance(&self, id: &str, sidecars: &[String], action: &Action, index: u64) -> Decision {
        let is_part = |other: &str| same(other, id) || sidecars.iter().any(|sidecar| same(sidecar, other));
        let services: Vec<&Service> = self.services.iter().filter(|service| is_part(&service.id)).collect();
        let checks: Vec<&Check> = self.checks.iter().filter(|check| is_part(&check.service_id)).collect();
        let is_registered = services.iter().any(|service| same(&service.id, id));
        let has_recovered = match action.reason {
            Evidence::CriticalCheck => {
                is_registered
                    && !checks.iter().any(|check| same(&check.service_id, id) && check.is_critical())
            }
            Evidence::FailedNode => !self.serf().is_some_and(Check::is_critical),
            Evidence::NotMember => self.serf().is_some_and(|serf| serf.modify_index > index),
            Evidence::ServiceGone => self
                .services
                .iter()
                .any(|service| service.modify_index > index && id.starts_with(&service.id)),
            _ => false,
        };
        let mut indexes = services
            .iter()
            .map(|service| service.modify_index)
            .chain(checks.iter().map(|check| check.modify_index));
        match () {
            () if services.is_empty() => Decision::Gone,
            () if has_recovered => Decision::Skip("it has recovered since the snapshot"),
            () if indexes.any(|changed| changed > index) => {
                Decision::Skip("it has changed since the snapshot")
            }
            () => {
                let delete = |service: &&Service| {
                    let body = scoped(
                        json!({"ID": service.id, "Service": service.service, "ModifyIndex": service.modify_index}),
                        action,
                    );
                    json!({"Service": {"Verb": "delete-cas", "Node": self.node.node, "Service": body}})
                };
                self.guarded(checks, services.iter().map(delete).collect(), action)
            }
        }
    }

    fn decide_node(&self, action: &Action, index: u64) -> Decision {
        let indexes = self
            .services
            .iter()
            .map(|service| service.modify_index)
            .chain(self.checks.iter().map(|check| check.modify_index));
        match action.reason {
            Evidence::FailedNode if !self.serf().is_some_and(Check::is_critical) => {
                Decision::Skip("it has recovered since the snapshot")
            }
            Evidence::EmptyNode if !self.services.is_empty() || !self.checks.is_empty() => {
                Decision::Skip("it is not empty")
            }
            _ if indexes.fold(self.node.modify_index, u64::max) > index => {
                Decision::Skip("it has changed since the snapshot")
            }
            _ => {
                let body =
                    scoped(json!({"Node": self.node.node, "ModifyIndex": self.node.modify_index}), action);
                self.guarded(
                    self.checks.iter().collect(),
                    vec![json!({"Node": {"Verb": "delete-cas", "Node": body}})],
                    action,
                )
            }
        }
    }

    /// `index` is the snapshot's.
    pub fn decide(&self, action: &Action, index: u64) -> Decision {
        match &action.target {
            Removable::Instance { id, sidecars, .. } => self.decide_instance(id, sidecars, action, index),
            Removable::Check { id, .. } => match self.checks.iter().find(|check| same(&check.id, id)) {
                None => Decision::Gone,
                Some(check) if check.modify_index > index => {
                    Decision::Skip("it has changed since the snapshot")
                }
                Some(check) => Decision::Remove(vec![self.delete_check(check, action)]),
            },
            _ => self.decide_node(action, index),
        }
    }
}

pub(super) enum Decision {
    Gone,
    Skip(&'static str),
    /// The operations of a transaction.
    Remove(Vec<Json>),
}
