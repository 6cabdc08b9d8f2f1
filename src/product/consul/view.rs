//! A record of Consul's, in the terms that all products share.
use std::{borrow::Cow, hash::BuildHasher};

use bumpalo::Bump;
use foldhash::quality::RandomState;

use super::{
    entry::Entry,
    fields::{fits, present},
    identity::{Identity, stamp},
    redact,
    tables::RecordType,
    views::{on_demand::CaConfig, register::CatalogPart, row::Row},
};
use crate::{
    base::{finding::Finding, names::Scope, text::Text},
    format::{scan::batch::Record, wire::WireResult},
    product::{
        cluster_marks::ClusterMarks,
        redaction::{RecordRedactor, credentials::Credentials},
        traits::{StoredKey, View},
    },
    schema::{
        field_check::Checker,
        present::{Disclosure, Presented},
        secrets::{masked_deleted_key, masked_flagged_key},
    },
};

impl<'a> View<'a> for Entry<'a> {
    fn record(&self) -> Record<'a> {
        self.record
    }

    fn flaw_finding(&self) -> Option<Finding> {
        Entry::flaw_finding(self)
    }

    fn fits(&self, checker: &mut Checker<'a>) -> bool {
        fits(checker, self.record_type(), self.record.body())
    }

    fn content<'s>(&'s self, disclosure: Disclosure, arena: &'s Bump) -> WireResult<Presented<'s>> {
        present(self.record_type(), self.record.body(), disclosure, arena)
    }

    fn label(&self) -> (Cow<'static, str>, Text) {
        let identity = Identity::of(self);
        (identity.kind.into(), identity.label(self))
    }

    fn identity(&self, hasher: &RandomState) -> Option<u64> {
        let identity = Identity::of(self);
        (identity.kind != "other").then(|| hasher.hash_one((identity.key(), identity.scope)))
    }

    fn stamp(&self, last_index: u64) -> Option<String> {
        Some(stamp(self, last_index))
    }

    fn scope(&self) -> Scope<'a> {
        Identity::of(self).scope
    }

    fn any_node(&self, test: &mut dyn FnMut(&[u8]) -> bool) -> bool {
        match self.row {
            Row::Register(register) => test(register.node.name),
            Row::Session(session) => test(session.node),
            Row::Coordinates(coordinates) => coordinates.iter().any(|coordinate| test(coordinate.node)),
            _ => false,
        }
    }

    fn any_service(&self, test: &mut dyn FnMut(&[u8]) -> bool) -> bool {
        match self.row {
            Row::Register(register) => {
                register.service.is_some_and(|service| test(service.owner()) || test(service.name))
                    || register.checks.iter().any(|check| test(check.service_name))
            }
            Row::ConfigEntry(config) => test(config.name),
            _ => false,
        }
    }

    fn stored_key(&self) -> Option<StoredKey<'a>> {
        let Row::Kv(kv) = self.row else { return None };
        Some(StoredKey { key: kv.key, value: kv.value, size: self.record.size() })
    }

    fn path(&self) -> Option<&'a [u8]> {
        if let Row::Kv(kv) | Row::Tombstone(kv) = self.row { Some(kv.key) } else { None }
    }

    fn masked_path(&self) -> Vec<u8> {
        match self.row {
            Row::Kv(kv) => masked_flagged_key(kv.key, kv.session, kv.flags),
            _ => masked_deleted_key(self.path().unwrap_or_default()),
        }
    }

    fn is_index_row(&self) -> bool {
        matches!(self.row, Row::Index(_))
    }

    fn is_token(&self) -> bool {
        matches!(self.record_type(), RecordType::TOKEN | RecordType::LEGACY_ACL | RecordType::SYSTEM_METADATA)
    }

    fn add_marks(&self, marks: &mut ClusterMarks) {
        match self.row {
            Row::Register(register) if register.node.scope.peer.is_empty() => {
                if register.part() == CatalogPart::Node {
                    marks.add_node(register.node.id);
                } else if register.service.is_some_and(|service| service.is_server()) {
                    marks.set_datacenter(register.node.datacenter);
                }
            }
            Row::Other if self.record_type() == RecordType::CA_CONFIG => {
                marks.set_cluster_id(
                    self.record.deserialize::<CaConfig<'_>>().unwrap_or_default().cluster_id.0,
                );
            }
            _ => {}
        }
    }

    fn add_credentials(&self, credentials: &mut Credentials) {
        redact::add_credentials(self, credentials);
    }

    fn redact(&self, redactor: &mut RecordRedactor<'_>, arena: &Bump) -> Option<()> {
        redact::redact(self, redactor, arena)
    }
}
