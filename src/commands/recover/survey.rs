//! Takes stock of the inputs: the entries of their logs, and the snapshots that a replay can start from.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::RecoverRequest;
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::Hint,
        units::counted,
    },
    commands::log::servers::Servers,
    format::{
        archive::{
            directory,
            directory::Snapshots,
            meta::{Meta, Server},
            source::{Source, SourceNote},
        },
        raftlog::{LogStore, timeline::Timeline},
    },
    product::any::AnyProduct,
};

/// A snapshot to start from. Its state has not been checked yet.
#[derive(Clone)]
pub(super) struct Base {
    pub path: PathBuf,
    pub meta: Meta,
}

pub(super) struct Survey {
    pub timeline: Timeline,
    pub servers: Servers,
    pub bases: Vec<Base>,
    /// The highest index that a snapshot shows to be committed.
    pub committed: u64,
    pub warnings: Vec<Finding>,
    /// The paths of every store and snapshot that was found.
    pub paths: Vec<PathBuf>,
}

/// The log store that an input is or holds, and the snapshots beside it.
fn look_into(input: &Path, warnings: &mut Vec<Finding>) -> Result<(Option<LogStore>, Snapshots)> {
    let store =
        if directory::is_folder(input)? { LogStore::below(input)? } else { Some(LogStore::find(input)?) };
    if let Some(LogStore { path, second_log: Some(wal), .. }) = store {
        let error = Error::harmful(format!("{} has two raft logs, with different writes", input.display()));
        return Err(error
            .suggest(Hint::CompareLogs)
            .suggest(Hint::with_input("To take the one that a server uses", input, &path))
            .suggest(Hint::with_input("To take the one that it ignores", input, &wal)));
    }
    let folder = store.as_ref().map_or_else(|| input.into(), LogStore::raft_folder);
    // The folder around a lone log file may hold anything.
    let snapshots = if store.is_none() || directory::is_folder(&folder.join("snapshots"))? {
        Snapshots::below(&folder)?
    } else {
        Snapshots::default()
    };
    if store.is_none() && snapshots.listed.is_empty() {
        let message = format!("there is no raft log and no snapshot in {}", input.display());
        return Err(Error::invalid(message).hint("Give a server's data directory."));
    }
    if store.is_none() {
        warnings
            .push(Finding::note(Code::WritesLost, format!("There is no raft log in {}.", input.display())));
    }
    for folder in &snapshots.unlisted {
        warnings.push(SourceNote::UnreadableMeta(folder.clone()).finding());
    }
    Ok((store, snapshots))
}

fn open_backup(path: &Path, timeline: &Timeline) -> Result<Base> {
    let source = Source::open(path)?;
    let Some(meta) = AnyProduct::open(&source)?.1.meta() else {
        let message = format!("{} does not say at which index it ends", path.display());
        return Err(Error::invalid(message).hint("Give the saved archive, or a snapshot directory."));
    };
    if let Some(slot) = timeline.get(meta.index).filter(|slot| slot.term != meta.term) {
        let message = format!(
            "{} is not of this log's history: it ends at index {} in term {}, where the log has term {}",
            path.display(),
            meta.index,
            meta.term,
            slot.term
        );
        return Err(Error::invalid(message).hint("Give a backup of this cluster, as it was saved."));
    }
    Ok(Base { path: path.into(), meta })
}

/// Refuses inputs whose memberships from one index have no server in common.
fn require_one_cluster(snapshots: &[Base], timeline: &Timeline) -> Result<()> {
    let mut known: BTreeMap<u64, (String, &[Server])> = BTreeMap::new();
    for change in timeline.memberships() {
        known.insert(change.index, ("the log".into(), &change.servers));
    }
    for Base { path, meta } in snapshots.iter().filter(|base| !base.meta.servers().is_empty()) {
        let own = (path.display().to_string(), meta.servers());
        let (other, servers) = known.entry(meta.configuration_index).or_insert(own);
        if !servers.iter().any(|server| meta.servers().iter().any(|own| own.id == server.id)) {
            let message = format!(
                "{} and {other} are not of one cluster: at index {} they have no server in common",
                path.display(),
                meta.configuration_index
            );
            return Err(Error::invalid(message).hint("Leave one of them out."));
        }
    }
    Ok(())
}

pub(super) fn survey(request: &RecoverRequest) -> Result<Survey> {
    let mut warnings = Vec::new();
    let mut stores = Vec::new();
    let mut bases = Vec::new();
    let mut committed = 0;
    for input in &request.inputs {
        let (store, snapshots) = look_into(input, &mut warnings)?;
        stores.extend(store);
        committed = committed.max(snapshots.highest_index());
        bases.extend(snapshots.listed.into_iter().map(|found| Base { path: found.folder, meta: found.meta }));
    }
    let mut servers = Servers::default();
    let mut timeline = Timeline::build(stores, request.uses_free_pages, &mut |entry| servers.visit(entry))?;
    for base in &bases {
        timeline.yield_to_snapshot(base.meta.index, base.meta.term);
    }
    for log in &timeline.logs {
        for fault in &log.condition.faults {
            let message = format!("{} is damaged or in use: {fault}.", log.store.path.display());
            warnings.push(Finding::note(Code::WritesLost, message));
        }
    }
    if timeline.overruled > 0 {
        let entries = counted(timeline.overruled, "entry");
        warnings.push(Finding::note(
            Code::LeftOut,
            format!("The replay leaves out {entries} that a later term had overruled."),
        ));
    }
    let backup = request.base.as_deref().map(|path| open_backup(path, &timeline)).transpose()?;
    bases.extend(backup.clone());
    // One directory is of one cluster, whatever has been done to its membership.
    if request.inputs.len() > 1 || backup.is_some() {
        require_one_cluster(&bases, &timeline)?;
    }
    committed = committed.max(backup.as_ref().map_or(0, |backup| backup.meta.index));
    let mut paths: Vec<PathBuf> = bases.iter().map(|base| base.path.clone()).collect();
    paths.extend(timeline.logs.iter().map(|log| log.store.path.clone()));
    if let Some(backup) = backup {
        bases = vec![backup];
    }
    Ok(Survey { timeline, servers, bases, committed, warnings, paths })
}
