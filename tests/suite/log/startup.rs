//! "Will this server start?", held against a real server on each kind of faulty directory.

use std::{fs, path::PathBuf};

use serde_json::{Value as Json, json};

use super::stores::{PAGE, RAFT_DB, RaftDb, copy_folder, unpacked};
use crate::support::{
    Desk, column,
    consul::{self, Consul, wait_for},
    sample,
    state::State,
};

/// Its compaction leaves little, so that the log does not reach the older snapshot.
fn settings() -> Json {
    consul::on_bolt(json!({"raft_trailing_logs": 5}))
}

/// A server that was killed after two restarts, with two snapshots and later writes.
fn killed_server() -> Option<Consul> {
    let mut server = Consul::start_with(Desk::new(), settings())?;
    let write = |server: &Consul, prefix: &str| {
        for number in 0..60 {
            server.put(&format!("kv/{prefix}/{number}"), json!(number));
        }
    };
    for prefix in ["first", "second"] {
        write(&server, prefix);
        server.save();
        server.restart();
        server.wait_for_leader();
    }
    write(&server, "last");
    server.kill();
    Some(server)
}

fn copy_of(original: &Consul) -> Desk {
    let desk = Desk::new();
    copy_folder(&original.desk.path("data"), &desk, "data");
    desk
}

fn newest_snapshot(desk: &Desk) -> PathBuf {
    desk.path("data/raft/snapshots").read_dir().unwrap().map(|entry| entry.unwrap().path()).max().unwrap()
}

fn change_file(desk: &Desk, change: fn(&mut Vec<u8>)) {
    let mut bytes = desk.get(RAFT_DB);
    change(&mut bytes);
    desk.put(RAFT_DB, bytes);
}

/// `change` is given the index of the write to `last/20`.
fn change_log(desk: &Desk, change: fn(&mut RaftDb, u64)) {
    let entries = desk.run("log data --entries").lines();
    let entry = entries.iter().find(|entry| entry["data"]["DirEnt"]["Key"] == "last/20").unwrap();
    let mut log = RaftDb::read(desk.get(RAFT_DB));
    change(&mut log, entry["index"].as_u64().unwrap());
    desk.put(RAFT_DB, log.bytes);
}

/// The one error that `doctor` reports.
#[track_caller]
fn diagnose(desk: &Desk, flags: &str, code: &str) -> Json {
    let report = desk.run(&format!("doctor data {flags} --format json")).exits(1).json();
    let errors: Vec<&Json> =
        report["findings"].as_array().unwrap().iter().filter(|group| group["severity"] == "error").collect();
    assert_eq!(report["start"]["ok"], code == "term-behind", "{report}");
    errors.into_iter().find(|group| group["code"] == code).unwrap_or_else(|| panic!("{report}"))["examples"]
        [0]
    .clone()
}

/// Runs the commands of the advice in order on a stopped server, and starts it.
fn follow(server: &mut Consul, error: &Json) {
    let advice = &error["advice"];
    server.kill();
    for command in [&advice["command"]].into_iter().chain(advice["then"].as_array().unwrap()) {
        let command = command.as_str().unwrap();
        if command.starts_with("consul snapshot restore") {
            server.restart();
            server.wait_for_leader();
        }
        server.shell(command).exits(0);
    }
    server.restart();
    wait_for("a write", || server.call("PUT", "kv/afterwards", &[]).is_ok());
    server.save();
}

/// The server dies, `doctor` says so, and its advice brings the server back with the key `kept`.
fn dies_and_comes_back(original: &Consul, fault: fn(&Desk), code: &str, kept: &str) {
    let desk = copy_of(original);
    fault(&desk);
    let error = diagnose(&desk, "", code);
    let mut server = Consul::spawn(desk, settings()).unwrap();
    wait_for("the server to die", || !server.is_running());
    diagnose(&server.desk, "", code);
    follow(&mut server, &error);
    assert!(server.call("GET", &format!("kv/{kept}"), &[]).is_ok(), "{error}");
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_damaged_store_and_a_fatal_entry_have_a_way_out() {
    let Some(original) = killed_server() else { return };
    let report = original.desk.json("doctor data --fail-on warning");
    assert!(newest_snapshot(&original.desk).ends_with(report["start"]["snapshot"].as_str().unwrap()));

    let zero_start = |desk: &Desk| change_file(desk, |bytes| bytes[..2 * PAGE].fill(0));
    dies_and_comes_back(&original, zero_start, "log-damaged", "last/59");
    let cut = |desk: &Desk| change_file(desk, |bytes| bytes.truncate(3 * PAGE));
    dies_and_comes_back(&original, cut, "log-damaged", "second/59");
    let zero_rest = |desk: &Desk| change_file(desk, |bytes| bytes[2 * PAGE..].fill(0));
    dies_and_comes_back(&original, zero_rest, "log-damaged", "second/59");
    let unknown_type =
        |desk: &Desk| change_log(desk, |log, index| log.command(index)[0] = consul::unknown_entry_type().0);
    dies_and_comes_back(&original, unknown_type, "entry-unsupported", "last/59");
    let undecodable = |desk: &Desk| change_log(desk, |log, index| log.command(index)[1] = 0xc1);
    dies_and_comes_back(&original, undecodable, "entry-unsupported", "last/59");
}

#[test]
#[ignore = "slow, so left to CI"]
fn missing_entries_and_missing_snapshots_have_a_way_out() {
    let Some(original) = killed_server() else { return };
    let drop_entry = |desk: &Desk| change_log(desk, |log, index| _ = log.drop_entry_near(index));
    dies_and_comes_back(&original, drop_entry, "log-gap", "last/10");
    let delete_all = |desk: &Desk| fs::remove_dir_all(desk.path("data/raft/snapshots")).unwrap();
    dies_and_comes_back(&original, delete_all, "log-gap", "last/59");
    let delete_newest = |desk: &Desk| fs::remove_dir_all(newest_snapshot(desk)).unwrap();
    dies_and_comes_back(&original, delete_newest, "log-gap", "first/59");
    let empty_newest = |desk: &Desk| fs::write(newest_snapshot(desk).join("state.bin"), "").unwrap();
    dies_and_comes_back(&original, empty_newest, "log-gap", "first/59");
    let empty_both = |desk: &Desk| {
        for snapshot in desk.path("data/raft/snapshots").read_dir().unwrap() {
            fs::write(snapshot.unwrap().path().join("state.bin"), "").unwrap();
        }
    };
    dies_and_comes_back(&original, empty_both, "no-snapshot-loads", "last/59");
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_term_below_the_snapshots_has_a_way_out() {
    let Some(original) = killed_server() else { return };
    let desk = copy_of(&original);
    fs::remove_file(desk.path(RAFT_DB)).unwrap();
    diagnose(&desk, "", "term-behind");
    let mut server = Consul::start_with(desk, settings()).unwrap();
    server.put("kv/since", json!(1));
    assert!(server.call("GET", "snapshot", &[]).is_err());
    server.kill();
    let error = diagnose(&server.desk, "", "term-behind");
    follow(&mut server, &error);
    assert!(server.call("GET", "kv/since", &[]).is_ok() && server.call("GET", "kv/second/59", &[]).is_ok());
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_restore_that_killed_the_server_has_a_way_out() {
    let Some(mut server) = Consul::start() else { return };
    server.put("kv/before", json!(1));
    let fatal = State::new().check("a", "c", "web", "passing", 1);
    assert!(server.call("PUT", "snapshot", &fatal.archive()).is_err());
    server.restart();
    wait_for("the server to die", || !server.is_running());
    let error = diagnose(&server.desk, "", "no-snapshot-loads");
    follow(&mut server, &error);
    assert!(server.call("GET", "kv/before", &[]).is_ok());

    // The same with a backup that is too new for the server.
    if consul::is_1_7() {
        let mut server = Consul::start().unwrap();
        assert!(server.call("PUT", "snapshot", &fs::read(sample("v1.10.12/rich.snap")).unwrap()).is_err());
        server.kill();
        let error = diagnose(&server.desk, "", "no-snapshot-loads");
        follow(&mut server, &error);
    }
}

#[test]
fn a_directory_is_judged_for_the_version_in_its_log_and_needs_no_snapshot() {
    // An upgraded server: its snapshot is of 1.7.3, and its log of 1.10.12.
    let desk = unpacked("consul-1.10.12");
    fs::remove_dir_all(desk.path("data/raft/snapshots")).unwrap();
    let report = desk.json("doctor data");
    assert_eq!((&report["target"], &report["start"]["replays_to"]), (&json!("1.10.12"), &json!(2772)));
    assert_eq!(column(&report["findings"], "code"), ["chunked-write-pending"]);
    let error = diagnose(&desk, "--target 1.7.3", "entry-unsupported");
    assert!(error["message"].as_str().unwrap().contains("type 30"));
    assert!(error["advice"]["reach"].as_str().unwrap().starts_with("Consul 1.10.12 wrote this log"));

    copy_folder(&unpacked("consul-1.7.3").path("data/raft/snapshots"), &desk, "data/raft/snapshots");
    assert_eq!(desk.json("doctor data")["target"], "1.10.12");
    assert_eq!(desk.json("doctor data --target 1.12.0")["target"], "1.12.0");

    // A snapshot that is only too new stays where the recovery needs it, and the way out is told once.
    let out = unpacked("consul-1.14.11").run("doctor data --target 1.12.0").exits(1).out;
    assert!(out.contains("snapshot-unusable") && !out.contains("mv data/raft/snapshots"), "{out}");
    assert_eq!(out.matches("--install repaired").count(), 1, "{out}");
    unpacked("nomad-1.11.3").run("doctor data").exits(0).says("starting here. This was checked for Nomad");
}

#[test]
fn a_downgrade_shows_in_the_entries_that_the_older_server_wrote() {
    let desk = unpacked("consul-1.10.12");
    fs::remove_dir_all(desk.path("data/raft/snapshots")).unwrap();
    let node_id = unpacked("consul-1.10.12").run("export peers data/raft/snapshots/2-1265-1798188225208");
    let node_id = node_id.json()[0]["id"].clone();
    let Some(mut server) = Consul::spawn(desk, json!({"node_id": node_id})) else { return };
    if !server.shell("consul version").out.contains("v1.7.") {
        return;
    }
    wait_for("the server to die", || !server.is_running());
    assert!(server.log().contains("failed to apply request"));
    server.desk.run("doctor data").says("a Consul from before 1.10 ran here last");
    diagnose(&server.desk, "--target 1.7.3", "entry-unsupported");
    server.desk.run("doctor data --target 1.10.12").exits(0);
}
