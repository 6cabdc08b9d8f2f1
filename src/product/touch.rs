//! What an entry writes: each thing by its kind and name, with what is done to it.
//!
//! A request that deletes mostly has only an ID. `recall` adds the name.

use serde::Serialize;

use crate::{
    base::{
        names::{Scope, folded, unless_default},
        text::Text,
    },
    format::wire::value::Value,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TouchKind {
    Key,
    Prefix,
    Service,
    Check,
    Node,
    Session,
    Token,
    Policy,
    Role,
    AuthMethod,
    BindingRule,
    Config,
    Intention,
    Query,
    Peering,
    TrustBundle,
    Resource,
    VirtualIp,
    Coordinate,
    Job,
    Allocation,
    Evaluation,
    Deployment,
    Volume,
    Namespace,
    NodePool,
    /// A type of command that is charged to nothing closer.
    #[default]
    Command,
}

impl TouchKind {
    /// The kind's name, for a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Prefix => "prefix",
            Self::Service => "service",
            Self::Check => "check",
            Self::Node => "node",
            Self::Session => "session",
            Self::Token => "token",
            Self::Policy => "policy",
            Self::Role => "role",
            Self::AuthMethod => "auth method",
            Self::BindingRule => "binding rule",
            Self::Config => "config entry",
            Self::Intention => "intention",
            Self::Query => "prepared query",
            Self::Peering => "peering",
            Self::TrustBundle => "trust bundle",
            Self::Resource => "resource",
            Self::VirtualIp => "manual virtual IP",
            Self::Coordinate => "coordinates",
            Self::Job => "job",
            Self::Allocation => "allocation",
            Self::Evaluation => "evaluation",
            Self::Deployment => "deployment",
            Self::Volume => "volume",
            Self::Namespace => "namespace",
            Self::NodePool => "node pool",
            Self::Command => "command",
        }
    }
}

fn is_empty(text: &Text) -> bool {
    text.0.is_empty()
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct Touch {
    /// The request's own word where it has one, such as `set` or `delete-tree`.
    pub op: Text,
    pub kind: TouchKind,
    /// The thing's name. It is empty if the request has only an ID, and neither the log nor a snapshot tells
    /// its name.
    pub name: Text,
    #[serde(skip_serializing_if = "is_empty")]
    pub id: Text,
    #[serde(skip_serializing_if = "is_empty")]
    pub node: Text,
    /// The service that it belongs to: that of a check, a sidecar or a config entry.
    #[serde(skip_serializing_if = "is_empty")]
    pub service: Text,
    /// A check's.
    #[serde(skip_serializing_if = "is_empty")]
    pub status: Text,
    #[serde(skip_serializing_if = "is_empty")]
    pub peer: Text,
    #[serde(skip_serializing_if = "is_empty")]
    pub partition: Text,
    #[serde(skip_serializing_if = "is_empty")]
    pub namespace: Text,
    /// A key, a session's ID or a token's secret, as it is. `name` and `id` may have it masked.
    #[serde(skip)]
    pub unmasked: Vec<u8>,
    /// The auth method of a token that a login made.
    #[serde(skip)]
    pub login: Vec<u8>,
    /// A check's.
    #[serde(skip)]
    pub instance_id: Vec<u8>,
    /// The thing is an instance that consul-k8s registered for a pod.
    #[serde(skip)]
    pub is_of_pod: bool,
    /// The thing is a key of consul-template's de-duplication.
    #[serde(skip)]
    pub is_dedup: bool,
    /// How many keys a recursive delete, or how many instances a node, is known to take along.
    #[serde(skip)]
    pub takes_along: u64,
    /// The services of those instances.
    #[serde(skip)]
    pub services_along: Vec<Text>,
}

/// The operations that take effect only if the state is as they expect it.
pub(super) fn is_conditional(op: &[u8]) -> bool {
    op.ends_with(b"cas") || op.starts_with(b"lock") || op == b"unlock"
}

impl Touch {
    pub(crate) fn new(kind: TouchKind, op: &[u8], name: &[u8]) -> Self {
        Self { kind, op: op.into(), name: name.into(), ..Self::default() }
    }

    pub(super) fn with_id(self, id: &[u8]) -> Self {
        Self { id: id.into(), ..self }
    }

    pub(super) fn on_node(self, node: &[u8]) -> Self {
        Self { node: node.into(), ..self }
    }

    pub(super) fn of_service(self, service: &[u8]) -> Self {
        Self { service: service.into(), ..self }
    }

    /// Takes the parts of its scope that it lacks from the fields of a map.
    pub(super) fn within(mut self, map: Value<'_>) -> Self {
        let parts = [
            (&mut self.peer, map.text("PeerName")),
            (&mut self.partition, unless_default(map.text("Partition"))),
            (&mut self.namespace, unless_default(map.text("Namespace"))),
        ];
        for (part, found) in parts {
            if part.0.is_empty() {
                *part = found.into();
            }
        }
        self
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope { partition: &self.partition.0, peer: &self.peer.0, namespace: &self.namespace.0 }
    }

    pub fn removes(&self) -> bool {
        self.op.0.starts_with(b"delete") || matches!(&self.op.0[..], b"deregister" | b"destroy")
    }

    /// Whether it removes what a program clears away: a pod's instance, a login token, or a row of the
    /// catalog by compare-and-set, as `apply` and the janitor do.
    pub fn is_clean_up(&self) -> bool {
        let is_in_catalog = matches!(self.kind, TouchKind::Service | TouchKind::Check | TouchKind::Node);
        self.removes()
            && (self.is_of_pod || !self.login.is_empty() || is_in_catalog && self.op.0 == b"delete-cas")
    }

    /// The same for all entries that touch one thing. That of a recursive delete is the start of its keys'.
    pub(crate) fn identity(&self) -> Vec<u8> {
        match self.kind {
            TouchKind::Key | TouchKind::Prefix => key_identity(self.scope(), &self.unmasked),
            TouchKind::Service => instance_identity(self.scope(), &self.node.0, &self.id.0),
            TouchKind::Node => instances_on(self.scope(), &self.name.0),
            TouchKind::Session => [b"session\0", &folded(&self.unmasked)[..]].concat(),
            TouchKind::Check => {
                let path = instance_identity(self.scope(), &self.node.0, &self.name.0);
                [b"check\0", &path[..]].concat()
            }
            kind => [kind.noun().as_bytes(), b"\0", &folded(&self.id.0)].concat(),
        }
    }
}

pub(crate) fn key_identity(scope: Scope<'_>, key: &[u8]) -> Vec<u8> {
    [b"key", scope.partition, scope.namespace, key].join(&0)
}

/// The start of the identities of a node's instances.
pub(super) fn instances_on(scope: Scope<'_>, node: &[u8]) -> Vec<u8> {
    folded(&[b"instance", scope.partition, scope.peer, node, b""].join(&0))
}

pub(crate) fn instance_identity(scope: Scope<'_>, node: &[u8], id: &[u8]) -> Vec<u8> {
    [instances_on(scope, node), folded(scope.namespace), vec![0], folded(id)].concat()
}

/// All that one entry writes.
#[derive(Default)]
pub(crate) struct Touches {
    pub touches: Vec<Touch>,
    /// The write takes effect only if a condition holds, and the log does not say whether it did.
    pub is_attempt: bool,
}
