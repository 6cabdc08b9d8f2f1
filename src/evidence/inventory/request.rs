//! Which inventories to read, and the opening of their files.

use std::{
    fs,
    fs::File,
    io,
    io::{BufRead, BufReader, IsTerminal, Read},
    path::{Path, PathBuf},
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;

use super::{Covers, Inventories, Inventory, InventoryKind, read, snapshot};
use crate::{
    base::error::{Error, Result},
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
    /// Only a plain list of names needs one.
    pub kind: Option<InventoryKind>,
    /// The host whose containers it lists.
    pub host: Option<String>,
    /// `-` is standard input.
    pub path: PathBuf,
}

impl InventoryRequest {
    pub fn read(&self) -> Result<Inventories> {
        let mut all = Vec::new();
        for file in &self.files {
            all.push(file.read(self.namespace.as_deref())?);
        }
        Ok(Inventories { all, covers: self.covers })
    }
}

impl InventoryFile {
    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    fn open(&self) -> Result<Box<dyn Read + Send>> {
        if !self.is_stdin() {
            return Ok(Box::new(File::open(&self.path).map_err(Error::on("open", &self.path))?));
        }
        if io::stdin().is_terminal() {
            return Err(Error::invalid("- reads standard input, and nothing is piped to it"));
        }
        Ok(Box::new(io::stdin()))
    }

    /// When the file was last written. A pipe has no such time.
    fn saved(&self) -> Option<Timestamp> {
        let metadata =
            fs::metadata(if self.is_stdin() { Path::new("/dev/stdin") } else { &self.path }).ok()?;
        if !metadata.is_file() {
            return None;
        }
        metadata.modified().ok()?.try_into().ok()
    }

    fn read(&self, namespace: Option<&str>) -> Result<Inventory> {
        if self.path.is_dir() {
            return snapshot::read(&Source::open(&self.path)?, self.kind);
        }
        let mut bytes = BufReader::new(self.open()?);
        if snapshot::starts_snapshot(bytes.fill_buf().map_err(Error::on("read", &self.path))?) {
            let mut source = Source::from_stream(Box::new(bytes));
            source.path.clone_from(&self.path);
            return snapshot::read(&source, self.kind);
        }
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut inventory = read::read(self, BufReader::new(text), namespace)?;
        inventory.saved = self.saved();
        Ok(inventory)
    }
}
