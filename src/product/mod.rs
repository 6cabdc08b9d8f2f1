//! What the records mean, for each product.

pub(crate) mod any;
pub(crate) mod consul;
pub(crate) mod keyed;
pub(crate) mod nomad;
pub(crate) mod vault;
