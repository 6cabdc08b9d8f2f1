//! What stands in for a secret, for `decode`, `diff`, `log` and `redact` alike.
//!
//! A field is secret if its descriptor says so. Only a name that no descriptor can list, since a user or a
//! newer version chose it, is judged by how it sounds.
mod embedded;

use bstr::ByteSlice;
use uuid::Uuid;

pub(crate) use self::embedded::{credentials_in, without_credentials};
use crate::base::text::Safe;

pub(crate) const MASK: &str = "<masked>";

const UUID_LENGTH: usize = 36;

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
    while let Some(start) = rest.windows(UUID_LENGTH).position(|window| Uuid::try_parse_ascii(window).is_ok())
    {
        let (before, id) = rest[..start + UUID_LENGTH].split_at(start);
        masked.extend_from_slice(before);
        masked.extend_from_slice(masked_session(id).as_bytes());
        rest = &rest[start + UUID_LENGTH..];
    }
    masked.extend_from_slice(rest);
    masked
}

/// Parts of a name that mean a credential.
const SECRET_WORDS: [&str; 10] =
    ["secret", "token", "passw", "pwd", "credential", "auth", "key", "bearer", "cookie", "dsn"];

/// One bit for the first letter of each of those words, so that most bytes of a name are passed at once.
const INITIALS: u32 = {
    let mut initials = 0;
    let mut index = 0;
    while index < SECRET_WORDS.len() {
        initials |= 1 << (SECRET_WORDS[index].as_bytes()[0] % 32);
        index += 1;
    }
    initials
};

fn starts_with_word(name: &[u8], word: &str) -> bool {
    name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

/// Raw Envoy configuration, such as `EnvoyListenerJSON` or `envoy_bootstrap_json_tpl`. It may hold keys.
fn is_envoy_escape_hatch(name: &[u8]) -> bool {
    starts_with_word(name, "envoy") && name.windows(4).any(|part| part.eq_ignore_ascii_case(b"json"))
}

/// Whether a name that a user or a newer version chose stands for a credential.
pub(crate) fn sounds_secret(name: &[u8]) -> bool {
    for (start, byte) in name.iter().enumerate() {
        let is_initial = INITIALS >> (byte % 32) & 1 == 1;
        if is_initial && SECRET_WORDS.iter().any(|word| starts_with_word(&name[start..], word)) {
            return true;
        }
    }
    is_envoy_escape_hatch(name)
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
