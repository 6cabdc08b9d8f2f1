//! A prune or a repair as a file, to be reviewed and then carried out on a cluster. It holds no secret.

use std::io::Read;

use bstr::ByteSlice;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    base::{
        error::Result,
        hint::Hint,
        names::Scope,
        text::Text,
        versioned_json,
        versioned_json::{FormatLabel, OwnFormat},
    },
    evidence::verdict::Evidence,
};

/// Version 2 has the fields of version 1, and never names a row that is imported from a peer. An
/// undo's plan is of that version too, with other content.
pub(crate) const FORMAT: OwnFormat =
    OwnFormat { name: "snaptool-plan", version: 2, remake: Hint::RemakePlan };

#[derive(Serialize, Deserialize)]
pub(crate) struct OnlinePlan {
    #[serde(flatten)]
    pub label: FormatLabel,
    pub cluster: Cluster,
    /// The snapshot's raft index. Whatever has been written since is left alone.
    pub index: u64,
    pub time: Option<Timestamp>,
    pub actions: Vec<Action>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Cluster {
    pub datacenter: Option<Text>,
    /// The raft IDs of its servers.
    pub servers: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Action {
    #[serde(flatten)]
    pub target: Removable,
    pub reason: Evidence,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimate: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Timestamp>,
    /// The pod that the thing belongs to. If one thing of an owner's turns out to be in use, its tokens stay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<Text>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub partition: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// It is an instance that passed its checks. Only a plan that has just been made knows that.
    #[serde(skip)]
    pub is_passing: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "remove", rename_all = "kebab-case")]
pub(crate) enum Removable {
    /// An instance, with its checks and these sidecars, all or nothing.
    Instance {
        node: String,
        id: String,
        service: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        sidecars: Vec<String>,
    },
    Check {
        node: String,
        id: String,
    },
    /// A node, with all that is on it.
    Node {
        node: String,
    },
    /// A session. Its ID would let a reader release its locks, so it is named by the write that made it.
    Session {
        node: String,
        name: String,
        index: u64,
        /// The session stays if a key under this prefix has been written since the snapshot.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unless_written: Option<String>,
    },
    /// The lock on a key, whose session does not exist. The key and its value stay.
    Lock {
        key: String,
    },
    Key {
        key: String,
    },
    KeysUnder {
        prefix: String,
    },
    Token {
        accessor: String,
    },
    /// A binding rule whose auth method does not exist.
    BindingRule {
        id: String,
    },
    /// The links of a token to policies and roles that do not exist.
    TokenLinks {
        accessor: String,
    },
    /// The same for a role.
    RoleLinks {
        id: String,
    },
}

impl Action {
    /// What it removes, with the partition and namespace unless they are the default ones.
    pub fn describe(&self) -> String {
        let scope =
            Scope { partition: self.partition.as_bytes(), peer: b"", namespace: self.namespace.as_bytes() };
        scope.label(self.target.describe().as_bytes()).0.to_str_lossy().into_owned()
    }
}

impl Removable {
    /// The node, if this is a row of the catalog.
    pub fn catalog_node(&self) -> Option<&str> {
        match self {
            Self::Instance { node, .. } | Self::Check { node, .. } | Self::Node { node } => Some(node),
            _ => None,
        }
    }

    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Instance { node, id, .. } => format!("instance {node}/{id}"),
            Self::Check { node, id } => format!("check {node}/{id}"),
            Self::Node { node } => format!("node {node}"),
            Self::Session { node, name, index, .. } if name.is_empty() => {
                format!("unnamed session of index {index} on {node}")
            }
            Self::Session { node, name, .. } => format!("session \"{name}\" on {node}"),
            Self::Key { key } => format!("key {key}"),
            Self::KeysUnder { prefix } => format!("keys under {prefix}"),
            Self::Token { accessor } => format!("token {accessor}"),
            Self::Lock { key } => format!("lock on key {key}"),
            Self::BindingRule { id } => format!("binding rule {id}"),
            Self::TokenLinks { accessor } => format!("dead links of token {accessor}"),
            Self::RoleLinks { id } => format!("dead links of role {id}"),
        }
    }
}

impl OnlinePlan {
    /// Format 1 could name a row imported from a peer, and did so as if the row were local.
    pub fn names_only_local_rows(&self) -> bool {
        self.label.version() >= 2
    }

    pub fn read(name: &str, text: impl Read) -> Result<Self> {
        versioned_json::read(&FORMAT, name, text)
    }
}
