//! One entry of Vault's storage, and the operations on entries in its raft log.

/// Appends an entry to a state.
pub(crate) fn encode_entry(key: &[u8], value: &[u8], out: &mut Vec<u8>) {
    let mut message = vec![0x0a];
    push_delimited(key, &mut message);
    if !value.is_empty() {
        message.push(0x12);
        push_delimited(value, &mut message);
    }
    push_delimited(&message, out);
}

fn push_delimited(bytes: &[u8], out: &mut Vec<u8>) {
    let mut length = bytes.len();
    while length >= 0x80 {
        out.push(length as u8 | 0x80);
        length >>= 7;
    }
    out.push(length as u8);
    out.extend_from_slice(bytes);
}

/// The kind and key of each operation in a log entry.
pub(crate) fn operations(data: &[u8]) -> impl Iterator<Item = (&'static str, &[u8])> {
    protobuf::fields(data).flatten().filter_map(|field| match field {
        (1, WireValue::Bytes(operation)) => Some(kind_and_key(operation)),
        _ => None,
    })
}

fn kind_and_key(operation: &[u8]) -> (&'static str, &[u8]) {
    let mut kind = "Other";
    let mut key = &[][..];
    for field in protobuf::fields(operation).flatten() {
        match field {
            (1, WireValue::Number(1)) => kind = "Delete",
            (1, WireValue::Number(2)) => kind = "Put",
            (3, WireValue::Bytes(bytes)) => key = bytes,
            _ => {}
        }
    }
    (kind, key)
}

/// A length, then a protobuf message whose first field is a path.
pub(super) fn starts_state(mut state: &[u8]) -> Option<()> {
    let length = varint(&mut state)?;
    state = state.strip_prefix(&[0x0a])?;
    let key_length = varint(&mut state).filter(|key_length| (1..length).contains(key_length))?;
    let (key, rest) = state.split_at_checked(usize::try_from(key_length).ok()?)?;
    (str::from_utf8(key).is_ok() && key.contains(&b'/') && rest.first() == Some(&0x12)).then_some(())
}

use std::{borrow::Cow, hash::BuildHasher, sync::LazyLock};

use bumpalo::Bump;
use foldhash::quality::RandomState;

use crate::{
    base::{error::Result, finding::Finding, text::Text},
    format::{
        scan::{
            batch::Record,
            pass::{Pass, Scanned},
            pipeline::Unmapped,
        },
        wire::{
            WireError, WireResult, protobuf,
            protobuf::{WireValue, varint},
            value::Value,
        },
    },
    product::traits::{StoredKey, View, note_flaw, undecodable},
    schema::{
        field_check::Checker,
        field_names::Vocabulary,
        present::{Disclosure, Presented},
        shape::{Shape, field},
    },
};

const SHAPE: Shape =
    Shape::Struct(&[field("Key", Shape::Blob), field("Value", Shape::Secret(&Shape::Binary))]);
pub(super) static NO_NAMES: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::default);

pub(crate) struct Entry<'a> {
    pub record: Record<'a>,
    /// The stored key is empty if the entry has a flaw.
    pub stored: StoredKey<'a>,
    pub flaw: Option<WireError>,
}

fn read_stored(mut message: &[u8]) -> WireResult<StoredKey<'_>> {
    // Vault's `inspect` counts an entry without its length prefix.
    let mut stored = StoredKey { size: protobuf::varint(&mut message).unwrap_or(0), ..StoredKey::default() };
    for field in protobuf::fields(message) {
        match field? {
            (1, WireValue::Bytes(key)) => stored.key = key,
            (2, WireValue::Bytes(value)) => stored.value = value,
            _ => {}
        }
    }
    Ok(stored)
}

impl<'a> Entry<'a> {
    pub fn read(record: Record<'a>) -> Self {
        let stored = read_stored(record.bytes());
        Self { record, stored: stored.unwrap_or_default(), flaw: stored.err() }
    }
}

impl<'a> View<'a> for Entry<'a> {
    fn record(&self) -> Record<'a> {
        self.record
    }

    fn type_byte(&self) -> u8 {
        0
    }

    fn flaw_finding(&self) -> Option<Finding> {
        self.flaw.map(|flaw| undecodable(self.record, flaw))
    }

    fn fits(&self, _: &mut Checker<'a>) -> bool {
        self.flaw.is_none()
    }

    fn content<'s>(&'s self, disclosure: Disclosure, arena: &'s Bump) -> WireResult<Presented<'s>> {
        self.flaw.map_or(Ok(()), Err)?;
        let StoredKey { key, value, .. } = self.stored;
        let pairs = [(Value::raw(b"Key"), Value::raw(key)), (Value::raw(b"Value"), Value::raw(value))];
        Ok(Presented::new(Value::Map(arena.alloc(pairs)), SHAPE, disclosure, &NO_NAMES))
    }

    fn label(&self) -> (Cow<'static, str>, Text) {
        ("entry".into(), self.stored.key.into())
    }

    fn identity(&self, hasher: &RandomState) -> Option<u64> {
        Some(hasher.hash_one(self.stored.key))
    }

    fn stored_key(&self) -> Option<StoredKey<'a>> {
        Some(self.stored).filter(|stored| !stored.key.is_empty())
    }
}

/// Shows each entry to `visit`. One that can't be decoded is damage instead.
pub(super) fn walk(pass: Pass, mut visit: impl FnMut(&Entry<'_>) + Send) -> Result<Scanned> {
    let mut flaws = Vec::new();
    let mut scanned = pass.run(&Unmapped, |batch, ()| {
        for entry in batch.records().map(Entry::read) {
            note_flaw(&entry, &mut flaws);
            visit(&entry);
        }
        Ok(())
    })?;
    scanned.integrity.faults.extend(flaws);
    Ok(scanned)
}

#[cfg(test)]
mod tests {
    use crate::{
        product::{
            any::AnyProduct,
            marker::{assert_command_is_masked, assert_record_is_masked},
        },
        schema::sample::HIDDEN,
    };

    #[test]
    fn no_value_shows_in_a_record_or_a_command() {
        let field = |number: u8, content: &[u8]| [&[number << 3 | 2, content.len() as u8], content].concat();
        // Values are shown as base64, in which this is the marker.
        let value =
            base64::Engine::decode(&base64::prelude::BASE64_STANDARD, format!("{HIDDEN}AAA")).unwrap();
        let entry = [field(1, b"core/keyring"), field(2, &value)].concat();
        assert!(assert_record_is_masked(AnyProduct::Vault, &[&[entry.len() as u8], &entry[..]].concat()));
        let put = [vec![1 << 3, 2], field(3, b"core/keyring"), field(4, &value)].concat();
        assert_command_is_masked(AnyProduct::Vault, &field(1, &put));
    }
}
