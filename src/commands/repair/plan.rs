//! A repair as a plan, for a cluster that is running.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    base::{error::Result, finding::Code, hint::Setting, mend::Mend, text::Text},
    format::archive::source::Source,
    product::{
        any::AnyProduct,
        consul::repair::plan::{PlannedRepair, plan_repair},
        conventions::CommandName,
        mending::{Change, chosen_codes},
        request::RepairRequest,
    },
    rewrite::plan::OnlinePlan,
};

#[derive(Serialize)]
pub(crate) struct RepairPlanReport {
    pub file: Text,
    /// The plan's file, or `None` for a dry run.
    pub output: Option<Text>,
    pub changes: Vec<Change>,
    /// By code, what a plan could fix and was not asked to.
    pub left: BTreeMap<Code, u64>,
    /// By code, what was to be fixed, and only the repair of a file can.
    pub beyond_plan: BTreeMap<Code, u64>,
}

/// `source` must be rereadable. The caller writes the plan to `output`.
pub(crate) fn plan(
    source: &Source,
    request: &RepairRequest,
    output: Option<Text>,
) -> Result<(RepairPlanReport, OnlinePlan)> {
    let chosen = chosen_codes(request)?;
    let (_, pass) = AnyProduct::open_for(source, CommandName::Repair, &[Setting::Plan])?;
    let PlannedRepair { plan, changes, remaining } = plan_repair(source, pass, &chosen)?;
    let (mut left, mut beyond_plan) = (BTreeMap::new(), BTreeMap::new());
    for finding in remaining {
        // With --fix, the job is what that names.
        let was_asked = chosen.contains(&finding.code)
            && (request.fixes.is_empty() || request.fixes.contains(&finding.code));
        if was_asked {
            *beyond_plan.entry(finding.code).or_default() += 1;
        } else if finding.mend().is_some_and(Mend::is_in_api) {
            *left.entry(finding.code).or_default() += 1;
        }
    }
    Ok((RepairPlanReport { file: source.name(), output, changes, left, beyond_plan }, plan))
}
