//! The words for hints about names that match nothing, or too much.

use crate::hint::LookupHint;

pub(super) fn describe(hint: &LookupHint) -> String {
    let words = match hint {
        LookupHint::ListServices => "`snaptool inspect --by service` lists the services.",
        LookupHint::ListKeyPrefixes => "Case matters. `snaptool inspect --by kv` lists the prefixes.",
    };
    words.into()
}
