//! Structs that the catalog and the config entries share.

use crate::{
    base::release::Version,
    schema::shape::{Field, SECRET, Shape, Shape::*, TEXTS, enterprise, field},
};

pub(super) const LOCALITY: Shape = Struct(&[field("Region", Text), field("Zone", Text)]);

pub(super) const MODE: Shape = Struct(&[field("Mode", Text)]);

pub(super) const EXPOSE: Shape = Struct(&[field("Checks", Bool), field("Paths", List(&EXPOSE_PATH))]);

const EXPOSE_PATH: Shape = Struct(&[
    field("ListenerPort", Int),
    field("LocalPathPort", Int),
    field("ParsedFromCheck", Bool),
    field("Path", Text),
    field("Protocol", Text),
]);

pub(super) const TRANSPARENT_PROXY: Shape =
    Struct(&[field("DialedDirectly", Bool), field("OutboundListenerPort", Int)]);

pub(super) const ENVOY_EXTENSION: Shape = Struct(&[
    field("Arguments", Settings(&["Name"])),
    field("ConsulVersion", Text).since(1, 16, 0),
    field("EnvoyVersion", Text).since(1, 16, 0),
    field("Name", Text).with_later_words(&[
        ("builtin/ext-authz", Version(1, 16, 0)),
        ("builtin/property-override", Version(1, 16, 0)),
        ("builtin/wasm", Version(1, 16, 0)),
        ("builtin/otel-access-logging", Version(1, 17, 0)),
    ]),
    field("Required", Bool),
]);

pub(super) const ACCESS_LOGS: Shape = Struct(&[
    field("DisableListenerLogs", Bool),
    field("Enabled", Bool),
    field("JSONFormat", Text),
    field("Path", Text),
    field("TextFormat", Text),
    field("Type", Text),
]);

pub(super) const HTTP_HEADER_MODIFIERS: Shape =
    Struct(&[field("Add", Map(&SECRET)), field("Remove", TEXTS), field("Set", Map(&SECRET))]);

pub(super) const PASSIVE_HEALTH_CHECK: Shape = Struct(&[
    field("BaseEjectionTime", Int).since(1, 15, 3).backported_to(&[Version(1, 14, 7)]),
    field("EnforcingConsecutive5xx", Uint32).since(1, 13, 2).backported_to(&[Version(1, 12, 5)]),
    field("Interval", Int),
    field("MaxEjectionPercent", Uint32).since(1, 15, 3).backported_to(&[Version(1, 14, 7)]),
    field("MaxFailures", Uint32),
]);

pub(super) const RESOLVER_FAILOVER_POLICY: Shape = Struct(&[field("Mode", Text), field("Regions", TEXTS)]);

pub(crate) const NAMESPACE: Field = enterprise("Namespace", Text).since(1, 7, 0);

pub(crate) const PARTITION: Field = enterprise("Partition", Text).since(1, 11, 0);

pub(crate) const ENTRY_META: Field = field("Meta", Labels).since(1, 8, 4);

pub(crate) const ENTRY_HASH: Field = field("Hash", Uint)
    .since(1, 17, 1)
    .backported_to(&[Version(1, 15, 8), Version(1, 16, 4)])
    .harmless()
    .derived();

pub(super) const PROXY_SETTINGS: Shape = Settings(&["Name", "envoy_prometheus_bind_addr", "protocol"]);

/// The metadata that stays in a file to share: what a registrar sets, and holds a name. On the operator's
/// own screen, only the metadata that sounds secret is masked.
pub(crate) fn is_public_label(key: &[u8]) -> bool {
    let of_pods = ["pod-name", "pod-uid", "k8s-namespace", "k8s-service-name"];
    let of_any = ["managed-by", "synthetic-node", "external-source"];
    of_pods.iter().chain(&of_any).any(|known| known.as_bytes() == key)
        || key.starts_with(b"external-k8s-")
        || key.starts_with(b"consul-")
}

/// The same for a server's own service, whose metadata tells its version.
pub(crate) fn is_public_server_label(key: &[u8]) -> bool {
    is_public_label(key)
        || matches!(key, b"version" | b"non_voter" | b"read_replica")
        || ["raft_", "serf_", "grpc_"].iter().any(|prefix| key.starts_with(prefix.as_bytes()))
}
