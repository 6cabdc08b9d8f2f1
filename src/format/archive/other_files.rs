//! Names the wrappers that snaptool does not open, and the tars that are no snapshot.

use std::io::Read;

use flate2::read::GzDecoder;

use super::META;
use crate::base::text::Text;

/// Enough of a tar's member to inflate its first bytes.
pub(super) const HEAD_BYTES: u64 = 4096;

/// Whether a file is encrypted with OpenPGP. Such a message starts with a packet that holds its key: the
/// packet's tag, its length, and its version.
fn is_openpgp(head: &[u8]) -> bool {
    let is_for_public_key = matches!(
        head,
        [0x84, _, 3, ..]
            | [0x85, 0..=8, _, 3, ..]
            | [0xc1, 0..0xc0, 3 | 6, ..]
            | [0xc1, 0xc0..0xe0, _, 3 | 6, ..]
    );
    let is_for_passphrase = matches!(head, [0x8c | 0xc3, 0..0x80, 4..=6, ..]);
    is_for_public_key || is_for_passphrase || head.starts_with(b"-----BEGIN PGP MESSAGE")
}

fn is_age(head: &[u8]) -> bool {
    head.starts_with(b"age-encryption.org/") || head.starts_with(b"-----BEGIN AGE ENCRYPTED FILE")
}

/// `head` is the start of the input, without the two layers of gzip or zstd that are read.
pub(super) fn describe_wrapper(head: &[u8]) -> Option<&'static str> {
    match head {
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            Some("compressed three times or more; take the outer layers off first")
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some("compressed with xz; decompress it first"),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some("compressed with bzip2; decompress it first"),
        _ if is_age(head) => Some("encrypted with age; decrypt it first"),
        _ if is_openpgp(head) => Some("encrypted with gpg; decrypt it first"),
        _ => None,
    }
}

/// What is known of the members of a tar that are no part of a snapshot.
#[derive(Default)]
pub(super) struct OtherMembers {
    first: Option<Text>,
    snapshot: Option<Text>,
    has_debug_folder: bool,
    has_index: bool,
    has_agent: bool,
}

/// A tar starts with the name of its first member.
fn starts_snapshot(head: &[u8]) -> bool {
    let mut name = [0; META.len()];
    GzDecoder::new(head).read_exact(&mut name).is_ok() && name == META.as_bytes()
}

impl OtherMembers {
    /// `name` is the last part of `path`, and `head` the start of the member's content.
    pub fn note(&mut self, path: &[u8], name: &[u8], head: &[u8]) {
        if self.first.is_none() && !name.is_empty() {
            self.first = Some(path.into());
        }
        if self.snapshot.is_none() && starts_snapshot(head) {
            self.snapshot = Some(path.into());
        }
        self.has_debug_folder |= path.starts_with(b"consul-debug");
        self.has_index |= name == b"index.json";
        self.has_agent |= name == b"agent.json";
    }

    /// Says what kind of tar this is. Unless the tar was `read_whole`, a snapshot's members may lie in the
    /// part that was not.
    pub fn describe_tar(&self, read_whole: bool) -> Option<String> {
        if let Some(member) = &self.snapshot {
            return Some(format!("a tar that holds one, as {member}; unpack it first"));
        }
        if self.has_debug_folder || (self.has_index && self.has_agent) {
            return Some("a Consul debug bundle, which has an agent's logs and profiles".into());
        }
        let member = self.first.as_ref().filter(|_| read_whole)?;
        Some(format!("a tar of other files, such as {member}"))
    }
}
