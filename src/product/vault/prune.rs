//! Removes Vault's leases, from its own snapshot or from the keys of a store that it uses.

use super::removal::{LeaseFinder, LeasePart};
use crate::{
    base::{
        error::Result,
        finding::Code,
        units::{counted, some_of},
    },
    format::{archive::source::Source, scan::batch::Record},
    product::removal::{Pruned, Reason, Thing},
    rewrite::patch::Patch,
};

const PATHS_SHOWN: usize = 5;

pub(crate) struct LeaseRemoval {
    finder: LeaseFinder,
    patch: Patch,
    report: Pruned,
}

impl LeaseRemoval {
    /// `is_among_other_keys` for a store in which each Vault has a prefix of its own.
    pub fn new(prefixes: &[Vec<u8>], is_among_other_keys: bool) -> Result<Self> {
        Ok(Self {
            finder: LeaseFinder::new(prefixes, is_among_other_keys)?,
            patch: Patch::default(),
            report: Pruned::default(),
        })
    }

    pub fn add(&mut self, key: &[u8], record: Record<'_>) {
        let (kind, name, reason) = match self.finder.visit(key) {
            Some(LeasePart::Lease) => (Thing::Lease, "leases", Reason::NAMED),
            Some(LeasePart::Token) => (Thing::Token, "their tokens", Reason::WithLease),
            Some(LeasePart::Index) => (Thing::OtherRecord, "indexes of those tokens", Reason::WithLease),
            None => return,
        };
        self.patch.drop_record(record.ordinal());
        self.report.add_record(kind, name, reason, record.bytes().len() as u64);
    }

    /// `of_restore` says what restoring the result takes, and what it undoes.
    pub fn finish(self, source: &Source, of_restore: &str) -> Result<(Patch, Pruned)> {
        let Self { finder, patch, mut report } = self;
        finder.check_prefixes()?;
        report.warn(Code::LeasesNotRevoked, format!(
            "Nothing is revoked at the source: a database user, a cloud key or a certificate stays valid, \
             and Vault will never revoke it. This affects every client of {}, and not only the one that \
             leaks.",
            some_of(finder.issuers.keys(), PATHS_SHOWN)
        ));
        if let Some(&tokens) = report.removed.get(&Thing::Token) {
            report.warn(Code::TokensEnded, format!(
                "The prune ends {}, so those clients must log in again. Their accessors and cubbyholes stay \
                 until the token tidy below has run.",
                counted(tokens, "token")
            ));
            report.after_restore.push("vault write -force auth/token/tidy".into());
        }
        if finder.orphans > 0 {
            let tokens = counted(finder.orphans, "token");
            report.warn(
                Code::ReferencesStay,
                format!("The prune keeps {tokens} whose parent goes. A child stays valid until it expires."),
            );
        }
        if finder.held_leases > 0 {
            report.warn(
                Code::ReferencesStay,
                format!(
                    "The removed tokens had obtained {}. Unless you named its path too, such a lease stays \
                 until it expires, or until `vault write -force sys/leases/tidy` revokes it.",
                    counted(finder.held_leases, "lease")
                ),
            );
        }
        report.warnings.extend(source.notes());
        report.warn(Code::RestoreRollsBack, of_restore);
        Ok((patch, report))
    }
}
