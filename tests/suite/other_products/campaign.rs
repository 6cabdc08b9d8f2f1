//! Mutated snapshots of Nomad's, each judged by `verify` and by the real program.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rmpv::Value;
use serde_json::{Value as Json, json};

use super::{
    as_type_0, nomad, nomad_archive,
    servers::{Server, bare_command, nomad_binary},
    set,
};
use crate::{
    campaign::{change_a_field, flip_a_bit, setting},
    support::{
        Desk,
        consul::wait_for,
        finish,
        state::{State, body},
    },
    verify::change::{change_record, paths},
};

/// Nodes, jobs and allocations have most of the fields.
const LARGE_TYPES: [u8; 3] = [0, 1, 4];

fn mutant(base: &State, seed: u64) -> (State, String) {
    let (mut state, mut rng) = (base.clone(), Rng::with_seed(seed));
    // The type is chosen first, so that the rare ones get their share.
    let kinds: BTreeSet<u8> = state.records.iter().map(|record| record[0]).collect();
    let kind = if rng.bool() { rng.choice(LARGE_TYPES) } else { rng.choice(kinds) }.unwrap();
    let of_kind: Vec<usize> = (0..state.records.len()).filter(|&at| state.records[at][0] == kind).collect();
    let at = rng.choice(of_kind).unwrap();
    let other = rng.usize(..state.records.len());
    let what = match rng.u8(..16) {
        0 => {
            state.records.remove(at);
            "dropped".into()
        }
        1 => {
            state.records.insert(other, base.records[at].clone());
            "copied".into()
        }
        2 => {
            state.records[at][0] = rng.u8(..34);
            format!("retyped as {}", state.records[at][0])
        }
        3..=5 => flip_a_bit(&mut state.records[at], &mut rng),
        _ => as_type_0(&mut state.records[at], |record| change_a_field(record, &mut rng)),
    };
    (state, format!("seed {seed}, type {kind}: {what}"))
}

/// With no scheduler, so that it does nothing but load and lead.
fn start() -> Option<Server> {
    Server::nomad(json!({"num_schedulers": 0}))
}

/// Why the server did not restore it and go on answering. One that did not is replaced.
fn refusal(server: &mut Server, archive: &[u8]) -> Option<String> {
    let restored = server.call("PUT", "operator/snapshot", archive);
    let error = restored.and_then(|_| server.call("GET", "namespaces", &[])).err()?;
    let log = server.log();
    let panic = log.find("panic: ").map(|start| log[start..].lines().take(12).collect::<Vec<_>>().join("\n"));
    *server = start().unwrap();
    Some(panic.unwrap_or(error))
}

/// This command runs a server's restore, and is quicker than a server that dies and must be replaced.
fn loads_offline(desk: &Desk, file: &str) -> bool {
    let mut command = bare_command(&nomad_binary().unwrap(), desk);
    finish(command.args(["operator", "snapshot", "state", file]), None).code == 0
}

fn passes_verify(desk: &Desk, archive: &[u8]) -> bool {
    desk.put("a", archive).run("verify a --target 1.11.3").passes()
}

fn judge(state: &State, server: &mut Server) -> (&'static str, String) {
    let (desk, archive) = (Desk::new(), nomad_archive(state));
    if passes_verify(&desk, &archive) {
        return refusal(server, &archive).map_or(("both accept", String::new()), |why| ("MISSED", why));
    }
    if !desk.run("repair a --target 1.11.3 --allow-loss -o b").passes() {
        return ("NOT REPAIRED", String::new());
    }
    if let Some(why) = refusal(server, &desk.get("b")) {
        return ("REPAIR NOT LOADED", why);
    }
    (if loads_offline(&desk, "a") { "only verify refuses" } else { "both refuse" }, String::new())
}

fn run_campaign(seeds: std::ops::Range<u64>) {
    let Some(mut server) = start() else { return };
    let base = nomad();
    let mut counts = BTreeMap::<&str, u64>::new();
    for seed in seeds {
        let (state, what) = mutant(&base, seed);
        let (outcome, why) = judge(&state, &mut server);
        if !outcome.starts_with("both") {
            println!("{outcome}: {what}\n{why}");
        }
        *counts.entry(outcome).or_default() += 1;
    }
    println!("{counts:?}");
    assert!(counts.contains_key("both accept") && counts.contains_key("both refuse"));
    for failure in ["MISSED", "NOT REPAIRED", "REPAIR NOT LOADED"] {
        assert_eq!(counts.get(failure), None, "{failure}");
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn nomad_restores_the_first_mutants_that_verify_passes() {
    run_campaign(0..20);
}

/// `SNAPTOOL_MUTANTS` sets how many mutants there are, and `SNAPTOOL_SEED` the seed of the first.
#[test]
#[ignore = "takes some minutes"]
fn nomad_restores_every_mutant_that_verify_passes() {
    let first_seed = setting("SNAPTOOL_SEED", 0);
    run_campaign(first_seed..first_seed + setting("SNAPTOOL_MUTANTS", 2000));
}

/// What a leader does with a record depends on its status, such as whether a deployment is running.
fn status(record: &[u8]) -> String {
    let body = body(record);
    format!("{} {}", body["Status"], body["ClientStatus"])
}

/// Each field of each type and status once, with a record that has it.
fn distinct_fields(state: &State) -> Vec<(usize, Vec<Json>)> {
    let mut seen = BTreeSet::new();
    let mut fields = Vec::new();
    for (at, record) in state.records.iter().enumerate() {
        let status = status(record);
        for path in as_type_0(&mut record.clone(), |record| paths(record)) {
            // The keys that users choose are in lower case.
            let is_field =
                |step: &&Json| step.as_str().is_some_and(|name| name.starts_with(char::is_uppercase));
            let names: Vec<&Json> = path.iter().filter(is_field).collect();
            if seen.insert((record[0], status.clone(), path.len(), json!(names).to_string())) {
                fields.push((at, path));
            }
        }
    }
    fields
}

/// Random changes mostly give a field the wrong type. This tries every field with values that fit, since
/// those are what a server trips over. `values_for` is given the value that the field has.
fn try_every_field(values_for: fn(&Value) -> Vec<Json>) {
    let Some(mut server) = start() else { return };
    let base = nomad();
    let (mut tried, mut passed, mut missed) = (0, 0, 0);
    for (at, path) in distinct_fields(&base) {
        let mut scratch = base.records[at].clone();
        let old_value = as_type_0(&mut scratch, |record| change_record(record, &path, Some(&Json::Null)));
        for value in values_for(&old_value) {
            let mut state = base.clone();
            set(&mut state.records[at], json!(path), value.clone());
            let archive = nomad_archive(&state);
            if state.records[at] == base.records[at] {
                continue;
            }
            tried += 1;
            if !passes_verify(&Desk::new(), &archive) {
                continue;
            }
            passed += 1;
            if let Some(why) = refusal(&mut server, &archive) {
                println!("MISSED: type {}: {} = {value}\n{why}", state.records[at][0], json!(path));
                missed += 1;
            }
        }
    }
    println!("verify passed {passed} files, and the server refused {missed}");
    // Most such values do no harm, so a `verify` that refuses most of them is wrong too.
    assert!(2 * passed > tried, "verify passed only {passed} of {tried}");
    assert_eq!(missed, 0);
}

#[test]
#[ignore = "takes some minutes"]
fn nomad_restores_every_emptied_field_that_verify_passes() {
    try_every_field(|_| vec![json!(null), json!([null]), json!({"": null})]);
}

#[test]
#[ignore = "takes some minutes"]
fn nomad_restores_every_odd_value_that_verify_passes() {
    try_every_field(|value| match value {
        Value::String(_) => vec![json!("odd")],
        Value::Integer(_) | Value::F32(_) | Value::F64(_) => vec![json!(-1), json!(i64::MAX)],
        Value::Boolean(flag) => vec![json!(!flag)],
        _ => Vec::new(),
    });
}

/// `verify` gives `reason`, a server restores the repair, and the same server dies of the state itself.
fn assert_fatal_until_repaired(state: &State, reason: &str) {
    let desk = Desk::new();
    desk.put("a", nomad_archive(state)).run("verify a").exits(1).says(reason);
    desk.run("repair a --allow-loss -o b").exits(0);

    let Some(mut server) = start() else { return };
    assert_eq!(refusal(&mut server, &desk.get("b")), None);
    let _ = server.call("PUT", "operator/snapshot", &desk.get("a"));
    wait_for("the leader to die", || server.log().contains("panic: "));
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_leader_dies_of_a_nil_group_in_unfinished_work_unless_it_is_repaired() {
    for (type_byte, status, field, group) in [
        (10, "running", "TaskGroups", json!(null)),
        (3, "blocked", "FailedTGAllocs", json!(null)),
        (3, "blocked", "FailedTGAllocs", json!({"ResourcesExhausted": {"task": null}})),
    ] {
        let mut state = nomad();
        let is_wanted = |record: &&mut Vec<u8>| record[0] == type_byte && body(record)["Status"] == status;
        set(state.records.iter_mut().find(is_wanted).unwrap(), json!([field, "main"]), group);
        assert_fatal_until_repaired(&state, &format!("nil among its {field}"));
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_leader_dies_of_an_unknown_status_or_too_wide_a_number_unless_it_is_repaired() {
    let key_type = json!(["WrappedKeys", 0, "WrappedRSAKey", "KeyInfo", "KeyType"]);
    for (type_byte, path, value, reason) in [
        (3, json!(["Status"]), json!("Complete"), "a Status that Nomad does not know"),
        // The repair must not make the text "7" of this one.
        (3, json!(["Status"]), json!(7), "Status"),
        (30, key_type, json!(1_i64 << 31), "KeyType"),
    ] {
        let mut state = nomad();
        set(state.records.iter_mut().find(|record| record[0] == type_byte).unwrap(), path, value);
        assert_fatal_until_repaired(&state, reason);
    }
}
