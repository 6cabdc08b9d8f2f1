//! Where config entries and intentions name services.

use serde_json::Value as Json;

use super::texts::{items_of, text_of};
use crate::base::{
    names::{Scope, same_name, unless_default},
    text::Text,
};

const WILDCARD: &[u8] = b"*";
/// The field in which a route names its API gateways.
pub(super) const PARENTS: &str = "Parents.Name";

/// Each kind's fields that hold the name of a service. `*` stands for every value of a map.
const NAMING_FIELDS: [(&str, &str); 20] = [
    ("api-gateway", "Name"),
    ("exported-services", "Services.Name"),
    ("http-route", PARENTS),
    ("http-route", "Rules.Services.Name"),
    ("ingress-gateway", "Name"),
    ("ingress-gateway", "Listeners.Services.Name"),
    ("service-defaults", "Name"),
    ("service-defaults", "UpstreamConfig.Overrides.Name"),
    ("service-resolver", "Name"),
    ("service-resolver", "Redirect.Service"),
    ("service-resolver", "Failover.*.Service"),
    ("service-resolver", "Failover.*.Targets.Service"),
    ("service-router", "Name"),
    ("service-router", "Routes.Destination.Service"),
    ("service-splitter", "Name"),
    ("service-splitter", "Splits.Service"),
    ("tcp-route", PARENTS),
    ("tcp-route", "Services.Name"),
    ("terminating-gateway", "Name"),
    ("terminating-gateway", "Services.Name"),
];

/// A name with its scope, as one record names something else. A wildcard may stand for the name or the
/// namespace.
#[derive(Clone, Default)]
pub(crate) struct ServiceMention {
    pub name: Text,
    partition: Text,
    peer: Text,
    namespace: Text,
    /// The datacenter, which is empty for the one that the record is in.
    pub datacenter: Text,
}

impl ServiceMention {
    pub fn new(scope: Scope<'_>, name: &[u8]) -> Self {
        Self {
            name: name.into(),
            partition: scope.partition.into(),
            peer: scope.peer.into(),
            namespace: scope.namespace.into(),
            datacenter: Text::default(),
        }
    }

    /// The name under `key` in a map, which may have the parts of a scope other than `own` beside it.
    pub fn read(map: &Json, key: &str, own: Scope<'_>) -> Self {
        let mut reference = Self::new(own, &text_of(&map[key]).0);
        reference.set_scope(map, ["Partition", "Peer", "Namespace"]);
        reference.datacenter = text_of(&map["Datacenter"]);
        reference
    }

    fn set_scope(&mut self, map: &Json, [partition, peer, namespace]: [&str; 3]) {
        self.peer = text_of(&map[peer]);
        for (part, key) in [(&mut self.partition, partition), (&mut self.namespace, namespace)] {
            let given = text_of(&map[key]);
            if !given.0.is_empty() {
                *part = unless_default(&given.0).into();
            }
        }
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { partition: &self.partition.0, peer: &self.peer.0, namespace: &self.namespace.0 }
    }

    pub fn label(&self) -> Text {
        self.scope().label(&self.name.0)
    }

    pub fn is_wildcard(&self) -> bool {
        self.name.0 == WILDCARD
    }

    pub fn reaches(&self, scope: Scope<'_>) -> bool {
        same_name(&self.partition.0, scope.partition)
            && same_name(&self.peer.0, scope.peer)
            && (self.namespace.0 == WILDCARD || same_name(&self.namespace.0, scope.namespace))
    }

    pub fn covers(&self, scope: Scope<'_>, name: &[u8]) -> bool {
        (self.is_wildcard() || same_name(&self.name.0, name)) && self.reaches(scope)
    }
}

/// One field of a config entry, with the services that it names.
pub(super) struct NamingField {
    pub kind: &'static str,
    pub entry: Text,
    pub field: &'static str,
    pub services: Vec<ServiceMention>,
}

impl NamingField {
    /// Whether it makes a gateway lead to its services.
    pub fn is_gateway_link(&self) -> bool {
        (self.kind.ends_with("-gateway") || self.is_of_route()) && !["Name", PARENTS].contains(&self.field)
    }

    pub fn is_of_route(&self) -> bool {
        self.kind.ends_with("-route")
    }
}

fn collect(value: &Json, path: &str, own: Scope<'_>, found: &mut Vec<ServiceMention>) {
    match (value, path.split_once('.')) {
        (Json::Array(items), _) => {
            for item in items {
                collect(item, path, own, found);
            }
        }
        (Json::Object(map), Some(("*", rest))) => {
            for item in map.values() {
                collect(item, rest, own, found);
            }
        }
        (Json::Object(_), Some((key, rest))) => collect(&value[key], rest, own, found),
        (Json::Object(_), None) => found.push(ServiceMention::read(value, path, own)),
        _ => {}
    }
}

/// `entry` is the decoded entry, without the request around it.
pub(super) fn naming_fields(kind: &[u8], entry: &Json, scope: Scope<'_>) -> Vec<NamingField> {
    let mut fields = Vec::new();
    for (kind, field) in NAMING_FIELDS.into_iter().filter(|(known, _)| known.as_bytes() == kind) {
        let mut services = Vec::new();
        collect(entry, field, scope, &mut services);
        services.retain(|service| !service.name.0.is_empty());
        if !services.is_empty() {
            let entry = scope.label(&text_of(&entry["Name"]).0);
            fields.push(NamingField { kind, entry, field, services });
        }
    }
    fields
}

pub(super) struct Intention {
    pub source: ServiceMention,
    pub destination: ServiceMention,
    pub action: Text,
    pub http_rules: usize,
    pub jwt_providers: Vec<Text>,
    pub precedence: u64,
}

impl Intention {
    /// `fields` are those of the source, and `whole` is the record around them.
    fn new(source: ServiceMention, destination: ServiceMention, fields: &Json, whole: &Json) -> Self {
        let mut jwt_providers = Vec::new();
        for part in [whole].into_iter().chain(items_of(&fields["Permissions"])) {
            jwt_providers.extend(
                items_of(&part["JWT"]["Providers"]).iter().map(|provider| text_of(&provider["Name"])),
            );
        }
        jwt_providers.sort();
        jwt_providers.dedup();
        Self {
            source,
            destination,
            action: text_of(&fields["Action"]),
            http_rules: items_of(&fields["Permissions"]).len(),
            jwt_providers,
            precedence: fields["Precedence"].as_u64().unwrap_or(0),
        }
    }

    /// Reads an intention from a record of its own, as before 1.9.
    pub fn of_record(record: &Json) -> Self {
        let mut source = ServiceMention::read(record, "SourceName", Scope::default());
        source.set_scope(record, ["SourcePartition", "SourcePeer", "SourceNS"]);
        let mut destination = ServiceMention::read(record, "DestinationName", Scope::default());
        destination.set_scope(record, ["DestinationPartition", "DestinationPeer", "DestinationNS"]);
        Self::new(source, destination, record, record)
    }

    pub fn of_entry(entry: &Json, scope: Scope<'_>) -> Vec<Self> {
        let destination = ServiceMention::read(entry, "Name", scope);
        let of_source = |source| {
            Self::new(ServiceMention::read(source, "Name", scope), destination.clone(), source, entry)
        };
        items_of(&entry["Sources"]).iter().map(of_source).collect()
    }
}
