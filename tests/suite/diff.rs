//! `diff`

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column, sample,
    state::{State, uuid},
};

#[test]
fn each_cascade_pair_agrees_with_its_list_of_changes() {
    for version in ["v1.7.3", "v1.10.12"] {
        let files = format!("@{version}/cascade/before.snap @{version}/cascade/after.snap");
        let ran = Desk::new().run(&format!("diff {files} --details --show-secrets --format json"));
        let line = |change: &Json| {
            let fields = change["fields"].as_array().into_iter().flatten().map(|field| {
                format!("{}: {} -> {}", field["field"].as_str().unwrap(), field["old"], field["new"])
            });
            let [kind, how, name] = ["kind", "change", "name"].map(|field| change[field].as_str().unwrap());
            format!("{kind}\t{how}\t{}\t{}", name.to_lowercase(), fields.collect::<Vec<_>>().join("; "))
        };
        let ours: BTreeSet<String> =
            ran.exits(1).json()["changes"].as_array().unwrap().iter().map(line).collect();
        let listed = std::fs::read_to_string(sample(&format!("{version}/cascade/changes.tsv"))).unwrap();
        let theirs = listed.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
        let theirs = theirs.map(|cells| {
            format!(
                "{}\t{}\t{}\t{}",
                cells[0],
                cells[1],
                cells[2].to_lowercase(),
                if cells[1] == "changed" { cells[3] } else { "" }
            )
        });
        assert_eq!(ours, theirs.collect());
    }
}

#[test]
fn containers_map_order_and_if_asked_indexes_are_no_difference() {
    let desk = Desk::new();
    desk.run("diff @v1.10.12/rich.snap @v1.10.12").exits(0).says("No difference");
    let meta = |pairs: &str| {
        State::new()
            .service("a", "web-1", json!({"Meta": format!("msgpack:82{pairs}")}))
            .add(2, json!({"Key": "k"}))
            .add(2, json!({"Key": "k", "Value": "2"}))
    };
    desk.put("a", meta("a161a131a162a132").archive())
        .put("b", meta("a162a132a161a131").bare())
        .run("diff a b")
        .exits(0);
    desk.put("b", meta("a161a132a162a131").archive())
        .run("diff a b")
        .exits(1)
        .says("changed service a/web-1");

    let at = |index: u64| {
        State::new()
            .add(2, json!({"Key": "k", "ModifyIndex": index}))
            .add(16, json!({"Key": "kvs", "Value": index}))
            .archive()
    };
    desk.put("a", at(1)).put("b", at(2)).run("diff a b").exits(1);
    desk.run("diff a b --ignore-indexes").exits(0);
    desk.run("diff a @nomad/nomad-1.11.3.snap").exits(2).says("Nomad");
}

#[test]
fn details_are_masked_and_filters_are_decode_s() {
    let state = |value: &str| {
        State::new()
            .add(2, json!({"Key": "app/k", "Value": value}))
            .add(2, json!({"Key": "other/k", "Value": value}))
            .archive()
    };
    let desk = Desk::new();
    let ran = desk
        .put("a", state("old-secret"))
        .put("b", state("new-secret"))
        .run("diff a b --details --prefix app/ --format json")
        .exits(1);
    let fields = json!([{"field": "Value", "old": "<masked>", "new": "<masked>"}]);
    assert_eq!(
        ran.json()["changes"],
        json!([{"kind": "kv", "change": "changed", "name": "app/k", "fields": fields}])
    );
    desk.run("diff a b --type token").exits(0);
}

#[test]
fn growth_is_charged_to_its_service_and_projected() {
    let desk = Desk::new();
    desk.run("prune @churn.snap --deregistered-before 24h -o small").exits(0);
    let report = desk.run("diff small @churn.snap --format json").exits(1).json();
    assert_eq!(
        (column(&report["services"], "name"), &report["services"][0]["added"]),
        (vec!["workflow-worker".into()], &json!(7500))
    );
    let peak = |side: &str| report[side]["peak_rss_bytes"].as_f64().unwrap();
    assert!(
        (report["services"][0]["memory_bytes"].as_f64().unwrap() / (peak("new") - peak("old")) - 1.0).abs()
            < 0.001
    );

    // A day apart, with 100,000 writes a second and a megabyte more.
    let keys = |count: usize| {
        (0..count).fold(State::new(), |state, n| {
            state.add(2, json!({"Key": format!("k{n}"), "Value": "x".repeat(100_000)}))
        })
    };
    desk.put("a", keys(0).taken(1000, 24).archive())
        .put("b", keys(10).taken(1000 + 8_640_000_000, 0).archive());
    // A restore starts at 69 MiB and takes 0.2 s, and each byte of a value costs 1.1. A peak of 80 needs 104.
    let term =
        |peak: f64, micros: f64| json!({"peak": peak, "live": 0, "micros": micros, "basis": "measured"});
    let terms = json!({"base": term(72_351_744.0, 200_000.0), "payload_bytes": term(1.1, 0.0)});
    let profile =
        json!({"format": "snaptool-profile", "format_version": 1, "consul": "1.10.12", "terms": terms});
    desk.put("profile", profile.to_string());
    let report = desk.run("diff a b --profile profile --max-rss 104MiB --format json").exits(1).json();
    let (growth, outlook) = (&report["growth"], &report["growth"]["restore"]);
    assert_eq!(
        (&growth["writes_per_second"], &outlook["exceeds_at"], &outlook["writes_during_restore"]),
        (&json!(100_000.0), &json!("2027-01-04T00:00:00Z"), &json!(20_000))
    );
    desk.run("diff a b --profile profile").says("is too few").says("Set it to 80000");
}

#[test]
fn there_is_no_daily_rate_from_a_gap_of_seconds() {
    let pair = "@v1.10.12/cascade/before.snap @v1.10.12/cascade/after.snap --max-rss 4GiB";
    let desk = Desk::new();
    let text =
        desk.run(&format!("diff {pair}")).exits(1).says("no daily rate").says("fits in 4.0 GiB today").out;
    assert!(!text.contains(" a day"), "{text}");
    let growth = &desk.run(&format!("diff {pair} --format json")).json()["growth"];
    assert!(growth["bytes_per_day"].is_null() && growth["restore"]["memory_bytes_per_day"].is_null());
    assert!(growth["writes_per_second"].as_f64().unwrap() > 0.0);
}

#[test]
fn there_is_no_rate_between_two_clusters() {
    let node = |id: u64| State::new().register("n", json!({"ID": uuid(id)}));
    let with_ca = |state: State, id: u64| state.add(15, json!({"ClusterID": uuid(id), "Provider": "consul"}));
    let in_datacenter = |name: &str| {
        let server = json!({"Datacenter": name, "Service": {"ID": "consul", "Service": "consul"}});
        with_ca(node(1).register("n", server), 7)
    };
    let pairs = [
        (node(1), node(1), true),
        (node(1), node(2), false),
        (with_ca(node(1), 7), with_ca(node(2), 7), true),
        (with_ca(node(1), 7), with_ca(node(1), 8), false),
        (in_datacenter("east"), in_datacenter("west"), false),
    ];
    let desk = Desk::new();
    for (place, (old, new, is_one_cluster)) in pairs.into_iter().enumerate() {
        desk.put("a", old.taken(1000, 24).archive());
        desk.put("b", new.add(2, json!({"Key": "k"})).taken(2000, 0).archive());
        let text = desk.run("diff a b").exits(1).out;
        assert_eq!(text.contains("of state a day"), is_one_cluster, "{place}: {text}");
        assert_eq!(text.contains("two different clusters"), !is_one_cluster, "{place}: {text}");
    }
}
