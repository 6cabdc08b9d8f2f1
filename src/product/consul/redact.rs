//! Which texts in Consul's records a redaction overwrites, and which it looks for in other text.

use std::sync::LazyLock;

use bstr::{ByteSlice, Finder};
use bumpalo::Bump;

use super::{entry::Entry, fields::texts, tables::RecordType, views::row::Row};
use crate::{
    base::names::uuid,
    format::wire::{cursor::Cursor, protobuf::bytes_of},
    product::redaction::{
        RecordRedactor, Redactor, TextRole,
        credentials::{ANONYMOUS, Credentials},
    },
};

/// A config entry's hash, which would confirm a guess at its content. A restore works it out anew.
const ENTRY_HASH: &[u8] = b"\xa4Hash\xcf";
const INTENTION_HASH_LENGTH: usize = 32;

fn is_anonymous_token(text: &[u8], record_type: RecordType) -> bool {
    text == ANONYMOUS && matches!(record_type, RecordType::TOKEN | RecordType::LEGACY_ACL | RecordType::QUERY)
}

/// Whether a text was made from a secret. Before 1.4, the ID of the CA's state held the configured key
/// itself. An intention's hash covers its metadata.
fn is_made_from_secret(text: &[u8], record_type: RecordType) -> bool {
    static PEM_KEY: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("PRIVATE KEY-----"));
    text.len() >= PEM_KEY.needle().len() && PEM_KEY.find(text).is_some()
        || record_type == RecordType::INTENTION && text.len() == INTENTION_HASH_LENGTH && !text.is_utf8()
}

/// The message that a resource holds, which is in `Value` of its `Data`.
fn resource_data<'a>(entry: &Entry<'a>) -> Option<&'a [u8]> {
    if entry.record_type() != RecordType::RESOURCE {
        return None;
    }
    bytes_of(bytes_of(Cursor::new(entry.record.body()).text().ok()?, 7)?, 2)
}

/// Redacts a record. Returns `None` if it is unknown where the record's secrets are.
pub(super) fn redact<'a>(
    entry: &Entry<'a>,
    redactor: &mut RecordRedactor<'_>,
    arena: &'a Bump,
) -> Option<()> {
    let (Redactor { keep, is_newer, .. }, record_type) = (redactor.of_file, entry.record_type());
    let kept_value = match entry.row {
        Row::Kv(kv) if keep.key_prefixes.iter().any(|prefix| kv.key.starts_with(prefix)) => Some(kv.value),
        _ => None,
    };
    let message = resource_data(entry);
    redactor.keeps_value = kept_value.is_some();
    texts(entry, &keep.meta_names, *is_newer, arena, &mut |text, is_secret| {
        let role = if message.is_some_and(|message| std::ptr::eq(message, text)) {
            TextRole::SecretMessage
        } else if is_made_from_secret(text, record_type) {
            TextRole::Secret
        } else if kept_value.is_some_and(|value| std::ptr::eq(value, text)) {
            TextRole::Kept
        } else if is_secret && !is_anonymous_token(text, record_type) {
            TextRole::Secret
        } else {
            TextRole::Public
        };
        redactor.overwrite(text, role);
    })?;
    if record_type == RecordType::CONFIG_ENTRY {
        for at in redactor.original.find_iter(ENTRY_HASH) {
            let start = at + ENTRY_HASH.len();
            redactor.copy.get_mut(start..start + size_of::<u64>()).unwrap_or_default().fill(0);
        }
    }
    Some(())
}

pub(super) fn add_credentials(entry: &Entry<'_>, credentials: &mut Credentials) {
    match entry.row {
        Row::Token(token) => credentials.add(token.secret),
        Row::Session(session) => credentials.add(session.id),
        Row::Kv(kv) => credentials.add(kv.session),
        Row::Other => {
            // A query's metadata is secret too, but is no credential.
            let takes_any = entry.record_type() != RecordType::QUERY;
            if HOLD_CREDENTIALS.contains(&entry.record_type()) {
                texts(entry, &[], false, &Bump::new(), &mut |text, is_secret| {
                    if is_secret && (takes_any || uuid(text).is_some()) {
                        credentials.add(text);
                    }
                });
            }
        }
        _ => {}
    }
}

/// The types without a view whose secrets a user may have copied elsewhere.
const HOLD_CREDENTIALS: [RecordType; 4] =
    [RecordType::LEGACY_ACL, RecordType::SYSTEM_METADATA, RecordType::PEERING_SECRET, RecordType::QUERY];
