//! Takes intentions to a version that can't say all that they say.
//!
//! Nothing that was denied may become allowed. So an allowance that can't be kept exactly is dropped or
//! turned into a denial, and a denial of a local service is kept even if it then denies more.

use bumpalo::Bump;
use foldhash::HashMap;
use jiff::Timestamp;

use super::mend::Mended;
use crate::{
    base::names::{Scope, folded, unless_default, uuid},
    format::wire::{
        cursor::{Cursor, Token},
        encode::{Encode, Fields, Nil},
        go,
        value::Value,
    },
    product::consul::{
        identity::derived_uuid,
        meaning::{Effect, SkippedField},
        tables::RecordType,
        views::config_entry::ConfigEntry,
    },
};

/// The fields by which a source names a service outside the default scope of this cluster.
const SCOPE_FIELDS: [&str; 4] = ["Peer", "SamenessGroup", "Partition", "Namespace"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Dropped,
    /// The source denies everything to the local service of its name.
    Denied,
}

/// Whether a source refuses any connection or request. One with permissions refuses what they don't allow.
fn denies_something(source: Value<'_>) -> bool {
    source.text("Action") != b"allow"
}

/// What becomes of an intention. This is for a source that would apply to another local service, or be for
/// another destination.
fn fate_when_moved(source: Value<'_>) -> Fate {
    if denies_something(source) { Fate::Denied } else { Fate::Dropped }
}

fn is_foreign(source: Value<'_>) -> bool {
    !source.text("Peer").is_empty() || !source.text("SamenessGroup").is_empty()
}

fn is_scoped(source: Value<'_>) -> bool {
    ["Namespace", "Partition"].iter().any(|field| !unless_default(source.text(field)).is_empty())
}

fn without<'a>(map: Value<'a>, fields: &[&str], arena: &'a Bump) -> Value<'a> {
    let stays =
        |(key, _): &&(Value<'a>, Value<'a>)| fields.iter().all(|field| key.bytes() != Some(field.as_bytes()));
    let pairs: Vec<(Value<'a>, Value<'a>)> = map.pairs().iter().filter(stays).copied().collect();
    Value::Map(arena.alloc_slice_copy(&pairs))
}

fn denial<'a>(source: Value<'a>, arena: &'a Bump) -> Value<'a> {
    let mut pairs = vec![(Value::raw(b"Action"), Value::raw(b"deny"))];
    pairs.extend(without(source, &["Action", "Permissions"], arena).pairs());
    Value::Map(arena.alloc_slice_copy(&pairs))
}

/// Consul's rank of an intention within one namespace: an exact name goes before a wildcard.
fn precedence(source: &[u8], destination: &[u8]) -> u64 {
    let highest = if destination == b"*" { 6 } else { 9 };
    highest - u64::from(source == b"*")
}

fn denial_of_all<'a>(destination: &[u8], arena: &'a Bump) -> Value<'a> {
    let rank = Value::Scalar(Token::Uint(precedence(b"*", destination)));
    let fields = [
        ("Action", Value::raw(b"deny")),
        ("Name", Value::raw(b"*")),
        ("Precedence", rank),
        ("Type", Value::raw(b"consul")),
    ];
    Value::Map(arena.alloc(fields.map(|(name, value)| (Value::raw(name.as_bytes()), value))))
}

/// The sources that are left. Where two have become the same, the denial stands.
fn remaining<'a>(
    sources: &[Value<'a>],
    fates: &[Fate],
    lost_scopes: &[&str],
    arena: &'a Bump,
) -> Vec<Value<'a>> {
    let identity = |source: Value<'a>| {
        let scope = SCOPE_FIELDS.map(|field| unless_default(source.text(field)));
        (scope, folded(source.text("Name")))
    };
    let (mut left, mut places) = (Vec::<Value<'a>>::new(), HashMap::default());
    for (&source, &fate) in sources.iter().zip(fates) {
        let source = match fate {
            Fate::Kept => source,
            Fate::Dropped => continue,
            Fate::Denied => denial(without(source, lost_scopes, arena), arena),
        };
        match places.get(&identity(source)) {
            Some(&earlier) => left[earlier] = denial(source, arena),
            None => {
                places.insert(identity(source), left.len());
                left.push(source);
            }
        }
    }
    left
}

/// Narrows an entry's intentions. This is for a target that has `service-intentions`, and would skip some of
/// this entry's fields.
pub(super) fn narrow<'a>(
    config: &ConfigEntry<'a>,
    losses: &[SkippedField],
    arena: &'a Bump,
) -> Option<Mended> {
    let mut entry = Value::read(&mut Cursor::new(config.entry), arena).ok()?;
    let sources = entry.get("Sources").items();
    let has = |effect: Effect| losses.iter().any(|loss| loss.effect == effect);
    let mut fates = vec![Fate::Kept; sources.len()];
    let mut lost_scopes = Vec::new();
    if has(Effect::LooserDestination) {
        fates.fill(Fate::Denied);
        entry = without(entry, &["JWT"], arena);
    } else if has(Effect::ScopedDestination) {
        fates = sources.iter().copied().map(fate_when_moved).collect();
    }
    for SkippedField { field, effect } in losses {
        match *effect {
            Effect::ForeignSource(place) => *fates.get_mut(place)? = Fate::Dropped,
            Effect::ScopedSource(place) | Effect::LooserSource(place)
                if fates.get(place) == Some(&Fate::Kept) =>
            {
                fates[place] = fate_when_moved(sources[place]);
            }
            _ => {}
        }
        if matches!(effect, Effect::ScopedSource(_) | Effect::ScopedDestination) {
            lost_scopes.extend(field.path.rsplit('.').next());
        }
    }
    let mut left = remaining(sources, &fates, &lost_scopes, arena);
    if has(Effect::LooserDestination)
        && !left.iter().any(|&source| source.text("Name") == b"*" && !is_foreign(source))
    {
        left.push(denial_of_all(config.name, arena));
    }
    if left.is_empty() {
        let action = "dropped; it has no source that the target can tell apart";
        return Some(Mended { records: Vec::new(), loses: true, action });
    }
    let entry = without(entry, &lost_scopes, arena).with(
        "Sources",
        Value::List(arena.alloc_slice_copy(&left)),
        arena,
    );
    let action =
        "dropped the sources that the target can't tell apart, and kept or widened every local denial";
    Some(Mended { records: vec![config.record_with(&entry.encoded())?], loses: true, action })
}

/// An intention as a record of its own, which is how versions before 1.9 keep it.
fn legacy_record(source: Value<'_>, config: &ConfigEntry<'_>) -> Vec<u8> {
    let name = source.text("Name");
    let id = match source.text("LegacyID") {
        id if uuid(id).is_some() => id.to_vec(),
        _ => derived_uuid(&[name, b"\0", config.name].concat()).into(),
    };
    let time = |field: &str| go::encode_time(go::time(source.text(field)).unwrap_or(Timestamp::UNIX_EPOCH));
    let (created, updated) = (time("LegacyCreateTime"), time("LegacyUpdateTime"));
    let body = Fields(&[
        ("Action", &if denies_something(source) { "deny" } else { "allow" }),
        ("CreateIndex", &config.modify_index),
        ("CreatedAt", &created.as_slice()),
        ("Description", &source.text("Description")),
        ("DestinationNS", &"default"),
        ("DestinationName", &config.name),
        ("Hash", &Nil),
        ("ID", &id.as_slice()),
        ("Meta", &source.get("LegacyMeta")),
        ("ModifyIndex", &config.modify_index),
        ("Precedence", &precedence(name, config.name)),
        ("SourceNS", &"default"),
        ("SourceName", &name),
        ("SourceType", &"consul"),
        ("UpdatedAt", &updated.as_slice()),
    ])
    .encoded();
    [vec![RecordType::INTENTION.into()], body].concat()
}

/// Turns an entry into records. This is for a target that keeps intentions as records of their own.
pub(super) fn to_legacy_records(config: &ConfigEntry<'_>) -> Option<Mended> {
    let arena = Bump::new();
    let entry = Value::read(&mut Cursor::new(config.entry), &arena).ok()?;
    let (sources, needs_token) = (entry.get("Sources").items(), entry.get("JWT") != Value::NIL);
    let mut fates = Vec::new();
    for &source in sources {
        fates.push(if is_foreign(source) {
            Fate::Dropped
        } else if needs_token || !source.get("Permissions").items().is_empty() {
            Fate::Denied
        } else if is_scoped(source) || config.scope != Scope::default() {
            fate_when_moved(source)
        } else {
            Fate::Kept
        });
    }
    let mut left = remaining(sources, &fates, &SCOPE_FIELDS, &arena);
    if needs_token && !left.iter().any(|source| source.text("Name") == b"*") {
        left.push(denial_of_all(config.name, &arena));
    }
    let loses = needs_token || fates.iter().any(|&fate| fate != Fate::Kept);
    let action = if loses {
        "wrote it in the form before 1.9, without other clusters' sources, and with a denial for each \
         that has conditions"
    } else {
        "wrote it in the form before 1.9"
    };
    Some(Mended {
        records: left.into_iter().map(|source| legacy_record(source, config)).collect(),
        loses,
        action,
    })
}
