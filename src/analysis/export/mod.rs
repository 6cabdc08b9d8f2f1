//! A snapshot's data in the forms that Consul's own commands take. Secrets are in it, as they must be.

pub(crate) mod bodies;
pub(crate) mod kv;
pub(crate) mod peers;

use crate::{
    archive::source::Source,
    consul::entry::{Entry, FieldCheck, MAX_FLAWS},
    error::Result,
    scan::pass::{Pass, Scanned},
};

/// What an export has left out, and how the file was.
pub(crate) struct Exported {
    pub scanned: Scanned,
    pub warnings: Vec<String>,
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
