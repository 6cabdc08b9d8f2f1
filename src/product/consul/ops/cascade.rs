//! What a server does when something is deregistered: the checks, sessions, locks, queries and
//! coordinates that go with it.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::{
    Cause, Effects, Instances, Operation, SideEffects, index_rows::IndexChanges, write::AddressBook,
};
use crate::{
    base::{
        name_table::{Id, ScopeId},
        names::uuid_text,
    },
    format::wire::encode::Fields,
    product::consul::{
        state::{
            State,
            catalog::{Catalog, Check, Instance, Member, Node, Service},
            sessions::SessionPlace,
        },
        tables::RecordType,
    },
    rewrite::patch::Patch,
};

/// The checks that turn critical because they follow a session that ends, each with that session's ID.
type FailingChecks = BTreeMap<Id<Check>, u128>;

pub(crate) struct Cascade<'a> {
    pub state: &'a State,
    catalog: &'a Catalog,
    pub effects: Effects,
    pub patch: Patch,
    pub rows: IndexChanges<'a>,
    /// The keys and prefixes that need a tombstone.
    pub deleted_keys: BTreeSet<(ScopeId, Box<[u8]>)>,
    pub index: u64,
    /// The virtual IPs. The book is filled when the first row that needs an address is written.
    pub addresses: Option<AddressBook>,
    /// A service that loses its last instance keeps its virtual IP all the same.
    pub keeps_virtual_ips: bool,
}

impl<'a> Cascade<'a> {
    pub fn new(state: &'a State, index: u64) -> Self {
        let catalog = &state.catalog;
        let effects = Effects {
            nodes: catalog.nodes.column(false),
            instances: catalog.instances.column(None),
            checks: catalog.checks.column(None),
            sessions: vec![None; state.sessions.all.len()],
            services: catalog.services.column(Instances::default()),
            with_them: SideEffects::default(),
        };
        Self {
            state,
            catalog,
            effects,
            patch: Patch::default(),
            rows: IndexChanges::new(state),
            deleted_keys: BTreeSet::new(),
            addresses: None,
            keeps_virtual_ips: false,
            index,
        }
    }

    pub fn start(&mut self, operation: Operation) {
        match operation {
            Operation::DeregisterNode(id) => self.effects.nodes[id] = true,
            Operation::DeregisterInstance(id) => self.effects.instances[id] = Some(Cause::Operation),
            Operation::DeregisterCheck(id) => self.effects.checks[id] = Some(Cause::Operation),
            Operation::DestroySession(place) => self.effects.sessions[place] = Some(Cause::Operation),
            Operation::Put(row) => self.write(*row, None),
            Operation::Set(ordinal, row) => self.write(*row, Some(ordinal)),
            Operation::DeleteKey(key) => {
                self.patch.drop_record(key.ordinal);
                self.deleted_keys.insert((key.scope, key.key));
            }
            Operation::DeleteTree(tree) => {
                for ordinal in tree.records.into_iter().flatten() {
                    self.patch.drop_record(ordinal);
                }
                // Deleting a tree leaves one tombstone, for its prefix.
                self.deleted_keys.insert((tree.scope, tree.prefix.into()));
            }
            Operation::DeleteToken { ordinal, scope, .. } => {
                self.delete_record(ordinal, scope, RecordType::TOKEN)
            }
            Operation::DeleteRecord { ordinal, scope, record_type } => {
                self.delete_record(ordinal, scope, record_type)
            }
        }
    }

    pub fn delete_record(&mut self, ordinal: u64, scope: ScopeId, record_type: RecordType) {
        self.patch.drop_record(ordinal);
        if let Some(table) = record_type.descriptor().and_then(|descriptor| descriptor.index_row) {
            self.rows.touch(scope, table);
        }
    }

    pub fn carry_out(mut self, operations: impl IntoIterator<Item = Operation>) -> (Patch, Effects) {
        for operation in operations {
            self.start(operation);
        }
        self.finish()
    }

    pub fn finish(mut self) -> (Patch, Effects) {
        self.spread_through_catalog();
        let failing = self.end_sessions();
        self.edit_catalog_records(&failing);
        self.note_changed_checks(&failing);
        self.note_removed_members();
        self.drop_coordinates();
        self.settle_what_sessions_held();
        self.add_tombstones();
        if !self.keeps_virtual_ips {
            self.free_virtual_ips();
        }
        self.raise_address_counter();
        if !self.patch.is_empty() {
            self.rows.apply(&mut self.patch, self.index);
            self.patch.index = Some(self.index);
        }
        (self.patch, self.effects)
    }

    fn spread_through_catalog(&mut self) {
        let Effects { nodes, instances, checks, services, .. } = &mut self.effects;
        for (id, _, service) in self.catalog.present_instances() {
            if nodes[self.catalog.node_of(id)] {
                instances[id].get_or_insert(Cause::WithNode);
            }
            match instances[id] {
                Some(_) => services[service].removed += 1,
                None => services[service].kept += 1,
            }
        }
        for (id, check) in self.catalog.checks.iter().filter(|(_, check)| check.status.is_some()) {
            if nodes[self.catalog.checks.within(id).0] {
                checks[id] = Some(Cause::WithNode);
            } else if check.instance.is_some_and(|instance| instances[instance].is_some()) {
                checks[id] = Some(Cause::WithInstance);
            }
        }
    }

    /// A session ends with its node or one of its checks. A check that follows it then turns critical,
    /// which may end further sessions.
    fn end_sessions(&mut self) -> FailingChecks {
        let all = &self.state.sessions.all;
        let Effects { nodes, checks, sessions, .. } = &mut self.effects;
        for (session, cause) in all.iter().zip(&mut *sessions) {
            if nodes[session.node] {
                cause.get_or_insert(Cause::WithNode);
            }
        }
        let mut followers = HashMap::<(Id<Node>, &[u8]), Vec<Id<Check>>>::default();
        let mut dependents = HashMap::<Id<Check>, Vec<SessionPlace>>::default();
        for (check, name) in self.catalog.session_checks.iter().filter(|(check, _)| checks[*check].is_none())
        {
            followers.entry((self.catalog.checks.within(*check).0, name)).or_default().push(*check);
            dependents.insert(*check, Vec::new());
        }
        for &(check, session) in &self.state.sessions.checks {
            if checks[check].is_some() {
                sessions[session].get_or_insert(Cause::WithCheck);
            } else if let Some(dependents) = dependents.get_mut(&check) {
                dependents.push(session);
            }
        }
        let mut failing = FailingChecks::new();
        let mut ending: Vec<SessionPlace> =
            (0..all.len()).filter(|&place| sessions[place].is_some()).collect();
        while let Some(place) = ending.pop() {
            let session = &all[place];
            self.patch.drop_record(session.ordinal);
            self.rows.touch(session.scope, "sessions");
            for check in followers.remove(&(session.node, &*session.name)).unwrap_or_default() {
                failing.insert(check, session.id.unwrap_or_default());
                for dependent in dependents.remove(&check).unwrap_or_default() {
                    if sessions[dependent].is_none() {
                        sessions[dependent] = Some(Cause::WithCheck);
                        ending.push(dependent);
                    }
                }
            }
        }
        failing
    }

    fn edit_catalog_records(&mut self, failing: &FailingChecks) {
        let Effects { nodes, instances, checks, .. } = &self.effects;
        for (ordinal, member) in self.catalog.records.iter() {
            let goes = match member {
                Member::Node(id) => nodes[id],
                Member::Instance(id) => instances[id].is_some(),
                Member::Check(id) => checks[id].is_some(),
                Member::UnkeptNodeCheck(_) | Member::UnkeptInstanceCheck(_) => false,
            };
            if goes {
                self.patch.drop_record(ordinal);
            } else if let Member::Check(check) = member
                && let Some(&session) = failing.get(&check)
            {
                let output = format!("Session '{}' is invalid", uuid_text(session));
                self.patch.set(ordinal, &["Check", "Status"], &"critical");
                self.patch.set(ordinal, &["Check", "Output"], &output);
            }
        }
    }

    /// A check's removal changes the health of its instance, or of all instances on its node.
    fn note_changed_checks(&mut self, failing: &FailingChecks) {
        let catalog = self.catalog;
        let mut changed_instances = catalog.instances.column(false);
        let mut changed_tables = BTreeSet::new();
        let mut changed_nodes = catalog.nodes.column(false);
        for (id, check) in catalog.checks.iter() {
            if self.effects.checks[id].is_none() && !failing.contains_key(&id) {
                continue;
            }
            let (node, scope) = catalog.checks.within(id);
            changed_tables.insert((scope, check.instance.is_none()));
            match check.instance {
                Some(instance) => changed_instances[instance] = true,
                None => changed_nodes[node] = true,
            }
        }
        for (scope, is_node_check) in changed_tables {
            self.rows.check_changed(scope, is_node_check);
        }
        for id in self.distinct_instances(|id| changed_instances[id] || changed_nodes[catalog.node_of(id)]) {
            self.rows.instance_changed(id);
        }
    }

    /// The chosen instances, with only the last of those that move the same index rows.
    fn distinct_instances(&self, is_chosen: impl Fn(Id<Instance>) -> bool) -> Vec<Id<Instance>> {
        let (catalog, mut last_of_each) = (self.catalog, HashMap::default());
        for (id, instance, _) in catalog.present_instances().filter(|(id, ..)| is_chosen(*id)) {
            let place = catalog.instances.within(id);
            last_of_each.insert((place, catalog.spelling(id), catalog.kind_of(id), instance.connects), id);
        }
        let mut distinct: Vec<Id<Instance>> = last_of_each.into_values().collect();
        distinct.sort_unstable();
        distinct
    }

    fn note_removed_members(&mut self) {
        let (catalog, effects) = (self.catalog, &self.effects);
        let staying = catalog.present_instances().filter(|(id, ..)| effects.instances[*id].is_none());
        let still_in_mesh: HashSet<Id<Service>> =
            staying.filter_map(|(_, instance, _)| instance.connects).collect();
        for id in self.distinct_instances(|id| effects.instances[id].is_some()) {
            let Instance { service, connects, .. } = catalog.instances[id];
            let was_last = service.is_some_and(|service| effects.services[service].all_go());
            let leaves_mesh = connects.is_some_and(|service| !still_in_mesh.contains(&service));
            self.rows.instance_removed(id, was_last, leaves_mesh);
        }
        for (id, &goes) in effects.nodes.iter() {
            if goes {
                self.rows.node_removed(id);
            }
        }
    }

    fn drop_coordinates(&mut self) {
        for record in &self.state.bookkeeping.coordinates {
            let Some(&first) = record.nodes.first() else { continue };
            if record.nodes.iter().all(|&node| self.effects.nodes[node]) && !self.patch.drops(record.ordinal)
            {
                self.delete_record(record.ordinal, self.catalog.nodes.within(first), RecordType::COORDINATES);
                self.effects.with_them.coordinates += 1;
            }
        }
    }

    fn free_virtual_ips(&mut self) {
        let ips = &self.state.virtual_ips;
        let mut last_freed = None;
        for assigned in ips.unheld(self.catalog, self.state.origin.target(None).release.version) {
            if self.effects.services[assigned.service].all_go() && self.patch.drop_record(assigned.ordinal) {
                let scope = self.catalog.services.within(assigned.service);
                self.rows.touch_existing(scope, "service-virtual-ips");
                if !self.catalog.scopes.get(scope).peer.is_empty() {
                    self.rows.touch_existing(scope, "service-virtual-ips.imported");
                }
                self.effects.with_them.virtual_ips += 1;
                last_freed = Some(assigned.ip.as_slice());
            }
        }
        let Some(ip) = last_freed else { return };
        if let Some(earlier) = ips.freed {
            self.patch.drop_record(earlier.ordinal);
        }
        let before = ips.counter.map_or_else(
            || self.state.bookkeeping.end_of(RecordType::FREE_VIRTUAL_IP),
            |counter| counter.ordinal,
        );
        let body = Fields(&[("IP", &ip), ("IsCounter", &false)]);
        self.patch.insert_before(before, RecordType::FREE_VIRTUAL_IP.into(), &body);
    }
}
