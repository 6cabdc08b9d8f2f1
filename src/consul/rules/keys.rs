//! Locks, consul-template's de-duplication, and what piles up in the key-value store.

use std::collections::BTreeMap;

use super::{
    collector::Findings,
    sessions::{Sessions, node_trouble},
};
use crate::{
    consul::{
        entry::Entry,
        names::uuid,
        present::masked_key,
        registrars,
        state::{catalog::Catalog, footprint::Footprint, load::Load, load_groups::LoadGroups},
        tables::RecordType,
        views::row::Kv,
    },
    error::Location,
    finding::{Code, Finding},
    text::{Safe, Text},
    units::{bytes, count, counted},
    vault,
};

/// Four fifths of Consul's default limit for a value.
const NEAR_LIMIT: usize = (512 << 10) / 5 * 4;
/// From this many, leases or tombstones are worth a word.
const MANY: u64 = 500;
const TOO_MANY: u64 = 5000;

struct Lock {
    key: Text,
    session: u128,
    location: Location,
}

/// The keys of one template.
#[derive(Default)]
struct Template {
    keys: Vec<Location>,
    holders: Vec<u128>,
    has_data: bool,
    largest: usize,
}

#[derive(Default)]
pub(crate) struct Keys {
    locks: Vec<Lock>,
    templates: BTreeMap<Text, Template>,
    leases: LoadGroups,
}

impl Keys {
    pub fn add(&mut self, kv: &Kv<'_>, entry: &Entry<'_>) {
        let (session, location) = (uuid(kv.session), entry.record.location());
        self.locks.extend(session.map(|session| Lock {
            key: kv.scope.label(&masked_key(kv.key, kv.session)),
            session,
            location,
        }));
        if let Some(key) = registrars::dedup_key(kv) {
            let template = self.templates.entry(kv.scope.label(key.folder)).or_default();
            template.keys.push(location);
            template.holders.extend(session);
            template.has_data |= key.has_data;
            template.largest = template.largest.max(kv.value.len());
        } else if let Some(issuer) = vault::lease_issuer(kv.key) {
            self.leases.add(issuer, &Load::of(entry));
        }
    }

    fn examine_template(
        folder: &Text,
        template: &Template,
        sessions: &Sessions,
        catalog: &Catalog,
        findings: &mut Findings,
    ) {
        let Some(holder) = template.holders.iter().find_map(|&id| sessions.get(id)) else {
            let message = format!("no session holds the de-duplication entry {folder}");
            return template
                .keys
                .iter()
                .for_each(|&key| findings.push(Finding::new(Code::DedupOrphaned, key, &message)));
        };
        // These two are fixed by ending the session, so that is where they are.
        let session = Location::ordinal(holder.ordinal);
        if let Some(node) = node_trouble(holder.node, catalog) {
            findings.push(Finding::new(
                Code::DedupDeadLock,
                session,
                format!("the de-duplication lock {folder} is held from {node}"),
            ));
        } else if !template.has_data {
            let message = format!(
                "the de-duplication lock {folder} is held from node {} with no data",
                catalog.node_label(holder.node)
            );
            findings.push(Finding::new(Code::DedupNoData, session, message));
        }
    }

    pub fn finish(
        &self,
        sessions: &Sessions,
        catalog: &Catalog,
        footprint: &Footprint,
        findings: &mut Findings,
    ) {
        for lock in self.locks.iter().filter(|lock| sessions.get(lock.session).is_none()) {
            findings.push(Finding::new(
                Code::LockOrphaned,
                lock.location,
                format!("key {} is locked by a session that does not exist", lock.key),
            ));
        }
        for (folder, template) in &self.templates {
            Self::examine_template(folder, template, sessions, catalog, findings);
            if template.largest >= NEAR_LIMIT {
                let message = format!(
                    "the de-duplication data at {folder} has {}, near the limit of 512 KiB",
                    bytes(template.largest as u64)
                );
                findings.push(Finding::new(Code::DedupLarge, template.keys.first().copied(), message));
            }
        }
        let Load { records: leases, bytes: size, .. } = self.leases.total;
        if let Some((issuer, most)) =
            self.leases.iter().max_by_key(|(issuer, load)| (load.records, *issuer)).filter(|_| leases >= MANY)
        {
            let message = format!(
                "Vault keeps {} here, in {}; {} are under {}",
                counted(leases, "lease"),
                bytes(size),
                count(most.records),
                Safe(issuer)
            );
            let command = format!(
                "vault lease revoke -prefix {}",
                crate::units::shell_word(vault::issuing_path(issuer))
            );
            findings.push(
                Finding::new(Code::VaultLeases, None, message)
                    .info_unless(leases >= TOO_MANY)
                    .fixed_by(command),
            );
        }
        let tombstones = footprint.of_type(RecordType::TOMBSTONE).records;
        if tombstones >= MANY {
            findings.push(
                Finding::new(
                    Code::Tombstones,
                    None,
                    format!("there are {} of deleted keys", counted(tombstones, "tombstone")),
                )
                .info_unless(tombstones >= TOO_MANY),
            );
        }
    }
}
