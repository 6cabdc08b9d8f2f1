//! The evidence that a user brings, and the standard that it must meet.

use std::path::PathBuf;

use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};

use super::{clock::Point, inventory::InventoryRequest};
use crate::base::error::{Error, Result};

#[derive(Clone, Default)]
pub(crate) struct EvidenceRequest {
    pub before: Option<Before>,
    /// The cutoff only spares what is younger, or can't be dated yet. A failing check stays no evidence.
    pub is_grace: bool,
    pub inventories: InventoryRequest,
    /// Older snapshots, or folders of them.
    pub history: Vec<PathBuf>,
    pub points: Vec<Point>,
    /// Ages that can't be proved may be interpolated.
    pub estimates: bool,
    /// How many snapshots must show a thing dead. Below 2, one sighting is enough.
    pub min_observations: u32,
}

impl EvidenceRequest {
    pub fn can_prove_death(&self) -> bool {
        self.trusts_health() || !self.inventories.files.is_empty()
    }

    /// A check that failed a moment ago proves nothing. It must be old, or be seen again and again.
    pub fn trusts_health(&self) -> bool {
        self.age_is_evidence() || self.min_observations > 1
    }

    pub fn age_is_evidence(&self) -> bool {
        self.before.is_some() && !self.is_grace
    }
}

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
            return match date.to_zoned_datetime(TimeZone::UTC) {
                Ok(midnight) if text.len() == "2026-12-25".len() => Ok(Self::Time(midnight.timestamp())),
                _ => Err("write a date as 2026-12-25, and give a time its zone, as in 2026-12-25T09:00:00Z \
                          or 2026-12-25T10:00:00+01:00"
                    .into()),
            };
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

/// It prints as it can be typed.
impl std::fmt::Display for Before {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Ago(span) => write!(f, "{span:#}"),
            Self::Time(time) => write!(f, "{time}"),
            Self::Index(index) => write!(f, "{index}"),
        }
    }
}

impl Before {
    /// The moment itself, for a state from `now`. `None` for an index.
    pub fn time(self, now: Timestamp) -> Result<Option<Timestamp>> {
        match self {
            Self::Time(time) => Ok(Some(time)),
            Self::Index(_) => Ok(None),
            Self::Ago(span) => match now.to_zoned_datetime(TimeZone::UTC).checked_sub(span) {
                Ok(then) => Ok(Some(then.timestamp())),
                Err(_) => Err(Error::invalid("that duration reaches back too far")),
            },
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
