//! Measures the restore of some files.

use serde::Serialize;

use super::{
    gates,
    gates::{Gates, RestoreGate, RunFigures},
};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
        text::Text,
        versioned_json::FormatLabel,
    },
    format::{
        archive::source::Source,
        scan::{pass::Scanned, pipeline::Unmapped},
    },
    memory::{
        model::{ModelChoice, Restore},
        profile::Basis,
    },
    product::{
        any::{AnyProduct, Build},
        questions::Questions,
    },
    server::{
        measure::measure,
        program::{Program, name_program},
        run::{Failure, Isolation, Limits, Mode, Run},
        stage::{Staged, Stager},
    },
};

/// How many points of a run's memory are kept.
const CURVE_POINTS: usize = 48;

pub(crate) struct BenchRequest {
    pub program: Program,
    pub mode: Mode,
    pub runs: u32,
    pub limits: Limits,
    pub model_choice: ModelChoice,
    pub gates: Gates,
}

#[derive(Serialize)]
pub(crate) struct Benchmark {
    #[serde(flatten)]
    label: FormatLabel,
    pub ok: bool,
    #[serde(flatten)]
    pub build: Build,
    pub mode: Mode,
    /// How the server was kept from the network, or `None` if no server was started.
    pub isolation: Option<Isolation>,
    pub kill_above_bytes: u64,
    #[serde(skip)]
    pub notes: Vec<Finding>,
    #[serde(skip)]
    pub results: Vec<Measured>,
}

/// The figures are medians of the runs or, if one failed, what that one had reached.
#[derive(Serialize)]
pub(crate) struct Measured {
    pub file: Text,
    pub ok: bool,
    #[serde(skip)]
    pub failure: Option<Failure>,
    pub state_bytes: u64,
    pub peak_rss_bytes: u64,
    pub live_heap_bytes: Option<u64>,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The range of the runs' peaks, as a share of their median.
    pub peak_rss_spread: f64,
    pub seconds_spread: f64,
    /// The model's prediction, or `None` for a product that has no memory model.
    pub predicted_peak_rss_bytes: Option<u64>,
    pub prediction_basis: Option<Basis>,
    /// Resident bytes at even steps through the run with the median peak.
    pub rss_over_time: Vec<u64>,
    #[serde(skip)]
    pub gates: Vec<RestoreGate>,
    #[serde(skip)]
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

/// The memory over time of the run whose peak is nearest to `peak`.
fn curve(runs: &[Run], peak: u64) -> Vec<u64> {
    let Some(run) = runs.iter().min_by_key(|run| run.peak_rss_bytes.abs_diff(peak)) else {
        return Vec::new();
    };
    let samples_per_point = run.rss.len().div_ceil(CURVE_POINTS).max(1);
    run.rss.chunks(samples_per_point).filter_map(|samples| samples.iter().max().copied()).collect()
}

/// A state in the form that a server takes.
struct StagedFile {
    scanned: Scanned,
    staged: Staged,
    prediction: Option<Restore>,
}

/// `source` must be rereadable.
fn prepare(source: &Source, options: &BenchRequest) -> Result<StagedFile> {
    let (product, pass) = AnyProduct::open(source)?;
    if product != options.program.product {
        let misfit = Error::unsupported(format!(
            "{} is a {product} snapshot, which {} can't restore",
            source.name(),
            options.program
        ));
        return Err(match product.conventions().server {
            Some(_) => misfit.suggest(name_program(product)),
            None => misfit.hint(format!("No restore of {product}'s can be measured.")),
        });
    }
    let mut questions = Questions { weighs: true, ..Questions::default() };
    questions.criteria.model.choice = options.model_choice.clone();
    let answers = product.read(source, pass, questions)?;
    let mut stager = Stager::new(options.mode)?;
    let scanned = answers.scanned.reopen(source)?.run(&Unmapped, |batch, ()| stager.write(batch.bytes()))?;
    Ok(StagedFile {
        scanned,
        staged: stager.finish(answers.last_index.unwrap_or(0))?,
        prediction: answers.restore(),
    })
}

/// `step` is told how many runs are done.
fn measure_file(source: &Source, options: &BenchRequest, step: &dyn Fn(u64)) -> Result<Measured> {
    let StagedFile { scanned, staged, prediction } = prepare(source, options)?;
    // The staged copy has a sound wrapper, which must not hide that the file's is not.
    let fault = scanned.integrity.faults.first().filter(|_| scanned.integrity.is_failure());
    let mut failure = fault.map(|fault| Failure::BadFile(fault.to_string()));
    let mut runs: Vec<Run> = Vec::new();
    while failure.is_none() && runs.len() < options.runs as usize {
        step(runs.len() as u64);
        let run = measure(&options.program, &staged, &options.limits)?;
        failure.clone_from(&run.failure);
        runs.push(run);
    }
    let counted = if failure.is_some() { &runs[runs.len().saturating_sub(1)..] } else { &runs[..] };
    let (peak, peak_rss_spread) = middle(counted, |run| run.peak_rss_bytes as f64);
    let (seconds, seconds_spread) = middle(counted, |run| run.seconds);
    let live = middle(counted, |run| run.live_heap_bytes.unwrap_or(0) as f64).0 as u64;
    Ok(Measured {
        file: source.name(),
        ok: failure.is_none(),
        failure,
        state_bytes: scanned.state_bytes,
        peak_rss_bytes: peak as u64,
        live_heap_bytes: Some(live).filter(|&live| live > 0),
        seconds,
        cpu_seconds: middle(counted, |run| run.cpu_seconds).0,
        peak_rss_spread,
        seconds_spread,
        predicted_peak_rss_bytes: prediction.as_ref().map(|restore| restore.peak_rss_bytes),
        prediction_basis: prediction.map(|restore| restore.basis),
        rss_over_time: curve(counted, peak as u64),
        gates: Vec::new(),
        runs,
    })
}

fn notes(sources: &[Source], options: &BenchRequest) -> Vec<Finding> {
    let mut notes = Vec::new();
    if let Some(baseline) = &options.gates.baseline
        && (baseline.build != options.program.build() || baseline.mode != options.mode)
    {
        let message =
            format!("The baseline is from another set-up: {} in {} mode.", baseline.build, baseline.mode);
        notes.push(Finding::note(Code::OtherSetUp, message));
    }
    for name in ["GOGC", "GOMEMLIMIT", "GOMAXPROCS"] {
        if let Ok(value) = std::env::var(name) {
            let message = format!(
                "The server ran with {name}={value} from your environment. The prediction ignores it."
            );
            notes.push(Finding::note(Code::OtherSetUp, message));
        }
    }
    for source in sources {
        notes.extend(source.notes());
    }
    notes
}

/// `progress` is told the runs that are done, and how many there will be.
pub(crate) fn benchmark(
    sources: &[Source],
    options: &BenchRequest,
    progress: &dyn Fn(u64, u64),
) -> Result<Benchmark> {
    let names: Vec<Text> = sources.iter().map(Source::name).collect();
    let baselines = options.gates.baselines_for(&names)?;
    let runs = u64::from(options.runs);
    let mut results = Vec::new();
    for (source, baseline) in sources.iter().zip(baselines) {
        let done = results.len() as u64 * runs;
        let mut result =
            measure_file(source, options, &|run| progress(done + run, sources.len() as u64 * runs))?;
        if result.ok {
            let figures = RunFigures { peak_rss_bytes: result.peak_rss_bytes, seconds: result.seconds };
            result.gates = options.gates.judge(figures, baseline);
            result.ok = result.gates.iter().all(RestoreGate::is_passed);
        }
        results.push(result);
    }
    let isolations = results.iter().flat_map(|result| &result.runs).map(|run| run.isolation);
    Ok(Benchmark {
        label: gates::FORMAT.label(),
        ok: results.iter().all(|result| result.ok),
        build: options.program.build(),
        mode: options.mode,
        // The weakest that any run had.
        isolation: isolations.max_by_key(|isolation| *isolation == Isolation::Loopback),
        kill_above_bytes: options.limits.kill_above,
        notes: notes(sources, options),
        results,
    })
}
