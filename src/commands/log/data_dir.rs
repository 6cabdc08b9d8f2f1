//! What is in one server's data directory.

use std::{
    fs, io,
    ops::ControlFlow,
    path::{Path, PathBuf},
};

use super::servers::Servers;
use crate::{
    base::{
        error::{Error, Result},
        release::{Release, Version},
        units::all_of,
        user_file::as_text,
    },
    format::{
        archive::{
            directory,
            directory::Snapshots,
            meta::{Meta, Server},
        },
        raftlog::{
            LogStore,
            chunks::Wholeness,
            condition::Fault,
            timeline::{Log, Membership, Timeline},
        },
    },
    product::{any::AnyProduct, consul::versions::HAS_LOG_TIMES},
};

const NODE_ID: &str = "node-id";

pub(crate) struct DataDir {
    /// The directory, as the user named it.
    pub path: PathBuf,
    pub snapshots: Snapshots,
    /// The entries of its one log, if it has one.
    pub timeline: Timeline,
    pub servers: Servers,
    /// The last entry was stored by a Consul that knows no times, and an earlier one by one that does.
    pub was_downgraded: bool,
}

impl DataDir {
    /// Reads a data directory. Returns `None` unless `path` is a server's data directory, or its raft or
    /// snapshots folder.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        if !directory::is_folder(path)? || directory::holds_state(path) {
            return Ok(None);
        }
        let snapshots = Snapshots::below(path)?;
        let is_for_snapshots = fs::canonicalize(path).is_ok_and(|path| path.ends_with(directory::SNAPSHOTS));
        let above = directory::parent(path);
        // Bolt takes an empty file for a new store.
        let store = LogStore::below(if is_for_snapshots { &above } else { path })?
            .filter(|store| !fs::metadata(&store.path).is_ok_and(|file| file.is_file() && file.len() == 0));
        if store.is_none() && snapshots.listed.is_empty() {
            return Ok(None);
        }
        let mut servers = Servers::default();
        let mut any_has_time_field = false;
        let mut last_has_time_field = false;
        let mut timeline = Timeline::build(store.into_iter().collect(), false, &mut |entry| {
            servers.visit(entry);
            any_has_time_field |= entry.has_time_field;
            last_has_time_field = entry.has_time_field;
        })?;
        for snapshot in &snapshots.listed {
            timeline.yield_to_snapshot(snapshot.meta.index, snapshot.meta.term);
        }
        let was_downgraded = any_has_time_field && !last_has_time_field;
        Ok(Some(Self { path: path.into(), snapshots, timeline, servers, was_downgraded }))
    }

    /// Consul's log is the likeliest to have no request that shows its product.
    pub fn product(&self) -> AnyProduct {
        self.servers.product.unwrap_or(AnyProduct::Consul)
    }

    pub fn require_known_product(&self) -> Result<()> {
        if self.servers.is_of_unknown_program() && self.snapshots.listed.is_empty() {
            let (path, products) = (self.path.display(), all_of(AnyProduct::ALL));
            return Err(Error::unsupported(format!("the raft log in {path} is of none of {products}")));
        }
        Ok(())
    }

    pub fn log(&self) -> Option<&Log> {
        self.timeline.logs.first()
    }

    /// The faults of the log that a server does not get past.
    pub fn damage(&self) -> impl Iterator<Item = &Fault> {
        self.log().into_iter().flat_map(|log| &log.condition.faults).filter(|fault| !fault.is_survivable())
    }

    /// The folder with the log and the snapshots. `None` if there are only snapshots, in some other folder.
    pub fn raft_folder(&self) -> Option<PathBuf> {
        if let Some(log) = self.log() {
            return Some(log.store.raft_folder());
        }
        let snapshots = directory::parent(&self.snapshots.listed.first()?.folder);
        let is_a_servers = fs::canonicalize(&snapshots).ok()?.ends_with(directory::SNAPSHOTS);
        is_a_servers.then(|| directory::parent(&snapshots))
    }

    /// The newest version that the log shows.
    pub fn newest_version(&self) -> Option<Release> {
        self.servers.newest_by_term(u64::MAX)
    }

    /// The version that a server here will presumably start with. `None` if the log does not show it.
    pub fn version(&self, of_snapshot: Option<Release>) -> Option<Release> {
        let is_enterprise = self.servers.are_enterprise;
        let release = if self.was_downgraded {
            self.version_after_downgrade(of_snapshot)
        } else {
            self.newest_version().or(of_snapshot.filter(|_| is_enterprise))?
        };
        Some(Release { enterprise: release.enterprise || is_enterprise, ..release })
    }

    /// The last old version that ran here, or else the newest that knows no times.
    fn version_after_downgrade(&self, of_snapshot: Option<Release>) -> Release {
        let logged = self.servers.agents.iter().rev().filter_map(|(_, agent)| agent.release);
        let old = logged.chain(of_snapshot).find(|release| !HAS_LOG_TIMES.contains(&release.version));
        let Version(major, minor, _) = HAS_LOG_TIMES.start;
        old.unwrap_or(Release { version: Version(major, minor - 1, 0), enterprise: false })
    }

    /// The log's last change of membership, unless a snapshot's `meta` has that or a later one.
    pub fn membership_after(&self, meta: Option<&Meta>) -> Option<&Membership> {
        let last = self.timeline.memberships().next_back()?;
        meta.is_none_or(|meta| last.index > meta.configuration_index).then_some(last)
    }

    /// The newest membership that the log or a snapshot has.
    pub fn newest_servers(&self) -> Option<&[Server]> {
        let meta = self.snapshots.listed.first().map(|snapshot| &snapshot.meta);
        self.membership_after(meta).map(|change| &change.servers[..]).or(meta.map(Meta::servers))
    }

    /// The first chunk of a large write after a snapshot's index.
    pub fn first_chunk_after(&self, index: u64) -> Option<u64> {
        self.timeline.after(index).find(|slot| slot.is_chunk).map(|slot| slot.index)
    }

    /// The first entries after the index `after` and up to `last` on which a server panics, each with why.
    pub fn fatal_entries(&self, after: u64, last: u64, target: Release) -> Result<Vec<(u64, String)>> {
        /// A recovery names any further ones itself.
        const MAX_FOUND: usize = 100;
        let mut found = Vec::new();
        self.timeline.read(after, last, &mut |write| {
            if write.entry.is_command()
                && write.wholeness == Wholeness::Whole
                && let Some(fault) = self.product().command_fault(&write.entry.data, target)
            {
                found.push((write.entry.index, fault));
            }
            if found.len() < MAX_FOUND { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(found)
    }

    /// Whether the server will rewrite its membership at the next start. It needs both files for that.
    pub fn has_peers_json(&self) -> bool {
        let has_both = |raft: PathBuf| raft.join("peers.json").exists() && raft.join("peers.info").exists();
        self.raft_folder().is_some_and(has_both)
    }

    /// The server's own ID.
    pub fn node_id(&self) -> Result<String> {
        let data_dir = self.raft_folder().map_or_else(|| self.path.clone(), |raft| directory::parent(&raft));
        let path = data_dir.join(NODE_ID);
        let bytes = fs::read(&path).map_err(directory::cannot("read", &path))?;
        Ok(io::read_to_string(as_text(&bytes[..])).map_err(Error::on("read", &path))?.trim().to_owned())
    }
}
