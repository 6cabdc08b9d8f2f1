//! One item of a JSON inventory, from Kubernetes, Nomad, Marathon, Docker or Consul.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value as Json;

use super::{
    App, Sighted,
    draft::{InventoryDraft, Refusal},
    ended_if, is_ended_pod,
    limits::{AgentPod, ContainerSpec},
    pages::PodNow,
};
use crate::{
    base::hint::Hint,
    evidence::owner::{InventoryKind, alloc_may_run},
};

/// Mesos tasks that are surely over. One that is lost or unreachable may still be running.
const ENDED_TASKS: [&str; 6] =
    ["TASK_FINISHED", "TASK_FAILED", "TASK_KILLED", "TASK_ERROR", "TASK_DROPPED", "TASK_GONE"];
/// Serf's numbers for `left` and `failed`.
const ENDED_MEMBERS: [u64; 2] = [3, 4];

/// A time that is set and readable.
#[derive(Clone, Copy, Default)]
struct Time(Option<Timestamp>);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time =
            Option::<String>::deserialize(deserializer)?.and_then(|text| text.parse::<Timestamp>().ok());
        Ok(Self(time.filter(|time| time.as_second() > 0)))
    }
}

/// The fields of every product's items. Their names don't clash, since case counts.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct JsonItem {
    kind: Option<String>,
    metadata: Option<Metadata>,
    spec: Option<PodSpec>,
    status: Option<PodStatus>,

    #[serde(rename = "ID")]
    alloc: Option<String>,
    #[serde(rename = "Namespace")]
    alloc_namespace: Option<String>,
    #[serde(rename = "NodeName")]
    alloc_node: Option<String>,
    #[serde(rename = "ClientStatus")]
    client_status: Option<String>,
    #[serde(rename = "DesiredStatus")]
    desired_status: Option<String>,
    #[serde(rename = "ModifyTime")]
    modify_time: Option<i64>,
    #[serde(rename = "TaskStates")]
    task_states: Option<BTreeMap<String, Option<Ending>>>,

    id: Option<String>,
    app_id: Option<String>,
    state: Option<String>,
    staged_at: Time,
    host: Option<String>,
    ports: Option<Vec<Json>>,
    ip_addresses: Option<Vec<TaskAddress>>,
    instances: Option<u64>,
    tasks: Option<Vec<JsonItem>>,
    tasks_running: Option<u64>,
    backoff_seconds: Option<f64>,
    backoff_factor: Option<f64>,
    max_launch_delay_seconds: Option<f64>,

    #[serde(rename = "Name")]
    member: Option<String>,
    #[serde(rename = "Addr")]
    member_address: Option<Json>,
    #[serde(rename = "Status")]
    member_status: Option<Json>,
    #[serde(rename = "Tags")]
    member_tags: Option<Json>,

    #[serde(rename = "Names")]
    container_names: Option<Json>,
    #[serde(rename = "State")]
    container_state: Option<Json>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    creation_timestamp: Time,
    r#continue: Option<String>,
    remaining_item_count: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    phase: Option<String>,
    #[serde(rename = "hostIP")]
    host_ip: Option<String>,
    #[serde(rename = "podIP")]
    pod_ip: Option<String>,
    #[serde(rename = "podIPs")]
    pod_ips: Option<Vec<PodAddress>>,
    container_statuses: Option<Vec<DockerContainer>>,
    init_container_statuses: Option<Vec<DockerContainer>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodSpec {
    node_name: Option<String>,
    containers: Option<Vec<ContainerSpec>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PodAddress {
    ip: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TaskAddress {
    ip_address: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DockerContainer {
    state: Option<ContainerState>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ContainerState {
    terminated: Option<Ending>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct Ending {
    #[serde(rename = "finishedAt", alias = "FinishedAt")]
    finished_at: Time,
}

/// When the last part ended, if all say when they did.
fn last_ending(endings: impl Iterator<Item = Option<Ending>>) -> Option<Timestamp> {
    endings.map(|ending| ending?.finished_at.0).collect::<Option<Vec<_>>>()?.into_iter().max()
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

impl Metadata {
    /// The token that asks for the next page of a list.
    pub fn next_page(&self) -> Option<&str> {
        self.r#continue.as_deref().filter(|token| !token.is_empty())
    }

    /// Whether a list goes on. This is for the metadata of a list.
    pub fn has_more_pages(&self) -> bool {
        self.next_page().is_some() || self.remaining_item_count.unwrap_or(0) > 0
    }
}

impl PodStatus {
    fn finished(&self) -> Option<Timestamp> {
        let containers = self.container_statuses.iter().chain(&self.init_container_statuses).flatten();
        last_ending(containers.map(|container| container.state.as_ref()?.terminated))
    }

    /// The item's addresses, with spaces between them.
    fn addresses(&self) -> String {
        match &self.pod_ips {
            Some(all) if !all.is_empty() => all.iter().map(|one| text(&one.ip)).collect::<Vec<_>>().join(" "),
            _ => text(&self.pod_ip).trim().into(),
        }
    }
}

/// `names` is a list in Docker's API, and one text with commas in what its command prints.
pub(super) fn add_container(
    names: &Json,
    state: Option<&Json>,
    draft: &mut InventoryDraft<'_>,
) -> Result<(), Refusal> {
    let state = state.and_then(Json::as_str).unwrap_or_default().trim();
    let has_ended = ["exited", "dead"].iter().any(|ended| state.eq_ignore_ascii_case(ended));
    match names {
        Json::Array(names) => draft.add_container(names.iter().filter_map(Json::as_str), has_ended),
        names => draft.add_container(names.as_str().unwrap_or_default().split(','), has_ended),
    }
}

fn add_member(
    name: &str,
    address: &Json,
    status: &Json,
    tags: Option<&Json>,
    draft: &mut InventoryDraft<'_>,
) -> Result<(), Refusal> {
    let uid = tags.and_then(|tags| tags["id"].as_str()).unwrap_or_default();
    let has_ended = match status.as_u64() {
        Some(status) => ENDED_MEMBERS.contains(&status),
        None => status == "left" || status == "failed",
    };
    let addresses = address.as_str().unwrap_or_default();
    draft.add(
        InventoryKind::Nodes,
        Sighted { addresses, uid, ..Sighted::named(name, ended_if(has_ended, None)) },
    )
}

impl JsonItem {
    fn add_pod(&self, metadata: &Metadata, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        let Some(name) = &metadata.name else {
            return Err(Refusal::new("a pod has no name, so it can't be matched", Hint::GiveKnownJson));
        };
        let no_status = PodStatus::default();
        let status = self.status.as_ref().unwrap_or(&no_status);
        let finished = status.finished();
        draft.inventory.saw_time(finished.max(metadata.creation_timestamp.0));
        let pod = Sighted {
            namespace: metadata.namespace.as_deref().filter(|namespace| !namespace.is_empty()),
            name,
            uid: text(&metadata.uid),
            host: self.spec.as_ref().map_or("", |spec| text(&spec.node_name)),
            addresses: &status.addresses(),
            sighting: ended_if(is_ended_pod(text(&status.phase)), finished),
        };
        let mut containers = self.spec.iter().flat_map(|spec| spec.containers.iter().flatten());
        if let Some(agent) = containers.find(|container| container.runs_consul()) {
            draft.inventory.agent_pods.push(AgentPod {
                namespace: pod.namespace.unwrap_or_default().into(),
                name: name.clone(),
                host: pod.host.into(),
                addresses: format!("{} {}", pod.addresses, text(&status.host_ip)),
                limits: agent.limits(),
            });
        }
        draft.add_pod(pod)
    }

    pub fn as_pod_now(&self) -> Option<PodNow> {
        let uid = self.metadata.as_ref()?.uid.clone().filter(|_| text(&self.kind) == "Pod")?;
        Some(PodNow { uid, has_ended: is_ended_pod(text(&self.status.as_ref()?.phase)) })
    }

    /// `kubectl get all` has other things among the pods.
    fn add_object(&self, metadata: &Metadata, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        let kind = self.kind.as_deref().unwrap_or("Pod");
        if kind.trim().eq_ignore_ascii_case("pod") {
            return self.add_pod(metadata, draft);
        }
        if kind.is_empty() || !kind.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return Err(Refusal::new("an item's kind is none that Kubernetes has", Hint::GiveKnownJson));
        }
        draft.pass_over(kind);
        Ok(())
    }

    fn add_alloc(
        &self,
        id: &str,
        client_status: &str,
        draft: &mut InventoryDraft<'_>,
    ) -> Result<(), Refusal> {
        let modified = self
            .modify_time
            .filter(|&nanos| nanos > 0)
            .and_then(|nanos| Timestamp::from_nanosecond(nanos.into()).ok());
        let finished = last_ending(self.task_states.iter().flat_map(BTreeMap::values).copied()).or(modified);
        let has_ended = !alloc_may_run(text(&self.desired_status).as_bytes(), client_status.as_bytes());
        draft.inventory.saw_time(modified);
        let mut entry = Sighted::named(id, ended_if(has_ended, finished));
        entry.namespace = self.alloc_namespace.as_deref();
        entry.host = text(&self.alloc_node);
        draft.add(InventoryKind::Allocs, entry)
    }

    fn has_ended_as_task(&self) -> bool {
        ENDED_TASKS.iter().any(|ended| text(&self.state).eq_ignore_ascii_case(ended))
    }

    fn add_task(&self, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        let Some(id) = &self.id else {
            return Err(Refusal::new("a task has no id", Hint::GiveKnownJson));
        };
        let sighting = ended_if(self.has_ended_as_task(), None);
        let host = text(&self.host).trim();
        draft.inventory.saw_time(self.staged_at.0);
        draft.add(InventoryKind::Tasks, Sighted { host, ..Sighted::named(id, sighting) })?;
        let ports = self.ports.as_deref().unwrap_or_default();
        for port in ports {
            draft.inventory.add_endpoint(host, port.to_string().trim_matches(['"', ' ']), sighting);
        }
        // A task with an address of its own takes no port of its host.
        if ports.is_empty() {
            for address in self.ip_addresses.iter().flatten() {
                draft.inventory.add_endpoint(host, text(&address.ip_address), sighting);
            }
        }
        Ok(())
    }

    fn add_app(&self, id: &str, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        draft.lists(InventoryKind::Tasks)?;
        // Marathon leaves the key out for an app that has no task.
        if self.tasks.is_none() && self.tasks_running != Some(0) && self.instances != Some(0) {
            return Err(Refusal::new("it lists apps without their tasks", Hint::EmbedTasks));
        }
        let tasks = self.tasks.as_deref().unwrap_or_default();
        let settings = [
            ("backoffSeconds", self.backoff_seconds),
            ("backoffFactor", self.backoff_factor),
            ("maxLaunchDelaySeconds", self.max_launch_delay_seconds),
        ];
        draft.inventory.apps.push(App {
            id: id.into(),
            wanted: self.instances.unwrap_or(0),
            running: tasks.iter().filter(|task| !task.has_ended_as_task()).count() as u64,
            backoff: settings.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        });
        for task in tasks {
            task.add_task(draft)?;
        }
        Ok(())
    }

    /// `list` is the key of the list that it is in, or empty.
    pub fn add(&self, list: &str, draft: &mut InventoryDraft<'_>) -> Result<(), Refusal> {
        match self {
            Self { metadata: Some(metadata), .. } => self.add_object(metadata, draft),
            Self { alloc: Some(id), client_status: Some(status), .. } => self.add_alloc(id, status, draft),
            Self { id: Some(id), .. } if list == "apps" => self.add_app(id, draft),
            _ if list == "tasks" || self.app_id.is_some() => self.add_task(draft),
            Self {
                member: Some(name), member_address: Some(address), member_status: Some(status), ..
            } => add_member(name, address, status, self.member_tags.as_ref(), draft),
            Self { container_names: Some(names), .. } => {
                add_container(names, self.container_state.as_ref(), draft)
            }
            _ => Err(Refusal::new(
                "its items are no pods, allocations, tasks, containers or members",
                Hint::GiveKnownJson,
            )),
        }
    }
}
