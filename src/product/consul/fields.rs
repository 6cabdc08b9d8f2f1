//! A record's fields, by the descriptor of its type: their check, their presentation and their texts.

use bumpalo::Bump;

use super::{
    entry::Entry,
    tables::{
        Body, RECORD_NAMES, RecordType,
        cluster::PUBLIC_SYSTEM_METADATA,
        common::{is_public_label, is_public_server_label},
        config_kinds,
        config_kinds::ConfigKind,
        descriptor::Support,
    },
    versions::REFUSES_LONG_TIMES,
    views::{config_entry::ConfigEntry, row::Row},
};
use crate::{
    base::release::{Release, Version},
    format::wire::{
        Problem, WireError, WireResult,
        cursor::{Cursor, Token},
        value::Value,
    },
    schema::{
        field_check::{
            CheckResult, Checker, Flaw, SHORT_TIME,
            lost::{LostField, lost_in_message, lost_in_value},
            message::{check_message, has_plausible_ids},
        },
        present::{
            Disclosure, Presented, message_value,
            texts::{Spared, message_texts},
        },
        secrets::{Secrets, masked_deleted_key, masked_flagged_key},
        shape::Shape,
    },
};

/// The first flaw in a body.
pub(crate) fn check(record_type: RecordType, body: &[u8]) -> CheckResult {
    check_with(&mut Checker::default(), record_type, body)
}

/// Positions inside the nested string say nothing of the body, so they become its start.
fn check_config_entry<'a>(checker: &mut Checker<'a>, body: &'a [u8]) -> Result<Option<usize>, Box<Flaw>> {
    let view = ConfigEntry::read(&mut Cursor::new(body))?;
    let Some(kind) = ConfigKind::named(view.kind) else { return Ok(None) };
    let request = checker.check_fields(config_kinds::REQUEST, view.request, b"Entry");
    match request.and_then(|()| checker.check(&kind.shape, view.entry)) {
        Ok(long_time) => Ok(long_time.map(|_| 0)),
        Err(mut flaw) => {
            flaw.error.at = 0;
            Err(flaw)
        }
    }
}

pub(crate) fn check_with<'a>(
    checker: &mut Checker<'a>,
    record_type: RecordType,
    body: &'a [u8],
) -> CheckResult {
    let long_time = match record_type.body() {
        Body::Msgpack { shape, .. } => checker.check(&shape, body)?,
        Body::Protobuf(fields) => return check_message(Cursor::new(body).text()?, fields),
        Body::ConfigEntry => check_config_entry(checker, body)?,
        Body::Undescribed => None,
    };
    let Some(at) = long_time else { return Ok(()) };
    let error = WireError { problem: Problem::Expected(SHORT_TIME), at };
    Err(Box::new(Flaw { field: String::new(), error, fatal_on: REFUSES_LONG_TIMES }))
}

pub(crate) fn fit_checker<'a>() -> Checker<'a> {
    Checker::refusing_damaged_names(&RECORD_NAMES)
}

/// Whether the descriptor can be trusted to say where a record's secrets are. `checker` is a [`fit_checker`].
pub(crate) fn fits<'a>(checker: &mut Checker<'a>, record_type: RecordType, body: &'a [u8]) -> bool {
    match (check_with(checker, record_type, body), record_type.body()) {
        (Err(flaw), _) => flaw.fatal_on != Version::ALL,
        (Ok(()), Body::Protobuf(fields)) => has_plausible_ids(body, fields),
        (Ok(()), _) => true,
    }
}

/// The fields in use that `target` would skip. A body that can't be read has none.
pub(crate) fn fields_lost(record_type: RecordType, body: &[u8], target: Release) -> Vec<LostField> {
    match record_type.body() {
        Body::Msgpack { shape, .. } => lost_in_value(body, shape, target),
        Body::ConfigEntry => {
            let Ok(view) = ConfigEntry::read(&mut Cursor::new(body)) else { return Vec::new() };
            let kind = ConfigKind::named(view.kind);
            kind.map_or_else(Vec::new, |kind| lost_in_value(view.entry, kind.shape, target))
        }
        Body::Protobuf(message) => {
            lost_in_message(Cursor::new(body).text().unwrap_or_default(), message, target)
        }
        Body::Undescribed => Vec::new(),
    }
}

/// A key may hold the ID of the session that locks it.
fn with_masked_key<'a>(record_type: RecordType, value: Value<'a>, arena: &'a Bump) -> Value<'a> {
    let masked = match record_type {
        RecordType::KV => {
            let flags = if let Value::Scalar(Token::Uint(flags)) = value.get("Flags") { flags } else { 0 };
            if flags == 0 && value.text("Session").is_empty() {
                return value;
            }
            masked_flagged_key(value.text("Key"), value.text("Session"), flags)
        }
        RecordType::TOMBSTONE => masked_deleted_key(value.text("Key")),
        _ => return value,
    };
    if masked == value.text("Key") {
        value
    } else {
        value.with("Key", Value::raw(arena.alloc_slice_copy(&masked)), arena)
    }
}

pub(crate) fn present<'a>(
    record_type: RecordType,
    body: &'a [u8],
    disclosure: Disclosure,
    arena: &'a Bump,
) -> WireResult<Presented<'a>> {
    let mut cursor = Cursor::new(body);
    let secrets = if disclosure == Disclosure::Everything { Secrets::Shown } else { Secrets::Masked };
    let (value, shape, disclosure) = match record_type.body() {
        Body::Msgpack { mut shape, .. } => {
            let mut value = Value::read(&mut cursor, arena)?;
            if record_type == RecordType::SYSTEM_METADATA
                && PUBLIC_SYSTEM_METADATA.contains(&value.text("Key"))
            {
                shape = Shape::Map(&Shape::Text);
            } else if secrets == Secrets::Masked {
                value = with_masked_key(record_type, value, arena);
            }
            (value, shape, disclosure)
        }
        Body::Protobuf(fields) => {
            // The conversion has masked the secrets already.
            let rest = if disclosure == Disclosure::Outline { disclosure } else { Disclosure::Everything };
            (message_value(cursor.text()?, fields, secrets, arena)?, Shape::Loose, rest)
        }
        Body::ConfigEntry => {
            let view = ConfigEntry::read(&mut cursor)?;
            let entry = Value::read(&mut Cursor::new(view.entry), arena)?;
            let pairs = [(Value::raw(b"Kind"), Value::raw(view.kind)), (Value::raw(b"Entry"), entry)];
            // Both values get the entry's shape. That of a map leaves a text, such as the kind, as it is.
            let shape = ConfigKind::named(view.kind).map_or(&Shape::Settings(&["Name"]), |kind| &kind.shape);
            (Value::Map(arena.alloc(pairs)), Shape::Map(shape), disclosure)
        }
        Body::Undescribed => {
            (Value::read(&mut cursor, arena)?, Shape::Free, Disclosure::of(secrets, || false))
        }
    };
    Ok(Presented::new(value, shape, disclosure, &RECORD_NAMES))
}

/// Shows `visit` each text in a record's body, with whether it may be a secret. `None` for a type or a kind
/// of config entry that we don't know, since anything in it may be.
pub(crate) fn texts<'a>(
    entry: &Entry<'a>,
    kept: &[Vec<u8>],
    is_newer: bool,
    arena: &'a Bump,
    visit: &mut impl FnMut(&'a [u8], bool),
) -> Option<()> {
    let (record_type, body) = (entry.record_type(), entry.record.body());
    let is_known = match entry.row {
        Row::ConfigEntry(config) => ConfigKind::named(config.kind).is_some(),
        _ => matches!(record_type.support(), Support::Versions(_)),
    };
    if !is_known {
        return None;
    }
    if let Body::Protobuf(message) = record_type.body() {
        message_texts(Cursor::new(body).text().ok()?, message, visit);
        return Some(());
    }
    let is_public = match entry.row {
        Row::Register(register) if register.service.is_some_and(|service| service.is_server()) => {
            is_public_server_label
        }
        _ => is_public_label,
    };
    present(record_type, body, Disclosure::Everything, arena)
        .ok()?
        .texts(Spared { is_public, kept, is_newer }, visit);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reader;

    fn lost_in(file: &str, wanted: RecordType, target: &str) -> Vec<String> {
        let mut reader = Reader::open(file).unwrap();
        let mut paths = Vec::new();
        while let Some(record) = reader.next_record().unwrap() {
            if record.type_byte() == wanted.0 {
                let lost = fields_lost(wanted, record.body(), target.parse().unwrap());
                paths.extend(lost.into_iter().map(|field| field.path));
            }
        }
        paths
    }

    #[test]
    fn an_intention_s_peer_is_lost_before_1_13() {
        let lost =
            |target: &str| lost_in("testdata/cases/peer-intention.snap", RecordType::CONFIG_ENTRY, target);
        assert_eq!(lost("1.12.0"), ["Sources.0.Peer"]);
        assert_eq!(lost("1.13.0"), [""; 0]);
    }

    #[test]
    fn the_consumers_of_exported_services_are_lost_in_both_directions() {
        let upwards = lost_in("testdata/v1.13.9/rich.snap", RecordType::CONFIG_ENTRY, "1.14.11");
        assert!(upwards.contains(&"Services.0.Consumers.0.PeerName".into()), "{upwards:?}");
        let downwards = lost_in("testdata/v1.14.11/rich.snap", RecordType::CONFIG_ENTRY, "1.13.9");
        assert!(downwards.contains(&"Services.0.Consumers.0.Peer".into()), "{downwards:?}");
    }

    #[test]
    fn no_version_loses_what_it_wrote_itself() {
        for version in ["1.7.3", "1.10.12", "1.12.0", "1.13.9", "1.14.11"] {
            let mut reader = Reader::open(format!("testdata/v{version}/rich.snap")).unwrap();
            while let Some(record) = reader.next_record().unwrap() {
                let lost = fields_lost(record.type_byte().into(), record.body(), version.parse().unwrap());
                assert_eq!(lost, [], "{version}");
            }
        }
    }
}
