//! The findings grouped by code, worst first, each with the advice that fixes it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    data_dir::{DirectoryVerdict, Start},
    restart::NextRestart,
    upgrade::Upgrade,
    voters::{Quorum, Voters},
};
use crate::{
    base::{
        collector::Findings,
        finding::{Code, Finding, Severity},
        release::{Target, target_or_null},
        text::Text,
    },
    product::{advice::Advice, any::AnyProduct},
};

/// How many of a group's findings are spelled out.
const EXAMPLES: usize = 20;

#[derive(Serialize)]
pub(crate) struct Diagnosis {
    pub file: Text,
    /// The file is damaged, and the rules saw only what could be read.
    pub partial: bool,
    pub product: AnyProduct,
    #[serde(flatten, serialize_with = "target_or_null")]
    pub target: Option<Target>,
    pub quorum: Option<Quorum>,
    /// What a server would do at its next start. It is set only for a data directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    /// The way to the target. It is set only if the user named one of a later line than the cluster runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<Upgrade>,
    /// The limits of the servers' pods. It is set only if there is a list of pods.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart: Option<NextRestart>,
    #[serde(skip)]
    pub findings: Vec<FindingGroup>,
    #[serde(skip)]
    pub notes: Vec<Finding>,
}

/// The findings of one code and severity.
pub(crate) struct FindingGroup {
    pub code: Code,
    pub severity: Severity,
    pub count: u64,
    /// The findings that are spelled out. The list is never empty.
    pub examples: Vec<Example>,
}

pub(crate) struct Example {
    pub finding: Finding,
    pub advice: Option<Advice>,
}

/// All that a diagnosis has found.
pub(super) struct Found<'a> {
    pub in_file: &'a Findings,
    pub voters: Voters,
    /// The verdict on the data directory, or `None` unless the user named a data directory.
    pub directory: Option<DirectoryVerdict>,
}

impl Diagnosis {
    pub(super) fn new(
        file: Text,
        product: AnyProduct,
        target: Option<Target>,
        found: Found<'_>,
        advise: impl Fn(&Finding) -> Option<Advice>,
    ) -> Self {
        let of_directory = found.directory.iter().flat_map(|directory| &directory.findings);
        let mut groups = BTreeMap::new();
        for finding in found.in_file.listed.iter().chain(&found.voters.findings).chain(of_directory) {
            let Finding { code, severity, .. } = *finding;
            let count = found.in_file.unlisted.get(&(severity, code)).copied().unwrap_or(0);
            let group = groups.entry((severity, code)).or_insert(FindingGroup {
                code,
                severity,
                count,
                examples: Vec::new(),
            });
            group.count += 1;
            if group.examples.len() < EXAMPLES {
                group.examples.push(Example { finding: finding.clone(), advice: advise(finding) });
            }
        }
        Self {
            file,
            partial: false,
            product,
            target,
            quorum: found.voters.quorum,
            start: found.directory.map(|directory| directory.start),
            findings: groups.into_values().collect(),
            upgrade: None,
            restart: None,
            notes: Vec::new(),
        }
    }

    pub fn worst(&self) -> Option<Severity> {
        self.findings.first().map(|group| group.severity)
    }

    /// How many groups have this severity.
    pub fn count(&self, severity: Severity) -> u64 {
        self.findings.iter().filter(|group| group.severity == severity).count() as u64
    }
}
