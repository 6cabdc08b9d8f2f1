//! Real Consul servers: a client for their HTTP API, and a throwaway one to measure.

pub(crate) mod binary;
pub(crate) mod client;
pub(crate) mod run;
#[cfg(unix)]
mod socket;
pub(crate) mod stage;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
pub(crate) mod system;

/// Measuring needs Linux's `/proc`.
#[cfg(not(target_os = "linux"))]
pub(crate) mod system {
    use super::{
        binary::Binary,
        run::{Limits, Run},
        stage::Staged,
    };
    use crate::error::{Error, Result};

    fn unsupported() -> Error {
        Error::invalid("a server's memory can be measured only on Linux")
            .suggest(crate::hint::ServerHint::PredictInstead)
    }

    pub(crate) fn available_memory() -> Result<u64> {
        Err(unsupported())
    }

    pub(crate) fn measure(_: &Binary, _: &Staged, _: &Limits) -> Result<Run> {
        Err(unsupported())
    }
}
