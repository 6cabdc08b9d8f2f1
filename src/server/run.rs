//! One restore on a throwaway server: how it is done, when it is stopped, and what it took.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// A non-voter starts from the snapshot, as a restarted follower does
    Boot,
    /// A running leader is sent the snapshot, as by `consul snapshot restore`
    Put,
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub kill_above: u64,
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Isolation {
    NetworkNamespace,
    /// The system allows no namespace, and only the configuration keeps the server from dialling out.
    Loopback,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Run {
    pub peak_rss_bytes: u64,
    /// After a forced collection. `None` if the restore failed.
    pub live_heap_bytes: Option<u64>,
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub error: Option<String>,
    #[serde(skip)]
    pub isolation: Isolation,
    /// Resident bytes at even steps of time.
    #[serde(skip)]
    pub rss: Vec<u64>,
}
