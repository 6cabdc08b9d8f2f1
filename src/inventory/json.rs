//! Inventories as JSON, from Kubernetes, Nomad, Marathon and Consul. One item is in memory at a time.

use std::{cell::Cell, collections::BTreeMap, fmt, io::Read};

use jiff::Timestamp;
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};

use super::{
    App, Kind,
    draft::{Draft, MAX_ITEM, Refusal},
    ended_if, is_ended_pod, lines,
};
use crate::{hint::LiveHint, nomad::is_terminal_alloc};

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
struct Item {
    kind: Option<String>,
    metadata: Option<Metadata>,
    status: Option<PodStatus>,

    #[serde(rename = "ID")]
    alloc: Option<String>,
    #[serde(rename = "Namespace")]
    alloc_namespace: Option<String>,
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
    instances: Option<u64>,
    tasks: Option<Vec<Item>>,
    tasks_running: Option<u64>,
    backoff_seconds: Option<f64>,
    backoff_factor: Option<f64>,
    max_launch_delay_seconds: Option<f64>,

    #[serde(rename = "Name")]
    member: Option<String>,
    #[serde(rename = "Addr")]
    member_address: Option<IgnoredAny>,
    #[serde(rename = "Status")]
    member_status: Option<serde_json::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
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
    container_statuses: Option<Vec<Container>>,
    init_container_statuses: Option<Vec<Container>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Container {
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

impl Item {
    fn add_pod(&self, metadata: &Metadata, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        draft.lists(Kind::Pods)?;
        let namespace =
            metadata.namespace.as_deref().filter(|namespace| !namespace.is_empty()).or(draft.namespace);
        let (Some(namespace), Some(name)) = (namespace, &metadata.name) else {
            return Err(Refusal(
                "a pod has no namespace or no name, so it can't be matched".into(),
                LiveHint::NameNamespace,
            ));
        };
        let containers = self
            .status
            .iter()
            .flat_map(|status| [&status.container_statuses, &status.init_container_statuses])
            .flatten()
            .flatten();
        let finished = last_ending(containers.map(|container| container.state.as_ref()?.terminated));
        let has_ended =
            self.status.as_ref().and_then(|status| status.phase.as_deref()).is_some_and(is_ended_pod);
        draft.inventory.saw_time(finished.max(metadata.creation_timestamp.0));
        draft.add(
            Some(namespace),
            name,
            metadata.uid.as_deref().unwrap_or_default(),
            ended_if(has_ended, finished),
        )
    }

    fn add_alloc(&self, id: &str, client_status: &str, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        draft.lists(Kind::Allocs)?;
        let modified = self
            .modify_time
            .filter(|&nanos| nanos > 0)
            .and_then(|nanos| Timestamp::from_nanosecond(nanos.into()).ok());
        let finished = last_ending(self.task_states.iter().flat_map(BTreeMap::values).copied()).or(modified);
        let has_ended = is_terminal_alloc(
            self.desired_status.as_deref().unwrap_or_default().as_bytes(),
            client_status.as_bytes(),
        );
        draft.inventory.saw_time(modified);
        draft.add(self.alloc_namespace.as_deref(), id, "", ended_if(has_ended, finished))
    }

    fn has_ended_as_task(&self) -> bool {
        self.state
            .as_ref()
            .is_some_and(|state| ENDED_TASKS.iter().any(|ended| state.eq_ignore_ascii_case(ended)))
    }

    fn add_task(&self, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        draft.lists(Kind::Tasks)?;
        let id = self.id.as_deref().ok_or(Refusal("a task has no id".into(), LiveHint::GiveKnownJson))?;
        draft.inventory.saw_time(self.staged_at.0);
        draft.add(None, id, "", ended_if(self.has_ended_as_task(), None))
    }

    fn add_app(&self, id: &str, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        draft.lists(Kind::Tasks)?;
        // Marathon leaves the key out for an app that has no task.
        if self.tasks.is_none() && self.tasks_running != Some(0) && self.instances != Some(0) {
            return Err(Refusal("it lists apps without their tasks".into(), LiveHint::EmbedTasks));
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
        tasks.iter().try_for_each(|task| task.add_task(draft))
    }

    /// `list` is the key of the list that it is in, or empty.
    fn add(&self, list: &str, draft: &mut Draft<'_>) -> Result<(), Refusal> {
        match self {
            // `kubectl get all` has other things among the pods.
            Self { kind: Some(kind), metadata: Some(_), .. } if !kind.trim().eq_ignore_ascii_case("pod") => {
                match kind.bytes().all(|byte| byte.is_ascii_alphanumeric()) && !kind.is_empty() {
                    true => Ok(()),
                    false => Err(Refusal(
                        "an item's kind is none that Kubernetes has".into(),
                        LiveHint::GiveKnownJson,
                    )),
                }
            }
            Self { metadata: Some(metadata), .. } => self.add_pod(metadata, draft),
            Self { alloc: Some(id), client_status: Some(status), .. } => self.add_alloc(id, status, draft),
            Self { id: Some(id), .. } if list == "apps" => self.add_app(id, draft),
            _ if list == "tasks" || self.app_id.is_some() => self.add_task(draft),
            Self { member: Some(name), member_address: Some(_), member_status: Some(status), .. } => {
                let has_ended = status.as_u64().is_some_and(|status| ENDED_MEMBERS.contains(&status))
                    || status == "left"
                    || status == "failed";
                draft.lists(Kind::Nodes).and_then(|()| draft.add(None, name, "", ended_if(has_ended, None)))
            }
            _ => Err(Refusal(
                "its items are no pods, allocations, tasks or members".into(),
                LiveHint::GiveKnownJson,
            )),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Document,
    List(&'static str),
    Item(&'static str),
}

struct Reading<'r, 'd> {
    draft: &'r mut Draft<'d>,
    allowance: &'r Cell<u64>,
    refusal: Option<Refusal>,
}

struct At<'s, 'r, 'd>(&'s mut Reading<'r, 'd>, Level);

impl At<'_, '_, '_> {
    /// serde's own error only ends the reading. The refusal says why.
    fn settle<E: de::Error>(self, outcome: Result<(), Refusal>) -> Result<(), E> {
        self.0.allowance.set(MAX_ITEM);
        self.0.refusal = outcome.err();
        if self.0.refusal.is_some() { Err(E::custom("refused")) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for At<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for At<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of pods, allocations, tasks or members")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<(), E> {
        let outcome = lines::add_name(self.0.draft, name);
        self.settle(outcome)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let list = if let Level::List(list) = self.1 { list } else { "" };
        while items.next_element_seed(At(self.0, Level::Item(list)))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        if let Level::Item(list) | Level::List(list) = self.1 {
            let outcome = Item::deserialize(MapAccessDeserializer::new(map))?.add(list, self.0.draft);
            return self.settle(outcome);
        }
        let (mut has_list, mut is_paged, mut kind) = (false, false, None);
        while let Some(key) = map.next_key::<String>()? {
            match ["items", "tasks", "apps"].into_iter().find(|list| *list == key) {
                Some(list) => has_list = map.next_value_seed(At(self.0, Level::List(list))).map(|()| true)?,
                None if key == "metadata" => {
                    let metadata = map.next_value::<Option<Metadata>>()?.unwrap_or_default();
                    is_paged = metadata.r#continue.is_some_and(|token| !token.is_empty())
                        || metadata.remaining_item_count > Some(0);
                }
                None if key == "kind" => kind = map.next_value::<Option<String>>()?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        self.settle(match () {
            () if is_paged => Err(Refusal("it is one page of several".into(), LiveHint::FetchAllPages)),
            () if !has_list || kind.is_some_and(|kind| kind != "List" && kind != "PodList") => Err(Refusal(
                "it is JSON, but no list of pods, allocations, tasks or members".into(),
                LiveHint::GiveKnownJson,
            )),
            () => Ok(()),
        })
    }
}

/// Reads one document, which starts at `first_line`, and nothing after it.
pub(super) fn read(
    text: &mut impl Read,
    draft: &mut Draft<'_>,
    allowance: &Cell<u64>,
    first_line: u64,
) -> Result<(), Refusal> {
    let mut reading = Reading { draft, allowance, refusal: None };
    let outcome =
        At(&mut reading, Level::Document).deserialize(&mut serde_json::Deserializer::from_reader(text));
    // serde_json's own message may quote the text, and pods carry secrets in their environment.
    outcome.map_err(|error| {
        let place = format!(
            "line {}, column {}",
            first_line + (error.line() as u64).saturating_sub(1),
            error.column()
        );
        reading.refusal.take().unwrap_or_else(|| match error.classify() {
            serde_json::error::Category::Io => Refusal(error.to_string(), LiveHint::GiveKnownJson),
            serde_json::error::Category::Eof => {
                Refusal(format!("the JSON is cut short at {place}"), LiveHint::FetchAgain)
            }
            serde_json::error::Category::Syntax => {
                Refusal(format!("the JSON is broken at {place}"), LiveHint::FetchWithoutWarnings)
            }
            serde_json::error::Category::Data => {
                Refusal(format!("the value at {place} has an unexpected type"), LiveHint::GiveKnownJson)
            }
        })
    })
}
