//! The types that are commands in the raft log and never records of a snapshot.

use super::{Body, Descriptor, RecordType, RowIdentity, Support, feature::Feature};

impl RecordType {
    pub(crate) const DEREGISTER: Self = Self(1);
    pub(crate) const TXN: Self = Self(8);
    pub(crate) const TOKEN_DELETE: Self = Self(18);
}

/// Consul has no name for 37.
pub(super) const DESCRIPTORS: &[Descriptor] = &[
    command(1, "Deregister"),
    command(8, "Txn"),
    command(18, "ACLTokenDelete"),
    command(20, "ACLPolicyDelete"),
    command(21, "ConnectCALeaf"),
    command(24, "ACLRoleDelete"),
    command(26, "ACLBindingRuleDelete"),
    command(28, "ACLAuthMethodDelete"),
    command(34, "KindServiceName"),
    command(36, "PeeringDelete"),
    command(37, "Unknown(37)"),
    command(39, "PeeringTrustBundleDelete"),
    command(41, "RaftLogVerifierCheckpoint"),
    command(43, "UpdateManualVirtualIPRequestType"),
];

const fn command(type_byte: u8, name: &'static str) -> Descriptor {
    Descriptor {
        record_type: RecordType(type_byte),
        name,
        support: Support::Never,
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
