//! The changes by which a repair cures findings. Unless it says otherwise, a mend is for the record at
//! which its finding points.

use super::text::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mend {
    /// Write a new archive around the same state.
    Rewrap,
    /// Keep every whole record of a damaged state.
    Salvage,
    /// Raise the index in the metadata to the state's.
    RaiseIndex,

    Drop,
    /// Drop a record that holds nothing.
    DropEmpty,
    /// Drop all records with this type byte.
    DropType(u8),
    /// Drop all config entries of this kind. Intentions are written in their older form instead.
    DropConfigKind(Text),
    /// Drop the CA's roots and its configuration.
    DropCa,
    /// Remove it as a running server would, with all that hangs on it.
    Remove,

    /// Clear the top bit of this type byte wherever it occurs. Only the raft log uses that bit.
    ClearLogFlag(u8),
    /// Convert each value that a server can't decode, or else empty it.
    ConvertFields,
    /// Replace each ID that is no UUID with one that is made from it.
    DeriveUuids,
    /// Give a legacy token its accessor and policy, as a server does when it upgrades one.
    DeriveAccessor,
    /// Give a service or a check its name for an ID, or drop it if it has no name either.
    UseNameAsId,
    /// Give a policy or a role its ID for a name.
    UseIdAsName,
    RespellCheckNode,
    CopyNodePeer,
    DropInvalidMeta,
    SetLongestTtl,
    ReleaseLock,
    /// Free a volume's claims for the allocations with these IDs.
    ReleaseClaims(Vec<u128>),
    /// Add the summary or the last launch that a job lacks.
    AddCompanion,
    /// Remove the link to the policy or role with this type byte and ID.
    Unlink(u8, Text),

    /// Write a virtual IP's service in the other of its two forms.
    TranslateVirtualIp,
    /// Give a service's virtual IP, or the counter of those, this offset.
    MoveVirtualIp(u32),
    /// Give the instance's tagged address of this name the virtual IP at this offset.
    RetagVirtualIp(String, u32),
    /// Store the CA's key under this ID.
    SetCaProviderId(String),
    /// Give the fields that the target knows by other names those names.
    RenameFields,
    /// Rename fields, drop the rules that would mean something else to the target, and turn the
    /// intentions that would allow more into denials.
    AdaptRules,

    /// Move a check behind the record of its service.
    MoveAfterService,
    /// Clear the ID in all records of the node.
    ClearNodeId,
    /// Write all records of the node in one spelling, and with no ID.
    UnifyNode,
    /// Give all records of the node the ID that its first one has.
    KeepFirstNodeId,
}

impl Mend {
    /// Whether Consul's API can do the same on a running cluster.
    pub fn is_in_api(&self) -> bool {
        matches!(self, Self::Remove | Self::ReleaseLock | Self::Unlink(..))
    }

    /// Whether it can drop data. For some mends, only the attempt shows whether it does.
    pub fn may_lose(&self) -> bool {
        match self {
            Self::Salvage
            | Self::Drop
            | Self::DropType(_)
            | Self::DropConfigKind(_)
            | Self::DropCa
            | Self::Remove
            | Self::ConvertFields
            | Self::AdaptRules
            | Self::UseNameAsId
            | Self::DropInvalidMeta
            | Self::SetLongestTtl
            | Self::ReleaseClaims(_)
            | Self::KeepFirstNodeId => true,
            Self::Rewrap
            | Self::RaiseIndex
            | Self::TranslateVirtualIp
            | Self::MoveVirtualIp(_)
            | Self::RetagVirtualIp(..)
            | Self::SetCaProviderId(_)
            | Self::RenameFields
            | Self::DropEmpty
            | Self::ClearLogFlag(_)
            | Self::DeriveUuids
            | Self::DeriveAccessor
            | Self::UseIdAsName
            | Self::RespellCheckNode
            | Self::CopyNodePeer
            | Self::ReleaseLock
            | Self::AddCompanion
            | Self::Unlink(..)
            | Self::MoveAfterService
            | Self::ClearNodeId
            | Self::UnifyNode => false,
        }
    }
}
