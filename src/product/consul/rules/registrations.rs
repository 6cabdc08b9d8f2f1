//! Follows the catalog as a restore builds it, far enough to know where it would stop.

use foldhash::HashMap;

use crate::{
    base::{
        collector::{About, Collector},
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        name_table::{Column, Id, ScopeId},
        names::{is_alphanumeric_or, same_name, uuid},
        release::Version,
        text::Safe,
    },
    product::consul::{
        state::{
            catalog,
            catalog::{Catalog, Instance, Member},
        },
        versions::{HAS_PEERS, HAS_WAN_FEDERATION, NEEDS_SERVICE_ID, NODE_CASE_MATTERS},
        views::register::{CatalogPart, CheckView, Register, ServiceView},
    },
};

/// How often a restore has taken a node's record for a rename, and so deleted the node's services.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Renames {
    /// How often the node's ID has come under another name.
    deletions: u32,
    /// How often the node has come in another spelling, which only older versions take for another name.
    respellings: u32,
}

/// A node as the restore has it so far.
#[derive(Default)]
struct RestoredNode {
    /// The node's name as it was last written. It is empty while the node doesn't exist.
    spelling: Vec<u8>,
    id: Option<u128>,
    /// That ID as it was last written, if it is a UUID. Each of the node's records repeats it.
    written_id: Option<[u8; 36]>,
    is_healthy: bool,
    renames: Renames,
    last_ordinal: u64,
}

#[derive(Default)]
pub(crate) struct RegistrationRules {
    forgets_nodes: bool,
    nodes: Column<catalog::Node, RestoredNode>,
    by_id: HashMap<(ScopeId, u128), Id<catalog::Node>>,
    /// The renames of an instance's node when it was registered, if there had been any.
    registered_after: HashMap<Id<Instance>, Renames>,
    /// By their ordinals, the checks that came while their instance had not.
    early_checks: HashMap<u64, Id<Instance>>,
}

/// The one reserved key that a service's metadata may have, in the versions of [`HAS_WAN_FEDERATION`].
pub(crate) fn is_federation_mark(kind: &[u8], key: &[u8]) -> bool {
    kind == b"mesh-gateway" && key == b"consul-wan-federation"
}

/// Why Consul refuses the pair at some place in a service's metadata. It never quotes a value.
pub(crate) fn meta_pair_fault(kind: &[u8], place: usize, key: &[u8], value: &[u8]) -> Option<&'static str> {
    let is_allowed = is_federation_mark(kind, key);
    Some(match key {
        [] => "is empty",
        _ if key.len() > 128 => "is over 128 bytes long",
        _ if !is_alphanumeric_or(key, b"_-") => "has characters outside A-Z a-z 0-9 _ -",
        _ if key.starts_with(b"consul-") && !is_allowed => "starts with the reserved \"consul-\"",
        _ if value.len() > 512 => "has a value of over 512 bytes",
        _ if place >= 64 => "is over the limit of 64 pairs",
        _ => return None,
    })
}

fn meta_fault(service: &ServiceView<'_>) -> Option<String> {
    service.meta.iter().enumerate().find_map(|(place, (key, value))| {
        meta_pair_fault(service.kind, place, key, value)
            .map(|problem| format!("key \"{}\" {problem}", Safe(key.get(..140).unwrap_or(key))))
    })
}

impl RegistrationRules {
    /// The rules for a catalog that has one node at a time.
    pub fn node_by_node() -> Self {
        Self { forgets_nodes: true, ..Self::default() }
    }

    /// The catalog has taken the record already.
    pub fn visit(
        &mut self,
        register: &Register<'_>,
        member: Member,
        catalog: &Catalog,
        about: &mut About<'_>,
    ) {
        if self.forgets_nodes && register.part() == CatalogPart::Node {
            *self = Self::node_by_node();
        }
        if register.node.name.is_empty() {
            return about.add(Code::IdentityEmpty, Mend::Drop, "a node has no name".into());
        }
        let (node, instance) = catalog.place_of(member);
        self.nodes.reach(node).last_ordinal = about.location.record.unwrap_or(0);
        self.register_node(node, register, catalog, about);
        if let (Some(service), Some(instance)) = (register.service, instance) {
            check_service(register, service, about);
            let renames = self.nodes[node].renames;
            if renames != Renames::default() {
                self.registered_after.insert(instance, renames);
            }
        }
        for (place, check) in register.checks.iter().enumerate() {
            check_check(register, check, about);
            if check.is_serf_health() {
                self.nodes[node].is_healthy = !check.is_critical();
            }
            let is_member = place == 0 && register.service.is_none();
            let instance = if is_member { instance } else { instance_of(check, register, node, catalog) };
            if let Some(instance) = instance {
                self.require_service(instance, register, check, catalog, about);
            }
        }
    }

    fn register_node(
        &mut self,
        node: Id<catalog::Node>,
        register: &Register<'_>,
        catalog: &Catalog,
        about: &mut About<'_>,
    ) {
        let (view, restored) = (&register.node, &self.nodes[node]);
        let is_repeated =
            restored.written_id.is_some_and(|id| id == view.id) && restored.spelling == view.name;
        if is_repeated || view.skip_update && !restored.spelling.is_empty() {
            return;
        }
        let (id, name) = (uuid(view.id), Safe(view.name));
        if id.is_none() && !view.id.is_empty() {
            about.add(Code::UuidInvalid, Mend::DeriveUuids, format!("the ID of node {name} is not a UUID"));
        }
        if restored.id == id && restored.spelling == view.name {
            return;
        }
        let scope = catalog.nodes.within(node);
        let holder = id.and_then(|id| self.by_id.get(&(scope, id)).copied());
        // A new ID may take the name of a node that has none. A rename may not.
        if id.is_some()
            && restored.id != id
            && restored.is_healthy
            && (restored.id.is_some() || holder.is_some())
        {
            let message =
                format!("node name {name} is reserved: an earlier, healthy node has it under another ID");
            about.add(Code::NodeNameReserved, Mend::KeepFirstNodeId, message);
        }
        match holder {
            Some(holder) if holder == node => self.nodes[node].renames.respellings += 1,
            Some(holder) => self.rename(holder, node, catalog, about),
            None => {}
        }
        let restored = &mut self.nodes[node];
        if let Some(old) = std::mem::replace(&mut restored.id, id) {
            self.by_id.remove(&(scope, old));
        }
        if let Some(id) = id {
            self.by_id.insert((scope, id), node);
        }
        restored.spelling = view.name.into();
        restored.written_id = id.and(view.id.try_into().ok());
    }

    /// The restore deletes the `earlier` node, because the `later` one has its ID.
    fn rename(
        &mut self,
        earlier: Id<catalog::Node>,
        later: Id<catalog::Node>,
        catalog: &Catalog,
        about: &mut About<'_>,
    ) {
        let RestoredNode { renames, last_ordinal, .. } = self.nodes[earlier];
        let message = format!(
            "node {} has the same ID as the later node {}",
            catalog.node_label(earlier),
            catalog.node_label(later)
        );
        about.add_earlier(
            Finding::new(Code::NodeIdShared, Location::ordinal(last_ordinal), message)
                .fixed_by(Mend::ClearNodeId),
        );
        let renames = Renames { deletions: renames.deletions + 1, respellings: 0 };
        self.nodes[earlier] = RestoredNode { renames, last_ordinal, ..RestoredNode::default() };
    }

    fn require_service(
        &mut self,
        instance: Id<Instance>,
        register: &Register<'_>,
        check: &CheckView<'_>,
        catalog: &Catalog,
        about: &mut About<'_>,
    ) {
        let now = self.nodes[catalog.node_of(instance)].renames;
        let then = self.registered_after.get(&instance).copied().unwrap_or_default();
        let (versions, mend) = if !catalog.is_present(instance) {
            self.early_checks.insert(about.location.record.unwrap_or(0), instance);
            (Version::ALL, Mend::Drop)
        } else if then == now {
            return;
        } else if then.deletions == now.deletions {
            (NODE_CASE_MATTERS, Mend::UnifyNode)
        } else {
            (Version::ALL, Mend::UnifyNode)
        };
        let message = format!(
            "missing service registration: check {} on node {} is for service {}, which that node does not \
             have by then",
            Safe(check.id),
            Safe(register.node.name),
            Safe(check.service_id)
        );
        about.add_for(versions, Code::CheckWithoutService, mend, message);
    }

    /// A check whose service came later need not be dropped.
    pub fn finish(&self, catalog: &Catalog, findings: &mut Collector) {
        for finding in findings.listed_mut(Code::CheckWithoutService) {
            if self.early_checks.get(&finding.ordinal()).is_some_and(|&id| catalog.is_present(id)) {
                finding.fix = Mend::MoveAfterService.into();
            }
        }
    }
}

fn instance_of(
    check: &CheckView<'_>,
    register: &Register<'_>,
    node: Id<catalog::Node>,
    catalog: &Catalog,
) -> Option<Id<Instance>> {
    let scope = catalog.scopes.find(register.scope(check.namespace))?;
    catalog.instances.find((node, scope), check.service_id).filter(|_| !check.service_id.is_empty())
}

fn check_service(register: &Register<'_>, service: &ServiceView<'_>, about: &mut About<'_>) {
    let node = Safe(register.node.name);
    let which = || format!("service {} on node {node}", Safe(service.id));
    if service.id.is_empty() {
        about.add_for(
            NEEDS_SERVICE_ID,
            Code::IdentityEmpty,
            Mend::UseNameAsId,
            format!("a service on node {node} has no ID"),
        );
    }
    if let Some(fault) = meta_fault(service) {
        about.add(
            Code::ServiceMetaInvalid,
            Mend::DropInvalidMeta,
            format!("invalid Meta of {}: {fault}", which()),
        );
    }
    if service.kind == b"mesh-gateway"
        && service.meta.iter().any(|(key, _)| is_federation_mark(service.kind, key))
    {
        let message = format!(
            "invalid Meta of {}: key \"consul-wan-federation\" was added in {}",
            which(),
            HAS_WAN_FEDERATION.start
        );
        about.add_for(
            HAS_WAN_FEDERATION.start.earlier(),
            Code::ServiceMetaInvalid,
            Mend::DropInvalidMeta,
            message,
        );
    }
    check_peer(service.peer, register, which, about);
}

fn check_check(register: &Register<'_>, check: &CheckView<'_>, about: &mut About<'_>) {
    let node = Safe(register.node.name);
    if check.id.is_empty() {
        about.add(Code::IdentityEmpty, Mend::UseNameAsId, format!("a check on node {node} has no CheckID"));
    }
    if check.node != register.node.name {
        let mut message = format!(
            "check {}: its node \"{}\" does not match node \"{node}\"",
            Safe(check.id),
            Safe(check.node)
        );
        let mut versions = Version::ALL;
        if same_name(check.node, register.node.name) {
            message += &format!("; Consul ignores the case from {}", NODE_CASE_MATTERS.end);
            versions = NODE_CASE_MATTERS;
        }
        about.add_for(versions, Code::CheckNodeMismatch, Mend::RespellCheckNode, message);
    }
    check_peer(check.peer, register, || format!("check {} on node {node}", Safe(check.id)), about);
}

fn check_peer(peer: &[u8], register: &Register<'_>, which: impl Fn() -> String, about: &mut About<'_>) {
    if !peer.is_empty() && peer != register.node.scope.peer {
        let message = format!("{} names peer {}, and its node does not", which(), Safe(peer));
        about.add_for(HAS_PEERS, Code::PeerMismatch, Mend::CopyNodePeer, message);
    }
}
