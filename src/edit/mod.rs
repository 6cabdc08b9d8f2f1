//! The commands that write a snapshot, and the one rewrite that they share.

pub(crate) mod output;
pub(crate) mod plan;

pub(crate) mod rewrite;

#[cfg(feature = "cli")]
pub(crate) mod convert;
pub(crate) mod prune;
#[cfg(feature = "cli")]
pub(crate) mod redact;
#[cfg(feature = "cli")]
pub(crate) mod repair;

#[cfg(feature = "cli")]
pub(crate) mod nomad_and_vault;
