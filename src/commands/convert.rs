//! Moves a state into another container. Its bytes never change.

use std::{
    fs,
    fs::File,
    io,
    io::Write,
    path::{Path, PathBuf},
};

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::notes::{FileNote, file_notes};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::{EditHint, OutputHint},
        interrupt,
        text::Text,
    },
    format::{
        archive::{
            directory,
            integrity::{Checksum, Container},
            members::Members,
            meta::Meta,
            source::{Source, SourceNote},
            writer::ArchiveWriter,
        },
        scan::{
            framing::Product,
            pass::{Pass, Scanned},
            pipeline::Unmapped,
        },
    },
    product::consul::{
        rules::RestoreRules,
        state::{State, origin::Origin},
        versions::Release,
    },
    rewrite::{copy, copy::Standard, destination::Destination},
};

const NEVER_DAMAGED: &str = "A damaged snapshot is never converted.";

const ZSTD_LEVEL: i32 = 6;
/// A skippable frame, which every zstd reader passes over. It comes last, so that the file starts
/// with zstd's usual magic, and names the version of this format.
const ZSTD_TRAILER: &[u8] = b"\x50\x2a\x4d\x18\x0e\0\0\0snaptool-zst 1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OutputForm {
    /// A gzipped tar, which is what a server restores.
    Archive,
    /// `ID/meta.json` and `ID/state.bin`, as a server keeps them.
    Directory,
    State,
    Zstd,
}

pub(crate) enum ConvertWarning {
    File(FileNote),
    /// The state has this error for the target. Only a form that no server loads is written then.
    WouldNotRestore {
        target: Release,
        error: Finding,
        file: PathBuf,
    },
    LaterWritesInLog,
    /// A bare state of Vault's has no sealed checksum.
    LosesSeal,
    NamesNoServers,
}

#[derive(Serialize)]
pub(crate) struct Converted {
    pub file: Text,
    pub output: Text,
    pub product: Product,
    pub from: Container,
    pub to: OutputForm,
    pub state_bytes: u64,
    #[serde(skip)]
    pub warnings: Vec<ConvertWarning>,
}

/// The first pass: what there is to write, and whether it may be.
pub(crate) struct Conversion<'a> {
    source: &'a Source,
    scanned: Scanned,
    meta: Meta,
    to: OutputForm,
    warnings: Vec<ConvertWarning>,
}

/// Reads the whole input, and returns what it says of its origin and the findings about its records.
fn examine(source: &Source, target: Option<Release>) -> Result<(Scanned, Origin, Vec<Finding>)> {
    let pass = Pass::open(source)?;
    if pass.product != Product::Consul {
        let scanned = pass.run(&Unmapped, |_, ()| Ok(()))?;
        scanned.require_intact().map_err(|error| error.hint(NEVER_DAMAGED))?;
        return Ok((scanned, Origin::default(), Vec::new()));
    }
    let mut rules = RestoreRules::for_target(target);
    let (state, scanned) = State::read(pass, &mut rules)?;
    if let Err(error) = scanned.require_intact() {
        return Err(error.hint(NEVER_DAMAGED).suggest(EditHint::Diagnose(source.named.clone())));
    }
    let findings = rules.finish(&state, state.origin.target(target).release).listed;
    Ok((scanned, state.origin, findings))
}

fn output_meta(scanned: &Scanned, last_index: u64, to: OutputForm) -> Result<Meta> {
    let refuse = |why: &str| Error::invalid(format!("nothing was written: {why}"));
    match (&scanned.meta, scanned.product) {
        (_, Product::Vault) if to != OutputForm::State && scanned.claims.sealed.is_none() => {
            Err(refuse("the input has no SHA256SUMS.sealed, and Vault crashes on an archive without it")
                .hint("Convert the archive that Vault saved."))
        }
        (None, Product::Nomad) if to != OutputForm::State => {
            Err(refuse("Nomad's state does not hold its raft index")
                .hint("Put the snapshot's meta.json beside state.bin."))
        }
        (Some(meta), _) if meta.index >= last_index => Ok(meta.clone()),
        (Some(meta), _) => Ok(meta.moved_to(last_index, meta.time())),
        (None, _) => Ok(Meta::default().moved_to(last_index, None)),
    }
}

impl<'a> Conversion<'a> {
    /// `source` must be rereadable.
    pub fn new(
        source: &'a Source,
        to: OutputForm,
        target: Option<Release>,
        allows_loss: bool,
    ) -> Result<Self> {
        let (scanned, origin, findings) = examine(source, target)?;
        let target = origin.target(target);
        if matches!(to, OutputForm::Archive | OutputForm::Directory) {
            Standard::for_consul(target, allows_loss).require_met(&findings)?;
        }
        let mut warnings: Vec<ConvertWarning> =
            file_notes(source, &origin).into_iter().map(ConvertWarning::File).collect();
        if let Some(error) = findings.iter().find(|finding| finding.is_error()) {
            warnings.push(ConvertWarning::WouldNotRestore {
                target: target.release,
                error: error.clone(),
                file: source.named.clone(),
            });
        }
        let meta = output_meta(&scanned, origin.last_index(&scanned), to)?;
        let is_counted =
            source.source_notes.iter().any(|note| matches!(note, SourceNote::LaterEntries { .. }));
        if scanned.integrity.container == Container::Directory && !is_counted {
            warnings.push(ConvertWarning::LaterWritesInLog);
        }
        if scanned.integrity.checksum == Checksum::None {
            warnings.push(ConvertWarning::File(FileNote::NoChecksum));
        }
        if to == OutputForm::State && scanned.product == Product::Vault {
            warnings.push(ConvertWarning::LosesSeal);
        }
        if to == OutputForm::Directory && meta.servers().is_empty() {
            warnings.push(ConvertWarning::NamesNoServers);
        }
        Ok(Self { source, scanned, meta, to, warnings })
    }

    /// Gives `write` the state's bytes.
    fn copy(
        &self,
        mut write: impl FnMut(&[u8]) -> io::Result<()> + Send,
        failed: impl Fn(io::Error) -> Error + Sync,
    ) -> Result<()> {
        copy::reread(self.source, &self.scanned, |batch| write(batch.bytes()).map_err(&failed))
    }

    fn members(&self) -> io::Result<Members> {
        let Scanned { claims, state_bytes, product, .. } = &self.scanned;
        if let Some(members) = Members::sealed(claims, *state_bytes) {
            return Ok(members);
        }
        // A state from vault.db has no checksums, and a blank for a sealed one.
        let sealed = claims.sealed.clone().filter(|_| *product == Product::Vault);
        Ok(Members::new(&self.meta, *state_bytes)?.with_sealed(sealed))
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

    fn write_zstd(&self, file: &File, failed: impl Fn(io::Error) -> Error + Sync) -> Result<()> {
        let members = self.members().map_err(&failed)?;
        let mut encoder = zstd::Encoder::new(file, ZSTD_LEVEL).map_err(&failed)?;
        encoder.include_checksum(true).map_err(&failed)?;
        encoder.write_all(&members.head().map_err(&failed)?).map_err(&failed)?;
        let mut sha256 = Sha256::new();
        let write = |bytes: &[u8]| {
            sha256.update(bytes);
            encoder.write_all(bytes)
        };
        self.copy(write, &failed)?;
        encoder.write_all(&members.tail(sha256.finalize().into()).map_err(&failed)?).map_err(&failed)?;
        encoder.finish().and_then(|mut file| file.write_all(ZSTD_TRAILER)).map_err(&failed)
    }

    pub fn into_file(self, destination: &Destination) -> Result<Converted> {
        let (draft, failed) = (destination.draft()?, destination.failed());
        let mut file = draft.file();
        match self.to {
            OutputForm::Archive => {
                let mut writer = ArchiveWriter::new(destination.folder()).map_err(&failed)?;
                self.copy(|bytes| writer.write(bytes), &failed)?;
                writer.finish_with(&self.members().map_err(&failed)?, file).map_err(&failed)?;
            }
            OutputForm::Zstd => self.write_zstd(file, &failed)?,
            OutputForm::State | OutputForm::Directory => self.copy(|bytes| file.write_all(bytes), &failed)?,
        }
        self.check(draft.path())?;
        draft.commit()?;
        Ok(self.report(&destination.path))
    }

    /// The ID comes from the snapshot, and must not lead out of the folder that it names.
    fn meta_with_plain_id(&self) -> Meta {
        let id = &self.meta.id;
        if !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
            return self.meta.clone();
        }
        self.meta.moved_to(self.meta.index, self.meta.time())
    }

    fn require_replaceable(&self, folder: &Path, force: bool) -> Result<()> {
        if folder.symlink_metadata().is_err() {
            return Ok(());
        }
        // This refuses the input.
        Destination::new(folder.join("state.bin"), true, &[self.source])?;
        if !force || !directory::holds_state(folder) {
            return Err(Error::invalid(format!("{} exists already", folder.display()))
                .suggest(OutputHint::ReplaceDirectory));
        }
        Ok(())
    }

    fn fill_directory(
        &self,
        draft: &Path,
        meta: &Meta,
        failed: impl Fn(io::Error) -> Error + Sync,
    ) -> Result<()> {
        let Scanned { claims, state_bytes, crc, .. } = &self.scanned;
        let state = match Members::sealed(claims, *state_bytes) {
            Some(members) => members.unpack(draft),
            None => directory::write_meta(draft, &meta.for_directory(*state_bytes, *crc)),
        };
        let mut file = state.and_then(File::create_new).map_err(&failed)?;
        self.copy(|bytes| file.write_all(bytes), &failed)?;
        for path in directory::list(draft)? {
            #[cfg(unix)]
            fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
                .map_err(&failed)?;
            File::open(path).and_then(|file| file.sync_all()).map_err(&failed)?;
        }
        Ok(())
    }

    /// Makes the snapshot's directory in `parent`, which is made too if it is missing.
    pub fn into_directory(self, parent: &Path, force: bool) -> Result<Converted> {
        let meta = self.meta_with_plain_id();
        let (parent, folder): (&Path, PathBuf) = match parent.parent() {
            Some(above) if parent.ends_with(&meta.id) => (above, parent.into()),
            _ => (parent, parent.join(&meta.id)),
        };
        self.require_replaceable(&folder, force)?;
        let failed = |error: io::Error| {
            Error::on("write", &folder)(error)
                .hint("Nothing was written. Check the folder's room and permissions.")
        };
        let parent = if parent.as_os_str().is_empty() { Path::new(".") } else { parent };
        fs::create_dir_all(parent).map_err(failed)?;
        // A server ignores a directory with this ending.
        let (draft, _guard) = interrupt::private_folder(parent, ".snaptool-", ".tmp").map_err(failed)?;
        self.fill_directory(draft.path(), &meta, failed)?;
        self.check(draft.path())?;
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(failed)?;
        }
        fs::rename(draft.path(), &folder).map_err(failed)?;
        Ok(self.report(&folder))
    }
}
