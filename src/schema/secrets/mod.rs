//! What is secret, for `decode`, `diff`, `log` and `redact` alike.
//!
//! A field that Consul defines is secret if its record type's descriptor says so. This module decides
//! for all other names, and says what stands in for a secret.

mod embedded;
mod names;

use bstr::ByteSlice;

use crate::base::text::Safe;

pub(crate) use self::{
    embedded::{credentials_in, without_credentials},
    names::{
        is_harmless_setting, is_nomad_secret, is_public_label, is_public_server_label,
        is_public_system_metadata, sounds_secret,
    },
};

pub(crate) const MASK: &str = "<masked>";

const UUID_LENGTH: usize = 36;
const UUID_HYPHENS: [usize; 4] = [8, 13, 18, 23];

/// The `Flags` of a semaphore's keys, each of which is named after its contender's session.
const SEMAPHORE_FLAGS: u64 = 0xe0f6_9a2b_aa41_4de0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Secrets {
    Masked,
    Shown,
}

/// Enough of a session's ID to match its locks with it, and too little to release them.
pub(crate) fn masked_session(id: &[u8]) -> String {
    format!("{}-{MASK}", Safe(id.get(..8).unwrap_or_default()))
}

/// A key with the ID of the session that holds it masked. Semaphores name their keys so.
pub(crate) fn masked_key(key: &[u8], session: &[u8]) -> Vec<u8> {
    if session.len() == UUID_LENGTH { key.replace(session, masked_session(session)) } else { key.to_vec() }
}

/// The same, for a caller that has the key's flags: a semaphore's key may have been released.
pub(crate) fn masked_flagged_key(key: &[u8], session: &[u8], flags: u64) -> Vec<u8> {
    if flags == SEMAPHORE_FLAGS { masked_deleted_key(key) } else { masked_key(key, session) }
}

/// A tombstone or a delete doesn't say which session held the key, so every UUID in it is masked.
pub(crate) fn masked_deleted_key(key: &[u8]) -> Vec<u8> {
    let mut masked = Vec::with_capacity(key.len());
    let mut rest = key;
    while let Some(start) = rest.windows(UUID_LENGTH).position(is_uuid) {
        let (before, id) = rest[..start + UUID_LENGTH].split_at(start);
        masked.extend_from_slice(before);
        masked.extend_from_slice(masked_session(id).as_bytes());
        rest = &rest[start + UUID_LENGTH..];
    }
    masked.extend_from_slice(rest);
    masked
}

fn is_uuid(text: &[u8]) -> bool {
    UUID_HYPHENS.iter().all(|&at| text[at] == b'-')
        && text.iter().filter(|byte| byte.is_ascii_hexdigit()).count() == UUID_LENGTH - UUID_HYPHENS.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_uuid_in_a_deleted_key_is_masked() {
        let key = b"a/0123abcd-0000-4000-8000-00000000c0de/b/fedcba98-0000-4000-8000-00000000c0de";
        assert_eq!(masked_deleted_key(key), b"a/0123abcd-<masked>/b/fedcba98-<masked>");
        assert_eq!(masked_deleted_key(b"app/config"), b"app/config");
    }
}
