//! A copy of a state in the form that a server takes, in a folder that is sure to be removed.

use std::{
    fs,
    fs::File,
    io,
    io::Write,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::run::Mode;
use crate::{
    base::{
        error::{Error, Result},
        interrupt,
        interrupt::DraftRemoval,
    },
    format::archive::{
        digests::{Digests, Sums},
        directory,
        meta::{Configuration, Meta, Server},
        writer::ArchiveWriter,
    },
    product::conventions::ServerSetup,
};

/// A private temporary folder.
pub(crate) struct Scratch {
    folder: TempDir,
    _removal: DraftRemoval,
}

pub(crate) fn failed(error: io::Error) -> Error {
    Error::io("write a copy of the state", &error)
        .hint("Set TMPDIR to a folder with room for twice the state.")
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let (folder, removal) =
            interrupt::private_folder(&std::env::temp_dir(), "snaptool-", "").map_err(failed)?;
        Ok(Self { folder, _removal: removal })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

enum StagedForm {
    Bare(io::BufWriter<File>, Box<Digests>),
    Archive(Box<ArchiveWriter>),
}

pub(crate) struct Stager {
    scratch: Scratch,
    form: StagedForm,
}

pub(crate) struct Staged {
    pub(super) mode: Mode,
    scratch: Scratch,
    meta: Meta,
}

const FILE: &str = "snapshot";

impl Stager {
    pub fn new(mode: Mode) -> Result<Self> {
        let scratch = Scratch::new()?;
        let form = match mode {
            Mode::Boot => {
                let file = File::create(scratch.path().join(FILE)).map_err(failed)?;
                StagedForm::Bare(io::BufWriter::new(file), Box::new(Digests::new(Sums::CRC)))
            }
            Mode::Put => StagedForm::Archive(Box::new(ArchiveWriter::new(scratch.path()).map_err(failed)?)),
        };
        Ok(Self { scratch, form })
    }

    /// Appends to the state.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.form {
            StagedForm::Bare(file, digests) => file.write_all(bytes).map(|()| digests.update(bytes)),
            StagedForm::Archive(writer) => writer.write(bytes),
        }
        .map_err(failed)
    }

    /// Nothing of the snapshot's own metadata is kept but its index: it names real servers.
    pub fn finish(self, index: u64) -> Result<Staged> {
        let meta = Meta::new(index.max(1));
        let scratch = self.scratch;
        match self.form {
            StagedForm::Bare(mut file, digests) => {
                file.flush().map_err(failed)?;
                Ok(Staged {
                    mode: Mode::Boot,
                    scratch,
                    meta: meta.for_directory(digests.length, digests.crc()),
                })
            }
            StagedForm::Archive(writer) => {
                let file = File::create(scratch.path().join(FILE)).map_err(failed)?;
                writer.finish(&meta, file).map_err(failed)?;
                Ok(Staged { mode: Mode::Put, scratch, meta })
            }
        }
    }
}

impl Staged {
    pub fn file(&self) -> PathBuf {
        self.scratch.path().join(FILE)
    }

    /// Puts the state in a server's raft folder, and returns the snapshot's own folder. The server is a
    /// non-voter in it, so it loads the state and changes nothing.
    pub(crate) fn install(&self, raft_folder: &Path, raft_address: &str) -> Result<PathBuf> {
        let server = Server {
            suffrage: Server::NON_VOTER,
            id: ServerSetup::NODE_ID.into(),
            address: raft_address.into(),
        };
        let meta = Meta {
            configuration: Configuration { servers: Some(vec![server]) },
            configuration_index: 1,
            ..self.meta.clone()
        };
        let folder = raft_folder.join("snapshots").join(&meta.id);
        let state = fs::create_dir_all(&folder)
            .and_then(|()| directory::write_meta(&folder, &meta))
            .map_err(failed)?;
        if fs::hard_link(self.file(), &state).is_err() {
            fs::copy(self.file(), &state).map_err(failed)?;
        }
        Ok(folder)
    }
}
