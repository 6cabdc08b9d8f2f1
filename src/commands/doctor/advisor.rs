//! Turns the fix of a finding into the request that carries it out.

use std::collections::BTreeSet;

use super::Examination;
use crate::{
    base::{
        collector::Findings,
        finding::{Code, Finding, Remedy},
        fix::Fix,
    },
    commands::advice::{Advice, NextStep},
    product::{
        consul::state::origin::{Target, TargetSource},
        request::{PruneRequest, RepairRequest},
    },
};

pub(super) struct Advisor<'a> {
    examination: &'a Examination<'a>,
    for_the_dead: Option<Advice>,
    repairs: Repairs<'a>,
}

/// Says which repair cures a finding.
pub(super) struct Repairs<'a> {
    findings: &'a Findings,
    target: Target,
    /// The codes of the findings that a repair can mend, and of those that it must.
    mendable: BTreeSet<Code>,
    errors: BTreeSet<Code>,
}

impl<'a> Advisor<'a> {
    pub fn new(examination: &'a Examination<'a>) -> Self {
        let (findings, assessment) = (&examination.findings, examination.assessment());
        let (request, restores) =
            (PruneRequest::from(examination.request.clone()), examination.records_restore());
        let mut for_the_dead = assessment.prune_advice(&request, restores);
        if for_the_dead.is_none() && assessment.is_prunable(restores) {
            // The prune would refuse, and this says why.
            for_the_dead = Some(Advice::new(examination.source, NextStep::Stale(request)));
        }
        Self { examination, for_the_dead, repairs: Repairs::new(findings, examination.model.target) }
    }

    /// `None` if nothing that we can name would work on this file as it is.
    pub fn advise(&self, finding: &Finding) -> Option<Advice> {
        let action = match &finding.fix {
            Fix::None => return None,
            Fix::PruneDead => return self.for_the_dead.clone(),
            Fix::Mend(_) => self.repairs.action(finding.code)?,
            Fix::Server(step) => NextStep::Server(step.clone()),
            Fix::Leak(step) => NextStep::Leak(step.clone(), self.examination.request.clone()),
        };
        Some(Advice::new(self.examination.source, action))
    }
}

impl<'a> Repairs<'a> {
    pub fn new(findings: &'a Findings, target: Target) -> Self {
        let mendable = findings.listed.iter().filter(|finding| finding.mend().is_some());
        Self {
            findings,
            target,
            mendable: mendable.map(|finding| finding.code).collect(),
            errors: findings.errors().map(|finding| finding.code).collect(),
        }
    }

    /// A repair writes only a file that restores, so it must be allowed to mend every error too.
    pub fn action(&self, code: Code) -> Option<NextStep> {
        if !self.errors.is_subset(&self.mendable) {
            return None;
        }
        let (may_lose, target) = (&self.findings.may_lose, self.target);
        let request = RepairRequest {
            target: matches!(target.source, TargetSource::Given | TargetSource::Log)
                .then_some(target.release),
            allows_loss: may_lose.contains(&code) || !may_lose.is_disjoint(&self.errors),
            fixes: if code.remedy() == Remedy::CleanUp { vec![code] } else { Vec::new() },
            ..RepairRequest::default()
        };
        let is_mended = |other: &Code| {
            let is_chosen = *other == code || other.remedy() == Remedy::Repair;
            is_chosen && (request.allows_loss || !may_lose.contains(other))
        };
        let mends = self.mendable.iter().copied().filter(is_mended).collect();
        Some(NextStep::Repair { request, mends })
    }
}
