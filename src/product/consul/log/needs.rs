//! What the commands of a raft log need from the state that they are applied to.
//!
//! A command needs whatever could make it fail or mean something else by its absence. A plain removal needs
//! nothing. Names are compared without their scope and their case, which can only spare more.

use std::hash::BuildHasher;

use bumpalo::Bump;
use foldhash::{HashMap, HashSet, fast::FixedState};

use super::request;
use crate::{
    base::{
        error::Result,
        names::{fold, uuid},
    },
    format::wire::value::Value,
    product::{consul::tables::RecordType, removal::LaterCommands},
    schema::secrets::Secrets,
};

/// A thing that a command may need, by its names.
#[derive(Clone, Copy, Hash)]
pub(crate) enum Need<T> {
    Node(T),
    /// An instance, by its node and its ID.
    Instance(T, T),
    /// A check, by its node and its ID.
    Check(T, T),
    /// An instance or a check that a command removes, by its node and its ID. An empty ID is the whole node.
    Removed(T, T),
    Session(T),
    Key(T),
    /// A token, by its accessor or by its secret.
    Token(T),
}

#[derive(Default)]
pub(crate) struct Needs {
    /// A hash of each need. A collision spares one thing more.
    hashes: HashSet<u64>,
    /// The names under which each node ID is registered.
    node_names: HashMap<u128, HashSet<Vec<u8>>>,
    pub has_commands: bool,
    /// Some command writes a policy, a config entry or the like, which may refer to any record of such a
    /// type.
    pub has_other_writes: bool,
}

fn hash(need: Need<&[u8]>) -> u64 {
    FixedState::default().hash_one(match need {
        Need::Node(name) => Need::Node(fold(name)),
        Need::Instance(node, id) => Need::Instance(fold(node), fold(id)),
        Need::Check(node, id) => Need::Check(fold(node), fold(id)),
        Need::Removed(node, id) => Need::Removed(fold(node), fold(id)),
        Need::Session(id) => Need::Session(fold(id)),
        Need::Key(key) => Need::Key(key.into()),
        Need::Token(id) => Need::Token(fold(id)),
    })
}

/// The first of two fields that is not empty.
fn either<'a>(map: Value<'a>, field: &str, fallback: &str) -> &'a [u8] {
    if map.text(field).is_empty() { map.text(fallback) } else { map.text(field) }
}

impl Needs {
    pub fn of(later: &LaterCommands<'_>) -> Result<Self> {
        let (mut needs, mut arena) = (Self::default(), Bump::new());
        later(&mut |command| {
            arena.reset();
            let request = request::read(command, Secrets::Shown, &arena);
            needs.has_commands = true;
            // A token that has sent a write was in use after the snapshot.
            if let Some(secret) = request.caller.filter(|secret| !secret.is_empty()) {
                needs.add(Need::Token(secret));
            }
            needs.add_request(RecordType(request.type_byte), request.value);
        })?;
        Ok(needs)
    }

    pub fn has(&self, need: Need<&[u8]>) -> bool {
        self.hashes.contains(&hash(need))
    }

    /// Whether a command removes a node, or registers its ID under another name, which removes it too.
    pub fn removes_node(&self, name: &[u8], id: Option<u128>) -> bool {
        let names = id.and_then(|id| self.node_names.get(&id));
        self.has(Need::Removed(name, b"")) || names.into_iter().flatten().any(|other| other != name)
    }

    fn add(&mut self, need: Need<&[u8]>) {
        self.hashes.insert(hash(need));
    }

    fn add_key(&mut self, entry: Value<'_>) {
        self.add(Need::Key(entry.text("Key")));
        self.add(Need::Session(entry.text("Session")));
    }

    fn add_node(&mut self, node: Value<'_>) {
        self.add(Need::Node(node.text("Node")));
        if let Some(id) = uuid(node.text("ID")) {
            self.node_names.entry(id).or_default().insert(node.text("Node").into());
        }
    }

    fn add_instance(&mut self, node: &[u8], service: Value<'_>) {
        self.add(Need::Node(node));
        self.add(Need::Instance(node, either(service, "ID", "Service")));
        self.add(Need::Instance(node, service.get("Proxy").text("DestinationServiceID")));
    }

    fn add_check(&mut self, node: &[u8], check: Value<'_>) {
        self.add(Need::Node(node));
        self.add(Need::Check(node, either(check, "CheckID", "Name")));
        self.add(Need::Instance(node, check.text("ServiceID")));
    }

    fn add_session(&mut self, session: Value<'_>) {
        let node = session.text("Node");
        self.add(Need::Session(session.text("ID")));
        self.add(Need::Node(node));
        for check in
            ["Checks", "NodeChecks", "ServiceChecks"].iter().flat_map(|list| session.get(list).items())
        {
            self.add(Need::Check(node, check.bytes().unwrap_or(check.text("ID"))));
        }
    }

    /// Even a read is needed here, since one operation that fails undoes the whole transaction.
    fn add_transaction(&mut self, operations: &[Value<'_>]) {
        for (family, operation) in operations.iter().flat_map(|operation| operation.pairs()) {
            match family.bytes().unwrap_or_default() {
                _ if *operation == Value::NIL => {}
                b"KV" => self.add_key(operation.get("DirEnt")),
                b"Node" => {
                    let node = operation.get("Node");
                    self.add_node(node);
                    if operation.text("Verb").starts_with(b"delete") {
                        self.add(Need::Removed(node.text("Node"), b""));
                    }
                }
                b"Service" => self.add_instance(operation.text("Node"), operation.get("Service")),
                b"Check" => self.add_check(operation.get("Check").text("Node"), operation.get("Check")),
                b"Session" => self.add_session(operation.get("Session")),
                _ => self.has_other_writes = true,
            }
        }
    }

    fn add_request(&mut self, command: RecordType, request: Value<'_>) {
        match command {
            RecordType::REGISTER => {
                let node = request.text("Node");
                self.add_node(request);
                self.add_instance(node, request.get("Service"));
                for &check in [request.get("Check")].iter().chain(request.get("Checks").items()) {
                    self.add_check(node, check);
                }
            }
            RecordType::KV => self.add_key(request.get("DirEnt")),
            RecordType::SESSION => self.add_session(request.get("Session")),
            RecordType::TXN => self.add_transaction(request.get("Ops").items()),
            RecordType::COORDINATES => {
                for update in request.items() {
                    self.add(Need::Node(update.text("Node")));
                }
            }
            RecordType::DEREGISTER => {
                self.add(Need::Removed(request.text("Node"), either(request, "ServiceID", "CheckID")))
            }
            RecordType::TOMBSTONE | RecordType::TOKEN_DELETE => {}
            _ => {
                self.has_other_writes = true;
                self.add(Need::Session(request.get("Query").text("Session")));
                for token in request.get("Tokens").items() {
                    self.add(Need::Token(token.text("AccessorID")));
                }
            }
        }
    }
}
