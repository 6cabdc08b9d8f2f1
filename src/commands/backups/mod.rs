//! Whether a folder of backups can be relied on, and how the state in them has grown.

pub(crate) mod files;
pub(crate) mod gates;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;

use self::{
    files::{Backup, BackupFigures, BackupProblem, BackupStatus},
    gates::{BackupGate, BackupLimits, GateKind},
};
use super::{
    diff,
    diff::{Naming, report::Difference},
};
use crate::{
    base::{error::Result, name_match::Glob, text::Text},
    format::archive::source::Source,
    product::{
        advice::{Advice, NextStep},
        request::{Criteria, ModelRequest},
    },
};

pub(crate) struct BackupsRequest {
    pub folder: PathBuf,
    /// The globs that pick files. The list is empty for every file.
    pub names: Vec<Glob>,
    pub limits: BackupLimits,
    pub model: ModelRequest,
    pub now: Timestamp,
}

#[derive(Serialize)]
pub(crate) struct Backups {
    pub folder: Text,
    /// There is a good backup, there is nothing else, and every gate has passed.
    pub ok: bool,
    pub checked_at: Timestamp,
    pub gates: Vec<BackupGate>,
    /// The files, oldest first. Those that have no time come before the others.
    #[serde(skip)]
    pub files: Vec<Backup>,
    /// The growth between backups, or `None` unless there are two good backups. An error is that of reading
    /// them again.
    #[serde(skip)]
    pub trend: Option<Result<Trend>>,
    #[serde(skip)]
    pub advice: Option<Advice>,
}

/// What has changed from an earlier good backup to the newest.
pub(crate) struct Trend {
    pub since: Text,
    pub difference: Difference,
}

fn good(files: &[Backup]) -> impl DoubleEndedIterator<Item = (&Backup, &BackupFigures)> {
    files.iter().filter_map(|backup| Some((backup, backup.good()?)))
}

/// The folder is that of the cluster with the most good backups, or else with the newest.
///
/// Each is held against the latest of a cluster so far, because servers and nodes are replaced over time.
fn set_other_clusters_apart(files: &mut [Backup]) {
    let mut clusters: Vec<(&BackupFigures, Vec<usize>)> = Vec::new();
    for (place, backup) in files.iter().enumerate() {
        let Some(figures) = backup.good() else { continue };
        let is_same = |other: &BackupFigures| {
            other.product == figures.product && !other.marks.differ_from(&figures.marks)
        };
        match clusters.iter_mut().find(|(latest, _)| is_same(latest)) {
            Some((latest, places)) => {
                *latest = figures;
                places.push(place);
            }
            None => clusters.push((figures, vec![place])),
        }
    }
    clusters.sort_by_key(|(latest, places)| (places.len(), latest.time));
    clusters.pop();
    let strays: Vec<usize> = clusters.into_iter().flat_map(|(_, places)| places).collect();
    for place in strays {
        files[place].problem = Some(BackupProblem::OtherCluster);
    }
}

fn trend(old: &Backup, new: &Backup, model: &ModelRequest) -> Result<Trend> {
    let open = |path: &Path| Source::open(path)?.rereadable();
    let options = diff::DiffRequest::new(model.choice.clone(), Naming::OfEachKind(0));
    let difference = diff::diff(&open(&old.path)?, &open(&new.path)?, &options)?;
    Ok(Trend { since: old.file.clone(), difference })
}

/// A closer look at the newest file that will not restore.
fn advise(files: &[Backup], model: &ModelRequest) -> Option<Advice> {
    let worst =
        files.iter().rfind(|backup| matches!(backup.problem, Some(BackupProblem::WillNotRestore(_))))?;
    let request = Criteria { model: model.clone(), ..Criteria::default() };
    Some(Advice::for_path(&worst.path, NextStep::Doctor(request)))
}

pub(crate) fn check(request: &BackupsRequest) -> Result<Backups> {
    let BackupsRequest { folder, names, limits, model, now } = request;
    let mut files = files::read_all(folder, names, &model.choice)?;
    files.sort_by_key(|backup| backup.figures.as_ref().map(|figures| (figures.time, figures.index)));
    set_other_clusters_apart(&mut files);

    let newest = good(&files).next_back();
    // A link or a copy, such as `latest.snap`, is not an earlier backup.
    let previous = good(&files).rfind(|(_, old)| newest.is_some_and(|(_, new)| old.time < new.time));
    let gates = limits.check(newest.map(|(_, figures)| figures), previous.map(|(_, figures)| figures), *now);
    // A jump in size is explained by the last step alone.
    let has_jumped =
        gates.iter().any(|gate| !gate.ok && matches!(gate.gate, GateKind::Growth | GateKind::Shrinkage));
    let since = if has_jumped { previous } else { previous.and(good(&files).next()) };
    let trend = since.zip(newest).map(|((old, _), (new, _))| trend(old, new, model));

    let mut backups = Backups {
        folder: folder.as_path().into(),
        ok: false,
        checked_at: *now,
        gates,
        trend,
        advice: advise(&files, model),
        files,
    };
    backups.ok = backups.has_only_good_files() && backups.gates.iter().all(|gate| gate.ok);
    Ok(backups)
}

impl Backups {
    /// The good backups, oldest first.
    pub fn good(&self) -> impl DoubleEndedIterator<Item = (&Backup, &BackupFigures)> {
        good(&self.files)
    }

    pub fn count(&self, status: BackupStatus) -> u64 {
        self.files.iter().filter(|backup| backup.status() == status).count() as u64
    }

    /// An empty folder has not.
    pub fn has_only_good_files(&self) -> bool {
        !self.files.is_empty() && self.files.iter().all(|backup| backup.problem.is_none())
    }
}
