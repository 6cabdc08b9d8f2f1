//! Collects findings before the version that they are for is known: a file names its writer wherever
//! a server's node happens to come.

use std::collections::BTreeMap;

use crate::{
    consul::{
        entry::Entry,
        versions::{Version, Versions},
    },
    error::Location,
    finding::{Code, Finding},
};

/// How many findings of one code are listed. The rest are counted.
const MAX_LISTED: usize = 1000;

#[derive(Default)]
pub(crate) struct Findings {
    /// By code and by the versions that mind: the listed findings, and the number of others.
    groups: BTreeMap<(Code, Version, Version), (Vec<Finding>, u64)>,
    /// The codes of which all findings are listed, because they are to be fixed.
    unlimited: Vec<Code>,
}

/// Adds findings about one record.
pub(crate) struct About<'a> {
    findings: &'a mut Findings,
    location: Location,
}

impl Findings {
    pub fn listing_all(unlimited: Vec<Code>) -> Self {
        Self { unlimited, ..Self::default() }
    }

    /// For every version.
    pub fn push(&mut self, finding: Finding) {
        self.add(Version::ALL, finding);
    }

    pub fn add(&mut self, versions: Versions, finding: Finding) {
        let (listed, unlisted) = self.groups.entry((finding.code, versions.start, versions.end)).or_default();
        if listed.len() < MAX_LISTED || self.unlimited.contains(&finding.code) {
            listed.push(finding)
        } else {
            *unlisted += 1
        }
    }

    pub fn about(&mut self, entry: &Entry<'_>) -> About<'_> {
        About { findings: self, location: entry.record.location() }
    }

    pub fn for_version(self, version: Version) -> (Vec<Finding>, BTreeMap<Code, u64>) {
        let (mut findings, mut counts) = (Vec::new(), BTreeMap::new());
        for ((code, start, end), (listed, unlisted)) in self.groups {
            if (start..end).contains(&version) {
                findings.extend(listed);
                *counts.entry(code).or_default() += unlisted;
            }
        }
        findings.sort_by_key(|finding| finding.location.map(|location| location.record));
        counts.retain(|_, count| *count > 0);
        (findings, counts)
    }
}

impl About<'_> {
    pub fn add(&mut self, code: Code, message: String) {
        self.add_for(Version::ALL, code, message);
    }

    pub fn add_for(&mut self, versions: Versions, code: Code, message: String) {
        self.findings.add(versions, Finding::new(code, self.location, message));
    }
}
