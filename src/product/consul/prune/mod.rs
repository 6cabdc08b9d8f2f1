//! Removes things from a snapshot as deregistering them on a running server would.
//!
//! A first pass fills the state. The names and the evidence select operations on it, their cascades
//! give a patch, and a second pass carries that out.

mod plan;
pub(crate) mod report;
pub(crate) mod warning;

use self::{
    report::{Pruned, Size},
    warning::PruneWarning,
};
use super::{
    judge,
    judge::facts::{Facts, Listing},
    ops,
    select::{Finder, Selection},
    stale::Assessment,
    state::State,
};
use crate::{
    base::{
        error::{Error, Result},
        hint::EditHint,
    },
    commands::notes::FileNote,
    format::{
        archive::{meta::Meta, source::Source},
        scan::pass::{Pass, Scanned},
    },
    memory::model::Model,
    product::request::PruneRequest,
    rewrite::{
        copy::{Rewrite, Standard},
        destination::Destination,
        patch::Patch,
        plan::OnlinePlan,
    },
};

#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    DryRun,
    Snapshot(&'a Destination),
    /// For a running cluster. The caller writes it there.
    Plan(&'a Destination),
}

/// What the first pass has led to. The state that it filled is no longer needed.
struct Prepared {
    scanned: Scanned,
    patch: Patch,
    meta: Meta,
    model: Model,
    standard: Standard,
    report: Pruned,
    plan: Option<OnlinePlan>,
}

fn require_prunable(source: &Source, state: &State, scanned: &Scanned) -> Result<()> {
    if let Err(error) = scanned.require_intact() {
        return Err(error
            .hint("A damaged snapshot is never pruned.")
            .suggest(EditHint::Diagnose(source.named.clone())));
    }
    if let Some(location) = state.catalog.compound {
        return Err(Error::invalid("this Register record holds several things, which no server writes")
            .at(location)
            .hint("Restore the file on a scratch server, save it again, and prune that."));
    }
    Ok(())
}

fn prepare(source: &Source, request: &PruneRequest, goal: Goal<'_>, listing: Listing) -> Result<Prepared> {
    let inventories = request.evidence.inventories.read()?;
    let pass = Pass::open_consul(source)?;
    let mut facts = Facts::new(&request.evidence, &inventories, listing);
    let mut finder = Finder::new(&request.names, &pass);
    let (state, scanned) = State::read(pass, &mut (&mut facts, &mut finder, ops::PARTS))?;
    require_prunable(source, &state, &scanned)?;

    let judgement = judge::judge(&state, &mut facts, source, &scanned)?;
    if let Some(obstacle) = judgement.obstacle(request.allows_outage) {
        return Err(obstacle.to_error().after("nothing was written: "));
    }
    let mut selection = Selection::by_name(finder, &state, &scanned)?;
    selection.add_dead(&state.catalog, &facts, &judgement);
    let operations = selection.operations(&facts, &judgement).map(|selected| selected.operation);
    let last_index = state.origin.last_index(&scanned);
    let (patch, effects) = ops::carry_out(&state, operations, last_index);

    let model = request.model.choice.model(&state.origin)?;
    let assessment = Assessment {
        source,
        scanned: &scanned,
        state: &state,
        facts: &facts,
        judgement: &judgement,
        model: &model,
    };
    let plan = match goal {
        Goal::Plan(_) => Some(plan::make(&assessment, &selection)?),
        Goal::DryRun | Goal::Snapshot(_) => None,
    };
    let report = Pruned::new(&assessment, &selection, &effects, plan.is_some());
    let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(last_index));
    // The time stays, so that ages count from the same moment if the result is pruned again.
    let meta = meta.moved_to(last_index, meta.time());
    let standard = Standard::for_consul(model.target, request.allows_loss);
    Ok(Prepared { scanned, patch, meta, model, standard, report, plan })
}

/// `source` must be rereadable.
pub(crate) fn prune(
    source: &Source,
    request: &PruneRequest,
    goal: Goal<'_>,
    listing: Listing,
) -> Result<(Pruned, Option<OnlinePlan>)> {
    let Prepared { scanned, patch, meta, model, standard, mut report, plan } =
        prepare(source, request, goal, listing)?;
    let rewrite = Rewrite { source, first_pass: &scanned, patch: &patch, meta, standard };
    let outcome = match goal {
        Goal::DryRun => rewrite.rehearse()?,
        Goal::Snapshot(destination) => rewrite.write(destination)?,
        // A running cluster doesn't restore anything, so faults that would stop a restore don't matter.
        Goal::Plan(_) => rewrite.weigh()?,
    };
    report.after = Size::new(&outcome.load, outcome.file_bytes, &model);
    for finding in outcome.warnings {
        report.warnings.push(PruneWarning::File(FileNote::Finding(finding)));
    }
    if let Goal::Snapshot(destination) | Goal::Plan(destination) = goal {
        report.output = Some(destination.name());
        report.dry_run = false;
    }
    Ok((report, plan))
}
