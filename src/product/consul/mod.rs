//! Consul's records: their types, fields, secrets and identities.

pub(crate) mod config_entry;
mod config_schema;
pub(crate) mod identity;
pub(crate) mod index_row;
pub(crate) mod marks;
pub(crate) mod names;
pub(crate) mod present;
mod protos;
pub(crate) mod rare;
pub(crate) mod register;
pub(crate) mod row;
pub(crate) mod schema;
pub(crate) mod shape;
#[cfg(feature = "cli")]
pub(crate) mod table;
pub(crate) mod types;
pub(crate) mod version;
pub(crate) mod walk;
