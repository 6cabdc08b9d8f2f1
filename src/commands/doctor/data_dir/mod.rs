//! What a server would make of its data directory at the next start.
//!
//! It opens its log, loads the first of its two newest snapshots that will load, and then needs every
//! entry from there to the log's end.

mod snapshots;
pub(crate) mod store;

use std::{fs, path::Path};

use serde::Serialize;

use self::{
    snapshots::Loading,
    store::{Outlook, find_damage, find_ignored_log},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        fix::{Fix, FollowUp, Rebuild, Replay},
        release::{Release, Target},
        text::Text,
        units::counted,
    },
    commands::log::{
        data_dir::DataDir,
        last_seen::{LAST_SEEN_FILE, last_seen_fault},
    },
    format::{
        archive::{
            directory,
            directory::{Snapshot, TRIED_BY_SERVER},
        },
        raftlog::timeline::Timeline,
    },
    product::any::AnyProduct,
};

/// The term of the first election of a server that has lost its log.
const FIRST_TERM: u64 = 1;

#[derive(Clone, Serialize)]
pub(crate) struct Start {
    pub directory: Text,
    /// Nothing was found that stops the server, or makes it lose writes.
    pub ok: bool,
    pub outlook: Outlook,
    /// The one that it loads.
    pub snapshot: Option<Text>,
    /// The log's last index, if that is past the snapshot.
    pub replays_to: Option<u64>,
    /// The last Consul to run here was too old to date its entries, and an earlier one was not.
    pub downgraded: bool,
}

impl Start {
    fn new(directory: &DataDir, outlook: Outlook) -> Self {
        let (directory, ok) = (directory.path.as_path().into(), outlook == Outlook::Starts);
        Self { directory, ok, outlook, snapshot: None, replays_to: None, downgraded: false }
    }

    pub(super) fn worsen(&mut self, outlook: Outlook) {
        self.outlook = self.outlook.max(outlook);
        self.ok = self.outlook == Outlook::Starts;
    }
}

pub(super) struct DirectoryVerdict {
    pub findings: Vec<Finding>,
    pub start: Start,
}

/// A snapshot that has been examined already.
#[derive(Clone, Copy)]
pub(super) struct ExaminedSnapshot<'a> {
    pub folder: &'a Path,
    pub findings: &'a [Finding],
    pub writer: Option<Release>,
}

fn find_gaps(timeline: &Timeline, loaded: Option<&Snapshot>, findings: &mut Vec<Finding>) {
    let index = loaded.map_or(0, |snapshot| snapshot.meta.index);
    let first = timeline.span().map_or(0, |span| span.first);
    for hole in timeline.holes_after(index) {
        let message = match loaded {
            _ if hole.first > first => format!("the log lacks index {hole}"),
            Some(Snapshot { folder, .. }) => {
                format!("{} ends at index {index}, and the log starts only at {first}", folder.display())
            }
            None => format!("there is no snapshot, and the log starts only at index {first}"),
        };
        findings.push(Finding::new(Code::LogGap, None, message));
    }
}

/// Raft never lowers its term, so one below a snapshot's shows that the log store was replaced.
fn find_term_behind(directory: &DataDir, findings: &mut Vec<Finding>) {
    let Some(newest) = directory.snapshots.listed.first() else { return };
    let (folder, term) = (newest.folder.display(), newest.meta.term);
    if let Some(log) = directory.log() {
        if let Some(current) = log.condition.current_term.filter(|&current| current < term) {
            let message = format!("the server's term is {current}, below term {term} of {folder}");
            findings.push(Finding::new(Code::TermBehind, None, message));
        }
        return;
    }
    if directory.raft_folder().is_none() {
        return;
    }
    let ahead = directory.snapshots.listed.iter().filter(|snapshot| snapshot.meta.term > FIRST_TERM).count();
    let learns_term = newest.meta.servers().iter().filter(|server| server.is_voter()).count() > 1;
    if ahead >= TRIED_BY_SERVER && !learns_term {
        let message = format!(
            "there is no raft log, so the term starts again at {FIRST_TERM}, below term {term} of {folder}"
        );
        findings.push(Finding::new(Code::TermBehind, None, message));
    } else {
        let message = format!("there is no raft log in {}", directory.path.display());
        findings.push(Finding::new(Code::LogMissing, None, message));
    }
}

/// What a recovery must be allowed to do here. `None` if there is nothing to recover.
fn replay_for(directory: &DataDir, loading: &Loading<'_>, lacks_entries: bool) -> Result<Option<Replay>> {
    let has_start = !loading.sound_indexes.is_empty() || directory.timeline.unbroken_from(0) > 0;
    let mut replay = Replay { uses_free_pages: lacks_entries || !has_start, ..Replay::default() };
    replay.names_program = directory.product() == AnyProduct::Consul
        && directory.newest_version().is_none()
        && loading.sound_indexes.is_empty();
    let stores = directory.log().map(|log| log.store.clone()).into_iter().collect();
    let with_freed = Timeline::build(stores, replay.uses_free_pages, &mut |_| {})?;

    if loading.sound_indexes.is_empty() && with_freed.memberships().next().is_none() {
        replay.restore_command = Some(directory.product().conventions().restore_command);
    }
    let starts = loading.sound_indexes.iter().chain(&[0]);
    let reached = starts.map(|&index| with_freed.unbroken_from(index)).max().unwrap_or(0);
    if reached == 0 {
        replay.allows_loss = true;
        return Ok(with_freed.span().map(|_| replay));
    }
    if reached < directory.snapshots.highest_index() || !with_freed.is_known_to_end_at(reached) {
        replay.until_index = Some(reached);
    }
    Ok(Some(replay))
}

/// One way out for all that is wrong: recover the state, and restore it on a fresh raft folder.
fn way_out(
    directory: &DataDir,
    loading: &Loading<'_>,
    findings: &[Finding],
    fatal_entries: Vec<u64>,
    target: Release,
) -> Result<Rebuild> {
    let lacks_entries =
        findings.iter().any(|finding| matches!(finding.code, Code::LogDamaged | Code::LogGap));
    let mut replay = replay_for(directory, loading, lacks_entries)?;
    let product = directory.product();
    // Only Consul's log shows the version of its servers.
    let newer_writer =
        directory.newest_version().filter(|writer| *writer > target && product == AnyProduct::Consul);
    if let Some(replay) = replay.as_mut().filter(|_| newer_writer.is_none()) {
        let last = replay.until_index.unwrap_or(u64::MAX);
        replay.skipped = fatal_entries.into_iter().filter(|&index| index <= last).collect();
    }
    let mut raft_folder = directory.raft_folder().unwrap_or_else(|| directory.path.clone());
    // A folder can't be moved by a name such as `.`.
    if raft_folder.file_name().is_none() {
        raft_folder = fs::canonicalize(&raft_folder).map_err(Error::on("read", &directory.path))?;
    }
    Ok(Rebuild {
        raft_folder,
        loses_writes: replay
            .as_ref()
            .is_some_and(|replay| replay.until_index.is_some() || replay.allows_loss),
        replay,
        target: target.to_string(),
        newer_writer: newer_writer.map(|writer| writer.to_string()),
    })
}

/// What stops a server whose state is not in snapshots. Only its log store is looked at.
pub(super) fn examine_store(directory: &DataDir) -> Result<DirectoryVerdict> {
    let mut findings = Vec::new();
    let mut start = Start::new(directory, find_damage(directory, 0, &mut findings)?);
    if let Some(log) = directory.log().filter(|log| log.condition.is_marked_removed) {
        let message = format!("{} is marked as removed from its cluster", log.store.path.display());
        findings.push(Finding::new(Code::ServerRemoved, None, message));
        start.worsen(Outlook::Fails);
    }
    Ok(DirectoryVerdict { findings, start })
}

pub(super) fn examine(
    directory: &DataDir,
    examined: Option<ExaminedSnapshot<'_>>,
    chosen: Target,
) -> Result<DirectoryVerdict> {
    let (mut findings, target) = (Vec::new(), chosen.release);
    let loading = snapshots::examine(directory, examined, target, &mut findings)?;
    let index = loading.loaded.map_or(0, |snapshot| snapshot.meta.index);
    let mut start = Start::new(directory, find_damage(directory, index, &mut findings)?);
    if loading.loaded.is_none() && !directory.snapshots.listed.is_empty() {
        let tried = directory.snapshots.listed.len().min(TRIED_BY_SERVER) as u64;
        let message = format!("a server tries {} here, and can load none", counted(tried, "snapshot"));
        findings.push(Finding::new(Code::NoSnapshotLoads, None, message));
    } else if matches!(start.outlook, Outlook::Starts | Outlook::Fails) {
        // Otherwise the server sees no gap where our reader does.
        find_gaps(&directory.timeline, loading.loaded, &mut findings);
    }
    let mut fatal_entries = Vec::new();
    for (entry, fault) in directory.fatal_entries(index, u64::MAX, target)? {
        findings.push(Finding::new(Code::EntryUnsupported, None, format!("entry {entry} {fault}")));
        fatal_entries.push(entry);
    }
    let first_chunk = directory.first_chunk_after(index);
    if let Some(chunk) = first_chunk.filter(|_| directory.has_peers_json()) {
        let message =
            format!("entry {chunk} is a chunk, which the recovery from raft/peers.json can't decode");
        findings.push(Finding::new(Code::EntryUnsupported, None, message));
    }
    if findings.iter().any(|finding| finding.is_error() && finding.code != Code::LogDamaged) {
        start.worsen(Outlook::Fails);
    }
    find_term_behind(directory, &mut findings);

    if findings.iter().any(Finding::is_error) {
        let rebuild = way_out(directory, &loading, &findings, fatal_entries, target)?;
        for finding in &mut findings {
            if finding.is_error() {
                finding.fix = FollowUp::Rebuild(Box::new(rebuild.clone())).into();
            } else if finding.code == Code::SnapshotUnusable {
                // The recovery may need it, and the rebuild sets it aside with the rest.
                finding.fix = Fix::None;
            }
        }
    }
    let writer = directory.newest_version().or(examined.and_then(|examined| examined.writer));
    let ignored_log = find_ignored_log(directory, chosen, writer);
    let loads_nothing = |examined: ExaminedSnapshot<'_>| {
        examined.findings.iter().any(|finding| finding.code == Code::RestoreEndsEarly)
    };
    if ignored_log.is_some() || examined.is_some_and(loads_nothing) {
        start.worsen(Outlook::LosesWrites);
    }
    findings.extend(ignored_log);
    if let Some(chunk) = first_chunk {
        let message = format!("a chunked write starts at index {chunk}, which no snapshot covers");
        findings.push(Finding::new(Code::ChunkedWritePending, None, message).fixed_by(FollowUp::Recover));
    }
    let home = directory.raft_folder().map(|raft| directory::parent(&raft));
    let rejoin_fault = home.as_deref().and_then(last_seen_fault);
    if let Some((home, fault)) = home.zip(rejoin_fault.as_ref()) {
        let message = format!("{} {fault}", home.join(LAST_SEEN_FILE).display());
        findings.push(Finding::new(Code::RejoinRefused, None, message).fixed_by(FollowUp::Mend));
        start.worsen(Outlook::Fails);
    }
    let start = Start {
        snapshot: loading.loaded.map(|snapshot| snapshot.folder.as_path().into()),
        replays_to: directory.timeline.span().map(|span| span.last).filter(|&last| last > index),
        downgraded: directory.was_downgraded && directory.product() == AnyProduct::Consul,
        ..start
    };
    Ok(DirectoryVerdict { findings, start })
}
