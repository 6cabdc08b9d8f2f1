//! Hashes a record's identity and its content, so that equal records agree whatever their bytes.

use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::quality::RandomState;

use crate::{
    commands::decode::{Passes, RecordFilter},
    format::{
        scan::{batch::Batch, framing::Product, pipeline::Mapper},
        wire::{
            MAX_DEPTH,
            cursor::{Cursor, Token},
            encode::Encode,
        },
    },
    product::{
        any::{Content, Item, View},
        consul::{identity::Identity, views::row::Row},
    },
    schema::secrets::Secrets,
};

#[derive(Clone)]
pub(crate) struct Digester<'f> {
    pub product: Product,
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

    /// It is a sum, which doesn't depend on the order of the pairs.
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
            (_, Some(field)) => move_to_field(&mut cursor, field)?,
            (_, None) => {}
        }
        self.value(&mut cursor, MAX_DEPTH).filter(|&content| content != 0)
    }

    /// `None` for a record that only its content identifies.
    fn identity(&self, item: &Item<'_>) -> Option<u64> {
        match &item.view {
            View::Consul(entry) => {
                let identity = Identity::of(entry);
                (identity.kind != "other").then(|| self.hasher.hash_one((identity.key(), identity.scope)))
            }
            View::Nomad(kind, view) => kind.is_known().then(|| self.hasher.hash_one((kind, view.name()))),
            View::Vault(view) => Some(self.hasher.hash_one(view.key)),
        }
    }

    fn digest<'a>(&self, item: Item<'a>) -> Digested<'a> {
        let content = self.content(&item).unwrap_or_else(|| self.hasher.hash_one(item.record.bytes()));
        let identity = self.identity(&item).unwrap_or(content);
        let is_index_row = match &item.view {
            View::Consul(entry) => matches!(entry.row, Row::Index(_)),
            View::Nomad(kind, _) => *kind == crate::product::nomad::Type::INDEX,
            View::Vault(_) => false,
        };
        let passes =
            if is_index_row && self.ignores_indexes { Passes::No } else { self.filter.passes(&item) };
        Digested { identity: identity ^ u64::from(item.type_byte()), item, passes, content }
    }
}

impl Mapper for Digester<'_> {
    type Part<'a> = Vec<Digested<'a>>;

    fn map<'a>(&self, batch: &'a Batch, arena: &'a Bump) -> Vec<Digested<'a>> {
        self.product.map(batch, arena).into_iter().map(|item| self.digest(item)).collect()
    }
}
