//! The service mesh: its certificate authority, intentions, config entries and federation.

use super::{
    Body, Descriptor, RecordType, RowIdentity, RowKey, Support,
    common::LOCALITY,
    config_kinds::intentions::{INTENTION_JWT_REQUIREMENT, INTENTION_PERMISSION},
    service::{CHECK, SERVICE},
};
use crate::{
    base::release::Version,
    memory::feature::Feature,
    product::consul::versions,
    schema::shape::{CREATED, MODIFIED, Required, RequiredForm, SECRET, Shape, Shape::*, TEXTS, field},
};

impl RecordType {
    pub(crate) const INTENTION: Self = Self(12);
    pub(crate) const CA_ROOT: Self = Self(13);
    pub(crate) const CA_PROVIDER: Self = Self(14);
    pub(crate) const CA_CONFIG: Self = Self(15);
    /// A configuration entry.
    pub const CONFIG_ENTRY: Self = Self(22);
    pub(crate) const FEDERATION: Self = Self(30);
}

pub(super) const DESCRIPTORS: &[Descriptor] = &[
    Descriptor {
        record_type: RecordType::INTENTION,
        name: "Intention",
        support: Support::Versions(versions::RESTORES_INTENTION),
        applied_by: Support::Versions(versions::RESTORES_INTENTION),
        order: Some(170),
        body: Body::Msgpack { shape: INTENTION, first_field: "Action" },
        identity: RowIdentity::Keyed { kind: "intention", key: RowKey::Id },
        index_row: Some("connect-intentions"),
        counted_as: Feature::Intentions,
        loss: "dropped",
        required: &[Required { field: "ID", form: RequiredForm::Uuid }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CA_ROOT,
        name: "ConnectCA",
        support: Support::Versions(versions::RESTORES_CA_ROOT),
        applied_by: Support::Versions(versions::RESTORES_CA_ROOT),
        order: Some(180),
        body: Body::Msgpack { shape: CA_ROOT, first_field: "Active" },
        identity: RowIdentity::Keyed { kind: "ca-root", key: RowKey::Id },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[Required { field: "ID", form: RequiredForm::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CA_PROVIDER,
        name: "ConnectCAProviderState",
        support: Support::Versions(versions::RESTORES_CA_PROVIDER),
        applied_by: Support::Never,
        order: Some(190),
        body: Body::Msgpack { shape: CA_PROVIDER, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "ca-provider", key: RowKey::Id },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[Required { field: "ID", form: RequiredForm::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CA_CONFIG,
        name: "ConnectCAConfig",
        support: Support::Versions(versions::RESTORES_CA_CONFIG),
        applied_by: Support::Never,
        order: Some(200),
        body: Body::Msgpack { shape: CA_CONFIG, first_field: "ClusterID" },
        identity: RowIdentity::Keyed { kind: "ca-config", key: RowKey::Singleton },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CONFIG_ENTRY,
        name: "ConfigEntry",
        support: Support::Versions(versions::RESTORES_CONFIG_ENTRY),
        applied_by: Support::Versions(versions::RESTORES_CONFIG_ENTRY),
        order: Some(210),
        body: Body::ConfigEntry,
        identity: RowIdentity::FromView,
        index_row: Some("config-entries"),
        counted_as: Feature::ConfigEntries,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::FEDERATION,
        name: "FederationState",
        support: Support::Versions(versions::RESTORES_FEDERATION),
        applied_by: Support::Versions(versions::RESTORES_FEDERATION),
        order: Some(220),
        body: Body::Msgpack { shape: FEDERATION, first_field: "Datacenter" },
        identity: RowIdentity::Keyed {
            kind: "federation-state",
            key: RowKey::Path(&["State", "Datacenter"]),
        },
        index_row: Some("federation-states"),
        counted_as: Feature::OtherRecords,
        loss: "dropped; a version that needs it writes it again",
        required: &[Required { field: "State.Datacenter", form: RequiredForm::Text }],
        references: &[],
    },
];

const INTENTION: Shape = Struct(&[
    field("Action", Text),
    CREATED,
    field("CreatedAt", Time).derived(),
    field("DefaultAddr", Text),
    field("DefaultPort", Int),
    field("Description", Text),
    field("DestinationNS", Text),
    field("DestinationName", Text),
    field("DestinationPartition", Text).since(1, 11, 0),
    field("Hash", Binary).since(1, 6, 0).harmless().derived(),
    field("ID", Text).derived(),
    field("JWT", INTENTION_JWT_REQUIREMENT).since(1, 16, 0),
    field("Meta", Labels),
    MODIFIED,
    field("Permissions", List(&INTENTION_PERMISSION)).since(1, 9, 0),
    field("Precedence", Int).derived(),
    field("SourceNS", Text),
    field("SourceName", Text),
    field("SourcePartition", Text).since(1, 11, 0),
    field("SourcePeer", Text).since(1, 13, 0),
    field("SourceSamenessGroup", Text).since(1, 16, 0),
    field("SourceType", Text),
    field("UpdatedAt", Time).derived(),
]);

const CA_ROOT: Shape = Struct(&[
    field("Active", Bool),
    CREATED,
    field("ExternalTrustDomain", Text).since(1, 4, 0),
    field("ID", Text),
    field("IntermediateCerts", TEXTS),
    MODIFIED,
    field("Name", Text),
    field("NotAfter", Time),
    field("NotBefore", Time),
    field("PrivateKeyBits", Int).since(1, 6, 0).harmless(),
    field("PrivateKeyType", Text).since(1, 6, 0).harmless(),
    field("RootCert", Text),
    field("RotatedOutAt", Time).since(1, 2, 1),
    field("SerialNumber", Uint),
    field("SigningCert", Text),
    field("SigningKey", SECRET),
    field("SigningKeyID", Text),
]);

const CA_PROVIDER: Shape = Struct(&[
    CREATED,
    field("ID", Text),
    field("IntermediateCert", Text).since(1, 3, 0),
    MODIFIED,
    field("PrivateKey", SECRET),
    field("RootCert", Text),
]);

const CA_CONFIG: Shape = Struct(&[
    field("ClusterID", Text),
    field("Config", CA_SETTINGS),
    CREATED,
    field("ForceWithoutCrossSigning", Bool).since(1, 7, 0),
    MODIFIED,
    field("Provider", Text).with_later_words(&[("aws-pca", Version(1, 7, 0))]),
    field("State", Labels).since(1, 7, 0),
]);

const FEDERATION: Shape = Struct(&[
    field("Datacenter", Text),
    field("Op", Text),
    field("State", FEDERATION_STATE),
    field("Token", SECRET),
]);

const FEDERATION_STATE: Shape = Struct(&[
    CREATED,
    field("Datacenter", Text),
    field("MeshGateways", List(&FEDERATED_GATEWAY)),
    MODIFIED,
    field("PrimaryModifyIndex", Uint),
    field("UpdatedAt", Time),
]);

const FEDERATED_GATEWAY: Shape =
    Struct(&[field("Checks", List(&CHECK)), field("Node", FEDERATED_NODE), field("Service", SERVICE)]);

const FEDERATED_NODE: Shape = Struct(&[
    field("Address", Text),
    CREATED,
    field("Datacenter", Text),
    field("ID", Text),
    field("Locality", LOCALITY).since(1, 16, 0),
    field("Meta", Labels),
    MODIFIED,
    field("Node", Text),
    field("Partition", Text).since(1, 11, 0),
    field("PeerName", Text).since(1, 13, 0),
    field("TaggedAddresses", Map(&Text)),
]);

const CA_SETTINGS: Shape = Settings(&[
    "IntermediateCertTTL",
    "IntermediatePKIPath",
    "LeafCertTTL",
    "PrivateKeyType",
    "RootCert",
    "RootCertTTL",
    "RootPKIPath",
    "RotationPeriod",
]);
