//! Vault's entries: a path in the clear, and a value that is encrypted.

use bstr::ByteSlice;

const LEASES: &[u8] = b"sys/expire/id/";

/// For the key of a lease, the key up to the path that issued it. Consul's keys have a prefix before Vault's.
pub(crate) fn lease_issuer(key: &[u8]) -> Option<&[u8]> {
    let start = key.find(LEASES).filter(|&at| at == 0 || key[at - 1] == b'/')? + LEASES.len();
    Some(&key[..start + key[start..].rfind_byte(b'/')?])
}

/// The request path in what [`lease_issuer`] returns.
pub(crate) fn issuing_path(issuer: &[u8]) -> &[u8] {
    issuer.split_once_str(LEASES).map_or(issuer, |(_, path)| path)
}
