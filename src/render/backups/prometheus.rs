//! The result of `backups` as metrics.

use super::changes;
use crate::{
    commands::backups::{
        Backups,
        files::{BackupFigures, BackupStatus},
    },
    render::metrics::{Metrics, label},
};

/// Each is a series of its own, so a folder full of rubbish may not name them all.
const MAX_FAILED_FILES: usize = 20;

fn status_label(status: BackupStatus) -> String {
    let name = match status {
        BackupStatus::Good => "good",
        BackupStatus::Bad => "bad",
        BackupStatus::Foreign => "foreign",
    };
    label("status", name)
}

impl Metrics {
    fn add_verdict(&mut self, backups: &Backups) {
        self.gauge("ok", "1 if every gate passed, and else 0.", Some(f64::from(backups.ok)));
        let checked_at = backups.checked_at.as_second() as f64;
        self.gauge("check_timestamp_seconds", "When the folder was checked.", Some(checked_at));

        let mut gates = vec![(vec![label("gate", "files")], f64::from(backups.has_only_good_files()))];
        for gate in &backups.gates {
            gates.push((vec![label("gate", gate.gate.to_string().as_str())], f64::from(gate.ok)));
        }
        self.gauges("gate_ok", "1 if this gate passed, and else 0.", gates);

        let counts = [BackupStatus::Good, BackupStatus::Bad, BackupStatus::Foreign]
            .map(|status| (vec![status_label(status)], backups.count(status) as f64));
        self.gauges("files", "How many files have this status.", counts);
        let failed = backups.files.iter().rev().filter(|backup| backup.problem.is_some());
        let failed = failed
            .take(MAX_FAILED_FILES)
            .map(|backup| (vec![label("file", backup.file.clone()), status_label(backup.status())], 1.0));
        self.gauges("failed_file", "1 for each of the newest files that are bad or foreign.", failed);
    }

    fn add_newest(&mut self, newest: &BackupFigures) {
        let taken_at = newest.time.as_second() as f64;
        self.gauge("newest_timestamp_seconds", "When the newest good backup was taken.", Some(taken_at));
        let figures = [
            ("newest_file_bytes", "The size of the newest good backup's file.", newest.file_bytes),
            ("newest_state_bytes", "The size of the newest good backup's state.", Some(newest.state_bytes)),
            ("newest_records", "The records in the newest good backup.", Some(newest.records)),
            ("newest_restore_peak_bytes", "The estimated peak memory of its restore.", newest.peak_rss_bytes),
        ];
        for (name, help, value) in figures {
            self.gauge(name, help, value.map(|value| value as f64));
        }
    }
}

pub(crate) fn metrics(backups: &Backups) -> String {
    let mut metrics = Metrics::new("snaptool_backups", label("folder", backups.folder.clone()));
    metrics.add_verdict(backups);
    if let Some((_, newest)) = backups.good().next_back() {
        metrics.add_newest(newest);
    }
    if let Some(trend) = backups.known_trend() {
        let rate = trend.difference.growth.as_ref().and_then(|growth| growth.bytes_per_day);
        metrics.gauge("daily_growth_bytes", "How much the state grows in a day.", rate.map(f64::round));
        let changes = changes(&trend.difference).into_iter().map(|changed| {
            let labels = vec![label("kind", changed.kind), label("name", changed.row.name.clone())];
            (labels, changed.row.delta.bytes as f64)
        });
        metrics.gauges("change_bytes", "The largest changes in the state's size.", changes);
    }
    metrics.text
}
