//! The services, nodes, key prefixes, session names and token sources that hold the most.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{catalog_owners::CatalogTally, kv_owners::KvTally, ranking::Ranking};
use crate::{
    analysis::{
        memory::model::Model,
        request::{OwnerKind, OwnersRequest},
    },
    consul::{
        name_pattern::push_pattern,
        registrars,
        state::{Analysis, CatalogDetail, Parts, Seen, State, load_groups::LoadGroups},
        views::row::{Row, Token},
    },
    error::{Error, Result},
    hint::Setting,
    scan::framing::Product,
    units::some_of,
};

fn kinds_of(product: Product) -> &'static [OwnerKind] {
    match product {
        Product::Consul => {
            &[OwnerKind::Service, OwnerKind::Node, OwnerKind::Kv, OwnerKind::Session, OwnerKind::Token]
        }
        Product::Nomad => &[OwnerKind::Job, OwnerKind::Namespace],
        Product::Vault => &[OwnerKind::Kv, OwnerKind::Lease],
    }
}

pub(super) fn check_kinds(request: &OwnersRequest, product: Product) -> Result<()> {
    let Some(kind) = request.by.iter().find(|kind| !kinds_of(product).contains(kind)) else { return Ok(()) };
    Err(Error::invalid(format!("{kind}: a {product} snapshot has none"))
        .about(Setting::OwnerKind)
        .hint(format!("It has: {}.", some_of(kinds_of(product), 5))))
}

#[derive(Serialize)]
pub(crate) struct Owners(pub BTreeMap<OwnerKind, Ranking>);

pub(crate) struct OwnersTally {
    top: usize,
    catalog: CatalogTally,
    kv: KvTally,
    sessions: LoadGroups,
    tokens: LoadGroups,
    /// Room for one name at a time.
    name: Vec<u8>,
}

/// Login tokens go by their auth method and the pod's namespace, and others by their description.
fn push_token_source(out: &mut Vec<u8>, token: &Token<'_>) {
    if token.auth_method.is_empty() {
        return push_pattern(out, token.description);
    }
    out.extend(b"login: ");
    out.extend(token.auth_method);
    if let Some(pod) = registrars::login_pod(token) {
        out.extend(b", pods in ");
        out.extend(pod.namespace);
    }
}

impl Analysis for OwnersTally {
    fn parts(&self) -> Parts {
        Parts { footprint: true, catalog: CatalogDetail::Outline, ..Parts::default() }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        self.name.clear();
        match (seen.entry.row, seen.member) {
            (Row::Register(register), Some(member)) => {
                self.catalog.add(register, member, seen.load, &state.catalog)
            }
            (Row::Kv(kv), _) => self.kv.add(kv.key, seen.load),
            (Row::Session(session), _) => {
                push_pattern(&mut self.name, session.name);
                self.sessions.add(&self.name, seen.load);
            }
            (Row::Token(token), _) => {
                push_token_source(&mut self.name, token);
                self.tokens.add(&self.name, seen.load);
            }
            _ => {}
        }
    }
}

impl OwnersTally {
    pub fn new(request: &OwnersRequest) -> Self {
        Self {
            top: request.top,
            catalog: CatalogTally::default(),
            kv: KvTally::new(&request.kv_prefix, request.kv_depth),
            sessions: LoadGroups::default(),
            tokens: LoadGroups::default(),
            name: Vec::new(),
        }
    }

    pub(super) fn finish(self, state: &State, model: &Model) -> Owners {
        let (services, nodes) = self.catalog.finish(state, self.top, model);
        Owners(BTreeMap::from([
            (OwnerKind::Service, services),
            (OwnerKind::Node, nodes),
            (OwnerKind::Kv, self.kv.ranking(self.top, Some(model))),
            (OwnerKind::Session, Ranking::of_groups(&self.sessions, self.top, Some(model))),
            (OwnerKind::Token, Ranking::of_groups(&self.tokens, self.top, Some(model))),
        ]))
    }
}
