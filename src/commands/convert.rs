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

use super::execute::{Standard, no_raft_index};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding, in_words, no_checksum},
        hint::{Hint, Setting},
        interrupt,
        release::Release,
        shell::shell_path,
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
        scan::{pass::Scanned, pipeline::Unmapped},
    },
    product::{
        any::AnyProduct,
        conventions::CommandName,
        questions::{Answers, Questions, Scrutiny},
        request::given,
    },
    rewrite::{copy, destination::Destination},
};

const NEVER_DAMAGED: &str = "A damaged snapshot is never converted.";

const ZSTD_LEVEL: i32 = 6;
/// A skippable frame, which every zstd reader passes over. It comes last, so that the file starts
/// with zstd's usual magic, and names the version of this format.
const ZSTD_TRAILER: &[u8] = b"\x50\x2a\x4d\x18\x0e\0\0\0snaptool-zst 1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum OutputForm {
    /// What `consul snapshot restore` takes
    Archive,
    /// ID/meta.json and ID/state.bin, as a server keeps them in raft/snapshots
    Directory,
    /// A bare state.bin
    State,
    /// The archive with zstd for gzip: smaller, and only for storage
    Zstd,
}

#[derive(Serialize)]
pub(crate) struct Converted {
    pub file: Text,
    pub output: Text,
    pub product: AnyProduct,
    pub from: Container,
    pub to: OutputForm,
    pub state_bytes: u64,
    #[serde(serialize_with = "in_words")]
    pub warnings: Vec<Finding>,
}

/// The first pass: what there is to write, and whether it may be.
pub(crate) struct Conversion<'a> {
    product: AnyProduct,
    source: &'a Source,
    scanned: Scanned,
    meta: Meta,
    to: OutputForm,
    warnings: Vec<Finding>,
}

/// Refuses to make up what only the wrapper of a product's state holds.
fn require_wrapper(product: AnyProduct, scanned: &Scanned) -> Result<()> {
    if scanned.framing.is_sealed && scanned.claims.sealed.is_none() {
        let why =
            format!("the input has no SHA256SUMS.sealed, and {product} crashes on an archive without it");
        return Err(Error::invalid(format!("nothing was written: {why}"))
            .hint(format!("Convert the archive that {product} saved.")));
    }
    if scanned.meta.is_none() && !scanned.framing.marks_end { Err(no_raft_index(product)) } else { Ok(()) }
}

fn warnings(product: AnyProduct, source: &Source, answers: &Answers, to: OutputForm) -> Vec<Finding> {
    let scanned = &answers.scanned;
    let mut warnings: Vec<Finding> =
        source.notes().into_iter().chain(answers.newer_version.clone()).collect();
    if let Some(error) = answers.findings.errors().next() {
        let message = format!(
            "The state would not restore on {}: {}.",
            product.conventions().at(answers.target),
            error.message
        );
        let hint = format!("`snaptool doctor {}` says what can be done.", shell_path(&source.named));
        warnings.push(Finding::note(Code::ResultInDoubt, message).fixed_by(Hint::Worded(hint)));
    }
    let is_counted = source.source_notes.iter().any(|note| matches!(note, SourceNote::LaterEntries { .. }));
    if scanned.integrity.container == Container::Directory && !is_counted {
        let message = "Later writes are only in the server's raft log, and are not in this snapshot.";
        warnings.push(Finding::note(Code::WritesLost, message));
    }
    if scanned.integrity.checksum == Checksum::None {
        warnings.push(no_checksum());
    }
    if to == OutputForm::State && scanned.framing.is_sealed {
        let message = "A bare state has no sealed checksum, so it can't be made an archive again.";
        warnings.push(Finding::note(Code::LeftOut, message));
    }
    if to == OutputForm::Directory && scanned.meta.as_ref().is_none_or(|meta| meta.servers().is_empty()) {
        let message = "The input names no servers. A server loads this directory, but elects a leader only \
            with a peers.json.";
        warnings.push(Finding::note(Code::ResultInDoubt, message));
    }
    warnings
}

impl<'a> Conversion<'a> {
    /// `source` must be rereadable.
    pub fn new(
        source: &'a Source,
        to: OutputForm,
        target: Option<Release>,
        allows_loss: bool,
    ) -> Result<Self> {
        let (product, pass) = AnyProduct::open_for(
            source,
            CommandName::Convert,
            &given([(Setting::Target, target.is_some())]),
        )?;
        let answers = product.read(source, pass, Questions::checking(Scrutiny::Restore, target))?;
        if let Err(error) = answers.scanned.require_intact() {
            return Err(error.hint(NEVER_DAMAGED).suggest(Hint::diagnose(&source.named)));
        }
        if to != OutputForm::State {
            require_wrapper(product, &answers.scanned)?;
        }
        if matches!(to, OutputForm::Archive | OutputForm::Directory) {
            Standard::new(product, answers.target, allows_loss).require_met(&answers.findings.listed)?;
        }
        let meta = answers.meta().unwrap_or_default();
        let (warnings, scanned) = (warnings(product, source, &answers, to), answers.scanned);
        Ok(Self { product, source, scanned, meta, to, warnings })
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
        let Scanned { claims, state_bytes, framing, .. } = &self.scanned;
        if let Some(members) = Members::sealed(claims, *state_bytes) {
            return Ok(members);
        }
        // A state from a server's database has no checksums, and a blank for a sealed one.
        let sealed = claims.sealed.clone().filter(|_| framing.is_sealed);
        Ok(Members::new(&self.meta, *state_bytes)?.with_sealed(sealed))
    }

    /// Reads the output back.
    fn check(&self, path: &Path) -> Result<()> {
        let written =
            self.scanned.reopen(&Source::open(path)?.rereadable()?)?.run(&Unmapped, |_, ()| Ok(()))?;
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
        let (product, state_bytes) = (self.product, self.scanned.state_bytes);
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
                .suggest(Hint::ReplaceDirectory));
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
