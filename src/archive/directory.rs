//! Finds the state in a raft snapshot directory or a server's data directory.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::{MAX_SMALL_FILE, META, SEALED, STATE, SUMS, integrity::Claims, meta::Meta, source::SourceNote};
use crate::{
    error::{Error, Result},
    hint::InputHint,
};

/// Where a server keeps its snapshots, below its data directory.
pub(crate) const SNAPSHOTS: &str = "raft/snapshots";

/// Where snapshot directories lie below a folder that a user may name. Nomad adds `server/`.
const SNAPSHOT_FOLDERS: [&str; 3] = [SNAPSHOTS, "server/raft/snapshots", "snapshots"];

pub(crate) fn is_unfinished(folder: &Path) -> bool {
    folder.extension().is_some_and(|extension| extension == "tmp")
}

pub(crate) fn holds_state(folder: &Path) -> bool {
    folder.join(STATE).exists()
}

/// The folder of snapshot directories, if `folder` is a data directory or a part of one. Else itself.
pub(crate) fn snapshots_below(folder: &Path) -> PathBuf {
    SNAPSHOT_FOLDERS
        .iter()
        .map(|below| folder.join(below))
        .find(|below| below.is_dir())
        .unwrap_or_else(|| folder.into())
}

/// Sorted by name.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: io::Result<Vec<PathBuf>> =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries = entries.map_err(Error::on("list", folder))?;
    entries.sort();
    Ok(entries)
}

/// The `state.bin` in `folder`, or that of the snapshot which a server would try first, and the other
/// snapshot directories in the order in which it would. What was chosen or passed over goes to `notes`.
pub(super) fn find_state(folder: &Path, notes: &mut Vec<SourceNote>) -> Result<(PathBuf, Vec<PathBuf>)> {
    if holds_state(folder) {
        return Ok((folder.join(STATE), Vec::new()));
    }
    let entries = list(&snapshots_below(folder))?;
    let mut found = Vec::new();
    for path in entries.into_iter().filter(|path| holds_state(path)) {
        if is_unfinished(&path) {
            notes.push(SourceNote::Unfinished(path));
            continue;
        }
        match read_small(&path.join(META))?.and_then(|bytes| serde_json::from_slice::<Meta>(&bytes).ok()) {
            Some(meta) => found.push((meta.term, meta.index, meta.id, path)),
            None => notes.push(SourceNote::UnreadableMeta(path)),
        }
    }
    let count = found.len();
    found.sort();
    let Some((.., newest)) = found.pop() else {
        let mut error = Error::invalid(format!("no snapshot in {}", folder.display()));
        if !notes.is_empty() {
            let lines: Vec<String> = notes.iter().map(ToString::to_string).collect();
            error = error.hint(lines.join("\n"));
        }
        return Err(error.suggest(InputHint::SaveSnapshot));
    };
    notes.push(SourceNote::Newest { folder: newest.clone(), count });
    Ok((newest.join(STATE), found.into_iter().rev().map(|(.., path)| path).collect()))
}

/// The claims in the files beside `state`, if it is called `state.bin`.
pub(super) fn claims_beside(state: &Path) -> Result<Claims> {
    if !state.file_name().is_some_and(|name| name.eq_ignore_ascii_case(STATE)) {
        return Ok(Claims::default());
    }
    let folder = fs::canonicalize(state).ok().and_then(|path| {
        let folder = path.parent()?;
        let is_raft = folder.parent()?.ends_with(SNAPSHOTS);
        is_raft.then(|| folder.file_name().map(|name| name.to_string_lossy().into_owned()))?
    });
    let beside = |name: &str| read_small(&state.with_file_name(name));
    Ok(Claims { meta: beside(META)?, sums: beside(SUMS)?, sealed: beside(SEALED)?, raft_folder: folder })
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
        Err(error) => Err(Error::on("read", path)(error)),
    }
}
