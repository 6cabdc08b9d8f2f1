//! What a run of the janitor found, and what became of it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    base::{finding::Finding, text::Text},
    commands::{
        apply::{
            executor::Executed,
            report::{Removed, Skip},
        },
        doctor::restart::NextRestart,
    },
    evidence::verdict::Evidence,
    rewrite::plan::{Action, Removable},
};

/// What is dead, before anything is removed.
#[derive(Default, Serialize)]
pub(crate) struct Dead {
    /// Instances. The sidecars that go with them are not counted.
    pub instances: u64,
    /// How many of those still pass their checks.
    pub passing_instances: u64,
    pub nodes: u64,
    pub tokens: u64,
    /// The services of those instances.
    #[serde(skip)]
    pub services: BTreeSet<String>,
}

impl Dead {
    pub(super) fn new(actions: &[Action]) -> Self {
        let mut dead = Self::default();
        for action in actions {
            match &action.target {
                Removable::Instance { service, .. } => {
                    dead.instances += 1;
                    dead.passing_instances += u64::from(action.is_passing);
                    dead.services.insert(service.clone());
                }
                Removable::Node { .. } => dead.nodes += 1,
                Removable::Token { .. } => dead.tokens += 1,
                _ => {}
            }
        }
        dead
    }
}

/// The reasons for which an instance stays although the list of pods lacks it.
pub(crate) const UNLISTED: [Evidence; 3] = [Evidence::Recent, Evidence::Undated, Evidence::MaybeOtherCluster];

#[derive(Serialize)]
pub(crate) struct JanitorReport {
    pub time: Timestamp,
    pub datacenter: Option<Text>,
    /// The snapshot that was taken before anything was removed.
    pub snapshot: Text,
    pub dead: Dead,
    /// The instances and sidecars whose pods are gone or have ended, and that stay, by the reason.
    pub unlisted: BTreeMap<Evidence, u64>,
    pub max_remove: u64,
    /// What a restart would have needed before this run.
    pub restart: Option<NextRestart>,
    #[serde(skip)]
    pub applied: Executed<Removed>,
    #[serde(skip)]
    pub warnings: Vec<Finding>,
}

impl JanitorReport {
    pub fn is_over_limit(&self) -> bool {
        self.dead.passing_instances > self.max_remove
    }

    /// Whether something dead stays until a person acts. What has changed or come back is not dead.
    pub fn needs_a_person(&self) -> bool {
        let waits = |why: &Skip| matches!(why, Skip::HeldByAgent | Skip::NeededByAgent);
        self.is_over_limit() || self.applied.changes.skipped.iter().any(|left| waits(&left.why))
    }
}
