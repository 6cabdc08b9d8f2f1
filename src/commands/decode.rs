//! Records as lines for other programs, and those lines as a way to name records.

use bumpalo::Bump;
use serde::Serialize;

use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
        name_match::{NamePattern, NameSearch},
        name_table::{Id, NameTable, ScopeId, Scopes},
        text::Base64,
    },
    format::wire::WireError,
    product::{
        any::{AnyProduct, Item},
        consul::{
            tables::RecordType,
            views::register::{CatalogPart, Register},
        },
    },
    schema::present::{Disclosure, Presented},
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
    pub fn parse(text: &str, product: AnyProduct) -> Result<Self> {
        Self::find(text, product).ok_or_else(|| {
            Error::invalid(format!("{text}: {product} has no such type")).about(Setting::RecordType).suggest(
                if product == AnyProduct::Consul { Hint::ListTypesAndParts } else { Hint::ListTypes },
            )
        })
    }

    fn find(text: &str, product: AnyProduct) -> Option<Self> {
        if let Ok(byte) = text.parse() {
            return Some(Self::Type(byte));
        }
        if let Some(byte) = (0..=u8::MAX).find(|&byte| is_type_named(&product.table(byte).name, text)) {
            return Some(Self::Type(byte));
        }
        if product != AnyProduct::Consul {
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
    /// The record is a check that passes if its instance did.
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
        let Some(register) = item.register().filter(|_| !filter.services.is_empty()) else {
            return passes == Passes::Yes;
        };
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

/// The default partition or namespace goes by the empty name too.
fn any_spelling(part: &[u8], mut test: impl FnMut(&[u8]) -> bool) -> bool {
    test(part) || part.is_empty() && test(b"default")
}

impl RecordFilter {
    /// The lists of names, each with its setting.
    pub fn names(&self) -> [(Setting, &[NamePattern]); 6] {
        [
            (Setting::Node, &self.nodes),
            (Setting::Service, &self.services),
            (Setting::Prefix, &self.prefixes),
            (Setting::Peer, &self.peers),
            (Setting::Partition, &self.partitions),
            (Setting::Namespace, &self.namespaces),
        ]
    }

    fn allows_scope_of(&self, item: &Item<'_>) -> bool {
        if self.peers.is_empty() && self.partitions.is_empty() && self.namespaces.is_empty() {
            return true;
        }
        let scope = item.scope();
        allows(&self.peers, |peer| peer.matches(scope.peer))
            && allows(&self.partitions, |wanted| any_spelling(scope.partition, |name| wanted.matches(name)))
            && allows(&self.namespaces, |wanted| any_spelling(scope.namespace, |name| wanted.matches(name)))
    }

    pub fn passes(&self, item: &Item<'_>) -> Passes {
        let register = item.register();
        let is_kind = |kind: &TypeChoice| match *kind {
            TypeChoice::Type(byte) => byte == item.type_byte(),
            TypeChoice::Part(part) => register.is_some_and(|register| register.part() == part),
        };
        let passes_the_rest = self.allows_scope_of(item)
            && allows(&self.kinds, is_kind)
            && allows(&self.nodes, |wanted| item.any_node(&mut |name| wanted.matches(name)))
            && allows(&self.prefixes, |wanted| item.path().is_some_and(|key| wanted.matches(key)));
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
        self.services.iter().any(|wanted| item.any_service(&mut |name| wanted.matches(name)))
    }
}

/// The names in a filter that no record has had so far, each with the near ones.
pub(crate) struct Unmatched(pub Vec<(Setting, NameSearch)>);

impl Unmatched {
    pub fn new(filter: &RecordFilter) -> Self {
        let mut searches = Vec::new();
        for (named, patterns) in filter.names() {
            searches.extend(patterns.iter().map(|pattern| (named, NameSearch::new(pattern.clone()))));
        }
        Self(searches)
    }

    pub fn visit(&mut self, item: &Item<'_>) {
        self.0.retain_mut(|(named, search)| {
            let is_match = match named {
                Setting::Node => item.any_node(&mut |name| search.try_name(name)),
                Setting::Service => item.any_service(&mut |name| search.try_name(name)),
                // Only the masked form of a key is ever suggested.
                Setting::Prefix => item
                    .path()
                    .is_some_and(|path| search.pattern.matches(path) || search.try_name(&item.masked_path())),
                Setting::Peer => search.try_name(item.scope().peer),
                Setting::Partition => any_spelling(item.scope().partition, |name| search.try_name(name)),
                _ => any_spelling(item.scope().namespace, |name| search.try_name(name)),
            };
            !is_match
        });
    }
}

#[derive(Serialize)]
pub(crate) struct RecordLine<'a> {
    r#type: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<CatalogPart>,
    ordinal: u64,
    offset: u64,
    bytes: usize,
    /// What ties the line to its record, or `None` if no prune takes the record by its line.
    #[serde(skip_serializing_if = "Option::is_none")]
    stamp: Option<String>,
    data: Option<Presented<'a>>,
    /// Why there is no `data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<WireError>,
    /// The body that could not be decoded, if secrets are shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Base64<'a>>,
}

impl<'a> RecordLine<'a> {
    pub fn new(
        item: &'a Item<'_>,
        type_name: &'a str,
        last_index: u64,
        disclosure: Disclosure,
        arena: &'a Bump,
    ) -> Self {
        let (record, data) = (item.record(), item.content(disclosure, arena));
        Self {
            r#type: type_name,
            kind: item.register().map(Register::part),
            ordinal: record.ordinal(),
            offset: record.offset(),
            bytes: record.bytes().len(),
            stamp: item.stamp(last_index),
            error: data.as_ref().err().copied(),
            body: (data.is_err() && disclosure == Disclosure::Everything).then_some(Base64(record.body())),
            data: data.ok(),
        }
    }
}
