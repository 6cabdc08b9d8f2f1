//! What became of a plan's actions.

use std::collections::BTreeMap;

use serde::Serialize;

use super::agents::{AgentCall, AgentHost};
use crate::{
    base::error::Error,
    product::removal::Thing,
    rewrite::plan::{Action, Removable},
};

pub(super) enum StepOutcome {
    /// In a dry run, it would be.
    Removed,
    Gone,
    Skipped(Skip),
    Failed(WhyFailed),
}

/// Why a thing was rightly left alone.
#[derive(PartialEq, Eq)]
pub(crate) enum Skip {
    Changed,
    ChangedDuringRun,
    Recovered,
    /// The plan took its node for one that had left, and the agent is in the gossip pool.
    LiveMember,
    NotEmpty,
    /// An instance or check of this node stays.
    PartStays,
    /// An instance of this token's pod stays.
    InstanceStays,
    /// It waits for one of the calls for agents.
    HeldByAgent,
    /// A live agent holds an instance of this token's pod, which the plan doesn't remove.
    NeededByAgent,
    /// The token names no pod that an inventory could have shown.
    NoOwner,
    /// The plan doesn't say whether it means the local thing or this peer's.
    ImportedNamesake {
        peer: String,
    },
    /// The token may not read the imports, which might hold a namesake.
    ImportsHidden,
}

/// Why a thing could not be removed.
pub(crate) enum WhyFailed {
    /// It, or a sidecar of it, exists, and the token may not read that.
    Hidden,
    /// The token may not read all that would go with this node.
    PartlyHidden,
    /// The token may not read where it would be, so it may or may not exist.
    Unreadable,
    /// The plan names a partition or namespace, and the cluster has none.
    NoSuchScope,
    NotUtf8,
    /// Consul refuses its name, or its node's, in a URL.
    NameRefused,
    /// Before 1.11, Consul doesn't say if it hides something on a node.
    NeedsManagement,
    /// This policy or role of its own was not put back.
    LinkNotBack(String),
    LoginToken,
    /// In Consul's words.
    Refused(String),
}

impl StepOutcome {
    /// From the reason for which a transaction refused an operation.
    pub fn refused(why: &str) -> Self {
        if why.contains("index is stale") {
            Self::Skipped(Skip::ChangedDuringRun)
        } else {
            Self::Failed(WhyFailed::Refused(why.into()))
        }
    }
}

/// The renderer adds the skipped fields to its JSON, in words.
#[derive(Serialize)]
pub(crate) struct Applied {
    pub address: String,
    pub dry_run: bool,
    /// What goes with these, such as checks and locks, is not counted.
    pub removed: BTreeMap<Thing, u64>,
    pub removed_names: Vec<String>,
    pub already_gone: u64,
    #[serde(skip)]
    pub skipped: Vec<Left<Skip>>,
    #[serde(skip)]
    pub failed: Vec<Left<WhyFailed>>,
    #[serde(skip)]
    pub agent_calls: BTreeMap<AgentHost, Vec<AgentCall>>,
    /// Why the run ended early.
    #[serde(skip)]
    pub error: Option<Error>,
}

#[derive(Serialize)]
pub(crate) struct Left<Why> {
    pub what: String,
    pub why: Why,
}

impl Applied {
    pub(super) fn new(address: String, dry_run: bool) -> Self {
        Self {
            address,
            dry_run,
            removed: BTreeMap::new(),
            removed_names: Vec::new(),
            already_gone: 0,
            skipped: Vec::new(),
            failed: Vec::new(),
            agent_calls: BTreeMap::new(),
            error: None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some() || !self.failed.is_empty()
    }

    /// How many things stay.
    pub(super) fn left(&self) -> usize {
        self.skipped.len() + self.failed.len()
    }

    fn add_removed(&mut self, action: &Action) {
        let thing = match &action.target {
            Removable::Instance { .. } => Thing::Instance,
            Removable::Check { .. } => Thing::Check,
            Removable::Node { .. } => Thing::Node,
            Removable::Session { .. } => Thing::Session,
            Removable::Key { .. } | Removable::KeysUnder { .. } => Thing::Key,
            Removable::Token { .. } => Thing::Token,
        };
        *self.removed.entry(thing).or_default() += 1;
        let mut name = action.describe();
        if let Removable::Instance { sidecars, .. } = &action.target
            && !sidecars.is_empty()
        {
            *self.removed.entry(Thing::Sidecar).or_default() += sidecars.len() as u64;
            name += &format!(", with {}", sidecars.join(", "));
        }
        self.removed_names.push(name);
    }

    pub(super) fn add(&mut self, action: &Action, outcome: StepOutcome) {
        match outcome {
            StepOutcome::Removed => self.add_removed(action),
            StepOutcome::Gone => self.already_gone += 1,
            StepOutcome::Skipped(why) => self.skipped.push(Left { what: action.describe(), why }),
            StepOutcome::Failed(why) => self.failed.push(Left { what: action.describe(), why }),
        }
    }
}
