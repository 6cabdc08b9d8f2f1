//! The key-value store, and the sessions that lock its keys.

use super::{
    Body, Descriptor, RecordType, Reference, ReferenceForm, RowIdentity, Support,
    feature::Feature,
    shape::{
        CREATED, MODIFIED,
        Shape::{self, *},
        TEXTS,
    },
};
use crate::consul::versions;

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
    ("Flags", Uint),
    ("Key", Text),
    ("LockIndex", Uint),
    MODIFIED,
    ("Session", SessionId),
    ("Value", Secret(&Blob)),
]);

const SESSION: Shape = Struct(&[
    ("Behavior", Text),
    ("Checks", TEXTS),
    CREATED,
    ("ID", SessionId),
    ("LockDelay", Int),
    MODIFIED,
    ("Name", Text),
    ("Node", Text),
    ("NodeChecks", TEXTS),
    ("ServiceChecks", List(&Struct(&[("ID", Text), ("Namespace", Text)]))),
    ("TTL", Text),
]);
