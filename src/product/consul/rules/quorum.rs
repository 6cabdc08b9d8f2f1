//! What a snapshot's catalog records of raft's servers.

use std::net::SocketAddr;

use crate::{
    base::{
        collector::Collector,
        finding::{Code, Finding},
        fix::ServerStep,
        name_table::Id,
        names::uuid,
        text::Text,
    },
    format::archive::meta::Server,
    product::consul::state::{
        State,
        catalog::{Catalog, Node},
        health::Agent,
    },
};

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Standing {
    /// That does not show it to be alive: a cluster without a quorum records no failure.
    NotFailed,
    Failed,
    /// The server of this name has its address, under another ID.
    Replaced(Text),
    Missing,
}

/// An address without its port.
pub(crate) fn host_of(address: &str) -> String {
    if let Ok(address) = address.parse::<SocketAddr>() {
        return address.ip().to_string();
    }
    match address.split_once(':') {
        Some((host, port)) if !port.contains(':') => host.into(),
        _ => address.into(),
    }
}

fn local_nodes(catalog: &Catalog) -> impl Iterator<Item = (Id<Node>, &Node)> {
    catalog.nodes.iter().filter(|(id, node)| node.present && !catalog.is_imported(*id))
}

fn servers_at<'a>(address: &str, catalog: &'a Catalog) -> impl Iterator<Item = (Id<Node>, &'a Node)> {
    let host = host_of(address);
    local_nodes(catalog).filter(move |(_, node)| node.is_server && *node.address == *host.as_bytes())
}

pub(crate) fn has_servers(catalog: &Catalog) -> bool {
    local_nodes(catalog).any(|(_, node)| node.is_server)
}

pub(crate) fn node_of(server: &Server, catalog: &Catalog) -> Option<Id<Node>> {
    let mut at_address = servers_at(&server.address, catalog);
    let found = match uuid(server.id.as_bytes()) {
        // Old servers wrote no node IDs into a snapshot.
        Some(id) => local_nodes(catalog)
            .find(|(_, node)| node.uuid == Some(id))
            .or_else(|| at_address.find(|(_, node)| node.uuid.is_none())),
        // Under raft protocol 2 a server has no ID but its address.
        None => at_address.next(),
    };
    found.map(|(id, _)| id)
}

pub(crate) fn name_of(server: &Server, catalog: &Catalog) -> Option<Text> {
    node_of(server, catalog).map(|node| catalog.nodes.name(node).into())
}

/// `all` is the membership at the moment of the catalog.
pub(crate) fn standing(server: &Server, all: &[Server], catalog: &Catalog) -> Standing {
    if let Some(node) = node_of(server, catalog) {
        return if catalog.agent(node) == Agent::Failed { Standing::Failed } else { Standing::NotFailed };
    }
    let is_at_another_port = |node: &Node| {
        all.iter().any(|other| uuid(other.id.as_bytes()) == node.uuid && other.address != server.address)
    };
    match servers_at(&server.address, catalog).find(|(_, node)| !is_at_another_port(node)) {
        Some((successor, _)) => Standing::Replaced(catalog.nodes.name(successor).into()),
        None => Standing::Missing,
    }
}

pub(crate) fn examine_autopilot(state: &State, findings: &mut Collector) {
    if let Some((autopilot, location)) = &state.settings.autopilot
        && !autopilot.cleanup_dead_servers
    {
        let finding =
            Finding::new(Code::AutopilotCleanupOff, *location, "autopilot's CleanupDeadServers is off");
        findings.push(finding.fixed_by(ServerStep::EnableDeadServerCleanup));
    }
}
