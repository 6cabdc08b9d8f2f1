//! Turns what a user names, and what the evidence shows to be dead, into operations.

pub(crate) mod finder;
mod logins;
pub(crate) mod lookup;
pub(crate) mod sparing;

use std::collections::BTreeSet;

pub(crate) use self::finder::Finder;
use super::{
    judge::{
        Judgement,
        facts::{Facts, OwnerName},
    },
    ops::Operation,
    state::{
        State,
        catalog::{Catalog, Check, Instance, Node},
        sessions::SessionPlace,
    },
};
use crate::{
    base::{
        error::Result,
        name_match::Glob,
        name_table::{Column, Id},
    },
    evidence::verdict::{Evidence, Ruling},
    format::scan::pass::Scanned,
    product::{removal::Reason, request::Names},
};

/// What is to go, before any cascade.
pub(crate) struct Selection {
    pub nodes: Column<Node, Option<Reason>>,
    pub instances: Column<Instance, Option<Reason>>,
    checks: BTreeSet<Id<Check>>,
    sessions: BTreeSet<SessionPlace>,
    /// The named keys, trees, tokens and other records.
    pub deletions: Vec<Operation>,
    /// Places in [`Facts::tokens`].
    dead_tokens: Vec<usize>,
    /// How many keys under the named prefixes are locks.
    pub locks_in_trees: u64,
    /// How many login tokens are old enough, and stay because they name a pod.
    pub old_logins_of_pods: u64,
}

/// An operation, and the grounds for it.
pub(crate) struct Selected {
    pub operation: Operation,
    pub reason: Reason,
    /// [`Evidence::Named`], unless it goes because it is dead.
    pub ruling: Ruling,
    pub owner: Option<Id<OwnerName>>,
}

impl Selected {
    fn named(operation: Operation) -> Self {
        Self { operation, reason: Reason::NAMED, ruling: Evidence::Named.into(), owner: None }
    }

    fn judged(operation: Operation, reason: Reason, judged: Ruling, owner: Option<Id<OwnerName>>) -> Self {
        let ruling = if reason == Reason::Dead(judged.evidence) { judged } else { Evidence::Named.into() };
        Self { operation, reason, ruling, owner }
    }
}

impl Selection {
    /// `finder` has been in the pass that filled `state`. A name that matches nothing is an error.
    pub fn by_name(finder: Finder<'_>, state: &State, scanned: &Scanned) -> Result<Self> {
        let (names, catalog) = (finder.names, &state.catalog);
        let mut selection = Self {
            nodes: catalog.nodes.column(None),
            instances: catalog.instances.column(None),
            checks: BTreeSet::new(),
            sessions: BTreeSet::new(),
            deletions: Vec::new(),
            dead_tokens: Vec::new(),
            locks_in_trees: finder.locks_in_trees,
            old_logins_of_pods: finder.logins.of_pods,
        };
        finder.logins.finish(state)?;
        for operation in finder.finish(scanned)? {
            selection.add(operation);
        }
        selection.add_names(names, state)?;
        for sidecar in catalog.sidecars_of(|id| selection.instances[id].is_some()) {
            selection.instances[sidecar].get_or_insert(Reason::WithService);
        }
        Ok(selection)
    }

    fn add(&mut self, operation: Operation) {
        match operation {
            Operation::DeregisterNode(id) => self.nodes[id] = Some(Reason::NAMED),
            Operation::DeregisterInstance(id) => self.instances[id] = Some(Reason::NAMED),
            Operation::DeregisterCheck(id) => _ = self.checks.insert(id),
            Operation::DestroySession(place) => _ = self.sessions.insert(place),
            deletion => self.deletions.push(deletion),
        }
    }

    fn add_names(&mut self, names: &Names, state: &State) -> Result<()> {
        let catalog = &state.catalog;
        for name in &names.nodes {
            self.add(Operation::DeregisterNode(lookup::node(catalog, name)?));
        }
        for path in &names.instances {
            self.add(Operation::DeregisterInstance(lookup::instance(catalog, path)?));
        }
        for path in &names.checks {
            self.add(Operation::DeregisterCheck(lookup::check(catalog, path)?));
        }
        for glob in &names.services {
            self.add_service(catalog, glob)?;
        }
        self.sessions.extend(lookup::sessions(state, names)?);
        Ok(())
    }

    fn add_service(&mut self, catalog: &Catalog, glob: &Glob) -> Result<()> {
        let matches = lookup::instances_of_services(catalog, glob)?;
        for (id, ..) in catalog.present_instances() {
            if matches[id] {
                self.instances[id] = Some(Reason::NAMED);
            }
        }
        Ok(())
    }

    /// What has been named keeps that reason.
    pub fn add_dead(&mut self, catalog: &Catalog, facts: &Facts<'_>, judgement: &Judgement) {
        for (id, ruling) in judgement.nodes.iter().filter(|(_, ruling)| ruling.is_dead()) {
            self.nodes[id].get_or_insert(Reason::Dead(ruling.evidence));
        }
        for (id, ..) in catalog.present_instances() {
            let ruling = judgement.instances[id];
            if ruling.is_dead() {
                self.instances[id].get_or_insert(Reason::Dead(ruling.evidence));
            }
        }
        let mut named_tokens = BTreeSet::new();
        for deletion in &self.deletions {
            if let Operation::DeleteToken { ordinal, .. } = deletion {
                named_tokens.insert(*ordinal);
            }
        }
        for (place, (token, ruling)) in facts.tokens.iter().zip(&judgement.tokens).enumerate() {
            if ruling.is_dead() && !named_tokens.contains(&token.ordinal) {
                self.dead_tokens.push(place);
            }
        }
    }

    /// The operations, in an order in which a running cluster can take them: instances before their nodes,
    /// and the dead pods' tokens last.
    pub fn operations<'s>(
        &'s self,
        facts: &'s Facts<'_>,
        judgement: &'s Judgement,
    ) -> impl Iterator<Item = Selected> + 's {
        let instances = self.instances.iter().filter_map(|(id, &reason)| {
            let (operation, owner) = (Operation::DeregisterInstance(id), facts.owner_of(id));
            Some(Selected::judged(operation, reason?, judgement.instances[id], owner))
        });
        let checks = self.checks.iter().map(|&id| Selected::named(Operation::DeregisterCheck(id)));
        let nodes = self.nodes.iter().filter_map(|(id, &reason)| {
            Some(Selected::judged(Operation::DeregisterNode(id), reason?, judgement.nodes[id], None))
        });
        let sessions = self.sessions.iter().map(|&place| Selected::named(Operation::DestroySession(place)));
        let deletions = self.deletions.iter().cloned().map(Selected::named);
        let tokens = self.dead_tokens.iter().map(|&place| {
            let (token, ruling) = (&facts.tokens[place], judgement.tokens[place]);
            let operation = Operation::DeleteToken {
                ordinal: token.ordinal,
                scope: token.scope,
                accessor: token.accessor,
            };
            Selected::judged(operation, Reason::Dead(ruling.evidence), ruling, token.owner)
        });
        instances.chain(checks).chain(nodes).chain(sessions).chain(deletions).chain(tokens)
    }
}
