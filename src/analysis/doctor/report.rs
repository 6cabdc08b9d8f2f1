//! The findings grouped by code, worst first, each with the advice that fixes it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Examination,
    advisor::Advisor,
    data_dir::{self, Start},
};
use crate::{
    analysis::{
        advice::Advice,
        judge::warning::EvidenceWarning,
        notes::{FileNote, source_notes},
    },
    consul::{rules::quorum::Quorum, state::origin::Target},
    finding::{Code, Finding, Severity},
    fix::Fix,
    text::Text,
};

/// How many of a group's findings are spelled out.
const EXAMPLES: usize = 20;

#[derive(Serialize)]
pub(crate) struct Diagnosis {
    pub file: Text,
    /// The file is damaged, and the rules saw only what could be read.
    pub partial: bool,
    #[serde(flatten)]
    pub target: Target,
    pub quorum: Option<Quorum>,
    #[serde(skip)]
    pub findings: Vec<Group>,
    #[serde(skip)]
    pub notes: Vec<DoctorNote>,
}

/// The findings of one code and severity.
pub(crate) struct Group {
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
    /// What a server would do with the data directory.
    Start(Start),
    File(FileNote),
    Evidence(EvidenceWarning),
    /// Something is dead, and no prune takes the file as it is.
    NotPrunable,
}

impl Diagnosis {
    pub fn new(examination: &Examination<'_>) -> Self {
        let Examination { source, scanned, findings, .. } = examination;
        let target = examination.model.target;
        let directory = data_dir::examine(source, scanned, &findings.listed, target.release);
        let advisor = Advisor::new(examination);
        let mut groups = BTreeMap::<(Severity, Code), Group>::new();
        for finding in
            findings.listed.iter().chain(directory.iter().flat_map(|directory| &directory.findings))
        {
            let Finding { code, severity, .. } = *finding;
            let unlisted = findings.unlisted.get(&code).copied().unwrap_or(0);
            let group = groups.entry((severity, code)).or_insert(Group {
                code,
                severity,
                count: unlisted,
                examples: Vec::new(),
            });
            group.count += 1;
            if group.examples.len() < EXAMPLES {
                group.examples.push(Example { finding: finding.clone(), advice: advisor.advise(finding) });
            }
        }
        let groups: Vec<Group> = groups.into_values().collect();

        let mut notes = Vec::new();
        if let Some(directory) = directory {
            notes.push(DoctorNote::Start(directory.start));
        }
        notes.extend(source_notes(source).into_iter().map(DoctorNote::File));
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
            target,
            quorum: examination.quorum,
            findings: groups,
            notes,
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
