//! Whose log it is, and what a write in it asks for.

use bumpalo::Bump;

use crate::{
    consul::tables::RecordType,
    error::Result,
    nomad,
    raftlog::{Store, entry::Write},
    scan::framing::Product,
    vault,
    wire::{cursor::Cursor, protobuf::varint, value::Value},
};

/// It only tells an older server to pass over the entry.
const IGNORABLE: u8 = 0x80;

/// By the first request that shows it. Consul's is the likeliest to have none that does.
pub(crate) fn product(store: &Store) -> Result<Product> {
    let mut found = None;
    store.read(&mut |write| {
        let Some((&first, mut rest)) = write.entry.data.split_first().filter(|_| write.entry.is_command())
        else {
            return true;
        };
        let _ = Cursor::new(rest).fields(|cursor, key| {
            found = match key {
                b"Region" | b"AuthToken" => Some(Product::Nomad),
                b"Datacenter" | b"Token" => found.or(Some(Product::Consul)),
                _ => found,
            };
            cursor.jump().map(drop)
        });
        if first == 0x0a && varint(&mut rest).is_some() && rest.first() == Some(&0x08) {
            found = Some(Product::Vault);
        }
        found.is_none()
    })?;
    Ok(found.unwrap_or(Product::Consul))
}

pub(super) fn type_byte(write: &Write<'_>) -> Option<u8> {
    write.entry.data.first().filter(|_| write.entry.is_command()).map(|byte| byte & !IGNORABLE)
}

/// That of its command, or of raft's own kind of entry.
pub(super) fn name(write: &Write<'_>, product: Product) -> String {
    match (type_byte(write), product) {
        _ if write.is_incomplete => "IncompleteChunks".into(),
        (None, _) => write.entry.kind_name().into(),
        (Some(byte), Product::Consul) => RecordType::from(byte).to_string(),
        (Some(byte), Product::Nomad) => nomad::command_name(byte),
        (Some(_), Product::Vault) => vault::operations(&write.entry.data)
            .map(|(kind, _)| kind)
            .reduce(|_, _| "Transaction")
            .unwrap_or("Other")
            .into(),
    }
}

/// A request of Consul's or Nomad's. Nil if it is not msgpack.
pub(super) fn request<'a>(write: &'a Write<'_>, arena: &'a Bump) -> Value<'a> {
    let body = write.entry.data.get(1..).unwrap_or_default();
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
