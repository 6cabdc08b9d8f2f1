//! Which nodes, instances and tokens should have been deregistered, and on what evidence.
//!
//! `prune` removes what this finds dead, and `stale` reports it.

mod criteria;
pub(crate) mod cutoff;
pub(crate) mod evidence;
pub(crate) mod facts;
mod guards;
mod history;
mod judge;
pub(crate) mod nomad;
pub(crate) mod report;

pub(crate) use self::criteria::Criteria;
use self::{cutoff::Cutoff, evidence::Ruling, facts::Facts, history::History, judge::Judge};
use super::clock::{Clock, Point, Witness};
use crate::{
    archive::source::Source,
    consul::{
        name_table::{Column, Id},
        state::catalog::{Catalog, Instance, Node},
    },
    error::{Error, Result},
    scan::pass::Scanned,
};

pub(crate) struct Judgement {
    pub nodes: Column<Node, Ruling>,
    pub instances: Column<Instance, Ruling>,
    /// In the order of [`Facts::tokens`].
    pub tokens: Vec<Ruling>,
    /// The nodes with no agent that lose their last instance, whether or not they go.
    pub emptied_nodes: Vec<Id<Node>>,
    pub cutoff: Option<Cutoff>,
    pub clock: Clock,
    /// Set if there are candidates and none can be dated.
    pub undatable: Option<Error>,
    /// Set if most agents have failed.
    pub outage: Option<Error>,
    pub warnings: Vec<String>,
}

/// Call it after the pass that fed `catalog` and `facts`. An inventory that doesn't fit is an error.
pub(crate) fn judge(
    catalog: &mut Catalog,
    facts: &mut Facts<'_>,
    source: &Source,
    scanned: &Scanned,
) -> Result<Judgement> {
    catalog.mark_servers(scanned.meta.as_ref());
    let pairs = facts.finish(catalog);
    let (catalog, facts, criteria) = (&*catalog, &*facts, facts.criteria);
    let mut warnings = guards::check_inventories(facts, catalog, scanned)?;
    let history = History::read(source, scanned, catalog, facts, &mut warnings)?;
    let logged = source
        .log
        .iter()
        .flat_map(|log| &log.times)
        .filter(|(index, _)| scanned.meta.as_ref().is_some_and(|meta| *index <= meta.index));
    let logged: Vec<Point> =
        logged.map(|&(index, time)| Point { index, time, source: Witness::Log }).collect();
    let clock =
        pairs.into_clock(scanned.meta.as_ref(), [&logged[..], &history.points, &criteria.points].concat());
    let cutoff = criteria.before.map(|before| Cutoff::new(before, &clock, criteria.estimates)).transpose()?;
    warnings.extend(guards::clock_warnings(&clock, cutoff));

    let judge = Judge { catalog, facts, history: &history, clock: &clock, cutoff };
    let (mut nodes, instances) = judge.catalog_rulings();
    let emptied_nodes = judge.empty_nodes(&mut nodes, &instances);
    let tokens = judge.token_rulings();
    let undatable =
        cutoff.and_then(|cutoff| guards::undatable(&nodes, &instances, &tokens, catalog, &cutoff, &clock));
    let outage = criteria.any().then(|| guards::outage(catalog, facts)).flatten();
    Ok(Judgement { nodes, instances, tokens, emptied_nodes, cutoff, clock, undatable, outage, warnings })
}
