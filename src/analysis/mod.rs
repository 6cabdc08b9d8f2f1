//! Questions about a state. Each takes a request and returns data. Nothing here prints or writes.
//!
//! Each module uses only those above it.

pub(crate) mod name_match;

pub(crate) mod clock;
#[cfg(feature = "cli")]
pub(crate) mod cluster_marks;
pub(crate) mod decode;
pub(crate) mod memory;
pub(crate) mod notes;

pub(crate) mod request;

pub(crate) mod advice;

pub(crate) mod judge;

pub(crate) mod select;

#[cfg(feature = "cli")]
pub(crate) mod compat;
#[cfg(feature = "cli")]
pub(crate) mod diff;
#[cfg(feature = "cli")]
pub(crate) mod export;
pub(crate) mod inspect;
#[cfg(feature = "cli")]
pub(crate) mod log;
#[cfg(feature = "cli")]
pub(crate) mod show;
pub(crate) mod stale;
pub(crate) mod verify;

#[cfg(feature = "cli")]
pub(crate) mod doctor;

#[cfg(feature = "cli")]
pub(crate) mod backups;
#[cfg(feature = "cli")]
pub(crate) mod report;
