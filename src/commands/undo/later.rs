//! What the log's later entries have written. A state doesn't show a thing that was made again and then
//! deleted on purpose, so the entries themselves are asked.

use std::ops::{ControlFlow, RangeInclusive};

use bumpalo::Bump;
use foldhash::HashMap;

use super::{kind::UndoKind, links::id_of, rows::label};
use crate::{
    base::{error::Result, names::folded},
    format::raftlog::{chunks::Wholeness, timeline::Timeline},
    product::{
        any::AnyProduct,
        consul::{entry::Entry, meaning::INTENTIONS_KIND, views::row::Row},
        touch,
        touch::Touch,
    },
    schema::secrets::Secrets,
};

/// Only a server writes so, to record in a gateway or a route whether it has accepted that.
const STATUS_WRITE: &[u8] = b"upsert-with-status-cas";

/// One of the names by which an entry can refer to a thing.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    /// A key, with its partition and namespace in front, as is a prefix.
    Key(Vec<u8>),
    Prefix(Vec<u8>),
    /// A name, an ID or a secret.
    Named(UndoKind, Vec<u8>),
    /// An instance or a check, by its node and its ID.
    OnNode(UndoKind, Vec<u8>, Vec<u8>),
    NodeRemoved(Vec<u8>),
    InstanceRemoved(Vec<u8>, Vec<u8>),
}

/// The writes after the undone ones. By each mark, the last entry that has it.
#[derive(Default)]
pub(super) struct LaterWrites(HashMap<Mark, u64>);

fn scoped_key(partition: &[u8], namespace: &[u8], key: &[u8]) -> Vec<u8> {
    [&folded(partition)[..], b"\0", &folded(namespace), b"\0", key].concat()
}

fn named(kind: UndoKind, names: &[&[u8]]) -> Vec<Mark> {
    names.iter().filter(|name| !name.is_empty()).map(|name| Mark::Named(kind, folded(name))).collect()
}

fn marks_of_touch(touch: &Touch) -> Vec<Mark> {
    let (name, id, node) = (&touch.name.0[..], &touch.id.0[..], folded(&touch.node.0));
    let key = || scoped_key(touch.scope().partition, touch.scope().namespace, &touch.unmasked);
    match touch.kind {
        _ if !touch.scope().peer.is_empty() || touch.op.0 == STATUS_WRITE => Vec::new(),
        touch::TouchKind::Key => vec![Mark::Key(key())],
        touch::TouchKind::Prefix => vec![Mark::Prefix(key())],
        touch::TouchKind::Node if touch.removes() => vec![Mark::NodeRemoved(node)],
        touch::TouchKind::Node => named(UndoKind::Node, &[name]),
        touch::TouchKind::Service if touch.removes() => vec![Mark::InstanceRemoved(node, folded(id))],
        touch::TouchKind::Service => vec![Mark::OnNode(UndoKind::Instance, node, folded(id))],
        touch::TouchKind::Check => vec![Mark::OnNode(UndoKind::Check, node, folded(name))],
        touch::TouchKind::Token => named(UndoKind::Token, &[id, &touch.unmasked]),
        touch::TouchKind::Policy => named(UndoKind::Policy, &[id, name]),
        touch::TouchKind::Role => named(UndoKind::Role, &[id, name]),
        touch::TouchKind::AuthMethod => named(UndoKind::AuthMethod, &[name]),
        touch::TouchKind::BindingRule => named(UndoKind::BindingRule, &[id, name]),
        touch::TouchKind::Query => named(UndoKind::Query, &[id, name]),
        touch::TouchKind::Config => named(UndoKind::ConfigEntry, &[name]),
        touch::TouchKind::Intention => {
            let mut marks = named(UndoKind::Intention, &[id, name]);
            marks
                .extend(named(UndoKind::ConfigEntry, &[&[INTENTIONS_KIND, b"/", &touch.service.0].concat()]));
            marks
        }
        _ => Vec::new(),
    }
}

/// The marks of an entry that writes the row, or removes something that it belongs to.
fn marks_of_row(kind: UndoKind, entry: &Entry<'_>) -> Vec<Mark> {
    match entry.row {
        Row::Kv(kv) => {
            let key = scoped_key(kv.scope.partition, kv.scope.namespace, kv.key);
            let mut marks: Vec<Mark> = (0..=key.len()).map(|end| Mark::Prefix(key[..end].into())).collect();
            marks.push(Mark::Key(key));
            marks
        }
        Row::Register(register) => {
            let node = || folded(register.node.name);
            let mut marks = vec![Mark::NodeRemoved(node())];
            if let Some(service) = register.service {
                marks.push(Mark::OnNode(kind, node(), folded(service.id)));
                marks.push(Mark::InstanceRemoved(node(), folded(service.id)));
            } else if let Some(check) = register.checks.first() {
                marks.push(Mark::OnNode(kind, node(), folded(check.id)));
                marks.push(Mark::InstanceRemoved(node(), folded(check.service_id)));
            } else {
                marks.push(Mark::Named(kind, node()));
            }
            marks
        }
        Row::Token(token) => named(kind, &[token.accessor, token.secret]),
        Row::ConfigEntry(config) if config.name.is_empty() => named(kind, &[config.kind]),
        Row::ConfigEntry(config) => named(kind, &[&[config.kind, b"/", config.name].concat()]),
        _ => {
            let arena = Bump::new();
            let fields = entry.fields(&arena);
            let name = match kind {
                UndoKind::BindingRule => [fields.text("AuthMethod"), b"/", fields.text("BindName")].concat(),
                UndoKind::Intention => label(entry).0,
                _ => fields.text("Name").into(),
            };
            named(kind, &[id_of(entry).as_bytes(), &name])
        }
    }
}

impl LaterWrites {
    /// The entries after the index `after` and up to `last`, but for those that are `undone`.
    pub fn read(timeline: &Timeline, after: u64, last: u64, undone: &[RangeInclusive<u64>]) -> Result<Self> {
        let mut later = Self::default();
        let mut arena = Bump::new();
        timeline.read(after, last, &mut |write| {
            let index = write.entry.index;
            let counts =
                write.wholeness == Wholeness::Whole && !undone.iter().any(|range| range.contains(&index));
            if counts && write.entry.is_command() {
                arena.reset();
                let request = AnyProduct::Consul.request(&write.entry.data, Secrets::Shown, &arena);
                for touch in AnyProduct::Consul.touches(&request).touches {
                    later.0.extend(marks_of_touch(&touch).into_iter().map(|mark| (mark, index)));
                }
            }
            ControlFlow::Continue(())
        })?;
        Ok(later)
    }

    pub fn has_one_after(&self, index: u64, kind: UndoKind, entry: &Entry<'_>) -> bool {
        !self.0.is_empty()
            && marks_of_row(kind, entry).iter().any(|mark| self.0.get(mark).is_some_and(|&at| at > index))
    }
}
