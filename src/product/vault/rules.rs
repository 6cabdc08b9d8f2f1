//! What can be checked in Vault's storage without its keys.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::{
    base::{
        error::{Layer, Location},
        finding::{Code, Finding},
        text::Safe,
    },
    format::{
        scan::pass::Scanned,
        wire::{protobuf, protobuf::WireValue},
    },
    product::traits::StoredKey,
};

/// The length of `SHA256SUMS`. No cipher makes its text shorter.
const SUMS_LENGTH: usize = 152;
/// What a cluster with several seals puts before their ciphertexts.
const SEVERAL_SEALS: &[u8] = b"multiwrapvalue:";

/// The entries that every initialised Vault has, and what each is.
const CORE_ENTRIES: [(&str, &str); 4] = [
    ("core/keyring", "holds the keys of all other entries"),
    (SEAL_CONFIG, "says how to unseal"),
    ("core/mounts", "lists the secrets engines"),
    ("core/auth", "lists the auth methods"),
];
const SEAL_CONFIG: &str = "core/seal-config";
/// The key of the stored shares exists if the seal's configuration says that shares are stored.
const STORED_KEYS: (&str, &str) = ("core/hsm/barrier-unseal-keys", "holds the root key");

/// A sealed checksum of the right form that no seal opens: 180 zeros for nonce, text and tag. Vault
/// answers it with advice to force the restore, where a missing one makes it panic.
pub(crate) fn blank_seal() -> Vec<u8> {
    [&[0x0a, 0xb4, 0x01][..], &[0; 180]].concat()
}

/// Why these bytes can't be a sealed checksum.
fn seal_fault(sealed: &[u8]) -> Option<&'static str> {
    if sealed.is_empty() {
        return Some("is empty");
    }
    if sealed.starts_with(SEVERAL_SEALS) {
        return (sealed.len() < SEVERAL_SEALS.len() + SUMS_LENGTH)
            .then_some("is too short to hold the checksums");
    }
    let mut ciphertext = &[][..];
    for field in protobuf::fields(sealed) {
        match field {
            Ok((1, WireValue::Bytes(bytes))) => ciphertext = bytes,
            Ok(_) => {}
            Err(_) => return Some("is not the message that a seal writes"),
        }
    }
    (ciphertext.len() < SUMS_LENGTH).then_some("has no ciphertext that could hold the checksums")
}

/// The sealed member for a rewritten state. It can't hold, and only keeps Vault from panicking.
pub(crate) fn stand_in_seal(old: Option<&[u8]>) -> Vec<u8> {
    old.filter(|old| seal_fault(old).is_none()).map_or_else(blank_seal, Vec::from)
}

fn seal_finding(scanned: &Scanned) -> Option<Finding> {
    let sealed = scanned.claims.sealed.as_deref()?;
    if let Some(fault) = seal_fault(sealed) {
        let message = format!("SHA256SUMS.sealed {fault}");
        return Some(Finding::new(Code::SealInvalid, Location::of(Layer::Tar), message));
    }
    let is_rewritten = scanned.meta.as_ref().is_some_and(|meta| meta.has_stale_seal);
    let message = "no seal has vouched for this state, so its restore must be forced";
    (is_rewritten || sealed == blank_seal()).then(|| Finding::new(Code::ForceNeeded, None, message))
}

#[derive(Deserialize)]
struct SealConfig {
    #[serde(default)]
    stored_shares: u64,
}

#[derive(Default)]
pub(crate) struct StorageRules {
    last_key: Vec<u8>,
    core_entries: BTreeSet<&'static str>,
    has_stored_shares: bool,
}

impl StorageRules {
    pub fn visit(&mut self, stored: StoredKey<'_>, location: Location) -> Option<Finding> {
        if stored.key.is_empty() {
            return Some(Finding::new(Code::IdentityEmpty, location, "the entry has no key"));
        }
        if stored.key.starts_with(b"core/") && !stored.value.is_empty() {
            self.note_core_entry(stored);
        }
        if stored.key == self.last_key {
            return Some(Finding::new(
                Code::Duplicate,
                location,
                format!("key {} comes twice", Safe(stored.key)),
            ));
        }
        stored.key.clone_into(&mut self.last_key);
        if str::from_utf8(stored.key).is_err() {
            return Some(Finding::new(Code::FieldInvalid, location, "the entry's key is not UTF-8"));
        }
        None
    }

    fn note_core_entry(&mut self, stored: StoredKey<'_>) {
        for (key, _) in CORE_ENTRIES.into_iter().chain([STORED_KEYS]) {
            // OpenBao keeps each mount in an entry of its own, below the table's key.
            if matches!(stored.key.strip_prefix(key.as_bytes()), Some([] | [b'/', ..])) {
                self.core_entries.insert(key);
            }
        }
        if stored.key == SEAL_CONFIG.as_bytes() {
            let config = serde_json::from_slice::<SealConfig>(stored.value);
            self.has_stored_shares = config.is_ok_and(|config| config.stored_shares > 0);
        }
    }

    pub fn finish(self, scanned: &Scanned) -> Vec<Finding> {
        let mut findings = Vec::new();
        if let Some(finding) = seal_finding(scanned) {
            findings.push(finding);
        }
        if !scanned.is_whole() {
            return findings;
        }
        let mut needed = CORE_ENTRIES.to_vec();
        if self.has_stored_shares {
            needed.push(STORED_KEYS);
        }
        for (key, what) in needed {
            if !self.core_entries.contains(key) {
                let message = format!("there is no {key}, which {what}");
                findings.push(Finding::new(Code::CoreEntryMissing, None, message));
            }
        }
        findings
    }
}
