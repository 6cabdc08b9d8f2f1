//! `prune --plan` and `apply`, on a real server with ACLs and TLS.

#[cfg(unix)]
mod agents;
mod mocked;
mod rights;

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, Ran, column,
    consul::{self, Consul, MASTER_TOKEN, free_port},
    finish,
    state::{State, uuid, with},
};

struct Secured {
    server: Consul,
    https: u16,
}

impl Secured {
    fn start() -> Option<Self> {
        let desk = Desk::new();
        for arguments in [&["ca", "create"][..], &["cert", "create", "-server"], &["cert", "create", "-cli"]]
        {
            let mut command = Command::new(consul::binary()?);
            command.arg("tls").args(arguments).current_dir(desk.path(""));
            assert!(command.output().unwrap().status.success());
        }
        let https = free_port();
        let tokens = json!({"master": MASTER_TOKEN, "agent": MASTER_TOKEN});
        let config = json!({
            "ports": {"https": https},
            "verify_incoming_https": true,
            "ca_file": desk.path("consul-agent-ca.pem"),
            "cert_file": desk.path("dc1-server-consul-0.pem"),
            "key_file": desk.path("dc1-server-consul-0-key.pem"),
            "primary_datacenter": "dc1",
            "acl": {"enabled": true, "default_policy": "deny", "tokens": tokens},
        });
        desk.put("token", format!("{MASTER_TOKEN}\r\n"));
        Some(Self { server: Consul::start_with(desk, config)?, https })
    }

    fn apply(&self, flags: &str) -> Command {
        let mut command = self.server.desk.line(&format!("apply {flags}"));
        command.env("CONSUL_HTTP_ADDR", format!("https://127.0.0.1:{}", self.https)).envs([
            ("CONSUL_HTTP_TOKEN_FILE", "token"),
            ("CONSUL_CACERT", "consul-agent-ca.pem"),
            ("CONSUL_TLS_SERVER_NAME", "server.dc1.consul"),
            ("CONSUL_CLIENT_CERT", "dc1-cli-consul-0.pem"),
            ("CONSUL_CLIENT_KEY", "dc1-cli-consul-0-key.pem"),
        ]);
        command
    }

    fn run(&self, flags: &str) -> Ran {
        finish(&mut self.apply(flags), None)
    }

    /// Loads a state beside the server's own records, and saves it as `before` on the desk.
    fn load(&self, mut state: State) {
        state.records.splice(..0, self.server.save().records.into_iter().filter(|record| record[0] != 16));
        self.server.restore(&state.archive());
        self.server.desk.put("before", self.server.save().archive());
    }
}

/// What a state holds, without its indexes.
fn content(state: &State) -> Vec<String> {
    let names = |kind: u8, fields: &'static [&str]| {
        state
            .of_type(kind)
            .into_iter()
            .map(move |row| fields.iter().map(|field| row[field].to_string()).collect::<String>())
    };
    state
        .catalog()
        .into_iter()
        .chain(names(2, &["Key", "Session"]))
        .chain(names(3, &["ID"]))
        .chain(names(17, &["AccessorID"]))
        .collect()
}

/// More dead pods on one node than a transaction has room for, a failed node, locks and keys. No agent
/// really runs on these nodes.
fn cluster() -> State {
    let mut state = State::new().agent("a", "passing", 5);
    for n in 0..40 {
        state = state.pod("a", "shop", &format!("p{n}"), "critical", 5);
        let proxy = json!({"DestinationServiceID": format!("p{n}-web"), "DestinationServiceName": "web"});
        let sidecar = json!({"Service": "web-proxy", "Kind": "connect-proxy", "Proxy": proxy});
        state = state.service("a", &format!("p{n}-web-proxy"), sidecar);
        state = state.login(&format!("shop/p{n}"), 100 + n, 48);
    }
    state = state.pod("a", "shop", "live", "passing", 5).login("shop/live", 99, 48);
    state = state.service("a", "it's $(odd)-1", json!({}));
    state = state.agent("down", "critical", 5).service("down", "db-1", json!({}));
    state = state.node("k-virtual").pod("k-virtual", "shop", "k", "passing", 5);
    for (n, node, name) in [(1, "down", "x"), (2, "a", "cron"), (3, "a", "keep")] {
        let session = json!({"ID": uuid(n), "Node": node, "Name": name, "Behavior": "release"});
        state = state.add(3, with(session, json!({"CreateIndex": n, "ModifyIndex": n})));
    }
    for (key, session) in [("lock", uuid(1)), ("tmp/a b", uuid(2)), ("tmp/c", String::new())] {
        state = state.add(2, json!({"Key": key, "Session": session, "ModifyIndex": 9}));
    }
    state
}

const PRUNE: &str = concat!(
    "prune before --live pods=live --live-covers datacenter --before-index 2000 --session-name cron ",
    r#"--kv-prefix tmp/ --instance "a/it's \$(odd)-1""#
);

#[test]
fn it_reaches_the_state_of_the_offline_prune() {
    let Some(secured) = Secured::start() else { return };
    secured.load(cluster());
    let desk = &secured.server.desk;
    desk.put("live", "shop/live")
        .run(&format!("{PRUNE} --plan plan.json"))
        .exits(0)
        .says("snaptool apply plan.json");
    desk.run(&format!("{PRUNE} -o offline")).exits(0);
    let plan = String::from_utf8(desk.get("plan.json")).unwrap();
    assert!(![uuid(2), uuid(100 + (1 << 20))].iter().any(|secret| plan.contains(secret)), "{plan}");

    let removed = json!({"node": 2, "instance": 42, "sidecar": 40, "session": 1, "key": 2, "token": 40});
    assert_eq!(secured.run("plan.json --format json").exits(0).json()["removed"], removed);
    secured.run("plan.json").exits(0).says("instance a/p7-web, with p7-web-proxy").says("key tmp/a b");
    assert_eq!(content(&secured.server.save()), content(&State::read(desk.path("before"))));

    let report = secured.run("plan.json --yes --rate 5000 --format json").exits(0).json();
    assert_eq!((&report["removed"], &report["skipped"]), (&removed, &json!([])));
    assert_eq!(content(&secured.server.save()), content(&State::read(desk.path("offline"))));
    let calls = report["agent_calls"]["a (127.0.0.9)"].as_array().unwrap();
    let mut words = calls.iter().map(|call| shlex::split(call.as_str().unwrap()).unwrap());
    assert!(words.any(|words| words == ["consul", "services", "deregister", "-id", "it's $(odd)-1"]));

    secured.run("plan.json --yes").exits(0).says("Removed nothing");
}

#[test]
fn what_has_recovered_or_changed_stays() {
    let Some(secured) = Secured::start() else { return };
    secured.load(cluster());
    let (server, desk) = (&secured.server, &secured.server.desk);
    desk.put("live", "shop/live").run(&format!("{PRUNE} --plan plan.json")).exits(0);
    let heal = |node: &str, check: Json| {
        server.put("catalog/register", json!({"Node": node, "SkipNodeUpdate": true, "Check": check}))
    };
    heal("a", json!({"CheckID": "shop/p7-web", "ServiceID": "p7-web", "Status": "passing"}));
    heal("down", json!({"CheckID": "serfHealth", "Status": "passing"}));
    server.put("kv/tmp/c", json!("new"));

    let report = secured.run("plan.json --yes --rate 5000 --format json").exits(1).json();
    assert_eq!(
        column(&report["skipped"], "what"),
        ["key tmp/c", "instance a/p7-web", "node down", &format!("token {}", uuid(107))]
    );
    assert_eq!(column(&server.get("catalog/service/web"), "ServiceID"), ["live-web", "p7-web"]);
    assert_eq!(server.get("catalog/service/db").as_array().unwrap().len(), 1);
}

#[test]
fn another_cluster_is_refused() {
    let Some(secured) = Secured::start() else { return };
    for plan in ["@formats/plan-1.json", "@formats/plan-2.json"] {
        secured.run(&format!("{plan} --yes")).exits(2).says("is not the plan's cluster");
        secured.run(&format!("{plan} --yes --allow-other-cluster")).exits(0).says("Already gone: 5");
    }
}

#[test]
fn a_plan_for_what_the_api_would_take_for_something_else_is_refused() {
    let imported = |extra: Json| with(json!({"PeerName": "east"}), extra);
    let service = imported(json!({"ID": "web-1", "Service": "web"}));
    let check = imported(json!({"Node": "n", "CheckID": "c", "Status": "passing"}));
    let state = State::new().node("n").register("n", imported(json!({})));
    let state = state.register("n", imported(json!({"Service": service})));
    let state = state.register("n", imported(json!({"Check": check})));
    let desk = Desk::new();
    desk.put("a", state.add(2, json!({"Key": "tmp//a"})).add(2, json!({"Key": "../b"})).archive());
    for line in &desk.run("decode a --type register").exits(0).lines()[1..] {
        desk.pipe(line.to_string(), "prune a --records - --plan plan.json").exits(2).says("of peer east");
    }
    for prefix in ["tmp//", "../"] {
        desk.run(&format!("prune a --kv-prefix {prefix} --plan plan.json")).exits(2).says("tidies");
    }
    assert_eq!(desk.files(), ["a"]);
}

#[cfg(unix)]
#[test]
fn the_agent_script_reaches_the_agent_as_apply_does_and_never_through_a_proxy() {
    let Some(cluster) = Secured::start() else { return };
    let (server, desk) = (&cluster.server, &cluster.server.desk);
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let counts =
        || ["agent/checks", "agent/services"].map(|path| server.get(path).as_object().unwrap().len());
    for mut shell in crate::support::programs::posix_shells() {
        server.put("agent/check/register", json!({"Name": "disk*", "TTL": "1h"}));
        server.put("agent/service/register", json!({"ID": "it's", "Name": "web"}));
        consul::wait_for("the agent to sync", || {
            let is_listed = |path: &str, count: usize| server.get(path).as_array().unwrap().len() == count;
            is_listed("health/node/scratch", 2) && is_listed("catalog/service/web", 1)
        });
        desk.put("before", server.save().archive());
        desk.run("prune before --service web --check scratch/disk* --plan plan.json --force").exits(0);
        cluster.run("plan.json --agent-script calls.sh --force").exits(1).says("consul_put() (");

        let settings = cluster.apply("");
        shell.args(["calls.sh", "scratch"]).current_dir(desk.path("")).env_clear();
        shell.envs(settings.get_envs().filter_map(|(name, value)| Some((name, value?))));
        for name in ["http_proxy", "https_proxy", "HTTPS_PROXY", "ALL_PROXY"] {
            shell.env(name, format!("http://{}", proxy.local_addr().unwrap()));
        }
        finish(shell.env("PATH", server.search_path()).stderr(std::process::Stdio::piped()), None).exits(0);
        assert_eq!(counts(), [0, 0]);
    }
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}
