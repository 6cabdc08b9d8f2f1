//! A request in Consul's raft log, with the same secrets masked as in a snapshot.

use bstr::ByteSlice;
use bumpalo::Bump;

use crate::{
    base::release::Release,
    format::wire::{
        cursor::{Cursor, Token},
        value::Value,
    },
    product::{
        consul::{
            fields::{fit_checker, fits, present},
            tables::{REQUEST_NAMES, RecordType},
            views::config_entry::ConfigEntry,
        },
        log_request::{
            IGNORABLE, LogRequest, PresentedRequest, RegisteredAgent, field_names, read_msgpack,
            split_command,
        },
    },
    schema::{
        present::{Disclosure, Presented, message_value},
        secrets,
        secrets::{MASK, Secrets},
        shape::Shape,
    },
};

pub(crate) fn read<'a>(command: &'a [u8], secrets: Secrets, arena: &'a Bump) -> LogRequest<'a> {
    let (type_byte, body) = split_command(command);
    let command_type = RecordType(type_byte);
    let value = match command_type.command_message() {
        Some(message) => message_value(body, message, secrets, arena).unwrap_or(Value::NIL),
        None => read_msgpack(request_body(command_type, body), arena),
    };
    let token = match command_type {
        RecordType::LEGACY_ACL if value.text("Op") != b"delete" => value.get("ACL"),
        RecordType::SYSTEM_METADATA => value.get("Entry"),
        RecordType::ACL_BOOTSTRAP => value.get("Token"),
        _ => Value::NIL,
    };
    LogRequest { caller: value.get("Token").bytes(), token, ..LogRequest::new(command, value, secrets) }
}

/// The encoded request. That of a config entry is inside a wrapper.
fn request_body(command: RecordType, body: &[u8]) -> &[u8] {
    if command != RecordType::CONFIG_ENTRY {
        return body;
    }
    ConfigEntry::read(&mut Cursor::new(body)).map_or(&[], |entry| entry.request)
}

pub(crate) fn claims(command: &[u8]) -> bool {
    let (type_byte, body) = split_command(command);
    let names = field_names(request_body(RecordType(type_byte), body));
    let has = |name: &[u8]| names.contains(&name);
    let is_own = |&(own, name): &(RecordType, &[u8])| own.0 == type_byte && has(name);
    has(b"Datacenter") && has(b"Token") || WITHOUT_CALLER.iter().any(is_own)
}

pub(crate) fn present_request<'a>(request: &LogRequest<'a>, arena: &'a Bump) -> PresentedRequest<'a> {
    let (command, secrets) = (RecordType(request.type_byte), request.secrets);
    let plain =
        |value: Value<'a>, shape: Shape| Presented::new(value, shape, request.disclosure(), &REQUEST_NAMES);
    if command.has_protobuf_command() {
        return PresentedRequest::Plain(Presented::new(
            request.value,
            Shape::Loose,
            Disclosure::Everything,
            &REQUEST_NAMES,
        ));
    }
    if let (RecordType::CONFIG_ENTRY, Value::Map(pairs)) = (command, request.value) {
        let disclosure = Disclosure::of(secrets, || fits(&mut fit_checker(), command, request.body));
        if let Ok(content) = present(command, request.body, disclosure, arena) {
            let others: Vec<_> =
                pairs.iter().filter(|pair| pair.0.bytes() != Some(b"Entry")).copied().collect();
            let envelope = plain(Value::Map(arena.alloc_slice_copy(&others)), Shape::Loose);
            return PresentedRequest::Nested { envelope, content };
        }
    }
    let value = if secrets == Secrets::Masked { mask_by_place(request.value, arena) } else { request.value };
    // A legacy token's ID is its secret.
    let shape = if command == RecordType::LEGACY_ACL { Shape::Free } else { Shape::Loose };
    PresentedRequest::Plain(plain(value, shape))
}

/// The leader registers a server whenever it joins or comes back, with its version.
pub(crate) fn registered_server(command: &[u8], arena: &Bump) -> Option<RegisteredAgent> {
    /// The field `Service` with the value `consul`, which only a server's registration has.
    const CONSUL_SERVICE: &[u8] = b"\xa7Service\xa6consul";
    let (type_byte, body) = split_command(command);
    if RecordType(type_byte) != RecordType::REGISTER || !body.contains_str(CONSUL_SERVICE) {
        return None;
    }
    let request = read_msgpack(body, arena);
    let service = request.get("Service");
    let is_imported = !request.text("PeerName").is_empty() || !service.text("PeerName").is_empty();
    (service.text("Service") == b"consul" && !is_imported).then(|| RegisteredAgent {
        node: request.text("Node").into(),
        node_id: request.text("ID").into(),
        release: Release::in_text(service.get("Meta").text("version")),
    })
}

/// A server panics on a type that it does not know, and on what is not msgpack at all. Only a replay shows
/// whether it can decode the fields of the other commands.
pub(crate) fn command_fault(command: &[u8], target: Release) -> Option<String> {
    let Some(first) = command.first() else { return Some("is an empty command".into()) };
    let (type_byte, body) = split_command(command);
    let command = RecordType(type_byte);
    if command.is_applied_by(target) == Some(false) && first & IGNORABLE == 0 {
        return Some(format!("has type {type_byte} ({command}), which Consul {target} does not know"));
    }
    // Enterprise's own commands may be in any encoding.
    let community = Release { enterprise: false, ..target };
    let is_msgpack = command.is_applied_by(community) == Some(true) && !command.has_protobuf_command();
    (is_msgpack && Cursor::new(body).skip().is_err()).then(|| format!("({command}) can't be decoded"))
}

/// Masks what a field's name alone doesn't give away: sessions' IDs, and a config entry that is still
/// encoded.
fn mask_by_place<'a>(value: Value<'a>, arena: &'a Bump) -> Value<'a> {
    match value {
        Value::Map(pairs) => Value::Map(arena.alloc_slice_fill_iter(pairs.iter().map(|&(name, inner)| {
            (name, mask_field(name.bytes().unwrap_or_default(), inner, value, arena))
        }))),
        Value::List(items) => {
            Value::List(arena.alloc_slice_fill_iter(items.iter().map(|&item| mask_by_place(item, arena))))
        }
        Value::Scalar(_) => value,
    }
}

fn mask_field<'a>(name: &[u8], value: Value<'a>, parent: Value<'a>, arena: &'a Bump) -> Value<'a> {
    let masked_id = |id: &[u8]| {
        Value::raw(if id.is_empty() { b"" } else { arena.alloc_str(&secrets::masked_session(id)).as_bytes() })
    };
    match (name, value.bytes()) {
        (b"Session", Some(id)) => masked_id(id),
        (b"Session", None) => mask_by_place(value, arena).with("ID", masked_id(value.text("ID")), arena),
        (b"Key", Some(key)) => Value::raw(arena.alloc_slice_copy(&masked_key(key, parent))),
        (b"Entry", Some(_)) => Value::raw(MASK.as_bytes()),
        _ => mask_by_place(value, arena),
    }
}

/// A delete names neither a value nor a session.
pub(crate) fn masked_key(key: &[u8], entry: Value<'_>) -> Vec<u8> {
    let session = entry.text("Session");
    if session.is_empty() && entry.text("Value").is_empty() {
        return secrets::masked_deleted_key(key);
    }
    let flags = if let Value::Scalar(Token::Uint(flags)) = entry.get("Flags") { flags } else { 0 };
    secrets::masked_flagged_key(key, session, flags)
}

/// The commands of Consul's that name neither a datacenter nor a caller, each with a field that it has.
const WITHOUT_CALLER: [(RecordType, &[u8]); 9] = [
    (RecordType::COORDINATES, b"Coord"),
    (RecordType::ACL_BOOTSTRAP, b"ResetIndex"),
    (RecordType::TOKEN, b"ProhibitUnprivileged"),
    (RecordType::TOKEN_DELETE, b"TokenIDs"),
    (RecordType::POLICY_DELETE, b"PolicyIDs"),
    (RecordType::ROLE_DELETE, b"RoleIDs"),
    (RecordType::BINDING_RULE_DELETE, b"BindingRuleIDs"),
    (RecordType::AUTH_METHOD_DELETE, b"AuthMethodNames"),
    (RecordType::SYSTEM_METADATA, b"Datacenter"),
];
