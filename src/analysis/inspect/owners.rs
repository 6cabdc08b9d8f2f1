//! The services, nodes, key prefixes, session names and token sources that hold the most.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;

use super::{catalog_owners::CatalogTally, groups::Groups, kv_owners::KvTally, pattern::push_pattern};
use crate::{
    analysis::memory::{footprint::Footprint, load::Load, model::Model},
    product::consul::{
        marks,
        row::{Row, Token},
        walk::Entry,
    },
    text::Text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Dimension {
    Service,
    Node,
    Kv,
    Session,
    Token,
}

pub(crate) struct OwnersOptions {
    /// Empty for all.
    pub by: Vec<Dimension>,
    pub top: usize,
    pub kv_prefix: Vec<u8>,
    pub kv_depth: Option<usize>,
}

/// Instances, of which the sidecars are counted apart. An instance is critical when one of its own
/// or its node's checks is.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Health {
    pub healthy: u64,
    pub critical: u64,
    pub sidecars: u64,
}

#[derive(Serialize)]
pub(crate) struct OwnerRow {
    pub name: Text,
    /// Records.
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: u64,
    #[serde(flatten)]
    pub health: Option<Health>,
}

#[derive(Serialize)]
pub(crate) struct Ranking {
    /// The largest by memory. `count`, `bytes` and `memory_bytes` cover all.
    pub top: Vec<OwnerRow>,
    pub owners: u64,
    pub count: u64,
    pub bytes: u64,
    pub memory_bytes: u64,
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

pub(super) struct OwnersTally {
    top: usize,
    catalog: CatalogTally,
    kv: KvTally,
    sessions: (Groups, Load),
    tokens: (Groups, Load),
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
        let (groups, total) = match entry.row {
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
        *total += load;
    }

    pub fn finish(self, footprint: &Footprint, model: &Model) -> Owners {
        let rank = |rows: Vec<(Text, Load, Option<Health>)>, total: Option<Load>, shortfall_bytes: u64| {
            let total = total.unwrap_or_else(|| rows.iter().map(|row| &row.1).sum());
            let row = |(name, load, health): (Text, Load, _)| OwnerRow {
                name,
                count: load.records,
                bytes: load.bytes,
                memory_bytes: model.peak(&load),
                health,
            };
            let mut top: Vec<OwnerRow> = rows.into_iter().map(row).collect();
            top.sort_by(|a, b| (Reverse(a.memory_bytes), &a.name).cmp(&(Reverse(b.memory_bytes), &b.name)));
            let owners = top.len() as u64;
            top.truncate(self.top);
            Ranking {
                top,
                owners,
                count: total.records,
                bytes: total.bytes,
                memory_bytes: model.peak(&total),
                shortfall_bytes,
            }
        };
        let grouped = |(groups, total): &(Groups, Load)| {
            rank(
                groups.iter().map(|(name, load)| (name.into(), *load, None)).collect(),
                Some(*total),
                groups.shortfall,
            )
        };
        let prefixes = self.kv.rows().into_iter().map(|(name, load)| (Text(name), load, None)).collect();
        let (services, nodes) = self.catalog.finish(footprint);
        Owners(BTreeMap::from([
            (Dimension::Service, rank(services, None, 0)),
            (Dimension::Node, rank(nodes, None, 0)),
            (Dimension::Kv, rank(prefixes, Some(self.kv.total), self.kv.groups.shortfall)),
            (Dimension::Session, grouped(&self.sessions)),
            (Dimension::Token, grouped(&self.tokens)),
        ]))
    }
}
