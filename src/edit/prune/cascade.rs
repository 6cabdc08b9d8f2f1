//! What a server does when something is deregistered: the checks, sessions, locks, queries and
//! coordinates that go with it. All of it happens at one raft index.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::{
    index_rows::IndexChanges,
    select::{Reason, Selection},
    survey::Survey,
};
use crate::{
    consul::{
        index_row::table_of,
        name_table::{Column, Id, ScopeId},
        names::uuid_text,
        state::catalog::{Catalog, Check, Instance, Member, Node, Service},
        tables::RecordType,
        views::row::encode_kv,
    },
    patch::Patch,
    wire::encode::Fields,
};

/// The selection with all that follows from it.
pub(super) struct Removal {
    pub selection: Selection,
    /// How many instances of each service go, and how many stay.
    pub services: Column<Service, (u64, u64)>,
    pub keys_listed: u64,
    pub locks_deleted: u64,
    pub locks_released: u64,
    pub queries: u64,
    pub coordinates: u64,
    pub virtual_ips: u64,
}

pub(super) struct Cascade<'a> {
    survey: &'a Survey<'a>,
    catalog: &'a Catalog,
    removal: Removal,
    plan: Patch,
    rows: IndexChanges<'a>,
    index: u64,
}

impl<'a> Cascade<'a> {
    pub fn new(survey: &'a Survey<'a>, selection: Selection, plan: Patch, index: u64) -> Self {
        let catalog = &survey.catalog;
        let services = catalog.services.column((0, 0));
        let removal = Removal {
            selection,
            services,
            keys_listed: 0,
            locks_deleted: 0,
            locks_released: 0,
            queries: 0,
            coordinates: 0,
            virtual_ips: 0,
        };
        Self { survey, catalog, removal, plan, rows: IndexChanges::new(survey), index }
    }

    pub fn run(mut self) -> (Patch, Removal) {
        self.spread_through_catalog();
        let failing = self.end_sessions();
        self.touch_catalog_rows(&failing);
        self.drop_catalog_records();
        self.settle_keys();
        for &(record_type, scope) in self.survey.listed_others.keys() {
            table_of(record_type).into_iter().for_each(|table| self.rows.touch(scope, table));
        }
        for (token, _) in self
            .survey
            .facts
            .tokens
            .iter()
            .zip(&self.removal.selection.tokens)
            .filter(|(_, reason)| reason.is_some())
        {
            self.plan.drop_record(token.ordinal);
            table_of(RecordType::TOKEN).into_iter().for_each(|table| self.rows.touch(token.scope, table));
        }
        self.free_virtual_ips();
        if self.plan.drops_any() {
            self.rows.apply(&mut self.plan, self.index);
            self.plan.index = Some(self.index);
        }
        (self.plan, self.removal)
    }

    fn spread_through_catalog(&mut self) {
        let Selection { nodes, instances, checks, .. } = &mut self.removal.selection;
        for (id, _, service) in self.catalog.present_instances() {
            instances[id] = instances[id].or(nodes[self.catalog.node_of(id)].map(|_| Reason::WithNode));
            let (going, staying) = &mut self.removal.services[service];
            *if instances[id].is_some() { going } else { staying } += 1;
        }
        for (id, check) in self.catalog.checks.iter().filter(|(_, check)| check.present) {
            let with_node = nodes[self.catalog.checks.within(id).0].map(|_| Reason::WithNode);
            let with_service =
                check.instance.and_then(|instance| instances[instance]).map(|_| Reason::WithService);
            checks[id] = with_node.or(with_service).or(checks[id]);
        }
    }

    /// Returns the checks that turn critical because they follow a session that ends, with its ID.
    fn end_sessions(&mut self) -> BTreeMap<Id<Check>, u128> {
        let Selection { nodes, checks, sessions, .. } = &mut self.removal.selection;
        for (session, reason) in self.survey.sessions.iter().zip(&mut *sessions) {
            *reason = reason.or(nodes[session.node].map(|_| Reason::WithNode));
        }
        let mut dependents = HashMap::<Id<Check>, Vec<usize>>::default();
        let followed: HashSet<Id<Check>> =
            self.catalog.session_checks.iter().map(|(check, _)| *check).collect();
        for &(check, session) in &self.survey.session_checks {
            sessions[session] = sessions[session].or(checks[check].map(|_| Reason::WithCheck));
            if followed.contains(&check) {
                dependents.entry(check).or_default().push(session);
            }
        }
        let mut followers = HashMap::<(Id<Node>, &[u8]), Vec<Id<Check>>>::default();
        for (check, name) in self.catalog.session_checks.iter().filter(|(check, _)| checks[*check].is_none())
        {
            followers.entry((self.catalog.checks.within(*check).0, name)).or_default().push(*check);
        }
        let mut failing = BTreeMap::new();
        let mut ending: Vec<usize> = (0..sessions.len()).filter(|&at| sessions[at].is_some()).collect();
        while let Some(session) = ending.pop().map(|at| &self.survey.sessions[at]) {
            self.plan.drop_record(session.ordinal);
            self.rows.touch(session.scope, "sessions");
            for check in followers.remove(&(session.node, &*session.name)).unwrap_or_default() {
                failing.insert(check, session.id.unwrap_or_default());
                for dependent in dependents.remove(&check).unwrap_or_default() {
                    if sessions[dependent].is_none() {
                        sessions[dependent] = Some(Reason::WithCheck);
                        ending.push(dependent);
                    }
                }
            }
        }
        for (ordinal, member) in &self.catalog.records {
            if let Member::Check(check) = member
                && let Some(&id) = failing.get(check)
            {
                let output = format!("Session '{}' is invalid", uuid_text(id));
                self.plan.set(*ordinal, &["Check", "Status"], &"critical");
                self.plan.set(*ordinal, &["Check", "Output"], &output);
            }
        }
        failing
    }

    fn touch_catalog_rows(&mut self, failing: &BTreeMap<Id<Check>, u128>) {
        let (catalog, selection) = (self.catalog, &self.removal.selection);
        // A check's removal changes the health of its instance, or of all instances on its node.
        let mut changed: Column<Instance, bool> = catalog.instances.column(false);
        let mut changed_nodes = catalog.nodes.column(false);
        for (id, check) in catalog
            .checks
            .iter()
            .filter(|(id, _)| selection.checks[*id].is_some() || failing.contains_key(id))
        {
            let (node, scope) = catalog.checks.within(id);
            self.rows.check_changed(scope, check.instance.is_none());
            match check.instance {
                Some(instance) => changed[instance] = true,
                None => changed_nodes[node] = true,
            }
        }
        let instances = || catalog.present_instances().map(|(id, ..)| id);
        instances()
            .filter(|&id| changed[id] || changed_nodes[catalog.node_of(id)])
            .for_each(|id| self.rows.instance_changed(id));
        let still_connected: HashSet<Id<Service>> = instances()
            .filter(|&id| selection.instances[id].is_none())
            .filter_map(|id| catalog.instances[id].connects)
            .collect();
        for (id, instance, service) in
            catalog.present_instances().filter(|(id, ..)| selection.instances[*id].is_some())
        {
            let leaves_mesh = instance.connects.is_some_and(|service| !still_connected.contains(&service));
            self.rows.instance_removed(id, self.removal.services[service].1 == 0, leaves_mesh);
        }
        selection
            .nodes
            .iter()
            .filter(|(_, reason)| reason.is_some())
            .for_each(|(id, _)| self.rows.node_removed(id));
    }

    fn drop_catalog_records(&mut self) {
        let Selection { nodes, instances, checks, .. } = &self.removal.selection;
        for &(ordinal, member) in &self.catalog.records {
            let reason = match member {
                Member::Node(id) => nodes[id],
                Member::Instance(id) => instances[id],
                Member::Check(id) => checks[id],
            };
            if reason.is_some() {
                self.plan.drop_record(ordinal);
            }
        }
        for (ordinal, of_nodes) in &self.survey.coordinates {
            let Some(&first) = of_nodes.first() else { continue };
            if of_nodes.iter().all(|&node| nodes[node].is_some()) && self.plan.drop_record(*ordinal) {
                self.removal.coordinates += 1;
                self.rows.touch(self.catalog.nodes.within(first), "coordinates");
            }
        }
    }

    /// Deletes or releases the locks of the sessions that end, and their queries.
    fn settle_keys(&mut self) {
        let reasons = self.survey.sessions.iter().zip(&self.removal.selection.sessions);
        let ended: HashMap<u128, bool> = reasons
            .filter(|(_, reason)| reason.is_some())
            .filter_map(|(session, _)| Some((session.id?, session.deletes_locks)))
            .collect();
        // Deleting a tree leaves one tombstone, for its prefix.
        let mut deleted: BTreeSet<(&[u8], ScopeId)> = BTreeSet::new();
        let prefixes = self.removal.selection.prefixes.clone();
        deleted.extend(prefixes.iter().map(|(prefix, scope, _)| (&prefix[..], *scope)));
        for key in &self.survey.keys {
            let deletes_lock = key.session.and_then(|session| ended.get(&session)).copied();
            if key.is_listed || deletes_lock == Some(true) {
                self.plan.drop_record(key.ordinal);
                deleted.insert((&key.key, key.scope));
                *if key.is_listed {
                    &mut self.removal.keys_listed
                } else {
                    &mut self.removal.locks_deleted
                } += 1;
            } else if deletes_lock == Some(false) {
                self.plan.set(key.ordinal, &["Session"], &"");
                self.plan.set(key.ordinal, &["ModifyIndex"], &self.index);
                self.rows.touch(key.scope, "kvs");
                self.removal.locks_released += 1;
            }
        }
        deleted.into_iter().for_each(|(key, scope)| self.bury(key, scope));
        for &(ordinal, session) in &self.survey.queries {
            if ended.contains_key(&session) && self.plan.drop_record(ordinal) {
                self.rows.touch(ScopeId::default(), "prepared-queries");
                self.removal.queries += 1;
            }
        }
    }

    fn free_virtual_ips(&mut self) {
        let ips = &self.survey.virtual_ips;
        let mut last_freed = None;
        for assigned in ips.unheld(self.survey.origin.target(None).release.version) {
            if matches!(self.removal.services[assigned.service], (1.., 0))
                && self.plan.drop_record(assigned.ordinal)
            {
                let scope = self.catalog.services.within(assigned.service);
                self.rows.touch_existing(scope, "service-virtual-ips");
                if !self.catalog.scopes.get(scope).peer.is_empty() {
                    self.rows.touch_existing(scope, "service-virtual-ips.imported");
                }
                self.removal.virtual_ips += 1;
                last_freed = Some(assigned.ip.as_slice());
            }
        }
        let Some(ip) = last_freed else { return };
        if let Some(earlier) = ips.freed {
            self.plan.drop_record(earlier);
        }
        let before = ips.counter.unwrap_or_else(|| self.survey.end_of(RecordType::FREE_VIRTUAL_IP));
        self.plan.insert_before(
            before,
            RecordType::FREE_VIRTUAL_IP,
            &Fields(&[("IP", &ip), ("IsCounter", &false)]),
        );
    }

    /// Adds the tombstone by which a blocking query learns of a deletion.
    fn bury(&mut self, key: &[u8], scope: ScopeId) {
        let tombstones = &self.survey.tombstones;
        let next = tombstones.get(tombstones.partition_point(|(other, _)| **other < *key));
        if let Some(&(_, same)) = next.filter(|(other, _)| **other == *key) {
            self.plan.drop_record(same);
        }
        let before = next.map_or_else(|| self.survey.end_of(RecordType::TOMBSTONE), |&(_, ordinal)| ordinal);
        self.plan.insert_before(before, RecordType::TOMBSTONE, &encode_kv(key, b"", "", 0, self.index));
        self.rows.touch(scope, "kvs");
        self.rows.touch(scope, "tombstones");
    }
}
