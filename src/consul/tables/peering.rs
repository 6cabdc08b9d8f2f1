//! Peerings and resources, whose bodies are protobuf.

use super::{
    Body, Descriptor, Key, RecordType, RowIdentity, Support,
    feature::Feature,
    messages::{
        Kind::{self, *},
        Message,
    },
};
use crate::consul::versions;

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
        order: Some(250),
        body: Body::Protobuf(PEERING),
        identity: RowIdentity::Keyed {
            kind: "peering",
            key: Key::Numbered { first: 1, second: None, name: Some(2) },
        },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; the peering ends",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::TRUST_BUNDLE,
        name: "PeeringTrustBundle",
        support: Support::Versions(versions::RESTORES_TRUST_BUNDLE),
        order: Some(260),
        body: Body::Protobuf(TRUST_BUNDLE),
        identity: RowIdentity::Keyed {
            kind: "trust-bundle",
            key: Key::Numbered { first: 2, second: Some(3), name: None },
        },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; the peering ends",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::PEERING_SECRET,
        name: "PeeringSecret",
        support: Support::Versions(versions::RESTORES_PEERING_SECRET),
        order: Some(270),
        body: Body::Protobuf(PEERING_SECRET),
        identity: RowIdentity::Keyed {
            kind: "peering-secret",
            key: Key::Numbered { first: 1, second: None, name: None },
        },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped; the peering ends",
        required: &[],
        references: &[],
    },
    Descriptor {
        record_type: RecordType::RESOURCE,
        name: "Resource",
        support: Support::Versions(versions::RESTORES_RESOURCE),
        order: Some(280),
        body: Body::Protobuf(RESOURCE),
        identity: RowIdentity::Keyed { kind: "resource", key: Key::EncodedMessage(1) },
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    },
];

const PEERING_STATES: &[&str] =
    &["UNDEFINED", "PENDING", "ESTABLISHING", "ACTIVE", "FAILING", "DELETING", "TERMINATED"];

const LOCALITY: Kind = Message(&[(1, "Region", Text), (2, "Zone", Text)]);

const RESOURCE_ID: Kind = Message(&[
    (1, "Uid", Text),
    (2, "Name", Text),
    (3, "Type", Message(&[(1, "Group", Text), (2, "GroupVersion", Text), (3, "Kind", Text)])),
    (4, "Tenancy", Message(&[(1, "Partition", Text), (2, "Namespace", Text)])),
]);

const CONDITIONS: Kind =
    Messages(&[(1, "Type", Text), (2, "State", Number), (3, "Reason", Text), (4, "Message", Text)]);

const PEERING: Message = &[
    (1, "ID", Text),
    (2, "Name", Text),
    (3, "Partition", Text),
    (4, "DeletedAt", Time),
    (5, "Meta", Map(&Text)),
    (6, "State", Enum(PEERING_STATES)),
    (7, "PeerID", Text),
    (8, "PeerCAPems", Texts),
    (9, "PeerServerName", Text),
    (10, "PeerServerAddresses", Texts),
    (11, "CreateIndex", Number),
    (12, "ModifyIndex", Number),
    (13, "StreamStatus", Message(&[])),
    (18, "ManualServerAddresses", Texts),
    (17, "Remote", Message(&[(1, "Partition", Text), (2, "Datacenter", Text), (3, "Locality", LOCALITY)])),
];

const TRUST_BUNDLE: Message = &[
    (1, "TrustDomain", Text),
    (2, "PeerName", Text),
    (3, "Partition", Text),
    (4, "RootPEMs", Texts),
    (5, "ExportedPartition", Text),
    (6, "CreateIndex", Number),
    (7, "ModifyIndex", Number),
];

const PEERING_SECRET: Message = &[
    (1, "PeerID", Text),
    (2, "Establishment", Message(&[(1, "SecretID", Secret)])),
    (3, "Stream", Message(&[(1, "ActiveSecretID", Secret), (2, "PendingSecretID", Secret)])),
];

const RESOURCE: Message = &[
    (1, "ID", RESOURCE_ID),
    (2, "Owner", RESOURCE_ID),
    (3, "Version", Text),
    (4, "Generation", Text),
    (5, "Meta", Map(&Text)),
    (
        6,
        "Status",
        Map(&Message(&[
            (1, "ObservedGeneration", Text),
            (2, "Conditions", CONDITIONS),
            (3, "UpdatedAt", Time),
        ])),
    ),
    (7, "Data", Message(&[(1, "TypeURL", Text), (2, "Value", Secret)])),
];
