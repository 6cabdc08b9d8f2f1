//! Records as lines for other programs, and those lines as a way to name records.

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

use crate::{
    consul::{
        entry::Entry,
        identity::Identity,
        name_table::{Id, ScopeId, Scopes, Table},
        names::{Scope, same_name, unless_default},
        tables::RecordType,
        views::{register::Part, row::Row},
    },
    error::{Error, Result},
    hint::{LookupHint, Setting},
    product::any::{Content, Item, View, type_name},
    scan::framing::Product,
    secrets::Secrets,
    text::Binary,
    wire::WireError,
};

/// A type, or a part of Consul's Register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Type(u8),
    Part(Part),
}

/// Whether a user means this type: case, hyphens and a plural make no difference.
pub(crate) fn is_type_named(name: &str, typed: &str) -> bool {
    let [name, typed] = [name, typed].map(|text| text.to_ascii_lowercase().replace(['-', '_', ' '], ""));
    name == typed || name.strip_suffix('s') == Some(&typed) || typed.strip_suffix('s') == Some(&name)
}

/// What people call the types whose own names are long.
const SHORT_NAMES: [(&str, RecordType); 4] = [
    ("token", RecordType::TOKEN),
    ("policy", RecordType::POLICY),
    ("query", RecordType::QUERY),
    ("coordinate", RecordType::COORDINATES),
];

impl Kind {
    pub fn parse(text: &str, product: Product) -> Result<Self> {
        Self::find(text, product).ok_or_else(|| {
            Error::invalid(format!("{text}: {product} has no such type"))
                .about(Setting::RecordType)
                .suggest(LookupHint::ListTypes { has_catalog_parts: product == Product::Consul })
        })
    }

    fn find(text: &str, product: Product) -> Option<Self> {
        if let Ok(byte) = text.parse() {
            return Some(Self::Type(byte));
        }
        if let Some(byte) = (0..=u8::MAX).find(|&byte| is_type_named(&type_name(product, byte), text)) {
            return Some(Self::Type(byte));
        }
        if product != Product::Consul {
            return None;
        }
        if let Some((_, record_type)) = SHORT_NAMES.into_iter().find(|(name, _)| is_type_named(name, text)) {
            return Some(Self::Type(record_type.into()));
        }
        Part::ALL.into_iter().find(|part| is_type_named(part.plural(), text)).map(Self::Part)
    }
}

/// A record must pass each list that isn't empty, by matching anything in it.
#[derive(Default)]
pub(crate) struct Filter {
    pub kinds: Vec<Kind>,
    pub nodes: Vec<Vec<u8>>,
    pub services: Vec<Vec<u8>>,
    pub prefixes: Vec<Vec<u8>>,
    /// The empty name stands for the local rows.
    pub peers: Vec<Vec<u8>>,
    pub partitions: Vec<Vec<u8>>,
    pub namespaces: Vec<Vec<u8>>,
}

/// Whether a record passes a filter, as far as the record alone can tell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passes {
    Yes,
    No,
    /// It is a check that passes if its instance did.
    WithItsInstance,
}

fn allows<T>(list: &[T], test: impl Fn(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(test)
}

/// Settles, in file order, what the records alone can't tell. A sidecar's checks name only the
/// sidecar, so they are found through the instances that have passed.
#[derive(Default)]
pub(crate) struct Sieve {
    scopes: Scopes,
    nodes: Table<ScopeId, ()>,
    instances: Table<(Id<()>, ScopeId), ()>,
}

impl Sieve {
    pub fn keeps(&mut self, filter: &Filter, item: &Item<'_>, passes: Passes) -> bool {
        let View::Consul(entry @ Entry { row: Row::Register(register), .. }) = &item.view else {
            return passes == Passes::Yes;
        };
        if filter.services.is_empty() {
            return passes == Passes::Yes;
        }
        let node = self.nodes.entry(self.scopes.id(register.node.scope), register.node.name);
        if let Some(service) = register.service.filter(|_| filter.names_service(entry)) {
            self.instances.entry((node, self.scopes.id(register.scope(service.namespace))), service.id);
        }
        if passes != Passes::WithItsInstance {
            return passes == Passes::Yes;
        }
        register.checks.iter().any(|check| {
            let scope = self.scopes.id(register.scope(check.namespace));
            self.instances.find((node, scope), check.service_id).is_some()
        })
    }
}

impl Filter {
    fn allows_scope_of(&self, item: &Item<'_>) -> bool {
        if self.peers.is_empty() && self.partitions.is_empty() && self.namespaces.is_empty() {
            return true;
        }
        let scope = match &item.view {
            View::Consul(entry) => Identity::of(entry).scope,
            View::Nomad(_, view) => Scope { namespace: unless_default(view.namespace), ..Scope::default() },
            View::Vault(_) => Scope::default(),
        };
        allows(&self.peers, |peer| same_name(peer, scope.peer))
            && allows(&self.partitions, |partition| same_name(unless_default(partition), scope.partition))
            && allows(&self.namespaces, |namespace| same_name(unless_default(namespace), scope.namespace))
    }

    pub fn passes(&self, item: &Item<'_>) -> Passes {
        if !self.allows_scope_of(item) {
            return Passes::No;
        }
        let (nodes, service, key) = match &item.view {
            View::Consul(entry) => return self.passes_consul(entry),
            View::Nomad(_, view) => ([view.node, view.id], view.service, view.job),
            View::Vault(view) => ([&[][..]; 2], &[][..], view.key),
        };
        let passes =
            allows(&self.kinds, |kind| matches!(kind, Kind::Type(byte) if *byte == item.type_byte()))
                && allows(&self.nodes, |wanted| nodes.contains(&&wanted[..]))
                && allows(&self.services, |wanted| wanted == service)
                && allows(&self.prefixes, |prefix| !key.is_empty() && key.starts_with(prefix));
        if passes { Passes::Yes } else { Passes::No }
    }

    fn passes_consul(&self, entry: &Entry<'_>) -> Passes {
        let is_kind = |kind: &Kind| match (kind, entry.row) {
            (Kind::Type(byte), _) => *byte == entry.record.type_byte(),
            (Kind::Part(part), row) => matches!(row, Row::Register(register) if register.part() == *part),
        };
        let is_node = |node: &Vec<u8>| match entry.row {
            Row::Register(register) => same_name(register.node.name, node),
            Row::Session(session) => same_name(session.node, node),
            Row::Coordinates(coordinates) => {
                coordinates.iter().any(|coordinate| same_name(coordinate.node, node))
            }
            _ => false,
        };
        let is_under = |prefix: &Vec<u8>| match entry.row {
            Row::Kv(kv) | Row::Tombstone(kv) => kv.key.starts_with(prefix),
            _ => false,
        };
        if !(allows(&self.kinds, is_kind) && allows(&self.nodes, is_node) && allows(&self.prefixes, is_under))
        {
            return Passes::No;
        }
        if self.services.is_empty() || self.names_service(entry) {
            return Passes::Yes;
        }
        match entry.row {
            Row::Register(register) if register.checks.iter().any(|check| !check.service_id.is_empty()) => {
                Passes::WithItsInstance
            }
            _ => Passes::No,
        }
    }

    fn names_service(&self, entry: &Entry<'_>) -> bool {
        self.services.iter().any(|wanted| match entry.row {
            Row::Register(register) => {
                let of_service =
                    register.service.into_iter().flat_map(|service| [service.name, service.owner()]);
                of_service
                    .chain(register.checks.iter().map(|check| check.service_name))
                    .any(|name| same_name(name, wanted))
            }
            Row::ConfigEntry(config) => same_name(config.name, wanted),
            _ => false,
        })
    }
}

/// Ties a line to one record of one snapshot, in whatever container.
///
/// It covers the state's last index, the record's place and size, and its name and index. It leaves
/// the content out, because a digest of a short secret gives the secret away.
pub(crate) fn stamp(entry: &Entry<'_>, last_index: u64) -> String {
    let mut digest = crc64fast::Digest::new();
    let record = entry.record;
    let numbers = [
        last_index,
        record.ordinal(),
        record.offset(),
        record.size(),
        record.type_byte().into(),
        entry.row.highest_index(),
    ];
    for number in numbers {
        digest.write(&number.to_be_bytes());
    }
    match entry.row {
        Row::Register(register) => {
            digest.write(register.node.name);
            digest.write(register.node.id);
            if let Some(service) = register.service {
                digest.write(service.id);
            }
            for check in register.checks {
                digest.write(check.id);
            }
        }
        Row::Kv(kv) | Row::Tombstone(kv) => {
            digest.write(kv.key.get(..kv.key.len().saturating_sub(kv.session.len())).unwrap_or_default())
        }
        Row::Session(session) => digest.write(session.id.get(..8).unwrap_or_default()),
        Row::Token(token) => digest.write(token.accessor),
        Row::ConfigEntry(config) => digest.write(config.name),
        Row::Index(row) => digest.write(row.key),
        Row::Coordinates(_) | Row::Other => {}
    }
    format!("{:016x}", digest.sum64())
}

#[derive(Serialize)]
pub(crate) struct Line<'a> {
    r#type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Part>,
    ordinal: u64,
    offset: u64,
    bytes: usize,
    /// Only Consul's records can be pruned.
    #[serde(skip_serializing_if = "Option::is_none")]
    stamp: Option<String>,
    data: Option<Content<'a>>,
    /// Why there is no `data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<WireError>,
    /// The body that could not be decoded, if secrets are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Binary<'a>>,
}

/// The part of a [`Line`] that names its record.
#[derive(Deserialize)]
pub(crate) struct LineRef {
    pub ordinal: u64,
    pub stamp: String,
}

impl<'a> Line<'a> {
    pub fn new(
        item: &Item<'a>,
        type_name: &'a str,
        last_index: u64,
        secrets: Secrets,
        arena: &'a Bump,
    ) -> Self {
        let (record, data) = (item.record, item.content(secrets, arena));
        let entry = if let View::Consul(entry) = &item.view { Some(entry) } else { None };
        Self {
            r#type: type_name,
            kind: if let Some(Entry { row: Row::Register(register), .. }) = entry {
                Some(register.part())
            } else {
                None
            },
            ordinal: record.ordinal(),
            offset: record.offset(),
            bytes: record.bytes().len(),
            stamp: match &item.view {
                View::Consul(entry) => Some(stamp(entry, last_index)),
                View::Nomad(_, view) => Some(view.stamp(record)),
                View::Vault(_) => None,
            },
            error: data.as_ref().err().copied(),
            body: (data.is_err() && secrets == Secrets::Shown).then_some(Binary(record.body())),
            data: data.ok(),
        }
    }
}
