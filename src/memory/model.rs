//! Turns a load into bytes and seconds. `docs/restore-memory.md` explains the coefficients.

use std::cmp::Reverse;

use serde::Serialize;

use super::{
    feature::Feature,
    load::Load,
    profile::{Basis, Profile, Term},
};
use crate::base::release::{Release, Target};

/// When the built-in profiles have [`Feature::SetEntries`], for people.
pub(crate) const COPIES_CAME_AND_WENT: &str = "began in 1.9, and ended in 1.14.8 and 1.15.3";

/// Room for the model's error and for the collector's worst case.
const HEADROOM: f64 = 1.3;
/// The old state stays until the new one is whole, and adds up to this many times its live heap.
const OLD_STATE: f64 = 1.6;

/// What the user says of the Consul that will restore.
#[derive(Clone, Default)]
pub(crate) struct ModelChoice {
    pub target: Option<Release>,
    pub profile: Option<Profile>,
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    pub target: Target,
    measured_on: Release,
    terms: [Term; Feature::ALL.len()],
}

/// An estimate of one restore.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Restore {
    #[serde(flatten)]
    pub target: Target,
    pub basis: Basis,
    /// The version that the coefficients are from.
    pub measured_on: Release,
    pub peak_rss_bytes: u64,
    /// The live heap afterwards.
    pub settled_bytes: u64,
    pub seconds: f64,
    /// The memory limit to set for a server that starts empty.
    pub recommended_limit_bytes: u64,
    /// What the peak rises by on a server that holds a state like this one already.
    pub over_existing_state_bytes: u64,
    /// What makes up the peak, largest first.
    pub terms: Vec<PeakTerm>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct PeakTerm {
    pub name: Feature,
    pub amount: u64,
    pub memory_bytes: u64,
    pub basis: Basis,
}

/// A rough bound on what replaying entries adds to the peak, if each of them makes a new row.
pub(crate) fn replay_allowance(entries: u64, bytes: u64) -> u64 {
    /// A row's place in its indexes, and its garbage. Real servers that applied 16,000 small keys passed the
    /// recommended limit for their snapshot by up to 4.8 KiB for each.
    const PER_ENTRY: u64 = 6 << 10;
    /// The copies of an entry in the mapped log, the decoder and the row.
    const PER_BYTE: u64 = 3;
    entries * PER_ENTRY + bytes * PER_BYTE
}

/// The memory limit to set for a predicted peak.
pub(crate) fn recommended_limit(peak: u64) -> u64 {
    (peak as f64 * HEADROOM) as u64
}

impl Model {
    pub fn new(target: Target, profile: &Profile) -> Self {
        Self {
            target,
            measured_on: profile.consul,
            terms: std::array::from_fn(|at| profile.term(Feature::ALL[at])),
        }
    }

    fn sum(&self, load: &Load, cost: fn(&Term) -> f64) -> f64 {
        Feature::ALL.iter().zip(&self.terms).map(|(&feature, term)| load[feature] as f64 * cost(term)).sum()
    }

    /// What a load adds to the peak resident memory.
    pub fn peak(&self, load: &Load) -> u64 {
        self.sum(load, |term| term.peak) as u64
    }

    /// The part of that which is quadratic.
    pub fn copies(&self, load: &Load) -> u64 {
        self.peak(&Load::only(Feature::SetEntries, load[Feature::SetEntries]))
    }

    pub fn restore(&self, total: &Load) -> Restore {
        let share = |(&name, term): (&Feature, &Term)| PeakTerm {
            name,
            amount: total[name],
            memory_bytes: (total[name] as f64 * term.peak) as u64,
            basis: term.basis,
        };
        let mut terms: Vec<PeakTerm> =
            Feature::ALL.iter().zip(&self.terms).map(share).filter(|share| share.memory_bytes > 0).collect();
        terms.sort_by_key(|share| Reverse(share.memory_bytes));
        let (peak, live) = (self.peak(total), self.sum(total, |term| term.live));
        Restore {
            target: self.target,
            basis: if self.measured_on == self.target.release { Basis::Measured } else { Basis::Inferred },
            measured_on: self.measured_on,
            peak_rss_bytes: peak,
            settled_bytes: live as u64,
            seconds: (self.sum(total, |term| term.micros) / 1e4).round() / 100.0,
            recommended_limit_bytes: recommended_limit(peak),
            over_existing_state_bytes: (live * OLD_STATE) as u64,
            terms,
        }
    }
}

impl Restore {
    /// Whether a server with this much memory survives the restore, with room for the estimate's error.
    pub fn fits(&self, limit: u64) -> bool {
        self.recommended_limit_bytes <= limit
    }
    pub fn describe_basis(&self) -> String {
        match self.basis {
            Basis::Measured => format!("measured on {}", self.measured_on),
            Basis::Inferred => format!("inferred from source; measured only on {}", self.measured_on),
        }
    }
}
