//! Has the product's own program turn a snapshot and a log into a snapshot.
//!
//! A server that finds `raft/peers.json` at its start loads its snapshot, applies every later entry and
//! saves the result, with no leader and no network. That hands chunks to the state machine unjoined, so
//! we join them first. Every index that is not a whole command becomes a no-op.

use std::{
    fs, io,
    ops::ControlFlow,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use serde_json::json;

use super::{
    RecoverRequest, Stage,
    report::{FatalCause, NamedEntry},
};
use crate::{
    base::error::{Error, Result},
    commands::log::command,
    format::{
        archive::directory,
        raftlog::{
            bolt_writer::BoltWriter,
            chunks::{Wholeness, Write},
            entry::LogEntry,
            timeline::Timeline,
        },
    },
    product::any::AnyProduct,
    server::{
        program::Program,
        run::{Failure, Limits, Mode},
        stage,
        stage::Staged,
        throwaway::{Home, Throwaway},
    },
};

/// The one voter of the staged cluster. It is not the server, which therefore never leads.
const ABSENT_VOTER: &str = "736e6170-746f-4f6c-8000-616273656e74";
/// What raft says when a state machine has refused the snapshot.
const BASE_REFUSED: &str = "failed to restore any of the available snapshots";

/// What became of the entries that were staged.
#[derive(Default)]
pub(super) struct ReplayTally {
    pub applied: u64,
    pub recovered: u64,
    pub skipped: Vec<NamedEntry>,
    /// The last indexes of the writes that have lost a chunk.
    pub lacking_chunks: Vec<u64>,
}

pub(super) struct Replayed {
    /// The server that did the replay, which has ended. The snapshot lasts as long as this does.
    pub server: Throwaway,
    pub snapshot: PathBuf,
    pub tally: ReplayTally,
}

pub(super) enum Attempt {
    Replayed(Box<Replayed>),
    /// Nothing of a panic's line is kept, because it may dump the entry.
    Panicked(FatalCause),
    BaseRefused,
    Failed(Failure),
}

pub(super) fn name_entry(write: &Write<'_>, product: AnyProduct) -> NamedEntry {
    let LogEntry { index, term, time, .. } = write.entry;
    NamedEntry { index, term, r#type: command::name(write, product), time }
}

/// A `raft.db` that has every index, with no-ops wherever nothing is appended.
struct StagedLog {
    writer: BoltWriter,
    last: u64,
}

impl StagedLog {
    fn fill_up_to(&mut self, last: u64, term: u64) -> io::Result<()> {
        while self.last < last {
            self.last += 1;
            self.writer.append(&LogEntry::no_op(self.last, term))?;
        }
        Ok(())
    }

    fn append(&mut self, entry: &LogEntry<'_>) -> io::Result<()> {
        self.fill_up_to(entry.index - 1, entry.term)?;
        self.last = entry.index;
        self.writer.append(entry)
    }
}

/// The finished snapshot in `folder` that is not the `staged` one.
fn new_snapshot(folder: &Path, staged: Option<&PathBuf>) -> Option<PathBuf> {
    let all = directory::list(folder).ok()?;
    // A server also tries its permissions there, with a file.
    let is_finished = |path: &PathBuf| !directory::is_unfinished(path) && directory::holds_state(path);
    all.into_iter().find(|path| Some(path) != staged && is_finished(path))
}

pub(super) struct Replayer<'a> {
    pub program: &'a Program,
    pub timeline: &'a Timeline,
    /// The state to start from, which ends at the index `after`.
    pub base: Option<Staged>,
    pub after: u64,
    pub request: &'a RecoverRequest,
    pub limits: Limits,
    pub progress: &'a dyn Fn(Stage),
    pub program_time: &'a mut Duration,
}

impl Replayer<'_> {
    fn stage_log(&self, path: &Path, last: u64) -> Result<ReplayTally> {
        let mut log =
            StagedLog { writer: BoltWriter::create(path).map_err(stage::failed)?, last: self.after };
        let mut tally = ReplayTally::default();
        let mut written = Ok(());
        self.timeline.read(self.after, last, &mut |write| {
            if self.request.skips(write) {
                tally.skipped.push(name_entry(write, self.program.product));
                return ControlFlow::Continue(());
            }
            if write.wholeness == Wholeness::LacksChunks {
                tally.lacking_chunks.push(write.entry.index);
                return ControlFlow::Continue(());
            }
            let earlier_chunks = write.chunks.iter().filter(|&&index| index <= self.after).count();
            let entries = write.entries() - earlier_chunks as u64;
            tally.applied += entries;
            if write.entry.is_recovered {
                tally.recovered += entries;
            }
            if write.wholeness == Wholeness::Whole && write.entry.is_command() {
                written = log.append(&write.entry);
            }
            if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        written.map_err(stage::failed)?;
        let last_term = self.timeline.at_or_before(last).map_or(1, |slot| slot.term);
        log.fill_up_to(last, last_term).map_err(stage::failed)?;
        log.writer.finish().map_err(stage::failed)?;
        Ok(tally)
    }

    /// Replays up to and with the index `last`, on a fresh server.
    pub fn attempt(&mut self, last: u64) -> Result<Attempt> {
        let home = Home::new()?;
        let raft = self.program.raft_folder(&home);
        fs::create_dir_all(&raft).map_err(stage::failed)?;
        let staged = self.base.as_ref().map(|base| base.install(&raft, &home.raft_address())).transpose()?;
        let tally = self.stage_log(&raft.join("raft.db"), last)?;
        let peers = json!([{"id": ABSENT_VOTER, "address": home.raft_address(), "non_voter": false}]);
        fs::write(raft.join("peers.json"), peers.to_string()).map_err(stage::failed)?;
        // Without this file, a server deletes peers.json unread.
        fs::write(raft.join("peers.info"), "").map_err(stage::failed)?;

        let start = Instant::now();
        let mut server = self.program.start(home, Mode::Boot, self.limits)?;
        let find_snapshot = || new_snapshot(&raft.join("snapshots"), staged.as_ref());
        let outcome = server.wait_until(|| find_snapshot().is_some());
        // It would go on to load what it has saved.
        server.process.end();
        *self.program_time += start.elapsed();
        match (find_snapshot(), outcome) {
            (Some(snapshot), _) => Ok(Attempt::Replayed(Box::new(Replayed { server, snapshot, tally }))),
            (None, Err(Failure::Died { .. })) if !server.process.was_killed() => self.explain_death(&server),
            (None, Err(failure)) => Ok(Attempt::Failed(failure)),
            (None, Ok(())) => Err(Error::invalid("the server removed the snapshot that it had saved")),
        }
    }

    fn explain_death(&self, server: &Throwaway) -> Result<Attempt> {
        let log = server.log();
        let Some(panic) = log.lines().find(|line| line.starts_with("panic: ")) else {
            if log.contains(BASE_REFUSED) {
                return Ok(Attempt::BaseRefused);
            }
            return Err(server.did_not_start(self.program));
        };
        Ok(Attempt::Panicked(if panic.starts_with("panic: failed to apply request") {
            FatalCause::UnknownType
        } else if panic.starts_with("panic: failed to decode") {
            FatalCause::Undecodable
        } else {
            FatalCause::Other
        }))
    }

    /// Halves the range until one entry is left. The server is known to die by the index `fatal`, and
    /// to get through `sound`.
    pub fn find_fatal_index(&mut self, mut sound: u64, mut fatal: u64) -> Result<Result<u64, Failure>> {
        while fatal - sound > 1 {
            (self.progress)(Stage::Searching { candidates: fatal - sound });
            let middle = sound + (fatal - sound) / 2;
            match self.attempt(middle)? {
                Attempt::Replayed(_) => sound = middle,
                Attempt::Panicked(_) | Attempt::BaseRefused => fatal = middle,
                Attempt::Failed(failure) => return Ok(Err(failure)),
            }
        }
        Ok(Ok(fatal))
    }
}
