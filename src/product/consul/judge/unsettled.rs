//! What an inventory lacks, and that stays because it may be another cluster's or the list may not be whole.

use std::collections::BTreeMap;

use super::{Judgement, facts::Facts};
use crate::{
    base::{
        finding::{Code, Finding},
        hint::Hint,
        name_table::Id,
        text::Text,
        units::some_of,
    },
    evidence::verdict::{Evidence, Ruling},
    product::{
        consul::state::catalog::{Catalog, Instance, Node},
        staleness::{Doubt, Things, Unsettled},
    },
};

fn partition_name(catalog: &Catalog, node: Id<Node>) -> Text {
    match catalog.scopes.get(catalog.nodes.within(node)).partition {
        b"" => "default".into(),
        name => name.into(),
    }
}

fn is_paired_sidecar(catalog: &Catalog, id: Id<Instance>) -> bool {
    catalog.served_by(id).is_some_and(|served| catalog.is_present(served))
}

/// What stays only because no list is known to be whole.
pub(super) fn unlisted(catalog: &Catalog, judgement: &Judgement) -> Things {
    let is_unlisted = |ruling: &Ruling| ruling.evidence == Evidence::Unlisted;
    let instances =
        catalog.present_instances().map(|(id, ..)| id).filter(|&id| !is_paired_sidecar(catalog, id));
    Things {
        instances: instances.filter(|&id| is_unlisted(&judgement.instances[id])).count() as u64,
        nodes: judgement.nodes.iter().filter(|(_, ruling)| is_unlisted(ruling)).count() as u64,
        tokens: judgement.tokens.iter().filter(|ruling| is_unlisted(ruling)).count() as u64,
    }
}

/// What may be another cluster's.
pub(super) fn gather(catalog: &Catalog, facts: &Facts<'_>, judgement: &Judgement) -> Vec<Unsettled> {
    let mut groups = BTreeMap::<(Doubt, Text), Things>::new();
    for (id, ruling) in judgement.nodes.iter() {
        if let Some(doubt) =
            facts.nodes[id].doubt.filter(|&doubt| doubt != Doubt::Unlisted && !ruling.is_dead())
        {
            groups.entry((doubt, partition_name(catalog, id))).or_default().nodes += 1;
        }
    }
    for (id, _, service) in catalog.present_instances() {
        let Some(doubt) = facts.standing(id).doubt else { continue };
        if is_paired_sidecar(catalog, id) || judgement.instances[id].evidence != Evidence::MaybeOtherCluster {
            continue;
        }
        let name = match doubt {
            Doubt::Unlisted => continue,
            Doubt::Partition => partition_name(catalog, catalog.node_of(id)),
            Doubt::Service => catalog.service_label(service),
            Doubt::Node | Doubt::SharedNode | Doubt::AuthMethod => catalog.node_label(catalog.node_of(id)),
        };
        groups.entry((doubt, name)).or_default().instances += 1;
    }
    for (token, ruling) in facts.tokens.iter().zip(&judgement.tokens) {
        if ruling.evidence == Evidence::MaybeOtherCluster {
            groups.entry((Doubt::AuthMethod, facts.inquiry.method_name(token.login))).or_default().tokens +=
                1;
        }
    }
    groups.into_iter().map(|((doubt, name), things)| Unsettled { doubt, name, things }).collect()
}

pub(super) fn warnings(groups: &[Unsettled], unlisted: Things) -> Vec<Finding> {
    let mut warnings = Vec::new();
    if !groups.is_empty() {
        let total = Things {
            instances: groups.iter().map(|group| group.things.instances).sum(),
            nodes: groups.iter().map(|group| group.things.nodes).sum(),
            tokens: groups.iter().map(|group| group.things.tokens).sum(),
        };
        let message = format!(
            "The inventory lacks {total} that may belong to another cluster ({}). A prune keeps whatever \
             is in such doubt.",
            some_of(groups.iter().map(Unsettled::place), 3)
        );
        let mut hints = Vec::new();
        for (is_service, hint) in [(false, &Hint::CoverDatacenter), (true, &Hint::CoverCluster)] {
            if groups.iter().any(|group| (group.doubt == Doubt::Service) == is_service) {
                hints.push(hint.words());
            }
        }
        warnings
            .push(Finding::note(Code::MaybeOtherCluster, message).fixed_by(Hint::Worded(hints.join(" "))));
    }
    if unlisted != Things::default() {
        let message = format!(
            "A prune keeps {unlisted} that the inventory lacks, because a list can be filtered, cut or old."
        );
        warnings.push(Finding::note(Code::Unlisted, message).fixed_by(Hint::CoverNamespaces));
    }
    warnings
}
