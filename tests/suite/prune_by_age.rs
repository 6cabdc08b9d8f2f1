//! `prune --deregistered-before`: only what is proved old goes.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk,
    consul::Consul,
    length, outside_sample,
    state::{State, uuid},
};

/// Index 100 was reached 48 hours before the snapshot, and 500 one hour before.
fn dated(state: State) -> State {
    state.token(100, 48, json!({})).token(500, 1, json!({}))
}

fn failing(state: State, node: &str, id: &str, since: u64) -> State {
    state.service(node, id, json!({})).check(node, &format!("{id}:c"), id, "critical", since)
}

/// The nodes and instances that stay, and the report.
fn survivors(state: &State, flags: &str) -> (String, Json) {
    let desk = Desk::new();
    let report = desk.put("a", state.archive()).json(&format!("prune a -o b {flags}"));
    (State::read(desk.path("b")).members_of_catalog(), report)
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_large_sample_prunes_to_its_live_pods() {
    let Some(file) = outside_sample("churn/seed-scale.snap") else { return };
    let desk = Desk::new();
    desk.run(&format!("prune '{file}' --deregistered-before 24h")).exits(0);
    let after = State::read(desk.path("seed-scale.pruned.snap"));
    assert_eq!((after.of_type(0).len(), after.of_type(17).len()), (453, 30_231));
    let Some(server) = Consul::start() else { return };
    server.restore(&desk.get("seed-scale.pruned.snap"));
    assert_eq!(length(&server.get("health/service/workflow-worker?passing")), 20);
    assert_eq!(server.save().of_type(17).len(), 30_231);
}

#[test]
fn only_what_is_proved_old_goes() {
    let mut state = State::new();
    for (id, since) in [("old-1", 100), ("undated-1", 101), ("recent-1", 501)] {
        state = failing(state, "a", id, since);
    }
    state = state.sidecar("a", "old-1");
    state = state.service("a", "warning-1", json!({})).check("a", "w", "warning-1", "warning", 1);
    let state = dated(state);
    let (left, report) = survivors(&state, "--deregistered-before 24h");
    assert_eq!(left, "a/undated-1 a/recent-1 a/warning-1");
    assert_eq!(report["spared"], json!({"undated": 1, "recent": 1}));
    assert_eq!(report["cutoff"], json!({"time": "2026-12-24T00:00:00Z", "index": 100}));
    for same in [
        "--deregistered-before 2026-12-24",
        "--deregistered-before 2026-12-23T01:00:00+01:00",
        "--before-index 100",
    ] {
        assert_eq!(survivors(&state, same).0, left, "{same}");
    }
    assert_eq!(survivors(&state, "--deregistered-before 1h").0, "a/recent-1 a/warning-1");
}

#[test]
fn a_failed_node_goes_whole_and_other_node_checks_remove_nothing() {
    let mut state = State::new().agent("up", "passing", 1);
    for (node, check) in [("failed", "serfHealth"), ("full", "disk")] {
        state = state.node(node).service(node, "web-1", json!({})).check(node, check, "", "critical", 50);
    }
    state = state.add(3, json!({"ID": uuid(1), "Node": "failed"}));
    let (left, report) = survivors(&dated(state), "--deregistered-before 24h");
    assert_eq!(left, "up full full/web-1");
    assert_eq!(report["removed"], json!({"node": 1, "instance": 1, "check": 1, "session": 1}));
}

#[test]
fn maintenance_and_servers_are_spared() {
    // A service in maintenance, with its sidecar.
    let state = failing(State::new(), "a", "web-1", 9)
        .check("a", "_service_maintenance:web-1", "web-1", "critical", 900)
        .sidecar("a", "web-1")
        .check("a", "alias", "web-1-proxy", "critical", 9);
    // A node in maintenance.
    let state = failing(state, "b", "web-2", 9).check("b", "_node_maintenance", "", "critical", 9);
    let state = state.check("b", "serfHealth", "", "critical", 9);
    // A server that the catalog names as one.
    let state = state.written_by("1.10.12").service("server", "web-3", json!({}));
    let state = state.check("server", "serfHealth", "", "critical", 9);
    // A server that only the raft configuration names.
    let check = json!({"Node": "voter", "CheckID": "serfHealth", "Status": "critical", "ModifyIndex": 9});
    let mut state = state
        .register("voter", json!({"ID": uuid(7)}))
        .register("voter", json!({"ID": uuid(7), "Check": check}));
    state.meta["Configuration"] = json!({"Servers": [{"ID": uuid(7), "Address": "127.0.0.9:8300"}]});

    let (left, report) = survivors(&dated(state), "--deregistered-before 24h --allow-outage");
    assert_eq!(left, "a/web-1 a/web-1-proxy b/web-2 server server/consul server/web-3 voter");
    assert_eq!(report["removed"], json!({}));
    assert_eq!(report["spared"], json!({"maintenance": 3, "raft-server": 2}));
}

#[test]
fn with_nothing_to_date_by_nothing_is_written() {
    let desk = Desk::new();
    let state = failing(State::new(), "a", "web-1", 50);
    let replicated = json!({"Local": false});
    let secondary =
        state.clone().token(100, 90, replicated).add(14, json!({"ID": "x", "IntermediateCert": "pem"}));
    for state in [state.clone(), state.clone().token(10, 48, json!({})), secondary] {
        desk.put("a", state.archive())
            .run("prune a --deregistered-before 24h")
            .exits(2)
            .says("--before-index");
    }
    desk.put("a", state.bare()).run("prune a --deregistered-before 24h").exits(2).says("holds no time");
    assert_eq!(desk.files(), ["a"]);
}

#[test]
fn a_bare_state_counts_back_from_the_last_time_inside_it() {
    let desk = Desk::new();
    desk.put("state.bin", dated(failing(State::new(), "a", "web-1", 50)).bare());
    desk.run("prune --deregistered-before 24h")
        .exits(0)
        .says("Removed 1 instance")
        .says("The cutoff is 2026-12-23 23:00:00 UTC");
    assert_eq!(State::read(desk.path("state.pruned.snap")).meta["Index"], 1000);
}

#[test]
fn pruning_again_changes_nothing() {
    let desk = Desk::new();
    desk.run("prune @churn.snap --deregistered-before 24h -o once --threads 1").exits(0);
    desk.pipe(desk.get("once"), "prune - --deregistered-before 24h -o twice --threads 4")
        .exits(0)
        .says("nothing to remove");
    assert!(desk.get("once") == desk.get("twice"));
    assert_eq!(State::read(desk.path("once")).of_type(0).len(), 453);
}
