//! Runs every command of ours that any report on a snapshot of Nomad's or Vault's suggests.

use std::{collections::BTreeSet, fs};

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::{VAULT, later, nomad_archive};
use crate::{
    advice::commands_on_page,
    support::{
        Desk, column, sample,
        state::{State, body},
    },
};

const FILE: &str = "'my backup.snap'";

/// Each piece of advice anywhere in a report.
fn advice_in(report: &Json) -> Vec<&Json> {
    match report {
        Json::Object(fields) if fields.contains_key("command") => vec![report],
        Json::Object(fields) => fields.values().flat_map(advice_in).collect(),
        Json::Array(items) => items.iter().flat_map(advice_in).collect(),
        _ => Vec::new(),
    }
}

fn report(desk: &Desk, command: &str) -> Json {
    let ran = desk.run(&format!("{command} --format json"));
    assert!(ran.code < 2, "{command}: {}", ran.err);
    ran.json()
}

/// Runs the advice that a report gave under these criteria, and adds its commands to `followed`.
fn follow(desk: &Desk, advice: &Json, criteria: &str, followed: &mut BTreeSet<String>) {
    let ours = |field: &str| advice[field].as_str()?.strip_prefix("snaptool ");
    let Some(command) = ours("command").filter(|command| followed.insert((*command).into())) else { return };
    if let Some(dry_run) = ours("dry_run") {
        let files = desk.files();
        desk.run(dry_run).exits(0);
        assert_eq!(desk.files(), files, "{dry_run}");
        followed.insert(dry_run.into());
    }
    match command.split(' ').next().unwrap() {
        "prune" => {
            let pruned = desk.json(&format!("{command} -o out --force"));
            assert!(pruned["after"]["records"].as_u64() < pruned["before"]["records"].as_u64(), "{command}");
            if criteria.contains("--deregistered-before") {
                let asked_for = desk.json(&format!("prune {FILE} {criteria} --dry-run"));
                assert_eq!(pruned["removed"], asked_for["removed"], "{command}");
                assert_eq!(pruned["target"], asked_for["target"], "{command}");
            }
        }
        "repair" => {
            desk.run(&format!("{command} -o out --force")).exits(0);
            let left = column(&report(desk, "doctor out")["findings"], "code");
            let mends = advice["mends"].as_array().unwrap();
            assert!(mends.iter().all(|code| !left.iter().any(|left| code == left)), "{command}: {left:?}");
        }
        _ => _ = report(desk, command),
    }
}

/// Returns the commands that were run.
fn follow_all(archive: &[u8], criteria: &str, without_criteria: &[&str]) -> BTreeSet<String> {
    let (desk, mut followed) = (Desk::new(), BTreeSet::new());
    desk.put("my backup.snap", archive);
    for advice in advice_in(&report(&desk, &format!("doctor {FILE} {criteria}"))) {
        follow(&desk, advice, criteria, &mut followed);
    }
    for command in without_criteria {
        for advice in advice_in(&report(&desk, &format!("{command} {FILE}"))) {
            follow(&desk, advice, "", &mut followed);
        }
    }
    desk.run(&format!("report {FILE} {criteria} -o page")).passes();
    for command in commands_on_page(&desk.get("page")) {
        if let Some(command) = command.strip_prefix("snaptool ").filter(|own| !followed.contains(*own)) {
            desk.run(&format!("{command} {}", if command.starts_with("prune") { "--force" } else { "" }))
                .passes();
        }
    }
    followed
}

/// Perhaps a registration without its allocation, and a job without its summary.
fn with_some_faults(mut state: State, rng: &mut Rng) -> State {
    if rng.bool() {
        let gone = state.of_type(21)[0]["AllocID"].clone();
        state.records.retain(|record| record[0] != 4 || body(record)["ID"] != gone);
    }
    if rng.bool() {
        state.records.retain(|record| record[0] != 7 || body(record)["JobID"] != json!("web"));
    }
    state
}

#[test]
#[ignore = "slow, so left to CI"]
fn every_command_that_is_suggested_for_nomad_does_what_was_reported() {
    let (mut rng, mut followed) = (Rng::with_seed(23), Vec::new());
    for hours in [2, 24 * 30] {
        for cutoff in ["", "--deregistered-before 1h", "--deregistered-before 2027-01-02"] {
            for target in ["", "--target 1.11.3"] {
                let archive = nomad_archive(&with_some_faults(later(hours), &mut rng));
                let criteria = format!("{cutoff} {target}");
                followed.extend(follow_all(&archive, &criteria, &["inspect", "stale", "verify"]));
            }
        }
    }
    for name in ["prune", "repair"] {
        assert!(followed.iter().filter(|command| command.starts_with(name)).count() >= 6, "{followed:#?}");
    }
}

#[test]
fn every_command_that_is_suggested_for_vault_does_what_was_reported() {
    // Only Consul's snapshot can be repaired, also where it is Vault's storage.
    for (name, is_repairable) in [(VAULT, false), ("vault/vault-on-consul-1.10.12", true)] {
        let (whole, mut followed) = (fs::read(sample(&format!("{name}.snap"))).unwrap(), BTreeSet::new());
        for archive in [&whole[..], &whole[..whole.len() * 9 / 10]] {
            followed.extend(follow_all(archive, "", &["inspect", "verify"]));
        }
        assert_eq!(followed.iter().any(|command| command.starts_with("repair")), is_repairable, "{name}");
    }
}
