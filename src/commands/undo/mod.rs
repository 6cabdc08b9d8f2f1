//! Puts back what some writes deleted or overwrote, and nothing else.
//!
//! [`losses`] compares the states before and after those writes. [`newest`] looks at what has become of
//! each lost row since, and [`decide`] lets every later write win. The result goes [`to_plan`] for a
//! running cluster, or [`to_snapshot`] for one that is down. An undo never deletes.

mod chains;
pub(crate) mod compare;
mod decide;
pub(crate) mod kind;
mod later;
mod links;
mod losses;
mod newest;
pub(crate) mod plan;
pub(crate) mod replay;
pub(crate) mod report;
mod rows;
mod scope;
mod spool;
mod to_plan;
mod to_snapshot;

use std::sync::Arc;

use self::{
    decide::Decisions,
    later::LaterWrites,
    losses::{Losses, Transition},
    newest::Newest,
    report::Undone,
    spool::Spool,
};
use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Rerun, Setting},
    },
    format::{archive::source::Source, scan::pass::Scanned},
    product::any::open_consul,
    rewrite::plan::Cluster,
};

pub(crate) use self::{rows::INTENTION_ENDS, scope::UndoRequest};

/// What is to be put back into the newest state.
pub(crate) struct Undo<'s> {
    newest: &'s Source,
    scanned: Scanned,
    cluster: Cluster,
    spool: Arc<Spool>,
    decisions: Decisions,
    pub report: Undone,
}

/// The two are easily swapped, and everything new would then look lost.
fn require_order(good: &Source, now: &Source) -> Result<()> {
    let index = |source: &Source| open_consul(source).map(|pass| pass.header.last_index);
    let (first, second) = (index(good)?, index(now)?);
    if first <= second {
        return Ok(());
    }
    let (good, now) = (good.name(), now.name());
    Err(Error::invalid(format!("{good} is later than {now}: it ends at index {first}, and that at {second}"))
        .hint("Name the good snapshot first, and then a later one of the same cluster."))
}

impl<'s> Undo<'s> {
    /// Compares two snapshots. Both must be rereadable.
    pub fn between(good: &Source, now: &'s Source, options: &UndoRequest) -> Result<Self> {
        require_order(good, now)?;
        let mut losses = Losses::new(options)?;
        let [of_good, of_now] = losses.add(&Transition { before: good, after: now, last_index: None })?;
        if (of_good.differ_from(&of_now) || of_good.share_no_server(&of_now)) && !options.allows_other_cluster
        {
            let (good, now) = (good.name(), now.name());
            let error = Error::harmful(format!("{good} seems to be of another cluster than {now}"))
                .hint("Their datacenters or cluster IDs differ, or they have no server in common.");
            return Err(error.suggest(Hint::Rerun(
                "If it is this cluster's own backup, from before its servers were replaced",
                Rerun::With(Setting::AllowOtherCluster),
            )));
        }
        losses.report.notes.extend(good.notes());
        Self::against(now, losses, &LaterWrites::default())
    }

    fn against(source: &'s Source, mut losses: Losses<'_>, later: &LaterWrites) -> Result<Self> {
        let (mut newest, scanned) = Newest::read(source, &mut losses)?;
        let decisions = decide::decide(&mut losses, &mut newest, later)?;
        let Losses { spool, mut report, .. } = losses;
        report.index = newest.origin.last_index(&scanned);
        report.notes.extend(source.notes());
        report.notes.extend(newest.origin.newer_version());
        Ok(Self {
            newest: source,
            cluster: newest.cluster(&scanned),
            scanned,
            spool: Arc::new(spool),
            decisions,
            report,
        })
    }
}
