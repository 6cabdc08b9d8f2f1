//! Gives each server the new state. All are checked and built before the first is changed.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::Serialize;
use walkdir::WalkDir;

use super::{
    draft::{RaftDraft, make_like},
    log_fate::LogFate,
    rollback::Rollback,
    state::{NewState, require_rescuable},
    volume::{DRAFT, RAFT, Volume, exists, rename},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        shell::shell_path,
        text::{Text, path_as_text},
    },
    commands::log::{
        data_dir::DataDir,
        last_seen::{LAST_SEEN_FILE, last_seen_fault},
    },
    memory::model::replay_allowance,
};

/// What a rescue does to one server's directory.
#[derive(Serialize)]
pub(crate) struct ServerChange {
    pub directory: Text,
    pub change: RaftChange,
    /// How many entries of its log the server applies to the new state.
    pub later_entries: u64,
    /// The loss of writes that the user has accepted.
    pub loss: Option<String>,
    /// Why `server_metadata.json` is set aside, if it is.
    pub metadata_fault: Option<String>,
    #[serde(serialize_with = "path_as_text")]
    pub set_aside: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RaftChange {
    Installed,
    /// The directory was given this very state before.
    AlreadyInstalled,
    /// The directory has no raft state, so its server gets one from the leader.
    Empty,
    /// No server has a snapshot, so each replays its own log.
    LogAlone,
}

/// A server's directory, as it was read.
pub(super) struct StoppedServer {
    pub volume: Volume,
    pub directory: Option<DataDir>,
    /// When each part of the raft folder last changed.
    stamps: Vec<(PathBuf, Option<SystemTime>)>,
}

pub(super) struct Installation<'a> {
    server: &'a StoppedServer,
    replacement: Option<(&'a NewState, LogFate)>,
    pub change: ServerChange,
}

fn stamps(volume: &Volume) -> Vec<(PathBuf, Option<SystemTime>)> {
    let entries = WalkDir::new(volume.raft()).sort_by_file_name().into_iter().flatten();
    entries
        .map(|entry| (entry.path().into(), entry.metadata().ok().and_then(|file| file.modified().ok())))
        .collect()
}

impl StoppedServer {
    /// Reads a directory. With `may_mend`, it first rolls back a rescue that was stopped halfway.
    pub fn read(volume: Volume, may_mend: bool) -> Result<Self> {
        if volume.is_unfinished()? {
            let Some(rollback) = Rollback::plan(&volume, false)?.filter(|_| may_mend) else {
                let message = format!("a rescue of {} was stopped halfway", volume.named.display());
                let command = format!("snaptool rescue {} --rollback --yes", shell_path(&volume.named));
                return Err(Error::invalid(message)
                    .hint(format!("To put the directory back as it was:\n  {command}")));
            };
            rollback.carry_out()?;
        }
        let stamps = stamps(&volume);
        let directory = volume.read()?;
        if let Some(directory) = &directory {
            directory.require_known_product()?;
            require_rescuable(directory.product())?;
        }
        Ok(Self { volume, directory, stamps })
    }

    /// A server in a crash loop holds no lock between two starts, but it leaves traces.
    fn require_untouched(&self) -> Result<()> {
        self.volume.require_stopped()?;
        if stamps(&self.volume) == self.stamps {
            return Ok(());
        }
        Err(Error::invalid(format!("{} changed during the rescue", self.volume.named.display()))
            .suggest(Hint::StopServer))
    }
}

fn refuse_loss(volume: &Volume, loss: &str) -> Error {
    Error::harmful(format!("{} would lose writes: {loss}", volume.named.display()))
        .hint(format!(
            "To keep them, make the file from this server: give `snaptool rescue {}` the same selectors and \
             -o. A server that has the other file needs --rollback first.",
            shell_path(&volume.named)
        ))
        .suggest(Hint::ACCEPT_LOSS)
}

impl<'a> Installation<'a> {
    /// The installation that leaves the raft folder as it is.
    pub fn without_state(
        server: &'a StoppedServer,
        change: RaftChange,
        mends_metadata: bool,
    ) -> Result<Self> {
        let metadata_fault = last_seen_fault(&server.volume.home).filter(|_| mends_metadata);
        let change = ServerChange {
            directory: server.volume.named.as_path().into(),
            change,
            later_entries: 0,
            loss: None,
            set_aside: metadata_fault.is_some().then(|| server.volume.next_aside()).transpose()?,
            metadata_fault,
        };
        Ok(Self { server, replacement: None, change })
    }

    pub fn of_state(
        server: &'a StoppedServer,
        directory: &DataDir,
        state: &'a NewState,
        allows_loss: bool,
    ) -> Result<Self> {
        let volume = &server.volume;
        state.require_same_cluster(directory, &volume.named)?;
        volume.require_no_links()?;
        let fate = LogFate::new(directory, &state.meta);
        if let Some(loss) = fate.loss.as_ref().filter(|_| !allows_loss) {
            return Err(refuse_loss(volume, loss));
        }
        if let Some(target) = state.standard.target {
            fate.require_replayable(directory, &state.meta, target.release)?;
        }
        let mut installation = Self::without_state(server, RaftChange::Installed, true)?;
        installation.change.later_entries = fate.later_entries;
        installation.change.loss = fate.loss.clone();
        installation.change.set_aside = Some(volume.next_aside()?);
        installation.replacement = Some((state, fate));
        Ok(installation)
    }

    fn draft(&self) -> Option<RaftDraft<'_>> {
        let (state, fate) = self.replacement.as_ref()?;
        Some(RaftDraft { directory: self.server.directory.as_ref()?, state, fate })
    }

    pub fn replay_allowance(&self) -> u64 {
        let bytes = self.draft().and_then(|draft| Some(draft.directory.timeline.bytes_of(draft.fate.kept?)));
        replay_allowance(self.change.later_entries, bytes.unwrap_or(0))
    }

    pub fn require_room(&self) -> Result<()> {
        self.draft().map_or(Ok(()), |draft| draft.require_room(&self.server.volume.home))
    }

    fn build(&self, aside: &Path) -> Result<()> {
        let volume = &self.server.volume;
        fs::create_dir(aside)
            .and_then(|()| make_like(aside, &volume.home))
            .map_err(Error::on("make", aside))?;
        let Some(draft) = self.draft() else { return Ok(()) };
        let new = aside.join(DRAFT);
        fs::create_dir(&new)
            .and_then(|()| make_like(&new, &volume.raft()))
            .map_err(Error::on("make", &new))?;
        draft.write(&volume.raft(), &new)
    }

    fn swap(&self, aside: &Path) -> Result<()> {
        let volume = &self.server.volume;
        if self.change.metadata_fault.is_some() {
            rename(&volume.home.join(LAST_SEEN_FILE), &aside.join(LAST_SEEN_FILE))?;
        }
        if self.replacement.is_some() {
            rename(&volume.raft(), &aside.join(RAFT))?;
            rename(&aside.join(DRAFT), &volume.raft())?;
        }
        Ok(())
    }
}

fn build_and_swap(changing: &[(&Installation<'_>, &PathBuf)]) -> Result<()> {
    for (installation, aside) in changing {
        installation.build(aside)?;
    }
    for (installation, _) in changing {
        installation.server.require_untouched()?;
    }
    changing.iter().try_for_each(|(installation, aside)| installation.swap(aside))
}

/// After a failure it puts every directory back as it was, so that the servers never differ.
pub(super) fn install_all(installations: &[Installation<'_>]) -> Result<()> {
    let changing: Vec<_> =
        installations.iter().filter_map(|each| Some((each, each.change.set_aside.as_ref()?))).collect();
    let Err(error) = build_and_swap(&changing) else { return Ok(()) };
    let mut is_undone = true;
    for (installation, _) in changing.iter().filter(|(_, aside)| exists(aside)) {
        let rollback = Rollback::plan(&installation.server.volume, false);
        is_undone &=
            rollback.and_then(|rollback| rollback.map_or(Ok(()), |rollback| rollback.carry_out())).is_ok();
    }
    Err(error.hint(if is_undone {
        "Nothing was changed."
    } else {
        "Before you start a server, run this again, or with --rollback."
    }))
}
