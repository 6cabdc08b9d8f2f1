//! Will this restore?

pub(crate) mod foreign;

use std::collections::BTreeMap;

use serde::Serialize;

use super::notes::{FileNote, source_notes};
use crate::{
    archive::{
        integrity::{Checksum, Container},
        source::Source,
    },
    consul::{
        rules::{RestoreRules, collector::Findings},
        state::{State, origin::Target},
        versions::Release,
    },
    error::Result,
    finding::{Code, Finding},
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
    let pass = Pass::open(source)?;
    if pass.product != Product::Consul {
        let (scanned, findings) = foreign::check(pass)?;
        return Ok(Verification::new(source, &scanned, None, findings));
    }
    let mut rules = RestoreRules::for_target(target);
    let (state, scanned) = State::read(pass, &mut rules)?;
    let target = state.origin.target(target);
    let mut findings = rules.finish(&state, target.release);
    findings.listed.splice(..0, state.origin.warnings(&scanned));
    Ok(Verification::new(source, &scanned, Some(target), findings))
}

impl Verification {
    fn new(source: &Source, scanned: &Scanned, target: Option<Target>, in_records: Findings) -> Self {
        let mut findings = [scanned.integrity.faults.clone(), in_records.listed].concat();
        findings.sort_by_key(|finding| finding.severity);
        Self {
            file: source.name(),
            ok: !findings.iter().any(Finding::is_error),
            partial: scanned.integrity.is_damaged(),
            product: scanned.product,
            target,
            container: scanned.integrity.container,
            checksum: scanned.integrity.checksum,
            records: scanned.records,
            notes: source_notes(source),
            findings,
            unlisted: in_records.unlisted,
        }
    }
}
