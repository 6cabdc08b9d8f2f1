//! Charges catalog records to their service and to their node.

use super::ranking::{HealthCounts, OwnerRow, Ranking};
use crate::{
    analysis::memory::model::Model,
    consul::{
        name_table::{Column, Id, ScopeId, Table},
        state::{
            State,
            catalog::{Catalog, Instance, Member, Node, Service},
            load::Load,
        },
        views::register::Register,
    },
    text::Text,
};

#[derive(Default)]
struct Owner {
    load: Load,
    health: HealthCounts,
}

#[derive(Default)]
pub(super) struct CatalogTally {
    /// By name, since a check can name a service that has no instance. A sidecar is no owner.
    services: Table<ScopeId, Owner>,
    places: Column<Service, Option<Id<Owner>>>,
    nodes: Column<Node, Owner>,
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

fn rank<'a>(
    owners: impl Iterator<Item = (Text, &'a Owner)>,
    total: &Load,
    most: usize,
    model: &Model,
) -> Ranking {
    let rows = owners.map(|(name, owner)| OwnerRow {
        health: Some(owner.health),
        ..OwnerRow::new(name, &owner.load, Some(model))
    });
    Ranking::new(rows, total, 0, most, Some(model))
}

impl CatalogTally {
    fn owner(&mut self, service: Id<Service>, catalog: &Catalog) -> &mut Owner {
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
            |id: Id<Owner>| catalog.scopes.get(self.services.within(id)).label(self.services.name(id));
        let services = self.services.iter().map(|(id, owner)| (label(id), owner));
        let of_services = self.services.iter().map(|(_, owner)| &owner.load).sum();
        let present = || self.nodes.iter().filter(|(id, _)| catalog.nodes[*id].present);
        let nodes = present().map(|(id, owner)| (catalog.node_label(id), owner));
        let of_nodes = present().map(|(_, owner)| &owner.load).sum();
        (rank(services, &of_services, most, model), rank(nodes, &of_nodes, most, model))
    }
}
