//! Takes out of a selection whatever the later entries of the raft log need.

use std::{collections::BTreeSet, ops::Range};

use foldhash::HashSet;

use super::Selection;
use crate::{
    base::{
        name_table::{Column, Id},
        names::uuid_text,
    },
    evidence::verdict::Evidence,
    product::{
        consul::{
            judge::facts::{Facts, OwnerName},
            log::needs::{Need, Needs},
            ops,
            ops::{Key, Operation},
            state::{
                State,
                analysis::{Analysis, Parts, Seen},
                catalog::{Catalog, Check, Instance, Member, Node},
            },
            views::row::Row,
        },
        removal::Reason,
    },
};

/// Finds, during the pass, the needed records whose names a state doesn't keep.
pub(crate) struct NeededRecords {
    pub needs: Needs,
    /// The ordinals of keys and tokens.
    ordinals: BTreeSet<u64>,
    checks: Vec<Id<Check>>,
}

impl NeededRecords {
    pub fn new(needs: Needs) -> Self {
        Self { needs, ordinals: BTreeSet::new(), checks: Vec::new() }
    }
}

impl Analysis for NeededRecords {
    fn parts(&self) -> Parts {
        ops::PARTS
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, _: &State) {
        let (needs, ordinal) = (&self.needs, seen.entry.record.ordinal());
        match (seen.entry.row, seen.member) {
            (Row::Kv(kv), _) if needs.has(Need::Key(kv.key)) => _ = self.ordinals.insert(ordinal),
            (Row::Token(token), _)
                if needs.has(Need::Token(token.accessor)) || needs.has(Need::Token(token.secret)) =>
            {
                self.ordinals.insert(ordinal);
            }
            (Row::Register(register), Some(Member::Check(id)))
                if register
                    .checks
                    .iter()
                    .any(|check| needs.has(Need::Check(register.node.name, check.id))) =>
            {
                self.checks.push(id);
            }
            _ => {}
        }
    }
}

/// The rows that must stay, with all that they can't stay without.
struct Staying {
    nodes: Column<Node, bool>,
    instances: Column<Instance, bool>,
    checks: BTreeSet<Id<Check>>,
    /// The nodes whose sessions all stay. One session's end can end another on its node, through a check.
    session_nodes: Column<Node, bool>,
    /// The pods and the like that have an instance which stays.
    owners: HashSet<Id<OwnerName>>,
}

impl Staying {
    fn new(needed: &NeededRecords, state: &State, facts: &Facts<'_>) -> Self {
        let catalog = &state.catalog;
        let mut staying = Self {
            nodes: catalog.nodes.column(false),
            instances: catalog.instances.column(false),
            checks: needed.checks.iter().copied().collect(),
            session_nodes: catalog.nodes.column(false),
            owners: HashSet::default(),
        };
        staying.add_sessions(needed, state);
        staying.add_instances(&needed.needs, catalog, facts);
        for (id, _) in catalog.nodes.iter() {
            staying.nodes[id] |=
                staying.session_nodes[id] || needed.needs.has(Need::Node(catalog.nodes.name(id)));
        }
        staying
    }

    /// A session is needed if a command names it, or writes a key that it holds.
    fn add_sessions(&mut self, needed: &NeededRecords, state: &State) {
        let locks = state.locks.iter().filter(|lock| needed.ordinals.contains(&lock.ordinal));
        let holders: HashSet<u128> = locks.map(|lock| lock.session).collect();
        for session in &state.sessions.all {
            let is_needed =
                |id: u128| holders.contains(&id) || needed.needs.has(Need::Session(uuid_text(id).as_bytes()));
            self.session_nodes[session.node] |= session.id.is_some_and(is_needed);
        }
        // A check that follows a session turns critical when that ends.
        for (check, _) in state.catalog.session_checks.iter().filter(|(check, _)| self.checks.contains(check))
        {
            self.session_nodes[state.catalog.checks.within(*check).0] = true;
        }
        for &(check, place) in &state.sessions.checks {
            if self.session_nodes[state.sessions.all[place].node] {
                self.checks.insert(check);
            }
        }
    }

    /// An instance stays together with its sidecars, and with the other instances of its pod.
    fn add_instances(&mut self, needs: &Needs, catalog: &Catalog, facts: &Facts<'_>) {
        for &check in &self.checks {
            self.nodes[catalog.checks.within(check).0] = true;
            if let Some(instance) = catalog.checks[check].instance {
                self.instances[instance] = true;
            }
        }
        for (id, _) in catalog.instances.iter() {
            let node = catalog.nodes.name(catalog.node_of(id));
            if self.instances[id] || needs.has(Need::Instance(node, catalog.instances.name(id))) {
                self.instances[id] = true;
                self.instances[catalog.served_by(id).unwrap_or(id)] = true;
                self.owners.extend(facts.owner_of(id));
            }
        }
        for (id, ..) in catalog.present_instances() {
            self.instances[id] |= catalog.served_by(id).is_some_and(|served| self.instances[served])
                || facts.owner_of(id).is_some_and(|owner| self.owners.contains(&owner));
            self.nodes[catalog.node_of(id)] |= self.instances[id];
        }
    }
}

/// The ranges without these ordinals.
fn without(ranges: &[Range<u64>], ordinals: &BTreeSet<u64>) -> Vec<Range<u64>> {
    let mut left = Vec::new();
    for range in ranges {
        let mut start = range.start;
        for &ordinal in ordinals.range(range.clone()) {
            left.push(start..ordinal);
            start = ordinal + 1;
        }
        left.push(start..range.end);
    }
    left
}

impl Selection {
    /// How many things are selected.
    fn count(&self) -> u64 {
        let nodes = self.nodes.iter().filter(|(_, reason)| reason.is_some()).count();
        let instances = self.instances.iter().filter(|(_, reason)| reason.is_some()).count();
        let records = self.deletions.iter().map(|deletion| match deletion {
            Operation::DeleteTree(tree) => tree.keys(),
            _ => 1,
        });
        let others = nodes + instances + self.checks.len() + self.sessions.len() + self.dead_tokens.len();
        others as u64 + records.sum::<u64>()
    }

    fn spare_catalog(&mut self, staying: &mut Staying, catalog: &Catalog, facts: &Facts<'_>) {
        for (id, ..) in catalog.present_instances() {
            // An instance that is dead only by its node is alive if that node is.
            let is_by_node =
                matches!(self.instances[id], Some(Reason::Dead(Evidence::FailedNode | Evidence::NotMember)));
            if staying.instances[id] || is_by_node && staying.nodes[catalog.node_of(id)] {
                self.instances[id] = None;
                staying.owners.extend(facts.owner_of(id));
            }
        }
        for (id, _) in staying.nodes.iter().filter(|(_, stays)| **stays) {
            self.nodes[id] = None;
        }
        self.checks.retain(|check| !staying.checks.contains(check));
    }

    /// Spares what is needed, and returns how many things that is.
    pub fn spare(&mut self, needed: &NeededRecords, state: &State, facts: &Facts<'_>) -> u64 {
        let before = self.count();
        let mut staying = Staying::new(needed, state, facts);
        self.spare_catalog(&mut staying, &state.catalog, facts);
        self.sessions.retain(|&place| !staying.session_nodes[state.sessions.all[place].node]);
        self.dead_tokens.retain(|&place| {
            let token = &facts.tokens[place];
            !needed.ordinals.contains(&token.ordinal)
                && token.owner.is_none_or(|owner| !staying.owners.contains(&owner))
        });
        self.deletions.retain_mut(|deletion| match deletion {
            Operation::DeleteKey(Key { ordinal, .. }) | Operation::DeleteToken { ordinal, .. } => {
                !needed.ordinals.contains(ordinal)
            }
            Operation::DeleteTree(tree) => {
                tree.records = without(&tree.records, &needed.ordinals);
                tree.keys() > 0
            }
            _ => !needed.needs.has_other_writes,
        });
        before - self.count()
    }
}
