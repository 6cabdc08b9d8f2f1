//! Measures the restore of some files.

use serde::Serialize;

use super::{
    gates,
    gates::{Gates, RestoreGate, RunFigures},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::ServerHint,
        text::Text,
        versioned_json::FormatLabel,
    },
    format::{
        archive::source::{Source, SourceNote},
        scan::{
            framing::Product,
            pass::{Pass, Scanned},
        },
    },
    memory::{
        model::{ModelChoice, Restore},
        profile::Basis,
    },
    product::{
        consul::{
            entry::FieldCheck,
            state::{footprint::Footprint, origin::Origin},
        },
        nomad,
        nomad::rules::Rules,
    },
    server::{
        measure::measure_program,
        program::{Build, Program},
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
    /// `None` if no server was started.
    pub isolation: Option<Isolation>,
    pub kill_above_bytes: u64,
    #[serde(skip)]
    pub notes: Vec<Note>,
    #[serde(skip)]
    pub results: Vec<Measured>,
}

pub(crate) enum Note {
    /// The baseline was measured with this other version or mode.
    OtherBaseline {
        build: Build,
        mode: Mode,
    },
    /// The server inherited this variable, which tunes Go's runtime.
    GoTuning {
        name: &'static str,
        value: String,
    },
    Source(SourceNote),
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
    /// `None` for Nomad, for which no model is calibrated.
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

fn prepare_for_consul(pass: Pass, options: &BenchRequest) -> Result<StagedFile> {
    let mut origin = Origin::default();
    let mut footprint = Footprint::default();
    let mut stager = Stager::new(options.mode)?;
    let scanned = pass.run(&FieldCheck::Viewed, |batch, entries| {
        for entry in &entries {
            origin.visit(entry);
            footprint.visit(entry);
        }
        stager.write(batch.bytes())
    })?;
    let staged = stager.finish(origin.last_index(&scanned))?;
    let prediction = options.model_choice.model(&origin)?.restore(&footprint.total());
    Ok(StagedFile { scanned, staged, prediction: Some(prediction) })
}

fn prepare_for_nomad(pass: Pass) -> Result<StagedFile> {
    let mut rules = Rules::default();
    let mut stager = Stager::new(Mode::Boot)?;
    let scanned = pass.run(&nomad::entry::Checked, |batch, entries| {
        for entry in &entries {
            rules.visit(entry);
        }
        stager.write(batch.bytes())
    })?;
    let staged = stager.finish(rules.meta(&scanned).index)?;
    Ok(StagedFile { scanned, staged, prediction: None })
}

fn prepare(source: &Source, options: &BenchRequest) -> Result<StagedFile> {
    let pass = Pass::open(source)?;
    let (file, product, build) = (source.name(), pass.product, options.program.build());
    let misfit = Error::unsupported(format!("{file} is a {product} snapshot, which {build} can't restore"));
    match (product, build) {
        (Product::Consul, Build::Consul(_)) => prepare_for_consul(pass, options),
        (Product::Nomad, Build::Nomad(_)) => prepare_for_nomad(pass),
        (Product::Consul, _) => Err(misfit.suggest(ServerHint::NameConsul)),
        (Product::Nomad, _) => Err(misfit.hint("Only a Nomad program can.").suggest(ServerHint::NameNomad)),
        (Product::Vault, _) => Err(misfit.hint("Only restores of Consul and Nomad can be measured.")),
    }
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
        let run = measure_program(&options.program, &staged, &options.limits)?;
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

fn notes(sources: &[Source], options: &BenchRequest) -> Vec<Note> {
    let mut notes = Vec::new();
    if let Some(baseline) = &options.gates.baseline
        && (baseline.build != options.program.build() || baseline.mode != options.mode)
    {
        notes.push(Note::OtherBaseline { build: baseline.build, mode: baseline.mode });
    }
    for name in ["GOGC", "GOMEMLIMIT", "GOMAXPROCS"] {
        if let Ok(value) = std::env::var(name) {
            notes.push(Note::GoTuning { name, value });
        }
    }
    for source in sources {
        notes.extend(source.source_notes.iter().cloned().map(Note::Source));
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
