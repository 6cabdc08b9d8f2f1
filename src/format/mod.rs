//! Bytes and containers. Nothing here knows what a record means.

pub(crate) mod archive;
pub(crate) mod raftlog;
pub(crate) mod scan;
pub(crate) mod wire;
