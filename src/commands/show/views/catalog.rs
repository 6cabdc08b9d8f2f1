//! Services and nodes.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use foldhash::HashMap;

use super::Context;
use crate::{
    base::{name_table::Id, names::Scope, text::Text},
    commands::show::{
        ShowKind,
        config_entries::{Intention, NamingField, PARENTS, ServiceMention},
        gatherer::{Gathered, InstanceFacts},
        report::{
            Declared, EntryRow, Excerpt, InstanceCounts, InstanceHealth, InstanceList, IntentionRow,
            NodePage, NodeStatus, ServicePage, ShownInstance, ShownThing, ThingView,
        },
        texts::sound_name,
    },
    product::consul::state::{
        catalog::Instance,
        health::{Agent, Health},
    },
};

/// The config entries that name a service.
#[derive(Default)]
struct NamingEntries {
    /// The gateways and routes that lead to it.
    gateways: Excerpt<EntryRow>,
    /// The routes that are attached to it.
    routes: Excerpt<EntryRow>,
    others: Excerpt<EntryRow>,
}

impl Context<'_> {
    fn health(&self, id: Id<Instance>, facts: &InstanceFacts) -> InstanceHealth {
        match self.state.catalog.health(id) {
            Health::OwnCheckCritical => InstanceHealth::Critical,
            Health::NodeFailed => InstanceHealth::NodeFailed,
            Health::NodeCheckCritical => InstanceHealth::NodeCritical,
            Health::Passing if facts.has_warning => InstanceHealth::Warning,
            Health::Passing if facts.has_checks => InstanceHealth::Passing,
            Health::Passing => InstanceHealth::NoChecks,
        }
    }

    fn instance_counts(&self, present: &[Id<Instance>]) -> InstanceCounts {
        let catalog = &self.state.catalog;
        let nodes: BTreeSet<_> = present.iter().map(|&id| catalog.node_of(id)).collect();
        let mut counts = InstanceCounts { nodes: nodes.len() as u64, ..InstanceCounts::default() };
        for &id in present {
            let critical = u64::from(catalog.health(id).is_critical());
            if catalog.instances[id].is_sidecar {
                counts.sidecars += 1;
                counts.critical_sidecars += critical;
            } else {
                counts.instances += 1;
                counts.critical += critical;
            }
        }
        counts
    }

    fn instances(&self, gathered: &BTreeMap<Id<Instance>, InstanceFacts>) -> InstanceList {
        let catalog = &self.state.catalog;
        let present: Vec<_> = gathered.keys().copied().filter(|&id| catalog.is_present(id)).collect();
        let (mut rows, mut sidecars) = (Vec::new(), HashMap::default());
        for &id in &present {
            let health = self.health(id, &gathered[&id]);
            match catalog.served_by(id).filter(|served| present.binary_search(served).is_ok()) {
                Some(served) => _ = sidecars.insert(served, health),
                None => rows.push((health, id)),
            }
        }
        rows.sort();
        let mut instances = Excerpt::default();
        for (health, id) in rows {
            instances.add(self.most_rows, || ShownInstance {
                id: sound_name(catalog.instances.name(id)).into(),
                service: sound_name(catalog.spelling(id)).into(),
                kind: sound_name(catalog.kind_of(id)).into(),
                node: catalog.node_label(catalog.node_of(id)),
                address: gathered[&id].address.clone(),
                health,
                sidecar: sidecars.get(&id).copied(),
            });
        }
        InstanceList { counts: self.instance_counts(&present), instances }
    }

    fn declared(&self, proxies_by_name: BTreeMap<Text, u64>) -> Excerpt<Declared> {
        let mut rows: Vec<Declared> =
            proxies_by_name.into_iter().map(|(name, proxies)| Declared { name, proxies }).collect();
        rows.sort_by_key(|row| Reverse(row.proxies));
        self.listed(rows)
    }

    fn intentions_where(&self, test: impl Fn(&Intention) -> bool) -> Excerpt<IntentionRow> {
        let mut found: Vec<&Intention> = self.directory.intentions.iter().filter(|each| test(each)).collect();
        found.sort_by_key(|intention| Reverse(intention.precedence));
        self.listed(found.into_iter().map(|intention| IntentionRow {
            source: intention.source.label(),
            destination: intention.destination.label(),
            action: intention.action.clone(),
            http_rules: intention.http_rules,
            jwt_providers: intention.jwt_providers.clone(),
            precedence: intention.precedence,
        }))
    }

    /// Whether the wildcard in a gateway of this kind reaches a service with these instances. It never
    /// reaches Consul's servers or another gateway.
    fn is_behind_wildcard(&self, kind: &str, gathered: &Gathered) -> bool {
        let catalog = &self.state.catalog;
        let (mut is_ordinary, mut is_in_mesh, mut is_outside_mesh) = (false, false, false);
        for &id in gathered.instances.keys().filter(|&&id| catalog.is_present(id)) {
            let instance = &catalog.instances[id];
            is_ordinary |= catalog.kind_of(id) == b"typical" && !instance.is_server;
            is_in_mesh |= instance.connects.is_some();
            is_outside_mesh |= instance.connects.is_none();
        }
        is_ordinary && if kind == "ingress-gateway" { is_in_mesh } else { is_outside_mesh }
    }

    fn other_ends(&self, field: &NamingField) -> Vec<Text> {
        let is_other_end = |other: &&NamingField| {
            field.is_of_route()
                && (other.kind, &other.entry) == (field.kind, &field.entry)
                && other.field != field.field
        };
        let services =
            self.directory.naming_fields.iter().filter(is_other_end).flat_map(|other| &other.services);
        Vec::from_iter(services.map(ServiceMention::label).collect::<BTreeSet<_>>())
    }

    fn entries(&self, is_it: impl Fn(&ServiceMention) -> bool, gathered: &Gathered) -> NamingEntries {
        let is_destination = self.directory.destinations.iter().any(&is_it);
        let mut entries = NamingEntries::default();
        let mut last_listed = None;
        for field in &self.directory.naming_fields {
            let naming = field.services.iter().filter(|service| is_it(service));
            let Some(by_wildcard) = naming.map(ServiceMention::is_wildcard).min() else { continue };
            let is_passed_over = by_wildcard
                && field.is_gateway_link()
                && !is_destination
                && !self.is_behind_wildcard(field.kind, gathered);
            if is_passed_over
                || last_listed.replace((field.kind, &field.entry)) == Some((field.kind, &field.entry))
            {
                continue;
            }
            let list = match field.field {
                PARENTS => &mut entries.routes,
                _ if field.is_gateway_link() => &mut entries.gateways,
                _ => &mut entries.others,
            };
            list.add(self.most_rows, || EntryRow {
                kind: field.kind.into(),
                name: field.entry.clone(),
                field: field.field,
                by_wildcard,
                other_ends: self.other_ends(field),
            });
        }
        entries
    }

    pub(crate) fn service(&self, scope: Scope<'_>, name: &[u8], gathered: Gathered) -> ShownThing {
        let is_it = |reference: &ServiceMention| reference.covers(scope, name) && self.is_here(reference);
        let NamingEntries { gateways, routes, others: config_entries } = self.entries(is_it, &gathered);
        let addresses = self.directory.virtual_ips.iter().find(|(service, _)| is_it(service));
        let queries = self.directory.queries.iter().filter(|query| is_it(&query.service));
        let view = ServicePage {
            catalog: self.instances(&gathered.instances),
            virtual_ips: addresses.map(|(_, addresses)| addresses.clone()).unwrap_or_default(),
            upstreams: self.declared(gathered.upstreams),
            callers: self.declared(gathered.callers),
            intentions_in: self.intentions_where(|intention| is_it(&intention.destination)),
            intentions_out: self.intentions_where(|intention| is_it(&intention.source)),
            gateways,
            routes,
            config_entries,
            queries: self.listed(queries.map(|query| query.name.clone())),
            access: self.access(ShowKind::Service, scope, name, gathered.tokens),
        };
        ShownThing {
            name: scope.label(name),
            cost: self.cost(&gathered.load),
            view: ThingView::Service(view.into()),
        }
    }

    pub(super) fn node_status(&self, scope: Scope<'_>, name: &[u8]) -> NodeStatus {
        let catalog = &self.state.catalog;
        match catalog.present_node(scope, name).map(|node| catalog.agent(node)) {
            None => NodeStatus::NotInCatalog,
            Some(Agent::Absent) => NodeStatus::NoAgent,
            Some(Agent::Alive) => NodeStatus::AgentAlive,
            Some(Agent::Failed) => NodeStatus::AgentFailed,
        }
    }

    pub(crate) fn node(&self, scope: Scope<'_>, name: &[u8], gathered: Gathered) -> ShownThing {
        let catalog = &self.state.catalog;
        let node = catalog.present_node(scope, name).map(|id| &catalog.nodes[id]);
        let mut checks = gathered.node_checks;
        checks.sort_by_key(|check| (check.status.0 == b"passing", check.status.0 != b"critical"));
        let view = NodePage {
            status: self.node_status(scope, name),
            is_server: node.is_some_and(|node| node.is_server),
            in_maintenance: node.is_some_and(|node| node.in_maintenance),
            own: gathered.node,
            catalog: self.instances(&gathered.instances),
            checks: self.listed(checks),
            sessions: gathered.sessions,
            access: self.access(ShowKind::Node, scope, name, gathered.tokens),
        };
        ShownThing {
            name: scope.label(name),
            cost: self.cost(&gathered.load),
            view: ThingView::Node(view.into()),
        }
    }
}
