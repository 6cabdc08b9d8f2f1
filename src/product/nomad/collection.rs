//! What Nomad's garbage collector would remove from a state.
//!
//! It follows the collector of 1.11, but keeps whatever may still run, nodes that have storage plugins,
//! and all volumes and root keys.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;

use super::{
    ops::Operation,
    state::{Allocation, ClientStatus, Evaluation, Job, JobKey, JobStatus, Nanos, Reschedule, State},
};
use crate::{
    base::error::{Error, Result},
    evidence::{
        request::{Before, EvidenceRequest},
        verdict::Evidence,
    },
    format::archive::source::Source,
    product::{
        advice::{Advice, NextStep},
        removal::Reason,
        request::{Criteria, ModelRequest},
    },
};

const HOUR: Nanos = 3_600_000_000_000;

/// What has not changed since these moments is old enough.
#[derive(Clone, Copy)]
pub(crate) struct Cutoffs {
    jobs: Nanos,
    /// The age for evaluations, and also for deployments and expired tokens.
    evaluations: Nanos,
    batch_evaluations: Nanos,
    nodes: Nanos,
    /// When the collection takes place.
    now: Nanos,
}

fn nanos(time: Timestamp) -> Nanos {
    time.as_nanosecond().clamp(0, Nanos::MAX.into()) as Nanos
}

impl Cutoffs {
    /// One cutoff for everything, in a state that was saved at `now`.
    pub fn all_at(cutoff: Timestamp, now: Timestamp) -> Self {
        let cutoff = nanos(cutoff);
        Self { jobs: cutoff, evaluations: cutoff, batch_evaluations: cutoff, nodes: cutoff, now: nanos(now) }
    }

    /// Some records have no time. All that is known of those is that they had changed by now.
    fn is_old(&self, modified: Nanos, cutoff: Nanos) -> bool {
        (if modified == 0 { self.now } else { modified }) <= cutoff
    }

    /// The user's cutoff for everything, in a state that was saved at `now`.
    pub fn given(before: Before, now: Timestamp) -> Result<Self> {
        let refuse = || Error::invalid("Nomad dates its records, so the cutoff is a time and not an index");
        Ok(Self::all_at(before.time(now)?.ok_or_else(refuse)?, now))
    }

    /// The ages that Nomad has unless it is configured otherwise.
    pub fn by_default(now: Timestamp) -> Self {
        let ago = |hours: u64| nanos(now).saturating_sub(hours * HOUR);
        Self { jobs: ago(4), evaluations: ago(1), batch_evaluations: ago(24), nodes: ago(24), now: ago(0) }
    }
}

struct Collection<'a> {
    state: &'a State,
    cutoffs: Cutoffs,
    by_evaluation: HashMap<u128, Vec<&'a Allocation>>,
    operations: Vec<Operation>,
}

fn has_ended(job: &Job) -> bool {
    if job.is_launcher {
        return job.is_stopped;
    }
    job.status == JobStatus::Dead && (job.is_stopped || job.is_batch)
}

impl<'a> Collection<'a> {
    /// The scheduler needs a failed allocation for as long as it may yet replace it.
    fn may_be_replaced(&self, allocation: &Allocation, job: &Job) -> bool {
        let is_over = job.is_stopped || job.status == JobStatus::Dead || allocation.is_told_to_stop;
        if is_over || allocation.is_replaced || allocation.client_status != ClientStatus::Failed {
            return false;
        }
        let policy = job.reschedules.iter().find(|(group, _)| *group == allocation.group);
        match (policy, allocation.last_reschedule) {
            (None, _) => false,
            (Some((_, Reschedule::Within(interval))), Some(last)) => {
                self.cutoffs.now.saturating_sub(last) <= *interval
            }
            (Some(_), _) => true,
        }
    }

    /// Whether an allocation may go, once its evaluation is terminal and old.
    fn may_go(&self, allocation: &Allocation, evaluation: &Evaluation, cutoff: Nanos) -> bool {
        if allocation.may_run || !self.cutoffs.is_old(allocation.modified, cutoff) {
            return false;
        }
        let Some(job) = self.state.jobs.get(&evaluation.job) else { return true };
        // Without its finished allocations, a batch job would run again.
        if evaluation.is_batch && !(job.status == JobStatus::Dead && job.is_stopped) {
            return allocation.created_at < job.specified_at;
        }
        !self.may_be_replaced(allocation, job)
    }

    fn collect_evaluations(&mut self) {
        for evaluation in &self.state.evaluations {
            let cutoff =
                if evaluation.is_batch { self.cutoffs.batch_evaluations } else { self.cutoffs.evaluations };
            if !evaluation.is_terminal || !self.cutoffs.is_old(evaluation.modified, cutoff) {
                continue;
            }
            let mut keeps_any = false;
            for allocation in self.by_evaluation.get(&evaluation.id).into_iter().flatten() {
                if self.may_go(allocation, evaluation, cutoff) {
                    self.operations.push(Operation::Delete(allocation.place));
                } else {
                    keeps_any = true;
                }
            }
            if !keeps_any {
                self.operations.push(Operation::Delete(evaluation.place));
            }
        }
    }

    /// The jobs that have a tagged version, or work that is not over or not old.
    fn jobs_in_use(&self) -> HashSet<JobKey> {
        let (state, cutoff) = (self.state, self.cutoffs.jobs);
        let mut in_use = HashSet::default();
        for evaluation in &state.evaluations {
            if !evaluation.is_terminal || !self.cutoffs.is_old(evaluation.modified, cutoff) {
                in_use.insert(evaluation.job);
            }
        }
        for allocation in &state.allocations {
            if allocation.may_run || !self.cutoffs.is_old(allocation.modified, cutoff) {
                in_use.insert(allocation.job);
            }
        }
        in_use
            .extend(state.attachments.iter().filter(|version| version.is_tagged).map(|version| version.job));
        in_use
    }

    fn collect_jobs(&mut self) {
        let in_use = self.jobs_in_use();
        for (key, job) in &self.state.jobs {
            if has_ended(job)
                && !job.is_tagged
                && self.cutoffs.is_old(job.submitted, self.cutoffs.jobs)
                && !in_use.contains(key)
            {
                self.operations.push(Operation::PurgeJob(*key));
            }
        }
    }

    fn collect_deployments_and_nodes(&mut self) {
        let (state, cutoffs) = (self.state, self.cutoffs);
        let live = || state.allocations.iter().filter(|allocation| !allocation.is_terminal);
        let in_use: HashSet<u128> = live().map(|allocation| allocation.deployment).collect();
        for deployment in &state.deployments {
            let is_old = cutoffs.is_old(deployment.modified, cutoffs.evaluations);
            if deployment.is_terminal && is_old && !in_use.contains(&deployment.id) {
                self.operations.push(Operation::Delete(deployment.place));
            }
        }
        let in_use: HashSet<u128> = live().map(|allocation| allocation.node).collect();
        for node in &state.nodes {
            let is_needed = node.has_storage_plugins || in_use.contains(&node.id);
            if node.is_down && cutoffs.is_old(node.modified, cutoffs.nodes) && !is_needed {
                self.operations.push(Operation::Delete(node.place));
            }
        }
    }

    fn collect_tokens(&mut self) {
        // A cutoff in the future must not take a token that is still valid.
        let cutoff = self.cutoffs.evaluations.min(self.cutoffs.now);
        for token in self.state.tokens.iter().filter(|token| nanos(token.expires) < cutoff) {
            self.operations.push(Operation::Delete(token.place));
        }
    }
}

/// The operations of one run of the collector.
pub(crate) fn collect(state: &State, cutoffs: Cutoffs) -> impl Iterator<Item = (Operation, Reason)> {
    let mut by_evaluation: HashMap<u128, Vec<&Allocation>> = HashMap::default();
    for allocation in &state.allocations {
        by_evaluation.entry(allocation.evaluation).or_default().push(allocation);
    }
    let mut collection = Collection { state, cutoffs, by_evaluation, operations: Vec::new() };
    collection.collect_jobs();
    collection.collect_evaluations();
    collection.collect_deployments_and_nodes();
    collection.collect_tokens();
    collection.operations.into_iter().map(|operation| (operation, Reason::Dead(Evidence::Finished)))
}

/// The prune that removes what had ended by the cutoff.
pub(super) fn collection_advice(source: &Source, before: Before, model: ModelRequest) -> Advice {
    const REACH: &str = "The prune writes a copy without what had ended by then, as Nomad's collector \
        would. On a cluster that runs, `nomad system gc` removes all that has ended, however recently.";
    let evidence = EvidenceRequest { before: Some(before), ..EvidenceRequest::default() };
    Advice::new(source, NextStep::Collect(Criteria { evidence, model, ..Criteria::default() }, REACH))
}
