//! The fields in which two versions of a record differ.

use std::collections::BTreeMap;

use bumpalo::Bump;
use serde::Serialize;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::digest::{compared, is_index_field, own_field};
use crate::{product::any::Item, schema::secrets::Secrets};

/// A longer value is cut, so that memory doesn't follow the size of values.
const MAX_SHOWN: usize = 120;

#[derive(Serialize)]
pub(crate) struct FieldChange {
    pub field: String,
    /// The field's value in the old snapshot, or `None` if it lacks the field.
    pub old: Option<Json>,
    pub new: Option<Json>,
}

/// A record's fields. By path: a hash of the real value, and what may be shown of it.
pub(super) struct FlatFields(BTreeMap<String, ([u8; 32], Json)>);

fn flatten(path: String, shown: &Json, real: &Json, ignores_indexes: bool, into: &mut FlatFields) {
    let below = |name: &dyn std::fmt::Display| {
        if path.is_empty() { name.to_string() } else { format!("{path}.{name}") }
    };
    match shown {
        Json::Object(pairs) if !pairs.contains_key("base64") => {
            for (key, value) in pairs {
                let is_ignored = ignores_indexes && value.is_number() && is_index_field(key.as_bytes());
                if !is_ignored {
                    flatten(below(key), value, &real[key], ignores_indexes, into);
                }
            }
        }
        Json::Array(items) if items.iter().any(Json::is_object) => {
            for (at, item) in items.iter().enumerate() {
                flatten(below(&at), item, &real[at], ignores_indexes, into);
            }
        }
        Json::Null => {}
        Json::Array(items) if items.is_empty() => {}
        _ => {
            let text = shown.as_str().map_or_else(|| shown.to_string(), Into::into);
            let shown = if text.chars().count() > MAX_SHOWN {
                text.chars().take(MAX_SHOWN).chain(['…']).collect::<String>().into()
            } else {
                shown.clone()
            };
            into.0.insert(path, (Sha256::digest(real.to_string()).into(), shown));
        }
    }
}

/// What is compared of a record. Null if it can't be decoded.
fn own_content(item: &Item<'_>, secrets: Secrets) -> Json {
    let arena = Bump::new();
    let Some(content) = compared(item, item.disclosure(secrets), &arena) else { return Json::Null };
    let mut json = serde_json::to_value(content).unwrap_or_default();
    match own_field(item).and_then(|field| json.get_mut(field)) {
        Some(own) if own.is_object() => own.take(),
        _ => json,
    }
}

impl FlatFields {
    pub fn of(item: &Item<'_>, secrets: Secrets, ignores_indexes: bool) -> Self {
        let shown = own_content(item, secrets);
        let real = own_content(item, Secrets::Shown);
        let mut fields = Self(BTreeMap::new());
        flatten(String::new(), &shown, &real, ignores_indexes, &mut fields);
        fields
    }

    pub fn changes_to(mut self, new: Self) -> Vec<FieldChange> {
        let mut changes = Vec::new();
        for (field, (hash, value)) in new.0 {
            let old = self.0.remove(&field);
            if old.as_ref().is_none_or(|(old, _)| *old != hash) {
                changes.push(FieldChange { field, old: old.map(|(_, old)| old), new: Some(value) });
            }
        }
        changes.extend(self.0.into_iter().map(|(field, (_, old))| FieldChange {
            field,
            old: Some(old),
            new: None,
        }));
        changes.sort_by(|a, b| a.field.cmp(&b.field));
        changes
    }
}
