//! Dates raft indexes.
//!
//! Catalog records carry indexes and no times. Some other records carry both, and each such pair says
//! that an index had been reached by some time. Only [`Clock::estimate_index`] and
//! [`Clock::estimate_time`] interpolate between them.

pub(crate) mod contradictions;
pub(crate) mod summary;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use self::contradictions::remove_contradictions;
use crate::{base::hint::Setting, format::archive::meta::Meta};

/// Concurrent writes, and leaders whose clocks differ a little, put times out of order by this much.
const TOLERANCE: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Witness {
    SnapshotId,
    LocalToken,
    GlobalToken,
    Intention,
    FederationState,
    CaRoot,
    ReportingId,
    /// When the leader appended an entry.
    Log,
    /// The ID of an older snapshot.
    History,
    /// The user says so.
    Given,
}

impl Witness {
    pub fn describe(self) -> &'static str {
        match self {
            Self::SnapshotId => "the snapshot's ID",
            Self::LocalToken => "local tokens",
            Self::GlobalToken => "global tokens",
            Self::Intention => "intentions",
            Self::FederationState => "federation states",
            Self::CaRoot => "the CA's root",
            Self::ReportingId => "the reporting ID",
            Self::Log => "the raft log",
            Self::History => "older snapshots",
            Self::Given => Setting::Clock.flag(),
        }
    }
    /// Whether it comes from elsewhere than the snapshot.
    fn is_outside(self) -> bool {
        matches!(self, Self::Log | Self::History | Self::Given)
    }

    /// Whether the user supplied it.
    pub fn is_supplied(self) -> bool {
        matches!(self, Self::History | Self::Given)
    }

    /// A secondary datacenter stores these with the primary's time and its own, later, index.
    fn is_replicated(self) -> bool {
        matches!(self, Self::GlobalToken | Self::Intention | Self::FederationState | Self::CaRoot)
    }
}

/// `index` had been reached by `time`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Point {
    pub index: u64,
    pub time: Timestamp,
    pub source: Witness,
}

/// Gathers the points that a file has.
#[derive(Default)]
pub(crate) struct ClockPoints {
    points: Vec<Point>,
    pub is_secondary: bool,
    /// The built-in provider made the roots, and doesn't backdate them.
    pub generates_roots: bool,
}

pub(crate) struct Clock {
    /// Rising in both index and time.
    points: Vec<Point>,
    /// Points that contradict the others, and are not used.
    pub inconsistent: Vec<Point>,
    /// The file is from a secondary datacenter, so replicated pairs are not used.
    pub is_secondary: bool,
}

impl ClockPoints {
    pub fn add(&mut self, source: Witness, index: u64, time: Option<Timestamp>) {
        if let Some(time) = time
            && index > 0
        {
            self.points.push(Point { index, time, source });
        }
    }

    /// `outside` are the points that come from elsewhere than this file.
    pub fn into_clock(mut self, meta: Option<&Meta>, outside: Vec<Point>) -> Clock {
        let taken = meta.and_then(Meta::time);
        self.add(Witness::SnapshotId, meta.map_or(0, |meta| meta.index), taken);
        let Self { mut points, is_secondary, generates_roots } = self;
        // The configuration speaks only for the current root, so the roots count only if there is one.
        let trusts_root =
            generates_roots && points.iter().filter(|point| point.source == Witness::CaRoot).count() == 1;
        points.retain(|point| point.source != Witness::CaRoot || trusts_root);
        points.sort_unstable();
        let is_secondary = is_secondary || shows_replication(&points);
        points.retain(|point| !(is_secondary && point.source.is_replicated()));
        if !outside.is_empty() {
            points.extend(outside);
            points.sort_unstable();
        }
        let is_beyond = |point: &mut Point| {
            let is_later_index =
                point.source.is_supplied() && meta.is_some_and(|meta| point.index > meta.index);
            is_later_index || taken.is_some_and(|taken| is_after(point.time, taken))
        };
        let mut inconsistent: Vec<Point> = points.extract_if(.., is_beyond).collect();
        inconsistent.extend(remove_contradictions(&mut points));
        inconsistent.sort_unstable();
        // What is left is out of order by the tolerance at most. The later time is the safe one.
        let mut latest = Timestamp::MIN;
        for point in &mut points {
            latest = latest.max(point.time);
            point.time = taken.map_or(latest, |taken| latest.min(taken));
        }
        Clock { points, inconsistent, is_secondary }
    }
}

fn is_after(time: Timestamp, other: Timestamp) -> bool {
    time.duration_since(other) > TOLERANCE
}

/// Whether global tokens arrived in one batch, or a replicated record is older than this
/// datacenter's own pairs allow.
fn shows_replication(sorted: &[Point]) -> bool {
    let globals: Vec<&Point> = sorted.iter().filter(|point| point.source == Witness::GlobalToken).collect();
    let mut latest_own = Timestamp::MIN;
    globals.windows(2).any(|pair| pair[0].index == pair[1].index && pair[0].time != pair[1].time)
        || sorted.iter().any(|point| {
            if !point.source.is_replicated() {
                latest_own = latest_own.max(point.time);
            }
            point.source.is_replicated() && is_after(latest_own, point.time)
        })
}

impl Clock {
    /// How well the file is dated, by the file's own points, so that it is the same whatever else the user
    /// supplies.
    pub fn dating(&self) -> Dating {
        let last = self.points.iter().rfind(|point| !point.source.is_outside());
        Dating { now: last.map(|point| point.time), is_secondary: self.is_secondary }
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// The point with the highest index that is known to have been reached by `time`.
    pub fn reached_by(&self, time: Timestamp) -> Option<&Point> {
        self.points.get(self.points.partition_point(|point| point.time <= time).checked_sub(1)?)
    }

    /// The first point after `time`. Whatever has a higher index was written after that time.
    pub fn first_after(&self, time: Timestamp) -> Option<&Point> {
        self.points.get(self.points.partition_point(|point| point.time <= time))
    }

    /// The index at `time`, if writes came evenly between the points around it.
    pub fn estimate_index(&self, time: Timestamp) -> Option<u64> {
        let (before, after) = (self.reached_by(time)?, self.first_after(time)?);
        let share = time.duration_since(before.time).div_duration_f64(after.time.duration_since(before.time));
        Some(before.index.saturating_add(((after.index - before.index) as f64 * share) as u64))
    }

    /// The time of `index`, if writes came evenly between the points around it.
    pub fn estimate_time(&self, index: u64) -> Option<Timestamp> {
        let next = self.points.partition_point(|point| point.index < index);
        let (before, after) = (self.points.get(next.checked_sub(1)?)?, self.points.get(next)?);
        let share = (index - before.index) as f64 / (after.index - before.index) as f64;
        let seconds = after.time.duration_since(before.time).as_secs() as f64 * share;
        before.time.checked_add(SignedDuration::from_secs(seconds as i64)).ok()
    }

    /// The earliest time by which `index` is known to have been reached.
    pub fn time_of(&self, index: u64) -> Option<Timestamp> {
        Some(self.points.get(self.points.partition_point(|point| point.index < index))?.time)
    }
}

/// What the times in a file say of it.
#[derive(Clone, Copy)]
pub(crate) struct Dating {
    /// The latest time that it is known to be from.
    pub now: Option<Timestamp>,
    pub is_secondary: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hour(hours: i64) -> Timestamp {
        Timestamp::from_second(1_700_000_000 + 3600 * hours).unwrap()
    }

    fn clock(pairs: &[(u64, i64, Witness)]) -> Clock {
        let points =
            pairs.iter().map(|&(index, hours, source)| Point { index, time: hour(hours), source }).collect();
        ClockPoints { points, ..ClockPoints::default() }
            .into_clock(Some(&Meta::new(0).moved_to(1000, Some(hour(100)))), Vec::new())
    }

    fn reached(clock: &Clock, hours: i64) -> Option<u64> {
        clock.reached_by(hour(hours)).map(|point| point.index)
    }

    const LOCAL: Witness = Witness::LocalToken;

    #[test]
    fn never_interpolates() {
        let clock = clock(&[(10, 1, LOCAL), (500, 50, LOCAL)]);
        assert_eq!(
            [0, 1, 49, 50, 100].map(|hours| reached(&clock, hours)),
            [None, Some(10), Some(10), Some(500), Some(1000)]
        );
        assert_eq!(clock.time_of(11), Some(hour(50)));
    }

    #[test]
    fn one_wrong_time_neither_proves_nor_spoils_anything() {
        let backdated = clock(&[(10, 10, LOCAL), (20, 20, LOCAL), (30, 30, LOCAL), (900, 1, LOCAL)]);
        assert_eq!((reached(&backdated, 25), backdated.inconsistent.len()), (Some(20), 1));
        let postdated = clock(&[(5, 90, LOCAL), (10, 10, LOCAL), (20, 20, LOCAL), (30, 500, LOCAL)]);
        assert_eq!((reached(&postdated, 25), postdated.inconsistent.len()), (Some(20), 2));
    }

    #[test]
    fn of_two_points_that_disagree_the_one_that_proves_less_stays() {
        assert_eq!(reached(&clock(&[(10, 50, LOCAL), (900, 1, LOCAL)]), 60), Some(10));
    }

    #[test]
    fn replicated_times_count_only_in_a_primary() {
        let global = Witness::GlobalToken;
        assert_eq!(reached(&clock(&[(800, 1, global), (801, 2, global)]), 10), Some(801));
        assert_eq!(reached(&clock(&[(800, 1, global), (800, 2, global)]), 10), None);
        assert_eq!(
            reached(&clock(&[(5, 90, LOCAL), (800, 1, global), (801, 2, global), (802, 3, global)]), 10),
            None
        );
    }
}
