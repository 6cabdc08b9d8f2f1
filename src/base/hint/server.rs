//! Hints about throwaway servers, and about a cluster's own.

use std::path::PathBuf;

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum ServerHint {
    /// This system can not isolate a server.
    #[cfg(not(target_os = "linux"))]
    PredictInstead,
    /// No Consul program was found.
    NameConsul,
    NameNomad,
    /// Let a server lead without a network namespace.
    AllowNetwork,
    /// Say which servers are gone.
    NameTheDead,
    /// Show which servers are alive.
    BringLiveEvidence,
    /// The server of this data directory can't recover by itself.
    RecoverInstead(PathBuf),
}

impl From<ServerHint> for Hint {
    fn from(hint: ServerHint) -> Self {
        Self::Server(hint)
    }
}
