//! The catalog: nodes, services and checks, their coordinates, virtual IPs and prepared queries.

use super::{
    Body, Descriptor, RecordType, Reference, ReferenceForm, RowIdentity, RowKey, Support,
    common::{LOCALITY, NAMESPACE, PARTITION},
    service::{CHECK, SERVICE},
};
use crate::{
    memory::feature::Feature,
    product::consul::versions,
    schema::shape::{CREATED, MODIFIED, Required, RequiredForm, SECRET, Shape, Shape::*, TEXTS, field},
};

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
        applied_by: Support::Versions(versions::RESTORES_REGISTER),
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
        applied_by: Support::Versions(versions::RESTORES_COORDINATES),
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
        applied_by: Support::Versions(versions::RESTORES_QUERY),
        order: Some(150),
        body: Body::Msgpack { shape: QUERY, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "query", key: RowKey::Id },
        index_row: Some("prepared-queries"),
        counted_as: Feature::Queries,
        loss: "dropped",
        required: &[Required { field: "ID", form: RequiredForm::Uuid }],
        references: &[Reference { field: "Session", target: RecordType::SESSION, form: ReferenceForm::Id }],
    },
    Descriptor {
        record_type: RecordType::VIRTUAL_IP,
        name: "ServiceVirtualIP",
        support: Support::Versions(versions::RESTORES_VIRTUAL_IP),
        applied_by: Support::Never,
        order: Some(10),
        body: Body::Msgpack { shape: VIRTUAL_IP, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "virtual-ip", key: RowKey::VirtualIpOwner },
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
        applied_by: Support::Never,
        order: Some(20),
        body: Body::Msgpack { shape: FREE_VIRTUAL_IP, first_field: "IP" },
        identity: RowIdentity::Keyed { kind: "free-virtual-ip", key: RowKey::IsCounter },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; services lose their virtual IPs",
        required: &[],
        references: &[],
    },
];

const REGISTER: Shape = Struct(&[
    field("Address", Text),
    field("Check", CHECK),
    field("Checks", ListWithoutNil(&CHECK)),
    CREATED,
    field("Datacenter", Text).derived(),
    field("ID", Text),
    field("Locality", LOCALITY).since(1, 16, 0),
    MODIFIED,
    field("Node", Text),
    field("NodeMeta", Labels),
    field("PeerName", Text).since(1, 13, 0),
    field("Service", SERVICE),
    field("SkipNodeUpdate", Bool).derived(),
    field("TaggedAddresses", Map(&Text)),
    field("Token", SECRET).derived(),
    NAMESPACE,
    PARTITION,
]);

const COORDINATE: Shape = Struct(&[
    field("Coord", COORD),
    field("Node", Text),
    field("Partition", Text).since(1, 11, 0),
    field("Segment", Text),
]);

const QUERY: Shape = Struct(&[
    CREATED,
    field("DNS", QUERY_DNS),
    field("ID", Text).derived(),
    MODIFIED,
    field("Name", Text),
    field("Service", QUERY_SERVICE),
    field("Session", SessionId),
    field("Template", QUERY_TEMPLATE),
    field("Token", SECRET),
]);

const QUERY_DNS: Shape = Struct(&[field("TTL", Text)]);

const QUERY_SERVICE: Shape = Struct(&[
    field("Connect", Bool).since(1, 2, 0),
    field("Failover", QUERY_FAILOVER),
    field("IgnoreCheckIDs", TEXTS).since(1, 0, 7),
    field("Near", Text),
    field("NodeMeta", Labels),
    field("OnlyPassing", Bool),
    field("Peer", Text).since(1, 14, 0),
    field("PeerName", Text).since(1, 13, 0).until(1, 14, 0),
    field("SamenessGroup", Text).since(1, 16, 0),
    field("Service", Text),
    field("ServiceMeta", Labels).since(1, 4, 3),
    field("Tags", TEXTS),
    NAMESPACE,
    PARTITION,
]);

const QUERY_FAILOVER: Shape = Struct(&[
    field("Datacenters", TEXTS),
    field("NearestN", Int),
    field("Targets", List(&QUERY_FAILOVER_TARGET)).since(1, 13, 0),
]);

const QUERY_FAILOVER_TARGET: Shape = Struct(&[
    field("Datacenter", Text),
    field("Peer", Text).since(1, 14, 0),
    field("PeerName", Text).until(1, 14, 0),
    NAMESPACE,
    PARTITION,
]);

const QUERY_TEMPLATE: Shape =
    Struct(&[field("Regexp", Text), field("RemoveEmptyTags", Bool), field("Type", Text)]);

const COORDINATES: Shape = List(&COORDINATE);

const COORD: Shape = Struct(&[
    field("Adjustment", Float),
    field("Error", Float),
    field("Height", Float),
    field("Vec", List(&Float)),
]);

const VIRTUAL_IP: Shape = Struct(&[
    CREATED,
    field("IP", Ip),
    field("ManualIPs", TEXTS).since(1, 16, 0),
    MODIFIED,
    field("Service", VIRTUAL_IP_OWNER),
]);

/// The name moved into `ServiceName` with 1.13.0. From 1.13.1 a server reads it in both places.
const VIRTUAL_IP_OWNER: Shape = Struct(&[
    field("Name", Text),
    field("Peer", Text).since(1, 13, 0),
    field("ServiceName", Struct(&[field("Name", Text), NAMESPACE, PARTITION])).since(1, 13, 0),
    NAMESPACE,
    PARTITION,
]);

const FREE_VIRTUAL_IP: Shape = Struct(&[field("IP", Ip), field("IsCounter", Bool)]);
