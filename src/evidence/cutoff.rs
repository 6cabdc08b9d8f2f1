//! What counts as long ago, in time and in raft indexes.

use jiff::Timestamp;
use serde::Serialize;

use super::{clock::Clock, request::Before};
use crate::base::error::Result;

/// Where the past ends.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Cutoff {
    /// The cutoff's time, or `None` if it was given as an index.
    pub time: Option<Timestamp>,
    /// What was last changed at or below this index is proved old.
    pub index: Option<u64>,
    /// The same by interpolation, if that was allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated_index: Option<u64>,
    /// What was changed above this index is known to be recent.
    #[serde(skip)]
    recent_above: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Age {
    Old,
    EstimatedOld,
    Undated,
    Recent,
}

impl Cutoff {
    /// Durations count back from the clock's last point. That is the snapshot's own time or, for a
    /// bare state, an earlier one, which only makes the cutoff safer.
    pub(crate) fn new(before: Before, clock: &Clock, estimates: bool) -> Result<Self> {
        let unknown = Self { time: None, index: None, estimated_index: None, recent_above: None };
        let now = match (before, clock.points().last()) {
            (Before::Time(time), _) => time,
            (Before::Ago(_), Some(last)) => last.time,
            (Before::Ago(_), None) => return Ok(unknown),
            (Before::Index(index), _) => {
                return Ok(Self { index: Some(index), recent_above: Some(index), ..unknown });
            }
        };
        let time = before.time(now)?.unwrap_or(now);
        Ok(Self {
            time: Some(time),
            index: clock.reached_by(time).map(|point| point.index),
            estimated_index: clock.estimate_index(time).filter(|_| estimates),
            recent_above: clock.first_after(time).map(|point| point.index),
        })
    }

    /// The age of what last changed at `index` and, if that is known, `finished` at some time.
    pub(crate) fn age_of(&self, index: u64, finished: Option<Timestamp>) -> Age {
        match finished.zip(self.time) {
            Some((finished, cutoff)) if finished <= cutoff => Age::Old,
            Some(_) => Age::Recent,
            // Records from before Consul 0.6 have no index, and nothing is known of them.
            None if index == 0 => Age::Undated,
            None if Some(index) <= self.index => Age::Old,
            None if Some(index) <= self.estimated_index => Age::EstimatedOld,
            None if self.recent_above.is_some_and(|recent| index > recent) => Age::Recent,
            None => Age::Undated,
        }
    }
}
