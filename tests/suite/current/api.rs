//! `export`, `undo` and `apply` on the kinds of thing that newer Consuls have.

use serde_json::{Value as Json, json};

use super::{LATEST, consul_is_from, found};
use crate::{
    log::stores::unpacked_case,
    support::{
        Desk, column,
        consul::{Consul, MASTER_TOKEN, own_sample, wait_for},
        sample,
        state::State,
    },
    undo::cluster::{self, EVERYTHING, apply, run, view_of},
};

fn example(desk: &Desk, command: &str) -> String {
    let help = desk.run(&format!("{command} --help")).exits(0).out;
    let example = help.split("Examples:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    format!("export CONSUL_HTTP_TOKEN={MASTER_TOKEN}\n{example}")
}

/// A sample whose config entries the program would all take through its API. Those of 1.15 and 1.17 hold
/// words of later releases, which these servers load from a snapshot and refuse in a write.
fn writable_sample() -> String {
    if consul_is_from(15) && !consul_is_from(19) { "v1.14.11/rich.snap".into() } else { own_sample() }
}

fn restored(snapshot: &[u8]) -> Option<Consul> {
    let server = cluster::start()?;
    server.restore(snapshot);
    wait_for("the management token", || server.call("GET", "acl/tokens", &[]).is_ok());
    Some(server)
}

/// The server's config entries, without the status that it writes into some.
fn entries(server: &Consul, kinds: &[String]) -> Json {
    let paths: Vec<String> = kinds.iter().map(|kind| format!("config/{kind}")).collect();
    let mut entries: Vec<Json> =
        view_of(server, &paths).into_values().flat_map(|list| list.as_array().unwrap().clone()).collect();
    for entry in &mut entries {
        entry.as_object_mut().unwrap().remove("Status");
        for source in entry.get_mut("Sources").and_then(Json::as_array_mut).into_iter().flatten() {
            source.as_object_mut().unwrap().retain(|field, _| !field.starts_with("Legacy"));
        }
    }
    entries.into()
}

#[test]
fn the_loop_of_the_help_gives_another_cluster_every_config_entry() {
    let snapshot = std::fs::read(sample(&writable_sample())).unwrap();
    let (Some(old), Some(new)) = (restored(&snapshot), cluster::start()) else { return };
    let subsets = json!({"v1": {"OnlyPassing": true}});
    old.put("config", json!({"Kind": "service-resolver", "Name": "zulu", "Subsets": subsets}));
    let redirect = json!({"Service": "zulu", "ServiceSubset": "v1"});
    old.put("config", json!({"Kind": "service-resolver", "Name": "alpha", "Redirect": redirect}));
    new.desk.put("backup.snap", old.save().archive());

    new.shell(&example(&new.desk, "export config")).exits(0);
    let kinds = column(&new.desk.run("export config backup.snap").lines().into(), "Kind");
    assert_eq!(entries(&new, &kinds), entries(&old, &kinds));
}

/// Consul 1.22.0-dev refused the entries that came before these, and the one with a `Protocol`.
#[test]
fn the_latest_sample_is_exported_in_an_order_that_consul_takes() {
    let entries = Desk::new().run(&format!("export config @{LATEST}")).exits(0).lines();
    let kinds = column(&entries.clone().into(), "Kind");
    assert_eq!(kinds[..5], ["mesh", "jwt-provider", "jwt-provider", "proxy-defaults", "service-defaults"]);
    assert_eq!((entries.len(), entries[3].get("Protocol")), (25, None));
}

#[test]
fn a_plan_that_is_applied_again_finds_everything_back() {
    let whole = State::read(sample(&writable_sample()));
    let mut emptied = whole.clone();
    emptied.records.retain(|record| ![17, 22, 23, 25, 27].contains(&record[0]));
    let Some(server) = restored(&emptied.archive()) else { return };
    server.desk.put("good", whole.archive()).put("now", emptied.archive());
    run(&server, &format!("undo good now {EVERYTHING} --plan plan.json")).exits(0);
    let line = "apply plan.json --yes --rate 5000 --allow-other-cluster --format json";
    let first = run(&server, line).json();
    let before = view_of(&server, &cluster::ACL_LISTS);
    let second = run(&server, line).json();
    assert_eq!((&second["conflicts"], &second["failed"]), (&first["conflicts"], &first["failed"]));
    assert_eq!(view_of(&server, &cluster::ACL_LISTS), before);
    assert_eq!(server.save().of_type(25).len(), whole.of_type(25).len());
    let entries = |state: State| state.records.iter().filter(|record| record[0] == 22).count();
    assert_eq!(entries(server.save()), entries(whole), "{first}");
}

#[test]
fn an_overwritten_route_comes_back_although_the_server_has_written_its_status() {
    if !consul_is_from(15) {
        return;
    }
    let Some(server) = cluster::start() else { return };
    let listener = json!({"Name": "sql", "Port": 5432, "Protocol": "tcp"});
    server.put("config", json!({"Kind": "api-gateway", "Name": "edge", "Listeners": [listener]}));
    let route = || server.get("config/tcp-route/sql");
    let write = |service: &str, listener: &str| {
        let parents = json!([{"Kind": "api-gateway", "Name": "edge", "SectionName": listener}]);
        let entry =
            json!({"Kind": "tcp-route", "Name": "sql", "Parents": parents, "Services": [{"Name": service}]});
        server.put("config", entry);
    };
    write("db", "sql");
    wait_for("the status", || route()["Status"].to_string().contains("Bound"));
    write("wrong", "none");
    wait_for("the new status", || route()["Status"].to_string().contains("FailedToBind"));
    let entries = server.desk.run("log data --entries").lines();
    let accident =
        entries.iter().rfind(|entry| entry["data"]["Op"] == "upsert" && entry.to_string().contains("wrong"));

    run(&server, &format!("undo data --index {} --plan plan.json", accident.unwrap()["index"])).exits(0);
    apply(&server);
    assert_eq!(route()["Services"][0]["Name"], "db");
}

#[test]
fn a_status_and_a_hash_are_no_loss_and_the_order_of_conditions_is_no_change() {
    let route = |hash: u64, index: u64, types: [&str; 2]| {
        let conditions = types.map(|kind| json!({"Type": kind, "Status": "True"}));
        let entry =
            json!({"Name": "r", "Hash": hash, "ModifyIndex": index, "Status": {"Conditions": conditions}});
        State::new().config_entry("tcp-route", entry).archive()
    };
    let desk = Desk::new();
    desk.put("a", route(1, 5, ["Accepted", "Bound"])).put("b", route(2, 5, ["Bound", "Accepted"]));
    desk.put("c", route(3, 6, ["Accepted", "Conflicted"]));
    assert_eq!(desk.run("diff a b --format json").json()["changed"], 0);
    assert_eq!(desk.run("diff a c --format json").json()["changed"], 1);
    assert_eq!(
        desk.run(&format!("undo a c {EVERYTHING} --dry-run --format json")).json()["put_back"],
        json!([])
    );
}

#[test]
fn manual_virtual_ips_are_reported_and_the_advice_puts_them_back() {
    let desk = Desk::new();
    let example = found(&desk, &format!("@{LATEST}"), "manual-ips-dropped")["examples"][0].take();
    assert!(example["message"].as_str().unwrap().ends_with("api, ledger, search"));
    desk.run(&format!("doctor @{LATEST}")).says("no node's Locality");
    unpacked_case("raft-wal").run("log data --service web").exits(0).says("manual virtual IP");

    // Any server shows that the script makes the calls, and only a newer one knows them.
    let file = if consul_is_from(16) { own_sample() } else { LATEST.into() };
    let command =
        found(&desk, &format!("@{file}"), "manual-ips-dropped")["examples"][0]["advice"]["command"].take();
    let Some(server) = restored(&std::fs::read(sample(&writable_sample())).unwrap()) else { return };
    let manual_ips = |state: State| column(&state.of_type(32).into(), "ManualIPs");
    let saved = manual_ips(State::read(sample(&file)));
    assert_ne!(manual_ips(server.save()), saved);
    let ran =
        server.shell(&format!("export CONSUL_HTTP_TOKEN={MASTER_TOKEN}; {}", command.as_str().unwrap()));
    if consul_is_from(16) {
        ran.exits(0);
        assert_eq!(manual_ips(server.save()), saved);
    } else {
        ran.exits(1).says("404");
    }
}
