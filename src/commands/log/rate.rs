//! Entries over time.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{callers::Caller, writers::LogWriter};
use crate::{base::text::Text, product::touch::TouchKind};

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
    pub peak_entries: u64,
    /// What was written most in it. `None` if nothing was written twice.
    pub peak_writer: Option<Text>,
    pub peak_writer_entries: u64,
    /// Who sent most of it.
    pub peak_caller: Option<Caller>,
    pub peak_caller_entries: u64,
}

/// A write that has a time.
pub(super) struct Timed {
    pub time: Timestamp,
    pub entries: u64,
    /// Places in the lists of writers and of callers.
    pub writers: Vec<usize>,
    pub caller: usize,
}

/// A key's entries count for its folders too, so this takes the deepest name that has most of the
/// busiest one's entries.
fn most_written(counts: &BTreeMap<usize, u64>, writers: &[LogWriter]) -> Option<(usize, u64)> {
    let name = |writer: usize| &writers[writer].name.0;
    let repeated = || counts.iter().map(|(&writer, &count)| (writer, count)).filter(|(_, count)| *count > 1);
    let (busiest, most) = repeated().max_by_key(|&(writer, count)| (count, name(writer).len()))?;
    if writers[busiest].kind != TouchKind::Prefix {
        return Some((busiest, most));
    }
    let inside =
        repeated().filter(|&(writer, count)| name(writer).starts_with(name(busiest)) && 2 * count > most);
    inside.max_by_key(|&(writer, _)| name(writer).len())
}

pub(super) fn rate(timed: &[Timed], writers: &[LogWriter], callers: &[&Caller]) -> Option<Rate> {
    let times = || timed.iter().map(|write| write.time);
    let (start, end) = (times().min()?, times().max()?);
    let span = end.duration_since(start);
    let least = span.as_secs() / MAX_BUCKETS + 1;
    let bucket_seconds = ROUND_SECONDS.into_iter().find(|&round| round >= least).unwrap_or(least);
    let bucket = |time: Timestamp| (time.duration_since(start).as_secs() / bucket_seconds) as usize;
    let mut entries = vec![0u64; bucket(end) + 1];
    for write in timed {
        entries[bucket(write.time)] += write.entries;
    }
    let (peak, &peak_entries) = entries.iter().enumerate().rev().max_by_key(|(_, count)| **count)?;

    let mut by_writer = BTreeMap::<usize, u64>::new();
    let mut by_caller = BTreeMap::<usize, u64>::new();
    for write in timed.iter().filter(|write| bucket(write.time) == peak) {
        for &writer in &write.writers {
            *by_writer.entry(writer).or_default() += write.entries;
        }
        *by_caller.entry(write.caller).or_default() += write.entries;
    }
    let writer = most_written(&by_writer, writers);
    let caller = by_caller.into_iter().max_by_key(|(_, count)| *count);
    Some(Rate {
        start,
        end,
        mean_per_second: entries.iter().sum::<u64>() as f64 / span.as_secs_f64().max(1.0),
        bucket_seconds,
        peak_at: start.checked_add(jiff::SignedDuration::from_secs(peak as i64 * bucket_seconds)).ok()?,
        peak_per_second: peak_entries as f64 / bucket_seconds as f64,
        peak_entries,
        peak_writer: writer.map(|(writer, _)| writers[writer].name.clone()),
        peak_writer_entries: writer.map_or(0, |(_, count)| count),
        peak_caller: caller.map(|(caller, _)| callers[caller].clone()),
        peak_caller_entries: caller.map_or(0, |(_, count)| count),
        entries,
    })
}
