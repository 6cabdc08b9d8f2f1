//! Removes things from a snapshot as deregistering them on a running server would.
//!
//! A first pass makes a [`Survey`]. The request and the evidence select from it, the cascade adds what
//! goes with the selection, and the resulting plan is carried out in a second pass.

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
    select::Selection,
    survey::Survey,
};
use super::{output::Destination, rewrite::Rewrite};
use crate::{
    archive::{meta::Meta, source::Source},
    error::{Error, Result},
};

/// With no destination, it is a dry run. `source` must be rereadable.
pub(crate) fn prune(source: &Source, request: &Request, destination: Option<&Destination>) -> Result<Pruned> {
    let (mut survey, scanned, clock) = Survey::take(source, request)?;
    let selection = Selection::new(&survey, request, &clock)?;

    let last = survey.origin.last_index(&scanned);
    let next = last
        .checked_add(1)
        .ok_or_else(|| Error::damaged("the snapshot's raft index is the highest there can be"))?;
    let plan = std::mem::take(&mut survey.plan);
    let (plan, removal) = Cascade::new(&survey, selection, plan, next).run();

    let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(last));
    // The time stays, so that ages count from the same moment if the result is pruned again.
    let meta = meta.moved_to(plan.index.unwrap_or(last), meta.time());
    let model = request.aim.model(&survey.origin)?;
    let mut report = Pruned::new(source, &survey, &scanned, &removal, &model, request);
    drop((survey, removal));

    let rewrite = Rewrite { source, first_pass: &scanned, plan: &plan, meta, target: model.target.release };
    let outcome = destination.map_or_else(|| rewrite.rehearse(), |destination| rewrite.write(destination))?;
    report.warnings.extend(outcome.warnings.into_iter().map(|finding| finding.message));
    report.after = Size::new(&outcome.load, outcome.file_bytes, &model);
    report.output = destination.map(Destination::name);
    report.dry_run = destination.is_none();
    Ok(report)
}
