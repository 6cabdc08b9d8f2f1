//! What a pass learns about each node, instance and login token, beyond what the state holds.

use super::{
    coverage::{Coverage, OwnerStanding},
    inquiry::{Inquiry, Overlap},
};
use crate::{
    base::{
        name_table::{Column, Id, NameTable, ScopeId},
        names,
        text::Text,
    },
    evidence::{
        clock::ClockPoints,
        inventory::{Inventories, Sighting},
        owner::{Owner, Registrar},
        request::EvidenceRequest,
    },
    memory::load::Load,
    product::{
        consul::{
            registrars,
            state::{
                Analysis, CatalogDetail, Parts, Seen, State,
                catalog::{Catalog, Instance, Member, Node},
            },
            tables::RecordType,
            views::{register::Register, row::Row, token::TokenView},
        },
        staleness::{Doubt, Listing},
    },
};

#[derive(Clone, Copy, Default)]
pub(crate) struct NodeFacts {
    pub sighting: Sighting,
    pub doubt: Option<Doubt>,
    /// The index of the last change of anything on it.
    pub last_change: u64,
    /// The node has a check or a session of its own, so it is more than a place for instances.
    pub is_used: bool,
    /// The size of its own record and checks.
    pub bytes: u64,
}

#[derive(Default)]
pub(crate) struct OwnerName;

/// A login token whose pod an inventory calls dead.
pub(crate) struct TokenFacts {
    pub ordinal: u64,
    pub accessor: Option<u128>,
    pub scope: ScopeId,
    /// What an inventory says of the owner. It is not covered if that inventory may not speak for it.
    pub sighting: Sighting,
    /// The token's place among the inquiry's logins.
    pub(super) login: u32,
    pub last_change: u64,
    pub owner: Option<Id<OwnerName>>,
}

pub(crate) struct Facts<'a> {
    pub request: &'a EvidenceRequest,
    pub inventories: &'a Inventories,
    pub listing: Listing,
    pub(super) inquiry: Inquiry<'a>,
    /// What each inventory shares with the catalog, in the order of the inventories.
    pub overlaps: Vec<Overlap>,
    points: ClockPoints,
    pub nodes: Column<Node, NodeFacts>,
    /// The index of the last change of each instance or one of its checks.
    pub last_changes: Column<Instance, u64>,
    pub registrars: Column<Instance, Registrar>,
    /// Each instance's owner. The column is empty if the listing has only totals.
    instance_owners: Column<Instance, Option<Id<OwnerName>>>,
    /// What the inventories say of each owner. The column is empty if there is no inventory.
    standings: Column<Instance, OwnerStanding>,
    pub tokens: Vec<TokenFacts>,
    /// The load of all of `tokens` together.
    pub token_load: Load,
    owners: NameTable<(), OwnerName>,
}

impl Analysis for Facts<'_> {
    fn parts(&self) -> Parts {
        Parts { footprint: true, catalog: CatalogDetail::Checks, sessions: true, ..Parts::default() }
    }

    fn visit(&mut self, seen: &Seen<'_, '_>, state: &State) {
        self.points.visit(seen, state);
        match (seen.entry.row, seen.member) {
            (Row::Register(register), Some(member)) => {
                self.add_member(register, member, seen, &state.catalog)
            }
            _ if self.inventories.all.is_empty() => {}
            (Row::Token(token), _) => self.add_token(token, seen),
            _ if seen.entry.record_type() == RecordType::AUTH_METHOD => {
                self.inquiry.add_auth_method(seen.entry)
            }
            _ => {}
        }
    }
}

impl<'a> Facts<'a> {
    /// `inventories` are those that the request names.
    pub fn new(request: &'a EvidenceRequest, inventories: &'a Inventories, listing: Listing) -> Self {
        Self {
            request,
            inventories,
            listing,
            inquiry: Inquiry::new(inventories),
            overlaps: Vec::new(),
            points: ClockPoints::default(),
            nodes: Column::default(),
            last_changes: Column::default(),
            registrars: Column::default(),
            instance_owners: Column::default(),
            standings: Column::default(),
            tokens: Vec::new(),
            token_load: Load::NONE,
            owners: NameTable::default(),
        }
    }

    fn keep(&mut self, owner: Option<Owner<'_>>) -> Option<Id<OwnerName>> {
        match self.listing {
            Listing::Owners | Listing::EachInstance | Listing::Suspects(_) => {
                Some(self.owners.entry((), &owner?.label().0))
            }
            Listing::Totals => None,
        }
    }

    pub fn owner(&self, id: Option<Id<OwnerName>>) -> Option<Text> {
        id.map(|id| self.owners.name(id).into())
    }

    pub fn owner_of(&self, id: Id<Instance>) -> Option<Id<OwnerName>> {
        *self.instance_owners.get(id)?
    }

    /// What the inventories say of an instance.
    pub fn standing(&self, id: Id<Instance>) -> OwnerStanding {
        self.standings.get(id).copied().unwrap_or_default()
    }

    fn add_member(
        &mut self,
        register: &Register<'_>,
        member: Member,
        seen: &Seen<'_, '_>,
        catalog: &Catalog,
    ) {
        let (node, instance) = catalog.place_of(member);
        let of_node = self.nodes.reach(node);
        of_node.last_change = of_node.last_change.max(seen.entry.row.highest_index());
        let Some(id) = instance else {
            of_node.is_used |= !register.checks.is_empty();
            of_node.bytes += seen.load.bytes;
            return;
        };
        let last_change = self.last_changes.reach(id);
        // The record's highest index may be that of the node, which changes for its own reasons.
        for check in register.checks {
            *last_change = check.modify_index.max(*last_change);
        }
        let Some(service) = register.service else { return };
        *last_change = service.modify_index.max(*last_change);
        let (registrar, owner) = registrars::registration(service);
        *self.registrars.reach(id) = registrar;
        if self.listing != Listing::Totals {
            *self.instance_owners.reach(id) = self.keep(owner);
        }
        // A peer's pods are in another cluster, whatever they are called.
        if !self.inventories.all.is_empty() && !catalog.is_imported(node) {
            self.inquiry.add_instance(id, register, service, registrar, owner);
        }
    }

    fn add_token(&mut self, token: &TokenView<'_>, seen: &Seen<'_, '_>) {
        let Some(pod) = registrars::login_pod(token) else { return };
        let Some(login) = self.inquiry.add_login(pod, token, seen.scope) else { return };
        let owner = self.keep(Some(Owner::Pod(pod)));
        self.tokens.push(TokenFacts {
            ordinal: seen.entry.record.ordinal(),
            accessor: names::uuid(token.accessor),
            scope: seen.scope,
            sighting: Sighting::NotCovered,
            login,
            last_change: token.modify_index,
            owner,
        });
        self.token_load += seen.load;
    }

    fn settle_sightings(&mut self, catalog: &Catalog) {
        self.inquiry.finish();
        self.overlaps = self.inquiry.overlaps(catalog);
        let coverage = Coverage::new(&self.inquiry, catalog, self.request.age_is_evidence());
        for (id, standing) in coverage.node_standings().iter() {
            self.nodes[id].sighting = standing.sighting;
            self.nodes[id].doubt = standing.doubt;
        }
        self.standings = coverage.instance_standings();
        let standing_of = coverage.login_standings();
        for token in &mut self.tokens {
            token.sighting = standing_of(token.login).sighting;
        }
    }

    /// Settles what needs the whole state, and hands over the points for the clock.
    pub(super) fn finish(&mut self, state: &State) -> ClockPoints {
        let catalog = &state.catalog;
        for (id, _) in catalog.nodes.iter() {
            self.nodes.reach(id);
        }
        for session in &state.sessions.all {
            self.nodes[session.node].is_used = true;
        }
        for (id, _) in catalog.instances.iter() {
            self.last_changes.reach(id);
            self.registrars.reach(id);
        }
        if !self.inventories.all.is_empty() {
            self.settle_sightings(catalog);
            self.inquiry.answers = Vec::new();
        }
        std::mem::take(&mut self.points)
    }
}
