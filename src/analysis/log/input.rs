//! The log that is read: a store as it stands, or with the entries that it has freed.

use std::ops::ControlFlow;

use super::command;
use crate::{
    error::Result,
    raftlog::{Store, chunks::VisitWrite, condition::Condition, timeline::Timeline},
    scan::framing::Product,
};

pub(crate) struct LogInput {
    pub store: Store,
    /// Only if freed entries are wanted, since they must be sorted first.
    timeline: Option<Timeline>,
}

impl LogInput {
    pub fn new(store: Store, uses_free_pages: bool) -> Result<Self> {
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

    /// By the first request that shows it. Consul's is the likeliest to have none that does.
    pub fn product(&self) -> Result<Product> {
        let mut found = None;
        self.read(&mut |write| {
            found = command::product_of(&write.entry);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found.unwrap_or(Product::Consul))
    }
}
