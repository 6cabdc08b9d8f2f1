//! Packs the snapshot that the server saved, with the true membership and time, and verifies it.

use std::{io::Write, path::Path};

use super::plan::Plan;
use crate::{
    base::{
        error::{Error, Result},
        finding::Finding,
        hint::{Hint, Rerun},
        release::Release,
        units::some_of,
    },
    commands::verify::verify,
    format::{
        archive::{
            meta::{Configuration, Meta},
            source::Source,
            writer::ArchiveWriter,
        },
        raftlog::timeline::Timeline,
        scan::pipeline::Unmapped,
    },
    product::{any::AnyProduct, consul::shelf::Shelf},
    rewrite::{copy::Sink, destination::Destination},
};

pub(super) struct Packed {
    pub records: u64,
    pub state_bytes: u64,
    pub findings: Vec<Finding>,
}

/// What raft would have recorded for a snapshot at the plan's last index. If the entry there has no
/// time, the snapshot has none either.
pub(super) fn true_meta(plan: &Plan, timeline: &Timeline) -> Meta {
    let base = plan.base.as_ref().map(|base| base.meta.clone()).unwrap_or_default();
    let mut meta = Meta { peers: None, writer: None, ..base.clone() };
    let in_force = timeline.memberships().rfind(|change| change.index <= plan.last);
    if let Some(change) = in_force.filter(|change| change.index > base.index) {
        meta.configuration = Configuration { servers: Some(change.servers.clone()) };
        meta.configuration_index = change.index;
    }
    match timeline.at_or_before(plan.last).filter(|slot| slot.index > base.index) {
        Some(slot) => Meta { term: slot.term, ..meta }.moved_to(plan.last, slot.time),
        None => meta.moved_to(plan.last, base.time()),
    }
}

/// Gives `write` the state that the server saved, with all that was on the shelf. Returns its size.
fn copy_state(snapshot: &Path, mut shelf: Option<&mut Shelf>, write: &mut Sink<'_>) -> Result<u64> {
    let mut state_bytes = 0;
    let mut write = |bytes: &[u8]| {
        state_bytes += bytes.len() as u64;
        write(bytes)
    };
    let (_, pass) = AnyProduct::open(&Source::open(snapshot)?)?;
    let scanned = pass.run(&Unmapped, |batch, ()| {
        let Some(shelf) = &mut shelf else { return write(batch.bytes()) };
        write(batch.header_bytes().unwrap_or_default())?;
        for record in batch.records() {
            write(record.bytes())?;
            shelf.put_back(record, &mut write)?;
        }
        Ok(())
    })?;
    scanned.require_intact()?;
    shelf.map_or(Ok(()), |shelf| shelf.require_empty())?;
    Ok(state_bytes)
}

/// Writes the result. `meta` is `None` for a bare state, which is written whatever its faults.
pub(super) fn write(
    snapshot: &Path,
    shelf: Option<&mut Shelf>,
    meta: Option<&Meta>,
    program: Release,
    destination: &Destination,
) -> Result<Packed> {
    let failed = destination.failed();
    let draft = destination.draft()?;
    let mut file = draft.file();
    let state_bytes = match meta {
        Some(meta) => {
            let mut writer = ArchiveWriter::new(destination.folder()).map_err(&failed)?;
            let state_bytes = copy_state(snapshot, shelf, &mut |bytes| writer.write(bytes).map_err(&failed))?;
            writer.finish(meta, file).map_err(&failed)?;
            state_bytes
        }
        None => copy_state(snapshot, shelf, &mut |bytes| file.write_all(bytes).map_err(&failed))?,
    };
    let verification = verify(&Source::open(draft.path())?, Some(program))?;
    if !verification.ok && (meta.is_some() || verification.partial) {
        let errors = verification.findings.iter().filter(|finding| finding.is_error());
        let faults = some_of(errors.map(|fault| &fault.message), 3);
        return Err(Error::damaged(format!(
            "nothing was written: the replayed state would not restore: {faults}"
        ))
        .suggest(Hint::Rerun("To write a bare state that `repair` can mend", Rerun::ToBareState)));
    }
    draft.commit()?;
    Ok(Packed { records: verification.records, state_bytes, findings: verification.findings })
}
