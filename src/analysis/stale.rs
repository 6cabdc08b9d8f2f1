//! Which nodes and instances should have been deregistered by some time.

use jiff::{Span, Timestamp, civil::Date, tz::TimeZone};
use serde::Serialize;

use super::{
    catalog::{Catalog, Instance, Node},
    clock::Clock,
    table::Column,
};
use crate::error::{Error, Result};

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

/// Where the past ends, in time and in raft indexes.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Cutoff {
    /// `None` if it was given as an index.
    pub time: Option<Timestamp>,
    /// What was last changed at or below this index is proved old.
    pub index: Option<u64>,
    /// What was changed above this index is known to be recent.
    #[serde(skip)]
    recent_above: Option<u64>,
}

impl Cutoff {
    /// Durations count back from the clock's last point. That is the snapshot's own time or, for a
    /// bare state, an earlier one, which only makes the cutoff safer.
    pub fn new(before: Before, clock: &Clock) -> Result<Self> {
        let time = match (before, clock.points().last()) {
            (Before::Index(index), _) => {
                return Ok(Self { time: None, index: Some(index), recent_above: Some(index) });
            }
            (Before::Ago(_), None) => return Ok(Self { time: None, index: None, recent_above: None }),
            (Before::Time(time), _) => time,
            (Before::Ago(span), Some(last)) => {
                let then = last.time.to_zoned_datetime(TimeZone::UTC).checked_sub(span);
                then.map_err(|_| Error::invalid("that duration reaches back too far"))?.timestamp()
            }
        };
        let index = clock.reached_by(time).map(|point| point.index);
        Ok(Self { time: Some(time), index, recent_above: clock.first_after(time).map(|point| point.index) })
    }

    fn age_of(&self, index: u64) -> Age {
        match (self.index, self.recent_above) {
            // Records from before Consul 0.6 have no index, and nothing is known of them.
            _ if index == 0 => Age::Undated,
            (Some(old), _) if index <= old => Age::Old,
            (_, Some(recent)) if index > recent => Age::Recent,
            _ => Age::Undated,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Old,
    Undated,
    Recent,
}

/// What is known of a node or an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    /// One of its checks has been critical and unchanged since before the cutoff.
    CriticalCheck,
    /// So has its node's `serfHealth`.
    FailedNode,
    /// It is the sidecar of an instance that is dead.
    DeadService,
    /// It is critical, and nothing says since when.
    Undated,
    /// It is critical, and its check changed after the cutoff.
    Recent,
    Maintenance,
    RaftServer,
    Imported,
    NotCritical,
}

impl Evidence {
    pub fn is_dead(self) -> bool {
        self <= Self::DeadService
    }

    fn of(age: Age, if_old: Self) -> Self {
        match age {
            Age::Old => if_old,
            Age::Undated => Self::Undated,
            Age::Recent => Self::Recent,
        }
    }
}

pub(crate) struct Judgement {
    pub nodes: Column<Node, Evidence>,
    pub instances: Column<Instance, Evidence>,
}

pub(crate) fn judge(catalog: &Catalog, cutoff: &Cutoff) -> Judgement {
    // A sidecar fails while its service is in maintenance, so the two are spared together.
    let mut in_maintenance = catalog.instances.column(false);
    for (id, instance, _) in catalog.present_instances() {
        let pair = [Some(id), instance.serves].into_iter().flatten();
        if catalog.nodes[catalog.node_of(id)].in_maintenance
            || pair.clone().any(|id| catalog.instances[id].in_maintenance)
        {
            pair.for_each(|id| in_maintenance[id] = true);
        }
    }
    let mut nodes = catalog.nodes.column(Evidence::NotCritical);
    for (id, node) in catalog.nodes.iter() {
        if let Some(serf) = node.serf.map(|serf| &catalog.checks[serf]).filter(|serf| serf.is_critical) {
            nodes[id] = match () {
                () if catalog.is_imported(id) => Evidence::Imported,
                () if node.is_server => Evidence::RaftServer,
                () if node.in_maintenance => Evidence::Maintenance,
                () => Evidence::of(cutoff.age_of(serf.modify_index), Evidence::FailedNode),
            };
        }
    }
    let mut instances = catalog.instances.column(Evidence::NotCritical);
    for (_, check) in catalog.checks.iter().filter(|(_, check)| check.is_critical) {
        if let Some(id) = check.instance {
            instances[id] =
                instances[id].min(Evidence::of(cutoff.age_of(check.modify_index), Evidence::CriticalCheck));
        }
    }
    for (id, instance, _) in catalog.present_instances() {
        let node = catalog.node_of(id);
        instances[id] = match instances[id].min(nodes[node]) {
            Evidence::NotCritical => Evidence::NotCritical,
            _ if catalog.is_imported(node) => Evidence::Imported,
            _ if instance.is_server => Evidence::RaftServer,
            _ if in_maintenance[id] => Evidence::Maintenance,
            _ if nodes[node].is_dead() => nodes[node],
            evidence => evidence,
        };
    }
    for (id, instance, _) in catalog.present_instances() {
        if instance.serves.is_some_and(|served| instances[served].is_dead()) && !instances[id].is_dead() {
            instances[id] = Evidence::DeadService;
        }
        // A node can't go while something on it is spared.
        let node = catalog.node_of(id);
        if nodes[node].is_dead() && !instances[id].is_dead() {
            nodes[node] = instances[id];
        }
    }
    Judgement { nodes, instances }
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
