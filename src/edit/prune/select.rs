//! Finds what the request names, and what the evidence says is dead.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{
    request::{Glob, Request},
    survey::Survey,
};
use crate::{
    analysis::stale::{
        Judgement,
        evidence::{Evidence, Ruling},
    },
    consul::{
        name_table::{Column, Id, ScopeId, Table},
        names::{folded, same_name},
        state::catalog::{Catalog, Check, Instance, Member, Node},
    },
    error::{Error, Result},
    text::Safe,
};

/// Why something goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    WithNode,
    WithService,
    WithCheck,
    WithSession,
    #[serde(untagged)]
    Dead(Evidence),
}

impl Reason {
    pub const NAMED: Self = Self::Dead(Evidence::Named);
}

/// A reason for each thing that goes.
pub(super) struct Selection {
    pub nodes: Column<Node, Option<Reason>>,
    pub instances: Column<Instance, Option<Reason>>,
    pub checks: Column<Check, Option<Reason>>,
    /// In the order of the survey's sessions.
    pub sessions: Vec<Option<Reason>>,
    /// Each `--kv-prefix`, its scope and its number of keys.
    pub prefixes: Vec<(Vec<u8>, ScopeId, u64)>,
    /// In the order of the facts' tokens.
    pub tokens: Vec<Option<Reason>>,
}

fn no_match(flag: &str, name: impl std::fmt::Display, hint: &str) -> Error {
    Error::invalid(format!("{flag} {name} matches nothing in this snapshot"))
        .hint(format!("Nothing was written. {hint}"))
}

/// The one thing that a name matches.
fn only<T>(mut found: impl Iterator<Item = T>, flag: &str, name: &[u8], hint: &str) -> Result<T> {
    match (found.next(), found.next()) {
        (Some(one), None) => Ok(one),
        (None, _) => Err(no_match(flag, Safe(name), hint)),
        _ => Err(Error::invalid(format!("{flag} {} is ambiguous: it fits several things, as in two namespaces", Safe(name)))
            .hint("Nothing was written. Pick the records with `snaptool decode` and `jq`, and give them to --records.")),
    }
}

/// The rows that `NODE/ID` may mean. Either part may have slashes of its own.
fn at_path<'a, T>(
    catalog: &'a Catalog,
    table: &'a Table<(Id<Node>, ScopeId), T>,
    path: &'a [u8],
) -> impl Iterator<Item = Id<T>> {
    let splits = path.find_iter("/").map(|slash| (&path[..slash], &path[slash + 1..]));
    splits.flat_map(move |(node, name)| {
        local_nodes(catalog, node).flat_map(move |node| {
            catalog.scopes.all().filter_map(move |scope| table.find((node, scope), name))
        })
    })
}

/// Rows imported from a peer are never matched by name: the peer would only send them again.
fn local_nodes<'a>(catalog: &'a Catalog, name: &'a [u8]) -> impl Iterator<Item = Id<Node>> {
    let found = catalog.scopes.all().filter_map(|scope| catalog.nodes.find(scope, name));
    found.filter(|&node| catalog.nodes[node].present && !catalog.is_imported(node))
}

impl Selection {
    pub fn new(survey: &Survey<'_>, request: &Request, judgement: &Judgement) -> Result<Self> {
        let mut selection = Self::by_name(survey, request)?;
        selection.add_dead(survey, judgement);
        Ok(selection)
    }

    pub fn by_name(survey: &Survey<'_>, request: &Request) -> Result<Self> {
        let catalog = &survey.catalog;
        let mut selection = Self {
            nodes: catalog.nodes.column(None),
            instances: catalog.instances.column(None),
            checks: catalog.checks.column(None),
            sessions: survey
                .sessions
                .iter()
                .map(|session| session.is_listed.then_some(Reason::NAMED))
                .collect(),
            prefixes: Vec::new(),
            tokens: Vec::new(),
        };
        selection.add_members(survey, request)?;
        request.services.iter().try_for_each(|glob| selection.add_service(catalog, glob))?;
        for glob in &request.session_names {
            let found = survey
                .sessions
                .iter()
                .zip(&mut selection.sessions)
                .filter(|(session, _)| glob.matches(&session.name, true));
            if found.map(|(_, reason)| *reason = Some(Reason::NAMED)).count() == 0 {
                return Err(no_match(
                    "--session-name",
                    glob,
                    "Case matters here. `snaptool inspect --by session` lists the names.",
                ));
            }
        }
        for (prefix, found) in request.kv_prefixes.iter().zip(&survey.prefixes) {
            let hint = "Case matters here. `snaptool inspect --by kv` lists the prefixes.";
            selection.prefixes.push((
                prefix.clone(),
                *only(found.scopes.iter(), "--kv-prefix", prefix, hint)?,
                found.keys,
            ));
        }

        Ok(selection)
    }

    fn add_members(&mut self, survey: &Survey<'_>, request: &Request) -> Result<()> {
        let catalog = &survey.catalog;
        let nodes = request.nodes.iter().map(|name| {
            only(local_nodes(catalog, name), "--node", name, "`snaptool inspect --by node` lists the nodes.")
                .map(Member::Node)
        });
        let instances = request.instances.iter().map(|path| {
            let found = at_path(catalog, &catalog.instances, path)
                .filter(|&id| catalog.instances[id].service.is_some());
            only(
                found,
                "--instance",
                path,
                "It takes NODE/ID. `snaptool decode --node NODE --type service` shows the IDs.",
            )
            .map(Member::Instance)
        });
        let checks = request.checks.iter().map(|path| {
            let found = at_path(catalog, &catalog.checks, path).filter(|&id| catalog.checks[id].present);
            only(
                found,
                "--check",
                path,
                "It takes NODE/ID. `snaptool decode --node NODE --type check` shows the IDs.",
            )
            .map(Member::Check)
        });
        for member in
            nodes.chain(instances).chain(checks).chain(survey.listed_members.iter().copied().map(Ok))
        {
            *match member? {
                Member::Node(id) => &mut self.nodes[id],
                Member::Instance(id) => &mut self.instances[id],
                Member::Check(id) => &mut self.checks[id],
            } = Some(Reason::NAMED);
        }
        Ok(())
    }

    fn add_service(&mut self, catalog: &Catalog, glob: &Glob) -> Result<()> {
        let mut fits = catalog.services.column(false);
        for (id, _) in catalog.services.iter() {
            let name = catalog.services.name(id);
            fits[id] = glob.matches(name, false) || same_name(name, glob.to_string().as_bytes());
        }
        let is_match = |id: Id<Instance>| {
            catalog.instances[id].service.is_some_and(|service| fits[service])
                && !catalog.is_imported(catalog.node_of(id))
        };
        let mut scopes = BTreeMap::new();
        for (id, instance, service) in catalog.present_instances() {
            if is_match(id) {
                self.instances[id] = Some(Reason::NAMED);
                let name = catalog.services.name(service);
                let first = *scopes.entry(folded(name)).or_insert(service);
                only(
                    [first].into_iter().chain((first != service).then_some(service)),
                    "--service",
                    name,
                    "",
                )?;
            } else if instance.serves.is_some_and(is_match) {
                self.instances[id].get_or_insert(Reason::WithService);
            }
        }
        if scopes.is_empty() {
            Err(no_match("--service", glob, "`snaptool inspect --by service` lists the services."))
        } else {
            Ok(())
        }
    }

    fn add_dead(&mut self, survey: &Survey<'_>, judgement: &Judgement) {
        let reason = |ruling: Ruling| ruling.is_dead().then_some(Reason::Dead(ruling.evidence));
        judgement.nodes.iter().for_each(|(id, &ruling)| self.nodes[id] = self.nodes[id].or(reason(ruling)));
        survey
            .catalog
            .present_instances()
            .for_each(|(id, ..)| self.instances[id] = self.instances[id].or(reason(judgement.instances[id])));
        self.tokens = judgement.tokens.iter().map(|&ruling| reason(ruling)).collect();
    }
}
