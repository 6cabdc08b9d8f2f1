//! The figures of a log, or of the entries that a filter picks from it.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, VecDeque},
    ops::ControlFlow,
};

use jiff::Timestamp;
use serde::Serialize;

use super::{
    callers::{Caller, CallerKind},
    events::{Destructive, Event},
    filter::LogFilter,
    input::LogInput,
    rate,
    rate::{Rate, Timed},
    trail::{Step, Trail},
    writers::{LogWriter, Pattern, WriteCost, Writers},
};
use crate::{
    base::{error::Result, text::Text},
    commands::inspect::ServerRow,
    format::raftlog::{
        Backend,
        chunks::Write,
        condition::{Fault, Indexes},
    },
    product::any::AnyProduct,
    schema::secrets::Secrets,
};

#[derive(Serialize)]
pub(crate) struct LogReport {
    pub file: Text,
    /// The product whose log it is, or `None` if no entry and no snapshot shows one that we know.
    pub product: Option<AnyProduct>,
    pub backend: Backend,
    /// The store is damaged or was being written, and the figures cover what could be read.
    pub partial: bool,
    /// The figures cover only the entries that match a filter.
    pub filtered: bool,
    pub faults: Vec<Fault>,
    pub holes: Vec<Hole>,
    pub first_index: Option<u64>,
    pub last_index: Option<u64>,
    pub entries: u64,
    /// The entries that were found in room that the store had freed.
    pub recovered_entries: u64,
    /// The size of the entries' data.
    pub bytes: u64,
    pub file_bytes: u64,
    pub free_bytes: u64,
    pub terms: Vec<TermRow>,
    pub memberships: Vec<MembershipRow>,
    pub rate: Option<Rate>,
    pub types: Vec<Count>,
    /// What was written, largest count first. A key's entries count for its prefixes too.
    pub writers: Vec<LogWriter>,
    pub writers_total: u64,
    /// The callers who sent the requests. Largest count first.
    pub callers: Vec<CallerCount>,
    pub patterns: Vec<Pattern>,
    /// The worst first.
    pub destructive: Vec<Event>,
    /// The last writes that match the filter, in order. Empty if there is no filter.
    pub history: Vec<Event>,
    /// How many writes there are. A chunked one counts once.
    pub writes: u64,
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
pub(crate) struct TermRow {
    pub term: u64,
    pub first_index: u64,
}

#[derive(Serialize)]
pub(crate) struct MembershipRow {
    pub index: u64,
    pub time: Option<Timestamp>,
    pub servers: Vec<ServerRow>,
}

#[derive(Clone, Serialize)]
pub(crate) struct Count {
    pub name: Text,
    pub entries: u64,
    pub bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct CallerCount {
    #[serde(flatten)]
    pub count: Count,
    #[serde(flatten)]
    pub caller: Caller,
}

impl Count {
    fn new(name: &str) -> Self {
        Self { name: name.into(), entries: 0, bytes: 0 }
    }

    fn add(&mut self, cost: WriteCost) {
        self.entries += cost.entries;
        self.bytes += cost.bytes;
    }

    fn rank(&self) -> (Reverse<u64>, Text) {
        (Reverse(self.entries), self.name.clone())
    }
}

fn name_of(caller: &Caller) -> String {
    match (caller.kind, &caller.accessor, caller.first_used) {
        (_, Some(accessor), _) => format!("accessor {accessor}"),
        (_, None, Some(index)) => format!("the token first used at index {index}"),
        (CallerKind::NoToken, ..) => "the servers, or callers with no token".into(),
        _ => caller.label(),
    }
}

#[derive(Default)]
struct LogTally {
    span: Option<Indexes>,
    writes: u64,
    recovered_entries: u64,
    terms: Vec<TermRow>,
    memberships: Vec<MembershipRow>,
    types: BTreeMap<String, Count>,
    callers: Vec<CallerCount>,
    caller_places: BTreeMap<Caller, usize>,
    writers: Writers,
    timed: Vec<Timed>,
    destructive: Destructive,
    history: VecDeque<Event>,
}

impl LogTally {
    fn add_to_span(&mut self, write: &Write<'_>) {
        let entry = &write.entry;
        let span = self.span.get_or_insert(Indexes { first: entry.index, last: entry.index });
        span.first = span.first.min(write.first_index());
        span.last = span.last.max(entry.index);
        self.writes += 1;
        if entry.is_recovered {
            self.recovered_entries += write.entries();
        }
        if self.terms.last().is_none_or(|last| last.term < entry.term) {
            self.terms.push(TermRow { term: entry.term, first_index: write.first_index() });
        }
        if let Some(servers) = entry.membership() {
            let servers = servers.iter().map(ServerRow::from).collect();
            self.memberships.push(MembershipRow { index: entry.index, time: entry.time, servers });
        }
    }

    fn place_of(&mut self, caller: &Caller) -> usize {
        if let Some(&place) = self.caller_places.get(caller) {
            return place;
        }
        self.caller_places.insert(caller.clone(), self.callers.len());
        self.callers.push(CallerCount { count: Count::new(&name_of(caller)), caller: caller.clone() });
        self.callers.len() - 1
    }

    fn add(&mut self, step: Step<'_>, filter: &LogFilter, most: usize) {
        let write = step.write;
        self.add_to_span(write);
        let cost = WriteCost { index: write.entry.index, entries: write.entries(), bytes: write.bytes };
        self.types.entry(step.type_name.clone()).or_insert_with_key(|name| Count::new(name)).add(cost);
        let caller = self.place_of(step.caller);
        self.callers[caller].count.add(cost);

        let event = Event::new(step, filter);
        let writers =
            if write.entry.is_command() { self.writers.add(&event.touches, cost) } else { Vec::new() };
        if let Some(time) = event.time {
            self.timed.push(Timed { time, entries: cost.entries, writers, caller });
        }
        self.destructive.add(&event, most);
        if !filter.is_empty() {
            self.history.push_back(event);
        }
        if self.history.len() > most {
            // Whoever asks for deletions must not find a person's pushed out by a program's.
            let is_spare = |event: &Event| event.clean_up && !filter.operations.is_empty();
            self.history.remove(self.history.iter().position(is_spare).unwrap_or(0));
        }
    }
}

fn judge_holes(holes: Vec<Indexes>, input: &LogInput) -> Vec<Hole> {
    let covered_to = input.snapshots().iter().map(|snapshot| snapshot.meta.index).max().unwrap_or(0);
    holes.into_iter().map(|indexes| Hole { indexes, covered: indexes.last <= covered_to }).collect()
}

/// Each list has at most `most` rows.
pub(crate) fn summarise(trail: &Trail<'_>, filter: &LogFilter, most: usize) -> Result<LogReport> {
    let mut tally = LogTally::default();
    let condition = trail.walk(filter, Secrets::Masked, &mut |step| {
        tally.add(step, filter, most);
        ControlFlow::Continue(())
    })?;
    let callers: Vec<&Caller> = tally.callers.iter().map(|row| &row.caller).collect();
    let rate = rate::rate(&tally.timed, &tally.writers.all, &callers);
    let mut callers = tally.callers;
    callers.sort_by_cached_key(|row| row.count.rank());
    callers.truncate(most);
    let mut types: Vec<Count> = tally.types.into_values().collect();
    types.sort_by_cached_key(Count::rank);
    let patterns = tally.writers.patterns();
    let mut writers = tally.writers.ranked();
    let writers_total = writers.len() as u64;
    writers.truncate(most);
    let (store, holes) = (&trail.input.store, judge_holes(condition.holes, trail.input));
    Ok(LogReport {
        file: store.path.as_path().into(),
        product: trail.product,
        backend: store.backend,
        partial: !condition.faults.is_empty() || holes.iter().any(|hole| !hole.covered),
        filtered: !filter.is_empty(),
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
        destructive: tally.destructive.ranked(),
        history: tally.history.into(),
        writes: tally.writes,
    })
}
