//! Asks Consul what the token may read. A list leaves out the rest, and before 1.11 it doesn't say so.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::api::{Api, SERVERS};
use crate::{
    base::{error::Result, release::Release},
    product::consul::versions::REPORTS_FILTERING,
    rewrite::plan::Action,
};

const GLOBAL_MANAGEMENT: &str = "00000000-0000-0000-0000-000000000001";
const AUTHORIZE: &str = "/v1/internal/acl/authorize";

const WHAT: &str = "ask for the token's rights";

#[derive(Clone, Copy)]
pub(super) enum Resource<'a> {
    /// All services, in every namespace.
    AllServices,
    SessionsOf {
        node: &'a str,
    },
    KeysUnder {
        prefix: &'a str,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Authorization {
    allow: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
struct OwnToken {
    policies: Option<Vec<PolicyLink>>,
    roles: Option<Vec<PolicyLink>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ListedServer {
    service_meta: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct PolicyLink {
    #[serde(rename = "ID")]
    id: String,
}

#[derive(Default)]
pub(super) struct Rights {
    /// The answers so far, by their questions.
    answers: BTreeMap<String, bool>,
    may_be_silently_filtered: Option<bool>,
}

/// Any other policy beside the management one could deny something.
fn has_every_right(api: &Api<'_>) -> Result<bool> {
    let answer = api.call(WHAT, "GET", "/v1/acl/token/self", &[])?;
    match answer.status {
        401 => Ok(true),
        200 => {
            let OwnToken { policies, roles } = api.parse(WHAT, &answer)?.content;
            let is_management = matches!(policies.as_deref(), Some([only]) if only.id == GLOBAL_MANAGEMENT);
            Ok(is_management && roles.is_none_or(|roles| roles.is_empty()))
        }
        _ => Ok(false),
    }
}

/// Whether an answer says so when it leaves something out. That takes a token, and 1.11 on the servers
/// and on the agent in between.
fn reports_filtering(api: &Api<'_>) -> Result<bool> {
    let is_new_enough = |server: &ListedServer| {
        let version =
            server.service_meta.as_ref().and_then(|meta| meta.get("version")?.parse::<Release>().ok());
        version.is_some_and(|release| REPORTS_FILTERING.contains(&release.version))
    };
    let servers: Vec<ListedServer> = api.get("read the servers", SERVERS)?.content;
    if !api.client.has_token() || servers.is_empty() || !servers.iter().all(is_new_enough) {
        return Ok(false);
    }
    // Partitions came with the same version, and from then on a community agent refuses to hear of one.
    Ok(api.takes_scopes || api.call(WHAT, "GET", &format!("{SERVERS}?partition=default"), &[])?.status == 400)
}

fn are_acls_off(api: &Api<'_>) -> Result<bool> {
    Ok(api.call(WHAT, "POST", AUTHORIZE, b"[]")?.status == 401)
}

fn ask(api: &Api<'_>, question: &str) -> Result<bool> {
    let answer = api.call(WHAT, "POST", AUTHORIZE, question.as_bytes())?;
    match answer.status {
        // ACLs are off.
        401 => Ok(true),
        // Consul before 1.7 can't be asked about one right.
        404 | 405 => has_every_right(api),
        _ => {
            let answers: Vec<Authorization> = api.parse(WHAT, &answer)?.content;
            Ok(answers.first().is_some_and(|answer| answer.allow))
        }
    }
}

impl Rights {
    /// Whether a rule could hide one service of a listing, with no sign of it.
    pub fn may_be_silently_filtered(&mut self, api: &Api<'_>) -> Result<bool> {
        if let Some(known) = self.may_be_silently_filtered {
            return Ok(known);
        }
        let is_safe = are_acls_off(api)? || has_every_right(api)? || reports_filtering(api)?;
        Ok(*self.may_be_silently_filtered.insert(!is_safe))
    }

    /// Whether the token may read a resource in the action's partition and namespace.
    pub fn may_read(&mut self, api: &Api<'_>, resource: Resource<'_>, action: &Action) -> Result<bool> {
        let (name, segment) = match resource {
            Resource::AllServices => ("service", ""),
            Resource::SessionsOf { node } => ("session", node),
            Resource::KeysUnder { prefix } => ("key", prefix),
        };
        let mut request = api.scoped(json!({"Resource": name, "Segment": segment, "Access": "read"}), action);
        if api.takes_scopes && matches!(resource, Resource::AllServices) {
            request["Namespace"] = "*".into();
        }
        let question = json!([request]).to_string();
        if let Some(&is_allowed) = self.answers.get(&question) {
            return Ok(is_allowed);
        }
        let is_allowed = ask(api, &question)?;
        self.answers.insert(question, is_allowed);
        Ok(is_allowed)
    }
}
