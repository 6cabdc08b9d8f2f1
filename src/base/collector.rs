//! Collects findings before the version that they are for is known: a file names its writer wherever
//! a server's node happens to come.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    error::Location,
    finding::{Code, Finding, Severity},
    fix::Fix,
    mend::Mend,
    release::{Version, Versions},
};

/// How many findings of one code are listed. The rest are counted.
const MAX_LISTED: usize = 1000;

#[derive(Default)]
struct OfOneCode {
    listed: Vec<Finding>,
    unlisted: u64,
    /// The fix of one that is not listed can drop data.
    unlisted_may_lose: bool,
}

#[derive(Default)]
pub(crate) struct Collector {
    /// The findings, grouped by severity and code, and by the first and the last version that mind.
    groups: BTreeMap<(Code, Severity, Version, Version), OfOneCode>,
    /// The codes of which all findings are listed, because they are to be fixed.
    unlimited: Vec<Code>,
}

/// The findings for one version.
#[derive(Default)]
pub(crate) struct Findings {
    /// The findings that are listed, in file order.
    pub listed: Vec<Finding>,
    /// How many findings are past the limit of those that are listed.
    pub unlisted: BTreeMap<(Severity, Code), u64>,
    /// The codes with a finding, listed or not, whose fix can drop data.
    pub may_lose: BTreeSet<Code>,
}

/// Adds findings about one record.
pub(crate) struct About<'a> {
    findings: &'a mut Collector,
    pub location: Location,
}

fn may_lose(finding: &Finding) -> bool {
    finding.mend().is_some_and(Mend::may_lose)
}

impl Collector {
    pub fn listing_all(unlimited: Vec<Code>) -> Self {
        Self { unlimited, ..Self::default() }
    }

    /// Adds a finding that holds for every version.
    pub fn push(&mut self, finding: Finding) {
        self.add(Version::ALL, finding);
    }

    pub fn add(&mut self, versions: Versions, finding: Finding) {
        let group =
            self.groups.entry((finding.code, finding.severity, versions.start, versions.end)).or_default();
        if group.listed.len() < MAX_LISTED || self.unlimited.contains(&finding.code) {
            group.listed.push(finding);
        } else {
            group.unlisted += 1;
            group.unlisted_may_lose |= may_lose(&finding);
        }
    }

    pub fn about(&mut self, location: Location) -> About<'_> {
        About { findings: self, location }
    }

    /// The listed findings of a code, for a rule that learns their fix only at the end of the file.
    pub(crate) fn listed_mut(&mut self, code: Code) -> impl Iterator<Item = &mut Finding> {
        let groups = self.groups.iter_mut().filter(move |((own, ..), _)| *own == code);
        groups.flat_map(|(_, group)| &mut group.listed)
    }

    pub(crate) fn forget(&mut self, codes: &[Code]) {
        self.groups.retain(|(code, ..), _| !codes.contains(code));
    }

    /// The findings of rules that hold for every version.
    pub fn finish(self) -> Findings {
        self.for_version(Version::ALL.start)
    }

    pub fn for_version(self, version: Version) -> Findings {
        let mut findings = Findings::default();
        for ((code, severity, start, end), group) in self.groups {
            if !(start..end).contains(&version) {
                continue;
            }
            if group.unlisted_may_lose || group.listed.iter().any(may_lose) {
                findings.may_lose.insert(code);
            }
            if group.unlisted > 0 {
                *findings.unlisted.entry((severity, code)).or_default() += group.unlisted;
            }
            findings.listed.extend(group.listed);
        }
        findings.listed.sort_by_key(|finding| finding.location.map(|location| location.record));
        findings
    }
}

impl Findings {
    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.listed.iter().filter(|finding| finding.is_error())
    }
}

impl Extend<Finding> for Collector {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        for finding in findings {
            self.push(finding);
        }
    }
}

impl About<'_> {
    pub fn add(&mut self, code: Code, fix: impl Into<Fix>, message: String) {
        self.add_for(Version::ALL, code, fix, message);
    }

    pub fn add_for(&mut self, versions: Versions, code: Code, fix: impl Into<Fix>, message: String) {
        self.findings.add(versions, Finding::new(code, self.location, message).fixed_by(fix));
    }

    /// Adds a finding that this record brings to light in an earlier one.
    pub fn add_earlier(&mut self, finding: Finding) {
        self.findings.push(finding);
    }
}
