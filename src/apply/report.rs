//! What became of a plan's actions.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::edit::{plan::Removable, prune::report::Thing};

pub(super) enum Outcome {
    /// In a dry run, it would be.
    Removed,
    Gone,
    Skipped(String),
    Failed(String),
}

impl Outcome {
    /// From the reason for which a transaction refused an operation.
    pub fn refused(why: &str) -> Self {
        match why.contains("index is stale") {
            true => Self::Skipped("it changed while the plan was being applied".into()),
            false => Self::Failed(why.into()),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Applied {
    pub address: String,
    pub dry_run: bool,
    /// What goes with these, such as checks and locks, is not counted.
    pub removed: BTreeMap<Thing, u64>,
    pub already_gone: u64,
    pub skipped: Vec<Left>,
    pub failed: Vec<Left>,
    /// By host, the commands that keep its agent from registering the removed things again.
    pub agent_calls: BTreeMap<String, Vec<String>>,
    /// Why the run ended early.
    pub error: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Left {
    pub what: String,
    pub why: String,
}

impl Applied {
    pub(super) fn new(address: String, dry_run: bool) -> Self {
        let (removed, skipped, failed, agent_calls) = Default::default();
        Self { address, dry_run, removed, already_gone: 0, skipped, failed, agent_calls, error: None }
    }

    pub(super) fn add(&mut self, target: &Removable, outcome: Outcome) {
        let thing = match target {
            Removable::Instance { .. } => Thing::Instance,
            Removable::Check { .. } => Thing::Check,
            Removable::Node { .. } => Thing::Node,
            Removable::Session { .. } => Thing::Session,
            Removable::Key { .. } | Removable::KeysUnder { .. } => Thing::Key,
            Removable::Token { .. } => Thing::Token,
        };
        match (outcome, target) {
            (Outcome::Removed, Removable::Instance { sidecars, .. }) if !sidecars.is_empty() => {
                *self.removed.entry(thing).or_default() += 1;
                *self.removed.entry(Thing::Sidecar).or_default() += sidecars.len() as u64;
            }
            (Outcome::Removed, _) => *self.removed.entry(thing).or_default() += 1,
            (Outcome::Gone, _) => self.already_gone += 1,
            (Outcome::Skipped(why), _) => self.skipped.push(Left { what: target.describe(), why }),
            (Outcome::Failed(why), _) => self.failed.push(Left { what: target.describe(), why }),
        }
    }

    pub(super) fn add_agent_calls(&mut self, host: String, calls: Vec<String>) {
        if !calls.is_empty() {
            self.agent_calls.entry(host).or_default().extend(calls);
        }
    }
}
