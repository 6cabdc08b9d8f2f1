//! Chooses where a replay starts and where it ends.

use jiff::{Timestamp, civil::Time, tz::TimeZone};

use super::{
    RecoverRequest, Until,
    report::{Beyond, Reachable, StopPoint, describe_reachable, exact_and_local},
    survey::{Base, Survey},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
    },
    format::raftlog::{condition::Indexes, timeline::Timeline},
};

/// Each missing entry is replayed as a no-op, and so takes room and time.
const MAX_FILLED: u64 = 1_000_000;

pub(super) struct Plan {
    /// The snapshot to start from, or `None` to start from nothing.
    pub base: Option<Base>,
    /// The replay starts after this index. It is past the base's if a gap follows that.
    pub after: u64,
    pub last: u64,
    pub until: Option<Timestamp>,
    pub gaps: Vec<Indexes>,
    pub beyond: Option<Beyond>,
    pub reachable: Vec<Reachable>,
}

/// A place to start from, and how far the log goes on from it with nothing missing.
#[derive(Clone, Copy)]
struct ReplayStart<'a> {
    base: Option<&'a Base>,
    index: u64,
    unbroken_to: u64,
}

/// The places where a replay could start, in order.
fn starts<'a>(survey: &'a Survey, request: &RecoverRequest) -> Vec<ReplayStart<'a>> {
    let start = |base: Option<&'a Base>| {
        let index = base.map_or(0, |base| base.meta.index);
        ReplayStart { base, index, unbroken_to: survey.timeline.unbroken_from(index) }
    };
    let mut starts: Vec<ReplayStart<'a>> = survey.bases.iter().map(|base| start(Some(base))).collect();
    let from_nothing = start(None);
    let has_entries = survey.timeline.span().is_some();
    if request.base.is_none() && (from_nothing.unbroken_to > 0 || request.allows_loss && has_entries) {
        starts.push(from_nothing);
    }
    starts.sort_by_key(|start| start.index);
    starts
}

fn reachable(starts: &[ReplayStart<'_>], timeline: &Timeline) -> Vec<Reachable> {
    let mut ranges: Vec<Indexes> = Vec::new();
    for start in starts.iter().filter(|start| start.unbroken_to > 0) {
        match ranges.last_mut() {
            Some(range) if start.index <= range.last => range.last = range.last.max(start.unbroken_to),
            _ => ranges.push(Indexes { first: start.index.max(1), last: start.unbroken_to }),
        }
    }
    let reach = |indexes: Indexes| {
        let times = || {
            let slots = timeline.between(indexes.first - 1, indexes.last);
            slots.filter_map(|slot| slot.time)
        };
        Reachable { indexes, first_time: times().next(), last_time: times().last() }
    };
    ranges.into_iter().map(reach).collect()
}

/// The moment that has this time on the day of the log's last entry, or on the day before if the log covers
/// it only then.
pub(crate) fn on_last_day(
    time: Time,
    zone: &TimeZone,
    first: Timestamp,
    last: Timestamp,
) -> Result<Timestamp> {
    let last_day = zone.to_datetime(last).date();
    let on = |day: jiff::civil::Date| {
        zone.to_ambiguous_timestamp(day.to_datetime(time)).unambiguous().map_err(|_| {
            Error::invalid(format!("the clocks changed on {day}, so {time} is not one moment"))
                .hint("Give the date and the offset too, as in 2026-10-25T02:30:00+02:00.")
        })
    };
    let on_that_day = on(last_day)?;
    if on_that_day > last
        && let Ok(day_before) = last_day.yesterday()
        && on(day_before)? >= first
    {
        return on(day_before);
    }
    Ok(on_that_day)
}

/// The last entry before the first that was appended after `moment`. `None` if the log does not show
/// that: the moment is before it, after it, or in a gap.
fn index_at(moment: Timestamp, timeline: &Timeline, allows_loss: bool) -> Option<u64> {
    let mut reached = None;
    let mut previous = 0;
    for slot in timeline.after(0) {
        match slot.time {
            Some(time) if time > moment => {
                let is_certain = allows_loss || slot.index - previous == 1;
                return reached.filter(|&(_, at)| is_certain || at == moment).map(|(index, _)| index);
            }
            Some(time) => reached = Some((slot.index, time)),
            None => {}
        }
        previous = slot.index;
    }
    reached.filter(|&(_, time)| time == moment).map(|(index, _)| index)
}

struct ReplayPlanner<'a> {
    request: &'a RecoverRequest,
    timeline: &'a Timeline,
    starts: Vec<ReplayStart<'a>>,
    reachable: Vec<Reachable>,
}

impl<'a> ReplayPlanner<'a> {
    fn out_of_reach(&self, wanted: StopPoint) -> Error {
        let (reachable, last) = (&self.reachable, self.reachable.last());
        let (point, is_after_reach) = match wanted {
            StopPoint::Index(index) => {
                (format!("the state at index {index}"), last.is_some_and(|reach| index > reach.indexes.last))
            }
            StopPoint::Time(moment) => (
                format!("{} was taken as {}, which", Setting::Until, exact_and_local(moment)),
                last.and_then(|reach| reach.last_time).is_some_and(|time| moment > time),
            ),
        };
        let error = Error::invalid(format!("{point} is out of reach"))
            .hint(format!("The replay can stop at {}.", describe_reachable(reachable)));
        let log = self.timeline.span();
        let reaches_end = last.is_some_and(|reach| log.is_none_or(|log| log.last <= reach.indexes.last));
        let reaches_start = reachable.first().is_some_and(|reach| reach.indexes.first <= 1);
        if reaches_end && is_after_reach && matches!(wanted, StopPoint::Time(_)) {
            return error.suggest(Hint::GoToLastWrite);
        }
        if reaches_end && (is_after_reach || reaches_start) {
            return error.suggest(Hint::ListEntries);
        }
        self.request.with_ways_across(error)
    }

    /// The last index that any input has.
    fn very_last(&self) -> u64 {
        let last_base = self.starts.last().map_or(0, |start| start.index);
        self.timeline.span().map_or(0, |span| span.last).max(last_base)
    }

    fn wanted(&self) -> Result<StopPoint> {
        let times = || self.timeline.after(0).filter_map(|slot| slot.time);
        match (&self.request.until, times().next().zip(times().next_back())) {
            (Until::LastWrite, _) if self.request.allows_loss => Ok(StopPoint::Index(self.very_last())),
            (Until::LastWrite, _) => {
                Ok(StopPoint::Index(self.reachable.last().map_or(0, |reach| reach.indexes.last)))
            }
            (Until::Index(index), _) => Ok(StopPoint::Index(*index)),
            (Until::Time(_) | Until::TimeOfDay(..), None) => {
                let reach = describe_reachable(&self.reachable);
                let error =
                    Error::invalid("needs times, and this log's entries have none").about(Setting::Until);
                Err(error.hint(format!("Use {}. The replay can stop at {reach}.", Setting::UntilIndex)))
            }
            (Until::Time(moment), Some(_)) => Ok(StopPoint::Time(*moment)),
            (Until::TimeOfDay(time, zone), Some((first, last))) => {
                Ok(StopPoint::Time(on_last_day(*time, zone, first, last)?))
            }
        }
    }

    /// The latest start at or below `highest` that leads to `last`, if possible with nothing missing.
    fn start_for(&self, last: u64, highest: u64) -> Option<ReplayStart<'a>> {
        let candidates = || self.starts.iter().rev().filter(|start| start.index <= highest).copied();
        if let Some(start) = candidates().find(|start| last > 0 && start.unbroken_to >= last) {
            return Some(start);
        }
        let start = candidates().next().filter(|_| self.request.allows_loss && last <= self.very_last())?;
        // From nothing, there must be something to replay.
        (start.base.is_some() || self.timeline.at_or_before(last).is_some()).then_some(start)
    }

    /// A snapshot that covers a skipped entry has its effects in it.
    fn start_before_skipped(&self, start: ReplayStart<'a>, last: u64) -> Result<ReplayStart<'a>> {
        let skipped = &self.request.skipped;
        let Some(&first) = skipped.iter().min() else { return Ok(start) };
        let earlier = self.start_for(last, first.saturating_sub(1));
        if first > 0 && earlier.is_none() {
            let error =
                Error::invalid(format!("{first} can't be honoured: the snapshot has that entry's effects"));
            let error = error.about(Setting::SkipIndex).hint("The replay must start before it.");
            return Err(self.request.with_ways_across(error));
        }
        match skipped.iter().find(|&&index| index > last || self.timeline.get(index).is_none()) {
            Some(&index) => {
                Err(Error::invalid(format!("{index} names no entry of the log up to index {last}"))
                    .about(Setting::SkipIndex))
            }
            None => Ok(earlier.unwrap_or(start)),
        }
    }

    fn gaps(&self, after: u64, last: u64) -> Result<Vec<Indexes>> {
        let mut gaps = self.timeline.holes_after(after);
        gaps.retain(|gap| gap.first <= last);
        if let Some(gap) = gaps.last_mut() {
            gap.last = gap.last.min(last);
        }
        // A gap right after the base is not filled: the base is given the gap's last index instead.
        let filled: u64 = gaps.iter().filter(|gap| gap.first - 1 != after).map(|gap| gap.count()).sum();
        if filled > MAX_FILLED {
            let message =
                format!("{filled} entries are missing inside the log, and the limit is {MAX_FILLED}");
            return Err(Error::invalid(message).hint(
                "A restored snapshot makes the indexes jump like that. \
                 Start from that snapshot, or stop before the gap.",
            ));
        }
        Ok(gaps)
    }

    fn beyond(&self, last: u64) -> Option<Beyond> {
        let missing = *self.timeline.holes_after(last).first().filter(|gap| gap.first - 1 == last)?;
        let final_entry = self.timeline.after(last).next_back()?;
        let entries = self.timeline.after(last).count() as u64;
        Some(Beyond { missing, entries, last_index: final_entry.index, last_time: final_entry.time })
    }
}

pub(super) fn plan(survey: &Survey, request: &RecoverRequest) -> Result<Plan> {
    let timeline = &survey.timeline;
    let starts = starts(survey, request);
    if starts.is_empty() {
        let what = match timeline.span() {
            Some(log) => format!("the log has only index {log}"),
            None => "no entry of the log can be read".into(),
        };
        let error = Error::damaged(format!("there is no usable snapshot to start from, and {what}"));
        return Err(request.with_ways_across(error.explained_by(&survey.warnings)));
    }
    let planner = ReplayPlanner { request, timeline, reachable: reachable(&starts, timeline), starts };
    let wanted = planner.wanted()?;
    let (last, until) = match wanted {
        StopPoint::Index(index) => (Some(index), None),
        StopPoint::Time(moment) => (index_at(moment, timeline, request.allows_loss), Some(moment)),
    };
    let last = last.ok_or_else(|| planner.out_of_reach(wanted))?;
    let start = planner.start_for(last, last).ok_or_else(|| planner.out_of_reach(wanted))?;
    let start = planner.start_before_skipped(start, last)?;
    let gaps = planner.gaps(start.index, last)?;
    let leading_gap = gaps.first().filter(|gap| gap.first - 1 == start.index);
    Ok(Plan {
        base: start.base.cloned(),
        after: leading_gap.map_or(start.index, |gap| gap.last),
        last,
        until,
        beyond: planner.beyond(last),
        gaps,
        reachable: planner.reachable,
    })
}
