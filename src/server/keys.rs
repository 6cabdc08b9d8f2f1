//! Keys that only one throwaway server has, so that its ports answer nobody else.
//!
//! ACLs would not do: the tokens in the snapshot stay valid, and its anonymous one may read.

use std::{fs, io, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use rcgen::CertifiedKey;

/// In the server's folder. It is its own authority, and the only one that the server trusts.
pub(super) const CERTIFICATE: &str = "server.pem";
pub(super) const PRIVATE_KEY: &str = "server-key.pem";

/// The names that Consul and Nomad expect of a server in their default datacenter and region.
const NAMES: [&str; 2] = ["server.dc1.consul", "server.global.nomad"];

/// Writes the two files, and returns a key for gossip.
pub(super) fn make_in(folder: &Path) -> io::Result<String> {
    let CertifiedKey { cert, signing_key } =
        rcgen::generate_simple_self_signed(NAMES.map(String::from)).map_err(io::Error::other)?;
    fs::write(folder.join(CERTIFICATE), cert.pem())?;
    fs::write(folder.join(PRIVATE_KEY), signing_key.serialize_pem())?;
    let mut gossip_key = [0; 16];
    getrandom::fill(&mut gossip_key).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(BASE64_STANDARD.encode(gossip_key))
}
