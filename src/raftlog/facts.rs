//! What the log in a data directory adds to its snapshots.

use std::{ops::ControlFlow, path::Path};

use super::store::{Extent, Store};
use crate::{
    archive::source::{LogFacts, SourceNote},
    error::{Error, Result},
};

/// `None` if there is no log. An error says why it can't be relied on.
pub(crate) fn facts(data_dir: &Path) -> Result<Option<LogFacts>> {
    let Some(store) = Store::below(data_dir)? else { return Ok(None) };
    let mut facts = LogFacts::default();
    let condition = store.scan(Extent::From(0), &mut |entry, _| {
        let (first, last) = facts.range.unwrap_or((entry.index, entry.index));
        // A restore skips an index, and the entries before it are of a state that is gone.
        if entry.index - last > 1 {
            facts.times.clear();
        }
        facts.range = Some((first, entry.index));
        if let Some(time) = entry.time {
            facts.times.push((entry.index, time));
        }
        ControlFlow::Continue(())
    })?;
    match condition.faults.first() {
        Some(fault) => Err(Error::damaged(format!("{}: {fault}", store.path.display()))),
        None => Ok(Some(facts)),
    }
}

/// How many entries the log in `data_dir` has after a snapshot's index. `None` if there is no log.
pub(crate) fn later_entries(data_dir: &Path, index: u64) -> Result<Option<SourceNote>> {
    let Some(store) = Store::below(data_dir)? else { return Ok(None) };
    let mut count = 0;
    let condition = store.scan(Extent::From(index.saturating_add(1)), &mut |_, _| {
        count += 1;
        ControlFlow::Continue(())
    })?;
    let is_damaged = condition.faults.iter().any(|fault| !fault.is_survivable());
    Ok(Some(SourceNote::LaterEntries { data_dir: data_dir.into(), count, is_damaged }))
}
