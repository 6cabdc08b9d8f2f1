//! Which nodes, instances and tokens should have been deregistered, and on what evidence.
//!
//! `stale` and `doctor` report this judgement, and `prune` removes what it finds dead.

pub(crate) mod coverage;
pub(crate) mod facts;
mod guards;
pub(crate) mod history;
pub(crate) mod inquiry;
pub(crate) mod reach;
mod rulings;
pub(crate) mod unsettled;

use self::{facts::Facts, history::History, rulings::Judge};
use super::state::{
    State,
    catalog::{Instance, Node},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::Finding,
        hint::Hint,
        name_table::{Column, Id},
        units::{count, counted},
    },
    evidence::{
        clock::{Clock, Point, Witness},
        cutoff::Cutoff,
        verdict::Ruling,
    },
    format::{archive::source::Source, scan::pass::Scanned},
    product::staleness::{Things, Unsettled},
};

pub(crate) struct Judgement {
    pub nodes: Column<Node, Ruling>,
    pub instances: Column<Instance, Ruling>,
    /// The rulings on tokens, in the order of [`Facts::tokens`].
    pub tokens: Vec<Ruling>,
    /// The nodes with no agent that lose their last instance, whether or not they go.
    pub emptied_nodes: Vec<Id<Node>>,
    /// The virtual nodes that are empty already, whether or not they go.
    pub idle_nodes: Vec<Id<Node>>,
    pub cutoff: Option<Cutoff>,
    pub clock: Clock,
    /// What stays only because no list is known to be whole.
    pub unlisted: Things,
    /// What may be another cluster's.
    pub unsettled: Vec<Unsettled>,
    /// So many agents have failed, of so many, that it looks like an outage.
    outage: Option<(u64, u64)>,
    /// Why none of the candidates for removal can be dated.
    undatable: Option<String>,
    pub warnings: Vec<Finding>,
}

impl Judgement {
    /// The reasons why no prune may act on this judgement.
    pub fn obstacles(&self, allows_outage: bool) -> Vec<Error> {
        let mut obstacles = Vec::new();
        if let Some((failed, agents)) = self.outage.filter(|_| !allows_outage) {
            let message = format!(
                "this looks like an outage, not churn: {} of {} failed. Their services may all be running, \
                 cut off from the servers",
                count(failed),
                counted(agents, "agent node")
            );
            obstacles.push(Error::invalid(message).suggest(Hint::AllowOutage));
        }
        obstacles.extend(self.undatable.iter().map(|why| Error::invalid(why).suggest(Hint::SupplyTimes)));
        obstacles
    }

    pub fn dead_tokens(&self) -> u64 {
        self.tokens.iter().filter(|ruling| ruling.is_dead()).count() as u64
    }
}

/// When the leader appended the entries that the snapshot has, if the raft log was read.
fn logged_points(source: &Source, scanned: &Scanned) -> Vec<Point> {
    let (Some(log), Some(meta)) = (&source.log, &scanned.meta) else { return Vec::new() };
    let times = log.times.iter().filter(|(index, _)| *index <= meta.index);
    times.map(|&(index, time)| Point { index, time, source: Witness::Log }).collect()
}

/// Call it after the pass that filled `state` and `facts`. An inventory that doesn't fit is an error.
pub(crate) fn judge(
    state: &State,
    facts: &mut Facts<'_>,
    source: &Source,
    scanned: &Scanned,
) -> Result<Judgement> {
    let own_points = facts.finish(state);
    let (catalog, facts, request) = (&state.catalog, &*facts, facts.request);
    let mut warnings = guards::check_inventories(facts, catalog, source, scanned)?;
    let history = History::read(source, scanned, state, facts, &mut warnings)?;
    let outside_points =
        [&logged_points(source, scanned)[..], &history.points, &history.repeats, &request.points].concat();
    let clock = own_points.into_clock(scanned.meta.as_ref(), outside_points);
    let cutoff = request.before.map(|before| Cutoff::new(before, &clock, request.estimates)).transpose()?;
    warnings.extend(guards::clock_warnings(&clock, cutoff));

    let judge = Judge { catalog, facts, history: &history, clock: &clock, cutoff };
    let mut nodes = judge.node_rulings();
    let instances = judge.instance_rulings(&nodes);
    judge.keep_nodes_in_use(&mut nodes, &instances);
    let emptied_nodes = judge.empty_nodes(&mut nodes, &instances);
    let idle_nodes = judge.idle_virtual_nodes(&mut nodes);
    let tokens = judge.token_rulings(&instances);
    let mut judgement = Judgement {
        nodes,
        instances,
        tokens,
        emptied_nodes,
        idle_nodes,
        cutoff,
        clock,
        unlisted: Things::default(),
        unsettled: Vec::new(),
        outage: guards::outage(catalog, facts),
        undatable: None,
        warnings,
    };
    judgement.undatable = guards::undatable(&judgement, catalog).filter(|_| !request.is_grace);
    judgement.unlisted = unsettled::unlisted(catalog, &judgement);
    judgement.unsettled = unsettled::gather(catalog, facts, &judgement);
    judgement.warnings.splice(..0, unsettled::warnings(&judgement.unsettled, judgement.unlisted));
    Ok(judgement)
}
