//! Removes Vault's leases, from its own snapshot or from Consul's.

use std::collections::BTreeMap;

use super::removal::{LeaseFinder, LeasePart};
use crate::{
    base::{
        error::{Error, Result},
        finding::{Code, Finding},
    },
    commands::{
        prune::{Pruned, Removed, Warning, carry_out, require_intact},
        verify::{check_vault, listed},
    },
    format::{
        archive::{meta::Meta, source::Source},
        scan::{
            batch::Record,
            framing::Product,
            pass::{Pass, Scanned},
        },
    },
    product::consul::{
        state::{Analysis, Parts, Seen, State},
        versions::Release,
        views::row::Row,
    },
    rewrite::{
        copy::{Rewrite, Standard},
        destination::Destination,
        patch::Patch,
    },
};

struct Removal {
    finder: LeaseFinder,
    patch: Patch,
    removed: BTreeMap<LeasePart, Removed>,
}

impl Removal {
    fn add(&mut self, key: &[u8], record: Record<'_>) {
        let Some(part) = self.finder.visit(key) else { return };
        self.patch.drop_record(record.ordinal());
        let what = match part {
            LeasePart::Lease => "Leases",
            LeasePart::Token => "Their tokens",
            LeasePart::Index => "Indexes of those tokens",
        };
        let removed =
            self.removed.entry(part).or_insert_with(|| Removed { what: what.into(), records: 0, bytes: 0 });
        removed.records += 1;
        removed.bytes += record.bytes().len() as u64;
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut warnings = vec![Warning::NotRevoked(self.finder.issuers.keys().cloned().collect())];
        if let Some(tokens) = self.removed.get(&LeasePart::Token) {
            warnings.push(Warning::TokensGone(tokens.records));
        }
        if self.finder.orphans > 0 {
            warnings.push(Warning::Orphans(self.finder.orphans));
        }
        if self.finder.held_leases > 0 {
            warnings.push(Warning::HeldLeases(self.finder.held_leases));
        }
        warnings
    }

    fn read_vault(&mut self, source: &Source, pass: Pass) -> Result<(Scanned, Meta, Standard)> {
        let (scanned, findings) = check_vault(pass, |view, record| self.add(view.key, record))?;
        require_intact(source, &scanned)?;
        // The result gets a sealed member in any case.
        let is_lasting = |finding: &&Finding| finding.code != Code::SealInvalid;
        let errors: Vec<Finding> = listed(findings).errors().filter(is_lasting).cloned().collect();
        if !errors.is_empty() {
            return Err(Standard::Vault.refusal(&errors));
        }
        let Some(meta) = scanned.meta.clone() else {
            return Err(Error::invalid("nothing was written: Vault's state does not hold its raft index")
                .hint("Prune the archive that Vault saved, or its vault.db."));
        };
        Ok((scanned, Meta { has_stale_seal: true, ..meta }, Standard::Vault))
    }

    /// The keys get no tombstones. Those would keep much of their memory, and nothing watches these keys.
    fn read_consul(
        &mut self,
        source: &Source,
        pass: Pass,
        target: Option<Release>,
    ) -> Result<(Scanned, Meta, Standard)> {
        let (state, scanned) = State::read(pass, self)?;
        require_intact(source, &scanned)?;
        let meta = scanned.meta.clone().unwrap_or_else(|| Meta::new(state.origin.last_index(&scanned)));
        // Removing leases has needed that consent already.
        Ok((scanned, meta, Standard::for_consul(state.origin.target(target), true)))
    }
}

impl Analysis for Removal {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        if let Row::Kv(kv) = seen.entry.row {
            self.add(kv.key, seen.entry.record);
        }
    }
}

/// `source` must be rereadable. `target` is for a snapshot of Consul's.
pub(crate) fn prune(
    source: &Source,
    pass: Pass,
    prefixes: &[Vec<u8>],
    target: Option<Release>,
    destination: Option<&Destination>,
) -> Result<Pruned> {
    let is_on_consul = pass.product == Product::Consul;
    let finder = LeaseFinder::new(prefixes, is_on_consul)?;
    let mut removal = Removal { finder, patch: Patch::default(), removed: BTreeMap::new() };
    let (scanned, meta, standard) = if is_on_consul {
        removal.read_consul(source, pass, target)
    } else {
        removal.read_vault(source, pass)
    }?;
    removal.finder.check_prefixes()?;
    let warnings = removal.warnings();
    let rewrite = Rewrite { source, first_pass: &scanned, patch: &removal.patch, meta, standard };
    carry_out(&rewrite, destination, removal.removed.into_values().collect(), warnings)
}
