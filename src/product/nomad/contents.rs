//! What fills a snapshot of Nomad's or Vault's.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashMap;
use jiff::Span;

use super::{
    collection::{Cutoffs, collect},
    entry::Entry,
    ops::carry_out,
};
use crate::{
    base::{
        error::{Error, Result},
        fix::LeakStep,
        hint::SelectionHint,
        text::Text,
        units::share,
    },
    commands::{
        advice::{Advice, NextStep},
        inspect::{Inspection, TypeRow},
    },
    evidence::request::Before,
    format::{
        archive::source::Source,
        scan::{framing::Product, pass::Pass},
    },
    memory::{load::Load, load_groups::LoadGroups},
    product::{
        any::{Item, View, type_name, walk_any},
        consul::{owners::Owners, state::origin::Origin, versions::Release},
        contents::{
            causes::Causes,
            kv_owners::KvTally,
            ranking::{OwnerRow, Ranking, Work},
        },
        nomad,
        request::{DoctorRequest, InspectRequest, OwnerKind, OwnersRequest},
        vault,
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
    fn add_record(&mut self, size: u64) {
        self.records += 1;
        self.bytes += size;
    }

    fn add(&mut self, kind: nomad::Type, view: &nomad::View<'_>, size: u64) {
        self.add_record(size);
        match kind {
            nomad::Type::ALLOC => {
                self.work.allocations += 1;
                self.work.terminal_allocations += u64::from(view.is_terminal());
            }
            nomad::Type::EVAL => {
                self.work.evaluations += 1;
                self.work.terminal_evaluations += u64::from(view.is_terminal());
            }
            nomad::Type::JOB_VERSION => self.work.job_versions += 1,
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

struct Tally {
    /// By type byte.
    types: Vec<Holding>,
    version: Option<Release>,
    jobs: HashMap<Vec<u8>, Holding>,
    namespaces: HashMap<Vec<u8>, Holding>,
    /// Terminal allocations and evaluations.
    terminal: Holding,
    nomad: nomad::state::State,
    keys: KvTally,
    leases: LoadGroups,
}

impl Tally {
    fn new(request: &OwnersRequest) -> Self {
        Self {
            types: vec![Holding::default(); 256],
            version: None,
            jobs: HashMap::default(),
            namespaces: HashMap::default(),
            terminal: Holding::default(),
            nomad: nomad::state::State::default(),
            keys: KvTally::new(&request.kv_prefix, request.kv_depth),
            leases: LoadGroups::default(),
        }
    }

    fn visit(&mut self, item: &Item<'_>) {
        let size = item.record.size();
        self.types[usize::from(item.type_byte())].add_record(size);
        match &item.view {
            View::Nomad(kind, view) => {
                self.add_nomad(*kind, view, size);
                self.nomad.visit(&Entry::unchecked(item.record));
            }
            View::Vault(view) => self.add_vault(view, size),
            View::Consul(_) => {}
        }
    }

    fn add_nomad(&mut self, kind: nomad::Type, view: &nomad::View<'_>, size: u64) {
        if let Some(job) = view.parent_job() {
            self.jobs.entry(job).or_default().add(kind, view, size);
        }
        if !view.namespace.is_empty() {
            self.namespaces.entry(view.namespace.into()).or_default().add(kind, view, size);
        }
        if matches!(kind, nomad::Type::ALLOC | nomad::Type::EVAL) && view.is_terminal() {
            self.terminal.add(kind, view, size);
        }
        self.note_version(view.version);
    }

    fn add_vault(&mut self, view: &vault::View<'_>, size: u64) {
        let load = Load::sized(1, size);
        self.keys.add(view.key, &load);
        if let Some(issuer) = vault::lease_issuer(view.key) {
            self.leases.add(vault::issuing_path(issuer), &load);
        }
        self.note_version(view.version().unwrap_or_default());
    }

    fn note_version(&mut self, text: &[u8]) {
        if !text.is_empty() {
            self.version = self.version.max(str::from_utf8(text).ok().and_then(|text| text.parse().ok()));
        }
    }

    fn type_rows(&self, product: Product) -> Vec<TypeRow> {
        let mut rows = Vec::new();
        for (byte, &Holding { records, bytes, .. }) in (0..=u8::MAX).zip(&self.types) {
            if records > 0 {
                let name = type_name(product, byte);
                rows.push(TypeRow { name, count: records, bytes, memory_bytes: None, parts: Vec::new() });
            }
        }
        rows.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
        rows
    }

    fn into_owners(self, product: Product, top: usize) -> Owners {
        let rankings = match product {
            Product::Nomad => {
                [(OwnerKind::Job, rank(self.jobs, top)), (OwnerKind::Namespace, rank(self.namespaces, top))]
            }
            _ => [
                (OwnerKind::Kv, self.keys.ranking(top, None)),
                (OwnerKind::Lease, Ranking::of_groups(&self.leases, top, None)),
            ],
        };
        Owners(BTreeMap::from(rankings))
    }
}

pub(crate) fn inspect(source: &Source, pass: Pass, request: &InspectRequest) -> Result<Inspection> {
    let (product, model) = (pass.product, &request.model.choice);
    if request.max_rss.is_some() || model.target.is_some() || model.profile.is_some() {
        let message = format!("this is a {product} snapshot, for which no memory is predicted");
        return Err(Error::invalid(message).suggest(SelectionHint::LeaveOutModel));
    }
    let mut tally = Tally::new(&request.owners);
    let scanned = walk_any(pass, |item| tally.visit(item))?;
    let (types, version, terminal) = (tally.type_rows(product), tally.version, tally.terminal);
    let now = tally.nomad.saved_at(&scanned);
    let collected = carry_out(&tally.nomad, collect(&tally.nomad, Cutoffs::all_at(now, now)));
    let freed = collected.total();
    let owners = tally.into_owners(product, request.owners.top);
    let mut causes = Causes::of_owners(&owners);
    if terminal.records > 0 {
        causes.terminal = Some((terminal.work, terminal.bytes));
    }
    if freed.records > 0 {
        causes.collectable = Some((collected.count(nomad::Type::JOB), freed.records, freed.bytes));
    }
    let mut inspection =
        Inspection::new(source, &scanned, &Origin::default(), types, owners, causes, &request.owners);
    inspection.snapshot.version = version.map(|version| version.to_string());
    if inspection.partial {
        inspection.advice = Some(Advice::new(source, NextStep::Doctor(DoctorRequest::default())));
    } else if share(freed.bytes, scanned.state_bytes) >= WORTH_COLLECTING {
        let mut until_now = DoctorRequest::default();
        until_now.evidence.before = Some(Before::Ago(Span::new()));
        inspection.advice = Some(Advice::new(source, NextStep::Leak(LeakStep::PruneCollectable, until_now)));
    }
    Ok(inspection)
}
