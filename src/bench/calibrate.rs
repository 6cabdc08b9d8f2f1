//! Fits the memory model to one Consul binary, and tries the result on other snapshots.

use bumpalo::Bump;
use serde::Serialize;

use super::{fit::fit, shapes};
use crate::{
    analysis::memory::{
        model::Model,
        profile::{self, Basis, Profile, Term},
    },
    consul::{
        entry::{Entry, FieldCheck},
        state::{
            footprint::Footprint,
            load::{Feature, Load},
            origin::Origin,
        },
        versions::Version,
    },
    error::{Error, Result},
    generate::{self, spec::Spec},
    scan::batch::Record,
    server::{
        binary::Binary,
        run::{Isolation, Limits, Mode, Run},
        stage::Stager,
        system,
    },
    versioned_json::Label,
};

/// A quadratic restore takes 55 to 70 bytes for each copied entry, and a linear one none.
const QUADRATIC_FROM: f64 = 15.0;
/// A version whose built-in profile has every term.
const WITH_ALL_TERMS: Version = Version(1, 10, 12);
/// A feature that makes up less than this of every run was not measured, and keeps its prior.
const NOTICEABLE: f64 = 0.02;

/// The profile's file, which also says how well it did.
#[derive(Serialize)]
pub(crate) struct Calibration {
    #[serde(flatten)]
    label: Label,
    #[serde(flatten)]
    pub profile: Profile,
    /// What the probe found, whatever the version number suggests.
    pub quadratic: bool,
    pub fitted_runs: usize,
    pub isolation: Isolation,
    /// Snapshots outside the fit.
    pub validation: Vec<Trial>,
}

#[derive(Serialize)]
pub(crate) struct Trial {
    pub shape: &'static str,
    pub peak_rss_bytes: u64,
    pub predicted_peak_rss_bytes: u64,
    /// (predicted - measured) / measured
    pub error: f64,
    /// The same for the coefficients that snaptool has built in for this version.
    pub built_in_error: f64,
}

fn measure(spec: &Spec, binary: &Binary, limits: &Limits) -> Result<(Load, Run)> {
    let (mut stager, mut footprint, mut arena) =
        (Stager::new(Mode::Boot)?, Footprint::default(), Bump::new());
    let mut ordinal = 0;
    generate::state(spec, &mut |bytes| {
        if ordinal > 0 {
            footprint.visit(&Entry::read(Record::new(ordinal, 0, bytes), FieldCheck::Viewed, &arena));
            arena.reset();
        }
        ordinal += 1;
        stager.write(bytes)
    })?;
    let run = system::measure(binary, &stager.finish(spec.last_index())?, limits)?;
    match (&run.error, run.live_heap_bytes) {
        (None, Some(_)) => Ok((footprint.total(), run)),
        (error, _) => {
            let why = error.as_deref().unwrap_or("the server gave no heap profile");
            Err(Error::invalid(format!("a calibration run failed: {why}"))
                .hint("Nothing was written. Calibrating takes about 2 GiB of memory."))
        }
    }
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
    binary: &Binary,
    limits: &Limits,
    rounds: u32,
    progress: &dyn Fn(u64, u64),
) -> Result<Calibration> {
    let version = binary.release.version;
    let sizes = (0..rounds).map(|round| 2f64.powf((f64::from(round) + 0.5) / f64::from(rounds) * 1.5 - 0.25));
    let fitted: Vec<Spec> =
        shapes::probe().into_iter().chain(sizes.flat_map(|size| shapes::fitted(version, size))).collect();
    let held_out = shapes::held_out();
    let mut done = 0;
    let mut measure = |spec: &Spec| {
        progress(done, (fitted.len() + held_out.len()) as u64);
        done += 1;
        measure(spec, binary, limits)
    };
    let runs: Vec<(Load, Run)> = fitted.iter().map(&mut measure).collect::<Result<_>>()?;

    let ((shared, shared_run), (spread, spread_run)) = (&runs[0], &runs[1]);
    let excess = shared_run.peak_rss_bytes as f64 - spread_run.peak_rss_bytes as f64;
    let quadratic =
        excess / (shared[Feature::SetEntries] - spread[Feature::SetEntries]) as f64 >= QUADRATIC_FROM;
    let built_in = Profile::built_in(version)?;
    let mut prior = Profile { consul: binary.release, ..built_in.clone() };
    prior.terms.remove(&Feature::SetEntries);
    if quadratic {
        let all = Profile::built_in(WITH_ALL_TERMS)?;
        prior.terms.extend([Feature::Pairs, Feature::SetEntries].map(|feature| (feature, all.term(feature))));
    }
    let profile = fit_profile(&runs, &prior);

    let target = Origin::default().target(Some(binary.release));
    let trial = |(shape, spec): &(&'static str, Spec)| {
        let (load, Run { peak_rss_bytes, .. }) = measure(spec)?;
        let [ours, theirs] = [&profile, &built_in].map(|profile| Model::new(target, profile).peak(&load));
        let error =
            |predicted: u64| (1000.0 * (predicted as f64 / peak_rss_bytes as f64 - 1.0)).round() / 1000.0;
        Ok(Trial {
            shape,
            peak_rss_bytes,
            predicted_peak_rss_bytes: ours,
            error: error(ours),
            built_in_error: error(theirs),
        })
    };
    let validation = held_out.iter().map(trial).collect::<Result<_>>()?;
    Ok(Calibration {
        label: profile::FORMAT.label(),
        profile,
        quadratic,
        fitted_runs: runs.len(),
        isolation: shared_run.isolation,
        validation,
    })
}
