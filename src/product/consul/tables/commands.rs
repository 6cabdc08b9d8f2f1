//! The commands of the raft log, as far as they differ from records. A command wraps the record that it
//! writes.

use super::{
    RecordType,
    peering::{PEERING, RESOURCE, RESOURCE_ID, TRUST_BUNDLE},
};
use crate::schema::{
    messages::{Message, MessageShape::*, field},
    shape,
    shape::{Field, Shape},
};

const ESTABLISHMENT: Message = &[field(1, "EstablishmentSecret", SecretText)];
const EXCHANGE: Message =
    &[field(1, "EstablishmentSecret", SecretText), field(2, "PendingStreamSecret", SecretText)];
const STREAM: Message = &[field(1, "ActiveStreamSecret", SecretText)];

const SECRETS_WRITE: Message = &[
    field(1, "PeerID", Uuid),
    field(2, "GenerateToken", Message(ESTABLISHMENT)),
    field(3, "ExchangeSecret", Message(EXCHANGE)),
    field(4, "PromotePending", Message(STREAM)),
    field(5, "Establish", Message(STREAM)),
];

const PEERING_WRITE: Message = &[
    field(1, "Peering", Message(PEERING)),
    field(2, "SecretsRequest", Message(SECRETS_WRITE)),
    field(3, "Meta", Map(&Text)),
];

const DELETE_BY_NAME: Message = &[field(1, "Name", Text), field(2, "Partition", Text)];
const TERMINATE: Message = &[field(1, "ID", Uuid)];
const TRUST_BUNDLE_WRITE: Message = &[field(1, "PeeringTrustBundle", Message(TRUST_BUNDLE))];

const RESOURCE_OPERATION: Message = &[
    field(1, "Type", Number),
    field(2, "Write", Message(&[field(1, "Resource", Message(RESOURCE))])),
    field(3, "Delete", Message(&[field(1, "ID", RESOURCE_ID), field(2, "Version", Text)])),
];

impl RecordType {
    /// The fields of the community edition's command of this type. `None` unless it is protobuf.
    pub(crate) fn command_message(self) -> Option<Message> {
        match self {
            Self::PEERING => Some(PEERING_WRITE),
            Self::PEERING_DELETE | Self::TRUST_BUNDLE_DELETE => Some(DELETE_BY_NAME),
            Self::PEERING_TERMINATE => Some(TERMINATE),
            Self::TRUST_BUNDLE => Some(TRUST_BUNDLE_WRITE),
            Self::PEERING_SECRET => Some(SECRETS_WRITE),
            Self::RESOURCE => Some(RESOURCE_OPERATION),
            _ => None,
        }
    }
}

/// The fields of msgpack commands that only sound secret.
pub(super) const REQUEST_FIELDS: &[Field] = &[
    shape::field("AuthMethod", Shape::Loose),
    shape::field("AuthMethodNames", Shape::Loose),
    shape::field("AuthMethods", Shape::Loose),
    shape::field("Key", Shape::Loose),
    shape::field("TokenIDs", Shape::Loose),
    shape::field("Tokens", Shape::Loose),
];
