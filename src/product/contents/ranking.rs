//! Owners of one kind, largest first.

use std::{
    cmp::{Ordering, Reverse},
    collections::BTreeMap,
};

use serde::Serialize;

use crate::{
    base::text::Text,
    memory::{load::Load, load_groups::LoadGroups, model::Model},
    product::request::OwnerKind,
};

/// What a scheduler's job or namespace holds.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Work {
    pub allocations: u64,
    pub terminal_allocations: u64,
    pub evaluations: u64,
    pub terminal_evaluations: u64,
    pub job_versions: u64,
}

/// Instances by their health. The sidecars are counted apart.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct HealthCounts {
    pub healthy: u64,
    pub critical: u64,
    pub sidecars: u64,
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct OwnerRow {
    pub name: Text,
    /// Records.
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: Option<u64>,
    #[serde(flatten)]
    pub health: Option<HealthCounts>,
    /// The number of tokens of an identity.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
    /// The number of sessions of a node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sessions: Option<u64>,
    #[serde(flatten)]
    pub work: Option<Work>,
    /// The part of a service's memory that is copies of its list of sidecars.
    #[serde(skip)]
    pub copies_bytes: u64,
}

impl OwnerRow {
    /// Orders by memory, or else by size.
    pub fn larger_first(&self, other: &Self) -> Ordering {
        let key = |row: &Self| Reverse((row.memory_bytes, row.bytes));
        key(self).cmp(&key(other)).then_with(|| self.name.cmp(&other.name))
    }

    pub(crate) fn new(name: Text, load: &Load, model: Option<&Model>) -> Self {
        let copies_bytes = model.map_or(0, |model| model.copies(load));
        Self {
            name,
            count: load.records,
            bytes: load.bytes,
            memory_bytes: model.map(|model| model.peak(load)),
            copies_bytes,
            ..Self::default()
        }
    }
}

impl Ranking {
    /// `total` is that of all owners, of which `rows` may have lost some.
    pub(crate) fn new(
        rows: impl Iterator<Item = OwnerRow>,
        total: &Load,
        shortfall_bytes: u64,
        most: usize,
        model: Option<&Model>,
    ) -> Self {
        let (mut top, mut owners) = (Vec::new(), 0);
        let cut = |top: &mut Vec<OwnerRow>| {
            top.sort_by(OwnerRow::larger_first);
            top.truncate(most);
        };
        for row in rows {
            owners += 1;
            top.push(row);
            if top.len() >= most.saturating_mul(2).max(1024) {
                cut(&mut top);
            }
        }
        cut(&mut top);
        Self {
            top,
            folders: Vec::new(),
            largest_part: None,
            owners,
            count: total.records,
            bytes: total.bytes,
            memory_bytes: model.map(|model| model.peak(total)),
            shortfall_bytes,
        }
    }

    pub(crate) fn of_groups(groups: &LoadGroups, most: usize, model: Option<&Model>) -> Self {
        Self::new(
            groups.iter().map(|(name, load)| OwnerRow::new(name.into(), load, model)),
            &groups.total,
            groups.shortfall,
            most,
            model,
        )
    }
}

#[derive(Serialize)]
pub(crate) struct Ranking {
    /// The largest by memory, or else by size. `count`, `bytes` and `memory_bytes` cover all.
    pub top: Vec<OwnerRow>,
    /// The totals of the largest folders of keys that `top` has only in parts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<OwnerRow>,
    /// The largest part of all keys, which may be a folder with several rows.
    #[serde(skip)]
    pub largest_part: Option<OwnerRow>,
    pub owners: u64,
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: Option<u64>,
    /// The error of the counts. It is zero, unless there were too many names to count them all. Then it is
    /// the most bytes that a row can lack, and `owners` is a lower bound.
    pub shortfall_bytes: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct Owners(pub BTreeMap<OwnerKind, Ranking>);
