//! What became of a plan's actions.

use std::{collections::BTreeMap, fmt};

use derive_more::Display;
use serde::Serialize;

use super::executor::Executed;
use crate::{
    product::removal::Thing,
    rewrite::{
        agent_call::{AgentCall, AgentHost},
        plan::{Action, Removable},
    },
};

pub(super) enum StepOutcome {
    /// The thing was removed. In a dry run, it would be.
    Removed,
    Gone,
    Skipped(Skip),
    Failed(WhyFailed),
}

#[derive(PartialEq, Eq, Display)]
pub(crate) enum Skip {
    #[display("it has changed since the snapshot")]
    Changed,
    #[display("it changed while the plan was being applied")]
    ChangedDuringRun,
    #[display("it has recovered since the snapshot")]
    Recovered,
    #[display("its agent is alive, although the list of members for this plan said otherwise")]
    LiveMember,
    #[display("its auth method exists again")]
    MethodIsBack,
    #[display("a pod of its name has started since the list was made")]
    PodRuns,
    #[display("it passes its checks, and too many such instances would go at once")]
    OverLimit,
    #[display("it is not empty")]
    NotEmpty,
    #[display("something on it stays")]
    PartStays,
    #[display("its pod's instance stays")]
    InstanceStays,
    #[display("it waits for a call to a live agent")]
    HeldByAgent,
    #[display("a live agent holds an instance of its pod, and needs it to deregister that")]
    NeededByAgent,
    #[display("it names no pod, so nothing shows that its owner is dead")]
    NoOwner,
    #[display(
        "one of that name is imported from peer {peer}, and this older plan doesn't say which it \
         means. Make the plan again"
    )]
    ImportedNamesake { peer: String },
    #[display(
        "this older plan may mean one imported from a peer, and the token may not read the imports. \
         Make the plan again"
    )]
    ImportsHidden,
}

/// Why a thing could not be removed or put back.
#[derive(Display)]
pub(crate) enum WhyFailed {
    #[display(
        "it is still there, but the token may not read all of it. That takes read on its node, its \
         service and its sidecar's service"
    )]
    Hidden,
    #[display(
        "the token may not read every service, so the node may hold more than it shows. That takes \
         service_prefix \"\" with read, in every namespace"
    )]
    PartlyHidden,
    #[display("the token may not read all of it, so it may still be there")]
    Unreadable,
    #[display("this cluster has no partitions or namespaces")]
    NoSuchScope,
    #[display("its name is not UTF-8, which the API can't express")]
    NotUtf8,
    #[display("Consul refuses its name in a URL, so only a prune of a snapshot removes it")]
    NameRefused,
    #[display(
        "before 1.11, Consul doesn't say if a rule hides a service on the node. Use a management token"
    )]
    NeedsManagement,
    #[display("it is held back, because its {_0} is not back")]
    LinkNotBack(String),
    #[display("it was a login token, and the API can make only ordinary ones")]
    LoginToken,
    /// The reason is in Consul's words.
    #[display("{_0}")]
    Refused(String),
}

impl StepOutcome {
    /// Makes an outcome from the reason for which a transaction refused an operation.
    pub fn refused(why: &str) -> Self {
        if why.contains("index is stale") {
            Self::Skipped(Skip::ChangedDuringRun)
        } else {
            Self::Failed(WhyFailed::Refused(why.into()))
        }
    }
}

/// What a plan of removals changed. The renderer adds the calls for agents to its JSON.
#[derive(Default, Serialize)]
pub(crate) struct Removed {
    /// What goes with these, such as checks and locks, is not counted.
    pub removed: BTreeMap<Thing, u64>,
    pub removed_names: Vec<String>,
    pub already_gone: u64,
    pub skipped: Vec<Left<Skip>>,
    /// The nodes whose agents the run tried to call itself, and could not.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unreached_agents: Vec<Left<String>>,
    #[serde(skip)]
    pub agent_calls: BTreeMap<AgentHost, Vec<AgentCall>>,
}

/// A thing that stays as it was, and the reason. In JSON the reason is its sentence.
#[derive(Serialize, Display)]
#[display("{what}: {why}")]
#[serde(bound = "Why: fmt::Display")]
pub(crate) struct Left<Why> {
    pub what: String,
    #[serde(serialize_with = "as_sentence")]
    pub why: Why,
}

fn as_sentence<S: serde::Serializer>(why: &impl fmt::Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(why)
}

impl Executed<Removed> {
    /// How many things stay.
    pub(super) fn left(&self) -> usize {
        self.changes.skipped.len() + self.failed.len()
    }

    fn add_removed(&mut self, action: &Action) {
        let thing = match &action.target {
            Removable::Instance { .. } => Thing::Instance,
            Removable::Check { .. } => Thing::Check,
            Removable::Node { .. } => Thing::Node,
            Removable::Session { .. } => Thing::Session,
            Removable::Key { .. } | Removable::KeysUnder { .. } => Thing::Key,
            Removable::Token { .. } => Thing::Token,
            Removable::Lock { .. } => Thing::Lock,
            Removable::BindingRule { .. } => Thing::OtherRecord,
            Removable::TokenLinks { .. } | Removable::RoleLinks { .. } => Thing::DeadLink,
        };
        *self.changes.removed.entry(thing).or_default() += 1;
        let mut name = action.describe();
        if let Removable::Instance { sidecars, .. } = &action.target
            && !sidecars.is_empty()
        {
            *self.changes.removed.entry(Thing::Sidecar).or_default() += sidecars.len() as u64;
            name += &format!(", with {}", sidecars.join(", "));
        }
        self.changes.removed_names.push(name);
    }

    pub(super) fn add(&mut self, action: &Action, outcome: StepOutcome) {
        match outcome {
            StepOutcome::Removed => self.add_removed(action),
            StepOutcome::Gone => self.changes.already_gone += 1,
            StepOutcome::Skipped(why) => self.changes.skipped.push(Left { what: action.describe(), why }),
            StepOutcome::Failed(why) => self.failed.push(Left { what: action.describe(), why }),
        }
    }
}
