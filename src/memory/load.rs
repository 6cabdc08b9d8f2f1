//! The things that a restore's cost is linear in, and how many of each some records bring.

use std::ops::{AddAssign, Index, IndexMut};

use super::feature::Feature;
use crate::product::consul::{
    entry::Entry,
    views::{register::Register, row::Row},
};

/// An amount of each feature, and the records and file bytes that brought them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Load {
    pub records: u64,
    pub bytes: u64,
    amounts: [u64; Feature::ALL.len()],
}

impl Default for Load {
    fn default() -> Self {
        Self::NONE
    }
}

impl Load {
    pub const NONE: Self = Self { records: 0, bytes: 0, amounts: [0; Feature::ALL.len()] };

    /// What a record brings by itself. [`Footprint`](crate::product::consul::state::footprint::Footprint) adds what depends
    /// on other records.
    pub fn of(entry: &Entry<'_>) -> Self {
        let mut load = Self { records: 1, bytes: entry.record.size(), ..Self::default() };
        load[Feature::PayloadBytes] = entry.payload;
        match entry.row {
            Row::Register(register) => load.add_register(register),
            Row::Kv(kv) => {
                load[Feature::KvEntries] = 1;
                load[Feature::Locks] = (!kv.session.is_empty()).into();
                load[Feature::KvKeyBytes] = kv.key.len() as u64;
            }
            Row::Tombstone(_) => load[Feature::Tombstones] = 1,
            Row::Session(session) => {
                load[Feature::Sessions] = 1;
                load[Feature::SessionChecks] = session.checks.len() as u64;
            }
            Row::Token(token) => {
                load[Feature::Tokens] = 1;
                load[Feature::TokenLinks] = token.policies.ids().chain(token.roles.ids()).count() as u64
                    + u64::from(!token.auth_method.is_empty())
                    + u64::from(token.expires.is_some());
            }
            Row::Index(_) => load[Feature::IndexRows] = 1,
            Row::Coordinates(coordinates) => load[Feature::Coordinates] = coordinates.len() as u64,
            Row::ConfigEntry(_) => load[Feature::ConfigEntries] = 1,
            Row::Other => {
                let descriptor = entry.record_type().descriptor();
                load[descriptor.map_or(Feature::OtherRecords, |descriptor| descriptor.counted_as)] = 1;
            }
        }
        load
    }

    fn add_register(&mut self, register: &Register<'_>) {
        if register.service.is_none() && register.checks.is_empty() {
            self[Feature::Nodes] = 1;
            self[Feature::NodeMeta] = register.node.meta.len().into();
            return;
        }
        let key_bytes = |id: &[u8]| (register.node.name.len() + id.len()) as u64;
        self[Feature::Checks] = register.checks.len() as u64;
        self[Feature::CheckKeyBytes] = register.checks.iter().map(|check| key_bytes(check.id)).sum();
        self[Feature::PayloadBytes] = 0;
        for check in register.checks {
            self[Feature::CatalogBytes] += check.payload;
            self[Feature::Tags] += u64::from(check.tags.len());
            self[Feature::ServiceMaps] += u64::from(check.has_headers);
        }
        if let Some(service) = register.service {
            self[Feature::Services] = 1;
            self[Feature::ServiceKeyBytes] = key_bytes(service.id);
            self[Feature::Sidecars] = service.is_sidecar().into();
            self[Feature::Upstreams] = service.upstreams.len() as u64;
            self[Feature::ServiceMaps] += u64::from(service.maps);
            self[Feature::ServiceMeta] = service.meta.len().into();
            self[Feature::Tags] += u64::from(service.tags.len());
            self[Feature::CatalogBytes] += service.payload;
        }
    }

    /// With no features, such as the other products' records.
    pub fn sized(records: u64, bytes: u64) -> Self {
        Self { records, bytes, ..Self::default() }
    }

    pub fn only(feature: Feature, amount: u64) -> Self {
        let mut load = Self::default();
        load[feature] = amount;
        load
    }

    /// The same records, if a feature cost nothing.
    pub fn lacking(mut self, feature: Feature) -> Self {
        self[feature] = 0;
        self
    }

    /// What remains when a part of it is taken away.
    pub fn without(mut self, part: &Self) -> Self {
        self.records = self.records.saturating_sub(part.records);
        self.bytes = self.bytes.saturating_sub(part.bytes);
        for (own, other) in self.amounts.iter_mut().zip(part.amounts) {
            *own = own.saturating_sub(other);
        }
        self
    }
}

impl AddAssign<&Load> for Load {
    #[inline]
    fn add_assign(&mut self, other: &Self) {
        self.records += other.records;
        self.bytes += other.bytes;
        for (own, other) in self.amounts.iter_mut().zip(other.amounts) {
            *own = own.wrapping_add(other);
        }
    }
}

impl<'a> std::iter::Sum<&'a Load> for Load {
    fn sum<I: Iterator<Item = &'a Load>>(loads: I) -> Self {
        let mut total = Self::default();
        for load in loads {
            total += load;
        }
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
