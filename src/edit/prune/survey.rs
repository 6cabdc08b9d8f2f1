//! The first pass of a prune: everything that may go, and everything that hangs on it.

use std::collections::{BTreeMap, BTreeSet};

use super::request::{self, Request};
use crate::{
    analysis::{decode::stamp, stale::facts::Facts},
    consul::{
        entry::{Entry, walk_views},
        name_table::{Id, ScopeId, Table},
        names::{Scope, unless_default, uuid},
        state::{
            catalog::{Catalog, Check, Member, Node},
            footprint::Footprint,
            origin::Origin,
            virtual_ips::VirtualIps,
        },
        tables::RecordType,
        views::{
            on_demand::Query,
            row::{self, Kv, Row},
        },
    },
    error::Result,
    patch::Patch,
    scan::pass::{Pass, Scanned},
};

pub(super) struct Session {
    pub ordinal: u64,
    pub id: Option<u128>,
    pub name: Box<[u8]>,
    pub node: Id<Node>,
    pub scope: ScopeId,
    pub deletes_locks: bool,
    pub modify_index: u64,
    /// `--records` names it.
    pub is_listed: bool,
}

/// A KV entry that is locked, or that `--records` names.
pub(super) struct Key {
    pub ordinal: u64,
    pub key: Box<[u8]>,
    pub scope: ScopeId,
    pub session: Option<u128>,
    pub is_listed: bool,
}

/// What a `--kv-prefix` matched. Those records are in the plan already.
#[derive(Clone, Default)]
pub(super) struct PrefixMatch {
    pub keys: u64,
    pub locked: u64,
    pub scopes: BTreeSet<ScopeId>,
}

#[derive(Default)]
pub(super) struct IndexRow {
    pub ordinal: u64,
}

pub(super) struct Survey<'a> {
    pub facts: Facts<'a>,
    pub origin: Origin,
    pub footprint: Footprint,
    pub catalog: Catalog,
    pub virtual_ips: VirtualIps,
    pub sessions: Vec<Session>,
    /// Each check that a session depends on, with that session's place in `sessions`.
    pub session_checks: Vec<(Id<Check>, usize)>,
    pub keys: Vec<Key>,
    /// Sorted by key.
    pub tombstones: Vec<(Box<[u8]>, u64)>,
    /// Each record of coordinates, and its nodes. A server writes one node to a record.
    pub coordinates: Vec<(u64, Vec<Id<Node>>)>,
    /// The queries that end with a session.
    pub queries: Vec<(u64, u128)>,
    pub index_rows: Table<(), IndexRow>,
    /// By section, the last record in it.
    section_ends: BTreeMap<usize, u64>,

    /// Has the records that go with no more ado.
    pub plan: Patch,
    pub prefixes: Vec<PrefixMatch>,
    pub listed_members: Vec<Member>,
    /// By their accessors.
    pub listed_tokens: Vec<(Option<u128>, ScopeId)>,
    /// How many records of each other type `--records` names, by scope.
    pub listed_others: BTreeMap<(RecordType, ScopeId), u64>,
}

impl<'a> Survey<'a> {
    pub fn new(request: &'a Request) -> Self {
        let (origin, footprint, virtual_ips, sessions, session_checks, keys, tombstones) = Default::default();
        let (
            coordinates,
            queries,
            index_rows,
            section_ends,
            plan,
            listed_members,
            listed_others,
            listed_tokens,
        ) = Default::default();
        let (facts, prefixes) =
            (Facts::new(&request.criteria), vec![PrefixMatch::default(); request.kv_prefixes.len()]);
        Self {
            facts,
            origin,
            footprint,
            catalog: Catalog::with_check_ids(),
            virtual_ips,
            sessions,
            session_checks,
            keys,
            tombstones,
            coordinates,
            queries,
            index_rows,
            section_ends,
            plan,
            prefixes,
            listed_members,
            listed_others,
            listed_tokens,
        }
    }

    pub fn take(pass: Pass, request: &'a Request) -> Result<(Self, Scanned)> {
        let (mut survey, mut foreign) = (Self::new(request), None);

        let last_index = pass.header.last_index;
        let scanned = walk_views(pass, |entry| {
            let ordinal = entry.record.ordinal();
            let claimed = request.records.get(&ordinal);
            if claimed.is_some_and(|claimed| *claimed != stamp(entry, last_index)) {
                foreign.get_or_insert(ordinal);
            }

            survey.visit(entry, request, claimed.is_some());
        })?;
        let beyond = request.records.keys().copied().find(|ordinal| !(1..=scanned.records).contains(ordinal));
        if let Some(ordinal) = foreign.or(beyond).filter(|_| !scanned.integrity.is_damaged()) {
            return Err(request::foreign_line(ordinal));
        }
        survey.tombstones.sort_unstable();
        Ok((survey, scanned))
    }

    pub fn visit(&mut self, entry: &Entry<'_>, request: &Request, is_listed: bool) {
        self.origin.visit(entry);
        let member = self.catalog.visit(entry);
        self.facts.visit(entry, &self.footprint.visit(entry), member, &mut self.catalog);
        self.virtual_ips.visit(entry, &mut self.catalog);
        let ordinal = entry.record.ordinal();
        if let Some(section) = entry.record_type().section() {
            self.section_ends.insert(section, ordinal);
        }
        let mut scope = Scope::default();
        match entry.row {
            Row::Register(_) => return self.listed_members.extend(member.filter(|_| is_listed)),
            Row::Session(session) => return self.add_session(ordinal, session, is_listed),
            Row::Kv(kv) => return self.add_key(ordinal, kv, request, is_listed),
            Row::Tombstone(kv) => self.tombstones.push((kv.key.into(), ordinal)),
            Row::Coordinates(coordinates) => {
                let nodes =
                    coordinates.iter().map(|coordinate| self.catalog.node(coordinate.scope, coordinate.node));
                self.coordinates.push((ordinal, nodes.collect()));
            }
            Row::Index(row) if !is_listed => {
                let id = self.index_rows.entry((), row.key);
                self.index_rows[id].ordinal = ordinal;
            }
            Row::Token(token) => {
                scope = token.scope;
                self.listed_tokens
                    .extend(is_listed.then(|| (uuid(token.accessor), self.catalog.scopes.id(scope))));
            }
            Row::ConfigEntry(config) => scope = config.scope,
            Row::Other if entry.record_type() == RecordType::QUERY => {
                let session =
                    entry.record.deserialize::<Query<'_>>().ok().and_then(|query| uuid(query.session.0));
                self.queries.extend(session.map(|session| (ordinal, session)));
            }
            Row::Index(_) | Row::Other => {}
        }
        if is_listed {
            self.plan.drop_record(ordinal);
            *self.listed_others.entry((entry.record_type(), self.catalog.scopes.id(scope))).or_default() += 1;
        }
    }

    fn add_session(&mut self, ordinal: u64, session: &row::Session<'_>, is_listed: bool) {
        let node = self.catalog.node(session.scope, session.node);
        for (namespace, check) in session.checks {
            let scope =
                self.catalog.scopes.id(Scope { namespace: unless_default(namespace), ..session.scope });
            self.session_checks.push((self.catalog.checks.entry((node, scope), check), self.sessions.len()));
        }
        let (id, name, scope) =
            (uuid(session.id), session.name.into(), self.catalog.scopes.id(session.scope));
        self.sessions.push(Session {
            ordinal,
            id,
            name,
            node,
            scope,
            deletes_locks: session.deletes_locks,
            modify_index: session.modify_index,
            is_listed,
        });
    }

    fn add_key(&mut self, ordinal: u64, kv: &Kv<'_>, request: &Request, is_listed: bool) {
        let (scope, session) = (self.catalog.scopes.id(kv.scope), uuid(kv.session));
        for (_, found) in request
            .kv_prefixes
            .iter()
            .zip(&mut self.prefixes)
            .filter(|(prefix, _)| kv.key.starts_with(prefix))
        {
            found.scopes.insert(scope);
            if self.plan.drop_record(ordinal) {
                found.keys += 1;
                found.locked += u64::from(session.is_some());
            }
        }
        if (is_listed || session.is_some()) && !self.plan.drops(ordinal) {
            self.keys.push(Key { ordinal, key: kv.key.into(), scope, session, is_listed });
        }
    }

    /// The ordinal before which a record goes if it is to be the last of its type.
    pub fn end_of(&self, record_type: RecordType) -> u64 {
        let earlier = self.section_ends.range(..=record_type.section().unwrap_or(usize::MAX));
        earlier.map(|(_, &last)| last).max().unwrap_or(0) + 1
    }
}
