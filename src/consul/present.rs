//! Any record as a value that serde can write: nested bodies unpacked, times and addresses as text,
//! and secrets masked.

use std::net::{IpAddr, Ipv6Addr};

use bstr::ByteSlice;
use bumpalo::Bump;
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{
    entry::Entry,
    names, registrars,
    tables::{
        RecordType, Support,
        messages::{self, Converter},
        shape::{self, Lookup, Shape},
    },
    views::{config_entry::ConfigEntry, row::Row},
};
use crate::{
    text::{Binary, Safe},
    wire::{
        WireResult,
        cursor::{Cursor, Token},
        go,
        value::Value,
    },
};

pub(crate) const MASK: &str = "<masked>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Secrets {
    Masked,
    Shown,
}

/// A value and what the schema says of it.
#[derive(Clone, Copy)]
pub(crate) struct Presented<'a> {
    pub value: Value<'a>,
    shape: Shape,
    secrets: Secrets,
}

/// Enough of a session's ID to match its locks with it, and too little to release them.
pub(crate) fn masked_session(id: &[u8]) -> String {
    format!("{}-{MASK}", Safe(id.get(..8).unwrap_or_default()))
}

/// A key with the ID of the session that holds it masked. Semaphores name their keys so.
pub(crate) fn masked_key(key: &[u8], session: &[u8]) -> Vec<u8> {
    if names::uuid(session).is_some() { key.replace(session, masked_session(session)) } else { key.to_vec() }
}

/// Whether a text that stands where the schema has this shape may be a secret.
fn is_secret(shape: Shape) -> bool {
    matches!(shape, Shape::Secret(_) | Shape::Free | Shape::List(Shape::Secret(_)) | Shape::Map(_))
}

impl<'a> Presented<'a> {
    pub fn new(
        record_type: RecordType,
        body: &'a [u8],
        secrets: Secrets,
        arena: &'a Bump,
    ) -> WireResult<Self> {
        let mut cursor = Cursor::new(body);
        if let Some(message) = messages::of(record_type) {
            let mask = (secrets == Secrets::Masked).then_some(Value::raw(MASK.as_bytes()));
            let value = Converter { arena, mask }.message(cursor.text()?, message)?;
            return Ok(Self { value, shape: Shape::Loose, secrets });
        }
        if record_type == RecordType::CONFIG_ENTRY {
            let view = ConfigEntry::read(&mut cursor)?;
            let entry = Value::read(&mut Cursor::new(view.entry), arena)?;
            let pairs = [(Value::raw(b"Kind"), Value::raw(view.kind)), (Value::raw(b"Entry"), entry)];
            let shape = match crate::consul::views::config_entry::kind_since(view.kind) {
                Some(_) => Shape::Loose,
                None => Shape::Struct(&[("Entry", Shape::Free)]),
            };
            return Ok(Self { value: Value::Map(arena.alloc(pairs)), shape, secrets });
        }
        let mut value = Value::read(&mut cursor, arena)?;
        let mut shape = shape::of(record_type).unwrap_or(Shape::Free);
        let text = |value: Value<'a>, field: &str| value.get(field).bytes().unwrap_or_default();
        match record_type {
            RecordType::SYSTEM_METADATA
                if shape::PUBLIC_SYSTEM_METADATA.iter().any(|key| key.as_bytes() == text(value, "Key")) =>
            {
                shape = Shape::Struct(&[("Key", Shape::Text)]);
            }
            RecordType::KV if secrets == Secrets::Masked && !text(value, "Session").is_empty() => {
                let key = arena.alloc_slice_copy(&masked_key(text(value, "Key"), text(value, "Session")));
                value = value.with("Key", Value::raw(key), arena);
            }
            _ => {}
        }
        Ok(Self { value, shape, secrets })
    }

    /// Shows `visit` each text in the value, with whether it is a secret. `is_public_label` spares
    /// the values of those keys in maps that users fill.
    pub fn texts(self, is_public_label: fn(&[u8]) -> bool, visit: &mut impl FnMut(&'a [u8], bool)) {
        match self.value {
            Value::Scalar(Token::Raw(bytes) | Token::Bin(bytes) | Token::Ext(bytes)) => {
                visit(bytes, is_secret(self.shape) || matches!(self.shape, Shape::SessionId))
            }
            Value::Scalar(_) => {}
            Value::List(items) => {
                let shape = if let Shape::List(item) = self.shape { *item } else { self.shape };
                items.iter().for_each(|&item| self.part(item, shape).texts(is_public_label, visit));
            }
            Value::Map(pairs) => {
                let mut own_fields =
                    Lookup::new(if let Shape::Struct(fields) = self.shape { fields } else { &[] });
                for &(key, value) in pairs {
                    let name = key.bytes().unwrap_or_default();
                    let shape = match self.shape {
                        Shape::Labels if !is_public_label(name) => Shape::Secret(&Shape::Text),
                        _ => self.shape_under(name, &mut own_fields),
                    };
                    self.part(key, Shape::Loose).texts(is_public_label, visit);
                    self.part(value, shape).texts(is_public_label, visit);
                }
            }
        }
    }

    fn part(self, value: Value<'a>, shape: Shape) -> Self {
        Self { value, shape: if let Shape::Settings = shape { Shape::Free } else { shape }, ..self }
    }

    /// The shape of the value that a map of this shape has under `key`.
    #[inline(always)]
    fn shape_under(&self, key: &[u8], own_fields: &mut Lookup) -> Shape {
        let by_sound = |otherwise: Shape| {
            if shape::sounds_secret(key) { Shape::Secret(&Shape::Free) } else { otherwise }
        };
        match self.shape {
            Shape::Struct(_) | Shape::Loose => own_fields
                .find(key)
                .or_else(|| Lookup::new(shape::LOOSE).find(key))
                .copied()
                .unwrap_or_else(|| by_sound(Shape::Loose)),
            Shape::Map(item) | Shape::IntMap(item) => *item,
            Shape::Labels => by_sound(Shape::Text),
            Shape::Free if shape::is_harmless_key(key) => Shape::Struct(&[]),
            Shape::Free => Shape::Free,
            // A secret, or a map where the schema has none.
            _ => Shape::Secret(&Shape::Free),
        }
    }

    fn bytes<S: Serializer>(&self, bytes: &[u8], shape: Shape, serializer: S) -> Result<S::Ok, S::Error> {
        let masks = self.secrets == Secrets::Masked && !bytes.is_empty();
        match shape {
            _ if masks && is_secret(shape) => serializer.serialize_str(MASK),
            Shape::SessionId if masks => serializer.serialize_str(&masked_session(bytes)),
            Shape::Secret(inner) => self.bytes(bytes, *inner, serializer),
            Shape::Binary => Binary(bytes).serialize(serializer),
            Shape::Time => match go::any_time(bytes) {
                Some(time) => serializer.collect_str(&time),
                None => Binary(bytes).serialize(serializer),
            },
            Shape::Ip => match (<[u8; 4]>::try_from(bytes), <[u8; 16]>::try_from(bytes)) {
                (Ok(v4), _) => serializer.collect_str(&IpAddr::from(v4)),
                (_, Ok(v6)) => serializer.collect_str(&Ipv6Addr::from(v6).to_canonical()),
                _ => Binary(bytes).serialize(serializer),
            },
            _ => Safe(bytes).serialize(serializer),
        }
    }

    fn map<S: Serializer>(self, pairs: &[(Value<'a>, Value<'a>)], serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Pair<'a> {
            key: Presented<'a>,
            value: Presented<'a>,
        }
        let mut own_fields = Lookup::new(if let Shape::Struct(fields) = self.shape { fields } else { &[] });
        let is_json_key = |key: &Value<'_>| {
            key.bytes().map_or(matches!(key, Value::Scalar(Token::Uint(_) | Token::Int(_))), |key| {
                key.is_ascii() || key.is_utf8()
            })
        };
        if pairs.iter().all(|(key, _)| is_json_key(key)) {
            let mut map = serializer.serialize_map(Some(pairs.len()))?;
            for (key, value) in pairs {
                // The usual pairs skip the general dispatch.
                match key.bytes() {
                    Some(name) => map.serialize_key(&Safe(name))?,
                    None => map.serialize_key(&self.part(*key, Shape::Loose))?,
                }
                match (self.shape_under(key.bytes().unwrap_or_default(), &mut own_fields), value) {
                    (Shape::Text, Value::Scalar(Token::Raw(text))) => map.serialize_value(&Safe(text))?,
                    (_, Value::Scalar(Token::Uint(n))) => map.serialize_value(n)?,
                    (_, Value::Scalar(Token::Bool(flag))) => map.serialize_value(flag)?,
                    (shape, _) => map.serialize_value(&self.part(*value, shape))?,
                }
            }
            map.end()
        } else {
            serializer.collect_seq(pairs.iter().map(|&(key, value)| {
                let shape = self.shape_under(key.bytes().unwrap_or_default(), &mut own_fields);
                Pair { key: self.part(key, Shape::Loose), value: self.part(value, shape) }
            }))
        }
    }
}

impl Serialize for Presented<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Scalar(Token::Raw(bytes) | Token::Bin(bytes)) => self.bytes(bytes, self.shape, serializer),
            Value::Scalar(Token::Ext(bytes)) => self.bytes(bytes, Shape::Secret(&Shape::Binary), serializer),
            Value::Scalar(Token::Bool(flag)) => serializer.serialize_bool(flag),
            Value::Scalar(Token::Uint(n)) => serializer.serialize_u64(n),
            Value::Scalar(Token::Int(n)) => serializer.serialize_i64(n),
            Value::Scalar(Token::F32(x)) if x.is_finite() => serializer.serialize_f32(x),
            Value::Scalar(Token::F64(x)) if x.is_finite() => serializer.serialize_f64(x),
            // JSON has no numbers for these.
            Value::Scalar(Token::F32(x)) => serializer.collect_str(&x),
            Value::Scalar(Token::F64(x)) => serializer.collect_str(&x),
            Value::Scalar(Token::Nil | Token::List(_) | Token::Map(_)) => serializer.serialize_none(),
            Value::List(_) if self.secrets == Secrets::Masked && matches!(self.shape, Shape::Secret(_)) => {
                serializer.serialize_str(MASK)
            }
            Value::List(items) => {
                let shape = if let Shape::List(item) = self.shape { *item } else { self.shape };
                serializer.collect_seq(items.iter().map(|&item| self.part(item, shape)))
            }
            Value::Map(pairs) => self.map(pairs, serializer),
        }
    }
}

/// Shows `visit` each text in a record's body, as a part of that body, with whether it may be a secret.
/// `None` for a type or a kind of config entry that we don't know, since anything in it may be.
pub(crate) fn texts<'a>(
    entry: &Entry<'a>,
    arena: &'a Bump,
    visit: &mut impl FnMut(&'a [u8], bool),
) -> Option<()> {
    let (record_type, body) = (entry.record_type(), entry.record.body());
    let is_known = match entry.row {
        Row::ConfigEntry(config) => crate::consul::views::config_entry::kind_since(config.kind).is_some(),
        _ => matches!(record_type.support(), Support::Versions(_)),
    };
    if let Some(message) = messages::of(record_type).filter(|_| is_known) {
        return Cursor::new(body).text().ok().map(|bytes| messages::texts(bytes, message, visit));
    }
    let is_of_server = matches!(entry.row, Row::Register(register) if register.service.is_some_and(|service| service.is_server()));
    let is_public_label: fn(&[u8]) -> bool =
        if is_of_server { registrars::is_server_label } else { registrars::is_mark };
    Presented::new(record_type, body, Secrets::Shown, arena)
        .ok()
        .filter(|_| is_known)
        .map(|presented| presented.texts(is_public_label, visit))
}
