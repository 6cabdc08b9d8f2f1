//! Follows the catalog as a restore builds it, far enough to know where it would stop.

use foldhash::{HashMap, quality::RandomState};

use super::collector::About;
use crate::{
    consul::{
        name_table::{Id, ScopeId, Scopes, Table, hash_name},
        names::{same_name, uuid},
        versions::{Version, Versions},
        views::register::{Check, Node, Register, Service},
    },
    finding::Code,
    text::Safe,
};

/// The versions that tell two spellings of a node's name apart while restoring.
const CASE_MATTERS: Versions = Version(1, 11, 4).earlier();

/// The versions that may index a service by its ID alone. 1.7.3 does, and 1.10.12 doesn't.
const NEEDS_SERVICE_ID: Versions = Version(1, 10, 0).earlier();

#[derive(Default)]
struct NodeState {
    /// Empty while the node doesn't exist.
    spelling: Vec<u8>,
    id: Option<u128>,
    is_healthy: bool,
    /// How often a rename has deleted it with all its services.
    deletions: u32,
    /// How often it has come in another spelling, which older versions take for a rename too.
    respellings: u32,
}

#[derive(Default)]
pub(crate) struct CatalogRules {
    scopes: Scopes,
    nodes: Table<ScopeId, NodeState>,
    by_id: HashMap<(ScopeId, u128), Id<NodeState>>,
    /// Each holds its node's `deletions` and `respellings` at the time when it was registered. The key
    /// is a 64-bit hash of the node and the ID, since the IDs would be nearly all of a check's memory.
    services: HashMap<u64, (u32, u32)>,
    hasher: RandomState,
}

/// Why Consul refuses the pair at some place in a service's metadata. It never quotes a value.
pub(crate) fn meta_pair_fault(kind: &[u8], place: usize, key: &[u8], value: &[u8]) -> Option<&'static str> {
    let is_allowed = kind == b"mesh-gateway" && key == b"consul-wan-federation";
    Some(match key {
        [] => "is empty",
        _ if key.len() > 128 => "is over 128 bytes long",
        _ if !key.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)) => {
            "has characters outside A-Z a-z 0-9 _ -"
        }
        _ if key.starts_with(b"consul-") && !is_allowed => "starts with the reserved \"consul-\"",
        _ if value.len() > 512 => "has a value of over 512 bytes",
        _ if place >= 64 => "is over the limit of 64 pairs",
        _ => return None,
    })
}

fn meta_fault(service: &Service<'_>) -> Option<String> {
    service.meta.iter().enumerate().find_map(|(place, (key, value))| {
        meta_pair_fault(service.kind, place, key, value)
            .map(|problem| format!("key \"{}\" {problem}", Safe(key.get(..140).unwrap_or(key))))
    })
}

impl CatalogRules {
    pub fn visit(&mut self, register: &Register<'_>, about: &mut About<'_>) {
        if register.node.name.is_empty() {
            return about.add(Code::IdentityEmpty, "a node has no name".into());
        }
        let node = self.register_node(&register.node, about);
        if let Some(service) = register.service {
            self.register_service(node, register, service, about);
        }
        register.checks.iter().for_each(|check| self.register_check(node, register, check, about));
    }

    fn register_node(&mut self, envelope: &Node<'_>, about: &mut About<'_>) -> Id<NodeState> {
        let scope = self.scopes.id(envelope.scope);
        let node = self.nodes.entry(scope, envelope.name);
        let (state, id, name) = (&self.nodes[node], uuid(envelope.id), Safe(envelope.name));
        if envelope.skip_update && !state.spelling.is_empty() {
            return node;
        }
        if id.is_none() && !envelope.id.is_empty() {
            about.add(Code::UuidInvalid, format!("the ID of node {name} is not a UUID"));
        }
        if state.id == id && state.spelling == envelope.name {
            return node;
        }
        let holder = id.and_then(|id| self.by_id.get(&(scope, id)).copied());
        // A new ID may take the name of a node that has none. A rename may not.
        if id.is_some() && state.id != id && state.is_healthy && (state.id.is_some() || holder.is_some()) {
            let message =
                format!("node name {name} is reserved: an earlier, healthy node has it under another ID");
            about.add(Code::NodeNameReserved, message);
        }
        match holder {
            Some(holder) if holder == node => self.nodes[node].respellings += 1,
            Some(holder) => {
                let renamed = &mut self.nodes[holder];
                *renamed = NodeState { deletions: renamed.deletions + 1, ..NodeState::default() };
            }
            None => {}
        }
        let state = &mut self.nodes[node];
        if let Some(old) = std::mem::replace(&mut state.id, id) {
            self.by_id.remove(&(scope, old));
        }
        self.by_id.extend(id.map(|id| ((scope, id), node)));
        state.spelling = envelope.name.into();
        node
    }

    fn register_service(
        &mut self,
        node: Id<NodeState>,
        register: &Register<'_>,
        service: &Service<'_>,
        about: &mut About<'_>,
    ) {
        let which = || format!("service {} on node {}", Safe(service.id), Safe(register.node.name));
        if service.id.is_empty() {
            let message = format!("a service on node {} has no ID", Safe(register.node.name));
            about.add_for(NEEDS_SERVICE_ID, Code::IdentityEmpty, message);
        }
        if let Some(fault) = meta_fault(service) {
            about.add(Code::ServiceMetaInvalid, format!("invalid Meta of {}: {fault}", which()));
        }
        check_peer(service.peer, register, which, about);
        let key =
            hash_name(&self.hasher, (node, self.scopes.id(register.scope(service.namespace))), service.id);
        self.services.insert(key, (self.nodes[node].deletions, self.nodes[node].respellings));
    }

    fn register_check(
        &mut self,
        node: Id<NodeState>,
        register: &Register<'_>,
        check: &Check<'_>,
        about: &mut About<'_>,
    ) {
        let name = Safe(register.node.name);
        let which = || format!("check {} on node {name}", Safe(check.id));
        if check.id.is_empty() {
            about.add(Code::IdentityEmpty, format!("a check on node {name} has no CheckID"));
        }
        if check.node != register.node.name {
            let (versions, why) = match same_name(check.node, register.node.name) {
                true => (CASE_MATTERS, format!("; Consul ignores the case from {}", CASE_MATTERS.end)),
                false => (Version::ALL, String::new()),
            };
            let message = format!(
                "check {}: its node \"{}\" does not match node \"{name}\"{why}",
                Safe(check.id),
                Safe(check.node)
            );
            about.add_for(versions, Code::CheckNodeMismatch, message);
        }
        check_peer(check.peer, register, which, about);
        if check.is_serf_health() {
            self.nodes[node].is_healthy = !check.is_critical();
        }
        if check.service_id.is_empty() {
            return;
        }
        let scope = self.scopes.id(register.scope(check.namespace));
        let state = &self.nodes[node];
        let versions =
            match self.services.get(&hash_name(&self.hasher, (node, scope), check.service_id)).copied() {
                Some(then) if then == (state.deletions, state.respellings) => return,
                Some((deletions, _)) if deletions == state.deletions => CASE_MATTERS,
                _ => Version::ALL,
            };
        let message = format!(
            "missing service registration: {} is for service {}, which that node does not have by then",
            which(),
            Safe(check.service_id)
        );
        about.add_for(versions, Code::CheckWithoutService, message);
    }
}

fn check_peer(peer: &[u8], register: &Register<'_>, which: impl Fn() -> String, about: &mut About<'_>) {
    if !peer.is_empty() && !same_name(peer, register.node.scope.peer) {
        let message = format!("{} names peer {}, and its node does not", which(), Safe(peer));
        about.add_for(Version(1, 13, 0).onward(), Code::PeerMismatch, message);
    }
}
