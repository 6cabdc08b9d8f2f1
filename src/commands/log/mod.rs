//! Who wrote what, from the raft log.
//!
//! The log holds attempts, without their results: a compare-and-set that failed looks like one that
//! worked, and what a write takes with it has no entry of its own.

pub(crate) mod callers;
pub(crate) mod command;
pub(crate) mod data_dir;
pub(crate) mod events;
pub(crate) mod filter;
pub(crate) mod input;
pub(crate) mod last_seen;
pub(crate) mod lines;
mod lookup;
pub(crate) mod rate;
mod recall;
pub(crate) mod roster;
pub(crate) mod servers;
pub(crate) mod summary;
pub(crate) mod trail;
pub(crate) mod writers;
