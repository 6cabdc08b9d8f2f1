//! The record types whose body is a protobuf message inside a msgpack string.

use bumpalo::{Bump, collections::Vec as ArenaVec};

use super::{Body, RecordType};
use crate::wire::{
    Problem, WireError, WireResult,
    cursor::Token,
    protobuf::{self, Field},
    value::Value,
};

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Text,
    Texts,
    /// Text or bytes that are left out unless secrets are shown.
    Secret,
    Number,
    Time,
    Enum(&'static [&'static str]),
    Message(Message),
    Messages(Message),
    /// A map from text to values of some kind.
    Map(&'static Kind),
}

pub(crate) type Message = &'static [(u64, &'static str, Kind)];

use Kind::*;

pub(crate) fn of(record_type: RecordType) -> Option<Message> {
    match record_type.descriptor()?.body {
        Body::Protobuf(message) => Some(message),
        _ => None,
    }
}

fn describe(message: Message, number: u64) -> Option<(&'static str, Kind)> {
    message.iter().find(|field| field.0 == number).map(|&(_, name, kind)| (name, kind))
}

/// Whether the bytes, and the messages that we know inside them, are protobuf.
pub(crate) fn check(bytes: &[u8], message: Message, depth: u32) -> WireResult<()> {
    let depth = depth.checked_sub(1).ok_or(WireError { problem: Problem::TooDeep, at: 0 })?;
    protobuf::fields(bytes).try_for_each(|field| {
        match field.map(|(number, value)| (describe(message, number), value))? {
            (Some((_, Message(inner) | Messages(inner))), Field::Bytes(bytes)) => check(bytes, inner, depth),
            _ => Ok(()),
        }
    })
}

/// Shows `visit` each text in a message, with whether it may be a secret.
pub(crate) fn texts<'a>(bytes: &'a [u8], message: Message, visit: &mut impl FnMut(&'a [u8], bool)) {
    for (number, field) in protobuf::fields(bytes).flatten() {
        match (describe(message, number).map_or(Secret, |(_, kind)| kind), field) {
            (_, Field::Number(_)) | (Time, _) => {}
            (Message(inner) | Messages(inner), Field::Bytes(bytes)) => texts(bytes, inner, visit),
            (Map(Text), Field::Bytes(entry)) => texts(entry, &[(1, "Key", Text)], visit),
            (kind, Field::Bytes(bytes)) => visit(bytes, matches!(kind, Secret)),
        }
    }
}

/// Turns messages into the trees that msgpack bodies have.
pub(crate) struct Converter<'a> {
    pub arena: &'a Bump,
    /// What stands in for secrets and for unknown bytes, if they are to be left out.
    pub mask: Option<Value<'a>>,
}

/// The last value of a field.
fn last(bytes: &[u8], number: u64) -> Option<Field<'_>> {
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
            let (name, kind) = describe(message, number).unwrap_or_else(|| (self.leak(number), Secret));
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

    fn leak<T: ToString>(&self, text: T) -> &'a str {
        self.arena.alloc_str(&text.to_string())
    }

    fn collect<T: Copy>(&self, items: impl Iterator<Item = WireResult<T>>) -> WireResult<&'a [T]> {
        Ok(self.arena.alloc_slice_copy(&items.collect::<WireResult<Vec<T>>>()?))
    }

    fn map_entry(&self, entry: Field<'a>, item: Kind) -> WireResult<(Value<'a>, Value<'a>)> {
        let Field::Bytes(entry) = entry else {
            return Err(WireError { problem: Problem::Expected("a map entry"), at: 0 });
        };
        let part =
            |number: u64, kind: Kind| self.value(last(entry, number).unwrap_or(Field::Bytes(&[])), kind);
        Ok((part(1, Text)?, part(2, item)?))
    }

    fn value(&self, field: Field<'a>, kind: Kind) -> WireResult<Value<'a>> {
        Ok(match (kind, field) {
            (Enum(names), Field::Number(n)) if n < names.len() as u64 => {
                Value::raw(names[n as usize].as_bytes())
            }
            (_, Field::Number(n)) => Value::Scalar(Token::Uint(n)),
            (Message(inner) | Messages(inner), Field::Bytes(bytes)) => self.message(bytes, inner)?,
            (Time, Field::Bytes(bytes)) => {
                let part =
                    |number: u64| if let Some(Field::Number(n)) = last(bytes, number) { n as i64 } else { 0 };
                let time = jiff::Timestamp::new(part(1), part(2) as i32);
                time.map_or(Value::raw(bytes), |time| Value::raw(self.leak(time).as_bytes()))
            }
            (Text | Texts, Field::Bytes(bytes)) => Value::raw(bytes),
            (_, Field::Bytes(bytes)) => self.mask.unwrap_or(Value::raw(bytes)),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_has_names_maps_and_times_but_no_data() {
        // ID{Name: "a"}, Status{"s": {UpdatedAt: 60 s}}, Data{Value: "pw"}, and an unknown field 9.
        let bytes = b"\x0a\x03\x12\x01a\x32\x09\x0a\x01s\x12\x04\x1a\x02\x08\x3c\x3a\x04\x12\x02pw\x4a\x01x";
        let arena = Bump::new();
        let converter = Converter { arena: &arena, mask: Some(Value::raw(b"*")) };
        let resource = converter.message(bytes, of(RecordType::RESOURCE).unwrap()).unwrap();
        assert_eq!(resource.get("ID").get("Name"), Value::raw(b"a"));
        assert_eq!(resource.get("Status").get("s").get("UpdatedAt"), Value::raw(b"1970-01-01T00:01:00Z"));
        assert_eq!(resource.get("Data").get("Value"), Value::raw(b"*"));
        assert_eq!(resource.get("9"), Value::raw(b"*"));
    }
}
