//! What one pass learns about each node, instance and login token, beyond the catalog's outline.

use super::criteria::Criteria;
use crate::{
    analysis::clock::Pairs,
    consul::{
        entry::Entry,
        name_table::{Column, Id, ScopeId, Table},
        names,
        registrars::{self, Owner, Registrar},
        state::{
            catalog::{Catalog, Instance, Member, Node},
            load::{Feature, InstanceLoad, Load},
        },
        tables::RecordType,
        views::{
            on_demand::CaConfig,
            register::Register,
            row::{Row, Token},
        },
    },
    inventory::{Inquiry, Sighting},
    text::Text,
};

#[derive(Clone, Copy, Default)]
pub(crate) struct NodeFacts {
    pub sighting: Sighting,
    /// Of anything on it.
    pub last_change: u64,
    /// It has a check or a session of its own, so it is more than a place for instances.
    pub is_used: bool,
    /// Of its own record and checks.
    pub bytes: u64,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct InstanceFacts {
    pub registrar: Registrar,
    pub sighting: Sighting,
    /// Of the instance or one of its checks.
    pub last_change: u64,
    pub load: InstanceLoad,
    pub owner: Option<Id<OwnerName>>,
}

#[derive(Default)]
pub(crate) struct OwnerName;

/// A login token whose pod an inventory calls dead.
pub(crate) struct TokenFacts {
    pub ordinal: u64,
    pub accessor: Option<u128>,
    pub scope: ScopeId,
    pub sighting: Sighting,
    pub last_change: u64,
    pub owner: Option<Id<OwnerName>>,
}

pub(crate) struct Facts<'a> {
    pub criteria: &'a Criteria,
    pub(super) inquiry: Inquiry<'a>,
    pairs: Pairs,
    pub nodes: Column<Node, NodeFacts>,
    pub instances: Column<Instance, InstanceFacts>,
    pub tokens: Vec<TokenFacts>,
    /// Of all of `tokens` together.
    pub token_load: Load,
    owners: Table<(), OwnerName>,
    /// The CA's, which stays when every server is replaced.
    pub cluster_id: Vec<u8>,
}

impl<'a> Facts<'a> {
    pub fn new(criteria: &'a Criteria) -> Self {
        let (pairs, nodes, instances, tokens, token_load, owners, cluster_id) = Default::default();
        Self {
            criteria,
            inquiry: Inquiry::new(&criteria.live),
            pairs,
            nodes,
            instances,
            tokens,
            token_load,
            owners,
            cluster_id,
        }
    }

    /// `member` is what [`Catalog::visit`] made of the entry.
    pub fn visit(&mut self, entry: &Entry<'_>, load: &Load, member: Option<Member>, catalog: &mut Catalog) {
        self.pairs.visit(entry);
        match (entry.row, member) {
            (Row::Register(register), Some(member)) => {
                self.add_member(register, member, entry.row.highest_index(), load, catalog)
            }
            (Row::Token(token), _) if !self.criteria.live.all.is_empty() => {
                self.add_token(token, entry.record.ordinal(), load, catalog)
            }
            (Row::Session(session), _) => {
                self.nodes.reach(catalog.node(session.scope, session.node)).is_used = true
            }
            (Row::Other, _) if entry.record_type() == RecordType::CA_CONFIG => {
                self.cluster_id = entry
                    .record
                    .deserialize::<CaConfig<'_>>()
                    .map_or(Vec::new(), |config| config.cluster_id.0.into());
            }
            _ => {}
        }
    }

    fn keep(&mut self, owner: Option<Owner<'_>>) -> Option<Id<OwnerName>> {
        owner.filter(|_| self.criteria.keeps_owners).map(|owner| self.owners.entry((), &owner.label().0))
    }

    pub fn owner(&self, id: Option<Id<OwnerName>>) -> Option<Text> {
        id.map(|id| self.owners.name(id).into())
    }

    fn add_member(
        &mut self,
        register: &Register<'_>,
        member: Member,
        index: u64,
        load: &Load,
        catalog: &Catalog,
    ) {
        let (node, instance) = match member {
            Member::Node(node) => (node, None),
            Member::Instance(id) => (catalog.node_of(id), Some(id)),
            Member::Check(id) => (catalog.checks.within(id).0, catalog.checks[id].instance),
        };
        let of_node = self.nodes.reach(node);
        of_node.last_change = of_node.last_change.max(index);
        let Some(id) = instance else {
            of_node.is_used |= load[Feature::Checks] > 0;
            of_node.bytes += load.bytes;
            return;
        };
        // The record's highest index may be that of the node, which changes for its own reasons.
        let own_indexes = register
            .checks
            .iter()
            .map(|check| check.modify_index)
            .chain(register.service.map(|service| service.modify_index));
        let mut facts = *self.instances.reach(id);
        facts.last_change = own_indexes.fold(facts.last_change, u64::max);
        facts.load.add(load);
        if let Some(service) = register.service {
            let (registrar, owner) = registrars::registration(service);
            (facts.registrar, facts.owner) = (registrar, self.keep(owner));
            // A peer's pods are in another cluster, whatever they are called.
            if !catalog.is_imported(node) {
                let by_name = self.inquiry.service(&[service.name, service.owner(), service.id]);
                facts.sighting = owner
                    .map(|owner| self.inquiry.owner(owner))
                    .filter(|sighting| *sighting != Sighting::NotCovered)
                    .unwrap_or(by_name);
            }
        }
        self.instances[id] = facts;
    }

    fn add_token(&mut self, token: &Token<'_>, ordinal: u64, load: &Load, catalog: &mut Catalog) {
        let Some(owner) = registrars::login_pod(token).map(Owner::Pod) else { return };
        let sighting = self.inquiry.owner(owner);
        if !matches!(sighting, Sighting::NotCovered | Sighting::Alive) {
            let (accessor, scope, owner) =
                (names::uuid(token.accessor), catalog.scopes.id(token.scope), self.keep(Some(owner)));
            self.tokens.push(TokenFacts {
                ordinal,
                accessor,
                scope,
                sighting,
                last_change: token.modify_index,
                owner,
            });
            self.token_load += load;
        }
    }

    /// Settles what needs the whole catalog, and hands over the pairs for the clock.
    pub(super) fn finish(&mut self, catalog: &Catalog) -> Pairs {
        for (id, _) in catalog.nodes.iter() {
            let sighting = catalog.agent(id).map(|_| self.inquiry.node(catalog.nodes.name(id)));
            self.nodes.reach(id).sighting = sighting.unwrap_or_default();
        }
        catalog.instances.iter().for_each(|(id, _)| _ = self.instances.reach(id));
        std::mem::take(&mut self.pairs)
    }
}
