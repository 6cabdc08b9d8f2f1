//! Which inventories to read, and the opening of their files.

use std::{
    fs,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{Covers, Inventories, Inventory, read};
use crate::{
    base::{
        error::{Error, Result},
        user_file::{as_text, is_stdin, open_bytes},
    },
    evidence::owner::InventoryKind,
    format::archive::source::Source,
};

#[derive(Clone, Debug, Default)]
pub(crate) struct InventoryRequest {
    pub files: Vec<InventoryFile>,
    /// The namespace of pods that are listed without one.
    pub namespace: Option<String>,
    pub covers: Covers,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct InventoryFile {
    /// The kind that the user named. Only a plain list of names needs one.
    pub kind: Option<InventoryKind>,
    /// The host whose containers it lists.
    pub host: Option<String>,
    /// `-` is standard input.
    pub path: PathBuf,
    /// What makes the list, if the path names a running cluster.
    pub fetch: Option<fn(&InventoryFile) -> Result<Inventory>>,
}

/// Makes an inventory of a scheduler's own snapshot. It is given the kind that the user has named.
pub(crate) type SnapshotReader = fn(&Source, Option<InventoryKind>) -> Result<Inventory>;

/// Whether a file that starts so is a snapshot in some container. No text does.
fn starts_snapshot(head: &[u8]) -> bool {
    matches!(head, [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x80 | 0x81, ..])
        || head.starts_with(b"meta.json\0")
}

impl InventoryRequest {
    pub fn read(&self, read_snapshot: SnapshotReader) -> Result<Inventories> {
        let mut all = Vec::new();
        for file in &self.files {
            all.push(file.read(self.namespace.as_deref(), read_snapshot)?.covering(self.covers));
        }
        Ok(Inventories { all })
    }
}

impl InventoryFile {
    /// When the file was last written. A pipe has no such time.
    fn saved(&self) -> Option<Timestamp> {
        let metadata =
            fs::metadata(if is_stdin(&self.path) { Path::new("/dev/stdin") } else { &self.path }).ok()?;
        if !metadata.is_file() {
            return None;
        }
        metadata.modified().ok()?.try_into().ok()
    }

    pub fn read_text(&self, bytes: impl Read, namespace: Option<&str>) -> Result<Inventory> {
        read::read(self, as_text(bytes), namespace)
    }

    fn read(&self, namespace: Option<&str>, read_snapshot: SnapshotReader) -> Result<Inventory> {
        if let Some(fetch) = self.fetch {
            return fetch(self);
        }
        if self.path.is_dir() {
            return read_snapshot(&Source::open(&self.path)?, self.kind);
        }
        let mut bytes = BufReader::new(open_bytes(&self.path)?);
        if starts_snapshot(bytes.fill_buf().map_err(Error::on("read", &self.path))?) {
            let mut source = Source::from_stream(Box::new(bytes));
            source.path.clone_from(&self.path);
            return read_snapshot(&source, self.kind);
        }
        let mut inventory = self.read_text(bytes, namespace)?;
        inventory.saved = self.saved();
        Ok(inventory)
    }
}
