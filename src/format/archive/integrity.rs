//! Compares what a container claims about its state with what was read.

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{
    META, SEALED, STATE, SUMS,
    digests::{Digests, crc_text},
    meta,
    meta::Meta,
};
use crate::base::{
    error::{Layer, Location},
    finding::{Code, Finding},
    text::Safe,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Container {
    /// A gzipped tar: what `consul snapshot save` writes, and all that `restore` takes.
    Archive,
    Zstd,
    /// A compressed tar that was compressed once more.
    Wrapped,
    Tar,
    /// `state.bin` with `meta.json` beside it.
    Directory,
    Bare,
}

/// The files that describe a state.
#[derive(Clone, Debug, Default)]
pub(crate) struct Claims {
    pub meta: Option<Vec<u8>>,
    pub sums: Option<Vec<u8>>,
    /// A copy of `sums` that only the cluster's seal can make.
    pub sealed: Option<Vec<u8>>,
    /// The name of the folder, if it lies in a server's `raft/snapshots`.
    pub raft_folder: Option<String>,
    /// The time in the tar's header of the state. No checksum covers it.
    pub packed_at: Option<Timestamp>,
}

/// Everything around a state that has been read to its end.
pub(crate) struct Wrapper {
    pub container: Container,
    pub claims: Claims,
    pub faults: Vec<Finding>,
    /// The state was not read to its end.
    pub is_abandoned: bool,
}

/// What vouches for the state's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Checksum {
    Sha256,
    Crc64,
    Mismatch,
    None,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Integrity {
    pub container: Container,
    pub checksum: Checksum,
    pub faults: Vec<Finding>,
}

impl Integrity {
    /// The faults that put the content in doubt. The others only make Consul refuse the wrapper.
    pub fn damage(&self) -> impl Iterator<Item = &Finding> {
        let is_vouched_for = matches!(self.checksum, Checksum::Sha256 | Checksum::Crc64);
        self.faults.iter().filter(move |fault| match fault.code {
            Code::NotGzip
            | Code::TarPadding
            | Code::MemberUnexpected
            | Code::MetaVersion
            | Code::DirectoryName => false,
            Code::SizeMismatch | Code::StreamEnd => !is_vouched_for,
            _ => true,
        })
    }

    /// Whether wrapping the state anew would vouch for bytes that may not be what was saved. With no
    /// checksum to check, a gzip or zstd stream that is sound to its end still shows that they are.
    pub fn puts_content_in_doubt(&self) -> bool {
        let has_stream_check = matches!(
            self.container,
            Container::Archive | Container::Zstd | Container::Wrapped | Container::Directory
        );
        self.damage().any(|fault| match fault.code {
            Code::MemberMissing | Code::SumsInvalid | Code::MetaInvalid => {
                self.checksum == Checksum::None && !has_stream_check
            }
            code => code != Code::FieldInvalid,
        })
    }

    pub fn is_damaged(&self) -> bool {
        self.damage().next().is_some()
    }

    /// Whether a reader should answer "no": the content is in doubt, or the file passes for a saved
    /// archive and Consul would refuse it.
    pub fn is_failure(&self) -> bool {
        self.is_damaged() || self.container == Container::Archive && !self.faults.is_empty()
    }

    fn add(&mut self, code: Code, layer: Layer, message: impl Into<String>) {
        self.faults.push(Finding::new(code, Location::of(layer), message));
    }

    /// The hash and the file name on one line of `SHA256SUMS`.
    fn read_sum<'a>(&mut self, number: u64, line: &'a [u8]) -> Option<([u8; 32], &'a [u8])> {
        let mut claimed = [0; 32];
        let name = match line.fields_with(|c| c == ' ' || c == '\t').collect::<Vec<_>>()[..] {
            [digits, name] if hex::decode_to_slice(digits, &mut claimed).is_ok() => name,
            _ => {
                let message = format!("line {number} is not a SHA-256 and a file name");
                self.add(Code::SumsInvalid, Layer::Sums, message);
                return None;
            }
        };
        // `sha256sum -b` writes a star. Consul refuses it, but the hash still says what was saved.
        let Some(without_star) = name.strip_prefix(b"*") else { return Some((claimed, name)) };
        self.add(Code::SumsInvalid, Layer::Sums, format!("line {number} has a * before the name"));
        Some((claimed, without_star))
    }

    fn check_sums(&mut self, sums: &[u8], meta: Option<&[u8]>, state: [u8; 32]) {
        let mismatch = |name: &str| format!("hash check failed: {name} is not what {SUMS} says was saved");
        let mut unlisted = vec![META, STATE];
        for (number, line) in (1..).zip(sums.lines()) {
            let Some((claimed, name)) = self.read_sum(number, line) else { continue };
            unlisted.retain(|member| member.as_bytes() != name);
            if name == STATE.as_bytes() {
                if claimed != state {
                    self.checksum = Checksum::Mismatch;
                    self.add(Code::ChecksumMismatch, Layer::State, mismatch(STATE));
                } else if self.checksum == Checksum::None {
                    self.checksum = Checksum::Sha256;
                }
            } else if name != META.as_bytes() {
                let name = Safe(name);
                let message =
                    format!("line {number} has a hash for \"{name}\", which is no part of a snapshot");
                self.add(Code::SumsInvalid, Layer::Sums, message);
            } else if meta.is_some_and(|meta| Sha256::digest(meta)[..] != claimed) {
                self.add(Code::ChecksumMismatch, Layer::Meta, mismatch(META));
            }
        }
        for name in unlisted {
            self.add(Code::SumsInvalid, Layer::Sums, format!("there is no hash for {name}"));
        }
    }

    fn check_meta(&mut self, meta: &Meta, raft_folder: Option<&str>, digests: &Digests) {
        let is_directory = self.container == Container::Directory;
        match &meta.crc {
            Some(claimed) if is_directory && *claimed != crc_text(digests.crc()) => {
                self.checksum = Checksum::Mismatch;
                self.add(
                    Code::ChecksumMismatch,
                    Layer::State,
                    format!("CRC mismatch: {STATE} is not what {META} says was saved"),
                );
            }
            Some(_) if is_directory && self.checksum == Checksum::None => self.checksum = Checksum::Crc64,
            None if raft_folder.is_some() => {
                self.add(
                    Code::MetaInvalid,
                    Layer::Meta,
                    "there is no CRC, so a server would not load this directory",
                );
            }
            _ => {}
        }
        if raft_folder.is_some_and(|folder| folder != meta.id) {
            let message =
                format!("a server looks for these files in a directory named {}", Safe(meta.id.as_bytes()));
            self.add(Code::DirectoryName, Layer::Meta, message);
        }
        // At start-up a server looks at neither the size nor the version of a directory.
        let is_size_used = !is_directory || self.checksum != Checksum::Crc64;
        if is_size_used && u64::try_from(meta.size) != Ok(digests.length) {
            let message = format!("Size is {}, but {STATE} has {} bytes", meta.size, digests.length);
            self.add(Code::SizeMismatch, Layer::Meta, message);
        }
        if !is_directory && meta.version != meta::VERSION {
            let message =
                format!("Version is {}, and a server restores only version {}", meta.version, meta::VERSION);
            self.add(Code::MetaVersion, Layer::Meta, message);
        }
    }
}

impl Wrapper {
    pub fn check(&self, digests: &Digests) -> (Option<Meta>, Integrity) {
        let (container, claims, faults) = (self.container, &self.claims, self.faults.clone());
        let mut integrity = Integrity { container, checksum: Checksum::None, faults };
        if let (Some(sums), Some(sha256)) = (&claims.sums, digests.sha256().filter(|_| !self.is_abandoned)) {
            integrity.check_sums(sums, claims.meta.as_deref(), sha256);
        }
        let meta = claims.meta.as_ref().and_then(|bytes| {
            let note = |error| {
                integrity.add(Code::MetaInvalid, Layer::Meta, format!("it can't be decoded: {error}"))
            };
            serde_json::from_slice::<Meta>(bytes).map_err(note).ok()
        });
        let was_cut =
            self.is_abandoned || integrity.faults.iter().any(|fault| fault.code == Code::StreamDamaged);
        if let Some(meta) = meta.as_ref().filter(|_| !was_cut) {
            integrity.check_meta(meta, claims.raft_folder.as_deref(), digests);
        }
        match (&claims.sealed, meta.as_ref().is_some_and(Meta::is_sealed)) {
            (Some(_), false) if meta.is_some() => integrity.add(
                Code::MemberUnexpected,
                Layer::Tar,
                format!("unexpected file \"{SEALED}\", which only Vault has"),
            ),
            (None, true) if claims.sums.is_some() && !was_cut => integrity.add(
                Code::MemberMissing,
                Layer::Tar,
                format!("there is no {SEALED}: Vault crashes on such a file, unless the restore is forced"),
            ),
            _ => {}
        }
        if container == Container::Tar {
            integrity.add(
                Code::NotGzip,
                Layer::Tar,
                "this is a plain tar, and a server restores it only after `gzip`",
            );
        }
        (meta, integrity)
    }
}
