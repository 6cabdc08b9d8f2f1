//! Sessions that will never end by themselves.

use foldhash::HashMap;

use super::collector::Findings;
use crate::{
    consul::{
        entry::Entry,
        name_pattern::push_pattern,
        name_table::{Id, Table},
        names::uuid,
        state::catalog::{Catalog, Node},
        views::row,
    },
    error::Location,
    finding::{Code, Finding},
    text::Safe,
    units::{count, counted},
};

/// This many sessions with no TTL and no check are a leak, not a design.
const MASS: u64 = 100;

/// How many sessions with a name of this pattern have no TTL and no check.
#[derive(Default)]
struct Unbounded(u64);

#[derive(Clone, Copy)]
pub(crate) struct Session {
    pub ordinal: u64,
    pub node: Id<Node>,
    name: Id<Unbounded>,
}

#[derive(Default)]
pub(crate) struct Sessions {
    by_id: HashMap<u128, Session>,
    names: Table<(), Unbounded>,
    pattern: Vec<u8>,
}

/// What is wrong with the node that a session is on.
pub(crate) fn node_trouble(node: Id<Node>, catalog: &Catalog) -> Option<String> {
    let trouble = match catalog.agent(node) {
        _ if !catalog.nodes[node].present => "is missing from the catalog",
        Some(false) => "has failed",
        _ => return None,
    };
    Some(format!("node {}, which {trouble}", catalog.node_label(node)))
}

impl Sessions {
    pub fn add(&mut self, session: &row::Session<'_>, entry: &Entry<'_>, catalog: &mut Catalog) {
        self.pattern.clear();
        push_pattern(&mut self.pattern, session.name);
        let name = self.names.entry((), &self.pattern);
        self.names[name].0 +=
            u64::from(matches!(session.ttl, b"" | b"0" | b"0s") && session.checks.is_empty());
        let row = Session {
            ordinal: entry.record.ordinal(),
            node: catalog.node(session.scope, session.node),
            name,
        };
        self.by_id.extend(uuid(session.id).map(|id| (id, row)));
    }

    pub fn get(&self, id: u128) -> Option<Session> {
        self.by_id.get(&id).copied()
    }

    pub fn finish(&self, catalog: &Catalog, findings: &mut Findings) {
        let mut orphans: Vec<&Session> = self
            .by_id
            .values()
            .filter(|session| {
                !catalog.nodes[session.node].present || catalog.agent(session.node) == Some(false)
            })
            .collect();
        orphans.sort_by_key(|session| session.ordinal);
        for session in orphans {
            let message = format!(
                "session \"{}\" is on {}",
                Safe(self.names.name(session.name)),
                node_trouble(session.node, catalog).unwrap_or_default()
            );
            findings.push(Finding::new(Code::SessionOrphaned, Location::ordinal(session.ordinal), message));
        }
        let total: u64 = self.names.iter().map(|(_, name)| name.0).sum();
        if let Some((id, most)) = self.names.iter().max_by_key(|(_, name)| name.0).filter(|_| total >= MASS) {
            let message = format!(
                "{} have no TTL and no check; {} are named \"{}\"",
                counted(total, "session"),
                count(most.0),
                Safe(self.names.name(id))
            );
            findings.push(Finding::new(Code::SessionsUnbounded, None, message));
        }
    }
}
