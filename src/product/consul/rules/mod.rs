//! What we know to be wrong with a state. Each rule gives findings, and each finding carries its fix.
//!
//! [`RestoreRules`] are those by which a server refuses a file or dies on it. [`AllRules`] adds those
//! about the cluster that the file shows.

pub(crate) mod access;
mod behaviour;
mod ca_expiry;
pub(crate) mod ca_key;
pub(crate) mod gaps;
pub(crate) mod identities;
pub(crate) mod keys;
pub(crate) mod logins;
pub(crate) mod meaning;
pub(crate) mod quorum;
pub(crate) mod records;
pub(crate) mod registrations;
pub(crate) mod services;
pub(crate) mod sessions;
mod template;
pub(crate) mod virtual_ips;
mod wrapper;
pub(crate) mod zeroed;

use jiff::Timestamp;

use self::{
    access::AccessRules, ca_expiry::CaExpiryRules, ca_key::CaKeyRules, identities::IdentityRules,
    keys::KeyRules, meaning::MeaningRules, records::RecordRules, registrations::RegistrationRules,
    virtual_ips::VirtualIpRules,
};
use super::{
    entry::Entry,
    state::{Analysis, CatalogDetail, Parts, Seen, State},
    views::row::Row,
};
use crate::{
    base::{
        collector::{Collector, Findings},
        finding::Code,
        release::Release,
    },
    evidence::clock::Dating,
    format::scan::pass::Scanned,
};

pub(crate) struct RestoreRules {
    parts: Parts,
    registrations: RegistrationRules,
    records: RecordRules,
    ca_key: CaKeyRules,
    virtual_ips: VirtualIpRules,
    /// The rules about lost meaning. Only a target that the user names can be another version than the
    /// writer.
    meaning: Option<MeaningRules>,
    /// The rule about rows that collide. It needs a hash of every row, so it runs only where the target may
    /// lack a scope that the file has.
    identities: Option<IdentityRules>,
    findings: Collector,
}

impl RestoreRules {
    /// The rules for the version that wrote the file.
    pub fn new() -> Self {
        Self {
            parts: Parts { every_field: true, catalog: CatalogDetail::Outline, ..Parts::default() },
            registrations: RegistrationRules::default(),
            records: RecordRules::default(),
            ca_key: CaKeyRules::default(),
            virtual_ips: VirtualIpRules::default(),
            meaning: None,
            identities: None,
            findings: Collector::default(),
        }
    }

    /// The rules for the target that the user has named, if they have.
    pub fn for_target(named: Option<Release>) -> Self {
        Self {
            identities: named.map(|_| IdentityRules::default()),
            meaning: named.map(MeaningRules::new),
            ..Self::new()
        }
    }

    /// Forgets each node after its records. This is for a state whose nodes are distinct by construction.
    /// Memory then stays flat.
    pub fn node_by_node(mut self) -> Self {
        self.parts.catalog = CatalogDetail::OneNode;
        self.registrations = RegistrationRules::node_by_node();
        self
    }

    /// Leaves out the check of every field against its type, which is the slow part.
    pub fn without_field_check(mut self) -> Self {
        self.parts.every_field = false;
        self
    }

    fn collect(mut self, state: &State, target: Release) -> Collector {
        self.registrations.finish(&state.catalog, &mut self.findings);
        self.records.writer = state.origin.writer();
        self.records.finish(target, &mut self.findings);
        self.ca_key.finish(target, &mut self.findings);
        self.virtual_ips.finish(&mut self.findings);
        if let Some(meaning) = self.meaning {
            meaning.finish(&mut self.findings);
        }
        if let Some(identities) = self.identities {
            identities.finish(target, &mut self.findings);
        }
        self.findings
    }

    /// What the records hold against `target`.
    pub fn finish(self, state: &State, target: Release) -> Findings {
        let mut findings = self.collect(state, target);
        // A restore loads these without complaint.
        findings.forget(&[Code::Duplicate]);
        findings.for_version(target.version)
    }
}

impl Analysis for RestoreRules {
    fn parts(&self) -> Parts {
        self.parts
    }

    fn visit_batch(&mut self, entries: &[Entry<'_>]) {
        if let Some(identities) = &mut self.identities {
            identities.visit(entries, &mut self.findings);
        }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        self.records.visit(seen.entry, &mut self.findings);
        self.virtual_ips.visit(seen.entry, &mut self.findings);
        if let (Row::Register(register), Some(member)) = (seen.entry.row, seen.member) {
            let about = &mut self.findings.about(seen.entry.record.location());
            self.registrations.visit(register, member, &state.catalog, about);
        } else {
            self.ca_key.visit(seen.entry);
        }
        if let Some(meaning) = &mut self.meaning {
            meaning.visit(seen.entry, &state.origin, &mut self.findings);
        }
    }
}

pub(crate) struct AllRules {
    restore: RestoreRules,
    keys: KeyRules,
    access: AccessRules,
    ca_expiry: CaExpiryRules,
}

impl AllRules {
    /// Every finding of the `unlimited` codes is listed, for a caller that fixes them.
    pub fn listing_all(unlimited: Vec<Code>) -> Self {
        let restore = RestoreRules {
            identities: Some(IdentityRules::default()),
            findings: Collector::listing_all(unlimited),
            ..RestoreRules::new()
        };
        Self {
            restore,
            keys: KeyRules::default(),
            access: AccessRules::default(),
            ca_expiry: CaExpiryRules::default(),
        }
    }

    /// Sets the rules up for the target that the user has named, if they have.
    pub fn for_target(mut self, named: Option<Release>) -> Self {
        self.restore.meaning = named.map(MeaningRules::new);
        self
    }

    /// Sets the rules up for what a salvage has left, which need not be as its writer wrote it.
    pub fn salvaged(mut self, is_salvaged: bool) -> Self {
        self.restore.records.is_salvaged = is_salvaged;
        self
    }

    /// Frees the largest table. Call it after the last record, and before other work that needs room.
    pub fn finish_identities(&mut self, target: Release) {
        if let Some(identities) = self.restore.identities.take() {
            identities.finish(target, &mut self.restore.findings);
        }
    }

    /// The caller may add findings of its own before it asks for those of the target.
    pub fn finish(self, state: &State, scanned: &Scanned, target: Release, dating: Dating) -> Collector {
        let mut findings = self.restore.collect(state, target);
        wrapper::examine(&state.origin, scanned, &mut findings);
        self.ca_expiry.finish(Timestamp::now(), &mut findings);
        if is_complete(state, scanned) {
            sessions::examine(state, &mut findings);
            self.keys.finish(state, &mut findings);
            self.access.finish(state, dating, &mut findings);
        }
        findings
    }
}

impl Analysis for AllRules {
    fn parts(&self) -> Parts {
        let catalog = CatalogDetail::Checks;
        Parts { footprint: true, catalog, sessions: true, locks: true, acls: true, ..self.restore.parts() }
    }

    fn visit_batch(&mut self, entries: &[Entry<'_>]) {
        self.restore.visit_batch(entries);
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        self.restore.visit(seen, state);
        match seen.entry.row {
            Row::Kv(kv) => self.keys.visit(kv, seen),
            Row::Token(token) => self.access.visit(token, seen.entry),
            Row::Other => self.ca_expiry.visit(seen.entry),
            _ => {}
        }
    }
}

/// Whether all of the state was read. What is missing from a damaged file is not missing from the cluster.
pub(crate) fn is_complete(state: &State, scanned: &Scanned) -> bool {
    scanned.is_whole() && state.origin.cut(scanned).is_none()
}
