//! `repair`: that each fault goes, that all else stays, and that a real server loads the result.

mod mesh;
mod versions;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value as Json, json};

use crate::{
    doctor::ailing_states,
    support::{
        Desk, column,
        consul::{self, Consul},
        length, outside_sample, sample,
        state::{State, uuid},
    },
    verify::fatal_states,
};

fn repaired(state: &State, flags: &str) -> (State, Json) {
    let desk = Desk::new();
    let report = desk.put("a", state.archive()).json(&format!("repair a -o b {flags}"));
    (State::read(desk.path("b")), report)
}

/// `verify::a_real_server_agrees` shows that the server dies on each of these as it stands.
#[test]
#[ignore = "slow, so left to CI"]
fn every_fatal_state_is_repaired_with_all_else_intact() {
    let server = Consul::start();
    for (case, (code, broken)) in fatal_states().into_iter().enumerate() {
        let mut state = State::new().node("kept").service("kept", "db-1", json!({}));
        state.records.extend(broken.records);
        let state = state.add(2, json!({"Key": "kept", "Value": "v"}));
        let (result, report) = repaired(&state, "--target 1.7.3 --allow-loss");
        // A check loses its service when its node's ID comes again under another name.
        let mended = report["changes"][0]["code"].as_str().unwrap();
        assert!([code, "node-id-shared"].contains(&mended), "case {case}: {mended}");
        assert!(result.records.starts_with(&state.records[..2]), "case {case}");
        assert_eq!(result.records.last(), state.records.last(), "case {case}");

        let loses = column(&report["changes"], "loses").contains(&"true".into());
        Desk::new().put("a", state.archive()).run("repair a --target 1.7.3 --dry-run").exits(loses.into());
        if let Some(server) = &server {
            server.restore(&result.archive());
            assert_eq!(server.get("kv/kept")[0]["Value"], "dg==", "case {case}");
            assert_eq!(length(&server.get("catalog/service/db")), 1, "case {case}");
        }
    }
}

#[test]
fn the_fixes_that_lose_nothing_keep_the_references() {
    let early_check = State::new().check("a", "c", "web-1", "passing", 1).service("a", "web-1", json!({}));
    let (result, _) = repaired(&early_check, "");
    assert_eq!(result.catalog(), ["a/web-1", "a#c"]);

    let bad_session_id =
        State::new().add(3, json!({"ID": "s", "Node": "a"})).add(2, json!({"Key": "k", "Session": "s"}));
    let (result, _) = repaired(&bad_session_id, "");
    let holder = &result.of_type(2)[0]["Session"];
    assert_eq!(holder.as_str().unwrap().len(), 36);
    assert_eq!(holder, &result.of_type(3)[0]["ID"]);

    let (result, _) = repaired(&State::new().token(1, 1, json!({"AccessorID": ""})), "--target 1.16.0");
    let token = &result.of_type(17)[0];
    assert_eq!(token["AccessorID"].as_str().unwrap().len(), 36);
    assert_eq!(token["SecretID"], uuid(1 + (1 << 20)));

    let (result, _) = repaired(&State::new().service("a", "web-1", json!({"Port": "80"})), "");
    assert_eq!(result.of_type(0)[0]["Service"]["Port"], 80);
}

/// The codes among the ailing states that `docs/findings.md` says `repair` fixes.
const CURABLE: [&str; 11] = [
    "node-id-shared",
    "duplicate",
    "index-behind",
    "policy-missing",
    "auth-method-missing",
    "ca-config-blank",
    "lock-orphaned",
    "session-orphaned",
    "dedup-orphaned",
    "dedup-no-data",
    "token-expired",
];

#[test]
fn each_ailment_that_a_file_can_be_cured_of_is() {
    let desk = Desk::new();
    let mut cured = Vec::new();
    for (code, state) in ailing_states() {
        let report = desk.put("a", state.archive()).run("doctor a --format json").json();
        let fix = report["findings"][0]["examples"][0]["advice"]["command"].as_str().unwrap_or_default();
        let Some(arguments) = fix.strip_prefix("snaptool repair ") else {
            assert!(!CURABLE.contains(&code), "the fix for {code} is no repair: {fix:?}");
            continue;
        };
        // Advice may show its dry run first.
        let arguments = arguments.replace(" --dry-run", "");
        desk.run(&format!("repair {arguments} -o b --force")).exits(0);
        assert_eq!(desk.json("doctor b")["findings"], json!([]), "{code}");
        cured.push(code);
    }
    cured.dedup();
    assert_eq!(cured, CURABLE);
}

#[test]
fn clean_ups_run_only_when_chosen_and_losses_go_to_a_side_file() {
    let state = State::new()
        .add(32, json!({"Service": {"ServiceName": {"Name": ""}}, "IP": "hex:00000001"}))
        .add(2, json!({"Key": "k", "Session": uuid(1)}));
    let desk = Desk::new();
    desk.put("a", state.archive()).run("repair a").exits(1).says("--allow-loss");
    desk.run("repair a --allow-loss --dry-run").exits(0);
    desk.run("repair a --allow-loss --skip identity-empty").exits(1).says("would not restore");
    assert_eq!(desk.files(), ["a"]);

    desk.run("repair a --allow-loss").exits(0).says("--fix lock-orphaned chooses it");
    assert_eq!(State::read(desk.path("a.repaired.snap")).records, state.records[1..]);
    let lost: Json = serde_json::from_slice(&desk.get("a.repaired.snap.dropped.jsonl")).unwrap();
    assert_eq!(BASE64_STANDARD.decode(lost["raw"]["base64"].as_str().unwrap()).unwrap(), state.records[0]);
}

fn assert_1_7_3_loads_it_only_once_repaired(file: &str, flags: &str) {
    let desk = Desk::new();
    desk.run(&format!("repair '{file}' --target 1.7.3 {flags} -o out")).exits(0);
    let (Some(victim), Some(server)) = (Consul::start(), Consul::start()) else { return };
    if consul::is_1_7() {
        assert!(victim.call("PUT", "snapshot", &std::fs::read(file).unwrap()).is_err());
    }

    server.restore(&desk.get("out"));
    let before = State::read(file);
    let after = server.save();
    let restored = after.catalog();
    assert!(before.catalog().iter().all(|name| restored.contains(name)), "{file}");
    for (type_byte, field) in [(2, "Value"), (3, "ID"), (17, "SecretID")] {
        let values = |state: &State| -> Vec<Json> {
            state.of_type(type_byte).iter().map(|row| row[field].clone()).collect()
        };
        assert_eq!(values(&before), values(&after), "{file}");
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_samples_that_1_7_3_dies_on_load_once_repaired() {
    assert_1_7_3_loads_it_only_once_repaired(&sample("v1.7.3/unrestorable-node-case.snap"), "");
    assert_1_7_3_loads_it_only_once_repaired(&sample("v1.10.12/rich.snap"), "--allow-loss");
}

#[test]
fn an_enterprise_sample_loads_on_1_7_3_once_repaired() {
    let Some(file) = outside_sample("consul/upstream/decode/all.snap") else { return };
    assert_1_7_3_loads_it_only_once_repaired(&file, "--allow-loss");
}

#[test]
fn a_downgrade_is_refused_where_scopes_would_collide() {
    let key = |name: &str, namespace: &str| json!({"Key": name, "Namespace": namespace});
    let desk = Desk::new();
    let apart = State::new()
        .register("theirs", json!({"PeerName": "east"}))
        .node("ours")
        .add(2, key("a", "default"))
        .add(2, key("b", "team"));
    desk.put("a", apart.archive())
        .run("repair a --target 1.12.0 --allow-loss -o b")
        .exits(0)
        .says("default namespace");
    assert_eq!(State::read(desk.path("b")).records, apart.records[1..]);

    // A peer's row is dropped, so it collides with nothing.
    let (result, _) = repaired(&apart.clone().node("theirs"), "--target 1.12.0 --allow-loss");
    assert_eq!(result.catalog(), ["ours", "theirs"]);

    desk.put("a", apart.add(2, key("a", "team")).archive());
    desk.run("repair a --target 1.12.0 --allow-loss").exits(2).says("would collide");
    desk.run("doctor a --target 1.19.0+ent").exits(0);
}

#[test]
fn a_new_cluster_s_server_can_take_an_old_one_s_name() {
    let desk = Desk::new();
    desk.run("repair @v1.7.3/rich.snap --for-new-cluster -o out").exits(0);
    let result = State::read(desk.path("out"));
    let input = State::read(sample("v1.7.3/rich.snap"));
    let has_lock = |state: &State| state.of_type(2).iter().any(|kv| kv["Session"] != "");
    assert!(has_lock(&input) && !has_lock(&result));
    assert!(!input.of_type(3).is_empty() && result.of_type(3).is_empty());
    assert!(input.catalog().contains(&"server-1".into()));
    assert!(!result.catalog().contains(&"server-1".into()));
    assert!(result.catalog().contains(&"node-01".into()));
    // The servers' nodes told of the version, and the old membership would be taken for the new one's.
    let diagnosis = desk.json("doctor out");
    assert_eq!(diagnosis["target"], "1.7.3");
    assert!(!column(&diagnosis["findings"], "code").iter().any(|code| code.starts_with("voter-")));

    let Some(server) = Consul::start_with(Desk::new(), json!({"node_name": "server-1"})) else { return };
    server.restore(&desk.get("out"));
    let own = &server.get("agent/self")["Config"]["NodeID"];
    server.put("catalog/register", json!({"Node": "server-1", "ID": own, "Address": "127.0.0.1"}));
    assert_eq!(&server.get("catalog/node/server-1")["Node"]["ID"], own);
}
