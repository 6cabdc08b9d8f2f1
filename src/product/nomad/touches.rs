//! What Nomad's requests write. The names of their fields tell, whatever the command.

use super::command_name;
use crate::{
    format::wire::value::Value,
    product::{
        consul::log::request::Request,
        touch::{Effect, Kind, Touch, is_conditional},
    },
};

/// A field of a request that holds one or more things: each a map, or a bare ID.
struct Holder {
    field: &'static str,
    kind: Kind,
    /// The fields of such a map.
    name: &'static str,
    id: &'static str,
}

const fn holder(field: &'static str, kind: Kind, name: &'static str, id: &'static str) -> Holder {
    Holder { field, kind, name, id }
}

/// The first that a request has is what it is about: a job, say, comes with its evaluation.
const HOLDERS: [Holder; 35] = [
    holder("AllocsUpdated", Kind::Allocation, "Name", "ID"),
    holder("AllocsStopped", Kind::Allocation, "Name", "ID"),
    holder("Alloc", Kind::Allocation, "Name", "ID"),
    holder("Job", Kind::Job, "ID", "ID"),
    holder("JobID", Kind::Job, "", ""),
    holder("Var", Kind::Key, "Path", ""),
    holder("Services", Kind::Service, "ServiceName", "ID"),
    holder("Node", Kind::Node, "Name", "ID"),
    holder("Volume", Kind::Volume, "Name", "ID"),
    holder("Volumes", Kind::Volume, "Name", "ID"),
    holder("VolumeID", Kind::Volume, "", ""),
    holder("VolumeIDs", Kind::Volume, "", ""),
    holder("NodeID", Kind::Node, "", ""),
    holder("NodeIDs", Kind::Node, "", ""),
    holder("DeploymentUpdate", Kind::Deployment, "", "DeploymentID"),
    holder("DeploymentUpdates", Kind::Deployment, "", "DeploymentID"),
    holder("DeploymentID", Kind::Deployment, "", ""),
    holder("Deployments", Kind::Deployment, "", ""),
    holder("Evals", Kind::Evaluation, "JobID", "ID"),
    holder("EvalID", Kind::Evaluation, "", ""),
    holder("Allocs", Kind::Allocation, "", ""),
    holder("Token", Kind::Token, "Name", "AccessorID"),
    holder("Tokens", Kind::Token, "Name", "AccessorID"),
    holder("AccessorIDs", Kind::Token, "", ""),
    holder("Policies", Kind::Policy, "Name", ""),
    holder("ACLRoles", Kind::Role, "Name", "ID"),
    holder("ACLRoleIDs", Kind::Role, "", ""),
    holder("AuthMethods", Kind::AuthMethod, "Name", ""),
    holder("ACLBindingRules", Kind::BindingRule, "BindName", "ID"),
    holder("ACLBindingRuleIDs", Kind::BindingRule, "", ""),
    holder("Namespaces", Kind::Namespace, "Name", ""),
    holder("NodePools", Kind::NodePool, "Name", ""),
    holder("Updates", Kind::Node, "", ""),
    holder("NodeEvents", Kind::Node, "", ""),
    holder("ID", Kind::Service, "", ""),
];

/// The fields that are maps from an ID to what is done to it.
const BY_ID: [&str; 3] = ["Allocs", "Updates", "NodeEvents"];

/// The commands whose field `Names` lists what they delete.
const DELETE_BY_NAME: [(&str, Kind); 3] = [
    ("ACLPolicyDelete", Kind::Policy),
    ("ACLAuthMethodsDelete", Kind::AuthMethod),
    ("NodePoolDelete", Kind::NodePool),
];

impl Holder {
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
            Kind::Job | Kind::Namespace | Kind::Policy | Kind::AuthMethod | Kind::NodePool
        );
        let mut touch = match thing.bytes() {
            Some(name) if is_known_by_name => Touch::new(self.kind, op, name),
            Some(id) => Touch::new(self.kind, op, b"").with_id(id),
            None if is_known_by_name => Touch::new(self.kind, op, thing.text(self.name)),
            None => Touch::new(self.kind, op, thing.text(self.name)).with_id(thing.text(self.id)),
        };
        match self.kind {
            Kind::Key => touch.unmasked = touch.name.0.clone(),
            Kind::Node => touch.node = touch.name.clone(),
            _ => {}
        }
        touch.within(thing)
    }
}

pub(crate) fn of_request(request: &Request<'_>) -> Effect {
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
    let applies = |holder: &&Holder| holder.kind != Kind::Job || command != "ApplyPlanResults";
    for holder in by_name.iter().chain(&HOLDERS).filter(applies) {
        let things = holder.things(value);
        if !things.is_empty() {
            let touches = things.into_iter().map(|thing| holder.touch(thing, op).within(value)).collect();
            return Effect { touches, is_attempt: is_conditional(op) };
        }
    }
    Effect::default()
}
