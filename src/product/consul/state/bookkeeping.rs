//! The records that an operation must keep right, although nobody names them, and where new ones go.

use std::collections::BTreeMap;

use super::catalog::{Catalog, Node};
use crate::{
    base::{
        name_table::{Id, NameTable, ScopeId},
        names::uuid,
    },
    product::consul::{
        entry::Entry,
        tables::RecordType,
        views::{on_demand::Query, row::Row},
    },
};

#[derive(Default)]
pub(crate) struct IndexRow {
    pub ordinal: u64,
}

pub(crate) struct Tombstone {
    pub ordinal: u64,
    pub scope: ScopeId,
    pub key: Box<[u8]>,
}

/// A server writes one node to such a record.
pub(crate) struct Coordinates {
    pub ordinal: u64,
    pub nodes: Vec<Id<Node>>,
}

/// A prepared query that ends with a session.
pub(crate) struct SessionQuery {
    pub ordinal: u64,
    pub session: u128,
}

#[derive(Default)]
pub(crate) struct Bookkeeping {
    pub index_rows: NameTable<(), IndexRow>,
    pub tombstones: Vec<Tombstone>,
    pub coordinates: Vec<Coordinates>,
    pub queries: Vec<SessionQuery>,
    /// By a table's place in the file, the ordinal of its last record.
    section_ends: BTreeMap<usize, u64>,
}

impl Bookkeeping {
    pub(super) fn visit(&mut self, entry: &Entry<'_>, scope: ScopeId, catalog: &mut Catalog) {
        let ordinal = entry.record.ordinal();
        if let Some(section) = entry.record_type().section() {
            self.section_ends.insert(section, ordinal);
        }
        match entry.row {
            Row::Tombstone(kv) => self.tombstones.push(Tombstone { ordinal, scope, key: kv.key.into() }),
            Row::Coordinates(views) => {
                let nodes = views.iter().map(|view| catalog.node(view.scope, view.node)).collect();
                self.coordinates.push(Coordinates { ordinal, nodes });
            }
            Row::Index(row) => {
                let id = self.index_rows.entry((), row.key);
                self.index_rows[id].ordinal = ordinal;
            }
            Row::Other if entry.record_type() == RecordType::QUERY => {
                let query: Query<'_> = entry.record.deserialize().unwrap_or_default();
                if let Some(session) = uuid(query.session.0) {
                    self.queries.push(SessionQuery { ordinal, session });
                }
            }
            _ => {}
        }
    }

    /// The ordinal before which a record goes if it is to be the last of its type.
    pub fn end_of(&self, record_type: RecordType) -> u64 {
        let earlier = self.section_ends.range(..=record_type.section().unwrap_or(usize::MAX));
        earlier.map(|(_, &last)| last).max().unwrap_or(0) + 1
    }
}
