//! The catalog: who is where, and who belongs to whom.

use foldhash::HashMap;

use super::{
    CatalogDetail, Parts,
    health::{CheckStatus, NodeHealth},
    records::Records,
};
use crate::{
    base::{
        error::Location,
        name_table::{Column, Id, NameTable, ScopeId, Scopes},
        names,
        names::Scope,
        text::Text,
    },
    format::archive::meta::Meta,
    product::consul::{
        entry::Entry,
        views::{
            register,
            register::{CatalogPart, Register},
            row::Row,
        },
    },
};

#[derive(Default)]
pub(crate) struct Node {
    /// The file has it. Other nodes are only named by something that the file has.
    pub present: bool,
    pub uuid: Option<u128>,
    pub address: Box<[u8]>,
    /// consul-k8s made it up to hold pods.
    pub is_synthetic: bool,
    pub is_server: bool,
    pub in_maintenance: bool,
    pub(super) health: NodeHealth,
}

#[derive(Default)]
pub(crate) struct Instance {
    /// The instance's service, or `None` if the file lacks the instance, and only something else names it.
    pub service: Option<Id<Service>>,
    /// The service that it brings into the mesh, as a sidecar or natively.
    pub connects: Option<Id<Service>>,
    pub is_sidecar: bool,
    pub is_server: bool,
    pub in_maintenance: bool,
    pub(super) has_critical_check: bool,
}

/// What is known of an instance from [`CatalogDetail::Checks`] on.
#[derive(Clone, Copy, Default)]
struct InstanceDetails {
    kind: Option<Id<ServiceKind>>,
    serves: Option<Id<Instance>>,
}

#[derive(Default)]
pub(crate) struct Check {
    /// The check's instance, or `None` for a check of the node itself.
    pub instance: Option<Id<Instance>>,
    /// The check's status, or `None` if the file lacks the check, and only a session names it.
    pub status: Option<CheckStatus>,
}

#[derive(Default)]
pub(crate) struct Service;

#[derive(Default)]
struct ServiceKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Member {
    Node(Id<Node>),
    Instance(Id<Instance>),
    Check(Id<Check>),
    /// A check of this node itself, in a catalog that keeps no checks.
    UnkeptNodeCheck(Id<Node>),
    /// The same for a check of this instance. With one id in each variant, a member takes 8 bytes.
    UnkeptInstanceCheck(Id<Instance>),
}

/// A table of things that have an ID within a node and a namespace.
pub(crate) type OnNodes<T> = NameTable<(Id<Node>, ScopeId), T>;

pub(crate) struct Catalog {
    detail: CatalogDetail,
    pub scopes: Scopes,
    pub nodes: NameTable<ScopeId, Node>,
    pub instances: OnNodes<Instance>,
    pub checks: OnNodes<Check>,
    pub services: NameTable<ScopeId, Service>,
    details: Column<Instance, InstanceDetails>,
    kinds: NameTable<(), ServiceKind>,
    /// The instances that spell their service's name otherwise than its first instance did.
    spellings: HashMap<Id<Instance>, Box<[u8]>>,
    pub records: Records,
    /// Checks that follow the sessions of some name on their node.
    pub session_checks: Vec<(Id<Check>, Vec<u8>)>,
    /// The first record that holds several things. No server writes one.
    pub compound: Option<Location>,
    /// A node's records come in a row, so most are for the same node as the one before.
    last_node: Option<Id<Node>>,
}

impl Catalog {
    pub(super) fn new(parts: Parts) -> Self {
        Self {
            detail: parts.catalog,
            scopes: Scopes::default(),
            nodes: NameTable::default(),
            instances: NameTable::new(parts.catalog >= CatalogDetail::Checks),
            checks: NameTable::new(parts.catalog >= CatalogDetail::CheckIds),
            services: NameTable::default(),
            details: Column::default(),
            kinds: NameTable::default(),
            spellings: HashMap::default(),
            records: Records::default(),
            session_checks: Vec::new(),
            compound: None,
            last_node: None,
        }
    }

    pub(super) fn keeps(&self, detail: CatalogDetail) -> bool {
        self.detail >= detail
    }

    /// Finds a node, or notes that something names it.
    pub(super) fn node(&mut self, scope: Scope<'_>, name: &[u8]) -> Id<Node> {
        let scope = self.scopes.id(Scope { namespace: b"", ..scope });
        let id = match self.last_node {
            Some(last) if self.nodes.within(last) == scope && self.nodes.name(last) == name => last,
            _ => self.nodes.entry(scope, name),
        };
        self.last_node = Some(id);
        id
    }

    /// A record that holds several things counts as the first of them.
    pub(super) fn visit(&mut self, entry: &Entry<'_>) -> Option<Member> {
        let Row::Register(register) = entry.row else { return None };
        match self.detail {
            CatalogDetail::Nothing => return None,
            CatalogDetail::OneNode if register.part() == CatalogPart::Node => {
                *self = Self::new(Parts { catalog: self.detail, ..Parts::default() });
            }
            _ => {}
        }
        if usize::from(register.service.is_some()) + register.checks.len() > 1 {
            self.compound.get_or_insert(entry.record.location());
        }
        let node = self.add_node(&register.node);
        let mut member = None;
        if let Some(service) = register.service {
            member = Some(Member::Instance(self.add_instance(node, register, service)));
        }
        for check in register.checks {
            let added = self.add_check(node, register, check);
            member.get_or_insert(added);
        }
        let member = member.unwrap_or(Member::Node(node));
        if self.keeps(CatalogDetail::Records) {
            self.records.push(entry.record.ordinal(), member);
        }
        Some(member)
    }

    fn add_node(&mut self, view: &register::NodeView<'_>) -> Id<Node> {
        let id = self.node(view.scope, view.name);
        let node = &mut self.nodes[id];
        if !node.present {
            node.present = true;
            node.uuid = names::uuid(view.id);
            node.address = view.address.into();
            node.is_synthetic = view.meta.get("synthetic-node") == Some(b"true");
        }
        id
    }

    fn add_instance(
        &mut self,
        node: Id<Node>,
        register: &Register<'_>,
        view: &register::ServiceView<'_>,
    ) -> Id<Instance> {
        let scope = self.scopes.id(register.scope(view.namespace));
        let id = self.instances.entry((node, scope), view.id);
        let service = self.services.entry(scope, view.name);
        let is_in_mesh = view.is_sidecar() || view.is_native;
        let instance = &mut self.instances[id];
        instance.service = Some(service);
        instance.connects = is_in_mesh.then(|| self.services.entry(scope, view.owner()));
        instance.is_sidecar = view.is_sidecar();
        instance.is_server = view.is_server();
        self.nodes[node].is_server |= view.is_server();
        if self.keeps(CatalogDetail::Checks) {
            self.add_details(id, service, view);
        }
        id
    }

    fn add_details(&mut self, id: Id<Instance>, service: Id<Service>, view: &register::ServiceView<'_>) {
        let kind = self.kinds.entry((), if view.kind.is_empty() { b"typical" } else { view.kind });
        let mut serves = None;
        if view.is_sidecar() && !view.destination_id.is_empty() {
            serves = Some(self.instances.entry(self.instances.within(id), view.destination_id));
        }
        *self.details.reach(id) =
            InstanceDetails { kind: Some(kind), serves: serves.filter(|&served| served != id) };
        if self.services.name(service) != view.name {
            self.spellings.insert(id, view.name.into());
        } else if !self.spellings.is_empty() {
            self.spellings.remove(&id);
        }
    }

    fn add_check(
        &mut self,
        node: Id<Node>,
        register: &Register<'_>,
        view: &register::CheckView<'_>,
    ) -> Member {
        let within = (node, self.scopes.id(register.scope(view.namespace)));
        let mut instance = None;
        if view.service_id.is_empty() {
            self.nodes[node].in_maintenance |= view.is_maintenance();
        } else {
            let id = self.instances.entry(within, view.service_id);
            self.instances[id].in_maintenance |= view.is_maintenance();
            instance = Some(id);
        }
        let status = CheckStatus::of(view);
        self.note_status(node, instance, status);
        if !self.keeps(CatalogDetail::Checks) {
            return instance.map_or(Member::UnkeptNodeCheck(node), Member::UnkeptInstanceCheck);
        }
        let id = self.checks.entry(within, view.id);
        self.checks[id] = Check { instance, status: Some(status) };
        if !view.session_name.is_empty() {
            self.session_checks.push((id, view.session_name.into()));
        }
        Member::Check(id)
    }

    pub(super) fn finish(&mut self, meta: Option<&Meta>) {
        if self.keeps(CatalogDetail::Checks) {
            self.recount_health();
        }
        if !self.keeps(CatalogDetail::CheckIds) {
            self.checks.end_searches();
        }
        // Raft counts a node as a server whether or not it has the `consul` service.
        let servers = meta.map(Meta::servers).unwrap_or_default();
        let server_ids: Vec<u128> =
            servers.iter().filter_map(|server| names::uuid(server.id.as_bytes())).collect();
        for node in self.nodes.rows_mut() {
            node.is_server |= node.uuid.is_some_and(|uuid| server_ids.contains(&uuid));
        }
    }

    /// The instances that the file has, each with its service.
    pub fn present_instances(&self) -> impl Iterator<Item = (Id<Instance>, &Instance, Id<Service>)> {
        self.instances.iter().filter_map(|(id, instance)| Some((id, instance, instance.service?)))
    }

    pub fn service(&self, scope: Scope<'_>, name: &[u8]) -> Option<Id<Service>> {
        self.services.find(self.scopes.find(scope)?, name)
    }

    pub fn present_node(&self, scope: Scope<'_>, name: &[u8]) -> Option<Id<Node>> {
        self.nodes.find(self.scopes.find(scope)?, name).filter(|&id| self.nodes[id].present)
    }

    pub fn is_present(&self, instance: Id<Instance>) -> bool {
        self.instances[instance].service.is_some()
    }

    /// For a sidecar, the instance that it serves. The file may lack that one.
    pub fn served_by(&self, sidecar: Id<Instance>) -> Option<Id<Instance>> {
        self.details.get(sidecar)?.serves
    }

    /// The sidecars of the instances that go. The mesh would go on routing to them, so they go too.
    pub fn sidecars_of(&self, goes: impl Fn(Id<Instance>) -> bool) -> Vec<Id<Instance>> {
        let present = self.present_instances().map(|(id, ..)| id);
        present.filter(|&id| self.served_by(id).is_some_and(&goes)).collect()
    }

    /// Whether it is a sidecar for an instance that its node lacks. A peer makes up its sidecars, one
    /// for each mesh gateway, and these serve no instance.
    pub fn is_orphan(&self, sidecar: Id<Instance>) -> bool {
        self.served_by(sidecar).is_some_and(|served| !self.is_present(served))
            && !self.is_imported(self.node_of(sidecar))
    }

    /// The kind of an instance, such as `typical` or `connect-proxy`.
    pub fn kind_of(&self, instance: Id<Instance>) -> &[u8] {
        let kind = self.details.get(instance).and_then(|details| details.kind);
        kind.map_or(&[], |kind| self.kinds.name(kind))
    }

    pub fn node_of(&self, instance: Id<Instance>) -> Id<Node> {
        self.instances.within(instance).0
    }

    /// The node that a member is or is on, and the instance that it is or is a check of.
    pub fn place_of(&self, member: Member) -> (Id<Node>, Option<Id<Instance>>) {
        match member {
            Member::Node(id) | Member::UnkeptNodeCheck(id) => (id, None),
            Member::Instance(id) | Member::UnkeptInstanceCheck(id) => (self.node_of(id), Some(id)),
            Member::Check(id) => (self.checks.within(id).0, self.checks[id].instance),
        }
    }

    /// Whether a node's rows are copies of a peer's, which only that peer changes.
    pub fn is_imported(&self, node: Id<Node>) -> bool {
        !self.scopes.get(self.nodes.within(node)).peer.is_empty()
    }

    /// The name of an instance's service, as that instance spells it.
    pub fn spelling(&self, id: Id<Instance>) -> &[u8] {
        match (self.spellings.get(&id), self.instances[id].service) {
            (Some(spelling), _) => spelling,
            (None, Some(service)) => self.services.name(service),
            (None, None) => &[],
        }
    }

    pub fn node_label(&self, id: Id<Node>) -> Text {
        self.scopes.get(self.nodes.within(id)).label(self.nodes.name(id))
    }

    pub fn service_label(&self, id: Id<Service>) -> Text {
        self.scopes.get(self.services.within(id)).label(self.services.name(id))
    }

    /// `NODE/ID`
    pub fn path<T>(&self, table: &OnNodes<T>, id: Id<T>) -> Text {
        let (node, scope) = table.within(id);
        self.scopes.get(scope).label(&[self.nodes.name(node), b"/", table.name(id)].concat())
    }
}
