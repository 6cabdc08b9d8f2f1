//! `undo`, `export acl`, and a copy for another cluster.

#[cfg(unix)]
mod clone;
mod cluster;
#[cfg(unix)]
mod export_acl;
