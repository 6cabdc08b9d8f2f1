//! Rebuilds a cluster's state at a chosen moment, from its servers' data directories.
//!
//! [`survey`] reads the inputs, [`plan`] chooses a base and a last entry, [`replay`] has the product's
//! own program apply the entries, and [`output`] packs the result. The inputs are only read.

mod base;
mod fitness;
mod losses;
pub(crate) mod memory;
mod output;
mod plan;
mod replay;
pub(crate) mod report;
pub(crate) mod request;
mod survey;

use std::{
    ops::ControlFlow,
    time::{Duration, Instant},
};

use self::{
    base::SoundBase,
    memory::{MemoryBudget, Shelved},
    plan::Plan,
    replay::{Attempt, Replayed, Replayer},
    report::{BaseUsed, FatalCause, FatalEntry, Recovered},
    survey::Survey,
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        hint::Hint,
        release::Release,
    },
    format::raftlog::timeline::Timeline,
    product::any::AnyProduct,
    rewrite::destination::Destination,
    server::{
        program::Program,
        run::{Failure, Limits},
        stage::Staged,
    },
};

pub(crate) use self::{
    plan::on_last_day,
    request::{RecoverRequest, Until},
};

const WRITER_UNKNOWN: &str = "Nothing here shows the servers' exact version. Make sure that the program is \
    no older than they were: an older one drops the fields that it does not know.";
const MAY_BE_OVERRULED: &str =
    "A recovered entry may be one that a later leader overruled, if the entry that replaced it is lost too.";
const MAY_BE_UNCOMMITTED: &str = "The last entries may be uncommitted: a log does not record which of them \
    the cluster had agreed on, so the result may hold a write whose client saw it fail.";

/// What a recovery is busy with.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    Reading,
    CheckingBase,
    Replaying {
        entries: u64,
    },
    /// The server has died on one of so many entries.
    Searching {
        candidates: u64,
    },
    Writing,
}

/// How the replay of one plan has ended, unless it has stopped the recovery.
enum ReplayEnd {
    Replayed(Program, Box<Replayed>),
    BaseUnusable(String),
    Fatal(FatalEntry),
}

struct Recovery<'a> {
    request: &'a RecoverRequest,
    survey: Survey,
    limits: Limits,
    progress: &'a dyn Fn(Stage),
    program_time: Duration,
    is_writer_known: bool,
    shelved: Option<Shelved>,
}

/// The inner error is an answer too: the entry on which the server dies.
pub(crate) fn recover(
    request: &RecoverRequest,
    destination: Destination,
    progress: &dyn Fn(Stage),
) -> Result<Result<Recovered, FatalEntry>> {
    let start = Instant::now();
    let limits = Limits::new(request.kill_above, request.timeout)?;
    progress(Stage::Reading);
    let survey = survey::survey(request)?;
    let named = request.inputs.iter().chain(request.programs.iter().map(|(_, path)| path));
    let destination = destination.sparing(named.chain(&survey.paths))?;
    let mut recovery = Recovery {
        request,
        survey,
        limits,
        progress,
        program_time: Duration::ZERO,
        is_writer_known: false,
        shelved: None,
    };
    loop {
        let plan = plan::plan(&recovery.survey, request)?;
        match recovery.replay(&plan)? {
            ReplayEnd::Replayed(program, replayed) => {
                return recovery.finish(plan, &program, *replayed, &destination, start).map(Ok);
            }
            ReplayEnd::Fatal(entry) => return Ok(Err(entry)),
            ReplayEnd::BaseUnusable(why) => recovery.pass_over_base(plan, why)?,
        }
    }
}

/// The log of the request's inputs. It has every entry after the index `after` and up to `last`, unless
/// the request allows a loss.
pub(crate) fn log_between(request: &RecoverRequest, after: u64, last: u64) -> Result<Timeline> {
    let timeline = survey::survey(request)?.timeline;
    let reached = timeline.unbroken_from(after);
    if reached < last && !request.allows_loss {
        let why =
            format!("the log lacks index {}, so it doesn't show all that was written later", reached + 1);
        return Err(Error::harmful(why).suggest(Hint::ACCEPT_LOSS));
    }
    Ok(timeline)
}

impl Recovery<'_> {
    /// The next plan then starts from an older snapshot, as a server would.
    fn pass_over_base(&mut self, plan: Plan, why: String) -> Result<()> {
        let Some(base) = plan.base else {
            return Err(Error::invalid(format!("the replay can't start from nothing: {why}")));
        };
        if self.request.base.is_some() {
            return Err(Error::damaged(format!(
                "the replay can't start from {}: {why}",
                base.path.display()
            )));
        }
        self.survey.bases.retain(|other| other.path != base.path);
        self.survey
            .warnings
            .push(Finding::note(Code::WritesLost, format!("Passed over {}: {why}.", base.path.display())));
        Ok(())
    }

    fn product(&self, base: Option<&SoundBase>) -> Result<AnyProduct> {
        match (self.survey.servers.product, base.map(|base| base.product)) {
            (Some(of_log), Some(of_base)) if of_log != of_base => {
                Err(Error::invalid(format!("the log is {of_log}'s, and the snapshot is {of_base}'s")))
            }
            (Some(product), _) | (None, Some(product)) => Ok(product),
            (None, None) => match self.request.programs.last() {
                Some(&(product, _)) if product != AnyProduct::Consul => Ok(product),
                _ if self.survey.servers.is_of_unknown_program() => Err(Error::unsupported(
                    "no entry of this raft log is of a product whose log can be replayed",
                )),
                _ => Ok(AnyProduct::Consul),
            },
        }
    }

    /// A backup from a newer Consul was restored on these servers, and they died of it.
    fn was_too_new_for_its_servers(&self, plan: &Plan, writer: Option<Release>) -> Result<bool> {
        match (&plan.base, self.survey.servers.newest_by_term(u64::MAX)) {
            (Some(base), Some(servers)) if self.request.base.is_none() && writer > Some(servers) => {
                base::is_refused_by(base, servers)
            }
            _ => Ok(false),
        }
    }

    fn replay(&mut self, plan: &Plan) -> Result<ReplayEnd> {
        (self.progress)(Stage::CheckingBase);
        let base = match plan.base.as_ref().map(|base| base::stage(base, plan.after)).transpose()? {
            Some(Ok(sound)) => Some(sound),
            Some(Err(why)) => return Ok(ReplayEnd::BaseUnusable(why)),
            None => None,
        };
        let base_writer = base.as_ref().and_then(|base| base.writer);
        if self.was_too_new_for_its_servers(plan, base_writer)? {
            return Ok(ReplayEnd::BaseUnusable(
                "it is from a newer Consul, and these servers can't load it".into(),
            ));
        }
        let product = self.product(base.as_ref())?;
        let asked = Instant::now();
        let program = Program::find(product, self.request.program_of(product))?;
        self.program_time += asked.elapsed();
        let writer = fitness::writer(&self.survey, plan, base_writer);
        fitness::require_fit(&self.survey, plan, self.request, &program, writer)?;
        self.is_writer_known = writer.is_some() && product == AnyProduct::Consul;
        losses::require_last_write(&self.survey, plan, self.request)?;
        losses::require_whole_writes(&self.survey, plan, self.request)?;
        self.shelved = None;
        let staged = match base {
            Some(base) => {
                let (limit, timeline) = (self.limits.kill_above, &self.survey.timeline);
                let budget = MemoryBudget { limit, program: &program, timeline, plan, request: self.request };
                let (staged, shelved) = budget.fit(base.staged)?;
                self.shelved = shelved;
                Some(staged)
            }
            None if plan.after > 0 => Some(base::stage_empty(product, plan.after)?),
            None => None,
        };
        self.run_server(program, staged, plan)
    }

    fn run_server(&mut self, program: Program, base: Option<Staged>, plan: &Plan) -> Result<ReplayEnd> {
        (self.progress)(Stage::Replaying { entries: plan.last - plan.after });
        let mut replayer = Replayer {
            program: &program,
            timeline: &self.survey.timeline,
            base,
            after: plan.after,
            request: self.request,
            limits: self.limits,
            progress: self.progress,
            program_time: &mut self.program_time,
        };
        let refused = ReplayEnd::BaseUnusable(format!("{program} does not load it"));
        let cause = match replayer.attempt(plan.last)? {
            Attempt::Replayed(replayed) => return Ok(ReplayEnd::Replayed(program, replayed)),
            Attempt::BaseRefused => return Ok(refused),
            Attempt::Failed(failure) => return Err(replay_failed(failure)),
            Attempt::Panicked(cause) => cause,
        };
        // A log's first entry is raft's own, so this replays no command.
        let before_commands = plan.after.max(1);
        match replayer.attempt(before_commands)? {
            Attempt::Replayed(_) => {}
            Attempt::Panicked(_) | Attempt::BaseRefused => return Ok(refused),
            Attempt::Failed(failure) => return Err(replay_failed(failure)),
        }
        let index = replayer.find_fatal_index(before_commands, plan.last)?.map_err(replay_failed)?;
        self.fatal_entry(&program, index, cause).map(ReplayEnd::Fatal)
    }

    fn fatal_entry(&self, program: &Program, index: u64, cause: FatalCause) -> Result<FatalEntry> {
        let product = program.product;
        let mut found = None;
        self.survey.timeline.read(index - 1, index, &mut |write| {
            found = Some(replay::name_entry(write, product));
            ControlFlow::Break(())
        })?;
        let unsteady = || Error::invalid("the server dies during the replay, but not always at one entry");
        Ok(FatalEntry { product, program: program.release, entry: found.ok_or_else(unsteady)?, cause })
    }

    fn finish(
        mut self,
        plan: Plan,
        program: &Program,
        Replayed { server, snapshot, tally }: Replayed,
        destination: &Destination,
        start: Instant,
    ) -> Result<Recovered> {
        (self.progress)(Stage::Writing);
        let lost = losses::of_replay(&self.survey, &plan, self.request, &tally);
        let Survey { timeline, committed, mut warnings, .. } = self.survey;
        warnings.extend(lost);
        let mut doubt = |message: &str| warnings.push(Finding::note(Code::ResultInDoubt, message));
        if !self.is_writer_known {
            doubt(WRITER_UNKNOWN);
        }
        let mut meta = output::true_meta(&plan, &timeline);
        let leaves_writes_out =
            !matches!(self.request.until, Until::LastWrite) || !self.request.skipped.is_empty();
        meta.fits_up_to = (leaves_writes_out || meta.fits_up_to.is_some()).then_some(meta.position());
        let packed_with = if self.request.is_bare { None } else { Some(&meta) };
        let shelf = self.shelved.as_mut().map(|shelved| &mut shelved.shelf);
        let written = output::write(&snapshot, shelf, packed_with, program.release, destination)?;
        let isolation = server.process.isolation();
        drop(server);
        for finding in written.findings {
            doubt(&format!("In the result: {}.", finding.message));
        }
        if tally.recovered > 0 {
            doubt(MAY_BE_OVERRULED);
        }
        if plan.last > committed {
            doubt(MAY_BE_UNCOMMITTED);
        }
        warnings.sort_by_key(|warning| warning.code != Code::WritesLost);
        let base = plan.base.map(|base| BaseUsed {
            file: base.path.as_path().into(),
            index: base.meta.index,
            time: base.meta.time(),
        });
        Ok(Recovered {
            ok: true,
            is_bare: self.request.is_bare,
            output: destination.name(),
            product: program.product,
            program: program.release,
            isolation,
            base,
            until: plan.until,
            last_index: plan.last,
            last_term: meta.term,
            last_time: timeline.get(plan.last).and_then(|slot| slot.time),
            applied_entries: tally.applied,
            recovered_entries: tally.recovered,
            skipped: tally.skipped,
            gaps: plan.gaps,
            beyond: plan.beyond,
            reachable: plan.reachable,
            tail_may_be_uncommitted: plan.last > committed,
            records: written.records,
            state_bytes: written.state_bytes,
            seconds: start.elapsed().as_secs_f64(),
            program_seconds: self.program_time.as_secs_f64(),
            warnings,
        })
    }
}

fn replay_failed(failure: Failure) -> Error {
    Error::invalid(format!("the replay failed: {}", failure.words())).suggest(Hint::RaiseLimits)
}
