//! Records of any product, for the commands that treat all alike.

pub(crate) mod any;
pub(crate) mod request;
pub(crate) mod schemaless;
