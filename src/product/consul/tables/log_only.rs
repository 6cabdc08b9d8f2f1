//! The types that are commands in the raft log and never records of a snapshot.

use super::{
    Body, Descriptor, RecordType, RowIdentity, Support,
    descriptor::Support::{Enterprise, Never, Unknown, Versions},
};
use crate::{memory::feature::Feature, product::consul::versions};

impl RecordType {
    pub(crate) const DEREGISTER: Self = Self(1);
    pub(crate) const TXN: Self = Self(8);
    pub(crate) const TOKEN_DELETE: Self = Self(18);
    pub(crate) const POLICY_DELETE: Self = Self(20);
    pub(crate) const ROLE_DELETE: Self = Self(24);
    pub(crate) const BINDING_RULE_DELETE: Self = Self(26);
    pub(crate) const AUTH_METHOD_DELETE: Self = Self(28);
    pub(crate) const PEERING_DELETE: Self = Self(36);
    pub(crate) const PEERING_TERMINATE: Self = Self(37);
    pub(crate) const TRUST_BUNDLE_DELETE: Self = Self(39);
    pub(crate) const MANUAL_VIRTUAL_IPS: Self = Self(43);
}

/// No server applies 34, and 41 is always marked as one to pass over.
pub(super) const DESCRIPTORS: &[Descriptor] = &[
    command(1, "Deregister", Versions(versions::RESTORES_REGISTER)),
    command(8, "Txn", Versions(versions::APPLIES_TXN)),
    command(18, "ACLTokenDelete", Versions(versions::RESTORES_TOKEN)),
    command(20, "ACLPolicyDelete", Versions(versions::RESTORES_POLICY)),
    command(21, "ConnectCALeaf", Versions(versions::APPLIES_CA_LEAF)),
    command(24, "ACLRoleDelete", Versions(versions::RESTORES_ROLE)),
    command(26, "ACLBindingRuleDelete", Versions(versions::RESTORES_BINDING_RULE)),
    command(28, "ACLAuthMethodDelete", Versions(versions::RESTORES_AUTH_METHOD)),
    command(34, "KindServiceName", Never),
    Descriptor {
        body: Body::Protobuf(&[]),
        ..command(36, "PeeringDelete", Versions(versions::RESTORES_PEERING))
    },
    Descriptor {
        body: Body::Protobuf(&[]),
        ..command(37, "PeeringTerminateByID", Versions(versions::RESTORES_PEERING))
    },
    Descriptor {
        body: Body::Protobuf(&[]),
        ..command(39, "PeeringTrustBundleDelete", Versions(versions::RESTORES_TRUST_BUNDLE))
    },
    command(41, "RaftLogVerifierCheckpoint", Never),
    command(43, "UpdateManualVirtualIPRequestType", Versions(versions::APPLIES_MANUAL_VIRTUAL_IPS)),
    // Enterprise's reports of its usage. The number is inferred: theirs is the first type that came after 43.
    Descriptor { support: Unknown, ..command(44, "Unknown(44)", Enterprise) },
];

const fn command(type_byte: u8, name: &'static str, applied_by: Support) -> Descriptor {
    Descriptor {
        record_type: RecordType(type_byte),
        name,
        support: Never,
        applied_by,
        order: None,
        body: Body::Undescribed,
        identity: RowIdentity::Bytes,
        index_row: None,
        counted_as: Feature::OtherRecords,
        loss: "dropped",
        required: &[],
        references: &[],
    }
}
