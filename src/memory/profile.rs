//! The coefficients of one Consul, as `bench calibrate` writes them and as they are built in.

use std::{collections::BTreeMap, io::Read};

use serde::{Deserialize, Serialize};

use super::feature::Feature;
use crate::base::{
    error::{Error, Result},
    hint::Hint,
    release::{Release, Version, Versions},
    versioned_json,
    versioned_json::OwnFormat,
};

pub(crate) const FORMAT: OwnFormat =
    OwnFormat { name: "snaptool-profile", version: 1, remake: Hint::RemakeProfile };

/// How a figure is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Basis {
    /// The profile was measured on that very version.
    Measured,
    /// Carried over from another version, because the source of the two is alike.
    #[default]
    Inferred,
}

/// The cost of one unit of a feature.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Term {
    /// Bytes of resident memory at the peak.
    pub peak: f64,
    /// Bytes of live heap afterwards.
    pub live: f64,
    pub micros: f64,
    pub basis: Basis,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Profile {
    /// The binary that was measured.
    pub consul: Release,
    /// A feature that is left out costs nothing.
    pub terms: BTreeMap<Feature, Term>,
}

/// A range of versions. From each version on: the profile that serves, and the features that cost nothing
/// there.
#[derive(Deserialize)]
struct Range {
    from: Release,
    profile: Release,
    without: Vec<Feature>,
}

#[derive(Deserialize)]
struct BuiltIn {
    ranges: Vec<Range>,
    profiles: Vec<Profile>,
}

fn broken() -> Error {
    Error::invalid("the built-in coefficients are unreadable")
}

impl BuiltIn {
    fn read() -> Result<Self> {
        serde_json::from_str(include_str!("profiles.json")).map_err(|_| broken())
    }
}

/// The runs of versions that have the same built-in coefficients, in order.
pub(crate) fn alike_versions() -> Result<Vec<Versions>> {
    let starts: Vec<Version> = BuiltIn::read()?.ranges.iter().map(|range| range.from.version).collect();
    let ends = starts.iter().skip(1).copied().chain([Version::ALL.end]);
    Ok(starts.iter().zip(ends).map(|(&start, end)| start..end).collect())
}

impl Profile {
    pub fn read(name: &str, text: impl Read) -> Result<Self> {
        let profile: Self = versioned_json::read(&FORMAT, name, text)?;
        let is_cost =
            |term: &Term| [term.peak, term.live, term.micros].iter().all(|cost| (0.0..1e12).contains(cost));
        if profile.terms.contains_key(&Feature::Base) && profile.terms.values().all(is_cost) {
            return Ok(profile);
        }
        Err(Error::invalid(format!("{name} lacks the idle server's term, or has a negative or absurd one"))
            .suggest(Hint::RemakeProfile))
    }

    /// The nearest measured version's profile, with every term marked inferred unless it is this one.
    pub fn built_in(version: Version) -> Result<Self> {
        let BuiltIn { ranges, profiles } = BuiltIn::read()?;
        let range = ranges.iter().rfind(|range| range.from.version <= version).ok_or_else(broken)?;
        let mut profile =
            profiles.into_iter().find(|profile| profile.consul == range.profile).ok_or_else(broken)?;
        profile.terms.retain(|feature, _| !range.without.contains(feature));
        if profile.consul.version != version {
            for term in profile.terms.values_mut() {
                term.basis = Basis::Inferred;
            }
        }
        Ok(profile)
    }

    pub fn term(&self, feature: Feature) -> Term {
        self.terms.get(&feature).copied().unwrap_or_default()
    }
}
