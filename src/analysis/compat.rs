//! The figures of `consul snapshot inspect`, counted as it counts them.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::{
    archive::{integrity::Integrity, meta::Meta, source::Source},
    error::Result,
    product::consul::{row::Row, types::RecordType, walk::walk_views},
    scan::pass::Pass,
};

/// `-kvdepth` and `-kvfilter`.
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
    let mut slashes = key.iter().enumerate().filter(|(_, byte)| **byte == b'/').map(|(at, _)| at);
    &key[..depth.checked_sub(1).map_or(0, |last| slashes.nth(last).unwrap_or(key.len()))]
}

pub(crate) fn compat(source: &Source, details: Option<&KvDetails>) -> Result<Compat> {
    let mut types = [(0, 0); 256];
    let mut keys = HashMap::<Vec<u8>, (u64, u64)>::default();
    let scanned = walk_views(Pass::open_consul(source)?, |entry| {
        let add = |stat: &mut (u64, u64)| *stat = (stat.0 + 1, stat.1 + entry.record.size());
        add(&mut types[usize::from(entry.record.type_byte())]);
        if let (Row::Kv(kv), Some(details)) = (entry.row, details)
            && kv.key.starts_with(&details.filter)
        {
            add(keys.entry(key_row(kv.key, details.depth).to_vec()).or_default());
        }
    })?;
    let of_bare_state =
        || Meta { size: scanned.state_bytes as i64, index: scanned.header.last_index, ..Meta::default() };
    Ok(Compat {
        meta: scanned.meta.clone().unwrap_or_else(of_bare_state),
        types: ranked(RecordType::all().map(|record_type| record_type.to_string().into_bytes()).zip(types)),
        keys: ranked(keys.into_iter()),
        integrity: scanned.integrity,
    })
}
