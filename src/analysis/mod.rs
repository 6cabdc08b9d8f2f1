//! Records in, plain serialisable reports out. Nothing here prints or writes.
//!
//! Most analyses have a `visit` that takes each record in file order, so any set of them can share
//! one pass.

pub(crate) mod catalog;
pub(crate) mod clock;
pub(crate) mod compat;
pub(crate) mod decode;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod dossier;
pub(crate) mod export;
pub(crate) mod findings;
pub(crate) mod inspect;
pub(crate) mod log;
pub(crate) mod memory;
pub(crate) mod origin;
pub(crate) mod stale;
pub(crate) mod verify;
pub(crate) mod virtual_ips;
