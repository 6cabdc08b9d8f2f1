//! The few facts that explain a snapshot's size and cost, whichever owners were asked for.

use super::ranking::{OwnerRow, Owners, Work};
use crate::{base::text::Text, product::request::OwnerKind};

/// A state that adds less than this to an idle server is nobody's memory problem.
const SMALL: u64 = 32 << 20;

#[derive(Default)]
pub(crate) struct Causes {
    /// What the state adds to the peak of an idle server.
    pub state_memory: u64,
    pub copies: Option<Copies>,
    pub leaders: Vec<Leader>,
    /// The allocations and evaluations that have ended, and their bytes.
    pub terminal: Option<(Work, u64)>,
    /// How many jobs and records a collection would remove, and their bytes.
    pub collectable: Option<(u64, u64, u64)>,
}

/// The service whose sidecars make a restore copy the most, if that is notable.
pub(crate) struct Copies {
    pub service: Text,
    pub sidecars: u64,
    pub most_upstreams: u64,
    /// Every sidecar has that many.
    pub is_uniform: bool,
    pub memory_bytes: u64,
    /// The peak on a version that makes no copies.
    pub peak_without: u64,
}

/// The largest owner of one kind.
pub(crate) struct Leader {
    pub kind: OwnerKind,
    pub owner: OwnerRow,
    /// The count of all owners of that kind.
    pub total_count: u64,
    pub total_bytes: u64,
}

impl Causes {
    pub(crate) fn of_owners(owners: &Owners) -> Self {
        let mut leaders = Vec::new();
        for (&kind, ranking) in &owners.0 {
            if let Some(owner) = ranking.largest_part.as_ref().or(ranking.top.first()) {
                leaders.push(Leader {
                    kind,
                    owner: owner.clone(),
                    total_count: ranking.count,
                    total_bytes: ranking.bytes,
                });
            }
        }
        Self { leaders, ..Self::default() }
    }

    pub fn is_small(&self) -> bool {
        self.state_memory < SMALL
    }

    /// The largest owner by memory, of the kinds that share no record. The others only group the same records
    /// anew.
    pub fn largest_owner(&self) -> Option<(OwnerKind, &OwnerRow)> {
        let leaders = self.leaders.iter().filter(|leader| {
            matches!(leader.kind, OwnerKind::Service | OwnerKind::Kv | OwnerKind::Session | OwnerKind::Token)
        });
        leaders.max_by_key(|leader| leader.owner.memory_bytes).map(|leader| (leader.kind, &leader.owner))
    }
}
