//! Destroys sessions. Consul has no compare-and-set for them, but it never changes one either.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    Remover, api,
    api::LiveScope,
    node::LiveNode,
    report::{Skip, StepOutcome, WhyFailed},
    rights::Resource,
};
use crate::{
    base::{error::Result, text::encoded},
    evidence::verdict::Evidence,
    rewrite::plan::{Action, Removable},
};

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub(crate) struct LiveSession {
    #[serde(rename = "ID")]
    id: String,
    name: String,
    #[serde(flatten)]
    scope: LiveScope,
    modify_index: u64,
}

/// The IDs of one node's sessions, by the index and the name that a plan knows them by.
type SessionIds = BTreeMap<(u64, String), String>;

impl<'a> Remover<'a> {
    /// Makes one call that removes a thing. This is for the calls that have no compare-and-set. The path may
    /// hold a secret.
    pub(super) fn write_directly(&mut self, method: &str, path: &str, body: &[u8]) -> Result<StepOutcome> {
        if self.api.dry_run {
            return Ok(StepOutcome::Removed);
        }
        self.api.pace(1);
        let answer = self.api.call("change a session or the ACLs", method, path, body)?;
        if answer.status == 200 {
            Ok(StepOutcome::Removed)
        } else {
            Ok(StepOutcome::Failed(WhyFailed::Refused(api::refusal(&answer))))
        }
    }

    fn read_sessions(&self, action: &Action, node: &str, path: &str) -> Result<SessionIds> {
        let sessions: Vec<LiveSession> = self.api.get(&format!("read the sessions of {node}"), path)?.content;
        let mut ids = SessionIds::new();
        for session in sessions {
            if session.scope.is(&action.partition, &action.namespace) {
                ids.insert((session.modify_index, session.name), session.id);
            }
        }
        Ok(ids)
    }

    /// The outcome for a session whose holder may be at work again since a repair was planned.
    fn has_come_back(
        &mut self,
        action: &Action,
        node: &str,
        folder: Option<&str>,
    ) -> Result<Option<StepOutcome>> {
        if action.reason == Evidence::FailedNode {
            let live = LiveNode::read(&self.api, &action.partition, node)?;
            if live.is_some_and(|live| !live.has_failed_agent()) {
                return Ok(Some(StepOutcome::Skipped(Skip::Recovered)));
            }
        }
        let Some(folder) = folder else { return Ok(None) };
        let keys = self.read_keys(action, folder, true)?;
        if keys.is_filtered {
            return Ok(Some(StepOutcome::Failed(WhyFailed::Unreadable)));
        }
        let is_written = keys.content.iter().any(|key| key.modify_index > self.index);
        Ok(is_written.then_some(StepOutcome::Skipped(Skip::Recovered)))
    }

    pub(super) fn remove_sessions(&mut self, actions: &[&'a Action]) -> Result<()> {
        let mut by_path = BTreeMap::<String, SessionIds>::new();
        for action in actions {
            let Removable::Session { node, name, index, unless_written } = &action.target else { continue };
            let query = self.api.query(action);
            let path = format!("/v1/session/node/{}?{query}", encoded(node));
            if !by_path.contains_key(&path) {
                match self.read_sessions(action, node, &path) {
                    Ok(ids) => by_path.insert(path.clone(), ids),
                    Err(error) => {
                        self.fail_for_name(error, &[action])?;
                        continue;
                    }
                };
            }
            let outcome = match by_path[&path].get(&(*index, name.clone())) {
                Some(id) => match self.has_come_back(action, node, unless_written.as_deref())? {
                    Some(outcome) => outcome,
                    None => self.write_directly(
                        "PUT",
                        &format!("/v1/session/destroy/{}?{query}", encoded(id)),
                        &[],
                    )?,
                },
                None if self.rights.may_read(&self.api, Resource::SessionsOf { node }, action)? => {
                    StepOutcome::Gone
                }
                None => StepOutcome::Failed(WhyFailed::Unreadable),
            };
            self.settle(action, outcome);
        }
        Ok(())
    }
}
