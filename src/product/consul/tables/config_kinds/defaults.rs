//! Defaults for services, proxies and the whole mesh, and what is shared with peers.

use super::ConfigKind;
use crate::{
    base::release::Version,
    product::consul::{
        tables::common::{
            ACCESS_LOGS, ENTRY_HASH, ENTRY_META, ENVOY_EXTENSION, EXPOSE, MODE, NAMESPACE, PARTITION,
            PASSIVE_HEALTH_CHECK, PROXY_SETTINGS, RESOLVER_FAILOVER_POLICY, TRANSPARENT_PROXY,
        },
        versions,
    },
    schema::shape::{CREATED, MODIFIED, SECRET, Shape, Shape::*, TEXTS, field},
};

pub(super) const KINDS: &[ConfigKind] = &[
    ConfigKind {
        name: "service-defaults",
        versions: versions::HAS_DEFAULTS_ENTRIES,
        needs_enterprise: false,
        shape: SERVICE_DEFAULTS,
    },
    ConfigKind {
        name: "proxy-defaults",
        versions: versions::HAS_DEFAULTS_ENTRIES,
        needs_enterprise: false,
        shape: PROXY_DEFAULTS,
    },
    ConfigKind { name: "mesh", versions: versions::HAS_MESH_ENTRY, needs_enterprise: false, shape: MESH },
    ConfigKind {
        name: "exported-services",
        versions: versions::HAS_EXPORTED_SERVICES,
        needs_enterprise: false,
        shape: EXPORTED_SERVICES,
    },
    ConfigKind {
        name: "sameness-group",
        versions: versions::HAS_SAMENESS_GROUPS,
        needs_enterprise: true,
        shape: SAMENESS_GROUP,
    },
    ConfigKind {
        name: "control-plane-request-limit",
        versions: versions::HAS_REQUEST_LIMITS,
        needs_enterprise: true,
        shape: REQUEST_LIMIT,
    },
];

const SERVICE_DEFAULTS: Shape = Struct(&[
    field("BalanceInboundConnections", Text).since(1, 14, 0),
    CREATED,
    field("Destination", DESTINATION).since(1, 13, 0),
    field("EnvoyExtensions", List(&ENVOY_EXTENSION)).since(1, 15, 0),
    field("Expose", EXPOSE).since(1, 6, 2),
    field("ExternalSNI", Text).since(1, 6, 0),
    ENTRY_HASH,
    field("Kind", Text),
    field("LocalConnectTimeoutMs", Int).since(1, 13, 2),
    field("LocalRequestTimeoutMs", Int).since(1, 13, 2),
    field("MaxInboundConnections", Int).since(1, 13, 0),
    field("MaxRequestHeadersKB", Uint32).since(1, 21, 5),
    field("MeshGateway", MODE).since(1, 6, 0),
    ENTRY_META,
    field("Mode", Text).since(1, 10, 0),
    MODIFIED,
    field("MutualTLSMode", Text).since(1, 16, 0),
    field("Name", Text),
    field("Protocol", Text),
    field("RateLimits", RATE_LIMITS).since(1, 17, 0),
    field("TransparentProxy", TRANSPARENT_PROXY).since(1, 10, 0),
    field("UpstreamConfig", UPSTREAM_SETTINGS).since(1, 10, 0),
    NAMESPACE,
    PARTITION,
]);

const DESTINATION: Shape = Struct(&[field("Addresses", TEXTS), field("Port", Int)]);

const RATE_LIMITS: Shape = Struct(&[field("InstanceLevel", INSTANCE_LEVEL_RATE_LIMITS)]);

const INSTANCE_LEVEL_RATE_LIMITS: Shape = Struct(&[
    field("RequestsMaxBurst", Int),
    field("RequestsPerSecond", Int),
    field("Routes", List(&INSTANCE_LEVEL_ROUTE_RATE_LIMITS)),
]);

const INSTANCE_LEVEL_ROUTE_RATE_LIMITS: Shape = Struct(&[
    field("PathExact", Text),
    field("PathPrefix", Text),
    field("PathRegex", Text),
    field("RequestsMaxBurst", Int),
    field("RequestsPerSecond", Int),
]);

const UPSTREAM_SETTINGS: Shape =
    Struct(&[field("Defaults", UPSTREAM_SETTING), field("Overrides", List(&UPSTREAM_SETTING))]);

const UPSTREAM_SETTING: Shape = Struct(&[
    field("BalanceOutboundConnections", Text).since(1, 14, 0),
    field("ConnectTimeoutMs", Int),
    field("EnvoyClusterJSON", SECRET),
    field("EnvoyListenerJSON", SECRET),
    field("Limits", UPSTREAM_LIMITS),
    field("MeshGateway", MODE),
    field("Name", Text),
    field("PassiveHealthCheck", PASSIVE_HEALTH_CHECK),
    field("Peer", Text).since(1, 15, 0),
    field("Protocol", Text),
    NAMESPACE,
    PARTITION,
]);

const UPSTREAM_LIMITS: Shape = Struct(&[
    field("MaxConcurrentRequests", Int),
    field("MaxConnections", Int),
    field("MaxPendingRequests", Int),
]);

const PROXY_DEFAULTS: Shape = Struct(&[
    field("AccessLogs", ACCESS_LOGS).since(1, 15, 0),
    field("Config", PROXY_SETTINGS),
    CREATED,
    field("EnvoyExtensions", List(&ENVOY_EXTENSION)).since(1, 15, 0),
    field("Expose", EXPOSE).since(1, 6, 2),
    field("FailoverPolicy", RESOLVER_FAILOVER_POLICY).since(1, 16, 0),
    ENTRY_HASH,
    field("Kind", Text),
    field("MeshGateway", MODE).since(1, 6, 0),
    ENTRY_META,
    field("Mode", Text).since(1, 10, 0),
    MODIFIED,
    field("MutualTLSMode", Text).since(1, 16, 0),
    field("Name", Text),
    field("PrioritizeByLocality", MODE).since(1, 16, 0),
    field("Protocol", Text)
        .since(1, 17, 1)
        .backported_to(&[Version(1, 15, 8), Version(1, 16, 4)])
        .harmless()
        .derived(),
    field("TransparentProxy", TRANSPARENT_PROXY).since(1, 10, 0),
    NAMESPACE,
    PARTITION,
]);

const MESH: Shape = Struct(&[
    field("AllowEnablingPermissiveMutualTLS", Bool).since(1, 16, 0),
    CREATED,
    field("HTTP", MESH_HTTP).since(1, 12, 1),
    ENTRY_HASH,
    field("Meta", Labels),
    MODIFIED,
    field("Peering", MESH_PEERING).since(1, 14, 0),
    field("TLS", MESH_TLS).since(1, 12, 0),
    field("TransparentProxy", MESH_TRANSPARENT_PROXY),
    field("ValidateClusters", Bool).since(1, 19, 2),
    NAMESPACE,
    PARTITION,
]);

const MESH_HTTP: Shape = Struct(&[
    field("Incoming", MESH_DIRECTIONAL_HTTP).since(1, 20, 1),
    field("SanitizeXForwardedClientCert", Bool),
]);

const MESH_DIRECTIONAL_HTTP: Shape = Struct(&[field("RequestNormalization", REQUEST_NORMALIZATION)]);

const REQUEST_NORMALIZATION: Shape = Struct(&[
    field("HeadersWithUnderscoresAction", Text),
    field("InsecureDisablePathNormalization", Bool),
    field("MergeSlashes", Bool),
    field("PathWithEscapedSlashesAction", Text),
]);

const MESH_PEERING: Shape = Struct(&[field("PeerThroughMeshGateways", Bool)]);

const MESH_TLS: Shape =
    Struct(&[field("Incoming", MESH_DIRECTIONAL_TLS), field("Outgoing", MESH_DIRECTIONAL_TLS)]);

const MESH_DIRECTIONAL_TLS: Shape =
    Struct(&[field("CipherSuites", TEXTS), field("TLSMaxVersion", Text), field("TLSMinVersion", Text)]);

const MESH_TRANSPARENT_PROXY: Shape = Struct(&[field("MeshDestinationsOnly", Bool)]);

const EXPORTED_SERVICES: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    field("Services", List(&EXPORTED_SERVICE)),
    NAMESPACE,
    PARTITION,
]);

const EXPORTED_SERVICE: Shape =
    Struct(&[field("Consumers", List(&SERVICE_CONSUMER)), field("Name", Text), field("Namespace", Text)]);

const SERVICE_CONSUMER: Shape = Struct(&[
    field("Partition", Text),
    field("Peer", Text).since(1, 14, 0),
    field("PeerName", Text).since(1, 13, 0).until(1, 14, 0),
    field("SamenessGroup", Text).since(1, 16, 0),
]);

const SAMENESS_GROUP: Shape = Struct(&[
    CREATED,
    field("DefaultForFailover", Bool),
    ENTRY_HASH,
    field("IncludeLocal", Bool),
    field("Members", List(&SAMENESS_GROUP_MEMBER)),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    NAMESPACE,
    PARTITION,
]);

const SAMENESS_GROUP_MEMBER: Shape = Struct(&[field("Partition", Text), field("Peer", Text)]);

/// The shape of a request limit has only the fields that every entry has. The rest is defined in Consul
/// Enterprise alone.
const REQUEST_LIMIT: Shape = Struct(&[
    CREATED,
    ENTRY_HASH,
    field("Kind", Text),
    field("Meta", Labels),
    MODIFIED,
    field("Name", Text),
    NAMESPACE,
    PARTITION,
]);
