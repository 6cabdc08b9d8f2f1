//! What the commands of a raft log need from the state that they are applied to.
//!
//! A row is needed if a command has its ID anywhere. A job stays with all its rows if one of them is needed.

use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::{HashSet, fast::FixedState};

use super::{
    entry::Entry,
    ops::Operation,
    state::{JobKey, Place, State},
};
use crate::{
    base::error::Result,
    format::wire::value::Value,
    product::{
        log_request::{read_msgpack, split_command},
        removal::{LaterCommands, Reason},
    },
};

#[derive(Default)]
pub(super) struct Needs {
    /// A hash of each text in the commands. A collision spares one row more.
    texts: HashSet<u64>,
    /// The ordinals of the rows that such a text names.
    rows: HashSet<u64>,
}

fn rows_of_jobs(state: &State) -> impl Iterator<Item = (JobKey, Place)> {
    (state.jobs.iter().map(|(key, job)| (*key, job.place))).chain(state.rows_under_jobs())
}

impl Needs {
    pub fn of(later: &LaterCommands<'_>) -> Result<Self> {
        let (mut needs, mut arena) = (Self::default(), Bump::new());
        later(&mut |command| {
            arena.reset();
            needs.add_texts(read_msgpack(split_command(command).1, &arena));
        })?;
        Ok(needs)
    }

    fn add_texts(&mut self, value: Value<'_>) {
        if let Some(text) = value.bytes().filter(|text| !text.is_empty()) {
            self.texts.insert(FixedState::default().hash_one(text));
        }
        for &item in value.items() {
            self.add_texts(item);
        }
        for &(key, item) in value.pairs() {
            self.add_texts(key);
            self.add_texts(item);
        }
    }

    pub fn visit(&mut self, entry: &Entry<'_>) {
        let identity = entry.kind.descriptor().map_or(&[][..], |descriptor| descriptor.identity);
        let is_named =
            |field: &&str| self.texts.contains(&FixedState::default().hash_one(entry.fields.text(field)));
        if identity.iter().any(is_named) {
            self.rows.insert(entry.record.ordinal());
        }
    }

    /// Takes out the operations that would remove something needed, and returns their number.
    pub fn spare(mut self, state: &State, operations: &mut Vec<(Operation, Reason)>) -> u64 {
        let named = rows_of_jobs(state).filter(|(_, place)| self.rows.contains(&place.ordinal));
        let jobs: HashSet<JobKey> = named.map(|(job, _)| job).collect();
        self.rows.extend(
            rows_of_jobs(state).filter(|(job, _)| jobs.contains(job)).map(|(_, place)| place.ordinal),
        );
        let before = operations.len();
        operations.retain(|(operation, _)| match operation {
            Operation::PurgeJob(job) => !jobs.contains(job),
            Operation::Delete(place) => !self.rows.contains(&place.ordinal),
        });
        (before - operations.len()) as u64
    }
}
