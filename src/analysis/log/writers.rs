//! Charges Consul's requests to the keys, services, checks, sessions and tokens that they write.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::HashMap;
use serde::Serialize;

use crate::{
    consul::{
        key_prefix, name_pattern::push_pattern, names::folded, registrars, tables::RecordType, views::row::Kv,
    },
    text::{Safe, Text},
    units::{bytes, count, counted},
    wire::{cursor::Token, value::Value},
};

/// How many folders of a key are ranked as prefixes.
const MAX_FOLDERS: usize = 4;
/// A check that changes its status this often is flapping.
const FLAPPING: u64 = 6;
/// So many sessions of one name are churn.
const CHURNING: u64 = 20;
const UNKNOWN: &[u8] = b"(made before the log starts)";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Key,
    Prefix,
    Service,
    Check,
    Node,
    Session,
    Token,
    /// A type of command that is charged to nothing closer.
    Command,
}

#[derive(Clone, Serialize)]
pub(crate) struct Writer {
    pub kind: Kind,
    pub name: Text,
    /// Each chunk of a large write counts.
    pub entries: u64,
    pub bytes: u64,
    pub operations: BTreeMap<String, u64>,
    /// For a prefix: the first name below it, until another comes.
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
pub(super) struct Cost {
    pub index: u64,
    pub entries: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub(super) struct Writers {
    places: HashMap<(Kind, Vec<u8>), usize>,
    pub all: Vec<Writer>,
    /// The names that requests which carry only an ID stand for.
    names: HashMap<(Kind, Vec<u8>), Vec<u8>>,
    /// Each check's last status, and how often that has changed.
    statuses: BTreeMap<Vec<u8>, (Vec<u8>, u64)>,
    /// What consul-template's de-duplication wrote.
    dedup_entries: u64,
    dedup_bytes: u64,
    /// Of the tokens that the log shows being made.
    pub accessors: HashMap<Vec<u8>, Text>,
    /// The first writer that the current write was charged to.
    first: Option<usize>,
}

fn pattern(name: &[u8]) -> Vec<u8> {
    let mut pattern = Vec::new();
    push_pattern(&mut pattern, name);
    pattern
}

fn path(node: &[u8], id: &[u8]) -> Vec<u8> {
    [node, b"/", id].concat()
}

impl Writers {
    pub fn charge(&mut self, kind: Kind, name: &[u8], operation: &[u8], cost: Cost) -> &mut Writer {
        let place = *self.places.entry((kind, name.into())).or_insert_with(|| {
            self.all.push(Writer {
                kind,
                name: name.into(),
                entries: 0,
                bytes: 0,
                operations: BTreeMap::new(),
                only_child: None,
                last_write: 0,
            });
            self.all.len() - 1
        });
        self.first.get_or_insert(place);
        let writer = &mut self.all[place];
        if writer.last_write != cost.index {
            writer.last_write = cost.index;
            writer.entries += cost.entries;
        }
        writer.bytes += cost.bytes;
        if !operation.is_empty() {
            *writer
                .operations
                .entry(Safe(operation.get(..24).unwrap_or(operation)).to_string())
                .or_default() += 1;
        }
        writer
    }

    /// The writer that the last write is mainly charged to.
    pub fn take_first(&mut self) -> Option<usize> {
        self.first.take()
    }

    fn name_of(&self, kind: Kind, id: &[u8]) -> Option<Vec<u8>> {
        self.names.get(&(kind, folded(id))).cloned()
    }

    fn key(&mut self, entry: Value<'_>, operation: &[u8], cost: Cost) {
        let flags = if let Value::Scalar(Token::Uint(flags)) = entry.get("Flags") { flags } else { 0 };
        let kv = Kv { key: entry.text("Key"), value: entry.text("Value"), flags, ..Kv::default() };
        if registrars::dedup_key(&kv).is_some() {
            self.dedup_entries += cost.entries;
            self.dedup_bytes += cost.bytes;
        }
        // Folding also hides the ID of a session that names a key.
        let name = pattern(kv.key);
        self.charge(
            if name == kv.key && !name.ends_with(b"/") { Kind::Key } else { Kind::Prefix },
            &name,
            operation,
            cost,
        );
        for path in key_prefix::ancestors(&name).take(MAX_FOLDERS) {
            let child = key_prefix::first_segments(&name[path.len()..], 1);
            let is_new = !self.places.contains_key(&(Kind::Prefix, path.into()));
            let folder = self.charge(Kind::Prefix, path, operation, cost);
            folder.only_child =
                Some(child.to_vec()).filter(|child| is_new || folder.only_child.as_ref() == Some(child));
        }
    }

    fn service(&mut self, node: &[u8], id: &[u8], name: &[u8], operation: &[u8], cost: Cost) {
        if !name.is_empty() {
            self.names.insert((Kind::Service, folded(&path(node, id))), name.into());
        }
        let name = self.name_of(Kind::Service, &path(node, id)).unwrap_or_else(|| pattern(id));
        self.charge(Kind::Service, &name, operation, cost);
    }

    /// Notes a check's status, and returns its name.
    fn status(&mut self, node: &[u8], check: Value<'_>) -> Vec<u8> {
        let (name, status) = (path(node, check.text("CheckID")), check.text("Status"));
        let (last, changes) = self.statuses.entry(name.clone()).or_insert_with(|| (status.into(), 0));
        if !status.is_empty() && last != status {
            *last = status.into();
            *changes += 1;
        }
        name
    }

    fn register(&mut self, request: Value<'_>, cost: Cost) {
        let (node, service) = (request.text("Node"), request.get("Service"));
        let checks = [request.get("Check")]
            .into_iter()
            .chain(request.get("Checks").items().iter().copied())
            .filter(|check| *check != Value::NIL);
        let checks: Vec<(Vec<u8>, &[u8])> =
            checks.map(|check| (self.status(node, check), check.text("Status"))).collect();
        // An agent sends the unchanged service along with a check whose status or output has changed.
        let is_known = self.name_of(Kind::Service, &path(node, service.text("ID"))).is_some();
        let is_check_update = service == Value::NIL
            || is_known
                && checks.len() == 1
                && self.statuses.get(&checks[0].0).is_some_and(|(_, changes)| *changes > 0);
        if checks.is_empty() && service == Value::NIL {
            self.charge(Kind::Node, node, b"register", cost);
        } else if !checks.is_empty() && is_check_update {
            let share = Cost { bytes: cost.bytes / checks.len() as u64, ..cost };
            for (name, status) in &checks {
                self.charge(Kind::Check, name, status, share);
            }
        } else {
            self.service(node, service.text("ID"), service.text("Service"), b"register", cost);
        }
    }

    fn session(&mut self, session: Value<'_>, operation: &[u8], cost: Cost) {
        if operation == b"create" {
            self.names.insert((Kind::Session, folded(session.text("ID"))), pattern(session.text("Name")));
        }
        let name = self.name_of(Kind::Session, session.text("ID")).unwrap_or(UNKNOWN.into());
        self.charge(Kind::Session, &name, operation, cost);
    }

    fn transaction(&mut self, operations: &[Value<'_>], cost: Cost) {
        let cost = Cost { bytes: cost.bytes / operations.len().max(1) as u64, ..cost };
        for (key, operation) in operations.iter().flat_map(|operation| operation.pairs()) {
            let (verb, [service, check]) =
                (operation.text("Verb"), ["Service", "Check"].map(|field| operation.get(field)));
            match key.bytes().unwrap_or_default() {
                _ if verb.is_empty() || verb.starts_with(b"get") || verb.starts_with(b"check-") => {}
                b"KV" => self.key(operation.get("DirEnt"), verb, cost),
                b"Node" => _ = self.charge(Kind::Node, operation.get("Node").text("Node"), verb, cost),
                b"Service" => self.service(
                    operation.text("Node"),
                    service.text("ID"),
                    service.text("Service"),
                    verb,
                    cost,
                ),
                b"Check" => {
                    let name = self.status(check.text("Node"), check);
                    self.charge(Kind::Check, &name, verb, cost);
                }
                b"Session" => self.session(operation.get("Session"), verb, cost),
                _ => {}
            }
        }
    }

    fn tokens(&mut self, request: Value<'_>, cost: Cost) {
        let (made, deleted) = (request.get("Tokens").items(), request.get("TokenIDs").items());
        let cost = Cost { bytes: cost.bytes / (made.len() + deleted.len()).max(1) as u64, ..cost };
        for token in made {
            let name = match token.text("AuthMethod") {
                [] => pattern(token.text("Description")),
                method => [b"login: ", method].concat(),
            };
            self.charge(Kind::Token, &name, b"set", cost);
            self.names.insert((Kind::Token, folded(token.text("AccessorID"))), name);
            self.accessors.insert(token.text("SecretID").into(), token.text("AccessorID").into());
        }
        for accessor in deleted {
            let name =
                self.name_of(Kind::Token, accessor.bytes().unwrap_or_default()).unwrap_or(UNKNOWN.into());
            self.charge(Kind::Token, &name, b"delete", cost);
        }
    }

    pub fn add_request(&mut self, command: RecordType, request: Value<'_>, cost: Cost) {
        let (node, service, check) =
            (request.text("Node"), request.text("ServiceID"), request.text("CheckID"));
        match command {
            RecordType::REGISTER => self.register(request, cost),
            RecordType::DEREGISTER if !service.is_empty() => {
                self.service(node, service, b"", b"deregister", cost)
            }
            RecordType::DEREGISTER if !check.is_empty() => {
                _ = self.charge(Kind::Check, &path(node, check), b"deregister", cost)
            }
            RecordType::DEREGISTER => _ = self.charge(Kind::Node, node, b"deregister", cost),
            RecordType::KV => self.key(request.get("DirEnt"), request.text("Op"), cost),
            RecordType::SESSION => self.session(request.get("Session"), request.text("Op"), cost),
            RecordType::TXN => self.transaction(request.get("Ops").items(), cost),
            RecordType::TOKEN | RecordType::TOKEN_DELETE => self.tokens(request, cost),
            _ => {}
        }
    }

    /// The habits that are known to flood a log.
    pub fn patterns(&self) -> Vec<Pattern> {
        let mut patterns = Vec::new();
        for (name, &(_, changes)) in self.statuses.iter().filter(|(_, (_, changes))| *changes >= FLAPPING) {
            let message =
                format!("check {} is flapping: it changed its status {} times", Safe(name), count(changes));
            patterns.push(Pattern {
                code: "flapping-check",
                name: name.as_slice().into(),
                entries: changes,
                message,
            });
        }
        for writer in self.all.iter().filter(|writer| writer.kind == Kind::Session) {
            let [made, ended] =
                ["create", "destroy"].map(|operation| writer.operations.get(operation).copied().unwrap_or(0));
            if made >= CHURNING {
                let message = format!(
                    "session churn: {} named \"{}\" were created, and {} destroyed",
                    counted(made, "session"),
                    writer.name,
                    count(ended)
                );
                patterns.push(Pattern {
                    code: "session-churn",
                    name: writer.name.clone(),
                    entries: writer.entries,
                    message,
                });
            }
        }
        if self.dedup_entries > 0 {
            let message = format!(
                "consul-template's de-duplication wrote {}, in {}",
                counted(self.dedup_entries, "entry"),
                bytes(self.dedup_bytes)
            );
            patterns.push(Pattern {
                code: "dedup-traffic",
                name: "consul-template".into(),
                entries: self.dedup_entries,
                message,
            });
        }
        patterns.sort_by_key(|pattern| Reverse(pattern.entries));
        patterns
    }

    /// Largest count first. A prefix with only one thing below it is left to that thing.
    pub fn ranked(mut self) -> Vec<Writer> {
        self.all.retain(|writer| writer.only_child.is_none());
        self.all.sort_by(|a, b| {
            (Reverse((a.entries, a.bytes)), a.kind, &a.name).cmp(&(
                Reverse((b.entries, b.bytes)),
                b.kind,
                &b.name,
            ))
        });
        self.all
    }
}
