//! Raft's voters, held against the quorum.
//!
//! A removal is suggested only for a voter that a list of members shows to be dead, and only while
//! that list shows a majority to be alive.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    base::{
        error::{Layer, Location},
        finding::{Code, Finding},
        fix::{Fix, FollowUp},
        shell::shell_word,
        steps::Steps,
        text::Safe,
        units::counted,
    },
    commands::log::roster::{Liveness, Mismatch, Roster, Seat, Standing},
    product::any::AnyProduct,
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum QuorumEvidence {
    /// A list of members: `healthy` counts the voters that it shows to be alive.
    Live,
    /// The catalog: `healthy` counts those of whom it records no failure, and fewer may be alive.
    Stored,
    None,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Quorum {
    pub voters: u64,
    pub healthy: Option<u64>,
    /// How many more can fail. Negative if too many have.
    pub failure_tolerance: Option<i64>,
    pub evidence: QuorumEvidence,
}

#[derive(Default)]
pub(super) struct Voters {
    /// The state of the quorum, or `None` if no servers are recorded.
    pub quorum: Option<Quorum>,
    pub findings: Vec<Finding>,
}

fn finding(code: Code, message: String, step: impl Into<Fix>) -> Finding {
    Finding::new(code, Location::of(Layer::Meta), message).fixed_by(step)
}

fn stored_finding(seat: &Seat, step: impl Into<Fix>) -> Option<Finding> {
    let (code, what) = match seat.stored.as_ref()? {
        Standing::NotFailed => return None,
        Standing::Failed => (Code::VoterFailed, "had failed when the snapshot was taken".into()),
        Standing::Replaced(node) => (
            Code::VoterReplaced,
            format!("may have been replaced: node {node} has its address under another ID"),
        ),
        Standing::Missing => (Code::VoterMissing, "is missing from the snapshot's catalog".into()),
    };
    Some(finding(code, format!("voter {} {what}", seat.label()), step))
}

fn live_finding(seat: &Seat, may_remove: bool) -> Option<Finding> {
    let server = &seat.server;
    match seat.liveness {
        Liveness::Alive => None,
        Liveness::Unknown => stored_finding(seat, Steps::command(LIST_PEERS)),
        Liveness::Dead => {
            let message = format!("voter {} is not alive, by the list of members", seat.label());
            let dead = Finding::new(Code::VoterFailed, Location::of(Layer::Meta), message);
            // Under raft protocol 2, a server's ID is its address.
            let flag = if server.id == server.address { "-address" } else { "-id" };
            let id = shell_word(server.id.as_bytes());
            let removal = Steps::command(format!("consul operator raft remove-peer {flag} {id}"))
                .after_dry_run(LIST_PEERS)
                .reaching(
                    "The removal changes the running cluster, which may have moved on since the snapshot.",
                );
            Some(if may_remove { dead.fixed_by(removal) } else { dead })
        }
    }
}

/// `at_most` is how many voters can still be alive.
fn quorum_finding(roster: &Roster, at_most: u64, min_quorum: Option<u64>) -> Option<Finding> {
    let (voters, majority) = (roster.voters().count() as u64, roster.majority());
    if at_most == voters {
        return None;
    }
    let state = format!("at most {at_most} of {} can vote", counted(voters, "voter"));
    if at_most < majority {
        let step = if roster.has_live_evidence { FollowUp::ExportLivePeers } else { FollowUp::AskMembers };
        return Some(finding(Code::QuorumLost, format!("{state}, and the quorum is {majority}"), step));
    }
    let mut message = format!(
        "{state}, so the failure tolerance is {} at best, not {}",
        at_most - majority,
        voters - majority
    );
    if let Some(min_quorum) = min_quorum.filter(|&min_quorum| min_quorum >= voters) {
        message += &format!("; autopilot removes none, because its MinQuorum is {min_quorum}");
    }
    Some(finding(Code::ToleranceReduced, message, Steps::command(LIST_PEERS)))
}

fn shared_addresses(roster: &Roster) -> Vec<Finding> {
    let (mut by_address, mut findings) = (BTreeMap::new(), Vec::new());
    for seat in roster.voters() {
        if let Some(other) = by_address.insert(&seat.server.address, seat) {
            let (seat, other) = (seat.label(), Safe(other.server.id.as_bytes()));
            let message =
                format!("voter {seat} has the same address as voter {other}, so one of them can't vote");
            findings.push(Finding::new(Code::VoterReplaced, None, message));
        }
    }
    findings
}

/// `is_of_now` for a data directory, which stands for the present and not for its snapshot's moment.
pub(super) fn examine(
    product: AnyProduct,
    roster: &Roster,
    min_quorum: Option<u64>,
    is_of_now: bool,
) -> Voters {
    let count =
        |is_counted: fn(&Seat) -> bool| roster.voters().filter(|seat| is_counted(seat)).count() as u64;
    let voters = count(|_| true);
    if voters == 0 {
        return Voters::default();
    }
    let mut findings = Vec::new();
    if roster.mismatch == Some(Mismatch::OtherServers) {
        let message = "no voter's ID is in the catalog: its servers are those of the cluster that the state \
            was restored from, and say nothing of these";
        findings.push(finding(Code::ServersRenewed, message.into(), FollowUp::ForgetOldServers));
    }
    let (evidence, healthy, at_most);
    if roster.has_live_evidence {
        let alive = count(|seat| seat.liveness == Liveness::Alive);
        findings.extend(roster.voters().filter_map(|seat| live_finding(seat, alive >= roster.majority())));
        at_most = count(|seat| seat.liveness != Liveness::Dead);
        evidence = QuorumEvidence::Live;
        healthy = (!roster.lacks_ids).then_some(alive);
    } else {
        findings.extend(roster.voters().filter_map(|seat| stored_finding(seat, FollowUp::AskMembers)));
        at_most = count(|seat| !seat.has_stored_failure());
        let has_stored = !is_of_now && roster.mismatch.is_none();
        evidence = if has_stored { QuorumEvidence::Stored } else { QuorumEvidence::None };
        healthy = has_stored.then_some(at_most);
    }
    findings.extend(quorum_finding(roster, at_most, min_quorum));
    if product != AnyProduct::Consul {
        // The steps are Consul's commands, and only its catalog shows a server that was replaced.
        for finding in &mut findings {
            finding.fix = Fix::None;
        }
        findings.extend(shared_addresses(roster));
    }
    let failure_tolerance = healthy.map(|healthy| healthy as i64 - roster.majority() as i64);
    Voters { quorum: Some(Quorum { voters, healthy, failure_tolerance, evidence }), findings }
}

const LIST_PEERS: &str = "consul operator raft list-peers";
