//! The limits that fail a benchmark in CI.

use std::{io::Read, path::Path, time::Duration};

use serde::Deserialize;

use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        text::Text,
        units::some_of,
        versioned_json,
        versioned_json::OwnFormat,
    },
    product::any::Build,
    server::run::Mode,
};

pub(super) const FORMAT: OwnFormat =
    OwnFormat { name: "snaptool-bench", version: 1, remake: Hint::RemakeBaseline };

pub(crate) struct Gates {
    pub max_rss: Option<u64>,
    pub max_time: Option<Duration>,
    pub baseline: Option<Baseline>,
    /// The allowed regression, which is of the peak only: on shared machines, time varies too much between
    /// runs to be compared.
    pub max_regression: f64,
}

/// What is read of an earlier benchmark.
#[derive(Deserialize)]
pub(crate) struct Baseline {
    #[serde(flatten)]
    pub build: Build,
    pub mode: Mode,
    results: Vec<Earlier>,
}

#[derive(Deserialize)]
struct Earlier {
    file: Text,
    peak_rss_bytes: u64,
    seconds: f64,
    error: Option<String>,
}

/// A limit, and what was measured against it.
pub(crate) enum RestoreGate {
    Peak {
        bytes: u64,
        most: u64,
    },
    Time {
        seconds: f64,
        most: f64,
    },
    /// `growth` and `most` are shares of the baseline's peak.
    Regression {
        before: RunFigures,
        now: RunFigures,
        growth: f64,
        most: f64,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct RunFigures {
    pub peak_rss_bytes: u64,
    pub seconds: f64,
}

impl RestoreGate {
    pub fn is_passed(&self) -> bool {
        match self {
            Self::Peak { bytes, most } => bytes <= most,
            Self::Time { seconds, most } => seconds <= most,
            Self::Regression { growth, most, .. } => growth <= most,
        }
    }
}

impl Baseline {
    pub fn read(name: &str, text: impl Read) -> Result<Self> {
        versioned_json::read(&FORMAT, name, text)
    }

    /// The result for the same path, or else the only one with that file name, or else the only one.
    fn find(&self, file: &Text, is_only_file: bool) -> Option<&Earlier> {
        if let Some(same) = self.results.iter().find(|earlier| earlier.file == *file) {
            return Some(same);
        }
        let base_name = |file: &Text| Path::new(&file.to_string()).file_name().map(ToOwned::to_owned);
        let namesakes: Vec<&Earlier> =
            self.results.iter().filter(|earlier| base_name(&earlier.file) == base_name(file)).collect();
        if let [namesake] = namesakes[..] {
            return Some(namesake);
        }
        match &self.results[..] {
            [only] if is_only_file => Some(only),
            _ => None,
        }
    }

    fn figures_for(&self, file: &Text, is_only_file: bool) -> Result<RunFigures> {
        let Some(found) = self.find(file, is_only_file) else {
            let known = some_of(self.results.iter().map(|earlier| &earlier.file), 5);
            let message = format!("the baseline has no single result for {file}; it has: {known}");
            return Err(Error::invalid(message)
                .hint("Keep the file names, or compare one file with a baseline of one."));
        };
        if found.error.is_some() || found.peak_rss_bytes == 0 {
            let message = format!("the baseline's restore of {} failed, so it is no measure", found.file);
            return Err(Error::invalid(message).suggest(Hint::RemakeBaseline));
        }
        Ok(RunFigures { peak_rss_bytes: found.peak_rss_bytes, seconds: found.seconds })
    }
}

impl Gates {
    pub(super) fn baselines_for(&self, files: &[Text]) -> Result<Vec<Option<RunFigures>>> {
        let Some(baseline) = &self.baseline else { return Ok(vec![None; files.len()]) };
        files.iter().map(|file| baseline.figures_for(file, files.len() == 1).map(Some)).collect()
    }

    pub(super) fn judge(&self, now: RunFigures, baseline: Option<RunFigures>) -> Vec<RestoreGate> {
        let mut gates = Vec::new();
        if let Some(most) = self.max_rss {
            gates.push(RestoreGate::Peak { bytes: now.peak_rss_bytes, most });
        }
        if let Some(most) = self.max_time {
            gates.push(RestoreGate::Time { seconds: now.seconds, most: most.as_secs_f64() });
        }
        if let Some(before) = baseline {
            let growth = now.peak_rss_bytes as f64 / before.peak_rss_bytes as f64 - 1.0;
            gates.push(RestoreGate::Regression { before, now, growth, most: self.max_regression });
        }
        gates
    }
}
