//! What the user asks of the evidence.

use std::path::PathBuf;

use super::cutoff::Before;
use crate::{analysis::clock::Point, inventory::Inventories};

/// The evidence that the user brings, and the standard that it must meet.
#[derive(Default)]
pub(crate) struct Criteria {
    pub before: Option<Before>,
    pub live: Inventories,
    /// Older snapshots, or folders of them.
    pub history: Vec<PathBuf>,
    pub points: Vec<Point>,
    pub estimates: bool,
    /// Below 2, one sighting is enough.
    pub min_observations: u32,
    /// Whether each instance's and token's owner is kept, for a listing or a plan.
    pub keeps_owners: bool,
}

impl Criteria {
    /// For a report that was given no evidence at all: what has been dead for a day.
    pub fn or_usual(self) -> Self {
        if self.any() {
            self
        } else {
            Self { before: Some(Before::Ago(jiff::Span::new().hours(24))), ..self }
        }
    }

    /// Whether anything can be found dead.
    pub fn any(&self) -> bool {
        self.trusts_health() || !self.live.all.is_empty()
    }

    /// A check that failed a moment ago proves nothing. It must be old, or be seen again and again.
    pub(super) fn trusts_health(&self) -> bool {
        self.before.is_some() || self.min_observations > 1
    }
}
