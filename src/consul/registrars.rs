//! The marks that other tools leave on what they register.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{
    names,
    views::{
        register::Service,
        row::{Kv, Token},
    },
};
use crate::text::Text;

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
    #[default]
    Unknown,
}

/// The thing in a scheduler that an instance stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner<'a> {
    Pod(Pod<'a>),
    Alloc(&'a [u8]),
    Task(&'a [u8]),
}

impl Owner<'_> {
    pub fn label(self) -> Text {
        Text(match self {
            Self::Pod(pod) => [b"pod ", pod.namespace, b"/", pod.name].concat(),
            Self::Alloc(id) => [b"allocation ", id].concat(),
            Self::Task(id) => [b"task ", id].concat(),
        })
    }
}

/// `<host>:<container>:<port>`, perhaps with `:udp`. Registrator has no surer mark.
fn is_registrator_id(id: &[u8]) -> bool {
    let mut parts = id.strip_suffix(b":udp").unwrap_or(id).rsplit_str(":");
    parts.next().is_some_and(|port| !port.is_empty() && port.iter().all(u8::is_ascii_digit))
        && parts.count() == 2
}

pub(crate) fn registration<'a>(service: &Service<'a>) -> (Registrar, Option<Owner<'a>>) {
    let [
        mut name,
        mut namespace,
        mut uid,
        mut source,
        mut synced_name,
        mut synced_namespace,
        mut synced_kind,
    ] = [&[][..]; 7];
    for (key, value) in service.meta.iter() {
        match key {
            b"pod-name" => name = value,
            b"k8s-namespace" => namespace = value,
            b"pod-uid" => uid = value,
            b"external-source" => source = value,
            b"external-k8s-ref-name" => synced_name = value,
            b"external-k8s-ns" => synced_namespace = value,
            b"external-k8s-ref-kind" => synced_kind = value,
            _ => {}
        }
    }
    let pod = |namespace: &'a [u8], name: &'a [u8]| {
        (!namespace.is_empty() && !name.is_empty()).then_some(Owner::Pod(Pod { namespace, name, uid }))
    };
    if !name.is_empty() {
        return (Registrar::ConsulK8s, pod(namespace, name));
    }
    if source == b"kubernetes" {
        return (
            Registrar::KubernetesSync,
            pod(synced_namespace, synced_name).filter(|_| synced_kind.eq_ignore_ascii_case(b"pod")),
        );
    }
    if service.id.starts_with(b"_nomad-") || source == b"nomad" {
        let rest = service.id.strip_prefix(b"_nomad-task-").or(service.id.strip_prefix(b"_nomad-executor-"));
        return (
            Registrar::Nomad,
            rest.and_then(|rest| rest.get(..36)).filter(|id| names::uuid(id).is_some()).map(Owner::Alloc),
        );
    }
    match service.tags.iter().find_map(|tag| tag.strip_prefix(b"marathon-task:")) {
        Some(task) => (Registrar::Marathon, Some(Owner::Task(task)).filter(|_| !task.is_empty())),
        None if service.id.starts_with(b"mesos-consul:") => (Registrar::Mesos, None),
        None if is_registrator_id(service.id) && !service.id.starts_with(b"vault:") => {
            (Registrar::Registrator, None)
        }
        None => (Registrar::Unknown, None),
    }
}

/// A Kubernetes pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pod<'a> {
    pub namespace: &'a [u8],
    pub name: &'a [u8],
    /// Empty if the mark has none.
    pub uid: &'a [u8],
}

/// The pod that logged in for a token. consul-k8s has Consul put it in the description as JSON.
pub(crate) fn login_pod<'a>(token: &Token<'a>) -> Option<Pod<'a>> {
    #[derive(serde::Deserialize)]
    struct Login<'a> {
        pod: &'a str,
        #[serde(rename = "pod-uid", default)]
        uid: &'a str,
    }
    let json = token
        .description
        .strip_prefix(b"token created via login: ")
        .filter(|_| !token.auth_method.is_empty())?;
    let login: Login<'a> = serde_json::from_slice(json).ok()?;
    let (namespace, name) = login.pod.as_bytes().split_once_str("/")?;
    Some(Pod { namespace, name, uid: login.uid.as_bytes() })
}

/// The `Flags` of a key that Consul's client library locks.
const LOCK_FLAGS: u64 = 0x2ddc_cbc0_58a5_0c18;
/// The `Flags` of de-duplication data up to consul-template 0.20.0.
const DEDUP_DATA_FLAGS: u64 = 0x22b9_a127_a2c0_3520;

/// One of the two keys that consul-template's de-duplication has for a template.
pub(crate) struct DedupKey<'a> {
    /// The prefix and the template's hash.
    pub folder: &'a [u8],
    /// It holds the rendered template's data.
    pub has_data: bool,
}

/// The prefix is configurable, so the key is known by its end and its flags.
pub(crate) fn dedup_key<'a>(kv: &Kv<'a>) -> Option<DedupKey<'a>> {
    let (folder, is_data) = kv
        .key
        .strip_suffix(b"/data")
        .map(|folder| (folder, true))
        .or_else(|| Some((kv.key.strip_suffix(b"/lock")?, false)))?;
    let is_unrendered = kv.value == b"__NO_DATA__";
    let has_hash = folder.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count() >= 32;
    (has_hash && (is_unrendered || matches!(kv.flags, LOCK_FLAGS | DEDUP_DATA_FLAGS)))
        .then_some(DedupKey { folder, has_data: is_data && !is_unrendered && !kv.value.is_empty() })
}

/// Whether a metadata key is one that a registrar or Consul itself sets, and that holds a name.
pub(crate) fn is_mark(key: &[u8]) -> bool {
    let known = [
        "pod-name",
        "pod-uid",
        "k8s-namespace",
        "k8s-service-name",
        "managed-by",
        "synthetic-node",
        "external-source",
    ];
    known.iter().any(|known| known.as_bytes() == key)
        || key.starts_with(b"external-k8s-")
        || key.starts_with(b"consul-")
}

/// The same for a server's own service, whose metadata tells its version.
pub(crate) fn is_server_label(key: &[u8]) -> bool {
    is_mark(key)
        || [&b"version"[..], b"non_voter", b"read_replica"].contains(&key)
        || key.starts_with(b"raft_")
        || key.starts_with(b"serf_")
        || key.starts_with(b"grpc_")
}
