//! What is known of a node, an instance or a token, and what follows from it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Why a thing counts as dead. Of two pieces of evidence, the earlier one in this list decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    Named,
    NotListed,
    Replaced,
    Finished,
    CriticalCheck,
    FailedNode,
    NotMember,
    DeadService,
    ServiceGone,
    EmptyNode,
    AllocationMissing,
    AllocationTerminal,
    NodeMissing,
    NodeDown,
    MethodGone,
    /// An inventory lacks it, and may not speak for it.
    MaybeOtherCluster,
    /// An inventory lacks it, and is not known to be whole.
    Unlisted,
    /// An instance of the token's pod stays. This is for a token.
    InstanceStays,
    TooFewObservations,
    Undated,
    Recent,
    NoCutoff,
    Maintenance,
    RaftServer,
    Imported,
    CriticalNodeCheck,
    Listed,
    AllocationRuns,
    NotCritical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Verdict {
    /// `prune` removes it.
    Dead,
    /// An inventory or the scheduler's own state says so.
    Alive,
    /// Nothing proves either. A passing check doesn't: a dead pod's can pass for ever.
    NotCovered,
}

impl Evidence {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::Named
            | Self::NotListed
            | Self::Replaced
            | Self::Finished
            | Self::CriticalCheck
            | Self::FailedNode
            | Self::NotMember
            | Self::DeadService
            | Self::ServiceGone
            | Self::EmptyNode
            | Self::AllocationMissing
            | Self::AllocationTerminal
            | Self::NodeMissing
            | Self::NodeDown
            | Self::MethodGone => Verdict::Dead,
            Self::Listed | Self::AllocationRuns => Verdict::Alive,
            Self::MaybeOtherCluster
            | Self::Unlisted
            | Self::InstanceStays
            | Self::TooFewObservations
            | Self::Undated
            | Self::Recent
            | Self::NoCutoff
            | Self::Maintenance
            | Self::RaftServer
            | Self::Imported
            | Self::CriticalNodeCheck
            | Self::NotCritical => Verdict::NotCovered,
        }
    }

    pub fn is_dead(self) -> bool {
        self.verdict() == Verdict::Dead
    }

    /// Whether it is dead, or looks it.
    pub fn looks_dead(self) -> bool {
        !matches!(self, Self::Listed | Self::AllocationRuns | Self::NotCritical)
    }

    /// Whether it looks dead, and something keeps it all the same.
    pub fn is_spared(self) -> bool {
        self.looks_dead() && !self.is_dead()
    }

    pub(crate) fn is_from_inventory(self) -> bool {
        matches!(self, Self::NotListed | Self::Replaced | Self::Finished)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Named => "you named it",
            Self::NotListed => "not in the inventory",
            Self::Replaced => "replaced by a new pod",
            Self::Finished => "finished",
            Self::CriticalCheck => "long critical",
            Self::FailedNode => "its node failed",
            Self::NotMember => "its node is no live member",
            Self::DeadService => "its service is dead",
            Self::ServiceGone => "its service is gone",
            Self::EmptyNode => "no agent, and left empty",
            Self::MaybeOtherCluster => "perhaps another cluster's",
            Self::Unlisted => "unlisted, with no second sign",
            Self::InstanceStays => "its pod's instance stays",
            Self::TooFewObservations => "seen dead too few times",
            Self::Undated => "no proof of age",
            Self::Recent => "changed after the cutoff",
            Self::NoCutoff => "failing, but no cutoff is given",
            Self::Maintenance => "in maintenance",
            Self::RaftServer => "on a raft server",
            Self::Imported => "imported from a peer",
            Self::CriticalNodeCheck => "critical only by a check of its node",
            Self::Listed => "alive in an inventory",
            Self::NotCritical => "not critical",
            Self::AllocationMissing => "its allocation is missing",
            Self::AllocationTerminal => "its allocation is terminal",
            Self::AllocationRuns => "its allocation may run",
            Self::NodeMissing => "its node is missing",
            Self::NodeDown => "its node is down",
            Self::MethodGone => "its auth method is gone",
        }
    }
}

/// The verdict on one thing. Of two rulings, the lesser decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Ruling {
    pub evidence: Evidence,
    /// The thing's age is interpolated, not proved.
    pub estimate: bool,
    /// The thing has been so since this time at least.
    pub since: Option<Timestamp>,
}

impl From<Evidence> for Ruling {
    fn from(evidence: Evidence) -> Self {
        Self { evidence, estimate: false, since: None }
    }
}

impl Ruling {
    pub fn is_dead(self) -> bool {
        self.evidence.is_dead()
    }

    pub(crate) fn with_evidence(self, evidence: Evidence) -> Self {
        Self { evidence, ..self }
    }
}
