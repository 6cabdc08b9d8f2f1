//! Picks entries of the log.

use bstr::ByteSlice;
use jiff::Timestamp;

use super::{callers::Caller, trail::Step};
use crate::{
    base::names::{folded, same_name},
    commands::decode::is_type_named,
    product::touch::{Touch, TouchKind},
};

/// An entry must pass each list that isn't empty, by matching anything in it. Keys and prefixes count
/// as one list. The lists from `keys` on must all be passed by the same touch.
#[derive(Default, PartialEq)]
pub(crate) struct LogFilter {
    pub from: Option<u64>,
    pub to: Option<u64>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub types: Vec<String>,
    pub callers: Vec<Vec<u8>>,
    pub keys: Vec<Vec<u8>>,
    pub prefixes: Vec<Vec<u8>>,
    pub nodes: Vec<Vec<u8>>,
    pub services: Vec<Vec<u8>>,
    pub operations: Vec<String>,
}

fn allows<T>(list: &[T], test: impl Fn(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(test)
}

/// Whether a filter names this caller by its label, the start of its accessor, or a part of its description.
fn is_caller(caller: &Caller, wanted: &[u8]) -> bool {
    let wanted = folded(wanted);
    let is_accessor = |accessor: &[u8]| wanted.len() >= 8 && folded(accessor).starts_with(&wanted);
    caller.label().replace(' ', "-").as_bytes() == wanted.replace(" ", "-")
        || caller.accessor.as_ref().is_some_and(|accessor| is_accessor(&accessor.0))
        || caller.description.as_ref().is_some_and(|description| folded(&description.0).contains_str(&wanted))
}

/// `delete` stands for every operation that removes something.
fn is_operation(touch: &Touch, wanted: &str) -> bool {
    let wanted = wanted.trim().to_ascii_lowercase().replace('_', "-");
    touch.op.0 == wanted.as_bytes() || wanted == "delete" && touch.removes()
}

/// Consul's own command line drops a leading slash too.
fn without_slash(key: &[u8]) -> &[u8] {
    key.strip_prefix(b"/").unwrap_or(key)
}

impl LogFilter {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn allows_key(&self, touch: &Touch) -> bool {
        if self.keys.is_empty() && self.prefixes.is_empty() {
            return true;
        }
        let mut keys = self.keys.iter().map(|key| without_slash(key));
        let mut prefixes = self.prefixes.iter().map(|prefix| without_slash(prefix));
        let own = without_slash(&touch.unmasked);
        match touch.kind {
            TouchKind::Key => keys.any(|key| key == own) || prefixes.any(|prefix| own.starts_with(prefix)),
            TouchKind::Prefix => {
                keys.any(|key| key.starts_with(own))
                    || prefixes.any(|prefix| prefix.starts_with(own) || own.starts_with(prefix))
            }
            TouchKind::Job => prefixes.any(|prefix| touch.name.0.starts_with(prefix)),
            _ => false,
        }
    }

    /// Whether it is one of the things that were asked for.
    pub(super) fn wants(&self, touch: &Touch) -> bool {
        let is_node = |node: &Vec<u8>| {
            same_name(node, &touch.node.0) || touch.kind == TouchKind::Node && same_name(node, &touch.id.0)
        };
        let is_service = |service: &Vec<u8>| {
            let own = [&touch.name, &touch.id].into_iter().filter(|_| touch.kind == TouchKind::Service);
            own.chain([&touch.service]).chain(&touch.services_along).any(|name| same_name(service, &name.0))
        };
        self.allows_key(touch)
            && allows(&self.nodes, is_node)
            && allows(&self.services, is_service)
            && allows(&self.operations, |operation| is_operation(touch, operation))
    }

    pub(super) fn passes(&self, step: &Step<'_>) -> bool {
        let entry = &step.write.entry;
        self.from.is_none_or(|from| entry.index >= from)
            && self.to.is_none_or(|to| entry.index <= to)
            && self.since.is_none_or(|since| entry.time.is_some_and(|time| time >= since))
            && self.until.is_none_or(|until| entry.time.is_some_and(|time| time <= until))
            && allows(&self.types, |wanted| is_type_named(&step.type_name, wanted))
            && allows(&self.callers, |wanted| is_caller(step.caller, wanted))
            && step.touches.iter().any(|touch| self.wants(touch))
    }
}
