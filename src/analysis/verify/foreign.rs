//! The few rules that are known for Nomad's and Vault's records.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{
    consul::{
        rules::collector::{Collector, Findings},
        versions::{Release, Version},
    },
    error::Result,
    finding::{Code, Finding},
    nomad,
    product::any::{View, walk_any},
    scan::{
        framing::Product,
        pass::{Pass, Scanned},
    },
    text::Safe,
};

pub(crate) fn check(pass: Pass) -> Result<(Scanned, Findings)> {
    let (mut findings, mut odd_types, mut last_key) = (Collector::default(), BTreeSet::new(), Vec::new());
    let scanned = walk_any(pass, |item| {
        let mut add =
            |code: Code, message: String| findings.push(Finding::new(code, item.record.location(), message));
        match &item.view {
            View::Nomad(kind @ nomad::Type::EVENT_SINK, _) if odd_types.insert(*kind) => {
                add(Code::TypeUnsupported, format!("no release of Nomad restores records of type {kind}"))
            }
            View::Nomad(kind, _) if !kind.is_known() && odd_types.insert(*kind) => {
                add(
                    Code::TypeUnknown,
                    format!(
                        "records of type {} went unchecked: the community edition up to 2.0 refuses them",
                        kind.0
                    ),
                );
            }
            View::Vault(view) if view.key == last_key => {
                add(Code::Duplicate, format!("key {} comes twice", Safe(view.key)))
            }
            View::Vault(view) => view.key.clone_into(&mut last_key),
            _ => {}
        }
    })?;
    Ok((scanned, findings.for_version(Version::NEWEST_KNOWN)))
}

/// What a snapshot was checked for.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct OtherTarget {
    #[serde(skip)]
    product: Product,
}

impl OtherTarget {
    pub fn describe(&self) -> String {
        format!("{}, as far as the container and the framing tell", self.product)
    }
}

pub(crate) fn check_for(pass: Pass, _target: Option<Release>) -> Result<(Scanned, Findings, OtherTarget)> {
    let (scanned, findings) = check(pass)?;
    let target = OtherTarget { product: scanned.product };
    Ok((scanned, findings, target))
}
