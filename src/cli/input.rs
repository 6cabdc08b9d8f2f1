//! The arguments that name a snapshot, and the opening of files that users write.

use std::{
    ffi::OsString,
    io,
    io::IsTerminal,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{console, console::Status};
use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        hint::Hint,
        interrupt,
        release::Release,
        user_file::{is_running_cluster, is_stdin, open_text, stdin},
    },
    commands::log::{data_dir::DataDir, input::LogInput},
    format::{
        archive::{
            earlier_state::EarlierState,
            integrity::Integrity,
            source::{Source, SourceNote},
        },
        raftlog,
        raftlog::LogStore,
    },
    memory::{limit::MemoryLimit, model::ModelChoice, profile::Profile},
    product::any,
    render::earlier_state,
    server::{running, system::own_memory_limit},
};

pub(super) const DEFAULT_FILE: &str = "state.bin";

/// Smaller inputs are read before a bar could be seen.
const PROGRESS_FROM: u64 = 1 << 20;

#[derive(clap::Args)]
pub(super) struct FileArg {
    /// A saved snapshot, a state.bin, a snapshot or data directory, - for standard input, or a running
    /// cluster such as consul://
    #[arg(default_value = DEFAULT_FILE, value_name = "FILE")]
    pub path: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct TargetArg {
    /// The version that will restore it, such as 1.12.0 or 1.19.2+ent [default: the one that wrote it]
    #[arg(long, value_name = "VERSION")]
    pub target: Option<Release>,
}

#[derive(clap::Args)]
pub(super) struct ModelArgs {
    #[command(flatten)]
    pub target: TargetArg,
    /// Predict with this file from `snaptool bench calibrate`
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
}

impl ModelArgs {
    pub fn read(&self) -> Result<ModelChoice> {
        Ok(ModelChoice {
            target: self.target.target,
            profile: self.profile.as_deref().map(read_profile).transpose()?,
        })
    }
}

#[derive(clap::Args)]
pub(super) struct MemoryLimitArg {
    /// The servers' memory limit, such as 512MiB [default for a data directory: this container's own]
    #[arg(long, value_name = "SIZE", value_parser = super::values::size)]
    memory_limit: Option<u64>,
}

impl MemoryLimitArg {
    /// A debug pod that has a server's volume mostly has its limit too. One that has only a file need not.
    pub fn read(&self, is_data_directory: bool) -> Option<MemoryLimit> {
        let bytes = self.memory_limit.or_else(|| own_memory_limit().filter(|_| is_data_directory))?;
        Some(MemoryLimit { bytes, is_given: self.memory_limit.is_some() })
    }
}

pub(super) fn read_profile(path: &Path) -> Result<Profile> {
    Profile::read(&path.display().to_string(), open_text(path)?)
}

pub(super) fn only_one_stdin<'a>(paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    match paths.filter(|path| is_stdin(path)).count() {
        0 | 1 => Ok(()),
        _ => Err(Error::invalid("- is given twice, and standard input can be read only once")),
    }
}

/// Whether `recover` takes the log in this data directory.
fn can_be_replayed(data_dir: &Path) -> bool {
    let product = LogStore::find(data_dir).and_then(|store| LogInput::new(store, false)?.product());
    product.ok().flatten().is_none_or(|product| product.conventions().server.is_some())
}

fn with_way_out(error: Error, path: &Path) -> Error {
    match error.io_cause() {
        Some(io::ErrorKind::NotFound) if path == Path::new(DEFAULT_FILE) => error.suggest(Hint::GiveSnapshot),
        Some(io::ErrorKind::NotFound) => error.hint("Check the path."),
        Some(_) => error,
        None => match raftlog::later_entries(path, 0) {
            Ok(Some(SourceNote::LaterEntries { data_dir, count: entries @ 1.., .. }))
                if can_be_replayed(path) =>
            {
                error.suggest(Hint::recover_from_log(&data_dir, entries))
            }
            Err(unreadable) => unreadable,
            _ => error,
        },
    }
}

/// Shows a progress bar, on a terminal, until the source is dropped.
pub(super) fn open(path: &Path) -> Result<Source> {
    let mut source = if is_stdin(path) {
        Source::from_stream(Box::new(stdin()?))
    } else if is_running_cluster(path) {
        running::snapshot(path)?
    } else {
        any::open_source(path).map_err(|error| with_way_out(error, path))?
    };
    source.mmap = interrupt::CATCHES_BUS_ERRORS;
    if io::stderr().is_terminal() && source.file_bytes().is_none_or(|bytes| bytes >= PROGRESS_FROM) {
        let template = if source.file_bytes().is_some() {
            "Reading {wide_bar} {percent:>3}%"
        } else {
            "Reading {bytes}"
        };
        let bar = console::progress_bar(template);
        source.progress = Arc::new(move |read, total| {
            bar.set_length(total.unwrap_or(read));
            bar.set_position(read);
        });
    }
    Ok(source)
}

/// For a command whose output has no room for it, and may be long.
pub(super) fn tell_if_earlier(source: &Source) {
    if let Some(earlier) = &source.earlier {
        console::tell("note", &earlier_state::describe(earlier));
    }
}

pub(super) enum Opened {
    Snapshot(Box<Source>),
    /// A data directory with no snapshot that can be read.
    LogAlone(Box<DataDir>),
}

impl FileArg {
    pub fn open(&self) -> Result<Source> {
        open(&self.path)
    }

    /// Also reads the raft log, if a data directory was named.
    pub fn open_with_log(&self) -> Result<Source> {
        let mut source = self.open()?;
        if self.path.is_dir() {
            let data_dir = source.earlier.as_ref().map_or(&self.path, |earlier| &earlier.data_dir);
            match raftlog::facts(data_dir) {
                Ok(facts) => source.log = facts,
                // Opening it has said so already.
                Err(error) if error.io_cause().is_some() => {}
                Err(error) => source.note(SourceNote::LogNotUsed(error.to_string())),
            }
        }
        Ok(source)
    }

    pub fn open_snapshot_or_log(&self) -> Result<Opened> {
        match self.open_with_log() {
            Ok(source) => Ok(Opened::Snapshot(Box::new(source))),
            Err(error) if error.io_cause().is_some() || is_running_cluster(&self.path) => Err(error),
            Err(error) => match DataDir::read(&self.path)? {
                // The damaged file is the database of a product whose log is no state.
                Some(directory)
                    if error.kind() == ErrorKind::Damaged
                        && directory.product().conventions().server.is_none() =>
                {
                    Err(error)
                }
                directory => Ok(Opened::LogAlone(Box::new(directory.ok_or(error)?))),
            },
        }
    }

    /// With no progress bar if it would be drawn through the output.
    pub fn open_for_streaming(&self) -> Result<Source> {
        let mut source = self.open()?;
        if io::stdout().is_terminal() {
            source.progress = Arc::new(|_, _| {});
        }
        Ok(source)
    }
}

/// Names from the command line, which need not be UTF-8 any more than a snapshot's do.
pub(super) fn names(arguments: Vec<OsString>) -> Vec<Vec<u8>> {
    arguments.into_iter().map(OsString::into_encoded_bytes).collect()
}

/// For commands whose standard output has no room for it: tells of a file's faults and notes.
pub(super) fn report_faults(source: Source, integrity: &Integrity) -> Status {
    let notes = source.notes();
    // That clears its progress bar.
    drop(source);
    for note in &notes {
        console::tell("note", &note.words());
    }
    let label = if integrity.is_failure() { "error" } else { "warning" };
    for fault in &integrity.faults {
        console::tell(label, &fault.to_string());
    }
    if integrity.is_damaged() {
        console::tell(
            "error",
            "the snapshot is damaged, and the output is partial: it covers what could be read",
        );
    }
    Status::no_if(integrity.is_failure())
}

/// Clears the progress bars of inputs that have been read. Returns those that are not the latest state.
pub(super) fn close(sources: impl IntoIterator<Item = Source>) -> Vec<EarlierState> {
    sources.into_iter().filter_map(|source| source.earlier).collect()
}
