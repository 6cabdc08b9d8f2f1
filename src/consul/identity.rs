//! What makes two records the same row.

use std::borrow::Cow;

use sha2::{Digest, Sha256};

use super::{
    entry::Entry,
    names::{self, Scope, unless_default},
    present::{masked_key, masked_session},
    tables::{RecordType, messages},
    views::{
        on_demand::{Federation, FreeVirtualIp, Identified, SystemMetadata, VirtualIp},
        row::Row,
    },
};
use crate::{
    text::Text,
    wire::{
        cursor::Cursor,
        protobuf::{self, Field},
    },
};

pub(crate) struct Identity<'a> {
    /// The row's table, or the part of the catalog: `check`, `kv`.
    pub kind: &'static str,
    pub scope: Scope<'a>,
    /// The second may be empty. They may be secret.
    parts: [&'a [u8]; 2],
    /// What people know it by, if that is not its parts.
    name: Option<&'a [u8]>,
    is_case_sensitive: bool,
}

impl<'a> Identity<'a> {
    pub fn of(entry: &Entry<'a>) -> Self {
        let new = |kind: &'static str, scope: Scope<'a>, first: &'a [u8], second: &'a [u8]| Self {
            kind,
            scope,
            parts: [first, second],
            name: None,
            is_case_sensitive: false,
        };
        match entry.row {
            Row::Register(register) => match (register.service, register.checks.first()) {
                (Some(service), _) => {
                    new("service", register.scope(service.namespace), register.node.name, service.id)
                }
                (None, Some(check)) => {
                    new("check", register.scope(check.namespace), register.node.name, check.id)
                }
                (None, None) => new("node", register.node.scope, register.node.name, b""),
            },
            Row::Kv(kv) => Self { is_case_sensitive: true, ..new("kv", kv.scope, kv.key, b"") },
            Row::Tombstone(kv) => Self { is_case_sensitive: true, ..new("tombstone", kv.scope, kv.key, b"") },
            Row::Session(session) => {
                Self { name: Some(session.name), ..new("session", session.scope, session.id, b"") }
            }
            Row::Token(token) => Self {
                name: Some(token.accessor),
                is_case_sensitive: true,
                ..new("token", token.scope, token.secret, b"")
            },
            Row::Coordinates([first, ..]) => new("coordinate", first.scope, first.node, first.segment),
            Row::Index(row) => new("index", Scope::default(), row.key, b""),
            Row::ConfigEntry(config) => new("config-entry", config.scope, config.kind, config.name),
            Row::Coordinates([]) | Row::Other => Self::of_rare(entry).unwrap_or(Self {
                // With nothing else to go by, it is the same row only if it has the same bytes.
                name: Some(b""),
                is_case_sensitive: true,
                ..new("other", Scope::default(), entry.record.bytes(), b"")
            }),
        }
    }

    fn of_rare(entry: &Entry<'a>) -> Option<Self> {
        let (record, record_type) = (entry.record, entry.record_type());
        let plain = |kind: &'static str, first: &'a [u8]| Self {
            kind,
            scope: Scope::default(),
            parts: [first, b""],
            name: None,
            is_case_sensitive: false,
        };
        let by_id = |kind: &'static str| {
            let row: Identified<'a> = record.deserialize().ok()?;
            let scope = Scope {
                partition: unless_default(row.partition.0),
                peer: b"",
                namespace: unless_default(row.namespace.0),
            };
            let (id, name) = if record_type == RecordType::AUTH_METHOD {
                (row.name.0, row.name.0)
            } else {
                (row.id.0, row.name.0)
            };
            // A legacy token's ID is its secret.
            Some(Self {
                scope,
                name: Some(name).filter(|name| !name.is_empty() || record_type == RecordType::LEGACY_ACL),
                ..plain(kind, id)
            })
        };
        let field = |number: u64| {
            let message =
                Cursor::new(record.body()).text().ok().filter(|_| messages::of(record_type).is_some())?;
            protobuf::fields(message).flatten().find_map(|field| {
                if let (true, Field::Bytes(bytes)) = (field.0 == number, field.1) {
                    Some(bytes)
                } else {
                    None
                }
            })
        };
        match record_type {
            RecordType::LEGACY_ACL => by_id("legacy-acl"),
            RecordType::QUERY => by_id("query"),
            RecordType::INTENTION => by_id("intention"),
            RecordType::CA_ROOT => by_id("ca-root"),
            RecordType::CA_PROVIDER => by_id("ca-provider"),
            RecordType::POLICY => by_id("policy"),
            RecordType::ROLE => by_id("role"),
            RecordType::BINDING_RULE => by_id("binding-rule"),
            RecordType::AUTH_METHOD => by_id("auth-method"),
            RecordType::AUTOPILOT => Some(plain("autopilot", b"")),
            RecordType::ACL_BOOTSTRAP => Some(plain("acl-bootstrap", b"")),
            RecordType::CA_CONFIG => Some(plain("ca-config", b"")),
            RecordType::CHUNKING => Some(plain("chunking", b"")),
            RecordType::FEDERATION => Some(plain(
                "federation-state",
                record.deserialize::<Federation<'a>>().ok()?.state?.datacenter.0,
            )),
            RecordType::SYSTEM_METADATA => {
                Some(plain("system-metadata", record.deserialize::<SystemMetadata<'a>>().ok()?.key.0))
            }
            RecordType::VIRTUAL_IP => record
                .deserialize::<VirtualIp<'a>>()
                .ok()
                .map(|row| row.owner())
                .map(|(scope, name)| Self { scope, ..plain("virtual-ip", name) }),
            RecordType::FREE_VIRTUAL_IP => Some(plain(
                "free-virtual-ip",
                if record.deserialize::<FreeVirtualIp>().ok()?.is_counter { b"counter" } else { b"freed" },
            )),
            RecordType::PEERING => Some(Self { name: field(2), ..plain("peering", field(1)?) }),
            RecordType::TRUST_BUNDLE => {
                Some(Self { parts: [field(2)?, field(3).unwrap_or_default()], ..plain("trust-bundle", b"") })
            }
            RecordType::PEERING_SECRET => Some(plain("peering-secret", field(1)?)),
            RecordType::RESOURCE => {
                Some(Self { name: Some(b""), is_case_sensitive: true, ..plain("resource", field(1)?) })
            }
            RecordType::PARTITION => Some(plain("partition", field(1)?)),
            _ => None,
        }
    }

    /// Equal for two records of one row, in whatever scope.
    pub fn key(&self) -> (&'static str, [Cow<'a, [u8]>; 2]) {
        let fold =
            |part: &'a [u8]| if self.is_case_sensitive { Cow::Borrowed(part) } else { names::fold(part) };
        (self.kind, [fold(self.parts[0]), fold(self.parts[1])])
    }

    /// For people. It holds no secret.
    pub fn label(&self, entry: &Entry<'_>) -> Text {
        let name = match (entry.row, self.name, self.parts) {
            (Row::Kv(kv), ..) => masked_key(kv.key, kv.session),
            (Row::Session(session), Some([]), _) => masked_session(session.id).into(),
            (_, Some([]), _) => entry.record_type().to_string().into(),
            (_, Some(name), _) | (_, None, [name, []]) => name.into(),
            (_, None, [first, second]) => [first, b"/", second].concat(),
        };
        self.scope.label(&name)
    }

    /// `check node-1/web`
    pub fn describe(&self, entry: &Entry<'_>) -> String {
        format!("{} {}", self.kind, self.label(entry)).trim_end().into()
    }
}

/// A UUID that stands for some text, and gives nothing of it away.
pub(crate) fn derived_uuid(text: &[u8]) -> String {
    let digest: [u8; 32] =
        Sha256::new().chain_update("snaptool derived ID").chain_update(text).finalize().into();
    names::uuid_text(digest.iter().take(16).fold(0, |sum, &byte| sum << 8 | u128::from(byte)))
}
