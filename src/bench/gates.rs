//! The limits that fail a benchmark in CI.

use std::{io::Read, path::Path, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{
    consul::versions::Release,
    error::{Error, Result},
    server::run::Mode,
    text::Text,
    units::{bytes, seconds, some_of},
    versioned_json::{self, Format},
};

pub(super) const FORMAT: Format =
    Format { name: "snaptool-bench", version: 1, maker: "snaptool bench restore --format json" };

pub(crate) struct Gates {
    pub max_rss: Option<u64>,
    pub max_time: Option<Duration>,
    pub baseline: Option<Baseline>,
    /// Of the peak only: on shared machines, time varies too much between runs to be compared.
    pub max_regression: f64,
}

/// What is read of an earlier benchmark.
#[derive(Deserialize)]
pub(crate) struct Baseline {
    consul: Release,
    mode: Mode,
    results: Vec<Earlier>,
}

#[derive(Deserialize)]
pub(super) struct Earlier {
    file: Text,
    peak_rss_bytes: u64,
    seconds: f64,
    error: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Gate {
    /// The flag, without its dashes.
    pub name: &'static str,
    pub ok: bool,
    pub message: String,
}

impl Baseline {
    pub fn read(name: &str, text: impl Read) -> Result<Self> {
        versioned_json::read(&FORMAT, name, text)
    }

    /// The result for the same path, or else the only one with that file name, or else the only one.
    fn result_for(&self, file: &Text, is_only_file: bool) -> Result<&Earlier> {
        let base_name = |file: &Text| Path::new(&file.to_string()).file_name().map(ToOwned::to_owned);
        let namesakes: Vec<&Earlier> =
            self.results.iter().filter(|earlier| base_name(&earlier.file) == base_name(file)).collect();
        let found =
            match (namesakes.iter().find(|earlier| earlier.file == *file), &namesakes[..], &self.results[..])
            {
                (Some(&found), ..) | (_, &[found], _) => found,
                (_, _, [only]) if is_only_file => only,
                _ => {
                    let known = some_of(self.results.iter().map(|earlier| &earlier.file), 5);
                    return Err(Error::invalid(format!(
                        "the baseline has no single result for {file}; it has: {known}"
                    ))
                    .hint("Keep the file names, or compare one file with a baseline of one."));
                }
            };
        match found.error.is_some() || found.peak_rss_bytes == 0 {
            true => Err(Error::invalid(format!(
                "the baseline's restore of {} failed, so it is no measure",
                found.file
            ))
            .hint(FORMAT.remake())),
            false => Ok(found),
        }
    }
}

impl Gates {
    pub(super) fn baselines_for(&self, files: &[Text]) -> Result<Vec<Option<&Earlier>>> {
        files
            .iter()
            .map(|file| {
                self.baseline.as_ref().map(|baseline| baseline.result_for(file, files.len() == 1)).transpose()
            })
            .collect()
    }

    pub(super) fn notes(&self, consul: Release, mode: Mode) -> Vec<String> {
        let other =
            self.baseline.iter().filter(|baseline| (baseline.consul, baseline.mode) != (consul, mode));
        other
            .map(|baseline| {
                format!(
                    "The baseline is from another set-up: Consul {} in {} mode.",
                    baseline.consul, baseline.mode
                )
            })
            .collect()
    }

    pub(super) fn judge(&self, peak: u64, time: f64, baseline: Option<&Earlier>) -> Vec<Gate> {
        let gate = |name: &'static str, ok: bool, measured: String, limit: String| Gate {
            name,
            ok,
            message: format!("{measured} {} --{name} {limit}", if ok { "is within" } else { "exceeds" }),
        };
        let of_memory = self
            .max_rss
            .map(|most| gate("max-rss", peak <= most, format!("the peak of {}", bytes(peak)), bytes(most)));
        let of_time = self.max_time.map(|most| most.as_secs_f64()).map(|most| {
            gate("max-time", time <= most, format!("the time of {}", seconds(time)), seconds(most))
        });
        let of_growth = baseline.map(|earlier| {
            let growth = peak as f64 / earlier.peak_rss_bytes as f64 - 1.0;
            let measured = format!(
                "the peak's change of {:+.1}%, from {} in {} to {} in {},",
                100.0 * growth,
                bytes(earlier.peak_rss_bytes),
                seconds(earlier.seconds),
                bytes(peak),
                seconds(time),
            );
            gate(
                "max-regression",
                growth <= self.max_regression,
                measured,
                format!("{}%", (1000.0 * self.max_regression).round() / 10.0),
            )
        });
        [of_memory, of_time, of_growth].into_iter().flatten().collect()
    }
}
