//! Writes a patched copy of a snapshot, as a file that appears whole or not at all.

pub(crate) mod agent_call;
pub(crate) mod copy;
pub(crate) mod destination;
pub(crate) mod patch;
pub(crate) mod pipe;
pub(crate) mod plan;
