//! Turns operations into the calls that would do the same on a running cluster. What goes with them is
//! left to the server.

use foldhash::HashMap;

use crate::{
    base::{
        error::{Error, Result},
        name_table::{Id, ScopeId},
        names::{is_tidied_in_url, uuid_text},
        text::Safe,
    },
    format::archive::meta::Meta,
    product::consul::{
        ops::{Key, Operation},
        select::{Selected, Selection},
        stale::Assessment,
        state::{
            State,
            catalog::{Catalog, Instance, Node},
        },
    },
    rewrite::{
        plan,
        plan::{Action, Cluster, OnlinePlan, Removable},
    },
    schema::secrets::masked_key,
};

fn cannot(what: impl std::fmt::Display) -> Error {
    Error::invalid(format!("a plan can't name {what}"))
        .hint("Nothing was written. Leave it out, or write a pruned snapshot instead.")
}

/// Consul's API is JSON, which has no way to write other bytes.
fn text(bytes: &[u8]) -> Result<String> {
    String::from_utf8(bytes.into())
        .map_err(|_| cannot(format_args!("\"{}\", which is not UTF-8", Safe(bytes))))
}

/// Makes text of bytes. This is for a name that goes into the path of a URL.
fn path_text(bytes: &[u8]) -> Result<String> {
    let name = text(bytes)?;
    if is_tidied_in_url(&name) {
        return Err(cannot(format_args!("\"{}\", which a server tidies into another name", Safe(bytes))));
    }
    Ok(name)
}

fn key_text(key: &Key) -> Result<String> {
    let masked = masked_key(&key.key, key.session.map(uuid_text).unwrap_or_default().as_bytes());
    if *masked != *key.key {
        return Err(cannot(format_args!("the key {}, which holds a session's secret ID", Safe(&masked))));
    }
    path_text(&key.key)
}

struct Planner<'a> {
    state: &'a State,
    catalog: &'a Catalog,
    selection: &'a Selection,
    /// The sidecars that go in one call with the instance that they serve.
    sidecars: HashMap<Id<Instance>, Vec<Id<Instance>>>,
}

impl<'a> Planner<'a> {
    fn new(state: &'a State, selection: &'a Selection) -> Self {
        let mut planner = Self { state, catalog: &state.catalog, selection, sidecars: HashMap::default() };
        for (id, ..) in state.catalog.present_instances() {
            if let Some(served) = planner.goes_with(id).filter(|_| planner.goes_by_itself(id)) {
                planner.sidecars.entry(served).or_default().push(id);
            }
        }
        planner
    }

    /// What goes only because its node does is checked and removed with that node.
    fn goes_by_itself(&self, id: Id<Instance>) -> bool {
        let reason = self.selection.instances[id];
        reason.is_some() && reason != self.selection.nodes[self.catalog.node_of(id)]
    }

    /// For a sidecar, the instance whose call can take it along.
    fn goes_with(&self, sidecar: Id<Instance>) -> Option<Id<Instance>> {
        let served = self.catalog.served_by(sidecar)?;
        (self.goes_by_itself(served) && self.catalog.served_by(served).is_none()).then_some(served)
    }

    fn node_name(&self, id: Id<Node>) -> Result<String> {
        path_text(self.catalog.nodes.name(id))
    }

    /// The call that removes an instance, or `None` if another call removes it.
    fn instance(&self, id: Id<Instance>) -> Result<Option<(Removable, ScopeId)>> {
        let catalog = self.catalog;
        let Some(service) = catalog.instances[id].service else { return Ok(None) };
        if !self.goes_by_itself(id) || self.goes_with(id).is_some() {
            return Ok(None);
        }
        let mut sidecars = Vec::new();
        for &sidecar in self.sidecars.get(&id).into_iter().flatten() {
            sidecars.push(text(catalog.instances.name(sidecar))?);
        }
        let (node, scope) = catalog.instances.within(id);
        let target = Removable::Instance {
            node: self.node_name(node)?,
            id: text(catalog.instances.name(id))?,
            service: text(catalog.services.name(service))?,
            sidecars,
        };
        Ok(Some((target, scope)))
    }

    /// The call that does an operation, or `None` if another call does what this operation does.
    fn call(&self, operation: &Operation) -> Result<Option<(Removable, ScopeId)>> {
        let catalog = self.catalog;
        Ok(Some(match *operation {
            Operation::DeregisterInstance(id) => return self.instance(id),
            Operation::DeregisterNode(id) => {
                (Removable::Node { node: self.node_name(id)? }, catalog.nodes.within(id))
            }
            Operation::DeregisterCheck(id) => {
                let (node, scope) = catalog.checks.within(id);
                (Removable::Check { node: self.node_name(node)?, id: text(catalog.checks.name(id))? }, scope)
            }
            Operation::DestroySession(place) => {
                let session = &self.state.sessions.all[place];
                let (node, name) = (self.node_name(session.node)?, text(&session.name)?);
                (Removable::Session { node, name, index: session.modify_index }, session.scope)
            }
            Operation::DeleteKey(ref key) => (Removable::Key { key: key_text(key)? }, key.scope),
            Operation::DeleteTree(ref tree) => {
                (Removable::KeysUnder { prefix: path_text(&tree.prefix)? }, tree.scope)
            }
            Operation::DeleteToken { scope, accessor, .. } => {
                let accessor = accessor.ok_or_else(|| cannot("a token that has no accessor"))?;
                (Removable::Token { accessor: uuid_text(accessor) }, scope)
            }
            Operation::Put(_) | Operation::Set(..) => return Err(cannot("a row to be written")),
            Operation::DeleteRecord { record_type, .. } => {
                return Err(cannot(format_args!("records of type {record_type}")));
            }
        }))
    }
}

/// A bare state has no membership, so its servers are known only from the catalog.
fn server_ids(meta: Option<&Meta>, catalog: &Catalog) -> Vec<String> {
    let servers = meta.map(Meta::servers).unwrap_or_default();
    if !servers.is_empty() {
        return servers.iter().map(|server| server.id.clone()).collect();
    }
    let servers = catalog.nodes.iter().filter(|(_, node)| node.is_server);
    servers.filter_map(|(_, node)| node.uuid.map(uuid_text)).collect()
}

pub(super) fn make(assessment: &Assessment<'_>, selection: &Selection) -> Result<OnlinePlan> {
    let Assessment { scanned, state, facts, judgement, .. } = assessment;
    let planner = Planner::new(state, selection);
    let mut actions = Vec::new();
    for Selected { operation, ruling, owner, .. } in selection.operations(facts, judgement) {
        let Some((target, scope)) = planner.call(&operation)? else { continue };
        let scope = state.catalog.scopes.get(scope);
        if !scope.peer.is_empty() {
            let row = format!("{} of peer {}", target.describe(), Safe(scope.peer));
            return Err(cannot(format_args!("{row}: the API would remove the local one of that name")));
        }
        actions.push(Action {
            target,
            reason: ruling.evidence,
            estimate: ruling.estimate,
            since: ruling.since,
            owner: facts.owner(owner),
            partition: text(scope.partition)?,
            namespace: text(scope.namespace)?,
        });
    }
    let meta = scanned.meta.as_ref();
    Ok(OnlinePlan {
        label: plan::FORMAT.label(),
        cluster: Cluster {
            datacenter: state.origin.datacenter.clone(),
            servers: server_ids(meta, &state.catalog),
        },
        index: state.origin.last_index(scanned),
        time: meta.and_then(Meta::time),
        actions,
    })
}
