//! Charges each write to the keys, services, checks, sessions and other things that it touches.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use crate::{
    base::{
        key_prefix,
        name_pattern::pattern,
        text::{Safe, Text},
        units::{bytes, count, counted},
    },
    product::touch::{Touch, TouchKind},
};

/// How many folders of a key are ranked as prefixes.
const MAX_FOLDERS: usize = 4;
/// A check that changes its status this often is flapping.
const FLAPPING: u64 = 6;
/// So many sessions of one name are churn.
const CHURNING: u64 = 20;
const UNKNOWN: &[u8] = b"(name unknown)";

#[derive(Clone, Serialize)]
pub(crate) struct LogWriter {
    pub kind: TouchKind,
    pub name: Text,
    /// Each chunk of a large write counts.
    pub entries: u64,
    pub bytes: u64,
    pub operations: BTreeMap<String, u64>,
    /// What hides a row. For a prefix: the first name below it, until another comes.
    #[serde(skip)]
    only_child: Option<Vec<u8>>,
    /// The last write that was charged to it. A transaction counts once.
    #[serde(skip)]
    last_write: u64,
}

#[derive(Serialize)]
pub(crate) struct Pattern {
    pub code: &'static str,
    pub name: Text,
    pub entries: u64,
    pub message: String,
}

/// What one write costs.
#[derive(Clone, Copy)]
pub(super) struct WriteCost {
    pub index: u64,
    pub entries: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct Writers {
    places: HashMap<(TouchKind, Text), usize>,
    pub all: Vec<LogWriter>,
    /// The identities of the instances that have been registered.
    instances: HashSet<Vec<u8>>,
    /// Each check's last status, and how often that has changed.
    statuses: BTreeMap<Text, (Text, u64)>,
    /// What consul-template's de-duplication wrote.
    dedup_entries: u64,
    dedup_bytes: u64,
    /// The places in `all` that the current write was charged to.
    charged: Vec<usize>,
}

/// The name under which it is counted, together with others that one program makes.
fn group_of(touch: &Touch) -> Text {
    let (name, id) = (&touch.name.0, &touch.id.0);
    let group = match touch.kind {
        // Folding also hides the ID of a session that names a key.
        TouchKind::Key | TouchKind::Prefix => pattern(&touch.unmasked),
        TouchKind::Check => [&touch.node.0[..], b"/", name].concat(),
        TouchKind::Token if !touch.login.is_empty() => [b"login: ", &touch.login[..]].concat(),
        TouchKind::Coordinate => b"of all nodes".into(),
        TouchKind::Service if name.is_empty() => pattern(id),
        _ if name.is_empty() && (touch.removes() || touch.kind != TouchKind::Session && !id.is_empty()) => {
            UNKNOWN.into()
        }
        TouchKind::Session
        | TouchKind::Token
        | TouchKind::Job
        | TouchKind::Allocation
        | TouchKind::Evaluation => pattern(name),
        _ => name.clone(),
    };
    touch.scope().label(&group)
}

impl Writers {
    fn charge(&mut self, kind: TouchKind, name: Text, operation: &[u8], cost: WriteCost) -> &mut LogWriter {
        let place = *self.places.entry((kind, name)).or_insert_with_key(|(_, name)| {
            self.all.push(LogWriter {
                kind,
                name: name.clone(),
                entries: 0,
                bytes: 0,
                operations: BTreeMap::new(),
                only_child: None,
                last_write: 0,
            });
            self.all.len() - 1
        });
        let writer = &mut self.all[place];
        if writer.last_write != cost.index {
            writer.last_write = cost.index;
            writer.entries += cost.entries;
            self.charged.push(place);
        }
        writer.bytes += cost.bytes;
        if !operation.is_empty() {
            let operation = Safe(operation.get(..32).unwrap_or(operation)).to_string();
            *writer.operations.entry(operation).or_default() += 1;
        }
        writer
    }

    fn charge_key(&mut self, touch: &Touch, cost: WriteCost) {
        if touch.is_dedup {
            self.dedup_entries += cost.entries;
            self.dedup_bytes += cost.bytes;
        }
        let (folded, operation) = (pattern(&touch.unmasked), &touch.op.0);
        let is_one_key = touch.kind == TouchKind::Key && folded == touch.unmasked && !folded.ends_with(b"/");
        let kind = if is_one_key { TouchKind::Key } else { TouchKind::Prefix };
        self.charge(kind, group_of(touch), operation, cost).only_child = None;
        for path in key_prefix::ancestors(&folded).take(MAX_FOLDERS) {
            let child = key_prefix::first_segments(&folded[path.len()..], 1);
            let name = touch.scope().label(path);
            let is_new = !self.places.contains_key(&(TouchKind::Prefix, name.clone()));
            let folder = self.charge(TouchKind::Prefix, name, operation, cost);
            let has_no_other = is_new || folder.only_child.as_deref() == Some(child);
            folder.only_child = has_no_other.then(|| child.into());
        }
    }

    /// Notes a check's status, and returns whether that has ever changed.
    fn has_changed(&mut self, check: &Touch) -> bool {
        let (last, changes) =
            self.statuses.entry(group_of(check)).or_insert_with(|| (check.status.clone(), 0));
        if !check.status.0.is_empty() && *last != check.status {
            *last = check.status.clone();
            *changes += 1;
        }
        *changes > 0
    }

    /// A registration with checks is charged to its service, unless the service only came along: an agent
    /// sends it unchanged with a check whose status or output has changed.
    fn causes<'t>(&mut self, touches: &'t [Touch]) -> &'t [Touch] {
        let mut has_changed = false;
        for check in touches.iter().filter(|touch| touch.kind == TouchKind::Check && !touch.removes()) {
            has_changed = self.has_changed(check);
        }
        match touches {
            [service, checks @ ..] if service.kind == TouchKind::Service && service.op.0 == b"register" => {
                let is_new = self.instances.insert(service.identity());
                if !is_new && checks.len() == 1 && has_changed { checks } else { &touches[..1] }
            }
            _ => touches,
        }
    }

    /// Returns the places in `all` of the writers that it was charged to.
    pub fn add(&mut self, touches: &[Touch], cost: WriteCost) -> Vec<usize> {
        let causes = self.causes(touches);
        let cost = WriteCost { bytes: cost.bytes / causes.len().max(1) as u64, ..cost };
        for touch in causes {
            match touch.kind {
                TouchKind::Key | TouchKind::Prefix => self.charge_key(touch, cost),
                TouchKind::Check if touch.op.0 == b"register" => {
                    self.charge(TouchKind::Check, group_of(touch), &touch.status.0, cost);
                }
                kind => _ = self.charge(kind, group_of(touch), &touch.op.0, cost),
            }
        }
        std::mem::take(&mut self.charged)
    }

    /// The habits that are known to flood a log.
    pub fn patterns(&self) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for (name, &(_, changes)) in self.statuses.iter().filter(|(_, (_, changes))| *changes >= FLAPPING) {
            let message =
                format!("The check {name} is flapping: it changed its status {} times.", count(changes));
            patterns.push(Pattern { code: "flapping-check", name: name.clone(), entries: changes, message });
        }
        for writer in self.all.iter().filter(|writer| writer.kind == TouchKind::Session) {
            let [made, ended] =
                ["create", "destroy"].map(|operation| writer.operations.get(operation).copied().unwrap_or(0));
            if made >= CHURNING {
                let (name, entries) = (writer.name.clone(), writer.entries);
                let message = format!(
                    "Sessions named \"{name}\" keep being replaced: {} were created, and {} destroyed.",
                    count(made),
                    count(ended)
                );
                patterns.push(Pattern { code: "session-churn", name, entries, message });
            }
        }
        if self.dedup_entries > 0 {
            let entries = self.dedup_entries;
            let message = format!(
                "consul-template's de-duplication wrote {}, with {} in all.",
                counted(entries, "entry"),
                bytes(self.dedup_bytes)
            );
            patterns.push(Pattern {
                code: "dedup-traffic",
                name: "consul-template".into(),
                entries,
                message,
            });
        }
        patterns.sort_by_key(|pattern| Reverse(pattern.entries));
        patterns
    }

    /// The writers, largest count first. A prefix with only one thing below it is left to that thing.
    pub fn ranked(mut self) -> Vec<LogWriter> {
        self.all.retain(|writer| writer.only_child.is_none());
        let weight = |writer: &LogWriter| (Reverse((writer.entries, writer.bytes)), writer.kind);
        self.all.sort_by(|a, b| (weight(a), &a.name).cmp(&(weight(b), &b.name)));
        self.all
    }
}
