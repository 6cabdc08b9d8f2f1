//! The wrappers around a state: gzip, zstd, tar and raft's directories. Knows no record types.

pub(crate) mod digests;
pub(crate) mod directory;
pub(crate) mod earlier_state;
pub(crate) mod integrity;
pub(crate) mod mapped;
pub(crate) mod members;
pub(crate) mod meta;
mod other_files;
pub(crate) mod sectors;
pub(crate) mod source;
pub(crate) mod stream;
mod tarball;
pub(crate) mod writer;

const META: &str = "meta.json";
const STATE: &str = "state.bin";
const SUMS: &str = "SHA256SUMS";
const SEALED: &str = "SHA256SUMS.sealed";

/// The most bytes that `meta.json`, `SHA256SUMS` or a tar extension header may have.
const MAX_SMALL_FILE: u64 = 1 << 20;
