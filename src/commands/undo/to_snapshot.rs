//! Writes the newest state with the lost rows in it again. They keep their IDs.

use std::collections::BTreeSet;

use bumpalo::Bump;
use sha2::{Digest, Sha256};

use super::{Undo, kind::UndoKind, links::links_of, plan::PlannedLink, rows::follows_session};
use crate::{
    base::{
        error::{Error, Result},
        names::folded,
    },
    format::{
        archive::meta::Meta,
        scan::pass::Pass,
        wire::encode::{Encode, Encoded, Fields, set_field},
    },
    product::consul::{
        entry::Entry,
        index_row::IndexKey,
        state::{Parts, State},
        versions::Release,
        views::row::Row,
    },
    rewrite::{
        copy::{Rewrite, Standard},
        destination::Destination,
        patch::Patch,
    },
};

/// The folded names of the index rows that a write of this row moves.
fn index_rows(entry: &Entry<'_>) -> Vec<Vec<u8>> {
    let Row::Register(register) = entry.row else {
        let of_table = entry.record_type().descriptor().and_then(|descriptor| descriptor.index_row);
        return vec![of_table.unwrap_or("kvs").into()];
    };
    let mut names: Vec<Vec<u8>> = vec!["nodes".into(), "services".into(), "checks".into()];
    names.push([b"node.", &folded(register.node.name)[..]].concat());
    let of_checks = register.checks.iter().map(|check| check.service_name);
    for service in of_checks.chain(register.service.map(|service| service.name)) {
        names.push([b"service.", &folded(service)[..]].concat());
    }
    names
}

fn unfit(entry: &Entry<'_>) -> Error {
    Error::damaged(format!("a {} record can't be edited", entry.record_type()))
}

/// The record as it is once it has been written at `index`, with these fields set too.
fn rewritten(entry: &Entry<'_>, index: u64, more: &[(&str, Vec<u8>)]) -> Result<Vec<u8>> {
    let set = |map: &[u8], path: &[&str], value: &[u8]| set_field(map, path, value).map_err(|_| unfit(entry));
    let (body, index) = (entry.record.body(), index.encoded());
    let mut body = match (UndoKind::of(entry), entry.row) {
        (_, Row::ConfigEntry(config)) => {
            return config
                .record_with(&set(config.entry, &["ModifyIndex"], &index)?)
                .ok_or_else(|| unfit(entry));
        }
        // The node may have changed since, and these two repeat it as it was.
        (Some(UndoKind::Instance), _) => {
            set(&set(body, &["Service", "ModifyIndex"], &index)?, &["SkipNodeUpdate"], &true.encoded())?
        }
        (Some(UndoKind::Check), _) => {
            set(&set(body, &["Check", "ModifyIndex"], &index)?, &["SkipNodeUpdate"], &true.encoded())?
        }
        (Some(UndoKind::Key), _) => set(&set(body, &["ModifyIndex"], &index)?, &["Session"], &"".encoded())?,
        _ => set(body, &["ModifyIndex"], &index)?,
    };
    if follows_session(entry) {
        body = set(
            &set(&body, &["Check", "Status"], &"critical".encoded())?,
            &["Check", "Output"],
            &"".encoded(),
        )?;
    }
    for (field, value) in more {
        body = set(&body, &[field], value)?;
    }
    Ok([vec![entry.record.type_byte()], body].concat())
}

struct Editor<'e, 's> {
    undo: &'e Undo<'s>,
    state: State,
    index: u64,
    patch: Patch,
    /// The index rows that move.
    touched: BTreeSet<Vec<u8>>,
}

impl Editor<'_, '_> {
    /// The fields that give a token or a role the `added` links too, and all under their present IDs.
    /// There are none if it has them already.
    fn link_fields(&self, entry: &Entry<'_>, added: &[PlannedLink]) -> Vec<(&'static str, Vec<u8>)> {
        let held = links_of(entry);
        let mut links = Vec::new();
        for PlannedLink { kind, id } in held.iter().chain(added) {
            let link = PlannedLink { kind: *kind, id: self.undo.decisions.ids.get(id).unwrap_or(id).clone() };
            if !links.contains(&link) {
                links.push(link);
            }
        }
        if links == held {
            return Vec::new();
        }
        // Replication passes over a row whose hash is as it was. Nothing else asks what the hash covers.
        let mut hash = Sha256::new().chain_update(entry.fields(&Bump::new()).text("Hash"));
        let mut edits = Vec::new();
        for kind in [UndoKind::Policy, UndoKind::Role] {
            let ids = links.iter().filter(|link| link.kind == kind);
            let list: Vec<_> = ids.map(|link| Encoded(Fields(&[("ID", &link.id)]).encoded())).collect();
            if let Some(field) = kind.link_field().filter(|_| !list.is_empty()) {
                hash.update(list.encoded());
                edits.push((field, list.encoded()));
            }
        }
        edits.push(("Hash", hash.finalize().as_slice().encoded()));
        edits
    }

    fn put_back(&mut self) -> Result<()> {
        let mut arena = Bump::new();
        for returning in self.undo.decisions.returning.iter().filter(|returning| !returning.is_back) {
            let entry = self.undo.spool.read(returning.record, &arena)?;
            let record = rewritten(&entry, self.index, &self.link_fields(&entry, &[]))?;
            self.touched.extend(index_rows(&entry));
            let mut before = self.state.bookkeeping.end_of(entry.record_type());
            if let Some(present) = returning.replaces {
                self.patch.drop_record(present.ordinal);
                // A node goes last, because each of its instances and checks would write it over.
                if returning.kind != UndoKind::Node {
                    before = present.ordinal;
                }
            }
            let (spool, place) = (self.undo.spool.clone(), self.undo.spool.keep(&record)?);
            self.patch.fetch_before(before, Box::new(move || spool.bytes(place)));
            drop(entry);
            arena.reset();
        }
        Ok(())
    }

    fn relink(&mut self) -> Result<()> {
        for relinking in &self.undo.decisions.relinking {
            let arena = Bump::new();
            let entry = self.undo.spool.read(relinking.record, &arena)?;
            let edits = self.link_fields(&entry, &relinking.links);
            // One that is put back has the links that it had.
            if !edits.is_empty() && !self.patch.changes(relinking.ordinal) {
                self.patch.replace(relinking.ordinal, vec![rewritten(&entry, self.index, &edits)?]);
                self.touched.extend(index_rows(&entry));
            }
        }
        Ok(())
    }

    /// So a client that waits for a change sees one.
    fn move_index_rows(&mut self) {
        let rows = &self.state.bookkeeping.index_rows;
        for (id, row) in rows.iter() {
            if self.touched.contains(&folded(&IndexKey::parse(rows.name(id)).name)) {
                self.patch.set(row.ordinal, &["Value"], &self.index);
            }
        }
    }
}

impl Undo<'_> {
    /// With no destination, it only makes sure that the result would restore. Returns the Consul that the
    /// result was checked for.
    pub(crate) fn write_snapshot(&self, destination: Option<&Destination>) -> Result<Release> {
        let mut parts = Parts { bookkeeping: true, ..Parts::default() };
        let (state, _) = State::read(Pass::open_consul(self.newest)?, &mut parts)?;
        let target = state.origin.target(None).release;
        let index = self.report.index;
        let mut editor =
            Editor { undo: self, state, index, patch: Patch::default(), touched: BTreeSet::new() };
        editor.put_back()?;
        editor.relink()?;
        editor.move_index_rows();
        editor.patch.index = Some(index);

        let meta = self.scanned.meta.clone().unwrap_or_else(|| Meta::new(0));
        let rewrite = Rewrite {
            source: self.newest,
            first_pass: &self.scanned,
            patch: &editor.patch,
            meta: meta.moved_to(index, meta.time()),
            standard: Standard::Consul(target),
        };
        match destination {
            Some(destination) => rewrite.write(destination)?,
            None => rewrite.rehearse()?,
        };
        Ok(target)
    }
}
