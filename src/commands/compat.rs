//! The figures of each product's own `snapshot inspect`, counted as it counts them.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::{
    base::{error::Result, key_prefix},
    format::{
        archive::{integrity::Integrity, meta::Meta},
        scan::{framing::Product, pass::Pass},
    },
    product::{
        any::{View, type_name, walk_any},
        consul::{entry::Entry, views::row::Row},
    },
};

/// How keys are grouped, and which.
pub(crate) struct KvDetails {
    pub depth: usize,
    pub filter: Vec<u8>,
}

pub(crate) struct Stat {
    pub name: Vec<u8>,
    pub count: u64,
    pub bytes: u64,
}

pub(crate) struct Compat {
    pub meta: Meta,
    pub types: Vec<Stat>,
    pub keys: Vec<Stat>,
    pub integrity: Integrity,
}

fn ranked(stats: impl Iterator<Item = (Vec<u8>, (u64, u64))>) -> Vec<Stat> {
    let mut stats: Vec<Stat> = stats
        .map(|(name, (count, bytes))| Stat { name, count, bytes })
        .filter(|stat| stat.count > 0)
        .collect();
    stats.sort_by(|a, b| (Reverse(a.bytes), &a.name).cmp(&(Reverse(b.bytes), &b.name)));
    stats
}

/// The first `depth` parts of a key, without the slash after them.
fn key_row(key: &[u8], depth: usize) -> &[u8] {
    let row = key_prefix::first_segments(key, depth);
    if key_prefix::depth(row) == depth { row.strip_suffix(b"/").unwrap_or(row) } else { row }
}

pub(crate) fn compat(pass: Pass, details: Option<&KvDetails>) -> Result<Compat> {
    let (product, mut types, mut keys) =
        (pass.product, [(0, 0); 256], HashMap::<Vec<u8>, (u64, u64)>::default());
    let add = |stat: &mut (u64, u64), size: u64| *stat = (stat.0 + 1, stat.1 + size);
    let scanned = walk_any(pass, |item| {
        add(&mut types[usize::from(item.type_byte())], item.record.size());
        let (key, size) = match &item.view {
            View::Consul(Entry { row: Row::Kv(kv), .. }) => (kv.key, item.record.size()),
            View::Vault(view) => (view.key, view.size),
            _ => return,
        };
        if let Some(details) = details.filter(|details| key.starts_with(&details.filter)) {
            let row = if product == Product::Vault && details.depth == 0 {
                key
            } else {
                key_row(key, details.depth)
            };
            add(keys.entry(row.to_vec()).or_default(), size);
        }
    })?;
    let of_bare_state =
        || Meta { size: scanned.state_bytes as i64, index: scanned.header.last_index, ..Meta::default() };
    let mut keys = ranked(keys.into_iter());
    if product == Product::Vault {
        keys.sort_by(|a, b| (Reverse(a.count), &a.name).cmp(&(Reverse(b.count), &b.name)));
    }
    Ok(Compat {
        meta: scanned.meta.clone().unwrap_or_else(of_bare_state),
        types: ranked((0..=u8::MAX).map(|byte| type_name(product, byte).into_bytes()).zip(types)),
        keys,
        integrity: scanned.integrity,
    })
}
