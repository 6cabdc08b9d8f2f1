//! What Nomad's requests write. The names of their fields tell, whatever the command.

use super::commands::command_name;
use crate::{
    format::wire::value::Value,
    product::{
        log_request::LogRequest,
        touch::{Touch, TouchKind, Touches, is_conditional},
    },
};

/// A field of a request that holds one or more things: each a map, or a bare ID.
struct RequestField {
    field: &'static str,
    kind: TouchKind,
    /// The fields of such a map.
    name: &'static str,
    id: &'static str,
}

const fn holder(field: &'static str, kind: TouchKind, name: &'static str, id: &'static str) -> RequestField {
    RequestField { field, kind, name, id }
}

/// The first that a request has is what it is about: a job, say, comes with its evaluation.
const HOLDERS: [RequestField; 35] = [
    holder("AllocsUpdated", TouchKind::Allocation, "Name", "ID"),
    holder("AllocsStopped", TouchKind::Allocation, "Name", "ID"),
    holder("Alloc", TouchKind::Allocation, "Name", "ID"),
    holder("Job", TouchKind::Job, "ID", "ID"),
    holder("JobID", TouchKind::Job, "", ""),
    holder("Var", TouchKind::Key, "Path", ""),
    holder("Services", TouchKind::Service, "ServiceName", "ID"),
    holder("Node", TouchKind::Node, "Name", "ID"),
    holder("Volume", TouchKind::Volume, "Name", "ID"),
    holder("Volumes", TouchKind::Volume, "Name", "ID"),
    holder("VolumeID", TouchKind::Volume, "", ""),
    holder("VolumeIDs", TouchKind::Volume, "", ""),
    holder("NodeID", TouchKind::Node, "", ""),
    holder("NodeIDs", TouchKind::Node, "", ""),
    holder("DeploymentUpdate", TouchKind::Deployment, "", "DeploymentID"),
    holder("DeploymentUpdates", TouchKind::Deployment, "", "DeploymentID"),
    holder("DeploymentID", TouchKind::Deployment, "", ""),
    holder("Deployments", TouchKind::Deployment, "", ""),
    holder("Evals", TouchKind::Evaluation, "JobID", "ID"),
    holder("EvalID", TouchKind::Evaluation, "", ""),
    holder("Allocs", TouchKind::Allocation, "", ""),
    holder("Token", TouchKind::Token, "Name", "AccessorID"),
    holder("Tokens", TouchKind::Token, "Name", "AccessorID"),
    holder("AccessorIDs", TouchKind::Token, "", ""),
    holder("Policies", TouchKind::Policy, "Name", ""),
    holder("ACLRoles", TouchKind::Role, "Name", "ID"),
    holder("ACLRoleIDs", TouchKind::Role, "", ""),
    holder("AuthMethods", TouchKind::AuthMethod, "Name", ""),
    holder("ACLBindingRules", TouchKind::BindingRule, "BindName", "ID"),
    holder("ACLBindingRuleIDs", TouchKind::BindingRule, "", ""),
    holder("Namespaces", TouchKind::Namespace, "Name", ""),
    holder("NodePools", TouchKind::NodePool, "Name", ""),
    holder("Updates", TouchKind::Node, "", ""),
    holder("NodeEvents", TouchKind::Node, "", ""),
    holder("ID", TouchKind::Service, "", ""),
];

/// The fields that are maps from an ID to what is done to it.
const BY_ID: [&str; 3] = ["Allocs", "Updates", "NodeEvents"];

/// The commands whose field `Names` lists what they delete.
const DELETE_BY_NAME: [(&str, TouchKind); 3] = [
    ("ACLPolicyDelete", TouchKind::Policy),
    ("ACLAuthMethodsDelete", TouchKind::AuthMethod),
    ("NodePoolDelete", TouchKind::NodePool),
];

impl RequestField {
    fn things<'a>(&self, request: Value<'a>) -> Vec<Value<'a>> {
        match request.get(self.field) {
            Value::List(items) => items.to_vec(),
            Value::Map(pairs) if BY_ID.contains(&self.field) => pairs.iter().map(|pair| pair.0).collect(),
            map @ Value::Map(_) => vec![map],
            // A bare `Token` would be a secret.
            text if self.field != "Token" && text.bytes().is_some_and(|id| !id.is_empty()) => vec![text],
            _ => Vec::new(),
        }
    }

    fn touch(&self, thing: Value<'_>, op: &[u8]) -> Touch {
        let is_known_by_name = matches!(
            self.kind,
            TouchKind::Job
                | TouchKind::Namespace
                | TouchKind::Policy
                | TouchKind::AuthMethod
                | TouchKind::NodePool
        );
        let mut touch = match thing.bytes() {
            Some(name) if is_known_by_name => Touch::new(self.kind, op, name),
            Some(id) => Touch::new(self.kind, op, b"").with_id(id),
            None if is_known_by_name => Touch::new(self.kind, op, thing.text(self.name)),
            None => Touch::new(self.kind, op, thing.text(self.name)).with_id(thing.text(self.id)),
        };
        match self.kind {
            TouchKind::Key => touch.unmasked = touch.name.0.clone(),
            TouchKind::Node => touch.node = touch.name.clone(),
            _ => {}
        }
        touch.within(thing)
    }
}

pub(crate) fn of_request(request: &LogRequest<'_>) -> Touches {
    let (command, value) = (command_name(request.type_byte), request.value);
    let op = match value.text("Op") {
        [] if command.contains("Deregister") => &b"deregister"[..],
        [] if command.contains("Delete") => b"delete",
        [] if command.contains("Register") => b"register",
        [] if command.contains("Drain") => b"drain",
        [] => b"set",
        own => own,
    };
    let by_name = DELETE_BY_NAME.iter().find(|(name, _)| *name == command);
    let by_name = by_name.map(|&(_, kind)| holder("Names", kind, "", ""));
    // A plan carries its job without changing it.
    let applies = |holder: &&RequestField| holder.kind != TouchKind::Job || command != "ApplyPlanResults";
    for holder in by_name.iter().chain(&HOLDERS).filter(applies) {
        let things = holder.things(value);
        if !things.is_empty() {
            let touches = things.into_iter().map(|thing| holder.touch(thing, op).within(value)).collect();
            return Touches { touches, is_attempt: is_conditional(op) };
        }
    }
    Touches::default()
}
