//! What cures a finding, as data.

use std::path::PathBuf;

use super::{hint::Hint, mend::Mend, steps::Steps, text::Text};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Fix {
    /// Nothing that we know of helps, or nothing needs to.
    #[default]
    None,
    /// A repair changes the file so.
    Mend(Mend),
    /// A prune removes what the evidence at hand shows to be dead.
    PruneDead,
    Hint(Hint),
    Run(Box<Steps>),
    FollowUp(FollowUp),
}

impl From<Mend> for Fix {
    fn from(mend: Mend) -> Self {
        Self::Mend(mend)
    }
}

/// A command of ours, on the same input and with the same evidence, that leads further.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum FollowUp {
    /// Read the output of this service's checks.
    ShowChecks(Text),
    /// Hold the login tokens against the pods that really run.
    JudgeByPods,
    /// See which of the critical instances and failed nodes are dead.
    ShowStale,
    /// See whose the sessions are, by node, name and TTL.
    ListSessions,
    /// See each identity's tokens beside its instances.
    ListIdentities,
    /// See which folders fill this prefix.
    ListKeys(Text),
    /// Look again, with the gossip pool's list of members.
    AskMembers,
    /// Make a `peers.json` of the servers that are alive.
    ExportLivePeers,
    /// Repair the file for a new cluster.
    ForgetOldServers,
    /// Give a running cluster the manual virtual IPs that the file has.
    AssignManualIps,
    /// Make an archive of all that is in the data directory.
    Recover,
    Rebuild(Box<Rebuild>),
    /// Give the servers' directories a state that fits this limit.
    Shrink {
        limit: u64,
    },
    /// Mend a data directory, and remove nothing.
    Mend,
    /// See what this ignored one of two logs has, and recover that.
    CompareLogs(PathBuf),
}

impl From<FollowUp> for Fix {
    fn from(step: FollowUp) -> Self {
        Self::FollowUp(step)
    }
}

impl From<Steps> for Fix {
    fn from(steps: Steps) -> Self {
        Self::Run(Box::new(steps))
    }
}

impl From<Hint> for Fix {
    fn from(hint: Hint) -> Self {
        Self::Hint(hint)
    }
}

/// Recover the state, and install it in the data directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rebuild {
    pub raft_folder: PathBuf,
    /// The log has, or may have, writes that the recovered state lacks.
    pub loses_writes: bool,
    /// How to recover the state, or `None` if nothing is left to recover.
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
    /// The command that restores the result on an empty cluster. It is needed if no membership has survived.
    pub restore_command: Option<&'static str>,
}
