//! The fixes that remove something as a running server would, with all that hangs on it.

use foldhash::HashMap;

use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
    },
    product::{
        consul::{
            identity::Identity,
            ops,
            ops::Operation,
            state::{Analysis, Parts, Seen, State, catalog::Member},
            views::row::Row,
        },
        mending::Change,
    },
    rewrite::{copy::Rewrite, patch::Patch},
};

/// The ordinals of the records to remove, each with the code of the finding that asks for it.
#[derive(Default)]
pub(super) struct List(HashMap<u64, Option<Code>>);

/// Finds the operation for each record on the list.
struct Operations<'a> {
    list: &'a List,
    found: Vec<Operation>,
}

/// Says what a patch does to each record.
struct Changes<'a> {
    list: &'a List,
    patch: &'a Patch,
    found: Vec<Change>,
}

impl Analysis for Operations<'_> {
    fn parts(&self) -> Parts {
        ops::PARTS
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        if self.list.0.contains_key(&seen.entry.record.ordinal()) {
            self.found.push(Operation::removing(seen, state));
        }
    }
}

impl Analysis for Changes<'_> {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let (entry, ordinal) = (seen.entry, seen.entry.record.ordinal());
        if !self.patch.changes(ordinal) || matches!(entry.row, Row::Index(_)) {
            return;
        }
        let (loses, listed) = (self.patch.drops(ordinal), self.list.0.get(&ordinal));
        let action = match (loses, listed) {
            (false, _) => "released, since its session ends",
            (true, Some(_)) => "removed",
            (true, None) => "removed with its owner",
        };
        let (code, what) = (listed.copied().flatten(), Identity::of(entry).describe(entry));
        self.found.push(Change { code, record: Some(ordinal), what, action, loses });
    }
}

impl List {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, finding: &Finding) {
        self.0.insert(finding.ordinal(), Some(finding.code));
    }

    /// Adds the servers' nodes, and all sessions.
    pub fn add_old_cluster(&mut self, state: &State) {
        let catalog = &state.catalog;
        for (ordinal, member) in catalog.records.iter() {
            if let Member::Node(node) = member
                && catalog.nodes[node].is_server
                && !catalog.is_imported(node)
            {
                self.0.insert(ordinal, None);
            }
        }
        for session in &state.sessions.all {
            self.0.entry(session.ordinal).or_insert(None);
        }
    }

    /// The patch that takes them out of a rewrite's result, which has reached `last_index`.
    pub fn carry_out(&self, rewrite: &Rewrite<'_>, last_index: u64) -> Result<(Patch, Vec<Change>)> {
        let mut operations = Operations { list: self, found: Vec::new() };
        let state = rewrite.preview(&mut operations)?;
        let (patch, _) = ops::carry_out(&state, operations.found, last_index);
        let mut changes = Changes { list: self, patch: &patch, found: Vec::new() };
        rewrite.preview(&mut changes)?;
        let changes = changes.found;
        Ok((patch, changes))
    }
}
