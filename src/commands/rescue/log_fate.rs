//! What becomes of a server's log when another snapshot is laid under it.
//!
//! The entries before the snapshot's own always go. A leader that had them would send them to a new server in
//! place of the snapshot, and that server would end with the old state.

use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        release::Release,
        units::counted,
    },
    commands::log::data_dir::DataDir,
    format::{archive::meta::Meta, raftlog::condition::Indexes},
};

pub(super) struct LogFate {
    /// The entries that stay. The snapshot's own is among them, since a leader compares its term.
    pub kept: Option<Indexes>,
    /// How many entries the server will apply to the snapshot.
    pub later_entries: u64,
    /// Why writes would be lost, if they would or might.
    pub loss: Option<String>,
}

/// Whether the log goes on from the very entry at which the snapshot ends.
fn follows(directory: &DataDir, meta: &Meta) -> bool {
    match directory.timeline.get(meta.index) {
        Some(own) => own.term == meta.term,
        None => directory.timeline.get(meta.index + 1).is_some_and(|next| next.term >= meta.term),
    }
}

/// Why the log may have had entries that can't be read.
fn doubt(directory: &DataDir) -> Option<String> {
    let log = directory.log()?;
    if let Some(wal) = &log.store.second_log {
        return Some(format!("it has a second log, {}, whose writes would be left out", wal.display()));
    }
    let fault = directory.damage().next().filter(|_| log.condition.is_end_in_doubt)?;
    Some(format!("its log is damaged, and may have had later writes: {fault}"))
}

impl LogFate {
    pub fn new(directory: &DataDir, meta: &Meta) -> Self {
        let (timeline, index, follows) = (&directory.timeline, meta.index, follows(directory, meta));
        let reached = if follows { timeline.unbroken_from(index) } else { index };
        let mut commands = timeline.between(index, reached).filter(|slot| slot.is_command);
        let unfit = meta.fits_up_to.and_then(|fits| commands.find(|slot| slot.position() > fits));
        let last = unfit.map_or(reached, |slot| slot.index - 1);
        let first = if timeline.get(index).is_some() { index } else { index + 1 };

        // An entry of an earlier term than the snapshot's was overruled, and never acknowledged.
        let dropped = timeline.after(if follows { last } else { 0 });
        let writes =
            dropped.filter(|slot| slot.is_command && slot.position() > meta.position()).count() as u64;
        let end = timeline.span().map_or(0, |span| span.last).max(directory.snapshots.highest_index());
        let loss = if unfit.is_some() {
            Some(format!(
                "it has {} after index {last}, for which the file was not made",
                counted(writes, "write")
            ))
        } else if writes > 0 || directory.snapshots.highest_index() > last {
            Some(format!(
                "it has reached index {end}, and its log can follow the snapshot only to index {last}"
            ))
        } else {
            doubt(directory)
        };
        Self {
            kept: (follows && first <= last).then_some(Indexes { first, last }),
            later_entries: last - index,
            loss,
        }
    }

    /// Fails if the server would panic on an entry that stays.
    pub fn require_replayable(&self, directory: &DataDir, meta: &Meta, target: Release) -> Result<()> {
        let fatal = directory.fatal_entries(meta.index, meta.index + self.later_entries, target)?;
        let Some((entry, fault)) = fatal.first() else { return Ok(()) };
        Err(Error::harmful(format!("the server would still not start: entry {entry} {fault}"))
            .suggest(Hint::diagnose(&directory.path)))
    }
}
