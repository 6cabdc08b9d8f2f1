//! What each of Consul's records adds to the cost of a restore.

use super::{
    entry::Entry,
    views::{register::Register, row::Row},
};
use crate::memory::{feature::Feature, load::Load};

impl Load {
    /// What a record brings by itself. A footprint adds what depends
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
}
