//! What Consul's requests write.

use super::request::masked_key;
use crate::{
    format::wire::{
        cursor::{Cursor, Token},
        value::Value,
    },
    product::{
        consul::{
            registrars,
            tables::RecordType,
            views::{config_entry::ConfigEntry, row::Kv},
        },
        log_request::LogRequest,
        touch::{Touch, TouchKind, Touches, is_conditional},
    },
    schema::secrets::{Secrets, masked_session},
};

const SET: &[u8] = b"set";
const DELETE: &[u8] = b"delete";
const REGISTER: &[u8] = b"register";
const DEREGISTER: &[u8] = b"deregister";

fn key(entry: Value<'_>, op: &[u8], secrets: Secrets) -> Touch {
    let flags = if let Value::Scalar(Token::Uint(flags)) = entry.get("Flags") { flags } else { 0 };
    let kv = Kv { key: entry.text("Key"), value: entry.text("Value"), flags, ..Kv::default() };
    let name = if secrets == Secrets::Masked { masked_key(kv.key, entry) } else { kv.key.into() };
    let kind = if op == b"delete-tree" { TouchKind::Prefix } else { TouchKind::Key };
    let is_dedup = registrars::dedup_key(&kv).is_some();
    Touch { unmasked: kv.key.into(), is_dedup, ..Touch::new(kind, op, &name) }.within(entry)
}

fn node(name: &[u8], op: &[u8]) -> Touch {
    Touch::new(TouchKind::Node, op, name).on_node(name)
}

fn instance(service: Value<'_>, node: &[u8], op: &[u8]) -> Touch {
    let name = service.text("Service");
    let id = if service.text("ID").is_empty() { name } else { service.text("ID") };
    let meta = service.get("Meta").pairs().iter();
    let marks = meta.filter_map(|(key, value)| key.bytes().zip(value.bytes()));
    let is_of_pod = registrars::marked_pod(marks).is_some();
    let touch = Touch { is_of_pod, ..Touch::new(TouchKind::Service, op, name) }.with_id(id).on_node(node);
    touch.of_service(service.get("Proxy").text("DestinationServiceName")).within(service)
}

fn check(check: Value<'_>, node: &[u8], op: &[u8]) -> Touch {
    let touch = Touch {
        status: check.text("Status").into(),
        instance_id: check.text("ServiceID").into(),
        ..Touch::new(TouchKind::Check, op, check.text("CheckID"))
    };
    touch.on_node(node).of_service(check.text("ServiceName")).within(check)
}

fn session(session: Value<'_>, op: &[u8], secrets: Secrets) -> Touch {
    let id = session.text("ID");
    let shown = if secrets == Secrets::Masked { masked_session(id).into_bytes() } else { id.into() };
    let touch = Touch { unmasked: id.into(), ..Touch::new(TouchKind::Session, op, session.text("Name")) };
    touch.with_id(&shown).on_node(session.text("Node")).within(session)
}

fn token(token: Value<'_>, op: &[u8]) -> Touch {
    let touch = Touch::new(TouchKind::Token, op, token.text("Description")).with_id(token.text("AccessorID"));
    Touch { login: token.text("AuthMethod").into(), unmasked: token.text("SecretID").into(), ..touch }
        .within(token)
}

fn named(kind: TouchKind, record: Value<'_>, op: &[u8]) -> Touch {
    Touch::new(kind, op, record.text("Name")).with_id(record.text("ID")).within(record)
}

/// A binding rule has no name of its own.
fn binding_rule(rule: Value<'_>) -> Touch {
    let name = [rule.text("AuthMethod"), b"/", rule.text("BindName")].concat();
    Touch::new(TouchKind::BindingRule, SET, &name).with_id(rule.text("ID")).within(rule)
}

fn query(query: Value<'_>, op: &[u8]) -> Touch {
    named(TouchKind::Query, query, op).of_service(query.get("Service").text("Service"))
}

fn intention(id: &[u8], source: &[u8], destination: &[u8], op: &[u8]) -> Touch {
    let name = if destination.is_empty() { Vec::new() } else { [source, b" => ", destination].concat() };
    Touch::new(TouchKind::Intention, op, &name).with_id(id).of_service(destination)
}

fn legacy_intention(record: Value<'_>, op: &[u8]) -> Touch {
    intention(record.text("ID"), record.text("SourceName"), record.text("DestinationName"), op)
}

/// From 1.9 a request changes one source of a config entry.
fn intention_request(request: Value<'_>) -> Touch {
    let (mutation, op) = (request.get("Mutation"), request.text("Op"));
    if mutation == Value::NIL {
        return legacy_intention(request.get("Intention"), op);
    }
    let written = mutation.get("Value");
    let source = if written == Value::NIL { mutation.get("Source") } else { written };
    let id = if mutation.text("ID").is_empty() { written.text("LegacyID") } else { mutation.text("ID") };
    intention(id, source.text("Name"), mutation.get("Destination").text("Name"), op)
}

fn config_entry(entry: &ConfigEntry<'_>, op: &[u8]) -> Touch {
    // The mesh entry has no name.
    let name =
        if entry.name.is_empty() { entry.kind.into() } else { [entry.kind, b"/", entry.name].concat() };
    let is_of_service = entry.kind.starts_with(b"service-") || entry.kind.ends_with(b"-gateway");
    let touch =
        Touch::new(TouchKind::Config, op, &name).of_service(if is_of_service { entry.name } else { b"" });
    Touch { partition: entry.scope.partition.into(), namespace: entry.scope.namespace.into(), ..touch }
}

/// A deletion starts with a write that marks the peering.
fn peering(peering: Value<'_>) -> Touch {
    let is_marked = peering.text("State") == b"DELETING" || peering.get("DeletedAt") != Value::NIL;
    named(TouchKind::Peering, peering, if is_marked { DELETE } else { SET })
}

fn resource(request: Value<'_>) -> Touch {
    let (op, id) = match request.get("Delete") {
        Value::Map(_) => (DELETE, request.get("Delete").get("ID")),
        _ => (SET, request.get("Write").get("Resource").get("ID")),
    };
    let name = [id.get("Type").text("Kind"), b"/", id.text("Name")].concat();
    Touch::new(TouchKind::Resource, op, &name).within(id.get("Tenancy"))
}

fn manual_virtual_ips(request: Value<'_>) -> Touch {
    let service = request.get("Service").get("ServiceName");
    let op = if request.get("ManualIPs").items().is_empty() { DELETE } else { SET };
    Touch::new(TouchKind::VirtualIp, op, service.text("Name"))
        .of_service(service.text("Name"))
        .within(service)
}

fn register(request: Value<'_>) -> Vec<Touch> {
    let (name, service) = (request.text("Node"), request.get("Service"));
    let mut touches = Vec::new();
    if service != Value::NIL {
        touches.push(instance(service, name, REGISTER).within(request));
    }
    for &each in [request.get("Check")].iter().chain(request.get("Checks").items()) {
        if each != Value::NIL {
            touches.push(check(each, name, REGISTER).within(request));
        }
    }
    if touches.is_empty() {
        touches.push(node(name, REGISTER).within(request));
    }
    touches
}

fn deregister(request: Value<'_>) -> Touch {
    let name = request.text("Node");
    let touch = match (request.text("ServiceID"), request.text("CheckID")) {
        ([], []) => node(name, DEREGISTER),
        ([], check) => Touch::new(TouchKind::Check, DEREGISTER, check).on_node(name),
        (id, _) => Touch::new(TouchKind::Service, DEREGISTER, b"").with_id(id).on_node(name),
    };
    touch.within(request)
}

/// One operation that fails undoes them all, and so does a `get` of something that is absent.
fn transaction(operations: &[Value<'_>], secrets: Secrets) -> Touches {
    let mut effect = Touches::default();
    for (family, operation) in operations.iter().flat_map(|operation| operation.pairs()) {
        let verb = operation.text("Verb");
        effect.is_attempt |= is_conditional(verb) || verb == b"get" || verb.starts_with(b"check-");
        let part = |name: &str| operation.get(name);
        effect.touches.push(match family.bytes().unwrap_or_default() {
            b"Intention" if *operation != Value::NIL => intention_request(*operation),
            _ if verb.is_empty() || verb.starts_with(b"get") || verb.starts_with(b"check-") => continue,
            b"KV" => key(part("DirEnt"), verb, secrets),
            b"Node" => node(part("Node").text("Node"), verb).within(part("Node")),
            b"Service" => instance(part("Service"), operation.text("Node"), verb),
            b"Check" => check(part("Check"), part("Check").text("Node"), verb),
            b"Session" => session(part("Session"), verb, secrets),
            _ => continue,
        });
    }
    effect
}

/// The commands that write or delete a list of things.
fn batch(command: RecordType, request: Value<'_>) -> Vec<Touch> {
    let written = |list: &str, touch: &dyn Fn(Value<'_>) -> Touch| -> Vec<Touch> {
        request.get(list).items().iter().map(|&item| touch(item).within(request)).collect()
    };
    let deleted = |list: &str, kind: TouchKind| {
        written(list, &|id| Touch::new(kind, DELETE, b"").with_id(id.bytes().unwrap_or_default()))
    };
    match command {
        RecordType::TOKEN => written("Tokens", &|each| token(each, SET)),
        RecordType::POLICY => written("Policies", &|each| named(TouchKind::Policy, each, SET)),
        RecordType::ROLE => written("Roles", &|each| named(TouchKind::Role, each, SET)),
        RecordType::BINDING_RULE => written("BindingRules", &binding_rule),
        RecordType::AUTH_METHOD => written("AuthMethods", &|each| named(TouchKind::AuthMethod, each, SET)),
        RecordType::TOKEN_DELETE => deleted("TokenIDs", TouchKind::Token),
        RecordType::POLICY_DELETE => deleted("PolicyIDs", TouchKind::Policy),
        RecordType::ROLE_DELETE => deleted("RoleIDs", TouchKind::Role),
        RecordType::BINDING_RULE_DELETE => deleted("BindingRuleIDs", TouchKind::BindingRule),
        RecordType::AUTH_METHOD_DELETE => written("AuthMethodNames", &|name| {
            Touch::new(TouchKind::AuthMethod, DELETE, name.bytes().unwrap_or_default())
        }),
        RecordType::REGISTER => register(request),
        RecordType::COORDINATES => {
            let coordinate = |update: &Value<'_>| {
                Touch::new(TouchKind::Coordinate, SET, update.text("Node")).on_node(update.text("Node"))
            };
            request.items().iter().map(coordinate).collect()
        }
        _ => Vec::new(),
    }
}

/// The commands that write or delete one thing.
fn single(command: RecordType, whole: &LogRequest<'_>) -> Option<Touch> {
    let (request, op) = (whole.value, whole.value.text("Op"));
    Some(match command {
        RecordType::KV => key(request.get("DirEnt"), op, whole.secrets),
        RecordType::SESSION => session(request.get("Session"), op, whole.secrets),
        RecordType::DEREGISTER => deregister(request),
        RecordType::QUERY => query(request.get("Query"), op),
        // The leader clears the old table once, when it has moved the intentions into config entries.
        RecordType::INTENTION if op == b"delete-all" => return None,
        RecordType::INTENTION => intention_request(request),
        RecordType::CONFIG_ENTRY => config_entry(&ConfigEntry::read(&mut Cursor::new(whole.body)).ok()?, op),
        RecordType::ACL_BOOTSTRAP => token(request.get("Token"), b"bootstrap"),
        // A legacy token's ID is its secret.
        RecordType::LEGACY_ACL => Touch::new(TouchKind::Token, op, request.get("ACL").text("Name")),
        RecordType::PEERING => peering(request.get("Peering")),
        RecordType::PEERING_DELETE => named(TouchKind::Peering, request, DELETE),
        RecordType::PEERING_TERMINATE => named(TouchKind::Peering, request, b"terminate"),
        RecordType::PEERING_SECRET => {
            Touch::new(TouchKind::Peering, b"set-secret", b"").with_id(request.text("PeerID"))
        }
        RecordType::TRUST_BUNDLE => {
            Touch::new(TouchKind::TrustBundle, SET, request.get("PeeringTrustBundle").text("PeerName"))
        }
        RecordType::TRUST_BUNDLE_DELETE => named(TouchKind::TrustBundle, request, DELETE),
        RecordType::RESOURCE => resource(request),
        RecordType::MANUAL_VIRTUAL_IPS => manual_virtual_ips(request),
        _ => return None,
    })
}

/// What a request writes. It has no touches if the command writes only one of the cluster's own settings.
pub(crate) fn of_request(request: &LogRequest<'_>) -> Touches {
    let (command, value) = (RecordType::from(request.type_byte), request.value);
    if value == Value::NIL {
        return Touches::default();
    }
    if command == RecordType::TXN {
        return transaction(value.get("Ops").items(), request.secrets);
    }
    Touches {
        touches: single(command, request).map_or_else(|| batch(command, value), |touch| vec![touch]),
        is_attempt: is_conditional(value.text("Op"))
            || value.get("CAS") == Value::Scalar(Token::Bool(true))
            || command == RecordType::RESOURCE,
    }
}

/// The types of a snapshot's records that [`of_record`] reads.
pub(crate) const NAMED_RECORDS: [RecordType; 8] = [
    RecordType::REGISTER,
    RecordType::SESSION,
    RecordType::TOKEN,
    RecordType::POLICY,
    RecordType::ROLE,
    RecordType::BINDING_RULE,
    RecordType::QUERY,
    RecordType::INTENTION,
];

/// A snapshot's record, as the write that would make it.
pub(crate) fn of_record(record_type: RecordType, record: Value<'_>) -> Vec<Touch> {
    vec![match record_type {
        RecordType::SESSION => session(record, SET, Secrets::Masked),
        RecordType::TOKEN => token(record, SET),
        RecordType::POLICY => named(TouchKind::Policy, record, SET),
        RecordType::ROLE => named(TouchKind::Role, record, SET),
        RecordType::BINDING_RULE => binding_rule(record),
        RecordType::QUERY => query(record, SET),
        RecordType::INTENTION => legacy_intention(record, SET),
        RecordType::REGISTER => return register(record),
        _ => return Vec::new(),
    }]
}
