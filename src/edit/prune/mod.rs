//! Removes things from a snapshot as deregistering them on a running server would.
//!
//! A first pass makes a [`Survey`]. The request and the evidence select from it, the cascade adds what
//! goes with the selection, and the resulting plan is carried out in a second pass.

mod actions;
mod cascade;
mod index_rows;
pub(crate) mod report;
pub(crate) mod request;
mod select;
mod survey;

use self::{
    cascade::Cascade,
    report::{Pruned, Size},
    request::Request,
    select::{Reason, Selection},
    survey::Survey,
};
use super::{output::Destination, plan::OnlinePlan, rewrite::Rewrite};
use crate::{
    analysis::stale::{
        self,
        evidence::Evidence,
        report::{Case, Staleness},
    },
    archive::{meta::Meta, source::Source},
    consul::entry::Entry,
    error::{Error, Result},
    patch::Patch,
    scan::pass::Pass,
    units::shell_path,
};

#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    DryRun,
    Snapshot(&'a Destination),
    /// For `apply`. The caller writes it there.
    Plan(&'a Destination),
}

/// Adds to a plan the removal of the records that `is_listed` picks from its result, with all that a
/// server would remove with them at `index`.
pub(super) fn remove(
    rewrite: &Rewrite<'_>,
    index: u64,
    is_listed: impl Fn(&Entry<'_>) -> bool + Sync,
) -> Result<Patch> {
    let request = Request::default();
    let mut survey = Survey::new(&request);
    rewrite.preview(|entry| survey.visit(entry, &request, is_listed(entry)))?;
    survey.tombstones.sort_unstable();
    let selection = Selection::by_name(&survey, &request)?;
    let plan = std::mem::take(&mut survey.plan);
    Ok(Cascade::new(&survey, selection, plan, index).run().0)
}

/// The verdicts that [`prune`] would act on.
pub(crate) fn stale(source: &Source, pass: Pass, request: &Request) -> Result<Staleness> {
    let (mut survey, scanned) = Survey::take(pass, request)?;
    let mut judgement = stale::judge(&mut survey.catalog, &mut survey.facts, source, &scanned)?;
    let selection = Selection::new(&survey, request, &judgement)?;
    for (id, _) in selection.nodes.iter().filter(|(_, reason)| **reason == Some(Reason::NAMED)) {
        judgement.nodes[id] = Evidence::Named.into();
    }
    for (id, ..) in survey.catalog.present_instances() {
        if !judgement.instances[id].is_dead()
            && selection.instances[id].or(selection.nodes[survey.catalog.node_of(id)]).is_some()
        {
            judgement.instances[id] = Evidence::Named.into();
        }
    }
    let faults = scanned.integrity.damage().map(ToString::to_string);
    let warnings = source
        .notes
        .iter()
        .cloned()
        .chain(faults)
        .chain(survey.origin.warnings(&scanned).map(|finding| finding.message))
        .collect();
    let model = &request.model_choice.model(&survey.origin)?;
    let case = Case {
        catalog: &survey.catalog,
        facts: &survey.facts,
        footprint: &survey.footprint,
        judgement: &judgement,
        model,
    };
    Ok(case.report(source.name(), scanned.integrity.is_damaged(), warnings))
}

/// `source` must be rereadable.
pub(crate) fn prune(
    source: &Source,
    request: &Request,
    goal: Goal<'_>,
) -> Result<(Pruned, Option<OnlinePlan>)> {
    let (mut survey, scanned) = Survey::take(Pass::open_consul(source)?, request)?;
    scanned.require_intact().map_err(|error| {
        error.hint(format!(
            "A damaged snapshot is never pruned. `snaptool doctor {}` says what can be saved.",
            shell_path(&source.named)
        ))
    })?;
    if let Some(location) = survey.catalog.compound {
        return Err(Error::invalid("this Register record holds several things, which no server writes")
            .at(location)
            .hint("Restore the file on a scratch server, save it again, and prune that."));
    }
    let mut judgement = stale::judge(&mut survey.catalog, &mut survey.facts, source, &scanned)?;
    if let Some(obstacle) =
        judgement.outage.take().filter(|_| !request.allows_outage).or(judgement.undatable.take())
    {
        return Err(obstacle.after("nothing was written: "));
    }
    let selection = Selection::new(&survey, request, &judgement)?;
    let last = survey.origin.last_index(&scanned);
    let next = last
        .checked_add(1)
        .ok_or_else(|| Error::damaged("the snapshot's raft index is the highest there can be"))?;
    let online = matches!(goal, Goal::Plan(_))
        .then(|| actions::plan(&survey, &scanned, &selection, &judgement))
        .transpose()?;
    let plan = std::mem::take(&mut survey.plan);
    let (plan, removal) = Cascade::new(&survey, selection, plan, next).run();

    let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(last));
    // The time stays, so that ages count from the same moment if the result is pruned again.
    let meta = meta.moved_to(plan.index.unwrap_or(last), meta.time());
    let model = request.model_choice.model(&survey.origin)?;
    let mut report = Pruned::new(source, &survey, &scanned, &removal, &judgement, &model, online.is_some());
    drop((survey, removal, judgement));

    let rewrite = Rewrite { source, first_pass: &scanned, plan: &plan, meta, target: model.target.release };
    let outcome = match goal {
        Goal::DryRun => rewrite.rehearse()?,
        Goal::Snapshot(destination) => rewrite.write(destination)?,
        // A running cluster doesn't restore anything, so faults that would stop a restore don't matter.
        Goal::Plan(_) => rewrite.weigh()?,
    };
    report.warnings.extend(outcome.warnings.into_iter().map(|finding| finding.message));
    report.after = Size::new(&outcome.load, outcome.file_bytes, &model);
    if let Goal::Snapshot(destination) | Goal::Plan(destination) = goal {
        (report.output, report.dry_run) = (Some(destination.name()), false);
    }
    Ok((report, online))
}
