//! Finds what a running cluster has in the place of a thing.

use serde_json::{Value as Json, json};

use super::{Halt, Restorer};
use crate::{
    base::{names::SERF_HEALTH, text::encoded},
    commands::{
        apply::api::folded,
        undo::{INTENTION_ENDS, compare::is_same, kind::UndoKind},
    },
    product::consul::api_body,
};

/// A thing on the cluster.
pub(super) struct Live {
    pub id: String,
    pub index: Option<u64>,
    /// The body of the request which would make it.
    pub body: Json,
}

pub(super) fn text<'j>(body: &'j Json, field: &str) -> &'j str {
    body[field].as_str().unwrap_or_default()
}

fn is_named(body: &Json, field: &str, name: &str) -> bool {
    folded(text(body, field)) == folded(name)
}

/// A filter for one ID in any case, so that a node is not sent whole for each thing on it.
fn only(field: &str, id: &str) -> String {
    let pattern: String = id.chars().map(|c| format!("\\x{{{:x}}}", u32::from(c))).collect();
    format!("filter={}", encoded(&format!("{field} matches `(?i)^{pattern}$`")))
}

/// Where things of a kind are created.
pub(super) fn collection(kind: UndoKind) -> &'static str {
    match kind {
        UndoKind::Key => "/v1/kv",
        UndoKind::Policy => "/v1/acl/policy",
        UndoKind::Role => "/v1/acl/role",
        UndoKind::AuthMethod => "/v1/acl/auth-method",
        UndoKind::BindingRule => "/v1/acl/binding-rule",
        UndoKind::Token => "/v1/acl/token",
        UndoKind::ConfigEntry => "/v1/config",
        UndoKind::Intention => "/v1/connect/intentions",
        UndoKind::Node | UndoKind::Instance | UndoKind::Check => "/v1/catalog/register",
        UndoKind::Query => "/v1/query",
    }
}

/// Where one thing outside the catalog is read.
pub(super) fn own_path(kind: UndoKind, id: &str, body: &Json) -> String {
    let name = match (kind, text(body, "Name")) {
        // The one entry of the kind `mesh` has no name of its own.
        (UndoKind::ConfigEntry, "") => format!("{0}/{0}", encoded(text(body, "Kind"))),
        (UndoKind::ConfigEntry, name) => format!("{}/{}", encoded(text(body, "Kind")), encoded(name)),
        (UndoKind::AuthMethod, name) => encoded(name),
        _ => encoded(id),
    };
    format!("{}/{name}", collection(kind))
}

impl Live {
    fn new(kind: UndoKind, stored: Json) -> Self {
        let (id, index) = (text(&stored, "ID").into(), stored["ModifyIndex"].as_u64());
        Self { id, index, body: api_body::from_answer(kind.record_type(), stored) }
    }
}

impl Restorer<'_> {
    /// Reads one thing from the API. Returns `None` if there is no such thing. One that the token may not
    /// read can't be written either.
    pub(super) fn read(&self, path: &str) -> Result<Option<Json>, Halt> {
        let answer = self.api.call("read what the plan puts back", "GET", path, &[])?;
        match answer.status {
            200 => Ok(self.api.parse("read what the plan puts back", &answer)?.content),
            404 => Ok(None),
            403 if answer.text().contains("ACL not found") => Ok(None),
            _ => Err(Halt::refused(&answer)),
        }
    }

    fn checks_with_id(&self, node: &str, id: &str, query: &str) -> Result<Vec<Json>, Halt> {
        match self.read(&format!("/v1/health/node/{}?{query}&{}", encoded(node), only("CheckID", id)))? {
            Some(Json::Array(checks)) => Ok(checks),
            _ => Ok(Vec::new()),
        }
    }

    pub(super) fn has_agent(&self, node: &str, query: &str) -> Result<bool, Halt> {
        let checks = self.checks_with_id(node, &String::from_utf8_lossy(SERF_HEALTH), query)?;
        Ok(checks.iter().any(|check| text(check, "CheckID").as_bytes() == SERF_HEALTH))
    }

    /// Reads a node, with only the instance of that ID. Consul finds a node by its ID too.
    fn node(&self, name_or_id: &str, instance: &str, query: &str) -> Result<Json, Halt> {
        let path = format!("/v1/catalog/node/{}?{query}&{}", encoded(name_or_id), only("ID", instance));
        Ok(self.read(&path)?.unwrap_or_default())
    }

    /// Whether a node of another name has the ID. To register this one would then rename that.
    pub(super) fn is_node_id_taken(&self, body: &Json, query: &str) -> Result<bool, Halt> {
        if text(body, "ID").is_empty() {
            return Ok(false);
        }
        let found = self.node(text(body, "ID"), "", query)?;
        Ok(!found.is_null() && !is_named(&found["Node"], "Node", text(body, "Node")))
    }

    fn find_in_catalog(&self, kind: UndoKind, body: &Json, query: &str) -> Result<Option<Json>, Halt> {
        let node = text(body, "Node");
        if kind == UndoKind::Check {
            let is_it = |check: &Json| is_named(check, "CheckID", text(&body["Check"], "CheckID"));
            return Ok(self
                .checks_with_id(node, text(&body["Check"], "CheckID"), query)?
                .into_iter()
                .find(is_it)
                .map(|check| json!({"Check": check})));
        }
        let found = self.node(node, text(&body["Service"], "ID"), query)?;
        if kind == UndoKind::Instance {
            let mut instances = found["Services"].as_object().into_iter().flat_map(|by_id| by_id.values());
            let instance = instances.find(|instance| is_named(instance, "ID", text(&body["Service"], "ID")));
            return Ok(instance.map(|instance| json!({"Service": instance})));
        }
        let Some(mut fields) = found["Node"].as_object().cloned() else { return Ok(None) };
        let meta = fields.remove("Meta").unwrap_or_default();
        fields.insert("NodeMeta".into(), meta);
        Ok(Some(Json::Object(fields)))
    }

    /// The thing itself.
    pub(super) fn find(
        &self,
        kind: UndoKind,
        id: &str,
        body: &Json,
        query: &str,
    ) -> Result<Option<Live>, Halt> {
        let stored = if kind.is_in_catalog() {
            self.find_in_catalog(kind, body, query)?
        } else {
            match self.read(&format!("{}?{query}", own_path(kind, id, body)))? {
                // A prepared query comes in a list.
                Some(Json::Array(items)) => items.into_iter().next(),
                other => other,
            }
        };
        Ok(stored.map(|stored| Live::new(kind, stored)))
    }

    /// What stands for the thing under another ID, as it does once it has been put back.
    pub(super) fn find_twin(
        &mut self,
        kind: UndoKind,
        body: &Json,
        query: &str,
    ) -> Result<Option<Live>, Halt> {
        let list = match kind {
            UndoKind::Policy => "/v1/acl/policies",
            UndoKind::Role => "/v1/acl/roles",
            UndoKind::BindingRule => "/v1/acl/binding-rules",
            UndoKind::Intention | UndoKind::Query => collection(kind),
            _ => return Ok(None),
        };
        let path = format!("{list}?{query}");
        if !self.lists.contains_key(&path) {
            let items = if let Some(Json::Array(items)) = self.read(&path)? { items } else { Vec::new() };
            self.lists.insert(path.clone(), items);
        }
        let is_twin = |item: &&Json| match (kind, text(body, "Name")) {
            (UndoKind::Intention, _) => {
                INTENTION_ENDS.iter().all(|field| is_named(item, field, text(body, field)))
            }
            (_, "") => is_same(kind, body, &Live::new(kind, (*item).clone()).body),
            (_, name) => is_named(item, "Name", name),
        };
        // A list leaves some fields out.
        match self.lists[&path].iter().find(is_twin) {
            Some(twin) => self.find(kind, text(twin, "ID"), body, query),
            None => Ok(None),
        }
    }
}
