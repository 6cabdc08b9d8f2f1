//! The services, nodes, key prefixes, session names and token sources that hold the most.

pub(crate) mod catalog_owners;
pub(crate) mod identities;
pub(crate) mod types;

use std::collections::BTreeMap;

use bstr::ByteSlice;

use self::{
    catalog_owners::{CatalogTally, rank_identities},
    identities::Identities,
};
use super::{
    backend::lease_source,
    registrars,
    state::{Analysis, CatalogDetail, Parts, Seen, State},
    views::{
        row::{Row, SessionView},
        token::TokenView,
    },
};
use crate::{
    base::{name_pattern::push_pattern, names::Scope},
    memory::{load::Load, load_groups::LoadGroups, model::Model},
    product::{
        contents::{
            kv_owners::KvTally,
            ranking::{Owners, Ranking},
        },
        request::{OwnerKind, OwnersRequest},
    },
};

const NO_TTL: &str = "(none)";

pub(crate) struct OwnersTally {
    top: usize,
    catalog: CatalogTally,
    kv: KvTally,
    sessions: LoadGroups,
    tokens: LoadGroups,
    /// The sessions' loads by node, which are tallied only if they are asked for.
    session_nodes: Option<LoadGroups>,
    session_ttls: Option<LoadGroups>,
    identities: Option<Identities<Load>>,
    leases: Option<LoadGroups>,
    /// Room for one name at a time.
    name: Vec<u8>,
}

/// Login tokens go by their auth method and the pod's namespace, and others by their description.
pub(crate) fn push_token_source(out: &mut Vec<u8>, token: &TokenView<'_>) {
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

/// Clients write one TTL in many ways, such as `1h`, `60m` and `3600s`.
fn ttl_name(ttl: &[u8]) -> Vec<u8> {
    match ttl.to_str_lossy().parse::<jiff::SignedDuration>() {
        _ if matches!(ttl, b"" | b"0") => NO_TTL.into(),
        Ok(duration) if duration.is_zero() => NO_TTL.into(),
        Ok(duration) => format!("{duration:#}").into(),
        Err(_) => ttl.into(),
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
            (Row::Kv(kv), _) => {
                self.kv.add(kv.key, seen.load);
                if let Some(leases) = &mut self.leases
                    && let Some(source) = lease_source(kv)
                {
                    leases.add(&source, seen.load);
                }
            }
            (Row::Session(session), _) => self.add_session(session, seen.load, state),
            (Row::Token(token), _) => {
                push_token_source(&mut self.name, token);
                self.tokens.add(&self.name, seen.load);
                if let Some(identities) = &mut self.identities {
                    identities.add(token, seen.scope, |load| *load += seen.load);
                }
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
            session_nodes: request.by.contains(&OwnerKind::SessionNode).then(LoadGroups::default),
            session_ttls: request.by.contains(&OwnerKind::SessionTtl).then(LoadGroups::default),
            identities: request.by.contains(&OwnerKind::Identity).then(Identities::default),
            leases: request.by.contains(&OwnerKind::Lease).then(LoadGroups::default),
            name: Vec::new(),
        }
    }

    fn add_session(&mut self, session: &SessionView<'_>, load: &Load, state: &State) {
        push_pattern(&mut self.name, session.name);
        self.sessions.add(&self.name, load);
        let scope = Scope { namespace: b"", ..session.scope };
        let node = state.catalog.present_node(scope, session.node);
        if let Some(node) = node {
            self.catalog.add_session(node, load);
        }
        if let Some(groups) = &mut self.session_nodes {
            let name = node.map_or(session.node, |node| state.catalog.nodes.name(node));
            groups.add(&scope.label(name).0, load);
        }
        if let Some(groups) = &mut self.session_ttls {
            groups.add(&ttl_name(session.ttl), load);
        }
    }

    pub(crate) fn finish(self, state: &State, model: &Model) -> Owners {
        let mut rankings = BTreeMap::new();
        if let Some(identities) = &self.identities {
            rankings
                .insert(OwnerKind::Identity, rank_identities(identities, &state.catalog, self.top, model));
        }
        let (services, nodes) = self.catalog.finish(state, self.top, model);
        rankings.insert(OwnerKind::Service, services);
        rankings.insert(OwnerKind::Node, nodes);
        rankings.insert(OwnerKind::Kv, self.kv.ranking(self.top, Some(model)));
        let grouped = [
            (OwnerKind::Session, Some(self.sessions)),
            (OwnerKind::SessionNode, self.session_nodes),
            (OwnerKind::SessionTtl, self.session_ttls),
            (OwnerKind::Token, Some(self.tokens)),
            (OwnerKind::Lease, self.leases),
        ];
        for (kind, groups) in grouped {
            if let Some(groups) = groups {
                rankings.insert(kind, Ranking::of_groups(&groups, self.top, Some(model)));
            }
        }
        Owners(rankings)
    }
}
