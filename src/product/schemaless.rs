//! A msgpack value for which we have no schema, as JSON. Its secrets are known by their keys.

use bstr::ByteSlice;
use serde::{Serialize, Serializer};

use crate::{
    base::text::Safe,
    format::wire::{cursor::Token, go, value::Value},
    schema::secrets::{MASK, Secrets, without_credentials},
};

#[derive(Clone, Copy)]
pub(crate) struct Schemaless<'a> {
    pub value: Value<'a>,
    /// Whether all text below a key is masked.
    pub is_secret_key: fn(&[u8]) -> bool,
    pub is_masked: bool,
    secrets: Secrets,
}

impl<'a> Schemaless<'a> {
    pub fn new(value: Value<'a>, secrets: Secrets, is_secret_key: fn(&[u8]) -> bool) -> Self {
        Self { value, is_secret_key, is_masked: false, secrets }
    }
}

impl Serialize for Schemaless<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Scalar(Token::Raw([_, ..]) | Token::Bin([_, ..]) | Token::Ext(_))
                if self.is_masked && self.secrets == Secrets::Masked =>
            {
                serializer.serialize_str(MASK)
            }
            // No text starts with these bytes, and every time up to the year 34,000 does.
            Value::Scalar(Token::Raw(bytes) | Token::Bin(bytes) | Token::Ext(bytes)) => {
                match go::any_time(bytes).filter(|_| bytes.starts_with(&[1, 0, 0, 0])) {
                    Some(time) => serializer.collect_str(&time),
                    None if self.secrets == Secrets::Shown => Safe(bytes).serialize(serializer),
                    None => Safe(&without_credentials(bytes)).serialize(serializer),
                }
            }
            Value::Scalar(Token::Bool(flag)) => serializer.serialize_bool(flag),
            Value::Scalar(Token::Uint(n)) => serializer.serialize_u64(n),
            Value::Scalar(Token::Int(n)) => serializer.serialize_i64(n),
            Value::Scalar(Token::F32(x)) => serializer.serialize_f32(x),
            Value::Scalar(Token::F64(x)) => serializer.serialize_f64(x),
            Value::Scalar(Token::Nil | Token::List(_) | Token::Map(_)) => serializer.serialize_none(),
            Value::List(items) => serializer.collect_seq(items.iter().map(|&value| Self { value, ..*self })),
            Value::Map(pairs) => serializer.collect_map(pairs.iter().map(|&(key, value)| {
                let name = match key {
                    Value::Scalar(Token::Uint(n)) => n.to_string().into(),
                    _ => key.bytes().unwrap_or_default().to_str_lossy(),
                };
                (
                    name,
                    Self {
                        value,
                        is_masked: self.is_masked || key.bytes().is_some_and(self.is_secret_key),
                        ..*self
                    },
                )
            })),
        }
    }
}
