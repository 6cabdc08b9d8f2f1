//! The figures of each product's own `snapshot inspect`, counted as it counts them.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::{
    base::{error::Result, key_prefix},
    format::{archive::meta::Meta, scan::pass::Pass},
    product::{
        any::AnyProduct,
        contents::TypeTally,
        native_inspect::{Compat, Stat},
        traits::StoredKey,
    },
};

/// How keys are grouped, and which.
pub(crate) struct KvDetails {
    pub depth: usize,
    pub filter: Vec<u8>,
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

pub(crate) fn compat(product: AnyProduct, pass: Pass, details: Option<&KvDetails>) -> Result<Compat> {
    let (mut types, mut keys) = (TypeTally::new(), HashMap::<Vec<u8>, (u64, u64)>::default());
    let takes_whole_keys = product.conventions().native_inspect.lists_keys;
    let scanned = product.walk(pass, |item| {
        types.add(item.type_byte(), item.record().size());
        if let Some((details, StoredKey { key, size, .. })) = details.zip(item.stored_key())
            && key.starts_with(&details.filter)
        {
            let row = if takes_whole_keys && details.depth == 0 { key } else { key_row(key, details.depth) };
            let (count, bytes) = keys.entry(row.to_vec()).or_default();
            *count += 1;
            *bytes += size;
        }
    })?;
    let of_bare_state =
        || Meta { size: scanned.state_bytes as i64, index: scanned.header.last_index, ..Meta::default() };
    let types = types.rows(|type_byte| product.table(type_byte).name).into_iter();
    Ok(Compat {
        meta: scanned.meta.clone().unwrap_or_else(of_bare_state),
        types: ranked(types.map(|row| (row.name.into(), (row.count, row.bytes)))),
        keys: ranked(keys.into_iter()),
        integrity: scanned.integrity,
    })
}
