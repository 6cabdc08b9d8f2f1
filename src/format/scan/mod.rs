//! Cuts a state into batches of whole records, and runs work over them in parallel and in order.

mod backlog;
pub(crate) mod batch;
pub(crate) mod framing;
pub(crate) mod layouts;
pub(crate) mod pass;
pub(crate) mod pipeline;
