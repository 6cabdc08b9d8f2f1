//! Turns the fix of a finding into the request that carries it out.

use std::collections::BTreeSet;

use crate::{
    base::{
        finding::{Code, Finding, Remedy},
        fix::Fix,
        hint::Setting,
        release::TargetSource,
        user_file::is_running_cluster,
    },
    format::archive::source::Source,
    product::{
        advice::{Advice, NextStep},
        any::AnyProduct,
        conventions::CommandName,
        questions::Answers,
        request::{Criteria, RepairRequest},
    },
};

/// Turns the fix of a finding into the step that carries it out.
pub(crate) struct Advisor<'a> {
    product: AnyProduct,
    source: &'a Source,
    criteria: &'a Criteria,
    answers: &'a Answers,
    /// The codes of the findings that a repair can mend, and of those that it must.
    mendable: BTreeSet<Code>,
    errors: BTreeSet<Code>,
}

impl<'a> Advisor<'a> {
    pub fn new(
        product: AnyProduct,
        source: &'a Source,
        criteria: &'a Criteria,
        answers: &'a Answers,
    ) -> Self {
        let mendable = answers.findings.listed.iter().filter(|finding| finding.mend().is_some());
        let errors = answers
            .findings
            .errors()
            .map(|finding| finding.code)
            .filter(|&code| !code.is_about_limits())
            .collect();
        Self {
            product,
            source,
            criteria,
            answers,
            mendable: mendable.map(|finding| finding.code).collect(),
            errors,
        }
    }

    /// The advice for a finding, or `None` if nothing that we can name would work on this file as it is.
    pub fn advise(&self, finding: &Finding) -> Option<Advice> {
        let step = match &finding.fix {
            Fix::PruneDead => return self.answers.for_the_dead.clone(),
            Fix::Mend(mend) if mend.is_in_api() && self.takes_plans() => NextStep::PlanRepair(finding.code),
            Fix::Mend(_) => self.repair(finding.code)?,
            other => plain_step(other, self.criteria)?,
        };
        Some(Advice::new(self.source, step))
    }

    fn takes_plans(&self) -> bool {
        is_running_cluster(&self.source.named)
            && self.product.conventions().admit(CommandName::Repair, &[Setting::Plan]).is_ok()
    }

    /// A repair writes only a file that restores, so it must be allowed to mend every error too.
    fn repair(&self, code: Code) -> Option<NextStep> {
        self.product.conventions().admit(CommandName::Repair, &[]).ok()?;
        let (may_lose, target) = (&self.answers.findings.may_lose, self.answers.target?);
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
        self.errors.is_subset(&self.mendable).then_some(NextStep::Repair { request, mends })
    }
}

/// The step of a fix that depends on nothing else in the file.
pub(crate) fn plain_step(fix: &Fix, criteria: &Criteria) -> Option<NextStep> {
    match fix {
        Fix::Run(steps) => Some(NextStep::Run((**steps).clone())),
        Fix::FollowUp(step) => Some(NextStep::FollowUp(step.clone(), criteria.clone())),
        Fix::None | Fix::Hint(_) | Fix::Mend(_) | Fix::PruneDead => None,
    }
}
