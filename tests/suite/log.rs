//! `log`, and what the other commands take from a data directory's log.

mod audit;
mod directories;
#[cfg(target_os = "linux")]
mod quorum;
#[cfg(target_os = "linux")]
mod recover;
#[cfg(target_os = "linux")]
mod startup;
pub mod stores;
#[cfg(target_os = "linux")]
mod workloads;

use serde_json::{Value as Json, json};

use self::stores::unpacked;
use crate::support::{Desk, column, consul::Consul};

const TOKEN: &str = "00000000-0000-4000-8000-000000000001";
const SAMPLES: [&str; 6] = [
    "consul-1.10.12",
    "consul-1.7.3",
    "consul-1.10.12-compacted",
    "nomad-1.11.3",
    "vault-1.21.4-bolt",
    "vault-1.21.4-wal",
];

fn entries(list: &Json, name: &str) -> Json {
    list.as_array()
        .unwrap()
        .iter()
        .find(|row| row["name"] == name)
        .map_or(Json::Null, |row| row["entries"].clone())
}

#[test]
fn both_consul_logs_give_the_workload_s_counts_and_never_its_token() {
    for name in &SAMPLES[..2] {
        let desk = unpacked(name);
        let report = desk.json("log data");
        assert_eq!([&report["writers"][0]["kind"], &report["writers"][0]["name"]], ["key", "hot/counter"]);
        let writers = [
            ("hot/counter", 2100),
            ("warm/heartbeat", 60),
            ("locks/leader", 180),
            ("leader-election", 180),
            ("worker", 120),
            ("web", 6),
            ("node-0/service:web-0", 30),
            ("txn/a", 10),
            ("big/blob", 3),
            ("config/", 43),
        ];
        writers.into_iter().for_each(|(writer, count)| {
            assert_eq!(entries(&report["writers"], writer), count, "{name}: {writer}")
        });
        let types = [
            ("KVS", 2390),
            ("Session", 182),
            ("Register", 98),
            ("Deregister", 62),
            ("Txn", 11),
            ("CoordinateBatchUpdate", 8),
            ("ACLToken", 6),
            ("ACLTokenDelete", 5),
        ];
        types
            .into_iter()
            .for_each(|(kind, count)| assert_eq!(entries(&report["types"], kind), count, "{name}: {kind}"));
        assert_eq!(column(&report["patterns"], "code"), ["session-churn", "flapping-check"]);
        for flags in ["", "--format json", "--entries"] {
            let out = desk.run(&format!("log data {flags}")).exits(0).out;
            assert!(!out.contains(TOKEN), "{flags}");
        }
        assert!(!desk.run("log data --entries --type kvs --show-secrets").out.contains(TOKEN));
    }
}

#[test]
fn every_sample_agrees_with_its_list_of_entries() {
    for name in SAMPLES {
        let desk = unpacked(name);
        let listed = String::from_utf8(desk.get("data/entries.tsv")).unwrap();
        let rows: Vec<Vec<&str>> = listed
            .lines()
            .filter(|line| line.starts_with(|c: char| c.is_ascii_digit()))
            .map(|line| line.split('\t').collect())
            .collect();
        let mut rest = &rows[..];
        for line in desk.run("log data --entries").exits(0).lines() {
            let own = rest.split_off(..line["chunks"].as_array().map_or(1, Vec::len)).unwrap();
            let (last, bytes) =
                (&own[own.len() - 1], own.iter().map(|row| row[3].parse::<u64>().unwrap()).sum::<u64>());
            assert_eq!(
                [line["index"].to_string(), line["term"].to_string(), line["bytes"].to_string()],
                [last[0], last[1], &bytes.to_string()],
                "{name}"
            );
            assert_eq!(
                ["Noop", "Barrier", "Configuration"].map(|kind| line["type"] == kind),
                ["1", "4", "5"].map(|kind| last[2] == kind),
                "{name}"
            );
            let time = line["time"]
                .as_str()
                .map(|time| time.parse::<jiff::Timestamp>().unwrap().as_microsecond() as f64 / 1e6);
            assert!(
                time.zip(last[6].parse::<f64>().ok())
                    .map_or(time.is_none() && last[6] == "-", |(ours, theirs)| (ours - theirs).abs() < 1e-3),
                "{name}: {line}"
            );
        }
        let report = desk.json("log data");
        assert!(
            rest.is_empty()
                && report["entries"] == rows.len()
                && name.starts_with(report["product"].as_str().unwrap()),
            "{name}"
        );
    }
}

#[test]
fn the_burst_the_free_pages_and_a_range_are_shown() {
    let desk = unpacked("consul-1.10.12");
    let rate = &desk.json("log data/raft/raft.db")["rate"];
    assert!(
        rate["peak_writer"] == "hot/counter"
            && (40.0..50.0).contains(&rate["peak_per_second"].as_f64().unwrap()),
        "{rate}"
    );
    let lines = desk.run("log data --entries --from 870 --to 880 --type KVS").lines();
    assert!(lines.iter().any(|line| line["chunks"] == json!([877, 878])
        && line["data"]["DirEnt"]["Key"] == "big/blob"
        && line["data"]["DirEnt"]["Value"] == "<masked>"));

    let report = unpacked("consul-1.10.12-compacted").json("log data");
    assert_eq!(
        [&report["free_bytes"], &report["first_index"], &entries(&report["writers"], "hot/counter")],
        [509 * 4096, 2277, 368]
    );
    assert!(!unpacked("nomad-1.11.3").run("log data --entries").out.contains("canary-"));
}

#[test]
fn a_damaged_store_gives_an_error_or_a_partial_report() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (name, file, used) in [
        ("nomad-1.11.3", "data/raft/raft.db", 600_000),
        ("vault-1.21.4-wal", "data/raft/wal/00000000000000000001-0000000000000000.wal", 62_328),
    ] {
        let desk = unpacked(name);
        let whole: Vec<u8> = desk.get(file).into_iter().take(used).collect();
        desk.put(file, &whole[..whole.len() / 2]).run("log data").exits(1).says("partial");
        for _ in 0..40 {
            let mut bytes = whole.clone();
            // Most changes go to the first bytes of a page, where its pointers are.
            (0..20).for_each(|_| {
                bytes[(rng.usize(..whole.len()) & !4095 | rng.usize(..64)).min(whole.len() - 1)] = rng.u8(..)
            });
            assert!((0..=2).contains(&desk.put(file, bytes).run("log data").code));
        }
    }
    Desk::new().run("log @v1.7.3/rich.snap").exits(2).says("holds no log");
}

#[test]
fn a_running_server_s_log_is_read_without_a_lock() {
    let Some(server) = Consul::start() else { return };
    let key = format!("x/{}/data", "ab".repeat(16));
    (0..5).for_each(|n| _ = server.put(&format!("kv/{key}?flags=2502208259587323168"), json!(n)));
    // A semaphore names a key after its session, whose ID is a credential.
    server.call("DELETE", &format!("kv/semaphore/{TOKEN}"), &[]).unwrap();
    for flags in ["", "--format json", "--entries"] {
        assert!(!server.desk.run(&format!("log data {flags}")).says("semaphore/").out.contains(TOKEN));
    }
    let report = server.desk.run("log data --format json").json();
    assert_eq!(
        (entries(&report["writers"], "x/<hash>/data"), column(&report["patterns"], "code")),
        (json!(5), vec!["dedup-traffic".into()])
    );
}

#[test]
fn a_data_directory_s_log_dates_indexes_and_shows_what_would_load() {
    let desk = unpacked("consul-1.10.12-compacted");
    assert!(column(&desk.json("stale data")["clock"]["sources"], "source").contains(&"log".into()));
    desk.run("doctor data").exits(0).says("would load data/raft/snapshots/3-2776");

    // The older snapshot ends long before the compacted log starts.
    desk.put("data/raft/snapshots/3-2776-1798188849014/state.bin", "")
        .put("data/raft/snapshots/3-9-1.tmp/state.bin", "");
    let ran = desk.run("doctor data").exits(1).says("would load data/raft/snapshots/2-1265");
    ran.says("snapshot-unusable").says("log-gap").says("snapshot-unfinished");

    // The log's membership is from index 1, so it counts only if the snapshot's is older.
    let desk = unpacked("consul-1.7.3");
    let path = "data/raft/snapshots/2-1264-1798188225899/meta.json";
    let mut meta: Json = serde_json::from_slice(&desk.get(path)).unwrap();
    let real = meta["Configuration"]["Servers"][0]["ID"].take();
    (meta["ConfigurationIndex"], meta["Configuration"]["Servers"][0]["ID"]) = (json!(0), json!("outdated"));
    assert_eq!(desk.put(path, meta.to_string()).run("export peers data").json()[0]["id"], real);
}
