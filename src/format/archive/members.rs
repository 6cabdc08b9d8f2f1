//! The small files that go with a state, and the tar around them all.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use super::{META, SEALED, STATE, SUMS, integrity::Claims, meta, meta::Meta, tarball::BLOCK};

pub(crate) struct Members {
    meta: Vec<u8>,
    sealed: Option<Vec<u8>>,
    /// The text of SHA256SUMS, or `None` if they are to be worked out.
    sums: Option<Vec<u8>>,
    length: u64,
    mtime: u64,
}

fn tar_header(name: &str, size: u64, mtime: u64) -> io::Result<[u8; BLOCK]> {
    let mut header = tar::Header::new_ustar();
    header.set_path(name)?;
    header.set_entry_type(tar::EntryType::Regular);
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(mtime);
    // From 8 GiB on this takes the base-256 form, which Go reads in any kind of tar.
    header.set_size(size);
    header.set_cksum();
    Ok(*header.as_bytes())
}

fn padding(size: u64) -> impl Iterator<Item = u8> {
    std::iter::repeat_n(0, (size.wrapping_neg() % BLOCK as u64) as usize)
}

fn small_member(name: &str, content: &[u8], mtime: u64) -> io::Result<Vec<u8>> {
    let size = content.len() as u64;
    Ok(tar_header(name, size, mtime)?.iter().chain(content).copied().chain(padding(size)).collect())
}

impl Members {
    /// Makes the members for a state of `length` bytes, with the version and size in `meta` put right.
    pub fn new(meta: &Meta, length: u64) -> io::Result<Self> {
        let mtime = meta.time().map_or(0, |time| time.as_second().unsigned_abs());
        let meta =
            Meta { version: meta::VERSION, size: length as i64, crc: None, ..meta.clone() }.to_bytes()?;
        Ok(Self { meta, sealed: None, sums: None, length, mtime })
    }

    /// Adds the sealed copy of the checksums.
    pub fn with_sealed(self, sealed: Option<Vec<u8>>) -> Self {
        Self { sealed, ..self }
    }

    /// Byte for byte as they were read, if there is a sealed member: it holds only while the others stay.
    pub fn sealed(claims: &Claims, length: u64) -> Option<Self> {
        Some(Self {
            meta: claims.meta.clone()?,
            sealed: Some(claims.sealed.clone()?),
            sums: Some(claims.sums.clone()?),
            length,
            mtime: 0,
        })
    }

    /// The tar up to the state's first byte.
    pub fn head(&self) -> io::Result<Vec<u8>> {
        Ok([&small_member(META, &self.meta, self.mtime)?[..], &tar_header(STATE, self.length, self.mtime)?]
            .concat())
    }

    /// The tar from the state's last byte on.
    pub fn tail(&self, state_sha256: [u8; 32]) -> io::Result<Vec<u8>> {
        let worked_out = || {
            format!(
                "{}  {META}\n{}  {STATE}\n",
                hex::encode(Sha256::digest(&self.meta)),
                hex::encode(state_sha256)
            )
            .into_bytes()
        };
        let mut tail: Vec<u8> = padding(self.length).collect();
        tail.extend(small_member(SUMS, &self.sums.clone().unwrap_or_else(worked_out), self.mtime)?);
        if let Some(sealed) = &self.sealed {
            tail.extend(small_member(SEALED, sealed, self.mtime)?);
        }
        // A server refuses any byte after these two blocks.
        tail.extend([0; 2 * BLOCK]);
        Ok(tail)
    }

    /// Writes them as loose files, and returns where the state belongs.
    pub fn unpack(&self, folder: &Path) -> io::Result<PathBuf> {
        let files = [(META, Some(&self.meta)), (SUMS, self.sums.as_ref()), (SEALED, self.sealed.as_ref())];
        for (name, content) in files {
            if let Some(content) = content {
                fs::write(folder.join(name), content)?;
            }
        }
        Ok(folder.join(STATE))
    }
}
