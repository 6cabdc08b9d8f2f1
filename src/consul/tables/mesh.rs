//! The service mesh: its certificate authority, intentions, config entries and federation.

use super::{
    Body, Descriptor, Form, Key, RecordType, Required, RowIdentity, Support,
    catalog::{CHECK, SERVICE},
    feature::Feature,
    shape::{
        CREATED, MODIFIED, SECRET,
        Shape::{self, *},
        TEXTS,
    },
};
use crate::consul::versions;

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
        order: Some(170),
        body: Body::Msgpack { shape: INTENTION, first_field: "Action" },
        identity: RowIdentity::Keyed { kind: "intention", key: Key::Id },
        index_row: Some("connect-intentions"),
        counted_as: Feature::Intentions,
        loss: "dropped",
        required: &[Required { field: "ID", form: Form::Uuid }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CA_ROOT,
        name: "ConnectCA",
        support: Support::Versions(versions::RESTORES_CA_ROOT),
        order: Some(180),
        body: Body::Msgpack { shape: CA_ROOT, first_field: "Active" },
        identity: RowIdentity::Keyed { kind: "ca-root", key: Key::Id },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[Required { field: "ID", form: Form::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CA_PROVIDER,
        name: "ConnectCAProviderState",
        support: Support::Versions(versions::RESTORES_CA_PROVIDER),
        order: Some(190),
        body: Body::Msgpack { shape: CA_PROVIDER, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "ca-provider", key: Key::Id },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[Required { field: "ID", form: Form::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CA_CONFIG,
        name: "ConnectCAConfig",
        support: Support::Versions(versions::RESTORES_CA_CONFIG),
        order: Some(200),
        body: Body::Msgpack { shape: CA_CONFIG, first_field: "ClusterID" },
        identity: RowIdentity::Keyed { kind: "ca-config", key: Key::Singleton },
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
        order: Some(220),
        body: Body::Msgpack { shape: FEDERATION, first_field: "Datacenter" },
        identity: RowIdentity::Keyed { kind: "federation-state", key: Key::Path(&["State", "Datacenter"]) },
        index_row: Some("federation-states"),
        counted_as: Feature::OtherRecords,
        loss: "dropped; a version that needs it writes it again",
        required: &[],
        references: &[],
    },
];

const FEDERATION_STATE: Shape = Struct(&[
    CREATED,
    ("Datacenter", Text),
    ("MeshGateways", List(&Struct(&[("Checks", List(&CHECK)), ("Service", SERVICE)]))),
    MODIFIED,
    ("PrimaryModifyIndex", Uint),
    ("UpdatedAt", Time),
]);

const INTENTION: Shape = Struct(&[
    ("Action", Text),
    CREATED,
    ("CreatedAt", Time),
    ("DefaultAddr", Text),
    ("DefaultPort", Int),
    ("Description", Text),
    ("DestinationNS", Text),
    ("DestinationName", Text),
    ("Hash", Binary),
    ("ID", Text),
    ("Meta", Labels),
    MODIFIED,
    ("Precedence", Int),
    ("SourceNS", Text),
    ("SourceName", Text),
    ("SourceType", Text),
    ("UpdatedAt", Time),
]);

const CA_ROOT: Shape = Struct(&[
    ("Active", Bool),
    CREATED,
    ("ExternalTrustDomain", Text),
    ("ID", Text),
    ("IntermediateCerts", TEXTS),
    MODIFIED,
    ("Name", Text),
    ("NotAfter", Time),
    ("NotBefore", Time),
    ("PrivateKeyBits", Int),
    ("PrivateKeyType", Text),
    ("RootCert", Text),
    ("RotatedOutAt", Time),
    ("SerialNumber", Uint),
    ("SigningCert", Text),
    ("SigningKey", SECRET),
    ("SigningKeyID", Text),
]);

const CA_PROVIDER: Shape = Struct(&[
    CREATED,
    ("ID", Text),
    ("IntermediateCert", Text),
    MODIFIED,
    ("PrivateKey", SECRET),
    ("RootCert", Text),
]);

const CA_CONFIG: Shape = Struct(&[
    ("ClusterID", Text),
    ("Config", Settings),
    CREATED,
    ("ForceWithoutCrossSigning", Bool),
    MODIFIED,
    ("Provider", Text),
    ("State", Labels),
]);

const FEDERATION: Shape =
    Struct(&[("Datacenter", Text), ("Op", Text), ("State", FEDERATION_STATE), ("Token", SECRET)]);
