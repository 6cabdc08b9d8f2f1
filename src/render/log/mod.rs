//! The pages about a raft log.

pub(crate) mod events;
pub(crate) mod recover;
mod summary;
