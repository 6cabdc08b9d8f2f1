//! The servers' own bookkeeping.

use super::{Body, Descriptor, RecordType, RowIdentity, RowKey, Support};
use crate::{
    memory::feature::Feature,
    product::consul::versions,
    schema::shape::{CREATED, MODIFIED, Required, RequiredForm, SECRET, Shape, Shape::*, field},
};

impl RecordType {
    pub(crate) const AUTOPILOT: Self = Self(9);
    pub(crate) const INDEX: Self = Self(16);
    pub(crate) const CHUNKING: Self = Self(29);
    pub(crate) const SYSTEM_METADATA: Self = Self(31);
}

pub(super) const DESCRIPTORS: &[Descriptor] = &[
    Descriptor {
        record_type: RecordType::AUTOPILOT,
        name: "Autopilot",
        support: Support::Versions(versions::RESTORES_AUTOPILOT),
        applied_by: Support::Versions(versions::RESTORES_AUTOPILOT),
        order: Some(160),
        body: Body::Msgpack { shape: AUTOPILOT, first_field: "CleanupDeadServers" },
        identity: RowIdentity::Keyed { kind: "autopilot", key: RowKey::Singleton },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::INDEX,
        name: "Index",
        support: Support::Versions(versions::RESTORES_INDEX),
        applied_by: Support::Never,
        order: Some(240),
        body: Body::Msgpack { shape: INDEX, first_field: "Key" },
        identity: RowIdentity::FromView,
        index_row: None,
        counted_as: Feature::IndexRows,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::CHUNKING,
        name: "ChunkingState",
        support: Support::Versions(versions::RESTORES_CHUNKING),
        applied_by: Support::Never,
        order: Some(290),
        body: Body::Msgpack { shape: CHUNKING, first_field: "ChunkMap" },
        identity: RowIdentity::Keyed { kind: "chunking", key: RowKey::Singleton },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::SYSTEM_METADATA,
        name: "SystemMetadata",
        support: Support::Versions(versions::RESTORES_SYSTEM_METADATA),
        applied_by: Support::Versions(versions::RESTORES_SYSTEM_METADATA),
        order: Some(230),
        body: Body::Msgpack { shape: SYSTEM_METADATA, first_field: "CreateIndex" },
        identity: RowIdentity::Keyed { kind: "system-metadata", key: RowKey::Path(&["Key"]) },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; a version that needs it writes it again",
        required: &[Required { field: "Key", form: RequiredForm::Text }],
        references: &[],
    },
];

const AUTOPILOT: Shape = Struct(&[
    field("CleanupDeadServers", Bool),
    CREATED,
    field("DisableUpgradeMigration", Bool),
    field("LastContactThreshold", Int),
    field("MaxTrailingLogs", Uint),
    field("MinQuorum", Uint).since(1, 6, 2),
    MODIFIED,
    field("RedundancyZoneTag", Text),
    field("ServerStabilizationTime", Int),
    field("UpgradeVersionTag", Text),
]);

const SYSTEM_METADATA: Shape = Struct(&[CREATED, field("Key", Text), MODIFIED, field("Value", SECRET)]);

const INDEX: Shape = Struct(&[field("Key", Text), field("Value", Uint)]);

const CHUNKING: Shape = Struct(&[field("ChunkMap", KeyedMap(&Uint, &List(&CHUNK)))]);

const CHUNK: Shape = Struct(&[
    field("Data", Secret(&Binary)),
    field("NumChunks", Uint32),
    field("OpNum", Uint),
    field("SequenceNum", Uint32),
    field("Term", Uint),
]);

/// Under any other key, the value of system metadata is secret.
pub(crate) const PUBLIC_SYSTEM_METADATA: [&[u8]; 4] =
    [b"intention-format", b"virtual-ips", b"virtual-ips-term-gateway", b"reporting-process-id"];
