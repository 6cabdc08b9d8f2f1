//! What fills a snapshot of Nomad's or Vault's.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashMap;

use super::{
    kv_owners::KvTally,
    owners::{Dimension, Owners},
    ranking::{OwnerRow, Ranking, Work},
    report::{Inspection, Options, TypeRow},
    verdict,
};
use crate::{
    archive::source::Source,
    consul::{
        state::{load::Load, load_groups::LoadGroups, origin::Origin},
        versions::Release,
    },
    error::{Error, Result},
    nomad,
    product::any::{Item, View, type_name, walk_any},
    scan::{framing::Product, pass::Pass},
    text::Text,
    units::{bytes, counted, percent, share},
    vault,
};

/// Records, bytes and what they are.
#[derive(Clone, Copy, Default)]
struct Holding(u64, u64, Work);

impl Holding {
    fn add(&mut self, kind: nomad::Type, view: &nomad::View<'_>, size: u64) {
        let (work, is_terminal) = (&mut self.2, u64::from(view.is_terminal()));
        match kind {
            nomad::Type::ALLOC => {
                (work.allocations, work.terminal_allocations) =
                    (work.allocations + 1, work.terminal_allocations + is_terminal)
            }
            nomad::Type::EVAL => {
                (work.evaluations, work.terminal_evaluations) =
                    (work.evaluations + 1, work.terminal_evaluations + is_terminal)
            }
            nomad::Type::JOB_VERSION => work.job_versions += 1,
            _ => {}
        }
        (self.0, self.1) = (self.0 + 1, self.1 + size);
    }
}

fn rank(holdings: HashMap<Vec<u8>, Holding>, most: usize) -> Ranking {
    let total =
        holdings.values().map(|holding| Load::sized(holding.0, holding.1)).collect::<Vec<_>>().iter().sum();
    let row = |(name, Holding(count, bytes, work))| OwnerRow {
        name: Text(name),
        count,
        bytes,
        work: Some(work),
        ..OwnerRow::default()
    };
    Ranking::new(holdings.into_iter().map(row), &total, 0, most, None)
}

struct Tally {
    types: [(u64, u64); 256],
    version: Option<Release>,
    jobs: HashMap<Vec<u8>, Holding>,
    namespaces: HashMap<Vec<u8>, Holding>,
    /// Terminal allocations and evaluations.
    terminal: Holding,
    keys: KvTally,
    leases: LoadGroups,
}

impl Tally {
    fn visit(&mut self, item: &Item<'_>) {
        let (size, of_type) = (item.record.size(), &mut self.types[usize::from(item.type_byte())]);
        *of_type = (of_type.0 + 1, of_type.1 + size);
        let version = match &item.view {
            View::Nomad(kind, view) => {
                view.parent_job()
                    .into_iter()
                    .for_each(|job| self.jobs.entry(job).or_default().add(*kind, view, size));
                if !view.namespace.is_empty() {
                    self.namespaces.entry(view.namespace.into()).or_default().add(*kind, view, size);
                }
                if matches!(*kind, nomad::Type::ALLOC | nomad::Type::EVAL) && view.is_terminal() {
                    self.terminal.add(*kind, view, size);
                }
                view.version
            }
            View::Vault(view) => {
                self.keys.add(view.key, &Load::sized(1, size));
                vault::lease_issuer(view.key)
                    .into_iter()
                    .for_each(|issuer| self.leases.add(vault::issuing_path(issuer), &Load::sized(1, size)));
                view.version().unwrap_or_default()
            }
            View::Consul(_) => &[],
        };
        if !version.is_empty() {
            self.version = self.version.max(str::from_utf8(version).ok().and_then(|text| text.parse().ok()));
        }
    }
}

fn judge(inspection: &Inspection, terminal: Holding) -> Vec<String> {
    let (state, product) = (inspection.snapshot.state_bytes, inspection.product);
    let of_state = |size: u64| format!("{}, {} of the state", bytes(size), percent(share(size, state)));
    let mut sentences = vec![format!(
        "This is {} of {product}'s state, in {}.",
        bytes(state),
        counted(inspection.snapshot.records, "record")
    )];
    for (dimension, ranking) in &inspection.owners.0 {
        sentences.extend(ranking.top.first().and_then(|first| match dimension {
            Dimension::Job => Some(format!("The largest job is {}: {}.", first.name, of_state(first.bytes))),
            Dimension::Kv => Some(format!(
                "The largest part is {} at {}: {}.",
                counted(first.count, "key"),
                first.name,
                of_state(first.bytes)
            )),
            Dimension::Lease => Some(format!(
                "There are {}, {}; {} are from {}.",
                counted(ranking.count, "lease"),
                of_state(ranking.bytes),
                crate::units::count(first.count),
                first.name
            )),
            _ => None,
        }));
    }
    if let Holding(1.., size, work) = terminal {
        sentences.push(format!(
            "{} and {} are terminal: {}.",
            counted(work.allocations, "allocation"),
            counted(work.evaluations, "evaluation"),
            of_state(size)
        ));
    }
    sentences.push(format!("No memory is predicted, since no model is calibrated for {product}."));
    sentences
}

pub(super) fn inspect(source: &Source, pass: Pass, options: &Options) -> Result<Inspection> {
    let (product, owners) = (pass.product, &options.owners);
    if options.max_rss.is_some()
        || options.model_choice.target.is_some()
        || options.model_choice.profile.is_some()
    {
        return Err(Error::invalid(format!(
            "this is a {product} snapshot, for which no memory is predicted"
        ))
        .hint("Leave out --max-rss, --target and --profile."));
    }
    let (version, jobs, namespaces, terminal, leases) = Default::default();
    let mut tally = Tally {
        types: [(0, 0); 256],
        version,
        jobs,
        namespaces,
        terminal,
        keys: KvTally::new(&owners.kv_prefix, owners.kv_depth),
        leases,
    };
    let scanned = walk_any(pass, |item| tally.visit(item))?;

    let row = |(byte, (count, bytes))| TypeRow {
        name: type_name(product, byte),
        count,
        bytes,
        memory_bytes: None,
        parts: Vec::new(),
    };
    let mut types: Vec<TypeRow> =
        (0..=u8::MAX).zip(tally.types).filter(|(_, (count, _))| *count > 0).map(row).collect();
    types.sort_by_key(|row| (Reverse(row.bytes), row.name.clone()));
    let rankings = match product {
        Product::Nomad => [
            (Dimension::Job, rank(tally.jobs, owners.top)),
            (Dimension::Namespace, rank(tally.namespaces, owners.top)),
        ],
        _ => [
            (Dimension::Kv, tally.keys.ranking(owners.top, None)),
            (Dimension::Lease, Ranking::of_groups(&tally.leases, owners.top, None)),
        ],
    };
    let mut inspection = Inspection::new(
        source,
        &scanned,
        &Origin::default(),
        types,
        Owners(BTreeMap::from(rankings)),
        options,
    );
    inspection.snapshot.version = tally.version.map(|version| version.to_string());
    inspection.verdict = if inspection.partial {
        vec![verdict::partial(&inspection)]
    } else {
        judge(&inspection, tally.terminal)
    };
    inspection.owners.keep(owners);
    Ok(inspection)
}
