//! Hints about throwaway servers.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum ServerHint {
    /// This system can not isolate a server.
    PredictInstead,
}

impl From<ServerHint> for Hint {
    fn from(hint: ServerHint) -> Self {
        Self::Server(hint)
    }
}
