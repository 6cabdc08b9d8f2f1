//! Nomad's own service registrations whose allocation or node is gone.

use foldhash::HashMap;
use serde::Serialize;

use crate::{
    archive::source::Source,
    error::Result,
    nomad::Type,
    product::any::{View, walk_any},
    scan::{framing::Product, pass::Pass},
    text::Text,
};

#[derive(Serialize)]
pub(crate) struct NomadStaleness {
    pub file: Text,
    pub product: Product,
    pub partial: bool,
    pub dead: u64,
    pub alive: u64,
    /// The dead ones.
    pub instances: Vec<Registration>,
}

#[derive(Serialize)]
pub(crate) struct Registration {
    pub namespace: Text,
    pub service: Text,
    pub id: Text,
    pub allocation: Text,
    pub node: Text,
    pub evidence: Gone,
    pub bytes: u64,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Gone {
    AllocationMissing,
    AllocationTerminal,
    NodeMissing,
    NodeDown,
}

pub(crate) fn stale(source: &Source, pass: Pass) -> Result<NomadStaleness> {
    let (mut has_ended, mut registrations) = (HashMap::<(Type, Text), bool>::default(), Vec::new());
    let scanned = walk_any(pass, |item| match item.view {
        View::Nomad(Type::NODE, node) => {
            _ = has_ended.insert((Type::NODE, node.id.into()), node.status == b"down")
        }
        View::Nomad(Type::ALLOC, alloc) => {
            _ = has_ended.insert((Type::ALLOC, alloc.id.into()), alloc.is_terminal())
        }
        View::Nomad(Type::SERVICE, view) => registrations.push((
            [view.namespace, view.service, view.id, view.alloc, view.node].map(Text::from),
            item.record.size(),
        )),
        _ => {}
    })?;
    let all = registrations.len() as u64;
    let judged =
        registrations.into_iter().filter_map(|([namespace, service, id, allocation, node], bytes)| {
            let evidence = match (
                has_ended.get(&(Type::ALLOC, allocation.clone())),
                has_ended.get(&(Type::NODE, node.clone())),
            ) {
                (None, _) => Gone::AllocationMissing,
                (Some(true), _) => Gone::AllocationTerminal,
                (_, None) => Gone::NodeMissing,
                (_, Some(true)) => Gone::NodeDown,
                (Some(false), Some(false)) => return None,
            };
            Some(Registration { namespace, service, id, allocation, node, evidence, bytes })
        });
    let instances: Vec<Registration> = judged.collect();
    let dead = instances.len() as u64;
    Ok(NomadStaleness {
        file: source.name(),
        product: scanned.product,
        partial: scanned.integrity.is_damaged(),
        dead,
        alive: all - dead,
        instances,
    })
}
