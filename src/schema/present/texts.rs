//! Lists the texts of a record, for a caller that overwrites the secret ones.

use super::{Presented, is_secret};
use crate::{
    format::wire::{cursor::Token, go, protobuf, protobuf::WireValue, value::Value},
    schema::{
        messages::{Message, MessageShape},
        shape::{FieldLookup, Shape},
    },
};

/// Which texts are spared although users or a newer version chose their keys.
#[derive(Clone, Copy)]
pub(crate) struct Spared<'k> {
    /// Whether the metadata under a key is no secret.
    pub is_public: fn(&[u8]) -> bool,
    /// The metadata under these keys is no secret either, whatever it sounds like.
    pub kept: &'k [Vec<u8>],
    /// Every field that the descriptors lack may be a secret.
    pub is_newer: bool,
}

/// A server could not read a time that was overwritten.
fn unknown_texts<'a>(value: Value<'a>, visit: &mut impl FnMut(&'a [u8], bool)) {
    if let Some(text) = value.bytes() {
        visit(text, go::any_time(text).is_none());
    }
    for &item in value.items().iter().chain(value.pairs().iter().map(|(_, item)| item)) {
        unknown_texts(item, visit);
    }
}

impl<'a> Presented<'a> {
    /// Shows `visit` each text, as a part of the record's body, with whether it may be a secret.
    pub fn texts(self, spared: Spared<'_>, visit: &mut impl FnMut(&'a [u8], bool)) {
        match self.value {
            Value::Scalar(Token::Raw(bytes) | Token::Bin(bytes) | Token::Ext(bytes)) => {
                visit(bytes, is_secret(bytes, self.shape) || matches!(self.shape, Shape::SessionId))
            }
            Value::Scalar(_) => {}
            Value::List(items) => {
                for &item in items {
                    self.part(item, self.shape.item()).texts(spared, visit);
                }
            }
            Value::Map(pairs) => {
                let mut own_fields = FieldLookup::new(self.shape.fields());
                for &(key, value) in pairs {
                    let name = key.bytes().unwrap_or_default();
                    if spared.is_newer
                        && matches!(self.shape, Shape::Struct(_))
                        && own_fields.find(name).is_none()
                    {
                        unknown_texts(value, visit);
                        continue;
                    }
                    let shape = match self.shape {
                        Shape::Labels if spared.kept.iter().any(|kept| kept == name) => Shape::Text,
                        Shape::Labels if !(spared.is_public)(name) => Shape::Secret(&Shape::Text),
                        _ => self.shape_under(name, &mut own_fields),
                    };
                    self.part(key, Shape::Loose).texts(spared, visit);
                    self.part(value, shape).texts(spared, visit);
                }
            }
        }
    }
}

pub(crate) fn message_texts<'a>(bytes: &'a [u8], message: Message, visit: &mut impl FnMut(&'a [u8], bool)) {
    for (number, field) in protobuf::fields(bytes).flatten() {
        if let WireValue::Bytes(bytes) = field {
            field_texts(bytes, MessageShape::of(message, number), visit);
        }
    }
}

fn field_texts<'a>(bytes: &'a [u8], kind: MessageShape, visit: &mut impl FnMut(&'a [u8], bool)) {
    match kind {
        MessageShape::Time => {}
        MessageShape::Message(inner) | MessageShape::Messages(inner) => message_texts(bytes, inner, visit),
        MessageShape::Map(item) => {
            // A map of texts is metadata, which users fill.
            let item = if let MessageShape::Text = item { MessageShape::SecretText } else { *item };
            for (number, field) in protobuf::fields(bytes).flatten() {
                if let WireValue::Bytes(bytes) = field {
                    field_texts(bytes, item.in_map_entry(number), visit);
                }
            }
        }
        MessageShape::Text | MessageShape::Texts | MessageShape::Uuid => visit(bytes, false),
        MessageShape::SecretText
        | MessageShape::SecretBytes
        | MessageShape::Number
        | MessageShape::Enum(_) => visit(bytes, true),
    }
}
