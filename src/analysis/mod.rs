//! Records in, plain serialisable reports out. Nothing here prints or writes.
//!
//! Most analyses have a `visit` that takes each record in file order, so any set of them can share
//! one pass.

pub(crate) mod clock;
pub(crate) mod compat;
pub(crate) mod decode;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod export;
pub(crate) mod inspect;
pub(crate) mod log;
pub(crate) mod memory;
pub(crate) mod report;
pub(crate) mod stale;
pub(crate) mod verify;
