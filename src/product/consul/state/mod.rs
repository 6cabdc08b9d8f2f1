//! The one model of a Consul state, filled in one pass.
//!
//! It holds names and links, and never a whole record. An [`Analysis`] says which [`Parts`] it needs, and
//! the others stay empty.

pub(crate) mod acls;
pub(crate) mod analysis;
pub(crate) mod bookkeeping;
pub(crate) mod catalog;
pub(crate) mod footprint;
pub(crate) mod health;
pub(crate) mod locks;
pub(crate) mod origin;
mod records;
pub(crate) mod sessions;
pub(crate) mod settings;
pub(crate) mod virtual_ips;

pub(crate) use self::analysis::{Analysis, CatalogDetail, Parts, Seen};
use self::{
    acls::Acls, bookkeeping::Bookkeeping, catalog::Catalog, footprint::Footprint, locks::Lock,
    origin::Origin, sessions::Sessions, settings::Settings, virtual_ips::VirtualIps,
};
use super::{
    entry,
    entry::{Entry, FieldCheck},
    identity::Identity,
    views::row::Row,
};
use crate::{
    base::{error::Result, finding::Finding, name_table::ScopeId, names::Scope},
    format::scan::pass::{Pass, Scanned},
    memory::load::Load,
};

pub(crate) struct State {
    parts: Parts,
    pub origin: Origin,
    pub settings: Settings,
    pub footprint: Footprint,
    pub catalog: Catalog,
    pub sessions: Sessions,
    pub locks: Vec<Lock>,
    pub acls: Acls,
    pub virtual_ips: VirtualIps,
    pub bookkeeping: Bookkeeping,
    /// The first few records that their view could not read.
    pub unreadable: Vec<Finding>,
}

impl State {
    pub fn new(parts: Parts) -> Self {
        Self {
            parts,
            origin: Origin::default(),
            settings: Settings::default(),
            footprint: Footprint::default(),
            catalog: Catalog::new(parts),
            sessions: Sessions::default(),
            locks: Vec::new(),
            acls: Acls::default(),
            virtual_ips: VirtualIps::default(),
            bookkeeping: Bookkeeping::default(),
            unreadable: Vec::new(),
        }
    }

    /// Reads a whole file, and shows each record to `analysis`.
    ///
    /// A record that its view can't read counts as damage, unless the analysis checks every field and
    /// so reports such records itself.
    pub fn read(pass: Pass, analysis: &mut impl Analysis) -> Result<(Self, Scanned)> {
        let mut state = Self::new(analysis.parts());
        let field_check = state.parts.field_check();
        let mut scanned = entry::walk_batches(pass, field_check, |entries| state.add(entries, analysis))?;
        if field_check == FieldCheck::Viewed {
            scanned.integrity.faults.append(&mut state.unreadable);
        }
        state.finish(&scanned);
        state.origin.note_cut(&mut scanned);
        Ok((state, scanned))
    }

    /// Takes the next records, and shows them to `analysis`.
    pub fn add(&mut self, entries: &[Entry<'_>], analysis: &mut impl Analysis) {
        entry::note_unreadable(entries, &mut self.unreadable);
        analysis.visit_batch(entries);
        for entry in entries {
            self.origin.visit(entry);
            let load = if self.parts.footprint { &self.footprint.visit(entry) } else { &Load::NONE };
            let member = self.catalog.visit(entry);
            let mut scope = ScopeId::default();
            if !matches!(entry.row, Row::Register(_)) {
                scope = self.scope_of(entry);
                self.add_outside_catalog(entry, scope);
            }
            if self.parts.bookkeeping {
                self.bookkeeping.visit(entry, scope, &mut self.catalog);
            }
            analysis.visit(&Seen { entry, member, scope, load }, self);
        }
    }

    fn scope_of(&mut self, entry: &Entry<'_>) -> ScopeId {
        let scope = match entry.row {
            Row::Kv(kv) | Row::Tombstone(kv) => kv.scope,
            Row::Session(session) => session.scope,
            Row::Token(token) => token.scope,
            Row::ConfigEntry(config) => config.scope,
            // This takes a second look at the record, and only an operation needs the answer.
            Row::Other if self.parts.bookkeeping => Identity::of(entry).scope,
            Row::Register(_) | Row::Coordinates(_) | Row::Index(_) | Row::Other => Scope::default(),
        };
        self.catalog.scopes.id(scope)
    }

    fn add_outside_catalog(&mut self, entry: &Entry<'_>, scope: ScopeId) {
        match entry.row {
            Row::Session(session) if self.parts.sessions => {
                self.sessions.add(session, entry.record.ordinal(), scope, &mut self.catalog);
            }
            Row::Kv(kv) if self.parts.locks => self.locks.extend(Lock::of(kv, entry.record, scope)),
            Row::Other => self.settings.visit(entry),
            _ => {}
        }
        if self.parts.acls {
            self.acls.visit(entry);
        }
        if self.parts.bookkeeping {
            self.virtual_ips.visit(entry, &mut self.catalog);
        }
    }

    /// Call it after the last record.
    pub fn finish(&mut self, scanned: &Scanned) {
        self.origin.finish(scanned);
        self.catalog.finish(scanned.meta.as_ref());
    }
}
