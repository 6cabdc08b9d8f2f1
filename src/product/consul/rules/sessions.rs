//! Sessions that outlive their clients.

use std::{cmp::Reverse, hash::Hash};

use foldhash::HashMap;

use crate::{
    base::{
        collector::Collector,
        error::Location,
        finding::{Code, Finding},
        fix::FollowUp,
        mend::Mend,
        name_pattern::pattern,
        name_table::Id,
        text::Safe,
        units::{count, counted},
    },
    product::consul::state::{
        State,
        catalog::{Catalog, Node},
        health::Agent,
        sessions::Session,
    },
};

/// This many sessions with no TTL and no check are a leak, not a design.
const LEAK: usize = 100;
/// So many with no check are one whatever their TTL, which can be a day.
const LEAK_WITH_TTL: usize = 1000;

/// What is wrong with the node that a session is on.
pub(super) fn node_trouble(node: Id<Node>, catalog: &Catalog) -> Option<String> {
    let trouble = if !catalog.nodes[node].present {
        "is missing from the catalog"
    } else if catalog.agent(node) == Agent::Failed {
        "has failed"
    } else {
        return None;
    };
    Some(format!("node {}, which {trouble}", catalog.node_label(node)))
}

/// The most frequent of some values, and how often it occurs. Of two, the one that came first.
fn most_frequent<T: Eq + Hash>(values: impl Iterator<Item = T>) -> Option<(T, u64)> {
    let mut counts = HashMap::<T, (u64, Reverse<usize>)>::default();
    for (place, value) in values.enumerate() {
        counts.entry(value).or_insert((0, Reverse(place))).0 += 1;
    }
    counts.into_iter().max_by_key(|(_, rank)| *rank).map(|(value, (count, _))| (value, count))
}

/// `lack` says what these sessions don't have.
fn leak_finding(sessions: &[&Session], lack: &str, catalog: &Catalog) -> Option<Finding> {
    let (name, named) = most_frequent(sessions.iter().map(|session| pattern(&session.name)))?;
    let (node, on_node) = most_frequent(sessions.iter().map(|session| session.node))?;
    let name = if name.is_empty() { "unnamed".into() } else { format!("named \"{}\"", Safe(&name)) };
    let message = format!(
        "{} have {lack}; {} are {name}, and {} are on node {}",
        counted(sessions.len() as u64, "session"),
        count(named),
        count(on_node),
        catalog.node_label(node)
    );
    Some(Finding::new(Code::SessionsUnbounded, None, message).fixed_by(FollowUp::ListSessions))
}

fn find_leak(state: &State) -> Option<Finding> {
    let mut sessions: Vec<&Session> =
        state.sessions.all.iter().filter(|session| !session.has_checks).collect();
    if sessions.len() >= LEAK_WITH_TTL && sessions.iter().any(|session| session.has_ttl) {
        return leak_finding(&sessions, "no check", &state.catalog);
    }
    sessions.retain(|session| !session.has_ttl);
    if sessions.len() < LEAK {
        return None;
    }
    leak_finding(&sessions, "no TTL and no check", &state.catalog)
}

pub(crate) fn examine(state: &State, findings: &mut Collector) {
    for session in &state.sessions.all {
        if let Some(node) = node_trouble(session.node, &state.catalog) {
            let message = format!("session \"{}\" is on {node}", Safe(&pattern(&session.name)));
            let finding = Finding::new(Code::SessionOrphaned, Location::ordinal(session.ordinal), message);
            findings.push(finding.fixed_by(Mend::Remove));
        }
    }
    if let Some(finding) = find_leak(state) {
        findings.push(finding);
    }
}
