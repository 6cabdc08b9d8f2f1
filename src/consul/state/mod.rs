//! A state in outline.

pub(crate) mod catalog;
pub(crate) mod footprint;
pub(crate) mod load;
pub(crate) mod load_groups;
pub(crate) mod origin;
pub(crate) mod virtual_ips;
