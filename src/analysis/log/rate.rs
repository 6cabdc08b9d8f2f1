//! Entries over time.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::writers::Writer;
use crate::text::Text;

const MAX_BUCKETS: i64 = 60;
const ROUND_SECONDS: [i64; 10] = [1, 2, 5, 10, 30, 60, 300, 900, 3600, 86_400];

#[derive(Serialize)]
pub(crate) struct Rate {
    pub start: Timestamp,
    pub end: Timestamp,
    pub mean_per_second: f64,
    pub bucket_seconds: i64,
    pub entries: Vec<u64>,
    /// The fullest bucket.
    pub peak_at: Timestamp,
    pub peak_per_second: f64,
    /// Who wrote most in it.
    pub peak_writer: Option<Text>,
}

/// `timed` has each entry's time, and its place in `writers`.
pub(super) fn rate(timed: &[(Timestamp, Option<usize>)], writers: &[Writer]) -> Option<Rate> {
    let (start, end) =
        (timed.iter().map(|(time, _)| *time).min()?, timed.iter().map(|(time, _)| *time).max()?);
    let span = end.duration_since(start);
    let least = span.as_secs() / MAX_BUCKETS + 1;
    let bucket_seconds = ROUND_SECONDS.into_iter().find(|&round| round >= least).unwrap_or(least);
    let bucket = |time: Timestamp| (time.duration_since(start).as_secs() / bucket_seconds) as usize;
    let mut entries = vec![0u64; bucket(end) + 1];
    for (time, _) in timed {
        entries[bucket(*time)] += 1;
    }
    let (peak, &most) = entries.iter().enumerate().rev().max_by_key(|(_, count)| **count)?;
    let mut in_peak = BTreeMap::<usize, u64>::new();
    for &(time, writer) in timed {
        if let Some(writer) = writer.filter(|_| bucket(time) == peak) {
            *in_peak.entry(writer).or_default() += 1;
        }
    }
    Some(Rate {
        start,
        end,
        mean_per_second: timed.len() as f64 / span.as_secs_f64().max(1.0),
        bucket_seconds,
        peak_at: start.checked_add(jiff::SignedDuration::from_secs(peak as i64 * bucket_seconds)).ok()?,
        peak_per_second: most as f64 / bucket_seconds as f64,
        peak_writer: in_peak
            .into_iter()
            .max_by_key(|(_, count)| *count)
            .and_then(|(writer, _)| Some(writers.get(writer)?.name.clone())),
        entries,
    })
}
