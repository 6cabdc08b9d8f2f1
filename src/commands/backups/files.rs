//! Finds the backups in a folder, and verifies each. Only a few figures of each are kept.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    base::{
        error::{Error, ErrorKind, Result},
        finding::Finding,
        name_match::Glob,
        text::Text,
    },
    format::{
        archive::{directory, meta::Meta, source::Source},
        scan::pass::Scanned,
    },
    memory::model::ModelChoice,
    product::{
        any::AnyProduct,
        cluster_marks::ClusterMarks,
        questions::{Questions, Scrutiny},
        traits::View,
    },
};

/// Each file that is being read takes the memory of one verification.
const MAX_AT_ONCE: usize = 4;

/// What a file system keeps at its root, and lets nobody read.
const LOST_AND_FOUND: &str = "lost+found";

#[derive(Serialize)]
pub(crate) struct Backup {
    /// The backup's path below the folder.
    pub file: Text,
    #[serde(skip)]
    pub path: PathBuf,
    /// What is wrong with the file, or `None` for a good backup.
    #[serde(skip)]
    pub problem: Option<BackupProblem>,
    /// The file's figures, or `None` if it could not be read as a snapshot.
    #[serde(flatten)]
    pub figures: Option<BackupFigures>,
}

pub(crate) enum BackupProblem {
    /// The first error that a verification has found.
    WillNotRestore(Finding),
    Unreadable(Error),
    NoSnapshot(Error),
    /// The file is not of the cluster that most of the others are of.
    OtherCluster,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BackupStatus {
    Good,
    Bad,
    Foreign,
}

#[derive(Serialize)]
pub(crate) struct BackupFigures {
    pub product: AnyProduct,
    pub time: Timestamp,
    pub time_source: TimeSource,
    pub index: Option<u64>,
    pub file_bytes: Option<u64>,
    pub state_bytes: u64,
    pub records: u64,
    /// An estimate, and only for Consul.
    pub peak_rss_bytes: Option<u64>,
    #[serde(skip)]
    pub marks: ClusterMarks,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TimeSource {
    /// The snapshot's ID.
    Id,
    /// The tar's header, which has the only time of a snapshot whose ID has none.
    Archive,
    /// The file system's, which a copy changes.
    File,
}

impl Backup {
    pub fn status(&self) -> BackupStatus {
        match self.problem {
            None => BackupStatus::Good,
            Some(BackupProblem::WillNotRestore(_) | BackupProblem::Unreadable(_)) => BackupStatus::Bad,
            Some(BackupProblem::NoSnapshot(_) | BackupProblem::OtherCluster) => BackupStatus::Foreign,
        }
    }

    /// The backup's figures, if it is good.
    pub fn good(&self) -> Option<&BackupFigures> {
        self.figures.as_ref().filter(|_| self.problem.is_none())
    }

    fn new(folder: &Path, path: PathBuf, examined: Result<(BackupFigures, Option<Finding>)>) -> Self {
        let (figures, problem) = match examined {
            Ok((figures, error)) => (Some(figures), error.map(BackupProblem::WillNotRestore)),
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                (None, Some(BackupProblem::NoSnapshot(error)))
            }
            Err(error) => (None, Some(BackupProblem::Unreadable(error))),
        };
        Self { file: path.strip_prefix(folder).unwrap_or(&path).into(), path, problem, figures }
    }
}

/// The files and snapshot directories below `folder`, and the folders that can't be listed.
fn find(folder: &Path, names: &[Glob]) -> Result<Vec<Result<PathBuf, (PathBuf, Error)>>> {
    directory::list(folder)?;
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b".") || entry.file_name() == LOST_AND_FOUND
    };
    let walk = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let (mut walk, mut found) = (walk.into_iter().filter_entry(|entry| !is_hidden(entry)), Vec::new());
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if entry.path().is_dir() && !directory::holds_state(entry.path()) => {}
            Ok(entry) => {
                if entry.file_type().is_dir() {
                    walk.skip_current_dir();
                }
                if names.is_empty()
                    || names.iter().any(|glob| glob.matches(entry.file_name().as_encoded_bytes(), true))
                {
                    found.push(Ok(entry.into_path()));
                }
            }
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                let cause = error.into_io_error().unwrap_or_else(|| io::ErrorKind::Other.into());
                found.push(Err((path.clone(), directory::cannot("list", &path)(cause))));
            }
        }
    }
    Ok(found)
}

fn time_of(source: &Source, scanned: &Scanned) -> Result<(Timestamp, TimeSource)> {
    if let Some(time) = scanned.meta.as_ref().and_then(Meta::time) {
        return Ok((time, TimeSource::Id));
    }
    if let Some(time) = scanned.claims.packed_at {
        return Ok((time, TimeSource::Archive));
    }
    let modified = fs::metadata(&source.path).and_then(|metadata| metadata.modified());
    let time = modified.and_then(|time| Timestamp::try_from(time).map_err(io::Error::other));
    Ok((time.map_err(Error::on("read the time of", &source.path))?, TimeSource::File))
}

/// A backup's figures, and the first error that would stop its restore.
fn examine(path: &Path, choice: &ModelChoice) -> Result<(BackupFigures, Option<Finding>)> {
    // To open a named pipe would wait for ever.
    if path.exists() && !path.is_file() && !path.is_dir() {
        return Err(Error::unsupported(format!("{} is not a regular file", path.display())));
    }
    let source = Source::open(path)?;
    let mut marks = ClusterMarks::default();
    let (product, pass) = AnyProduct::open(&source)?;
    let mut visit = |view: &dyn View<'_>| view.add_marks(&mut marks);
    let mut questions = Questions {
        scrutiny: Scrutiny::Verify,
        weighs: true,
        visit: Some(&mut visit),
        ..Questions::default()
    };
    questions.criteria.model.choice = choice.clone();
    let answers = product.read(&source, pass, questions)?;
    let (scanned, peak_rss_bytes) =
        (&answers.scanned, answers.restore().map(|restore| restore.peak_rss_bytes));
    marks.finish(scanned);
    let (time, time_source) = time_of(&source, scanned)?;
    let figures = BackupFigures {
        product,
        time,
        time_source,
        index: scanned.meta.as_ref().map(|meta| meta.index),
        file_bytes: source.file_bytes(),
        state_bytes: scanned.state_bytes,
        records: scanned.records,
        peak_rss_bytes,
        marks,
    };
    Ok((figures, answers.all_findings().into_iter().find(Finding::is_error)))
}

/// Reads the backups in the order of their names. With `names`, only the files that match one of them.
pub(super) fn read_all(folder: &Path, names: &[Glob], choice: &ModelChoice) -> Result<Vec<Backup>> {
    let found = find(folder, names)?;
    let read = |found: Result<PathBuf, (PathBuf, Error)>| match found {
        Ok(path) => {
            let examined = examine(&path, choice);
            // The backup job may have deleted an old file since the folder was listed.
            let is_gone = fs::symlink_metadata(&path).is_err_and(|why| why.kind() == io::ErrorKind::NotFound);
            (!is_gone).then(|| Backup::new(folder, path, examined))
        }
        Err((path, error)) => Some(Backup::new(folder, path, Err(error))),
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads().min(MAX_AT_ONCE));
    let pool = pool.build().map_err(|error| Error::io("start the threads", &io::Error::other(error)))?;
    Ok(pool.install(|| found.into_par_iter().with_max_len(1).filter_map(read).collect()))
}
