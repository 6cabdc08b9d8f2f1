//! The words for hints about names that match nothing, or too much.

use crate::base::hint::LookupHint;

pub(super) fn describe(hint: &LookupHint) -> String {
    let words = match hint {
        LookupHint::ListServices => "`snaptool inspect --by service` lists the services.",
        LookupHint::ListKeyPrefixes => "Case matters. `snaptool inspect --by kv` lists the prefixes.",
        LookupHint::ListTypes { has_catalog_parts: true } => {
            "Give a type as `snaptool inspect` names it, or its number, or node, service, sidecar or check."
        }
        LookupHint::ListTypes { has_catalog_parts: false } => {
            "Give a type as `snaptool inspect` names it, or its number."
        }
        LookupHint::ChooseNamespace => "Choose one with --namespace.",
        LookupHint::RepairBeforeRedacting => {
            "Secrets can't be found in what is damaged. Run `snaptool repair` first."
        }
    };
    words.into()
}
