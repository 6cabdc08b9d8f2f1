//! The virtual IPs that Consul gives services from 1.11, and what holds on to them.

use std::net::Ipv4Addr;

use foldhash::HashSet;

use super::catalog::{Catalog, Service};
use crate::{
    base::{
        name_table::{Id, ScopeId},
        release::Version,
    },
    product::consul::{
        entry::Entry,
        identity::text_at,
        tables::RecordType,
        versions::{ENTRIES_HOLD_VIRTUAL_IPS, WILDCARD_HOLDS_VIRTUAL_IPS},
        views::{
            config_entry::ConfigEntry,
            on_demand::{FreeVirtualIp, SystemMetadata, VirtualIp},
            row::Row,
        },
    },
};

/// The tagged address under which a sidecar has the virtual IP of its service.
pub(crate) const VIRTUAL_TAG: &str = "consul-virtual";
/// A record holds an address as its offset from this one.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(240, 0, 0, 0);

pub(crate) fn offset_of(stored: &[u8]) -> u32 {
    stored.last_chunk().copied().map_or(0, u32::from_be_bytes)
}

/// A server stores an offset as an IPv4 address in 16 bytes.
pub(crate) fn stored(offset: u32) -> [u8; 16] {
    Ipv4Addr::from_bits(offset).to_ipv6_mapped().octets()
}

pub(crate) fn address_at(offset: u32) -> Ipv4Addr {
    Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits().wrapping_add(offset))
}

/// Where an instance's record has the address with this tag.
pub(crate) fn tagged_address(tag: &str) -> [&str; 4] {
    ["Service", "TaggedAddresses", tag, "Address"]
}

/// The offset of the virtual IP that an instance's record has under a tag.
pub(crate) fn tagged_offset(entry: &Entry<'_>, tag: &str) -> Option<u32> {
    let tagged = text_at(entry.record.body(), &tagged_address(tag))?;
    str::from_utf8(tagged).ok()?.parse::<Ipv4Addr>().ok()?.to_bits().checked_sub(FIRST_ADDRESS.to_bits())
}

/// A record of an address that no service has.
#[derive(Clone, Copy)]
pub(crate) struct Spare {
    pub ordinal: u64,
    pub offset: u32,
}

pub(crate) struct Assigned {
    pub ordinal: u64,
    pub service: Id<Service>,
    pub ip: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct VirtualIps {
    pub is_enabled: bool,
    gateways_hold: bool,
    pub assigned: Vec<Assigned>,
    /// The record of the address that is handed out next. There is room for one only.
    pub freed: Option<Spare>,
    /// The record that counts the addresses handed out so far.
    pub counter: Option<Spare>,
    linked: HashSet<Id<Service>>,
    /// The scopes in which a terminating gateway links every service.
    wildcards: HashSet<ScopeId>,
    configured: HashSet<Id<Service>>,
}

impl VirtualIps {
    pub(super) fn visit(&mut self, entry: &Entry<'_>, catalog: &mut Catalog) {
        let (record, ordinal) = (entry.record, entry.record.ordinal());
        match (entry.row, entry.record_type()) {
            (Row::ConfigEntry(config), _) => self.add_config_entry(config, catalog),
            (_, RecordType::VIRTUAL_IP) => {
                let Ok(row) = record.deserialize::<VirtualIp<'_>>() else { return };
                let (scope, name) = row.owner();
                let service = catalog.services.entry(catalog.scopes.id(scope), name);

                self.assigned.push(Assigned { ordinal, service, ip: row.ip.0.into() });
            }
            (_, RecordType::FREE_VIRTUAL_IP) => {
                let Ok(row) = record.deserialize::<FreeVirtualIp<'_>>() else { return };
                let spare = Some(Spare { ordinal, offset: offset_of(row.ip.0) });
                if row.is_counter { self.counter = spare } else { self.freed = spare }
            }
            (_, RecordType::SYSTEM_METADATA) => {
                let key = record.deserialize::<SystemMetadata<'_>>().map_or(&[][..], |row| row.key.0);
                self.is_enabled |= key == b"virtual-ips";
                self.gateways_hold |= key == b"virtual-ips-term-gateway";
            }
            _ => {}
        }
    }

    fn add_config_entry(&mut self, config: &ConfigEntry<'_>, catalog: &mut Catalog) {
        let scope = catalog.scopes.id(config.scope);
        if config.kind == b"terminating-gateway" {
            for name in config.linked_services() {
                if name == b"*" {
                    self.wildcards.insert(scope);
                }
                self.linked.insert(catalog.services.entry(scope, name));
            }
        }
        if config.kind.starts_with(b"service-") {
            self.configured.insert(catalog.services.entry(scope, config.name));
        }
    }

    /// The services that a terminating gateway links through its wildcard. Those are the ones with an
    /// instance that is not in the mesh natively.
    fn behind_wildcard(&self, catalog: &Catalog) -> HashSet<Id<Service>> {
        let mut services = HashSet::default();
        for (_, instance, service) in catalog.present_instances() {
            let is_native = instance.connects.is_some() && !instance.is_sidecar;
            if !is_native && self.wildcards.contains(&catalog.services.within(service)) {
                services.insert(service);
            }
        }
        services
    }

    /// The addresses that a server frees when their service loses its last instance.
    pub fn unheld(&self, catalog: &Catalog, version: Version) -> Vec<&Assigned> {
        if !self.is_enabled {
            return Vec::new();
        }
        let mut held = HashSet::<Id<Service>>::default();
        if self.gateways_hold {
            held.extend(&self.linked);
            if WILDCARD_HOLDS_VIRTUAL_IPS.iter().any(|versions| versions.contains(&version)) {
                held.extend(self.behind_wildcard(catalog));
            }
        }
        if ENTRIES_HOLD_VIRTUAL_IPS.contains(&version) {
            held.extend(&self.configured);
        }
        self.assigned.iter().filter(|assigned| !held.contains(&assigned.service)).collect()
    }
}
