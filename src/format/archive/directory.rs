//! Finds the state in a raft snapshot directory or a server's data directory.

use std::{
    cmp::Reverse,
    fs,
    fs::{File, Metadata},
    io,
    io::Read,
    path::{Path, PathBuf},
};

use super::{
    MAX_SMALL_FILE, META, SEALED, STATE, SUMS,
    digests::{Digests, Sums, crc_text},
    integrity::Claims,
    meta::Meta,
    source::SourceNote,
};
use crate::base::{
    error::{Error, Result},
    hint::Hint,
};

/// Where a server keeps its snapshots, below its data directory.
pub(crate) const SNAPSHOTS: &str = "raft/snapshots";

/// Where snapshot directories lie below a folder that a user may name.
const SNAPSHOT_FOLDERS: [&str; 3] = [SNAPSHOTS, "server/raft/snapshots", "snapshots"];

/// A server tries this many of its snapshots, newest first.
pub(crate) const TRIED_BY_SERVER: usize = 2;

/// Returns a function for `map_err`, about a part of a data directory.
pub(crate) fn cannot<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |cause| {
        if cause.kind() != io::ErrorKind::PermissionDenied {
            return Error::on(verb, path)(cause);
        }
        Error::on(verb, path)(io::ErrorKind::PermissionDenied.into())
            .hint("Run this as a user who may read it, such as the server's own.")
    }
}

/// A path's metadata. It is `None` only if the path is sure not to exist.
fn look_up(path: &Path) -> Result<Option<Metadata>> {
    match fs::metadata(path) {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(cannot("read", path)(error)),
    }
}

pub(crate) fn is_folder(path: &Path) -> Result<bool> {
    Ok(look_up(path)?.is_some_and(|metadata| metadata.is_dir()))
}

pub(crate) fn is_file(path: &Path) -> Result<bool> {
    Ok(look_up(path)?.is_some_and(|metadata| metadata.is_file()))
}

/// The folder that holds `path`, spelled as near to `path` as can be.
pub(crate) fn parent(path: &Path) -> PathBuf {
    match path.parent().filter(|_| path.file_name().is_some()) {
        Some(parent) if parent.as_os_str().is_empty() => ".".into(),
        Some(parent) => parent.into(),
        None => path.join(".."),
    }
}

pub(crate) fn holds_state(folder: &Path) -> bool {
    folder.join(STATE).exists()
}

/// The entries of a folder, sorted by name.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: io::Result<Vec<PathBuf>> =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries = entries.map_err(cannot("list", folder))?;
    entries.sort();
    Ok(entries)
}

pub(crate) fn is_unfinished(folder: &Path) -> bool {
    folder.extension().is_some_and(|extension| extension == "tmp")
}

/// The folder of snapshot directories, if `folder` is a data directory or a part of one. Else itself.
pub(crate) fn snapshots_below(folder: &Path) -> PathBuf {
    find_snapshots_folder(folder).unwrap_or_else(|_| folder.into())
}

fn find_snapshots_folder(folder: &Path) -> Result<PathBuf> {
    for below in SNAPSHOT_FOLDERS {
        if is_folder(&folder.join(below))? {
            return Ok(folder.join(below));
        }
    }
    Ok(folder.into())
}

/// A snapshot directory whose `meta.json` can be read.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub folder: PathBuf,
    pub meta: Meta,
}

impl Snapshot {
    /// The check that a server makes before it loads a state. Without a CRC to check, it passes.
    pub fn has_sound_state(&self) -> Result<bool> {
        let path = self.folder.join(STATE);
        if look_up(&path)?.is_none() {
            return Ok(false);
        }
        let Some(claimed) = &self.meta.crc else { return Ok(true) };
        let mut file = File::open(&path).map_err(cannot("open", &path))?;
        let mut digests = Digests::new(Sums::CRC);
        let mut buffer = vec![0; 128 << 10];
        loop {
            match file.read(&mut buffer) {
                Ok(0) => return Ok(*claimed == crc_text(digests.crc())),
                Ok(count) => digests.update(&buffer[..count]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(_) => return Ok(false),
            }
        }
    }
}

/// The index in the name of a snapshot directory, which is `<term>-<index>-<time>`.
pub(crate) fn index_in_name(folder: &Path) -> Option<u64> {
    folder.file_name()?.to_str()?.split('-').nth(1)?.parse().ok()
}

/// The snapshot directories of one server.
#[derive(Default)]
pub(crate) struct Snapshots {
    /// The snapshots, in the order in which a server would try them.
    pub listed: Vec<Snapshot>,
    pub unfinished: Vec<PathBuf>,
    /// The folders that have a state, but no readable `meta.json`.
    pub unlisted: Vec<PathBuf>,
}

impl Snapshots {
    /// `folder` is a data directory or a part of one.
    pub fn below(folder: &Path) -> Result<Self> {
        let parent = find_snapshots_folder(folder)?;
        let is_for_snapshots = parent != folder || folder.ends_with("snapshots");
        let mut found = Self::default();
        for folder in list(&parent)? {
            if !is_folder(&folder)? {
                continue;
            }
            let has_state = look_up(&folder.join(STATE))?.is_some();
            if !has_state && !is_for_snapshots {
                continue;
            }
            if is_unfinished(&folder) {
                found.unfinished.push(folder);
                continue;
            }
            match read_small(&folder.join(META))?.and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
                Some(meta) => found.listed.push(Snapshot { folder, meta }),
                None => found.unlisted.push(folder),
            }
        }
        found.listed.sort_by_key(|Snapshot { meta, .. }| Reverse((meta.term, meta.index, meta.id.clone())));
        Ok(found)
    }

    /// The highest index that any of them claims, be it sound or not. The cluster had committed that.
    pub fn highest_index(&self) -> u64 {
        let named = self.unlisted.iter().filter_map(|folder| index_in_name(folder));
        self.listed.iter().map(|snapshot| snapshot.meta.index).chain(named).max().unwrap_or(0)
    }

    /// The place of the one that a server would load. If it would load none, the first that has a state.
    fn choose(&self) -> Result<Option<usize>> {
        if self.listed.len() > 1 {
            for (place, snapshot) in self.listed.iter().enumerate().take(TRIED_BY_SERVER) {
                if snapshot.has_sound_state()? {
                    return Ok(Some(place));
                }
            }
        }
        Ok(self.listed.iter().position(|snapshot| holds_state(&snapshot.folder)))
    }
}

/// What a folder that the user named stands for.
#[derive(Default)]
pub(super) struct FoundState {
    pub state: PathBuf,
    /// The older snapshot directories, newest first.
    pub siblings: Vec<PathBuf>,
    pub notes: Vec<SourceNote>,
}

/// The `state.bin` in `folder`, or that of the snapshot which a server would load.
pub(super) fn find_state(folder: &Path) -> Result<FoundState> {
    if look_up(&folder.join(STATE))?.is_some() {
        return Ok(FoundState { state: folder.join(STATE), ..FoundState::default() });
    }
    let snapshots = Snapshots::below(folder)?;
    let mut notes: Vec<SourceNote> = Vec::new();
    notes.extend(snapshots.unfinished.iter().cloned().map(SourceNote::Unfinished));
    notes.extend(snapshots.unlisted.iter().cloned().map(SourceNote::UnreadableMeta));
    let place = snapshots.choose()?;
    for damaged in &snapshots.listed[..place.unwrap_or(snapshots.listed.len())] {
        notes.push(SourceNote::DamagedState(damaged.folder.clone()));
    }
    let Some(place) = place else {
        let mut error = Error::invalid(format!("no snapshot in {}", folder.display()));
        if !notes.is_empty() {
            let lines: Vec<String> = notes.iter().map(ToString::to_string).collect();
            error = error.hint(lines.join("\n"));
        }
        return Err(error.suggest(Hint::SaveSnapshot));
    };
    let chosen = snapshots.listed[place].folder.clone();
    let state = chosen.join(STATE);
    notes.push(match place {
        0 => SourceNote::Newest { folder: chosen, count: snapshots.listed.len() },
        _ => SourceNote::FellBack(chosen),
    });
    let older = snapshots.listed.into_iter().skip(place + 1).map(|snapshot| snapshot.folder);
    Ok(FoundState { state, siblings: older.filter(|folder| holds_state(folder)).collect(), notes })
}

/// The claims in the files beside `state`, if it is called `state.bin`.
pub(super) fn claims_beside(state: &Path) -> Result<Claims> {
    if !state.file_name().is_some_and(|name| name.eq_ignore_ascii_case(STATE)) {
        return Ok(Claims::default());
    }
    let beside = |name: &str| read_small(&state.with_file_name(name));
    Ok(Claims {
        meta: beside(META)?,
        sums: beside(SUMS)?,
        sealed: beside(SEALED)?,
        raft_folder: name_among_snapshots(state),
        packed_at: None,
    })
}

/// The name of the state's folder, if that lies in a server's `raft/snapshots`.
fn name_among_snapshots(state: &Path) -> Option<String> {
    let state = fs::canonicalize(state).ok()?;
    let folder = state.parent()?;
    if !folder.parent()?.ends_with(SNAPSHOTS) {
        return None;
    }
    Some(folder.file_name()?.to_string_lossy().into_owned())
}

/// Writes a snapshot directory's `meta.json`, and returns where its state belongs.
pub(crate) fn write_meta(folder: &Path, meta: &Meta) -> io::Result<PathBuf> {
    fs::write(folder.join(META), meta.to_bytes()?).map(|()| folder.join(STATE))
}

fn read_small(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match File::open(path).and_then(|file| file.take(MAX_SMALL_FILE).read_to_end(&mut bytes)) {
        Ok(_) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(cannot("read", path)(error)),
    }
}
