//! `rescue`: on the directories of real servers, and with a fault at every step.

mod directories;
mod faults;
mod replays;
mod sparing;

use std::{collections::BTreeMap, fs, os::unix::fs::MetadataExt, path::Path};

use crate::support::names_in;

/// A file's or folder's owner, group and mode, and a file's bytes.
type Content = ([u32; 3], Vec<u8>);

/// Everything below a folder, by its path.
fn contents(folder: &Path) -> BTreeMap<String, Content> {
    let mut found = BTreeMap::new();
    for name in names_in(folder) {
        let path = folder.join(&name);
        let metadata = path.metadata().unwrap();
        if path.is_dir() {
            found.extend(
                contents(&path).into_iter().map(|(below, content)| (format!("{name}/{below}"), content)),
            );
        }
        found.insert(
            name,
            ([metadata.uid(), metadata.gid(), metadata.mode()], fs::read(path).unwrap_or_default()),
        );
    }
    found
}
