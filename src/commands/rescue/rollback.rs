//! Puts back what a rescue has set aside. It also mends a rescue or a rollback that was stopped at any step.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    state::MARK,
    volume::{DISCARDED, RAFT, Volume, exists, numbered, rename},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        text::Text,
    },
    commands::log::{data_dir::DataDir, last_seen::LAST_SEEN_FILE},
    format::archive::{directory, directory::Snapshot, meta::LogPosition},
};

#[derive(Serialize)]
pub(crate) struct RolledBack {
    pub dry_run: bool,
    pub servers: Vec<ServerRollback>,
}

#[derive(Serialize)]
pub(crate) struct ServerRollback {
    pub directory: Text,
    /// What is put back, or `None` if no rescue has set anything aside.
    pub from: Option<Text>,
    /// Where the rescued raft folder goes, if the server has written to it since.
    pub later_writes: Option<Text>,
}

pub(super) struct Rollback<'a> {
    volume: &'a Volume,
    aside: PathBuf,
    /// Where the present raft folder is kept, if it has what neither the rescue nor the old folder had.
    kept_as: Option<PathBuf>,
}

/// The last place in the log that a raft folder knows of, apart from a snapshot that a rescue has put there.
fn last_position(raft: &Path) -> Result<Option<LogPosition>> {
    let Some(directory) = DataDir::read(raft)? else { return Ok(None) };
    let is_own = |snapshot: &&Snapshot| !super::is_installed(raft, snapshot);
    let stored = directory.snapshots.listed.iter().filter(is_own).map(|snapshot| snapshot.meta.position());
    Ok(stored.chain(directory.timeline.after(0).next_back().map(|slot| slot.position())).max())
}

impl<'a> Rollback<'a> {
    /// The rollback of the latest rescue, or `None` if there was none.
    pub fn plan(volume: &'a Volume, allows_loss: bool) -> Result<Option<Self>> {
        let Some(aside) = volume.last_aside()? else {
            let is_mark = |path: &PathBuf| {
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(MARK.as_bytes()))
            };
            if !directory::list(&volume.raft()).unwrap_or_default().iter().any(is_mark) {
                return Ok(None);
            }
            let message = format!(
                "{} was rescued, and what that set aside has been removed since",
                volume.named.display()
            );
            return Err(Error::invalid(message));
        };
        let old = aside.join(RAFT);
        let mut kept_as = None;
        if exists(&old) && last_position(&volume.raft())? > last_position(&old)? {
            if !allows_loss {
                let why = format!(
                    "a server has run on {} since the rescue, and a rollback loses its writes",
                    volume.named.display()
                );
                return Err(Error::harmful(why).suggest(Hint::ACCEPT_LOSS));
            }
            kept_as = numbered(&volume.home, "after-rescue").find(|path| !exists(path));
        }
        Ok(Some(Self { volume, aside, kept_as }))
    }

    pub fn carry_out(&self) -> Result<()> {
        let (raft, old) = (self.volume.raft(), self.aside.join(RAFT));
        let discarded = self.aside.join(DISCARDED);
        self.volume.require_stopped()?;
        // While this folder exists, the next run knows that the rollback is unfinished.
        fs::create_dir_all(&discarded).map_err(Error::on("make", &discarded))?;
        if exists(&old) {
            if exists(&raft) {
                let place =
                    self.kept_as.clone().or_else(|| numbered(&discarded, RAFT).find(|path| !exists(path)));
                rename(&raft, &place.unwrap_or_default())?;
            }
            rename(&old, &raft)?;
        }
        if exists(&self.aside.join(LAST_SEEN_FILE)) {
            rename(&self.aside.join(LAST_SEEN_FILE), &self.volume.home.join(LAST_SEEN_FILE))?;
        }
        fs::remove_dir_all(&self.aside).map_err(Error::on("remove", &self.aside))
    }
}

pub(crate) fn roll_back(
    directories: &[PathBuf],
    is_confirmed: bool,
    allows_loss: bool,
) -> Result<RolledBack> {
    let volumes = Volume::find_all(directories)?;
    let plans: Vec<_> =
        volumes.iter().map(|volume| Rollback::plan(volume, allows_loss)).collect::<Result<_>>()?;
    let mut servers = Vec::new();
    for (volume, plan) in volumes.iter().zip(plans) {
        if let Some(plan) = plan.as_ref().filter(|_| is_confirmed) {
            plan.carry_out()?;
        }
        servers.push(ServerRollback {
            directory: volume.named.as_path().into(),
            from: plan.as_ref().map(|plan| plan.aside.as_path().into()),
            later_writes: plan.and_then(|plan| Some(plan.kept_as?.as_path().into())),
        });
    }
    Ok(RolledBack { dry_run: !is_confirmed, servers })
}
