//! What an operator can do about raft's membership, and about a server's data directory.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ServerStep {
    EnableDeadServerCleanup,
    ListPeers,
    /// Under raft protocol 2, a server's ID is its address.
    RemovePeer {
        id: String,
        is_address: bool,
    },
    ExportHealthyPeers,
    /// Move a snapshot directory out of the server's way.
    SetAside(PathBuf),
    DeleteUnfinished(PathBuf),
}
