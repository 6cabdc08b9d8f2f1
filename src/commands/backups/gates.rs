//! The limits that a folder of backups is held to.

use jiff::Timestamp;
use serde::Serialize;

use super::files::BackupFigures;
use crate::memory::model::recommended_limit;

/// How far a server's clock may be ahead. A backup that is dated later would look fresh for too long.
const MAX_SKEW_SECONDS: f64 = 3600.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct BackupLimits {
    pub max_age_seconds: Option<f64>,
    /// Shares of the state of the backup before the newest.
    pub max_growth: Option<f64>,
    pub max_shrink: Option<f64>,
    pub max_rss: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub(crate) enum GateKind {
    #[serde(rename = "max-age")]
    Age,
    #[serde(rename = "max-growth")]
    Growth,
    #[serde(rename = "max-shrink")]
    Shrinkage,
    #[serde(rename = "max-rss")]
    Memory,
}

impl std::fmt::Display for GateKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// One limit and its result. Its figures are seconds, shares or bytes.
#[derive(Serialize)]
pub(crate) struct BackupGate {
    pub gate: GateKind,
    pub ok: bool,
    pub limit: f64,
    /// The measured figure, or `None` if there is nothing to measure. For both growth and shrinkage it is the
    /// signed change.
    pub value: Option<f64>,
}

pub(crate) fn relative_change(old: u64, new: u64) -> f64 {
    (new as f64 - old as f64) / old.max(1) as f64
}

impl BackupLimits {
    /// `newest` and `previous` are the last two good backups. One alone has not changed in size.
    pub(super) fn check(
        self,
        newest: Option<&BackupFigures>,
        previous: Option<&BackupFigures>,
        now: Timestamp,
    ) -> Vec<BackupGate> {
        let mut gates = Vec::new();
        if let Some(limit) = self.max_age_seconds {
            let value = newest.map(|newest| now.duration_since(newest.time).as_secs_f64());
            let ok = value.is_some_and(|age| (-MAX_SKEW_SECONDS..=limit).contains(&age));
            gates.push(BackupGate { gate: GateKind::Age, ok, limit, value });
        }
        let change = previous.zip(newest).map(|(old, new)| relative_change(old.state_bytes, new.state_bytes));
        if let Some(limit) = self.max_growth {
            let ok = newest.is_some() && change.is_none_or(|change| change <= limit);
            gates.push(BackupGate { gate: GateKind::Growth, ok, limit, value: change });
        }
        if let Some(limit) = self.max_shrink {
            let ok = newest.is_some() && change.is_none_or(|change| -change <= limit);
            gates.push(BackupGate { gate: GateKind::Shrinkage, ok, limit, value: change });
        }
        if let Some(limit) = self.max_rss {
            let peak = newest.and_then(|newest| newest.peak_rss_bytes).map(recommended_limit);
            let ok = peak.is_some_and(|peak| peak <= limit);
            let value = peak.map(|peak| peak as f64);
            gates.push(BackupGate { gate: GateKind::Memory, ok, limit: limit as f64, value });
        }
        gates
    }
}
