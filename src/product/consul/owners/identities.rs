//! The services and nodes that tokens stand for.

use crate::{
    base::{
        name_table::{Id, NameTable, ScopeId},
        names::Scope,
        text::Text,
    },
    format::wire::cursor::{Cursor, TextMap},
    product::consul::{
        state::catalog::{Catalog, Node, Service},
        views::token::TokenView,
    },
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum IdentityKind {
    Service,
    Node,
}

/// A row for each identity, by its kind, its scope and its name.
pub(crate) struct Identities<T>(pub NameTable<(IdentityKind, ScopeId), T>);

impl<T> Default for Identities<T> {
    fn default() -> Self {
        Self(NameTable::default())
    }
}

/// The encoded value of a field. Unlike [`TextMap::get`], this gets past fields that are no text.
fn field<'a>(map: TextMap<'a>, name: &str) -> Option<&'a [u8]> {
    let mut cursor = Cursor::new(map.0);
    for _ in 0..cursor.map().ok()? {
        let (key, value) = (cursor.key().ok()?, cursor.skip().ok()?);
        if key == name.as_bytes() {
            return Some(value);
        }
    }
    None
}

fn text_field<'a>(map: TextMap<'a>, name: &str) -> Option<&'a [u8]> {
    Cursor::new(field(map, name)?).text().ok()
}

/// The name of each of a token's templated policies, with the name that it is filled in with, if it takes
/// one.
pub(crate) fn templated_policies<'a>(token: &TokenView<'a>) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
    token.templated_policies.entries().filter_map(|policy| {
        let variable = field(policy, "TemplateVariables").and_then(|map| text_field(TextMap(map), "Name"));
        Some((text_field(policy, "TemplateName")?, variable.unwrap_or_default()))
    })
}

/// From 1.17, some templated policies do what the two kinds of identity do.
fn templated_identity<'a>((template, name): (&[u8], &'a [u8])) -> Option<(IdentityKind, &'a [u8])> {
    match template {
        _ if name.is_empty() => None,
        b"builtin/service" | b"builtin/api-gateway" => Some((IdentityKind::Service, name)),
        b"builtin/node" => Some((IdentityKind::Node, name)),
        _ => None,
    }
}

/// The services and nodes that a token stands for by itself, without its roles.
pub(crate) fn identities_of<'a>(token: &TokenView<'a>) -> impl Iterator<Item = (IdentityKind, &'a [u8])> {
    let services = token.service_identities.entries().filter_map(|map| text_field(map, "ServiceName"));
    let nodes = token.node_identities.entries().filter_map(|map| text_field(map, "NodeName"));
    services
        .map(|name| (IdentityKind::Service, name))
        .chain(nodes.map(|name| (IdentityKind::Node, name)))
        .chain(templated_policies(token).filter_map(templated_identity))
}

impl<T: Default> Identities<T> {
    /// Calls `add` with the row of each of the token's identities.
    pub fn add(&mut self, token: &TokenView<'_>, scope: ScopeId, mut add: impl FnMut(&mut T)) {
        for (kind, name) in identities_of(token) {
            let id = self.0.entry((kind, scope), name);
            add(&mut self.0[id]);
        }
    }
}

impl<T> Identities<T> {
    /// An identity's name, such as `service web`.
    pub fn label(&self, id: Id<T>, catalog: &Catalog) -> Text {
        let (kind, scope) = self.0.within(id);
        let noun: &[u8] = match kind {
            IdentityKind::Service => b"service ",
            IdentityKind::Node => b"node ",
        };
        catalog.scopes.get(scope).label(&[noun, self.0.name(id)].concat())
    }

    /// What the catalog has under an identity's name.
    pub fn holder(&self, id: Id<T>, catalog: &Catalog) -> Holder {
        let (kind, scope) = self.0.within(id);
        let found = match kind {
            IdentityKind::Service => catalog.services.find(scope, self.0.name(id)).map(Holder::Service),
            IdentityKind::Node => {
                let scope = Scope { namespace: b"", ..catalog.scopes.get(scope) };
                catalog.present_node(scope, self.0.name(id)).map(Holder::Node)
            }
        };
        found.unwrap_or(Holder::Nothing)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Service(Id<Service>),
    Node(Id<Node>),
    Nothing,
}
