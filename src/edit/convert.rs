//! Moves a state into another container. Its bytes never change.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{output::Destination, rewrite};
use crate::{
    analysis::verify::Verifier,
    archive::{
        directory,
        integrity::{Checksum, Container},
        members::Members,
        meta::Meta,
        source::Source,
        writer::ArchiveWriter,
    },
    consul::{
        entry::{FieldCheck, walk},
        versions::Release,
    },
    error::{Error, Result},
    finding::{Code, Finding},
    interrupt,
    scan::{
        framing::Product,
        pass::{Pass, Scanned},
        pipeline::Unmapped,
    },
    text::Text,
    units::shell_path,
};

const ZSTD_LEVEL: i32 = 6;
/// A skippable frame, which every zstd reader passes over. It comes last, so that the file starts
/// with zstd's usual magic, and names the version of this format.
const ZSTD_TRAILER: &[u8] = b"\x50\x2a\x4d\x18\x0e\0\0\0snaptool-zst 1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    /// What `consul snapshot restore` takes
    #[value(aliases = ["snap", "gzip"])]
    Archive,
    /// ID/meta.json and ID/state.bin, as a server keeps them in raft/snapshots
    #[value(aliases = ["dir", "raft"])]
    Directory,
    /// A bare state.bin
    #[value(aliases = ["bare", "bin"])]
    State,
    /// The archive with zstd for gzip: smaller, and only for storage
    #[value(alias = "zst")]
    Zstd,
}

#[derive(Serialize)]
pub(crate) struct Converted {
    pub file: Text,
    pub output: Text,
    pub product: Product,
    pub from: Container,
    pub to: Form,
    pub state_bytes: u64,
    pub warnings: Vec<String>,
}

/// The first pass: what there is to write, and whether it may be.
pub(crate) struct Conversion<'a> {
    source: &'a Source,
    scanned: Scanned,
    meta: Meta,
    to: Form,
    warnings: Vec<String>,
}

impl<'a> Conversion<'a> {
    /// `source` must be rereadable.
    pub fn new(source: &'a Source, to: Form, target: Option<Release>) -> Result<Self> {
        let (pass, mut verifier) = (Pass::open(source)?, Verifier::default());
        let scanned = match pass.product {
            Product::Consul => walk(pass, FieldCheck::Every, |entry| verifier.visit(entry))?,
            Product::Nomad | Product::Vault => pass.run(&Unmapped, |_, ()| Ok(()))?,
        };
        let (is_consul, file) = (scanned.product == Product::Consul, shell_path(&source.named));
        let advice = if is_consul {
            format!(" `snaptool doctor {file}` says what can be done.")
        } else {
            String::new()
        };
        scanned
            .require_intact()
            .map_err(|error| error.hint(format!("A damaged snapshot is never converted.{advice}")))?;

        let mut warnings: Vec<String> = source
            .notes
            .iter()
            .cloned()
            .chain(verifier.origin.warnings(&scanned).map(|finding| finding.message))
            .collect();
        let (last_index, target) =
            (verifier.origin.last_index(&scanned), verifier.origin.target(target).release);
        let faults: Vec<Finding> =
            verifier.conclude(target).0.into_iter().filter(Finding::is_error).collect();
        match (faults.first(), to) {
            (None, _) => {}
            (Some(_), Form::Archive | Form::Directory) => return Err(rewrite::unrestorable(&faults, target)),
            (Some(fault), _) => warnings
                .push(format!("The state would not restore on Consul {target}: {}.{advice}", fault.message)),
        }
        let refuse =
            |why: &str, hint: &str| Err(Error::invalid(format!("nothing was written: {why}")).hint(hint));
        let meta = match (&scanned.meta, scanned.product) {
            (_, Product::Vault) if to != Form::State && scanned.claims.sealed.is_none() => {
                return refuse(
                    "the input has no SHA256SUMS.sealed, and Vault crashes on an archive without it",
                    "Convert the archive that Vault saved.",
                );
            }
            (None, Product::Nomad) if to != Form::State => {
                return refuse(
                    "Nomad's state does not hold its raft index",
                    "Put the snapshot's meta.json beside state.bin.",
                );
            }
            (Some(meta), _) if meta.index >= last_index => meta.clone(),
            (meta, _) => {
                meta.clone().unwrap_or_default().moved_to(last_index, meta.as_ref().and_then(Meta::time))
            }
        };
        let notes = [
            (
                scanned.integrity.container == Container::Directory
                    && source.siblings.is_empty()
                    && source.notes.is_empty(),
                "Later writes are only in the server's raft log, and are not in this snapshot.",
            ),
            (
                scanned.integrity.checksum == Checksum::None,
                "The input has no checksum, so nothing shows that it is as the server wrote it.",
            ),
            (
                to == Form::State && scanned.product == Product::Vault,
                "A bare state has no sealed checksum, so it can't be made an archive again.",
            ),
            (
                to == Form::Directory && meta.servers().is_empty(),
                "The input names no servers. A server loads this directory, but elects a leader only with a peers.json.",
            ),
        ];
        warnings.extend(notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into()));
        Ok(Self { source, scanned, meta, to, warnings })
    }

    /// Gives `write` the state's bytes.
    fn copy(
        &self,
        mut write: impl FnMut(&[u8]) -> io::Result<()> + Send,
        failed: impl Fn(io::Error) -> Error + Sync,
    ) -> Result<()> {
        rewrite::reread(self.source, &self.scanned, |batch| write(batch.bytes()).map_err(&failed))
    }

    fn members(&self) -> io::Result<Members> {
        Members::sealed(&self.scanned.claims, self.scanned.state_bytes)
            .map_or_else(|| Members::new(&self.meta, self.scanned.state_bytes), Ok)
    }

    /// Reads the output back.
    fn check(&self, path: &Path) -> Result<()> {
        let written = Pass::open(&Source::open(path)?.rereadable()?)?.run(&Unmapped, |_, ()| Ok(()))?;
        // A directory gets its name only after this.
        match written.integrity.faults.iter().find(|fault| fault.code != Code::DirectoryName) {
            None if written.crc == self.scanned.crc => Ok(()),
            fault => Err(Error::invalid(format!(
                "nothing was written: the output did not read back: {}",
                fault.map_or("its bytes differ".into(), ToString::to_string)
            ))),
        }
    }

    fn report(self, output: &Path) -> Converted {
        let Scanned { product, state_bytes, .. } = self.scanned;
        Converted {
            file: self.source.name(),
            output: output.into(),
            product,
            from: self.scanned.integrity.container,
            to: self.to,
            state_bytes,
            warnings: self.warnings,
        }
    }

    pub fn into_file(self, destination: &Destination) -> Result<Converted> {
        let (draft, failed) = (destination.draft()?, destination.failed());
        let (mut file, members) = (draft.file(), self.members().map_err(&failed)?);
        match self.to {
            Form::Archive => {
                let mut writer = ArchiveWriter::new(destination.folder()).map_err(&failed)?;
                self.copy(|bytes| writer.write(bytes), &failed)?;
                writer.finish_with(&members, file).map_err(&failed)?;
            }
            Form::Zstd => {
                let (mut encoder, mut sha256) =
                    (zstd::Encoder::new(file, ZSTD_LEVEL).map_err(&failed)?, Sha256::new());
                encoder
                    .include_checksum(true)
                    .and_then(|()| encoder.write_all(&members.head()?))
                    .map_err(&failed)?;
                self.copy(|bytes| encoder.write_all(bytes).map(|()| sha256.update(bytes)), &failed)?;
                members
                    .tail(sha256.finalize().into())
                    .and_then(|tail| encoder.write_all(&tail))
                    .and_then(|()| encoder.finish()?.write_all(ZSTD_TRAILER))
                    .map_err(&failed)?;
            }
            Form::State | Form::Directory => self.copy(|bytes| file.write_all(bytes), &failed)?,
        }
        self.check(draft.path())?;
        draft.commit().map(|()| self.report(&destination.path))
    }

    /// Makes the snapshot's directory in `parent`, which is made too if it is missing.
    pub fn into_directory(self, parent: &Path, force: bool) -> Result<Converted> {
        // The ID comes from the snapshot, and must not lead out of the folder.
        let is_plain = !self.meta.id.is_empty()
            && self.meta.id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        let meta =
            if is_plain { self.meta.clone() } else { self.meta.moved_to(self.meta.index, self.meta.time()) };
        let (parent, folder): (&Path, PathBuf) = match parent.parent() {
            Some(above) if parent.ends_with(&meta.id) => (above, parent.into()),
            _ => (parent, parent.join(&meta.id)),
        };
        if folder.symlink_metadata().is_ok() {
            // This refuses the input, and anything that exists unless it is to be replaced.
            Destination::new(folder.join("state.bin"), true, &[self.source])?;
            if !force || !directory::holds_state(&folder) {
                return Err(Error::invalid(format!("{} exists already", folder.display()))
                    .hint("Name another folder with -o. --force replaces a snapshot directory."));
            }
        }
        let failed = |error: io::Error| {
            Error::on("write", &folder)(error)
                .hint("Nothing was written. Check the folder's room and permissions.")
        };
        let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
        fs::create_dir_all(parent).map_err(failed)?;
        // A server ignores a directory with this ending.
        let (draft, _guard) = interrupt::private_folder(parent, ".snaptool-", ".tmp").map_err(failed)?;
        let state = match Members::sealed(&self.scanned.claims, self.scanned.state_bytes) {
            Some(members) => members.unpack(draft.path()),
            None => directory::write_meta(
                draft.path(),
                &meta.for_directory(self.scanned.state_bytes, self.scanned.crc),
            ),
        };
        let mut file = state.and_then(File::create_new).map_err(failed)?;
        self.copy(|bytes| file.write_all(bytes), failed)?;
        for path in directory::list(draft.path())? {
            #[cfg(unix)]
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
                .map_err(failed)?;
            File::open(path).and_then(|file| file.sync_all()).map_err(failed)?;
        }
        self.check(draft.path())?;
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(failed)?;
        }
        fs::rename(draft.path(), &folder).map_err(failed)?;
        Ok(self.report(&folder))
    }
}
