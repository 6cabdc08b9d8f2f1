//! Will this restore?

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    base::{
        error::Result,
        finding::{Code, Finding, Severity, in_words},
        hint::Setting,
        release::{Release, Target, target_or_null},
        text::Text,
    },
    format::{
        archive::{
            integrity::{Checksum, Container},
            source::Source,
        },
        scan::pass::Scanned,
    },
    product::{
        any::AnyProduct,
        conventions::CommandName,
        questions::{Questions, RulesBasis, Scrutiny, Unchecked},
        request::given,
    },
};

#[derive(Serialize)]
pub(crate) struct Verification {
    pub file: Text,
    /// No finding is an error.
    pub ok: bool,
    /// The file is damaged, and the rules saw only what could be read.
    pub partial: bool,
    pub product: AnyProduct,
    #[serde(flatten, serialize_with = "target_or_null")]
    pub target: Option<Target>,
    /// What the verdict rests on, if the product's rules depend on its version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<RulesBasis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<TrialOutcome>,
    pub unchecked: Vec<Unchecked>,
    pub container: Container,
    pub checksum: Checksum,
    pub records: u64,
    #[serde(serialize_with = "in_words")]
    pub notes: Vec<Finding>,
    pub findings: Vec<Finding>,
    /// By code, the findings past the limit of those that are listed.
    pub unlisted: BTreeMap<Code, u64>,
}

pub(crate) fn verify(source: &Source, target: Option<Release>) -> Result<Verification> {
    let (product, pass) =
        AnyProduct::open_for(source, CommandName::Verify, &given([(Setting::Target, target.is_some())]))?;
    let answers = product.read(source, pass, Questions::checking(Scrutiny::Verify, target))?;
    let Scanned { integrity, records, .. } = &answers.scanned;
    let findings = answers.all_findings();
    let mut unlisted = BTreeMap::new();
    for (&(_, code), more) in &answers.findings.unlisted {
        *unlisted.entry(code).or_default() += more;
    }
    Ok(Verification {
        file: source.name(),
        ok: !findings.iter().any(Finding::is_error),
        partial: integrity.is_damaged(),
        product,
        target: answers.target,
        basis: answers.basis,
        trial: None,
        container: integrity.container,
        checksum: integrity.checksum,
        records: *records,
        unchecked: answers.unchecked,
        notes: source.notes(),
        findings,
        unlisted,
    })
}

impl Verification {
    /// The server has the last word on whether the file loads, but can't tell what it loses on the way.
    pub fn add_trial(&mut self, trial: TrialOutcome) {
        let has_led = matches!(trial, TrialOutcome::Led);
        if has_led {
            for finding in self.findings.iter_mut().filter(|finding| finding.code.stops_load()) {
                finding.severity = Severity::Warning;
            }
            self.findings.sort_by_key(|finding| finding.severity);
            self.unchecked.retain(|unchecked| matches!(unchecked, Unchecked::ExternalCa(_)));
        }
        self.ok = has_led && !self.findings.iter().any(Finding::is_error);
        self.basis = Some(RulesBasis::OwnProgram);
        self.trial = Some(trial);
    }
}

/// What a throwaway server of the user's own program did with the file.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case", tag = "outcome", content = "why")]
pub(crate) enum TrialOutcome {
    /// The server loaded the file, and then committed a write as the leader.
    Led,
    Failed(String),
}
