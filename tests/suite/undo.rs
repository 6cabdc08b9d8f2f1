//! `undo`, `export acl`, and a copy for another cluster.

#[cfg(unix)]
mod clone;
#[cfg(unix)]
pub mod cluster;
#[cfg(unix)]
mod conflicts;
#[cfg(unix)]
mod export_acl;
#[cfg(unix)]
mod property;
#[cfg(unix)]
mod restraint;
mod snapshots;
#[cfg(unix)]
mod story;
#[cfg(unix)]
mod troubles;
