//! The catalog in outline: who is where, who belongs to whom, and since when a check has failed.

use foldhash::quality::RandomState;

use crate::{
    archive::meta::Meta,
    consul::{
        entry::Entry,
        name_table::{Column, Id, ScopeId, Scopes, Table, hash_name},
        names::{self, Scope},
        views::{
            register::{self, Register},
            row::Row,
        },
    },
    error::Location,
    text::Text,
};

/// A row is `present` if the file has it. Other rows are only named by something that it has.
#[derive(Default)]
pub(crate) struct Node {
    pub present: bool,
    pub uuid: Option<u128>,
    pub address: Box<[u8]>,
    /// consul-k8s made it up to hold pods.
    pub is_synthetic: bool,
    pub is_server: bool,
    pub in_maintenance: bool,
    /// Its `serfHealth` check, which only a node with an agent has.
    pub serf: Option<Id<Check>>,
}

#[derive(Default)]
pub(crate) struct Instance {
    /// `None` unless it is present.
    pub service: Option<Id<Service>>,
    /// The name as this instance spells it, if that isn't how the first instance did.
    respelled: Option<Box<[u8]>>,
    pub kind: Option<Id<Kind>>,
    pub is_sidecar: bool,
    pub is_server: bool,
    pub in_maintenance: bool,
    /// For a sidecar, the instance that it serves.
    pub serves: Option<Id<Instance>>,
    /// The service that it brings into the mesh, as a sidecar or natively.
    pub connects: Option<Id<Service>>,
}

#[derive(Default)]
pub(crate) struct Check {
    pub present: bool,
    pub instance: Option<Id<Instance>>,
    pub is_critical: bool,
    pub modify_index: u64,
}

#[derive(Default)]
pub(crate) struct Service;

#[derive(Default)]
pub(crate) struct Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Member {
    Node(Id<Node>),
    Instance(Id<Instance>),
    Check(Id<Check>),
}

#[derive(Default)]
pub(crate) struct Catalog {
    pub scopes: Scopes,
    pub nodes: Table<ScopeId, Node>,
    pub instances: Table<(Id<Node>, ScopeId), Instance>,
    /// Named by a hash of the ID, unless it is [`Self::with_check_ids`].
    pub checks: Table<(Id<Node>, ScopeId), Check>,
    pub services: Table<ScopeId, Service>,
    pub kinds: Table<(), Kind>,
    /// Each Register record's ordinal and what it is, in file order.
    pub records: Vec<(u64, Member)>,
    /// Checks that follow the sessions of some name on their node.
    pub session_checks: Vec<(Id<Check>, Vec<u8>)>,
    /// The first record that holds several things. No server writes one.
    pub compound: Option<Location>,
    keeps_check_ids: bool,
    hasher: RandomState,
}

impl Catalog {
    /// For a caller that names checks. Their IDs are a third of a catalog's memory.
    pub fn with_check_ids() -> Self {
        Self { keeps_check_ids: true, ..Self::default() }
    }

    pub fn node(&mut self, scope: Scope<'_>, name: &[u8]) -> Id<Node> {
        self.nodes.entry(self.scopes.id(Scope { namespace: b"", ..scope }), name)
    }

    fn add(&mut self, entry: &Entry<'_>, register: &Register<'_>) -> Member {
        let node = self.node(register.node.scope, register.node.name);
        if !std::mem::replace(&mut self.nodes[node].present, true) {
            self.nodes[node].uuid = names::uuid(register.node.id);
            self.nodes[node].address = register.node.address.into();
            self.nodes[node].is_synthetic = register.node.meta.get("synthetic-node") == Some(b"true");
        }
        if usize::from(register.service.is_some()) + register.checks.len() > 1 {
            self.compound.get_or_insert(entry.record.location());
        }
        let instance =
            register.service.map(|service| Member::Instance(self.add_instance(node, register, service)));
        let checks = register.checks.iter().map(|check| Member::Check(self.add_check(node, register, check)));
        let member =
            checks.fold(instance, |first, check| first.or(Some(check))).unwrap_or(Member::Node(node));
        self.records.push((entry.record.ordinal(), member));
        member
    }

    fn add_instance(
        &mut self,
        node: Id<Node>,
        register: &Register<'_>,
        view: &register::Service<'_>,
    ) -> Id<Instance> {
        let scope = self.scopes.id(register.scope(view.namespace));
        let id = self.instances.entry((node, scope), view.id);
        let service = self.services.entry(scope, view.name);
        let has_destination = view.is_sidecar() && !view.destination_id.is_empty();
        self.instances[id] = Instance {
            service: Some(service),
            respelled: (self.services.name(service) != view.name).then(|| view.name.into()),
            kind: Some(self.kinds.entry((), if view.kind.is_empty() { b"typical" } else { view.kind })),
            is_sidecar: view.is_sidecar(),
            is_server: view.is_server(),
            in_maintenance: self.instances[id].in_maintenance,
            serves: has_destination
                .then(|| self.instances.entry((node, scope), view.destination_id))
                .filter(|&served| served != id),
            connects: (view.is_sidecar() || view.is_native).then(|| self.services.entry(scope, view.owner())),
        };
        self.nodes[node].is_server |= view.is_server();
        id
    }

    fn add_check(
        &mut self,
        node: Id<Node>,
        register: &Register<'_>,
        view: &register::Check<'_>,
    ) -> Id<Check> {
        let within = (node, self.scopes.id(register.scope(view.namespace)));
        let id = if self.keeps_check_ids {
            self.checks.entry(within, view.id)
        } else {
            // Any byte from 0 to 63 is its own lower case.
            let hash = hash_name(&self.hasher, (), view.id);
            self.checks
                .entry(within, &std::array::from_fn::<u8, 11, _>(|digit| (hash >> (6 * digit)) as u8 & 63))
        };
        let instance = (!view.service_id.is_empty()).then(|| self.instances.entry(within, view.service_id));
        self.checks[id] = Check {
            present: true,
            instance,
            is_critical: view.is_critical(),
            modify_index: view.modify_index,
        };
        match instance {
            Some(instance) => self.instances[instance].in_maintenance |= view.is_maintenance(),
            None if view.is_serf_health() => self.nodes[node].serf = Some(id),
            None => self.nodes[node].in_maintenance |= view.is_maintenance(),
        }
        if !view.session_name.is_empty() {
            self.session_checks.push((id, view.session_name.into()));
        }
        id
    }

    pub fn visit(&mut self, entry: &Entry<'_>) -> Option<Member> {
        if let Row::Register(register) = entry.row { Some(self.add(entry, register)) } else { None }
    }

    /// Whether a node has an agent that was in the gossip pool, and whether that is alive.
    pub fn agent(&self, node: Id<Node>) -> Option<bool> {
        self.nodes[node].serf.filter(|_| !self.is_imported(node)).map(|serf| !self.checks[serf].is_critical)
    }

    /// The nodes whose `serfHealth` is critical, and the instances that have a critical check or are on such a node.
    pub fn failing(&self) -> (Column<Node, bool>, Column<Instance, bool>) {
        let (mut nodes, mut instances) = (self.nodes.column(false), self.instances.column(false));
        self.nodes
            .iter()
            .for_each(|(id, node)| nodes[id] = node.serf.is_some_and(|serf| self.checks[serf].is_critical));
        self.instances.iter().for_each(|(id, _)| instances[id] = nodes[self.node_of(id)]);
        self.checks
            .iter()
            .filter(|(_, check)| check.is_critical)
            .filter_map(|(_, check)| check.instance)
            .for_each(|id| instances[id] = true);
        (nodes, instances)
    }

    /// Marks the nodes that raft counts as servers, whether or not they have the `consul` service.
    pub fn mark_servers(&mut self, meta: Option<&Meta>) {
        let servers = meta.map(Meta::servers).unwrap_or_default();
        let ids: Vec<u128> = servers.iter().filter_map(|server| names::uuid(server.id.as_bytes())).collect();
        let is_listed =
            |(id, node): (Id<Node>, &Node)| node.uuid.is_some_and(|uuid| ids.contains(&uuid)).then_some(id);
        for id in self.nodes.iter().filter_map(is_listed).collect::<Vec<_>>() {
            self.nodes[id].is_server = true;
        }
    }

    /// The instances that the file has, each with its service.
    pub fn present_instances(&self) -> impl Iterator<Item = (Id<Instance>, &Instance, Id<Service>)> {
        self.instances.iter().filter_map(|(id, instance)| Some((id, instance, instance.service?)))
    }

    pub fn node_of(&self, instance: Id<Instance>) -> Id<Node> {
        self.instances.within(instance).0
    }

    pub fn node_of_member(&self, member: Member) -> Id<Node> {
        match member {
            Member::Node(id) => id,
            Member::Instance(id) => self.node_of(id),
            Member::Check(id) => self.checks.within(id).0,
        }
    }

    /// Whether a node's rows are copies of a peer's, which only that peer changes.
    pub fn is_imported(&self, node: Id<Node>) -> bool {
        !self.scopes.get(self.nodes.within(node)).peer.is_empty()
    }

    /// The name of an instance's service, as that instance spells it.
    pub fn spelling(&self, id: Id<Instance>) -> &[u8] {
        let instance = &self.instances[id];
        instance
            .respelled
            .as_deref()
            .or(instance.service.map(|service| self.services.name(service)))
            .unwrap_or_default()
    }

    pub fn node_label(&self, id: Id<Node>) -> Text {
        self.scopes.get(self.nodes.within(id)).label(self.nodes.name(id))
    }

    pub fn service_label(&self, id: Id<Service>) -> Text {
        self.scopes.get(self.services.within(id)).label(self.services.name(id))
    }

    /// `NODE/ID`, as `prune` takes it.
    pub fn path<T>(&self, table: &Table<(Id<Node>, ScopeId), T>, id: Id<T>) -> Text {
        let (node, scope) = table.within(id);
        self.scopes.get(scope).label(&[self.nodes.name(node), b"/", table.name(id)].concat())
    }
}
