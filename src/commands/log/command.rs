//! Whose log it is, and what a write in it asks for.

use crate::{
    format::{
        raftlog::{
            chunks::{Wholeness, Write},
            entry::LogEntry,
        },
        scan::framing::Product,
        wire::cursor::Cursor,
    },
    product::{
        consul::{tables::RecordType, views::config_entry::ConfigEntry},
        nomad, vault,
    },
};

/// It only tells an older server to pass over the entry.
const IGNORABLE: u8 = 0x80;
/// Vault's requests are protobuf, with a list in field 1.
const VAULT_S_FIRST_BYTE: u8 = 0x0a;

/// The commands of Consul's that name neither a datacenter nor a caller, each with a field that it has.
const CONSUL_S_OWN: [(RecordType, &[u8]); 9] = [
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

/// The names of a request's fields. For a list, those of its first item.
fn field_names(body: &[u8]) -> Vec<&[u8]> {
    let mut cursor = Cursor::new(body);
    if cursor.list().is_err() {
        cursor = Cursor::new(body);
    }
    let mut names = Vec::new();
    let _ = cursor.fields(|cursor, name| {
        names.push(name);
        cursor.jump().map(drop)
    });
    names
}

/// If the entry is a request that shows it. Many other programs keep such a log too.
pub(crate) fn product_of(entry: &LogEntry<'_>) -> Option<Product> {
    let command = RecordType::from(type_byte(entry)?);
    let mut body = &entry.data[1..];
    if command == RecordType::CONFIG_ENTRY
        && let Ok(config_entry) = ConfigEntry::read(&mut Cursor::new(body))
    {
        body = config_entry.request;
    }
    let names = field_names(body);
    let has = |name: &[u8]| names.contains(&name);
    if has(b"Region") && has(b"AuthToken") {
        return Some(Product::Nomad);
    }
    if has(b"Datacenter") && has(b"Token")
        || CONSUL_S_OWN.iter().any(|&(own, name)| own == command && has(name))
    {
        return Some(Product::Consul);
    }
    let is_vault_s = entry.data[0] == VAULT_S_FIRST_BYTE
        && vault::operations(&entry.data).any(|(kind, key)| kind != "Other" && !key.is_empty());
    is_vault_s.then_some(Product::Vault)
}

pub(crate) fn type_byte(entry: &LogEntry<'_>) -> Option<u8> {
    entry.data.first().filter(|_| entry.is_command()).map(|byte| byte & !IGNORABLE)
}

/// Whether a server that does not know its type passes over it.
pub(crate) fn is_ignorable(entry: &LogEntry<'_>) -> bool {
    entry.data.first().is_some_and(|byte| byte & IGNORABLE != 0)
}

/// That of its command, or of raft's own kind of entry.
pub(crate) fn name(write: &Write<'_>, product: Product) -> String {
    if write.wholeness != Wholeness::Whole {
        return "IncompleteChunks".into();
    }
    let Some(byte) = type_byte(&write.entry) else { return write.entry.kind_name().into() };
    match product {
        Product::Consul => RecordType::from(byte).to_string(),
        Product::Nomad => nomad::command_name(byte),
        Product::Vault => {
            let mut kinds = vault::operations(&write.entry.data).map(|(kind, _)| kind);
            match (kinds.next(), kinds.next()) {
                (None, _) => "Other".into(),
                (Some(only), None) => only.into(),
                (Some(_), Some(_)) => "Transaction".into(),
            }
        }
    }
}

/// The same, for a log that may be of a program that we don't know.
pub(super) fn name_in(write: &Write<'_>, product: Option<Product>) -> String {
    product.map_or_else(|| write.entry.kind_name().into(), |product| name(write, product))
}
