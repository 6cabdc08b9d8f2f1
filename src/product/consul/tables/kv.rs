//! The key-value store, and the sessions that lock its keys.

use super::{
    Body, Descriptor, RecordType, Reference, ReferenceForm, RowIdentity, Support,
    common::{NAMESPACE, PARTITION},
};
use crate::{
    memory::feature::Feature,
    product::consul::versions,
    schema::shape::{CREATED, MODIFIED, Shape, Shape::*, TEXTS, field},
};

impl RecordType {
    /// An entry of the key-value store.
    pub const KV: Self = Self(2);
    /// A session.
    pub const SESSION: Self = Self(3);
    pub(crate) const TOMBSTONE: Self = Self(5);
}

pub(super) const DESCRIPTORS: &[Descriptor] = &[
    Descriptor {
        record_type: RecordType::KV,
        name: "KVS",
        support: Support::Versions(versions::RESTORES_KV),
        applied_by: Support::Versions(versions::RESTORES_KV),
        order: Some(130),
        body: Body::Msgpack { shape: KV, first_field: "CreateIndex" },
        identity: RowIdentity::FromView,
        index_row: None,
        counted_as: Feature::KvEntries,
        loss: "dropped",
        required: &[],
        references: &[Reference { field: "Session", target: RecordType::SESSION, form: ReferenceForm::Id }],
    },
    Descriptor {
        record_type: RecordType::SESSION,
        name: "Session",
        support: Support::Versions(versions::RESTORES_SESSION),
        applied_by: Support::Versions(versions::RESTORES_SESSION),
        order: Some(50),
        body: Body::Msgpack { shape: SESSION, first_field: "Behavior" },
        identity: RowIdentity::FromView,
        index_row: None,
        counted_as: Feature::Sessions,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::TOMBSTONE,
        name: "Tombstone",
        support: Support::Versions(versions::RESTORES_TOMBSTONE),
        applied_by: Support::Versions(versions::RESTORES_TOMBSTONE),
        order: Some(140),
        body: Body::Msgpack { shape: KV, first_field: "CreateIndex" },
        identity: RowIdentity::FromView,
        index_row: None,
        counted_as: Feature::Tombstones,
        loss: "dropped",
        required: &[],
        references: &[],
    },
];

const KV: Shape = Struct(&[
    CREATED,
    field("Flags", Uint),
    field("Key", Text),
    field("LockIndex", Uint),
    MODIFIED,
    field("Session", SessionId),
    field("Value", Secret(&Blob)),
    NAMESPACE,
    PARTITION,
]);

const SESSION: Shape = Struct(&[
    field("Behavior", Text),
    field("Checks", TEXTS),
    CREATED,
    field("ID", SessionId),
    field("LockDelay", Int),
    MODIFIED,
    field("Name", Text),
    field("Node", Text),
    field("NodeChecks", TEXTS).since(1, 7, 0),
    field("ServiceChecks", List(&SESSION_CHECK)).since(1, 7, 0),
    field("TTL", Text),
    NAMESPACE,
    PARTITION,
]);

const SESSION_CHECK: Shape = Struct(&[field("ID", Text), field("Namespace", Text)]);
