//! Makes sure that a cluster is the one that a plan was made for.

use serde::Deserialize;

use super::api::{Api, SERVERS};
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        units::some_of,
    },
    rewrite::plan::Cluster,
};

/// A raft server, or a node of the catalog. A server's node has its raft ID.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ClusterServer {
    #[serde(rename = "ID", default)]
    id: String,
    #[serde(default)]
    datacenter: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Raft {
    servers: Vec<ClusterServer>,
}

fn has_planned_server(members: &[ClusterServer], planned: &Cluster) -> bool {
    members.iter().any(|member| planned.servers.iter().any(|id| id.eq_ignore_ascii_case(&member.id)))
}

/// How the cluster differs from the plan's, if it does.
fn difference(api: &Api<'_>, planned: &Cluster) -> Result<Option<String>> {
    let query = api.query_in("", "");
    let registered: Vec<ClusterServer> = api.get("read the servers", &format!("{SERVERS}?{query}"))?.content;
    // A token that may not read the service `consul` may still read the servers' nodes.
    let mut nodes: Vec<ClusterServer> = Vec::new();
    if registered.is_empty() {
        nodes = api.get("read the nodes", &format!("/v1/catalog/nodes?{query}"))?.content;
    }
    let found = registered.iter().chain(&nodes).map(|node| &node.datacenter).find(|name| !name.is_empty());
    if let (Some(planned), Some(found)) = (&planned.datacenter, found)
        && !planned.0.eq_ignore_ascii_case(found.as_bytes())
    {
        return Ok(Some(format!("it is datacenter {found}, and the plan is for {planned}")));
    }
    if planned.servers.is_empty() {
        return Ok(Some("the snapshot named no server to know it by".into()));
    }
    // The catalog may still hold the servers of a snapshot that was restored here, so raft decides if
    // the token may ask it.
    let raft = api.get::<Raft>("read the raft configuration", "/v1/operator/raft/configuration");
    let servers = match raft {
        Ok(raft) if !raft.content.servers.is_empty() => raft.content.servers,
        _ if !registered.is_empty() => registered,
        _ if has_planned_server(&nodes, planned) => return Ok(None),
        _ => {
            let why = "the token may not read its servers, and no node that it may read is one of the plan's";
            return Err(api.failure("recognise the cluster", why).suggest(Hint::GrantServerRights));
        }
    };
    if has_planned_server(&servers, planned) {
        return Ok(None);
    }
    let ids = some_of(servers.iter().map(|server| &server.id), 3);
    Ok(Some(format!("its servers are {ids}, and the plan's were {}", some_of(&planned.servers, 3))))
}

/// Fails unless the cluster has the plan's datacenter, and one of its servers.
pub(super) fn check(api: &Api<'_>, planned: &Cluster) -> Result<()> {
    let Some(difference) = difference(api, planned)? else { return Ok(()) };
    let message = format!("{} is not the plan's cluster: {difference}", api.client.address);
    Err(Error::invalid(message).suggest(Hint::CheckCluster))
}
