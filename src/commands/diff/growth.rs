//! How fast a cluster writes and grows, from two of its snapshots, and what follows for its restores.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::{
    format::scan::pass::Scanned,
    memory::{
        load::Load,
        model::{Model, recommended_limit},
    },
};

/// Consul's.
pub(crate) const DEFAULT_TRAILING_LOGS: u64 = 10_240;
const DAY: f64 = 86_400.0;
/// Over a shorter time, a day's growth would be one burst of writes times thousands.
const SHORTEST_FOR_DAILY_RATE: f64 = 3600.0;
/// A date further off than this says nothing.
const HORIZON_DAYS: u32 = 3650;
/// A follower also has to receive the snapshot and to catch up, and a restore's time varies twofold.
const MARGIN: f64 = 4.0;

#[derive(Serialize)]
pub(crate) struct Growth {
    pub seconds: f64,
    pub writes_per_second: f64,
    /// The rate of growth, or `None` if the snapshots are too close in time to say.
    pub bytes_per_day: Option<f64>,
    pub restore: Option<Forecast>,
}

/// All of it is an estimate.
#[derive(Serialize)]
pub(crate) struct Forecast {
    pub memory_bytes_per_day: Option<f64>,
    pub max_rss_bytes: Option<u64>,
    /// When a restore stops fitting. The new snapshot's time if it has already. `None` if not in ten years,
    /// or if there is no daily rate.
    pub exceeds_at: Option<Timestamp>,
    pub already_exceeds: bool,
    pub restore_seconds: f64,
    pub writes_during_restore: u64,
    pub raft_trailing_logs: u64,
    pub recommended_raft_trailing_logs: u64,
}

pub(crate) struct GrowthLimits {
    pub max_rss: Option<u64>,
    pub trailing_logs: u64,
}

/// The restore's peak in two parts, each of which is taken to grow evenly.
struct Peak {
    linear: f64,
    /// The copies go with the square of the sidecars.
    root_of_copies: f64,
}

impl Peak {
    fn new(model: &Model, load: &Load) -> Self {
        let copies = model.copies(load);
        Self { linear: (model.peak(load) - copies) as f64, root_of_copies: (copies as f64).sqrt() }
    }

    /// The peak after so many more intervals like the one from `old` to this.
    fn ahead(&self, old: &Self, intervals: f64) -> f64 {
        let extend = |old: f64, new: f64| (new + (new - old) * intervals).max(0.0);
        extend(old.linear, self.linear) + extend(old.root_of_copies, self.root_of_copies).powi(2)
    }
}

fn per_day(old: u64, new: u64, seconds: f64) -> Option<f64> {
    (seconds >= SHORTEST_FOR_DAILY_RATE).then(|| (new as f64 - old as f64) / (seconds / DAY))
}

impl Growth {
    fn outlook(
        &self,
        now: Timestamp,
        model: &Model,
        [old, new]: &[Load; 2],
        limits: &GrowthLimits,
    ) -> Forecast {
        let days = self.seconds / DAY;
        let (old_peak, new_peak) = (Peak::new(model, old), Peak::new(model, new));
        let horizon = if self.bytes_per_day.is_some() { HORIZON_DAYS } else { 0 };
        let exceeds_on = limits.max_rss.and_then(|most| {
            (0..=horizon).find(|&day| {
                recommended_limit(new_peak.ahead(&old_peak, f64::from(day) / days) as u64) > most
            })
        });
        let restore_seconds = model.restore(new).seconds;
        let writes = self.writes_per_second * restore_seconds;
        let enough_logs = ((writes * MARGIN / 1000.0).ceil() * 1000.0) as u64;
        Forecast {
            memory_bytes_per_day: per_day(model.peak(old), model.peak(new), self.seconds),
            max_rss_bytes: limits.max_rss,
            exceeds_at: exceeds_on
                .and_then(|day| now.checked_add(SignedDuration::from_hours(24 * i64::from(day))).ok()),
            already_exceeds: exceeds_on == Some(0),
            restore_seconds,
            writes_during_restore: writes as u64,
            raft_trailing_logs: limits.trailing_logs,
            recommended_raft_trailing_logs: enough_logs.max(limits.trailing_logs),
        }
    }
}

/// How fast the state grows, or `None` unless both have a time, and the new one is later. `loads` are the old
/// and the new total.
pub(super) fn growth(
    old: &Scanned,
    new: &Scanned,
    loads: Option<(&Model, [Load; 2])>,
    limits: &GrowthLimits,
) -> Option<Growth> {
    let (old_meta, new_meta) = (old.meta.as_ref()?, new.meta.as_ref()?);
    let now = new_meta.time()?;
    let seconds = now.duration_since(old_meta.time()?).as_secs_f64();
    if seconds <= 0.0 {
        return None;
    }
    let mut growth = Growth {
        seconds,
        writes_per_second: new_meta.index.checked_sub(old_meta.index)? as f64 / seconds,
        bytes_per_day: per_day(old.state_bytes, new.state_bytes, seconds),
        restore: None,
    };
    growth.restore = loads.map(|(model, loads)| growth.outlook(now, model, &loads, limits));
    Some(growth)
}
