//! What any product's records are made of: their shapes, their checks, and their secrets.

pub(crate) mod field_check;
pub(crate) mod field_names;
pub(crate) mod messages;
pub(crate) mod present;
#[cfg(test)]
pub(crate) mod sample;
pub(crate) mod secrets;
pub(crate) mod shape;
