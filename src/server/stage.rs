//! A copy of a state in the form that a server takes, in a folder that is sure to be removed.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use tempfile::TempDir;

use super::{binary::NODE_ID, run::Mode};
use crate::{
    archive::{
        digests::{Digests, Sums},
        directory,
        meta::{Configuration, Meta, Server},
        writer::ArchiveWriter,
    },
    error::{Error, Result},
    interrupt::{self, Guard},
};

/// Waits for its input to end, which it does when we do, however we are killed.
const JANITOR: &str = r#"read _; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }"#;

/// A private temporary folder.
pub(crate) struct Scratch {
    folder: TempDir,
    janitor: Option<Child>,
    _guard: Guard,
}

fn failed(error: io::Error) -> Error {
    Error::io("write a copy of the state", &error)
        .hint("Set TMPDIR to a folder with room for twice the state.")
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let (folder, guard) =
            interrupt::private_folder(&std::env::temp_dir(), "snaptool-", "").map_err(failed)?;
        let mut janitor = Command::new("/bin/sh");
        janitor
            .args(["-c", JANITOR, "sh"])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut janitor, 0);
        // Without a shell, only SIGKILL leaves the folder behind.
        Ok(Self { folder, janitor: janitor.spawn().ok(), _guard: guard })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes its input.
        self.janitor.iter_mut().for_each(|janitor| drop(janitor.wait()));
    }
}

enum Form {
    Bare(io::BufWriter<File>, Box<Digests>),
    Archive(Box<ArchiveWriter>),
}

pub(crate) struct Stager {
    scratch: Scratch,
    form: Form,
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
            Mode::Boot => File::create(scratch.path().join(FILE))
                .map(|file| Form::Bare(io::BufWriter::new(file), Box::new(Digests::new(Sums::CRC)))),
            Mode::Put => ArchiveWriter::new(scratch.path()).map(|writer| Form::Archive(Box::new(writer))),
        };
        Ok(Self { scratch, form: form.map_err(failed)? })
    }

    /// Appends to the state.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        match &mut self.form {
            Form::Bare(file, digests) => file.write_all(bytes).map(|()| digests.update(bytes)),
            Form::Archive(writer) => writer.write(bytes),
        }
        .map_err(failed)
    }

    /// Nothing of the snapshot's own metadata is kept but its index: it names real servers.
    pub fn finish(self, index: u64) -> Result<Staged> {
        let meta = Meta::new(index.max(1));
        let (mode, meta) = match self.form {
            Form::Bare(mut file, digests) => {
                file.flush().map(|()| (Mode::Boot, meta.for_directory(digests.length, digests.crc())))
            }
            Form::Archive(writer) => File::create(self.scratch.path().join(FILE))
                .and_then(|file| writer.finish(&meta, file))
                .map(|()| (Mode::Put, meta)),
        }
        .map_err(failed)?;
        Ok(Staged { mode, scratch: self.scratch, meta })
    }
}

impl Staged {
    pub(super) fn file(&self) -> PathBuf {
        self.scratch.path().join(FILE)
    }

    /// Puts the state in a data directory, with the server as a non-voter: it loads it and changes nothing.
    pub(super) fn install(&self, data_dir: &Path, raft_port: u16) -> Result<()> {
        let server = Server {
            suffrage: Server::NON_VOTER,
            id: NODE_ID.into(),
            address: format!("127.0.0.1:{raft_port}"),
        };
        let meta = Meta {
            configuration: Configuration { servers: Some(vec![server]) },
            configuration_index: 1,
            ..self.meta.clone()
        };
        let folder = data_dir.join(directory::SNAPSHOTS).join(&meta.id);
        let state = fs::create_dir_all(&folder)
            .and_then(|()| directory::write_meta(&folder, &meta))
            .map_err(failed)?;
        fs::hard_link(self.file(), &state)
            .or_else(|_| fs::copy(self.file(), &state).map(drop))
            .map_err(failed)
    }
}
