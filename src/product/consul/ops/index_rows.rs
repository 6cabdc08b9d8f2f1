//! Moves the index rows that a live removal would, so that blocking queries see the change.
//!
//! The file's own rows show which era it is from. Enterprise's rules are not public, so there each
//! row whose scope holds the removed thing is moved.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    base::{
        name_table::{Id, ScopeId},
        names::folded,
    },
    format::wire::encode::Fields,
    product::consul::{
        index_row::{IndexKey, KIND_SERVICE_NAMES},
        state::{
            State,
            bookkeeping::Bookkeeping,
            catalog::{Catalog, Instance, Node},
        },
        tables::RecordType,
    },
    rewrite::patch::Patch,
};

/// Which of a name's rows a change is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WhichRows {
    /// The rows that exist.
    Existing,
    /// The same, and the plain one is made if it is missing.
    Table,
    /// The rows of services. From 1.13, only those that name a peer. Plain ones are left over from before an
    /// upgrade.
    PerPeer,
}

struct RowChange {
    spelling: Vec<u8>,
    rows: WhichRows,
    deletes: bool,
}

pub(crate) struct IndexChanges<'a> {
    bookkeeping: &'a Bookkeeping,
    catalog: &'a Catalog,
    /// The changes to rows, by folded name. The last change to a row decides its fate and its spelling.
    changes: BTreeMap<Vec<u8>, BTreeMap<ScopeId, RowChange>>,
    /// Whether the version knows peers, as it does from 1.13.
    has_peers: bool,
    is_enterprise: bool,
}

impl<'a> IndexChanges<'a> {
    pub fn new(state: &'a State) -> Self {
        let rows = &state.bookkeeping.index_rows;
        let keys = || rows.iter().map(|(id, _)| IndexKey::parse(rows.name(id)));
        let has_peers = keys().any(|key| key.peer.is_some());
        let is_enterprise = keys().any(|key| key.partition.is_some() || key.namespace.is_some());
        Self {
            bookkeeping: &state.bookkeeping,
            catalog: &state.catalog,
            changes: BTreeMap::new(),
            has_peers,
            is_enterprise,
        }
    }

    fn change(&mut self, scope: ScopeId, name: &[&[u8]], rows: WhichRows, deletes: bool) {
        let spelling = name.concat();
        self.changes
            .entry(folded(&spelling))
            .or_default()
            .insert(scope, RowChange { spelling, rows, deletes });
    }

    /// Notes that a table changed.
    pub fn touch(&mut self, scope: ScopeId, table: &str) {
        self.change(scope, &[table.as_bytes()], WhichRows::Table, false);
    }

    pub fn touch_existing(&mut self, scope: ScopeId, name: impl AsRef<[u8]>) {
        self.change(scope, &[name.as_ref()], WhichRows::Existing, false);
    }

    pub fn check_changed(&mut self, scope: ScopeId, is_node_check: bool) {
        self.touch(scope, "checks");
        if is_node_check {
            self.touch(scope, "services");
        }
    }

    pub fn instance_changed(&mut self, id: Id<Instance>) {
        let scope = self.catalog.instances.within(id).1;
        self.change(scope, &[b"service.", self.catalog.spelling(id)], WhichRows::PerPeer, false);
        self.change(scope, &[b"service_kind.", self.catalog.kind_of(id)], WhichRows::Existing, false);
    }

    pub fn instance_removed(&mut self, id: Id<Instance>, was_last: bool, leaves_mesh: bool) {
        let (node, scope) = self.catalog.instances.within(id);
        self.instance_changed(id);
        self.check_changed(scope, true);
        // These two tables are rebuilt by a restore. Moving their rows when they didn't change is harmless.
        self.touch_existing(scope, "gateway-services");
        self.touch_existing(scope, "mesh-topology");
        if self.has_peers {
            let node_scope = self.catalog.nodes.within(node);
            self.touch(node_scope, "nodes");
            self.change(node_scope, &[b"node.", self.catalog.nodes.name(node)], WhichRows::PerPeer, false);
        }
        if was_last {
            self.change(scope, &[b"service.", self.catalog.spelling(id)], WhichRows::PerPeer, true);
            self.change(scope, &[b"service_last_extinction"], WhichRows::PerPeer, false);
        }
        for (applies, kind) in [(was_last, self.catalog.kind_of(id)), (leaves_mesh, b"connect-enabled")] {
            if applies && !self.catalog.is_imported(node) {
                self.change(scope, &[KIND_SERVICE_NAMES, kind], WhichRows::Existing, false);
            }
        }
    }

    pub fn node_removed(&mut self, id: Id<Node>) {
        let scope = self.catalog.nodes.within(id);
        self.touch(scope, "nodes");
        if self.has_peers {
            self.change(scope, &[b"node.", self.catalog.nodes.name(id)], WhichRows::PerPeer, true);
            self.change(scope, &[b"node_last_extinction"], WhichRows::PerPeer, false);
        }
    }

    /// The key under which a row is made if the file has none for this change.
    fn new_key(&self, scope: ScopeId, change: &RowChange) -> Option<Vec<u8>> {
        let (scope, name) = (self.catalog.scopes.get(scope), change.spelling.clone());
        let is_scoped = self.is_enterprise && self.has_peers;
        let key = match change.rows {
            _ if change.deletes => return None,
            WhichRows::Existing => return None,
            WhichRows::Table => IndexKey { name, ..IndexKey::default() },
            WhichRows::PerPeer => IndexKey {
                partition: is_scoped.then_some(scope.partition),
                peer: self.has_peers.then_some(scope.peer),
                namespace: (is_scoped && name.starts_with(b"service")).then_some(scope.namespace),
                name,
            },
        };
        Some(key.join())
    }

    fn is_for_row(&self, key: &IndexKey<'_>, scope: ScopeId, change: &RowChange) -> bool {
        let is_left_over = change.rows == WhichRows::PerPeer && self.has_peers && key.peer.is_none();
        key.covers(self.catalog.scopes.get(scope)) && !is_left_over
    }

    /// Moves or drops one of the file's rows, and returns the changes that this has served.
    fn apply_to_row(
        &self,
        stored: &[u8],
        ordinal: u64,
        patch: &mut Patch,
        index: u64,
    ) -> Vec<(&[u8], ScopeId)> {
        let key = IndexKey::parse(stored);
        let Some((name, changes)) = self.changes.get_key_value(&folded(&key.name)) else { return Vec::new() };
        let fitting: Vec<(&ScopeId, &RowChange)> =
            changes.iter().filter(|(scope, change)| self.is_for_row(&key, **scope, change)).collect();
        if let Some((_, change)) = fitting.iter().find(|(_, change)| !change.deletes) {
            patch.set(ordinal, &["Value"], &index);
            if change.spelling != key.name && !name.starts_with(KIND_SERVICE_NAMES) {
                let respelled = IndexKey { name: change.spelling.clone(), ..key }.join();
                patch.set(ordinal, &["Key"], &respelled.as_slice());
            }
        } else if !fitting.is_empty() {
            patch.drop_record(ordinal);
        }
        fitting.into_iter().map(|(scope, _)| (name.as_slice(), *scope)).collect()
    }

    pub fn apply(&self, patch: &mut Patch, index: u64) {
        let table = &self.bookkeeping.index_rows;
        let mut ordinals = BTreeMap::new();
        let mut served = BTreeSet::new();
        for (id, row) in table.iter() {
            if !patch.drops(row.ordinal) {
                ordinals.insert(folded(table.name(id)), row.ordinal);
                served.extend(self.apply_to_row(table.name(id), row.ordinal, patch, index));
            }
        }
        // A file from before 1.4.0 has no index rows, and gets none.
        if ordinals.is_empty() {
            return;
        }
        let mut new_keys = BTreeMap::new();
        for (name, changes) in &self.changes {
            for (&scope, change) in changes {
                if !served.contains(&(name.as_slice(), scope))
                    && let Some(key) = self.new_key(scope, change)
                {
                    new_keys.insert(folded(&key), key);
                }
            }
        }
        for (order, key) in new_keys {
            let before = match ordinals.range(order..).next() {
                Some((_, &ordinal)) => ordinal,
                None => self.bookkeeping.end_of(RecordType::INDEX),
            };
            patch.insert_before(
                before,
                RecordType::INDEX.into(),
                &Fields(&[("Key", &key.as_slice()), ("Value", &index)]),
            );
        }
    }
}
