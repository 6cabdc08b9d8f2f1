//! The states around some entries of a raft log, as Consul's own program makes them. So what an entry
//! took along counts, and an entry that failed has changed nothing.

use std::ops::RangeInclusive;

use super::{
    Undo, UndoRequest,
    later::LaterWrites,
    losses::{Losses, Transition},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::Code,
    },
    commands::recover::{
        RecoverRequest, Stage, Until, log_between, recover,
        report::{FatalEntry, Recovered},
    },
    format::archive::source::Source,
    rewrite::destination::Destination,
    server::stage::Scratch,
};

pub(crate) struct Replays<'a> {
    /// The request for the replay. Its point is that of the newest state.
    request: &'a RecoverRequest,
    progress: &'a dyn Fn(Stage),
    scratch: Scratch,
}

/// The ranges in order, with those that touch or overlap joined.
fn joined(entries: &[RangeInclusive<u64>]) -> Vec<RangeInclusive<u64>> {
    let mut entries = entries.to_vec();
    entries.sort_by_key(|range| *range.start());
    let mut ranges: Vec<RangeInclusive<u64>> = Vec::new();
    for next in entries {
        match ranges.last_mut() {
            Some(last) if next.start().saturating_sub(1) <= *last.end() => {
                *last = *last.start()..=*last.end().max(next.end());
            }
            _ => ranges.push(next),
        }
    }
    ranges
}

impl<'a> Replays<'a> {
    pub fn new(request: &'a RecoverRequest, progress: &'a dyn Fn(Stage)) -> Result<Self> {
        Ok(Self { request, progress, scratch: Scratch::new()? })
    }

    fn replay(&self, name: &str, request: RecoverRequest) -> Result<(Source, Recovered)> {
        let output = self.scratch.path().join(name);
        let destination = Destination::new(output.clone(), true, &[])?;
        let dies = |fatal: FatalEntry| Error::damaged(format!("the server dies on {}", fatal.entry));
        let recovered = recover(&request, destination, self.progress)?.map_err(dies)?;
        Ok((Source::open(&output)?.rereadable()?, recovered))
    }

    /// An earlier state need not be one that would restore.
    fn state_at(&self, name: &str, index: u64) -> Result<Source> {
        let request = RecoverRequest { until: Until::Index(index), is_bare: true, ..self.request.clone() };
        Ok(self.replay(name, request)?.0)
    }

    /// A backup helps to reach back. The directories' own snapshots lead furthest.
    pub fn newest(&self) -> Result<(Source, Recovered)> {
        self.replay("newest.snap", RecoverRequest { base: None, ..self.request.clone() })
    }

    pub fn undo<'s>(
        &self,
        entries: &[RangeInclusive<u64>],
        (newest, recovered): &'s (Source, Recovered),
        options: &UndoRequest,
    ) -> Result<Undo<'s>> {
        let mut losses = Losses::new(options)?;
        let undone = joined(entries);
        for range in &undone {
            let after = self.state_at("after", *range.end())?;
            // A log's first entry is raft's own, and changes no state.
            let before = self.state_at("before", range.start().saturating_sub(1).max(1))?;
            losses.add(&Transition { before: &before, after: &after, last_index: Some(*range.end()) })?;
        }
        let first_end = undone.first().map_or(0, |range| *range.end());
        let timeline = log_between(self.request, first_end, recovered.last_index)?;
        let later = LaterWrites::read(&timeline, first_end, recovered.last_index, &undone)?;
        let lost = recovered.warnings.iter().filter(|warning| warning.code == Code::WritesLost);
        losses.report.notes.extend(lost.cloned());
        Undo::against(newest, losses, &later)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_that_touch_become_one_step() {
        assert_eq!(joined(&[9..=9, 3..=5, 6..=6, 4..=4, 11..=12]), [3..=6, 9..=9, 11..=12]);
    }
}
