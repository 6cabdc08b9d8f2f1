//! Raft's voters, held against what the catalog knows of them.

use std::net::SocketAddr;

use serde::Serialize;

use super::collector::Collector;
use crate::{
    archive::meta::Server,
    consul::{
        name_table::Id,
        names::uuid,
        state::{
            State,
            catalog::{Catalog, Node},
            health::Agent,
        },
        views::on_demand::Autopilot,
    },
    error::{Layer, Location},
    finding::{Code, Finding},
    fix::ServerStep,
    text::Safe,
    units::counted,
};

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Quorum {
    pub voters: u64,
    pub healthy: u64,
    /// How many more can fail. Negative if too many have.
    pub failure_tolerance: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Healthy,
    Failed(Id<Node>),
    /// This server has its address, under another ID.
    Replaced(Id<Node>),
    Missing,
}

pub(crate) fn standing(server: &Server, all: &[Server], catalog: &Catalog) -> Standing {
    let host = server.address.parse::<SocketAddr>().map_or_else(
        |_| server.address.split(':').next().unwrap_or_default().into(),
        |address| address.ip().to_string(),
    );
    let local = || catalog.nodes.iter().filter(|(id, node)| node.present && !catalog.is_imported(*id));
    let at_address = || local().filter(|(_, node)| node.is_server && *node.address == *host.as_bytes());
    let found = match uuid(server.id.as_bytes()) {
        Some(id) => local().find(|(_, node)| node.uuid == Some(id)),
        // Under raft protocol 2 a server has no ID but its address.
        None => at_address().next(),
    };
    let is_new = |node: &Node| {
        node.uuid.is_some()
            && !all
                .iter()
                .any(|other| uuid(other.id.as_bytes()) == node.uuid && other.address != server.address)
    };
    match (found, at_address().find(|(_, node)| is_new(node))) {
        (Some((id, _)), _) if catalog.agent(id) == Agent::Failed => Standing::Failed(id),
        (Some(_), _) => Standing::Healthy,
        (None, Some((id, _))) => Standing::Replaced(id),
        // Old servers wrote no node IDs into a snapshot.
        (None, None)
            if at_address().any(|(id, node)| node.uuid.is_none() && catalog.agent(id) != Agent::Failed) =>
        {
            Standing::Healthy
        }
        (None, None) => Standing::Missing,
    }
}

fn tolerance(voters: u64, healthy: u64) -> i64 {
    healthy as i64 - (voters / 2 + 1) as i64
}

/// `None` for a voter that is healthy.
fn voter_finding(server: &Server, all: &[Server], catalog: &Catalog) -> Option<Finding> {
    let (code, what) = match standing(server, all, catalog) {
        Standing::Healthy => return None,
        Standing::Failed(node) => {
            (Code::VoterFailed, format!("is node {}, which has failed", catalog.node_label(node)))
        }
        Standing::Replaced(node) => (
            Code::VoterReplaced,
            format!("was replaced: node {} has its address under another ID", catalog.node_label(node)),
        ),
        Standing::Missing => (Code::VoterMissing, "is missing from the catalog".into()),
    };
    let message =
        format!("voter {} at {} {what}", Safe(server.id.as_bytes()), Safe(server.address.as_bytes()));
    let step = ServerStep::RemovePeer { id: server.id.clone(), is_address: server.id == server.address };
    Some(Finding::new(code, Location::of(Layer::Meta), message).fixed_by(step))
}

/// `None` if every voter is healthy.
fn quorum_finding(quorum: Quorum, autopilot: Option<&Autopilot>) -> Option<Finding> {
    let Quorum { voters, healthy, failure_tolerance } = quorum;
    if healthy == voters {
        return None;
    }
    let place = Location::of(Layer::Meta);
    let state = format!("{healthy} of {} are healthy", counted(voters, "voter"));
    if failure_tolerance < 0 {
        let message = format!("{state}, and the quorum is {}", voters / 2 + 1);
        return Some(Finding::new(Code::QuorumLost, place, message).fixed_by(ServerStep::ExportHealthyPeers));
    }
    let mut message = format!(
        "{state}, so the failure tolerance is {failure_tolerance}, not {}",
        tolerance(voters, voters)
    );
    if let Some(autopilot) = autopilot.filter(|autopilot| autopilot.min_quorum >= voters) {
        message += &format!("; autopilot removes none, because its MinQuorum is {}", autopilot.min_quorum);
    }
    Some(Finding::new(Code::ToleranceReduced, place, message).fixed_by(ServerStep::ListPeers))
}

/// `None` if no servers are recorded.
pub(crate) fn examine(servers: &[Server], state: &State, findings: &mut Collector) -> Option<Quorum> {
    let autopilot = state.settings.autopilot.as_ref();
    if let Some((_, location)) = autopilot.filter(|(autopilot, _)| !autopilot.cleanup_dead_servers) {
        let finding =
            Finding::new(Code::AutopilotCleanupOff, *location, "autopilot's CleanupDeadServers is off");
        findings.push(finding.fixed_by(ServerStep::EnableDeadServerCleanup));
    }
    let (mut voters, mut healthy) = (0, 0);
    for server in servers.iter().filter(|server| server.is_voter()) {
        voters += 1;
        match voter_finding(server, servers, &state.catalog) {
            Some(finding) => findings.push(finding),
            None => healthy += 1,
        }
    }
    let quorum = Quorum { voters, healthy, failure_tolerance: tolerance(voters, healthy) };
    if let Some(finding) = quorum_finding(quorum, autopilot.map(|(autopilot, _)| autopilot)) {
        findings.push(finding);
    }
    (voters > 0).then_some(quorum)
}
