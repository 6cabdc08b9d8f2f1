//! Whether the servers' pods would survive their next start, by the limits that a list of pods shows.

use serde::Serialize;

use crate::{
    base::{
        finding::{Code, Finding},
        text::Text,
        units::{bytes, seconds, some_of},
    },
    evidence::inventory::{Inventories, limits::AgentPod},
    memory::model::Restore,
    product::{consul::server_pods::pod_of, questions::KnownNode},
};

const PODS_NAMED: usize = 5;

/// What loading the state needs, beside what each server's pod allows. The needs are estimates.
#[derive(Serialize)]
pub(crate) struct NextRestart {
    pub peak_rss_bytes: u64,
    pub recommended_limit_bytes: u64,
    pub restore_seconds: f64,
    /// The servers whose pods are listed.
    pub pods: Vec<ServerPod>,
    /// The names of the other servers.
    pub unlisted_servers: Vec<Text>,
}

#[derive(Serialize)]
pub(crate) struct ServerPod {
    /// `NAMESPACE/NAME`.
    pub pod: Text,
    pub memory_limit_bytes: Option<u64>,
    /// The time of the restore, which takes longer on less than one core.
    pub start_seconds: f64,
    /// How soon a probe may kill a server that is still loading.
    pub start_limit_seconds: Option<u64>,
}

impl ServerPod {
    fn new(pod: &AgentPod, restore: &Restore) -> Self {
        Self {
            pod: format!("{}/{}", pod.namespace, pod.name).as_str().into(),
            memory_limit_bytes: pod.limits.memory_bytes,
            start_seconds: restore.seconds / pod.limits.cores.unwrap_or(1.0).min(1.0),
            start_limit_seconds: pod.limits.start_seconds,
        }
    }

    fn is_too_slow(&self) -> bool {
        self.start_limit_seconds.is_some_and(|limit| self.start_seconds > limit as f64)
    }
}

fn names(pods: &[&ServerPod]) -> String {
    some_of(pods.iter().map(|server| &server.pod), PODS_NAMED)
}

impl NextRestart {
    /// `None` unless there is a list of pods.
    pub fn new(nodes: &[KnownNode], inventories: &Inventories, restore: &Restore) -> Option<Self> {
        if !inventories.has_pod_list() {
            return None;
        }
        let (mut pods, mut unlisted_servers) = (Vec::new(), Vec::new());
        for server in nodes.iter().filter(|node| node.is_server) {
            match pod_of(server, inventories.of_pods()) {
                Some(pod) => pods.push(ServerPod::new(pod, restore)),
                None => unlisted_servers.push(server.name.clone()),
            }
        }
        Some(Self {
            peak_rss_bytes: restore.peak_rss_bytes,
            recommended_limit_bytes: restore.recommended_limit_bytes,
            restore_seconds: restore.seconds,
            pods,
            unlisted_servers,
        })
    }

    pub fn lowest_memory_limit(&self) -> Option<u64> {
        self.pods.iter().filter_map(|pod| pod.memory_limit_bytes).min()
    }

    pub fn memory_finding(&self) -> Option<Finding> {
        let needed = self.recommended_limit_bytes;
        let lowest = self.lowest_memory_limit().filter(|&lowest| lowest < needed)?;
        let is_short = |pod: &&ServerPod| pod.memory_limit_bytes.is_some_and(|limit| limit < needed);
        let message = format!(
            "the next start of {} would be killed: loading the state takes an estimated {}, and the memory \
             limit is {}. Make the state smaller, or set resources.limits.memory to {}Mi or more",
            names(&self.pods.iter().filter(is_short).collect::<Vec<_>>()),
            bytes(self.peak_rss_bytes),
            bytes(lowest),
            needed.div_ceil(1 << 20)
        );
        Some(Finding::new(Code::MemoryLimit, None, message))
    }

    pub fn probe_finding(&self) -> Option<Finding> {
        let slow: Vec<&ServerPod> = self.pods.iter().filter(|pod| pod.is_too_slow()).collect();
        let slowest = slow.iter().max_by(|a, b| a.start_seconds.total_cmp(&b.start_seconds))?;
        let reason = if slowest.start_seconds > self.restore_seconds { " under its CPU limit" } else { "" };
        let message = format!(
            "the next start of {} would be killed: loading the state takes an estimated {}{reason}, and a \
             probe gives up after {} s. Make the state smaller, or add a startupProbe that allows {:.0} s",
            names(&slow),
            seconds(slowest.start_seconds),
            slowest.start_limit_seconds?,
            (2.0 * slowest.start_seconds).ceil()
        );
        Some(Finding::new(Code::ProbeLimit, None, message))
    }
}
