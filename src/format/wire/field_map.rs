//! A msgpack map whose values stay encoded until they are asked for.

use super::{
    WireResult,
    cursor::{Cursor, Token},
};

/// The encoded values of a struct or a map, by name. As in Go, a missing field reads as zero or empty.
/// So does a value of the wrong type, which the field check reports.
#[derive(Default)]
pub(crate) struct FieldMap<'a>(Vec<(&'a [u8], &'a [u8])>);

const NIL: &[u8] = &[0xc0];

impl<'a> FieldMap<'a> {
    pub fn read(encoded: &'a [u8]) -> Self {
        Self::read_whole(encoded).0
    }

    /// The fields that could be read, and whether those are all.
    pub fn read_whole(encoded: &'a [u8]) -> (Self, WireResult<()>) {
        let mut pairs = Vec::with_capacity(40);
        let outcome = Cursor::new(encoded).fields(|cursor, key| {
            pairs.push((key, cursor.jump()?));
            Ok(())
        });
        (Self(pairs), outcome)
    }

    pub fn encoded(&self, name: &str) -> &'a [u8] {
        self.0.iter().rfind(|(key, _)| *key == name.as_bytes()).map_or(NIL, |(_, value)| value)
    }

    pub fn values(&self) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().map(|(_, value)| *value)
    }

    pub fn is_nil(&self, name: &str) -> bool {
        self.encoded(name) == NIL
    }

    pub fn has_nil_value(&self) -> bool {
        self.values().any(|value| value == NIL)
    }

    pub fn text(&self, name: &str) -> &'a [u8] {
        Cursor::new(self.encoded(name)).text().unwrap_or_default()
    }

    /// A negative number reads as 0.
    pub fn number(&self, name: &str) -> u64 {
        Cursor::new(self.encoded(name)).uint().unwrap_or_default()
    }

    pub fn flag(&self, name: &str) -> bool {
        Cursor::new(self.encoded(name)).bool().unwrap_or_default()
    }

    pub fn inner(&self, name: &str) -> Self {
        Self::read(self.encoded(name))
    }

    /// The structs in a list.
    pub fn items(&self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let mut cursor = Cursor::new(self.encoded(name));
        let count = if let Ok(Token::List(count)) = cursor.token() { count } else { 0 };
        (0..count).map_while(move |_| cursor.jump().ok().map(Self::read))
    }
}
