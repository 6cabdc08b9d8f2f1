//! Will this restore? The rules by which a server refuses a file or dies on it.

mod foreign;

use std::collections::BTreeMap;

use serde::Serialize;

pub(crate) use crate::consul::rules::registrations::meta_pair_fault;
use crate::{
    archive::{
        integrity::{Checksum, Container},
        source::Source,
    },
    consul::{
        entry::{Entry, FieldCheck, walk},
        rules::{collector::Findings, records::RecordRules, registrations::CatalogRules},
        state::origin::{Origin, Target},
        versions::Release,
        views::{register::Part, row::Row},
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
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
    /// By code, the findings past the limit of those that are listed.
    pub unlisted: BTreeMap<Code, u64>,
}

/// Takes entries that were read with [`FieldCheck::Every`].
#[derive(Default)]
pub(crate) struct Verifier {
    pub origin: Origin,
    catalog: CatalogRules,
    records: RecordRules,
    /// `doctor` adds its own.
    pub findings: Findings,
    /// Each node is judged alone. Memory then stays flat, but two nodes that clash go unnoticed.
    forgets_nodes: bool,
}

impl Verifier {
    /// For a state whose nodes are distinct by construction.
    pub fn node_by_node() -> Self {
        Self { forgets_nodes: true, ..Self::default() }
    }

    pub fn visit(&mut self, entry: &Entry<'_>) {
        self.origin.visit(entry);
        self.records.visit(entry, &mut self.findings);
        if let Row::Register(register) = entry.row {
            if self.forgets_nodes && register.part() == Part::Node {
                self.catalog = CatalogRules::default();
            }
            self.catalog.visit(register, &mut self.findings.about(entry));
        }
    }

    /// What the records hold against `target`, in file order, and how many more there are.
    pub fn conclude(mut self, target: Release) -> (Vec<Finding>, BTreeMap<Code, u64>) {
        self.records.finish(target, &mut self.findings);
        self.findings.for_version(target.version)
    }
}

pub(crate) fn verify(source: &Source, target: Option<Release>) -> Result<Verification> {
    let pass = Pass::open(source)?;
    if pass.product != Product::Consul {
        let (scanned, findings) = foreign::check(pass)?;
        return Ok(Verification::new(
            source,
            &scanned,
            None,
            findings.for_version(Release::NEWEST_KNOWN.version),
        ));
    }
    let mut verifier = Verifier::default();
    let scanned = walk(pass, FieldCheck::Every, |entry| verifier.visit(entry))?;
    let target = verifier.origin.target(target);
    verifier.origin.warnings(&scanned).for_each(|finding| verifier.findings.push(finding));
    Ok(Verification::new(source, &scanned, Some(target), verifier.conclude(target.release)))
}

impl Verification {
    fn new(
        source: &Source,
        scanned: &Scanned,
        target: Option<Target>,
        (in_records, unlisted): (Vec<Finding>, BTreeMap<Code, u64>),
    ) -> Self {
        let mut findings = [scanned.integrity.faults.clone(), in_records].concat();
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
            notes: source.notes.clone(),
            findings,
            unlisted,
        }
    }
}
