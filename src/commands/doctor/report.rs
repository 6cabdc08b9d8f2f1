//! The findings grouped by code, worst first, each with the advice that fixes it.

use std::{collections::BTreeMap, path::Path};

use serde::Serialize;

use super::{
    Examination,
    advisor::Advisor,
    data_dir::{DirectoryVerdict, Start},
    voters::{Quorum, Voters},
};
use crate::{
    base::{
        finding::{Code, Finding, Severity},
        fix::Fix,
        text::Text,
    },
    commands::{
        advice::{Advice, NextStep},
        log::roster::Mismatch,
        notes::{FileNote, source_notes},
        verify::OtherTarget,
    },
    product::consul::{judge::warning::EvidenceWarning, state::origin::Target},
};

/// How many of a group's findings are spelled out.
const EXAMPLES: usize = 20;

#[derive(Serialize)]
pub(crate) struct Diagnosis {
    pub file: Text,
    /// The file is damaged, and the rules saw only what could be read.
    pub partial: bool,
    #[serde(flatten)]
    pub target: Option<Target>,
    /// In place of `target`, for Nomad and Vault.
    #[serde(flatten)]
    pub other_target: Option<OtherTarget>,
    pub quorum: Option<Quorum>,
    /// Only for a data directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<Start>,
    #[serde(skip)]
    pub findings: Vec<FindingGroup>,
    #[serde(skip)]
    pub notes: Vec<DoctorNote>,
}

/// The findings of one code and severity.
pub(crate) struct FindingGroup {
    pub code: Code,
    pub severity: Severity,
    pub count: u64,
    /// Never empty.
    pub examples: Vec<Example>,
}

pub(crate) struct Example {
    pub finding: Finding,
    pub advice: Option<Advice>,
}

pub(crate) enum DoctorNote {
    /// The catalog was not held against the membership, which changed at this later index.
    LaterMembership(u64),
    NoSnapshot,
    File(FileNote),
    Evidence(EvidenceWarning),
    /// Something is dead, and no prune takes the file as it is.
    NotPrunable,
}

/// Worst first. `unlisted` counts further findings by their code.
pub(super) fn grouped<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    unlisted: &BTreeMap<Code, u64>,
    advise: impl Fn(&Finding) -> Option<Advice>,
) -> Vec<FindingGroup> {
    let mut groups = BTreeMap::<(Severity, Code), FindingGroup>::new();
    for finding in findings {
        let Finding { code, severity, .. } = *finding;
        let count = unlisted.get(&code).copied().unwrap_or(0);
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
    groups.into_values().collect()
}

impl Diagnosis {
    pub fn new(examination: &Examination<'_>) -> Self {
        let Examination { source, scanned, findings, roster, voters, directory, .. } = examination;
        let advisor = Advisor::new(examination);
        let of_directory = directory.iter().flat_map(|directory| &directory.findings);
        let all = findings.listed.iter().chain(&voters.findings).chain(of_directory);
        let groups = grouped(all, &findings.unlisted, |finding| advisor.advise(finding));

        let mut notes: Vec<DoctorNote> = source_notes(source).into_iter().map(DoctorNote::File).collect();
        if let Some(Mismatch::LaterMembership(index)) = roster.as_ref().and_then(|roster| roster.mismatch) {
            notes.push(DoctorNote::LaterMembership(index));
        }
        if !examination.facts.inventories.all.is_empty() {
            notes.extend(examination.judgement.warnings.iter().cloned().map(DoctorNote::Evidence));
        }
        let mut examples = groups.iter().flat_map(|group| &group.examples);
        if examples.any(|example| example.finding.fix == Fix::PruneDead && example.advice.is_none()) {
            notes.push(DoctorNote::NotPrunable);
        }
        Self {
            file: source.name(),
            partial: !scanned.is_whole(),
            target: Some(examination.model.target),
            other_target: None,
            quorum: voters.quorum,
            start: directory.as_ref().map(|directory| directory.start.clone()),
            findings: groups,
            notes,
        }
    }

    pub(super) fn without_snapshot(
        path: &Path,
        target: Target,
        directory: &DirectoryVerdict,
        voters: &Voters,
    ) -> Self {
        let advise = |finding: &Finding| match &finding.fix {
            Fix::Server(step) => Some(Advice::for_path(path, NextStep::Server(step.clone()))),
            _ => None,
        };
        Self {
            file: path.into(),
            partial: false,
            target: Some(target),
            other_target: None,
            quorum: voters.quorum,
            start: Some(directory.start.clone()),
            findings: grouped(directory.findings.iter().chain(&voters.findings), &BTreeMap::new(), advise),
            notes: vec![DoctorNote::NoSnapshot],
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
