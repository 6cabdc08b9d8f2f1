//! What to do next, as the very request that would do it.
//!
//! Advice is made from the request that led to it, so it acts on the same evidence and the same target.

use std::path::{Path, PathBuf};

use super::request::{Criteria, ModelRequest, OwnerKind, RepairRequest};
use crate::{
    base::{
        finding::Code,
        fix::FollowUp,
        steps::{Removals, Steps},
    },
    format::archive::{earlier_state::EarlierState, source::Source},
};

#[derive(Clone)]
pub(crate) struct Advice {
    /// The snapshot, as the user named it.
    pub file: PathBuf,
    /// What is later than the snapshot. It is set if that is a data directory with more than its snapshot,
    /// which no command that writes takes.
    pub earlier: Option<EarlierState>,
    pub action: NextStep,
}

#[derive(Clone)]
pub(crate) enum NextStep {
    ListOwners {
        kind: OwnerKind,
        model: ModelRequest,
    },
    Doctor(Criteria),
    Stale(Criteria),
    Prune {
        request: Criteria,
        removes: Removals,
    },
    /// The prune that removes what a scheduler's own collector would. The words say what that is.
    Collect(Criteria, &'static str),
    /// The prune that takes what a list lacks too. The user must vouch for the list.
    PruneUnlisted(Criteria),
    /// `mends` has the code of every finding that the repair acts on.
    Repair {
        request: RepairRequest,
        mends: Vec<Code>,
    },
    /// The repair of a running cluster, for the findings of one code.
    PlanRepair(Code),
    Run(Steps),
    /// The request is the one that led to the finding.
    FollowUp(FollowUp, Criteria),
}

impl Advice {
    pub fn new(source: &Source, action: NextStep) -> Self {
        let earlier = source.earlier.clone().filter(|earlier| !earlier.is_asked_for());
        Self { file: source.named.clone(), earlier, action }
    }

    /// Makes advice for an input of which no snapshot was read.
    pub fn for_path(path: &Path, action: NextStep) -> Self {
        Self { file: path.into(), earlier: None, action }
    }
}
