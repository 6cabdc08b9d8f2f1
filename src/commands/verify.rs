//! Will this restore?

use std::collections::BTreeMap;

use serde::Serialize;

use super::notes::{FileNote, source_notes};
use crate::{
    base::{
        collector::{Collector, Findings},
        error::Result,
        finding::{Code, Finding, Severity},
        text::Text,
    },
    format::{
        archive::{
            integrity::{Checksum, Container},
            source::Source,
        },
        scan::{
            batch::Record,
            framing::Product,
            pass::{Pass, Scanned},
        },
    },
    product::{
        any::{View, walk_any},
        consul::{
            rules::{
                RestoreRules,
                gaps::{RulesBasis, TrialOutcome, Unchecked, UncheckedParts},
                zeroed::ZeroedValues,
            },
            state::{
                Analysis, Parts, State,
                origin::{Target, TargetSource},
            },
            versions::{Release, Version},
        },
        nomad, vault,
    },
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
    pub other_target: Option<OtherTarget>,
    /// What the verdict rests on. `None` for Nomad and Vault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub basis: Option<RulesBasis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trial: Option<TrialOutcome>,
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
        let (scanned, findings, other) = check_for(pass, target)?;
        let verification = Verification::new(source, &scanned, None, findings);
        return Ok((Verification { other_target: Some(other), ..verification }, scanned, None));
    }
    let mut rules = RestoreRules::for_target(target);
    let mut gaps = UncheckedParts::default();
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
            basis: target.map(|target| RulesBasis::of(target.release)),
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

/// What a snapshot was checked for.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(crate) enum OtherTarget {
    Nomad(Target),
    /// All versions have the same rules.
    Vault {
        #[serde(skip)]
        was_named: bool,
    },
}

impl OtherTarget {
    pub fn of_nomad(self) -> Option<Target> {
        match self {
            Self::Nomad(target) => Some(target),
            Self::Vault { .. } => None,
        }
    }

    /// The version of Nomad that the user has named.
    pub fn named(self) -> Option<Release> {
        self.of_nomad().filter(|target| target.source == TargetSource::Given).map(|target| target.release)
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Nomad(Target { release, source: TargetSource::Given }) => format!("Nomad {release}"),
            Self::Nomad(Target { release, .. }) => {
                format!("Nomad {release}, assumed because the file names no server's version")
            }
            Self::Vault { was_named: false } => "Vault, as far as can be told without its keys".into(),
            Self::Vault { was_named: true } => {
                "Vault, whatever its version, as far as can be told without its keys".into()
            }
        }
    }
}

/// No rule of these products waits for a version.
pub(crate) fn listed(findings: Collector) -> Findings {
    findings.for_version(Version::NEWEST_KNOWN)
}

/// Also shows each entry to `visit`, with its record.
pub(crate) fn check_vault(
    pass: Pass,
    mut visit: impl FnMut(&vault::View<'_>, Record<'_>) + Send,
) -> Result<(Scanned, Collector)> {
    let mut rules = vault::rules::Rules::default();
    let mut findings = Collector::default();
    let scanned = walk_any(pass, |item| {
        let View::Vault(view) = &item.view else { return };
        // The pass itself reports an entry that can't be decoded.
        if !item.fits_its_type() {
            return;
        }
        if let Some(finding) = rules.visit(view, item.record.location()) {
            findings.push(finding);
        }
        visit(view, item.record);
    })?;
    for finding in rules.finish(&scanned) {
        findings.push(finding);
    }
    Ok((scanned, findings))
}

pub(crate) fn check_for(pass: Pass, target: Option<Release>) -> Result<(Scanned, Findings, OtherTarget)> {
    if pass.product == Product::Vault {
        let (scanned, findings) = check_vault(pass, |_, _| {})?;
        return Ok((scanned, listed(findings), OtherTarget::Vault { was_named: target.is_some() }));
    }
    let mut rules = nomad::rules::Rules::default();
    let scanned = nomad::entry::walk(pass, |entry| rules.visit(entry))?;
    let target = rules.target(target);
    let findings = rules.finish(&scanned, target.release);
    Ok((scanned, listed(findings), OtherTarget::Nomad(target)))
}
