//! The words in which descriptors say what the fields of a protobuf message hold.

use super::shape::KnownTo;
use crate::base::release::Version;

#[derive(Clone, Copy)]
pub(crate) enum MessageShape {
    Text,
    Texts,
    Uuid,
    SecretText,
    /// Secret bytes, and also a field that we don't know.
    SecretBytes,
    Number,
    Time,
    Enum(&'static [&'static str]),
    Message(Message),
    Messages(Message),
    /// A map from text to values of some kind.
    Map(&'static MessageShape),
}

pub(crate) type Message = &'static [NumberedField];

pub(crate) struct NumberedField {
    pub number: u64,
    pub name: &'static str,
    pub kind: MessageShape,
    pub known_to: KnownTo,
}

pub(crate) const fn field(number: u64, name: &'static str, kind: MessageShape) -> NumberedField {
    NumberedField { number, name, kind, known_to: KnownTo::ALL }
}

impl NumberedField {
    pub(crate) const fn since(mut self, major: u16, minor: u16, patch: u16) -> Self {
        self.known_to.since = Version(major, minor, patch);
        self
    }

    pub(crate) const fn harmless(mut self) -> Self {
        self.known_to.is_harmless = true;
        self
    }

    pub fn find(message: Message, number: u64) -> Option<&'static Self> {
        message.iter().find(|field| field.number == number)
    }
}

impl MessageShape {
    pub fn of(message: Message, number: u64) -> Self {
        NumberedField::find(message, number).map_or(Self::SecretBytes, |field| field.kind)
    }

    /// The kind of a field of a map's entry, which is a message of its own.
    pub fn in_map_entry(self, number: u64) -> Self {
        match number {
            1 => Self::Text,
            2 => self,
            _ => Self::SecretBytes,
        }
    }
}
