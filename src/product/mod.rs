//! What the records mean, for each product.

pub(crate) mod consul;
pub(crate) mod vault;
