//! Sessions that will never end by themselves.

use super::collector::Collector;
use crate::{
    consul::{
        name_pattern::pattern,
        name_table::{Id, Table},
        state::{
            State,
            catalog::{Catalog, Node},
            health::Agent,
        },
    },
    error::Location,
    finding::{Code, Finding},
    fix::Mend,
    text::Safe,
    units::{count, counted},
};

/// This many sessions with no TTL and no check are a leak, not a design.
const LEAK: u64 = 100;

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

pub(super) fn examine(state: &State, findings: &mut Collector) {
    let mut unbounded = Table::<(), u64>::default();
    for session in &state.sessions.all {
        if let Some(node) = node_trouble(session.node, &state.catalog) {
            let message = format!("session \"{}\" is on {node}", Safe(&pattern(&session.name)));
            let finding = Finding::new(Code::SessionOrphaned, Location::ordinal(session.ordinal), message);
            findings.push(finding.fixed_by(Mend::Remove));
        }
        if !session.has_ttl && !session.has_checks {
            let name = unbounded.entry((), &pattern(&session.name));
            unbounded[name] += 1;
        }
    }
    let total: u64 = unbounded.iter().map(|(_, sessions)| sessions).sum();
    if let Some((name, &most)) = unbounded.iter().max_by_key(|(_, sessions)| **sessions)
        && total >= LEAK
    {
        let message = format!(
            "{} have no TTL and no check; {} are named \"{}\"",
            counted(total, "session"),
            count(most),
            Safe(unbounded.name(name))
        );
        findings.push(Finding::new(Code::SessionsUnbounded, None, message));
    }
}
