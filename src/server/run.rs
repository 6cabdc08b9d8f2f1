//! One restore on a throwaway server: how it is done, when it is stopped, and what it took.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use super::system;
use crate::base::{error::Result, hint::Setting, units, units::bytes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// A non-voter starts from the snapshot, as a restarted follower does.
    Boot,
    /// A running leader is sent the snapshot.
    Put,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub kill_above: u64,
    pub timeout: Duration,
}

impl Limits {
    pub const USUAL_TIMEOUT: Duration = Duration::from_secs(30 * 60);

    /// Sets the limits. By default a server may take four fifths of the memory that is available.
    pub fn new(kill_above: Option<u64>, timeout: Duration) -> Result<Self> {
        let usual = system::available_memory()? / 5 * 4;
        Ok(Self { kill_above: kill_above.unwrap_or(usual), timeout })
    }
}

/// What a process has taken so far.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage {
    /// The kernel's own high-water mark.
    pub peak_rss: u64,
    pub cpu_seconds: f64,
}

/// Why a server did not do its job. It holds no secret.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// We stopped it when it passed this many bytes.
    OverMemory(u64),
    OverTime(Duration),
    Died {
        /// The server's exit status or signal.
        ending: String,
        last_words: String,
    },
    /// The server's answer to the snapshot.
    Refused(String),
    /// No server was started, because the file has this fault.
    BadFile(String),
}

impl Failure {
    /// The failure in words, for a command that has a flag for the limit.
    pub fn words(&self) -> String {
        match self {
            Self::OverMemory(most) => {
                format!("stopped when the server passed {} {}", Setting::KillAbove, bytes(*most))
            }
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OverMemory(most) => {
                write!(f, "stopped when the server passed the memory limit of {}", units::bytes(*most))
            }
            Self::OverTime(most) => {
                write!(f, "stopped at the time limit of {}", units::seconds(most.as_secs_f64()))
            }
            Self::Died { ending, last_words } => write!(f, "the server died ({ending}): {last_words}"),
            Self::Refused(answer) => write!(f, "the server refused it: {answer}"),
            Self::BadFile(fault) => write!(f, "not run, because a server refuses the file: {fault}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Isolation {
    NetworkNamespace,
    /// The system allows no namespace. The server answers only its own certificate, and dials nobody unless
    /// it leads.
    Loopback,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Run {
    pub peak_rss_bytes: u64,
    /// The server's heap after a forced collection. `None` if the restore failed.
    pub live_heap_bytes: Option<u64>,
    pub seconds: f64,
    pub cpu_seconds: f64,
    #[serde(skip)]
    pub failure: Option<Failure>,
    #[serde(skip)]
    pub isolation: Isolation,
    /// Resident bytes at even steps of time.
    #[serde(skip)]
    pub rss: Vec<u64>,
}
