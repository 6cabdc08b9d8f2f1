//! Makes the one state that all servers get: their newest snapshot, pruned and repaired, with all that their
//! logs need.

use std::{
    cmp::Reverse,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use super::state::NewState;
use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        finding::Code,
        hint::Hint,
        interrupt,
    },
    commands::{
        execute::Standard,
        log::data_dir::DataDir,
        prune::StateSize,
        repair::{Repaired, repair, side_file::Outputs},
    },
    format::{
        archive::{
            directory::{Snapshot, holds_state},
            meta::LogPosition,
            source::Source,
        },
        raftlog::chunks::Wholeness,
    },
    memory::load::Load,
    product::{
        any::{AnyProduct, read_inventories},
        conventions::CommandName,
        removal::{Pruned, Removal, RemovalRequest},
        request::{Criteria, RepairRequest},
        staleness::Listing,
    },
    rewrite::destination::Destination,
    schema::secrets::Secrets,
};

/// The new state, and how it came about.
pub(super) struct Made {
    pub state: NewState,
    pub before: StateSize,
    pub pruned: Pruned,
    pub repaired: Option<Repaired>,
}

pub(super) struct Maker<'a> {
    pub directories: Vec<&'a DataDir>,
    pub criteria: &'a Criteria,
    /// Where a repaired snapshot may wait.
    pub folder: &'a Path,
    /// Opens a snapshot directory.
    pub open: &'a dyn Fn(&Path) -> Result<Source>,
}

/// The newest snapshot of any server that passes its CRC, or else the newest. A server's log reaches back
/// only some way before its own newest snapshot.
pub(super) fn newest_snapshot<'a>(
    directories: &[&'a DataDir],
) -> Result<Option<(&'a DataDir, &'a Snapshot)>> {
    let mut all = Vec::new();
    for &directory in directories {
        all.extend(directory.snapshots.listed.iter().map(|snapshot| (directory, snapshot)));
    }
    all.sort_by_key(|(_, snapshot)| Reverse((snapshot.meta.position(), &snapshot.meta.id)));
    for &(directory, snapshot) in &all {
        // The only snapshot is taken either way, and the pass that prunes it checks its CRC.
        if all.len() == 1 || snapshot.has_sound_state()? {
            return Ok(Some((directory, snapshot)));
        }
    }
    Ok(all.first().copied())
}

impl Maker<'_> {
    /// Gives `visit` the commands of every log, even those that another server's log overrules.
    fn read_later(&self, index: u64, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        let mut unknown = None;
        for directory in &self.directories {
            directory.timeline.read(index, u64::MAX, &mut |write| {
                match write.wholeness {
                    Wholeness::Whole if write.entry.is_command() => visit(&write.entry.data),
                    Wholeness::LacksChunks => unknown = Some(write.entry.index),
                    _ => {}
                }
                ControlFlow::Continue(())
            })?;
        }
        let Some(index) = unknown.filter(|_| !self.criteria.allows_loss && !self.criteria.is_empty()) else {
            return Ok(());
        };
        let why = format!(
            "the large write at index {index} began before the log does, so what it needs is unknown"
        );
        Err(Error::harmful(why).suggest(Hint::ACCEPT_LOSS))
    }

    fn last_position(&self) -> Option<LogPosition> {
        let ends = self.directories.iter().filter_map(|directory| directory.timeline.after(0).next_back());
        ends.map(|slot| slot.position()).max()
    }

    fn prune(&self, source: Source, snapshot: &Snapshot) -> Result<Made> {
        let criteria = self.criteria;
        let (product, pass) = AnyProduct::open_for(&source, CommandName::Prune, &criteria.settings())?;
        let inventories = read_inventories(&criteria.evidence.inventories)?;
        let request = RemovalRequest {
            later: Some(&|visit| self.read_later(snapshot.meta.index, visit)),
            criteria,
            inventories: &inventories,
            listing: Listing::Owners,
            is_plan: false,
        };
        let Removal { scanned, revision, report: mut pruned, weight, .. } =
            product.remove(&source, pass, &request)?;
        let fits_up_to = self.last_position().max(Some(snapshot.meta.position()));
        let standard =
            Standard { fits_up_to, ..Standard::new(product, revision.target, criteria.allows_loss) };
        let load = weight.map_or(Load::sized(scanned.records, scanned.state_bytes), |(load, _)| load);
        let (state, warnings) =
            NewState::of_revision(source, scanned, revision, standard, &self.directories, criteria)?;
        let before = StateSize::new(&load, None, state.model.as_ref());
        pruned.warnings.extend(warnings);
        let is_about_restore = [Code::RestoreRollsBack, Code::AgentsRegisterAgain, Code::ChosenFromDirectory];
        pruned.warnings.retain(|warning| !is_about_restore.contains(&warning.code));
        Ok(Made { state, before, pruned, repaired: None })
    }

    /// The repaired snapshot's file has no name once this returns.
    fn repair(&self, source: &Source) -> Result<(Repaired, Source)> {
        let (folder, _removal) = interrupt::private_folder(self.folder, ".snaptool-", ".tmp")
            .map_err(Error::on("write in", self.folder))?;
        let (target, allows_loss) = (self.criteria.model.choice.target, self.criteria.allows_loss);
        let outputs = Outputs {
            snapshot: Destination::new(folder.path().join("repaired.snap"), true, &[])?,
            side_file: Destination::new(folder.path().join("dropped.jsonl"), true, &[])?,
            secrets: Secrets::Masked,
        };
        let request = RepairRequest { target, allows_loss, ..RepairRequest::default() };
        let repaired = repair(source, &request, Some(&outputs))?;
        Ok((repaired, Source::open(&outputs.snapshot.path)?.rereadable()?))
    }

    /// A repair takes two more passes, so it is made only if the state does not load without it.
    pub fn make(&self, directory: &DataDir, snapshot: &Snapshot) -> Result<Made> {
        let older = directory.snapshots.listed.iter().filter(|other| other.meta.index < snapshot.meta.index);
        let siblings: Vec<PathBuf> =
            older.map(|other| other.folder.clone()).filter(|folder| holds_state(folder)).collect();
        let prune = |mut source: Source| {
            (source.siblings, source.log) = (siblings.clone(), directory.timeline.facts());
            self.prune(source, snapshot)
        };
        let open = || (self.open)(&snapshot.folder)?.rereadable();
        match prune(open()?) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                let (repaired, sound) = self.repair(&open()?)?;
                Ok(Made { repaired: Some(repaired), ..prune(sound)? })
            }
            made => made,
        }
    }
}
