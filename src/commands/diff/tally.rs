//! Sums differences by type, by service or job, and by key prefix.

use std::{cmp::Reverse, collections::BTreeMap, fmt};

use foldhash::HashMap;
use serde::Serialize;

use crate::{
    base::{key_prefix::folded_folder, text::Text},
    product::{
        any::Item,
        consul::views::register::{CatalogPart, Register},
    },
};

/// Past this many names of one kind, further ones count as one.
const MAX_ROWS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum How {
    Added,
    Removed,
    Changed,
}

impl fmt::Display for How {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Delta {
    pub added: u64,
    pub removed: u64,
    pub changed: u64,
    pub bytes: i64,
    /// An estimate. It is zero for a product that has no memory model.
    pub memory_bytes: i64,
}

impl Delta {
    pub(super) fn add(&mut self, other: Self) {
        *self = Self {
            added: self.added + other.added,
            removed: self.removed + other.removed,
            changed: self.changed + other.changed,
            bytes: self.bytes + other.bytes,
            memory_bytes: self.memory_bytes.saturating_add(other.memory_bytes),
        };
    }

    pub fn records(&self) -> u64 {
        self.added + self.removed + self.changed
    }
}

#[derive(Serialize)]
pub(crate) struct DeltaRow {
    pub name: Text,
    #[serde(flatten)]
    pub delta: Delta,
}

#[derive(Default)]
pub(super) struct DeltaRows(HashMap<Text, Delta>);

impl DeltaRows {
    pub fn add(&mut self, name: Text, delta: Delta) {
        let name = if self.0.len() >= MAX_ROWS && !self.0.contains_key(&name) {
            "(too many others)".into()
        } else {
            name
        };
        self.0.entry(name).or_default().add(delta);
    }

    /// Adds to a row only if it is there, and says whether it was.
    pub fn adjust(&mut self, name: &Text, delta: Delta) -> bool {
        self.0.get_mut(name).map(|row| row.add(delta)).is_some()
    }

    /// The largest change first, be it growth or shrinkage.
    pub fn ranked(self) -> Vec<DeltaRow> {
        let mut rows: Vec<DeltaRow> = self
            .0
            .into_iter()
            .map(|(name, delta)| DeltaRow { name, delta })
            .filter(|row| row.delta.records() > 0)
            .collect();
        let weight = |delta: &Delta| {
            Reverse((delta.memory_bytes.unsigned_abs(), delta.bytes.unsigned_abs(), delta.records()))
        };
        rows.sort_by(|a, b| (weight(&a.delta), &a.name).cmp(&(weight(&b.delta), &b.name)));
        rows
    }
}

#[derive(Default)]
pub(super) struct DiffTally {
    pub types: BTreeMap<u8, Delta>,
    /// The changes to the catalog's parts, in the order of [`CatalogPart::ALL`].
    pub parts: [Delta; CatalogPart::ALL.len()],
    pub services: DeltaRows,
    pub jobs: DeltaRows,
    pub prefixes: DeltaRows,
    /// A sidecar's checks name only the sidecar. This is the service that each such name stands for.
    served: HashMap<Vec<u8>, Vec<u8>>,
}

impl DiffTally {
    /// Call it for every record, whether or not it differs.
    pub fn learn(&mut self, item: &Item<'_>) {
        if let Some(register) = item.register()
            && let Some(sidecar) = register
                .service
                .filter(|service| service.is_sidecar() && !self.served.contains_key(service.name))
        {
            self.served.insert(sidecar.name.into(), sidecar.owner().into());
        }
    }

    /// The service that an instance, a sidecar or a check of either counts towards.
    fn service_of(&self, register: &Register<'_>) -> Option<Text> {
        if let Some(service) = register.service {
            return Some(register.scope(service.namespace).label(service.owner()));
        }
        let check = register.checks.first().filter(|check| !check.service_id.is_empty())?;
        let name = self.served.get(check.service_name).map_or(check.service_name, Vec::as_slice);
        Some(register.scope(check.namespace).label(name))
    }

    pub fn add(&mut self, item: &Item<'_>, delta: Delta, depth: usize) {
        self.types.entry(item.type_byte()).or_default().add(delta);
        if let Some(register) = item.register() {
            self.parts[register.part() as usize].add(delta);
            if let Some(service) = self.service_of(register) {
                self.services.add(service, delta);
            }
        } else if let Some(stored) = item.stored_key() {
            self.prefixes.add(item.scope().label(&folded_folder(stored.key, depth)), delta);
        } else if let Some(job) = item.parent_job() {
            self.jobs.add(Text(job), delta);
        }
    }
}
