//! A Vault that keeps its storage in Consul's keys: what goes wrong with it, and the removal of its leases.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{
    registrars::LOCK_FLAGS,
    rules::keys::MANY,
    state::{Analysis, Parts, Seen, State, sessions::Session},
    views::row::{Kv, Row},
};
use crate::{
    base::{
        collector::Collector,
        error::{Error, Location, Result},
        finding::{Code, Finding},
        fix::FollowUp,
        hint::Setting,
        key_prefix,
        name_table::ScopeId,
        names::{Scope, uuid},
        shell::shell_word,
        steps::Steps,
        text::{Safe, Text},
        units::{count, counted},
    },
    format::{
        archive::{meta::Meta, source::Source},
        scan::pass::Pass,
    },
    memory::load_groups::LoadGroups,
    product::{
        removal::{Removal, RemovalRequest},
        vault::{
            leases::{build_up, issuing_path, lease_issuer},
            prune::LeaseRemoval,
        },
    },
    rewrite::patch::Revision,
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
pub(super) struct BackendRules {
    /// The storages, by scope, and by the prefix that Vault was given.
    storages: BTreeMap<ScopeId, BTreeMap<Vec<u8>, Storage>>,
    /// The load of all of them, by the path that issued the lease.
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
        let step = FollowUp::ListKeys(Text([prefix, EXPIRY].concat()));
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
        let delete = delete_lock(&key, scope);
        let (trouble, step) = match lock.session {
            _ if lock.flags != LOCK_FLAGS => {
                ("has lost the flags of a lock, so no Vault server can take it", delete)
            }
            Some(id) if sessions.contains_key(&id) => return None,
            Some(_) => ("is held by a session that does not exist, so no Vault server can take it", delete),
            None => ("has no holder, so no Vault server was active", Steps::command("vault status")),
        };
        let message = format!("Vault's lock {} {trouble}", scope.label(&key));
        Some(Finding::new(Code::VaultLockBroken, lock.location, message).fixed_by(step))
    }
}

type SessionsById<'a> = HashMap<u128, &'a Session>;

impl BackendRules {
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
            } else if let Some(issuer) = lease_issuer(kv.key) {
                self.storage(seen.scope, prefix).leases += 1;
                self.leases.add(issuer, seen.load);
            }
        }
    }

    pub fn finish(&self, state: &State, findings: &mut Collector) {
        if self.storages.is_empty() {
            return;
        }
        let sessions = state.sessions.by_id();
        let mut found = Vec::from_iter(build_up(&self.leases));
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

/// A Vault server makes the key of its lock again.
fn delete_lock(key: &[u8], scope: Scope<'_>) -> Steps {
    let mut arguments = String::new();
    for (flag, name) in [("-partition", scope.partition), ("-namespace", scope.namespace)] {
        if !name.is_empty() {
            arguments += &format!("{flag}={} ", shell_word(name));
        }
    }
    if key.starts_with(b"-") {
        arguments += "-- ";
    }
    arguments += &shell_word(key);
    Steps::command(format!("consul kv delete {arguments}"))
        .after_dry_run(format!("consul kv get -detailed {arguments}"))
        .reaching("If a Vault server is active, it steps down. An unsealed one then takes the lock anew.")
}

/// For the key of a lease, the path that issued it. Several Vaults can share a Consul, each under a prefix.
pub(super) fn lease_source(kv: &Kv<'_>) -> Option<Vec<u8>> {
    let issuer = lease_issuer(kv.key)?;
    let name = match issuer.split_once_str(EXPIRY) {
        Some((USUAL_PREFIX, _)) | None => issuing_path(issuer).into(),
        Some((prefix, _)) => [issuing_path(issuer), b" (under ", prefix, b")"].concat(),
    };
    Some(kv.scope.label(&name).0)
}

impl Analysis for LeaseRemoval {
    fn parts(&self) -> Parts {
        Parts { footprint: true, ..Parts::default() }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        if let Row::Kv(kv) = seen.entry.row {
            self.add(kv.key, seen.entry.record);
        }
    }
}

/// The keys get no tombstones. Those would keep much of their memory, and nothing watches these keys.
pub(super) fn remove_stored_leases(
    source: &Source,
    pass: Pass,
    request: &RemovalRequest<'_>,
) -> Result<Removal> {
    let criteria = request.criteria;
    let is_own =
        |setting: &Setting| matches!(setting, Setting::LeasePrefix | Setting::Target | Setting::Profile);
    if let Some(other) = criteria
        .settings()
        .into_iter()
        .find(|setting| !is_own(setting))
        .or(request.is_plan.then_some(Setting::Plan))
    {
        return Err(Error::invalid(format!("can't be given with {other}"))
            .about(Setting::LeasePrefix)
            .hint("On a running cluster, `vault lease revoke -prefix` revokes leases."));
    }
    let mut leases = LeaseRemoval::new(&criteria.names.lease_prefixes, true)?;
    let (state, scanned) = State::read(pass, &mut leases)?;
    scanned.require_prunable(source)?;
    let (patch, report) = leases.finish(
        source,
        "Stop every Vault server before the restore, and start and unseal them after it. The restore undoes \
         every write to Consul since the snapshot, and not only Vault's.",
    )?;
    let model = criteria.model.choice.model(&state.origin)?;
    let meta = Some(Meta::covering(scanned.meta.as_ref(), state.origin.last_index(&scanned)));
    let revision = Revision { patch, meta, target: Some(model.target) };
    Ok(Removal {
        scanned,
        revision,
        report,
        plan: None,
        servers: Vec::new(),
        weight: Some((state.footprint.total(), model)),
    })
}
