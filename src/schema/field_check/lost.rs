//! The fields and words in use that a release does not know, so that the record would mean something else
//! there.

use bumpalo::Bump;

use crate::{
    base::{names::unless_default, release::Release, text::Safe},
    format::wire::{
        cursor::{Cursor, Token},
        protobuf,
        value::Value,
    },
    schema::{
        messages::{Message, MessageShape, NumberedField},
        shape::{Field, FieldLookup, KnownTo, Shape},
    },
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LostField {
    /// The field's path, such as `Sources.1.Peer`. Items count from 0, and a config entry's path starts
    /// inside the entry.
    pub path: String,
    /// The versions that have the field, or `None` if no version that snaptool knows has it.
    pub known_to: Option<KnownTo>,
    /// The field's value, if the release has the field and lacks only this word for it.
    pub word: Option<&'static str>,
}

/// The outermost such fields of a value, but for those that their descriptors call harmless. The search gives
/// up where the field check finds a flaw.
pub(crate) fn lost_in_value(encoded: &[u8], shape: Shape, target: Release) -> Vec<LostField> {
    let mut search = LossSearch { target, path: Vec::new(), lost: Vec::new() };
    search.value(&mut Cursor::new(encoded), shape);
    search.lost
}

pub(crate) fn lost_in_message(bytes: &[u8], message: Message, target: Release) -> Vec<LostField> {
    let mut search = LossSearch { target, path: Vec::new(), lost: Vec::new() };
    search.message(bytes, message);
    search.lost
}

#[derive(Clone, Copy)]
enum PathStep<'a> {
    Key(&'a [u8]),
    Item(u32),
}

struct LossSearch<'a> {
    target: Release,
    path: Vec<PathStep<'a>>,
    lost: Vec<LostField>,
}

impl<'a> LossSearch<'a> {
    fn report(&mut self, known_to: Option<KnownTo>, word: Option<&'static str>) {
        let steps = self.path.iter().map(|step| match step {
            PathStep::Key(key) => Safe(key).to_string(),
            PathStep::Item(index) => index.to_string(),
        });
        self.lost.push(LostField { path: steps.collect::<Vec<_>>().join("."), known_to, word });
    }

    fn word(&mut self, field: &Field, cursor: &Cursor<'a>) {
        for &(word, since) in field.later_words {
            if self.target.version < since && cursor.clone().text().is_ok_and(|text| text == word.as_bytes())
            {
                self.report(Some(KnownTo::from_version(since, false)), Some(word));
            }
        }
    }

    fn value(&mut self, cursor: &mut Cursor<'a>, shape: Shape) -> Option<()> {
        if self.path.len() > crate::format::wire::MAX_DEPTH as usize {
            return None;
        }
        match shape {
            Shape::Struct(fields) => self.struct_fields(cursor, FieldLookup::new(fields))?,
            Shape::List(item) | Shape::ListWithoutNil(item) => {
                for index in 0..cursor.list().ok()? {
                    self.path.push(PathStep::Item(index));
                    self.value(cursor, *item)?;
                    self.path.pop();
                }
            }
            Shape::Map(item) => {
                for _ in 0..cursor.map().ok()? {
                    self.path.push(PathStep::Key(cursor.key().ok()?));
                    self.value(cursor, *item)?;
                    self.path.pop();
                }
            }
            _ => cursor.pass().ok()?,
        }
        Some(())
    }

    fn struct_fields(&mut self, cursor: &mut Cursor<'a>, mut lookup: FieldLookup) -> Option<()> {
        for _ in 0..cursor.map().ok()? {
            let key = cursor.key().ok()?;
            self.path.push(PathStep::Key(key));
            match lookup.find(key) {
                Some(field) if field.known_to.includes(self.target) => {
                    self.word(field, cursor);
                    self.value(cursor, field.shape)?;
                }
                Some(field) if field.known_to.is_harmless => cursor.pass().ok()?,
                // The descriptors have every field of the versions that we know, but not all of Enterprise's.
                None if self.target.enterprise || self.target.version.is_newer_than_known() => {
                    cursor.pass().ok()?
                }
                field => {
                    if is_in_use(key, cursor.skip().ok()?) {
                        self.report(field.map(|field| field.known_to), None);
                    }
                }
            }
            self.path.pop();
        }
        Some(())
    }

    fn message(&mut self, bytes: &'a [u8], message: Message) {
        for (number, value) in protobuf::fields(bytes).flatten() {
            let Some(field) = NumberedField::find(message, number) else { continue };
            self.path.push(PathStep::Key(field.name.as_bytes()));
            match (field.kind, value) {
                (_, protobuf::WireValue::Number(0) | protobuf::WireValue::Bytes([])) => {}
                _ if field.known_to.is_harmless => {}
                _ if !field.known_to.includes(self.target) => self.report(Some(field.known_to), None),
                (MessageShape::Message(inner), protobuf::WireValue::Bytes(bytes)) => {
                    self.message(bytes, inner)
                }
                _ => {}
            }
            self.path.pop();
        }
    }
}

fn is_in_use(name: &[u8], encoded: &[u8]) -> bool {
    // Most are nil, empty or zero, and need no tree.
    !matches!(encoded, [0xc0 | 0xc2 | 0xa0 | 0x90 | 0x80 | 0])
        && Value::read(&mut Cursor::new(encoded), &Bump::new()).is_ok_and(|value| has_content(name, value))
}

/// The namespace and the partition named `default` are those that a server assumes.
fn has_content(name: &[u8], value: Value<'_>) -> bool {
    match value {
        Value::Scalar(Token::Nil | Token::Bool(false) | Token::Uint(0)) => false,
        Value::Scalar(Token::Raw(text)) if name.ends_with(b"Namespace") || name.ends_with(b"Partition") => {
            !unless_default(text).is_empty()
        }
        Value::Scalar(Token::Raw(bytes) | Token::Bin(bytes)) => !bytes.is_empty(),
        Value::Scalar(_) => true,
        Value::List(items) => !items.is_empty(),
        Value::Map(pairs) => {
            pairs.iter().any(|(key, value)| has_content(key.bytes().unwrap_or_default(), *value))
        }
    }
}
