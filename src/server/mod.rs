//! Real servers: a client for Consul's HTTP API, and throwaway servers to measure, probe and replay on.

pub(crate) mod client;
mod environment;
pub(crate) mod keys;
pub(crate) mod kubernetes;
pub(crate) mod last_words;
pub(crate) mod measure;
pub(crate) mod probe;
pub(crate) mod program;
pub(crate) mod pushgateway;
pub(crate) mod run;
pub(crate) mod running;
#[cfg(unix)]
mod socket;
pub(crate) mod stage;
pub(crate) mod throwaway;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
pub(crate) mod system;

#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
pub(crate) mod system;
