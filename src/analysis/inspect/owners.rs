//! The services, nodes, key prefixes, session names and token sources that hold the most.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;

use super::{catalog_owners::CatalogTally, groups::Groups, kv_owners::KvTally, pattern::push_pattern};
use crate::{
    analysis::memory::{footprint::Footprint, load::Load, model::Model},
    error::{Error, Result},
    product::consul::{
        marks,
        row::{Row, Token},
        walk::Entry,
    },
    scan::framing::Product,
    text::Text,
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

/// What a Nomad job or namespace holds.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Work {
    pub allocations: u64,
    pub terminal_allocations: u64,
    pub evaluations: u64,
    pub terminal_evaluations: u64,
    pub job_versions: u64,
}

/// Instances, of which the sidecars are counted apart. An instance is critical when one of its own
/// or its node's checks is.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Health {
    pub healthy: u64,
    pub critical: u64,
    pub sidecars: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct OwnerRow {
    pub name: Text,
    /// Records.
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: Option<u64>,
    #[serde(flatten)]
    pub health: Option<Health>,
    #[serde(flatten)]
    pub work: Option<Work>,
    /// The part of a service's memory that is copies of its list of sidecars.
    #[serde(skip)]
    pub copies_bytes: u64,
}

impl OwnerRow {
    pub(super) fn new(name: Text, load: &Load, model: Option<&Model>) -> Self {
        let copies_bytes = model.map_or(0, |model| model.copies(load));
        Self {
            name,
            count: load.records,
            bytes: load.bytes,
            memory_bytes: model.map(|model| model.peak(load)),
            copies_bytes,
            ..Self::default()
        }
    }
}

impl Ranking {
    /// `total` is that of all owners, of which `rows` may have lost some.
    pub(super) fn new(
        rows: impl Iterator<Item = OwnerRow>,
        total: &Load,
        shortfall_bytes: u64,
        most: usize,
        model: Option<&Model>,
    ) -> Self {
        let (mut top, mut owners) = (Vec::new(), 0);
        let cut = |top: &mut Vec<OwnerRow>| {
            top.sort_by(|a, b| {
                (Reverse((a.memory_bytes, a.bytes)), &a.name)
                    .cmp(&(Reverse((b.memory_bytes, b.bytes)), &b.name))
            });
            top.truncate(most);
        };
        for row in rows {
            owners += 1;
            top.push(row);
            if top.len() >= most.saturating_mul(2).max(1024) {
                cut(&mut top);
            }
        }
        cut(&mut top);
        Self {
            top,
            owners,
            count: total.records,
            bytes: total.bytes,
            memory_bytes: model.map(|model| model.peak(total)),
            shortfall_bytes,
        }
    }

    pub(super) fn of_groups(groups: &Groups, most: usize, model: Option<&Model>) -> Self {
        Self::new(
            groups.iter().map(|(name, load)| OwnerRow::new(name.into(), load, model)),
            &groups.total,
            groups.shortfall,
            most,
            model,
        )
    }
}

#[derive(Serialize)]
pub(crate) struct Ranking {
    /// The largest by memory, or else by size. `count`, `bytes` and `memory_bytes` cover all.
    pub top: Vec<OwnerRow>,
    pub owners: u64,
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: Option<u64>,
    /// Zero, unless there were too many names to count them all. Then it is the most bytes that a
    /// row can lack, and `owners` is a lower bound.
    pub shortfall_bytes: u64,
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
    sessions: Groups,
    tokens: Groups,
    name: Vec<u8>,
}

/// Login tokens go by their auth method and the pod's namespace, and others by their description.
fn push_token_source(out: &mut Vec<u8>, token: &Token<'_>) {
    if token.auth_method.is_empty() {
        return push_pattern(out, token.description);
    }
    out.extend(b"login: ");
    out.extend(token.auth_method);
    if let Some(pod) = marks::login_pod(token) {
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
