//! Rebuilds a cluster's state at a chosen moment, from its servers' data directories.
//!
//! [`survey`] reads the inputs, [`plan`] chooses a base and a last entry, [`replay`] has the product's
//! own program apply the entries, and [`output`] packs the result. The inputs are only read.

mod base;
mod fitness;
mod losses;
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
    plan::Plan,
    replay::{Attempt, Program, Replayed, Replayer},
    report::{BaseUsed, FatalCause, FatalEntry, Recovered, Stop, Warning},
    survey::Survey,
};
use crate::{
    base::{error::Error, hint::EditHint},
    format::{raftlog::timeline::Timeline, scan::framing::Product},
    product::consul::versions::Release,
    rewrite::destination::Destination,
    server::{run::Limits, stage::Staged},
};

pub(crate) use self::{
    plan::on_last_day,
    request::{RecoverRequest, Until},
};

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
}

struct Recovery<'a> {
    request: &'a RecoverRequest,
    survey: Survey,
    limits: Limits,
    progress: &'a dyn Fn(Stage),
    program_time: Duration,
    is_writer_known: bool,
}

pub(crate) fn recover(
    request: &RecoverRequest,
    destination: Destination,
    progress: &dyn Fn(Stage),
) -> Result<Recovered, Stop> {
    let start = Instant::now();
    let limits = Limits::new(request.kill_above, request.timeout)?;
    progress(Stage::Reading);
    let survey = survey::survey(request)?;
    let named = request.inputs.iter().chain(&request.consul).chain(&request.nomad);
    let destination = destination.sparing(named.chain(&survey.paths))?;
    let mut recovery =
        Recovery { request, survey, limits, progress, program_time: Duration::ZERO, is_writer_known: false };
    loop {
        let plan = plan::plan(&recovery.survey, request)?;
        match recovery.replay(&plan)? {
            ReplayEnd::Replayed(program, replayed) => {
                return recovery.finish(plan, &program, *replayed, &destination, start);
            }
            ReplayEnd::BaseUnusable(why) => recovery.pass_over_base(plan, why)?,
        }
    }
}

/// The log of the request's inputs. It has every entry after the index `after` and up to `last`, unless
/// the request allows a loss.
pub(crate) fn log_between(request: &RecoverRequest, after: u64, last: u64) -> Result<Timeline, Error> {
    let timeline = survey::survey(request)?.timeline;
    let reached = timeline.unbroken_from(after);
    if reached < last && !request.allows_loss {
        let why =
            format!("the log lacks index {}, so it doesn't show all that was written later", reached + 1);
        return Err(Error::harmful(why).suggest(EditHint::AcceptLoss));
    }
    Ok(timeline)
}

impl Recovery<'_> {
    /// The next plan then starts from an older snapshot, as a server would.
    fn pass_over_base(&mut self, plan: Plan, why: String) -> Result<(), Error> {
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
        self.survey.warnings.push(Warning::BasePassedOver { path: base.path, why });
        Ok(())
    }

    fn product(&self, base: Option<&SoundBase>) -> Result<Product, Error> {
        match (self.survey.servers.product, base.map(|base| base.product)) {
            (Some(of_log), Some(of_base)) if of_log != of_base => {
                Err(Error::invalid(format!("the log is {of_log}'s, and the snapshot is {of_base}'s")))
            }
            (Some(product), _) | (None, Some(product)) => Ok(product),
            (None, None) if self.request.nomad.is_some() => Ok(Product::Nomad),
            (None, None) if self.survey.servers.is_of_unknown_program() => {
                Err(Error::unsupported("no entry of this raft log is Consul's or Nomad's"))
            }
            (None, None) => Ok(Product::Consul),
        }
    }

    /// A backup from a newer Consul was restored on these servers, and they died of it.
    fn was_too_new_for_its_servers(&self, plan: &Plan, writer: Option<Release>) -> Result<bool, Error> {
        match (&plan.base, self.survey.servers.newest_by_term(u64::MAX)) {
            (Some(base), Some(servers)) if self.request.base.is_none() && writer > Some(servers) => {
                base::is_refused_by(base, servers)
            }
            _ => Ok(false),
        }
    }

    fn replay(&mut self, plan: &Plan) -> Result<ReplayEnd, Stop> {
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
        let program = Program::find(product, self.request)?;
        self.program_time += asked.elapsed();
        let writer = fitness::writer(&self.survey, plan, base_writer);
        fitness::require_fit(&self.survey, plan, self.request, &program, writer)?;
        self.is_writer_known = writer.is_some() && product == Product::Consul;
        losses::require_last_write(&self.survey, plan, self.request)?;
        losses::require_whole_writes(&self.survey, plan, self.request)?;
        let staged = match base {
            Some(base) => Some(base.staged),
            None if plan.after > 0 => Some(base::stage_empty(product, plan.after)?),
            None => None,
        };
        self.run_server(program, staged, plan)
    }

    fn run_server(&mut self, program: Program, base: Option<Staged>, plan: &Plan) -> Result<ReplayEnd, Stop> {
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
        let refused =
            ReplayEnd::BaseUnusable(format!("{} {} does not load it", program.product(), program.release()));
        let cause = match replayer.attempt(plan.last)? {
            Attempt::Replayed(replayed) => return Ok(ReplayEnd::Replayed(program, replayed)),
            Attempt::BaseRefused => return Ok(refused),
            Attempt::Failed(failure) => return Err(Stop::Server(failure)),
            Attempt::Panicked(cause) => cause,
        };
        // A log's first entry is raft's own, so this replays no command.
        let before_commands = plan.after.max(1);
        match replayer.attempt(before_commands)? {
            Attempt::Replayed(_) => {}
            Attempt::Panicked(_) | Attempt::BaseRefused => return Ok(refused),
            Attempt::Failed(failure) => return Err(Stop::Server(failure)),
        }
        let index = replayer.find_fatal_index(before_commands, plan.last)?.map_err(Stop::Server)?;
        Err(self.fatal_entry(&program, index, cause))
    }

    fn fatal_entry(&self, program: &Program, index: u64, cause: FatalCause) -> Stop {
        let product = program.product();
        let mut found = None;
        let read = self.survey.timeline.read(index - 1, index, &mut |write| {
            found = Some(replay::name_entry(write, product));
            ControlFlow::Break(())
        });
        match (read, found) {
            (Ok(()), Some(entry)) => {
                let mut retry = self.request.clone();
                retry.skipped.push(index);
                Stop::FatalEntry(Box::new(FatalEntry {
                    product,
                    program: program.release(),
                    entry,
                    cause,
                    retry,
                }))
            }
            (Ok(()), None) => {
                Error::invalid("the server dies during the replay, but not always at one entry").into()
            }
            (Err(error), _) => error.into(),
        }
    }

    fn finish(
        self,
        plan: Plan,
        program: &Program,
        Replayed { server, snapshot, tally }: Replayed,
        destination: &Destination,
        start: Instant,
    ) -> Result<Recovered, Stop> {
        (self.progress)(Stage::Writing);
        let zeroed = losses::zeroed_entries(&self.survey, &plan, self.request);
        let Survey { timeline, committed, mut warnings, .. } = self.survey;
        warnings.extend(zeroed.into_iter().map(Warning::Zeroed));
        if !self.is_writer_known {
            warnings.push(Warning::WriterUnknown);
        }
        let meta = output::true_meta(&plan, &timeline);
        let packed_with = if self.request.is_bare { None } else { Some(&meta) };
        let written = output::write(&snapshot, packed_with, program.release(), destination)?;
        let isolation = server.process.isolation();
        drop(server);
        warnings.extend(tally.lacking_chunks.into_iter().map(Warning::WriteLacksChunks));
        warnings.extend(written.findings.into_iter().map(Warning::Finding));
        let base = plan.base.map(|base| BaseUsed {
            file: base.path.as_path().into(),
            index: base.meta.index,
            time: base.meta.time(),
        });
        Ok(Recovered {
            request: self.request.clone(),
            output: destination.name(),
            product: program.product(),
            program: program.release(),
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
