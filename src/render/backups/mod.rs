//! The page of `backups`.

pub(crate) mod prometheus;

use serde::Serialize;

use super::{
    advice,
    diff::describe_daily_rate,
    error,
    page::{Align, Block, Page, Report, Tone, bar, sparkline},
};
use crate::{
    base::{
        error::Error,
        steps::Steps,
        text::Text,
        units,
        units::{bytes, change, count, counted, seconds, share, signed_bytes},
    },
    commands::{
        backups::{
            Backups, Trend,
            files::{Backup, BackupFigures, BackupProblem, BackupStatus, TimeSource},
            gates::{BackupGate, GateKind, relative_change},
        },
        diff::{growth::Growth, report::Difference, tally::DeltaRow},
    },
};

/// JSON has them all.
const FILES_SHOWN: usize = 10;
const CHANGES_SHOWN: usize = 5;
/// The most changes in JSON and in metrics.
const CHANGES_LISTED: usize = 20;
const SPARKLINE_CELLS: usize = 24;

/// A service, job, key prefix or other type of record that has changed in size.
#[derive(Serialize)]
struct Changed<'a> {
    kind: &'static str,
    #[serde(flatten)]
    row: &'a DeltaRow,
}

/// The largest change first. No record is in two of them, but for the nodes, which are in none.
fn changes(difference: &Difference) -> Vec<Changed<'_>> {
    let mut all = Vec::new();
    let owners =
        [("service", &difference.services), ("job", &difference.jobs), ("keys", &difference.prefixes)];
    for (kind, rows) in owners {
        all.extend(rows.iter().map(|row| Changed { kind, row }));
    }
    // The types of the other products are their jobs and keys over again.
    if difference.target.is_some() {
        let has_owners = |row: &DeltaRow| matches!(&row.name.0[..], b"Register" | b"KVS");
        all.extend(
            difference.types.iter().filter(|row| !has_owners(row)).map(|row| Changed { kind: "type", row }),
        );
    }
    all.retain(|changed| changed.row.delta.bytes != 0);
    all.sort_by_key(|changed| std::cmp::Reverse(changed.row.delta.bytes.unsigned_abs()));
    all.truncate(CHANGES_LISTED);
    all
}

/// What is wrong, without what to do about one file.
fn first_line(error: &Error) -> String {
    error::describe(error).lines().next().unwrap_or_default().into()
}

fn describe_problem(backup: &Backup) -> Option<String> {
    let path = Text::from(backup.path.as_path());
    Some(match backup.problem.as_ref()? {
        BackupProblem::WillNotRestore(finding) => {
            let intact = if finding.code.stops_load() { "" } else { " intact" };
            format!("{path} will not restore{intact} [{}]: {finding}", finding.code)
        }
        BackupProblem::Unreadable(error) => format!("{path} was not checked: {}", first_line(error)),
        BackupProblem::NoSnapshot(error) => first_line(error),
        BackupProblem::OtherCluster => format!("{path} is a snapshot of another cluster than the good ones"),
    })
}

fn describe_gate(gate: &BackupGate, has_backup: bool) -> String {
    let limit = match gate.gate {
        GateKind::Age => seconds(gate.limit),
        GateKind::Growth | GateKind::Shrinkage => format!("{}%", (gate.limit * 1e4).round() / 100.0),
        GateKind::Memory => bytes(gate.limit as u64),
    };
    let found = match (gate.gate, gate.value) {
        _ if !has_backup => "there is no good backup".into(),
        (GateKind::Age, Some(age)) if age < 0.0 => {
            format!("the newest good backup is dated {} ahead of this machine's clock", seconds(-age))
        }
        (GateKind::Age, Some(age)) => format!("the newest good backup is {} old", seconds(age)),
        (GateKind::Memory, Some(peak)) => {
            format!("a restore of the newest good backup needs a limit of {}", bytes(peak as u64))
        }
        (GateKind::Memory, None) => "memory is predicted only for Consul".into(),
        (_, Some(step)) => format!("the state changed by {} since the backup before", change(step)),
        (_, None) => "there is no earlier backup to compare with".into(),
    };
    format!("--{} {limit} {}: {found}.", gate.gate, if gate.ok { "passes" } else { "FAILS" })
}

/// A figure over time, and its first and last value.
fn describe_series(values: &[u64], show: fn(u64) -> String) -> Option<String> {
    let [first, .., last] = *values else { return None };
    let line = sparkline(values, SPARKLINE_CELLS);
    Some(format!("{line}  {} to {} ({})", show(first), show(last), change(relative_change(first, last))))
}

impl Backups {
    fn summary(&self) -> String {
        let (folder, [good, bad, foreign]) = (
            &self.folder,
            [BackupStatus::Good, BackupStatus::Bad, BackupStatus::Foreign].map(|status| self.count(status)),
        );
        if self.files.is_empty() {
            return format!("FAILED. {folder} has no backup.");
        }
        let mut words = format!("{}. {folder} has ", if self.ok { "OK" } else { "FAILED" });
        words += &counted(good, "good backup");
        if bad + foreign > 0 {
            words += &format!(", {} and {}", counted(bad, "bad file"), counted(foreign, "foreign file"));
        }
        words += ".";
        if let Some((backup, figures)) = self.good().next_back() {
            words += &format!(" The newest good one is {}, from {}.", backup.file, units::time(figures.time));
        }
        words
    }

    fn add_problems(&self, page: &mut Page) {
        let mut problems: Vec<String> = self.files.iter().rev().filter_map(describe_problem).collect();
        if problems.len() > FILES_SHOWN {
            let more = count((problems.len() - FILES_SHOWN) as u64);
            problems.truncate(FILES_SHOWN);
            problems.push(format!("--format json has {more} more."));
        }
        page.list("Bad and foreign files", problems);
        if let Some(advice) = &self.advice {
            page.advise(&advice::word(advice));
        }
    }

    fn add_series(&self, page: &mut Page) {
        let series = |figure: fn(&BackupFigures) -> Option<u64>, show: fn(u64) -> String| {
            describe_series(&self.good().filter_map(|(_, figures)| figure(figures)).collect::<Vec<_>>(), show)
        };
        let all = [
            ("State", series(|figures| Some(figures.state_bytes), bytes)),
            ("Records", series(|figures| Some(figures.records), count)),
            ("Est. memory", series(|figures| figures.peak_rss_bytes, bytes)),
        ];
        let fields: Vec<_> = all.into_iter().filter_map(|(label, line)| Some((label, line?))).collect();
        if !fields.is_empty() {
            page.push(Block::Heading("From the oldest good backup to the newest".into()));
            page.fields(fields);
        }
    }

    fn add_files(&self, page: &mut Page) {
        let good: Vec<_> = self.good().collect();
        let (earlier, latest) = good.split_at(good.len().saturating_sub(FILES_SHOWN));
        let largest = latest.iter().map(|(_, figures)| figures.state_bytes).max().unwrap_or(0);
        let mut rows = Vec::new();
        if !earlier.is_empty() {
            rows.push(vec![format!("({} earlier)", count(earlier.len() as u64))]);
        }
        for (backup, figures) in latest {
            let mut row = vec![
                backup.file.to_string(),
                figures.time.strftime("%Y-%m-%d %H:%M").to_string(),
                bytes(figures.state_bytes),
                bar(share(figures.state_bytes, largest) / 2.0),
                count(figures.records),
            ];
            row.extend(figures.peak_rss_bytes.map(bytes));
            rows.push(row);
        }
        let columns = [
            ("Backup", Align::Left),
            ("Taken (UTC)", Align::Right),
            ("State", Align::Right),
            ("", Align::Bar),
            ("Records", Align::Right),
            ("Est. memory", Align::Right),
        ];
        page.table(&columns[..rows.last().map_or(0, Vec::len)], rows);
    }

    fn known_trend(&self) -> Option<&Trend> {
        self.trend.as_ref()?.as_ref().ok()
    }

    fn add_trend(&self, page: &mut Page) {
        let Some(Trend { since, difference }) = self.known_trend() else { return };
        let mut items = Vec::new();
        for Changed { kind, row } in changes(difference).into_iter().take(CHANGES_SHOWN) {
            let (added, removed) = (counted(row.delta.added, "record"), count(row.delta.removed));
            let size = signed_bytes(row.delta.bytes);
            items.push(format!("{kind} {}: {size}, with {added} added and {removed} removed", row.name));
        }
        page.list(&format!("What changed most since {since}"), items);
        if let Some(growth) = &difference.growth {
            page.fields(vec![("Growth", describe_daily_rate(growth))]);
        }
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let undated = self.good().filter(|(_, figures)| figures.time_source == TimeSource::File).count();
        if undated > 0 {
            notes.push(format!(
                "For {} with no time inside, the time shown is the file's. Copying a file changes that.",
                counted(undated as u64, "backup")
            ));
        }
        if self.files.iter().any(|backup| matches!(backup.problem, Some(BackupProblem::NoSnapshot(_)))) {
            notes.push(
                "If other files belong in the folder, name the backups, as in --match '*.snap'.".into(),
            );
        }
        if let Some(Err(error)) = &self.trend {
            notes.push(format!("What changed is unknown: {}", first_line(error)));
        }
        notes
    }
}

#[derive(Serialize)]
struct BackupsJson<'a> {
    #[serde(flatten)]
    backups: &'a Backups,
    newest: Option<&'a Text>,
    files: Vec<FileJson<'a>>,
    trend: Option<TrendJson<'a>>,
    advice: Option<Steps>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct FileJson<'a> {
    #[serde(flatten)]
    backup: &'a Backup,
    status: BackupStatus,
    problem: Option<String>,
}

#[derive(Serialize)]
struct TrendJson<'a> {
    since: &'a Text,
    growth: Option<&'a Growth>,
    changes: Vec<Changed<'a>>,
}

impl Report for Backups {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.ok { Tone::Good } else { Tone::Bad }, self.summary());
        let has_backup = self.good().next().is_some();
        page.list("Gates", self.gates.iter().map(|gate| describe_gate(gate, has_backup)));
        self.add_problems(&mut page);
        self.add_series(&mut page);
        self.add_files(&mut page);
        self.add_trend(&mut page);
        page.list("Notes", self.notes());
        page
    }

    fn json(&self) -> impl Serialize {
        let files = self.files.iter().map(|backup| FileJson {
            backup,
            status: backup.status(),
            problem: describe_problem(backup),
        });
        BackupsJson {
            backups: self,
            newest: self.good().next_back().map(|(backup, _)| &backup.file),
            files: files.collect(),
            trend: self.known_trend().map(|Trend { since, difference }| TrendJson {
                since,
                growth: difference.growth.as_ref(),
                changes: changes(difference),
            }),
            advice: self.advice.as_ref().map(advice::word),
            notes: self.notes(),
        }
    }
}
