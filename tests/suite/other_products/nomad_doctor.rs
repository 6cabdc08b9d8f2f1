//! `doctor` and `inspect` on Nomad's snapshots and data directories.

use std::fs;

use serde_json::{Value as Json, json};

use super::{NOMAD, first, later, nomad, nomad_archive, nomad_at_rest, servers::Server, set};
use crate::support::{
    Desk, column,
    consul::wait_for,
    names_in,
    state::{body, uuid},
};

fn group(report: &Json, code: &str) -> Json {
    let found = report["findings"].as_array().unwrap().iter().find(|group| group["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {report}")).clone()
}

/// Runs both commands of some advice, and returns the second one's report.
fn follow(desk: &Desk, advice: &Json) -> Json {
    let line = |field: &str| advice[field].as_str().unwrap().strip_prefix("snaptool ").unwrap().to_owned();
    desk.run(&line("dry_run")).exits(0).says("nothing was written");
    desk.json(&line("command"))
}

#[test]
fn a_sound_snapshot_has_no_finding_and_no_word_of_consul() {
    let ran = Desk::new().run(&format!("doctor @{NOMAD}.snap --fail-on warning")).exits(0).says("1 voter");
    assert!(!ran.out.to_lowercase().contains("consul"), "{}", ran.out);
}

#[test]
fn a_root_key_that_is_missing_or_redacted_is_found() {
    let desk = Desk::new();
    let mut lacking = nomad();
    lacking.records.retain(|record| record[0] != 30);
    let mut redacted = nomad();
    for key in redacted.records.iter_mut().filter(|record| record[0] == 30) {
        set(key, json!(["WrappedKeys"]), Json::Null);
    }
    for (state, why) in [(lacking, "is not in the snapshot"), (redacted, "has no key material")] {
        let report = desk.put("a", nomad_archive(&state)).json("doctor a");
        let messages = column(&group(&report, "root-key-missing")["examples"], "message").join("\n");
        assert!(messages.contains(why) && messages.contains("can't be read"), "{messages}");
    }
}

#[test]
fn the_advice_keeps_the_cutoff_and_the_target_in_every_command() {
    let desk = Desk::new();
    desk.put("a.snap", nomad_archive(&later(24 * 30)));
    let advice_of = |command: &str, criteria: &str| {
        let report = desk.json(&format!("{command} a.snap {criteria}"));
        let of_finding =
            report["findings"].as_array().into_iter().flatten().find(|group| group["code"] == "uncollected");
        of_finding.map_or(&report, |group| &group["examples"][0])["advice"].clone()
    };
    // All that has ended did so 30 days ago.
    assert_eq!(advice_of("doctor", "--deregistered-before 90d"), Json::Null);
    for criteria in ["--deregistered-before 7d", "--deregistered-before 2027-01-02 --target 1.11.3"] {
        let advice = advice_of("doctor", criteria);
        let expected = desk.json(&format!("prune a.snap {criteria} --dry-run"));
        let pruned = follow(&desk, &advice);
        assert_eq!((&pruned["removed"], &pruned["target"]), (&expected["removed"], &expected["target"]));
        assert!(
            advice["command"].as_str().unwrap().contains(criteria.split(" --").next().unwrap()),
            "{advice}"
        );
        fs::remove_file(desk.path("a.pruned.snap")).unwrap();

        desk.run(&format!("report a.snap {criteria} -o page --force")).exits(0);
        let on_page = crate::advice::commands_on_page(&desk.get("page"));
        assert!(on_page.iter().any(|command| *command == advice["command"]), "{on_page:?}");
    }
}

#[test]
fn findings_past_those_that_are_listed_count_once() {
    let mut state = later(24 * 30);
    let expires = |record: &&Vec<u8>| record[0] == 12 && !body(record)["ExpirationTime"].is_null();
    let expired = state.records.iter().find(expires).unwrap().clone();
    for n in 1..1500 {
        let mut copy = expired.clone();
        set(&mut copy, json!(["AccessorID"]), json!(uuid(n)));
        set(&mut copy, json!(["SecretID"]), json!(uuid(n + 5000)));
        state.records.push(copy);
    }
    let report = Desk::new().put("a", nomad_archive(&state)).json("doctor a");
    assert_eq!(group(&report, "token-expired")["count"], 1500);
}

#[test]
fn what_is_overdue_is_found_and_the_advice_removes_it() {
    let desk = Desk::new();
    let report = desk.put("a.snap", nomad_archive(&later(24 * 30))).json("doctor a.snap");
    assert_eq!(group(&report, "token-expired")["count"], 1);
    let uncollected = group(&report, "uncollected")["examples"][0].take();
    // `report`, `crasher`, `retired`, the child of `nightly`, and the two children of `convert`.
    assert!(uncollected["message"].as_str().unwrap().starts_with("6 dead jobs"), "{uncollected}");
    follow(&desk, &uncollected["advice"]);
    assert_eq!(desk.json("doctor a.pruned.snap")["findings"], json!([]));

    // Dead jobs are kept for four hours.
    let report = desk.put("b", nomad_archive(&later(2))).json("doctor b");
    assert!(!group(&report, "uncollected")["examples"][0]["message"].as_str().unwrap().contains("job"));
}

#[test]
fn inspect_says_what_a_collection_frees_and_its_advice_frees_that() {
    let desk = Desk::new();
    let report = desk.put("a.snap", nomad_archive(&nomad())).json("inspect a.snap");
    let pruned = follow(&desk, &report["advice"]);
    let freed = pruned["before"]["records"].as_u64().unwrap() - pruned["after"]["records"].as_u64().unwrap();
    let sentence = format!("A collection would remove 6 dead jobs and {freed} records");
    assert!(report["verdict"].to_string().contains(&sentence), "{}", report["verdict"]);
    assert_eq!(desk.json("inspect a.pruned.snap")["advice"], Json::Null);
}

#[test]
fn a_registration_without_its_allocation_is_found_and_the_advice_drops_it() {
    let (desk, mut state) = (Desk::new(), nomad());
    let gone = body(first(&mut state, 21))["AllocID"].clone();
    state.records.retain(|record| record[0] != 4 || body(record)["ID"] != gone);
    let report = desk.put("a.snap", nomad_archive(&state)).json("doctor a.snap");
    let repaired = follow(&desk, &group(&report, "registration-orphaned")["examples"][0]["advice"]);
    assert_eq!(column(&repaired["changes"], "code"), ["registration-orphaned"]);
    assert_eq!(desk.json("doctor a.repaired.snap")["findings"], json!([]));
}

#[test]
fn nomad_s_list_of_servers_shows_a_lost_quorum() {
    let voter =
        |n: u8| json!({"Suffrage": 0, "ID": format!("id-{n}"), "Address": format!("192.0.2.{n}:4647")});
    let mut state = nomad();
    state.meta["Configuration"]["Servers"] = json!([voter(1), voter(2), voter(3)]);
    let members = "\
Name      Address    Port  Status  Leader  Raft Version  Build   Datacenter  Region
a.global  192.0.2.1  4648  alive   false   3             1.11.3  dc1         global
b.global  192.0.2.2  4648  failed  false   3             1.11.3  dc1         global
c.global  192.0.2.3  4648  left    false   3             1.11.3  dc1         global
";
    let desk = Desk::new();
    let ran = desk.put("a", nomad_archive(&state)).pipe(members, "doctor a --live - --fail-on warning");
    let ran = ran.exits(1).says("quorum-lost").says("at most 1 of 3 voters").says("has no node IDs");
    assert!(!ran.out.contains("consul"), "{}", ran.out);
}

#[cfg(unix)]
#[test]
fn doctor_says_whether_a_real_server_will_start() {
    let Some(mut server) = Server::nomad(json!({})) else { return };
    let live = server.shell(&server.desk, "nomad server members -verbose | snaptool doctor data --live -");
    live.exits(0).says("1 of 1 voter alive").says("replay the log from its start");

    // A restore leaves a snapshot on disk, and a gap in the log before it.
    server.call("PUT", "operator/snapshot", &nomad_archive(&nomad_at_rest())).unwrap();
    server.kill();
    assert_eq!(server.desk.json("doctor data")["start"]["ok"], true);
    server.restart();
    wait_for("Nomad to lead again", || server.call("GET", "job/web", &[]).is_ok());
    server.kill();

    let snapshots = server.desk.path("data/server/raft/snapshots");
    for name in names_in(&snapshots) {
        fs::write(snapshots.join(name).join("state.bin"), b"\x80\x02\x82").unwrap();
    }
    let ran =
        server.desk.run("doctor data").exits(1).says("would not start here. This was checked for Nomad");
    assert!(!ran.out.contains("consul"), "{}", ran.out);
    server.restart();
    wait_for("Nomad to give up", || !server.is_running());
}

#[cfg(target_os = "linux")]
#[test]
fn the_advice_brings_back_a_server_whose_only_snapshot_is_damaged() {
    let Some(mut server) = Server::nomad(json!({})) else { return };
    server.put("namespace/before", json!({"Name": "before"}));
    server.call("GET", "operator/snapshot", &[]).unwrap();
    server.put("namespace/after", json!({"Name": "after"}));
    server.kill();
    let snapshots = server.desk.path("data/server/raft/snapshots");
    fs::write(snapshots.join(names_in(&snapshots).remove(0)).join("state.bin"), b"\x80\x02\x82").unwrap();

    let report = server.desk.run("doctor data --format json").exits(1).json();
    let advice = &group(&report, "no-snapshot-loads")["examples"][0]["advice"];
    for command in [&advice["command"], &advice["then"][0]] {
        server.shell(&server.desk, command.as_str().unwrap()).exits(0);
    }
    server.restart();
    wait_for("Nomad to lead again", || server.call("GET", "namespaces", &[]).is_ok());
    assert_eq!(column(&server.get("namespaces"), "Name"), ["after", "before", "default"]);
}
