//! Who keeps writing, from the raft log.
//!
//! The log holds attempts, without their results: a compare-and-set that failed looks like one that
//! worked, and what a write takes with it has no entry of its own.

pub(crate) mod command;
pub(crate) mod data_dir;
pub(crate) mod input;
pub(crate) mod lines;
pub(crate) mod rate;
pub(crate) mod roster;
pub(crate) mod servers;
pub(crate) mod writers;

use std::{cmp::Reverse, collections::BTreeMap, ops::ControlFlow};

use bumpalo::Bump;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use self::{
    input::LogInput,
    rate::Rate,
    writers::{Cost, Kind, Pattern, Writer, Writers},
};
use super::inspect::ServerRow;
use crate::{
    archive::{directory::Snapshots, source::Source},
    consul::{entry::walk_views, views::row::Row},
    error::Result,
    raftlog::{
        Backend, Store,
        chunks::Write,
        condition::{Fault, Indexes},
    },
    scan::{framing::Product, pass::Pass},
    text::Text,
};

#[derive(Serialize)]
pub(crate) struct LogReport {
    pub file: Text,
    pub product: Product,
    pub backend: Backend,
    /// The store is damaged or was being written, and the figures cover what could be read.
    pub partial: bool,
    pub faults: Vec<Fault>,
    pub holes: Vec<Hole>,
    pub first_index: Option<u64>,
    pub last_index: Option<u64>,
    pub entries: u64,
    /// Those of them that were found in room that the store had freed.
    pub recovered_entries: u64,
    /// Of the entries' data.
    pub bytes: u64,
    pub file_bytes: u64,
    pub free_bytes: u64,
    pub terms: Vec<Term>,
    pub memberships: Vec<Membership>,
    pub rate: Option<Rate>,
    pub types: Vec<Count>,
    /// Largest count first. A key's entries count for its prefixes too.
    pub writers: Vec<Writer>,
    pub writers_total: u64,
    /// Those who sent the requests, by their token's accessor where that is known.
    pub callers: Vec<Count>,
    pub patterns: Vec<Pattern>,
}

/// Indexes that are missing between two entries.
#[derive(Serialize)]
pub(crate) struct Hole {
    #[serde(flatten)]
    pub indexes: Indexes,
    /// A snapshot beside the log reaches past it, so a server does not need them.
    pub covered: bool,
}

#[derive(Serialize)]
pub(crate) struct Term {
    pub term: u64,
    pub first_index: u64,
}

#[derive(Serialize)]
pub(crate) struct Membership {
    pub index: u64,
    pub time: Option<Timestamp>,
    pub servers: Vec<ServerRow>,
}

#[derive(Serialize)]
pub(crate) struct Count {
    pub name: Text,
    pub entries: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    entries: u64,
    bytes: u64,
}

impl Sum {
    fn add(&mut self, cost: Cost) {
        self.entries += cost.entries;
        self.bytes += cost.bytes;
    }

    fn named(self, name: &str) -> Count {
        Count { name: name.into(), entries: self.entries, bytes: self.bytes }
    }
}

struct Caller {
    sum: Sum,
    first_index: u64,
}

#[derive(Default)]
struct Tally {
    span: Option<Indexes>,
    recovered_entries: u64,
    terms: Vec<Term>,
    memberships: Vec<Membership>,
    types: BTreeMap<String, Sum>,
    /// By their secret.
    callers: HashMap<Vec<u8>, Caller>,
    writers: Writers,
    /// Each entry's time, and its writer's place among the writers.
    timed: Vec<(Timestamp, Option<usize>)>,
}

fn ranked(mut counts: Vec<Count>) -> Vec<Count> {
    counts.sort_by(|a, b| (Reverse(a.entries), &a.name).cmp(&(Reverse(b.entries), &b.name)));
    counts
}

impl Tally {
    fn add_to_history(&mut self, write: &Write<'_>) {
        let entry = &write.entry;
        let span = self.span.get_or_insert(Indexes { first: entry.index, last: entry.index });
        span.first = span.first.min(write.first_index());
        span.last = span.last.max(entry.index);
        if entry.is_recovered {
            self.recovered_entries += write.entries();
        }
        if self.terms.last().is_none_or(|last| last.term < entry.term) {
            self.terms.push(Term { term: entry.term, first_index: write.first_index() });
        }
        if let Some(servers) = entry.membership() {
            let servers = servers.iter().map(ServerRow::from).collect();
            self.memberships.push(Membership { index: entry.index, time: entry.time, servers });
        }
    }

    fn add(&mut self, write: &Write<'_>, product: Product, arena: &Bump) {
        self.add_to_history(write);
        let entry = &write.entry;
        let name = command::name(write, product);
        let cost = Cost { index: entry.index, entries: write.entries(), bytes: write.bytes };
        if let Some(command) = command::type_byte(entry).filter(|_| product == Product::Consul) {
            let request = command::request(entry, arena);
            self.writers.add_request(command.into(), request, cost);
            let new_caller = Caller { sum: Sum::default(), first_index: entry.index };
            self.callers.entry(request.text("Token").into()).or_insert(new_caller).sum.add(cost);
        }
        let mut writer = self.writers.take_first();
        if writer.is_none() && entry.is_command() {
            self.writers.charge(Kind::Command, name.as_bytes(), b"", cost);
            writer = self.writers.take_first();
        }
        if let Some(time) = entry.time {
            self.timed.extend(std::iter::repeat_n((time, writer), cost.entries as usize));
        }
        self.types.entry(name).or_default().add(cost);
    }

    fn learn_accessors(&mut self, snapshot: &Source) -> Result<()> {
        walk_views(Pass::open_consul(snapshot)?, |entry| {
            if let Row::Token(token) = entry.row
                && self.callers.contains_key(token.secret)
            {
                self.writers.accessors.insert(token.secret.into(), token.accessor.into());
            }
        })?;
        Ok(())
    }

    /// A caller is named by its token's accessor, or else by the index of its first request.
    fn callers(&self) -> Vec<Count> {
        let mut counts = Vec::new();
        for (secret, caller) in &self.callers {
            let name = match self.writers.accessors.get(secret) {
                _ if secret.is_empty() => "the servers, or callers with no token".into(),
                Some(accessor) if accessor.0 != *secret => format!("accessor {accessor}"),
                _ => format!("the token first used at index {}", caller.first_index),
            };
            counts.push(caller.sum.named(&name));
        }
        ranked(counts)
    }
}

fn judge_holes(holes: Vec<Indexes>, store: &Store) -> Vec<Hole> {
    if holes.is_empty() {
        return Vec::new();
    }
    let snapshots = Snapshots::below(&store.raft_folder().join("snapshots")).unwrap_or_default();
    let covered_to = snapshots.listed.iter().map(|snapshot| snapshot.meta.index).max().unwrap_or(0);
    holes.into_iter().map(|indexes| Hole { indexes, covered: indexes.last <= covered_to }).collect()
}

/// `snapshot` is that of the same data directory. At most `most` writers and callers are listed.
pub(crate) fn summarise(input: &LogInput, snapshot: Option<&Source>, most: usize) -> Result<LogReport> {
    let product = input.product()?;
    let mut tally = Tally::default();
    let mut arena = Bump::new();
    let condition = input.read(&mut |write| {
        tally.add(write, product, &arena);
        arena.reset();
        ControlFlow::Continue(())
    })?;
    if let Some(snapshot) = snapshot {
        // The snapshot only adds names, so one that can't be read adds none.
        let _ = tally.learn_accessors(snapshot);
    }
    let mut callers = tally.callers();
    callers.truncate(most);
    let rate = rate::rate(&tally.timed, &tally.writers.all);
    let patterns = tally.writers.patterns();
    let types = ranked(tally.types.iter().map(|(name, sum)| sum.named(name)).collect());
    let mut writers = tally.writers.ranked();
    let writers_total = writers.len() as u64;
    writers.truncate(most);
    let holes = judge_holes(condition.holes, &input.store);
    Ok(LogReport {
        file: input.store.path.as_path().into(),
        product,
        backend: input.store.backend,
        partial: !condition.faults.is_empty() || holes.iter().any(|hole| !hole.covered),
        faults: condition.faults,
        holes,
        first_index: tally.span.map(|span| span.first),
        last_index: tally.span.map(|span| span.last),
        entries: types.iter().map(|count| count.entries).sum(),
        recovered_entries: tally.recovered_entries,
        bytes: types.iter().map(|count| count.bytes).sum(),
        file_bytes: condition.file_bytes,
        free_bytes: condition.free_bytes,
        terms: tally.terms,
        memberships: tally.memberships,
        rate,
        types,
        writers,
        writers_total,
        callers,
        patterns,
    })
}
