//! Charges catalog records to their service and to their node.

use foldhash::{HashMap, quality::FixedState};

use super::ranking::{Health, OwnerRow, Ranking};
use crate::{
    analysis::memory::model::Model,
    consul::{
        name_table::{Id, ScopeId, Scopes, Table, hash_name},
        state::{footprint::Footprint, load::Load},
        views::register::Register,
    },
};

#[derive(Default)]
struct Owner {
    load: Load,
    health: Health,
    /// For a node: one of its own checks is critical, and with it all its instances.
    is_critical: bool,
}

struct Instance {
    service: Id<Owner>,
    node: Id<Owner>,
    is_sidecar: bool,
    is_critical: bool,
}

#[derive(Default)]
pub(super) struct CatalogTally {
    scopes: Scopes,
    services: Table<ScopeId, Owner>,
    nodes: Table<ScopeId, Owner>,
    /// By a hash of the node and the ID. The IDs themselves would be most of this analysis's memory.
    instances: HashMap<u64, Instance>,
}

impl CatalogTally {
    pub fn add(&mut self, register: &Register<'_>, load: &Load) {
        let node = self.nodes.entry(self.scopes.id(register.node.scope), register.node.name);
        self.nodes[node].load += load;
        let instance_key = |scope: ScopeId, id: &[u8]| hash_name(&FixedState::default(), (node, scope), id);
        let mut owner = register.service.map(|service| {
            let scope = self.scopes.id(register.scope(service.namespace));
            let owner = self.services.entry(scope, service.owner());
            let instance =
                Instance { service: owner, node, is_sidecar: service.is_sidecar(), is_critical: false };
            self.instances.insert(instance_key(scope, service.id), instance);
            owner
        });
        for check in register.checks {
            if check.service_id.is_empty() {
                self.nodes[node].is_critical |= check.is_critical();
                continue;
            }
            let scope = self.scopes.id(register.scope(check.namespace));
            owner = Some(match self.instances.get_mut(&instance_key(scope, check.service_id)) {
                Some(instance) => {
                    instance.is_critical |= check.is_critical();
                    instance.service
                }
                None => self.services.entry(scope, check.service_name),
            });
        }
        if let Some(owner) = owner {
            self.services[owner].load += load;
        }
    }

    /// The services and the nodes. Only the services are charged with their upstream pairs.
    pub fn finish(mut self, footprint: &Footprint, most: usize, model: &Model) -> (Ranking, Ranking) {
        for instance in self.instances.into_values() {
            let is_critical = instance.is_critical || self.nodes[instance.node].is_critical;
            for health in [&mut self.services[instance.service].health, &mut self.nodes[instance.node].health]
            {
                *match (instance.is_sidecar, is_critical) {
                    (true, _) => &mut health.sidecars,
                    (false, true) => &mut health.critical,
                    (false, false) => &mut health.healthy,
                } += 1;
            }
        }
        for downstream in footprint.downstreams() {
            let owner = self.services.entry(self.scopes.id(downstream.scope), downstream.name);
            self.services[owner].load += &downstream.load;
        }
        let rows = |table: Table<ScopeId, Owner>| {
            let label = |id: Id<Owner>| self.scopes.get(table.within(id)).label(table.name(id));
            let rows = table.iter().map(|(id, owner)| OwnerRow {
                health: Some(owner.health),
                ..OwnerRow::new(label(id), &owner.load, Some(model))
            });
            Ranking::new(rows, &table.iter().map(|(_, owner)| &owner.load).sum(), 0, most, Some(model))
        };
        (rows(self.services), rows(self.nodes))
    }
}
