//! A request in the raft log of Consul or Nomad, with the same secrets masked as in a snapshot.

use bumpalo::Bump;
use serde::Serialize;

use crate::{
    format::{
        scan::framing::Product,
        wire::{
            cursor::{Cursor, Token},
            value::Value,
        },
    },
    product::{
        consul::{
            tables::{RecordType, is_secret_field},
            views::config_entry::ConfigEntry,
        },
        schemaless::Schemaless,
    },
    schema::{
        field_check::FitChecker,
        present,
        present::{Disclosure, Presented},
        secrets,
        secrets::{MASK, Secrets},
    },
};

/// Fields of Consul's requests that only sound secret.
const PUBLIC_FIELDS: [&[u8]; 6] =
    [b"AuthMethod", b"AuthMethodNames", b"AuthMethods", b"Key", b"TokenIDs", b"Tokens"];

pub(crate) struct LogRequest<'a> {
    pub product: Product,
    /// That of the command, without its flag.
    pub type_byte: u8,
    /// Nil if it can't be decoded. In one that was protobuf, the secrets are masked already.
    pub value: Value<'a>,
    /// The config entry that it writes or deletes.
    pub config_entry: Option<ConfigEntry<'a>>,
    pub secrets: Secrets,
    body: &'a [u8],
}

/// A request for serde.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum PresentedRequest<'a> {
    Plain(Schemaless<'a>),
    ConfigEntry {
        #[serde(flatten)]
        envelope: Schemaless<'a>,
        #[serde(flatten)]
        entry: Presented<'a>,
    },
}

/// Nil unless the bytes are one map or list.
pub(crate) fn read_msgpack<'a>(bytes: &'a [u8], arena: &'a Bump) -> Value<'a> {
    let mut cursor = Cursor::new(bytes);
    match Value::read(&mut cursor, arena) {
        Ok(value @ (Value::Map(_) | Value::List(_))) if cursor.rest().is_empty() => value,
        _ => Value::NIL,
    }
}

impl<'a> LogRequest<'a> {
    pub fn read(product: Product, type_byte: u8, body: &'a [u8], secrets: Secrets, arena: &'a Bump) -> Self {
        let mut request = Self { product, type_byte, value: Value::NIL, config_entry: None, secrets, body };
        let command = request.consul_type();
        if let Some(message) = command.and_then(RecordType::command_message) {
            request.value = present::message_value(body, message, secrets, arena).unwrap_or(Value::NIL);
        } else if command == Some(RecordType::CONFIG_ENTRY) {
            if let Ok(entry) = ConfigEntry::read(&mut Cursor::new(body)) {
                request.value = read_msgpack(entry.request, arena);
                request.config_entry = Some(entry);
            }
        } else {
            request.value = read_msgpack(body, arena);
        }
        request
    }

    pub fn consul_type(&self) -> Option<RecordType> {
        (self.product == Product::Consul).then_some(self.type_byte.into())
    }

    /// Empty if the caller sent none. `None` if this kind of request does not record it: the `Token` of
    /// a bootstrap is the whole token that it creates.
    pub fn caller_s_secret(&self) -> Option<&'a [u8]> {
        self.value.get(if self.product == Product::Nomad { "AuthToken" } else { "Token" }).bytes()
    }

    /// The caller's token is no part of what was written, so it is masked whatever was asked for.
    fn without_caller_s_secret(&self, arena: &'a Bump) -> Value<'a> {
        let creates_token = self.consul_type().is_none_or(|command| command == RecordType::ACL_BOOTSTRAP);
        let mut value = self.value;
        for field in ["Token", "AuthToken"] {
            let token = value.get(field);
            let is_created = creates_token && matches!(token, Value::Map(_));
            if token != Value::NIL && token.bytes() != Some(b"") && !is_created {
                value = value.with(field, Value::raw(MASK.as_bytes()), arena);
            }
        }
        value
    }

    fn present_config_entry(&self, arena: &'a Bump) -> Option<Presented<'a>> {
        self.config_entry.as_ref()?;
        let disclosure = match self.secrets {
            Secrets::Shown => Disclosure::Everything,
            Secrets::Masked if FitChecker::default().fits(RecordType::CONFIG_ENTRY, self.body) => {
                Disclosure::AllButSecrets
            }
            Secrets::Masked => Disclosure::Outline,
        };
        Presented::new(RecordType::CONFIG_ENTRY, self.body, disclosure, arena).ok()
    }

    /// Unless secrets are shown, a text that `is_secret` is masked under any name, which may be damaged.
    pub fn present(&self, is_secret: &dyn Fn(&[u8]) -> bool, arena: &'a Bump) -> PresentedRequest<'a> {
        let mut value = self.without_caller_s_secret(arena);
        if self.secrets == Secrets::Masked {
            value = mask_texts(value, is_secret, arena);
        }
        let Some(command) = self.consul_type() else {
            return PresentedRequest::Plain(Schemaless::new(value, self.secrets, secrets::is_nomad_secret));
        };
        if command.command_message().is_some() {
            return PresentedRequest::Plain(Schemaless::new(value, Secrets::Shown, is_consul_secret));
        }
        if let (Value::Map(pairs), Some(entry)) = (value, self.present_config_entry(arena)) {
            let others: Vec<_> =
                pairs.iter().filter(|pair| pair.0.bytes() != Some(b"Entry")).copied().collect();
            let others = Value::Map(arena.alloc_slice_copy(&others));
            let envelope = Schemaless::new(others, self.secrets, is_consul_secret);
            return PresentedRequest::ConfigEntry { envelope, entry };
        }
        let mut presented = Schemaless::new(value, self.secrets, is_consul_secret);
        if self.secrets == Secrets::Masked {
            presented.value = mask_by_place(value, arena);
            // A legacy token's ID is its secret.
            presented.is_masked = command == RecordType::LEGACY_ACL;
        }
        PresentedRequest::Plain(presented)
    }
}

fn mask_texts<'a>(value: Value<'a>, is_secret: &dyn Fn(&[u8]) -> bool, arena: &'a Bump) -> Value<'a> {
    let mask = |value: Value<'a>| mask_texts(value, is_secret, arena);
    match value {
        Value::Map(pairs) => Value::Map(
            arena.alloc_slice_fill_iter(pairs.iter().map(|&(name, inner)| (mask(name), mask(inner)))),
        ),
        Value::List(items) => Value::List(arena.alloc_slice_fill_iter(items.iter().map(|&item| mask(item)))),
        Value::Scalar(Token::Raw(text) | Token::Bin(text) | Token::Ext(text)) if is_secret(text) => {
            Value::raw(MASK.as_bytes())
        }
        Value::Scalar(_) => value,
    }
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
pub(crate) fn masked_key(key: &[u8], entry: Value<'_>) -> Vec<u8> {
    let session = entry.text("Session");
    if session.is_empty() && entry.text("Value").is_empty() {
        return secrets::masked_deleted_key(key);
    }
    let flags = if let Value::Scalar(Token::Uint(flags)) = entry.get("Flags") { flags } else { 0 };
    secrets::masked_flagged_key(key, session, flags)
}
