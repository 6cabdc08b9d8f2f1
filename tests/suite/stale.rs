//! `stale`, the clock's outside points, and observations.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column,
    state::{State, uuid},
};

fn cluster(state: State) -> State {
    let mut state = state.agent("up-1", "passing", 1).agent("up-2", "passing", 1);
    state.meta["Configuration"] = json!({"Servers": [{"ID": uuid(1), "Address": "127.0.0.1:8300"}]});
    state
}

fn failing(since: u64) -> State {
    cluster(State::new().pod("a", "shop", "p", "critical", since))
}

fn verdict(desk: &Desk, flags: &str) -> (Json, Json) {
    let report = desk.json(&format!("stale {flags}"));
    (report["instances"][0]["evidence"].clone(), report)
}

#[test]
fn it_reports_what_prune_removes_and_what_that_frees() {
    let desk = Desk::new();
    let (report, pruned) =
        (desk.json("stale @churn.snap"), desk.json("prune @churn.snap --deregistered-before 24h --dry-run"));
    let dead: Json = report["instances"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|instance| instance["verdict"] == "dead")
        .cloned()
        .collect();
    assert_eq!((column(&dead, "id"), &report["dead"]), (column(&pruned["instances"], "id"), &json!(1500)));
    let freed =
        |field: &str| pruned["before"][field].as_f64().unwrap() - pruned["after"][field].as_f64().unwrap();
    assert!((report["frees"]["bytes"].as_f64().unwrap() - freed("state_bytes")).abs() < 100.0);
    assert!((report["frees"]["memory_bytes"].as_f64().unwrap() / freed("peak_rss_bytes") - 1.0).abs() < 0.01);
    assert_eq!(
        [&dead[0]["registrar"], &dead[0]["agent_owned"], &dead[0]["evidence"]],
        [&json!("consul-k8s"), &json!(true), &json!("critical-check")]
    );

    desk.run("stale @churn.snap --fail-above 1500").exits(0);
    desk.run("stale @churn.snap --fail-above 1499").exits(1);
    assert_eq!(desk.files(), [""; 0]);
}

#[test]
fn orphaned_sidecars_and_emptied_nodes_are_found() {
    let state = State::new().register("k-virtual", json!({"NodeMeta": {"synthetic-node": "true"}})).pod(
        "k-virtual",
        "shop",
        "p",
        "critical",
        5,
    );
    let state =
        state.node("external").pod("external", "shop", "q", "critical", 5).node("a").sidecar("a", "web-1");
    let desk = Desk::new();
    let report = desk.put("a", state.archive()).json("stale a --before-index 10");
    assert_eq!(
        (&report["orphaned_sidecars"], &report["emptied_nodes"]),
        (&json!(["a/web-1-proxy"]), &json!(["k-virtual", "external", "a"]))
    );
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
    assert_eq!(
        (evidence, &report["instances"][0]["since"]),
        (json!("critical-check"), &json!("2026-12-23T00:00:00Z"))
    );
    assert_eq!(verdict(&desk, "now --clock 400=2026-12-23T00:00:00Z").0, "critical-check");

    let (evidence, report) = verdict(&desk, "now --clock 4000=2026-12-01T00:00:00Z");
    assert_eq!((evidence, &report["clock"]["inconsistent"][0]["index"]), (json!("undated"), &json!(4000)));
    desk.put("foreign", State::new().node("elsewhere").taken(400, 48).archive());
    desk.run("stale now --history foreign")
        .exits(0)
        .says("from another cluster")
        .says("Nothing is proved dead");

    for state in [failing(300), failing(300).taken(400, 48)] {
        let folder = format!("data/raft/snapshots/{}", state.meta["ID"].as_str().unwrap());
        let mut crc = crc64fast::Digest::new();
        crc.write(&state.bare());
        let crc = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, crc.sum64().to_be_bytes());
        desk.put(&format!("{folder}/state.bin"), state.bare()).put(
            &format!("{folder}/meta.json"),
            crate::support::state::with(state.meta, json!({"CRC": crc})).to_string(),
        );
    }
    assert_eq!(verdict(&desk, "data").0, "critical-check");
}

#[test]
fn an_interpolated_age_needs_the_flag_and_is_labelled() {
    // Index 100 was reached ten days ago and 1000 now, so 300 was reached some 7.8 days ago.
    let desk = Desk::new();
    desk.put("now", failing(300).token(100, 240, json!({})).archive());
    assert_eq!(verdict(&desk, "now").0, "undated");
    let instance = &verdict(&desk, "now --estimate-age").1["instances"][0];
    assert_eq!(
        [&instance["verdict"], &instance["estimate"], &instance["since"]],
        [&json!("dead"), &json!(true), &json!("2026-12-17T05:20:00Z")]
    );
    assert_eq!(verdict(&desk, "now --estimate-age --deregistered-before 8d").0, "undated");
    desk.run("prune now --estimate-age --deregistered-before 24h --dry-run").exits(0).says("(an estimate)");
}

#[test]
fn an_observation_is_one_owner_in_one_snapshot() {
    let node = |status: &str| {
        cluster((1..=4).fold(State::new().agent("down", status, 5), |state, n| {
            state.service("down", &format!("s{n}-1"), json!({}))
        }))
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
    assert_eq!([dead("", 2), dead("dead-1", 2), dead("dead-1 dead-1 copy", 3)], [0, 4, 0]);
    assert_eq!(
        [dead("dead-1 dead-2", 3), dead("dead-1 alive dead-2", 3), dead("dead-1 alive dead-2", 2)],
        [4, 0, 4]
    );
}

#[test]
fn an_outage_is_not_churn() {
    let desk = Desk::new();
    desk.put(
        "a",
        ["a", "b", "c"]
            .into_iter()
            .fold(cluster(State::new()), |state, node| state.agent(node, "critical", 5))
            .archive(),
    );
    desk.run("prune a --before-index 10").exits(2).says("3 of 5 agent nodes failed").says("--allow-outage");
    desk.run("stale a --before-index 10").exits(0).says("prune would stop");
    desk.run("prune a --node a --dry-run").exits(0);
    assert_eq!(desk.json("prune a --before-index 10 --allow-outage")["removed"]["node"], 3);
}
