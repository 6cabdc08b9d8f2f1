//! The root keys that a server keeps in files beside its raft folder, as it does before 1.9.

use std::{collections::BTreeSet, fs::File, io::BufReader, path::Path};

use serde::Deserialize;

use crate::{
    base::text::Text,
    format::archive::{directory, source::Source},
};

#[derive(Deserialize)]
struct KeyFile {
    #[serde(rename = "Meta")]
    meta: KeyName,
}

#[derive(Deserialize)]
struct KeyName {
    #[serde(rename = "KeyID")]
    id: Text,
}

fn key_in(path: &Path) -> Option<Text> {
    let is_key_file = path.as_os_str().as_encoded_bytes().ends_with(b".nks.json") && path.is_file();
    let file = File::open(is_key_file.then_some(path)?).ok()?;
    Some(serde_json::from_reader::<_, KeyFile>(BufReader::new(file)).ok()?.meta.id)
}

/// The IDs of the keys in the data directory that the user has named. A saved snapshot has none.
pub(super) fn keys_beside(source: &Source) -> BTreeSet<Text> {
    if !source.named.is_dir() {
        return BTreeSet::new();
    }
    // The state is in `raft/snapshots/ID/`.
    let state = source.path.canonicalize().unwrap_or_default();
    let files = state.ancestors().nth(4).and_then(|server| directory::list(&server.join("keystore")).ok());
    files.unwrap_or_default().iter().filter_map(|path| key_in(path)).collect()
}
