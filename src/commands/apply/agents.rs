//! The agents that still hold what a plan removes, and the calls that make them let go.
//!
//! A live agent is the authority on its own node. Within minutes it registers again whatever the
//! catalog has lost, and it deregisters what it doesn't hold. So a row on its node stays until the
//! agent has been told, and that row is how a later run knows that the call is still to be made.

use std::{collections::BTreeMap, net::IpAddr};

use serde::Deserialize;

use super::api::{Api, folded};
use crate::base::error::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AgentView {
    /// The node has none, it has failed, or the user has told it already.
    HoldsNothing,
    /// The catalog shows a live agent that the gossip pool doesn't know, as just after a restore.
    NotJoined,
    Live,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct PoolMember {
    name: String,
    addr: Option<IpAddr>,
}

/// The members' addresses, by their names.
type Pool = BTreeMap<Vec<u8>, Option<IpAddr>>;

pub(super) struct Agents {
    calls_are_done: bool,
    /// The gossip pool, once it has been read.
    members: Option<Pool>,
}

impl Agents {
    pub fn new(calls_are_done: bool) -> Self {
        Self { calls_are_done, members: None }
    }

    /// The agent of a node that the token may read. `is_up` is what its `serfHealth` says.
    pub fn on(&mut self, api: &Api<'_>, node: &str, is_up: bool) -> Result<AgentView> {
        if !is_up || self.calls_are_done {
            return Ok(AgentView::HoldsNothing);
        }
        // Enterprise has a pool for each partition and segment, so absence from one proves nothing.
        if api.takes_scopes {
            return Ok(AgentView::Live);
        }
        let is_member = self.pool(api)?.contains_key(&folded(node));
        Ok(if is_member { AgentView::Live } else { AgentView::NotJoined })
    }

    pub fn address_of(&mut self, api: &Api<'_>, node: &str) -> Result<Option<IpAddr>> {
        Ok(self.pool(api)?.get(&folded(node)).copied().flatten())
    }

    fn pool(&mut self, api: &Api<'_>) -> Result<&Pool> {
        if self.members.is_none() {
            let members: Vec<PoolMember> = api.get("list the members", "/v1/agent/members")?.content;
            self.members = Some(members.iter().map(|member| (folded(&member.name), member.addr)).collect());
        }
        Ok(self.members.get_or_insert_default())
    }
}
