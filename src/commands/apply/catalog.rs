//! Removes instances, checks and nodes, one node at a time.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::{
    Remover,
    agents::AgentView,
    api::{Api, folded, folded_scope},
    decide::{Decision, NodeRemoval, SinceSnapshot},
    node::LiveNode,
    report::{Skip, StepOutcome, WhyFailed},
    rights::Resource,
    transaction,
    transaction::Unit,
};
use crate::{
    base::error::Result,
    evidence::verdict::Evidence,
    rewrite::{
        agent_call::AgentHost,
        plan::{Action, Removable},
    },
};

/// The actions on one node, in any namespace.
#[derive(Default)]
struct NodeWork<'a> {
    partition: &'a str,
    name: &'a str,
    /// The actions for instances and checks.
    parts: Vec<&'a Action>,
    /// The actions for the node itself.
    whole: Vec<&'a Action>,
}

/// The reads of each row of an action that the node's listing doesn't show.
pub(super) fn unseen_rows(api: &Api<'_>, action: &Action, live: Option<&LiveNode>) -> Vec<Json> {
    let mut reads = Vec::new();
    match &action.target {
        Removable::Instance { node, id, sidecars, .. } => {
            for id in sidecars.iter().chain([id]) {
                if live.and_then(|live| live.service(&action.namespace, id)).is_none() {
                    let body = api.scoped(json!({"ID": id}), action);
                    reads.push(json!({"Service": {"Verb": "get", "Node": node, "Service": body}}));
                }
            }
        }
        Removable::Check { node, id }
            if live.and_then(|live| live.check(&action.namespace, id)).is_none() =>
        {
            let body = api.scoped(json!({"Node": node, "CheckID": id}), action);
            reads.push(json!({"Check": {"Verb": "get", "Check": body}}));
        }
        Removable::Node { node } if live.is_none() => {
            reads.push(
                json!({"Node": {"Verb": "get", "Node": api.in_partition(json!({"Node": node}), action)}}),
            );
        }
        _ => {}
    }
    reads
}

/// The positions of the actions that have a row which exists, and which the token may not read.
fn hidden_actions(api: &Api<'_>, actions: &[&Action], live: Option<&LiveNode>) -> Result<BTreeSet<usize>> {
    let mut positions = Vec::new();
    let mut reads = Vec::new();
    for (position, action) in actions.iter().enumerate() {
        for read in unseen_rows(api, action, live) {
            positions.push(position);
            reads.push(read);
        }
    }
    let missing = transaction::missing_rows(api, &reads)?;
    Ok((0..reads.len()).filter(|read| !missing.contains(read)).map(|read| positions[read]).collect())
}

fn forget(live: &mut LiveNode, action: &Action) {
    match &action.target {
        Removable::Instance { id, sidecars, .. } => {
            for id in sidecars.iter().chain([id]) {
                live.forget_service(&action.namespace, id);
            }
        }
        Removable::Check { id, .. } => live.forget_check(&action.namespace, id),
        _ => {}
    }
}

impl<'a> Remover<'a> {
    fn decide(&self, action: &Action, live: Option<&LiveNode>) -> Decision {
        match live {
            Some(live) => SinceSnapshot { api: &self.api, action, live, index: self.index }.decide(),
            None => Decision::Absent,
        }
    }

    /// A node takes with it whatever is on it, so the token must be able to read all of that.
    fn may_remove_unseen(&mut self, action: &Action, live: &LiveNode) -> Result<Option<WhyFailed>> {
        if !matches!(action.target, Removable::Node { .. }) {
            return Ok(None);
        }
        if live.is_filtered || !self.rights.may_read(&self.api, Resource::AllServices, action)? {
            return Ok(Some(WhyFailed::PartlyHidden));
        }
        Ok(self.rights.may_be_silently_filtered(&self.api)?.then_some(WhyFailed::NeedsManagement))
    }

    /// The operations to send, unless the action is settled without them.
    fn prepare(
        &mut self,
        action: &'a Action,
        live: &LiveNode,
        removal: NodeRemoval,
    ) -> Result<Option<Vec<Json>>> {
        if let Some(failure) = self.may_remove_unseen(action, live)? {
            self.settle(action, StepOutcome::Failed(failure));
            return Ok(None);
        }
        let agent = self.agents.on(&self.api, &live.node.name, live.has_agent_up())?;
        if agent == AgentView::Live && action.reason == Evidence::NotMember {
            self.settle(action, StepOutcome::Skipped(Skip::LiveMember));
            return Ok(None);
        }
        if agent != AgentView::HoldsNothing && !removal.calls.is_empty() {
            if self.is_objected_to(action)? {
                return Ok(None);
            }
            if let Some(unattended) = self.unattended.filter(|_| agent == AgentView::Live)
                && let Some(outcome) = self.remove_at_agent(action, live, &removal, unattended.agent_port)?
            {
                self.settle(action, outcome);
                return Ok(None);
            }
            let host = AgentHost {
                node: live.node.name.clone(),
                address: live.node.address.clone(),
                partition: action.partition.clone(),
            };
            self.report.changes.agent_calls.entry(host).or_default().extend(removal.calls);
            if agent == AgentView::Live {
                self.settle(action, StepOutcome::Skipped(Skip::HeldByAgent));
                return Ok(None);
            }
        }
        Ok(Some(removal.operations))
    }

    /// Settles the actions that leave nothing to send, and returns the others.
    fn removals(&mut self, actions: &[&'a Action], live: Option<&LiveNode>) -> Result<Vec<Unit<&'a Action>>> {
        let hidden = hidden_actions(&self.api, actions, live)?;
        let mut units = Vec::new();
        for (position, &action) in actions.iter().enumerate() {
            if hidden.contains(&position) {
                self.settle(action, StepOutcome::Failed(WhyFailed::Hidden));
                continue;
            }
            match (self.decide(action, live), live) {
                (Decision::Skip(why), _) => self.settle(action, StepOutcome::Skipped(why)),
                (Decision::Remove(removal), Some(live)) => {
                    if let Some(operations) = self.prepare(action, live, removal)? {
                        units.push(Unit { subject: action, operations });
                    }
                }
                _ => self.settle(action, StepOutcome::Gone),
            }
        }
        Ok(units)
    }

    fn send(&mut self, work: &NodeWork<'a>, units: &[Unit<&'a Action>]) -> Result<()> {
        let mut refused = Vec::new();
        for batch in transaction::batches(units, self.api.rate) {
            let mut cleared = Vec::new();
            for unit in batch {
                if !self.is_objected_to(unit.subject)? {
                    cleared.push(unit.clone());
                }
            }
            for (&action, refusal) in transaction::commit(&mut self.api, &cleared)? {
                match refusal {
                    None => self.settle(action, StepOutcome::Removed),
                    Some(why) => refused.push((action, why)),
                }
            }
        }
        if refused.is_empty() {
            return Ok(());
        }
        // An earlier attempt may have gone through without our hearing of it.
        let live = LiveNode::read(&self.api, work.partition, work.name)?;
        let actions: Vec<&Action> = refused.iter().map(|(action, _)| *action).collect();
        let hidden = hidden_actions(&self.api, &actions, live.as_ref())?;
        for (position, (action, why)) in refused.into_iter().enumerate() {
            let outcome = match self.decide(action, live.as_ref()) {
                Decision::Absent if !hidden.contains(&position) => StepOutcome::Gone,
                Decision::Skip(why) => StepOutcome::Skipped(why),
                Decision::Absent | Decision::Remove(_) => StepOutcome::refused(&why),
            };
            self.settle(action, outcome);
        }
        Ok(())
    }

    /// A dry run also takes what it would remove out of `live`, which it can't read again.
    fn remove(
        &mut self,
        work: &NodeWork<'a>,
        actions: &[&'a Action],
        live: &mut Option<LiveNode>,
    ) -> Result<()> {
        let units = self.removals(actions, live.as_ref())?;
        if let Some(live) = live.as_mut().filter(|_| self.api.dry_run) {
            for unit in &units {
                forget(live, unit.subject);
            }
        }
        self.send(work, &units)
    }

    fn work_on_node(&mut self, work: &NodeWork<'a>) -> Result<()> {
        let mut live = match LiveNode::read(&self.api, work.partition, work.name) {
            Ok(live) => live,
            Err(error) => return self.fail_for_name(error, &[&work.parts[..], &work.whole].concat()),
        };
        let left_before = self.report.left();
        self.remove(work, &work.parts, &mut live)?;
        if work.whole.is_empty() {
            return Ok(());
        }
        if self.report.left() > left_before {
            for action in &work.whole {
                self.settle(action, StepOutcome::Skipped(Skip::PartStays));
            }
            return Ok(());
        }
        if !work.parts.is_empty() && !self.api.dry_run {
            live = LiveNode::read(&self.api, work.partition, work.name)?;
        }
        self.remove(work, &work.whole, &mut live)
    }

    pub(super) fn remove_from_catalog(&mut self, actions: &[&'a Action]) -> Result<()> {
        let mut by_node = BTreeMap::<_, NodeWork<'a>>::new();
        for &action in actions {
            let Some(name) = action.target.catalog_node() else { continue };
            let work = by_node.entry((folded_scope(&action.partition), folded(name))).or_default();
            work.partition = &action.partition;
            work.name = name;
            match action.target {
                Removable::Node { .. } => work.whole.push(action),
                _ => work.parts.push(action),
            }
        }
        for work in by_node.values() {
            self.work_on_node(work)?;
        }
        Ok(())
    }
}
