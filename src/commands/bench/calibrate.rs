//! Fits the memory model to one Consul program, and tries the result on other snapshots.

use bumpalo::Bump;
use serde::Serialize;

use super::{fit::fit, shapes};
use crate::{
    base::{
        error::{Error, Result},
        versioned_json::FormatLabel,
    },
    commands::{generate, generate::spec::Spec},
    format::scan::batch::Record,
    memory::{
        feature::Feature,
        load::Load,
        model::Model,
        profile,
        profile::{Basis, Profile, Term},
    },
    product::consul::{
        entry::{Entry, FieldCheck},
        state::{footprint::Footprint, origin::Origin},
        versions::PROFILE_WITH_ALL_TERMS,
    },
    server::{
        measure::measure,
        program::Program,
        run::{Isolation, Limits, Mode, Run},
        stage::Stager,
    },
};

/// A quadratic restore takes 55 to 70 bytes for each copied entry, and a linear one none.
const QUADRATIC_FROM: f64 = 15.0;
/// A feature that makes up less than this of every run was not measured, and keeps its prior.
const NOTICEABLE: f64 = 0.02;

/// The profile's file, which also says how well it did.
#[derive(Serialize)]
pub(crate) struct Calibration {
    #[serde(flatten)]
    label: FormatLabel,
    #[serde(flatten)]
    pub profile: Profile,
    /// What the probe found, whatever the version number suggests.
    pub quadratic: bool,
    pub fitted_runs: usize,
    pub isolation: Isolation,
    /// Snapshots outside the fit.
    pub validation: Vec<Experiment>,
}

#[derive(Serialize)]
pub(crate) struct Experiment {
    pub shape: &'static str,
    pub peak_rss_bytes: u64,
    pub predicted_peak_rss_bytes: u64,
    /// (predicted - measured) / measured
    pub error: f64,
    /// The same for the coefficients that snaptool has built in for this version.
    pub built_in_error: f64,
}

fn measure_shape(spec: &Spec, program: &Program, limits: &Limits) -> Result<(Load, Run)> {
    let mut stager = Stager::new(Mode::Boot)?;
    let mut footprint = Footprint::default();
    let mut arena = Bump::new();
    let mut ordinal = 0;
    generate::state(spec, &mut |bytes| {
        if ordinal > 0 {
            footprint.visit(&Entry::read(Record::new(ordinal, 0, bytes), FieldCheck::Viewed, &arena));
            arena.reset();
        }
        ordinal += 1;
        stager.write(bytes)
    })?;
    let run = measure(program, &stager.finish(spec.last_index())?, limits)?;
    let why = match &run.failure {
        Some(failure) => failure.to_string(),
        None if run.live_heap_bytes.is_none() => "the server gave no heap profile".into(),
        None => return Ok((footprint.total(), run)),
    };
    Err(Error::invalid(format!("a calibration run failed: {why}"))
        .hint("Nothing was written. Calibrating takes about 2 GiB of memory."))
}

/// `shared` and `spread` are the same pods, under one service name and under many.
fn is_quadratic(shared: &(Load, Run), spread: &(Load, Run)) -> bool {
    let extra_bytes = shared.1.peak_rss_bytes as f64 - spread.1.peak_rss_bytes as f64;
    let extra_entries = shared.0[Feature::SetEntries] - spread.0[Feature::SetEntries];
    extra_bytes / extra_entries as f64 >= QUADRATIC_FROM
}

/// The coefficients that the fit starts from.
fn prior(program: &Program, built_in: &Profile, is_quadratic: bool) -> Result<Profile> {
    let mut prior = Profile { consul: program.release, ..built_in.clone() };
    prior.terms.remove(&Feature::SetEntries);
    if is_quadratic {
        let all = Profile::built_in(PROFILE_WITH_ALL_TERMS)?;
        for feature in [Feature::Pairs, Feature::SetEntries] {
            prior.terms.insert(feature, all.term(feature));
        }
    }
    Ok(prior)
}

fn relative_error(predicted: u64, measured: u64) -> f64 {
    (1000.0 * (predicted as f64 / measured as f64 - 1.0)).round() / 1000.0
}

fn fit_profile(runs: &[(Load, Run)], prior: &Profile) -> Profile {
    let column = |cost: fn(Term) -> f64, measured: fn(&Run) -> f64| {
        let row = |(load, run): &(Load, Run)| {
            (Feature::ALL.iter().map(|&feature| load[feature] as f64).collect(), measured(run))
        };
        fit(
            &runs.iter().map(row).collect::<Vec<_>>(),
            &Feature::ALL.iter().map(|&feature| cost(prior.term(feature))).collect::<Vec<_>>(),
        )
    };
    let peak = column(|term| term.peak, |run| run.peak_rss_bytes as f64);
    let live = column(|term| term.live, |run| run.live_heap_bytes.unwrap_or(1) as f64);
    let micros = column(|term| term.micros, |run| run.seconds * 1e6);
    let rounded = |cost: f64| format!("{cost:.2e}").parse().unwrap_or(cost);
    let term = |&feature: &Feature| {
        let (at, before) = (feature as usize, prior.term(feature));
        let matters = |(load, run): &(Load, Run)| {
            let amount = load[feature] as f64;
            (amount * before.peak / run.peak_rss_bytes as f64).max(amount * before.micros / 1e6 / run.seconds)
                >= NOTICEABLE
        };
        let basis = if runs.iter().any(matters) { Basis::Measured } else { Basis::Inferred };
        (
            feature,
            Term { peak: rounded(peak[at]), live: rounded(live[at]), micros: rounded(micros[at]), basis },
        )
    };
    Profile { consul: prior.consul, terms: prior.terms.keys().map(term).collect() }
}

/// Each of `rounds` measures every shape at another size. `progress` is told the runs that are done,
/// and how many there will be.
pub(crate) fn calibrate(
    program: &Program,
    limits: &Limits,
    rounds: u32,
    progress: &dyn Fn(u64, u64),
) -> Result<Calibration> {
    let version = program.release.version;
    let sizes = (0..rounds).map(|round| 2f64.powf((f64::from(round) + 0.5) / f64::from(rounds) * 1.5 - 0.25));
    let fitted: Vec<Spec> =
        shapes::probe().into_iter().chain(sizes.flat_map(|size| shapes::fitted(version, size))).collect();
    let held_out = shapes::held_out();
    let mut done = 0;
    let mut measure_next = |spec: &Spec| {
        progress(done, (fitted.len() + held_out.len()) as u64);
        done += 1;
        measure_shape(spec, program, limits)
    };
    let runs: Vec<(Load, Run)> = fitted.iter().map(&mut measure_next).collect::<Result<_>>()?;
    let quadratic = is_quadratic(&runs[0], &runs[1]);
    let built_in = Profile::built_in(version)?;
    let profile = fit_profile(&runs, &prior(program, &built_in, quadratic)?);

    let target = Origin::default().target(Some(program.release));
    let mut validation = Vec::new();
    for (shape, spec) in &held_out {
        let (load, Run { peak_rss_bytes, .. }) = measure_next(spec)?;
        let predicted = Model::new(target, &profile).peak(&load);
        validation.push(Experiment {
            shape,
            peak_rss_bytes,
            predicted_peak_rss_bytes: predicted,
            error: relative_error(predicted, peak_rss_bytes),
            built_in_error: relative_error(Model::new(target, &built_in).peak(&load), peak_rss_bytes),
        });
    }
    Ok(Calibration {
        label: profile::FORMAT.label(),
        profile,
        quadratic,
        fitted_runs: runs.len(),
        isolation: runs[0].1.isolation,
        validation,
    })
}
