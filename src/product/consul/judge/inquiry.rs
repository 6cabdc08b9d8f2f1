//! Asks each inventory about each record during the pass. Whom an answer speaks for is settled later.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
};

use foldhash::{HashMap, fast::FixedState};
use serde::Deserialize;

use crate::{
    base::{
        name_table::{Column, Id, NameTable, ScopeId},
        names,
        names::Scope,
        text::Text,
    },
    evidence::{
        inventory::{Inventories, Likeness, Reply, Sighting, Whereabouts},
        owner::{InventoryKind, Owner, Pod, Registrar},
    },
    product::consul::{
        entry::Entry,
        identity::Identity,
        registrars,
        state::{
            catalog::{Catalog, Instance},
            health::Agent,
        },
        views::{
            on_demand::Raw,
            register::{Register, ServiceView},
            token::TokenView,
        },
    },
};

/// A pod by hashes, which take far less room than its names. Two pods with one hash are taken for
/// namesakes, and that only keeps more.
#[derive(Clone, Copy)]
pub(crate) struct PodKey {
    /// A hash of its namespace and name.
    pub name: u64,
    pub uid: Option<u32>,
}

impl PodKey {
    fn of(pod: Pod<'_>) -> Self {
        let hasher = FixedState::default();
        let uid = (!pod.uid.is_empty()).then(|| hasher.hash_one(names::fold(pod.uid)) as u32);
        Self { name: hasher.hash_one((pod.namespace, pod.name)), uid }
    }

    /// Whether two pods may be the same one. This is for two pods of one name.
    pub fn may_be(self, other: Self) -> bool {
        self.uid.is_none() || other.uid.is_none() || self.uid == other.uid
    }
}

pub(crate) struct InstanceAnswer {
    pub instance: Id<Instance>,
    pub answer: Reply,
    /// The inventory shows something on the instance's node.
    pub names_node: bool,
    /// The registration names the Kubernetes node that its pod runs on.
    pub has_scheduler_node: bool,
    pub registrar: Registrar,
}

/// What one inventory has said.
#[derive(Default)]
pub(crate) struct ListReplies {
    pub instances: Vec<InstanceAnswer>,
    /// The replies about logins, in the order of [`Inquiry::logins`]. Only a list of pods has any.
    pub logins: Vec<Reply>,
}

/// A token that a pod logged in for.
pub(crate) struct Login {
    pub pod: PodKey,
    pub method: Id<AuthMethod>,
    pub scope: ScopeId,
    /// A pod of any datacenter may have logged in for it.
    pub is_global: bool,
}

#[derive(Default)]
pub(crate) struct AuthMethod {
    /// The file has its record. Other methods are only named by tokens.
    pub(super) is_present: bool,
    /// A method of type `kubernetes` asks one API server, so only that cluster's pods can use it.
    pub(super) serves_one_cluster: bool,
    /// The method of this name in the partition's default namespace, which may make tokens in any.
    pub(super) fallback: Option<Id<AuthMethod>>,
}

/// How many of the snapshot's records an inventory can judge, and how many of those it lists.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overlap {
    pub asked: u64,
    pub listed: u64,
}

impl Overlap {
    fn add(&mut self, sighting: Sighting) {
        self.asked += 1;
        self.listed += u64::from(sighting.is_listed());
    }
}

pub(crate) struct Inquiry<'a> {
    pub inventories: &'a Inventories,
    /// The replies of each list, in the order of the inventories.
    pub answers: Vec<ListReplies>,
    pub pods: Column<Instance, Option<PodKey>>,
    /// For the instances of Marathon and of catalog sync, a hash of the tag that tells clusters apart.
    pub cluster_tags: HashMap<Id<Instance>, u64>,
    pub logins: Vec<Login>,
    /// The auth methods, by their names, with the partition and namespace.
    pub methods: NameTable<(), AuthMethod>,
    /// The known ones of all local instances.
    pub registrars: BTreeSet<Registrar>,
    /// How many instances of each registrar no inventory can judge.
    pub unjudged: BTreeMap<Registrar, u64>,
}

impl<'a> Inquiry<'a> {
    pub fn new(inventories: &'a Inventories) -> Self {
        Self {
            inventories,
            answers: inventories.all.iter().map(|_| ListReplies::default()).collect(),
            pods: Column::default(),
            cluster_tags: HashMap::default(),
            logins: Vec::new(),
            methods: NameTable::default(),
            registrars: BTreeSet::new(),
            unjudged: BTreeMap::new(),
        }
    }

    pub fn add_instance(
        &mut self,
        instance: Id<Instance>,
        register: &Register<'_>,
        service: &ServiceView<'_>,
        registrar: Registrar,
        owner: Option<Owner<'_>>,
    ) {
        let place = Whereabouts {
            node: register.node.name,
            node_address: register.node.address,
            scheduler_node: registrars::kubernetes_node(registrar, service, register.node.name),
            address: service.address,
        };
        if let Some(Owner::Pod(pod)) = owner {
            *self.pods.reach(instance) = Some(PodKey::of(pod));
        }
        if matches!(registrar, Registrar::Marathon | Registrar::KubernetesSync) {
            let tag = registrars::cluster_tag(service);
            self.cluster_tags.insert(instance, FixedState::default().hash_one(tag));
        }
        let mut is_judged = false;
        for (inventory, answers) in self.inventories.all.iter().zip(&mut self.answers) {
            let answer = if inventory.kind() == InventoryKind::Services {
                let sighting = inventory.look_up_names(&[service.name, service.owner(), service.id]);
                let likeness = if sighting == Sighting::Alive { Likeness::Id } else { Likeness::None };
                Some(Reply { sighting, likeness })
            } else {
                owner.and_then(|owner| inventory.look_up(owner, place))
            };
            if let Some(answer) = answer {
                answers.instances.push(InstanceAnswer {
                    instance,
                    answer,
                    names_node: inventory.knows_node(place),
                    has_scheduler_node: !place.scheduler_node.is_empty(),
                    registrar,
                });
                is_judged = true;
            }
        }
        if registrar != Registrar::Unknown {
            self.registrars.insert(registrar);
        }
        let is_scheduled = owner.is_some() || registrar == Registrar::ConsulEcs;
        if is_scheduled && !is_judged && !service.is_sidecar() {
            *self.unjudged.entry(registrar).or_default() += 1;
        }
    }

    fn method(&mut self, scope: Scope<'_>, name: &[u8]) -> Id<AuthMethod> {
        let id = self.methods.entry((), &scope.label(name).0);
        if !scope.namespace.is_empty() && self.methods[id].fallback.is_none() {
            self.methods[id].fallback = Some(self.method(Scope { namespace: b"", ..scope }, name));
        }
        id
    }

    pub fn add_auth_method(&mut self, entry: &Entry<'_>) {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Record<'a> {
            #[serde(borrow)]
            name: Raw<'a>,
            #[serde(borrow)]
            r#type: Raw<'a>,
        }
        let Ok(record) = entry.record.deserialize::<Record<'_>>() else { return };
        let id = self.method(Identity::of(entry).scope, record.name.0);
        self.methods[id].is_present = true;
        self.methods[id].serves_one_cluster = record.r#type.0 == b"kubernetes";
    }

    /// Returns the login's place, if an inventory calls its pod dead and none calls it alive.
    pub fn add_login(&mut self, pod: Pod<'_>, token: &TokenView<'_>, scope: ScopeId) -> Option<u32> {
        let mut best = Sighting::NotCovered;
        for (inventory, answers) in self.inventories.all.iter().zip(&mut self.answers) {
            if let Some(answer) = inventory.look_up(Owner::Pod(pod), Whereabouts::default()) {
                best = best.max(answer.sighting);
                answers.logins.push(answer);
            }
        }
        let method = self.method(token.scope, token.auth_method);
        self.logins.push(Login { pod: PodKey::of(pod), method, scope, is_global: !token.is_local });
        best.is_dead().then_some(self.logins.len() as u32 - 1)
    }

    /// Call it after the last record.
    pub fn finish(&mut self) {
        for login in &mut self.logins {
            let method = &self.methods[login.method];
            if let Some(fallback) = method.fallback.filter(|_| !method.is_present) {
                login.method = fallback;
            }
        }
    }

    /// What each inventory shares with the catalog, in the order of the inventories.
    pub fn overlaps(&self, catalog: &Catalog) -> Vec<Overlap> {
        let mut overlaps = Vec::new();
        for (inventory, answers) in self.inventories.all.iter().zip(&self.answers) {
            let mut overlap = Overlap::default();
            for answer in answers.instances.iter().map(|asked| &asked.answer).chain(&answers.logins) {
                overlap.add(answer.sighting);
            }
            if inventory.kind() == InventoryKind::Nodes {
                for (id, _) in catalog.nodes.iter().filter(|(id, _)| catalog.agent(*id) != Agent::Absent) {
                    overlap.add(inventory.look_up_names(&[catalog.nodes.name(id)]));
                }
            }
            overlaps.push(overlap);
        }
        overlaps
    }

    pub fn method_name(&self, login: u32) -> Text {
        self.methods.name(self.logins[login as usize].method).into()
    }

    pub fn pod_of(&self, instance: Id<Instance>) -> Option<PodKey> {
        *self.pods.get(instance)?
    }
}
