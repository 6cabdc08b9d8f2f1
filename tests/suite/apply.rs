//! `prune --plan` and `apply`, on a real server with ACLs and TLS.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, Ran, column,
    consul::{self, Consul, MASTER_TOKEN, free_port},
    finish,
    state::{State, uuid},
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
            assert!(
                Command::new(consul::binary()?)
                    .arg("tls")
                    .args(arguments)
                    .current_dir(desk.path(""))
                    .output()
                    .unwrap()
                    .status
                    .success()
            );
        }
        let https = free_port();
        let config = json!({
            "ports": {"https": https}, "verify_incoming_https": true, "ca_file": desk.path("consul-agent-ca.pem"),
            "cert_file": desk.path("dc1-server-consul-0.pem"), "key_file": desk.path("dc1-server-consul-0-key.pem"), "primary_datacenter": "dc1",
            "acl": {"enabled": true, "default_policy": "deny", "tokens": {"master": MASTER_TOKEN, "agent": MASTER_TOKEN}},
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

/// More dead pods on one node than a transaction has room for, a failed node, locks and keys.
fn cluster() -> State {
    let state = (0..40).fold(State::new().agent("a", "passing", 5), |state, n| {
        state.pod("a", "shop", &format!("p{n}"), "critical", 5).sidecar("a", &format!("p{n}-web")).login(
            &format!("shop/p{n}"),
            100 + n,
            48,
        )
    });
    let state = state.pod("a", "shop", "live", "passing", 5).login("shop/live", 99, 48).service(
        "a",
        "it's $(odd)-1",
        json!({}),
    );
    let state = state.agent("down", "critical", 5).service("down", "db-1", json!({})).node("k-virtual").pod(
        "k-virtual",
        "shop",
        "k",
        "passing",
        5,
    );
    let session = |n: u64, node: &str, name: &str| json!({"ID": uuid(n), "Node": node, "Name": name, "Behavior": "release", "CreateIndex": n, "ModifyIndex": n});
    let state =
        state.add(3, session(1, "down", "x")).add(3, session(2, "a", "cron")).add(3, session(3, "a", "keep"));
    [("lock", uuid(1)), ("tmp/a b", uuid(2)), ("tmp/c", String::new())]
        .into_iter()
        .fold(state, |state, (key, session)| {
            state.add(2, json!({"Key": key, "Session": session, "ModifyIndex": 9}))
        })
}

const PRUNE: &str = r#"prune before --live pods=live --before-index 2000 --session-name cron --kv-prefix tmp/ --instance "a/it's \$(odd)-1""#;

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
    assert_eq!(content(&secured.server.save()), content(&State::read(desk.path("before"))));

    let report = secured.run("plan.json --yes --rate 5000 --format json").exits(0).json();
    assert_eq!((&report["removed"], &report["skipped"]), (&removed, &json!([])));
    assert_eq!(content(&secured.server.save()), content(&State::read(desk.path("offline"))));
    let call = report["agent_calls"]["a (127.0.0.9)"].as_array().unwrap().last().unwrap().as_str().unwrap();
    assert_eq!(shlex::split(call).unwrap()[..4], ["consul", "services", "deregister", "-id"]);
    assert!(
        report["agent_calls"]["a (127.0.0.9)"].as_array().unwrap().iter().any(|call| shlex::split(
            call.as_str().unwrap()
        )
        .unwrap()[4]
            == "it's $(odd)-1")
    );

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

    let report = secured.run("plan.json --yes --rate 5000 --format json").exits(0).json();
    assert_eq!(
        column(&report["skipped"], "what"),
        ["key tmp/c", "instance a/p7-web", "node down", &format!("token {}", uuid(107))]
    );
    assert_eq!(column(&server.get("catalog/service/web"), "ServiceID"), ["live-web", "p7-web"]);
    assert_eq!(server.get("catalog/service/db").as_array().unwrap().len(), 1);
}

#[test]
fn another_cluster_and_missing_rights_are_refused() {
    let Some(secured) = Secured::start() else { return };
    secured.run("@formats/plan-1.json --yes").exits(2).says("is not the plan's cluster");
    secured.run("@formats/plan-1.json --yes --allow-other-cluster").exits(0).says("Already gone");
    finish(secured.apply("@formats/plan-1.json").env_remove("CONSUL_CACERT"), None)
        .exits(2)
        .says("certificate");

    secured.load(cluster());
    let desk = &secured.server.desk;
    desk.run("prune before --instance a/p1-web --plan plan.json").exits(0);
    let policy = secured.server.put("acl/policy", json!({"Name": "read", "Rules": r#"node_prefix "" { policy = "read" } service_prefix "" { policy = "read" }"#}));
    let secret = secured.server.put("acl/token", json!({"Policies": [{"ID": policy["ID"]}]}))["SecretID"]
        .as_str()
        .unwrap()
        .to_owned();
    desk.put("token", &secret);
    let ran = secured.run("plan.json --yes").exits(2).says("Permission denied");
    assert!(!ran.out.contains(&secret) && !ran.err.contains(&secret));
}

/// A race can't be staged on a real server, so this one is scripted.
#[test]
fn one_conflict_does_not_sink_its_batch_and_a_busy_server_is_asked_again() {
    let desk = Desk::new();
    desk.put("a", State::new().service("n", "web-1", json!({})).service("n", "web-2", json!({})).archive())
        .run("prune a --service web --plan plan.json")
        .exits(0);
    let service = |id: &str| json!({"ID": id, "Service": "web", "ModifyIndex": 5});
    let node = (
        200,
        json!({"Node": {"Node": "n", "Address": "", "ModifyIndex": 5}, "Services": {"web-1": service("web-1"), "web-2": service("web-2")}}),
    );
    let conflict = json!({"Errors": [{"OpIndex": 0, "What": "failed to delete service, index is stale"}]});
    let script = [
        node.clone(),
        (200, json!([])),
        (503, json!("busy")),
        (409, conflict),
        node,
        (200, json!([])),
        (200, json!({})),
    ];

    let mock = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let mut apply = desk.line("apply plan.json --yes --allow-other-cluster --format json");
    apply.env("CONSUL_HTTP_ADDR", mock.server_addr().to_string());
    let served = std::thread::spawn(move || {
        script.map(|(status, answer)| {
            let (mut request, mut body) = (mock.recv().unwrap(), String::new());
            request.as_reader().read_to_string(&mut body).unwrap();
            request
                .respond(tiny_http::Response::from_string(answer.to_string()).with_status_code(status))
                .unwrap();
            body
        })
    });
    let report = finish(&mut apply, None).exits(0).json();
    assert_eq!(
        (&report["removed"], column(&report["skipped"], "what")),
        (&json!({"instance": 1}), vec!["instance n/web-1".into()])
    );
    let last: Json = serde_json::from_str(&served.join().unwrap()[6]).unwrap();
    assert_eq!(last, json!([{"Service": {"Verb": "delete-cas", "Node": "n", "Service": service("web-2")}}]));
}
