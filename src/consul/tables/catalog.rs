//! The catalog: nodes, services and checks, their coordinates, virtual IPs and prepared queries.

use super::{
    Body, Descriptor, Form, Key, RecordType, Reference, ReferenceForm, Required, RowIdentity, Support,
    feature::Feature,
    shape::{
        CREATED, EXPOSE, MESH_GATEWAY, MODIFIED, SECRET,
        Shape::{self, *},
        TEXTS,
    },
};
use crate::consul::versions;

impl RecordType {
    /// A node, a service instance or a check.
    pub const REGISTER: Self = Self(0);
    pub(crate) const COORDINATES: Self = Self(6);
    pub(crate) const QUERY: Self = Self(7);
    pub(crate) const VIRTUAL_IP: Self = Self(32);
    pub(crate) const FREE_VIRTUAL_IP: Self = Self(33);
}

pub(super) const DESCRIPTORS: &[Descriptor] = &[
    Descriptor {
        record_type: RecordType::REGISTER,
        name: "Register",
        support: Support::Versions(versions::RESTORES_REGISTER),
        order: Some(30),
        body: Body::Msgpack { shape: REGISTER, first_field: "Address" },
        identity: RowIdentity::FromView,
        index_row: None,
        counted_as: Feature::Services,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::COORDINATES,
        name: "CoordinateBatchUpdate",
        support: Support::Versions(versions::RESTORES_COORDINATES),
        order: Some(40),
        body: Body::Msgpack { shape: COORDINATES, first_field: "Coord" },
        identity: RowIdentity::FromView,
        index_row: Some("coordinates"),
        counted_as: Feature::Coordinates,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::QUERY,
        name: "PreparedQuery",
        support: Support::Versions(versions::RESTORES_QUERY),
        order: Some(150),
        body: Body::Msgpack { shape: QUERY, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "query", key: Key::Id },
        index_row: Some("prepared-queries"),
        counted_as: Feature::Queries,
        loss: "dropped",
        required: &[Required { field: "ID", form: Form::Uuid }],
        references: &[Reference { field: "Session", target: RecordType::SESSION, form: ReferenceForm::Id }],
    },
    Descriptor {
        record_type: RecordType::VIRTUAL_IP,
        name: "ServiceVirtualIP",
        support: Support::Versions(versions::RESTORES_VIRTUAL_IP),
        order: Some(10),
        body: Body::Msgpack { shape: VIRTUAL_IP, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "virtual-ip", key: Key::VirtualIpOwner },
        index_row: Some("service-virtual-ips"),
        counted_as: Feature::OtherRecords,
        loss: "dropped; services lose their virtual IPs",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::FREE_VIRTUAL_IP,
        name: "FreeVirtualIP",
        support: Support::Versions(versions::RESTORES_FREE_VIRTUAL_IP),
        order: Some(20),
        body: Body::Msgpack { shape: FREE_VIRTUAL_IP, first_field: "IP" },
        identity: RowIdentity::Keyed { kind: "free-virtual-ip", key: Key::IsCounter },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; services lose their virtual IPs",
        required: &[],
        references: &[],
    },
];

const UPSTREAM: Shape = Struct(&[
    ("CentrallyConfigured", Bool),
    ("Config", Settings),
    ("Datacenter", Text),
    ("DestinationName", Text),
    ("DestinationNamespace", Text),
    ("DestinationPartition", Text),
    ("DestinationPeer", Text),
    ("DestinationType", Text),
    ("IngressHosts", TEXTS),
    ("LocalBindAddress", Text),
    ("LocalBindPort", Int),
    ("LocalBindSocketMode", Text),
    ("LocalBindSocketPath", Text),
    MESH_GATEWAY,
]);

const PROXY: Shape = Struct(&[
    ("Config", Settings),
    ("DestinationServiceID", Text),
    ("DestinationServiceName", Text),
    EXPOSE,
    ("LocalServiceAddress", Text),
    ("LocalServicePort", Int),
    ("LocalServiceSocketPath", Text),
    MESH_GATEWAY,
    ("Mode", Text),
    ("MutualTLSMode", Text),
    ("TransparentProxy", Struct(&[("DialedDirectly", Bool), ("OutboundListenerPort", Int)])),
    ("Upstreams", List(&UPSTREAM)),
]);

pub(super) const SERVICE: Shape = Struct(&[
    ("Address", Text),
    ("Connect", Struct(&[("Native", Bool), ("SidecarService", Settings)])),
    CREATED,
    ("EnableTagOverride", Bool),
    ("ID", Text),
    ("Kind", Text),
    ("LocallyRegisteredAsSidecar", Bool),
    ("Meta", Labels),
    MODIFIED,
    ("PeerName", Text),
    ("Port", Int),
    ("Proxy", PROXY),
    ("Service", Text),
    ("SocketPath", Text),
    ("TaggedAddresses", Map(&Struct(&[("Address", Text), ("Port", Int)]))),
    ("Tags", TEXTS),
    ("Weights", Struct(&[("Passing", Int), ("Warning", Int)])),
]);

const DEFINITION: Shape = Struct(&[
    ("AliasNode", Text),
    ("AliasService", Text),
    ("Body", SECRET),
    ("DeregisterCriticalServiceAfter", Int),
    ("DisableRedirects", Bool),
    ("DockerContainerID", Text),
    ("GRPC", Text),
    ("GRPCUseTLS", Bool),
    ("H2PING", Text),
    ("H2PingUseTLS", Bool),
    ("HTTP", SECRET),
    ("Header", Map(&List(&SECRET))),
    ("Interval", Int),
    ("Method", Text),
    ("OSService", Text),
    ("OutputMaxSize", Uint),
    ("ScriptArgs", List(&SECRET)),
    ("SessionName", Text),
    ("Shell", Text),
    ("TCP", Text),
    ("TCPUseTLS", Bool),
    ("TLSServerName", Text),
    ("TLSSkipVerify", Bool),
    ("TTL", Int),
    ("Timeout", Int),
    ("UDP", Text),
]);

pub(super) const CHECK: Shape = Struct(&[
    ("CheckID", Text),
    CREATED,
    ("Definition", DEFINITION),
    ("ExposedPort", Int),
    ("Interval", Text),
    MODIFIED,
    ("Name", Text),
    ("Node", Text),
    ("Notes", SECRET),
    ("Output", SECRET),
    ("PeerName", Text),
    ("ServiceID", Text),
    ("ServiceName", Text),
    ("ServiceTags", TEXTS),
    ("Status", Text),
    ("Timeout", Text),
    ("Type", Text),
]);

const REGISTER: Shape = Struct(&[
    ("Address", Text),
    ("Check", CHECK),
    ("Checks", List(&CHECK)),
    CREATED,
    ("Datacenter", Text),
    ("ID", Text),
    MODIFIED,
    ("Node", Text),
    ("NodeMeta", Labels),
    ("PeerName", Text),
    ("Service", SERVICE),
    ("SkipNodeUpdate", Bool),
    ("TaggedAddresses", Map(&Text)),
    ("Token", SECRET),
]);

const COORD: Shape =
    Struct(&[("Adjustment", Float), ("Error", Float), ("Height", Float), ("Vec", List(&Float))]);

const QUERY_SERVICE: Shape = Struct(&[
    ("Connect", Bool),
    ("Failover", Struct(&[("Datacenters", TEXTS), ("NearestN", Int)])),
    ("IgnoreCheckIDs", TEXTS),
    ("Near", Text),
    ("NodeMeta", Labels),
    ("OnlyPassing", Bool),
    ("Service", Text),
    ("ServiceMeta", Labels),
    ("Tags", TEXTS),
]);

const COORDINATES: Shape = List(&Struct(&[("Coord", COORD), ("Node", Text), ("Segment", Text)]));

const QUERY: Shape = Struct(&[
    CREATED,
    ("DNS", Struct(&[("TTL", Text)])),
    ("ID", Text),
    MODIFIED,
    ("Name", Text),
    ("Service", QUERY_SERVICE),
    ("Session", SessionId),
    ("Token", SECRET),
    ("Template", Struct(&[("Regexp", Text), ("RemoveEmptyTags", Bool), ("Type", Text)])),
]);

const VIRTUAL_IP: Shape = Struct(&[CREATED, ("IP", Ip), ("ManualIPs", TEXTS), MODIFIED]);

const FREE_VIRTUAL_IP: Shape = Struct(&[("IP", Ip), ("IsCounter", Bool)]);
