//! The load of a whole state, by record type.

use foldhash::HashMap;

use crate::{
    base::{
        name_table::{Id, NameTable, ScopeId, Scopes},
        names::{Scope, unless_default},
    },
    memory::{feature::Feature, load::Load},
    product::consul::{
        entry::Entry,
        tables::RecordType,
        views::{
            register::{CatalogPart, Register, ServiceView},
            row::Row,
        },
    },
};

/// A service name, as something that is registered, declares upstreams, or is one.
#[derive(Default)]
struct CountedName {
    is_registered: bool,
    /// The service's proxies that declare upstreams, how many they declare together, and the most on one.
    proxies: u64,
    upstreams: u64,
    most_upstreams: u64,
    pairs: u64,
    set_entries: u64,
}

/// The proxies of one service, and the copies of each other that they make a restore keep.
pub(crate) struct Downstream<'a> {
    pub scope: Scope<'a>,
    pub name: &'a [u8],
    pub proxies: u64,
    pub most_upstreams: u64,
    /// Whether every proxy has that many.
    pub is_uniform: bool,
    pub load: Load,
}

/// The path from the root of a radix tree to the last key, for keys that come in order.
#[derive(Default)]
struct KeyPath {
    key: Vec<u8>,
    depths: Vec<usize>,
}

impl KeyPath {
    /// Whether the next key leaves the path where there is no node yet.
    fn branches(&mut self, key: &[u8]) -> bool {
        let shared = self.key.iter().zip(key).take_while(|(a, b)| a == b).count();
        self.depths.truncate(self.depths.partition_point(|&depth| depth <= shared));
        let is_new = self.depths.last() != Some(&shared);
        if is_new {
            self.depths.push(shared);
        }
        if key.len() > shared {
            self.depths.push(key.len());
        }
        key.clone_into(&mut self.key);
        is_new
    }
}

pub(crate) struct Footprint {
    keys: KeyPath,
    by_type: Vec<Load>,
    by_part: [Load; CatalogPart::ALL.len()],
    nodes_with_id: u64,
    /// A node's services come together, and before its checks.
    services_on_node: u64,
    /// The names that a gateway's wildcard stands for.
    typical_names: u64,
    scopes: Scopes,
    names: NameTable<ScopeId, CountedName>,
    /// How many proxies declare each pair of a service and an upstream.
    pairs: HashMap<(Id<CountedName>, Id<CountedName>), u32>,
}

impl Default for Footprint {
    fn default() -> Self {
        Self {
            by_type: RecordType::all().map(|_| Load::default()).collect(),
            by_part: [Load::NONE; CatalogPart::ALL.len()],
            keys: KeyPath::default(),
            nodes_with_id: 0,
            services_on_node: 0,
            typical_names: 0,
            scopes: Scopes::default(),
            names: NameTable::default(),
            pairs: HashMap::default(),
        }
    }
}

impl Footprint {
    /// Counts a record, and returns its load. That leaves out the pairs, whose cost is shared.
    pub fn visit(&mut self, entry: &Entry<'_>) -> Load {
        let mut load = Load::of(entry);
        match entry.row {
            Row::Register(register) => {
                self.add_register(register, &mut load);
                return load;
            }
            Row::Kv(kv) => load[Feature::KvBranches] = self.keys.branches(kv.key).into(),
            Row::ConfigEntry(config) => {
                for name in config.linked_services() {
                    load[Feature::GatewayLinks] += if name == b"*" { self.typical_names } else { 1 };
                }
            }
            _ => {}
        }
        self.by_type[usize::from(entry.record.type_byte())] += &load;
        load
    }

    fn add_register(&mut self, register: &Register<'_>, load: &mut Load) {
        let part = register.part();
        if part == CatalogPart::Node && !register.node.id.is_empty() {
            load[Feature::NodesSquared] = 2 * self.nodes_with_id + 1;
            self.nodes_with_id += 1;
        }
        match part {
            CatalogPart::Node => self.services_on_node = 0,
            CatalogPart::Service | CatalogPart::Sidecar => self.services_on_node += 1,
            CatalogPart::Check if register.checks.iter().any(|check| check.service_id.is_empty()) => {
                load[Feature::NodeCheckServices] = self.services_on_node
            }
            CatalogPart::Check => {}
        }
        if let Some(service) = register.service {
            let name = self.name(register.scope(service.namespace), service.name);
            if !self.names[name].is_registered {
                self.names[name].is_registered = true;
                load[Feature::ServiceNames] = 1;
                self.typical_names += u64::from(service.kind.is_empty());
            }
            self.count_pairs(register, service, part);
        }
        self.by_part[part as usize] += load;
    }

    fn name(&mut self, scope: Scope<'_>, name: &[u8]) -> Id<CountedName> {
        self.names.entry(self.scopes.id(scope), name)
    }

    fn count_pairs(&mut self, register: &Register<'_>, service: &ServiceView<'_>, part: CatalogPart) {
        if service.upstreams.is_empty() || !(service.is_sidecar() || service.is_native) {
            return;
        }
        let scope = register.scope(service.namespace);
        let downstream = self.name(scope, service.owner());
        let (mut declared, mut pairs, mut set_entries) = (0, 0, 0);
        for upstream in service.upstreams.iter().filter(|upstream| !upstream.is_query) {
            let namespace = if upstream.namespace.is_empty() {
                scope.namespace
            } else {
                unless_default(upstream.namespace)
            };
            let upstream = self.name(Scope { namespace, ..scope }, upstream.name);
            let proxies = self.pairs.entry((downstream, upstream)).or_default();
            *proxies = proxies.saturating_add(1);
            declared += 1;
            pairs += u64::from(*proxies == 1);
            set_entries += u64::from(*proxies);
        }
        let name = &mut self.names[downstream];
        name.proxies += u64::from(declared > 0);
        name.upstreams += declared;
        name.most_upstreams = name.most_upstreams.max(declared);
        name.pairs += pairs;
        name.set_entries += set_entries;
        self.by_part[part as usize][Feature::Pairs] += pairs;
        self.by_part[part as usize][Feature::SetEntries] += set_entries;
    }

    pub fn of_part(&self, part: CatalogPart) -> Load {
        self.by_part[part as usize]
    }

    pub fn of_type(&self, record_type: RecordType) -> Load {
        let parts = self.by_part.iter().filter(|_| record_type == RecordType::REGISTER);
        parts.chain([&self.by_type[usize::from(record_type.0)]]).sum()
    }

    /// The whole load, with the idle server.
    pub fn total(&self) -> Load {
        self.by_type.iter().chain(&self.by_part).chain([&Load::only(Feature::Base, 1)]).sum()
    }

    pub fn downstreams(&self) -> impl Iterator<Item = Downstream<'_>> {
        self.names.iter().filter(|(_, name)| name.proxies > 0).map(|(id, name)| {
            let mut load = Load::only(Feature::Pairs, name.pairs);
            load[Feature::SetEntries] = name.set_entries;
            Downstream {
                scope: self.scopes.get(self.names.within(id)),
                name: self.names.name(id),
                proxies: name.proxies,
                most_upstreams: name.most_upstreams,
                is_uniform: name.upstreams == name.proxies.saturating_mul(name.most_upstreams),
                load,
            }
        })
    }
}
