//! Writes the newest state with the lost rows in it again. They keep their IDs.

use std::{collections::HashSet, sync::Arc};

use bumpalo::Bump;
use sha2::{Digest, Sha256};

use super::{Undo, kind::UndoKind, links::links_of, plan::PlannedLink, rows::follows_session};
use crate::{
    base::{
        error::{Error, Result},
        release::Release,
    },
    commands::execute::Standard,
    format::{
        archive::meta::Meta,
        wire::encode::{Encode, Encoded, Fields, set_field},
    },
    product::{
        any::{AnyProduct, open_consul},
        consul::{
            entry::Entry,
            ops::{Operation, cascade::Cascade, write::NewRow},
            state::{Parts, State},
            views::row::Row,
        },
    },
    rewrite::{destination::Destination, patch::Revision},
};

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

impl Undo<'_> {
    /// The fields that give a token or a role the `added` links too, and all under their present IDs.
    /// There are none if it has them already.
    fn link_fields(&self, entry: &Entry<'_>, added: &[PlannedLink]) -> Vec<(&'static str, Vec<u8>)> {
        let held = links_of(entry);
        let mut links = Vec::new();
        for PlannedLink { kind, id } in held.iter().chain(added) {
            let link = PlannedLink { kind: *kind, id: self.decisions.ids.get(id).unwrap_or(id).clone() };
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

    /// The row of `entry` as it is once it has been written, with these fields set too.
    fn new_row(&self, entry: &Entry<'_>, edits: &[(&str, Vec<u8>)]) -> Result<Box<NewRow>> {
        let (spool, place) =
            (self.spool.clone(), self.spool.keep(&rewritten(entry, self.report.index, edits)?)?);
        Ok(Box::new(NewRow::new(entry, Arc::new(move || spool.bytes(place)))))
    }

    /// Gives `start` the operation for each row that comes back or gets its links back.
    fn start_operations(&self, mut start: impl FnMut(Operation)) -> Result<()> {
        let (mut arena, mut replaced) = (Bump::new(), HashSet::new());
        for returning in self.decisions.returning.iter().filter(|returning| !returning.is_back) {
            arena.reset();
            let entry = self.spool.read(returning.record, &arena)?;
            let row = self.new_row(&entry, &self.link_fields(&entry, &[]))?;
            replaced.extend(returning.replaces.map(|present| present.ordinal));
            start(match returning.replaces {
                Some(present) => Operation::Set(present.ordinal, row),
                None => Operation::Put(row),
            });
        }
        // One that is put back has the links that it had.
        for relinking in
            self.decisions.relinking.iter().filter(|relinking| !replaced.contains(&relinking.ordinal))
        {
            arena.reset();
            let entry = self.spool.read(relinking.record, &arena)?;
            let edits = self.link_fields(&entry, &relinking.links);
            if !edits.is_empty() {
                start(Operation::Set(relinking.ordinal, self.new_row(&entry, &edits)?));
            }
        }
        Ok(())
    }
    /// Writes the snapshot. With no destination, it only makes sure that the result would restore. Returns
    /// the Consul that the result was checked for.
    pub(crate) fn write_snapshot(&self, destination: Option<&Destination>) -> Result<Release> {
        let mut parts = Parts { bookkeeping: true, ..Parts::default() };
        let (state, _) = State::read(open_consul(self.newest)?, &mut parts)?;
        let (target, index) = (state.origin.target(None), self.report.index);
        let mut cascade = Cascade::new(&state, index);
        self.start_operations(|operation| cascade.start(operation))?;
        let (patch, _) = cascade.finish();
        let meta = self.scanned.meta.clone().unwrap_or_else(|| Meta::new(0));
        let revision =
            Revision { patch, meta: Some(meta.moved_to(index, meta.time())), target: Some(target) };
        Standard::new(AnyProduct::Consul, revision.target, false).execute(
            self.newest,
            &self.scanned,
            &revision,
            destination,
        )?;
        Ok(target.release)
    }
}
