//! What a server would make of its data directory at the next start.

use std::path::{Path, PathBuf};

use crate::{
    analysis::verify::verify,
    archive::{directory, source::Source},
    consul::versions::Release,
    error::Result,
    finding::{Code, Finding},
    fix::ServerStep,
    scan::pass::{Pass, Scanned},
};

/// A server tries this many of its snapshots, newest first.
const TRIED: usize = 2;

pub(crate) enum Start {
    /// It loads this snapshot, and then replays the log up to that index, if the log has more.
    Loads { folder: PathBuf, replays_to: Option<u64> },
    /// None of the snapshots that it tries would load.
    Fails,
}

pub(super) struct Directory {
    pub findings: Vec<Finding>,
    pub start: Start,
}

struct Snapshot {
    folder: PathBuf,
    index: u64,
    /// Why it would not load.
    fault: Option<String>,
}

fn first_fault(findings: &[Finding]) -> Option<String> {
    findings.iter().find(|finding| finding.code.stops_load()).map(ToString::to_string)
}

impl Snapshot {
    fn read(folder: &Path, target: Release) -> Result<Self> {
        let source = Source::open(folder)?;
        let fault = first_fault(&verify(&source, Some(target))?.findings);
        let index = Pass::open(&source)?.meta().map_or(0, |meta| meta.index);
        Ok(Self { folder: folder.into(), index, fault })
    }

    fn check(folder: &Path, target: Release) -> Self {
        Self::read(folder, target).unwrap_or_else(|error| Self {
            folder: folder.into(),
            index: 0,
            fault: Some(error.to_string()),
        })
    }
}

/// Findings about the folders in which a server sees no snapshot.
fn find_strays(source: &Source, snapshots: &[Snapshot], findings: &mut Vec<Finding>) {
    for folder in directory::list(&directory::snapshots_below(&source.named)).unwrap_or_default() {
        if directory::is_unfinished(&folder) {
            let message = format!("{} was never finished", folder.display());
            findings.push(
                Finding::new(Code::SnapshotUnfinished, None, message)
                    .fixed_by(ServerStep::DeleteUnfinished(folder)),
            );
        } else if folder.is_dir() && snapshots.iter().all(|snapshot| snapshot.folder != folder) {
            let message =
                format!("{} lacks its state or a readable meta.json, and is ignored", folder.display());
            findings.push(
                Finding::new(Code::SnapshotUnusable, None, message).fixed_by(ServerStep::SetAside(folder)),
            );
        }
    }
}

/// `None` unless the user named a data directory. `of_newest` are the findings about its newest snapshot.
pub(super) fn examine(
    source: &Source,
    scanned: &Scanned,
    of_newest: &[Finding],
    target: Release,
) -> Option<Directory> {
    if !source.named.is_dir() || directory::holds_state(&source.named) {
        return None;
    }
    let index = scanned.meta.as_ref().map_or(0, |meta| meta.index);
    let mut snapshots =
        vec![Snapshot { folder: source.path.parent()?.into(), index, fault: first_fault(of_newest) }];
    snapshots.extend(source.siblings.iter().map(|folder| Snapshot::check(folder, target)));

    let mut findings = Vec::new();
    for Snapshot { folder, fault, .. } in &snapshots {
        if let Some(fault) = fault {
            let message = format!("{} would not load: {fault}", folder.display());
            findings.push(
                Finding::new(Code::SnapshotUnusable, None, message)
                    .fixed_by(ServerStep::SetAside(folder.clone())),
            );
        }
    }
    find_strays(source, &snapshots, &mut findings);
    let Some(Snapshot { folder, index, .. }) =
        snapshots.into_iter().take(TRIED).find(|snapshot| snapshot.fault.is_none())
    else {
        return Some(Directory { findings, start: Start::Fails });
    };
    let mut replays_to = None;
    if let Some((first, last)) = source.log.as_ref().and_then(|log| log.range) {
        if first.saturating_sub(1) > index {
            let message =
                format!("{} ends at index {index}, and the log starts only at {first}", folder.display());
            findings.push(Finding::new(Code::LogGap, None, message));
        }
        replays_to = Some(last).filter(|&last| last > index);
    }
    Some(Directory { findings, start: Start::Loads { folder, replays_to } })
}
