//! Nomad's own service registrations whose allocation or node is gone.

use foldhash::HashMap;
use serde::Serialize;

use super::Type;
use crate::{
    base::{error::Result, text::Text},
    format::{
        archive::source::Source,
        scan::{framing::Product, pass::Pass},
    },
    product::any::{View, walk_any},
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

/// By their IDs, whether each node is down and each allocation terminal.
#[derive(Default)]
struct Ended {
    nodes: HashMap<Text, bool>,
    allocations: HashMap<Text, bool>,
}

impl Ended {
    /// `None` if both are there and running.
    fn evidence(&self, allocation: &Text, node: &Text) -> Option<Gone> {
        match (self.allocations.get(allocation), self.nodes.get(node)) {
            (None, _) => Some(Gone::AllocationMissing),
            (Some(true), _) => Some(Gone::AllocationTerminal),
            (_, None) => Some(Gone::NodeMissing),
            (_, Some(true)) => Some(Gone::NodeDown),
            (Some(false), Some(false)) => None,
        }
    }
}

pub(crate) fn stale(source: &Source, pass: Pass) -> Result<NomadStaleness> {
    let (mut ended, mut registrations) = (Ended::default(), Vec::new());
    let scanned = walk_any(pass, |item| match item.view {
        View::Nomad(Type::NODE, node) => {
            ended.nodes.insert(node.id.into(), node.status == b"down");
        }
        View::Nomad(Type::ALLOC, alloc) => {
            ended.allocations.insert(alloc.id.into(), !alloc.may_run());
        }
        View::Nomad(Type::SERVICE, view) => {
            let names = [view.namespace, view.service, view.id, view.alloc, view.node].map(Text::from);
            registrations.push((names, item.record.size()));
        }
        _ => {}
    })?;
    let (mut instances, mut alive) = (Vec::new(), 0);
    for ([namespace, service, id, allocation, node], bytes) in registrations {
        match ended.evidence(&allocation, &node) {
            Some(evidence) => {
                instances.push(Registration { namespace, service, id, allocation, node, evidence, bytes })
            }
            None => alive += 1,
        }
    }
    Ok(NomadStaleness {
        file: source.name(),
        product: scanned.product,
        partial: scanned.integrity.is_damaged(),
        dead: instances.len() as u64,
        alive,
        instances,
    })
}
