//! Peerings and resources, whose bodies are protobuf.

use super::{Body, Descriptor, RecordType, RowIdentity, RowKey, Support};
use crate::{
    memory::feature::Feature,
    product::consul::versions,
    schema::{
        messages::{Message, MessageShape, MessageShape::*, field},
        shape::{Required, RequiredForm},
    },
};

impl RecordType {
    pub(crate) const PEERING: Self = Self(35);
    pub(crate) const TRUST_BUNDLE: Self = Self(38);
    pub(crate) const PEERING_SECRET: Self = Self(40);
    pub(crate) const RESOURCE: Self = Self(42);
}

pub(super) const DESCRIPTORS: &[Descriptor] = &[
    Descriptor {
        record_type: RecordType::PEERING,
        name: "Peering",
        support: Support::Versions(versions::RESTORES_PEERING),
        applied_by: Support::Versions(versions::RESTORES_PEERING),
        order: Some(250),
        body: Body::Protobuf(PEERING),
        identity: RowIdentity::Keyed {
            kind: "peering",
            key: RowKey::Numbered { first: 1, second: None, name: Some(2) },
        },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; the peering ends",
        required: &[
            Required { field: "ID", form: RequiredForm::Uuid },
            Required { field: "Name", form: RequiredForm::Text },
        ],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::TRUST_BUNDLE,
        name: "PeeringTrustBundle",
        support: Support::Versions(versions::RESTORES_TRUST_BUNDLE),
        applied_by: Support::Versions(versions::RESTORES_TRUST_BUNDLE),
        order: Some(260),
        body: Body::Protobuf(TRUST_BUNDLE),
        identity: RowIdentity::Keyed {
            kind: "trust-bundle",
            key: RowKey::Numbered { first: 2, second: Some(3), name: None },
        },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; the peering ends",
        required: &[Required { field: "PeerName", form: RequiredForm::Text }],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::PEERING_SECRET,
        name: "PeeringSecret",
        support: Support::Versions(versions::RESTORES_PEERING_SECRET),
        applied_by: Support::Versions(versions::RESTORES_PEERING_SECRET),
        order: Some(270),
        body: Body::Protobuf(PEERING_SECRET),
        identity: RowIdentity::Keyed {
            kind: "peering-secret",
            key: RowKey::Numbered { first: 1, second: None, name: None },
        },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; the peering ends",
        required: &[
            Required { field: "PeerID", form: RequiredForm::Uuid },
            Required { field: "Establishment.SecretID", form: RequiredForm::UuidOrEmpty },
            Required { field: "Stream.ActiveSecretID", form: RequiredForm::UuidOrEmpty },
            Required { field: "Stream.PendingSecretID", form: RequiredForm::UuidOrEmpty },
        ],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::RESOURCE,
        name: "Resource",
        support: Support::Versions(versions::RESTORES_RESOURCE),
        applied_by: Support::Versions(versions::RESTORES_RESOURCE),
        order: Some(280),
        body: Body::Protobuf(RESOURCE),
        identity: RowIdentity::Keyed { kind: "resource", key: RowKey::EncodedMessage(1) },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[
            Required { field: "ID", form: RequiredForm::Message },
            Required { field: "ID.Type", form: RequiredForm::Message },
            Required { field: "ID.Tenancy", form: RequiredForm::Message },
            Required { field: "Owner.Type", form: RequiredForm::Message },
            Required { field: "Owner.Tenancy", form: RequiredForm::Message },
        ],
        references: &[],
    },
];

const PEERING_STATES: &[&str] =
    &["UNDEFINED", "PENDING", "ESTABLISHING", "ACTIVE", "FAILING", "DELETING", "TERMINATED"];

const LOCALITY: MessageShape = Message(&[field(1, "Region", Text), field(2, "Zone", Text)]);

const REMOTE: MessageShape = Message(&[
    field(1, "Partition", Text),
    field(2, "Datacenter", Text),
    field(3, "Locality", LOCALITY).since(1, 16, 0),
]);

const STREAM_STATUS: MessageShape = Message(&[
    field(1, "ImportedServices", Texts),
    field(2, "ExportedServices", Texts),
    field(3, "LastHeartbeat", Time),
    field(4, "LastReceive", Time),
    field(5, "LastSend", Time),
]);

const RESOURCE_TYPE: MessageShape =
    Message(&[field(1, "Group", Text), field(2, "GroupVersion", Text), field(3, "Kind", Text)]);

const TENANCY: MessageShape = Message(&[field(1, "Partition", Text), field(2, "Namespace", Text)]);

pub(super) const RESOURCE_ID: MessageShape = Message(&[
    field(1, "Uid", Text),
    field(2, "Name", Text),
    field(3, "Type", RESOURCE_TYPE),
    field(4, "Tenancy", TENANCY),
]);

const REFERENCE: MessageShape = Message(&[
    field(1, "Type", RESOURCE_TYPE),
    field(2, "Tenancy", TENANCY),
    field(3, "Name", Text),
    field(4, "Section", Text),
]);

const CONDITIONS: MessageShape = Messages(&[
    field(1, "Type", Text),
    field(2, "State", Number),
    field(3, "Reason", Text),
    field(4, "Message", Text),
    field(5, "Resource", REFERENCE),
]);

pub(super) const PEERING: Message = &[
    field(1, "ID", Uuid),
    field(2, "Name", Text),
    field(3, "Partition", Text),
    field(4, "DeletedAt", Time),
    field(5, "Meta", Map(&Text)),
    field(6, "State", Enum(PEERING_STATES)),
    field(7, "PeerID", Text),
    field(8, "PeerCAPems", Texts),
    field(9, "PeerServerName", Text),
    field(10, "PeerServerAddresses", Texts),
    field(11, "CreateIndex", Number),
    field(12, "ModifyIndex", Number),
    field(13, "StreamStatus", STREAM_STATUS).since(1, 14, 0).harmless(),
    field(18, "ManualServerAddresses", Texts).since(1, 14, 0),
    field(17, "Remote", REMOTE).since(1, 14, 0),
];

pub(super) const TRUST_BUNDLE: Message = &[
    field(1, "TrustDomain", Text),
    field(2, "PeerName", Text),
    field(3, "Partition", Text),
    field(4, "RootPEMs", Texts),
    field(5, "ExportedPartition", Text),
    field(6, "CreateIndex", Number),
    field(7, "ModifyIndex", Number),
];

const PEERING_SECRET: Message = &[
    field(1, "PeerID", Uuid),
    field(2, "Establishment", Message(&[field(1, "SecretID", SecretText)])),
    field(
        3,
        "Stream",
        Message(&[field(1, "ActiveSecretID", SecretText), field(2, "PendingSecretID", SecretText)]),
    ),
];

pub(super) const RESOURCE: Message = &[
    field(1, "ID", RESOURCE_ID),
    field(2, "Owner", RESOURCE_ID),
    field(3, "Version", Text),
    field(4, "Generation", Text),
    field(5, "Meta", Map(&Text)),
    field(
        6,
        "Status",
        Map(&Message(&[
            field(1, "ObservedGeneration", Text),
            field(2, "Conditions", CONDITIONS),
            field(3, "UpdatedAt", Time),
        ])),
    ),
    field(7, "Data", Message(&[field(1, "TypeURL", Text), field(2, "Value", SecretBytes)])),
];
