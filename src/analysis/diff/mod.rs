//! What differs between two snapshots.
//!
//! Only two hashes of each record are kept. The new file is read for those, the old one is held against
//! them, and the new one is read again for what it has added or changed.

mod digest;
pub(crate) mod fields;
pub(crate) mod growth;
pub(crate) mod tally;

use std::hash::BuildHasher;

use foldhash::HashMap;
use serde::Serialize;

use self::{
    digest::{Digested, Digester},
    fields::{FieldChange, Fields},
    growth::{Growth, Limits},
    tally::{Delta, DeltaRow, How, Rows, Tally},
};
use super::{
    decode::{Filter, Sieve},
    memory::model::{Model, ModelChoice},
};
use crate::{
    archive::{meta::Meta, source::Source},
    consul::{
        identity::Identity,
        present::Secrets,
        state::{
            footprint::Footprint,
            load::Load,
            origin::{Origin, Target},
        },
        tables::RecordType,
    },
    error::{Error, Result},
    product::any::{Item, View, type_name},
    scan::{
        framing::Product,
        pass::{Pass, Scanned},
    },
    text::Text,
};

/// How many records of each file are named, unless details are asked for.
const MAX_NAMED: usize = 500;

pub(crate) const DEFAULT_DEPTH: usize = 3;

pub(crate) struct Options {
    pub filter: Filter,
    pub ignores_indexes: bool,
    /// `Some` to list every difference with its fields.
    pub details: Option<Secrets>,
    /// Of the key prefixes.
    pub depth: usize,
    pub model_choice: ModelChoice,
    pub limits: Limits,
}

#[derive(Serialize)]
pub(crate) struct Difference {
    pub product: Product,
    pub partial: bool,
    #[serde(flatten)]
    pub target: Option<Target>,
    pub old: Side,
    pub new: Side,
    #[serde(flatten)]
    pub total: Delta,
    pub types: Vec<DeltaRow>,
    pub services: Vec<DeltaRow>,
    pub jobs: Vec<DeltaRow>,
    pub prefixes: Vec<DeltaRow>,
    /// All of them only with `--details`.
    pub changes: Vec<Change>,
    #[serde(skip)]
    pub has_details: bool,
    pub growth: Option<Growth>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Side {
    pub file: Text,
    pub index: Option<u64>,
    pub time: Option<jiff::Timestamp>,
    pub records: u64,
    pub state_bytes: u64,
    pub peak_rss_bytes: Option<u64>,
}

#[derive(Serialize)]
pub(crate) struct Change {
    pub kind: String,
    pub change: How,
    pub name: Text,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<FieldChange>,
}

/// One reading of one file.
struct Reading {
    scanned: Scanned,
    origin: Origin,
    footprint: Footprint,
}

/// Shows `visit` each record, whether it passes the filter, and its load.
fn read(
    source: &Source,
    digester: &Digester<'_>,
    mut visit: impl FnMut(&Digested<'_>, bool, &Load) + Send,
) -> Result<Reading> {
    let (mut origin, mut footprint, mut sieve) = (Origin::default(), Footprint::default(), Sieve::default());
    let scanned = Pass::open(source)?.run(digester, |_, records| {
        for record in &records {
            let mut load = Load::default();
            if let View::Consul(entry) = &record.item.view {
                origin.visit(entry);
                load = footprint.visit(entry);
            }
            visit(record, sieve.keeps(digester.filter, &record.item, record.passes), &load);
        }
        Ok(())
    })?;
    Ok(Reading { scanned, origin, footprint })
}

struct Comparison<'o> {
    options: &'o Options,
    product: Product,
    model: Option<Model>,
    tally: Tally,
    changes: Vec<Change>,
}

impl Comparison<'_> {
    /// Counts the old or the new version of a record that differs.
    fn count(&mut self, item: &Item<'_>, load: &Load, how: How, is_new: bool) {
        let (sign, is) = (if is_new { 1 } else { -1 }, |wanted: How| u64::from(how == wanted));
        let memory_bytes = sign * self.model.as_ref().map_or(0, |model| model.peak(load)) as i64;
        let delta = Delta {
            added: is(How::Added),
            removed: is(How::Removed),
            changed: is(How::Changed) * u64::from(is_new),
            bytes: sign * item.record.bytes().len() as i64,
            memory_bytes,
        };
        self.tally.add(item, delta, self.options.depth);
    }

    fn name(&mut self, item: &Item<'_>, change: How, fields: Vec<FieldChange>, most: usize) {
        if self.options.details.is_some() || self.changes.len() < most {
            let (kind, name) = match &item.view {
                View::Consul(entry) => (Identity::of(entry).kind.into(), Identity::of(entry).label(entry)),
                View::Nomad(kind, view) => (kind.to_string(), Text(view.name())),
                View::Vault(view) => ("entry".into(), view.key.into()),
            };
            self.changes.push(Change { kind, change, name, fields });
        }
    }

    /// The copies that a service's sidecars cost together belong to no one record.
    fn count_pairs(&mut self, old: &Footprint, new: &Footprint) {
        let Some(model) = &self.model else { return };
        for (footprint, sign) in [(old, -1), (new, 1)] {
            for downstream in footprint.downstreams() {
                let delta =
                    Delta { memory_bytes: sign * model.peak(&downstream.load) as i64, ..Delta::default() };
                if self.tally.services.adjust(&downstream.scope.label(downstream.name), delta) {
                    self.tally.types.entry(RecordType::REGISTER.into()).or_default().add(delta);
                }
            }
        }
    }

    fn finish(mut self, sources: [&Source; 2], [old, new]: [Reading; 2]) -> Difference {
        self.count_pairs(&old.footprint, &new.footprint);
        let (mut total, mut types) = (Delta::default(), Rows::default());
        for (&byte, &delta) in &self.tally.types {
            total.add(delta);
            types.add(type_name(self.product, byte).as_str().into(), delta);
        }
        let side = |source: &Source, Reading { scanned, footprint, .. }: &Reading| Side {
            file: source.name(),
            index: scanned.meta.as_ref().map(|meta| meta.index),
            time: scanned.meta.as_ref().and_then(Meta::time),
            records: scanned.records,
            state_bytes: scanned.state_bytes,
            peak_rss_bytes: self.model.as_ref().map(|model| model.peak(&footprint.total())),
        };
        let loads = self.model.as_ref().map(|model| (model, [old.footprint.total(), new.footprint.total()]));
        let growth = growth::growth(&old.scanned, &new.scanned, loads, &self.options.limits);
        let mut notes: Vec<String> = sources.iter().flat_map(|source| source.notes.iter().cloned()).collect();
        for (source, reading) in sources.iter().zip([&old, &new]) {
            notes.extend(
                reading
                    .scanned
                    .integrity
                    .damage()
                    .map(|fault| format!("{} is damaged: {fault}", source.name())),
            );
        }
        if growth.is_none() && (total.records() > 0 || self.options.limits.max_rss.is_some()) {
            notes.push(
                "There is no rate: that needs a time in both IDs, and the new snapshot to be the later one."
                    .into(),
            );
        }
        Difference {
            product: self.product,
            partial: old.scanned.integrity.is_damaged() || new.scanned.integrity.is_damaged(),
            target: self.model.as_ref().map(|model| model.target),
            old: side(sources[0], &old),
            new: side(sources[1], &new),
            total,
            types: types.ranked(),
            services: self.tally.services.ranked(),
            jobs: self.tally.jobs.ranked(),
            prefixes: self.tally.prefixes.ranked(),
            changes: self.changes,
            has_details: self.options.details.is_some(),
            growth,
            notes,
        }
    }
}

/// The product that both are of.
pub(crate) fn common_product(old: &Source, new: &Source) -> Result<Product> {
    match (Pass::open(old)?.product, Pass::open(new)?.product) {
        (first, second) if first == second => Ok(first),
        (first, second) => Err(Error::invalid(format!(
            "{} is a {first} snapshot, and {} a {second} one",
            old.name(),
            new.name()
        ))
        .hint("Compare two of one product.")),
    }
}

/// Both sources must be rereadable.
pub(crate) fn diff(old: &Source, new: &Source, options: &Options) -> Result<Difference> {
    let product = common_product(old, new)?;
    let digester = Digester {
        product,
        filter: &options.filter,
        ignores_indexes: options.ignores_indexes,
        hasher: Default::default(),
    };
    // A row that comes several times is matched by how often it has come.
    let nth = |identity: u64, repeats: &mut HashMap<u64, u64>| {
        digester.hasher.hash_one((identity, *repeats.entry(identity).and_modify(|n| *n += 1).or_default()))
    };
    let fields =
        |item: &Item<'_>| options.details.map(|secrets| Fields::of(item, secrets, options.ignores_indexes));

    // Each new record's content and place, and by place what has become of it. `None` is no difference.
    let (mut known, mut fates, mut repeats) =
        (HashMap::<u64, (u64, usize)>::default(), Vec::new(), HashMap::default());
    let first = read(new, &digester, |record, is_kept, _| {
        if is_kept {
            let key = if known.contains_key(&record.identity) {
                nth(record.identity, &mut repeats)
            } else {
                record.identity
            };
            known.insert(key, (record.content, fates.len()));
        }
        fates.push(is_kept.then_some(How::Added));
    })?;
    let model =
        (product == Product::Consul).then(|| options.model_choice.model(&first.origin)).transpose()?;
    let mut comparison = Comparison { options, product, model, tally: Tally::default(), changes: Vec::new() };

    let (mut old_fields, mut repeats) = (HashMap::default(), HashMap::default());
    let second = read(old, &digester, |Digested { item, identity, content, .. }, is_kept, load| {
        comparison.tally.learn(item);
        if !is_kept {
            return;
        }
        let is_repeat = known.get(identity).is_some_and(|&(_, place)| fates[place] != Some(How::Added));
        match known.get(&if is_repeat { nth(*identity, &mut repeats) } else { *identity }) {
            Some(&(same, place)) if same == *content => fates[place] = None,
            Some(&(_, place)) => {
                fates[place] = Some(How::Changed);
                old_fields.extend(fields(item).map(|fields| (place, fields)));
                comparison.count(item, load, How::Changed, false);
            }
            None => {
                comparison.count(item, load, How::Removed, false);
                comparison.name(item, How::Removed, Vec::new(), MAX_NAMED);
            }
        }
    })?;
    drop(known);

    if fates.iter().any(Option::is_some) {
        let (most, mut fates) = (comparison.changes.len() + MAX_NAMED, fates.into_iter().enumerate());
        read(new, &digester, |Digested { item, .. }, _, load| {
            comparison.tally.learn(item);
            if let Some((place, Some(how))) = fates.next() {
                comparison.count(item, load, how, true);
                let changes =
                    old_fields.remove(&place).and_then(|old: Fields| Some(old.changes_to(fields(item)?)));
                comparison.name(item, how, changes.unwrap_or_default(), most);
            }
        })?;
    }
    Ok(comparison.finish([old, new], [second, first]))
}
