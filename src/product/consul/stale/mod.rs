//! Which registrations are dead, since when, and what removing them would free.

pub(crate) mod healthy_loss;
pub(crate) mod loads;
pub(crate) mod rows;

use self::loads::InstanceLoads;
use super::{
    judge::{Judgement, facts::Facts},
    select::Selection,
    state::State,
};
use crate::{
    base::steps::Removals,
    evidence::{inventory::Covers, verdict::Evidence},
    format::{archive::source::Source, scan::pass::Scanned},
    memory::model::Model,
    product::{
        advice::{Advice, NextStep},
        questions::Answers,
        removal::Reason,
        request::Criteria,
        staleness::{Staleness, Things},
    },
};

/// A state, and what has been made of it.
pub(crate) struct Assessment<'a> {
    pub source: &'a Source,
    pub scanned: &'a Scanned,
    pub state: &'a State,
    pub facts: &'a Facts<'a>,
    pub judgement: &'a Judgement,
    pub model: &'a Model,
}

impl Assessment<'_> {
    fn removals(&self) -> Removals {
        let mut removals = Removals {
            nodes: self.judgement.nodes.iter().filter(|(_, ruling)| ruling.is_dead()).count() as u64,
            tokens: self.judgement.dead_tokens(),
            ..Removals::default()
        };
        for (id, instance, _) in self.state.catalog.present_instances() {
            if !self.judgement.instances[id].is_dead() {
                continue;
            }
            if instance.is_sidecar {
                removals.sidecars += 1;
            } else {
                removals.instances += 1;
                removals.on_live_agents += u64::from(self.state.catalog.is_on_live_agent(id));
            }
        }
        removals
    }

    /// Whether a prune takes the file. `restores` says that no rule has found an error in it.
    pub fn is_prunable(&self, restores: bool) -> bool {
        restores && !self.scanned.integrity.is_damaged() && self.state.catalog.compound.is_none()
    }

    /// The prune that removes exactly what is dead here. `None` if there is nothing to remove, or if
    /// the prune would refuse.
    pub fn prune_advice(&self, request: &Criteria, restores: bool) -> Option<Advice> {
        let removes = self.removals();
        let has_work = removes != Removals::default() || !request.names.is_empty();
        if !has_work
            || !self.is_prunable(restores)
            || !self.judgement.obstacles(request.allows_outage).is_empty()
        {
            return None;
        }
        Some(Advice::new(self.source, NextStep::Prune { request: request.clone(), removes }))
    }

    /// Adds the verdicts to the answers, which have the findings already. `loads` asks for a report.
    pub fn answer(&self, criteria: &Criteria, loads: Option<&InstanceLoads>, answers: &mut Answers) {
        let restores = answers.records_restore();
        answers.for_the_dead = self.prune_advice(criteria, restores);
        if let Some(loads) = loads {
            answers.staleness = Some(Staleness {
                advice: answers.for_the_dead.clone(),
                unlisted_advice: self.unlisted_advice(criteria, restores),
                ..self.report(loads, criteria.allows_outage)
            });
        }
        if answers.for_the_dead.is_none() && self.is_prunable(restores) {
            // The prune would refuse, and this says why.
            answers.for_the_dead = Some(Advice::new(self.source, NextStep::Stale(criteria.clone())));
        }
        answers.evidence_warnings.clone_from(&self.judgement.warnings);
    }

    /// The prune that also removes what is merely unlisted, if there is any.
    fn unlisted_advice(&self, request: &Criteria, restores: bool) -> Option<Advice> {
        if self.judgement.unlisted == Things::default() || !self.is_prunable(restores) {
            return None;
        }
        let mut request = request.clone();
        request.evidence.inventories.covers = Covers::Namespaces;
        Some(Advice::new(self.source, NextStep::PruneUnlisted(request)))
    }
}

/// Lets the nodes and instances that are named count as dead.
pub(crate) fn rule_on_names(judgement: &mut Judgement, named: &Selection, state: &State) {
    for (id, _) in named.nodes.iter().filter(|(_, reason)| **reason == Some(Reason::NAMED)) {
        judgement.nodes[id] = Evidence::Named.into();
    }
    for (id, ..) in state.catalog.present_instances() {
        let is_named = named.instances[id].is_some() || named.nodes[state.catalog.node_of(id)].is_some();
        if is_named && !judgement.instances[id].is_dead() {
            judgement.instances[id] = Evidence::Named.into();
        }
    }
}
