//! Which registrations are dead, since when, and what removing them would free.

pub(crate) mod healthy_loss;
pub(crate) mod loads;
pub(crate) mod report;

use self::{loads::InstanceLoads, report::Staleness};
use super::{
    judge,
    judge::{
        Judgement,
        facts::{Facts, Listing},
        unsettled::Things,
    },
    rules::RestoreRules,
    select::{Finder, Reason, Selection},
    state::State,
};
use crate::{
    base::error::Result,
    commands::advice::{Advice, NextStep, Removals},
    evidence::{inventory::Covers, verdict::Evidence},
    format::{
        archive::source::Source,
        scan::pass::{Pass, Scanned},
    },
    memory::model::Model,
    product::request::{DoctorRequest, PruneRequest},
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
    pub fn prune_advice(&self, request: &PruneRequest, restores: bool) -> Option<Advice> {
        let removes = self.removals();
        let has_work = removes != Removals::default() || !request.names.is_empty();
        if !has_work
            || !self.is_prunable(restores)
            || self.judgement.obstacle(request.allows_outage).is_some()
        {
            return None;
        }
        Some(Advice::new(self.source, NextStep::Prune { request: request.clone(), removes }))
    }

    /// The prune that also removes what is merely unlisted, if there is any.
    fn unlisted_advice(&self, request: &PruneRequest, restores: bool) -> Option<Advice> {
        if self.judgement.unlisted == Things::default() || !self.is_prunable(restores) {
            return None;
        }
        let mut request = request.clone();
        request.evidence.inventories.covers = Covers::Namespaces;
        Some(Advice::new(self.source, NextStep::PruneUnlisted(request)))
    }
}

/// Lets the nodes and instances that are named count as dead.
fn rule_on_names(judgement: &mut Judgement, named: &Selection, state: &State) {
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

/// The verdicts that a prune with the same request would act on.
pub(crate) fn stale(
    source: &Source,
    pass: Pass,
    request: &PruneRequest,
    listing: Listing,
) -> Result<Staleness> {
    let inventories = request.evidence.inventories.read()?;
    let mut facts = Facts::new(&request.evidence, &inventories, listing);
    let mut finder = Finder::new(&request.names, &pass);
    let mut rules = RestoreRules::for_target(request.model.choice.target);
    let mut loads = InstanceLoads::default();
    let (state, mut scanned) = State::read(pass, &mut (&mut facts, &mut finder, &mut rules, &mut loads))?;
    scanned.integrity.faults.extend(state.unreadable.iter().cloned());

    let model = request.model.choice.model(&state.origin)?;
    let restores = rules.finish(&state, model.target.release).errors().next().is_none();
    let mut judgement = judge::judge(&state, &mut facts, source, &scanned)?;
    rule_on_names(&mut judgement, &Selection::by_name(finder, &state, &scanned)?, &state);
    let assessment = Assessment {
        source,
        scanned: &scanned,
        state: &state,
        facts: &facts,
        judgement: &judgement,
        model: &model,
    };
    let mut report = assessment.report(&loads);
    report.unlisted_advice = assessment.unlisted_advice(request, restores);
    report.advice = if restores && !scanned.integrity.is_damaged() {
        assessment.prune_advice(request, restores)
    } else {
        let request = DoctorRequest { evidence: request.evidence.clone(), model: request.model.clone() };
        Some(Advice::new(source, NextStep::Doctor(request)))
    };
    Ok(report)
}
