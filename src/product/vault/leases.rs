//! Vault's leases, in its own storage or among Consul's keys.

use super::issuing_path;
use crate::base::{
    finding::{Code, Finding},
    fix::LeakStep,
    text::Safe,
    units::{bytes, count, counted},
};

/// From so many leases on they are mentioned, and from `TOO_MANY` on they are a warning.
const MANY: u64 = 500;
const TOO_MANY: u64 = 5000;

/// `issuers` has what [`lease_issuer`](crate::product::vault::lease_issuer) returns, each with its number of leases.
pub(crate) fn build_up(issuers: &[(&[u8], u64)], total_bytes: u64) -> Option<Finding> {
    let total: u64 = issuers.iter().map(|(_, leases)| leases).sum();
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
    let step = LeakStep::RevokeLeases { path: issuing_path(issuer).into(), leases };
    Some(Finding::new(Code::VaultLeases, None, message).info_unless(total >= TOO_MANY).fixed_by(step))
}

/// By whole segments, so `auth/app` is not above `auth/approle`.
pub(crate) fn is_at_or_below(path: &[u8], prefix: &[u8]) -> bool {
    matches!(path.strip_prefix(prefix), Some([] | [b'/', ..]))
}
