//! Joins what was gathered about a thing with the state and the directory, once all records are read.

mod access;
mod catalog;
mod keys;

use bumpalo::Bump;
use foldhash::HashMap;
use jiff::Timestamp;

use super::{
    config_entries::ServiceMention,
    directory::Directory,
    report::{Cost, Excerpt, ShownThing, ThingView},
    texts::{decoded, sound_name},
};
use crate::{
    base::names::same_name,
    format::scan::batch::Record,
    memory::{load::Load, model::Model},
    product::{
        any::AnyProduct,
        consul::{
            entry::{Entry, FieldCheck},
            identity::Identity,
            state::{Seen, State, locks::Lock, sessions::Session},
            tables::RecordType,
            views::row::Row,
        },
    },
    schema::secrets::Secrets,
};

/// A record that is a thing by itself.
pub(crate) struct Kept {
    ordinal: u64,
    offset: u64,
    bytes: Vec<u8>,
    load: Load,
    secrets: Secrets,
}

impl Kept {
    pub fn of(seen: &Seen<'_, '_>, secrets: Secrets) -> Self {
        let record = seen.entry.record;
        Self {
            ordinal: record.ordinal(),
            offset: record.offset(),
            bytes: record.bytes().into(),
            load: *seen.load,
            secrets,
        }
    }
}

pub(crate) struct Context<'a> {
    pub(super) state: &'a State,
    pub(super) directory: &'a Directory,
    model: &'a Model,
    taken: Option<Timestamp>,
    most_rows: usize,
    /// The sessions and their locks are kept by the session's ID.
    sessions: HashMap<u128, &'a Session>,
    locks: HashMap<u128, Vec<&'a Lock>>,
}

impl<'a> Context<'a> {
    pub fn new(
        state: &'a State,
        directory: &'a Directory,
        model: &'a Model,
        taken: Option<Timestamp>,
        most_rows: usize,
    ) -> Self {
        let mut locks = HashMap::<u128, Vec<&Lock>>::default();
        for lock in &state.locks {
            locks.entry(lock.session).or_default().push(lock);
        }
        Self { state, directory, model, taken, most_rows, sessions: state.sessions.by_id(), locks }
    }

    fn listed<T>(&self, items: impl IntoIterator<Item = T>) -> Excerpt<T> {
        Excerpt::of(items, self.most_rows)
    }

    fn cost(&self, load: &Load) -> Cost {
        Cost { records: load.records, bytes: load.bytes, memory_bytes: self.model.peak(load) }
    }

    /// Whether it means something in the snapshot's own datacenter.
    pub(super) fn is_here(&self, reference: &ServiceMention) -> bool {
        let (named, own) = (&reference.datacenter.0, &self.state.origin.datacenter);
        named.is_empty() || own.as_ref().is_some_and(|own| same_name(&own.0, named))
    }

    /// The view of a kept record, or `None` unless it is a key, a token, a session or a policy.
    pub fn record(&self, kept: &Kept) -> Option<ShownThing> {
        let (record, arena) = (Record::new(kept.ordinal, kept.offset, &kept.bytes), Bump::new());
        let entry = Entry::read(record, FieldCheck::Viewed, &arena);
        let fields = decoded(AnyProduct::Consul, record, kept.secrets);
        let view = match entry.row {
            Row::Kv(kv) => ThingView::Key(self.key(kv, &fields, false).into()),
            Row::Tombstone(kv) => ThingView::Key(self.key(kv, &fields, true).into()),
            Row::Session(session) => ThingView::Session(self.session(session, &fields).into()),
            Row::Token(token) => ThingView::Token(self.token(token, &fields).into()),
            _ if entry.record_type() == RecordType::POLICY => {
                let policy = self.directory.policies.iter().find(|policy| policy.ordinal == kept.ordinal)?;
                return Some(self.policy(policy));
            }
            _ => return None,
        };
        let name = sound_name(&Identity::of(&entry).label(&entry).0).into();
        Some(ShownThing { name, cost: self.cost(&kept.load), view })
    }
}
