//! Turns one operation into the call that does the same on a running cluster. What goes with it is left
//! to the server.

use crate::{
    base::{
        error::{Error, Result},
        name_table::{Id, ScopeId},
        names::{is_tidied_in_url, uuid_text},
        text::Safe,
    },
    evidence::verdict::Ruling,
    format::{archive::meta::Meta, scan::pass::Scanned},
    product::consul::{
        ops::{Key, Operation},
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

pub(super) fn cannot(what: impl std::fmt::Display) -> Error {
    Error::invalid(format!("a plan can't name {what}"))
        .hint("Nothing was written. Leave it out, or write a pruned snapshot instead.")
}

/// Consul's API is JSON, which has no way to write other bytes.
pub(super) fn text(bytes: &[u8]) -> Result<String> {
    String::from_utf8(bytes.into())
        .map_err(|_| cannot(format_args!("\"{}\", which is not UTF-8", Safe(bytes))))
}

/// Makes text of bytes. This is for a name that goes into the path of a URL.
pub(super) fn path_text(bytes: &[u8]) -> Result<String> {
    let name = text(bytes)?;
    if is_tidied_in_url(&name) {
        return Err(cannot(format_args!("\"{}\", which a server tidies into another name", Safe(bytes))));
    }
    Ok(name)
}

pub(super) fn key_text(key: &Key) -> Result<String> {
    let masked = masked_key(&key.key, key.session.map(uuid_text).unwrap_or_default().as_bytes());
    if *masked != *key.key {
        return Err(cannot(format_args!("the key {}, which holds a session's secret ID", Safe(&masked))));
    }
    path_text(&key.key)
}

pub(super) fn node_name(catalog: &Catalog, id: Id<Node>) -> Result<String> {
    path_text(catalog.nodes.name(id))
}

/// The call that removes an instance, with these sidecars.
pub(super) fn instance_call(
    catalog: &Catalog,
    id: Id<Instance>,
    sidecars: &[Id<Instance>],
) -> Result<(Removable, ScopeId)> {
    let service = catalog.instances[id].service.ok_or_else(|| cannot("an instance that has no record"))?;
    let (node, scope) = catalog.instances.within(id);
    let target = Removable::Instance {
        node: node_name(catalog, node)?,
        id: text(catalog.instances.name(id))?,
        service: text(catalog.services.name(service))?,
        sidecars: sidecars
            .iter()
            .map(|&sidecar| text(catalog.instances.name(sidecar)))
            .collect::<Result<_>>()?,
    };
    Ok((target, scope))
}

pub(super) fn call(state: &State, operation: &Operation) -> Result<(Removable, ScopeId)> {
    let catalog = &state.catalog;
    Ok(match *operation {
        Operation::DeregisterInstance(id) => instance_call(catalog, id, &[])?,
        Operation::DeregisterNode(id) => {
            (Removable::Node { node: node_name(catalog, id)? }, catalog.nodes.within(id))
        }
        Operation::DeregisterCheck(id) => {
            let (node, scope) = catalog.checks.within(id);
            (Removable::Check { node: node_name(catalog, node)?, id: text(catalog.checks.name(id))? }, scope)
        }
        Operation::DestroySession(place) => {
            let session = &state.sessions.all[place];
            let (node, name) = (node_name(catalog, session.node)?, text(&session.name)?);
            (
                Removable::Session { node, name, index: session.modify_index, unless_written: None },
                session.scope,
            )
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
    })
}

/// A call as a step of a plan.
pub(super) fn action(
    catalog: &Catalog,
    (target, scope): (Removable, ScopeId),
    ruling: Ruling,
) -> Result<Action> {
    let scope = catalog.scopes.get(scope);
    if !scope.peer.is_empty() {
        let row = format!("{} of peer {}", target.describe(), Safe(scope.peer));
        return Err(cannot(format_args!("{row}: the API would remove the local one of that name")));
    }
    Ok(Action {
        target,
        reason: ruling.evidence,
        estimate: ruling.estimate,
        since: ruling.since,
        owner: None,
        partition: text(scope.partition)?,
        namespace: text(scope.namespace)?,
        is_passing: false,
    })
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

pub(super) fn for_cluster(state: &State, scanned: &Scanned, actions: Vec<Action>) -> OnlinePlan {
    let meta = scanned.meta.as_ref();
    OnlinePlan {
        label: plan::FORMAT.label(),
        cluster: Cluster {
            datacenter: state.origin.datacenter.clone(),
            servers: server_ids(meta, &state.catalog),
        },
        index: state.origin.last_index(scanned),
        time: meta.and_then(Meta::time),
        actions,
    }
}
