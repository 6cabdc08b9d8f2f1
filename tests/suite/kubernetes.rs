//! `--live kube://`, `janitor` and the manifests, against a real API server and a real Consul.

mod janitor;
mod manifests;
mod mesh;
mod mocked;
mod restart;

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::support::{
    Desk, Ran, finish,
    kubernetes::{ADMIN_TOKEN, Kubernetes, kubectl},
    state::State,
};

/// Runs `kubectl` as the administrator, in the project's folder.
fn run_kubectl(cluster: &Kubernetes, line: &str) -> Ran {
    cluster.give_admin(&cluster.desk);
    let mut command = crate::other_products::servers::bare_command(&kubectl().unwrap(), &cluster.desk);
    command.current_dir(crate::support::project("")).env("KUBECONFIG", cluster.desk.path("kubeconfig"));
    finish(command.args(line.split(' ')), None)
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_api_s_pages_give_what_kubectl_prints() {
    let (Some(cluster), Some(_)) = (Kubernetes::start(), kubectl()) else { return };
    // The last of these is on the second page.
    std::thread::scope(|scope| {
        for first in 0..8 {
            let cluster = &cluster;
            scope.spawn(move || {
                (first..520).step_by(8).for_each(|n| _ = cluster.add_pod(&format!("p{n:03}")))
            });
        }
    });
    cluster.set_status("shop", "p001", json!({"phase": "Succeeded"}));
    let register = |state: State, (namespace, pod): (&str, &str)| {
        let meta = json!({"pod-name": pod, "k8s-namespace": namespace});
        state.service("pool-a-virtual", &format!("{pod}-web"), json!({"Meta": meta}))
    };
    let pods = [("shop", "p000"), ("shop", "p001"), ("shop", "p519"), ("shop", "gone"), ("deleted", "far")];
    let desk = Desk::new();
    desk.put("a", pods.into_iter().fold(State::new().node("pool-a-virtual"), register).archive());
    let verdicts = |flags: &str| {
        let report = desk.json(&format!("stale a {flags}"));
        json!([report["inventories"][0]["entries"], report["alive"], report["dead"]])
    };

    cluster.give_admin(&desk);
    assert_eq!(
        [verdicts("--live kube://"), verdicts("--live kube://test")],
        [json!([520, 2, 3]), json!([520, 2, 3])]
    );
    desk.run("stale a --live kube://other").exits(2).says("other");
    for format in ["json", "yaml"] {
        desk.put("pods", run_kubectl(&cluster, &format!("get pods -A -o {format}")).exits(0).bytes);
        assert_eq!(verdicts("--live pods --live-covers cluster"), json!([520, 2, 3]));
    }
    desk.put("pods", run_kubectl(&cluster, "get pods -n shop -o name").exits(0).bytes);
    assert_eq!(verdicts("--live pods --live-namespace shop --live-covers namespaces"), json!([520, 3, 1]));
    assert_eq!(desk.json("stale a --live pods --live-namespace shop")["dead"], 0);

    let credential = json!({
        "apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
        "status": {"token": ADMIN_TOKEN},
    });
    desk.put("plugin", format!("#!/bin/sh\necho '{credential}'\n"));
    fs::set_permissions(desk.path("plugin"), fs::Permissions::from_mode(0o700)).unwrap();
    let exec = json!({
        "apiVersion": credential["apiVersion"], "command": desk.path("plugin"), "interactiveMode": "Never",
    });
    cluster.give_access(&desk, json!({"exec": exec}));
    assert_eq!(verdicts("--live kube://"), json!([520, 2, 3]));

    cluster.post("/api/v1/namespaces/shop/serviceaccounts", json!({"metadata": {"name": "nobody"}}));
    cluster.give_access(&desk, json!({"token": cluster.token_of("shop", "nobody")}));
    desk.run("stale a --live kube://").exits(2).says("HTTP 403").says("ClusterRole");
}
