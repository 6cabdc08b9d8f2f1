//! How far a verdict can be trusted: what the rules for its target rest on, and what they don't cover.

use crate::{
    base::{release::Release, text::Text},
    product::{
        consul::{
            state::{Analysis, Parts, Seen, State},
            tables::{RecordType, Support, config_kinds::ConfigKind},
            views::{on_demand::CaConfig, row::Row},
        },
        questions::{RulesBasis, Unchecked},
    },
};

impl RulesBasis {
    pub fn of(target: Release) -> Self {
        if target.was_run() {
            Self::RealServer
        } else if target.version.is_newer_than_known() {
            Self::OlderSource
        } else {
            Self::Source
        }
    }
}

/// Looks for what no rule covers.
#[derive(Default)]
pub(crate) struct UncheckedParts {
    enterprise_records: u64,
    external_ca: Option<Text>,
}

impl Analysis for UncheckedParts {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let entry = seen.entry;
        match entry.row {
            Row::ConfigEntry(config)
                if ConfigKind::named(config.kind).is_some_and(|kind| kind.needs_enterprise) =>
            {
                self.enterprise_records += 1;
            }
            Row::Other if entry.record_type().support() == Support::Enterprise => {
                self.enterprise_records += 1
            }
            Row::Other if entry.record_type() == RecordType::CA_CONFIG => {
                let config = entry.record.deserialize::<CaConfig<'_>>().unwrap_or_default();
                self.external_ca = match config.provider.0 {
                    b"" | b"consul" => None,
                    provider => Some(provider.into()),
                };
            }
            _ => {}
        }
    }
}

impl UncheckedParts {
    pub fn finish(self, target: Release) -> Vec<Unchecked> {
        let mut unchecked = Vec::new();
        if target.enterprise {
            unchecked.push(Unchecked::Enterprise { records: self.enterprise_records });
        }
        if let Some(provider) = self.external_ca {
            unchecked.push(Unchecked::ExternalCa(provider));
        }
        unchecked
    }
}
