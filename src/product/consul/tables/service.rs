//! The fields of a service instance and of a check, in the catalog and in federation states.

use super::common::{
    ACCESS_LOGS, ENVOY_EXTENSION, EXPOSE, LOCALITY, MODE, NAMESPACE, PARTITION, PROXY_SETTINGS,
    TRANSPARENT_PROXY,
};
use crate::{
    base::release::Version,
    schema::shape::{CREATED, Field, MODIFIED, SECRET, Shape, Shape::*, TEXTS, field},
};

pub(super) const SERVICE: Shape = Struct(&[
    field("Address", Text),
    field("Connect", Struct(&CONNECT)).since(1, 2, 0),
    CREATED,
    field("EnableTagOverride", Bool),
    field("ID", Text),
    field("Kind", Text).since(1, 2, 0).with_later_words(&[
        ("mesh-gateway", Version(1, 6, 0)),
        ("ingress-gateway", Version(1, 8, 0)),
        ("terminating-gateway", Version(1, 8, 0)),
        ("api-gateway", Version(1, 15, 0)),
    ]),
    field("Locality", LOCALITY).since(1, 16, 0),
    field("LocallyRegisteredAsSidecar", Bool).since(1, 3, 0).harmless().derived(),
    field("Meta", Labels).since(1, 0, 7),
    MODIFIED,
    field("PeerName", Text).since(1, 13, 0),
    field("Port", Int),
    field("Ports", List(&SERVICE_PORT)).since(1, 22, 0),
    field("Proxy", PROXY).since(1, 3, 0),
    field("ProxyDestination", Text).since(1, 2, 0).until(1, 6, 0),
    field("Service", Text),
    field("SocketPath", Text).since(1, 10, 0),
    field("TaggedAddresses", Map(&SERVICE_ADDRESS)).since(1, 6, 0),
    field("Tags", TEXTS),
    field("Weights", WEIGHTS).since(1, 2, 3),
    NAMESPACE,
    PARTITION,
]);

const SERVICE_PORT: Shape = Struct(&[field("Default", Bool), field("Name", Text), field("Port", Int)]);

const PROXY: Shape = Struct(&[
    field("AccessLogs", ACCESS_LOGS).since(1, 15, 0),
    field("Config", PROXY_SETTINGS),
    field("DestinationServiceID", Text),
    field("DestinationServiceName", Text),
    field("EnvoyExtensions", List(&ENVOY_EXTENSION)).since(1, 15, 0),
    field("Expose", EXPOSE).since(1, 6, 2),
    field("LocalServiceAddress", Text),
    field("LocalServicePort", Int),
    field("LocalServiceSocketPath", Text).since(1, 10, 0),
    field("MeshGateway", MODE).since(1, 6, 0),
    field("Mode", Text).since(1, 10, 0),
    field("MutualTLSMode", Text).since(1, 16, 0),
    field("TransparentProxy", TRANSPARENT_PROXY).since(1, 10, 0),
    field("Upstreams", List(&UPSTREAM)),
]);

const UPSTREAM: Shape = Struct(&[
    field("CentrallyConfigured", Bool).since(1, 10, 0).harmless(),
    field("Config", PROXY_SETTINGS),
    field("Datacenter", Text),
    field("DestinationName", Text),
    field("DestinationNamespace", Text),
    field("DestinationPartition", Text).since(1, 11, 0),
    field("DestinationPeer", Text).since(1, 13, 0),
    field("DestinationType", Text),
    field("IngressHosts", TEXTS).since(1, 8, 0),
    field("LocalBindAddress", Text),
    field("LocalBindPort", Int),
    field("LocalBindSocketMode", Text).since(1, 10, 0),
    field("LocalBindSocketPath", Text).since(1, 10, 0),
    field("MeshGateway", MODE).since(1, 6, 0),
]);

const SERVICE_ADDRESS: Shape = Struct(&[field("Address", Text), field("Port", Int)]);

const WEIGHTS: Shape = Struct(&[field("Passing", Int), field("Warning", Int)]);

/// This list is a static because a sidecar can have a sidecar.
static CONNECT: [Field; 4] = [
    field("Native", Bool),
    field("PeerMeta", PEERING_SERVICE_META).since(1, 13, 0),
    field("Proxy", MANAGED_PROXY).until(1, 6, 0),
    field("SidecarService", Struct(&SIDECAR)).since(1, 3, 0),
];

const PEERING_SERVICE_META: Shape =
    Struct(&[field("Protocol", Text), field("SNI", TEXTS), field("SpiffeID", TEXTS)]);

const MANAGED_PROXY: Shape = Struct(&[
    field("Command", List(&SECRET)),
    field("Config", PROXY_SETTINGS),
    field("ExecMode", Text),
    field("Upstreams", List(&UPSTREAM)).since(1, 3, 0),
]);

static SIDECAR: [Field; 21] = [
    field("Address", Text),
    field("Check", SIDECAR_CHECK),
    field("Checks", List(&SIDECAR_CHECK)),
    field("Connect", Struct(&CONNECT)),
    field("EnableTagOverride", Bool),
    field("ID", Text),
    field("Kind", Text),
    field("Locality", LOCALITY).since(1, 16, 0),
    field("Meta", Labels),
    field("Name", Text),
    field("Port", Int),
    field("Ports", List(&SERVICE_PORT)).since(1, 22, 0),
    field("Proxy", PROXY),
    field("ProxyDestination", Text).until(1, 6, 0),
    field("SocketPath", Text).since(1, 10, 0),
    field("TaggedAddresses", Map(&SERVICE_ADDRESS)).since(1, 6, 0),
    field("Tags", TEXTS),
    field("Token", SECRET),
    field("Weights", WEIGHTS),
    NAMESPACE,
    PARTITION,
];

const SIDECAR_CHECK: Shape = Struct(&[
    field("AliasNode", Text),
    field("AliasService", Text),
    field("Body", SECRET).since(1, 7, 0),
    field("CheckID", Text),
    field("DeregisterCriticalServiceAfter", Int),
    field("DisableRedirects", Bool).since(1, 11, 5).backported_to(&[Version(1, 9, 17), Version(1, 10, 10)]),
    field("DockerContainerID", Text),
    field("FailuresBeforeCritical", Int).since(1, 7, 0),
    field("FailuresBeforeWarning", Int).since(1, 11, 0),
    field("GRPC", Text),
    field("GRPCUseTLS", Bool),
    field("H2PING", Text).since(1, 10, 0),
    field("H2PingUseTLS", Bool).since(1, 11, 0),
    field("HTTP", SECRET),
    field("Header", Map(&List(&SECRET))),
    field("Interval", Int),
    field("Method", Text),
    field("Name", Text),
    field("Notes", SECRET),
    field("OSService", Text).since(1, 14, 0),
    field("OutputMaxSize", Int).since(1, 5, 2),
    field("ProxyGRPC", Text).since(1, 6, 2),
    field("ProxyHTTP", SECRET).since(1, 6, 2),
    field("ScriptArgs", List(&SECRET)),
    field("Shell", Text),
    field("Status", Text),
    field("SuccessBeforePassing", Int).since(1, 7, 0),
    field("TCP", Text),
    field("TCPUseTLS", Bool).since(1, 16, 2),
    field("TLSServerName", Text).since(1, 10, 0),
    field("TLSSkipVerify", Bool),
    field("TTL", Int),
    field("Timeout", Int),
    field("UDP", Text).since(1, 13, 0),
]);

pub(super) const CHECK: Shape = Struct(&[
    field("CheckID", Text),
    CREATED,
    field("Definition", CHECK_DEFINITION).since(1, 0, 1),
    field("ExposedPort", Int).since(1, 10, 0),
    field("Interval", Text).since(1, 10, 2).harmless(),
    MODIFIED,
    field("Name", Text),
    field("Node", Text),
    field("Notes", SECRET),
    field("Output", SECRET),
    field("PeerName", Text).since(1, 13, 0),
    field("ServiceID", Text),
    field("ServiceName", Text),
    field("ServiceTags", TEXTS),
    field("Status", Text),
    field("Timeout", Text).since(1, 10, 2).harmless(),
    field("Type", Text).since(1, 6, 2).harmless(),
    NAMESPACE,
    PARTITION,
]);

const CHECK_DEFINITION: Shape = Struct(&[
    field("AliasNode", Text).since(1, 6, 2),
    field("AliasService", Text).since(1, 6, 2),
    field("Body", SECRET).since(1, 7, 0),
    field("DeregisterCriticalServiceAfter", Int),
    field("DisableRedirects", Bool).since(1, 11, 5).backported_to(&[Version(1, 9, 17), Version(1, 10, 10)]),
    field("DockerContainerID", Text).since(1, 6, 2),
    field("GRPC", Text).since(1, 6, 2),
    field("GRPCUseTLS", Bool).since(1, 6, 2),
    field("H2PING", Text).since(1, 10, 0),
    field("H2PingUseTLS", Bool).since(1, 11, 0),
    field("HTTP", SECRET),
    field("Header", Map(&List(&SECRET))),
    field("Interval", Int),
    field("Method", Text),
    field("OSService", Text).since(1, 14, 0),
    field("OutputMaxSize", Uint).since(1, 5, 2).harmless(),
    field("ScriptArgs", List(&SECRET)).since(1, 6, 2),
    field("SessionName", Text).since(1, 21, 0),
    field("Shell", Text).since(1, 6, 2),
    field("TCP", Text),
    field("TCPUseTLS", Bool).since(1, 16, 2),
    field("TLSServerName", Text).since(1, 10, 0),
    field("TLSSkipVerify", Bool),
    field("TTL", Int).since(1, 6, 2),
    field("Timeout", Int),
    field("UDP", Text).since(1, 13, 0),
]);
