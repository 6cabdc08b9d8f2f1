//! Records of any product, for the commands that treat all alike.

pub(crate) mod advice;
pub(crate) mod any;
pub(crate) mod cluster_marks;
pub(crate) mod consul;
pub(crate) mod contents;
pub(crate) mod conventions;
pub(crate) mod log_request;
#[cfg(test)]
mod marker;
pub(crate) mod mending;
pub(crate) mod native_inspect;
pub(crate) mod nomad;
pub(crate) mod questions;
pub(crate) mod redaction;
pub(crate) mod removal;
pub(crate) mod request;
pub(crate) mod staleness;
pub(crate) mod touch;
pub(crate) mod traits;
pub(crate) mod vault;
