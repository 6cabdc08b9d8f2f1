//! `prune` by name.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column, outside_sample, sample,
    state::{State, body, uuid},
};

/// The requests between each cascade pair, without the one for a node that doesn't exist.
pub const CASCADE: &str = "--node node-02 --instance node-03/cache-1 --check node-04/node-alive \
                           --instance node-01/web-1 --check node-05/service:web-5 --node external-db \
                           --instance NODE-06/batch-a";

/// The same for the pairs from 1.12 on, which have gateways and virtual IPs.
const MESH_CASCADE: &str = "--node node-02 --instance node-03/cache-1 \
                            --instance node-04/search-1-sidecar-proxy --instance node-05/ledger-1 \
                            --instance node-04/mail-1 --instance node-05/reports-1 \
                            --instance external-db/legacy-db --instance node-06/ingress \
                            --instance node-06/terminating --check node-04/node-alive \
                            --instance NODE-06/batch-a";

/// The same for the pair from 1.22, which has an API gateway too.
const LATEST_CASCADE: &str = "--node node-02 --instance node-03/cache-1 --instance \
                              node-03/search-1-sidecar-proxy --instance node-04/ledger-1 --instance \
                              node-04/mail-1 --instance node-04/reports-1 --instance external-db/legacy-db \
                              --instance node-01/edge --instance node-01/ingress --check \
                              node-04/node-alive";

/// Each record in order, with the indexes from `last` on made alike.
pub fn but_for_new_indexes(state: &State, last: u64) -> Vec<(u8, Json)> {
    let level = |record: &Vec<u8>| {
        // A server writes the maps inside these in any order.
        let mut body = if [22, 42].contains(&record[0]) { json!(record.len()) } else { body(record) };
        let field = if record[0] == 16 { "Value" } else { "ModifyIndex" };
        if body.get(field).and_then(Json::as_u64).is_some_and(|index| index >= last) {
            body[field] = json!("new");
        }
        // A server spells this row as the request did, and finds it in any case.
        if let Some(key) = body["Key"].as_str().filter(|key| key.starts_with("peer.~:node.")) {
            body["Key"] = json!(key.to_lowercase());
        }
        (record[0], body)
    };
    state.records.iter().map(level).collect()
}

/// Compares record by record, so that a failure shows the first that differs.
#[track_caller]
pub fn assert_same_but_for_new_indexes(ours: &State, theirs: &State, last: u64) {
    let ours = but_for_new_indexes(ours, last);
    let theirs = but_for_new_indexes(theirs, last);
    for (ours, theirs) in ours.iter().zip(&theirs) {
        assert_eq!(ours, theirs);
    }
    assert_eq!(ours.len(), theirs.len());
}

fn pruned(state: &State, flags: &str) -> State {
    let desk = Desk::new();
    desk.put("a", state.archive()).run(&format!("prune a -o b {flags}")).exits(0);
    State::read(desk.path("b"))
}

/// A server's catalog keeps the sidecar of an instance that is deregistered, and a prune does not.
fn without_lone_sidecars(after: State, before: &State) -> State {
    let mut flags = String::new();
    for record in after.of_type(0).iter().filter(|record| record["Service"]["Kind"] == "connect-proxy") {
        let path = |id: &Json| format!("{}/{}", record["Node"].as_str().unwrap(), id.as_str().unwrap());
        let served = path(&record["Service"]["Proxy"]["DestinationServiceID"]);
        if before.catalog().contains(&served) && !after.catalog().contains(&served) {
            flags += &format!(" --instance {}", path(&record["Service"]["ID"]));
        }
    }
    if flags.is_empty() { after } else { pruned(&after, &flags) }
}

fn index_rows(state: &State) -> Vec<String> {
    state.of_type(16).iter().map(|row| format!("{}={}", row["Key"].as_str().unwrap(), row["Value"])).collect()
}

fn with_index_rows(state: State, keys: &[&str]) -> State {
    keys.iter().fold(state, |state, key| state.add(16, json!({"Key": key, "Value": 7})))
}

#[test]
fn every_cascade_pair_comes_out_as_the_live_server_left_it() {
    let pairs = [
        ("v1.7.3", CASCADE),
        ("v1.10.12", CASCADE),
        ("v1.12.0", MESH_CASCADE),
        ("v1.13.9", MESH_CASCADE),
        ("v1.14.11", MESH_CASCADE),
        ("v1.22.0", LATEST_CASCADE),
    ];
    for (version, requests) in pairs {
        let before = State::read(sample(&format!("{version}/cascade/before.snap")));
        let after =
            without_lone_sidecars(State::read(sample(&format!("{version}/cascade/after.snap"))), &before);
        let last = before.meta["Index"].as_u64().unwrap();
        let ours = pruned(&before, requests);
        assert_eq!((ours.last_index, &ours.meta["Index"]), (last, &json!(last)));
        assert_same_but_for_new_indexes(&ours, &after, last);
    }
}

#[test]
fn kept_records_keep_their_bytes() {
    // Forms that we would never write ourselves: str8, a wide integer, unsorted keys and an unknown field.
    let odd =
        [&[2][..], b"\x83\xa1Z\xcd\x00\x01\xa3Key\xd9\x01k\xa7Session\xd9\x24", uuid(1).as_bytes()].concat();
    let mut state = State::new()
        .add(70, json!("hex:ff00"))
        .node("a")
        .node("b")
        .add(3, json!({"ID": uuid(1), "Node": "b"}));
    state.records.push(odd.clone());
    assert_eq!(pruned(&state, "--node a").records, [&state.records[..1], &state.records[2..]].concat());
    let released = pruned(&state, "--node b").records.pop().unwrap();
    assert!(released[2..].starts_with(&odd[2..22]));
    assert_eq!(body(&released)["Session"], "");
}

#[test]
fn a_service_and_an_instance_take_their_sidecars() {
    let state = State::new()
        .node("a")
        .service("a", "web-1", json!({}))
        .sidecar("a", "web-1")
        .service("a", "db/x-1", json!({}))
        .check("a", "ns/c", "web-1-proxy", "passing", 1);
    assert_eq!(pruned(&state, "--service 'W?b'").catalog(), ["a", "a/db/x-1"]);
    assert_eq!(
        pruned(&state, "--instance A/db/x-1 --check a/ns/c").catalog(),
        ["a", "a/web-1", "a/web-1-proxy"]
    );
    let desk = Desk::new();
    let ran = desk.put("a", state.archive()).run("prune a --instance a/web-1 --dry-run").exits(0);
    ran.says("1 instance, 1 sidecar and 1 check")
        .says("last instance: web")
        .says("rolls the whole cluster back")
        .says("re-register");
    assert_eq!(desk.files(), ["a"]);
}

#[test]
fn a_name_that_matches_nothing_is_an_error() {
    let desk = Desk::new();
    for flags in [
        "--node nope",
        "--instance node-01/nope",
        "--instance web-1",
        "--check node-01/nope",
        "--service 'nope*'",
        "--session-name nope",
        "--kv-prefix APP/",
    ] {
        desk.run(&format!("prune @v1.7.3/rich.snap --node node-02 {flags}")).exits(2).says("matches nothing");
    }
    desk.run("prune @v1.7.3/rich.snap --kv-prefix ''").exits(2).says("every key");
    desk.run("prune @v1.7.3/rich.snap").exits(2).says("nothing says what to remove");
    assert_eq!(desk.files(), [""; 0]);
}

#[test]
fn records_takes_lines_from_decode_as_jq_leaves_them() {
    let desk = Desk::new();
    let lines = desk.run("decode @v1.7.3/rich.snap --node node-02 --type node").exits(0);
    desk.run("prune @v1.7.3/rich.snap --node node-02 -o by-name").exits(0);
    let pretty = serde_json::to_string_pretty(&lines.lines()).unwrap().replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{}", lines.out).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [lines.bytes.clone(), format!("\u{feff}\n\n{pretty}").into(), utf16] {
        desk.pipe(text, "prune @v1.7.3/rich.snap --records - -o by-line --force").exits(0);
        assert!(desk.get("by-line") == desk.get("by-name"));
    }
    desk.pipe(&lines.bytes, "prune @v1.7.3/raft/snapshots --records - --dry-run").exits(0);
    for other in ["@v1.7.3/cascade/before.snap", "@v1.10.12/rich.snap", "by-name"] {
        desk.pipe(&lines.bytes, &format!("prune {other} --records -")).exits(2).says("from another snapshot");
    }
    let refusal = desk.pipe("{}\n\"hunter2\"", "prune @v1.7.3/rich.snap --records -").exits(2).says("line 1");
    assert!(!refusal.err.contains("hunter2"));
    // The refusal must also keep quiet about the line that it stops at.
    let refusal = desk.pipe("\"hunter2\"", "prune @v1.7.3/rich.snap --records -").exits(2).says("line 1");
    assert!(!refusal.err.contains("hunter2"), "{}", refusal.err);
    desk.pipe("", "prune @v1.7.3/rich.snap --records -").exits(2).says("names no new record");
}

#[test]
fn a_result_that_would_not_restore_is_not_written() {
    let desk = Desk::new();
    for flags in ["", "--dry-run"] {
        desk.run(&format!("prune @v1.7.3/unrestorable-node-case.snap --service consul {flags}"))
            .exits(1)
            .says("check-node-mismatch");
        desk.run(&format!("prune @v1.10.12/rich.snap --node node-02 --target 1.7.3 {flags}"))
            .exits(1)
            .says("type-unsupported");
    }
    assert_eq!(desk.files(), [""; 0]);
    desk.run("prune @v1.7.3/unrestorable-node-case.snap --check web-host/web-alive").exits(0);
}

#[test]
fn a_dry_run_foretells_the_real_one() {
    let desk = Desk::new();
    let [mut dry, mut real] = ["--dry-run", "-o out"]
        .map(|flags| desk.json(&format!("prune @v1.10.12/cascade/before.snap {CASCADE} {flags}")));
    assert_eq!(real["after"]["peak_rss_bytes"], desk.json("inspect out")["restore"]["peak_rss_bytes"]);
    let removed = json!({
        "node": 2, "instance": 7, "sidecar": 2, "check": 13,
        "session": 4, "key": 3, "query": 1, "coordinate": 1,
    });
    assert_eq!(real["removed"], removed);
    assert_eq!(real["emptied_services"], json!(["cache", "db", "legacy-db"]));
    for report in [&mut dry, &mut real] {
        report["dry_run"] = Json::Null;
        report["output"] = Json::Null;
        report["next_commands"] = Json::Null;
        report["after"]["file_bytes"] = Json::Null;
    }
    assert_eq!(dry, real);
}

#[test]
fn from_1_13_rows_are_per_peer_and_imported_rows_stay() {
    let imported =
        json!({"PeerName": "east", "Service": {"ID": "web-1", "Service": "web", "PeerName": "east"}});
    let state =
        State::new().written_by("1.14.0").node("a").service("a", "web-1", json!({})).register("a", imported);
    let keys = [
        "checks",
        "nodes",
        "peer.east:service.web",
        "peer.~:node.a",
        "peer.~:nodes",
        "peer.~:service.web",
        "service.web",
        "services",
    ];
    let after = pruned(&with_index_rows(state, &keys), "--node a");
    assert_eq!(column(&json!(after.of_type(0)[2..]), "PeerName"), ["east"]);
    let expected = [
        "checks=1000",
        "nodes=1000",
        "peer.east:service.web=7",
        "peer.~:node_last_extinction=1000",
        "peer.~:nodes=1000",
        "peer.~:service_last_extinction=1000",
        "service.web=7",
        "services=1000",
    ];
    assert_eq!(index_rows(&after), expected);
}

#[test]
fn a_name_in_two_namespaces_is_ambiguous() {
    let desk = Desk::new();
    let state = State::new()
        .service("a", "web-1", json!({"Namespace": "default"}))
        .service("a", "web-1", json!({"Namespace": "team"}))
        .add(2, json!({"Key": "k", "Namespace": "team"}))
        .add(2, json!({"Key": "k"}));
    desk.put("a", state.archive());
    for flags in ["--service web", "--instance a/web-1", "--kv-prefix k"] {
        desk.run(&format!("prune a {flags}")).exits(2).says("ambiguous");
    }
}

#[test]
fn a_key_s_tombstone_stays_in_its_namespace() {
    let key = json!({"Key": "app/k", "Namespace": "team", "Partition": "shop"});
    let tombstone = &pruned(&State::new().add(2, key), "--kv-prefix app/").of_type(5)[0];
    assert_eq!([&tombstone["Namespace"], &tombstone["Partition"]], ["team", "shop"]);
}

#[test]
fn an_enterprise_file_has_its_scoped_rows_moved() {
    let Some(file) = outside_sample("consul/upstream/decode/all.snap") else { return };
    let rows = index_rows(&pruned(&State::read(file), "--kv-prefix foo/"));
    let moved: Vec<&str> =
        rows.iter().filter_map(|row| row.strip_suffix("=62")).filter(|key| key.ends_with("kvs")).collect();
    assert_eq!(moved, ["partition.default:kvs", "partition.default:namespace.default:kvs"]);
}

#[test]
fn a_virtual_ip_goes_with_the_last_instance_unless_something_holds_it() {
    let state = State::new()
        .add(32, json!({"IP": "hex:00000001", "Service": {"ServiceName": {"Name": "db"}}}))
        .add(32, json!({"IP": "hex:00000002", "Service": {"ServiceName": {"Name": "web"}}}))
        .add(33, json!({"IP": "hex:00000002", "IsCounter": true}))
        .written_by("1.16.0")
        .service("a", "db-1", json!({}))
        .service("a", "web-1", json!({}))
        .config_entry("service-defaults", json!({"Name": "db"}))
        .add(31, json!({"Key": "virtual-ips", "Value": "true"}));
    let after = pruned(&state, "--node a");
    let assigned = after.of_type(32);
    assert_eq!(assigned.len(), 1);
    assert_eq!(assigned[0]["Service"]["ServiceName"]["Name"], "db");
    assert_eq!(after.of_type(33)[0], json!({"IP": "\0\0\0\u{2}", "IsCounter": false}));
}

#[test]
fn a_check_that_follows_a_session_fails_with_it() {
    let check = json!({
        "Node": "a", "CheckID": "c", "Status": "passing",
        "Type": "session", "Definition": {"SessionName": "first"},
    });
    let state = State::new()
        .register("a", json!({"Check": check}))
        .add(3, json!({"ID": uuid(1), "Name": "first", "Node": "a"}))
        .add(3, json!({"ID": uuid(2), "Name": "second", "Node": "a", "NodeChecks": ["c"]}));
    let after = pruned(&state, "--session-name first");
    assert_eq!(after.of_type(3).len(), 0);
    assert_eq!(after.of_type(0)[0]["Check"]["Status"], "critical");
}

#[test]
fn the_dry_run_of_a_plan_refuses_what_the_real_run_refuses() {
    let desk = Desk::new();
    // A server tidies this name in a URL, so no call can remove the node.
    desk.put("a", State::new().node("a//b").node("c").archive());
    let [real, dry] = ["", "--dry-run"].map(|flag| desk.run(&format!("prune a --node a//b --plan p {flag}")));
    assert_eq!((dry.code, &dry.err), (real.code, &real.err));
    dry.exits(2).says("tidies");
}

#[test]
fn a_target_is_one_version() {
    for target in ["1.14.7,1.22", "'1.14.7 1.22'", "1.14.7/1.22", "1.14x"] {
        Desk::new().run(&format!("verify @v1.7.3/rich.snap --target {target}")).exits(2).says("--target");
    }
}

#[test]
fn a_prune_ends_with_the_step_that_tells_live_agents() {
    let desk = Desk::new();
    let on_both =
        |state: State| state.service("alive", "web-1", json!({})).service("failed", "web-2", json!({}));
    desk.put(
        "a",
        on_both(State::new().agent("alive", "passing", 5).agent("failed", "critical", 5)).archive(),
    );
    let pruned = desk
        .run("prune a --service web -o b")
        .exits(0)
        .says("1 live agent may still hold 1 removed instance");
    assert!(desk.run(&pruned.offered()).exits(0).out.ends_with("  sh agents.sh\n"));
    let script = String::from_utf8(desk.get("agents.sh")).unwrap();
    assert!(script.contains("consul services deregister -id web-1") && !script.contains("web-2"), "{script}");
}
