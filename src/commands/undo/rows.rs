//! Reads a state as rows that can be told apart, and compared with those of another state, by hashes.

use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::quality::RandomState;

use super::kind::UndoKind;
use crate::{
    base::{
        error::{Error, Result},
        names::fold,
        text::Text,
    },
    commands::{
        decode::{RecordFilter, Sieve},
        diff::digest::Digester,
    },
    format::{archive::source::Source, scan::pass::Scanned, wire::cursor::Cursor},
    product::{
        any::{AnyProduct, open_consul},
        consul::{
            api_body,
            entry::Entry,
            identity::Identity,
            state::origin::Origin,
            views::{register::Register, row::Row},
        },
    },
};

/// A row at one moment. An index that can move while the content stays is zero.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RowVersion {
    /// The digest of the row's content. That of a key covers its value and its flags.
    pub content: u64,
    pub created: u64,
    pub modified: u64,
    pub is_locked: bool,
}

pub(super) struct Met<'m, 'a> {
    pub entry: &'m Entry<'a>,
    pub identity: u64,
    pub version: RowVersion,
    /// The row passes the filter.
    pub is_selected: bool,
}

/// What a row has that no other row may have, besides its identity.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    /// A name, an accessor, or a node's ID.
    pub what: u64,
    /// The row itself. In the catalog, it is the row's node.
    pub by: u64,
}

#[derive(Clone)]
pub(super) struct RowHasher<'f> {
    digester: Digester<'f>,
}

/// The row's name, for people. It holds no secret.
pub(super) fn label(entry: &Entry<'_>) -> Text {
    let arena = Bump::new();
    let identity = Identity::of(entry);
    let (first, between, second) = match UndoKind::of(entry) {
        Some(UndoKind::Intention) => ("SourceName", " => ", "DestinationName"),
        Some(UndoKind::BindingRule) => ("AuthMethod", " => ", "BindName"),
        _ => return identity.label(entry),
    };
    let fields = entry.fields(&arena);
    identity.scope.label(&[fields.text(first), between.as_bytes(), fields.text(second)].concat())
}

/// Whether a row's index can move while its content stays. A restore does that to the catalog, and a server
/// to the entries into which it writes a status.
pub(super) fn has_own_moves(entry: &Entry<'_>) -> bool {
    match entry.row {
        Row::Register(_) => true,
        Row::ConfigEntry(config) => api_body::has_status(config.kind),
        _ => false,
    }
}

/// Whether it is a check that passes for as long as a session of some name lives. No session is revived,
/// so such a check comes back critical.
pub(super) fn follows_session(entry: &Entry<'_>) -> bool {
    let Row::Register(register) = entry.row else { return false };
    register.checks.iter().any(|check| check.kind == b"session")
}

impl<'f> RowHasher<'f> {
    pub fn new(filter: &'f RecordFilter) -> Self {
        let hasher = RandomState::default();
        Self { digester: Digester { product: AnyProduct::Consul, filter, ignores_indexes: true, hasher } }
    }

    pub fn hash(&self, value: impl std::hash::Hash) -> u64 {
        self.digester.hasher.hash_one(value)
    }

    fn version(&self, entry: &Entry<'_>, content: u64) -> RowVersion {
        let mut version = RowVersion { content, ..RowVersion::default() };
        if UndoKind::of(entry).is_none_or(UndoKind::is_in_catalog) {
            return version;
        }
        if let Row::Kv(kv) = entry.row {
            version.content = self.hash((kv.value, kv.flags));
            version.is_locked = !kv.session.is_empty();
        }
        // An index that can't be read stays zero, and then matches none on a running cluster.
        let _ = Cursor::new(entry.own_map()).fields(|cursor, key| match key {
            b"CreateIndex" => cursor.uint().map(|index| version.created = index),
            b"ModifyIndex" => cursor.uint().map(|index| version.modified = index),
            _ => cursor.pass(),
        });
        if has_own_moves(entry)
            && let Ok(without_status) = api_body::body(entry)
        {
            version.content = self.hash(without_status.to_string());
            version.modified = 0;
        }
        version
    }

    /// A damaged state is refused, since whatever is missing from it would look lost.
    pub fn read(
        &self,
        source: &Source,
        mut visit: impl FnMut(&Met<'_, '_>) -> Result<()> + Send,
    ) -> Result<Scanned> {
        let in_file = |error: Error| error.after(&format!("{}: ", source.name()));
        let mut sieve = Sieve::default();
        let mut origin = Origin::default();
        let mut scanned = open_consul(source)?.run(&self.digester, |_, records| {
            for record in &records {
                let Some(entry) = record.item.consul() else { continue };
                if let Some(flaw) = entry.flaw_finding() {
                    return Err(in_file(Error::damaged(flaw.message).at(entry.record.location())));
                }
                origin.visit(entry);
                visit(&Met {
                    entry,
                    identity: record.identity,
                    version: self.version(entry, record.content),
                    is_selected: sieve.keeps(self.digester.filter, &record.item, record.passes),
                })?;
            }
            Ok(())
        })?;
        origin.note_cut(&mut scanned);
        scanned.require_intact().map_err(in_file)?;
        Ok(scanned)
    }

    pub fn node(&self, register: &Register<'_>) -> u64 {
        self.hash((register.node.scope, fold(register.node.name)))
    }

    /// The node of a row that shows it to have an agent.
    pub fn node_of_agent(&self, entry: &Entry<'_>) -> Option<u64> {
        let Row::Register(register) = entry.row else { return None };
        register.checks.iter().any(|check| check.is_serf_health()).then(|| self.node(register))
    }

    pub fn claim(&self, met: &Met<'_, '_>) -> Option<Claim> {
        let (entry, kind) = (met.entry, UndoKind::of(met.entry)?);
        match entry.row {
            Row::Register(register) if !register.node.id.is_empty() => {
                let what = self.hash((register.node.scope, fold(register.node.id)));
                return Some(Claim { what, by: self.node(register) });
            }
            Row::Token(token) => return Some(Claim { what: self.hash(token.accessor), by: met.identity }),
            Row::Other => {}
            _ => return None,
        }
        let arena = Bump::new();
        let fields = entry.fields(&arena);
        let name = match kind {
            UndoKind::Policy | UndoKind::Role | UndoKind::Query if !fields.text("Name").is_empty() => {
                self.hash(fold(fields.text("Name")))
            }
            UndoKind::Intention => self.hash(INTENTION_ENDS.map(|field| fold(fields.text(field)))),
            // These have no name, so only an equal one is their twin.
            UndoKind::BindingRule | UndoKind::Query => self.hash(api_body::body(entry).ok()?.to_string()),
            _ => return None,
        };
        Some(Claim { what: self.hash((kind, Identity::of(entry).scope, name)), by: met.identity })
    }

    /// How an instance is known to its checks, and an auth method to its binding rules.
    pub fn as_parent(&self, entry: &Entry<'_>) -> Option<u64> {
        match (UndoKind::of(entry)?, entry.row) {
            (UndoKind::Instance, Row::Register(register)) => {
                let service = register.service?;
                Some(self.hash((self.node(register), service.namespace, fold(service.id))))
            }
            (UndoKind::AuthMethod, _) => Some(self.auth_method(entry, "Name")),
            _ => None,
        }
    }

    /// What [`Self::as_parent`] gives for the row without which this one can't exist.
    pub fn parent(&self, entry: &Entry<'_>) -> Option<u64> {
        match (UndoKind::of(entry)?, entry.row) {
            (UndoKind::Check, Row::Register(register)) => {
                let check = register.checks.first().filter(|check| !check.service_id.is_empty())?;
                Some(self.hash((self.node(register), check.namespace, fold(check.service_id))))
            }
            (UndoKind::BindingRule, _) => Some(self.auth_method(entry, "AuthMethod")),
            _ => None,
        }
    }

    fn auth_method(&self, entry: &Entry<'_>, field: &str) -> u64 {
        self.hash((Identity::of(entry).scope, fold(entry.fields(&Bump::new()).text(field))))
    }
}

/// No two intentions agree in all of these.
pub(crate) const INTENTION_ENDS: [&str; 4] = ["SourceNS", "SourceName", "DestinationNS", "DestinationName"];
