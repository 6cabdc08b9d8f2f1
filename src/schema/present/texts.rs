//! Lists the texts of a record, for a caller that overwrites the secret ones.

use bumpalo::Bump;

use super::{Disclosure, Presented, is_secret};
use crate::{
    format::wire::{
        cursor::{Cursor, Token},
        go, protobuf,
        protobuf::WireValue,
        value::Value,
    },
    product::consul::{
        entry::Entry,
        tables::{Body, Support, config_kinds::ConfigKind},
        views::row::Row,
    },
    schema::{
        messages::{Message, MessageShape},
        secrets,
        shape::{FieldLookup, Shape},
    },
};

/// Shows `visit` each text in a record's body, as a part of that body, with whether it may be a secret.
/// `None` for a type or a kind of config entry that we don't know, since anything in it may be.
/// The metadata under the `kept_labels` is no secret, whatever it sounds like. If the record `is_newer` than
/// our tables, every field that they lack may be one.
pub(crate) fn texts<'a>(
    entry: &Entry<'a>,
    kept_labels: &[Vec<u8>],
    is_newer: bool,
    arena: &'a Bump,
    visit: &mut impl FnMut(&'a [u8], bool),
) -> Option<()> {
    let (record_type, body) = (entry.record_type(), entry.record.body());
    let is_known = match entry.row {
        Row::ConfigEntry(config) => ConfigKind::named(config.kind).is_some(),
        _ => matches!(record_type.support(), Support::Versions(_)),
    };
    if !is_known {
        return None;
    }
    if let Body::Protobuf(message) = record_type.body() {
        message_texts(Cursor::new(body).text().ok()?, message, visit);
        return Some(());
    }
    let is_public_label = match entry.row {
        Row::Register(register) if register.service.is_some_and(|service| service.is_server()) => {
            secrets::is_public_server_label
        }
        _ => secrets::is_public_label,
    };
    let spared = SparedLabels { is_public: is_public_label, kept: kept_labels, is_newer };
    Presented::new(record_type, body, Disclosure::Everything, arena).ok()?.texts(spared, visit);
    Some(())
}

/// The keys whose values are no secrets, in maps that users fill.
#[derive(Clone, Copy)]
struct SparedLabels<'k> {
    is_public: fn(&[u8]) -> bool,
    kept: &'k [Vec<u8>],
    is_newer: bool,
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
    fn texts(self, spared: SparedLabels<'_>, visit: &mut impl FnMut(&'a [u8], bool)) {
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

fn message_texts<'a>(bytes: &'a [u8], message: Message, visit: &mut impl FnMut(&'a [u8], bool)) {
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
