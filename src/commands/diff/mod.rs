//! What differs between two snapshots.
//!
//! Only two hashes of each record are kept. The new file is read for those, the old one is held against
//! them, and the new one is read again for what it has added or changed.

pub(crate) mod digest;
pub(crate) mod fields;
pub(crate) mod growth;
pub(crate) mod report;
pub(crate) mod tally;

use std::hash::BuildHasher;

use foldhash::HashMap;

use self::{
    digest::{Digested, Digester},
    fields::{FieldChange, FlatFields},
    growth::{DEFAULT_TRAILING_LOGS, GrowthLimits},
    report::{ChangedRecord, Difference, PartRow, Side},
    tally::{Delta, DeltaRows, DiffTally, How},
};
use super::decode::{RecordFilter, Sieve};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
    },
    format::{
        archive::{meta::Meta, source::Source},
        scan::pass::Scanned,
    },
    memory::{
        load::Load,
        model::{Model, ModelChoice},
    },
    product::{
        any::{AnyProduct, Item},
        cluster_marks::ClusterMarks,
        consul::{
            state::{footprint::Footprint, origin::Origin},
            tables::RecordType,
            views::register::{CatalogPart, Register},
        },
    },
    schema::{
        present::Disclosure,
        secrets::{MASK, Secrets},
    },
};

/// How many records of each file are named, unless details are asked for.
const MAX_NAMED: usize = 500;

pub(crate) const DEFAULT_DEPTH: usize = 3;

/// Which records are named, unless details are asked for.
#[derive(Clone, Copy)]
pub(crate) enum Naming {
    /// The first few of each file.
    First,
    /// Up to this many that were added, removed and changed. Each part of the catalog has that room to
    /// itself, so that checks can't crowd out instances.
    OfEachKind(usize),
}

pub(crate) struct DiffRequest {
    pub filter: RecordFilter,
    pub ignores_indexes: bool,
    /// `Some` to list every difference with its fields.
    pub details: Option<Secrets>,
    pub naming: Naming,
    /// The depth of the key prefixes.
    pub depth: usize,
    pub model_choice: ModelChoice,
    pub limits: GrowthLimits,
}

impl DiffRequest {
    /// A request for all records, with no details and Consul's own limits.
    pub fn new(model_choice: ModelChoice, naming: Naming) -> Self {
        Self {
            filter: RecordFilter::default(),
            ignores_indexes: false,
            details: None,
            naming,
            depth: DEFAULT_DEPTH,
            model_choice,
            limits: GrowthLimits { max_rss: None, trailing_logs: DEFAULT_TRAILING_LOGS },
        }
    }
}

/// One reading of one file.
struct Reading {
    scanned: Scanned,
    origin: Origin,
    footprint: Footprint,
    marks: ClusterMarks,
}

/// Shows `visit` each record, whether it passes the filter, and its load.
fn read(
    source: &Source,
    digester: &Digester<'_>,
    mut visit: impl FnMut(&Digested<'_>, bool, &Load) + Send,
) -> Result<Reading> {
    let mut origin = Origin::default();
    let mut footprint = Footprint::default();
    let mut marks = ClusterMarks::default();
    let mut sieve = Sieve::default();
    let mut scanned = AnyProduct::open(source)?.1.run(digester, |_, records| {
        for record in &records {
            record.item.add_marks(&mut marks);
            let mut load = Load::default();
            if let Some(entry) = record.item.consul() {
                origin.visit(entry);
                load = footprint.visit(entry);
            }
            visit(record, sieve.keeps(digester.filter, &record.item, record.passes), &load);
        }
        Ok(())
    })?;
    marks.finish(&scanned);
    origin.note_cut(&mut scanned);
    Ok(Reading { scanned, origin, footprint, marks })
}

struct Comparison<'o> {
    options: &'o DiffRequest,
    product: AnyProduct,
    model: Option<Model>,
    tally: DiffTally,
    changes: Vec<ChangedRecord>,
    /// How many records have been offered a name, by their change and their part.
    named: HashMap<(How, Option<CatalogPart>), usize>,
    /// The old version of each changed record, by its place in the new file, if details are asked for.
    old_fields: HashMap<usize, FlatFields>,
}

/// Which of the two files a record is from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WhichFile {
    Old,
    New,
}

impl Comparison<'_> {
    /// Counts the old or the new version of a record that differs.
    fn count(&mut self, item: &Item<'_>, load: &Load, how: How, version: WhichFile) {
        let sign = if version == WhichFile::New { 1 } else { -1 };
        let memory_bytes = sign * self.model.as_ref().map_or(0, |model| model.peak(load)) as i64;
        let delta = Delta {
            added: u64::from(how == How::Added),
            removed: u64::from(how == How::Removed),
            changed: u64::from(how == How::Changed && version == WhichFile::New),
            bytes: sign * item.record().bytes().len() as i64,
            memory_bytes,
        };
        self.tally.add(item, delta, self.options.depth);
    }

    /// Counts a record against the room for names, and says whether there was some left.
    fn take_room(&mut self, change: How, part: Option<CatalogPart>) -> bool {
        let (room, most) = match (self.options.naming, change) {
            (Naming::First, How::Removed) => ((How::Removed, None), MAX_NAMED),
            // A changed record is named as one of the new file.
            (Naming::First, How::Added | How::Changed) => ((How::Added, None), MAX_NAMED),
            (Naming::OfEachKind(most), _) => ((change, part), most),
        };
        let named = self.named.entry(room).or_default();
        *named += 1;
        *named <= most
    }

    fn name(&mut self, item: &Item<'_>, change: How, fields: Vec<FieldChange>) {
        let part = item.register().map(Register::part);
        if self.options.details.is_some() || self.take_room(change, part) {
            let ((kind, name), secrets) = (item.label(), self.options.details.unwrap_or(Secrets::Masked));
            // In a record that does not fit its type, a secret may stand where the name should.
            let name = if item.disclosure(secrets) == Disclosure::Outline { MASK.into() } else { name };
            self.changes.push(ChangedRecord { kind: kind.into(), part, change, name, fields });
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
                    self.tally.parts[CatalogPart::Sidecar as usize].add(delta);
                }
            }
        }
    }

    fn finish(mut self, sources: [&Source; 2], [old, new]: [Reading; 2]) -> Difference {
        self.count_pairs(&old.footprint, &new.footprint);
        let mut total = Delta::default();
        let mut types = DeltaRows::default();
        for (&byte, &delta) in &self.tally.types {
            total.add(delta);
            types.add(self.product.table(byte).name.as_str().into(), delta);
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
        let mut growth = growth::growth(&old.scanned, &new.scanned, loads, &self.options.limits);
        let mut notes = file_notes(sources, [&old.scanned, &new.scanned]);
        if old.marks.differ_from(&new.marks) {
            growth = None;
            let message = "The snapshots are of two different clusters, so there is no rate: their \
                           datacenters or cluster IDs differ, or they share no server and no node.";
            notes.push(Finding::note(Code::NoRate, message));
        } else if growth.is_none() && (total.records() > 0 || self.options.limits.max_rss.is_some()) {
            let message = "The rate of growth is unknown. It needs a time in the ID of each snapshot, and \
                           the second snapshot must be the later one.";
            notes.push(Finding::note(Code::NoRate, message));
        }
        let parts =
            CatalogPart::ALL.into_iter().zip(self.tally.parts).filter(|(_, delta)| delta.records() > 0);
        Difference {
            product: self.product,
            partial: old.scanned.integrity.is_damaged() || new.scanned.integrity.is_damaged(),
            target: self.model.as_ref().map(|model| model.target),
            old: side(sources[0], &old),
            new: side(sources[1], &new),
            total,
            types: types.ranked(),
            catalog: parts.map(|(part, delta)| PartRow { part, delta }).collect(),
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

pub(crate) fn file_notes(sources: [&Source; 2], scans: [&Scanned; 2]) -> Vec<Finding> {
    let mut notes = Vec::new();
    for source in sources {
        notes.extend(source.notes());
    }
    for (source, scanned) in sources.into_iter().zip(scans) {
        for fault in scanned.integrity.damage() {
            notes.push(Finding::note(Code::InputDamaged, format!("{} is damaged: {fault}", source.name())));
        }
    }
    notes
}

/// The product that both are of.
pub(crate) fn common_product(old: &Source, new: &Source) -> Result<AnyProduct> {
    match (AnyProduct::open(old)?.0, AnyProduct::open(new)?.0) {
        (first, second) if first == second => Ok(first),
        (first, second) => Err(Error::invalid(format!(
            "{} is a {first} snapshot, and {} a {second} one",
            old.name(),
            new.name()
        ))
        .hint("Compare two of one product.")),
    }
}

/// The new file's records, and what has become of each. A record's place is its position in that file.
struct NewRecords {
    /// The content and the place, by the hash of a row's identity.
    by_identity: HashMap<u64, (u64, usize)>,
    /// How each record differs, by place. `None` is no difference.
    fates: Vec<Option<How>>,
}

/// A row that comes several times is matched by how often it has come.
#[derive(Default)]
struct RepeatedRows(HashMap<u64, u64>);

impl RepeatedRows {
    fn next_identity(&mut self, identity: u64, digester: &Digester<'_>) -> u64 {
        let count = self.0.entry(identity).or_default();
        *count += 1;
        digester.hasher.hash_one((identity, *count))
    }
}

/// The first pass. Until the old file is read, every record counts as added.
fn index_new(new: &Source, digester: &Digester<'_>) -> Result<(NewRecords, Reading)> {
    let mut records = NewRecords { by_identity: HashMap::default(), fates: Vec::new() };
    let mut repeats = RepeatedRows::default();
    let reading = read(new, digester, |record, is_kept, _| {
        if is_kept {
            let mut identity = record.identity;
            if records.by_identity.contains_key(&identity) {
                identity = repeats.next_identity(identity, digester);
            }
            records.by_identity.insert(identity, (record.content, records.fates.len()));
        }
        records.fates.push(is_kept.then_some(How::Added));
    })?;
    Ok((records, reading))
}

impl Comparison<'_> {
    fn fields(&self, item: &Item<'_>) -> Option<FlatFields> {
        self.options.details.map(|secrets| FlatFields::of(item, secrets, self.options.ignores_indexes))
    }

    /// The second pass: it finds what was removed, and settles the fate of each new record.
    fn match_old(&mut self, old: &Source, digester: &Digester<'_>, new: &mut NewRecords) -> Result<Reading> {
        let mut repeats = RepeatedRows::default();
        read(old, digester, |record, is_kept, load| {
            let item = &record.item;
            self.tally.learn(item);
            if !is_kept {
                return;
            }
            let mut found = new.by_identity.get(&record.identity);
            if found.is_some_and(|&(_, place)| new.fates[place] != Some(How::Added)) {
                found = new.by_identity.get(&repeats.next_identity(record.identity, digester));
            }
            match found {
                Some(&(content, place)) if content == record.content => new.fates[place] = None,
                Some(&(_, place)) => {
                    new.fates[place] = Some(How::Changed);
                    if let Some(fields) = self.fields(item) {
                        self.old_fields.insert(place, fields);
                    }
                    self.count(item, load, How::Changed, WhichFile::Old);
                }
                None => {
                    self.count(item, load, How::Removed, WhichFile::Old);
                    self.name(item, How::Removed, Vec::new());
                }
            }
        })
    }

    /// The third pass: it counts and names what was added or changed.
    fn count_new(&mut self, new: &Source, digester: &Digester<'_>, fates: Vec<Option<How>>) -> Result<()> {
        let mut fates = fates.into_iter().enumerate();
        read(new, digester, |Digested { item, .. }, _, load| {
            self.tally.learn(item);
            let Some((place, Some(how))) = fates.next() else { return };
            self.count(item, load, how, WhichFile::New);
            let mut changes = Vec::new();
            if let Some(old_fields) = self.old_fields.remove(&place)
                && let Some(new_fields) = self.fields(item)
            {
                changes = old_fields.changes_to(new_fields);
            }
            self.name(item, how, changes);
        })?;
        Ok(())
    }
}

/// Compares two snapshots. Both sources must be rereadable.
pub(crate) fn diff(old: &Source, new: &Source, options: &DiffRequest) -> Result<Difference> {
    let product = common_product(old, new)?;
    let digester = Digester {
        product,
        filter: &options.filter,
        ignores_indexes: options.ignores_indexes,
        hasher: Default::default(),
    };
    let (mut new_records, new_reading) = index_new(new, &digester)?;
    let model = (product == AnyProduct::Consul)
        .then(|| options.model_choice.model(&new_reading.origin))
        .transpose()?;
    let mut comparison = Comparison {
        options,
        product,
        model,
        tally: DiffTally::default(),
        changes: Vec::new(),
        named: HashMap::default(),
        old_fields: HashMap::default(),
    };
    let old_reading = comparison.match_old(old, &digester, &mut new_records)?;
    drop(new_records.by_identity);
    if new_records.fates.iter().any(Option::is_some) {
        comparison.count_new(new, &digester, new_records.fates)?;
    }
    Ok(comparison.finish([old, new], [old_reading, new_reading]))
}
