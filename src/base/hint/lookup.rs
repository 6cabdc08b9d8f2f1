//! Hints about names that match nothing, or too much.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum LookupHint {
    ListServices,
    ListKeyPrefixes,
    /// The name is that of no record type.
    ListTypes {
        has_catalog_parts: bool,
    },
    /// Several namespaces have the key.
    ChooseNamespace,
    RepairBeforeRedacting,
}

impl From<LookupHint> for Hint {
    fn from(hint: LookupHint) -> Self {
        Self::Lookup(hint)
    }
}
