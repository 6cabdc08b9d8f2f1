//! The limits under which Kubernetes runs a Consul agent's container.

use serde::Deserialize;
use serde_json::Value as Json;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ContainerSpec {
    name: Option<String>,
    image: Option<String>,
    resources: Option<Resources>,
    startup_probe: Option<Probe>,
    liveness_probe: Option<Probe>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    limits: Json,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Probe {
    exec: Option<ProbeCommand>,
    initial_delay_seconds: Option<u32>,
    period_seconds: Option<u32>,
    failure_threshold: Option<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProbeCommand {
    command: Vec<String>,
}

/// What a container may use. A limit that is not set is `None`.
#[derive(Clone, Copy)]
pub(crate) struct ContainerLimits {
    pub memory_bytes: Option<u64>,
    pub cores: Option<f64>,
    /// How soon after its start a probe may kill a server that does not answer yet.
    pub start_seconds: Option<u64>,
}

/// A pod that runs Consul, as a server or as a client.
pub(crate) struct AgentPod {
    pub namespace: String,
    pub name: String,
    pub host: String,
    /// The pod's addresses and its host's, with spaces between them.
    pub addresses: String,
    pub limits: ContainerLimits,
}

/// Reads one of Kubernetes' quantities, such as `200Mi`, `1G`, `129e6` or `100m`.
fn quantity(value: &Json) -> Option<f64> {
    const UNITS: [(&str, f64); 11] = [
        ("m", 1e-3),
        ("k", 1e3),
        ("M", 1e6),
        ("G", 1e9),
        ("T", 1e12),
        ("P", 1e15),
        ("Ki", (1u64 << 10) as f64),
        ("Mi", (1u64 << 20) as f64),
        ("Gi", (1u64 << 30) as f64),
        ("Ti", (1u64 << 40) as f64),
        ("Pi", (1u64 << 50) as f64),
    ];
    let Some(text) = value.as_str() else { return value.as_f64() };
    let with_unit = UNITS.iter().find_map(|(unit, factor)| Some((text.strip_suffix(unit)?, *factor)));
    let (number, factor) = with_unit.unwrap_or((text, 1.0));
    Some(number.parse::<f64>().ok()? * factor)
}

impl Probe {
    /// A server opens its ports only once it has loaded its state. A command may ask something else.
    fn asks_the_server(&self) -> bool {
        let Some(exec) = &self.exec else { return true };
        let command = exec.command.join(" ");
        command.contains("/v1/") || command.contains("consul ")
    }

    /// The time of the failure that kills, if the first probe comes as early as it may.
    fn kills_after_seconds(&self) -> u64 {
        let (period, failures) = (self.period_seconds.unwrap_or(10), self.failure_threshold.unwrap_or(3));
        let delay = self.initial_delay_seconds.unwrap_or(0);
        u64::from(delay) + u64::from(period) * u64::from(failures.saturating_sub(1))
    }
}

impl ContainerSpec {
    /// A mesh's sidecars have other names and images, such as `consul-dataplane`.
    pub fn runs_consul(&self) -> bool {
        let image = self.image.as_deref().unwrap_or_default();
        let program = image.rsplit('/').next().and_then(|last| last.split([':', '@']).next());
        self.name.as_deref() == Some("consul") || matches!(program, Some("consul" | "consul-enterprise"))
    }

    pub fn limits(&self) -> ContainerLimits {
        // Kubernetes takes a limit of zero for none.
        let limit =
            |name: &str| quantity(&self.resources.as_ref()?.limits[name]).filter(|&limit| limit > 0.0);
        // The liveness probe waits until a startup probe has passed. A readiness probe kills nothing.
        let killing = [&self.startup_probe, &self.liveness_probe];
        let probe = killing.into_iter().flatten().find(|probe| probe.asks_the_server());
        ContainerLimits {
            memory_bytes: limit("memory").map(|bytes| bytes as u64),
            cores: limit("cpu"),
            start_seconds: probe.map(Probe::kills_after_seconds),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Kubernetes' manual gives these as roughly the same amount of memory.
    #[test]
    fn each_form_of_a_quantity_is_read() {
        let read = |text: &str| quantity(&text.into()).map(|bytes| bytes.round() as u64);
        for text in ["128974848", "128974848000m", "123Mi"] {
            assert_eq!(read(text), Some(128_974_848), "{text}");
        }
        assert_eq!([read("129e6"), read("129M"), read("lots")], [Some(129_000_000), Some(129_000_000), None]);
    }
}
