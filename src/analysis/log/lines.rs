//! Log entries as lines for other programs.

use bumpalo::Bump;
use jiff::Timestamp;
use serde::Serialize;

use super::command;
use crate::{
    archive::meta::Server,
    consul::{
        present::{MASK, Secrets, masked_key, masked_session},
        tables::{RecordType, shape::sounds_secret},
    },
    nomad,
    product::schemaless::Schemaless,
    raftlog::entry::Write,
    scan::framing::Product,
    text::Safe,
    vault,
    wire::value::Value,
};

#[derive(Serialize)]
pub(crate) struct Line<'a> {
    index: u64,
    term: u64,
    pub r#type: String,
    time: Option<Timestamp>,
    bytes: u64,
    /// The indexes of the chunks that were joined for it.
    #[serde(skip_serializing_if = "<[u64]>::is_empty")]
    chunks: &'a [u64],
    data: Option<Data<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Data<'a> {
    Request(Schemaless<'a>),
    #[serde(rename_all = "PascalCase")]
    Membership {
        servers: Vec<Server>,
    },
    #[serde(rename_all = "PascalCase")]
    Vault {
        operations: Vec<(&'static str, Safe<'a>)>,
    },
}

fn is_consul_secret(key: &[u8]) -> bool {
    const KEYS: [&str; 13] = [
        "Add",
        "Arguments",
        "Body",
        "Config",
        "HTTP",
        "Header",
        "JWKS",
        "Notes",
        "Output",
        "QueryParam",
        "ScriptArgs",
        "Set",
        "Value",
    ];
    KEYS.iter().any(|known| known.as_bytes() == key)
        || sounds_secret(key) && !matches!(key, b"Key" | b"AuthMethod" | b"Tokens" | b"TokenIDs")
}

/// Masks what a key's name alone doesn't give away: sessions' IDs, and a config entry that is still encoded.
fn hide<'a>(value: Value<'a>, arena: &'a Bump) -> Value<'a> {
    let masked_id = |id: &[u8]| {
        Value::raw(if id.is_empty() { b"" } else { arena.alloc_str(&masked_session(id)).as_bytes() })
    };
    let field =
        |&(key, inner): &(Value<'a>, Value<'a>)| match (key.bytes().unwrap_or_default(), inner.bytes()) {
            (b"Session", Some(id)) => (key, masked_id(id)),
            (b"Session", None) => (key, hide(inner, arena).with("ID", masked_id(inner.text("ID")), arena)),
            (b"Key", Some(name)) => {
                (key, Value::raw(arena.alloc_slice_copy(&masked_key(name, value.text("Session")))))
            }
            (b"Entry", Some(_)) => (key, Value::raw(MASK.as_bytes())),
            _ => (key, hide(inner, arena)),
        };
    match value {
        Value::Map(pairs) => Value::Map(arena.alloc_slice_copy(&pairs.iter().map(field).collect::<Vec<_>>())),
        Value::List(items) => Value::List(
            arena.alloc_slice_copy(&items.iter().map(|&item| hide(item, arena)).collect::<Vec<_>>()),
        ),
        Value::Scalar(_) => value,
    }
}

fn request<'a>(write: &'a Write<'_>, product: Product, secrets: Secrets, arena: &'a Bump) -> Schemaless<'a> {
    let mut request = command::request(write, arena);
    // The caller's token is no part of what was written, so it is masked whatever was asked for.
    for field in ["Token", "AuthToken"] {
        if request.get(field) != Value::NIL && request.get(field).bytes() != Some(b"") {
            request = request.with(field, Value::raw(MASK.as_bytes()), arena);
        }
    }
    let masks = secrets == Secrets::Masked;
    match (product, command::type_byte(write).map(RecordType::from)) {
        (Product::Nomad, _) => Schemaless::new(request, secrets, |key| {
            nomad::is_secret_key(key) || key.ends_with(b"Token") && key != b"Token" || key == b"RootKey"
        }),
        // A legacy token's ID is its secret.
        (_, Some(RecordType::LEGACY_ACL)) => {
            Schemaless { is_masked: masks, ..Schemaless::new(request, secrets, is_consul_secret) }
        }
        _ => Schemaless::new(if masks { hide(request, arena) } else { request }, secrets, is_consul_secret),
    }
}

impl<'a> Line<'a> {
    pub fn new(write: &'a Write<'_>, product: Product, secrets: Secrets, arena: &'a Bump) -> Self {
        let entry = &write.entry;
        let data = match (command::type_byte(write), product) {
            (None, _) => entry.membership().map(|servers| Data::Membership { servers }),
            (Some(_), Product::Vault) => Some(Data::Vault {
                operations: vault::operations(&entry.data).map(|(kind, key)| (kind, Safe(key))).collect(),
            }),
            (Some(_), _) => Some(Data::Request(request(write, product, secrets, arena))),
        };
        Self {
            index: entry.index,
            term: entry.term,
            r#type: command::name(write, product),
            time: entry.time,
            bytes: write.bytes,
            chunks: &write.chunks,
            data,
        }
    }
}
