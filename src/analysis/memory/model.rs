//! Turns a load into bytes and seconds. `docs/restore-memory.md` explains the coefficients.

use serde::Serialize;

use super::load::{Feature, Load};
use crate::{
    analysis::origin::Target,
    product::consul::version::{Version, Versions},
};

/// The versions whose restore keeps a copy of a pair's proxies for every proxy that joins it.
const QUADRATIC: [Versions; 2] = [Version(1, 9, 0)..Version(1, 14, 8), Version(1, 15, 0)..Version(1, 15, 3)];

/// The versions outside [`QUADRATIC`], for people.
pub(crate) const LINEAR_VERSIONS: &str = "up to 1.8, 1.14.8 and later 1.14s, and from 1.15.3";

const MIB: f64 = 1_048_576.0;

/// Peak and live bytes on 1.10.12, the same on 1.7.3, and microseconds.
fn coefficients(feature: Feature) -> [f64; 5] {
    match feature {
        Feature::Base => [69.0 * MIB, 6.5 * MIB, 53.0 * MIB, 3.3 * MIB, 200_000.0],
        Feature::Nodes => [2400.0, 990.0, 1400.0, 970.0, 10.0],
        Feature::NodesSquared => [0.0, 0.0, 0.0, 0.0, 0.15],
        Feature::Services => [4600.0, 2200.0, 4000.0, 2200.0, 80.0],
        Feature::Sidecars => [1100.0, 810.0, 1100.0, 570.0, 0.0],
        Feature::ServiceNames => [1400.0, 81.0, 580.0, 0.0, 0.0],
        Feature::Upstreams => [2600.0, 1200.0, 410.0, 150.0, 0.0],
        Feature::ServiceMaps => [1100.0, 770.0, 770.0, 440.0, 0.0],
        Feature::Checks => [6100.0, 2900.0, 5500.0, 3100.0, 80.0],
        Feature::KvEntries => [1100.0, 490.0, 670.0, 500.0, 10.0],
        Feature::KvKeyBytes => [5.2, 1.3, 2.3, 1.3, 0.0],
        Feature::Sessions => [2000.0, 1000.0, 1400.0, 1000.0, 10.0],
        Feature::Tombstones => [1100.0, 450.0, 630.0, 460.0, 10.0],
        Feature::Tokens => [3900.0, 2600.0, 3500.0, 2500.0, 40.0],
        Feature::IndexRows => [1100.0, 480.0, 610.0, 490.0, 10.0],
        Feature::PayloadBytes => [1.0, 1.0, 1.1, 1.0, 0.0],
        Feature::Pairs => [1700.0, 670.0, 0.0, 0.0, 0.0],
        Feature::SetEntries => [68.0, 0.0, 0.0, 0.0, 1.5],
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Model {
    pub target: Target,
}

/// An estimate of one restore.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Restore {
    #[serde(flatten)]
    pub target: Target,
    pub peak_rss_bytes: u64,
    /// The live heap afterwards.
    pub settled_bytes: u64,
    pub seconds: f64,
}

impl Model {
    pub fn new(target: Target) -> Self {
        Self { target }
    }

    pub fn is_quadratic(&self) -> bool {
        QUADRATIC.iter().any(|versions| versions.contains(&self.target.release.version))
    }

    fn sum(&self, load: &Load, column: usize) -> f64 {
        let features =
            Feature::ALL.iter().filter(|&&feature| feature != Feature::SetEntries || self.is_quadratic());
        features.map(|&feature| load[feature] as f64 * coefficients(feature)[column]).sum()
    }

    fn first_column(&self) -> usize {
        if self.target.release.version < Version(1, 9, 0) { 2 } else { 0 }
    }

    /// What a load adds to the peak resident memory.
    pub fn peak(&self, load: &Load) -> u64 {
        self.sum(load, self.first_column()) as u64
    }

    pub fn restore(&self, total: &Load) -> Restore {
        Restore {
            target: self.target,
            peak_rss_bytes: self.peak(total),
            settled_bytes: self.sum(total, self.first_column() + 1) as u64,
            seconds: (self.sum(total, 4) / 1e4).round() / 100.0,
        }
    }
}
