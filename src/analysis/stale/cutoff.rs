//! What counts as long ago, in time and in raft indexes.

use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};
use serde::Serialize;

use crate::{
    analysis::clock::Clock,
    error::{Error, Result},
};

/// How the user says what counts as long ago.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Before {
    /// Counted back from the snapshot's own time.
    Ago(Span),
    Time(Timestamp),
    Index(u64),
}

impl std::str::FromStr for Before {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if let Ok(time) = text.parse::<Timestamp>() {
            return Ok(Self::Time(time));
        }
        if let Ok(date) = text.parse::<Date>() {
            let midnight =
                date.to_zoned_datetime(TimeZone::UTC).ok().filter(|_| text.len() == "2026-12-25".len());
            return midnight.map(|midnight| Self::Time(midnight.timestamp())).ok_or_else(|| {
                "write a date as 2026-12-25, and give a time its zone, as in 2026-12-25T09:00:00Z or 2026-12-25T10:00:00+01:00".into()
            });
        }
        if text.ends_with('M') {
            return Err("M could be minutes or months: write m or mo".into());
        }
        let span = text.to_lowercase().parse::<Span>().map(|span| Self::Ago(span.abs()));
        span.map_err(|_| {
            "expected a duration such as 24h or 7d, a date such as 2026-12-25, or an RFC 3339 time".into()
        })
    }
}

/// Where the past ends.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Cutoff {
    /// `None` if it was given as an index.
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
pub(super) enum Age {
    Old,
    EstimatedOld,
    Undated,
    Recent,
}

impl Cutoff {
    /// Durations count back from the clock's last point. That is the snapshot's own time or, for a
    /// bare state, an earlier one, which only makes the cutoff safer.
    pub(super) fn new(before: Before, clock: &Clock, estimates: bool) -> Result<Self> {
        let unknown = Self { time: None, index: None, estimated_index: None, recent_above: None };
        let time = match (before, clock.points().last()) {
            (Before::Index(index), _) => {
                return Ok(Self { index: Some(index), recent_above: Some(index), ..unknown });
            }
            (Before::Ago(_), None) => return Ok(unknown),
            (Before::Time(time), _) => time,
            (Before::Ago(span), Some(last)) => {
                let then = last.time.to_zoned_datetime(TimeZone::UTC).checked_sub(span);
                then.map_err(|_| Error::invalid("that duration reaches back too far"))?.timestamp()
            }
        };
        Ok(Self {
            time: Some(time),
            index: clock.reached_by(time).map(|point| point.index),
            estimated_index: clock.estimate_index(time).filter(|_| estimates),
            recent_above: clock.first_after(time).map(|point| point.index),
        })
    }

    /// The age of what last changed at `index` and, if that is known, `finished` at some time.
    pub(super) fn age_of(&self, index: u64, finished: Option<Timestamp>) -> Age {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cutoff_is_read_as_people_type_it_or_refused_as_ambiguous() {
        let hours = |text: &str| match text.parse() {
            Ok(Before::Ago(span)) => span.total((jiff::Unit::Hour, jiff::civil::date(2026, 1, 1))).ok(),
            _ => None,
        };
        assert_eq!(
            ["24h", "24H", "7d", "1d12h", "90m", " 2 weeks "].map(hours),
            [24.0, 24.0, 168.0, 36.0, 1.5, 336.0].map(Some)
        );
        for text in ["2026-12-25", "2026-12-25T00:00:00Z", "2026-12-25 01:00:00+01:00"] {
            assert!(
                matches!(text.parse(), Ok(Before::Time(time)) if time.as_second() == 1_798_156_800),
                "{text}"
            );
        }
        for text in ["24", "1M", "2026-12-25T09:00:00", "12/01/2026", "yesterday", ""] {
            assert!(text.parse::<Before>().is_err(), "{text}");
        }
    }
}
