//! Removes things from a snapshot as deregistering them on a running server would.
//!
//! A first pass fills the state. The names and the evidence select operations on it, their cascades
//! give a patch, which the command carries out in a second pass.

mod plan;
pub(crate) mod report;
pub(crate) mod warning;

use super::{
    judge,
    judge::facts::Facts,
    log::needs::Needs,
    ops,
    ops::cascade::Cascade,
    select::{Finder, Selection, sparing::NeededRecords},
    stale::Assessment,
    state::State,
};
use crate::{
    base::error::{Error, Result},
    format::{
        archive::{meta::Meta, source::Source},
        scan::pass::Pass,
    },
    product::{
        consul::rules::quorum::known_servers,
        removal::{Pruned, Removal, RemovalRequest},
    },
    rewrite::patch::Revision,
};

pub(super) fn remove(source: &Source, pass: Pass, request: &RemovalRequest<'_>) -> Result<Removal> {
    let criteria = request.criteria;
    let mut facts = Facts::new(&criteria.evidence, request.inventories, request.listing);
    let mut finder = Finder::new(&criteria.names, &pass);
    let mut needed = request.later.map(Needs::of).transpose()?.map(NeededRecords::new);
    let (state, scanned) = State::read(pass, &mut (&mut facts, &mut finder, ops::PARTS, &mut needed))?;
    scanned.require_prunable(source)?;
    if let Some(location) = state.catalog.compound {
        return Err(Error::invalid("this Register record holds several things, which no server writes")
            .at(location)
            .hint("Restore the file on a scratch server, save it again, and prune that."));
    }
    let judgement = judge::judge(&state, &mut facts, source, &scanned)?;
    if let Some(obstacle) = judgement.obstacles(criteria.allows_outage).into_iter().next() {
        return Err(obstacle.after("nothing was written: "));
    }

    let mut selection = Selection::by_name(finder, &state, &scanned)?;
    selection.add_dead(&state.catalog, &facts, &judgement);
    let needed_later = needed.as_ref().map_or(0, |needed| selection.spare(needed, &state, &facts));
    let operations = selection.operations(&facts, &judgement).map(|selected| selected.operation);
    let last_index = state.origin.last_index(&scanned);
    let mut cascade = Cascade::new(&state, last_index);
    // A later registration would take a freed address, in place of the one that its clients were told.
    cascade.keeps_virtual_ips = needed.is_some_and(|needed| needed.needs.has_commands);
    let (patch, effects) = cascade.carry_out(operations);

    let model = criteria.model.choice.model(&state.origin)?;
    let assessment = Assessment {
        source,
        scanned: &scanned,
        state: &state,
        facts: &facts,
        judgement: &judgement,
        model: &model,
    };
    let plan = request.is_plan.then(|| plan::make(&assessment, &selection)).transpose()?;
    let warnings = warning::gather(&assessment, &selection, &effects, request.is_plan);
    let report = Pruned { warnings, needed_later, ..report::account(&assessment, &selection, &effects) };
    let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(last_index));
    // The time stays, so that ages count from the same moment if the result is pruned again.
    let revision =
        Revision { patch, meta: Some(meta.moved_to(last_index, meta.time())), target: Some(model.target) };
    let servers = if request.is_plan { known_servers(&state.catalog) } else { Vec::new() };
    Ok(Removal { scanned, revision, report, plan, servers, weight: Some((state.footprint.total(), model)) })
}
