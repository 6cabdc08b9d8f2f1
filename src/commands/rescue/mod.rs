//! Brings stopped servers back in place. Each gets the same smaller snapshot, and keeps its own log after it.
//!
//! No server program runs, so this takes only a prune's memory. Raft settles who leads and what was
//! committed.

mod draft;
pub(crate) mod install;
mod log_fate;
mod make;
pub(crate) mod rollback;
mod state;
mod volume;

use std::{
    env,
    path::{Path, PathBuf},
};

use serde::Serialize;

use self::{
    install::{Installation, RaftChange, ServerChange, StoppedServer, install_all},
    make::{Made, Maker, newest_snapshot},
    state::NewState,
    volume::Volume,
};
use super::{log::data_dir::DataDir, prune::StateSize, repair::Repaired};
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        text::Text,
        units::all_of,
    },
    format::archive::{directory, directory::Snapshot, source::Source},
    memory::{limit::MemoryLimit, model::Restore},
    product::{any::AnyProduct, removal::Pruned, request::Criteria},
    rewrite::destination::Destination,
};

pub(crate) struct RescueRequest<'a> {
    pub directories: Vec<PathBuf>,
    pub criteria: Criteria,
    pub limit: Option<MemoryLimit>,
    /// The directories are really changed.
    pub is_confirmed: bool,
    /// Where the state goes, if it is only made.
    pub output: Option<&'a Destination>,
    /// Opens a snapshot.
    pub open: &'a dyn Fn(&Path) -> Result<Source>,
}

#[derive(Default, Serialize)]
pub(crate) struct Rescued {
    pub dry_run: bool,
    pub product: Option<AnyProduct>,
    /// The snapshot that the state is made from, or the file that is installed.
    pub snapshot: Option<Text>,
    /// The raft index at which the state ends.
    pub index: Option<u64>,
    pub output: Option<Text>,
    pub pruned: Option<Pruned>,
    /// How many of the selected things stay, because a later entry needs them.
    pub needed_by_log: u64,
    pub repaired: Option<Repaired>,
    /// An earlier rescue had made the state, and had reached only some of the servers.
    pub finishes_earlier: bool,
    pub before: Option<StateSize>,
    /// The estimate of loading the new state, for a product that has a memory model.
    pub restore: Option<Restore>,
    /// A rough bound on what the longest log's later entries add to that.
    pub later_entries_memory_bytes: u64,
    pub memory_limit: Option<MemoryLimit>,
    pub servers: Vec<ServerChange>,
    /// The addresses of the cluster's servers whose directories were not named.
    pub missing_servers: Vec<String>,
}

/// Whether a rescue has put this snapshot into the raft folder.
fn is_installed(raft: &Path, snapshot: &Snapshot) -> bool {
    snapshot.meta.crc.as_ref().is_some_and(|crc| raft.join(state::mark(snapshot.meta.index, crc)).exists())
}

/// The members that none of the directories can be. A directory that names no member stands for any one.
fn missing_servers(servers: &[StoppedServer], directories: &[&DataDir]) -> Vec<String> {
    let newest = directories.iter().max_by_key(|directory| {
        (
            directory.timeline.after(0).next_back().map(|slot| slot.position()),
            directory.snapshots.highest_index(),
        )
    });
    let members = newest.and_then(|directory| directory.newest_servers()).unwrap_or_default();
    let ids: Vec<String> = directories.iter().filter_map(|directory| directory.node_id().ok()).collect();
    let is_member = |id: &&String| members.iter().any(|member| member.id.eq_ignore_ascii_case(id));
    let unidentified = servers.len() - ids.iter().filter(is_member).count();
    let missing: Vec<_> =
        members.iter().filter(|member| !ids.iter().any(|id| id.eq_ignore_ascii_case(&member.id))).collect();
    if missing.len() <= unidentified {
        Vec::new()
    } else {
        missing.iter().map(|member| member.address.clone()).collect()
    }
}

struct Rescue<'a> {
    request: &'a RescueRequest<'a>,
    servers: &'a [StoppedServer],
    /// The directories that have any raft state.
    directories: Vec<&'a DataDir>,
    report: Rescued,
}

impl<'a> Rescue<'a> {
    fn new(request: &'a RescueRequest<'a>, servers: &'a [StoppedServer]) -> Self {
        let dry_run = !request.is_confirmed && request.output.is_none();
        let report = Rescued { dry_run, memory_limit: request.limit, ..Rescued::default() };
        Self {
            request,
            servers,
            directories: servers.iter().flat_map(|server| &server.directory).collect(),
            report,
        }
    }

    fn carry_out(mut self, installations: Vec<Installation<'_>>) -> Result<Rescued> {
        if let Some(output) = self.request.output {
            self.report.output = Some(output.name());
            return Ok(self.report);
        }
        installations.iter().try_for_each(Installation::require_room)?;
        if self.request.is_confirmed {
            install_all(&installations)?;
        }
        self.report.servers = installations.into_iter().map(|installation| installation.change).collect();
        Ok(self.report)
    }

    /// `has_it` says whether a server that was once given the state is to be left alone.
    fn install(mut self, state: &NewState, has_it: impl Fn(&DataDir) -> bool) -> Result<Rescued> {
        let mut installations = Vec::new();
        for server in self.servers {
            installations.push(match &server.directory {
                None => Installation::without_state(server, RaftChange::Empty, true)?,
                Some(directory) if server.volume.raft().join(state.mark()).exists() && has_it(directory) => {
                    Installation::without_state(
                        server,
                        RaftChange::AlreadyInstalled,
                        self.report.pruned.is_some(),
                    )?
                }
                Some(directory) => {
                    Installation::of_state(server, directory, state, self.request.criteria.allows_loss)?
                }
            });
        }
        let later_bytes = installations.iter().map(Installation::replay_allowance).max().unwrap_or(0);
        if installations.iter().any(|installation| installation.change.change == RaftChange::Installed) {
            state.require_fit(self.request.limit, later_bytes)?;
        }
        if let Some(output) = self.request.output {
            state.write_archive(output)?;
        }
        (self.report.product, self.report.index) = (Some(state.standard.product), Some(state.meta.index));
        self.report.restore = state.restore.clone();
        self.report.later_entries_memory_bytes = later_bytes;
        self.carry_out(installations)
    }

    fn install_file(mut self, file: &Path, has_it: impl Fn(&DataDir) -> bool) -> Result<Rescued> {
        self.report.snapshot = Some(file.into());
        let source = (self.request.open)(file)?.rereadable()?;
        let state = NewState::of_file(source, &self.directories, &self.request.criteria)?;
        self.install(&state, has_it)
    }

    /// A log alone can't be pruned, but the rest of its directory can be mended.
    fn without_snapshot(self) -> Result<Rescued> {
        let damaged = self.directories.iter().find(|directory| directory.damage().next().is_some());
        if !self.request.criteria.is_empty() || self.request.output.is_some() || damaged.is_some() {
            let error = Error::invalid("no server has a snapshot, so there is nothing to make a state from");
            return Err(error.suggest(Hint::diagnose(&self.servers[0].volume.named)));
        }
        let change = |server: &StoppedServer| {
            if server.directory.is_some() { RaftChange::LogAlone } else { RaftChange::Empty }
        };
        let installations =
            self.servers.iter().map(|server| Installation::without_state(server, change(server), true));
        let installations = installations.collect::<Result<_>>()?;
        self.carry_out(installations)
    }

    /// Replicas that are pruned one by one start from different states, and differ for ever with no sign of
    /// it.
    fn require_every_server(&mut self) -> Result<()> {
        self.report.missing_servers = missing_servers(self.servers, &self.directories);
        if self.report.missing_servers.is_empty() || !self.request.is_confirmed {
            return Ok(());
        }
        let missing = all_of(&self.report.missing_servers);
        let message = format!("every server must get the same state, and no directory is that of {missing}");
        Err(Error::invalid(message).suggest(Hint::RescueOneByOne))
    }

    fn make_and_install(mut self) -> Result<Rescued> {
        let Some((directory, snapshot)) = newest_snapshot(&self.directories)? else {
            return self.without_snapshot();
        };
        let is_the_same =
            |other: &Snapshot| other.meta.index == snapshot.meta.index && other.meta.crc == snapshot.meta.crc;
        let has_the_same = |other: &DataDir| other.snapshots.listed.iter().any(is_the_same);
        if is_installed(&directory.path, snapshot)
            && !self.directories.iter().all(|other| has_the_same(other))
        {
            self.report.finishes_earlier = true;
            return self.install_file(&snapshot.folder, has_the_same);
        }

        // A pod's temporary folder may be in memory, so a real run uses the disk that it writes to.
        let folder = match self.request.output {
            Some(output) => output.folder().into(),
            None if self.request.is_confirmed => directory::parent(&directory.path),
            None => env::temp_dir(),
        };
        let RescueRequest { criteria, open, .. } = self.request;
        let maker = Maker { directories: self.directories.clone(), criteria, folder: &folder, open };
        let Made { state, before, pruned, repaired } = maker.make(directory, snapshot)?;
        if !pruned.removed.is_empty() || repaired.is_some() {
            self.require_every_server()?;
        }
        self.report.snapshot = Some(snapshot.folder.as_path().into());
        self.report.needed_by_log = pruned.needed_later;
        (self.report.before, self.report.pruned, self.report.repaired) =
            (Some(before), Some(pruned), repaired);
        let is_sound = |other: &DataDir| match &other.snapshots.listed[..] {
            [only] if other.damage().next().is_none() => {
                is_the_same(only) && only.has_sound_state().unwrap_or(false)
            }
            _ => false,
        };
        self.install(&state, is_sound)
    }
}

/// Gives the servers the state in `file`, or else makes one from their own snapshots.
pub(crate) fn rescue(request: &RescueRequest<'_>, file: Option<&Path>) -> Result<Rescued> {
    let volumes = Volume::find_all(&request.directories)?.into_iter();
    let servers: Vec<StoppedServer> =
        volumes.map(|volume| StoppedServer::read(volume, request.is_confirmed)).collect::<Result<_>>()?;
    let rescue = Rescue::new(request, &servers);
    match file {
        Some(file) => rescue.install_file(file, |_| true),
        None => rescue.make_and_install(),
    }
}
