//! Picks out the things that a request names, and keeps what the records say about them.

use std::{cmp::Reverse, collections::BTreeMap, mem};

use bstr::ByteSlice;

use super::{
    ShowKind, ShowRequest,
    mentions::{Mention, Relation, is_in_other_datacenter, mentions, upstream_scope},
    report::{CheckRow, Excerpt, NodeFields, SessionRow, ShownThing, TokenRow},
    texts::{decoded, sound_name, text_of},
    views::{Context, Kept},
};
use crate::{
    base::{
        name_match::NameSearch,
        name_pattern::shown_pattern,
        name_table::{Id, NameTable, ScopeId, Scopes},
        names::Scope,
        text::Text,
    },
    memory::load::Load,
    product::{
        any::AnyProduct,
        consul::{
            entry::Entry,
            state::{
                Analysis, Parts, Seen, State,
                catalog::{Catalog, Instance},
            },
            views::{
                register::{CheckView, Register, ServiceView},
                row::{Row, SessionView},
            },
        },
    },
    schema::secrets::{Secrets, masked_deleted_key, masked_flagged_key, masked_session},
};

#[derive(Default)]
pub(crate) struct InstanceFacts {
    pub address: Text,
    pub has_checks: bool,
    pub has_warning: bool,
}

/// What the records say about one service or node.
#[derive(Default)]
pub(crate) struct Gathered {
    pub load: Load,
    /// Whether more than sidecars go by its name.
    is_more_than_proxy: bool,
    pub node: NodeFields,
    pub instances: BTreeMap<Id<Instance>, InstanceFacts>,
    pub node_checks: Vec<CheckRow>,
    /// The upstreams and the callers both count proxies.
    pub upstreams: BTreeMap<Text, u64>,
    pub callers: BTreeMap<Text, u64>,
    pub tokens: Excerpt<TokenRow>,
    pub sessions: Excerpt<SessionRow>,
}

fn address(register: &Register<'_>, service: &ServiceView<'_>) -> Text {
    let host = sound_name(if service.address.is_empty() { register.node.address } else { service.address });
    match service.port {
        0 => host.into(),
        port if host.contains(&b':') => Text([b"[", host, format!("]:{port}").as_bytes()].concat()),
        port => Text([host, format!(":{port}").as_bytes()].concat()),
    }
}

fn check_row(check: &CheckView<'_>) -> CheckRow {
    let status = if check.is_critical() { &b"critical"[..] } else { sound_name(check.status) };
    CheckRow { id: sound_name(check.id).into(), status: status.into() }
}

fn node_fields(entry: &Entry<'_>, secrets: Secrets) -> NodeFields {
    let fields = decoded(AnyProduct::Consul, entry.record, secrets);
    let meta = fields["NodeMeta"].as_object().into_iter().flatten();
    NodeFields {
        id: text_of(&fields["ID"]),
        address: text_of(&fields["Address"]),
        meta: meta.map(|(key, value)| (key.clone(), text_of(value))).collect(),
    }
}

fn session_row(session: &SessionView<'_>, secrets: Secrets) -> SessionRow {
    let id = match secrets {
        Secrets::Masked => Text(masked_session(session.id).into()),
        Secrets::Shown => session.id.into(),
    };
    SessionRow { id, name: sound_name(session.name).into() }
}

impl Gathered {
    fn add(&mut self, relation: Relation, seen: &Seen<'_, '_>, catalog: &Catalog, request: &ShowRequest) {
        self.is_more_than_proxy |= relation != Relation::PartOfProxy;
        match (relation, seen.entry.row) {
            (Relation::Caller, Row::Register(register @ Register { service: Some(proxy), .. })) => {
                *self.callers.entry(register.scope(proxy.namespace).label(proxy.owner())).or_default() += 1;
            }
            (_, Row::Register(register)) => {
                self.load += seen.load;
                match seen.member.and_then(|member| catalog.place_of(member).1) {
                    Some(instance) => self.add_part_of_instance(instance, register),
                    None if register.checks.is_empty() => {
                        self.node = node_fields(seen.entry, request.secrets)
                    }
                    None => self.node_checks.extend(register.checks.iter().map(check_row)),
                }
            }
            (_, Row::Session(session)) => {
                self.load += seen.load;
                self.sessions.add(request.most_rows, || session_row(session, request.secrets));
            }
            (_, Row::Token(token)) => self.tokens.add(request.most_rows, || TokenRow::of(token)),
            _ => {}
        }
    }

    fn add_part_of_instance(&mut self, instance: Id<Instance>, register: &Register<'_>) {
        let facts = self.instances.entry(instance).or_default();
        for check in register.checks {
            facts.has_checks = true;
            facts.has_warning |= check.status != b"passing";
        }
        let Some(service) = register.service else { return };
        facts.address = address(register, service);
        for upstream in service.upstreams {
            let mut name = upstream_scope(register, service, upstream).label(sound_name(upstream.name)).0;
            if upstream.is_query {
                name = [b"query ", name.as_slice()].concat();
            }
            if is_in_other_datacenter(register, upstream) {
                name = [name.as_slice(), b" in ", sound_name(upstream.datacenter)].concat();
            }
            *self.upstreams.entry(Text(name)).or_default() += 1;
        }
    }
}

pub(crate) struct Gatherer {
    request: ShowRequest,
    search: NameSearch,
    scopes: Scopes,
    /// The services or nodes that match.
    owners: NameTable<ScopeId, Gathered>,
    /// The keys, tokens or sessions that match.
    records: Excerpt<Kept>,
}

impl Analysis for Gatherer {
    fn parts(&self) -> Parts {
        Parts::default()
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        if matches!(self.request.kind, ShowKind::Service | ShowKind::Node) {
            mentions(seen, &state.catalog, |Mention { kind, scope, name, relation }| {
                if kind == self.request.kind
                    && let Some(id) = self.owner(scope, name)
                {
                    self.owners[id].add(relation, seen, &state.catalog, &self.request);
                }
            });
        } else if self.is_wanted(seen.entry) {
            self.records.add(self.request.most_matches, || Kept::of(seen, self.request.secrets));
        }
    }
}

impl Gatherer {
    pub fn new(request: ShowRequest) -> Self {
        Self {
            search: NameSearch::new(request.pattern()),
            request,
            scopes: Scopes::default(),
            owners: NameTable::default(),
            records: Excerpt::default(),
        }
    }

    /// A name with its scope, as it is shown, picks one of several that have the same name.
    fn is_named(&mut self, scope: Scope<'_>, name: &[u8]) -> bool {
        !name.is_empty() && self.search.try_name(name)
            || scope != Scope::default() && self.search.pattern.spells(&scope.label(name).0)
    }

    /// Finds or adds the owner of a name. Returns `None` if the name doesn't match.
    fn owner(&mut self, scope: Scope<'_>, name: &[u8]) -> Option<Id<Gathered>> {
        let name = sound_name(name);
        self.is_named(scope, name).then(|| self.owners.entry(self.scopes.id(scope), name))
    }

    fn is_wanted(&mut self, entry: &Entry<'_>) -> bool {
        match (self.request.kind, entry.row) {
            (ShowKind::Key, Row::Kv(kv) | Row::Tombstone(kv)) => {
                let shown = match entry.row {
                    Row::Kv(_) => masked_flagged_key(kv.key, kv.session, kv.flags),
                    _ => masked_deleted_key(kv.key),
                };
                self.is_named(kv.scope, sound_name(&shown)) || self.search.pattern.spells(kv.key)
            }
            (ShowKind::Token, Row::Token(token)) => {
                self.is_named(token.scope, sound_name(token.accessor))
                    || self.is_named(token.scope, sound_name(token.description))
            }
            (ShowKind::Session, Row::Session(session)) => {
                let pattern = &self.search.pattern;
                pattern.spells(session.id)
                    || pattern.matches(masked_session(session.id).as_bytes())
                    || session.id.split_str("-").next().is_some_and(|start| pattern.spells(start))
                    || pattern.spells(shown_pattern(session.name).as_bytes())
                    || self.is_named(session.scope, sound_name(session.name))
            }
            _ => false,
        }
    }

    /// Adds the services that have no record of their own, and the cost that a service's proxies share.
    fn complete_services(&mut self, context: &Context<'_>) {
        for service in context.directory.named_services().filter(|service| context.is_here(service)) {
            if let Some(id) = self.owner(service.scope(), &service.name.0) {
                self.owners[id].is_more_than_proxy = true;
            }
        }
        for downstream in context.state.footprint.downstreams() {
            let scope = self.scopes.find(downstream.scope);
            if let Some(id) = scope.and_then(|scope| self.owners.find(scope, downstream.name)) {
                self.owners[id].load += &downstream.load;
            }
        }
    }

    /// The largest first. The name of a service's sidecars counts only if no other matches.
    fn owner_things(&mut self, context: &Context<'_>) -> Excerpt<ShownThing> {
        let mut ids: Vec<Id<Gathered>> = self.owners.iter().map(|(id, _)| id).collect();
        if ids.iter().any(|&id| self.owners[id].is_more_than_proxy) {
            ids.retain(|&id| self.owners[id].is_more_than_proxy);
        }
        ids.sort_by_key(|&id| Reverse(self.owners[id].load.bytes));
        let mut things = Excerpt::default();
        for id in ids {
            let gathered = mem::take(&mut self.owners[id]);
            let (scope, name) = (self.scopes.get(self.owners.within(id)), self.owners.name(id));
            things.add(self.request.most_matches, || match self.request.kind {
                ShowKind::Node => context.node(scope, name, gathered),
                _ => context.service(scope, name, gathered),
            });
        }
        things
    }

    fn policy_things(&mut self, context: &Context<'_>) -> Excerpt<ShownThing> {
        let mut things = Excerpt::default();
        for policy in &context.directory.policies {
            if self.is_named(policy.own.scope(), &policy.own.name.0)
                || self.search.pattern.spells(&policy.id.0)
            {
                things.add(self.request.most_matches, || context.policy(policy));
            }
        }
        things
    }

    /// The things that match or, if there are none, the names that come near.
    pub fn finish(mut self, context: &Context<'_>) -> (Excerpt<ShownThing>, Vec<Text>) {
        let things = match self.request.kind {
            ShowKind::Service => {
                self.complete_services(context);
                self.owner_things(context)
            }
            ShowKind::Node => self.owner_things(context),
            ShowKind::Policy => self.policy_things(context),
            ShowKind::Key | ShowKind::Token | ShowKind::Session => {
                let Excerpt { count, items } = mem::take(&mut self.records);
                Excerpt { count, items: items.into_iter().filter_map(|kept| context.record(&kept)).collect() }
            }
        };
        let near = if things.count == 0 { self.search.near_names() } else { Vec::new() };
        (things, near)
    }
}
