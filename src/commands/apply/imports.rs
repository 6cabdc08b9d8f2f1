//! Guards a plan of format 1, which names a row imported from a peer just as it names a local one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::{
    api::{Api, folded, folded_scope},
    report::Skip,
};
use crate::{
    base::{error::Result, text::encoded},
    rewrite::plan::{Action, OnlinePlan, Removable},
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ImportedNode {
    node: String,
    #[serde(default)]
    peer_name: String,
    services: Option<Vec<ImportedPart>>,
    checks: Option<Vec<ImportedPart>>,
}

#[derive(Deserialize)]
struct ImportedPart {
    #[serde(rename = "ID", alias = "CheckID")]
    id: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum PartOfNode {
    Node,
    Instance(Vec<u8>),
    Check(Vec<u8>),
}

#[derive(Default)]
struct Partition {
    /// The peer of each imported row, by its node and ID.
    peers: BTreeMap<(Vec<u8>, PartOfNode), String>,
    is_partly_hidden: bool,
}

/// The imported rows of each partition. The map is empty for a plan that can only mean local rows.
#[derive(Default)]
pub(super) struct Imports(BTreeMap<Vec<u8>, Partition>);

fn may_have_peers(api: &Api<'_>, query: &str) -> Result<bool> {
    // This is tried once, since Consul answers with an error of its own where peering is turned off.
    let answer = match api.client.call("GET", &format!("/v1/peerings?{query}"), ()) {
        Ok(answer) => answer,
        Err(error) => return Err(api.failure("list the peers", &error.to_string())),
    };
    Ok(match answer.status {
        404 => false,
        200 => !serde_json::from_slice::<Vec<Json>>(&answer.body).is_ok_and(|peers| peers.is_empty()),
        _ => true,
    })
}

impl Partition {
    fn read(api: &Api<'_>, name: &str) -> Result<Self> {
        let mut partition = Self::default();
        if !may_have_peers(api, &api.query_in(name, ""))? {
            return Ok(partition);
        }
        // No other endpoint lists imported nodes.
        let filter = encoded("PeerName != \"\"");
        let path = format!("/v1/internal/ui/nodes?{}&filter={filter}", api.query_in(name, "*"));
        let listing = api.get::<Vec<ImportedNode>>("list the imported nodes", &path)?;
        partition.is_partly_hidden = listing.is_filtered;
        for node in listing.content.into_iter().filter(|node| !node.peer_name.is_empty()) {
            let mut parts = vec![PartOfNode::Node];
            parts.extend(
                node.services.iter().flatten().map(|service| PartOfNode::Instance(folded(&service.id))),
            );
            parts.extend(node.checks.iter().flatten().map(|check| PartOfNode::Check(folded(&check.id))));
            for part in parts {
                partition.peers.insert((folded(&node.node), part), node.peer_name.clone());
            }
        }
        Ok(partition)
    }
}

impl Imports {
    pub fn read(api: &Api<'_>, plan: &OnlinePlan) -> Result<Self> {
        let mut imports = Self::default();
        if plan.names_only_local_rows() {
            return Ok(imports);
        }
        for action in &plan.actions {
            let key = folded_scope(&action.partition);
            if action.target.catalog_node().is_some()
                && api.has_scope_of(action)
                && !imports.0.contains_key(&key)
            {
                imports.0.insert(key, Partition::read(api, &action.partition)?);
            }
        }
        Ok(imports)
    }

    /// Why the action may have been meant for a peer's row.
    pub fn doubt_about(&self, action: &Action) -> Option<Skip> {
        let partition = self.0.get(&folded_scope(&action.partition))?;
        let node = folded(action.target.catalog_node()?);
        let part = match &action.target {
            Removable::Instance { id, .. } => PartOfNode::Instance(folded(id)),
            Removable::Check { id, .. } => PartOfNode::Check(folded(id)),
            _ => PartOfNode::Node,
        };
        match partition.peers.get(&(node, part)) {
            Some(peer) => Some(Skip::ImportedNamesake { peer: peer.clone() }),
            None if partition.is_partly_hidden => Some(Skip::ImportsHidden),
            None => None,
        }
    }
}
