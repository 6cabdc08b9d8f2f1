//! Rewrites a record so that another version of Consul takes it to mean what it meant, or less.

use std::collections::{BTreeMap, BTreeSet};

use bumpalo::Bump;

use super::{
    intentions,
    mend::{Mended, dropped},
};
use crate::{
    base::{release::Release, text::Safe},
    format::wire::{
        cursor::Cursor,
        encode::{Encode, Encoded, Fields, set_field},
        value::Value,
    },
    product::consul::{
        entry::Entry,
        meaning::{Effect, INTENTIONS_KIND, SkippedField, losses},
        views::{on_demand::VirtualIp, row::Row},
    },
};

/// What becomes of the parts of a value, by their paths.
#[derive(Default)]
struct Edits<'a> {
    removed: BTreeSet<&'a str>,
    renamed: BTreeMap<&'a str, &'static str>,
}

fn below(path: &str, step: impl std::fmt::Display) -> String {
    if path.is_empty() { step.to_string() } else { format!("{path}.{step}") }
}

impl Edits<'_> {
    fn apply<'v>(&self, value: Value<'v>, path: &str, arena: &'v Bump) -> Value<'v> {
        match value {
            Value::Scalar(_) => value,
            Value::List(items) => {
                let mut kept = Vec::new();
                for (place, &item) in items.iter().enumerate() {
                    let path = below(path, place);
                    if !self.removed.contains(path.as_str()) {
                        kept.push(self.apply(item, &path, arena));
                    }
                }
                Value::List(arena.alloc_slice_copy(&kept))
            }
            Value::Map(pairs) => {
                let mut kept = Vec::new();
                for &(key, item) in pairs {
                    let path = below(path, Safe(key.bytes().unwrap_or_default()));
                    if !self.removed.contains(path.as_str()) {
                        let key =
                            self.renamed.get(path.as_str()).map_or(key, |name| Value::raw(name.as_bytes()));
                        kept.push((key, self.apply(item, &path, arena)));
                    }
                }
                Value::Map(arena.alloc_slice_copy(&kept))
            }
        }
    }
}

fn adapt_rules(entry: &Entry<'_>, losses: &[SkippedField], arena: &Bump) -> Option<Mended> {
    let mut edits = Edits::default();
    for SkippedField { field, effect } in losses {
        match effect {
            Effect::Renamed(name) => _ = edits.renamed.insert(&field.path, name),
            Effect::Redirects(rule) if !rule.is_empty() => _ = edits.removed.insert(rule),
            _ if effect.leaves_record() => {}
            _ => return Some(dropped(entry)),
        }
    }
    let edited = |encoded| Some(edits.apply(Value::read(&mut Cursor::new(encoded), arena).ok()?, "", arena));
    let record = match entry.row {
        Row::ConfigEntry(config) => config.record_with(&edited(config.entry)?.encoded())?,
        _ => [vec![entry.record.type_byte()], edited(entry.record.body())?.encoded()].concat(),
    };
    let loses = !edits.removed.is_empty();
    let action = if loses {
        "dropped the rules that name a peer or a partition"
    } else {
        "gave its fields the names that the target knows"
    };
    Some(Mended { records: vec![record], loses, action })
}

pub(super) fn adapt(entry: &Entry<'_>, target: Release) -> Option<Mended> {
    let (losses, arena) = (losses(entry, target), Bump::new());
    match entry.row {
        Row::ConfigEntry(config) if config.kind == INTENTIONS_KIND => {
            intentions::narrow(config, &losses, &arena)
        }
        _ => adapt_rules(entry, &losses, &arena),
    }
}

/// Rewrites a virtual IP for the target. From 1.13 the service's name lies one level deeper, beside its peer.
pub(super) fn translate_virtual_ip(entry: &Entry<'_>) -> Option<Mended> {
    let row: VirtualIp<'_> = entry.record.deserialize().ok()?;
    if !row.service.peer.0.is_empty() {
        return Some(Mended { action: "dropped, since the target has no peers", ..dropped(entry) });
    }
    let arena = Bump::new();
    let service = Value::read(&mut Cursor::new(entry.record.body()), &arena).ok()?.get("Service");
    let translated = match row.service.service_name {
        Some(_) => service.get("ServiceName").encoded(),
        None => Fields(&[("Peer", &""), ("ServiceName", &Encoded(service.encoded()))]).encoded(),
    };
    let body = set_field(entry.record.body(), &["Service"], &translated).ok()?;
    let record = [vec![entry.record.type_byte()], body].concat();
    Some(Mended { records: vec![record], loses: false, action: "wrote its service in the target's form" })
}
