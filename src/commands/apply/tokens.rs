//! Deletes login tokens, but none that an instance still needs.
//!
//! An agent syncs and deregisters a service with the token that registered it. Without that token it
//! can do neither, and logs an error at each attempt.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{
    Remover,
    agents::AgentView,
    api,
    node::LiveCheck,
    report::{Skip, StepOutcome},
};
use crate::{
    base::{
        error::{Error, Result},
        hint::Hint,
        text::encoded,
    },
    evidence::{owner::Pod, verdict::Evidence},
    product::consul::registrars,
    rewrite::plan::{Action, Removable},
};

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct LiveToken {
    description: String,
    auth_method: String,
    service_identities: Option<Vec<TokenIdentity>>,
    modify_index: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TokenIdentity {
    service_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct HealthEntry {
    node: NamedNode,
    service: MarkedService,
    checks: Vec<LiveCheck>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct NamedNode {
    node: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MarkedService {
    meta: Option<BTreeMap<String, String>>,
}

/// The UIDs of the pods whose instances of one service live agents hold, by namespace and name.
type HeldPods = BTreeMap<(Vec<u8>, Vec<u8>), Vec<Vec<u8>>>;

/// What has been read so far, by the path that it was read from.
type HeldByService = BTreeMap<String, HeldPods>;

fn is_held(held: &HeldPods, pod: Pod<'_>) -> bool {
    let Some(uids) = held.get(&(pod.namespace.to_vec(), pod.name.to_vec())) else { return false };
    uids.iter().any(|uid| !pod.has_other_uid(uid))
}

impl<'a> Remover<'a> {
    fn read_held_pods(&mut self, service: &str, path: &str) -> Result<HeldPods> {
        let entries: Vec<HealthEntry> = self.api.get(&format!("read service {service}"), path)?.content;
        let mut held = HeldPods::new();
        for entry in entries {
            let meta = entry.service.meta.unwrap_or_default();
            let marks = meta.iter().map(|(key, value)| (key.as_bytes(), value.as_bytes()));
            let Some(pod) = registrars::marked_pod(marks) else { continue };
            let is_up = entry.checks.iter().any(|check| check.is_serf() && !check.is_critical());
            if self.agents.on(&self.api, &entry.node.node, is_up)? == AgentView::Live {
                held.entry((pod.namespace.to_vec(), pod.name.to_vec())).or_default().push(pod.uid.to_vec());
            }
        }
        Ok(held)
    }

    /// This finds an instance that the plan doesn't name, such as one that was registered later.
    fn agent_holds(
        &mut self,
        action: &Action,
        token: &LiveToken,
        pod: Pod<'_>,
        known: &mut HeldByService,
    ) -> Result<bool> {
        for TokenIdentity { service_name } in token.service_identities.iter().flatten() {
            let path = format!("/v1/health/service/{}?{}", encoded(service_name), self.api.query(action));
            if !known.contains_key(&path) {
                known.insert(path.clone(), self.read_held_pods(service_name, &path)?);
            }
            if is_held(&known[&path], pod) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn reason_to_keep(
        &mut self,
        action: &Action,
        token: &LiveToken,
        known: &mut HeldByService,
    ) -> Result<Option<Skip>> {
        if token.modify_index > self.index {
            return Ok(Some(Skip::Changed));
        }
        if action.reason == Evidence::MethodGone {
            return Ok(self.has_auth_method(action, &token.auth_method)?.then_some(Skip::MethodIsBack));
        }
        if let Some(owner) = &action.owner {
            if self.kept_owners.contains(owner) {
                return Ok(Some(Skip::InstanceStays));
            }
            if self.held_owners.contains(owner) {
                return Ok(Some(Skip::HeldByAgent));
            }
            // The catalog still shows what a dry run has only imagined gone.
            if self.api.dry_run && self.released_owners.contains(owner) {
                return Ok(None);
            }
        }
        match registrars::described_pod(token.description.as_bytes()) {
            Some(pod) if self.agent_holds(action, token, pod, known)? => Ok(Some(Skip::NeededByAgent)),
            // A plan of format 1 took a token with a malformed owner for that of a dead pod.
            None if action.reason != Evidence::Named => Ok(Some(Skip::NoOwner)),
            _ => Ok(None),
        }
    }

    /// Reads a token. Returns `None` if Consul doesn't find it.
    fn read_token(&self, accessor: &str, path: &str) -> Result<Option<LiveToken>> {
        let answer = self.api.call("read a token", "GET", path, &[])?;
        if answer.status == 200 {
            return Ok(Some(self.api.parse("read a token", &answer)?.content));
        }
        if api::is_not_found(&answer) {
            return Ok(None);
        }
        let message = format!("cannot read token {accessor}: {}", api::refusal(&answer));
        Err(Error::invalid(message).suggest(Hint::GrantRights))
    }

    pub(super) fn remove_tokens(&mut self, actions: &[&'a Action]) -> Result<()> {
        let mut known = HeldByService::new();
        let mut not_found = Vec::new();
        for &action in actions {
            let Removable::Token { accessor } = &action.target else { continue };
            let path = format!("/v1/acl/token/{}?{}", encoded(accessor), self.api.query(action));
            let Some(token) = self.read_token(accessor, &path)? else {
                not_found.push(action);
                continue;
            };
            let outcome = match self.reason_to_keep(action, &token, &mut known)? {
                Some(why) => StepOutcome::Skipped(why),
                None if self.is_objected_to(action)? => continue,
                None => self.write_directly("DELETE", &path, &[])?,
            };
            self.settle(action, outcome);
        }
        // Consul says "ACL not found" of the caller's own token too, which may have ended meanwhile.
        if !not_found.is_empty() {
            self.api.check_token()?;
        }
        for action in not_found {
            self.settle(action, StepOutcome::Gone);
        }
        Ok(())
    }
}
