//! The tools that register services, the things in a scheduler that a registration stands for, and the
//! kinds of inventory that list such things.

use std::fmt;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::base::{hint::Setting, names, text::Text};

/// The tool that registered an instance, as far as its marks tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Registrar {
    ConsulK8s,
    KubernetesSync,
    Nomad,
    Marathon,
    Mesos,
    Registrator,
    ConsulEcs,
    ConsulEsm,
    #[default]
    Unknown,
}

impl Registrar {
    /// The tool that gives a service or check such an ID, of those whose IDs tell.
    pub fn of_id(id: &[u8]) -> Option<Self> {
        id.starts_with(b"_nomad-").then_some(Self::Nomad)
    }
    /// The inventory that can judge what this tool registers.
    pub fn needed_list(self) -> String {
        let live = Setting::Inventory;
        match self {
            Self::ConsulK8s | Self::KubernetesSync => "a list of pods".into(),
            Self::Nomad => "Nomad's allocations".into(),
            Self::Marathon => "Marathon's tasks".into(),
            Self::Mesos => "Marathon's tasks as JSON, with hosts and ports".into(),
            Self::Registrator => format!("the `docker ps` of their host, as {live} containers@HOST=FILE"),
            Self::ConsulEcs | Self::ConsulEsm | Self::Unknown => {
                format!("a list of the live services' IDs, as {live} services=FILE")
            }
        }
    }
    pub fn name(self) -> &'static str {
        match self {
            Self::ConsulK8s => "consul-k8s",
            Self::KubernetesSync => "catalog sync",
            Self::Nomad => "Nomad",
            Self::Marathon => "Marathon",
            Self::Mesos => "mesos-consul",
            Self::Registrator => "registrator",
            Self::ConsulEcs => "consul-ecs",
            Self::ConsulEsm => "consul-esm",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub(crate) enum InventoryKind {
    Pods,
    Allocs,
    Tasks,
    Containers,
    Nodes,
    Services,
}

impl InventoryKind {
    /// What one entry of such an inventory is called.
    pub fn entry_noun(self) -> &'static str {
        match self {
            Self::Pods => "pod",
            Self::Allocs => "allocation",
            Self::Tasks => "task",
            Self::Containers => "container",
            Self::Nodes => "node",
            Self::Services => "service",
        }
    }
}

impl fmt::Display for InventoryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The thing in a scheduler that an instance stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner<'a> {
    Pod(Pod<'a>),
    /// An inventory of this kind lists the thing by this ID, as it does an allocation or a task.
    Id(InventoryKind, &'a [u8]),
    Endpoint(Endpoint<'a>),
    Container(ContainerName<'a>),
}

/// A Kubernetes pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pod<'a> {
    pub namespace: &'a [u8],
    pub name: &'a [u8],
    /// The pod's UID, which is empty if the mark has none.
    pub uid: &'a [u8],
}

/// A Mesos task as mesos-consul knows it, with no ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint<'a> {
    pub host: &'a [u8],
    pub port: &'a [u8],
}

/// A Docker container.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ContainerName<'a> {
    pub host: &'a [u8],
    pub name: &'a [u8],
}

impl Owner<'_> {
    pub fn label(self) -> Text {
        Text(match self {
            Self::Pod(pod) => [b"pod ", pod.namespace, b"/", pod.name].concat(),
            Self::Id(kind, id) => [kind.entry_noun().as_bytes(), b" ", id].concat(),
            Self::Endpoint(endpoint) => [b"task at ", endpoint.host, b":", endpoint.port].concat(),
            Self::Container(container) => [b"container ", container.host, b"/", container.name].concat(),
        })
    }
}

/// Whether it starts and ends with a letter or digit, and has only those and `marks` in between.
pub(crate) fn is_name<const N: usize>(name: &[u8], marks: &[u8; N]) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    is_edge(name.first()) && is_edge(name.last()) && names::is_alphanumeric_or(name, marks)
}

impl<'a> Pod<'a> {
    /// Makes a pod's mark. Returns `None` unless Kubernetes allows these names. No list would show a pod that
    /// is called nothing, `$(POD_NAME)` or `POD_NAME`, though what wrote that may well be running.
    pub fn new(namespace: &'a [u8], name: &'a [u8], uid: &'a [u8]) -> Option<Self> {
        let is_lower_case = names::is_folded(namespace) && names::is_folded(name);
        if !is_lower_case || !is_name(namespace, b"-") || !is_name(name, b"-.") {
            return None;
        }
        Some(Self { namespace, name, uid: if is_name(uid, b"-") { uid } else { b"" } })
    }

    /// The pod that [`Owner::label`] names so.
    pub fn from_label(label: &'a Text) -> Option<Self> {
        let (namespace, name) = label.0.strip_prefix(b"pod ")?.split_once_str("/")?;
        Self::new(namespace, name, b"")
    }

    /// Whether both are known, and differ.
    pub fn has_other_uid(self, uid: &[u8]) -> bool {
        !self.uid.is_empty() && !uid.is_empty() && !self.uid.eq_ignore_ascii_case(uid)
    }
}

/// An allocation that is `unknown` is on a client that may come back.
pub(crate) fn is_terminal_alloc(desired: &[u8], client: &[u8]) -> bool {
    let is_any = |status: &[u8], known: &[&str]| {
        known.iter().any(|known| status.eq_ignore_ascii_case(known.as_bytes()))
    };
    is_any(desired, &["stop", "evict"]) || is_any(client, &["complete", "failed", "lost"])
}

/// The one test of whether an allocation is dead. One that is told to stop runs until its client says so.
pub(crate) fn alloc_may_run(desired: &[u8], client: &[u8]) -> bool {
    !is_terminal_alloc(desired, client) || client.eq_ignore_ascii_case(b"running")
}
