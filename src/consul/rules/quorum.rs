//! Raft's voters, held against what the catalog knows of them.

use std::net::SocketAddr;

use serde::Serialize;

use super::collector::Findings;
use crate::{
    archive::meta::Server,
    consul::{
        name_table::Id,
        names::uuid,
        state::catalog::{Catalog, Node},
        views::on_demand::Autopilot,
    },
    error::{Layer, Location},
    finding::{Code, Finding},
    text::Safe,
    units::{counted, shell_word},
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
        (Some((id, _)), _) if catalog.agent(id) == Some(false) => Standing::Failed(id),
        (Some(_), _) => Standing::Healthy,
        (None, Some((id, _))) => Standing::Replaced(id),
        // Old servers wrote no node IDs into a snapshot.
        (None, None)
            if at_address().any(|(id, node)| node.uuid.is_none() && catalog.agent(id) != Some(false)) =>
        {
            Standing::Healthy
        }
        (None, None) => Standing::Missing,
    }
}

fn tolerance(voters: u64, healthy: u64) -> i64 {
    healthy as i64 - (voters / 2 + 1) as i64
}

/// `None` if no servers are recorded.
pub(crate) fn examine(
    servers: &[Server],
    catalog: &Catalog,
    autopilot: Option<&(Autopilot, Location)>,
    file: &str,
    findings: &mut Findings,
) -> Option<Quorum> {
    if let Some((_, location)) = autopilot.filter(|(autopilot, _)| !autopilot.cleanup_dead_servers) {
        let finding =
            Finding::new(Code::AutopilotCleanupOff, *location, "autopilot's CleanupDeadServers is off");
        findings
            .push(finding.fixed_by("consul operator autopilot set-config -cleanup-dead-servers=true".into()));
    }
    let (place, mut voters, mut healthy) = (Location::of(Layer::Meta), 0, 0);
    for server in servers.iter().filter(|server| server.is_voter()) {
        voters += 1;
        let (code, what) = match standing(server, servers, catalog) {
            Standing::Healthy => {
                healthy += 1;
                continue;
            }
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
        let flag = if server.id == server.address { "-address" } else { "-id" };
        findings.push(Finding::new(code, place, message).fixed_by(format!(
            "consul operator raft remove-peer {flag} {}",
            shell_word(server.id.as_bytes())
        )));
    }
    let quorum = Quorum { voters, healthy, failure_tolerance: tolerance(voters, healthy) };
    let floor = autopilot.map(|(autopilot, _)| autopilot.min_quorum).filter(|&least| least >= voters);
    let floor = floor
        .map(|least| format!("; autopilot removes none, because its MinQuorum is {least}"))
        .unwrap_or_default();
    let state = format!("{healthy} of {} are healthy", counted(voters, "voter"));
    match quorum.failure_tolerance {
        _ if healthy == voters => {}
        ..0 => findings.push(
            Finding::new(Code::QuorumLost, place, format!("{state}, and the quorum is {}", voters / 2 + 1))
                .fixed_by(format!("snaptool export peers {file} --healthy-only")),
        ),
        left => {
            let message = format!(
                "{state}, so the failure tolerance is {left}, not {}{floor}",
                tolerance(voters, voters)
            );
            findings.push(
                Finding::new(Code::ToleranceReduced, place, message)
                    .fixed_by("consul operator raft list-peers".into()),
            );
        }
    }
    (voters > 0).then_some(quorum)
}
