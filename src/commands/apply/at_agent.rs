//! Tells a live agent to let go of an instance, in place of printing that call for its host.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::{
    Remover, api,
    catalog::unseen_rows,
    decide::NodeRemoval,
    node::{LiveNode, LiveService},
    report::{Left, Skip, StepOutcome},
    transaction::{self, Unit},
};
use crate::{
    base::{error::Result, text::encoded},
    rewrite::{agent_call::AgentCall, plan::Action},
    server::client::{Answer, Client},
};

/// An instance as its agent has it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HeldService {
    address: String,
    meta: Option<BTreeMap<String, String>>,
}

impl HeldService {
    /// An agent may have a new pod under the same ID, and not have told the catalog yet.
    fn is(self, listed: &LiveService) -> bool {
        self.address == listed.address
            && self.meta.unwrap_or_default() == listed.meta.clone().unwrap_or_default()
    }
}

/// The error says why the agent can't be used.
fn ask(agent: &Client, method: &str, path: &str) -> Result<Answer, String> {
    match agent.call(method, path, ()) {
        Ok(answer) if matches!(answer.status, 200 | 404) => Ok(answer),
        Ok(answer) => Err(format!("{} answers {}", agent.address, api::refusal(&answer))),
        Err(cause) => Err(format!("{} can't be reached: {cause}", agent.address)),
    }
}

/// Another agent may have a live service with the same ID.
fn require_node(agent: &Client, node: &str) -> Result<(), String> {
    let own: Json = serde_json::from_slice(&ask(agent, "GET", "/v1/agent/self")?.body).unwrap_or_default();
    match own["Config"]["NodeName"].as_str() {
        Some(name) if api::folded(name) == api::folded(node) => Ok(()),
        _ => Err(format!("{} is another node's agent", agent.address)),
    }
}

impl<'a> Remover<'a> {
    /// The address is the gossip pool's. The token must not go to one that anybody wrote into the catalog.
    fn reach_agent(&mut self, node: &str, port: Option<u16>) -> Result<Result<Client, String>> {
        let Some(host) = self.agents.address_of(&self.api, node)? else {
            return Ok(Err("the gossip pool has no address for it".into()));
        };
        let Some(agent) = self.api.client.for_agent(host, port) else {
            return Ok(Err("its port is not known".into()));
        };
        Ok(require_node(&agent, node).map(|()| agent))
    }

    /// Returns whether the agent has let go. It keeps an instance that is not the one in the catalog.
    fn deregister(
        &self,
        agent: &Client,
        action: &Action,
        live: &LiveNode,
        calls: &[AgentCall],
    ) -> Result<bool, String> {
        let (query, mut held) = (self.api.query(action), Vec::new());
        for call in calls {
            let AgentCall::DeregisterService { id, namespace } = call else {
                return Err("only its instances can be removed from here".into());
            };
            let answer = ask(agent, "GET", &format!("/v1/agent/service/{}?{query}", encoded(id)))?;
            if answer.status == 404 {
                continue;
            }
            let own = serde_json::from_slice::<HeldService>(&answer.body).ok();
            if !own.zip(live.service(namespace, id)).is_some_and(|(own, listed)| own.is(listed)) {
                return Ok(false);
            }
            held.push(id);
        }
        for id in held.into_iter().filter(|_| !self.api.dry_run) {
            ask(agent, "PUT", &format!("/v1/agent/service/deregister/{}?{query}", encoded(id)))?;
        }
        Ok(true)
    }

    /// The agent has mostly told the catalog by now. It can't if the instance's token is gone.
    fn follow_in_catalog(&mut self, action: &Action, operations: Vec<Json>) -> Result<StepOutcome> {
        let is_gone = |remover: &Self| -> Result<bool> {
            let reads = unseen_rows(&remover.api, action, None);
            Ok(transaction::missing_rows(&remover.api, &reads)?.len() == reads.len())
        };
        if is_gone(self)? {
            self.api.pace(1);
            return Ok(StepOutcome::Removed);
        }
        Ok(match transaction::commit(&mut self.api, &[Unit { subject: (), operations }])?.pop() {
            Some((_, Some(why))) if !is_gone(self)? => StepOutcome::refused(&why),
            _ => StepOutcome::Removed,
        })
    }

    /// Removes an instance through its agent. `None` if that agent can't be used, which the report then says.
    pub(super) fn remove_at_agent(
        &mut self,
        action: &'a Action,
        live: &LiveNode,
        removal: &NodeRemoval,
        port: Option<u16>,
    ) -> Result<Option<StepOutcome>> {
        let node = &live.node.name;
        if self.report.changes.unreached_agents.iter().any(|left| left.what == *node) {
            return Ok(None);
        }
        let agent = self.reach_agent(node, port)?;
        match agent.and_then(|agent| self.deregister(&agent, action, live, &removal.calls)) {
            Ok(true) => {
                self.released_owners.extend(&action.owner);
                self.follow_in_catalog(action, removal.operations.clone()).map(Some)
            }
            Ok(false) => Ok(Some(StepOutcome::Skipped(Skip::Changed))),
            Err(why) => {
                self.report.changes.unreached_agents.push(Left { what: node.clone(), why });
                Ok(None)
            }
        }
    }
}
