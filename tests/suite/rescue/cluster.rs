//! The runbook's paths, as they are printed, on three real servers with ACLs, Connect and a client agent.

use std::{cell::Cell, fs};

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column,
    consul::{Consul, MASTER_TOKEN, wait_for},
    length, shell_blocks,
    state::with,
};

/// The dead pods. Each has a check with so many bytes of notes.
const PODS: usize = 1200;
const NOTES: usize = 64 << 10;

fn settings(name: &str, first: Option<&Consul>) -> Json {
    json!({
        "node_name": name, "bootstrap": false, "performance": {"raft_multiplier": 3},
        "retry_join": Vec::from_iter(first.map(|first| &first.gossip_address)), "retry_interval": "1s",
        "autopilot": {"server_stabilization_time": "1s", "cleanup_dead_servers": false},
        "connect": {"enabled": true}, "primary_datacenter": "dc1", "limits": {"kv_max_value_size": 1 << 20},
        "acl": {
            "enabled": true, "default_policy": "deny",
            "tokens": {"master": MASTER_TOKEN, "agent": MASTER_TOKEN},
        },
    })
}

fn read(server: &Consul, path: &str) -> Json {
    server.call("GET", path, &[]).map_or(Json::Null, |body| serde_json::from_slice(&body).unwrap())
}

fn write(server: &Consul, path: &str, body: Json) -> Json {
    let mut answer = Json::Null;
    wait_for(path, || {
        server
            .call("PUT", path, body.to_string().as_bytes())
            .map(|body| answer = serde_json::from_slice(&body).unwrap_or_default())
            .is_ok()
    });
    answer
}

fn instance(pod: &str) -> Json {
    json!({"ID": format!("{pod}-web"), "Service": "web", "Meta": {"pod-name": pod, "k8s-namespace": "shop"}})
}

fn check(pod: &str, status: &str) -> Json {
    json!({"Node": "pods", "CheckID": pod, "Name": pod, "ServiceID": format!("{pod}-web"), "Status": status})
}

/// The most memory that a server has had.
fn peak(server: &Consul) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse::<u64>().unwrap() << 10
}

/// All that the test has written, by one server's own copy.
fn view(server: &Consul) -> Json {
    let paths = ["kv/?recurse&stale", "health/service/web?stale", "session/list?stale", "acl/tokens?stale"];
    let mut view: Vec<Json> = paths.iter().map(|path| read(server, path)).collect();
    view.push(read(server, "connect/ca/roots?stale")["ActiveRootID"].take());
    view.into()
}

struct Cluster {
    servers: Vec<Consul>,
    client: Consul,
    /// The view just before the servers were killed.
    before: Json,
}

impl Cluster {
    /// Servers that were killed with many dead pods in their snapshots, and later writes in their logs.
    fn killed(pods: usize) -> Option<Self> {
        let founding = |name: &str, first| with(settings(name, first), json!({"bootstrap_expect": 3}));
        let first = Consul::spawn(Desk::new(), founding("s0", None))?;
        let others =
            ["s1", "s2"].map(|name| Consul::spawn(Desk::new(), founding(name, Some(&first))).unwrap());
        let mut servers: Vec<Consul> = [first].into_iter().chain(others).collect();
        wait_for("three servers", || {
            read(&servers[0], "catalog/service/consul").as_array().is_some_and(|all| all.len() == 3)
        });
        let client = Consul::start_client(
            &servers[0],
            "client",
            with(settings("client", Some(&servers[0])), json!({"autopilot": {}})),
        )?;
        let writer = &servers[0];
        wait_for("the CA", || {
            read(writer, "connect/ca/roots")["ActiveRootID"].as_str().is_some_and(|id| !id.is_empty())
        });

        for pod in ["alive", "ghost"] {
            write(
                &client,
                "agent/service/register",
                json!({"ID": format!("{pod}-web"), "Name": "web", "Meta": instance(pod)["Meta"]}),
            );
        }
        write(
            writer,
            "catalog/register",
            json!({"Node": "pods", "Address": "127.0.0.9", "Service": instance("running")}),
        );
        for pod in ["recovers", "locks", "is-read"] {
            let status = if pod == "recovers" { "critical" } else { "passing" };
            let register = json!({
                "Node": "pods", "Address": "127.0.0.9", "Service": instance(pod), "Check": check(pod, status),
            });
            write(writer, "catalog/register", register);
        }
        for number in 0..pods {
            let pod = format!("dead-{number}");
            let check = with(check(&pod, "critical"), json!({"Notes": "x".repeat(NOTES)}));
            write(
                writer,
                "catalog/register",
                json!({"Node": "pods", "Address": "127.0.0.9", "Service": instance(&pod), "Check": check}),
            );
        }
        wait_for("the agent to sync", || length(&read(writer, "catalog/service/web")) == pods + 6);
        for (number, server) in servers.iter().enumerate() {
            write(writer, &format!("kv/before/{number}"), json!(number));
            wait_for("the copy", || read(server, &format!("kv/before/{number}?stale")).is_array());
            server.call("GET", "snapshot?stale", &[]).unwrap();
        }

        // Each of these fails unless its pod is still there.
        write(
            writer,
            "catalog/register",
            json!({"Node": "pods", "SkipNodeUpdate": true, "Check": check("recovers", "passing")}),
        );
        let session = write(
            writer,
            "session/create",
            json!({"Node": "pods", "Checks": ["locks"], "NodeChecks": ["locks"]}),
        );
        assert_eq!(
            write(writer, &format!("kv/lock?acquire={}", session["ID"].as_str().unwrap()), json!(1)),
            true
        );
        let get = json!({
            "Service": {"Verb": "get", "Node": "pods", "Service": {"ID": "is-read-web", "Service": "web"}},
        });
        write(writer, "txn", json!([get, {"KV": {"Verb": "set", "Key": "in-transaction", "Value": "eA=="}}]));
        write(writer, "kv/chunked", json!("x".repeat(700 << 10)));
        write(writer, "acl/token", json!({"Description": "made later"}));
        // This server misses the end of the log.
        servers[2].kill();
        for number in 0..50 {
            write(&servers[0], &format!("kv/after/{number}"), json!(number));
        }
        wait_for("the copy", || read(&servers[0], "kv/after/49?stale").is_array());
        let before = view(&servers[0]);
        // The first server dies last, so no log goes further than its own.
        servers.iter_mut().rev().for_each(Consul::kill);
        let pod = |name: &str| {
            json!({
                "kind": "Pod", "metadata": {"name": name, "namespace": "shop"},
            })
        };
        servers[0]
            .desk
            .put("pods.json", json!({"kind": "List", "items": [pod("alive"), pod("running")]}).to_string());
        Some(Self { servers, client, before })
    }

    /// Runs a line of the runbook on the first server's desk. Kubernetes' part is played by the test.
    fn follow(&self, line: &str, limit: u64) -> String {
        let mut line = line.replace("512MiB", &format!("{limit}B"));
        for (number, server) in self.servers.iter().enumerate() {
            line = line.replace(&format!("/mnt/consul-{number}"), server.desk.path("data").to_str().unwrap());
        }
        if line.starts_with("kubectl") { String::new() } else { self.servers[0].shell(&line).exits(0).out }
    }

    /// A limit a little above what the rescued state is said to need.
    fn limit(&self) -> u64 {
        let report = self.servers[0].desk.json("rescue data --live pods.json --live-covers cluster");
        let parts = [&report["restore"]["recommended_limit_bytes"], &report["later_entries_memory_bytes"]];
        parts.iter().map(|bytes| bytes.as_u64().unwrap()).sum::<u64>() + (16 << 20)
    }

    fn start(&mut self) {
        self.servers.iter_mut().for_each(Consul::restart);
        write(&self.client, "kv/afterwards", json!(1));
    }

    /// Starts a fourth server with an empty disk. All must end with every write, and with so many pods.
    fn assert_has_every_write(&mut self, pods: usize) {
        let joiner = Consul::spawn(Desk::new(), settings("s3", Some(&self.servers[0]))).unwrap();
        self.servers.push(joiner);
        let expected = Cell::new(Json::Null);
        wait_for("one state on all servers", || {
            let views: Vec<Json> = self.servers.iter().map(view).collect();
            expected.set(views[0].clone());
            views[0][1].as_array().is_some_and(|all| all.len() == pods)
                && views.iter().all(|view| *view == views[0])
        });
        let (mut after, before) = (expected.take(), &self.before);
        after[0].as_array_mut().unwrap().retain(|key| key["Key"] != "afterwards");
        assert!(after[0] == before[0], "the keys differ");
        assert_eq!([&after[2], &after[3], &after[4]], [&before[2], &before[3], &before[4]]);
        assert_eq!(
            after[2][0]["ID"],
            after[0].as_array().unwrap().iter().find(|key| key["Key"] == "lock").unwrap()["Session"]
        );
        wait_for("a leaf certificate", || {
            read(&self.client, "agent/connect/ca/leaf/new")["CertPEM"].is_string()
        });
        assert_eq!(read(&self.client, "agent/connect/ca/roots")["ActiveRootID"], before[4]);
    }

    /// Runs the script that the report ends with, on the client's host.
    fn tell_agent(&self, report: &str) {
        let script = report.lines().last().unwrap().trim();
        let cd = format!("cd {}", self.servers[0].desk.path("").display());
        // Just after a start of all servers, an agent of 1.7 may not know a token for some seconds.
        wait_for("the agent to let go", || {
            self.client.shell(&format!("{cd} && CONSUL_HTTP_TOKEN={MASTER_TOKEN} {script} client"));
            read(&self.client, "agent/services")
                .as_object()
                .is_some_and(|services| services.keys().eq(["alive-web"]))
        });
    }

    fn pods(&self) -> Vec<String> {
        column(&self.servers[0].get("catalog/service/web"), "ServiceID")
    }
}

const SPARED: [&str; 5] = ["alive-web", "is-read-web", "locks-web", "recovers-web", "running-web"];

fn runbook(heading: &str, block: usize) -> Vec<String> {
    shell_blocks("docs/outage.md", heading).remove(block)
}

#[test]
fn servers_that_are_killed_for_memory_come_back_with_every_write() {
    let Some(mut cluster) = Cluster::killed(PODS) else { return };
    let limit = cluster.limit();
    let server = &mut cluster.servers[1];
    server.restart();
    wait_for("the server to pass its limit", || peak(server) > limit);
    server.desk.run("rescue data --yes").exits(2).says("a server is running");
    server.kill();
    let doctor = cluster.servers[0].shell(&format!(
        "snaptool doctor data --live pods.json --live-covers cluster --memory-limit {limit}B"
    ));
    let advice = doctor.exits(1).says("[memory-limit]").says("would not start").out;
    let rescue = advice.lines().find(|line| line.contains("snaptool rescue")).unwrap();
    cluster.servers[0].shell(rescue).exits(0).says("no directory is that of").says("-o rescued.snap");
    cluster.servers[0]
        .shell(&format!("{rescue} --yes"))
        .exits(2)
        .says("every server must get the same state");

    let lines = runbook("Rescue the servers in place", 0);
    assert!(lines.len() <= 5);
    let reports: Vec<String> = lines.iter().map(|line| cluster.follow(line, limit)).collect();
    cluster.start();
    cluster.tell_agent(&reports[3]);
    cluster.assert_has_every_write(SPARED.len());
    assert_eq!(cluster.pods(), SPARED);
    let peaks: Vec<u64> = cluster.servers.iter().map(peak).collect();
    assert!(peaks.iter().all(|&peak| peak < limit), "{peaks:?} against {limit}");
}

#[test]
fn one_volume_at_a_time_gives_one_state_too() {
    let Some(mut cluster) = Cluster::killed(20) else { return };
    let limit = cluster.limit();
    // The last server has the newest snapshot, and the shortest log.
    cluster
        .follow("snaptool rescue /mnt/consul-2 --live pods.json --live-covers cluster -o short.snap", limit);
    cluster.servers[0]
        .desk
        .run("rescue data --install short.snap --yes")
        .exits(1)
        .says("make the file from this server");

    let lines = runbook("Rescue the servers in place", 1);
    let reports: Vec<String> = lines.iter().map(|line| cluster.follow(line, limit)).collect();
    cluster.start();
    cluster.tell_agent(&reports[0]);
    cluster.assert_has_every_write(SPARED.len());
    assert_eq!(cluster.pods(), SPARED);

    // As an init container, it runs again at every later start.
    cluster.servers[0].call("GET", "snapshot?stale", &[]).unwrap();
    cluster.servers[0].kill();
    assert!(cluster.follow(&lines[1], limit).starts_with("There is nothing to change"));
    cluster.servers[0].desk.run("rescue data --rollback --yes").exits(1).says("has run on data since");
}

#[test]
fn a_recovered_state_brings_the_cluster_back_with_its_own_ca() {
    let Some(mut cluster) = Cluster::killed(20) else { return };
    let [recover, install] = &runbook("Rebuild from a disk", 0)[..] else { panic!() };
    cluster.follow(recover, 0);
    for number in 0..3 {
        cluster.follow(&install.replace("data", &format!("/mnt/consul-{number}")), 0);
    }
    cluster.start();
    cluster.assert_has_every_write(26);
}
