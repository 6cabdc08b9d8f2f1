//! `undo`, `export acl`, and a copy for another cluster.

mod clone;
mod cluster;
#[cfg(unix)]
mod export_acl;
