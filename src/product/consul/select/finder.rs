//! Finds, during the pass, the named records that a state doesn't keep.

use std::{collections::BTreeSet, ops::Range};

use super::{logins::LoginPicker, lookup};
use crate::{
    base::{
        error::Result,
        hint::{Hint, Setting},
        name_table::ScopeId,
    },
    format::scan::pass::{Pass, Scanned},
    product::{
        consul::{
            identity::stamp,
            ops::{KeyTree, Operation},
            state::{Analysis, CatalogDetail, Parts, Seen, State},
            views::row::{Kv, Row},
        },
        request::Names,
    },
};

/// What one prefix has matched.
#[derive(Clone, Default)]
struct Matches {
    scopes: BTreeSet<ScopeId>,
    records: Vec<Range<u64>>,
}

pub(crate) struct Finder<'a> {
    pub(super) names: &'a Names,
    /// The state's header, which each stamp covers.
    last_index: u64,
    /// What each prefix matches, in the order of the prefixes.
    trees: Vec<Matches>,
    pub(super) locks_in_trees: u64,
    pub(super) logins: LoginPicker<'a>,
    listed: Vec<Operation>,
    /// The first record whose stamp is not the one that names it.
    foreign: Option<u64>,
}

impl Analysis for Finder<'_> {
    fn parts(&self) -> Parts {
        let may_name_checks = !self.names.checks.is_empty() || !self.names.records.is_empty();
        let catalog = if may_name_checks { CatalogDetail::CheckIds } else { CatalogDetail::Checks };
        Parts { catalog, sessions: true, acls: !self.names.logins.is_empty(), ..Parts::default() }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        let ordinal = seen.entry.record.ordinal();
        let is_in_tree = matches!(seen.entry.row, Row::Kv(kv) if self.add_to_trees(kv, ordinal, seen.scope));
        let is_old_login = matches!(seen.entry.row, Row::Token(token) if self.logins.picks(token));
        let claimed = self.names.records.get(&ordinal);
        if claimed.is_some_and(|claimed| *claimed != stamp(seen.entry, self.last_index)) {
            self.foreign.get_or_insert(ordinal);
        }
        if is_old_login || claimed.is_some() && !is_in_tree {
            self.listed.push(Operation::removing(seen, state));
        }
    }
}

impl<'a> Finder<'a> {
    pub fn new(names: &'a Names, pass: &Pass) -> Self {
        Self {
            names,
            last_index: pass.header.last_index,
            trees: vec![Matches::default(); names.kv_prefixes.len()],
            locks_in_trees: 0,
            logins: LoginPicker::new(&names.logins, pass.meta().and_then(|meta| meta.time())),
            listed: Vec::new(),
            foreign: None,
        }
    }

    /// Returns whether a prefix matches. A key belongs to the first one that does.
    fn add_to_trees(&mut self, kv: &Kv<'_>, ordinal: u64, scope: ScopeId) -> bool {
        let mut is_taken = false;
        for (prefix, matches) in self.names.kv_prefixes.iter().zip(&mut self.trees) {
            if !kv.key.starts_with(prefix) {
                continue;
            }
            matches.scopes.insert(scope);
            match matches.records.last_mut() {
                _ if is_taken => {}
                Some(range) if range.end == ordinal => range.end += 1,
                _ => matches.records.push(ordinal..ordinal + 1),
            }
            is_taken = true;
        }
        self.locks_in_trees += u64::from(is_taken && !kv.session.is_empty());
        is_taken
    }

    pub(super) fn finish(self, scanned: &Scanned) -> Result<Vec<Operation>> {
        let beyond =
            self.names.records.keys().copied().find(|ordinal| !(1..=scanned.records).contains(ordinal));
        if let Some(ordinal) = self.foreign.or(beyond)
            && !scanned.integrity.is_damaged()
        {
            return Err(Names::foreign_record(ordinal));
        }
        let mut operations = Vec::new();
        for (prefix, Matches { scopes, records }) in self.names.kv_prefixes.iter().zip(self.trees) {
            let scope = lookup::only(scopes, Setting::KeyPrefix, prefix, Hint::ListKeyPrefixes)?;
            operations.push(Operation::DeleteTree(KeyTree { prefix: prefix.clone(), scope, records }));
        }
        operations.extend(self.listed);
        Ok(operations)
    }
}
