//! A request in the raft log of Consul or Nomad, with the same secrets masked as in a snapshot.

use bumpalo::Bump;

use super::schemaless::Schemaless;
use crate::{
    consul::tables::{RecordType, is_secret_field},
    scan::framing::Product,
    secrets::{self, MASK, Secrets},
    wire::{cursor::Token, value::Value},
};

/// The caller's token is no part of what was written, so it is masked whatever was asked for.
const CALLER_S_TOKEN: [&str; 2] = ["Token", "AuthToken"];

/// Fields of Consul's requests that only sound secret.
const PUBLIC_FIELDS: [&[u8]; 4] = [b"AuthMethod", b"Key", b"TokenIDs", b"Tokens"];

/// `type_byte` is that of the command, without its flag.
pub(crate) fn present<'a>(
    mut request: Value<'a>,
    product: Product,
    type_byte: u8,
    secrets: Secrets,
    arena: &'a Bump,
) -> Schemaless<'a> {
    for field in CALLER_S_TOKEN {
        let token = request.get(field);
        if token != Value::NIL && token.bytes() != Some(b"") {
            request = request.with(field, Value::raw(MASK.as_bytes()), arena);
        }
    }
    if product == Product::Nomad {
        return Schemaless::new(request, secrets, secrets::is_nomad_secret);
    }
    let mut presented = Schemaless::new(request, secrets, is_consul_secret);
    if secrets == Secrets::Masked {
        presented.value = mask_by_place(request, arena);
        // A legacy token's ID is its secret.
        presented.is_masked = RecordType::from(type_byte) == RecordType::LEGACY_ACL;
    }
    presented
}

fn is_consul_secret(name: &[u8]) -> bool {
    is_secret_field(name) || secrets::sounds_secret(name) && !PUBLIC_FIELDS.contains(&name)
}

/// Masks what a field's name alone doesn't give away: sessions' IDs, and a config entry that is still
/// encoded.
fn mask_by_place<'a>(value: Value<'a>, arena: &'a Bump) -> Value<'a> {
    match value {
        Value::Map(pairs) => Value::Map(arena.alloc_slice_fill_iter(pairs.iter().map(|&(name, inner)| {
            (name, mask_field(name.bytes().unwrap_or_default(), inner, value, arena))
        }))),
        Value::List(items) => {
            Value::List(arena.alloc_slice_fill_iter(items.iter().map(|&item| mask_by_place(item, arena))))
        }
        Value::Scalar(_) => value,
    }
}

fn mask_field<'a>(name: &[u8], value: Value<'a>, parent: Value<'a>, arena: &'a Bump) -> Value<'a> {
    let masked_id = |id: &[u8]| {
        Value::raw(if id.is_empty() { b"" } else { arena.alloc_str(&secrets::masked_session(id)).as_bytes() })
    };
    match (name, value.bytes()) {
        (b"Session", Some(id)) => masked_id(id),
        (b"Session", None) => mask_by_place(value, arena).with("ID", masked_id(value.text("ID")), arena),
        (b"Key", Some(key)) => Value::raw(arena.alloc_slice_copy(&masked_key(key, parent))),
        (b"Entry", Some(_)) => Value::raw(MASK.as_bytes()),
        _ => mask_by_place(value, arena),
    }
}

/// A delete names neither a value nor a session.
fn masked_key(key: &[u8], entry: Value<'_>) -> Vec<u8> {
    let session = entry.text("Session");
    if session.is_empty() && entry.text("Value").is_empty() {
        return secrets::masked_deleted_key(key);
    }
    let flags = if let Value::Scalar(Token::Uint(flags)) = entry.get("Flags") { flags } else { 0 };
    secrets::masked_flagged_key(key, session, flags)
}
