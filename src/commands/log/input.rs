//! The log that is read: a store as it stands, or with the entries that it has freed.

use std::ops::ControlFlow;

use crate::{
    base::error::Result,
    format::{
        archive::{
            directory::{Snapshot, Snapshots},
            source::Source,
        },
        raftlog::{LogStore, chunks::VisitWrite, condition::Condition, timeline::Timeline},
    },
    product::any::AnyProduct,
};

pub(crate) struct LogInput {
    pub store: LogStore,
    /// The sorted entries. They are kept only if freed entries are wanted, since they must be sorted first.
    timeline: Option<Timeline>,
}

impl LogInput {
    pub fn new(store: LogStore, uses_free_pages: bool) -> Result<Self> {
        if !uses_free_pages {
            return Ok(Self { store, timeline: None });
        }
        let timeline = Timeline::build(vec![store.clone()], true, &mut |_| {})?;
        if timeline.span().is_none() {
            store.require_log(&timeline.logs[0].condition)?;
        }
        Ok(Self { store, timeline: Some(timeline) })
    }

    /// Gives `visit` each write, in order, until it breaks.
    pub fn read(&self, visit: &mut VisitWrite<'_>) -> Result<Condition> {
        let Some(timeline) = &self.timeline else { return self.store.read(visit) };
        timeline.read(0, u64::MAX, visit)?;
        let mut condition = timeline.logs[0].condition.clone();
        condition.holes = timeline.holes_after(timeline.span().map_or(0, |span| span.first));
        Ok(condition)
    }

    pub fn uses_free_pages(&self) -> bool {
        self.timeline.is_some()
    }

    /// The snapshots beside the log. One that can't be listed only leaves names unknown.
    pub fn snapshots(&self) -> Vec<Snapshot> {
        Snapshots::below(&self.store.raft_folder().join("snapshots")).unwrap_or_default().listed
    }

    /// The product whose log it is, by the first request that shows it, or else by a snapshot.
    pub fn product(&self) -> Result<Option<AnyProduct>> {
        let mut found = None;
        self.read(&mut |write| {
            found = AnyProduct::of_entry(&write.entry);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        let of_snapshot =
            |snapshot: &Snapshot| Some(AnyProduct::open(&Source::open(&snapshot.folder).ok()?).ok()?.0);
        Ok(found.or_else(|| self.snapshots().iter().find_map(of_snapshot)))
    }
}
