//! Locks, consul-template's de-duplication, and what piles up in the key-value store.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::sessions::node_trouble;
use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        names::uuid,
        text::Text,
        units::{bytes, counted},
    },
    product::consul::{
        backend::BackendRules,
        registrars,
        state::{Seen, State, catalog::Catalog, sessions::Session},
        tables::RecordType,
        views::row::Kv,
    },
};

/// Four fifths of Consul's default limit for a value.
const NEAR_LIMIT: usize = (512 << 10) / 5 * 4;
/// From this many, leases or tombstones are worth a word.
pub(crate) const MANY: u64 = 500;
const TOO_MANY: u64 = 5000;

/// The keys of one template.
#[derive(Default)]
struct Template {
    keys: Vec<Location>,
    holders: Vec<u128>,
    has_data: bool,
    largest: usize,
}

#[derive(Default)]
pub(crate) struct KeyRules {
    templates: BTreeMap<Text, Template>,
    backends: BackendRules,
}

impl Template {
    fn examine(
        &self,
        folder: &Text,
        sessions: &HashMap<u128, &Session>,
        catalog: &Catalog,
        findings: &mut Collector,
    ) {
        if self.largest >= NEAR_LIMIT {
            let message = format!(
                "the de-duplication data at {folder} has {}, near the limit of 512 KiB",
                bytes(self.largest as u64)
            );
            findings.push(Finding::new(Code::DedupLarge, self.keys.first().copied(), message));
        }
        let Some(holder) = self.holders.iter().find_map(|id| sessions.get(id)) else {
            for &key in &self.keys {
                let message = format!("no session holds the de-duplication entry {folder}");
                findings.push(Finding::new(Code::DedupOrphaned, key, message).fixed_by(Mend::Remove));
            }
            return;
        };
        let (code, holder_place) = match node_trouble(holder.node, catalog) {
            Some(node) => (Code::DedupDeadLock, node),
            None if self.has_data => return,
            None => (Code::DedupNoData, format!("node {} with no data", catalog.node_label(holder.node))),
        };
        // Ending the session fixes these two, so the finding points at that.
        let message = format!("the de-duplication lock {folder} is held from {holder_place}");
        findings.push(Finding::new(code, Location::ordinal(holder.ordinal), message).fixed_by(Mend::Remove));
    }
}

impl KeyRules {
    pub fn visit(&mut self, kv: &Kv<'_>, seen: &Seen<'_, '_>) {
        if let Some(key) = registrars::dedup_key(kv) {
            let template = self.templates.entry(kv.scope.label(key.folder)).or_default();
            template.keys.push(seen.entry.record.location());
            template.holders.extend(uuid(kv.session));
            template.has_data |= key.has_data;
            template.largest = template.largest.max(kv.value.len());
        } else {
            self.backends.visit(kv, seen);
        }
    }

    pub fn finish(&self, state: &State, findings: &mut Collector) {
        if !state.locks.is_empty() || !self.templates.is_empty() {
            let sessions = state.sessions.by_id();
            for lock in state.locks.iter().filter(|lock| !sessions.contains_key(&lock.session)) {
                let key = state.catalog.scopes.get(lock.scope).label(&lock.masked_key());
                let message = format!("key {key} is locked by a session that does not exist");
                findings.push(
                    Finding::new(Code::LockOrphaned, lock.location(), message).fixed_by(Mend::ReleaseLock),
                );
            }
            for (folder, template) in &self.templates {
                template.examine(folder, &sessions, &state.catalog, findings);
            }
        }
        self.backends.finish(state, findings);
        let tombstones = state.footprint.of_type(RecordType::TOMBSTONE).records;
        if tombstones >= MANY {
            let message = format!("there are {} of deleted keys", counted(tombstones, "tombstone"));
            findings.push(Finding::new(Code::Tombstones, None, message).info_unless(tombstones >= TOO_MANY));
        }
    }
}
