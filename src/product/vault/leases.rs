//! Vault's leases, in its own storage or among Consul's keys.

use bstr::ByteSlice;

use crate::{
    base::{
        finding::{Code, Finding},
        shell::shell_word,
        steps::Steps,
        text::{Safe, Text},
        units::{bytes, count, counted},
    },
    memory::load_groups::LoadGroups,
};

/// From so many leases on they are mentioned, and from `TOO_MANY` on they are a warning.
const MANY: u64 = 500;
const TOO_MANY: u64 = 5000;

/// `by_issuer` groups the leases by what [`lease_issuer`] returns.
pub(crate) fn build_up(by_issuer: &LoadGroups) -> Option<Finding> {
    let issuers: Vec<(&[u8], u64)> = by_issuer.iter().map(|(issuer, load)| (issuer, load.records)).collect();
    let (total, total_bytes) = (by_issuer.total.records, by_issuer.total.bytes);
    if total < MANY {
        return None;
    }
    let &(issuer, most) = issuers.iter().max_by_key(|(issuer, leases)| (*leases, *issuer))?;
    let message = format!(
        "Vault keeps {} here, in {}; {} are under {}",
        counted(total, "lease"),
        bytes(total_bytes),
        count(most),
        Safe(issuer)
    );
    // Vault revokes by prefix, which takes the paths below this one too.
    let leases =
        issuers.iter().filter(|(other, _)| is_at_or_below(other, issuer)).map(|(_, leases)| leases).sum();
    let step = revoke_leases(&issuing_path(issuer).into(), leases);
    Some(Finding::new(Code::VaultLeases, None, message).info_unless(total >= TOO_MANY).fixed_by(step))
}

/// Whether a path is under a prefix, by whole segments, so `auth/app` is not above `auth/approle`.
pub(crate) fn is_at_or_below(path: &[u8], prefix: &[u8]) -> bool {
    matches!(path.strip_prefix(prefix), Some([] | [b'/', ..]))
}

fn revoke_leases(path: &Text, leases: u64) -> Steps {
    let lookup = [b"sys/leases/lookup/", &path.0[..]].concat();
    let who = if path.0.starts_with(b"auth/") {
        "That logs out every client that logged in there, and not only the one that leaks."
    } else {
        "Every client loses the secrets that it got there, and not only the one that leaks."
    };
    let end_of_flags = if path.0.starts_with(b"-") { "-- " } else { "" };
    Steps::command(format!("vault lease revoke -prefix {end_of_flags}{}", shell_word(&path.0)))
        .after_dry_run(format!("vault list {}", shell_word(&lookup)))
        .reaching(format!(
            "The revocation takes every lease under {path}, of which the snapshot has {}.",
            counted(leases, "lease")
        ))
        .reaching(who)
}

pub(crate) const LEASES: &[u8] = b"sys/expire/id/";

/// For the key of a lease, the key up to the path that issued it. Consul's keys have a prefix before Vault's.
pub(crate) fn lease_issuer(key: &[u8]) -> Option<&[u8]> {
    let start = key.find(LEASES).filter(|&at| at == 0 || key[at - 1] == b'/')? + LEASES.len();
    Some(&key[..start + key[start..].rfind_byte(b'/')?])
}

/// The request path in what [`lease_issuer`] returns.
pub(crate) fn issuing_path(issuer: &[u8]) -> &[u8] {
    issuer.split_once_str(LEASES).map_or(issuer, |(_, path)| path)
}
