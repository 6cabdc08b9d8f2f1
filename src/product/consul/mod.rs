//! What Consul's records mean. Each module uses only those above it.

mod upgrade_path;
pub(crate) mod versions;

pub(crate) mod tables;

pub(crate) mod index_row;
pub(crate) mod views;

pub(crate) mod registrars;

pub(crate) mod entry;

pub(crate) mod identity;
pub(crate) mod meaning;

pub(crate) mod state;

pub(crate) mod api_body;
pub(crate) mod backend;
pub(crate) mod clock_points;
pub(crate) mod conventions;
pub(crate) mod fields;
pub(crate) mod judge;
pub(crate) mod load;
pub(crate) mod log;
pub(crate) mod native_inspect;
pub(crate) mod ops;
pub(crate) mod owners;
mod plan;
pub(crate) mod policy_rules;
pub(crate) mod preview;
pub(crate) mod product;
pub(crate) mod prune;
pub(crate) mod read;
pub(crate) mod redact;
pub(crate) mod repair;
pub(crate) mod rules;
pub(crate) mod select;
pub(crate) mod server_pods;
pub(crate) mod shelf;
pub(crate) mod stale;
pub(crate) mod view;
