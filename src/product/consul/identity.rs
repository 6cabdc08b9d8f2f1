//! What makes two records the same row.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::{
    entry::Entry,
    tables::{RowIdentity, RowKey},
    views::{
        on_demand::{FreeVirtualIp, Identified, VirtualIp},
        row::Row,
    },
};
use crate::{
    base::{
        names,
        names::{Scope, unless_default},
        text::Text,
    },
    format::{
        archive::digests::crc64,
        wire::{cursor::Cursor, protobuf},
    },
    schema::secrets::{masked_deleted_key, masked_flagged_key, masked_session},
};

pub(crate) struct Identity<'a> {
    /// The row's table, or the part of the catalog: `check`, `kv`.
    pub kind: &'static str,
    pub scope: Scope<'a>,
    /// The second may be empty. They may be secret.
    parts: [&'a [u8]; 2],
    /// What people know it by, if that is not its parts.
    name: Option<&'a [u8]>,
    is_case_sensitive: bool,
}

impl<'a> Identity<'a> {
    pub fn of(entry: &Entry<'a>) -> Self {
        let new = |kind: &'static str, scope: Scope<'a>, first: &'a [u8], second: &'a [u8]| Self {
            kind,
            scope,
            parts: [first, second],
            name: None,
            is_case_sensitive: false,
        };
        match entry.row {
            Row::Register(register) => match (register.service, register.checks.first()) {
                (Some(service), _) => {
                    new("service", register.scope(service.namespace), register.node.name, service.id)
                }
                (None, Some(check)) => {
                    new("check", register.scope(check.namespace), register.node.name, check.id)
                }
                (None, None) => new("node", register.node.scope, register.node.name, b""),
            },
            Row::Kv(kv) => Self { is_case_sensitive: true, ..new("kv", kv.scope, kv.key, b"") },
            Row::Tombstone(kv) => Self { is_case_sensitive: true, ..new("tombstone", kv.scope, kv.key, b"") },
            Row::Session(session) => {
                Self { name: Some(session.name), ..new("session", session.scope, session.id, b"") }
            }
            Row::Token(token) => Self {
                name: Some(token.accessor),
                is_case_sensitive: true,
                ..new("token", token.scope, token.secret, b"")
            },
            Row::Coordinates([first, ..]) => new("coordinate", first.scope, first.node, first.segment),
            Row::Index(row) => new("index", Scope::default(), row.key, b""),
            Row::ConfigEntry(config) => new("config-entry", config.scope, config.kind, config.name),
            Row::Coordinates([]) | Row::Other => Self::of_rare(entry).unwrap_or(Self {
                // With nothing else to go by, it is the same row only if it has the same bytes.
                name: Some(b""),
                is_case_sensitive: true,
                ..new("other", Scope::default(), entry.record.bytes(), b"")
            }),
        }
    }

    /// The identity of a record. This is for the types without a view, by the key that their descriptor
    /// names.
    fn of_rare(entry: &Entry<'a>) -> Option<Self> {
        let RowIdentity::Keyed { kind, key } = entry.record_type().descriptor()?.identity else {
            return None;
        };
        let record = entry.record;
        let mut identity =
            Self { kind, scope: Scope::default(), parts: [b"", b""], name: None, is_case_sensitive: false };
        match key {
            RowKey::Singleton => {}
            RowKey::Id | RowKey::SecretId | RowKey::Name => {
                let row: Identified<'a> = record.deserialize().ok()?;
                identity.scope.partition = unless_default(row.partition.0);
                identity.scope.namespace = unless_default(row.namespace.0);
                identity.parts[0] = if key == RowKey::Name { row.name.0 } else { row.id.0 };
                if key == RowKey::SecretId || !row.name.0.is_empty() {
                    identity.name = Some(row.name.0);
                }
            }
            RowKey::Path(path) => identity.parts[0] = text_at(record.body(), path)?,
            RowKey::VirtualIpOwner => {
                (identity.scope, identity.parts[0]) = record.deserialize::<VirtualIp<'a>>().ok()?.owner();
            }
            RowKey::IsCounter => {
                let row: FreeVirtualIp<'_> = record.deserialize().ok()?;
                identity.parts[0] = if row.is_counter { b"counter" } else { b"freed" };
            }
            RowKey::Numbered { first, second, name } => {
                let field = |number: u64| message_field(record.body(), number);
                identity.parts = [field(first)?, second.and_then(field).unwrap_or_default()];
                identity.name = name.and_then(field);
            }
            RowKey::EncodedMessage(number) => {
                identity.parts[0] = message_field(record.body(), number)?;
                identity.name = Some(b"");
                identity.is_case_sensitive = true;
            }
        }
        Some(identity)
    }

    /// Equal for two records of one row, in whatever scope.
    pub fn key(&self) -> (&'static str, [Cow<'a, [u8]>; 2]) {
        let fold =
            |part: &'a [u8]| if self.is_case_sensitive { Cow::Borrowed(part) } else { names::fold(part) };
        (self.kind, [fold(self.parts[0]), fold(self.parts[1])])
    }

    /// The record's name, for people. It holds no secret.
    pub fn label(&self, entry: &Entry<'_>) -> Text {
        let name = match (entry.row, self.name, self.parts) {
            (Row::Kv(kv), ..) => masked_flagged_key(kv.key, kv.session, kv.flags),
            (Row::Tombstone(kv), ..) => masked_deleted_key(kv.key),
            (Row::Session(session), Some([]), _) => masked_session(session.id).into(),
            (_, Some([]), _) => entry.record_type().to_string().into(),
            (_, Some(name), _) | (_, None, [name, []]) => name.into(),
            (_, None, [first, second]) => [first, b"/", second].concat(),
        };
        self.scope.label(&name)
    }

    /// `check node-1/web`
    pub fn describe(&self, entry: &Entry<'_>) -> String {
        format!("{} {}", self.kind, self.label(entry)).trim_end().into()
    }
}

/// The text under some nested keys of a msgpack body. It is empty if one of them is missing.
pub(crate) fn text_at<'a>(body: &'a [u8], path: &[&str]) -> Option<&'a [u8]> {
    const NIL: &[u8] = &[0xc0];
    let mut encoded = body;
    for name in path {
        let mut cursor = Cursor::new(encoded);
        encoded = NIL;
        for _ in 0..cursor.map().ok()? {
            let (key, value) = (cursor.key().ok()?, cursor.jump().ok()?);
            if key == name.as_bytes() {
                encoded = value;
            }
        }
    }
    Cursor::new(encoded).text().ok()
}

/// The bytes of a field of a protobuf body.
fn message_field(body: &[u8], wanted: u64) -> Option<&[u8]> {
    protobuf::bytes_of(Cursor::new(body).text().ok()?, wanted)
}

/// A UUID that stands for some text, and gives nothing of it away.
pub(crate) fn derived_uuid(text: &[u8]) -> String {
    let digest: [u8; 32] =
        Sha256::new().chain_update("snaptool derived ID").chain_update(text).finalize().into();
    names::uuid_text(digest.iter().take(16).fold(0, |sum, &byte| sum << 8 | u128::from(byte)))
}

/// Ties a line to one record of one snapshot, in whatever container.
///
/// It covers the state's last index, the record's place and size, and its name and index. It leaves
/// the content out, because a digest of a short secret gives the secret away.
pub(crate) fn stamp(entry: &Entry<'_>, last_index: u64) -> String {
    let mut digest = crc64();
    let record = entry.record;
    let numbers = [
        last_index,
        record.ordinal(),
        record.offset(),
        record.size(),
        record.type_byte().into(),
        entry.row.highest_index(),
    ];
    for number in numbers {
        digest.update(&number.to_be_bytes());
    }
    match entry.row {
        Row::Register(register) => {
            digest.update(register.node.name);
            digest.update(register.node.id);
            if let Some(service) = register.service {
                digest.update(service.id);
            }
            for check in register.checks {
                digest.update(check.id);
            }
        }
        Row::Kv(kv) | Row::Tombstone(kv) => {
            digest.update(kv.key.get(..kv.key.len().saturating_sub(kv.session.len())).unwrap_or_default())
        }
        Row::Session(session) => digest.update(session.id.get(..8).unwrap_or_default()),
        Row::Token(token) => digest.update(token.accessor),
        Row::ConfigEntry(config) => digest.update(config.name),
        Row::Index(row) => digest.update(row.key),
        Row::Coordinates(_) | Row::Other => {}
    }
    format!("{:016x}", digest.finalize())
}
