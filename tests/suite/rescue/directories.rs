//! `rescue` and `doctor` on the directories of real servers.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, chown},
};

use serde_json::{Value as Json, json};

use super::contents;
use crate::{
    log::stores::{RaftDb, copy_folder, unpacked, unpacked_case},
    support::{Desk, column, names_in, state::with},
};

/// A real 1.10.12's directory, whose snapshot ends at index 1265 and whose log at 2772.
pub(super) const SAMPLE: &str = "consul-1.10.12";
pub(super) const SELECTOR: &str = "--service web --kv-prefix config/";

fn later_entries(desk: &Desk, from: u64) -> String {
    desk.run(&format!("log data --entries --show-secrets --from {from} --format json"))
        .out
        .lines()
        .map(|line| serde_json::from_str::<Json>(line).unwrap())
        .map(|line| format!("{} {} {} {}\n", line["index"], line["term"], line["time"], line["data"]))
        .collect()
}

#[test]
fn a_rescue_keeps_the_log_and_the_owners_and_a_rollback_gives_every_byte_back() {
    let desk = unpacked(SAMPLE);
    for (name, _) in contents(&desk.path("data")) {
        let path = desk.path("data").join(name);
        fs::set_permissions(&path, fs::Permissions::from_mode(if path.is_dir() { 0o750 } else { 0o640 }))
            .unwrap();
        // Only root may give a file away. For another user, the owner is their own.
        let _ = chown(path, Some(100), Some(1000));
    }
    let (before, entries) = (contents(&desk.path("data")), later_entries(&desk, 1266));
    let old_log = RaftDb::read(desk.get("data/raft/raft.db")).raft_entries();
    let dry_run = desk.run(&format!("rescue data {SELECTOR}")).exits(0);
    assert!(contents(&desk.path("data")) == before);

    let report = desk.json(&dry_run.offered());
    assert_eq!([&report["index"], &report["servers"][0]["later_entries"]], [1265, 2772 - 1265]);
    assert!(later_entries(&desk, 1266) == entries);
    let new_log = RaftDb::read(desk.get("data/raft/raft.db")).raft_entries();
    assert!(new_log.keys().eq(old_log.range(1265..).map(|(index, _)| index)));
    assert_eq!(names_in(&desk.path("data/raft/snapshots")).len(), 1);
    desk.run("doctor data").exits(0);
    for (name, (rights, _)) in contents(&desk.path("data/raft")) {
        let like = if desk.path("data/raft").join(&name).is_dir() { "raft" } else { "raft/raft.db" };
        assert_eq!(rights, before[like].0, "{name}");
    }

    let rescued = contents(&desk.path("data"));
    desk.run("rescue data --yes").exits(0).says("There is nothing to change");
    let rollback = desk.run("rescue data --rollback").exits(0);
    assert!(contents(&desk.path("data")) == rescued);
    desk.run(&rollback.offered()).exits(0);
    assert!(contents(&desk.path("data")) == before);
}

#[test]
fn a_raft_wal_keeps_its_later_entries() {
    let desk = unpacked_case("raft-wal");
    let _ = fs::remove_file(desk.path("data/server_metadata.json"));
    let index = desk.json("rescue data")["index"].as_u64().unwrap();
    let entries = later_entries(&desk, index + 1);
    desk.run("rescue data --yes").exits(0);
    assert!(!entries.is_empty() && later_entries(&desk, index + 1) == entries);
    let log = desk.json("log data");
    assert_eq!([&log["backend"], &log["first_index"]], [&json!("wal"), &json!(index)]);
}

#[test]
fn a_file_that_would_lose_writes_or_is_of_another_cluster_is_refused() {
    let desk = unpacked(SAMPLE);
    let before = contents(&desk.path("data"));
    let snapshot =
        format!("data/raft/snapshots/{}", names_in(&desk.path("data/raft/snapshots")).pop().unwrap());
    desk.run(&format!("convert {snapshot} -o backup")).exits(0);
    desk.run(&format!("prune backup {SELECTOR} -o pruned")).exits(0);
    desk.run("rescue data --install @v1.7.3/rich.snap --yes --allow-loss").exits(2).says("another cluster");
    desk.run("rescue data --install @vault/vault-1.21.4.snap --yes").exits(2).says("Vault");
    desk.run("rescue data --install backup --service web --yes").exits(2).says("take no selector");
    desk.run("rescue data --install backup --memory-limit 50MiB --yes").exits(1).says("would still not fit");
    unpacked("vault-1.21.4-bolt").run("rescue data --yes").exits(2).says("does not work on Vault");
    desk.run("rescue data data --yes").exits(2).says("named twice");
    desk.run("rescue data/raft/snapshots --yes").exits(2).says("no server's data directory");
    // Nothing has spared what the log needs in this one.
    let refused = desk.run("rescue data --install pruned --yes").exits(1).says("the file was not made");
    assert!(contents(&desk.path("data")) == before);

    assert_eq!(desk.json("rescue data --install backup")["servers"][0]["later_entries"], 2772 - 1265);
    desk.run(&refused.offered()).exits(0).says("Writes are lost");
    assert_eq!(desk.run("log data --entries --from 1266").out, "");

    fs::remove_dir_all(desk.path("data/before-rescue")).unwrap();
    desk.run("rescue data --rollback --yes").exits(2).says("has been removed");

    let compacted = unpacked("consul-1.10.12-compacted");
    compacted
        .put("old", desk.get("backup"))
        .run("rescue data --install old --yes")
        .exits(1)
        .says("only to index 1265");
}

#[test]
fn a_server_with_an_empty_disk_is_left_to_its_leader() {
    let desk = unpacked(SAMPLE);
    desk.run(&format!("rescue data {SELECTOR} -o state")).exits(0);
    fs::create_dir(desk.path("empty")).unwrap();
    desk.run("rescue empty --install state --yes").exits(0).says("gets one from the leader");
    assert!(names_in(&desk.path("empty")).is_empty());
}

#[test]
fn a_rescue_that_reached_only_one_server_is_finished_with_the_same_state() {
    let desk = unpacked(SAMPLE);
    copy_folder(&desk.path("data"), &desk, "other");
    desk.run(&format!("rescue data {SELECTOR} --yes")).exits(0);
    desk.run(&format!("rescue data other {SELECTOR} --yes")).exits(0).says("Rescued 1 directory");
    let [ours, theirs] = ["data", "other"].map(|name| contents(&desk.path(name).join("raft/snapshots")));
    assert!(ours == theirs);
}

#[test]
fn the_state_of_an_unfinished_rescue_is_saved_as_an_archive_that_the_rest_install() {
    let desk = unpacked(SAMPLE);
    copy_folder(&desk.path("data"), &desk, "other");
    desk.run(&format!("rescue data {SELECTOR} --yes")).exits(0);
    desk.run(&format!("rescue data other {SELECTOR} -o state")).exits(0);
    assert!(desk.get("state").starts_with(&[0x1f, 0x8b]), "an archive is a gzip file");
    desk.run("rescue other --install state --yes").exits(0);
    let [ours, theirs] = ["data", "other"].map(|name| contents(&desk.path(name).join("raft/snapshots")));
    assert!(ours == theirs);
}

#[test]
fn the_old_state_and_the_new_are_both_weighed_for_the_version_in_the_log() {
    let desk = unpacked(SAMPLE);
    desk.run("generate --pods 300 --upstreams 4 --target 1.14.11 -o made").exits(0);
    desk.run("convert made --to directory -o other").exits(0);
    let [own, other] = ["data/raft/snapshots", "other"]
        .map(|folder| format!("{folder}/{}", names_in(&desk.path(folder)).remove(0)));
    let meta =
        |folder: &str| serde_json::from_slice::<Json>(&desk.get(&format!("{folder}/meta.json"))).unwrap();
    let claims = json!({"Size": meta(&other)["Size"], "CRC": meta(&other)["CRC"]});
    desk.put(&format!("{own}/meta.json"), with(meta(&own), claims).to_string());
    desk.put(&format!("{own}/state.bin"), desk.get(&format!("{other}/state.bin")));

    let report = desk.json("rescue data");
    let on_logged = desk.json("inspect made --target 1.10.12")["restore"]["peak_rss_bytes"].take();
    assert_ne!(on_logged, desk.json("inspect made")["restore"]["peak_rss_bytes"]);
    assert_eq!([&report["before"]["peak_rss_bytes"], &report["restore"]["peak_rss_bytes"]], [&on_logged; 2]);
}

#[test]
fn the_allowance_for_later_entries_covers_what_real_servers_took() {
    let desk = unpacked(SAMPLE);
    let report = desk.json("rescue data");
    let entries = report["servers"][0]["later_entries"].as_u64().unwrap();
    let for_16_000 = report["later_entries_memory_bytes"].as_u64().unwrap() * 16_000 / entries;
    // Under 16,000 later keys, a real 1.12.0 took 353 MiB where the limit for its snapshot alone was 279.
    assert!(for_16_000 > (353 - 279) << 20, "{for_16_000}");
}

#[test]
fn a_limit_with_no_room_for_the_later_entries_is_refused_and_the_advised_one_is_not() {
    let desk = unpacked(SAMPLE);
    let (before, report) = (contents(&desk.path("data")), desk.json(&format!("rescue data {SELECTOR}")));
    let for_state = report["restore"]["recommended_limit_bytes"].as_u64().unwrap();
    let advised = for_state + report["later_entries_memory_bytes"].as_u64().unwrap();
    let rescue = |limit: u64| desk.run(&format!("rescue data {SELECTOR} --memory-limit {limit}B --yes"));
    rescue(for_state - 1).exits(1).says("would still not fit").says("With the log's later entries");
    rescue(advised - 1).exits(1).says("may still not fit");
    assert!(contents(&desk.path("data")) == before);
    rescue(advised).exits(0).says("Rescued 1 directory");
}

#[test]
fn an_empty_or_old_server_metadata_file_stops_a_start_until_it_is_set_aside() {
    for (content, why) in [("", "is empty"), (r#"{"last_seen_unix":1700000000}"#, "over seven days ago")] {
        let desk = unpacked_case("server-metadata");
        desk.put("server-metadata/server_metadata.json", content);
        let before = contents(&desk.path("server-metadata"));
        let doctor = desk.run("doctor server-metadata").exits(1).says(why).says("would not start");
        desk.run(&doctor.offered()).exits(0);
        desk.run("doctor server-metadata").exits(0);
        desk.run("rescue server-metadata --rollback --yes").exits(0);
        assert!(contents(&desk.path("server-metadata")) == before);
    }
}

/// `shared/cases` has the real servers' verdicts on these.
#[test]
fn doctor_fails_where_a_real_server_did_not_start() {
    let codes = |case: &str, flags: &str| {
        let report = unpacked_case(case).run(&format!("doctor {case} {flags} --format json")).exits(1).json();
        assert_eq!(report["start"]["ok"], false);
        column(&report["findings"], "code").remove(0)
    };
    assert_eq!(codes("nomad-rollback", "--target 1.7.7"), "entry-unsupported");
    assert_eq!(codes("no-segment", ""), "log-damaged");
    assert_eq!(codes("vault-start", ""), "log-damaged");
    unpacked_case("nomad-rollback").run("doctor nomad-rollback --target 1.11.3").exits(0);
    unpacked_case("vault-page").run("doctor vault-page").exits(1).says("vault.db can't be read whole");
}

#[test]
fn the_gates_on_memory_agree_with_the_recommended_limit() {
    let desk = Desk::new();
    desk.put("backups/a.snap", fs::read(crate::support::sample("churn.snap")).unwrap());
    let needed = desk.json("inspect backups/a.snap")["restore"]["recommended_limit_bytes"].as_u64().unwrap();
    for gate in [
        "inspect backups/a.snap --max-rss",
        "backups backups --max-rss",
        "doctor backups/a.snap --memory-limit",
    ] {
        desk.run(&format!("{gate} {needed}B")).exits(0);
        desk.run(&format!("{gate} {}B", needed - 1)).exits(1);
    }
}
