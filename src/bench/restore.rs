//! Measures the restore of some files.

use serde::Serialize;

use super::gates::{self, Gate, Gates};
use crate::{
    analysis::memory::{model::ModelChoice, profile::Basis},
    archive::source::Source,
    consul::{
        entry::FieldCheck,
        state::{footprint::Footprint, origin::Origin},
        versions::Release,
    },
    error::Result,
    scan::pass::Pass,
    server::{
        binary::Binary,
        run::{Isolation, Limits, Mode, Run},
        stage::Stager,
        system,
    },
    text::Text,
    versioned_json::Label,
};

/// How many points of a run's memory are kept.
const CURVE_POINTS: usize = 48;

pub(crate) struct Options {
    pub binary: Binary,
    pub mode: Mode,
    pub runs: u32,
    pub limits: Limits,
    pub model_choice: ModelChoice,
    pub gates: Gates,
}

#[derive(Serialize)]
pub(crate) struct Benchmark {
    #[serde(flatten)]
    label: Label,
    pub ok: bool,
    pub consul: Release,
    pub mode: Mode,
    /// `None` if no server was started.
    pub isolation: Option<Isolation>,
    pub kill_above_bytes: u64,
    pub notes: Vec<String>,
    pub results: Vec<Measured>,
}

/// The figures are medians of the runs or, if one failed, what that one had reached.
#[derive(Serialize)]
pub(crate) struct Measured {
    pub file: Text,
    pub ok: bool,
    pub error: Option<String>,
    pub state_bytes: u64,
    pub peak_rss_bytes: u64,
    pub live_heap_bytes: Option<u64>,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The range of the runs' peaks, as a share of their median.
    pub peak_rss_spread: f64,
    pub seconds_spread: f64,
    pub predicted_peak_rss_bytes: u64,
    pub prediction_basis: Basis,
    /// Resident bytes at even steps through the run with the median peak.
    pub rss_over_time: Vec<u64>,
    pub gates: Vec<Gate>,
    pub runs: Vec<Run>,
}

/// The median, and the range as a share of it.
pub(super) fn middle(runs: &[Run], figure: fn(&Run) -> f64) -> (f64, f64) {
    let mut values: Vec<f64> = runs.iter().map(figure).collect();
    values.sort_by(f64::total_cmp);
    let (Some(least), Some(most)) = (values.first(), values.last()) else { return (0.0, 0.0) };
    let median = (values[values.len() / 2] + values[(values.len() - 1) / 2]) / 2.0;
    (median, if median > 0.0 { (most - least) / median } else { 0.0 })
}

fn measure(
    source: &Source,
    options: &Options,
    notes: &mut Vec<String>,
    step: &dyn Fn(u64),
) -> Result<Measured> {
    let (mut origin, mut footprint, mut stager) =
        (Origin::default(), Footprint::default(), Stager::new(options.mode)?);
    let scanned = Pass::open_consul(source)?.run(&FieldCheck::Viewed, |batch, entries| {
        for entry in &entries {
            origin.visit(entry);
            footprint.visit(entry);
        }
        stager.write(batch.bytes())
    })?;
    let staged = stager.finish(origin.last_index(&scanned))?;
    let prediction = options.model_choice.model(&origin)?.restore(&footprint.total());
    notes.extend(source.notes.iter().cloned());

    // The staged copy has a sound wrapper, which must not hide that the file's is not.
    let fault = scanned.integrity.faults.first().filter(|_| scanned.integrity.is_failure());
    let mut error = fault.map(|fault| format!("not run, because a server refuses the file: {fault}"));
    let mut runs: Vec<Run> = Vec::new();
    while error.is_none() && runs.len() < options.runs as usize {
        step(runs.len() as u64);
        let run = system::measure(&options.binary, &staged, &options.limits)?;
        error.clone_from(&run.error);
        runs.push(run);
    }
    let counted = &runs[if error.is_some() { runs.len().saturating_sub(1) } else { 0 }..];
    let (peak, peak_rss_spread) = middle(counted, |run| run.peak_rss_bytes as f64);
    let (seconds, seconds_spread) = middle(counted, |run| run.seconds);
    let live = middle(counted, |run| run.live_heap_bytes.unwrap_or(0) as f64).0 as u64;
    let curve = counted
        .iter()
        .min_by_key(|run| run.peak_rss_bytes.abs_diff(peak as u64))
        .map_or(&[][..], |run| &run.rss);
    let rss_over_time = curve
        .chunks(curve.len().div_ceil(CURVE_POINTS).max(1))
        .filter_map(|samples| samples.iter().max().copied())
        .collect();
    Ok(Measured {
        file: source.name(),
        ok: error.is_none(),
        error,
        state_bytes: scanned.state_bytes,
        peak_rss_bytes: peak as u64,
        live_heap_bytes: Some(live).filter(|&live| live > 0),
        seconds,
        cpu_seconds: middle(counted, |run| run.cpu_seconds).0,
        peak_rss_spread,
        seconds_spread,
        predicted_peak_rss_bytes: prediction.peak_rss_bytes,
        prediction_basis: prediction.basis,
        rss_over_time,
        gates: Vec::new(),
        runs,
    })
}

/// `progress` is told the runs that are done, and how many there will be.
pub(crate) fn benchmark(
    sources: &[Source],
    options: &Options,
    progress: &dyn Fn(u64, u64),
) -> Result<Benchmark> {
    let names: Vec<Text> = sources.iter().map(Source::name).collect();
    let baselines = options.gates.baselines_for(&names)?;
    let mut notes = options.gates.notes(options.binary.release, options.mode);
    let tuning = ["GOGC", "GOMEMLIMIT", "GOMAXPROCS"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var(name).ok()?)));
    notes.extend(tuning.map(|(name, value)| {
        format!("The server ran with {name}={value} from your environment. The prediction ignores it.")
    }));

    let (mut results, runs) = (Vec::new(), u64::from(options.runs));
    for ((at, source), baseline) in (0..).zip(sources).zip(baselines) {
        let mut result = measure(source, options, &mut notes, &|run| {
            progress(at * runs + run, sources.len() as u64 * runs)
        })?;
        if result.ok {
            result.gates = options.gates.judge(result.peak_rss_bytes, result.seconds, baseline);
            result.ok = result.gates.iter().all(|gate| gate.ok);
        }
        results.push(result);
    }
    Ok(Benchmark {
        label: gates::FORMAT.label(),
        ok: results.iter().all(|result| result.ok),
        consul: options.binary.release,
        mode: options.mode,
        isolation: results
            .iter()
            .flat_map(|result| &result.runs)
            .map(|run| run.isolation)
            .max_by_key(|isolation| *isolation == Isolation::Loopback),
        kill_above_bytes: options.limits.kill_above,
        notes,
        results,
    })
}
