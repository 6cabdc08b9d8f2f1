//! The checksums that vouch for a state.

use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

/// Which checksums are worth their time.
#[derive(Clone, Copy)]
pub(crate) struct Sums {
    pub sha256: bool,
    pub crc: bool,
}

impl Sums {
    pub const CRC: Self = Self { sha256: false, crc: true };
}

/// CRC-64/XZ, which Go calls ECMA.
pub(crate) fn crc64() -> crc_fast::Digest {
    crc_fast::Digest::new(crc_fast::CrcAlgorithm::Crc64Xz)
}

/// The length and checksums of a state, fed in order.
pub(crate) struct Digests {
    pub length: u64,
    crc: Option<crc_fast::Digest>,
    sha256: Option<Sha256>,
}

impl Digests {
    pub fn new(sums: Sums) -> Self {
        Self { length: 0, crc: sums.crc.then(crc64), sha256: sums.sha256.then(Sha256::new) }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        if let Some(crc) = &mut self.crc {
            crc.update(bytes);
        }
        if let Some(sha256) = &mut self.sha256 {
            sha256.update(bytes);
        }
    }

    /// The [`crc64`], which is 0 unless it was asked for.
    pub fn crc(&self) -> u64 {
        self.crc.as_ref().map_or(0, crc_fast::Digest::finalize)
    }

    pub fn sha256(&self) -> Option<[u8; 32]> {
        self.sha256.clone().map(|sha256| sha256.finalize().into())
    }
}

/// A CRC as a raft directory's `meta.json` holds it.
pub(crate) fn crc_text(crc: u64) -> String {
    BASE64_STANDARD.encode(crc.to_be_bytes())
}
