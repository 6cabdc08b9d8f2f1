//! Vault's entries: a path in the clear, and a value that is encrypted.

pub(crate) mod database;
pub(crate) mod entry;
pub(crate) mod leases;
pub(crate) mod native_inspect;
pub(crate) mod product;
pub(crate) mod prune;
pub(crate) mod removal;
pub(crate) mod rules;
