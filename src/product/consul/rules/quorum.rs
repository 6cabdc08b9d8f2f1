//! What a snapshot records of raft's servers, and of autopilot.

use crate::{
    base::{
        collector::Collector,
        finding::{Code, Finding},
        steps::Steps,
    },
    product::{
        consul::state::{State, catalog::Catalog, health::Agent},
        questions::KnownNode,
    },
};

pub(crate) fn examine_autopilot(state: &State, findings: &mut Collector) {
    if let Some((autopilot, location)) = &state.settings.autopilot
        && !autopilot.cleanup_dead_servers
    {
        let finding =
            Finding::new(Code::AutopilotCleanupOff, *location, "autopilot's CleanupDeadServers is off");
        let enable = Steps::command("consul operator autopilot set-config -cleanup-dead-servers=true")
            .reaching("From then on, autopilot removes every server that fails or is replaced.");
        findings.push(finding.fixed_by(enable));
    }
}

/// The datacenter's own nodes.
pub(crate) fn known_servers(catalog: &Catalog) -> Vec<KnownNode> {
    known_nodes(catalog).into_iter().filter(|node| node.is_server).collect()
}

pub(crate) fn known_nodes(catalog: &Catalog) -> Vec<KnownNode> {
    let mut nodes = Vec::new();
    for (id, node) in catalog.nodes.iter().filter(|(id, node)| node.present && !catalog.is_imported(*id)) {
        nodes.push(KnownNode {
            name: catalog.nodes.name(id).into(),
            uuid: node.uuid,
            address: node.address.clone(),
            is_server: node.is_server,
            has_failed: catalog.agent(id) == Agent::Failed,
        });
    }
    nodes
}
