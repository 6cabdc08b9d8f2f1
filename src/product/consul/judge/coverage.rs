//! Decides which of the inventories' answers count.
//!
//! Absence from a list proves death only for something that the list would have shown. An answer is set
//! aside, with the reason for the doubt, if the thing may be another cluster's or the list may not be whole.

use foldhash::{HashMap, HashSet};

use super::{
    inquiry::{AuthMethod, Inquiry, InstanceAnswer},
    reach::{Namesakes, Reach, Tracer, partition_of},
};
use crate::{
    base::{
        name_table::{Column, Id},
        names,
    },
    evidence::{
        inventory::{Covers, Inventory, Likeness, Sighting},
        owner::{InventoryKind, Registrar},
    },
    product::{
        consul::state::{
            catalog::{Catalog, Instance, Node},
            health::{Agent, Health},
        },
        staleness::Doubt,
    },
};

/// What the inventories say of something, taken together.
#[derive(Clone, Copy, Default)]
pub(crate) struct OwnerStanding {
    pub sighting: Sighting,
    /// Why no inventory speaks for the thing. It is set only for something that is not covered.
    pub doubt: Option<Doubt>,
}

impl OwnerStanding {
    /// `doubt` is asked only about a sighting that would remove something.
    fn add(&mut self, sighting: Sighting, doubt: impl FnOnce() -> Option<Doubt>) {
        let doubt = if sighting.is_dead() { doubt() } else { None };
        match doubt {
            None => self.sighting = self.sighting.max(sighting),
            Some(doubt) => self.doubt = self.doubt.max(Some(doubt)),
        }
        if self.sighting != Sighting::NotCovered {
            self.doubt = None;
        }
    }
}

pub(crate) struct Coverage<'a> {
    inquiry: &'a Inquiry<'a>,
    catalog: &'a Catalog,
    namesakes: Namesakes,
    /// What each inventory covers, in the order of the inventories.
    reaches: Vec<Reach>,
    /// The nodes of any inventory that lists owners.
    known_nodes: HashSet<Id<Node>>,
    /// Whether it, or the other of an instance and its sidecar, fails a check or has lost its agent.
    is_failing: Column<Instance, bool>,
    only_partition: Option<Vec<u8>>,
    /// What is dead must be old too.
    has_cutoff: bool,
}

fn failing_pairs(catalog: &Catalog) -> Column<Instance, bool> {
    let mut is_failing = catalog.instances.column(false);
    for (id, ..) in catalog.present_instances() {
        if matches!(catalog.health(id), Health::OwnCheckCritical | Health::NodeFailed) {
            is_failing[catalog.served_by(id).unwrap_or(id)] = true;
        }
    }
    for (id, ..) in catalog.present_instances() {
        is_failing[id] = is_failing[catalog.served_by(id).unwrap_or(id)];
    }
    is_failing
}

fn only_partition(catalog: &Catalog) -> Option<Vec<u8>> {
    let mut partitions = HashSet::default();
    for (id, _) in catalog.nodes.iter().filter(|(id, node)| !node.is_server && !catalog.is_imported(*id)) {
        partitions.insert(partition_of(catalog, catalog.nodes.within(id)));
    }
    if partitions.len() > 1 { None } else { Some(partitions.into_iter().next().unwrap_or_default()) }
}

impl<'a> Coverage<'a> {
    pub fn new(inquiry: &'a Inquiry<'a>, catalog: &'a Catalog, has_cutoff: bool) -> Self {
        let namesakes = Namesakes::new(inquiry, catalog);
        let only_partition = only_partition(catalog);
        let tracer = Tracer { inquiry, catalog, namesakes: &namesakes };
        let mut reaches = Vec::new();
        let mut known_nodes = HashSet::default();
        for (inventory, answers) in inquiry.inventories.all.iter().zip(&inquiry.answers) {
            let reach = tracer.trace(answers, only_partition.as_deref());
            if inventory.kind() != InventoryKind::Services {
                known_nodes.extend(&reach.nodes);
            }
            reaches.push(reach);
        }
        Self {
            inquiry,
            catalog,
            namesakes,
            reaches,
            known_nodes,
            is_failing: failing_pairs(catalog),
            only_partition,
            has_cutoff,
        }
    }

    /// Whether it passes its checks on a node that no inventory knows.
    fn is_stranger(&self, instance: Id<Instance>) -> bool {
        !self.is_failing[instance] && !self.known_nodes.contains(&self.catalog.node_of(instance))
    }

    /// Whether anything of the inventory's kind is tied to no inventory, and may be at work.
    fn shows_other_cluster(&self, position: usize) -> bool {
        let answers = &self.inquiry.answers[position];
        let is_known = |method| self.reaches.iter().any(|reach| reach.methods.contains(method));
        answers.instances.iter().any(|asked| self.is_stranger(asked.instance))
            || self.inquiry.logins.iter().take(answers.logins.len()).any(|login| !is_known(&login.method))
    }

    /// Failing checks and a list that lacks it are evidence enough, unless the node is seen to be another's.
    fn is_deserted(&self, inventory: &Inventory, instance: Id<Instance>) -> bool {
        let node = self.catalog.node_of(instance);
        let is_running_elsewhere = inventory.shows_nodes() && self.catalog.agent(node) == Agent::Alive;
        self.is_failing[instance] && !self.known_nodes.contains(&node) && !is_running_elsewhere
    }

    /// Marathon doesn't show the tasks of Mesos's other frameworks, nor a scheduler its other namespaces
    /// unless it is asked to. A registration doesn't say which it is from.
    fn may_lack_service(&self, inventory: &Inventory, instance: Id<Instance>, registrar: Registrar) -> bool {
        match inventory.kind() {
            _ if inventory.covers >= Covers::Cluster => false,
            InventoryKind::Tasks => registrar == Registrar::Mesos,
            InventoryKind::Allocs => inventory.namespaces().count() == 1 && !self.is_failing[instance],
            _ => false,
        }
    }

    fn is_of_other_marathon(&self, inventory: &Inventory, reach: &Reach, instance: Id<Instance>) -> bool {
        let marathon = self.inquiry.cluster_tags.get(&instance);
        inventory.covers < Covers::Cluster && marathon.is_some_and(|tag| !reach.cluster_tags.contains(tag))
    }

    /// Catalog sync registers every pod on one node of its own, so that node says nothing of the cluster.
    fn is_synced_from_elsewhere(&self, inventory: &Inventory, reach: &Reach, asked: &InstanceAnswer) -> bool {
        let tag = self.inquiry.cluster_tags.get(&asked.instance);
        let has_other_tag = tag.is_some_and(|tag| !reach.cluster_tags.contains(tag));
        let is_on_unknown_node = asked.has_scheduler_node && inventory.shows_nodes() && !asked.names_node;
        has_other_tag || is_on_unknown_node && !self.is_failing[asked.instance]
    }

    /// Nodes of two clusters that have the same name are one node in Consul. Their auth methods differ.
    fn logged_in_elsewhere(&self, reach: &Reach, instance: Id<Instance>) -> bool {
        let method = self.inquiry.pod_of(instance).and_then(|pod| self.namesakes.only_method(pod.name));
        let Some(method) = method.filter(|&method| self.inquiry.methods[method].serves_one_cluster) else {
            return false;
        };
        !reach.methods.is_empty() && !reach.methods.contains(&method)
    }

    fn may_share_node(&self, inventory: &Inventory, reach: &Reach, asked: &InstanceAnswer) -> bool {
        // The list has that very pod, and says that it has ended.
        if inventory.kind() != InventoryKind::Pods || asked.answer.likeness == Likeness::Id {
            return false;
        }
        match asked.registrar {
            Registrar::KubernetesSync => self.is_synced_from_elsewhere(inventory, reach, asked),
            _ => self.logged_in_elsewhere(reach, asked.instance),
        }
    }

    /// `is_alone` says that nothing shows another cluster than the inventories'.
    fn doubt_instance(&self, position: usize, asked: &InstanceAnswer, is_alone: bool) -> Option<Doubt> {
        let registrar = asked.registrar;
        let inventory = &self.inquiry.inventories.all[position];
        let reach = &self.reaches[position];
        let node = self.catalog.node_of(asked.instance);
        if inventory.covers < Covers::Datacenter {
            if !reach.partitions.contains(&partition_of(self.catalog, self.catalog.nodes.within(node))) {
                return Some(Doubt::Partition);
            }
            // A task's host may have a name that the registration doesn't.
            let is_deserted =
                is_alone && registrar != Registrar::Mesos && self.is_deserted(inventory, asked.instance);
            if !reach.nodes.contains(&node) && !is_deserted {
                return Some(Doubt::Node);
            }
            if self.may_share_node(inventory, reach, asked) {
                return Some(Doubt::SharedNode);
            }
        }
        if inventory.kind() == InventoryKind::Tasks
            && self.is_of_other_marathon(inventory, reach, asked.instance)
        {
            return Some(Doubt::Service);
        }
        let service = self.catalog.instances[asked.instance].service?;
        let is_unknown =
            !reach.services.contains(&service) && self.may_lack_service(inventory, asked.instance, registrar);
        is_unknown.then_some(Doubt::Service)
    }

    fn lacks_second_sign(&self, position: usize, asked: &InstanceAnswer) -> Option<Doubt> {
        let knows_node = self.reaches[position].nodes.contains(&self.catalog.node_of(asked.instance));
        let has_second_sign = self.is_failing[asked.instance] && (knows_node || self.has_cutoff);
        let covers = self.inquiry.inventories.all[position].covers;
        (asked.answer.sighting.is_mere_absence(covers) && !has_second_sign).then_some(Doubt::Unlisted)
    }

    /// A list of owners decides before a list of services does.
    pub fn instance_standings(&self) -> Column<Instance, OwnerStanding> {
        let mut standings = self.catalog.instances.column(OwnerStanding::default());
        let mut by_service = HashMap::<Id<Instance>, OwnerStanding>::default();
        for (position, inventory) in self.inquiry.inventories.all.iter().enumerate() {
            let is_alone = !self.shows_other_cluster(position);
            for asked in &self.inquiry.answers[position].instances {
                let standing = match inventory.kind() {
                    InventoryKind::Services => by_service.entry(asked.instance).or_default(),
                    _ => &mut standings[asked.instance],
                };
                standing.add(asked.answer.sighting, || {
                    self.doubt_instance(position, asked, is_alone)
                        .or_else(|| self.lacks_second_sign(position, asked))
                });
            }
        }
        for (instance, standing) in by_service {
            let own = &mut standings[instance];
            if own.sighting == Sighting::NotCovered && own.doubt.is_none() {
                *own = standing;
            }
        }
        standings
    }

    /// The auth methods that may serve several clusters, and have a token of a pod on an unknown node.
    fn shared_methods(&self) -> HashSet<Id<AuthMethod>> {
        let mut strangers = HashSet::default();
        for (instance, pod) in self.inquiry.pods.iter() {
            if let Some(pod) = pod.filter(|_| self.is_stranger(instance)) {
                strangers.insert(pod.name);
            }
        }
        let logins = self.inquiry.logins.iter().filter(|login| strangers.contains(&login.pod.name));
        logins
            .map(|login| login.method)
            .filter(|&method| !self.inquiry.methods[method].serves_one_cluster)
            .collect()
    }

    /// Returns a function that gives the standing of a login by its place.
    pub fn login_standings(&self) -> impl Fn(u32) -> OwnerStanding {
        let shared_methods = self.shared_methods();
        move |place| {
            let login = &self.inquiry.logins[place as usize];
            // The fate of its instance tells whose a token of a shared method is. Without one, nothing does.
            let is_untraceable =
                shared_methods.contains(&login.method) && !self.namesakes.is_registered(login);
            let mut standing = OwnerStanding::default();
            for (position, inventory) in self.inquiry.inventories.all.iter().enumerate() {
                let (answers, reach) = (&self.inquiry.answers[position], &self.reaches[position]);
                let Some(answer) = answers.logins.get(place as usize) else { continue };
                let is_tied = reach.methods.contains(&login.method) && !is_untraceable;
                let is_covered = if login.is_global {
                    is_tied && self.inquiry.methods[login.method].serves_one_cluster
                } else {
                    is_tied || inventory.covers >= Covers::Datacenter
                };
                standing.add(answer.sighting, || (!is_covered).then_some(Doubt::AuthMethod));
            }
            standing
        }
    }

    /// The partitions in which a list of members has an agent whose name no other partition has.
    fn partitions_of_members(&self, inventory: &Inventory, agents: &[Id<Node>]) -> HashSet<Vec<u8>> {
        let nodes = &self.catalog.nodes;
        let mut by_name = HashMap::<Vec<u8>, Vec<Id<Node>>>::default();
        for &id in agents.iter().filter(|&&id| inventory.look_up_names(&[nodes.name(id)]).is_listed()) {
            by_name.entry(names::folded(nodes.name(id))).or_default().push(id);
        }
        let mut partitions: HashSet<Vec<u8>> = self.only_partition.iter().cloned().collect();
        for namesakes in by_name.values() {
            // Every partition's pool has the servers.
            if let [id] = namesakes[..]
                && !nodes[id].is_server
            {
                partitions.insert(partition_of(self.catalog, nodes.within(id)));
            }
        }
        partitions
    }

    pub fn node_standings(&self) -> Column<Node, OwnerStanding> {
        let nodes = &self.catalog.nodes;
        let agents: Vec<_> =
            nodes.iter().map(|(id, _)| id).filter(|&id| self.catalog.agent(id) != Agent::Absent).collect();
        let mut standings = nodes.column(OwnerStanding::default());
        for inventory in
            self.inquiry.inventories.all.iter().filter(|inventory| inventory.kind() == InventoryKind::Nodes)
        {
            let partitions = self.partitions_of_members(inventory, &agents);
            for &id in &agents {
                let is_covered = inventory.covers >= Covers::Datacenter
                    || partitions.contains(&partition_of(self.catalog, nodes.within(id)));
                let sighting = inventory.look_up_names(&[nodes.name(id)]);
                standings[id].add(sighting, || {
                    if !is_covered {
                        return Some(Doubt::Partition);
                    }
                    sighting.is_mere_absence(inventory.covers).then_some(Doubt::Unlisted)
                });
            }
        }
        standings
    }
}
