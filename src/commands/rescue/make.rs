//! Makes the one state that all servers get: their newest snapshot, pruned and repaired, with all that their
//! logs need.

use std::{cmp::Reverse, ops::ControlFlow, path::Path};

use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        finding::Code,
        hint::Hint,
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
        raftlog,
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
    /// An archive in the private folder.
    pub state: Source,
    pub before: StateSize,
    pub pruned: Pruned,
    pub repaired: Option<Repaired>,
}

pub(super) struct Maker<'a> {
    pub directories: Vec<&'a DataDir>,
    pub criteria: &'a Criteria,
    /// A private folder for the files on the way.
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
        if snapshot.has_sound_state()? {
            return Ok(Some((directory, snapshot)));
        }
    }
    Ok(all.first().copied())
}

impl Maker<'_> {
    fn destination(&self, name: &str) -> Result<Destination> {
        Destination::new(self.folder.join(name), true, &[])
    }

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

    fn prune(&self, source: &Source, snapshot: &Snapshot) -> Result<Made> {
        let criteria = self.criteria;
        let (product, pass) = AnyProduct::open_for(source, CommandName::Prune, &criteria.settings())?;
        let inventories = read_inventories(&criteria.evidence.inventories)?;
        let request = RemovalRequest {
            later: Some(&|visit| self.read_later(snapshot.meta.index, visit)),
            criteria,
            inventories: &inventories,
            listing: Listing::Owners,
            is_plan: false,
        };
        let Removal { scanned, revision, report: mut pruned, weight, .. } =
            product.remove(source, pass, &request)?;
        let fits_up_to = self.last_position().max(Some(snapshot.meta.position()));
        let standard =
            Standard { fits_up_to, ..Standard::new(product, revision.target, criteria.allows_loss) };
        let destination = self.destination("rescued.snap")?;
        let outcome = standard.execute(source, &scanned, &revision, Some(&destination))?;

        pruned.warnings.extend(outcome.warnings);
        let is_about_restore = [Code::RestoreRollsBack, Code::AgentsRegisterAgain, Code::ChosenFromDirectory];
        pruned.warnings.retain(|warning| !is_about_restore.contains(&warning.code));
        let (load, model) = weight.unzip();
        let load = load.unwrap_or(Load::sized(scanned.records, scanned.state_bytes));
        let before = StateSize::new(&load, None, model.as_ref());
        Ok(Made { state: Source::open(&destination.path)?.rereadable()?, before, pruned, repaired: None })
    }

    fn repair(&self, source: &Source) -> Result<(Repaired, Source)> {
        let (target, allows_loss) = (self.criteria.model.choice.target, self.criteria.allows_loss);
        let outputs = Outputs {
            snapshot: self.destination("repaired.snap")?,
            side_file: self.destination("dropped.jsonl")?,
            secrets: Secrets::Masked,
        };
        let repaired = repair(
            source,
            &RepairRequest { target, allows_loss, ..RepairRequest::default() },
            Some(&outputs),
        )?;
        Ok((repaired, Source::open(&outputs.snapshot.path)?.rereadable()?))
    }

    /// A repair takes two more passes, so it is made only if the state does not load without it.
    pub fn make(&self, directory: &DataDir, snapshot: &Snapshot) -> Result<Made> {
        let mut source = (self.open)(&snapshot.folder)?.rereadable()?;
        let older = directory.snapshots.listed.iter().filter(|other| other.meta.index < snapshot.meta.index);
        source.siblings =
            older.map(|other| other.folder.clone()).filter(|folder| holds_state(folder)).collect();
        source.log = raftlog::facts(&directory.path).ok().flatten();
        match self.prune(&source, snapshot) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                let (repaired, mut sound) = self.repair(&source)?;
                (sound.siblings, sound.log) = (source.siblings, source.log);
                Ok(Made { repaired: Some(repaired), ..self.prune(&sound, snapshot)? })
            }
            made => made,
        }
    }
}
