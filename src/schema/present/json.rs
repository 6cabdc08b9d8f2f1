//! Writes a presented value with serde.

use std::net::{IpAddr, Ipv6Addr};

use bstr::ByteSlice;
use serde::{Serialize, Serializer, ser::SerializeMap};

use super::{Disclosure, Presented, is_secret};
use crate::{
    base::text::{Base64, Safe},
    format::wire::{cursor::Token, go, value::Value},
    schema::{
        field_check::names::is_field_like,
        secrets::{MASK, masked_session, without_credentials},
        shape::{FieldLookup, Shape},
    },
};

/// An entry of a map whose keys JSON can't hold.
#[derive(Serialize)]
struct Pair<'a> {
    key: Presented<'a>,
    value: Presented<'a>,
}

fn is_json_key(key: &Value<'_>) -> bool {
    match key {
        Value::Scalar(Token::Raw(name) | Token::Bin(name)) => name.is_ascii() || name.is_utf8(),
        Value::Scalar(Token::Uint(_) | Token::Int(_)) => true,
        _ => false,
    }
}

/// Whether nothing in a text could need a mask.
#[inline(always)]
fn is_plain(text: &[u8]) -> bool {
    text.find_byteset(b"=:\xab").is_none()
}

fn write_bytes<S: Serializer>(bytes: &[u8], shape: Shape, serializer: S) -> Result<S::Ok, S::Error> {
    match shape {
        Shape::Secret(inner) => write_bytes(bytes, *inner, serializer),
        Shape::Binary => Base64(bytes).serialize(serializer),
        Shape::Time => match go::any_time(bytes) {
            Some(time) => serializer.collect_str(&time),
            None => Base64(bytes).serialize(serializer),
        },
        // No text starts with these bytes, and every time up to the year 34,000 does.
        Shape::Loose | Shape::Free if bytes.starts_with(&[1, 0, 0, 0]) => {
            write_bytes(bytes, Shape::Time, serializer)
        }
        Shape::Ip => match (<[u8; 4]>::try_from(bytes), <[u8; 16]>::try_from(bytes)) {
            (Ok(v4), _) => serializer.collect_str(&IpAddr::from(v4)),
            (_, Ok(v6)) => serializer.collect_str(&Ipv6Addr::from(v6).to_canonical()),
            _ => Base64(bytes).serialize(serializer),
        },
        _ => Safe(bytes).serialize(serializer),
    }
}

impl<'a> Presented<'a> {
    fn bytes<S: Serializer>(&self, bytes: &[u8], shape: Shape, serializer: S) -> Result<S::Ok, S::Error> {
        if self.disclosure == Disclosure::Everything || bytes.is_empty() {
            write_bytes(bytes, shape, serializer)
        } else if is_secret(bytes, shape) {
            serializer.serialize_str(MASK)
        } else if let Shape::SessionId = shape {
            serializer.serialize_str(&masked_session(bytes))
        } else if matches!(shape, Shape::Text | Shape::Loose) {
            write_bytes(&without_credentials(bytes), shape, serializer)
        } else {
            write_bytes(bytes, shape, serializer)
        }
    }

    fn map<S: Serializer>(self, pairs: &[(Value<'a>, Value<'a>)], serializer: S) -> Result<S::Ok, S::Error> {
        let mut own_fields = FieldLookup::new(self.shape.fields());
        if !pairs.iter().all(|(key, _)| is_json_key(key)) {
            return serializer.collect_seq(pairs.iter().map(|&(key, value)| {
                let shape = self.shape_under(key.bytes().unwrap_or_default(), &mut own_fields);
                Pair { key: self.part(key, Shape::Loose), value: self.part(value, shape) }
            }));
        }
        let mut map = serializer.serialize_map(Some(pairs.len()))?;
        for (key, value) in pairs {
            // The usual pairs skip the general dispatch.
            match key.bytes() {
                Some(name) => map.serialize_key(&Safe(name))?,
                None => map.serialize_key(&self.part(*key, Shape::Loose))?,
            }
            match (self.shape_under(key.bytes().unwrap_or_default(), &mut own_fields), value) {
                (Shape::Text, Value::Scalar(Token::Raw(text))) if is_plain(text) => {
                    map.serialize_value(&Safe(text))?
                }
                (_, Value::Scalar(Token::Uint(n))) => map.serialize_value(n)?,
                (_, Value::Scalar(Token::Bool(flag))) => map.serialize_value(flag)?,
                (shape, _) => map.serialize_value(&self.part(*value, shape))?,
            }
        }
        map.end()
    }
}

impl Serialize for Presented<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.disclosure == Disclosure::Outline {
            return Outline { value: self.value, is_named: false }.serialize(serializer);
        }
        match self.value {
            Value::Scalar(Token::Raw(bytes) | Token::Bin(bytes)) => self.bytes(bytes, self.shape, serializer),
            Value::Scalar(Token::Ext(bytes)) => self.bytes(bytes, Shape::Secret(&Shape::Binary), serializer),
            Value::Scalar(token) => write_plain(token, serializer),
            Value::List(_)
                if self.disclosure != Disclosure::Everything && matches!(self.shape, Shape::Secret(_)) =>
            {
                serializer.serialize_str(MASK)
            }
            Value::List(items) => {
                serializer.collect_seq(items.iter().map(|&item| self.part(item, self.shape.item())))
            }
            Value::Map(pairs) => self.map(pairs, serializer),
        }
    }
}

/// Writes a flag or a number, and null for anything else.
#[inline(always)]
fn write_plain<S: Serializer>(token: Token<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    match token {
        Token::Bool(flag) => serializer.serialize_bool(flag),
        Token::Uint(n) => serializer.serialize_u64(n),
        Token::Int(n) => serializer.serialize_i64(n),
        Token::F32(x) if x.is_finite() => serializer.serialize_f32(x),
        Token::F64(x) if x.is_finite() => serializer.serialize_f64(x),
        // JSON has no numbers for these.
        Token::F32(x) => serializer.collect_str(&x),
        Token::F64(x) => serializer.collect_str(&x),
        _ => serializer.serialize_none(),
    }
}

/// A value in which a secret may stand anywhere: also as a key, or as numbers, one for each letter.
struct Outline<'a> {
    value: Value<'a>,
    /// Whether it stands right under the name of a field.
    is_named: bool,
}

impl Serialize for Outline<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Scalar(Token::Nil) => serializer.serialize_none(),
            Value::Scalar(Token::Raw([])) => serializer.serialize_str(""),
            Value::Scalar(Token::Raw(_) | Token::Bin(_) | Token::Ext(_)) => serializer.serialize_str(MASK),
            Value::Scalar(token) if self.is_named => write_plain(token, serializer),
            Value::Scalar(_) => serializer.serialize_str(MASK),
            Value::List(items) => {
                serializer.collect_seq(items.iter().map(|&value| Self { value, is_named: false }))
            }
            Value::Map(pairs) => {
                let mut map = serializer.serialize_map(None)?;
                let mut has_other_keys = false;
                for &(key, value) in pairs {
                    match key.bytes().filter(|name| is_field_like(name)) {
                        Some(name) => map.serialize_entry(&Safe(name), &Self { value, is_named: true })?,
                        None => has_other_keys = true,
                    }
                }
                if has_other_keys {
                    map.serialize_entry(MASK, MASK)?;
                }
                map.end()
            }
        }
    }
}
