//! The services and nodes that a record of a plentiful type has something to say about.

use super::{ShowKind, texts::sound_name};
use crate::{
    base::names::{Scope, same_name, unless_default},
    product::consul::{
        owners::identities::{IdentityKind, identities_of},
        state::{
            Seen,
            catalog::{Catalog, Member},
        },
        views::{
            register::{Register, ServiceView, Upstream},
            row::Row,
            token::TokenView,
        },
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Relation {
    /// The record is a part of it, and is charged to it.
    Part,
    /// The record is a part of a sidecar, which is registered under this name.
    PartOfProxy,
    /// The record is a proxy that has it as an upstream.
    Caller,
    /// The record is a token with its identity.
    Token,
}

pub(crate) struct Mention<'a> {
    pub kind: ShowKind,
    pub scope: Scope<'a>,
    pub name: &'a [u8],
    pub relation: Relation,
}

/// A node is in no namespace.
fn scope_for(kind: ShowKind, scope: Scope<'_>) -> Scope<'_> {
    if kind == ShowKind::Node { Scope { namespace: b"", ..scope } } else { scope }
}

pub(super) fn identities<'a>(token: &TokenView<'a>) -> impl Iterator<Item = (ShowKind, Scope<'a>, &'a [u8])> {
    identities_of(token).map(|(kind, name)| {
        let kind = match kind {
            IdentityKind::Service => ShowKind::Service,
            IdentityKind::Node => ShowKind::Node,
        };
        (kind, scope_for(kind, token.scope), sound_name(name))
    })
}

/// What an upstream leaves out is as it is for its proxy.
pub(super) fn upstream_scope<'a>(
    register: &Register<'a>,
    proxy: &ServiceView<'a>,
    upstream: &Upstream<'a>,
) -> Scope<'a> {
    let own = register.scope(proxy.namespace);
    let or_own = |given: &'a [u8], own: &'a [u8]| if given.is_empty() { own } else { unless_default(given) };
    Scope {
        partition: or_own(upstream.partition, own.partition),
        peer: upstream.peer,
        namespace: or_own(upstream.namespace, own.namespace),
    }
}

pub(super) fn is_in_other_datacenter(register: &Register<'_>, upstream: &Upstream<'_>) -> bool {
    !upstream.datacenter.is_empty() && !same_name(upstream.datacenter, register.node.datacenter)
}

fn of_register(
    register: &Register<'_>,
    member: Member,
    catalog: &Catalog,
    visit: &mut impl FnMut(Mention<'_>),
) {
    let node = &register.node;
    visit(Mention { kind: ShowKind::Node, scope: node.scope, name: node.name, relation: Relation::Part });
    let Some(id) = catalog.place_of(member).1 else { return };
    let mut service = |scope: Scope<'_>, name: &[u8], relation: Relation| {
        visit(Mention { kind: ShowKind::Service, scope, name, relation });
    };
    let (instance, scope) = (&catalog.instances[id], catalog.scopes.get(catalog.instances.within(id).1));
    if let Some(own) = instance.service {
        let owner = instance.connects.unwrap_or(own);
        service(scope, catalog.services.name(owner), Relation::Part);
        if owner != own {
            service(scope, catalog.services.name(own), Relation::PartOfProxy);
        }
    } else if let Some(check) = register.checks.first() {
        service(scope, check.service_name, Relation::Part);
    }
    let Some(proxy) = register.service else { return };
    for upstream in proxy.upstreams {
        if !upstream.is_query && !is_in_other_datacenter(register, upstream) {
            service(upstream_scope(register, proxy, upstream), upstream.name, Relation::Caller);
        }
    }
}

pub(crate) fn mentions(seen: &Seen<'_, '_>, catalog: &Catalog, mut visit: impl FnMut(Mention<'_>)) {
    match (seen.entry.row, seen.member) {
        (Row::Register(register), Some(member)) => of_register(register, member, catalog, &mut visit),
        (Row::Session(session), _) => {
            let scope = scope_for(ShowKind::Node, session.scope);
            visit(Mention { kind: ShowKind::Node, scope, name: session.node, relation: Relation::Part });
        }
        (Row::Token(token), _) => {
            for (kind, scope, name) in identities(token) {
                visit(Mention { kind, scope, name, relation: Relation::Token });
            }
        }
        _ => {}
    }
}
