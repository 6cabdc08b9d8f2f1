//! The rules.

pub(crate) mod access;
pub(crate) mod collector;
pub(crate) mod identities;
pub(crate) mod keys;
pub(crate) mod quorum;
pub(crate) mod records;
pub(crate) mod registrations;
pub(crate) mod sessions;
pub(crate) mod template;
