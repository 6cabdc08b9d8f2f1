//! Any record as a value with the shape that its descriptor gives it, and so with its secrets known.

mod json;
mod message;
pub(crate) mod texts;

use bstr::ByteSlice;
use bumpalo::Bump;

use super::{
    field_names::Vocabulary,
    messages::Message,
    secrets,
    secrets::Secrets,
    shape::{FieldLookup, Shape},
};
use crate::format::wire::{WireResult, value::Value};

/// The longest text whose length is in its first byte. Such a text can't have taken in another record.
const SHORT_TEXT: usize = 31;

/// How much of a record is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Disclosure {
    Everything,
    AllButSecrets,
    /// The outline is for a record that doesn't fit its type: the names of its fields, and the numbers under
    /// them.
    Outline,
}

/// A value and what its descriptor says of it. Serde writes it with nested bodies unpacked, and times
/// and addresses as text.
#[derive(Clone, Copy)]
pub(crate) struct Presented<'a> {
    pub value: Value<'a>,
    shape: Shape,
    disclosure: Disclosure,
    names: &'static Vocabulary,
}

/// Whether a text that stands where the descriptor has this shape may be a secret.
fn is_secret(text: &[u8], shape: Shape) -> bool {
    matches!(shape, Shape::Secret(_) | Shape::Free) || holds_other_records(text)
}

/// Whether a text has swallowed other records. With a damaged length, a record's last text takes in the
/// records after it, and the record still fits. Every type that has a secret has this field before it.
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
    pub fn new(value: Value<'a>, shape: Shape, disclosure: Disclosure, names: &'static Vocabulary) -> Self {
        Self { value, shape, disclosure, names }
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
                None => self.names.shape_of(key),
            },
            Shape::Map(item) | Shape::KeyedMap(_, item) => *item,
            Shape::Labels if !secrets::sounds_secret(key) => Shape::Text,
            Shape::Settings(public) if public.iter().any(|name| name.as_bytes() == key) => Shape::Loose,
            Shape::Free | Shape::Settings(_) | Shape::Secret(Shape::Struct(_)) => Shape::Free,
            // A secret, or a map where the descriptor has none.
            _ => Shape::Secret(&Shape::Free),
        }
    }
}

impl Disclosure {
    /// `fits` says whether the record fits its type. It is asked only if that matters.
    pub fn of(secrets: Secrets, fits: impl FnOnce() -> bool) -> Self {
        match secrets {
            Secrets::Shown => Self::Everything,
            Secrets::Masked if fits() => Self::AllButSecrets,
            Secrets::Masked => Self::Outline,
        }
    }
}
