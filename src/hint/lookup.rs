//! Hints about names that match nothing, or too much.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum LookupHint {
    ListServices,
    ListKeyPrefixes,
}

impl From<LookupHint> for Hint {
    fn from(hint: LookupHint) -> Self {
        Self::Lookup(hint)
    }
}
