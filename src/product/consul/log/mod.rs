//! The requests in Consul's raft log.

pub(crate) mod request;
pub(crate) mod touches;
