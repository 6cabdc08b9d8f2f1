//! Prunes Nomad's jobs and Vault's leases.

use serde::Serialize;

use super::notes::{FileNote, source_notes};
use crate::{
    base::{error::Result, hint::EditHint, text::Text},
    format::{
        archive::source::Source,
        scan::{framing::Product, pass::Scanned},
    },
    rewrite::{copy::Rewrite, destination::Destination},
};

#[derive(Serialize)]
pub(crate) struct Pruned {
    pub file: Text,
    pub output: Option<Text>,
    pub dry_run: bool,
    /// Whose snapshot it is. Vault's leases may be in one of Consul's.
    pub product: Product,
    pub removed: Vec<Removed>,
    pub before: Size,
    pub after: Size,
    #[serde(skip)]
    pub warnings: Vec<Warning>,
}

#[derive(Serialize)]
pub(crate) struct Removed {
    pub what: String,
    pub records: u64,
    pub bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct Size {
    pub records: u64,
    pub state_bytes: u64,
}

pub(crate) enum Warning {
    File(FileNote),
    /// These named jobs were neither dead nor stopped.
    LiveJobs(Vec<Text>),
    LiveAllocations(u64),
    /// So many jobs stay whose parent goes.
    ChildJobsStay(u64),
    /// The leases of these paths go, and nothing revokes them.
    NotRevoked(Vec<Text>),
    /// So many tokens go, and only a tidy removes their accessors and cubbyholes.
    TokensGone(u64),
    /// The removed tokens had obtained so many leases.
    HeldLeases(u64),
    /// So many tokens lose their parent.
    Orphans(u64),
}

pub(crate) fn require_intact(source: &Source, scanned: &Scanned) -> Result<()> {
    scanned.require_known_whole()?;
    scanned.require_intact().map_err(|error| {
        error.hint("A damaged snapshot is never pruned.").suggest(EditHint::Diagnose(source.named.clone()))
    })
}

/// With no destination, it is a dry run.
pub(crate) fn carry_out(
    rewrite: &Rewrite<'_>,
    destination: Option<&Destination>,
    removed: Vec<Removed>,
    mut warnings: Vec<Warning>,
) -> Result<Pruned> {
    let outcome = match destination {
        Some(destination) => rewrite.write(destination)?,
        None => rewrite.rehearse()?,
    };
    warnings.extend(source_notes(rewrite.source).into_iter().map(Warning::File));
    let first = rewrite.first_pass;
    Ok(Pruned {
        file: rewrite.source.name(),
        output: destination.map(Destination::name),
        dry_run: destination.is_none(),
        product: first.product,
        removed,
        before: Size { records: first.records, state_bytes: first.state_bytes },
        after: Size { records: outcome.load.records, state_bytes: outcome.load.bytes },
        warnings,
    })
}
