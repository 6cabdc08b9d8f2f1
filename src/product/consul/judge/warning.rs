//! Reasons to doubt a judgement, and reasons not to act on it at all.

use std::path::PathBuf;

use jiff::Timestamp;

use super::unsettled::{Things, Unsettled};
use crate::{
    base::{
        error::Error,
        hint::SelectionHint,
        text::Text,
        units,
        units::{count, counted},
    },
    evidence::{clock::Point, inventory},
    product::consul::registrars::Registrar,
};

#[derive(Clone)]
pub(crate) enum EvidenceWarning {
    Unsettled(Vec<Unsettled>),
    Unlisted(Things),
    /// No inventory is of the kind that shows the owners of so many instances.
    Unjudged {
        registrar: Registrar,
        instances: u64,
    },
    /// The latest time in the inventory is long before the snapshot.
    InventoryEndsEarlier {
        inventory: Text,
        newest: Timestamp,
    },
    InventoryNote {
        inventory: Text,
        note: inventory::ReadingNote,
    },
    OneNomadNamespace {
        inventory: Text,
        namespace: Text,
    },
    /// The latest registration is healthy, and no inventory lists it.
    LatestInstanceUnlisted(Text),
    CutoffNotBeforeSnapshot,
    InconsistentPoints(Vec<Point>),
    UnusedHistory(Vec<(PathBuf, Unusable)>),
    TooFewSnapshots {
        wanted: u32,
        distinct: u32,
    },
}

impl EvidenceWarning {
    /// What the library calls it. A name never changes.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unlisted(_) => "unlisted",
            Self::InventoryEndsEarlier { .. } | Self::LatestInstanceUnlisted(_) => "inventory-older",
            Self::Unsettled(_) => "maybe-other-cluster",
            Self::Unjudged { .. } => "registrar-not-judged",
            Self::InventoryNote { .. } => "inventory-in-doubt",
            Self::OneNomadNamespace { .. } => "one-nomad-namespace",
            Self::CutoffNotBeforeSnapshot => "cutoff-not-before-snapshot",
            Self::InconsistentPoints(_) => "inconsistent-clock",
            Self::UnusedHistory(_) => "history-unused",
            Self::TooFewSnapshots { .. } => "too-few-snapshots",
        }
    }
}

/// Why a file is no part of a snapshot's history.
#[derive(Clone, Copy)]
pub(crate) enum Unusable {
    Newer,
    NoConsulSnapshot,
    Damaged,
    OtherCluster,
}

#[derive(Clone)]
pub(crate) enum Obstacle {
    /// Most agents have failed.
    Outage { failed: u64, agents: u64 },
    /// There are candidates for removal, and none can be dated.
    Undatable(Undatable),
}

#[derive(Clone)]
pub(crate) struct Undatable {
    pub candidates: u64,
    pub cutoff_time: Option<Timestamp>,
    pub cutoff_index: Option<u64>,
    pub earliest: Option<Point>,
    pub is_secondary: bool,
}

impl Undatable {
    fn message(&self) -> String {
        let known = match (self.cutoff_index, self.earliest) {
            (Some(index), _) => {
                format!(
                    "Only raft index {index} is known to have been reached by then, and they changed later."
                )
            }
            (None, Some(first)) => format!(
                "The earliest that can be dated is raft index {}, at {}.",
                first.index,
                units::time(first.time)
            ),
            (None, None) => "The file holds no time at all.".into(),
        };
        let mut message = format!(
            "of {} for removal, none can be proved to have been dead since {}. {known}",
            counted(self.candidates, "candidate"),
            self.cutoff_time.map_or("the cutoff".into(), units::time)
        );
        if self.is_secondary {
            message += " It is from a secondary datacenter, whose replicated times prove nothing.";
        }
        message
    }
}

impl Obstacle {
    pub fn to_error(&self) -> Error {
        match self {
            Self::Outage { failed, agents } => {
                let message = format!(
                    "this looks like an outage, not churn: {} of {} failed. Their services may all be \
                     running, cut off from the servers",
                    count(*failed),
                    counted(*agents, "agent node")
                );
                Error::invalid(message).suggest(SelectionHint::AllowOutage)
            }
            Self::Undatable(undatable) => {
                Error::invalid(undatable.message()).suggest(SelectionHint::SupplyTimes)
            }
        }
    }
}
