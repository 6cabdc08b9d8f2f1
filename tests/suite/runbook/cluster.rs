//! Three real servers under a memory limit, with ACLs, Connect, a client agent and some dead pods.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, Ran, column,
    consul::{self, Consul, MASTER_TOKEN, wait_for},
    length,
    state::with,
};

/// The limit that the runbook names.
const MEMORY_LIMIT: u64 = 512 << 20;
/// Each dead pod has a check with so many bytes of notes.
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

/// All that the test has written, by one server's own copy.
fn view(server: &Consul) -> Json {
    let paths = ["kv/?recurse&stale", "health/service/web?stale", "session/list?stale", "acl/tokens?stale"];
    let mut view: Vec<Json> = paths.iter().map(|path| server.read(path)).collect();
    view.push(server.read("connect/ca/roots?stale")["ActiveRootID"].take());
    view.into()
}

/// What each key holds, without its indexes.
fn values(view: &Json) -> Vec<[&Json; 4]> {
    let keys = view[0].as_array().unwrap().iter().filter(|key| key["Key"] != "afterwards");
    keys.map(|key| ["Key", "Value", "Flags", "Session"].map(|field| &key[field])).collect()
}

pub struct Cluster {
    pub servers: Vec<Consul>,
    pub client: Consul,
    /// The view just before the trouble began.
    before: Json,
}

impl Cluster {
    /// Servers with so many dead pods in their snapshots, and later writes in their logs.
    pub fn running(pods: usize) -> Option<Self> {
        Self::founded(pods, Some(MEMORY_LIMIT))
    }

    pub fn founded(pods: usize, memory_limit: Option<u64>) -> Option<Self> {
        let found = |name: &str, first: Option<&Consul>| {
            let settings = with(settings(name, first), json!({"bootstrap_expect": 3}));
            Consul::spawn_within(memory_limit, Desk::new(), settings)
        };
        let first = found("s0", None)?;
        let others = ["s1", "s2"].map(|name| found(name, Some(&first)).unwrap());
        let servers: Vec<Consul> = [first].into_iter().chain(others).collect();
        wait_for("three servers", || {
            servers[0].read("catalog/service/consul").as_array().is_some_and(|all| all.len() == 3)
        });
        let client = Consul::start_client(
            &servers[0],
            "client",
            with(settings("client", Some(&servers[0])), json!({"autopilot": {}})),
        )?;
        let writer = &servers[0];
        wait_for("the CA", || {
            writer.read("connect/ca/roots")["ActiveRootID"].as_str().is_some_and(|id| !id.is_empty())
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
        wait_for("the agent to sync", || length(&writer.read("catalog/service/web")) == pods + 6);
        for (number, server) in servers.iter().enumerate() {
            write(writer, &format!("kv/before/{number}"), json!(number));
            wait_for("the copy", || server.read(&format!("kv/before/{number}?stale")).is_array());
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
        wait_for("the copy", || writer.read("acl/tokens?stale").to_string().contains("made later"));
        let cluster = Self { before: view(writer), servers, client };
        cluster.list_pods(&["alive", "ghost", "is-read", "locks", "recovers", "running"]);
        Some(cluster)
    }

    /// Plays the part of `kubectl get pods`.
    pub fn list_pods(&self, names: &[&str]) {
        let pod = |name: &&str| json!({"kind": "Pod", "metadata": {"name": name, "namespace": "shop"}});
        let list = json!({"kind": "List", "items": names.iter().map(pod).collect::<Vec<_>>()});
        self.servers[0].desk.put("pods.json", list.to_string());
    }

    /// Kills the last server, makes more writes, and kills all but so many servers.
    pub fn kill_all_but(&mut self, survivors: usize) {
        self.servers[2].kill();
        for number in 0..50 {
            write(&self.servers[0], &format!("kv/after/{number}"), json!(number));
        }
        wait_for("the copy", || self.servers[0].read("kv/after/49?stale").is_array());
        self.before = view(&self.servers[0]);
        // The first server dies last, so no log goes further than its own.
        self.servers[survivors..].iter_mut().rev().for_each(Consul::kill);
    }

    /// Runs a line on the first server's desk, for the directories and the limit of these servers.
    pub fn run(&self, line: &str) -> Ran {
        let first = &self.servers[0];
        let mut line = line
            .replace("512MiB", &format!("{}B", first.memory_limit.unwrap_or(MEMORY_LIMIT)))
            .replace("/usr/bin/consul", consul::binary().unwrap().to_str().unwrap());
        for (number, server) in self.servers.iter().enumerate() {
            line = line.replace(&format!("/mnt/consul-{number}"), server.desk.path("data").to_str().unwrap());
        }
        first.shell(&format!("export CONSUL_HTTP_TOKEN={MASTER_TOKEN}; {line}"))
    }

    /// Runs lines of the runbook, and returns what each printed. Kubernetes' part is played by the test.
    pub fn follow(&self, lines: &[String]) -> Vec<String> {
        let follow_line = |line: &String| {
            if line.starts_with("kubectl") { String::new() } else { self.run(line).exits(0).out }
        };
        lines.iter().map(follow_line).collect()
    }

    /// Lowers the servers' limit to a little above what the rescued state is said to need.
    pub fn lower_limit(&mut self) {
        let report = self.servers[0].desk.json("rescue data --live pods.json --live-covers cluster");
        let parts = [&report["restore"]["recommended_limit_bytes"], &report["later_entries_memory_bytes"]];
        let limit = parts.iter().map(|bytes| bytes.as_u64().unwrap()).sum::<u64>() + (16 << 20);
        for server in &mut self.servers {
            server.memory_limit = Some(limit);
        }
    }

    pub fn start(&mut self) {
        self.servers.iter_mut().for_each(Consul::restart);
        write(&self.client, "kv/afterwards", json!(1));
    }

    /// Starts one more server, with an empty disk.
    pub fn add_server(&mut self) {
        let first = &self.servers[0];
        let joiner = Consul::spawn_within(first.memory_limit, Desk::new(), settings("s3", Some(first)));
        self.servers.push(joiner.unwrap());
    }

    /// All servers must end with every write, and with so many pods, and none may have passed its limit.
    pub fn assert_has_every_write(&self, pods: usize) {
        let mut after = Json::Null;
        wait_for("one state on all servers", || {
            assert!(self.servers.iter().all(|server| !server.process.was_killed_for_memory()));
            after = view(&self.servers[0]);
            after[1].as_array().is_some_and(|all| all.len() == pods)
                && self.servers[1..].iter().all(|server| view(server) == after)
        });
        let before = &self.before;
        assert!(values(&after) == values(before), "the keys differ");
        assert_eq!([&after[2], &after[3], &after[4]], [&before[2], &before[3], &before[4]]);
        assert_eq!(
            after[2][0]["ID"],
            after[0].as_array().unwrap().iter().find(|key| key["Key"] == "lock").unwrap()["Session"]
        );
        // An agent keeps each leaf that it has been given, so this asks for another service's every time.
        let leaf = format!("agent/connect/ca/leaf/new-{}", consul::free_port());
        wait_for("a leaf certificate", || self.client.read(&leaf)["CertPEM"].is_string());
        assert_eq!(self.client.read("agent/connect/ca/roots")["ActiveRootID"], before[4]);
    }

    /// Runs the script that the report ends with, on the client's host.
    pub fn tell_agent(&self, report: &str) {
        let script = report.lines().last().unwrap().trim();
        let cd = format!("cd {}", self.servers[0].desk.path("").display());
        // Just after a start of all servers, an agent of 1.7 may not know a token for some seconds.
        wait_for("the agent to let go", || {
            self.client.shell(&format!("{cd} && CONSUL_HTTP_TOKEN={MASTER_TOKEN} {script} client"));
            self.client
                .read("agent/services")
                .as_object()
                .is_some_and(|services| services.keys().eq(["alive-web"]))
        });
    }

    pub fn pods(&self) -> Vec<String> {
        column(&self.servers[0].get("catalog/service/web"), "ServiceID")
    }
}
