//! Writes the decisions as a plan.

use std::{io, io::BufWriter};

use base64::{Engine, prelude::BASE64_STANDARD};
use bumpalo::Bump;

use super::{
    Undo,
    decide::Returning,
    links::id_of,
    newest::Present,
    plan::{Object, PlanWriter, PlannedKey, PlannedLinks, PutBack, Replaced, Restoration},
    rows::{has_own_moves, label},
};
use crate::{
    base::error::{Error, Result},
    format::archive::meta::Meta,
    product::consul::{api_body, entry::Entry, identity::Identity, views::row::Row},
    rewrite::destination::Destination,
};

fn restoration(entry: &Entry<'_>, put_back: PutBack) -> Restoration {
    let scope = Identity::of(entry).scope;
    Restoration {
        name: label(entry),
        partition: String::from_utf8_lossy(scope.partition).into(),
        namespace: String::from_utf8_lossy(scope.namespace).into(),
        put_back,
    }
}

impl Undo<'_> {
    fn content(&self, returning: &Returning, entry: &Entry<'_>, arena: &Bump) -> Result<PutBack> {
        let kind = returning.kind;
        if let Row::Kv(kv) = entry.row {
            return Ok(PutBack::Key(PlannedKey {
                key: kv.key.into(),
                flags: kv.flags,
                value: BASE64_STANDARD.encode(kv.value),
                replaces: returning.replaces.map(|present| present.version.modified),
            }));
        }
        let replaces = match returning.replaces {
            Some(Present { record: Some(record), .. }) if has_own_moves(entry) => {
                Some(Replaced::Body(api_body::body(&self.spool.read(record, arena)?)?))
            }
            Some(present) => Some(Replaced::Index(present.version.modified)),
            None => None,
        };
        let body = api_body::body(entry)?.as_object_mut().map(std::mem::take).unwrap_or_default();
        let id = if kind.is_in_catalog() { String::new() } else { id_of(entry) };
        Ok(PutBack::Object(Object { kind, id, body, replaces }))
    }

    /// Writes the plan. With no destination, it only makes sure that the plan can be made.
    pub(crate) fn write_plan(&self, destination: Option<&Destination>) -> Result<()> {
        let Some(destination) = destination else {
            return self.write_plan_to(io::sink(), |error| Error::io("make the plan", &error));
        };
        let draft = destination.draft()?;
        self.write_plan_to(BufWriter::new(draft.file()), destination.failed())?;
        draft.commit()
    }

    fn write_plan_to(&self, out: impl io::Write, failed: impl Fn(io::Error) -> Error) -> Result<()> {
        let time = self.scanned.meta.as_ref().and_then(Meta::time);
        let mut plan = PlanWriter::new(out, &self.cluster, self.report.index, time).map_err(&failed)?;
        let mut arena = Bump::new();
        for returning in &self.decisions.returning {
            let entry = self.spool.read(returning.record, &arena)?;
            plan.add(&restoration(&entry, self.content(returning, &entry, &arena)?)).map_err(&failed)?;
            arena.reset();
        }
        for relinking in &self.decisions.relinking {
            let entry = self.spool.read(relinking.record, &arena)?;
            let links =
                PlannedLinks { kind: relinking.kind, id: id_of(&entry), links: relinking.links.clone() };
            plan.add(&restoration(&entry, PutBack::Links(links))).map_err(&failed)?;
            arena.reset();
        }
        plan.finish().map_err(&failed)
    }
}
