//! A snapshot's data in the forms that Consul's own commands take. Secrets are in it, as they must be.

pub(crate) mod bodies;
pub(crate) mod kv;
pub(crate) mod peers;

use crate::{
    archive::source::Source,
    consul::entry::{Entry, FieldCheck, MAX_FLAWS},
    error::Result,
    scan::pass::{Pass, Scanned},
    text::Text,
};

/// What an export has left out, and how the file was.
pub(crate) struct Exported<W = String> {
    pub scanned: Scanned,
    pub warnings: Vec<W>,
}

/// What an export of keys, services or config entries has left out.
pub(crate) enum Omission {
    /// JSON can't hold these keys.
    KeysNotUtf8(Vec<Text>),
    /// So many of the keys are locked, and an import brings no lock back.
    Locks(u64),
    NoKey,
    /// So many records of the catalog are ones that Consul makes itself.
    ConsulsOwn(u64),
    NoConfigEntry,
}

/// Like `walk_views`, for a visitor that can fail.
fn walk(source: &Source, mut visit: impl FnMut(&Entry<'_>) -> Result<()> + Send) -> Result<Scanned> {
    let mut flaws = Vec::new();
    let mut scanned = Pass::open_consul(source)?.run(&FieldCheck::Viewed, |_, entries| {
        flaws.extend(entries.iter().filter_map(Entry::flaw_finding).take(MAX_FLAWS - flaws.len()));
        entries.iter().try_for_each(&mut visit)
    })?;
    scanned.integrity.faults.extend(flaws);
    Ok(scanned)
}
