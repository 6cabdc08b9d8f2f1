//! What a server can remove from a state, and what goes with it, as a patch.
//!
//! No raft index changes. A restore ends every blocking query anyway.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{
    Type,
    state::{Allocation, ClientStatus, JobKey, JobStatus, Place, State},
};
use crate::{
    format::wire::{
        cursor::Cursor,
        encode::{Encode, Encoded, set_field},
        field_map::FieldMap,
    },
    product::removal::Reason,
    rewrite::patch::Patch,
};

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    /// Removes a job with its versions, evaluations, allocations and all else that names it. Its children
    /// stay.
    PurgeJob(JobKey),
    /// One record. A job is purged, and an allocation takes its registrations along.
    Delete(Place),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Freed {
    pub records: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub(crate) struct Effects {
    pub patch: Patch,
    /// Each record that goes, and why.
    pub removed: Vec<(Place, Reason)>,
    /// The removed jobs that were neither dead nor stopped.
    pub live_jobs: Vec<JobKey>,
    /// The removed allocations that may still run.
    pub live_allocations: u64,
}

/// Changes to the counts in summaries, by job.
#[derive(Default)]
struct Recount {
    groups: BTreeMap<JobKey, Vec<u8>>,
    children: BTreeMap<JobKey, Vec<u8>>,
}

/// Adds to a count in an encoded map. A count that is not there stays away.
fn add_to_count(counts: &mut Vec<u8>, path: &[&str], change: i64) {
    let mut value = counts.as_slice();
    for name in path {
        value = FieldMap::read(value).encoded(name);
    }
    let mut cursor = Cursor::new(value);
    if cursor.nil() {
        return;
    }
    let count = cursor.uint().unwrap_or_default().saturating_add_signed(change);
    if let Ok(changed) = set_field(counts, path, &count.encoded()) {
        *counts = changed;
    }
}

impl JobStatus {
    /// The status's name in a job, and that of its count in a parent's summary.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Pending => ("pending", "Pending"),
            Self::Running => ("running", "Running"),
            Self::Dead => ("dead", "Dead"),
        }
    }
}

impl Recount {
    /// A summary goes on counting the allocations that have ended, long after they are collected.
    fn lose_allocation(&mut self, state: &State, allocation: &Allocation) {
        let count = match allocation.client_status {
            ClientStatus::Pending => "Starting",
            ClientStatus::Running => "Running",
            ClientStatus::Unknown => "Unknown",
            ClientStatus::Failed | ClientStatus::Ended => return,
        };
        if let (Some(summary), Ok(group)) =
            (state.summaries.get(&allocation.job), str::from_utf8(&allocation.group.0))
        {
            let counts = self.groups.entry(allocation.job).or_insert_with(|| summary.groups.clone());
            add_to_count(counts, &[group, count], -1);
        }
    }

    /// A purged child counts as dead from then on.
    fn move_child(&mut self, state: &State, parent: Option<JobKey>, from: JobStatus, to: JobStatus) {
        let Some(parent) = parent.filter(|_| from != to) else { return };
        if let Some(summary) = state.summaries.get(&parent) {
            let counts = self.children.entry(parent).or_insert_with(|| summary.children.clone());
            add_to_count(counts, &[from.names().1], -1);
            add_to_count(counts, &[to.names().1], 1);
        }
    }

    fn write(self, state: &State, patch: &mut Patch) {
        for (path, changed) in [(&["Summary"], self.groups), (&["Children"], self.children)] {
            for (job, counts) in changed {
                patch.set(state.summaries[&job].ordinal, path, &Encoded(counts));
            }
        }
    }
}

impl Effects {
    pub fn total(&self) -> Freed {
        let bytes = self.removed.iter().map(|(place, _)| u64::from(place.bytes)).sum();
        Freed { records: self.removed.len() as u64, bytes }
    }

    pub fn count(&self, kind: Type) -> u64 {
        self.removed.iter().filter(|(place, _)| place.kind == kind).count() as u64
    }

    fn remove(&mut self, place: Place, reason: Reason) {
        if self.patch.drop_record(place.ordinal) {
            self.removed.push((place, reason));
        }
    }

    fn removes(&self, place: Place) -> bool {
        self.patch.drops(place.ordinal)
    }

    fn purge(&mut self, state: &State, mut jobs: HashMap<JobKey, Reason>, recount: &mut Recount) {
        for (key, job) in &state.jobs {
            if !jobs.contains_key(key) && !self.removes(job.place) {
                continue;
            }
            self.remove(job.place, *jobs.entry(*key).or_insert(Reason::NAMED));
            recount.move_child(state, job.parent, job.status, JobStatus::Dead);
            if job.status != JobStatus::Dead && !job.is_stopped {
                self.live_jobs.push(*key);
            }
        }
        for (job, place) in state.rows_under_jobs() {
            if jobs.contains_key(&job) {
                self.remove(place, Reason::WithJob);
            }
        }
    }

    fn follow_allocations(&mut self, state: &State, recount: &mut Recount) {
        let mut gone = HashSet::default();
        for allocation in
            state.allocations.iter().filter(|allocation| self.patch.drops(allocation.place.ordinal))
        {
            gone.insert(allocation.id);
            if allocation.may_run {
                self.live_allocations += 1;
                recount.lose_allocation(state, allocation);
            }
        }
        for registration in &state.registrations {
            if gone.contains(&registration.allocation) {
                self.remove(registration.place, Reason::WithAllocation);
            }
        }
    }

    /// Works out the status of each job that stays and has lost work which was not over.
    fn restate_jobs(&mut self, state: &State, recount: &mut Recount) {
        let mut touched = HashSet::default();
        let mut statuses = BTreeMap::new();
        let waiting = state.evaluations.iter().filter(|row| !row.is_terminal);
        let running = state.allocations.iter().filter(|row| !row.is_terminal);
        // Allocations come last, because one that runs outweighs an evaluation that waits.
        let work = (waiting.map(|row| (row.job, row.place, JobStatus::Pending)))
            .chain(running.map(|row| (row.job, row.place, JobStatus::Running)));
        for (job, place, status) in work {
            if self.removes(place) {
                touched.insert(job);
            } else {
                statuses.insert(job, status);
            }
        }
        for (key, job) in &state.jobs {
            let status = statuses.get(key).copied().unwrap_or(JobStatus::Dead);
            if touched.contains(key) && !self.removes(job.place) && !job.runs_until_stopped {
                self.patch.set(job.place.ordinal, &["Status"], &status.names().0);
                recount.move_child(state, job.parent, job.status, status);
            }
        }
    }
}

pub(crate) fn carry_out(state: &State, operations: impl IntoIterator<Item = (Operation, Reason)>) -> Effects {
    let mut effects = Effects::default();
    let mut jobs = HashMap::default();
    for (operation, reason) in operations {
        match operation {
            Operation::PurgeJob(job) => {
                jobs.entry(job).or_insert(reason);
            }
            Operation::Delete(place) => effects.remove(place, reason),
        }
    }
    let mut recount = Recount::default();
    effects.purge(state, jobs, &mut recount);
    effects.follow_allocations(state, &mut recount);
    effects.restate_jobs(state, &mut recount);
    recount.write(state, &mut effects.patch);
    effects
}
