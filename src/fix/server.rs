//! What an operator can do about raft's membership, and about a server's data directory.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ServerStep {
    EnableDeadServerCleanup,
    ListPeers,
    /// Look again, with the gossip pool's list of members.
    AskMembers,
    /// Under raft protocol 2, a server's ID is its address.
    RemovePeer {
        id: String,
        is_address: bool,
    },
    /// Make a `peers.json` of the servers that are alive.
    ExportLivePeers,
    /// Repair the file for a new cluster.
    ForgetOldServers,
    /// Move a snapshot directory out of the server's way.
    SetAside(PathBuf),
    DeleteUnfinished(PathBuf),
    /// Make an archive of all that is in the data directory.
    Recover,
    Rebuild(Box<Rebuild>),
    /// See what the ignored one of two logs has, and recover that.
    CompareLogs {
        wal: PathBuf,
    },
}

/// Recover the state, start the server on a fresh raft folder, and restore the state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rebuild {
    pub raft_folder: PathBuf,
    pub is_nomad: bool,
    /// `None` if nothing is left to recover.
    pub replay: Option<Replay>,
    /// The version that the server is to run.
    pub target: String,
    /// The version that wrote the log, if that is newer. Only it can replay the log.
    pub newer_writer: Option<String>,
}

/// What a recovery must be allowed to do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Replay {
    pub uses_free_pages: bool,
    pub allows_loss: bool,
    /// Nothing shows which Consul wrote the log, so the user must vouch for a program.
    pub names_program: bool,
    /// The last index that it can reach, if later writes are or may be lost.
    pub until_index: Option<u64>,
    pub skipped: Vec<u64>,
}
