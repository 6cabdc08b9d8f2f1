//! A snapshot's data in the forms that Consul's own commands take. Secrets are in it, as they must be.

pub(crate) mod acl;
pub(crate) mod bodies;
pub(crate) mod kv;
pub(crate) mod peers;

use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
    },
    format::{archive::source::Source, scan::pass::Scanned},
    product::{
        any::open_consul,
        consul::{
            entry::{Entry, FieldCheck},
            state::origin::Origin,
        },
        traits::MAX_FLAWS,
    },
};

/// What an export has left out, and how the file was.
pub(crate) struct Exported {
    pub scanned: Scanned,
    pub omissions: Vec<Finding>,
}

/// Notes what an export leaves out because it ends, or because a cluster makes it itself.
fn left_out(message: impl Into<String>) -> Finding {
    Finding::note(Code::LeftOut, message)
}

/// Like `walk_views`, for a visitor that can fail.
fn walk(source: &Source, mut visit: impl FnMut(&Entry<'_>) -> Result<()> + Send) -> Result<Scanned> {
    let mut flaws = Vec::new();
    let mut origin = Origin::default();
    let mut scanned = open_consul(source)?.run(&FieldCheck::Viewed, |_, entries| {
        flaws.extend(entries.iter().filter_map(Entry::flaw_finding).take(MAX_FLAWS - flaws.len()));
        for entry in &entries {
            origin.visit(entry);
            visit(entry)?;
        }
        Ok(())
    })?;
    scanned.integrity.faults.extend(flaws);
    origin.note_cut(&mut scanned);
    Ok(scanned)
}
