//! The rules by which facts become rulings.

use foldhash::HashMap;
use jiff::Timestamp;

use super::{facts::Facts, history::History};
use crate::{
    base::name_table::{Column, Id},
    evidence::{
        clock::Clock,
        cutoff::{Age, Cutoff},
        inventory::Sighting,
        verdict::{Evidence, Ruling},
    },
    product::{
        consul::state::{
            catalog::{Catalog, Instance, Node},
            health::Health,
        },
        staleness::Doubt,
    },
};

pub(super) struct Judge<'a> {
    pub catalog: &'a Catalog,
    pub facts: &'a Facts<'a>,
    pub history: &'a History,
    pub clock: &'a Clock,
    pub cutoff: Option<Cutoff>,
}

/// What an inventory can't speak for may still be dead by its checks.
fn with_doubt(ruling: Ruling, doubt: Option<Doubt>) -> Ruling {
    match doubt.filter(|_| !ruling.is_dead()) {
        Some(Doubt::Unlisted) => Evidence::Unlisted.into(),
        Some(_) => Evidence::MaybeOtherCluster.into(),
        None => ruling,
    }
}

impl Judge<'_> {
    /// `evidence`, if it is old enough.
    fn aged(&self, evidence: Evidence, index: u64, finished: Option<Timestamp>) -> Ruling {
        let since = finished.or_else(|| self.clock.time_of(index).filter(|_| index > 0));
        let ruling = Ruling { evidence, estimate: false, since };
        match self.cutoff.map_or(Age::Old, |cutoff| cutoff.age_of(index, finished)) {
            Age::Old => ruling,
            Age::EstimatedOld => Ruling { evidence, estimate: true, since: self.clock.estimate_time(index) },
            Age::Undated => ruling.with_evidence(Evidence::Undated),
            Age::Recent => ruling.with_evidence(Evidence::Recent),
        }
    }

    fn by_health(&self, evidence: Evidence, index: u64) -> Ruling {
        let ruling = self.aged(evidence, index, None);
        if self.facts.request.trusts_health() { ruling } else { ruling.with_evidence(Evidence::NoCutoff) }
    }

    /// The inventories' ruling on a thing, or `None` if no inventory covers it.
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
        let is_enough = earlier + 1 >= self.facts.request.min_observations;
        if ruling.is_dead() && !is_enough {
            ruling.with_evidence(Evidence::TooFewObservations)
        } else {
            ruling
        }
    }

    fn node_ruling(&self, id: Id<Node>) -> Ruling {
        let (node, facts) = (&self.catalog.nodes[id], self.facts.nodes[id]);
        let ruling =
            match (self.by_inventory(facts.sighting, facts.last_change), self.catalog.failed_since(id)) {
                (Some(ruling), _) if ruling.is_dead() => ruling.with_evidence(Evidence::NotMember),
                (Some(ruling), _) => ruling,
                (None, Some(index)) => self.by_health(Evidence::FailedNode, index),
                (None, None) => Evidence::NotCritical.into(),
            };
        let ruling = with_doubt(ruling, facts.doubt);
        if !ruling.evidence.looks_dead() {
            return ruling;
        }
        match self.protection(id, node.is_server, node.in_maintenance) {
            Some(evidence) => ruling.with_evidence(evidence),
            None => self.observed(ruling, self.history.saw_node_dead(id)),
        }
    }

    /// What keeps a node, or an instance on it, however dead it looks.
    fn protection(&self, node: Id<Node>, is_server: bool, in_maintenance: bool) -> Option<Evidence> {
        if self.catalog.is_imported(node) {
            Some(Evidence::Imported)
        } else if is_server {
            Some(Evidence::RaftServer)
        } else if in_maintenance {
            Some(Evidence::Maintenance)
        } else {
            None
        }
    }

    pub fn node_rulings(&self) -> Column<Node, Ruling> {
        let mut rulings = self.catalog.nodes.column(Ruling::from(Evidence::NotCritical));
        for (id, _) in self.catalog.nodes.iter() {
            rulings[id] = self.node_ruling(id);
        }
        rulings
    }

    /// What the checks say of each instance. A failed node is ruled on by itself.
    fn health_rulings(&self) -> Column<Instance, Ruling> {
        let catalog = self.catalog;
        let mut rulings = catalog.instances.column(Ruling::from(Evidence::NotCritical));
        for (_, instance, index) in catalog.critical_checks() {
            if let Some(id) = instance {
                rulings[id] = rulings[id].min(self.by_health(Evidence::CriticalCheck, index));
            }
        }
        for (id, ..) in catalog.present_instances() {
            // A full disk takes every instance on the node out of lookups, and shows of none that it is gone.
            if catalog.health(id) == Health::NodeCheckCritical {
                rulings[id] = Evidence::CriticalNodeCheck.into();
            }
        }
        rulings
    }

    /// What each instance's own inventory, or else its checks, say.
    fn own_rulings(&self) -> Column<Instance, Ruling> {
        let mut rulings = self.health_rulings();
        for (id, ..) in self.catalog.present_instances() {
            let (last_change, standing) = (self.facts.last_changes[id], self.facts.standing(id));
            if self.is_orphan(id) {
                // A proxy that was registered by hand needs no instance of its service, and may be in use.
                let orphaned = self.aged(Evidence::ServiceGone, last_change, None);
                rulings[id] = rulings[id].min(if self.facts.request.age_is_evidence() {
                    orphaned
                } else {
                    orphaned.with_evidence(Evidence::NoCutoff)
                });
            }
            let ruling = self.by_inventory(standing.sighting, last_change).unwrap_or(rulings[id]);
            rulings[id] =
                with_doubt(self.observed(ruling, self.history.saw_instance_dead(id)), standing.doubt);
        }
        rulings
    }

    /// A sidecar that is named after an instance which its node lacks.
    fn is_orphan(&self, id: Id<Instance>) -> bool {
        let instances = &self.catalog.instances;
        self.catalog.served_by(id).is_some_and(|served| {
            self.catalog.is_orphan(id) && instances.name(id).starts_with(instances.name(served))
        })
    }

    /// An instance and its sidecar are one thing, so a listing or a maintenance of one spares both.
    /// Returns which instances are in maintenance.
    fn spare_pairs(&self, rulings: &mut Column<Instance, Ruling>) -> Column<Instance, bool> {
        let catalog = self.catalog;
        let mut in_maintenance = catalog.instances.column(false);
        for (id, ..) in catalog.present_instances() {
            let pair = [id, catalog.served_by(id).unwrap_or(id)];
            let is_held = catalog.nodes[catalog.node_of(id)].in_maintenance
                || pair.iter().any(|&id| catalog.instances[id].in_maintenance);
            let is_listed = pair.iter().any(|&id| rulings[id].evidence == Evidence::Listed);
            for id in pair {
                in_maintenance[id] |= is_held;
                if is_listed {
                    rulings[id] = Evidence::Listed.into();
                }
            }
        }
        in_maintenance
    }

    fn with_node(&self, id: Id<Instance>, own: Ruling, of_node: Ruling, in_maintenance: bool) -> Ruling {
        let ruling = if of_node.evidence == Evidence::Listed { own } else { own.min(of_node) };
        if own.evidence == Evidence::Listed {
            return own;
        }
        if ruling.evidence == Evidence::NotCritical {
            return ruling;
        }
        match self.protection(self.catalog.node_of(id), self.catalog.instances[id].is_server, in_maintenance)
        {
            Some(evidence) => ruling.with_evidence(evidence),
            None if of_node.is_dead() && !own.evidence.is_from_inventory() => of_node,
            None => ruling,
        }
    }

    /// A sidecar goes with a dead instance, and an inventory doesn't take it from one that is spared.
    fn match_sidecars(&self, rulings: &mut Column<Instance, Ruling>) {
        for (id, ..) in self.catalog.present_instances() {
            let Some(served) = self.catalog.served_by(id).filter(|&served| self.catalog.is_present(served))
            else {
                continue;
            };
            let (sidecar, instance) = (rulings[id], rulings[served]);
            if instance.is_dead() && !sidecar.is_dead() {
                rulings[id] = instance.with_evidence(Evidence::DeadService);
            } else if instance.evidence.is_spared() && sidecar.evidence.is_from_inventory() {
                rulings[id] = instance;
            }
        }
    }

    pub fn instance_rulings(&self, nodes: &Column<Node, Ruling>) -> Column<Instance, Ruling> {
        let mut rulings = self.own_rulings();
        let in_maintenance = self.spare_pairs(&mut rulings);
        for (id, ..) in self.catalog.present_instances() {
            rulings[id] =
                self.with_node(id, rulings[id], nodes[self.catalog.node_of(id)], in_maintenance[id]);
        }
        self.match_sidecars(&mut rulings);
        rulings
    }

    /// A node can't go while something on it stays.
    pub fn keep_nodes_in_use(&self, nodes: &mut Column<Node, Ruling>, instances: &Column<Instance, Ruling>) {
        for (id, ..) in self.catalog.present_instances() {
            let node = self.catalog.node_of(id);
            if nodes[node].is_dead() && !instances[id].is_dead() {
                nodes[node] = instances[id];
            }
        }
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
        for (id, node) in
            catalog.nodes.iter().filter(|(id, node)| !catalog.has_serf_health(*id) && !node.is_server)
        {
            let Some(ruling) = weakest[id].filter(|ruling| ruling.is_dead()) else { continue };
            emptied.push(id);
            if (node.is_synthetic || is_scheduled[id]) && !self.facts.nodes[id].is_used {
                nodes[id] = ruling.with_evidence(Evidence::EmptyNode);
            }
        }
        emptied
    }

    /// Finds the nodes that consul-k8s made for its pods, and that have nothing left on them. It makes one
    /// again with the next pod, so that is evidence enough for whoever asks what is dead by age or by pods.
    pub fn idle_virtual_nodes(&self, nodes: &mut Column<Node, Ruling>) -> Vec<Id<Node>> {
        let catalog = self.catalog;
        let mut has_instance = catalog.nodes.column(false);
        for (id, ..) in catalog.present_instances() {
            has_instance[catalog.node_of(id)] = true;
        }
        let is_asked = self.facts.request.trusts_health() || self.facts.inventories.has_pod_list();
        let mut idle = Vec::new();
        for (id, node) in catalog.nodes.iter() {
            let facts = self.facts.nodes[id];
            if !node.is_synthetic || has_instance[id] || facts.is_used || catalog.is_imported(id) {
                continue;
            }
            idle.push(id);
            let ruling = self.observed(self.aged(Evidence::EmptyNode, facts.last_change, None), 0);
            if is_asked && ruling.is_dead() {
                nodes[id] = ruling;
            }
        }
        idle
    }

    fn instances_by_pod(&self) -> HashMap<u64, Vec<Id<Instance>>> {
        let mut by_name = HashMap::<u64, Vec<Id<Instance>>>::default();
        for (id, pod) in self.facts.inquiry.pods.iter() {
            if let Some(pod) = pod {
                by_name.entry(pod.name).or_default().push(id);
            }
        }
        by_name
    }

    /// A token stays as long as an instance of its pod does, since an agent needs it to deregister that.
    /// It has no checks, so the death of that instance is its only second sign.
    pub fn token_rulings(&self, instances: &Column<Instance, Ruling>) -> Vec<Ruling> {
        let inquiry = &self.facts.inquiry;
        let by_pod = self.instances_by_pod();
        // A token's sighting may be that of any list of pods.
        let covers = inquiry.inventories.of_pods().map(|list| list.covers).min().unwrap_or_default();
        let mut rulings = Vec::with_capacity(self.facts.tokens.len());
        for token in &self.facts.tokens {
            let ruling = self.by_inventory(token.sighting, token.last_change);
            let ruling = ruling.unwrap_or(Evidence::MaybeOtherCluster.into());
            // Tokens have no health, so only a finish time lets an older snapshot count as seeing one dead.
            let ruling = self.observed(ruling, self.history.taken_after(token.sighting));
            let pod = inquiry.logins[token.login as usize].pod;
            let namesakes = by_pod.get(&pod.name).into_iter().flatten();
            let of_pod = namesakes.filter(|&&id| inquiry.pod_of(id).is_some_and(|own| own.may_be(pod)));
            // The evidence that keeps an instance sorts after all that removes one.
            let of_instances = of_pod.map(|&id| instances[id].evidence).max();
            let is_mere_absence = token.sighting.is_mere_absence(covers);
            rulings.push(match of_instances {
                _ if !ruling.is_dead() => ruling,
                None if is_mere_absence => Evidence::Unlisted.into(),
                Some(doubt @ (Evidence::MaybeOtherCluster | Evidence::Unlisted)) => doubt.into(),
                Some(evidence) if !evidence.is_dead() => ruling.with_evidence(Evidence::InstanceStays),
                _ => ruling,
            });
        }
        rulings
    }
}
