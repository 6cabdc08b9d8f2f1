//! The requests in Consul's raft log.

pub(crate) mod needs;
pub(crate) mod request;
pub(crate) mod touches;
