//! Someone deletes a prefix, a policy and a config entry, and others go on writing.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value as Json, json};

use super::cluster::{self, APP_ACCESSOR, APP_SECRET, apply, delete, entries_of, id_of, run, save};
use crate::support::{
    Ran, column,
    consul::{Consul, MASTER_TOKEN},
    length,
    state::{State, uuid, with},
};

const INTERN_SECRET: &str = "00000000-0000-4000-8000-00000000b0b0";

fn set(server: &Consul, keys: std::ops::Range<u64>, value: &str) {
    let write = |n: u64| {
        let key = format!("app/prod/{n:02}");
        json!({"KV": {"Verb": "set", "Key": key, "Value": value, "Flags": n}})
    };
    server.put("txn", keys.map(write).collect());
}

fn read_as_application(server: &Consul) -> Ran {
    server.shell(&format!("consul kv get -token {APP_SECRET} app/prod/00"))
}

/// Returns the keys as they were just before the accident, and the flags that name its entries.
fn accident(server: &Consul) -> (Json, String) {
    cluster::fill_acls(server);
    let intern = json!({"AccessorID": uuid(9), "SecretID": INTERN_SECRET, "Description": "the intern"});
    let management = json!({"Policies": [{"Name": "global-management"}]});
    server.put("acl/token", with(intern, management));
    server.put("config", json!({"Kind": "service-defaults", "Name": "web", "Protocol": "http"}));
    set(server, 0..62, "b2xk");
    server.put("kv/app/prod/retired", json!(1));
    save(server, "nightly.snap");
    set(server, 62..70, "YWRkZWQ=");
    set(server, 0..11, "bmV3LXZhbHVl");
    delete(server, "kv/app/prod/retired");
    let keys = server.get("kv/app/prod/?recurse");

    let mut entries = Vec::new();
    for command in [
        "kv delete -recurse app/prod/",
        "acl policy delete -name app",
        "config delete -kind service-defaults -name web",
    ] {
        let line = format!("CONSUL_HTTP_TOKEN={INTERN_SECRET} consul {command}");
        entries.push(entries_of(server, || _ = server.shell(&line).exits(0)));
        server.put("kv/other-team/counter", json!(entries.len()));
    }
    server.put("kv/app/prod/05", json!("hotfix"));
    // This write drops the token's link to the deleted policy.
    server.put(&format!("acl/token/{APP_ACCESSOR}"), json!({"Description": "the shop"}));
    (keys, entries.join(" "))
}

#[track_caller]
fn assert_is_undone(server: &Consul, keys_before: &Json) {
    let keys = server.get("kv/app/prod/?recurse");
    assert_eq!((length(&keys), column(&keys, "Key")), (70, column(keys_before, "Key")));
    for (key, before) in keys.as_array().unwrap().iter().zip(keys_before.as_array().unwrap()) {
        if key["Key"] != "app/prod/05" {
            assert_eq!((&key["Value"], &key["Flags"]), (&before["Value"], &before["Flags"]), "{key}");
        }
    }
    assert_eq!(server.get("kv/app/prod/05?raw"), "hotfix");
    assert_eq!(server.get("kv/other-team/counter?raw"), 3);
    assert_eq!(server.get("config/service-defaults/web")["Protocol"], "http");
    read_as_application(server).exits(0).says("new-value");
    assert_eq!(server.get(&format!("acl/token/{APP_ACCESSOR}"))["Description"], "the shop");
    let role = server.get(&format!("acl/role/{}", id_of(server, "acl/roles", "team")));
    assert_eq!(length(&role["Policies"]), 2);
}

#[test]
#[ignore = "slow, so left to CI"]
fn after_undo_and_apply_only_what_was_lost_is_back() {
    let Some(server) = cluster::start() else { return };
    let (keys_before, entries) = accident(&server);
    read_as_application(&server).exits(1).says("403");

    let logged = run(&server, "log data --entries --op delete-tree --format json").exits(0).lines();
    assert_eq!(logged.len(), 1);
    let caller = &logged[0]["caller"];
    assert_eq!((&caller["accessor"], &caller["description"]), (&json!(uuid(9)), &json!("the intern")));
    // The agent's own writes may fall into the range too.
    let range: Vec<u64> = entries.split([' ', '-']).filter_map(|word| word.parse().ok()).collect();
    assert!((range[0]..=range[1]).contains(&logged[0]["index"].as_u64().unwrap()), "{entries}");

    let undo = run(&server, &format!("undo data {entries} --plan plan.json")).exits(1);
    let undo = undo.says("69 keys, 1 policy and 1 config entry").says("holds values and secrets");
    let undo = undo.says("key app/prod/05: it has been created again");
    let mode = server.desk.path("plan.json").metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
    let plan: Json = serde_json::from_slice(&server.desk.get("plan.json")).unwrap();
    assert_eq!((&plan["format"], &plan["format_version"]), (&json!("snaptool-plan"), &json!(2)));

    let commands: Vec<&str> =
        undo.out.lines().filter_map(|line| line.trim().strip_prefix("snaptool ")).collect();
    let untouched = cluster::last_index(&server);
    let dry = run(&server, commands[0]).exits(0).says("Nothing was changed").says("key app/prod/00");
    assert_eq!(cluster::last_index(&server), untouched);
    let done = run(&server, commands[1]).exits(0).says("Put back 69 keys, 1 policy and 1 config entry");
    for hidden in ["new-value", "bmV3LXZhbHVl", APP_SECRET, MASTER_TOKEN] {
        assert!(
            [&undo, &dry, &done].iter().all(|ran| !ran.out.contains(hidden) && !ran.err.contains(hidden))
        );
    }
    assert_is_undone(&server, &keys_before);

    let settled = cluster::last_index(&server);
    assert_eq!(apply(&server)["already_back"], 71);
    run(&server, &format!("undo data {entries} --plan plan.json --force")).exits(1).says("puts back nothing");
    assert_eq!(apply(&server)["conflicts"], json!([]));
    assert_eq!(cluster::last_index(&server), settled);
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_cluster_that_is_down_gets_the_same_as_a_snapshot() {
    let (Some(mut server), Some(fresh)) = (cluster::start(), cluster::start()) else { return };
    let (keys_before, entries) = accident(&server);
    let policy = State::read(server.desk.path("nightly.snap")).of_type(19);
    server.kill();

    let ran = run(&server, &format!("undo data {entries} -o undone.snap")).exits(1);
    let restore = ran.out.lines().find(|line| line.contains("consul snapshot restore")).unwrap();
    fresh.desk.put("undone.snap", server.desk.get("undone.snap"));
    fresh.shell(&format!("CONSUL_HTTP_TOKEN={MASTER_TOKEN} {restore}")).exits(0);
    assert_is_undone(&fresh, &keys_before);
    assert!(column(&json!(policy), "ID").contains(&id_of(&fresh, "acl/policies", "app")));
}
