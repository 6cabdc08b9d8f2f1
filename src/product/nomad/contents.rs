//! What fills a snapshot of Nomad's.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jiff::Span;

use super::{
    Type,
    collection::{Cutoffs, collect, collection_advice},
    entry::Entry,
    ops::carry_out,
    state::State,
};
use crate::{
    base::{text::Text, units::share},
    evidence::request::Before,
    format::{archive::source::Source, scan::pass::Scanned},
    memory::load::Load,
    product::{
        contents::{
            Contents, TypeTally,
            causes::Causes,
            ranking::{OwnerRow, Owners, Ranking, Work},
        },
        request::{ModelRequest, OwnerKind, OwnersRequest},
        traits::View,
    },
};

/// The share of the state from which a collection is worth advising.
const WORTH_COLLECTING: f64 = 0.1;

#[derive(Clone, Copy, Default)]
struct Holding {
    records: u64,
    bytes: u64,
    work: Work,
}

impl Holding {
    fn add(&mut self, entry: &Entry<'_>) {
        self.records += 1;
        self.bytes += entry.record.size();
        match entry.kind {
            Type::ALLOC => {
                self.work.allocations += 1;
                self.work.terminal_allocations += u64::from(entry.is_terminal());
            }
            Type::EVAL => {
                self.work.evaluations += 1;
                self.work.terminal_evaluations += u64::from(entry.is_terminal());
            }
            Type::JOB_VERSION => self.work.job_versions += 1,
            _ => {}
        }
    }
}

fn rank(holdings: HashMap<Vec<u8>, Holding>, most: usize) -> Ranking {
    let mut total = Load::NONE;
    for holding in holdings.values() {
        total += &Load::sized(holding.records, holding.bytes);
    }
    let rows = holdings.into_iter().map(|(name, holding)| OwnerRow {
        name: Text(name),
        count: holding.records,
        bytes: holding.bytes,
        work: Some(holding.work),
        ..OwnerRow::default()
    });
    Ranking::new(rows, &total, 0, most, None)
}

pub(super) struct JobTally {
    top: usize,
    types: TypeTally,
    jobs: HashMap<Vec<u8>, Holding>,
    namespaces: HashMap<Vec<u8>, Holding>,
    /// Terminal allocations and evaluations.
    terminal: Holding,
}

impl JobTally {
    pub fn new(request: &OwnersRequest) -> Self {
        let (jobs, namespaces, terminal) = Default::default();
        Self { top: request.top, types: TypeTally::new(), jobs, namespaces, terminal }
    }

    pub fn visit(&mut self, entry: &Entry<'_>) {
        self.types.add(entry.kind.0, entry.record.size());
        let job = entry.parent_job();
        let is_in_namespace = job.is_some() || !entry.fields.text("Namespace").is_empty();
        if let Some(job) = job {
            self.jobs.entry(job).or_default().add(entry);
        }
        if is_in_namespace {
            self.namespaces.entry(entry.namespace().into()).or_default().add(entry);
        }
        if entry.is_terminal() {
            self.terminal.add(entry);
        }
    }

    /// Call it after the pass that filled `state`.
    pub fn into_contents(self, source: &Source, state: &State, scanned: &Scanned) -> Contents {
        let now = state.saved_at(scanned);
        let collected = carry_out(state, collect(state, Cutoffs::all_at(now, now)));
        let freed = collected.total();
        let owners = Owners(BTreeMap::from([
            (OwnerKind::Job, rank(self.jobs, self.top)),
            (OwnerKind::Namespace, rank(self.namespaces, self.top)),
        ]));
        let causes = Causes {
            terminal: (self.terminal.records > 0).then_some((self.terminal.work, self.terminal.bytes)),
            collectable: (freed.records > 0)
                .then(|| (collected.count(Type::JOB), freed.records, freed.bytes)),
            ..Causes::of_owners(&owners)
        };
        let is_worth_it = share(freed.bytes, scanned.state_bytes) >= WORTH_COLLECTING;
        let advice =
            is_worth_it.then(|| collection_advice(source, Before::Ago(Span::new()), ModelRequest::default()));
        Contents { types: self.types.rows(|byte| Type(byte).to_string()), owners, causes, advice }
    }
}
