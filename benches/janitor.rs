//! Times `janitor` on a real Consul, beside a stand-in for Kubernetes' API with 100,000 pods.
//! `docs/performance.md` has the figures.
//!
//! It needs Linux, and Consul as `$CONSUL_BIN` or on PATH. `$SNAPTOOL_BIN` names another build to measure.

mod support;

use std::{fs, process::ExitCode, thread};

use serde_json::{Value as Json, json};
use support::{Server, client, measure, snaptool};

const PODS: u64 = 100_000;
/// So many of those are registered, and as many pods that are gone.
const REGISTERED: u64 = 5000;
const GOAL_MIB: f64 = 128.0;

fn name(number: u64) -> String {
    format!("workflow-worker-7d9c6b5f4-{number:06}")
}

/// A pod of about 8 KB, as one with a sidecar has.
fn pod(number: u64) -> String {
    let variables: Vec<Json> = (0..40)
        .map(|n| {
            json!({
                "name": format!("SETTING_{n}"), "value": "x".repeat(64),
            })
        })
        .collect();
    let container = json!({"name": "app", "image": "app:1", "env": variables});
    let uid = format!("00000000-0000-4000-8000-{number:012}");
    let address = std::net::Ipv4Addr::from(0x0a00_0000 + number as u32);
    json!({
        "metadata": {"name": name(number), "namespace": "shop", "uid": uid},
        "spec": {"nodeName": format!("node-{}", number % 1000), "containers": [container, container]},
        "status": {"phase": "Running", "podIP": address},
    })
    .to_string()
}

fn serve(api: &tiny_http::Server, pages: &[String]) {
    for request in api.incoming_requests() {
        let (status, text) = match request.url().split_once("&continue=") {
            Some((_, page)) => (200, pages[page.parse::<usize>().unwrap()].as_str()),
            None if request.url().contains("limit=") => (200, pages[0].as_str()),
            None => (404, r#"{"reason": "NotFound"}"#),
        };
        request.respond(tiny_http::Response::from_string(text).with_status_code(status)).unwrap();
    }
}

fn pages() -> Vec<String> {
    let page = |first: u64| {
        let items: Vec<String> = (first..first + 500).map(pod).collect();
        let next = if first + 500 < PODS { (first / 500 + 1).to_string() } else { String::new() };
        format!(
            r#"{{"kind": "PodList", "metadata": {{"continue": "{next}"}}, "items": [{}]}}"#,
            items.join(",")
        )
    };
    (0..PODS).step_by(500).map(page).collect()
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let (consul, client) = (Server::start(&support::consul(), folder.path()), client());
    for number in PODS - REGISTERED..PODS + REGISTERED {
        let meta = json!({"pod-name": name(number), "k8s-namespace": "shop"});
        let service = json!({"ID": name(number), "Service": "worker", "Meta": meta});
        let body = json!({
            "Node": format!("node-{}-virtual", number % 1000), "Address": "192.0.2.1", "Service": service,
        });
        assert!(consul.put(&client, "catalog/register", body.to_string()));
    }
    let api = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let kubeconfig = json!({
        "current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": format!("http://{}", api.server_addr())}}],
    });
    fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string()).unwrap();
    let pages = pages();
    thread::spawn(move || serve(&api, &pages));

    println!("| Run | Removed | Seconds | Peak MiB |\n|---|---:|---:|---:|");
    let mut peak: f64 = 0.0;
    for (label, removed) in [("With dead pods", REGISTERED), ("With nothing to do", 0)] {
        let mut command = snaptool();
        command.args(["janitor", "--yes", "--grace", "0s", "--max-remove", "5000", "--state", "state"]);
        command.current_dir(folder.path()).env_clear().env("KUBECONFIG", "kubeconfig");
        let run = measure(command.env("CONSUL_HTTP_ADDR", &consul.address));
        assert_eq!(run.report["removed"]["instance"].as_u64().unwrap_or(0), removed);
        println!("| {label} | {removed} | {:.1} | {:.0} |", run.seconds, run.peak_mib);
        peak = peak.max(run.peak_mib);
    }
    if peak <= GOAL_MIB {
        return ExitCode::SUCCESS;
    }
    eprintln!("The goal is {GOAL_MIB} MiB.");
    ExitCode::FAILURE
}
