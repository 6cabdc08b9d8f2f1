//! Any record as a value with the shape that its descriptor gives it, and so with its secrets known.

mod json;
mod message;
mod texts;

use bstr::ByteSlice;
use bumpalo::Bump;

use super::{
    messages::Message,
    secrets,
    secrets::Secrets,
    shape::{FieldLookup, Shape},
};
use crate::{
    format::wire::{
        WireResult,
        cursor::{Cursor, Token},
        value::Value,
    },
    product::consul::{
        tables::{Body, RecordType, config_kinds::ConfigKind, is_secret_field},
        views::config_entry::ConfigEntry,
    },
};

pub(crate) use self::texts::texts;
pub(crate) use crate::schema::secrets::masked_key;

/// The longest text whose length is in its first byte. Such a text can't have taken in another record.
const SHORT_TEXT: usize = 31;

/// How much of a record is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Disclosure {
    Everything,
    AllButSecrets,
    /// For a record that doesn't fit its type: the names of its fields, and the numbers under them.
    Outline,
}

/// A value and what its descriptor says of it. Serde writes it with nested bodies unpacked, and times
/// and addresses as text.
#[derive(Clone, Copy)]
pub(crate) struct Presented<'a> {
    pub value: Value<'a>,
    shape: Shape,
    disclosure: Disclosure,
}

/// Whether a text that stands where the descriptor has this shape may be a secret.
fn is_secret(text: &[u8], shape: Shape) -> bool {
    matches!(shape, Shape::Secret(_) | Shape::Free) || holds_other_records(text)
}

/// With a damaged length, a record's last text takes in the records after it, and the record still fits.
/// Every type that has a secret has this field before it.
#[inline(always)]
pub(crate) fn holds_other_records(text: &[u8]) -> bool {
    text.len() > SHORT_TEXT && text.find_byte(0xab).is_some() && text.contains_str(b"\xabCreateIndex")
}

/// A protobuf message as the tree that a msgpack body has, with its secrets masked or not.
pub(crate) fn message_value<'a>(
    bytes: &'a [u8],
    fields: Message,
    secrets: Secrets,
    arena: &'a Bump,
) -> WireResult<Value<'a>> {
    message::Converter { arena, masks: secrets == Secrets::Masked }.message(bytes, fields)
}

impl<'a> Presented<'a> {
    pub fn new(
        record_type: RecordType,
        body: &'a [u8],
        disclosure: Disclosure,
        arena: &'a Bump,
    ) -> WireResult<Self> {
        let mut cursor = Cursor::new(body);
        match record_type.body() {
            Body::Msgpack { shape, .. } => {
                let value = Value::read(&mut cursor, arena)?;
                Ok(Self { value, shape, disclosure }.refined_by_key(record_type, arena))
            }
            Body::Protobuf(fields) => {
                let masks = disclosure != Disclosure::Everything;
                let value = message::Converter { arena, masks }.message(cursor.text()?, fields)?;
                // The converter has masked the secrets already.
                let disclosure =
                    if disclosure == Disclosure::Outline { disclosure } else { Disclosure::Everything };
                Ok(Self { value, shape: Shape::Loose, disclosure })
            }
            Body::ConfigEntry => Self::config_entry(&ConfigEntry::read(&mut cursor)?, disclosure, arena),
            Body::Undescribed => {
                let disclosure =
                    if disclosure == Disclosure::Everything { disclosure } else { Disclosure::Outline };
                Ok(Self { value: Value::read(&mut cursor, arena)?, shape: Shape::Free, disclosure })
            }
        }
    }

    fn config_entry(view: &ConfigEntry<'a>, disclosure: Disclosure, arena: &'a Bump) -> WireResult<Self> {
        let entry = Value::read(&mut Cursor::new(view.entry), arena)?;
        let pairs = [(Value::raw(b"Kind"), Value::raw(view.kind)), (Value::raw(b"Entry"), entry)];
        // Both values get the entry's shape. That of a map leaves a text, such as the kind, as it is.
        let shape = ConfigKind::named(view.kind).map_or(&Shape::Settings, |kind| &kind.shape);
        Ok(Self { value: Value::Map(arena.alloc(pairs)), shape: Shape::Map(shape), disclosure })
    }

    /// In three types, the key tells more about what is secret.
    fn refined_by_key(mut self, record_type: RecordType, arena: &'a Bump) -> Self {
        let masks = self.disclosure != Disclosure::Everything;
        let value = self.value;
        let masked_key = match record_type {
            RecordType::SYSTEM_METADATA if secrets::is_public_system_metadata(value.text("Key")) => {
                self.shape = Shape::Map(&Shape::Text);
                return self;
            }
            RecordType::KV if masks => {
                let flags =
                    if let Value::Scalar(Token::Uint(flags)) = value.get("Flags") { flags } else { 0 };
                if flags == 0 && value.text("Session").is_empty() {
                    return self;
                }
                secrets::masked_flagged_key(value.text("Key"), value.text("Session"), flags)
            }
            RecordType::TOMBSTONE if masks => secrets::masked_deleted_key(value.text("Key")),
            _ => return self,
        };
        if masked_key != value.text("Key") {
            self.value = value.with("Key", Value::raw(arena.alloc_slice_copy(&masked_key)), arena);
        }
        self
    }

    fn part(self, value: Value<'a>, shape: Shape) -> Self {
        Self { value, shape, ..self }
    }

    /// The shape of the value that a map of this shape has under `key`.
    #[inline(always)]
    fn shape_under(&self, key: &[u8], own_fields: &mut FieldLookup) -> Shape {
        match self.shape {
            Shape::Struct(_) | Shape::Loose => match own_fields.find(key) {
                Some(field) => field.shape,
                None => shape_by_name(key),
            },
            Shape::Map(item) | Shape::KeyedMap(_, item) => *item,
            Shape::Labels if !secrets::sounds_secret(key) => Shape::Text,
            Shape::Free | Shape::Settings if secrets::is_harmless_setting(key) => Shape::Loose,
            Shape::Free | Shape::Settings => Shape::Free,
            // A secret, or a map where the descriptor has none.
            _ => Shape::Secret(&Shape::Free),
        }
    }
}

/// For a field that no descriptor has in this place.
fn shape_by_name(name: &[u8]) -> Shape {
    if name.ends_with(b"Meta") {
        Shape::Labels
    } else if secrets::sounds_secret(name) {
        Shape::Secret(&Shape::Free)
    } else if is_secret_field(name) {
        Shape::Free
    } else {
        Shape::Loose
    }
}
