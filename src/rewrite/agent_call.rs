//! What a live agent must be told, so that it lets go of something that a prune removes.

use std::collections::BTreeMap;

use crate::evidence::owner::Registrar;

/// The calls for each agent.
pub(crate) type AgentCalls = BTreeMap<AgentHost, Vec<AgentCall>>;

/// The node of an agent.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AgentHost {
    pub node: String,
    pub address: String,
    /// The node's partition, which is empty for the default one.
    pub partition: String,
}

/// A request to the agent on a [`AgentHost`]. The default namespace is empty.
pub(crate) enum AgentCall {
    DeregisterService { id: String, namespace: String },
    DeregisterCheck { id: String, namespace: String },
    Leave,
}

impl AgentCall {
    /// The tool whose own client registered the thing at the agent, and may do so again.
    pub fn registrar(&self) -> Option<Registrar> {
        match self {
            Self::DeregisterService { id, .. } | Self::DeregisterCheck { id, .. } => {
                Registrar::of_id(id.as_bytes())
            }
            Self::Leave => None,
        }
    }
}
