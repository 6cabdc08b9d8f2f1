//! What `undo` makes of two snapshots, and of bad input.

use serde_json::{Value as Json, json};
use std::collections::BTreeSet;

use crate::support::{
    Desk, column, sample,
    state::{State, body, hours_ago, uuid, with},
};

fn key(name: &str, value: &str, created: u64, modified: u64) -> Json {
    json!({"Key": name, "Value": value, "CreateIndex": created, "ModifyIndex": modified})
}

fn desk_with(good: State, now: State) -> Desk {
    let desk = Desk::new();
    desk.put("good", good.taken(100, 2).archive()).put("now", now.taken(200, 1).archive());
    desk
}

fn keys() -> Desk {
    let good = State::new()
        .add(2, key("app/deleted", "1", 5, 5))
        .add(2, key("app/hotfix", "1", 5, 5))
        .add(2, key("app/overwritten", "1", 5, 5))
        .add(2, key("other", "1", 5, 5));
    let now = State::new()
        .add(2, key("app/hotfix", "2", 150, 150))
        .add(2, key("app/new", "2", 150, 150))
        .add(2, key("app/overwritten", "2", 5, 150))
        .add(16, json!({"Key": "kvs", "Value": 150}));
    desk_with(good, now)
}

#[test]
fn a_key_that_was_created_again_stays_and_filters_narrow_the_rest() {
    let desk = keys();
    let report =
        desk.run("undo good now --with-overwritten --prefix app/ -o out --format json").exits(1).json();
    assert_eq!(column(&report["put_back"], "was"), ["deleted", "overwritten"]);
    assert_eq!(column(&report["conflicts"], "name"), ["app/hotfix"]);
    let out = State::read(desk.path("out"));
    let mut found = out.of_type(2);
    found.sort_by_key(|key| key["Key"].to_string());
    assert_eq!(column(&json!(found), "Key"), ["app/deleted", "app/hotfix", "app/new", "app/overwritten"]);
    assert_eq!(column(&json!(found), "Value"), ["1", "2", "2", "1"]);
    assert_eq!((&found[0]["ModifyIndex"], &out.of_type(16)[0]["Value"]), (&json!(200), &json!(200)));

    for flag in ["", "--only-deleted"] {
        let only_deleted = desk.json(&format!("undo good now {flag} --dry-run"));
        assert_eq!(column(&only_deleted["put_back"], "name"), ["app/deleted", "other"]);
    }
    let again = desk.run("undo good out --with-overwritten --prefix app/ --dry-run --format json");
    assert_eq!(again.json()["put_back"], json!([]));
    assert_eq!(desk.files(), ["good", "now", "out"]);
}

#[test]
fn what_is_not_revived_is_said() {
    let session = |n: u64, behavior: &str| json!({"ID": uuid(n), "Node": "a", "Behavior": behavior});
    let held = |name: &str, n: u64| with(key(name, "1", 5, 5), json!({"Session": uuid(n)}));
    let external = |status: &str| {
        State::new().node("ext").service("ext", "db-1", json!({})).check("ext", "up", "db-1", status, 5)
    };
    let good = external("passing")
        .agent("a", "passing", 5)
        .service("a", "web-1", json!({}))
        .add(3, session(1, "delete"))
        .add(3, session(2, "release"))
        .token(7, 9, json!({"ExpirationTime": hours_ago(100_000)}))
        .login("shop/web", 8, 9)
        .add(2, held("ephemeral", 1))
        .add(2, held("leader", 2))
        .add(9, json!({"MaxTrailingLogs": 250}));
    let desk = desk_with(good, external("critical").agent("a", "passing", 5));

    let ran = desk.run("undo good now --with-access --plan plan.json").exits(0).says("puts back 1 key.");
    let ran = ran.says("2 sessions").says("2 locks").says("bound to a session").says("1 expired token");
    ran.says("1 catalog entry on nodes that have an agent").says("type Autopilot").says("1 login token");
    let plan = String::from_utf8(desk.get("plan.json")).unwrap();
    assert!(!plan.contains(&uuid(2)), "{plan}");
    desk.run("undo good now --type kv -o out").exits(0);
    assert_eq!(column(&json!(State::read(desk.path("out")).of_type(2)), "Session"), [""]);
}

#[test]
fn a_check_does_not_come_back_without_its_instance() {
    let good =
        State::new().node("ext").service("ext", "db-1", json!({})).check("ext", "up", "db-1", "passing", 5);
    let desk = desk_with(good, State::new().node("ext"));
    let report = desk.run("undo good now --type check -o out --format json").exits(1).json();
    assert_eq!(column(&report["conflicts"], "conflict"), ["parent-gone"]);
}

#[test]
fn every_sample_comes_back_from_nothing_and_restores() {
    for version in ["v0.9.3", "v1.7.3", "v1.10.12", "v1.12.0", "v1.13.9", "v1.14.11"] {
        let desk = Desk::new();
        let good = State::read(sample(&format!("{version}/rich.snap")));
        let mut now = State::parse(&good.archive());
        now.records.retain(|record| ![2, 7, 12, 17, 19, 22, 23, 25, 27].contains(&record[0]));
        desk.put("good", good.archive()).put("now", now.archive());
        let report = desk.json("undo good now --with-access -o out");
        assert_eq!(report["conflicts"], json!([]), "{version}");
        let out = State::read(desk.path("out"));
        for type_byte in [12, 19, 22, 23, 25, 27] {
            assert_eq!(out.of_type(type_byte).len(), good.of_type(type_byte).len(), "{version}");
        }
        assert_eq!(desk.json("undo good out --with-access --dry-run")["put_back"], json!([]), "{version}");
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let desk = keys();
    desk.run("undo now good --dry-run").exits(2).says("Name the good snapshot first");
    desk.run("undo good --dry-run").exits(2).says("--index N");
    desk.run("undo good now").exits(2).says("--plan");
    desk.run("undo good now --index 9-3 --dry-run").exits(2).says("rising range");
    desk.run("undo good now --plan now --force").exits(2).says("never changes");
    desk.run("undo good @nomad/nomad-1.11.3.snap --dry-run").exits(2).says("Nomad");
    let now = desk.get("now");
    desk.put("cut", &now[..now.len() - 30]).run("undo good cut --plan plan.json").exits(1).says("cut");

    desk.run("undo good now --plan plan.json").exits(0);
    let plan = String::from_utf8(desk.get("plan.json")).unwrap();
    desk.put("edited", plan.replace("\"flags\":0", "\"flags\":\"hunter2\""));
    let ran = desk.run("apply edited --yes").exits(2).says("malformed restoration at line 3");
    assert!(!ran.err.contains("hunter2"));
    desk.put("short", &plan[..plan.len() - 10]).run("apply short --yes").exits(2).says("its JSON is broken");
}

/// A real 1.12.0 gives an address that no record assigns to the next new service.
#[test]
fn a_service_comes_back_with_its_virtual_ip() {
    let desk = Desk::new();
    desk.run("prune @v1.12.0/rich.snap --service search -o now").exits(0);
    let good = std::fs::read(sample("v1.12.0/rich.snap")).unwrap();
    // That node's agent would own the instance.
    let without_agents = |archive: &[u8]| {
        let mut state = State::parse(archive);
        state.records.retain(|record| record[0] != 0 || body(record)["Check"]["CheckID"] != "serfHealth");
        state.records.retain(|record| record[0] != 3);
        state
    };
    desk.put("good", without_agents(&good).archive()).put("now", without_agents(&desk.get("now")).archive());
    let addresses =
        |state: &State| [state.of_type(32), state.of_type(33)].map(|rows| column(&json!(rows), "IP"));
    let before = addresses(&State::parse(&good));
    assert_ne!(addresses(&State::read(desk.path("now")))[0], before[0]);

    desk.run("undo good now -o out").exits(0);
    let mut out = State::read(desk.path("out"));
    assert_eq!(BTreeSet::from_iter(&addresses(&out)[0]), BTreeSet::from_iter(&before[0]));
    assert!(!addresses(&out)[1].iter().any(|free| before[0].contains(free)));
    assert!(!desk.run("verify out").exits(0).out.contains("virtual-ip-unassigned"));

    out.records.retain(|record| record[0] != 32 || body(record)["Service"]["Name"] != "search");
    desk.put("lacking", out.archive()).run("verify lacking").says("virtual-ip-unassigned").says("240.0.0.5");
}
