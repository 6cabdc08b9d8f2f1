//! What the log in a data directory adds to its snapshots.

use std::{fs, ops::ControlFlow, path::Path};

use jiff::Timestamp;

use super::{
    store::{Extent, LogStore},
    timeline::Timeline,
};
use crate::{
    base::error::{Error, Result},
    format::archive::{
        directory,
        earlier_state::{Behind, EarlierState},
        source::{LogFacts, Source, SourceNote},
    },
};

impl LogFacts {
    /// Takes the next entry.
    fn add(&mut self, index: u64, time: Option<Timestamp>) {
        let (first, last) = self.range.unwrap_or((index, index));
        // A restore skips an index, and the entries before it are of a state that is gone.
        if index - last > 1 {
            self.times.clear();
        }
        self.range = Some((first, index));
        self.times.extend(time.map(|time| (index, time)));
    }
}

impl Timeline {
    /// The facts of one server's log, or `None` if it has none that can be relied on.
    pub fn facts(&self) -> Option<LogFacts> {
        self.logs.first().filter(|log| log.condition.faults.is_empty())?;
        let mut facts = LogFacts::default();
        for slot in self.after(0) {
            facts.add(slot.index, slot.time);
        }
        Some(facts)
    }
}

/// The facts of a directory's log, or `None` if there is no log. An error says why it can't be relied on.
pub(crate) fn facts(data_dir: &Path) -> Result<Option<LogFacts>> {
    let Some(store) = LogStore::below(data_dir)? else { return Ok(None) };
    let mut facts = LogFacts::default();
    let condition = store.scan(Extent::From(0), &mut |entry, _| {
        facts.add(entry.index, entry.time);
        ControlFlow::Continue(())
    })?;
    match condition.faults.first() {
        Some(fault) => Err(Error::damaged(format!("{}: {fault}", store.path.display()))),
        None => Ok(Some(facts)),
    }
}

/// How many entries the log in `data_dir` has after a snapshot's index. `None` if there is no log.
pub(crate) fn later_entries(data_dir: &Path, index: u64) -> Result<Option<SourceNote>> {
    let Some(store) = LogStore::below(data_dir)? else { return Ok(None) };
    let (mut count, mut has_writes) = (0, false);
    let condition = store.scan(Extent::From(index.saturating_add(1)), &mut |entry, _| {
        count += 1;
        has_writes |= entry.is_command() || entry.membership().is_some();
        ControlFlow::Continue(())
    })?;
    let is_damaged = condition.is_end_in_doubt || !condition.holes.is_empty() || store.second_log.is_some();
    Ok(Some(SourceNote::LaterEntries { data_dir: data_dir.into(), count, has_writes, is_damaged }))
}

/// A snapshot that was passed over, and that may end after `index`.
fn newer_snapshot(notes: &[SourceNote], index: u64) -> Option<Behind> {
    for note in notes {
        if let SourceNote::DamagedState(folder) | SourceNote::UnreadableMeta(folder) = note
            && directory::index_in_name(folder).is_none_or(|own| own > index)
        {
            return Some(Behind::NewerSnapshot { snapshot: folder.as_path().into() });
        }
    }
    None
}

/// Notes what the log has after `index`, and returns that if it may be a write.
fn note_log(source: &mut Source, data_dir: &Path, index: u64, expects_log: bool) -> Option<Behind> {
    let (note, behind) = match later_entries(data_dir, index) {
        Ok(Some(note @ SourceNote::LaterEntries { count, has_writes: true, .. })) => {
            (note, Some(Behind::LaterEntries { entries: count }))
        }
        Ok(Some(note @ SourceNote::LaterEntries { is_damaged: true, .. })) => {
            (note, Some(Behind::LogDamaged))
        }
        Ok(Some(note)) => (note, None),
        Ok(None) if !expects_log => return None,
        Ok(None) => (
            SourceNote::LogNotUsed("there is none here, so later writes are unknown.".into()),
            Some(Behind::NoLog),
        ),
        Err(error) => (SourceNote::LogNotUsed(error.to_string()), Some(Behind::LogDamaged)),
    };
    source.note(note);
    behind
}

/// Opens a snapshot in any form. For one in a data directory, it finds out what that leaves out.
pub(crate) fn open_source(path: &Path) -> Result<Source> {
    let mut source = Source::open(path)?;
    let Some(index) = source.index_beside().filter(|_| path.is_dir()) else { return Ok(source) };
    let is_own_folder = directory::holds_state(path);
    let folder = if is_own_folder { path.into() } else { directory::parent(&source.path) };
    // The user may have named the folder of snapshots, or one of them.
    let snapshots = directory::parent(&folder);
    let is_inside = is_own_folder || snapshots == path;
    let data_dir = if is_inside { directory::parent(&snapshots) } else { path.into() };

    let passed_over = newer_snapshot(&source.source_notes, index);
    let mut in_log = None;
    if !is_inside || fs::canonicalize(&snapshots).is_ok_and(|folder| folder.ends_with("snapshots")) {
        in_log = note_log(&mut source, &data_dir, index, !is_inside);
    }
    source.earlier =
        passed_over.or(in_log).map(|why| EarlierState { named: path.into(), data_dir, folder, index, why });
    Ok(source)
}
