//! What cures a finding, as data.

use std::path::PathBuf;

use super::{mend::Mend, text::Text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fix {
    /// Nothing that we know of helps, or nothing needs to.
    #[default]
    None,
    /// A repair changes the file so.
    Mend(Mend),
    /// A prune removes what the evidence at hand shows to be dead.
    PruneDead,
    Server(ServerStep),
    Leak(LeakStep),
}

impl From<Mend> for Fix {
    fn from(mend: Mend) -> Self {
        Self::Mend(mend)
    }
}

impl From<ServerStep> for Fix {
    fn from(step: ServerStep) -> Self {
        Self::Server(step)
    }
}

impl From<LeakStep> for Fix {
    fn from(step: LeakStep) -> Self {
        Self::Leak(step)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LeakStep {
    /// Read the output of a service's checks.
    ShowChecks { service: Text },
    /// Revoke Vault's leases from one path, of which the snapshot has so many.
    RevokeLeases { path: Text, leases: u64 },
    /// Let Marathon launch an app again at once.
    ResetLaunchDelay { app: String },
    /// Hold the login tokens against the pods that really run.
    JudgeByPods,
    /// See which of the critical instances and failed nodes are dead.
    ShowStale,
    /// See whose the sessions are, by node, name and TTL.
    ListSessions,
    /// See each identity's tokens beside its instances.
    ListIdentities,
    /// See which folders fill a prefix.
    ListKeys { prefix: Text },
    /// Delete the key of Vault's lock, so that a Vault server makes it again.
    DeleteVaultLock { key: Text, partition: Text, namespace: Text },
    /// Ask a Vault server whether it is sealed or active.
    AskVault,
    /// Write a copy without what Nomad's collector would remove, by the request's cutoff.
    PruneCollectable,
}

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
