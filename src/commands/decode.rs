//! Records as lines for other programs, and those lines as a way to name records.

use bumpalo::Bump;
use serde::{Deserialize, Serialize};

use crate::{
    base::{
        error::{Error, Result},
        hint::{LookupHint, Setting},
        name_match::{NamePattern, NameSearch},
        name_table::{Id, NameTable, ScopeId, Scopes},
        names::{Scope, unless_default},
        text::Base64,
    },
    format::{scan::framing::Product, wire::WireError},
    product::{
        any::{Content, Item, View, type_name},
        consul::{
            entry::Entry,
            identity::Identity,
            tables::RecordType,
            views::{register::CatalogPart, row::Row},
        },
        nomad,
    },
    schema::secrets::{Secrets, masked_deleted_key, masked_flagged_key},
};

/// A type, or a part of Consul's Register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TypeChoice {
    Type(u8),
    Part(CatalogPart),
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

impl TypeChoice {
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
        CatalogPart::ALL.into_iter().find(|part| is_type_named(part.plural(), text)).map(Self::Part)
    }
}

/// A record must pass each list that isn't empty, by matching anything in it.
#[derive(Default)]
pub(crate) struct RecordFilter {
    pub kinds: Vec<TypeChoice>,
    pub nodes: Vec<NamePattern>,
    pub services: Vec<NamePattern>,
    pub prefixes: Vec<NamePattern>,
    /// The empty name stands for the local rows.
    pub peers: Vec<NamePattern>,
    pub partitions: Vec<NamePattern>,
    pub namespaces: Vec<NamePattern>,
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
    nodes: NameTable<ScopeId, ()>,
    instances: NameTable<(Id<()>, ScopeId), ()>,
}

impl Sieve {
    pub fn keeps(&mut self, filter: &RecordFilter, item: &Item<'_>, passes: Passes) -> bool {
        let View::Consul(Entry { row: Row::Register(register), .. }) = &item.view else {
            return passes == Passes::Yes;
        };
        if filter.services.is_empty() {
            return passes == Passes::Yes;
        }
        let node = self.nodes.entry(self.scopes.id(register.node.scope), register.node.name);
        if let Some(service) = register.service.filter(|_| filter.names_service(item)) {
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

/// Whether one of the nodes that a record is or is on passes the test.
fn any_node(item: &Item<'_>, mut test: impl FnMut(&[u8]) -> bool) -> bool {
    match &item.view {
        View::Consul(entry) => match entry.row {
            Row::Register(register) => test(register.node.name),
            Row::Session(session) => test(session.node),
            Row::Coordinates(coordinates) => coordinates.iter().any(|coordinate| test(coordinate.node)),
            _ => false,
        },
        View::Nomad(nomad::Type::NODE, view) => test(view.id),
        View::Nomad(_, view) => test(view.node),
        View::Vault(_) => false,
    }
}

/// Whether one of the services that a record names as its own passes the test.
fn any_service(item: &Item<'_>, mut test: impl FnMut(&[u8]) -> bool) -> bool {
    match &item.view {
        View::Consul(entry) => match entry.row {
            Row::Register(register) => {
                register.service.is_some_and(|service| test(service.owner()) || test(service.name))
                    || register.checks.iter().any(|check| test(check.service_name))
            }
            Row::ConfigEntry(config) => test(config.name),
            _ => false,
        },
        View::Nomad(_, view) => test(view.service),
        View::Vault(_) => false,
    }
}

/// Its key, or the ID of its job.
fn key_of<'a>(item: &Item<'a>) -> Option<&'a [u8]> {
    match &item.view {
        View::Consul(Entry { row: Row::Kv(kv) | Row::Tombstone(kv), .. }) => Some(kv.key),
        View::Consul(_) => None,
        View::Nomad(_, view) => Some(view.job).filter(|job| !job.is_empty()),
        View::Vault(view) => Some(view.key).filter(|key| !key.is_empty()),
    }
}

fn scope_of<'a>(item: &Item<'a>) -> Scope<'a> {
    match &item.view {
        View::Consul(entry) => Identity::of(entry).scope,
        View::Nomad(_, view) => Scope { namespace: unless_default(view.namespace), ..Scope::default() },
        View::Vault(_) => Scope::default(),
    }
}

/// The default partition or namespace goes by the empty name too.
fn any_spelling(part: &[u8], mut test: impl FnMut(&[u8]) -> bool) -> bool {
    test(part) || part.is_empty() && test(b"default")
}

impl RecordFilter {
    fn allows_scope_of(&self, item: &Item<'_>) -> bool {
        if self.peers.is_empty() && self.partitions.is_empty() && self.namespaces.is_empty() {
            return true;
        }
        let scope = scope_of(item);
        allows(&self.peers, |peer| peer.matches(scope.peer))
            && allows(&self.partitions, |wanted| any_spelling(scope.partition, |name| wanted.matches(name)))
            && allows(&self.namespaces, |wanted| any_spelling(scope.namespace, |name| wanted.matches(name)))
    }

    pub fn passes(&self, item: &Item<'_>) -> Passes {
        let register = match &item.view {
            View::Consul(Entry { row: Row::Register(register), .. }) => Some(*register),
            _ => None,
        };
        let is_kind = |kind: &TypeChoice| match *kind {
            TypeChoice::Type(byte) => byte == item.type_byte(),
            TypeChoice::Part(part) => register.is_some_and(|register| register.part() == part),
        };
        let passes_the_rest = self.allows_scope_of(item)
            && allows(&self.kinds, is_kind)
            && allows(&self.nodes, |wanted| any_node(item, |name| wanted.matches(name)))
            && allows(&self.prefixes, |wanted| key_of(item).is_some_and(|key| wanted.matches(key)));
        if !passes_the_rest {
            return Passes::No;
        }
        if self.services.is_empty() || self.names_service(item) {
            return Passes::Yes;
        }
        match register {
            Some(register) if register.checks.iter().any(|check| !check.service_id.is_empty()) => {
                Passes::WithItsInstance
            }
            _ => Passes::No,
        }
    }

    fn names_service(&self, item: &Item<'_>) -> bool {
        self.services.iter().any(|wanted| any_service(item, |name| wanted.matches(name)))
    }
}

/// What a name in a [`RecordFilter`] is the name of.
#[derive(Clone, Copy)]
pub(crate) enum Named {
    Node,
    Service,
    Prefix,
    Peer,
    Partition,
    Namespace,
}

/// The names in a filter that no record has had so far, each with the near ones.
pub(crate) struct Unmatched(pub Vec<(Named, NameSearch)>);

/// Returns whether the record's key matches. Only its masked form is ever suggested.
fn try_key(search: &mut NameSearch, item: &Item<'_>) -> bool {
    let Some(key) = key_of(item) else { return false };
    search.pattern.matches(key)
        || match &item.view {
            View::Consul(Entry { row: Row::Kv(kv), .. }) => {
                search.try_name(&masked_flagged_key(key, kv.session, kv.flags))
            }
            View::Consul(_) => search.try_name(&masked_deleted_key(key)),
            View::Nomad(..) | View::Vault(_) => search.try_name(key),
        }
}

impl Unmatched {
    pub fn new(filter: &RecordFilter) -> Self {
        let lists = [
            (Named::Node, &filter.nodes),
            (Named::Service, &filter.services),
            (Named::Prefix, &filter.prefixes),
            (Named::Peer, &filter.peers),
            (Named::Partition, &filter.partitions),
            (Named::Namespace, &filter.namespaces),
        ];
        let mut searches = Vec::new();
        for (named, patterns) in lists {
            searches.extend(patterns.iter().map(|pattern| (named, NameSearch::new(pattern.clone()))));
        }
        Self(searches)
    }

    pub fn visit(&mut self, item: &Item<'_>) {
        self.0.retain_mut(|(named, search)| {
            let is_match = match named {
                Named::Node => any_node(item, |name| search.try_name(name)),
                Named::Service => any_service(item, |name| search.try_name(name)),
                Named::Prefix => try_key(search, item),
                Named::Peer => search.try_name(scope_of(item).peer),
                Named::Partition => any_spelling(scope_of(item).partition, |name| search.try_name(name)),
                Named::Namespace => any_spelling(scope_of(item).namespace, |name| search.try_name(name)),
            };
            !is_match
        });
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
pub(crate) struct RecordLine<'a> {
    r#type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<CatalogPart>,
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
    body: Option<Base64<'a>>,
}

/// The part of a [`RecordLine`] that names its record.
#[derive(Deserialize)]
pub(crate) struct LineRef {
    pub ordinal: u64,
    pub stamp: String,
}

impl<'a> RecordLine<'a> {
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
            body: (data.is_err() && secrets == Secrets::Shown).then_some(Base64(record.body())),
            data: data.ok(),
        }
    }
}
