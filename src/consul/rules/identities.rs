//! Records that a restore takes for the same row.

use std::hash::BuildHasher;

use foldhash::{HashMap, quality::RandomState};

use super::collector::Findings;
use crate::{
    consul::{
        entry::Entry,
        identity::Identity,
        names::Scope,
        state::catalog::Catalog,
        versions::{Release, Version},
        views::row::Row,
    },
    error::Location,
    finding::{Code, Finding},
};

/// The parts of a scope that a release keeps apart.
fn known_to(release: Release, scope: Scope<'_>) -> Scope<'_> {
    let since = |minor: u16| release.version >= Version(1, minor, 0);
    Scope {
        partition: if release.enterprise && since(11) { scope.partition } else { b"" },
        peer: if since(13) { scope.peer } else { b"" },
        namespace: if release.enterprise && since(7) { scope.namespace } else { b"" },
    }
}

/// A row outside the default scope, kept until the target is known.
struct Scoped {
    key: u64,
    scope: [Box<[u8]>; 3],
    description: String,
    location: Location,
}

#[derive(Default)]
pub(crate) struct Identities {
    hasher: RandomState,
    /// The last record of each row, by a 64-bit hash of its identity, as bytes that need no padding.
    ordinals: HashMap<[u8; 8], u32>,
    scoped: Vec<Scoped>,
}

impl Identities {
    fn hash(&self, key: u64, scope: Scope<'_>) -> [u8; 8] {
        (if scope == Scope::default() { key } else { self.hasher.hash_one((key, scope)) }).to_le_bytes()
    }

    pub fn visit(&mut self, entries: &[Entry<'_>], findings: &mut Findings) {
        // Nearly every insertion misses the cache. With nothing else between them, the misses overlap.
        let hashes: Vec<_> =
            entries.iter().filter_map(|entry| Some((self.identify(entry)?, entry))).collect();
        for (hash, entry) in hashes {
            let ordinal = entry.record.ordinal();
            if let Some(earlier) = self.ordinals.insert(hash, ordinal as u32) {
                let message =
                    format!("{} comes again in record {ordinal}", Identity::of(entry).describe(entry));
                findings.push(Finding::new(Code::Duplicate, Location::ordinal(earlier.into()), message));
            }
        }
    }

    /// `None` unless the record is one row of a known table.
    fn identify(&mut self, entry: &Entry<'_>) -> Option<[u8; 8]> {
        let identity = Identity::of(entry);
        if identity.kind == "other"
            || matches!(entry.row, Row::Register(register) if register.checks.len() > 1)
        {
            return None;
        }
        let key = self.hasher.hash_one(identity.key());
        if identity.scope != Scope::default() {
            let Scope { partition, peer, namespace } = identity.scope;
            self.scoped.push(Scoped {
                key,
                scope: [partition, peer, namespace].map(Into::into),
                description: identity.describe(entry),
                location: entry.record.location(),
            });
        }
        Some(self.hash(key, identity.scope))
    }

    pub fn finish(mut self, catalog: &Catalog, target: Release, findings: &mut Findings) {
        for Scoped { key, scope: [partition, peer, namespace], description, location } in
            &std::mem::take(&mut self.scoped)
        {
            let scope = Scope { partition, peer, namespace };
            if known_to(target, scope) != scope {
                findings.push(
                    match self
                        .ordinals
                        .insert(self.hash(*key, known_to(target, scope)), location.record.unwrap_or(0) as u32)
                    {
                        Some(other) => Finding::new(
                            Code::ScopeCollision,
                            *location,
                            format!("on Consul {target}, {description} would collide with record {other}"),
                        ),
                        None => Finding::new(
                            Code::ScopeLost,
                            *location,
                            format!("Consul {target} can't keep {description} apart"),
                        ),
                    },
                );
            }
        }

        let mut holders = HashMap::default();
        for &(ordinal, member) in &catalog.records {
            let node = catalog.node_of_member(member);
            let Some(uuid) = catalog.nodes[node].uuid else { continue };
            if let Some((earlier, at)) = holders
                .insert((catalog.nodes.within(node), uuid), (node, ordinal))
                .filter(|(earlier, _)| *earlier != node)
            {
                let message = format!(
                    "node {} has the same ID as the later node {}",
                    catalog.node_label(earlier),
                    catalog.node_label(node)
                );
                findings.push(Finding::new(Code::NodeIdShared, Location::ordinal(at), message));
            }
        }
    }
}
