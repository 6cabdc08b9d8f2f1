//! The few fields of each record that analyses use, borrowed from its bytes.

pub(crate) mod config_entry;
pub(crate) mod on_demand;
pub(crate) mod register;
pub(crate) mod row;
pub(crate) mod token;
