//! A snapshot's data in the forms that Consul's own commands take. Secrets are in it, as they must be.

pub(crate) mod acl;
pub(crate) mod bodies;
pub(crate) mod kv;
pub(crate) mod peers;

use crate::{
    base::{error::Result, text::Text},
    format::{
        archive::source::Source,
        scan::pass::{Pass, Scanned},
    },
    product::consul::{
        entry::{Entry, FieldCheck, MAX_FLAWS},
        state::origin::Origin,
    },
};

/// What an export has left out, and how the file was.
pub(crate) struct Exported {
    pub scanned: Scanned,
    pub omissions: Vec<Omission>,
}

/// What an export of keys, services, config entries or ACLs has left out.
pub(crate) enum Omission {
    /// JSON can't hold these keys, or no URL can name them.
    UnfitKeys(Vec<Text>),
    /// So many of the keys are locked, and an import brings no lock back.
    Locks(u64),
    NoKey,
    /// So many records of the catalog are ones that Consul makes itself.
    ConsulsOwn(u64),
    NoConfigEntry,
    /// So many policies and tokens are ones that every cluster has.
    BuiltIn(u64),
    /// So many tokens are ones that only a login can make.
    LoginTokens(u64),
    /// So many tokens have rules of their own, which the API no longer takes.
    LegacyTokens(u64),
    ExpiredTokens(u64),
    /// So many links name a policy or a role that the snapshot lacks.
    BrokenLinks(u64),
    NoAcl,
}

impl Omission {
    /// Whether something that an import could be expected to bring back stays behind. The others are of
    /// things that end, or that the cluster makes itself.
    pub fn is_loss(&self) -> bool {
        matches!(self, Self::UnfitKeys(_) | Self::LegacyTokens(_))
    }
}

/// Like `walk_views`, for a visitor that can fail.
fn walk(source: &Source, mut visit: impl FnMut(&Entry<'_>) -> Result<()> + Send) -> Result<Scanned> {
    let mut flaws = Vec::new();
    let mut origin = Origin::default();
    let mut scanned = Pass::open_consul(source)?.run(&FieldCheck::Viewed, |_, entries| {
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
