//! Turns a protobuf message into the tree that a msgpack body has.

use bumpalo::{Bump, collections::Vec as ArenaVec};

use crate::{
    format::wire::{
        Problem, WireError, WireResult, cursor::Token, protobuf, protobuf::WireValue, value::Value,
    },
    schema::{
        messages::{Message, MessageShape, MessageShape::*, NumberedField},
        secrets::{MASK, sounds_secret, without_credentials},
    },
};

pub(super) struct Converter<'a> {
    pub arena: &'a Bump,
    /// Whether secrets and unknown bytes are left out.
    pub masks: bool,
}

/// The last value of a field.
fn last(bytes: &[u8], number: u64) -> Option<WireValue<'_>> {
    protobuf::fields(bytes).flatten().filter(|field| field.0 == number).last().map(|field| field.1)
}

impl<'a> Converter<'a> {
    /// An unknown field is named by its number.
    pub fn message(&self, bytes: &'a [u8], message: Message) -> WireResult<Value<'a>> {
        let mut fields = protobuf::fields(bytes).collect::<WireResult<Vec<_>>>()?;
        fields.sort_by_key(|field| field.0);
        let mut pairs = ArenaVec::new_in(self.arena);
        for repeats in fields.chunk_by(|a, b| a.0 == b.0) {
            let number = repeats[0].0;
            let (name, kind) = match NumberedField::find(message, number) {
                Some(field) => (field.name, field.kind),
                None => (self.text_of(number), SecretBytes),
            };
            let values = repeats.iter().map(|field| field.1);
            let value = match (kind, repeats) {
                (Map(item), _) => Value::Map(self.collect(values.map(|entry| self.map_entry(entry, *item)))?),
                (Texts | Messages(_), _) | (_, [_, _, ..]) => {
                    Value::List(self.collect(values.map(|value| self.value(value, kind)))?)
                }
                _ => self.value(repeats[0].1, kind)?,
            };
            pairs.push((Value::raw(name.as_bytes()), value));
        }
        Ok(Value::Map(pairs.into_bump_slice()))
    }

    fn text_of<T: ToString>(&self, text: T) -> &'a str {
        self.arena.alloc_str(&text.to_string())
    }

    fn collect<T: Copy>(&self, items: impl Iterator<Item = WireResult<T>>) -> WireResult<&'a [T]> {
        Ok(self.arena.alloc_slice_copy(&items.collect::<WireResult<Vec<T>>>()?))
    }

    fn map_entry(&self, entry: WireValue<'a>, item: MessageShape) -> WireResult<(Value<'a>, Value<'a>)> {
        let WireValue::Bytes(entry) = entry else {
            return Err(WireError { problem: Problem::Expected("a map entry"), at: 0 });
        };
        let part = |number: u64| last(entry, number).unwrap_or(WireValue::Bytes(&[]));
        let key = self.value(part(1), Text)?;
        let is_secret = matches!(item, Text) && sounds_secret(key.bytes().unwrap_or_default());
        Ok((key, self.value(part(2), if is_secret { SecretText } else { item })?))
    }

    fn value(&self, field: WireValue<'a>, kind: MessageShape) -> WireResult<Value<'a>> {
        Ok(match (kind, field) {
            (Enum(names), WireValue::Number(n)) if n < names.len() as u64 => {
                Value::raw(names[n as usize].as_bytes())
            }
            (_, WireValue::Number(n)) => Value::Scalar(Token::Uint(n)),
            (Message(inner) | Messages(inner), WireValue::Bytes(bytes)) => self.message(bytes, inner)?,
            (Time, WireValue::Bytes(bytes)) => {
                let part = |number: u64| {
                    if let Some(WireValue::Number(n)) = last(bytes, number) { n as i64 } else { 0 }
                };
                let time = jiff::Timestamp::new(part(1), part(2) as i32);
                time.map_or(Value::raw(bytes), |time| Value::raw(self.text_of(time).as_bytes()))
            }
            (Text | Texts, WireValue::Bytes(bytes)) if self.masks => {
                Value::raw(self.arena.alloc_slice_copy(&without_credentials(bytes)))
            }
            (Text | Texts | Uuid, WireValue::Bytes(bytes)) => Value::raw(bytes),
            (_, WireValue::Bytes(_)) if self.masks => Value::raw(MASK.as_bytes()),
            (_, WireValue::Bytes(bytes)) => Value::raw(bytes),
        })
    }
}
