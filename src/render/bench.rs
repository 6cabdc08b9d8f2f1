//! The pages of `bench restore` and `bench calibrate`.

use super::page::{Align, Block, Page, Report, Tone, sparkline};
use crate::{
    analysis::memory::profile::Basis,
    bench::{
        calibrate::Calibration,
        restore::{Benchmark, Measured},
    },
    server::run::Isolation,
    units::{bytes, change, counted, percent, seconds},
};

/// The width of a run's memory curve.
const CURVE_CELLS: usize = 16;

fn describe_isolation(isolation: Isolation) -> &'static str {
    match isolation {
        Isolation::NetworkNamespace => "a private network namespace with only loopback",
        Isolation::Loopback => "loopback only, by configuration: this system allows no network namespace",
    }
}

/// A figure of one file, for a row of the comparison.
type Cell<'a> = &'a dyn Fn(&Measured) -> String;

impl Benchmark {
    fn add_comparison(&self, page: &mut Page) {
        let measured: Vec<&Measured> = self.results.iter().filter(|result| !result.runs.is_empty()).collect();
        let Some(first) = measured.first() else { return };
        let at_least = |result: &Measured, figure: String| {
            if result.error.is_some() { format!("> {figure}") } else { figure }
        };
        let if_restored =
            |result: &Measured, figure: String| if result.error.is_some() { "-".into() } else { figure };
        let against = |figure: u64, base: u64| change(figure as f64 / base as f64 - 1.0);
        let has_repeats = measured.iter().any(|result| result.runs.len() > 1);
        let rows: [(&str, bool, Cell<'_>); 10] = [
            ("State", true, &|result| bytes(result.state_bytes)),
            ("Peak RSS", true, &|result| at_least(result, bytes(result.peak_rss_bytes))),
            ("  against the first", measured.len() > 1 && first.error.is_none(), &|result| {
                if_restored(result, against(result.peak_rss_bytes, first.peak_rss_bytes))
            }),
            ("  predicted", true, &|result| bytes(result.predicted_peak_rss_bytes)),
            ("  error of that", true, &|result| {
                if_restored(result, against(result.predicted_peak_rss_bytes, result.peak_rss_bytes))
            }),
            ("Live heap", true, &|result| result.live_heap_bytes.map_or("-".into(), bytes)),
            ("Wall time", true, &|result| at_least(result, seconds(result.seconds))),
            ("CPU time", true, &|result| at_least(result, seconds(result.cpu_seconds))),
            ("Spread: peak, time", has_repeats, &|result| {
                format!("{}, {}", percent(result.peak_rss_spread), percent(result.seconds_spread))
            }),
            ("RSS over time", true, &|result| sparkline(&result.rss_over_time, CURVE_CELLS)),
        ];
        // Three files fit a terminal side by side.
        for group in measured.chunks(3) {
            let names: Vec<String> = group.iter().map(|result| result.file.to_string()).collect();
            let columns: Vec<_> = [""]
                .into_iter()
                .chain(names.iter().map(String::as_str))
                .map(|name| (name, Align::Left))
                .collect();
            let shown = rows.iter().filter(|(_, is_shown, _)| *is_shown);
            page.table(
                &columns,
                shown.map(|(label, _, cell)| {
                    [label.to_string()].into_iter().chain(group.iter().map(|result| cell(result))).collect()
                }),
            );
        }
    }
}

impl Report for Benchmark {
    fn page(&self) -> Page {
        let mut page = Page::default();
        for result in &self.results {
            let gates = |ok: bool| {
                result
                    .gates
                    .iter()
                    .filter(|gate| gate.ok == ok)
                    .map(|gate| gate.message.as_str())
                    .collect::<Vec<_>>()
                    .join("; ")
            };
            let restored = format!(
                "restored in {} with a peak of {}",
                seconds(result.seconds),
                bytes(result.peak_rss_bytes)
            );
            let (tone, outcome) = match &result.error {
                Some(error) => (Tone::Bad, format!("FAILED: {error}")),
                None if !result.ok => (Tone::Bad, format!("FAILED: {}.", gates(false))),
                None if result.gates.is_empty() => (Tone::Good, format!("{restored}.")),
                None => (Tone::Good, format!("passed: {}.", gates(true))),
            };
            page.say(tone, format!("{}: {outcome}", result.file));
        }
        self.add_comparison(&mut page);
        let runs = match self.results.iter().map(|result| result.runs.len()).max() {
            Some(runs @ 2..) => format!("medians of {runs} runs"),
            _ => "one run; --runs shows the spread".into(),
        };
        let basis = match self.results.first().map(|result| result.prediction_basis) {
            Some(Basis::Measured) => "measured on this version",
            _ => "inferred from source; `snaptool bench calibrate` fits this version",
        };
        let mut fields =
            vec![("Consul", format!("{}, {} mode, {runs}", self.consul, self.mode)), ("Model", basis.into())];
        fields.extend(self.isolation.map(|isolation| ("Isolation", describe_isolation(isolation).into())));
        page.push(Block::Fields(fields));
        page.list("Notes", self.notes.iter().cloned());
        page
    }
}

impl Report for Calibration {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let worst = self.validation.iter().map(|trial| trial.error.abs()).fold(0.0, f64::max);
        page.say(Tone::Plain, format!(
            "Fitted Consul {} to {}. Its restore is {} in the sidecars of one service. On {} outside the fit, the predicted peak is within {}.",
            self.profile.consul, counted(self.fitted_runs as u64, "restore"), if self.quadratic { "quadratic" } else { "linear" },
            counted(self.validation.len() as u64, "snapshot"), percent(worst),
        ));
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
        page.push(Block::Fields(vec![("Isolation", describe_isolation(self.isolation).into())]));
        page
    }
}
