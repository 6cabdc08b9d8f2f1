//! `stale`, the clock's outside points, and observations.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column, outside_sample,
    state::{State, uuid, with},
};

fn cluster(state: State) -> State {
    let mut state = state.agent("up-1", "passing", 1).agent("up-2", "passing", 1);
    state.meta["Configuration"] = json!({"Servers": [{"ID": uuid(1), "Address": "127.0.0.1:8300"}]});
    state
}

fn failing(since: u64) -> State {
    cluster(State::new().pod("a", "shop", "p", "critical", since))
}

/// The evidence on the first instance, and the whole report.
fn verdict(desk: &Desk, flags: &str) -> (Json, Json) {
    let report = desk.json(&format!("stale {flags}"));
    (report["instances"][0]["evidence"].clone(), report)
}

/// Stores the state as a server does, in the data directory `data`.
fn put_in_data_directory(desk: &Desk, state: State) {
    let folder = format!("data/raft/snapshots/{}", state.meta["ID"].as_str().unwrap());
    let mut digest = crc64fast::Digest::new();
    digest.write(&state.bare());
    let crc = BASE64_STANDARD.encode(digest.sum64().to_be_bytes());
    desk.put(&format!("{folder}/state.bin"), state.bare());
    desk.put(&format!("{folder}/meta.json"), with(state.meta, json!({"CRC": crc})).to_string());
}

#[test]
fn it_reports_what_prune_removes_and_what_that_frees() {
    let desk = Desk::new();
    let report = desk.json("stale @churn.snap");
    let pruned = desk.json("prune @churn.snap --deregistered-before 24h --dry-run");
    let instances = report["instances"].as_array().unwrap();
    let dead: Json = instances.iter().filter(|instance| instance["verdict"] == "dead").cloned().collect();
    assert_eq!(column(&dead, "id"), column(&pruned["instances"], "id"));
    assert_eq!(report["dead"], 1500);
    let freed =
        |field: &str| pruned["before"][field].as_f64().unwrap() - pruned["after"][field].as_f64().unwrap();
    assert!((report["frees"]["bytes"].as_f64().unwrap() - freed("state_bytes")).abs() < 100.0);
    assert!((report["frees"]["memory_bytes"].as_f64().unwrap() / freed("peak_rss_bytes") - 1.0).abs() < 0.01);
    assert_eq!(dead[0]["registrar"], "consul-k8s");
    assert_eq!(dead[0]["agent_owned"], true);
    assert_eq!(dead[0]["evidence"], "critical-check");

    desk.run("stale @churn.snap --fail-above 1500").exits(0);
    desk.run("stale @churn.snap --fail-above 1499").exits(1);
    assert_eq!(desk.files(), [""; 0]);
}

#[test]
fn orphaned_sidecars_and_emptied_nodes_are_found() {
    let state = State::new()
        .register("k-virtual", json!({"NodeMeta": {"synthetic-node": "true"}}))
        .pod("k-virtual", "shop", "p", "critical", 5)
        .node("external")
        .pod("external", "shop", "q", "critical", 5)
        .node("a")
        .sidecar("a", "web-1");
    let desk = Desk::new();
    let report = desk.put("a", state.archive()).json("stale a --before-index 10");
    assert_eq!(report["orphaned_sidecars"], json!(["a/web-1-proxy"]));
    assert_eq!(report["emptied_nodes"], json!(["k-virtual", "external", "a"]));
    desk.run("prune a --before-index 10 -o b").exits(0).says("left empty: external");
    assert_eq!(State::read(desk.path("b")).members_of_catalog(), "external a");
}

#[test]
fn older_snapshots_and_known_points_date_indexes() {
    let desk = Desk::new();
    desk.put("now", failing(300).archive())
        .put("backups/2026/old.snap", failing(300).taken(400, 48).archive())
        .put("backups/notes.txt", "x");
    assert_eq!(verdict(&desk, "now").0, "undated");
    let (evidence, report) = verdict(&desk, "now --history backups");
    assert_eq!(evidence, "critical-check");
    assert_eq!(report["instances"][0]["since"], "2026-12-23T00:00:00Z");
    assert_eq!(verdict(&desk, "now --clock 400=2026-12-23T00:00:00Z").0, "critical-check");

    let (evidence, report) = verdict(&desk, "now --clock 4000=2026-12-01T00:00:00Z");
    assert_eq!(evidence, "undated");
    assert_eq!(report["clock"]["inconsistent"][0]["index"], 4000);
    desk.put("foreign", State::new().node("elsewhere").taken(400, 48).archive());
    desk.run("stale now --history foreign")
        .exits(0)
        .says("from another cluster")
        .says("Nothing is proved dead");

    put_in_data_directory(&desk, failing(300));
    put_in_data_directory(&desk, failing(300).taken(400, 48));
    assert_eq!(verdict(&desk, "data").0, "critical-check");
}

#[test]
fn an_interpolated_age_needs_the_flag_and_is_labelled() {
    // Index 100 was reached ten days ago and 1000 now, so 300 was reached some 7.8 days ago.
    let desk = Desk::new();
    desk.put("now", failing(300).token(100, 240, json!({})).archive());
    assert_eq!(verdict(&desk, "now").0, "undated");
    let instance = &verdict(&desk, "now --estimate-age").1["instances"][0];
    assert_eq!(instance["verdict"], "dead");
    assert_eq!(instance["estimate"], true);
    assert_eq!(instance["since"], "2026-12-17T05:20:00Z");
    assert_eq!(verdict(&desk, "now --estimate-age --deregistered-before 8d").0, "undated");
    desk.run("prune now --estimate-age --deregistered-before 24h --dry-run").exits(0).says("(an estimate)");
}

#[test]
fn an_observation_is_one_owner_in_one_snapshot() {
    let node = |status: &str| {
        let mut state = State::new().agent("down", status, 5);
        for n in 1..=4 {
            state = state.service("down", &format!("s{n}-1"), json!({}));
        }
        cluster(state)
    };
    let desk = Desk::new();
    desk.put("now", node("critical").archive());
    for (name, status, index, hours) in [
        ("dead-1", "critical", 900, 1),
        ("copy", "critical", 900, 1),
        ("alive", "passing", 800, 2),
        ("dead-2", "critical", 700, 3),
    ] {
        desk.put(name, node(status).taken(index, hours).archive());
    }
    let dead = |history: &str, times: u32| {
        desk.json(&format!("stale now --min-observations {times} --history now {history}"))["dead"].clone()
    };
    assert_eq!(dead("", 2), 0);
    assert_eq!(dead("dead-1", 2), 4);
    assert_eq!(dead("dead-1 dead-1 copy", 3), 0);
    assert_eq!(dead("dead-1 dead-2", 3), 4);
    assert_eq!(dead("dead-1 alive dead-2", 3), 0);
    assert_eq!(dead("dead-1 alive dead-2", 2), 4);
}

#[test]
fn instances_are_listed_as_a_table() {
    let case = "@cases/two-clusters.snap --live @cases/two-clusters.pods.json";
    let out = Desk::new().run(&format!("stale {case} --instances")).exits(0).out;
    let cells = |start: &str| {
        let line = out.lines().find(|line| line.starts_with(start)).unwrap();
        line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect::<Vec<_>>()
    };
    assert_eq!(cells("Node/instance"), ["Node/instance", "Verdict", "Why", "Age"]);
    assert_eq!(cells("west-0-virtual/cart-7-cart ")[1..], ["not covered", "perhaps another cluster's", "-"]);
    let first = out.lines().skip_while(|line| !line.starts_with("Node/instance")).nth(1).unwrap();
    assert!(first.starts_with("east-a-virtual/cart-0-cart "), "the dead come first: {first}");
    assert!(!out.contains("have been dead since"), "absence from a list has no date: {out}");

    let meta = json!({"pod-name": "cart-0", "k8s-namespace": "shop"});
    let state = State::new().service("a", "web-1", json!({"Meta": meta}));
    Desk::new().put("a", state.archive()).run("stale a --instances").exits(0).says("pod shop/cart-0");
}

#[test]
fn an_outage_is_not_churn() {
    let desk = Desk::new();
    let mut state = cluster(State::new());
    for node in ["a", "b", "c"] {
        state = state.agent(node, "critical", 5);
    }
    desk.put("a", state.archive());
    desk.run("prune a --before-index 10").exits(2).says("3 of 5 agent nodes failed").says("--allow-outage");
    desk.run("stale a --before-index 10").exits(0).says("prune would stop");
    desk.run("prune a --node a --dry-run").exits(0);
    assert_eq!(desk.json("prune a --before-index 10 --allow-outage")["removed"]["node"], 3);
}

#[test]
fn the_sidecar_that_an_import_makes_up_is_no_orphan_and_no_instance() {
    let imported = |extra: Json| with(json!({"PeerName": "east"}), extra);
    let proxy = json!({"DestinationServiceID": "api-instance-0", "DestinationServiceName": "api"});
    let sidecar = json!({
        "ID": "api-sidecar-proxy-instance-0", "Service": "api-sidecar-proxy", "Kind": "connect-proxy",
        "Proxy": proxy,
    });
    let desk = Desk::new();
    desk.put(
        "a",
        State::new().register("gateway", imported(json!({"Service": imported(sidecar)}))).archive(),
    );
    let report = desk.json("stale a --before-index 1000");
    assert_eq!((&report["orphaned_sidecars"], &report["not_covered"]), (&json!([]), &json!(0)));

    let Some(real) = outside_sample("consul/v1.14.11/rich.snap") else { return };
    let ran = desk.run(&format!("stale '{real}' --before-index 1000 --instances")).exits(0);
    assert!(!ran.out.contains("instance-0"), "{}", ran.out);
}

#[test]
fn one_filter_reads_the_json_of_stale_and_of_a_dry_run() {
    let flags = "@churn.snap --live pods=pods --live-covers cluster";
    let desk = Desk::new();
    desk.put("pods", std::fs::read(crate::support::sample("churn.live-pods.txt")).unwrap());
    let read = |command: &str| {
        let report = desk.json(&format!("{command} {flags}"));
        let dead = report["instances"].as_array().unwrap().iter().filter(|row| row["verdict"] == "dead");
        let rows: Vec<_> =
            dead.map(|row| ["node", "id", "service", "sidecar"].map(|key| row[key].clone())).collect();
        (rows, ["node", "instance", "sidecar", "token"].map(|kind| report["removed"][kind].clone()))
    };
    let (stale, prune) = (read("stale"), read("prune --dry-run"));
    assert!(stale.0.len() == 3000 && stale == prune);
}

#[test]
fn the_known_times_are_shown_only_if_something_is_held_against_a_time() {
    let desk = Desk::new();
    desk.run("stale @churn.snap").says("Known times from");
    assert!(!desk.run("stale @churn.snap --service frontend").exits(0).out.contains("Known times"));
}
