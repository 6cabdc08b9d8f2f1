//! Hints about what is dead, and what is named.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum SelectionHint {
    SayWhatToRemove,
    ListAllKeys,
    AllowOutage,
    /// Nothing can be dated.
    SupplyTimes,
    /// An inventory shares nothing with the snapshot.
    CheckInventory,
    /// An inventory is of a kind that owns nothing in the snapshot.
    GiveInventoryOfRegistrar,
    /// A name fits several things.
    PickRecords,
    ListNodes,
    ListInstances,
    ListChecks,
    ListServices,
    ListSessions,
    ListSessionNodes,
    ListKeyPrefixes,
    GiveDecodedLines,
    DecodeSameFile,
    /// The product has no use for it.
    LeaveOutEvidence,
    /// The product has no memory model.
    LeaveOutModel,
}

impl From<SelectionHint> for Hint {
    fn from(hint: SelectionHint) -> Self {
        Self::Selection(hint)
    }
}
