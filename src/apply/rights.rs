//! Asks Consul what the token may read. A list leaves out the rest, and before 1.11 it doesn't say so.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use super::api::Api;
use crate::{edit::plan::Action, error::Result};

const GLOBAL_MANAGEMENT: &str = "00000000-0000-0000-0000-000000000001";
const WHAT: &str = "ask for the token's rights";

#[derive(Clone, Copy)]
pub(super) enum Resource<'a> {
    /// In every namespace.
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
    policies: Option<Vec<Link>>,
}

#[derive(Deserialize)]
struct Link {
    #[serde(rename = "ID")]
    id: String,
}

/// The answers so far, by their questions.
#[derive(Default)]
pub(super) struct Rights(BTreeMap<String, bool>);

/// Consul before 1.7 can't be asked about one right, so only a token with all of them is trusted there.
fn has_every_right(api: &Api<'_>) -> Result<bool> {
    let answer = api.call(WHAT, "GET", "/v1/acl/token/self", &[])?;
    match answer.status {
        401 => Ok(true),
        200 => {
            let policies = api.parse::<OwnToken>(WHAT, &answer)?.content.policies.unwrap_or_default();
            Ok(policies.iter().any(|policy| policy.id == GLOBAL_MANAGEMENT))
        }
        _ => Ok(false),
    }
}

fn ask(api: &Api<'_>, question: &str) -> Result<bool> {
    let answer = api.call(WHAT, "POST", "/v1/internal/acl/authorize", question.as_bytes())?;
    match answer.status {
        // ACLs are off.
        401 => Ok(true),
        404 | 405 => has_every_right(api),
        _ => {
            let answers: Vec<Authorization> = api.parse(WHAT, &answer)?.content;
            Ok(answers.first().is_some_and(|answer| answer.allow))
        }
    }
}

impl Rights {
    /// In the action's partition and namespace.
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
        if let Some(&is_allowed) = self.0.get(&question) {
            return Ok(is_allowed);
        }
        let is_allowed = ask(api, &question)?;
        self.0.insert(question, is_allowed);
        Ok(is_allowed)
    }
}
