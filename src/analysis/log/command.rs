//! Whose log it is, and what a write in it asks for.

use bumpalo::Bump;

use crate::{
    consul::tables::RecordType,
    nomad,
    raftlog::{
        chunks::{Wholeness, Write},
        entry::Entry,
    },
    scan::framing::Product,
    vault,
    wire::{cursor::Cursor, protobuf::varint, value::Value},
};

/// It only tells an older server to pass over the entry.
const IGNORABLE: u8 = 0x80;

/// If the entry is a request that shows it.
pub(crate) fn product_of(entry: &Entry<'_>) -> Option<Product> {
    let (&first, mut rest) = entry.data.split_first().filter(|_| entry.is_command())?;
    let mut found = None;
    let _ = Cursor::new(rest).fields(|cursor, key| {
        match key {
            b"Region" | b"AuthToken" => found = Some(Product::Nomad),
            b"Datacenter" | b"Token" if found.is_none() => found = Some(Product::Consul),
            _ => {}
        }
        cursor.jump().map(drop)
    });
    // Vault's is protobuf: a list in field 1, whose first item starts with a number in field 1.
    if first == 0x0a && varint(&mut rest).is_some() && rest.first() == Some(&0x08) {
        return Some(Product::Vault);
    }
    found
}

pub(crate) fn type_byte(entry: &Entry<'_>) -> Option<u8> {
    entry.data.first().filter(|_| entry.is_command()).map(|byte| byte & !IGNORABLE)
}

/// Whether a server that does not know its type passes over it.
pub(crate) fn is_ignorable(entry: &Entry<'_>) -> bool {
    entry.data.first().is_some_and(|byte| byte & IGNORABLE != 0)
}

/// That of its command, or of raft's own kind of entry.
pub(crate) fn name(write: &Write<'_>, product: Product) -> String {
    if write.wholeness != Wholeness::Whole {
        return "IncompleteChunks".into();
    }
    let Some(byte) = type_byte(&write.entry) else { return write.entry.kind_name().into() };
    match product {
        Product::Consul => RecordType::from(byte).to_string(),
        Product::Nomad => nomad::command_name(byte),
        Product::Vault => {
            let mut kinds = vault::operations(&write.entry.data).map(|(kind, _)| kind);
            match (kinds.next(), kinds.next()) {
                (None, _) => "Other".into(),
                (Some(only), None) => only.into(),
                (Some(_), Some(_)) => "Transaction".into(),
            }
        }
    }
}

/// A request of Consul's or Nomad's. Nil if it is not msgpack.
pub(super) fn request<'a>(entry: &'a Entry<'_>, arena: &'a Bump) -> Value<'a> {
    let body = entry.data.get(1..).unwrap_or_default();
    let mut cursor = Cursor::new(body);
    match Value::read(&mut cursor, arena).ok().filter(|_| cursor.rest().is_empty()) {
        Some(request @ (Value::Map(_) | Value::List(_))) => request,
        // A config entry's request is a string that holds its kind, and then the request proper.
        Some(nested) => {
            let mut cursor = Cursor::new(nested.bytes().unwrap_or_default());
            cursor
                .text()
                .and_then(|_| Value::read(&mut cursor, arena))
                .ok()
                .filter(|request| matches!(request, Value::Map(_)))
                .unwrap_or(Value::NIL)
        }
        None => Value::NIL,
    }
}
