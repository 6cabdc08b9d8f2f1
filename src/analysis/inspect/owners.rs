//! The services, nodes, key prefixes, session names and token sources that hold the most.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{catalog_owners::CatalogTally, kv_owners::KvTally, ranking::Ranking};
use crate::{
    analysis::memory::model::Model,
    consul::{
        entry::Entry,
        name_pattern::push_pattern,
        registrars,
        state::{footprint::Footprint, load::Load, load_groups::LoadGroups},
        views::row::{Row, Token},
    },
    error::{Error, Result},
    scan::framing::Product,
    units::some_of,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dimension {
    Service,
    Node,
    Kv,
    Session,
    Token,
    Job,
    Namespace,
    Lease,
}

impl Dimension {
    fn of(product: Product) -> &'static [Self] {
        match product {
            Product::Consul => &[Self::Service, Self::Node, Self::Kv, Self::Session, Self::Token],
            Product::Nomad => &[Self::Job, Self::Namespace],
            Product::Vault => &[Self::Kv, Self::Lease],
        }
    }
}

impl std::fmt::Display for Dimension {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

pub(crate) struct OwnersOptions {
    /// Empty for all.
    pub by: Vec<Dimension>,
    pub top: usize,
    pub kv_prefix: Vec<u8>,
    pub kv_depth: Option<usize>,
}

impl OwnersOptions {
    pub(super) fn check(&self, product: Product) -> Result<()> {
        match self.by.iter().find(|dimension| !Dimension::of(product).contains(dimension)) {
            Some(dimension) => {
                Err(Error::invalid(format!("--by {dimension}: a {product} snapshot has none"))
                    .hint(format!("It has: {}.", some_of(Dimension::of(product), 5))))
            }
            None => Ok(()),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Owners(pub BTreeMap<Dimension, Ranking>);

impl Owners {
    /// Leaves out the dimensions that weren't asked for.
    pub(super) fn keep(&mut self, options: &OwnersOptions) {
        self.0.retain(|dimension, _| options.by.is_empty() || options.by.contains(dimension));
    }
}

pub(crate) struct OwnersTally {
    top: usize,
    catalog: CatalogTally,
    kv: KvTally,
    sessions: LoadGroups,
    tokens: LoadGroups,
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
        out.extend([b", pods in ", pod.namespace].into_iter().flatten());
    }
}

impl OwnersTally {
    pub fn new(options: &OwnersOptions) -> Self {
        let (catalog, sessions, tokens, name) = Default::default();
        Self {
            top: options.top,
            catalog,
            kv: KvTally::new(&options.kv_prefix, options.kv_depth),
            sessions,
            tokens,
            name,
        }
    }

    pub fn visit(&mut self, entry: &Entry<'_>, load: &Load) {
        self.name.clear();
        let groups = match entry.row {
            Row::Register(register) => return self.catalog.add(register, load),
            Row::Kv(kv) => return self.kv.add(kv.key, load),
            Row::Session(session) => {
                push_pattern(&mut self.name, session.name);
                &mut self.sessions
            }
            Row::Token(token) => {
                push_token_source(&mut self.name, token);
                &mut self.tokens
            }
            _ => return,
        };
        groups.add(&self.name, load);
    }

    pub fn finish(self, footprint: &Footprint, model: &Model) -> Owners {
        let (services, nodes) = self.catalog.finish(footprint, self.top, model);
        Owners(BTreeMap::from([
            (Dimension::Service, services),
            (Dimension::Node, nodes),
            (Dimension::Kv, self.kv.ranking(self.top, Some(model))),
            (Dimension::Session, Ranking::of_groups(&self.sessions, self.top, Some(model))),
            (Dimension::Token, Ranking::of_groups(&self.tokens, self.top, Some(model))),
        ]))
    }
}
