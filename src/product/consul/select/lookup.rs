//! Finds things in a state by the names that users give them.
//!
//! Rows imported from a peer are never matched by name, since the peer would only send them again.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;

use crate::{
    base::{
        error::{Error, Result},
        hint::{Hint, Setting},
        name_match::Glob,
        name_pattern::shown_pattern,
        name_table::{Column, Id},
        names::{folded, same_name},
        text::Safe,
    },
    product::{
        consul::state::{
            State,
            catalog::{Catalog, Check, Instance, Node, OnNodes},
            sessions::SessionPlace,
        },
        request::Names,
    },
};

fn no_match(setting: Setting, name: impl std::fmt::Display, hint: Hint) -> Error {
    Error::invalid(format!("{name} matches nothing in this snapshot"))
        .about(setting)
        .hint("Nothing was written.")
        .suggest(hint)
}

fn ambiguous(setting: Setting, name: &[u8]) -> Error {
    Error::invalid(format!("{} is ambiguous: it fits several things, as in two namespaces", Safe(name)))
        .about(setting)
        .hint("Nothing was written.")
        .suggest(Hint::PickRecords)
}

/// The one thing that a name matches.
pub(super) fn only<T>(
    found: impl IntoIterator<Item = T>,
    setting: Setting,
    name: &[u8],
    hint: Hint,
) -> Result<T> {
    let mut found = found.into_iter();
    match (found.next(), found.next()) {
        (Some(one), None) => Ok(one),
        (None, _) => Err(no_match(setting, Safe(name), hint)),
        _ => Err(ambiguous(setting, name)),
    }
}

fn local_nodes<'a>(catalog: &'a Catalog, name: &'a [u8]) -> impl Iterator<Item = Id<Node>> {
    let found = catalog.scopes.all().filter_map(|scope| catalog.nodes.find(scope, name));
    found.filter(|&node| catalog.nodes[node].present && !catalog.is_imported(node))
}

/// The rows that `NODE/ID` may mean. Either part may have slashes of its own.
fn at_path<T>(catalog: &Catalog, table: &OnNodes<T>, path: &[u8]) -> Vec<Id<T>> {
    let mut found = Vec::new();
    for slash in path.find_iter("/") {
        for node in local_nodes(catalog, &path[..slash]) {
            found.extend(
                catalog.scopes.all().filter_map(|scope| table.find((node, scope), &path[slash + 1..])),
            );
        }
    }
    found
}

pub(crate) fn node(catalog: &Catalog, name: &[u8]) -> Result<Id<Node>> {
    only(local_nodes(catalog, name), Setting::Node, name, Hint::ListNodes)
}

pub(crate) fn instance(catalog: &Catalog, path: &[u8]) -> Result<Id<Instance>> {
    let mut found = at_path(catalog, &catalog.instances, path);
    found.retain(|&id| catalog.is_present(id));
    only(found, Setting::Instance, path, Hint::ListInstances)
}

pub(crate) fn check(catalog: &Catalog, path: &[u8]) -> Result<Id<Check>> {
    let mut found = at_path(catalog, &catalog.checks, path);
    found.retain(|&id| catalog.checks[id].status.is_some());
    only(found, Setting::Check, path, Hint::ListChecks)
}

/// Which instances belong to a service that the pattern matches.
pub(crate) fn instances_of_services(catalog: &Catalog, glob: &Glob) -> Result<Column<Instance, bool>> {
    let (mut fits, literal) = (catalog.services.column(false), glob.to_string());
    for (id, _) in catalog.services.iter() {
        let name = catalog.services.name(id);
        fits[id] = glob.matches(name, false) || same_name(name, literal.as_bytes());
    }
    let mut matches = catalog.instances.column(false);
    let mut by_name = BTreeMap::new();
    for (id, _, service) in catalog.present_instances() {
        if !fits[service] || catalog.is_imported(catalog.node_of(id)) {
            continue;
        }
        matches[id] = true;
        let name = catalog.services.name(service);
        if *by_name.entry(folded(name)).or_insert(service) != service {
            return Err(ambiguous(Setting::Service, name));
        }
    }
    if by_name.is_empty() {
        return Err(no_match(Setting::Service, glob, Hint::ListServices));
    }
    Ok(matches)
}

/// The node need not be in the catalog.
fn sessions_on(state: &State, name: &[u8]) -> Result<Vec<SessionPlace>> {
    let sessions = &state.sessions.all;
    let is_on_it = |place: &SessionPlace| same_name(state.catalog.nodes.name(sessions[*place].node), name);
    let found: Vec<SessionPlace> = (0..sessions.len()).filter(is_on_it).collect();
    let nodes: BTreeSet<Id<Node>> = found.iter().map(|&place| sessions[place].node).collect();
    only(nodes, Setting::SessionNode, name, Hint::ListSessionNodes)?;
    Ok(found)
}

/// The sessions on the named nodes, or on any, that have one of the names, or any.
pub(super) fn sessions(state: &State, names: &Names) -> Result<Vec<SessionPlace>> {
    let sessions = &state.sessions.all;
    let mut candidates = Vec::new();
    for node in &names.session_nodes {
        candidates.extend(sessions_on(state, node)?);
    }
    if names.session_names.is_empty() {
        return Ok(candidates);
    }
    if names.session_nodes.is_empty() {
        candidates.extend(0..sessions.len());
    }
    let mut found = Vec::new();
    for glob in &names.session_names {
        let literal = glob.to_string();
        let fits = |name: &[u8]| glob.matches(name, true) || shown_pattern(name) == literal;
        let before = found.len();
        found.extend(candidates.iter().filter(|&&place| fits(&sessions[place].name)));
        if found.len() == before {
            return Err(no_match(Setting::SessionName, glob, Hint::ListSessions));
        }
    }
    Ok(found)
}
