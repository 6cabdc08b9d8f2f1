//! Cuts a state into batches of whole records, and runs work over them in parallel and in order.

pub(crate) mod batch;
pub(crate) mod framing;
mod layouts;
pub(crate) mod pass;
pub(crate) mod pipeline;
