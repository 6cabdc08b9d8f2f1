//! Charges catalog records to their service and to their node, and sessions to their node.

use super::identities::{Holder, Identities};
use crate::{
    base::{
        name_table::{Column, Id, NameTable, ScopeId},
        text::Text,
    },
    memory::{load::Load, model::Model},
    product::{
        consul::{
            state::{
                State,
                catalog::{Catalog, Instance, Member, Node, Service},
                health::Agent,
            },
            views::register::Register,
        },
        contents::ranking::{HealthCounts, OwnerRow, Ranking},
    },
};

#[derive(Default)]
struct Holdings {
    load: Load,
    health: HealthCounts,
    /// The number of sessions. Only a node has any.
    sessions: u64,
}

#[derive(Default)]
pub(crate) struct CatalogTally {
    /// What each service holds, by name, since a check can name a service that has no instance. A sidecar is
    /// no owner.
    services: NameTable<ScopeId, Holdings>,
    places: Column<Service, Option<Id<Holdings>>>,
    nodes: Column<Node, Holdings>,
}

impl HealthCounts {
    fn add(&mut self, id: Id<Instance>, catalog: &Catalog) {
        if catalog.instances[id].is_sidecar {
            self.sidecars += 1;
        } else if catalog.health(id).is_critical() {
            self.critical += 1;
        } else {
            self.healthy += 1;
        }
    }
}

impl Holdings {
    fn row(&self, name: Text, model: &Model) -> OwnerRow {
        OwnerRow { health: Some(self.health), ..OwnerRow::new(name, &self.load, Some(model)) }
    }
}

/// Each identity's tokens, beside the instances of its service. A node is its own one instance.
pub(crate) fn rank_identities(
    identities: &Identities<Load>,
    catalog: &Catalog,
    most: usize,
    model: &Model,
) -> Ranking {
    let mut services = catalog.services.column(HealthCounts::default());
    for (id, instance, service) in catalog.present_instances() {
        services[instance.connects.unwrap_or(service)].add(id, catalog);
    }
    let rows = identities.0.iter().map(|(id, load)| {
        let health = match identities.holder(id, catalog) {
            Holder::Service(service) => services[service],
            Holder::Node(node) if catalog.agent(node) == Agent::Failed => {
                HealthCounts { critical: 1, ..HealthCounts::default() }
            }
            Holder::Node(_) => HealthCounts { healthy: 1, ..HealthCounts::default() },
            Holder::Nothing => HealthCounts::default(),
        };
        OwnerRow {
            health: Some(health),
            tokens: Some(load.records),
            ..OwnerRow::new(identities.label(id, catalog), load, Some(model))
        }
    });
    Ranking::new(rows, &identities.0.iter().map(|(_, load)| load).sum(), 0, most, Some(model))
}

impl CatalogTally {
    pub fn add_session(&mut self, node: Id<Node>, load: &Load) {
        let owner = self.nodes.reach(node);
        owner.load += load;
        owner.sessions += 1;
    }

    fn owner(&mut self, service: Id<Service>, catalog: &Catalog) -> &mut Holdings {
        let add = || self.services.entry(catalog.services.within(service), catalog.services.name(service));
        let place = *self.places.reach(service).get_or_insert_with(add);
        &mut self.services[place]
    }

    pub fn add(&mut self, register: &Register<'_>, member: Member, load: &Load, catalog: &Catalog) {
        let (node, instance) = catalog.place_of(member);
        self.nodes.reach(node).load += load;
        let Some(id) = instance else { return };
        let instance = &catalog.instances[id];
        if let Some(service) = instance.connects.or(instance.service) {
            self.owner(service, catalog).load += load;
        } else if let Some(check) = register.checks.first() {
            let place = self.services.entry(catalog.instances.within(id).1, check.service_name);
            self.services[place].load += load;
        }
    }

    /// The services and the nodes. Only the services are charged with their upstream pairs.
    pub fn finish(mut self, state: &State, most: usize, model: &Model) -> (Ranking, Ranking) {
        let catalog = &state.catalog;
        for (id, instance, service) in catalog.present_instances() {
            self.owner(instance.connects.unwrap_or(service), catalog).health.add(id, catalog);
            self.nodes.reach(catalog.node_of(id)).health.add(id, catalog);
        }
        for downstream in state.footprint.downstreams() {
            if let Some(service) = catalog.service(downstream.scope, downstream.name) {
                self.owner(service, catalog).load += &downstream.load;
            }
        }
        let label =
            |id: Id<Holdings>| catalog.scopes.get(self.services.within(id)).label(self.services.name(id));
        let services = self.services.iter().map(|(id, owner)| owner.row(label(id), model));
        let of_services = self.services.iter().map(|(_, owner)| &owner.load).sum();
        let present = || self.nodes.iter().filter(|(id, _)| catalog.nodes[*id].present);
        let nodes = present().map(|(id, owner)| OwnerRow {
            sessions: Some(owner.sessions),
            ..owner.row(catalog.node_label(id), model)
        });
        let of_nodes = present().map(|(_, owner)| &owner.load).sum();
        (
            Ranking::new(services, &of_services, 0, most, Some(model)),
            Ranking::new(nodes, &of_nodes, 0, most, Some(model)),
        )
    }
}
