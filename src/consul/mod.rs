//! What Consul's records mean. Each module uses only those above it.

pub(crate) mod names;
pub(crate) mod versions;

mod name_list;
pub(crate) mod name_pattern;
pub(crate) mod name_table;
pub(crate) mod tables;

pub(crate) mod index_row;
pub(crate) mod key_prefix;
pub(crate) mod views;

pub(crate) mod field_check;
pub(crate) mod registrars;

pub(crate) mod entry;

pub(crate) mod present;

pub(crate) mod identity;
pub(crate) mod meaning;

pub(crate) mod state;

pub(crate) mod ops;
pub(crate) mod policy_rules;
pub(crate) mod rules;
