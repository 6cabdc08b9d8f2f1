//! Carries a plan out on a running cluster.
//!
//! Nothing goes on the plan's word alone. Each thing is read again, is left alone if it has been
//! written since the snapshot, and is then removed only if it is still as it was read. A thing is
//! called gone only on evidence that the token's rights could not have produced.

pub(crate) mod agents;
pub(crate) mod api;
mod at_agent;
mod catalog;
mod cluster;
mod decide;
pub(crate) mod executor;
mod imports;
mod keys;
mod leftovers;
mod node;
pub(crate) mod report;
pub(crate) mod restore;
mod rights;
pub(crate) mod sessions;
mod tokens;
mod transaction;

use std::collections::BTreeSet;

use self::{
    agents::Agents,
    api::Api,
    executor::{ApplyOptions, Executed, execute},
    imports::Imports,
    report::{Removed, Skip, StepOutcome, WhyFailed},
    rights::Rights,
};
use crate::{
    base::{
        error::{Error, Result},
        text::Text,
    },
    rewrite::plan::{Action, OnlinePlan},
    server::client::Client,
};

/// What a run does that nobody watches.
#[derive(Clone, Copy)]
pub(crate) struct Unattended<'a> {
    /// Is asked just before each removal, and may give a reason to leave the thing.
    pub objection: &'a dyn Fn(&Action) -> Result<Option<Skip>>,
    /// The run calls live agents itself. This is their port, if it is not that of its own agent.
    pub agent_port: Option<u16>,
}

struct Remover<'a> {
    unattended: Option<Unattended<'a>>,
    api: Api<'a>,
    rights: Rights,
    agents: Agents,
    /// The snapshot's raft index.
    index: u64,
    report: &'a mut Executed<Removed>,
    /// The owners of the instances that a live agent holds.
    held_owners: BTreeSet<&'a Text>,
    /// The owners of the instances that stay for another reason.
    kept_owners: BTreeSet<&'a Text>,
    /// The owners of the instances that their agents have let go of.
    released_owners: BTreeSet<&'a Text>,
    progress: &'a dyn Fn(u64),
}

impl<'a> Remover<'a> {
    fn settle(&mut self, action: &'a Action, outcome: StepOutcome) {
        match &outcome {
            StepOutcome::Skipped(Skip::HeldByAgent) => self.held_owners.extend(&action.owner),
            StepOutcome::Skipped(_) | StepOutcome::Failed(_) => self.kept_owners.extend(&action.owner),
            StepOutcome::Removed | StepOutcome::Gone => {}
        }
        self.report.add(action, outcome);
        (self.progress)(1);
    }

    /// Settles the action if there is an objection to it, and returns whether there was.
    fn is_objected_to(&mut self, action: &'a Action) -> Result<bool> {
        let Some(Unattended { objection, .. }) = self.unattended else { return Ok(false) };
        self.api.require_no_signal()?;
        let Some(why) = objection(action)? else { return Ok(false) };
        self.settle(action, StepOutcome::Skipped(why));
        Ok(true)
    }

    /// Fails the actions if the error is about their name alone. Any other error ends the run.
    fn fail_for_name(&mut self, error: Error, actions: &[&'a Action]) -> Result<()> {
        if !api::is_about_name(&error) {
            return Err(error);
        }
        for action in actions {
            self.settle(action, StepOutcome::Failed(WhyFailed::NameRefused));
        }
        Ok(())
    }

    /// Settles the actions that might reach another thing than the one meant, and returns the others.
    fn unambiguous(&mut self, plan: &'a OnlinePlan) -> Result<Vec<&'a Action>> {
        let imports = Imports::read(&self.api, plan)?;
        let mut actions = Vec::new();
        for action in &plan.actions {
            if !self.api.has_scope_of(action) {
                self.settle(action, StepOutcome::Failed(WhyFailed::NoSuchScope));
            } else if let Some(why) = imports.doubt_about(action) {
                self.settle(action, StepOutcome::Skipped(why));
            } else {
                actions.push(action);
            }
        }
        Ok(actions)
    }

    fn carry_out(&mut self, plan: &'a OnlinePlan) -> Result<()> {
        let actions = self.unambiguous(plan)?;
        // Keys come first, because whatever ends a session changes the keys that it had locked.
        self.remove_keys(&actions)?;
        self.remove_from_catalog(&actions)?;
        self.remove_sessions(&actions)?;
        self.remove_tokens(&actions)?;
        self.remove_leftovers(&actions)
    }
}

/// Carries a plan of removals out. `progress` is told how many more actions have been settled.
pub(crate) fn apply(
    plan: &OnlinePlan,
    client: &Client,
    options: &ApplyOptions,
    unattended: Option<Unattended<'_>>,
    progress: &dyn Fn(u64),
) -> Result<Executed<Removed>> {
    execute(&plan.cluster, client, options, |api, report| {
        let mut remover = Remover {
            unattended,
            api,
            rights: Rights::default(),
            agents: Agents::new(options.agent_calls_are_done),
            index: plan.index,
            report,
            held_owners: BTreeSet::new(),
            kept_owners: BTreeSet::new(),
            released_owners: BTreeSet::new(),
            progress,
        };
        remover.carry_out(plan)
    })
}
