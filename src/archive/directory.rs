//! Finds the state in a raft snapshot directory or a server's data directory.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::{MAX_SMALL_FILE, META, STATE, SUMS, integrity::Claims, meta::Meta};
use crate::error::{Error, Result};

/// Where a server keeps its snapshots, below its data directory.
pub(crate) const SNAPSHOTS: &str = "raft/snapshots";

/// Where snapshot directories lie below a folder that a user may name. Nomad adds `server/`.
const SNAPSHOT_FOLDERS: [&str; 4] = [SNAPSHOTS, "server/raft/snapshots", "snapshots", ""];

/// The `state.bin` in `folder`, or that of the snapshot which a server would try first. What was
/// chosen or passed over goes to `notes`.
pub(super) fn find_state(folder: &Path, notes: &mut Vec<String>) -> Result<PathBuf> {
    if folder.join(STATE).exists() {
        return Ok(folder.join(STATE));
    }
    let parent = SNAPSHOT_FOLDERS.iter().map(|below| folder.join(below)).find(|parent| parent.is_dir());
    let parent = parent.as_deref().unwrap_or(folder);
    let mut entries: Vec<PathBuf> = fs::read_dir(parent)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
        .map_err(Error::on("list", parent))?;
    entries.sort();
    let mut found = Vec::new();
    for path in entries.into_iter().filter(|path| path.join(STATE).exists()) {
        if path.extension().is_some_and(|extension| extension == "tmp") {
            notes.push(format!("Passed over {}: the server had not finished writing it.", path.display()));
            continue;
        }
        match read_small(&path.join(META))?.and_then(|bytes| serde_json::from_slice::<Meta>(&bytes).ok()) {
            Some(meta) => found.push((meta.term, meta.index, meta.id, path)),
            None => notes.push(format!(
                "Passed over {}, as a server would: its {META} is unreadable.",
                path.display()
            )),
        }
    }
    let count = found.len();
    let Some((.., newest)) = found.into_iter().max() else {
        let advice = "Name a snapshot file, a directory that holds state.bin, or a server's data directory. \
                      A young server has no snapshot on disk until `consul snapshot save` is run.";
        notes.push(advice.into());
        return Err(Error::invalid(format!("no snapshot in {}", folder.display())).hint(notes.join("\n")));
    };
    notes.push(format!(
        "Read {}, the newest of {count} there. Later writes are only in the raft log.",
        newest.display()
    ));
    Ok(newest.join(STATE))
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
    Ok(Claims { meta: beside(META)?, sums: beside(SUMS)?, raft_folder: folder })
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
