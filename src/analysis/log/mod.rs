//! Who keeps writing, from the raft log.
//!
//! The log holds attempts, without their results: a compare-and-set that failed looks like one that
//! worked, and what a write takes with it has no entry of its own.

pub(crate) mod command;
pub(crate) mod lines;
pub(crate) mod rate;
pub(crate) mod writers;

use std::{cmp::Reverse, collections::BTreeMap};

use bumpalo::Bump;
use foldhash::HashMap;
use jiff::Timestamp;
use serde::Serialize;

use self::{
    rate::Rate,
    writers::{Cost, Kind, Pattern, Writer, Writers},
};
use super::inspect::ServerRow;
use crate::{
    archive::source::Source,
    consul::{entry::walk_views, views::row::Row},
    error::Result,
    raftlog::{Backend, Store, entry::Write},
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
    pub faults: Vec<String>,
    pub first_index: Option<u64>,
    pub last_index: Option<u64>,
    pub entries: u64,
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

#[derive(Default)]
struct Tally {
    range: Option<(u64, u64)>,
    terms: Vec<Term>,
    memberships: Vec<Membership>,
    types: BTreeMap<String, (u64, u64)>,
    /// By their secret, with the index of their first request.
    callers: HashMap<Vec<u8>, (u64, u64, u64)>,
    writers: Writers,
    timed: Vec<(Timestamp, Option<usize>)>,
}

fn ranked(counts: impl Iterator<Item = (Text, u64, u64)>) -> Vec<Count> {
    let mut counts: Vec<Count> =
        counts.map(|(name, entries, bytes)| Count { name, entries, bytes }).collect();
    counts.sort_by(|a, b| (Reverse(a.entries), &a.name).cmp(&(Reverse(b.entries), &b.name)));
    counts
}

impl Tally {
    fn add(&mut self, write: &Write<'_>, product: Product, arena: &Bump) {
        let (entry, name) = (&write.entry, command::name(write, product));
        let (cost, start) = (
            Cost { index: entry.index, entries: write.chunks.len().max(1) as u64, bytes: write.bytes },
            write.chunks.iter().copied().fold(entry.index, u64::min),
        );
        self.range = Some(
            self.range
                .map_or((start, entry.index), |(first, last)| (first.min(start), last.max(entry.index))),
        );
        if self.terms.last().is_none_or(|last| last.term < entry.term) {
            self.terms.push(Term { term: entry.term, first_index: start });
        }
        self.memberships.extend(entry.membership().map(|servers| Membership {
            index: entry.index,
            time: entry.time,
            servers: servers.iter().map(ServerRow::from).collect(),
        }));
        if let Some(command) = command::type_byte(write).filter(|_| product == Product::Consul) {
            let request = command::request(write, arena);
            self.writers.add_request(command.into(), request, cost);
            let (entries, bytes, _) =
                self.callers.entry(request.text("Token").into()).or_insert((0, 0, entry.index));
            (*entries, *bytes) = (*entries + cost.entries, *bytes + cost.bytes);
        }
        let mut writer = self.writers.take_first();
        if writer.is_none() && entry.is_command() {
            self.writers.charge(Kind::Command, name.as_bytes(), b"", cost);
            writer = self.writers.take_first();
        }
        self.timed.extend(
            entry
                .time
                .into_iter()
                .flat_map(|time| std::iter::repeat_n((time, writer), cost.entries as usize)),
        );
        let (entries, bytes) = self.types.entry(name).or_default();
        (*entries, *bytes) = (*entries + cost.entries, *bytes + cost.bytes);
    }

    /// A caller is named by its token's accessor, or else by the index of its first request.
    fn callers(&mut self, snapshot: Option<&Source>) -> Vec<Count> {
        // The snapshot only adds names, so one that can't be read adds none.
        let _ = snapshot.map(|source| {
            walk_views(Pass::open_consul(source)?, |entry| {
                if let Row::Token(token) = entry.row
                    && self.callers.contains_key(token.secret)
                {
                    self.writers.accessors.insert(token.secret.into(), token.accessor.into());
                }
            })
        });
        ranked(self.callers.iter().map(|(secret, &(entries, bytes, first))| {
            let name = match self.writers.accessors.get(secret) {
                _ if secret.is_empty() => "the servers, or callers with no token".into(),
                Some(accessor) if accessor.0 != *secret => format!("accessor {accessor}"),
                _ => format!("the token first used at index {first}"),
            };
            (name.as_str().into(), entries, bytes)
        }))
    }
}

/// `snapshot` is that of the same data directory. At most `most` writers and callers are listed.
pub(crate) fn summarise(store: &Store, snapshot: Option<&Source>, most: usize) -> Result<LogReport> {
    let (product, mut tally, mut arena) = (command::product(store)?, Tally::default(), Bump::new());
    let condition = store.read(&mut |write| {
        tally.add(write, product, &arena);
        arena.reset();
        true
    })?;
    let (mut callers, rate, patterns) =
        (tally.callers(snapshot), rate::rate(&tally.timed, &tally.writers.all), tally.writers.patterns());
    let types = ranked(
        tally.types.into_iter().map(|(name, (entries, bytes))| (name.as_str().into(), entries, bytes)),
    );
    let mut writers = tally.writers.ranked();
    let writers_total = writers.len() as u64;
    writers.truncate(most);
    callers.truncate(most);
    Ok(LogReport {
        file: store.path.as_path().into(),
        product,
        backend: store.backend,
        partial: !condition.faults.is_empty(),
        faults: condition.faults,
        first_index: tally.range.map(|(first, _)| first),
        last_index: tally.range.map(|(_, last)| last),
        entries: types.iter().map(|count| count.entries).sum(),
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
