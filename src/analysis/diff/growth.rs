//! How fast a cluster writes and grows, from two of its snapshots, and what follows for its restores.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::{analysis::memory::model::Model, consul::state::load::Load, scan::pass::Scanned};

/// Consul's.
pub(crate) const DEFAULT_TRAILING_LOGS: u64 = 10_240;
const DAY: f64 = 86_400.0;
/// A date further off than this says nothing.
const HORIZON_DAYS: u32 = 3650;
/// A follower also has to receive the snapshot and to catch up, and a restore's time varies twofold.
const MARGIN: f64 = 4.0;

#[derive(Serialize)]
pub(crate) struct Growth {
    pub seconds: f64,
    pub writes_per_second: f64,
    pub bytes_per_day: f64,
    pub restore: Option<Outlook>,
}

/// All of it is an estimate.
#[derive(Serialize)]
pub(crate) struct Outlook {
    pub memory_bytes_per_day: f64,
    pub max_rss_bytes: Option<u64>,
    /// When a restore stops fitting. The new snapshot's time if it has already; `None` if not in ten years.
    pub exceeds_at: Option<Timestamp>,
    pub already_exceeds: bool,
    pub restore_seconds: f64,
    pub writes_during_restore: u64,
    pub raft_trailing_logs: u64,
    pub recommended_raft_trailing_logs: u64,
}

pub(crate) struct Limits {
    pub max_rss: Option<u64>,
    pub trailing_logs: u64,
}

/// `None` unless both have a time, and the new one is later. `loads` are the old and the new total.
pub(super) fn growth(
    old: &Scanned,
    new: &Scanned,
    loads: Option<(&Model, [Load; 2])>,
    limits: &Limits,
) -> Option<Growth> {
    let (old_meta, new_meta) = (old.meta.as_ref()?, new.meta.as_ref()?);
    let now = new_meta.time()?;
    let seconds =
        Some(now.duration_since(old_meta.time()?).as_secs_f64()).filter(|&seconds| seconds > 0.0)?;
    let (writes_per_second, days) =
        (new_meta.index.checked_sub(old_meta.index)? as f64 / seconds, seconds / DAY);
    let restore = loads.map(|(model, loads)| {
        // The copies go with the square of the sidecars, so it is their root that grows evenly.
        let [old, new] = loads.map(|load| {
            ((model.peak(&load) - model.copies(&load)) as f64, (model.copies(&load) as f64).sqrt())
        });
        let ahead = |old: f64, new: f64, day: u32| (new + (new - old) / days * f64::from(day)).max(0.0);
        let peak_on = |day: u32| ahead(old.0, new.0, day) + ahead(old.1, new.1, day).powi(2);
        let exceeds_on =
            limits.max_rss.and_then(|most| (0..=HORIZON_DAYS).find(|&day| peak_on(day) > most as f64));
        let restore_seconds = model.restore(&loads[1]).seconds;
        let writes = writes_per_second * restore_seconds;
        Outlook {
            memory_bytes_per_day: (model.peak(&loads[1]) as f64 - model.peak(&loads[0]) as f64) / days,
            max_rss_bytes: limits.max_rss,
            exceeds_at: exceeds_on
                .and_then(|day| now.checked_add(SignedDuration::from_hours(24 * i64::from(day))).ok()),
            already_exceeds: exceeds_on == Some(0),
            restore_seconds,
            writes_during_restore: writes as u64,
            raft_trailing_logs: limits.trailing_logs,
            recommended_raft_trailing_logs: (((writes * MARGIN / 1000.0).ceil() * 1000.0) as u64)
                .max(limits.trailing_logs),
        }
    });
    Some(Growth {
        seconds,
        writes_per_second,
        bytes_per_day: (new.state_bytes as f64 - old.state_bytes as f64) / days,
        restore,
    })
}
