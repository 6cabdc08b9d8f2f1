//! A job's services, with their checks and their place in Consul's mesh.

use super::{
    integers::UINT16,
    resources::{LOG_CONFIG, RESOURCES, VOLUME_MOUNT, WORKLOAD_IDENTITY},
};
use crate::schema::shape::{SECRET, Shape, Shape::*, TEXTS, field};

const CHECK_RESTART: Shape =
    Struct(&[field("Grace", Int), field("IgnoreWarnings", Bool), field("Limit", Int)]);

const SERVICE_CHECK: Shape = Struct(&[
    field("AddressMode", Text),
    field("Args", List(&SECRET)),
    field("Body", SECRET),
    field("CheckRestart", CHECK_RESTART),
    field("Command", Text),
    field("Expose", Bool),
    field("FailuresBeforeCritical", Int),
    field("FailuresBeforeWarning", Int),
    field("GRPCService", Text),
    field("GRPCUseTLS", Bool),
    field("Header", Map(&List(&SECRET))),
    field("InitialStatus", Text),
    field("Interval", Int),
    field("Method", Text),
    field("Name", Text),
    field("Notes", Text),
    field("OnUpdate", Text),
    field("Path", Text),
    field("PortLabel", Text),
    field("Protocol", Text),
    field("SuccessBeforePassing", Int),
    field("TLSServerName", Text),
    field("TLSSkipVerify", Bool),
    field("TaskName", Text),
    field("Timeout", Int),
    field("Type", Text),
]);

const CONSUL_MESH_GATEWAY: Shape = Struct(&[field("Mode", Text)]);

const CONSUL_UPSTREAM: Shape = Struct(&[
    field("Config", Settings(&[])),
    field("Datacenter", Text),
    field("DestinationName", Text),
    field("DestinationNamespace", Text),
    field("DestinationPartition", Text),
    field("DestinationPeer", Text),
    field("DestinationType", Text),
    field("LocalBindAddress", Text),
    field("LocalBindPort", Int),
    field("LocalBindSocketMode", Text),
    field("LocalBindSocketPath", Text),
    field("MeshGateway", CONSUL_MESH_GATEWAY),
]);

const CONSUL_EXPOSE_PATH: Shape = Struct(&[
    field("ListenerPort", Text),
    field("LocalPathPort", Int),
    field("Path", Text),
    field("Protocol", Text),
]);

const CONSUL_EXPOSE_CONFIG: Shape = Struct(&[field("Paths", List(&CONSUL_EXPOSE_PATH))]);

const CONSUL_TRANSPARENT_PROXY: Shape = Struct(&[
    field("ExcludeInboundPorts", TEXTS),
    field("ExcludeOutboundCIDRs", TEXTS),
    field("ExcludeOutboundPorts", List(&UINT16)),
    field("ExcludeUIDs", TEXTS),
    field("NoDNS", Bool),
    field("OutboundPort", UINT16),
    field("UID", Text),
]);

const CONSUL_PROXY: Shape = Struct(&[
    field("Config", Settings(&[])),
    field("Expose", CONSUL_EXPOSE_CONFIG),
    field("LocalServiceAddress", Text),
    field("LocalServicePort", Int),
    field("TransparentProxy", CONSUL_TRANSPARENT_PROXY),
    field("Upstreams", List(&CONSUL_UPSTREAM)),
]);

const CONSUL_SIDECAR_SERVICE: Shape = Struct(&[
    field("DisableDefaultTCPCheck", Bool),
    field("Meta", Map(&SECRET)),
    field("Port", Text),
    field("Proxy", CONSUL_PROXY),
    field("Tags", TEXTS),
]);

const SIDECAR_TASK: Shape = Struct(&[
    field("Config", Settings(&[])),
    field("Driver", Text),
    field("Env", Map(&SECRET)),
    field("Identities", List(&WORKLOAD_IDENTITY)),
    field("KillSignal", Text),
    field("KillTimeout", Int),
    field("LogConfig", LOG_CONFIG),
    field("Meta", Map(&SECRET)),
    field("Name", Text),
    field("Resources", RESOURCES),
    field("ShutdownDelay", Int),
    field("User", Text),
    field("VolumeMounts", List(&VOLUME_MOUNT)),
]);

const CONSUL_GATEWAY_BIND_ADDRESS: Shape = Struct(&[field("Address", Text), field("Port", Int)]);

const CONSUL_GATEWAY_PROXY: Shape = Struct(&[
    field("Config", Settings(&[])),
    field("ConnectTimeout", Int),
    field("EnvoyDNSDiscoveryType", Text),
    field("EnvoyGatewayBindAddresses", Map(&CONSUL_GATEWAY_BIND_ADDRESS)),
    field("EnvoyGatewayBindTaggedAddresses", Bool),
    field("EnvoyGatewayNoDefaultBind", Bool),
]);

const CONSUL_GATEWAY_TLSSDS_CONFIG: Shape =
    Struct(&[field("CertResource", Text), field("ClusterName", Text)]);

const CONSUL_GATEWAY_TLS_CONFIG: Shape = Struct(&[
    field("CipherSuites", TEXTS),
    field("Enabled", Bool),
    field("SDS", CONSUL_GATEWAY_TLSSDS_CONFIG),
    field("TLSMaxVersion", Text),
    field("TLSMinVersion", Text),
]);

const CONSUL_HTTP_HEADER_MODIFIERS: Shape =
    Struct(&[field("Add", Labels), field("Remove", TEXTS), field("Set", Labels)]);

const CONSUL_INGRESS_SERVICE: Shape = Struct(&[
    field("Hosts", TEXTS),
    field("MaxConcurrentRequests", Uint32),
    field("MaxConnections", Uint32),
    field("MaxPendingRequests", Uint32),
    field("Name", Text),
    field("RequestHeaders", CONSUL_HTTP_HEADER_MODIFIERS),
    field("ResponseHeaders", CONSUL_HTTP_HEADER_MODIFIERS),
    field("TLS", CONSUL_GATEWAY_TLS_CONFIG),
]);

const CONSUL_INGRESS_LISTENER: Shape =
    Struct(&[field("Port", Int), field("Protocol", Text), field("Services", List(&CONSUL_INGRESS_SERVICE))]);

const CONSUL_INGRESS_CONFIG_ENTRY: Shape =
    Struct(&[field("Listeners", List(&CONSUL_INGRESS_LISTENER)), field("TLS", CONSUL_GATEWAY_TLS_CONFIG)]);

const CONSUL_LINKED_SERVICE: Shape = Struct(&[
    field("CAFile", Text),
    field("CertFile", Text),
    field("KeyFile", Text),
    field("Name", Text),
    field("SNI", Text),
]);

const CONSUL_TERMINATING_CONFIG_ENTRY: Shape = Struct(&[field("Services", List(&CONSUL_LINKED_SERVICE))]);

const CONSUL_MESH_CONFIG_ENTRY: Shape = Struct(&[]);

const CONSUL_GATEWAY: Shape = Struct(&[
    field("Ingress", CONSUL_INGRESS_CONFIG_ENTRY),
    field("Mesh", CONSUL_MESH_CONFIG_ENTRY),
    field("Proxy", CONSUL_GATEWAY_PROXY),
    field("Terminating", CONSUL_TERMINATING_CONFIG_ENTRY),
]);

const CONSUL_CONNECT: Shape = Struct(&[
    field("Gateway", CONSUL_GATEWAY),
    field("Native", Bool),
    field("SidecarService", CONSUL_SIDECAR_SERVICE),
    field("SidecarTask", SIDECAR_TASK),
]);

const SERVICE_WEIGHTS: Shape = Struct(&[field("Passing", Int), field("Warning", Int)]);

pub(super) const SERVICE: Shape = Struct(&[
    field("Address", Text),
    field("AddressMode", Text),
    field("CanaryMeta", Map(&SECRET)),
    field("CanaryTags", TEXTS),
    field("Checks", ListWithoutNil(&SERVICE_CHECK)),
    field("Cluster", Text),
    field("Connect", CONSUL_CONNECT),
    field("EnableTagOverride", Bool),
    field("Identity", WORKLOAD_IDENTITY),
    field("Kind", Text),
    field("Meta", Map(&SECRET)),
    field("Name", Text),
    field("Namespace", Text),
    field("OnUpdate", Text),
    field("PortLabel", Text),
    field("Provider", Text),
    field("TaggedAddresses", Labels),
    field("Tags", TEXTS),
    field("TaskName", Text),
    field("Weights", SERVICE_WEIGHTS),
]);
