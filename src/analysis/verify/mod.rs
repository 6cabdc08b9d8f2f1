//! Will this restore?

pub(crate) mod evidence;
pub(crate) mod foreign;
pub(crate) mod zeroed;

use std::collections::BTreeMap;

use serde::Serialize;

use self::{
    evidence::{Basis, Gaps, Trial, Unchecked},
    zeroed::ZeroedValues,
};
use super::notes::{FileNote, source_notes};
use crate::{
    archive::{
        integrity::{Checksum, Container},
        source::Source,
    },
    consul::{
        rules::{RestoreRules, collector::Findings},
        state::{Analysis, Parts, State, origin::Target},
        versions::Release,
    },
    error::Result,
    finding::{Code, Finding, Severity},
    scan::{
        framing::Product,
        pass::{Pass, Scanned},
    },
    text::Text,
};

#[derive(Serialize)]
pub(crate) struct Verification {
    pub file: Text,
    /// No finding is an error.
    pub ok: bool,
    /// The file is damaged, and the rules saw only what could be read.
    pub partial: bool,
    pub product: Product,
    /// `None` for Nomad and Vault.
    #[serde(flatten)]
    pub target: Option<Target>,
    /// `None` for Consul.
    #[serde(flatten)]
    pub other_target: Option<foreign::OtherTarget>,
    /// What the verdict rests on. `None` for Nomad and Vault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
    #[serde(skip)]
    pub unchecked: Vec<Unchecked>,
    pub container: Container,
    pub checksum: Checksum,
    pub records: u64,
    #[serde(skip)]
    pub notes: Vec<FileNote>,
    pub findings: Vec<Finding>,
    /// By code, the findings past the limit of those that are listed.
    pub unlisted: BTreeMap<Code, u64>,
}

pub(crate) fn verify(source: &Source, target: Option<Release>) -> Result<Verification> {
    Ok(verify_with(source, target, Parts::default())?.0)
}

/// `also` shares the pass over a snapshot of Consul's, and only such a snapshot has a state to return.
pub(crate) fn verify_with(
    source: &Source,
    target: Option<Release>,
    also: impl Analysis,
) -> Result<(Verification, Scanned, Option<State>)> {
    let pass = Pass::open(source)?;
    if pass.product != Product::Consul {
        let (scanned, findings, other) = foreign::check_for(pass, target)?;
        let verification = Verification::new(source, &scanned, None, findings);
        return Ok((Verification { other_target: Some(other), ..verification }, scanned, None));
    }
    let mut rules = RestoreRules::for_target(target);
    let mut gaps = Gaps::default();
    let mut zeroed = ZeroedValues::default();
    let (state, scanned) = State::read(pass, &mut (&mut rules, &mut gaps, &mut zeroed, also))?;
    let target = state.origin.target(target);
    let mut findings = rules.finish(&state, target.release);
    findings.listed.splice(..0, state.origin.newer_version());
    zeroed.add_to(&mut findings, &scanned.integrity);
    let verification = Verification::new(source, &scanned, Some(target), findings);
    Ok((Verification { unchecked: gaps.finish(target.release), ..verification }, scanned, Some(state)))
}

impl Verification {
    /// The server has the last word on whether the file loads, but can't tell what it loses on the way.
    pub fn add_trial(&mut self, trial: Trial) {
        let has_led = matches!(trial, Trial::Led);
        if has_led {
            for finding in self.findings.iter_mut().filter(|finding| finding.code.stops_load()) {
                finding.severity = Severity::Warning;
            }
            self.findings.sort_by_key(|finding| finding.severity);
            self.unchecked.retain(|unchecked| matches!(unchecked, Unchecked::ExternalCa(_)));
        }
        self.ok = has_led && !self.findings.iter().any(Finding::is_error);
        self.basis = Some(Basis::OwnProgram);
        self.trial = Some(trial);
    }

    fn new(source: &Source, scanned: &Scanned, target: Option<Target>, in_records: Findings) -> Self {
        let mut findings = [scanned.integrity.faults.clone(), in_records.listed].concat();
        findings.sort_by_key(|finding| finding.severity);
        Self {
            file: source.name(),
            ok: !findings.iter().any(Finding::is_error),
            partial: scanned.integrity.is_damaged(),
            product: scanned.product,
            target,
            other_target: None,
            basis: target.map(|target| Basis::of(target.release)),
            trial: None,
            unchecked: Vec::new(),
            container: scanned.integrity.container,
            checksum: scanned.integrity.checksum,
            records: scanned.records,
            notes: source_notes(source),
            findings,
            unlisted: in_records.unlisted,
        }
    }
}
