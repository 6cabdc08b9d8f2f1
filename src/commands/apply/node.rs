//! A node as the cluster has it now, in all namespaces, as far as the token may read it.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::api::{Api, Fetched, folded, folded_scope};
use crate::base::{error::Result, names::SERF_HEALTH, text::encoded};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct NodeRecord {
    #[serde(rename = "Node")]
    pub name: String,
    pub address: String,
    #[serde(default)]
    partition: String,
    pub modify_index: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct LiveService {
    #[serde(rename = "ID")]
    pub id: String,
    #[serde(rename = "Service")]
    pub name: String,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    pub address: String,
    pub meta: Option<BTreeMap<String, String>>,
    pub modify_index: u64,
    #[serde(skip)]
    pub checks: Vec<LiveCheck>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct LiveCheck {
    #[serde(rename = "CheckID")]
    pub id: String,
    #[serde(rename = "ServiceID", default)]
    pub service_id: String,
    #[serde(default)]
    pub service_name: String,
    #[serde(default)]
    pub namespace: String,
    status: String,
    pub modify_index: u64,
}

impl LiveCheck {
    pub fn is_critical(&self) -> bool {
        self.status == "critical"
    }

    pub fn is_serf(&self) -> bool {
        self.id.as_bytes() == SERF_HEALTH
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct NodeServices<S> {
    node: Option<NodeRecord>,
    services: Option<S>,
}

/// A namespace and an ID, as Consul compares them.
type CatalogKey = (Vec<u8>, Vec<u8>);

fn key(namespace: &str, id: &str) -> CatalogKey {
    (folded_scope(namespace), folded(id))
}

pub(super) struct LiveNode {
    pub node: NodeRecord,
    pub services: BTreeMap<CatalogKey, LiveService>,
    /// The services' checks are here too.
    pub checks: BTreeMap<CatalogKey, LiveCheck>,
    pub is_filtered: bool,
}

fn read_services(api: &Api<'_>, what: &str, tail: &str) -> Result<Fetched<NodeServices<Vec<LiveService>>>> {
    let answer = api.call(what, "GET", &format!("/v1/catalog/node-services/{tail}"), &[])?;
    if answer.status != 404 {
        return api.parse(what, &answer);
    }
    // Consul before 1.7 has only this endpoint, which checks the token's rights against service IDs.
    let Fetched { content, is_filtered } =
        api.get::<NodeServices<BTreeMap<String, LiveService>>>(what, &format!("/v1/catalog/node/{tail}"))?;
    let services = content.services.map(|services| services.into_values().collect());
    Ok(Fetched { content: NodeServices { node: content.node, services }, is_filtered })
}

impl LiveNode {
    /// Reads a node from the cluster. Returns `None` if there is no such node, or the token may not read it.
    pub fn read(api: &Api<'_>, partition: &str, name: &str) -> Result<Option<Self>> {
        let what = format!("read node {name}");
        let tail = format!("{}?{}", encoded(name), api.query_in(partition, "*"));
        let listing = read_services(api, &what, &tail)?;
        let Some(node) = listing.content.node else { return Ok(None) };
        // Consul takes a name that no node has for the start of a node's ID, and a version without
        // partitions ignores the one that is asked for.
        if folded(&node.name) != folded(name) || folded_scope(&node.partition) != folded_scope(partition) {
            return Ok(None);
        }
        let health = api.get::<Vec<LiveCheck>>(&what, &format!("/v1/health/node/{tail}"))?;
        let mut live = Self {
            node,
            services: BTreeMap::new(),
            checks: BTreeMap::new(),
            is_filtered: listing.is_filtered || health.is_filtered,
        };
        for service in listing.content.services.unwrap_or_default() {
            live.services.insert(key(&service.namespace, &service.id), service);
        }
        for check in health.content {
            if let Some(service) = live.services.get_mut(&key(&check.namespace, &check.service_id)) {
                service.checks.push(check.clone());
            }
            live.checks.insert(key(&check.namespace, &check.id), check);
        }
        Ok(Some(live))
    }

    pub fn service(&self, namespace: &str, id: &str) -> Option<&LiveService> {
        self.services.get(&key(namespace, id))
    }

    pub fn check(&self, namespace: &str, id: &str) -> Option<&LiveCheck> {
        self.checks.get(&key(namespace, id))
    }

    pub fn serf(&self) -> Option<&LiveCheck> {
        self.checks.get(&(Vec::new(), SERF_HEALTH.to_ascii_lowercase()))
    }

    pub fn has_failed_agent(&self) -> bool {
        self.serf().is_some_and(LiveCheck::is_critical)
    }

    pub fn has_agent_up(&self) -> bool {
        self.serf().is_some_and(|serf| !serf.is_critical())
    }

    /// Takes an instance out. This is for a dry run, which has to imagine the removals that come before a
    /// node's.
    pub fn forget_service(&mut self, namespace: &str, id: &str) {
        if let Some(service) = self.services.remove(&key(namespace, id)) {
            for check in service.checks {
                self.forget_check(namespace, &check.id);
            }
        }
    }

    pub fn forget_check(&mut self, namespace: &str, id: &str) {
        self.checks.remove(&key(namespace, id));
    }
}
