//! Hints about inventories and running clusters.

use super::Hint;

#[derive(Clone, Debug)]
pub(crate) enum LiveHint {
    AllowOtherCluster,
}

impl From<LiveHint> for Hint {
    fn from(hint: LiveHint) -> Self {
        Self::Live(hint)
    }
}
