//! The points that date a snapshot, in brief.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Clock, Point, Witness};

/// The most of a clock's points that are listed, evenly chosen.
const POINTS_LISTED: usize = 50;

#[derive(Serialize)]
pub(crate) struct ClockSummary {
    pub count: u64,
    pub sources: Vec<ClockSource>,
    pub points: Vec<Point>,
    pub inconsistent: Vec<Point>,
}

#[derive(Serialize)]
pub(crate) struct ClockSource {
    pub source: Witness,
    pub count: u64,
    pub first: Point,
    pub last: Point,
}

impl ClockSummary {
    pub(crate) fn new(clock: &Clock) -> Self {
        let points = clock.points();
        let mut sources = BTreeMap::new();
        for &point in points {
            let first_of_source = ClockSource { source: point.source, count: 0, first: point, last: point };
            let row = sources.entry(point.source).or_insert(first_of_source);
            row.count += 1;
            row.last = point;
        }
        let step = points.len().div_ceil(POINTS_LISTED).max(1);
        let mut listed: Vec<Point> = points.iter().step_by(step).chain(points.last()).copied().collect();
        listed.dedup();
        Self {
            count: points.len() as u64,
            sources: sources.into_values().collect(),
            points: listed,
            inconsistent: clock.inconsistent.iter().take(POINTS_LISTED).copied().collect(),
        }
    }
}
