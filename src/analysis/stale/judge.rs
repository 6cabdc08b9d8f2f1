//! The rules by which facts become rulings.

use jiff::Timestamp;

use super::{
    cutoff::{Age, Cutoff},
    evidence::{Evidence, Ruling},
    facts::Facts,
    history::History,
};
use crate::{
    analysis::clock::Clock,
    consul::{
        name_table::{Column, Id},
        state::catalog::{Catalog, Instance, Node},
    },
    inventory::Sighting,
};

pub(super) struct Judge<'a> {
    pub catalog: &'a Catalog,
    pub facts: &'a Facts<'a>,
    pub history: &'a History,
    pub clock: &'a Clock,
    pub cutoff: Option<Cutoff>,
}

impl Judge<'_> {
    /// `evidence`, if it is old enough.
    fn aged(&self, evidence: Evidence, index: u64, finished: Option<Timestamp>) -> Ruling {
        let since = finished.or_else(|| self.clock.time_of(index).filter(|_| index > 0));
        let ruling = Ruling { evidence, estimate: false, since };
        match self.cutoff.map_or(Age::Old, |cutoff| cutoff.age_of(index, finished)) {
            Age::Old => ruling,
            Age::EstimatedOld => Ruling { evidence, estimate: true, since: self.clock.estimate_time(index) },
            Age::Undated => ruling.but(Evidence::Undated),
            Age::Recent => ruling.but(Evidence::Recent),
        }
    }

    fn by_health(&self, evidence: Evidence, index: u64) -> Ruling {
        let ruling = self.aged(evidence, index, None);
        if self.facts.criteria.trusts_health() { ruling } else { ruling.but(Evidence::NoCutoff) }
    }

    /// `None` if no inventory covers it.
    fn by_inventory(&self, sighting: Sighting, last_change: u64) -> Option<Ruling> {
        Some(match sighting {
            Sighting::NotCovered => return None,
            Sighting::Alive => Evidence::Listed.into(),
            Sighting::NotListed => self.aged(Evidence::NotListed, last_change, None),
            Sighting::Replaced => self.aged(Evidence::Replaced, last_change, None),
            Sighting::Finished(time) => self.aged(Evidence::Finished, last_change, time),
        })
    }

    /// `earlier` is how many older snapshots in a row saw it dead.
    fn observed(&self, ruling: Ruling, earlier: u32) -> Ruling {
        let is_enough = earlier + 1 >= self.facts.criteria.min_observations;
        if ruling.is_dead() && !is_enough { ruling.but(Evidence::TooFewObservations) } else { ruling }
    }

    fn node_ruling(&self, id: Id<Node>) -> Ruling {
        let (node, facts) = (&self.catalog.nodes[id], self.facts.nodes[id]);
        let serf = node.serf.map(|serf| &self.catalog.checks[serf]).filter(|serf| serf.is_critical);
        let ruling = match (self.by_inventory(facts.sighting, facts.last_change), serf) {
            (Some(ruling), _) if ruling.is_dead() => ruling.but(Evidence::NotMember),
            (Some(ruling), _) => ruling,
            (None, Some(serf)) => self.by_health(Evidence::FailedNode, serf.modify_index),
            (None, None) => Evidence::NotCritical.into(),
        };
        match () {
            () if ruling.evidence >= Evidence::Listed => ruling,
            () if self.catalog.is_imported(id) => ruling.but(Evidence::Imported),
            () if node.is_server => ruling.but(Evidence::RaftServer),
            () if node.in_maintenance => ruling.but(Evidence::Maintenance),
            () => self.observed(ruling, self.history.nodes[id].dead),
        }
    }

    /// What each instance's own inventory, or else its own checks, say.
    fn own_rulings(&self) -> Column<Instance, Ruling> {
        let catalog = self.catalog;
        let mut rulings = catalog.instances.column(Ruling::from(Evidence::NotCritical));
        for (_, check) in catalog.checks.iter().filter(|(_, check)| check.is_critical) {
            if let Some(id) = check.instance {
                rulings[id] = rulings[id].min(self.by_health(Evidence::CriticalCheck, check.modify_index));
            }
        }
        for (id, ..) in catalog.present_instances() {
            let facts = self.facts.instances[id];
            if self.is_orphan(id) {
                // A proxy that was registered by hand needs no instance of its service, and may be in use.
                let orphaned = self.aged(Evidence::ServiceGone, facts.last_change, None);
                rulings[id] = rulings[id].min(match self.cutoff {
                    Some(_) => orphaned,
                    None => orphaned.but(Evidence::NoCutoff),
                });
            }
            let ruling = self.by_inventory(facts.sighting, facts.last_change).unwrap_or(rulings[id]);
            rulings[id] = self.observed(ruling, self.history.instances[id].dead);
        }
        rulings
    }

    /// A sidecar that is named after an instance which its node lacks.
    fn is_orphan(&self, id: Id<Instance>) -> bool {
        let instances = &self.catalog.instances;
        instances[id].serves.is_some_and(|served| {
            instances[served].service.is_none() && instances.name(id).starts_with(instances.name(served))
        })
    }

    pub fn catalog_rulings(&self) -> (Column<Node, Ruling>, Column<Instance, Ruling>) {
        let catalog = self.catalog;
        let mut nodes = catalog.nodes.column(Ruling::from(Evidence::NotCritical));
        catalog.nodes.iter().for_each(|(id, _)| nodes[id] = self.node_ruling(id));

        // An instance and its sidecar are one thing: what spares one spares the other.
        let mut instances = self.own_rulings();
        let mut in_maintenance = catalog.instances.column(false);
        for (id, instance, _) in catalog.present_instances() {
            let pair = [Some(id), instance.serves].into_iter().flatten();
            if catalog.nodes[catalog.node_of(id)].in_maintenance
                || pair.clone().any(|id| catalog.instances[id].in_maintenance)
            {
                pair.clone().for_each(|id| in_maintenance[id] = true);
            }
            if pair.clone().any(|id| instances[id].evidence == Evidence::Listed) {
                pair.for_each(|id| instances[id] = Evidence::Listed.into());
            }
        }
        for (id, instance, _) in catalog.present_instances() {
            let (node, own) = (catalog.node_of(id), instances[id]);
            let ruling = if nodes[node].evidence == Evidence::Listed { own } else { own.min(nodes[node]) };
            instances[id] = match ruling.evidence {
                _ if own.evidence == Evidence::Listed => own,
                Evidence::NotCritical => ruling,
                _ if catalog.is_imported(node) => ruling.but(Evidence::Imported),
                _ if instance.is_server => ruling.but(Evidence::RaftServer),
                _ if in_maintenance[id] => ruling.but(Evidence::Maintenance),
                _ if nodes[node].is_dead() && !own.evidence.is_from_inventory() => nodes[node],
                _ => ruling,
            };
        }
        for (id, instance, _) in catalog.present_instances() {
            let Some(served) = instance.serves.filter(|&served| catalog.instances[served].service.is_some())
            else {
                continue;
            };
            match (instances[served].is_dead(), instances[id].is_dead()) {
                (true, false) => instances[id] = instances[served].but(Evidence::DeadService),
                (false, true)
                    if instances[id].evidence.is_from_inventory()
                        && instances[served].evidence.is_spared() =>
                {
                    instances[id] = instances[served]
                }
                _ => {}
            }
        }
        // A node can't go while something on it stays.
        for (id, ..) in catalog.present_instances().filter(|(id, ..)| !instances[*id].is_dead()) {
            let node = catalog.node_of(id);
            if nodes[node].is_dead() {
                nodes[node] = instances[id];
            }
        }
        (nodes, instances)
    }

    /// Finds the nodes with no agent that lose their last instance. One goes if nothing else uses it,
    /// and either its mark or an inventory shows that it was only a place for a scheduler's workloads.
    pub fn empty_nodes(
        &self,
        nodes: &mut Column<Node, Ruling>,
        instances: &Column<Instance, Ruling>,
    ) -> Vec<Id<Node>> {
        let catalog = self.catalog;
        let mut weakest: Column<Node, Option<Ruling>> = catalog.nodes.column(None);
        let mut is_scheduled = catalog.nodes.column(false);
        for (id, ..) in catalog.present_instances() {
            let node = catalog.node_of(id);
            weakest[node] = weakest[node].max(Some(instances[id]));
            is_scheduled[node] |= instances[id].evidence.is_from_inventory();
        }
        let mut emptied = Vec::new();
        for (id, node) in catalog.nodes.iter().filter(|(_, node)| node.serf.is_none() && !node.is_server) {
            let Some(ruling) = weakest[id].filter(|ruling| ruling.is_dead()) else { continue };
            emptied.push(id);
            if (node.is_synthetic || is_scheduled[id]) && !self.facts.nodes[id].is_used {
                nodes[id] = ruling.but(Evidence::EmptyNode);
            }
        }
        emptied
    }

    /// Tokens have no health, so only a finish time lets an older snapshot count as seeing one dead.
    pub fn token_rulings(&self) -> Vec<Ruling> {
        let rulings = self.facts.tokens.iter().map(|token| {
            let ruling =
                self.by_inventory(token.sighting, token.last_change).unwrap_or(Evidence::Listed.into());
            self.observed(ruling, self.history.taken_after(token.sighting))
        });
        rulings.collect()
    }
}
