//! The janitor, on pods that really log in.

use std::{
    collections::BTreeSet,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicUsize, Ordering},
};

use fastrand::Rng;
use serde_json::json;

use super::mesh::{Mesh, instance};
use crate::{
    running::with_acls,
    support::{
        column,
        consul::{Consul, wait_for},
        names_in,
        state::with,
    },
};

#[test]
#[ignore = "slow, so left to CI"]
fn it_removes_what_dead_pods_left_within_its_limits_and_can_be_undone() {
    let Some(mesh) = Mesh::start() else { return };
    let (kubernetes, consul) = (&mesh.kubernetes, &mesh.consul);
    kubernetes.add_pod("not-in-the-mesh");
    mesh.janitor("--yes").exits(0).says("Removed nothing");

    for pod in ["alive", "done", "gone", "replaced"] {
        mesh.start_pod(pod);
    }
    mesh.register("crashed", "uid-1", "critical");
    mesh.register("sick", &kubernetes.add_pod("sick"), "critical");
    kubernetes.set_status("shop", "done", json!({"phase": "Succeeded"}));
    kubernetes.delete_pod("gone");
    kubernetes.delete_pod("replaced");
    kubernetes.add_pod("replaced");
    let check = json!({"CheckID": "db", "Name": "db", "ServiceID": "db", "Status": "critical"});
    consul.put(
        "catalog/register",
        json!({"Node": "vm", "Address": "127.0.0.8", "Service": {"Service": "db"}, "Check": check}),
    );
    consul.put(
        "catalog/register",
        json!({"Node": "spot-virtual", "Address": "127.0.0.7", "NodeMeta": {"synthetic-node": "true"}}),
    );
    consul.put("kv/precious", json!(1));
    consul.call("DELETE", "kv/precious", &[]).unwrap();
    let all = mesh.registered();

    mesh.janitor("--yes").exits(0).says("Removed nothing").says("this keeps 8");
    mesh.janitor("--grace 0s").exits(0).says("would remove 1 node, 4 instances, 4 sidecars and 4 tokens");
    mesh.janitor("--grace 0s --yes --namespace other").exits(0).says("Removed nothing");
    assert_eq!(mesh.registered(), all);

    let stopped =
        mesh.janitor("--grace 0s --yes --max-remove 2 --namespace shop").exits(1).says("3 instances");
    assert_eq!(mesh.registered(), ["alive", "done", "gone", "replaced", "sick"]);
    let raised =
        stopped.out.lines().find(|line| line.contains("--yes") && line.contains("--max-remove 3")).unwrap();
    let report = mesh.run(&format!("{raised} --format json")).exits(0).json();
    assert_eq!(mesh.registered(), ["alive", "sick"]);

    mesh.janitor("--grace 0s --yes").exits(0).says("Removed 1 node");

    // With no login and no write after it, only an earlier run's snapshot can date this.
    let late = with(instance("late", "uid-2"), json!({"Service": "web"}));
    consul
        .put("catalog/register", json!({"Node": "pool-a-virtual", "SkipNodeUpdate": true, "Service": late}));
    mesh.janitor("--grace 1s --yes").exits(0).says("Removed nothing");
    wait_for("the grace to pass", || {
        mesh.janitor("--grace 1s --yes").exits(0).out.contains("Removed 1 instance")
    });
    assert_eq!(column(&consul.get("catalog/nodes"), "Node"), ["pool-a-virtual", "scratch", "vm"]);
    assert_eq!(column(&consul.get("catalog/service/db"), "Node"), ["vm"]);

    for command in report["undo_commands"].as_array().unwrap() {
        mesh.run(command.as_str().unwrap()).exits(0);
    }
    let back = ["alive", "done", "gone", "replaced", "sick"];
    assert_eq!(mesh.traces(), [&back[..], &back, &["alive", "sick"]]);

    let log = mesh.run("snaptool log data --op delete --top 3").exits(0).out;
    assert!(log.find("precious").unwrap() < log.find("clean-up").max(log.find("-web")).unwrap(), "{log}");

    mesh.janitor("--grace 0s --keep 1").exits(0);
    let state = consul.desk.path("state/snaptool/janitor");
    let kinds: Vec<String> =
        names_in(&state).iter().map(|name| name.split('-').next().unwrap().into()).collect();
    assert_eq!(kinds, ["before", "seen"]);
    assert_eq!(state.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    mesh.log_in(json!({"job": "nightly"}));
    mesh.janitor("--yes --logins k8s=1h").exits(0).says("Removed nothing");
    mesh.janitor("--yes --logins k8s=0s").exits(0).says("Removed 1 token").says("passes over 2 old tokens");
}

#[test]
#[ignore = "slow, so left to CI"]
fn it_deregisters_on_a_live_agent_that_it_reaches() {
    let Some(mesh) = Mesh::start() else { return };
    let agent = Consul::start_client(&mesh.consul, "pool-a", with_acls()).unwrap();
    for pod in ["alive", "gone", "lost-its-token"] {
        let uid = mesh.kubernetes.add_pod(pod);
        let token = mesh.log_in(json!({"pod": format!("shop/{pod}")}));
        let service =
            with(instance(pod, &uid), json!({"Name": "web", "Check": {"TTL": "1h", "Status": "passing"}}));
        let url = format!("http://{}/v1/agent/service/register", agent.address);
        let request = ureq::put(url).header("X-Consul-Token", &token).config().proxy(None).build();
        request.send(service.to_string()).unwrap();
        wait_for("the agent to sync", || mesh.traces()[0].contains(&pod.into()));
        if pod == "lost-its-token" {
            mesh.consul.shell(&format!("CONSUL_HTTP_TOKEN={token} consul logout")).exits(0);
        }
    }
    mesh.kubernetes.delete_pod("gone");
    mesh.kubernetes.delete_pod("lost-its-token");
    mesh.consul.put("kv/precious", json!(1));
    mesh.consul.call("DELETE", "kv/precious", &[]).unwrap();
    let held = || agent.get("agent/services").as_object().unwrap().keys().cloned().collect::<Vec<_>>();

    // By default the port is the server's, and the agent there is another node's.
    mesh.janitor("--grace 0s --yes").exits(1).says("another node's agent").says("consul services deregister");
    let port = agent.address.rsplit(':').next().unwrap();
    mesh.janitor(&format!("--grace 0s --agent-port {port}"))
        .exits(0)
        .says("would remove 2 instances and 1 token");
    assert_eq!(held().len(), 3);

    mesh.janitor(&format!("--grace 0s --agent-port {port} --yes"))
        .exits(0)
        .says("Removed 2 instances and 1 token");
    assert_eq!(held(), ["alive-web"]);
    assert_eq!(mesh.traces(), [&["alive"][..], &[], &["alive"]]);
    let log = mesh.run("snaptool log data --op delete --top 1 --format json").exits(0).json();
    assert_eq!(
        [&log["history"][0]["touches"][0]["name"], &log["destructive"][0]["touches"][0]["name"]],
        ["precious"; 2]
    );
}

/// Each name comes again and again, as a StatefulSet's does. Nothing but the janitor cleans up.
#[test]
#[ignore = "slow, so left to CI"]
fn under_churn_nothing_alive_goes_and_all_that_is_dead_does() {
    const RUNS: usize = 25;
    let Some(mesh) = Mesh::start() else { return };
    mesh.start_pod("anchor");
    let (mut alive, runs) = (BTreeSet::from(["anchor".to_owned()]), AtomicUsize::new(0));
    let removed = std::thread::scope(|scope| {
        let sweeping = scope.spawn(|| {
            let mut removed = 0;
            while runs.fetch_add(1, Ordering::Relaxed) < RUNS {
                let report = mesh.janitor("--grace 0s --yes --format json").exits(0).json();
                removed += report["removed"]["instance"].as_u64().unwrap_or(0);
            }
            removed
        });
        let mut rng = Rng::with_seed(26);
        while !sweeping.is_finished() {
            let pod = format!("pod{}", rng.u32(0..12));
            if alive.remove(&pod) {
                mesh.kubernetes.delete_pod(&pod);
            } else {
                mesh.start_pod(&pod);
                alive.insert(pod);
            }
            for trace in mesh.traces() {
                assert!(alive.iter().all(|pod| trace.contains(pod)), "{alive:?} run, and {trace:?} are left");
            }
        }
        sweeping.join().unwrap()
    });
    assert!(removed > 0);
    mesh.janitor("--grace 0s --yes").exits(0);
    assert_eq!(mesh.registered(), Vec::from_iter(alive));
}
