//! Which of the pods in a list are the servers of this state.

use crate::{
    base::names::same_name,
    evidence::inventory::{Inventory, limits::AgentPod},
    product::questions::KnownNode,
};

impl AgentPod {
    /// An agent takes its host's name, which is the pod's own unless it is on the node's network.
    fn has_name_of(&self, server: &KnownNode) -> bool {
        same_name(self.name.as_bytes(), &server.name.0)
            || same_name(self.host.as_bytes(), &server.name.0) && self.has_address_of(server)
    }

    fn has_address_of(&self, server: &KnownNode) -> bool {
        self.addresses.split_whitespace().any(|address| address.as_bytes() == &*server.address)
    }
}

/// The one pod that can be this server. A pod gets a new address at each start, so that only decides
/// between namesakes.
pub(crate) fn pod_of<'a>(
    server: &KnownNode,
    lists: impl Iterator<Item = &'a Inventory>,
) -> Option<&'a AgentPod> {
    let all = lists.flat_map(|list| &list.agent_pods);
    let mut namesakes: Vec<&AgentPod> = all.filter(|pod| pod.has_name_of(server)).collect();
    if namesakes.len() > 1 {
        namesakes.retain(|pod| pod.has_address_of(server));
    }
    if let [only] = namesakes[..] { Some(only) } else { None }
}

/// Whether the list is surely of the cluster that this server runs in.
pub(crate) fn shows_server(list: &Inventory, server: &KnownNode) -> bool {
    list.agent_pods.iter().any(|pod| pod.has_name_of(server) && pod.has_address_of(server))
}
