//! The pages of `bench restore` and `bench calibrate`.

use serde::Serialize;

use super::page::{Align, Page, Report, Tone, sparkline};
use crate::{
    base::{
        finding::Finding,
        units::{bytes, change, counted, percent, seconds},
    },
    commands::bench::{
        calibrate::Calibration,
        gates::RestoreGate,
        restore::{Benchmark, Measured},
    },
    memory::profile::Basis,
    product::any::AnyProduct,
    server::run::{Failure, Isolation, Run},
};

/// The width of a run's memory curve.
const CURVE_CELLS: usize = 16;
/// So many files fit a terminal side by side.
const FILES_PER_TABLE: usize = 3;

pub(crate) fn describe_isolation(isolation: Isolation) -> &'static str {
    match isolation {
        Isolation::NetworkNamespace => "a private network namespace with only loopback",
        Isolation::Loopback => "loopback, with its own certificate: this system allows no network namespace",
    }
}

/// A gate's flag, without its dashes.
fn flag_of(gate: &RestoreGate) -> &'static str {
    match gate {
        RestoreGate::Peak { .. } => "max-rss",
        RestoreGate::Time { .. } => "max-time",
        RestoreGate::Regression { .. } => "max-regression",
    }
}

pub(super) fn describe_gate(gate: &RestoreGate) -> String {
    let (measured, limit) = match *gate {
        RestoreGate::Peak { bytes: peak, most } => (format!("the peak of {}", bytes(peak)), bytes(most)),
        RestoreGate::Time { seconds: time, most } => {
            (format!("the time of {}", seconds(time)), seconds(most))
        }
        RestoreGate::Regression { before, now, growth, most } => {
            let measured = format!(
                "the peak's change of {}, from {} in {} to {} in {},",
                change(growth),
                bytes(before.peak_rss_bytes),
                seconds(before.seconds),
                bytes(now.peak_rss_bytes),
                seconds(now.seconds),
            );
            (measured, format!("{}%", (1000.0 * most).round() / 10.0))
        }
    };
    let verb = if gate.is_passed() { "is within" } else { "exceeds" };
    format!("{measured} {verb} --{} {limit}", flag_of(gate))
}

fn verdict(result: &Measured) -> (Tone, String) {
    if let Some(failure) = &result.failure {
        return (Tone::Bad, format!("FAILED: {}", failure.words()));
    }
    if result.gates.is_empty() {
        let (time, peak) = (seconds(result.seconds), bytes(result.peak_rss_bytes));
        return (Tone::Good, format!("restored in {time} with a peak of {peak}."));
    }
    let deciding: Vec<String> =
        result.gates.iter().filter(|gate| gate.is_passed() == result.ok).map(describe_gate).collect();
    if result.ok {
        (Tone::Good, format!("passed: {}.", deciding.join("; ")))
    } else {
        (Tone::Bad, format!("FAILED: {}.", deciding.join("; ")))
    }
}

/// One file's column of the comparison. `first` is the file that it is held against.
fn figures(result: &Measured, first: Option<&Measured>, has_repeats: bool) -> Vec<(&'static str, String)> {
    let has_failed = result.failure.is_some();
    let at_least = |figure: String| if has_failed { format!("> {figure}") } else { figure };
    let against = |figure: u64, base: u64| {
        if has_failed { "-".into() } else { change(figure as f64 / base as f64 - 1.0) }
    };
    let mut cells =
        vec![("State", bytes(result.state_bytes)), ("Peak RSS", at_least(bytes(result.peak_rss_bytes)))];
    if let Some(first) = first {
        cells.push(("  against the first", against(result.peak_rss_bytes, first.peak_rss_bytes)));
    }
    if let Some(predicted) = result.predicted_peak_rss_bytes {
        cells.extend([
            ("  predicted", bytes(predicted)),
            ("  error of that", against(predicted, result.peak_rss_bytes)),
            ("Live heap", result.live_heap_bytes.map_or("-".into(), bytes)),
        ]);
    }
    cells.extend([
        ("Wall time", at_least(seconds(result.seconds))),
        ("CPU time", at_least(seconds(result.cpu_seconds))),
    ]);
    if has_repeats {
        let spread = format!("{}, {}", percent(result.peak_rss_spread), percent(result.seconds_spread));
        cells.push(("Spread: peak, time", spread));
    }
    cells.push(("RSS over time", sparkline(&result.rss_over_time, CURVE_CELLS)));
    cells
}

fn add_comparison(page: &mut Page, results: &[Measured]) {
    let measured: Vec<&Measured> = results.iter().filter(|result| !result.runs.is_empty()).collect();
    let first = measured.first().copied().filter(|first| measured.len() > 1 && first.failure.is_none());
    let has_repeats = measured.iter().any(|result| result.runs.len() > 1);
    for group in measured.chunks(FILES_PER_TABLE) {
        let names: Vec<String> = group.iter().map(|result| result.file.to_string()).collect();
        let mut columns = vec![("", Align::Left)];
        columns.extend(names.iter().map(|name| (name.as_str(), Align::Left)));
        let mut rows: Vec<Vec<String>> = Vec::new();
        for result in group {
            for (row, (label, cell)) in figures(result, first, has_repeats).into_iter().enumerate() {
                if row == rows.len() {
                    rows.push(vec![label.into()]);
                }
                rows[row].push(cell);
            }
        }
        page.table(&columns, rows);
    }
}

#[derive(Serialize)]
struct BenchmarkJson<'a> {
    #[serde(flatten)]
    benchmark: &'a Benchmark,
    notes: Vec<String>,
    results: Vec<MeasuredJson<'a>>,
}

#[derive(Serialize)]
struct MeasuredJson<'a> {
    #[serde(flatten)]
    measured: &'a Measured,
    error: Option<String>,
    gates: Vec<GateJson>,
    runs: Vec<RunJson<'a>>,
}

#[derive(Serialize)]
struct GateJson {
    name: &'static str,
    ok: bool,
    message: String,
}

#[derive(Serialize)]
struct RunJson<'a> {
    #[serde(flatten)]
    run: &'a Run,
    error: Option<String>,
}

impl<'a> MeasuredJson<'a> {
    fn new(measured: &'a Measured) -> Self {
        let gate = |gate: &RestoreGate| GateJson {
            name: flag_of(gate),
            ok: gate.is_passed(),
            message: describe_gate(gate),
        };
        let run = |run: &'a Run| RunJson { run, error: run.failure.as_ref().map(Failure::words) };
        Self {
            measured,
            error: measured.failure.as_ref().map(Failure::words),
            gates: measured.gates.iter().map(gate).collect(),
            runs: measured.runs.iter().map(run).collect(),
        }
    }
}

impl Report for Benchmark {
    fn page(&self) -> Page {
        let mut page = Page::default();
        for result in &self.results {
            let (tone, outcome) = verdict(result);
            page.say(tone, format!("{}: {outcome}", result.file));
        }
        add_comparison(&mut page, &self.results);
        let runs = match self.results.iter().map(|result| result.runs.len()).max() {
            Some(runs @ 2..) => format!("medians of {runs} runs"),
            _ => "one run; --runs shows the spread".into(),
        };
        let basis = match self.results.first().and_then(|result| result.prediction_basis) {
            Some(Basis::Measured) => "measured on this version",
            _ => "inferred from source; `snaptool bench calibrate` fits this version",
        };
        let (product, release) = self.build.parts();
        let mut fields = vec![(product.name(), format!("{release}, {} mode, {runs}", self.mode))];
        if product == AnyProduct::Consul {
            fields.push(("Model", basis.into()));
        }
        if let Some(isolation) = self.isolation {
            fields.push(("Isolation", describe_isolation(isolation).into()));
        }
        page.fields(fields);
        page.list("Notes", self.notes.iter().map(Finding::words));
        page
    }

    fn json(&self) -> impl Serialize {
        BenchmarkJson {
            benchmark: self,
            notes: self.notes.iter().map(Finding::words).collect(),
            results: self.results.iter().map(MeasuredJson::new).collect(),
        }
    }
}

impl Report for Calibration {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let worst = self.validation.iter().map(|trial| trial.error.abs()).fold(0.0, f64::max);
        let summary = format!(
            "Fitted Consul {} to {}. Its restore is {} in the sidecars of one service. \
             On {} outside the fit, the predicted peak is within {}.",
            self.profile.consul,
            counted(self.fitted_runs as u64, "restore"),
            if self.quadratic { "quadratic" } else { "linear" },
            counted(self.validation.len() as u64, "snapshot"),
            percent(worst),
        );
        page.say(Tone::Plain, summary);
        let figures = ["Measured", "Predicted", "Error", "Built-in error"].map(|title| (title, Align::Right));
        let rows = self.validation.iter().map(|trial| {
            vec![
                trial.shape.into(),
                bytes(trial.peak_rss_bytes),
                bytes(trial.predicted_peak_rss_bytes),
                change(trial.error),
                change(trial.built_in_error),
            ]
        });
        page.table(&[&[("Snapshot", Align::Left)], &figures[..]].concat(), rows);
        page.fields(vec![("Isolation", describe_isolation(self.isolation).into())]);
        page
    }
}
