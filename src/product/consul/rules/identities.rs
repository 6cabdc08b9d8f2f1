//! Records that a restore takes for the same row.

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::RandomState};

use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        mend::Mend,
        names::Scope,
        release::{Release, Versions},
    },
    product::consul::{
        entry::Entry,
        identity::Identity,
        versions::{HAS_NAMESPACES, HAS_PARTITIONS, HAS_PEERS},
        views::row::Row,
    },
};

/// The parts of a scope that a release keeps apart.
fn known_to(release: Release, scope: Scope<'_>) -> Scope<'_> {
    let has = |versions: Versions| versions.contains(&release.version);
    Scope {
        partition: if release.enterprise && has(HAS_PARTITIONS) { scope.partition } else { b"" },
        peer: if has(HAS_PEERS) { scope.peer } else { b"" },
        namespace: if release.enterprise && has(HAS_NAMESPACES) { scope.namespace } else { b"" },
    }
}

/// A row outside the default scope, kept until the target is known.
struct ScopedRow {
    key: u64,
    partition: Box<[u8]>,
    peer: Box<[u8]>,
    namespace: Box<[u8]>,
    description: String,
    location: Location,
}

/// The last record of each row, by a 64-bit hash of its identity, as bytes that need no padding. A table
/// that grows is in memory twice, so this is many small ones.
#[derive(Default)]
struct LastRecords([HashMap<[u8; 8], u32>; 32]);

impl LastRecords {
    /// Returns the row's earlier record, if it has one.
    fn insert(&mut self, hash: [u8; 8], ordinal: u32) -> Option<u32> {
        self.0[usize::from(hash[0]) % self.0.len()].insert(hash, ordinal)
    }
}

#[derive(Default)]
pub(crate) struct IdentityRules {
    hasher: RandomState,
    ordinals: LastRecords,
    scoped: Vec<ScopedRow>,
    /// The last value of each index row. Consul Enterprise writes some of these rows twice.
    index_values: HashMap<[u8; 8], u64>,
}

impl IdentityRules {
    fn hash(&self, key: u64, scope: Scope<'_>) -> [u8; 8] {
        let hash = if scope == Scope::default() { key } else { self.hasher.hash_one((key, scope)) };
        hash.to_le_bytes()
    }

    pub fn visit(&mut self, entries: &[Entry<'_>], findings: &mut Collector) {
        // Nearly every insertion misses the cache. With nothing else between them, the misses overlap.
        let hashes: Vec<_> =
            entries.iter().filter_map(|entry| Some((self.identify(entry)?, entry))).collect();
        for (hash, entry) in hashes {
            let ordinal = entry.record.ordinal();
            if let Row::Index(row) = entry.row
                && self.index_values.insert(hash, row.value) == Some(row.value)
            {
                continue;
            }
            if let Some(earlier) = self.ordinals.insert(hash, ordinal as u32) {
                let message =
                    format!("{} comes again in record {ordinal}", Identity::of(entry).describe(entry));
                let finding = Finding::new(Code::Duplicate, Location::ordinal(earlier.into()), message);
                findings.push(finding.fixed_by(Mend::Drop));
            }
        }
    }

    /// A hash of the row's identity, or `None` unless the record is one row of a known table.
    fn identify(&mut self, entry: &Entry<'_>) -> Option<[u8; 8]> {
        let identity = Identity::of(entry);
        let holds_several = matches!(entry.row, Row::Register(register) if register.checks.len() > 1);
        if identity.kind == "other" || holds_several {
            return None;
        }
        let (key, scope) = (self.hasher.hash_one(identity.key()), identity.scope);
        if scope != Scope::default() {
            self.scoped.push(ScopedRow {
                key,
                partition: scope.partition.into(),
                peer: scope.peer.into(),
                namespace: scope.namespace.into(),
                description: identity.describe(entry),
                location: entry.record.location(),
            });
        }
        Some(self.hash(key, scope))
    }

    pub fn finish(mut self, target: Release, findings: &mut Collector) {
        for row in std::mem::take(&mut self.scoped) {
            let scope = Scope { partition: &row.partition, peer: &row.peer, namespace: &row.namespace };
            let kept = known_to(target, scope);
            if kept == scope {
                continue;
            }
            let ScopedRow { description, location, .. } = &row;
            if kept.peer != scope.peer {
                let message =
                    format!("Consul {target} has no peers, and would take {description} for its own");
                findings.push(Finding::new(Code::AccessWidened, *location, message).fixed_by(Mend::Drop));
                continue;
            }
            let ordinal = location.record.unwrap_or(0) as u32;
            if let Some(other) = self.ordinals.insert(self.hash(row.key, kept), ordinal) {
                let message = format!("on Consul {target}, {description} would collide with record {other}");
                findings.push(Finding::new(Code::ScopeCollision, *location, message));
                continue;
            }
            // The row moves into the default namespace as it is.
            let message = format!("Consul {target} can't keep {description} apart");
            findings.push(Finding::new(Code::ScopeLost, *location, message));
        }
    }
}
