//! The types of Consul Enterprise. They have no public definition, so their fields come from a sample.
//! Consul's own tools print the last two by number.

use super::{Body, Descriptor, RecordType, RowIdentity, RowKey, Support};
use crate::{
    memory::feature::Feature,
    schema::messages::{Message, MessageShape::*, field},
};

impl RecordType {
    pub(crate) const AREA: Self = Self(10);
    pub(crate) const NAMESPACE: Self = Self(65);
    pub(crate) const PARTITION: Self = Self(69);
}

pub(super) const DESCRIPTORS: &[Descriptor] = &[
    Descriptor {
        record_type: RecordType::AREA,
        name: "Area",
        support: Support::Enterprise,
        applied_by: Support::Enterprise,
        order: None,
        body: Body::Undescribed,
        identity: RowIdentity::Bytes,
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::NAMESPACE,
        name: "Unknown(65)",
        support: Support::Enterprise,
        applied_by: Support::Enterprise,
        order: None,
        body: Body::Protobuf(NAMESPACE),
        identity: RowIdentity::Bytes,
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::PARTITION,
        name: "Unknown(69)",
        support: Support::Enterprise,
        applied_by: Support::Enterprise,
        order: None,
        body: Body::Protobuf(PARTITION),
        identity: RowIdentity::Keyed {
            kind: "partition",
            key: RowKey::Numbered { first: 1, second: None, name: None },
        },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
];

const NAMESPACE: Message = &[
    field(1, "Name", Text),
    field(2, "Description", Text),
    field(6, "CreateIndex", Number),
    field(7, "ModifyIndex", Number),
];

const PARTITION: Message = &[
    field(1, "Name", Text),
    field(2, "Description", Text),
    field(4, "CreateIndex", Number),
    field(5, "ModifyIndex", Number),
];
