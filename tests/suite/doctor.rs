//! `doctor`

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column,
    consul::Consul,
    state::{State, hours_ago, uuid, with},
};

const LOCK: u64 = 3_304_740_253_564_472_344;
const DEDUP_DATA: u64 = 2_502_208_259_587_323_168;

fn diagnose(state: &State) -> Json {
    Desk::new().put("a", state.archive()).run("doctor a --target 1.10.12 --format json").json()
}

fn session(state: State, n: u64, node: &str) -> State {
    state.add(3, json!({"ID": uuid(n), "Node": node, "Name": "s", "Behavior": "delete", "TTL": "15s"}))
}

/// Adds a key of consul-template's de-duplication, which ends in `data` or `lock`.
fn dedup(state: State, end: &str, extra: Json) -> State {
    let key = format!("any/prefix/{}/{end}", "ab12".repeat(8));
    state.add(2, with(json!({"Key": key, "Flags": LOCK, "Value": "x"}), extra))
}

/// Node `a`, and `count` records of one type.
fn many(type_byte: u8, count: u64, body: impl Fn(u64) -> Json) -> State {
    (0..count).fold(State::new().node("a"), |state, n| state.add(type_byte, body(n)))
}

/// Adds the server `s<n>`, whose node has the ID `uuid(id)`.
fn server(state: State, n: u64, id: u64, status: &str) -> State {
    let name = format!("s{n}");
    let node = json!({"ID": uuid(id), "Address": format!("127.0.0.{n}")});
    let service = json!({"Service": {"ID": "consul", "Service": "consul"}});
    let check = json!({"Node": name, "CheckID": "serfHealth", "Status": status, "ModifyIndex": 999});
    state.register(&name, with(node.clone(), service)).register(&name, with(node, json!({"Check": check})))
}

/// A raft configuration.
fn voters(count: u64) -> Json {
    let voter = |n: u64| json!({"ID": uuid(n), "Address": format!("127.0.0.{n}:8300")});
    json!({"Servers": (1..=count).map(voter).collect::<Json>()})
}

/// States that restore and have one thing wrong, by its code.
pub fn ailing_states() -> Vec<(&'static str, State)> {
    let new = State::new;
    let held = |value: &str| json!({"Session": uuid(1), "Value": value});
    let lease = |n: u64| json!({"Key": format!("v/sys/expire/id/auth/approle/login/h{n:064x}")});
    vec![
        ("node-id-shared", new().register("a", json!({"ID": uuid(1)})).register("b", json!({"ID": uuid(1)}))),
        (
            "duplicate",
            new().add(2, json!({"Key": "k", "Value": "1"})).add(2, json!({"Key": "k", "Value": "2"})),
        ),
        ("index-behind", new().add(2, json!({"Key": "k", "ModifyIndex": 5000}))),
        ("end-missing", new().written_by("1.10.12")),
        ("policy-missing", new().token(1, 1, json!({"Policies": [{"ID": uuid(9)}]}))),
        ("auth-method-missing", new().token(1, 1, json!({"AuthMethod": "gone"}))),
        ("auth-method-missing", new().add(25, json!({"ID": uuid(1), "AuthMethod": "gone"}))),
        ("ca-config-blank", new().add(15, json!({"Provider": ""}))),
        ("autopilot-cleanup-off", new().add(9, json!({"CleanupDeadServers": false}))),
        ("lock-orphaned", new().add(2, json!({"Key": "k", "Session": uuid(1)}))),
        ("session-orphaned", session(new(), 1, "gone")),
        ("node-failed", new().agent("a", "critical", 999)),
        ("sessions-unbounded", many(3, 100, |n| json!({"ID": uuid(n), "Node": "a"}))),
        ("dedup-orphaned", dedup(new(), "data", json!({"Flags": DEDUP_DATA}))),
        ("dedup-no-data", dedup(session(new().node("a"), 1, "a"), "data", held("__NO_DATA__"))),
        ("dedup-no-data", dedup(session(new().node("a"), 1, "a"), "lock", held(""))),
        ("dedup-large", dedup(session(new().node("a"), 1, "a"), "data", held(&"x".repeat(500_000)))),
        ("service-down", new().service("a", "web-1", json!({})).check("a", "c", "web-1", "critical", 999)),
        ("token-expired", new().token(1, 9, json!({"ExpirationTime": hours_ago(2)}))),
        ("login-token-orphaned", new().login("shop/gone", 1, 9).add(27, json!({"Name": "k8s"}))),
        ("vault-leases", many(2, 5000, lease)),
        ("tombstones", many(5, 5000, |n| json!({"Key": format!("k{n}")}))),
    ]
}

#[test]
fn each_ailment_has_its_code_and_no_other() {
    for (code, state) in ailing_states() {
        let report = diagnose(&state);
        assert_eq!(column(&report["findings"], "code"), [code]);
        assert_ne!(report["findings"][0]["severity"], "info", "{code}");
    }
    let on_failed_node = session(State::new().agent("a", "critical", 999), 1, "a");
    assert_eq!(column(&diagnose(&on_failed_node)["findings"], "code"), ["node-failed", "session-orphaned"]);
    let dead_lock = dedup(session(State::new(), 1, "gone"), "data", json!({"Session": uuid(1)}));
    assert_eq!(column(&diagnose(&dead_lock)["findings"], "code"), ["session-orphaned", "dedup-dead-lock"]);
}

#[test]
fn a_healthy_cluster_gives_no_warning() {
    let desk = Desk::new();
    desk.run("doctor @vault/vault-on-consul-1.10.12.snap --fail-on warning")
        .exits(0)
        .says("no errors and no warnings");
    let Some(server) = Consul::start_with(Desk::new(), json!({"connect": {"enabled": true}})) else { return };
    server.put("agent/service/register", json!({"Name": "web", "Check": {"TTL": "1h", "Status": "passing"}}));
    let session = server.put("session/create", json!({}));
    server.put(&format!("kv/lock?acquire={}", session["ID"].as_str().unwrap()), json!(1));
    assert_eq!(
        desk.put("a", server.save().archive()).json("doctor a --fail-on warning")["findings"],
        json!([])
    );
}

#[test]
fn dead_voters_are_held_against_the_quorum() {
    let mut state = State::new();
    for (n, status) in [(1, "passing"), (2, "passing"), (3, "critical")] {
        state = server(state, n, n, status);
    }
    state.meta["Configuration"] = voters(3);
    let report = diagnose(&state);
    assert_eq!(column(&report["findings"], "code"), ["voter-failed", "tolerance-reduced"]);
    assert_eq!(
        report["quorum"],
        json!({"voters": 3, "healthy": 2, "failure_tolerance": 0, "evidence": "stored"})
    );

    let mut state = server(state, 4, 44, "passing");
    state.meta["Configuration"] = voters(5);
    let report = diagnose(&state);
    assert_eq!(
        column(&report["findings"], "code"),
        ["quorum-lost", "voter-replaced", "voter-missing", "voter-failed"]
    );
    assert_eq!(
        report["findings"][1]["examples"][0]["advice"]["command"],
        "consul members -detailed | snaptool doctor a --live -"
    );
}

#[test]
fn findings_are_grouped_and_set_the_status() {
    let desk = Desk::new();
    let locks = many(2, 1500, |n| json!({"Key": format!("k{n}"), "Session": uuid(1)}));
    desk.put("a", locks.archive());
    assert_eq!(desk.json("doctor a")["findings"][0]["count"], 1500);
    desk.run("doctor a --fail-on warning").exits(1).says("snaptool repair a --fix lock-orphaned");
    desk.run("doctor @v1.7.3/unrestorable-node-case.snap").exits(1).says("check-node-mismatch");
    desk.run("doctor @churn.snap").exits(0).says("quadratic-restore").says("stale-registrations");
    desk.run("doctor @nomad/nomad-1.11.3.snap").exits(0).says("a restore on Nomad");
}

#[test]
fn marathon_s_apps_that_are_down_come_with_their_back_off() {
    let apps = json!({"apps": [
        {
            "id": "/down", "instances": 3, "tasks": [],
            "backoffSeconds": 1, "backoffFactor": 1.15, "maxLaunchDelaySeconds": 3600,
        },
        {"id": "/parked", "instances": 0, "tasks": []},
    ]});
    let report = Desk::new()
        .put("a", State::new().node("a").archive())
        .put("apps", apps.to_string())
        .json("doctor a --live apps");
    let expected = "app /down wants 3 instances and has none; \
                    its back-off: backoffSeconds 1, backoffFactor 1.15, maxLaunchDelaySeconds 3600";
    assert_eq!(column(&report["findings"][0]["examples"], "message"), [expected]);
}
