//! A file that appears whole or not at all.

use std::{
    fs,
    fs::File,
    io,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        interrupt,
        interrupt::DraftRemoval,
        text::Text,
        user_file::scheme_and_rest,
    },
    format::archive::{
        directory,
        source::{Source, SourceNote},
    },
};

/// Is given a finished draft, and fails if that must not be handed over.
pub(crate) type DraftTest = Box<dyn Fn(&Path) -> Result<()> + Send + Sync>;

/// A path that has been found fit to write to.
pub(crate) struct Destination {
    pub path: PathBuf,
    force: bool,
    cleans_up_on_signal: bool,
    trial: Option<DraftTest>,
}

/// A temporary file beside its destination, readable by its owner alone.
pub(crate) struct Draft<'a> {
    destination: &'a Destination,
    // Dropped in this order, so that the file is never there unguarded.
    file: NamedTempFile,
    _removal: Option<DraftRemoval>,
}

/// `<stem>.<ending>` in the current folder, for an input that the user named so.
pub(crate) fn default_path(input: &Path, ending: &str) -> PathBuf {
    let input = scheme_and_rest(input).map_or(input, |(product, _)| Path::new(product));
    let whole = std::path::absolute(input).unwrap_or_default();
    let mut stem = Path::new(whole.file_name().filter(|name| *name != "-").unwrap_or("snapshot".as_ref()));
    let is_container = |extension: &std::ffi::OsStr| {
        ["snap", "bin", "tar", "gz", "tgz", "zst"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    };
    while let Some(shorter) = stem.file_stem().filter(|_| stem.extension().is_some_and(is_container)) {
        stem = Path::new(shorter);
    }
    let mut name = stem.as_os_str().to_owned();
    name.push(format!(".{ending}"));
    name.into()
}

/// The parts of a data directory whose entries may be links to another disk.
const PARTS_WITH_LINKS: [&str; 4] = ["raft", "raft/snapshots", "server", "server/raft"];

/// Where a folder really is, and where the links in it lead.
fn real_places(folder: &Path) -> Vec<PathBuf> {
    let mut places = vec![folder.to_owned()];
    places.extend(directory::list(folder).unwrap_or_default());
    for part in PARTS_WITH_LINKS {
        places.extend(directory::list(&folder.join(part)).unwrap_or_default());
    }
    places.into_iter().filter_map(|place| fs::canonicalize(place).ok()).collect()
}

/// Whether `output` exists, and is the input or lies inside it.
fn is_part_of(output: &Path, input: &Path) -> bool {
    let Ok(real) = fs::canonicalize(output) else { return false };
    if input == Path::new("-") {
        return Handle::stdin().is_ok_and(|stdin| Handle::from_path(output).is_ok_and(|file| file == stdin));
    }
    if !input.is_dir() {
        // Opening a named pipe would wait for its writer.
        return input.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
    }
    // The output may itself be a link that lies in the folder.
    let place = fs::canonicalize(directory::parent(output)).unwrap_or_default();
    real_places(input).iter().any(|inside| real.starts_with(inside) || place.starts_with(inside))
}

/// Refuses to replace an input, or anything inside a folder that is one. A new file may be put there.
fn spare(output: &Path, input: &Path) -> Result<()> {
    if !is_part_of(output, input) {
        return Ok(());
    }
    let what =
        if input.is_dir() { format!("inside the input {}", input.display()) } else { "the input".into() };
    let message = format!("{} is {what}, which snaptool never changes", output.display());
    Err(Error::invalid(message).suggest(Hint::NameAnotherFile))
}

/// Refuses to write over an input. It also spares the raft log beside a snapshot directory that was named.
fn spare_source(output: &Path, source: &Source) -> Result<()> {
    spare(output, &source.named)?;
    for file in source.files() {
        spare(output, &file)?;
    }
    for note in &source.source_notes {
        if let SourceNote::LaterEntries { data_dir, .. } = note {
            spare(output, data_dir)?;
        }
    }
    Ok(())
}

impl Destination {
    /// Checks, before any long work, that the path may be written and is no part of an input.
    pub fn new(path: PathBuf, force: bool, inputs: &[&Source]) -> Result<Self> {
        let refuse =
            |why: &str, hint: Hint| Error::invalid(format!("{} {why}", path.display())).suggest(hint);
        if path == Path::new("-") {
            return Err(refuse(
                "can't be the output: it is checked before it is handed over",
                Hint::NameFile,
            ));
        }
        if fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(refuse("is not a regular file", Hint::NameAnotherFile));
        }
        spare(&path, Path::new("-"))?;
        for input in inputs {
            spare_source(&path, input)?;
        }
        if !force && path.symlink_metadata().is_ok() {
            return Err(refuse("exists already", Hint::ReplaceFile));
        }
        let destination = Self { path: path.clone(), force, cleans_up_on_signal: true, trial: None };
        if !destination.folder().is_dir() {
            return Err(refuse("is in a folder that does not exist", Hint::NameAnotherFile));
        }
        Ok(destination)
    }

    /// Checks it against inputs that are no snapshots, such as a program or an inventory.
    pub fn sparing(self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        for input in inputs {
            spare(&self.path, input.as_ref())?;
        }
        Ok(self)
    }

    /// Keeps out of signal handling. This is for a library, which must leave the process's signals and its
    /// list of clean-ups alone.
    pub fn ignoring_signals(self) -> Self {
        Self { cleans_up_on_signal: false, ..self }
    }

    pub fn with_trial(self, trial: Option<DraftTest>) -> Self {
        Self { trial, ..self }
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Returns a function for `map_err`.
    pub fn failed(&self) -> impl Fn(std::io::Error) -> Error {
        |error| {
            Error::on("write", &self.path)(error)
                .hint("Nothing was written. Check the folder's room and permissions.")
        }
    }

    /// Writes the destination at once. This is for a small file that needs no check.
    pub fn write(&self, content: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
        let draft = self.draft()?;
        let mut out = BufWriter::new(draft.file());
        content(&mut out).and_then(|()| out.flush()).map_err(self.failed())?;
        drop(out);
        draft.commit()
    }

    pub fn name(&self) -> Text {
        self.path.as_path().into()
    }

    pub fn draft(&self) -> Result<Draft<'_>> {
        let create =
            || tempfile::Builder::new().prefix(".snaptool-").suffix(".tmp").tempfile_in(self.folder());
        if !self.cleans_up_on_signal {
            return Ok(Draft { destination: self, file: create().map_err(self.failed())?, _removal: None });
        }
        let (file, removal) = interrupt::temporary(create).map_err(self.failed())?;
        Ok(Draft { destination: self, file, _removal: Some(removal) })
    }
}

impl Draft<'_> {
    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Syncs the file and gives it its name, if it passes the destination's trial.
    pub fn commit(self) -> Result<()> {
        if let Some(trial) = &self.destination.trial {
            trial(self.path())?;
        }
        let Destination { path, force, .. } = self.destination;
        self.file().sync_all().map_err(self.destination.failed())?;
        let renamed = if *force { self.file.persist(path) } else { self.file.persist_noclobber(path) };
        renamed.map_err(|failure| self.destination.failed()(failure.error))?;
        // Not every system can sync a folder, and the file is whole either way.
        let _ = File::open(self.destination.folder()).and_then(|folder| folder.sync_all());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_name_follows_the_input() {
        let names = ["state.bin", "/a/backup.2026.SNAP", "x.tar.gz", "/var/lib/consul/", "-"];
        let expected = ["state", "backup.2026", "x", "consul", "snapshot"];
        for (input, stem) in names.into_iter().zip(expected) {
            assert_eq!(
                default_path(Path::new(input), "pruned.snap"),
                PathBuf::from(format!("{stem}.pruned.snap"))
            );
        }
    }
}
