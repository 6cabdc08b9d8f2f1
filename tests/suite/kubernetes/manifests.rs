//! What `deploy/` ships: the manifests, the policy and the alert rules.

use std::{fs, process::Stdio, sync::mpsc};

use serde_json::{Value as Json, json};

use super::{mesh::Mesh, mocked::Mock, run_kubectl};
use crate::support::{
    Desk, Ran, finish, kubernetes::kubectl, programs::promtool, project, sample, shell_blocks,
};

fn run_promtool(arguments: &[&str], input: &str) -> Option<Ran> {
    let mut command = std::process::Command::new(promtool()?);
    command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
    Some(finish(&mut command, Some(input.as_bytes())))
}

fn rules() -> String {
    fs::read_to_string(project("deploy/prometheus/janitor.rules.yml")).unwrap()
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_shipped_job_runs_with_the_shipped_rights_and_feeds_the_shipped_alerts() {
    let (Some(mesh), Some(kubectl)) = (Mesh::start(), kubectl()) else { return };
    let (cluster, desk) = (&mesh.kubernetes, &mesh.consul.desk);
    cluster.add_namespace("consul");
    let limits = json!({"memory": "20Mi", "cpu": "100m"});
    let probe = json!({"tcpSocket": {"port": 8300}});
    let server =
        json!({"name": "consul", "image": "a", "resources": {"limits": limits}, "livenessProbe": probe});
    cluster.add_pod_with("consul", "scratch", server);
    cluster.set_status("consul", "scratch", json!({"podIP": "127.0.0.1"}));

    // A job's template only gets a warning, and a pod is refused.
    let levels =
        ["enforce", "warn"].map(|mode| format!("pod-security.kubernetes.io/{mode}=restricted")).join(" ");
    run_kubectl(cluster, &format!("label namespace consul {levels}")).exits(0);
    run_kubectl(cluster, "run -n consul lax --image a --dry-run=server").exits(1).says("PodSecurity");
    for folder in ["janitor", "rescue"] {
        run_kubectl(
            cluster,
            &format!("apply -k deploy/kubernetes/{folder} --dry-run=server --warnings-as-errors"),
        )
        .exits(0);
    }

    std::os::unix::fs::symlink(project("deploy"), desk.path("deploy")).unwrap();
    for line in &shell_blocks("docs/kubernetes.md", "The janitor")[1] {
        mesh.run(&format!("PATH=$PATH:{}; {line}", kubectl.parent().unwrap().display())).exits(0);
    }
    let job = run_kubectl(cluster, "get cronjob snaptool-janitor -n consul -o json").json();
    let pod = &job["spec"]["jobTemplate"]["spec"]["template"]["spec"];
    cluster.give_access(
        desk,
        json!({"token": cluster.token_of("consul", pod["serviceAccountName"].as_str().unwrap())}),
    );
    let secret = run_kubectl(
        cluster,
        "get secret snaptool-consul-token -n consul -o go-template={{.data.token|base64decode}}",
    );
    desk.put("token", secret.exits(0).bytes);
    let words = pod["containers"][0]["args"].as_array().unwrap().iter().filter_map(Json::as_str);
    let arguments = words.collect::<Vec<_>>().join(" ").replace("/state", "state");

    // The server's own pod shows that this is its cluster, although every pod of the mesh is dead.
    mesh.register("gone", "uid-1", "passing");
    mesh.consul.put(
        "catalog/register",
        json!({"Node": "pool-a-virtual", "SkipNodeUpdate": true, "Service": {"Service": "other"}}),
    );
    let (sender, pushes) = mpsc::channel();
    let gateway = Mock::start(move |request, body| {
        sender.send((request.to_owned(), body.to_owned())).unwrap();
        (200, String::new())
    });
    let line = format!(
        "CONSUL_HTTP_TOKEN_FILE=token snaptool {arguments} --grace 0s --live-covers datacenter \
         --pushgateway {}",
        gateway.url()
    );
    mesh.consul
        .shell(&line)
        .exits(0)
        .says("Removed 1 instance, 1 sidecar and 1 token")
        .says("would be killed");
    assert!(mesh.registered().is_empty());

    let (request, metrics) = pushes.recv().unwrap();
    assert_eq!(request, "PUT /metrics/job/snaptool-janitor/datacenter/dc1");
    for sample in [
        r#"snaptool_janitor_dead_instances{datacenter="dc1",checks="passing"} 1"#,
        r#"snaptool_janitor_leaked_tokens{datacenter="dc1"} 1"#,
        r#"snaptool_janitor_server_memory_limit_bytes{datacenter="dc1",server="consul/scratch"} 20971520"#,
        r#"snaptool_janitor_server_start_limit_seconds{datacenter="dc1",server="consul/scratch"} 20"#,
    ] {
        assert!(metrics.lines().any(|line| line == sample), "{sample} is not in {metrics}");
    }
    for name in
        rules().split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.starts_with("snaptool_"))
    {
        assert!(metrics.contains(&format!("\n{name}{{")), "the rules use {name}");
    }
    run_promtool(&["check", "metrics"], &metrics).map(|ran| ran.exits(0));

    let refusing = Mock::start(|_, _| (500, "full".into()));
    let url = refusing.url().replace("//", "//me:hunter2@");
    let failed = mesh
        .janitor(&format!("--format prometheus --pushgateway {url}"))
        .exits(2)
        .says("snaptool_janitor_ok");
    assert!(!failed.err.contains("hunter2"));
}

#[test]
fn each_alert_fires_when_it_should_and_not_before() {
    let desk = Desk::new();
    desk.put("janitor.rules.yml", rules())
        .put("test.yml", fs::read(sample("janitor.rules.test.yml")).unwrap());
    run_promtool(&["test", "rules", desk.path("test.yml").to_str().unwrap()], "").map(|ran| ran.exits(0));
}
