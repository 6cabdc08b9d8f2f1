//! Runs the rules for Nomad's or Vault's records.

use serde::Serialize;

use crate::{
    consul::{
        rules::collector::{Collector, Findings},
        state::origin::{Target, TargetSource},
        versions::{Release, Version},
    },
    error::Result,
    nomad,
    product::any::{View, walk_any},
    scan::{
        batch::Record,
        framing::Product,
        pass::{Pass, Scanned},
    },
    vault,
};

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
