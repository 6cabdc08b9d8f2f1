//! What to do next, as the very request that would do it.
//!
//! Advice is made from the request that led to it, so it acts on the same evidence and the same target.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::{
    base::{
        finding::Code,
        fix::{LeakStep, ServerStep},
    },
    format::archive::{earlier_state::EarlierState, source::Source},
    product::request::{DoctorRequest, ModelRequest, OwnerKind, PruneRequest, RepairRequest},
};

#[derive(Clone)]
pub(crate) struct Advice {
    /// The snapshot, as the user named it.
    pub file: PathBuf,
    /// Set if that is a data directory with more than its snapshot, which no command that writes takes.
    pub earlier: Option<EarlierState>,
    pub action: NextStep,
}

#[derive(Clone)]
pub(crate) enum NextStep {
    ListOwners {
        kind: OwnerKind,
        model: ModelRequest,
    },
    Doctor(DoctorRequest),
    Stale(PruneRequest),
    Prune {
        request: PruneRequest,
        removes: Removals,
    },
    /// The prune that takes what a list lacks too. The user must vouch for the list.
    PruneUnlisted(PruneRequest),
    /// `mends` has the code of every finding that the repair acts on.
    Repair {
        request: RepairRequest,
        mends: Vec<Code>,
    },
    Server(ServerStep),
    /// With the request that found the leak.
    Leak(LeakStep, DoctorRequest),
}

/// What a prune removes by itself. What hangs on those things goes too.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Removals {
    pub instances: u64,
    pub sidecars: u64,
    pub nodes: u64,
    pub tokens: u64,
}

impl Advice {
    pub fn new(source: &Source, action: NextStep) -> Self {
        let earlier = source.earlier.clone().filter(|earlier| !earlier.is_asked_for());
        Self { file: source.named.clone(), earlier, action }
    }

    /// For an input of which no snapshot was read.
    pub fn for_path(path: &Path, action: NextStep) -> Self {
        Self { file: path.into(), earlier: None, action }
    }
}
