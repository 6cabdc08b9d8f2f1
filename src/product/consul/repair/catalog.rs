//! The fixes that need the whole catalog.

use foldhash::{HashMap, HashSet};

use crate::{
    base::{
        finding::Finding,
        mend::Mend,
        name_table::{Column, Id},
        names::uuid_text,
    },
    product::{
        consul::state::catalog::{Catalog, Instance, Member, Node},
        mending::{Change, Ledger},
    },
    rewrite::patch::Patch,
};

struct CatalogMender<'a> {
    catalog: &'a Catalog,
    /// The catalog's own lookup needs rising ordinals, which a round that moved a record has not left.
    members: HashMap<u64, Member>,
    records_of_node: Column<Node, Vec<u64>>,
    record_of_instance: Column<Instance, u64>,
    /// A node's records are changed once in a round, however many findings it has.
    mended_nodes: HashSet<Id<Node>>,
}

impl<'a> CatalogMender<'a> {
    fn new(catalog: &'a Catalog) -> Self {
        let mut mender = Self {
            catalog,
            members: HashMap::default(),
            records_of_node: catalog.nodes.column(Vec::new()),
            record_of_instance: catalog.instances.column(0),
            mended_nodes: HashSet::default(),
        };
        for (ordinal, member) in catalog.records.iter() {
            mender.members.insert(ordinal, member);
            mender.records_of_node[catalog.place_of(member).0].push(ordinal);
            if let Member::Instance(id) = member {
                mender.record_of_instance[id] = ordinal;
            }
        }
        mender
    }

    fn mend(&mut self, finding: &Finding, ledger: &mut Ledger, round: &mut Patch) {
        let Some(&member) = self.members.get(&finding.ordinal()) else { return };
        let (node, instance) = self.catalog.place_of(member);
        if let (Some(Mend::MoveAfterService), Some(instance)) = (finding.mend(), instance) {
            ledger.admit(Change::new(finding, "moved the check after its service", false));
            return round.move_after(finding.ordinal(), self.record_of_instance[instance]);
        }
        if !self.mended_nodes.insert(node) {
            return;
        }
        let keeps_id = finding.mend() == Some(&Mend::KeepFirstNodeId);
        let action = match finding.mend() {
            Some(Mend::KeepFirstNodeId) => "gave all the node's records its first ID",
            Some(Mend::ClearNodeId) => "cleared the earlier node's ID",
            _ => "wrote its node in one spelling and with no ID",
        };
        if !ledger.admit(Change::new(finding, action, keeps_id)) {
            return;
        }
        let first_id = self.catalog.nodes[node].uuid.map(uuid_text).unwrap_or_default();
        for &ordinal in &self.records_of_node[node] {
            if keeps_id {
                round.set(ordinal, &["ID"], &first_id);
            } else {
                round.set(ordinal, &["Node"], &self.catalog.nodes.name(node));
                round.set(ordinal, &["ID"], &"");
            }
        }
    }
}

fn needs_catalog(finding: &&Finding) -> bool {
    matches!(
        finding.mend(),
        Some(Mend::MoveAfterService | Mend::ClearNodeId | Mend::UnifyNode | Mend::KeepFirstNodeId)
    )
}

/// Mends the findings that need the catalog, and returns those about other records.
pub(super) fn mend<'f>(
    findings: Vec<&'f Finding>,
    catalog: &Catalog,
    ledger: &mut Ledger,
    round: &mut Patch,
) -> Vec<&'f Finding> {
    let (own, mut others): (Vec<&Finding>, Vec<&Finding>) = findings.into_iter().partition(needs_catalog);
    if own.is_empty() {
        return others;
    }
    let mut mender = CatalogMender::new(catalog);
    for finding in &own {
        mender.mend(finding, ledger, round);
    }
    let taken: HashSet<u64> = own.iter().map(|finding| finding.ordinal()).collect();
    others.retain(|finding| !taken.contains(&finding.ordinal()));
    others
}
