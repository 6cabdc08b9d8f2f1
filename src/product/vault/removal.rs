//! Finds the leases under some paths, and the entries that go with them.
//!
//! A token's lease ends in the token's hash. Vault revokes a token that has lost its lease, with all its
//! children and secrets, so the token goes too, and so do the indexes that name it. Its accessor and its
//! cubbyhole are stored under other hashes, and only Vault can find them.
//!
//! Keys come in order, and so a keyring comes before its leases, and they before their tokens.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use foldhash::HashSet;

use super::leases::{LEASES, is_at_or_below};
use crate::base::{
    error::{Error, Result},
    hint::Setting,
    text::{Safe, Text},
    units::some_of,
};

/// A request path, or a whole key such as `vault/sys/expire/id/auth/approle/login`.
struct Prefix {
    typed: Text,
    /// What comes before `sys/`, if a whole key was given.
    root: Option<Vec<u8>>,
    path: Vec<u8>,
    roots_matched: BTreeSet<Text>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LeasePart {
    Lease,
    Token,
    Index,
}

/// A key, cut where `sys/` begins.
struct Located<'k> {
    root: &'k [u8],
    path: &'k [u8],
    is_in_namespace: bool,
}

pub(crate) struct LeaseFinder {
    prefixes: Vec<Prefix>,
    /// What comes before `core/` in the keys of each Vault.
    vaults: Vec<Vec<u8>>,
    is_among_other_keys: bool,
    /// The root and the last segment of each lease that goes.
    tokens: HashSet<Vec<u8>>,
    /// How many leases go, by the path that issued them.
    pub issuers: BTreeMap<Text, u64>,
    /// The leases that removed tokens had obtained.
    pub held_leases: u64,
    /// The tokens that stay and lose their parent.
    pub orphans: u64,
}

impl Prefix {
    fn new(typed: &[u8]) -> Result<Self> {
        let text = typed.trim_ascii().trim_start_with(|c| c == '/');
        let (root, path) = match text.split_once_str(LEASES) {
            Some((root, path)) => (Some(root.to_vec()), path),
            None => (None, text),
        };
        let path = path.trim_end_with(|c| c == '/').to_vec();
        if path.is_empty() {
            return Err(
                Error::invalid("names no path, and would remove every lease").about(Setting::LeasePrefix)
            );
        }
        Ok(Self { typed: typed.into(), root, path, roots_matched: BTreeSet::new() })
    }

    fn matches(&self, key: &Located<'_>, lease: &[u8]) -> bool {
        self.root.as_ref().map_or(!key.is_in_namespace, |root| root == key.root)
            && is_at_or_below(lease, &self.path)
    }
}

/// The name of a token in a key. In a namespace, a dot and the namespace's ID follow the hash.
fn token_name(root: &[u8], segment: &[u8]) -> Vec<u8> {
    [root, segment.split_once_str(".").map_or(segment, |(hash, _)| hash)].concat()
}

impl LeaseFinder {
    /// `is_among_other_keys` for Consul's keys, where each Vault has a prefix of its own.
    pub fn new(prefixes: &[Vec<u8>], is_among_other_keys: bool) -> Result<Self> {
        Ok(Self {
            prefixes: prefixes.iter().map(|typed| Prefix::new(typed)).collect::<Result<_>>()?,
            vaults: if is_among_other_keys { Vec::new() } else { vec![Vec::new()] },
            is_among_other_keys,
            tokens: HashSet::default(),
            issuers: BTreeMap::new(),
            held_leases: 0,
            orphans: 0,
        })
    }

    fn note_vault(&mut self, key: &[u8]) {
        let Some(root @ ([] | [.., b'/'])) = key.strip_suffix(b"core/keyring") else { return };
        // A user's secret can have any name.
        let is_secret =
            |vault: &Vec<u8>| root.strip_prefix(&vault[..]).is_some_and(|rest| rest.starts_with(b"logical/"));
        if !self.vaults.iter().any(is_secret) {
            self.vaults.push(root.into());
        }
    }

    fn locate<'k>(&self, key: &'k [u8]) -> Option<Located<'k>> {
        self.vaults.iter().find_map(|vault| {
            let below = key.strip_prefix(&vault[..])?;
            let in_namespace = below.strip_prefix(b"namespaces/").and_then(|rest| rest.split_once_str("/"));
            let path = in_namespace.map_or(below, |(_, path)| path);
            let root = &key[..key.len() - path.len()];
            path.starts_with(b"sys/").then_some(Located {
                root,
                path,
                is_in_namespace: in_namespace.is_some(),
            })
        })
    }

    fn takes_lease(&mut self, key: &Located<'_>, lease: &[u8]) -> bool {
        let Some((issuer, id)) = lease.rsplit_once_str("/") else { return false };
        let mut is_taken = false;
        for prefix in self.prefixes.iter_mut().filter(|prefix| prefix.matches(key, lease)) {
            prefix.roots_matched.insert(key.root.into());
            is_taken = true;
        }
        if is_taken {
            self.tokens.insert(token_name(key.root, id));
            *self.issuers.entry(issuer.into()).or_default() += 1;
        }
        is_taken
    }

    /// What the entry with this key is, if it goes.
    pub fn visit(&mut self, key: &[u8]) -> Option<LeasePart> {
        if self.is_among_other_keys {
            self.note_vault(key);
        }
        let key = self.locate(key)?;
        if let Some(lease) = key.path.strip_prefix(LEASES) {
            return self.takes_lease(&key, lease).then_some(LeasePart::Lease);
        }
        let goes = |token: &[u8]| self.tokens.contains(&token_name(key.root, token));
        if let Some(token) = key.path.strip_prefix(b"sys/token/id/") {
            return goes(token).then_some(LeasePart::Token);
        }
        if let Some(index) = key.path.strip_prefix(b"sys/expire/token/") {
            let holder_goes = goes(index.split_once_str("/")?.0);
            self.held_leases += u64::from(holder_goes);
            return holder_goes.then_some(LeasePart::Index);
        }
        let (parent, child) = key.path.strip_prefix(b"sys/token/parent/")?.split_once_str("/")?;
        let (parent_goes, child_goes) = (goes(parent), goes(child));
        self.orphans += u64::from(parent_goes && !child_goes);
        (parent_goes || child_goes).then_some(LeasePart::Index)
    }

    /// Fails unless each prefix has matched, and in one Vault only.
    pub fn check_prefixes(&self) -> Result<()> {
        let refuse = |message: String| Error::invalid(message).about(Setting::LeasePrefix);
        if self.vaults.is_empty() {
            return Err(refuse("is for Vault, and no key in this snapshot is a keyring of Vault's".into()));
        }
        for Prefix { typed, path, roots_matched, .. } in &self.prefixes {
            if roots_matched.is_empty() {
                return Err(refuse(format!("{typed} matches no lease"))
                    .hint("It takes whole segments of a request path, such as auth/approle/login."));
            }
            if roots_matched.len() > 1 {
                let keys = roots_matched.iter().map(|root| format!("{root}{}{}", Safe(LEASES), Safe(path)));
                return Err(refuse(format!("{typed} matches leases of several Vaults"))
                    .hint(format!("Give one of the whole keys instead: {}.", some_of(keys, 5))));
            }
        }
        Ok(())
    }
}
