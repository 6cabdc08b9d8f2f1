//! Hashes a record's identity and its content, so that equal records agree whatever their bytes.

use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::quality::RandomState;

use crate::{
    commands::decode::{Passes, RecordFilter},
    format::{
        scan::{batch::Batch, pipeline::Mapper},
        wire::{
            MAX_DEPTH,
            cursor::{Cursor, Token},
            encode::Encode,
            value::Value,
        },
    },
    product::{
        any::{AnyProduct, Item},
        consul::tables::RecordType,
    },
    schema::present::{Disclosure, Presented},
};

#[derive(Clone)]
pub(crate) struct Digester<'f> {
    pub product: AnyProduct,
    pub filter: &'f RecordFilter,
    pub ignores_indexes: bool,
    pub hasher: RandomState,
}

pub(crate) struct Digested<'a> {
    pub item: Item<'a>,
    pub passes: Passes,
    pub identity: u64,
    pub content: u64,
}

/// Whether a field with a number in it holds a raft index.
pub(super) fn is_index_field(key: &[u8]) -> bool {
    key.ends_with(b"ModifyIndex") || key.ends_with(b"CreateIndex") || key == b"SnapshotIndex"
}

/// The field of a Register record that is its own. The rest repeats the node, which has its own record.
pub(super) fn own_field(item: &Item<'_>) -> Option<&'static str> {
    let register = item.register()?;
    match (register.service, register.checks) {
        (Some(_), []) => Some("Service"),
        (None, [_]) => Some("Check"),
        _ => None,
    }
}

/// A record's content, without what differs between two servers that applied the same writes. Those are a
/// config entry's hash, and the order of the conditions in its status.
pub(super) fn compared<'s>(
    item: &'s Item<'_>,
    disclosure: Disclosure,
    arena: &'s Bump,
) -> Option<Presented<'s>> {
    let mut content = item.content(disclosure, arena).ok()?;
    if item.consul().is_some_and(|entry| entry.record_type() == RecordType::CONFIG_ENTRY) {
        let entry = content.value.get("Entry");
        let conditions = arena.alloc_slice_copy(entry.get("Status").get("Conditions").items());
        conditions
            .sort_by_cached_key(|condition| (condition.text("Type"), condition.get("Resource").encoded()));
        let status = entry.get("Status").with("Conditions", Value::List(conditions), arena);
        let entry = entry.with("Status", status, arena).with("Hash", Value::NIL, arena);
        content.value = content.value.with("Entry", entry, arena);
    }
    Some(content)
}

/// Moves a cursor from the start of a map to the value of one of its fields.
fn move_to_field(cursor: &mut Cursor<'_>, field: &str) -> Option<()> {
    for _ in 0..cursor.map().ok()? {
        if cursor.key().ok()? == field.as_bytes() {
            return Some(());
        }
        cursor.jump().ok()?;
    }
    None
}

impl Digester<'_> {
    /// Nil and what is empty are alike, since servers write either for the same thing.
    #[inline(always)]
    fn value(&self, cursor: &mut Cursor<'_>, depth: u32) -> Option<u64> {
        match cursor.short_text() {
            Some([]) => Some(0),
            Some(text) => Some(self.hasher.hash_one(text)),
            None => self.other_value(cursor, depth),
        }
    }

    fn other_value(&self, cursor: &mut Cursor<'_>, depth: u32) -> Option<u64> {
        Some(match cursor.token().ok()? {
            Token::Nil | Token::Raw([]) | Token::Bin([]) | Token::List(0) | Token::Map(0) => 0,
            Token::Raw(bytes) | Token::Bin(bytes) | Token::Ext(bytes) => self.hasher.hash_one(bytes),
            Token::Bool(flag) => 1 + u64::from(flag),
            Token::Uint(n) => self.hasher.hash_one(n),
            Token::Int(n) => self.hasher.hash_one((n, 1)),
            Token::F32(x) => self.hasher.hash_one((f64::from(x).to_bits(), 2)),
            Token::F64(x) => self.hasher.hash_one((x.to_bits(), 2)),
            Token::List(count) => self.list(cursor, count, depth.checked_sub(1)?)?,
            Token::Map(count) => self.map(cursor, count, depth.checked_sub(1)?)?,
        })
    }

    #[inline(always)]
    fn list(&self, cursor: &mut Cursor<'_>, count: u32, depth: u32) -> Option<u64> {
        let mut hash = 3;
        for _ in 0..count {
            hash = self.hasher.hash_one((hash, self.value(cursor, depth)?));
        }
        Some(hash)
    }

    /// The digest of a map is a sum, which doesn't depend on the order of the pairs.
    #[inline(always)]
    fn map(&self, cursor: &mut Cursor<'_>, count: u32, depth: u32) -> Option<u64> {
        let mut sum = 4u64;
        for _ in 0..count {
            let start = cursor.position();
            let key = self.value(cursor, depth)?;
            let is_ignored = self.ignores_indexes
                && is_index_field(cursor.since(start).get(1..)?)
                && cursor.clone().uint().is_ok();
            let value = self.value(cursor, depth)?;
            if !is_ignored {
                sum = sum.wrapping_add(self.hasher.hash_one((key, value)));
            }
        }
        Some(sum)
    }

    fn content(&self, item: &Item<'_>) -> Option<u64> {
        let mut cursor = Cursor::new(item.record().body());
        match item.consul() {
            Some(entry) if entry.record_type().has_nested_body() => {
                let arena = Bump::new();
                let unpacked = compared(item, Disclosure::Everything, &arena)?;
                return self.value(&mut Cursor::new(&unpacked.value.encoded()), MAX_DEPTH);
            }
            None if !self.product.conventions().framing.has_types => {
                return Some(self.hasher.hash_one(item.stored_key()?.value));
            }
            _ => {}
        }
        if let Some(field) = own_field(item) {
            move_to_field(&mut cursor, field)?;
        }
        self.value(&mut cursor, MAX_DEPTH).filter(|&content| content != 0)
    }

    fn digest<'a>(&self, item: Item<'a>) -> Digested<'a> {
        let content = self.content(&item).unwrap_or_else(|| self.hasher.hash_one(item.record().bytes()));
        let identity = item.identity(&self.hasher).unwrap_or(content);
        let passes =
            if self.ignores_indexes && item.is_index_row() { Passes::No } else { self.filter.passes(&item) };
        Digested { identity: identity ^ u64::from(item.type_byte()), item, passes, content }
    }
}

impl Mapper for Digester<'_> {
    type Part<'a> = Vec<Digested<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Digested<'a>> {
        self.product.map(batch, arena).into_iter().map(|item| self.digest(item)).collect()
    }
}
