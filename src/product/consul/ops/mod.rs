//! What a server can do to a state, as data, and what it takes along when it does.
//!
//! [`carry_out`] turns operations into a patch for the file. A plan for a running cluster is made from
//! the same operations, and leaves the cascades to the server.

pub(crate) mod cascade;
pub(crate) mod index_rows;
mod keys;
pub(crate) mod write;

use std::ops::Range;

use self::{cascade::Cascade, write::NewRow};
use super::{
    state::{
        CatalogDetail, Parts, Seen, State,
        catalog::{Check, Instance, Member, Node, Service},
        sessions::SessionPlace,
    },
    tables::RecordType,
    views::row::Row,
};
use crate::{
    base::{
        name_table::{Column, Id, ScopeId},
        names::uuid,
    },
    rewrite::patch::Patch,
};

/// The parts of a state that [`carry_out`] needs.
pub(crate) const PARTS: Parts = Parts {
    every_field: false,
    footprint: false,
    catalog: CatalogDetail::Records,
    sessions: true,
    locks: true,
    acls: false,
    bookkeeping: true,
};

#[derive(Clone)]
pub(crate) enum Operation {
    /// Adds a row that the state lacks.
    Put(Box<NewRow>),
    /// Gives the row with this ordinal another content.
    Set(u64, Box<NewRow>),
    DeregisterNode(Id<Node>),
    DeregisterInstance(Id<Instance>),
    DeregisterCheck(Id<Check>),
    DestroySession(SessionPlace),
    DeleteKey(Key),
    DeleteTree(KeyTree),
    DeleteToken {
        ordinal: u64,
        scope: ScopeId,
        accessor: Option<u128>,
    },
    /// A record of any other type. What refers to it stays as it is.
    DeleteRecord {
        ordinal: u64,
        scope: ScopeId,
        record_type: RecordType,
    },
}

#[derive(Clone)]
pub(crate) struct Key {
    pub ordinal: u64,
    pub scope: ScopeId,
    pub key: Box<[u8]>,
    /// The session that holds it.
    pub session: Option<u128>,
}

/// The keys that start with a prefix.
#[derive(Clone)]
pub(crate) struct KeyTree {
    pub prefix: Vec<u8>,
    pub scope: ScopeId,
    /// The keys' ordinals. A server writes keys in order, so there is mostly one range.
    pub records: Vec<Range<u64>>,
}

impl KeyTree {
    pub fn keys(&self) -> u64 {
        self.records.iter().map(|range| range.end - range.start).sum()
    }
}

impl Operation {
    /// What removes the record that a state has just taken.
    pub fn removing(seen: &Seen<'_, '_>, state: &State) -> Self {
        let (ordinal, scope) = (seen.entry.record.ordinal(), seen.scope);
        match (seen.member, seen.entry.row) {
            (Some(Member::Node(id)), _) => Self::DeregisterNode(id),
            (Some(Member::Instance(id)), _) => Self::DeregisterInstance(id),
            (Some(Member::Check(id)), _) => Self::DeregisterCheck(id),
            (_, Row::Session(_)) => Self::DestroySession(state.sessions.all.len().saturating_sub(1)),
            (_, Row::Kv(kv)) => {
                Self::DeleteKey(Key { ordinal, scope, key: kv.key.into(), session: uuid(kv.session) })
            }
            (_, Row::Token(token)) => Self::DeleteToken { ordinal, scope, accessor: uuid(token.accessor) },
            _ => Self::DeleteRecord { ordinal, scope, record_type: seen.entry.record_type() },
        }
    }
}

/// Why something goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// An operation names it.
    Operation,
    WithNode,
    WithInstance,
    WithCheck,
}

/// The instances of one service.
#[derive(Clone, Copy, Default)]
pub(crate) struct Instances {
    pub removed: u64,
    pub kept: u64,
}

impl Instances {
    /// Whether the service loses its last instance.
    pub fn all_go(self) -> bool {
        self.removed > 0 && self.kept == 0
    }
}

/// All that goes or changes.
pub(crate) struct Effects {
    pub nodes: Column<Node, bool>,
    pub instances: Column<Instance, Option<Cause>>,
    pub checks: Column<Check, Option<Cause>>,
    /// Why each session ends, in the order of the state's sessions.
    pub sessions: Vec<Option<Cause>>,
    pub services: Column<Service, Instances>,
    pub with_them: SideEffects,
}

/// What goes or changes only because something else goes.
#[derive(Clone, Copy, Default)]
pub(crate) struct SideEffects {
    pub locks_deleted: u64,
    pub locks_released: u64,
    pub queries: u64,
    pub coordinates: u64,
    pub virtual_ips: u64,
}

/// Changes a state as a server would. The state must have the [`PARTS`], or only its bookkeeping if nothing
/// is removed.
///
/// What changes gets the state's own last `index`. The next one belongs to an entry of the raft log,
/// which a server would skip if a snapshot claimed to cover it.
pub(crate) fn carry_out(
    state: &State,
    operations: impl IntoIterator<Item = Operation>,
    index: u64,
) -> (Patch, Effects) {
    Cascade::new(state, index).carry_out(operations)
}
