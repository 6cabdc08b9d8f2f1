//! Hashes a record's identity and its content, so that equal records agree whatever their bytes.

use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::quality::RandomState;

use crate::{
    analysis::decode::{Filter, Passes},
    consul::{identity::Identity, present::Secrets, views::row::Row},
    product::any::{Content, Item, View},
    scan::{batch::Batch, framing::Product, pipeline::Mapper},
    wire::{
        MAX_DEPTH,
        cursor::{Cursor, Token},
        encode::Encode,
    },
};

pub(super) struct Digester<'f> {
    pub product: Product,
    pub filter: &'f Filter,
    pub ignores_indexes: bool,
    pub hasher: RandomState,
}

pub(super) struct Digested<'a> {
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
    match &item.view {
        View::Consul(entry) => match entry.row {
            Row::Register(register) if register.service.is_some() && register.checks.is_empty() => {
                Some("Service")
            }
            Row::Register(register) if register.service.is_none() && register.checks.len() == 1 => {
                Some("Check")
            }
            _ => None,
        },
        _ => None,
    }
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
            Token::List(count) => (0..count).try_fold(3, |sum, _| {
                Some(self.hasher.hash_one((sum, self.value(cursor, depth.checked_sub(1)?)?)))
            })?,
            // A sum doesn't depend on the order of its terms.
            Token::Map(count) => (0..count).try_fold(4u64, |sum, _| {
                let start = cursor.position();
                let key = self.value(cursor, depth.checked_sub(1)?)?;
                let is_ignored = self.ignores_indexes
                    && is_index_field(cursor.since(start).get(1..)?)
                    && cursor.clone().uint().is_ok();
                let value = self.value(cursor, depth - 1)?;
                Some(if is_ignored { sum } else { sum.wrapping_add(self.hasher.hash_one((key, value))) })
            })?,
        })
    }

    fn content(&self, item: &Item<'_>) -> Option<u64> {
        let mut cursor = Cursor::new(item.record.body());
        match (&item.view, own_field(item)) {
            (View::Vault(view), _) => return Some(self.hasher.hash_one(view.value)),
            (View::Consul(entry), _) if entry.record_type().has_nested_body() => {
                let arena = Bump::new();
                let Content::Consul(unpacked) = item.content(Secrets::Shown, &arena).ok()? else {
                    return None;
                };
                return self.value(&mut Cursor::new(&unpacked.value.encoded()), MAX_DEPTH);
            }
            (_, Some(field)) => {
                let fields = cursor.map().ok()?;
                (0..fields).find(|_| {
                    cursor.key().is_ok_and(|key| key == field.as_bytes()) || cursor.jump().is_err()
                })?;
            }
            (_, None) => {}
        }
        self.value(&mut cursor, MAX_DEPTH).filter(|&content| content != 0)
    }

    fn digest<'a>(&self, item: Item<'a>) -> Digested<'a> {
        let content = self.content(&item).unwrap_or_else(|| self.hasher.hash_one(item.record.bytes()));
        let (identity, is_index_row) = match &item.view {
            View::Consul(entry) => {
                let identity = Identity::of(entry);
                (
                    if identity.kind == "other" {
                        content
                    } else {
                        self.hasher.hash_one((identity.key(), identity.scope))
                    },
                    matches!(entry.row, Row::Index(_)),
                )
            }
            View::Nomad(kind, view) => (
                if kind.is_known() { self.hasher.hash_one((kind, view.name())) } else { content },
                *kind == crate::nomad::Type::INDEX,
            ),
            View::Vault(view) => (self.hasher.hash_one(view.key), false),
        };
        let passes =
            if is_index_row && self.ignores_indexes { Passes::No } else { self.filter.passes(&item) };
        Digested { identity: identity ^ u64::from(item.type_byte()), item, passes, content }
    }
}

impl Mapper for Digester<'_> {
    type Part<'a> = Vec<Digested<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Digested<'a>> {
        batch.records().map(|record| self.digest(Item::read(self.product, record, arena))).collect()
    }
}
