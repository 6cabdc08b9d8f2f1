//! The things that a restore's cost is linear in, and how many of each some records bring.

use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Serialize};

use crate::product::consul::{register::Register, row::Row, walk::Entry};

macro_rules! features {
    ($($(#[$doc:meta])* $feature:ident),+ $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum Feature { $($(#[$doc])* $feature),+ }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$feature),+];
        }
    };
}

features! {
    /// The idle server: always one.
    Base,
    Nodes,
    /// The square of the number of nodes with an ID. Each one is compared with all before it.
    NodesSquared,
    /// Sidecars included.
    Services,
    Sidecars,
    ServiceNames,
    Upstreams,
    /// `Meta`, `TaggedAddresses` and `Proxy.Config` maps of services that have entries.
    ServiceMaps,
    Checks,
    KvEntries,
    KvKeyBytes,
    Sessions,
    Tombstones,
    Tokens,
    IndexRows,
    /// The length of all string values. The node that a service or check repeats doesn't count.
    PayloadBytes,
    /// Distinct pairs of a service and one of its upstreams.
    Pairs,
    /// The sum over those pairs of n(n+1)/2, for the n proxies that declare the pair.
    SetEntries,
}

/// An amount of each feature, and the records and file bytes that brought them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Load {
    pub records: u64,
    pub bytes: u64,
    amounts: [u64; Feature::ALL.len()],
}

impl Load {
    /// What a record brings by itself. [`Footprint`](super::footprint::Footprint) adds what depends
    /// on other records.
    pub fn of(entry: &Entry<'_>) -> Self {
        let mut load = Self { records: 1, bytes: entry.record.size(), ..Self::default() };
        load[Feature::PayloadBytes] = entry.payload;
        match entry.row {
            Row::Register(register) => load.add_register(register),
            Row::Kv(kv) => {
                load[Feature::KvEntries] = 1;
                load[Feature::KvKeyBytes] = kv.key.len() as u64;
            }
            Row::Tombstone(_) => load[Feature::Tombstones] = 1,
            Row::Session(_) => load[Feature::Sessions] = 1,
            Row::Token(_) => load[Feature::Tokens] = 1,
            Row::Index(_) => load[Feature::IndexRows] = 1,
            Row::Coordinates(_) | Row::ConfigEntry(_) | Row::Other => {}
        }
        load
    }

    fn add_register(&mut self, register: &Register<'_>) {
        if register.service.is_none() && register.checks.is_empty() {
            self[Feature::Nodes] = 1;
            return;
        }
        self[Feature::Checks] = register.checks.len() as u64;
        self[Feature::PayloadBytes] = register.checks.iter().map(|check| check.payload).sum();
        if let Some(service) = register.service {
            self[Feature::Services] = 1;
            self[Feature::Sidecars] = service.is_sidecar().into();
            self[Feature::Upstreams] = service.upstreams.len() as u64;
            self[Feature::ServiceMaps] = service.maps.into();
            self[Feature::PayloadBytes] += service.payload;
        }
    }

    pub fn only(feature: Feature, amount: u64) -> Self {
        let mut load = Self::default();
        load[feature] = amount;
        load
    }

    /// What remains when a part of it is taken away.
    pub fn without(mut self, part: &Self) -> Self {
        self.records = self.records.saturating_sub(part.records);
        self.bytes = self.bytes.saturating_sub(part.bytes);
        self.amounts.iter_mut().zip(part.amounts).for_each(|(own, other)| *own = own.saturating_sub(other));
        self
    }
}

impl AddAssign<&Load> for Load {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.records += other.records;
        self.bytes += other.bytes;
        self.amounts.iter_mut().zip(other.amounts).for_each(|(own, other)| *own = own.wrapping_add(other));
    }
}

impl<'a> std::iter::Sum<&'a Load> for Load {
    fn sum<I: Iterator<Item = &'a Load>>(loads: I) -> Self {
        let mut total = Self::default();
        loads.for_each(|load| total += load);
        total
    }
}

impl Index<Feature> for Load {
    type Output = u64;

    fn index(&self, feature: Feature) -> &u64 {
        &self.amounts[feature as usize]
    }
}

impl IndexMut<Feature> for Load {
    fn index_mut(&mut self, feature: Feature) -> &mut u64 {
        &mut self.amounts[feature as usize]
    }
}
