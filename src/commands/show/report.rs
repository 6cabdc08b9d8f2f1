//! What is known of one thing.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::ShowKind;
use crate::{
    base::{
        finding::{Finding, in_words},
        release::Target,
        text::Text,
    },
    format::archive::integrity::Integrity,
};

#[derive(Serialize)]
pub(crate) struct Shown {
    pub file: Text,
    pub kind: ShowKind,
    pub pattern: Text,
    /// The file is damaged, and this covers what could be read.
    pub partial: bool,
    /// The Consul that the memory is estimated for.
    #[serde(flatten)]
    pub target: Target,
    pub matches: Excerpt<ShownThing>,
    /// The suggestions: if nothing matches, the names that come nearest.
    pub near: Vec<Text>,
    pub integrity: Integrity,
    #[serde(rename = "warnings", serialize_with = "in_words")]
    pub notes: Vec<Finding>,
}

/// The first few of many.
#[derive(Clone, Serialize)]
pub(crate) struct Excerpt<T> {
    pub count: u64,
    pub items: Vec<T>,
}

impl<T> Default for Excerpt<T> {
    fn default() -> Self {
        Self { count: 0, items: Vec::new() }
    }
}

impl<T> Excerpt<T> {
    pub fn of(items: impl IntoIterator<Item = T>, most: usize) -> Self {
        let mut listed = Self::default();
        for item in items {
            listed.add(most, || item);
        }
        listed
    }

    /// Counts an item, and makes it only if there is room.
    pub fn add(&mut self, most: usize, make: impl FnOnce() -> T) {
        self.count += 1;
        if self.items.len() < most {
            self.items.push(make());
        }
    }

    pub fn left_out(&self) -> u64 {
        self.count - self.items.len() as u64
    }
}

#[derive(Serialize)]
pub(crate) struct ShownThing {
    /// The name, with its peer, partition and namespace, unless they are the default ones.
    pub name: Text,
    pub cost: Cost,
    #[serde(flatten)]
    pub view: ThingView,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Cost {
    pub records: u64,
    pub bytes: u64,
    /// An estimate of what it adds to the peak of a restore.
    pub memory_bytes: u64,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum ThingView {
    Service(Box<ServicePage>),
    Node(Box<NodePage>),
    Key(Box<KeyPage>),
    Token(Box<TokenPage>),
    Policy(Box<PolicyPage>),
    Session(Box<SessionPage>),
}

#[derive(Serialize)]
pub(crate) struct ServicePage {
    #[serde(flatten)]
    pub catalog: InstanceList,
    /// The address that Consul has given it, and then those that were assigned by hand.
    pub virtual_ips: Vec<Text>,
    /// What its proxies declare.
    pub upstreams: Excerpt<Declared>,
    /// The services whose proxies declare it as an upstream.
    pub callers: Excerpt<Declared>,
    /// Each list starts with the highest precedence.
    pub intentions_in: Excerpt<IntentionRow>,
    pub intentions_out: Excerpt<IntentionRow>,
    pub gateways: Excerpt<EntryRow>,
    /// The routes that are attached to it, if it is an API gateway.
    pub routes: Excerpt<EntryRow>,
    pub config_entries: Excerpt<EntryRow>,
    pub queries: Excerpt<Text>,
    #[serde(flatten)]
    pub access: Access,
}

#[derive(Default, Serialize)]
pub(crate) struct InstanceList {
    pub counts: InstanceCounts,
    /// The least healthy first. A sidecar has a row of its own only if its instance has none.
    pub instances: Excerpt<ShownInstance>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct InstanceCounts {
    pub instances: u64,
    pub critical: u64,
    pub sidecars: u64,
    pub critical_sidecars: u64,
    pub nodes: u64,
}

#[derive(Serialize)]
pub(crate) struct ShownInstance {
    pub id: Text,
    pub service: Text,
    pub kind: Text,
    pub node: Text,
    pub address: Text,
    pub health: InstanceHealth,
    pub sidecar: Option<InstanceHealth>,
}

/// The worst first. Lookups leave out an instance in any of the first three.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum InstanceHealth {
    Critical,
    NodeFailed,
    NodeCritical,
    /// This and the next two go by the instance's own checks.
    Warning,
    NoChecks,
    Passing,
}

#[derive(Serialize)]
pub(crate) struct Declared {
    pub name: Text,
    pub proxies: u64,
}

#[derive(Clone, PartialEq, Serialize)]
pub(crate) struct IntentionRow {
    pub source: Text,
    pub destination: Text,
    /// The action is empty if rules for HTTP requests decide.
    pub action: Text,
    pub http_rules: usize,
    /// The providers of which a request needs a JWT, for the whole destination or for one of the rules.
    pub jwt_providers: Vec<Text>,
    pub precedence: u64,
}

/// A config entry, and the first field in which it names a service.
#[derive(Serialize)]
pub(crate) struct EntryRow {
    pub kind: Text,
    pub name: Text,
    pub field: &'static str,
    pub by_wildcard: bool,
    /// What a route joins it to: a service's gateways, or a gateway's services.
    pub other_ends: Vec<Text>,
}

/// What in the ACL system names a service or a node.
#[derive(Serialize)]
pub(crate) struct Access {
    /// The tokens that have its identity.
    pub tokens: Excerpt<TokenRow>,
    pub roles: Excerpt<RoleRow>,
    pub rules: Excerpt<RuleRow>,
}

#[derive(Clone, Serialize)]
pub(crate) struct TokenRow {
    pub accessor: Text,
    pub description: Text,
    /// The pod that logged in for it.
    pub owner: Option<Text>,
}

#[derive(Serialize)]
pub(crate) struct RoleRow {
    pub name: Text,
    /// How many tokens have the role.
    pub tokens: u64,
}

/// A rule of a policy, such as `key_prefix "app/"` with `read`.
#[derive(Serialize)]
pub(crate) struct RuleRow {
    pub policy: Text,
    pub resource: Text,
    pub name: Text,
    pub access: Text,
}

#[derive(Serialize)]
pub(crate) struct NodePage {
    pub status: NodeStatus,
    pub is_server: bool,
    pub in_maintenance: bool,
    #[serde(flatten)]
    pub own: NodeFields,
    #[serde(flatten)]
    pub catalog: InstanceList,
    /// The checks of the node itself, the failing ones first.
    pub checks: Excerpt<CheckRow>,
    pub sessions: Excerpt<SessionRow>,
    #[serde(flatten)]
    pub access: Access,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NodeStatus {
    /// The thing is not in the catalog. Only other records name it.
    NotInCatalog,
    NoAgent,
    AgentAlive,
    AgentFailed,
}

#[derive(Default, Serialize)]
pub(crate) struct NodeFields {
    pub id: Text,
    pub address: Text,
    pub meta: BTreeMap<String, Text>,
}

#[derive(Serialize)]
pub(crate) struct CheckRow {
    pub id: Text,
    pub status: Text,
}

#[derive(Serialize)]
pub(crate) struct SessionRow {
    pub id: Text,
    pub name: Text,
}

#[derive(Serialize)]
pub(crate) struct KeyPage {
    /// The key is deleted: only its tombstone is left.
    pub is_deleted: bool,
    pub value: Text,
    pub value_bytes: u64,
    pub flags: u64,
    pub modify_index: u64,
    pub lock: Option<LockHolder>,
    pub rules: Excerpt<RuleRow>,
}

#[derive(Serialize)]
pub(crate) struct LockHolder {
    pub session: Text,
    /// This and the node are `None` if the file lacks the session.
    pub name: Option<Text>,
    pub node: Option<Text>,
}

#[derive(Serialize)]
pub(crate) struct TokenPage {
    pub description: Text,
    pub secret: Text,
    pub is_local: bool,
    pub auth_method: Text,
    /// The pod that logged in for it.
    pub owner: Option<Text>,
    pub created: Option<Timestamp>,
    /// When the snapshot was taken.
    pub age_seconds: Option<i64>,
    pub expires: Option<Timestamp>,
    pub has_expired: Option<bool>,
    pub identities: Vec<IdentityRow>,
    pub policies: Vec<LinkRow>,
    pub templated_policies: Vec<TemplateRow>,
    pub roles: Vec<HeldRole>,
}

#[derive(Clone, Serialize)]
pub(crate) struct TemplateRow {
    pub template: Text,
    /// The service or node that it is filled in with. It is empty if the template takes none.
    pub name: Text,
    /// What it allows, or `None` for a template that snaptool does not know.
    pub allows: Option<&'static str>,
}

#[derive(Serialize)]
pub(crate) struct IdentityRow {
    pub kind: ShowKind,
    pub name: Text,
    pub is_in_catalog: bool,
}

/// A policy or a role that something links to.
#[derive(Serialize)]
pub(crate) struct LinkRow {
    pub id: Text,
    /// The name of what is linked, or `None` if the file lacks it.
    pub name: Option<Text>,
}

#[derive(Serialize)]
pub(crate) struct HeldRole {
    #[serde(flatten)]
    pub link: LinkRow,
    pub policies: Vec<LinkRow>,
    pub templated_policies: Vec<TemplateRow>,
    pub identities: Vec<IdentityRow>,
}

#[derive(Serialize)]
pub(crate) struct PolicyPage {
    pub id: Text,
    pub description: Text,
    pub datacenters: Vec<Text>,
    pub rules: Text,
    /// The tokens that link it themselves.
    pub tokens: Excerpt<TokenRow>,
    pub roles: Excerpt<RoleRow>,
}

#[derive(Serialize)]
pub(crate) struct SessionPage {
    pub id: Text,
    pub node: Text,
    pub node_status: NodeStatus,
    pub ttl: Text,
    /// The session's locks are deleted with it. Otherwise they are released.
    pub deletes_locks: bool,
    pub checks: Vec<Text>,
    pub locks: Excerpt<Text>,
    pub queries: Excerpt<Text>,
}
