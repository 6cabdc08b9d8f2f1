//! Keys that only one throwaway server has, so that its ports answer nobody else.
//!
//! ACLs would not do: the tokens in the snapshot stay valid, and its anonymous one may read.

use std::{fs, io, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use rcgen::CertifiedKey;

use crate::product::{any::AnyProduct, conventions::ServerSetup};

/// Writes the two files, and returns a key for gossip.
pub(super) fn make_in(folder: &Path) -> io::Result<String> {
    let manuals = AnyProduct::ALL.into_iter().filter_map(|product| product.conventions().server.as_ref());
    let names: Vec<String> = manuals.map(|manual| manual.tls_name.into()).collect();
    let CertifiedKey { cert, signing_key } =
        rcgen::generate_simple_self_signed(names).map_err(io::Error::other)?;
    fs::write(folder.join(ServerSetup::CERTIFICATE), cert.pem())?;
    fs::write(folder.join(ServerSetup::PRIVATE_KEY), signing_key.serialize_pem())?;
    let mut gossip_key = [0; 16];
    getrandom::fill(&mut gossip_key).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(BASE64_STANDARD.encode(gossip_key))
}
