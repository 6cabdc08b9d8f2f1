//! The marks that other tools leave on what they register.

use std::net::Ipv4Addr;

use bstr::ByteSlice;
use serde::Deserialize;

use super::views::{register::ServiceView, row::Kv, token::TokenView};
use crate::{
    base::names,
    evidence::owner::{ContainerName, Endpoint, InventoryKind, Owner, Pod, Registrar, is_name},
};

/// How the tag starts that names an instance's task.
const MARATHON_TASK: &[u8] = b"marathon-task:";

fn is_port(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// The values of the metadata keys that tell an instance's registrar. One that is missing is empty.
#[derive(Default)]
struct MetaMarks<'a> {
    pod_name: &'a [u8],
    pod_namespace: &'a [u8],
    pod_uid: &'a [u8],
    managed_by: &'a [u8],
    source: &'a [u8],
    external_source: &'a [u8],
    synced_kind: &'a [u8],
    synced_namespace: &'a [u8],
    synced_name: &'a [u8],
}

impl<'a> MetaMarks<'a> {
    fn new(meta: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> Self {
        let mut marks = Self::default();
        for (key, value) in meta {
            match key {
                b"pod-name" => marks.pod_name = value,
                b"k8s-namespace" => marks.pod_namespace = value,
                b"pod-uid" => marks.pod_uid = value,
                b"managed-by" => marks.managed_by = value,
                b"source" => marks.source = value,
                b"external-source" => marks.external_source = value,
                b"external-k8s-ref-kind" => marks.synced_kind = value,
                b"external-k8s-ns" => marks.synced_namespace = value,
                b"external-k8s-ref-name" => marks.synced_name = value,
                _ => {}
            }
        }
        marks
    }

    fn injected_pod(&self) -> Option<Pod<'a>> {
        Pod::new(self.pod_namespace, self.pod_name, self.pod_uid)
    }

    fn synced_pod(&self) -> Option<Pod<'a>> {
        if !self.synced_kind.eq_ignore_ascii_case(b"pod") {
            return None;
        }
        Pod::new(self.synced_namespace, self.synced_name, b"")
    }
}

/// The pod of an instance that consul-k8s registered with this metadata.
pub(crate) fn marked_pod<'a>(meta: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> Option<Pod<'a>> {
    MetaMarks::new(meta).injected_pod()
}

/// `_nomad-task-<allocation>-<task>-<service>-<port>`. Nomad's own agents have other IDs.
fn nomad_owner(id: &[u8]) -> Option<Owner<'_>> {
    let rest = id.strip_prefix(b"_nomad-task-").or(id.strip_prefix(b"_nomad-executor-"))?;
    let alloc = rest.get(..36)?;
    names::uuid(alloc).map(|_| Owner::Id(InventoryKind::Allocs, alloc))
}

/// `<agent's address>:<service>:[<task's address>:]<port>`, after the prefix. The IDs of Mesos's own
/// masters and agents start with a name, and those of tasks without ports have none at the end.
fn mesos_owner(id: &[u8]) -> Option<Owner<'_>> {
    let (host, rest) = id.split_once_str(":")?;
    let (_, port) = rest.rsplit_once_str(":")?;
    let is_address = host.to_str().is_ok_and(|host| host.parse::<Ipv4Addr>().is_ok());
    (is_address && is_port(port)).then_some(Owner::Endpoint(Endpoint { host, port }))
}

/// `<host>:<container>:<port>`, perhaps with `:udp`. Registrator has no surer mark, and the ID that
/// Vault gives itself has the same form.
fn registrator_container(id: &[u8]) -> Option<ContainerName<'_>> {
    let (host, rest) = id.strip_suffix(b":udp").unwrap_or(id).split_once_str(":")?;
    let (name, port) = rest.split_once_str(":")?;
    (is_port(port) && host != b"vault").then_some(ContainerName { host, name })
}

/// The registrar of an instance, and its owner if the marks name one that a list could show.
pub(crate) fn registration<'a>(service: &ServiceView<'a>) -> (Registrar, Option<Owner<'a>>) {
    let marks = MetaMarks::new(service.meta.iter());
    if !marks.pod_name.is_empty() || marks.managed_by == b"consul-k8s-endpoints-controller" {
        return (Registrar::ConsulK8s, marks.injected_pod().map(Owner::Pod));
    }
    if marks.external_source == b"kubernetes" {
        return (Registrar::KubernetesSync, marks.synced_pod().map(Owner::Pod));
    }
    if marks.source == b"consul-ecs" {
        return (Registrar::ConsulEcs, None);
    }
    if marks.external_source == b"consul-esm" {
        return (Registrar::ConsulEsm, None);
    }
    if Registrar::of_id(service.id) == Some(Registrar::Nomad) || marks.external_source == b"nomad" {
        return (Registrar::Nomad, nomad_owner(service.id));
    }
    if let Some(task) = service.tags.iter().find_map(|tag| tag.strip_prefix(MARATHON_TASK)) {
        let owner = Owner::Id(InventoryKind::Tasks, task);
        return (Registrar::Marathon, is_name(task, b"-._").then_some(owner));
    }
    if let Some(rest) = service.id.strip_prefix(b"mesos-consul:") {
        return (Registrar::Mesos, mesos_owner(rest));
    }
    if let Some(container) = registrator_container(service.id) {
        let is_well_formed = is_name(container.host, b"-._") && is_name(container.name, b"-._");
        return (Registrar::Registrator, is_well_formed.then_some(Owner::Container(container)));
    }
    (Registrar::Unknown, None)
}

/// Kubernetes's name for the node of an instance that stands for a pod. Empty if it is unknown.
pub(crate) fn kubernetes_node<'a>(
    registrar: Registrar,
    service: &ServiceView<'a>,
    node: &'a [u8],
) -> &'a [u8] {
    match registrar {
        // A client agent has the node's own name, and a node without an agent has this ending.
        Registrar::ConsulK8s => node.strip_suffix(b"-virtual").unwrap_or(node),
        Registrar::KubernetesSync => {
            let mark = service.meta.iter().find(|(key, _)| *key == b"external-k8s-node-name");
            mark.map_or(b"", |(_, value)| value)
        }
        _ => b"",
    }
}

/// marathon-consul and catalog sync put a tag first by which they know their own registrations. Two of
/// them on one node need different tags, or each would deregister the other's.
pub(crate) fn cluster_tag<'a>(service: &ServiceView<'a>) -> &'a [u8] {
    service.tags.iter().next().filter(|tag| !tag.starts_with(MARATHON_TASK)).unwrap_or_default()
}

/// What consul-k8s has Consul put in a token's description, as JSON.
#[derive(Deserialize)]
struct LoginDescription<'a> {
    pod: &'a str,
    #[serde(rename = "pod-uid", default)]
    uid: &'a str,
    /// The part of consul-k8s itself that logged in, such as its injector.
    #[serde(default)]
    component: &'a str,
}

impl<'a> LoginDescription<'a> {
    fn read(description: &'a [u8]) -> Option<Self> {
        serde_json::from_slice(description.strip_prefix(b"token created via login: ")?).ok()
    }

    fn pod(&self) -> Option<Pod<'a>> {
        let (namespace, name) = self.pod.split_once('/')?;
        Pod::new(namespace.as_bytes(), name.as_bytes(), self.uid.as_bytes())
    }
}

/// The pod in a token's description.
pub(crate) fn described_pod(description: &[u8]) -> Option<Pod<'_>> {
    LoginDescription::read(description)?.pod()
}

/// The pod that logged in for a token, if it would be in the catalog while it runs. consul-k8s's own pods are
/// not, and neither is one that got roles or policies and no service's identity.
pub(crate) fn workload_pod<'a>(token: &TokenView<'a>) -> Option<Pod<'a>> {
    let has_links = || token.roles.ids().chain(token.policies.ids()).next().is_some();
    let has_identity =
        token.service_identities.entries().chain(token.templated_policies.entries()).next().is_some();
    if token.auth_method.is_empty() || !has_identity && has_links() {
        return None;
    }
    LoginDescription::read(token.description).filter(|login| login.component.is_empty())?.pod()
}

/// The pod that logged in for a token.
pub(crate) fn login_pod<'a>(token: &TokenView<'a>) -> Option<Pod<'a>> {
    if token.auth_method.is_empty() { None } else { described_pod(token.description) }
}

/// The `Flags` of a key that Consul's client library locks.
pub(crate) const LOCK_FLAGS: u64 = 0x2ddc_cbc0_58a5_0c18;
/// The `Flags` of de-duplication data up to consul-template 0.20.0.
const DEDUP_DATA_FLAGS: u64 = 0x22b9_a127_a2c0_3520;

/// One of the two keys that consul-template's de-duplication has for a template.
pub(crate) struct DedupKey<'a> {
    /// The prefix and the template's hash.
    pub folder: &'a [u8],
    /// The key holds the rendered template's data.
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
