//! Finds the nodes, auth methods and partitions that belong to the cluster of one inventory.
//!
//! Several clusters can share a datacenter, and their pods can have the same names. So a match ties its
//! node or auth method to the inventory only if it can't be a namesake's.

use foldhash::{HashMap, HashSet};

use super::inquiry::{AuthMethod, Inquiry, ListReplies, Login};
use crate::{
    base::{
        name_table::{Id, ScopeId},
        names,
    },
    evidence::{inventory::Likeness, owner::Registrar},
    product::consul::state::catalog::{Catalog, Instance, Node, Service},
};

/// A value that all of several things share, if they do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shared<T> {
    One(T),
    Several,
}

fn note<T: Copy + PartialEq>(values: &mut HashMap<u64, Shared<T>>, pod: u64, value: T) {
    let shared = values.entry(pod).or_insert(Shared::One(value));
    if *shared != Shared::One(value) {
        *shared = Shared::Several;
    }
}

/// Where each pod name occurs in the whole snapshot.
pub(crate) struct Namesakes {
    nodes: HashMap<u64, Shared<Id<Node>>>,
    /// The auth methods of each pod. They are kept only for the names that are listed or registered. Most
    /// dead pods have left just a token.
    methods: HashMap<u64, Shared<Id<AuthMethod>>>,
}

impl Namesakes {
    pub fn new(inquiry: &Inquiry<'_>, catalog: &Catalog) -> Self {
        let mut nodes = HashMap::default();
        for (instance, pod) in inquiry.pods.iter() {
            if let Some(pod) = pod {
                note(&mut nodes, pod.name, catalog.node_of(instance));
            }
        }
        let mut listed = HashSet::default();
        for answers in &inquiry.answers {
            let logins = inquiry.logins.iter().zip(&answers.logins);
            listed.extend(
                logins.filter(|(_, answer)| answer.sighting.is_listed()).map(|(login, _)| login.pod.name),
            );
        }
        let mut methods = HashMap::default();
        for Login { pod, method, .. } in &inquiry.logins {
            if nodes.contains_key(&pod.name) || listed.contains(&pod.name) {
                note(&mut methods, pod.name, *method);
            }
        }
        Self { nodes, methods }
    }

    pub fn is_registered(&self, login: &Login) -> bool {
        self.nodes.contains_key(&login.pod.name)
    }

    fn is_on_one_node(&self, pod: u64) -> bool {
        matches!(self.nodes.get(&pod), Some(Shared::One(_)))
    }

    pub fn only_method(&self, pod: u64) -> Option<Id<AuthMethod>> {
        match self.methods.get(&pod)? {
            Shared::One(method) => Some(*method),
            Shared::Several => None,
        }
    }
}

pub(crate) fn partition_of(catalog: &Catalog, scope: ScopeId) -> Vec<u8> {
    names::folded(catalog.scopes.get(scope).partition)
}

#[derive(Default)]
pub(crate) struct Reach {
    pub nodes: HashSet<Id<Node>>,
    pub methods: HashSet<Id<AuthMethod>>,
    pub partitions: HashSet<Vec<u8>>,
    /// The services of which the inventory lists an instance.
    pub services: HashSet<Id<Service>>,
    /// The tags of the cluster, as in [`Inquiry::cluster_tags`].
    pub cluster_tags: HashSet<u64>,
}

pub(crate) struct Tracer<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub catalog: &'a Catalog,
    pub namesakes: &'a Namesakes,
}

impl Tracer<'_> {
    fn pod_name(&self, instance: Id<Instance>) -> Option<u64> {
        self.inquiry.pod_of(instance).map(|pod| pod.name)
    }

    fn tie_by_instances(&self, answers: &ListReplies, reach: &mut Reach) {
        // Nodes of two partitions can share a name too.
        let mut placed = HashMap::default();
        for asked in &answers.instances {
            let node = self.catalog.node_of(asked.instance);
            match (asked.answer.likeness, self.pod_name(asked.instance)) {
                (Likeness::Id, _) => {
                    reach.nodes.insert(node);
                    reach.services.extend(self.catalog.instances[asked.instance].service);
                    reach.cluster_tags.extend(self.inquiry.cluster_tags.get(&asked.instance));
                }
                (Likeness::Place, Some(pod)) => note(&mut placed, pod, node),
                (Likeness::Name, Some(pod)) if self.namesakes.is_on_one_node(pod) => {
                    reach.nodes.insert(node);
                }
                _ => {}
            }
        }
        for shared in placed.into_values() {
            if let Shared::One(node) = shared {
                reach.nodes.insert(node);
            }
        }
    }

    /// A listed pod ties the tag that it was synced with, unless a namesake has another.
    fn tie_sync_tags(&self, answers: &ListReplies, reach: &mut Reach) {
        let mut tags = HashMap::default();
        for asked in answers.instances.iter().filter(|asked| asked.answer.likeness != Likeness::None) {
            let tag = self.inquiry.cluster_tags.get(&asked.instance);
            if let Some((pod, &tag)) = self.pod_name(asked.instance).zip(tag) {
                note(&mut tags, pod, tag);
            }
        }
        for shared in tags.into_values() {
            if let Shared::One(tag) = shared {
                reach.cluster_tags.insert(tag);
            }
        }
    }

    fn tie_by_logins(&self, answers: &ListReplies, reach: &mut Reach) {
        let mut also_elsewhere = HashSet::default();
        for asked in answers.instances.iter().filter(|asked| asked.answer.sighting.is_listed()) {
            if !reach.nodes.contains(&self.catalog.node_of(asked.instance)) && !asked.names_node {
                also_elsewhere.extend(self.pod_name(asked.instance));
            }
        }
        for (login, answer) in self.inquiry.logins.iter().zip(&answers.logins) {
            let is_tied = match answer.likeness {
                Likeness::Id => true,
                Likeness::Name | Likeness::Place => {
                    self.namesakes.only_method(login.pod.name).is_some()
                        && !also_elsewhere.contains(&login.pod.name)
                }
                Likeness::None => false,
            };
            if is_tied && reach.methods.insert(login.method) {
                reach.partitions.insert(partition_of(self.catalog, login.scope));
            }
        }
    }

    /// A pod that logged in with this cluster's own auth method ran on one of this cluster's nodes.
    fn tie_by_methods(&self, answers: &ListReplies, reach: &mut Reach) {
        for asked in &answers.instances {
            let Some(pod) = self.pod_name(asked.instance).filter(|&pod| self.namesakes.is_on_one_node(pod))
            else {
                continue;
            };
            let Some(method) = self.namesakes.only_method(pod) else { continue };
            // A pod that is only synced doesn't log in.
            if asked.registrar == Registrar::ConsulK8s
                && reach.methods.contains(&method)
                && self.inquiry.methods[method].serves_one_cluster
            {
                reach.nodes.insert(self.catalog.node_of(asked.instance));
            }
        }
    }

    /// `only_partition` is the snapshot's, if it has no other.
    pub fn trace(&self, answers: &ListReplies, only_partition: Option<&[u8]>) -> Reach {
        let partition_of_node = |node| partition_of(self.catalog, self.catalog.nodes.within(node));
        let mut reach = Reach::default();
        reach.partitions.extend(only_partition.map(<[u8]>::to_vec));
        self.tie_by_instances(answers, &mut reach);
        self.tie_sync_tags(answers, &mut reach);
        self.tie_by_logins(answers, &mut reach);
        self.tie_by_methods(answers, &mut reach);
        reach.partitions.extend(reach.nodes.iter().map(|&node| partition_of_node(node)));
        for asked in answers.instances.iter().filter(|asked| asked.names_node) {
            let node = self.catalog.node_of(asked.instance);
            if reach.partitions.contains(&partition_of_node(node)) {
                reach.nodes.insert(node);
            }
        }
        reach
    }
}
