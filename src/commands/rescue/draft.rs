//! Builds a server's new raft folder, with the owners and modes of its old one.

use std::{
    fs,
    fs::File,
    io,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::{log_fate::LogFate, state::NewState, volume::REPLACED};
use crate::{
    base::{
        error::{Error, Result},
        units::bytes,
    },
    commands::log::data_dir::DataDir,
    format::{
        archive::{
            directory,
            meta::{Configuration, Meta},
        },
        raftlog::{
            Backend,
            excerpt::{LogExcerpt, SEGMENT_BYTES},
        },
    },
};

/// Room for the small files, and for a server's first writes.
const SPARE_BYTES: u64 = 4 << 20;

pub(super) struct RaftDraft<'a> {
    pub directory: &'a DataDir,
    pub state: &'a NewState,
    pub fate: &'a LogFate,
}

#[cfg(unix)]
fn free_bytes(folder: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(folder)?;
    Ok(disk.f_bavail.saturating_mul(disk.f_frsize))
}

#[cfg(not(unix))]
fn free_bytes(_: &Path) -> io::Result<u64> {
    Ok(u64::MAX)
}

/// Gives `new` the owner and the mode of `old`.
pub(super) fn make_like(new: &Path, old: &Path) -> io::Result<()> {
    let old = fs::metadata(old)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        chown(new, Some(old.uid()), Some(old.gid()))?;
    }
    fs::set_permissions(new, old.permissions())
}

impl RaftDraft<'_> {
    pub fn require_room(&self, home: &Path) -> Result<()> {
        let is_wal = self.directory.log().is_some_and(|log| log.store.backend == Backend::Wal);
        // BoltDB's pages are at least half full.
        let log = 2 * self.fate.kept.map_or(0, |kept| self.directory.timeline.bytes_of(kept));
        let needed = self.state.bytes + log.max(if is_wal { SEGMENT_BYTES } else { 0 }) + SPARE_BYTES;
        let free = free_bytes(home).map_err(Error::on("find the free space of", home))?;
        if free >= needed {
            return Ok(());
        }
        let message =
            format!("{} has {} free, and the rescue needs {}", home.display(), bytes(free), bytes(needed));
        Err(Error::invalid(message)
            .hint("Nothing was changed. Enlarge the volume, or move an older snapshot off it."))
    }

    /// The state's metadata. If later entries are dropped, it takes over the membership that they had made.
    fn meta(&self) -> Meta {
        let NewState { meta, bytes, crc, .. } = self.state;
        let mut meta = Meta { fits_up_to: None, ..meta.moved_to(meta.index, meta.time()) };
        if let Some(servers) = self.directory.newest_servers().filter(|_| self.fate.loss.is_some()) {
            meta.configuration = Configuration { servers: Some(servers.into()) };
        }
        meta.for_directory(*bytes, *crc)
    }

    fn write_snapshot(&self, raft: &Path) -> Result<()> {
        let meta = self.meta();
        let folder = raft.join("snapshots").join(&meta.id);
        let failed = Error::on("write", &folder);
        fs::create_dir_all(&folder).map_err(&failed)?;
        let file = directory::write_meta(&folder, &meta).and_then(File::create_new).map_err(&failed)?;
        let mut out = BufWriter::with_capacity(256 << 10, file);
        self.state.stream(&mut |bytes| out.write_all(bytes).map_err(&failed))?;
        out.flush().map_err(&failed)
    }

    /// Copies the files that are no part of the state, such as `peers.info`.
    fn copy_the_rest(old: &Path, new: &Path) -> io::Result<()> {
        let is_copied = |entry: &walkdir::DirEntry| {
            entry.depth() > 1 || !REPLACED.iter().any(|part| entry.file_name() == *part)
        };
        for entry in WalkDir::new(old).min_depth(1).into_iter().filter_entry(is_copied) {
            let entry = entry?;
            let copy = new.join(entry.path().strip_prefix(old).unwrap_or(entry.path()));
            if entry.file_type().is_dir() { fs::create_dir(copy)? } else { _ = fs::copy(entry.path(), copy)? }
        }
        Ok(())
    }

    /// The old file or folder whose owner and mode a new one takes: its namesake, or else one of its kind.
    fn model_for(&self, below: &Path, is_folder: bool, old: &Path) -> PathBuf {
        let snapshot = self.directory.snapshots.listed.first().map(|snapshot| &snapshot.folder);
        let of_snapshot = snapshot.filter(|_| below.starts_with("snapshots")).map(|folder| {
            if is_folder { folder.clone() } else { folder.join(below.file_name().unwrap_or_default()) }
        });
        let files = [old.join("raft.db"), old.join("wal/wal-meta.db"), old.join("peers.info")];
        let candidates =
            [old.join(below)].into_iter().chain(of_snapshot).chain(files.into_iter().filter(|_| !is_folder));
        candidates.into_iter().find(|path| path.exists()).unwrap_or(old.into())
    }

    /// Gives everything its owner and mode, and waits until it is on the disk.
    fn settle(&self, old: &Path, new: &Path) -> io::Result<()> {
        for entry in WalkDir::new(new).contents_first(true) {
            let entry = entry?;
            let (path, is_folder) = (entry.path(), entry.file_type().is_dir());
            make_like(path, &self.model_for(path.strip_prefix(new).unwrap_or(path), is_folder, old))?;
            // Not every system can sync a folder.
            File::open(path)
                .and_then(|file| file.sync_all())
                .or_else(|error| if is_folder { Ok(()) } else { Err(error) })?;
        }
        Ok(())
    }

    fn read_back(&self, new: &Path) -> Result<()> {
        let written = DataDir::read(new)?;
        let snapshot = written.as_ref().and_then(|written| written.snapshots.listed.first());
        let has_log = written.as_ref().is_some_and(|written| {
            written.timeline.span() == self.fate.kept && written.damage().next().is_none()
        });
        if has_log && snapshot.map(|snapshot| snapshot.has_sound_state()).transpose()? == Some(true) {
            return Ok(());
        }
        Err(Error::invalid(format!("{} did not read back as it was written", new.display())))
    }

    /// Builds the folder `new`, which exists and is empty, to stand in for the folder `old`.
    pub fn write(&self, old: &Path, new: &Path) -> Result<()> {
        let failed = Error::on("write", new);
        self.write_snapshot(new)?;
        let snapshot = self.state.meta.position();
        LogExcerpt { timeline: &self.directory.timeline, kept: self.fate.kept, snapshot }.write(new)?;
        Self::copy_the_rest(old, new).map_err(&failed)?;
        File::create(new.join(self.state.mark())).map_err(&failed)?;
        self.read_back(new)?;
        self.settle(old, new)
            .map_err(|error| failed(error).hint("Run this as the server's own user, or as root."))
    }
}
