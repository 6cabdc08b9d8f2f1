//! A stopped server's data directory, and the places in it that a rescue uses.
//!
//! A rescue builds a new raft folder inside `before-rescue`, moves the old one in beside it, and then moves
//! the new one out. So the server's own folder changes only by two renames.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
};

use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
    },
    commands::log::data_dir::DataDir,
    format::archive::directory,
};

pub(super) const RAFT: &str = "raft";

/// The folder for what a rescue replaces. A later rescue adds a number to the name.
const ASIDE: &str = "before-rescue";

/// Where a raft folder lies in the [`ASIDE`] while it is built, and while a rollback removes it.
pub(super) const DRAFT: &str = "new-raft";
pub(super) const DISCARDED: &str = "discarded-raft";

/// The files in a raft folder that a running server holds a lock on.
const LOCKED: [&str; 2] = ["raft.db", "wal/wal-meta.db"];

/// The parts of a raft folder that a rescue writes anew. It copies the others.
pub(super) const REPLACED: [&str; 3] = ["raft.db", "wal", "snapshots"];

pub(crate) struct Volume {
    /// The directory, as the user named it.
    pub named: PathBuf,
    /// The folder that holds the raft folder.
    pub home: PathBuf,
}

/// `name`, and then `name.2`, `name.3` and so on, in a folder.
pub(super) fn numbered(folder: &Path, name: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let first = folder.join(name);
    (1..)
        .map(move |number| if number == 1 { first.clone() } else { first.with_extension(number.to_string()) })
}

pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// The number in the name of a folder that a rescue has set aside.
fn aside_number(path: &Path) -> Option<u64> {
    match path.file_name()?.to_str()?.strip_prefix(ASIDE)? {
        "" => Some(1),
        suffix => suffix.strip_prefix('.')?.parse().ok(),
    }
}

impl Volume {
    pub fn find_all(named: &[PathBuf]) -> Result<Vec<Self>> {
        let volumes: Vec<Self> = named.iter().map(|named| Self::find(named)).collect::<Result<_>>()?;
        for (place, volume) in volumes.iter().enumerate() {
            if volumes[..place]
                .iter()
                .any(|other| same_file::is_same_file(&other.home, &volume.home).unwrap_or(false))
            {
                return Err(Error::invalid(format!("{} is named twice", volume.named.display())));
            }
        }
        Ok(volumes)
    }

    fn find(named: &Path) -> Result<Self> {
        let entries = directory::list(named)?;
        let is_home = |folder: &Path| [RAFT, ASIDE, "node-id"].iter().any(|part| exists(&folder.join(part)));
        let is_blank = entries.iter().all(|entry| entry.ends_with("lost+found"));
        let home = match [named.into(), named.join("server")].into_iter().find(|folder| is_home(folder)) {
            Some(home) => home,
            None if is_blank => named.into(),
            None if named.ends_with(RAFT) => directory::parent(named),
            None => {
                let message = format!("{} is no server's data directory", named.display());
                return Err(
                    Error::invalid(message).hint("Name the folder that the server has as its data_dir.")
                );
            }
        };
        let volume = Self { named: named.into(), home };
        volume.require_stopped()?;
        Ok(volume)
    }

    pub fn raft(&self) -> PathBuf {
        self.home.join(RAFT)
    }

    /// The lock is let go at once. A server that waited for it would go on with the old file after the
    /// rescue.
    pub fn require_stopped(&self) -> Result<()> {
        for file in LOCKED.iter().filter_map(|name| File::open(self.raft().join(name)).ok()) {
            if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
                let message = format!("a server is running on {}", self.named.display());
                return Err(Error::invalid(message).suggest(Hint::StopServer));
            }
        }
        Ok(())
    }

    /// A new raft folder would move what these links lead to onto another disk.
    pub fn require_no_links(&self) -> Result<()> {
        let raft = self.raft();
        match REPLACED.iter().map(|part| raft.join(part)).chain([raft.clone()]).find(|path| path.is_symlink())
        {
            Some(link) => {
                Err(Error::invalid(format!("{} is a link, and a rescue replaces it whole", link.display()))
                    .hint("Nothing was changed. Put what it leads to in its place first."))
            }
            None => Ok(()),
        }
    }

    /// What the latest rescue has set aside.
    pub fn last_aside(&self) -> Result<Option<PathBuf>> {
        let asides = directory::list(&self.home)?.into_iter().filter(|path| aside_number(path).is_some());
        Ok(asides.max_by_key(|path| aside_number(path)))
    }

    pub fn next_aside(&self) -> Result<PathBuf> {
        Ok(match self.last_aside()?.as_deref().and_then(aside_number) {
            Some(last) => self.home.join(format!("{ASIDE}.{}", last.saturating_add(1))),
            None => self.home.join(ASIDE),
        })
    }

    /// Whether a rescue or a rollback was stopped halfway.
    pub fn is_unfinished(&self) -> Result<bool> {
        let Some(aside) = self.last_aside()? else { return Ok(false) };
        Ok(exists(&aside.join(DRAFT))
            || exists(&aside.join(DISCARDED))
            || directory::list(&aside)?.is_empty())
    }

    /// The server's snapshots and log, or `None` if it has neither.
    pub fn read(&self) -> Result<Option<DataDir>> {
        DataDir::read(&self.raft())
    }
}

/// Renames a file or folder, and waits until that is on the disk.
pub(super) fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).map_err(Error::on("move", from))?;
    for folder in [to, from].map(directory::parent) {
        // Not every system can sync a folder.
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
    }
    Ok(())
}
