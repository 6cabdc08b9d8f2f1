//! What goes wrong with a Vault that keeps its storage in Consul's keys.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::MANY;
use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        fix::LeakStep,
        key_prefix,
        name_table::ScopeId,
        names::uuid,
        text::Safe,
        units::{count, counted},
    },
    memory::load_groups::LoadGroups,
    product::{
        consul::{
            registrars::LOCK_FLAGS,
            state::{Seen, State, sessions::Session},
            views::row::Kv,
        },
        vault,
    },
};

const EXPIRY: &[u8] = b"sys/expire/";
/// Below [`EXPIRY`], this has a folder for each token, with a key for each of that token's leases.
const INDEX: &[u8] = b"token/";
const LOCK: &[u8] = b"core/lock";
const KEYRING: &[u8] = b"core/keyring";
const USUAL_PREFIX: &[u8] = b"vault/";

struct ActiveLock {
    location: Location,
    flags: u64,
    session: Option<u128>,
}

/// A folder of the index, and its keys so far.
#[derive(Clone, Default)]
struct Folder {
    path: Vec<u8>,
    keys: u64,
}

/// The keys under one prefix.
#[derive(Default)]
struct Storage {
    has_keyring: bool,
    lock: Option<ActiveLock>,
    leases: u64,
    index_entries: u64,
    /// The keys of a folder come in a row.
    latest: Folder,
    largest: Folder,
}

#[derive(Default)]
pub(super) struct VaultRules {
    /// By scope, and by the prefix that Vault was given.
    storages: BTreeMap<ScopeId, BTreeMap<Vec<u8>, Storage>>,
    /// Of all of them, by the path that issued the lease.
    leases: LoadGroups,
}

fn is_prefix(start: &[u8]) -> bool {
    start.is_empty() || start.ends_with(b"/")
}

impl Storage {
    fn add_index_entry(&mut self, key: &[u8]) {
        self.index_entries += 1;
        let folder = key_prefix::parent(key);
        if self.latest.path != folder {
            self.latest = Folder { path: folder.into(), keys: 0 };
        }
        self.latest.keys += 1;
        if self.latest.keys > self.largest.keys {
            self.largest.path.clone_from(&self.latest.path);
            self.largest.keys = self.latest.keys;
        }
    }

    fn index_finding(&self, prefix: &[u8]) -> Option<Finding> {
        if self.index_entries < MANY || self.index_entries <= 2 * self.leases {
            return None;
        }
        let message = format!(
            "Vault's index of leases by token has {} for {}; {} are under {}",
            counted(self.index_entries, "entry"),
            counted(self.leases, "lease"),
            count(self.largest.keys),
            Safe(&self.largest.path)
        );
        let step = LeakStep::ListKeys { prefix: [prefix, EXPIRY].concat()[..].into() };
        Some(Finding::new(Code::VaultIndexLeak, None, message).fixed_by(step))
    }

    fn lock_finding(
        &self,
        prefix: &[u8],
        scope: ScopeId,
        state: &State,
        sessions: &SessionsById<'_>,
    ) -> Option<Finding> {
        // A Vault that uses Consul for its lock alone has no other key to be known by.
        let lock = self.lock.as_ref().filter(|_| self.has_keyring || prefix == USUAL_PREFIX)?;
        let key = [prefix, LOCK].concat();
        let scope = state.catalog.scopes.get(scope);
        let delete = LeakStep::DeleteVaultLock {
            key: key[..].into(),
            partition: scope.partition.into(),
            namespace: scope.namespace.into(),
        };
        let (trouble, step) = match lock.session {
            _ if lock.flags != LOCK_FLAGS => {
                ("has lost the flags of a lock, so no Vault server can take it", delete)
            }
            Some(id) if sessions.contains_key(&id) => return None,
            Some(_) => ("is held by a session that does not exist, so no Vault server can take it", delete),
            None => ("has no holder, so no Vault server was active", LeakStep::AskVault),
        };
        let message = format!("Vault's lock {} {trouble}", scope.label(&key));
        Some(Finding::new(Code::VaultLockBroken, lock.location, message).fixed_by(step))
    }
}

type SessionsById<'a> = HashMap<u128, &'a Session>;

impl VaultRules {
    fn storage(&mut self, scope: ScopeId, prefix: &[u8]) -> &mut Storage {
        self.storages.entry(scope).or_default().entry(prefix.into()).or_default()
    }

    pub fn visit(&mut self, kv: &Kv<'_>, seen: &Seen<'_, '_>) {
        if let Some(prefix) = kv.key.strip_suffix(LOCK).filter(|start| is_prefix(start)) {
            let lock = ActiveLock {
                location: seen.entry.record.location(),
                flags: kv.flags,
                session: uuid(kv.session),
            };
            self.storage(seen.scope, prefix).lock = Some(lock);
        } else if let Some(prefix) = kv.key.strip_suffix(KEYRING).filter(|start| is_prefix(start)) {
            self.storage(seen.scope, prefix).has_keyring = true;
        } else if let Some((prefix, rest)) =
            kv.key.split_once_str(EXPIRY).filter(|(start, _)| is_prefix(start))
        {
            if rest.starts_with(INDEX) {
                self.storage(seen.scope, prefix).add_index_entry(kv.key);
            } else if let Some(issuer) = vault::lease_issuer(kv.key) {
                self.storage(seen.scope, prefix).leases += 1;
                self.leases.add(issuer, seen.load);
            }
        }
    }

    fn lease_finding(&self) -> Option<Finding> {
        let issuers: Vec<(&[u8], u64)> =
            self.leases.iter().map(|(issuer, load)| (issuer, load.records)).collect();
        vault::leases::build_up(&issuers, self.leases.total.bytes)
    }

    pub fn finish(&self, state: &State, findings: &mut Collector) {
        if self.storages.is_empty() {
            return;
        }
        let sessions = state.sessions.by_id();
        let mut found = Vec::from_iter(self.lease_finding());
        for (&scope, storages) in &self.storages {
            for (prefix, storage) in storages {
                found.extend(storage.index_finding(prefix));
                found.extend(storage.lock_finding(prefix, scope, state, &sessions));
            }
        }
        for finding in found {
            findings.push(finding);
        }
    }
}
