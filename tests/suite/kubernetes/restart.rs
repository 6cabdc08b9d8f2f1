//! Whether the servers' pods survive their next start.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column, sample,
    state::{State, with},
};

/// Runs `doctor` on the churn, with these pods under its server's name. By the README, its restore takes
/// 420 MiB and 7 s.
fn diagnose(pods: &[(&str, &str, Json)], flags: &str) -> (Json, Vec<String>) {
    let state = State::read(sample("churn.snap"));
    let server = state.of_type(0).into_iter().find(|row| row["Service"]["ID"] == "consul").unwrap();
    let pod = |(namespace, address, container): &(&str, &str, Json)| {
        let container =
            with(json!({"name": "server", "image": "hashicorp/consul:1.10.12"}), container.clone());
        let sidecar = json!({"name": "exporter", "resources": {"limits": {"memory": "1Mi"}}});
        json!({
            "kind": "Pod", "metadata": {"name": server["Node"], "namespace": namespace},
            "spec": {"containers": [sidecar, container]}, "status": {"podIP": address},
        })
    };
    let desk = Desk::new();
    desk.put("pods", json!({"kind": "List", "items": pods.iter().map(pod).collect::<Vec<_>>()}).to_string());
    let ran =
        desk.run(&format!("doctor @churn.snap --live pods --live-covers datacenter {flags} --format json"));
    let report = ran.json();
    let mut errors = report["findings"].clone();
    errors.as_array_mut().unwrap().retain(|group| group["severity"] == "error");
    ran.exits(i32::from(errors != json!([])));
    (report, column(&errors, "code"))
}

fn errors(container: Json) -> Vec<String> {
    diagnose(&[("consul", "127.0.0.1", container)], "").1
}

fn limits(limits: Json) -> Json {
    json!({"resources": {"limits": limits}})
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_limit_that_the_restore_would_pass_fails_and_the_advised_one_does_not() {
    let small = [("consul", "127.0.0.1", limits(json!({"memory": "512Mi"})))];
    let (report, found) = diagnose(&small, "");
    assert_eq!(found, ["memory-limit"]);
    let example = &report["findings"][0]["examples"][0];
    assert!(example["advice"]["command"].as_str().unwrap().starts_with("snaptool prune "), "{example}");
    let advised = example["message"].as_str().unwrap().split(' ').find(|word| word.ends_with("Mi")).unwrap();
    assert_eq!(advised, "547Mi");
    assert!(errors(limits(json!({"memory": advised}))).is_empty() && errors(json!({})).is_empty());
    assert!(diagnose(&small, "--memory-limit 1GiB").1.is_empty());
}

#[test]
#[ignore = "slow, so left to CI"]
fn only_a_probe_that_kills_and_asks_the_server_limits_its_start() {
    let probe = json!({"tcpSocket": {"port": 8300}, "periodSeconds": 3});
    let command = |line: &str| json!({"exec": {"command": ["sh", "-c", line]}, "periodSeconds": 3});
    let cases = [
        (json!({"livenessProbe": probe}), true),
        (json!({"livenessProbe": command("curl localhost:8500/v1/status/leader")}), true),
        (json!({"livenessProbe": command("pgrep consul")}), false),
        (json!({"readinessProbe": probe}), false),
        (
            json!({
                "livenessProbe": probe, "startupProbe": with(probe.clone(), json!({"failureThreshold": 30})),
            }),
            false,
        ),
        (json!({"livenessProbe": {"tcpSocket": {"port": 8300}}}), false),
        (with(json!({"livenessProbe": {"tcpSocket": {"port": 8300}}}), limits(json!({"cpu": "100m"}))), true),
    ];
    for (container, is_killed) in cases {
        assert_eq!(
            errors(container.clone()),
            Vec::from_iter(is_killed.then_some("probe-limit")),
            "{container}"
        );
    }
}

#[test]
fn of_two_namesakes_the_address_decides() {
    let pod = |namespace, address, memory| (namespace, address, limits(json!({"memory": memory})));
    let (report, found) =
        diagnose(&[pod("staging", "10.0.0.1", "100Mi"), pod("consul", "127.0.0.1", "1Gi")], "");
    assert!(found.is_empty());
    assert_eq!(column(&report["restart"]["pods"], "memory_limit_bytes"), [(1u64 << 30).to_string()]);
}
