//! `verify` against what real servers did with the same files.

use std::collections::BTreeMap;

use fastrand::Rng;
use rayon::prelude::*;
use rmpv::Value;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::change::{change_record, is_protobuf};
use crate::{
    campaign::{distinct_fields, loads, odd_value, setting},
    support::{
        Desk,
        consul::Consul,
        sample,
        state::{State, gunzip, gzip},
    },
};

/// One change to a sample, and what the version that wrote the sample did with the result.
#[derive(Debug, Deserialize, Serialize)]
struct Verdict {
    /// From 1.
    record: usize,
    path: Vec<Json>,
    #[serde(default)]
    value: Json,
    #[serde(default)]
    remove: bool,
    loads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    BothAccept,
    BothRefuse,
    Missed,
    /// The server reads a list as a struct's fields in order, and a map as a list of keys and values.
    RefusedListForMap,
    Refused,
}

fn judge(base: &State, version: &str, verdict: &Verdict) -> Outcome {
    let mut state = base.clone();
    let new = if verdict.remove { None } else { Some(&verdict.value) };
    let old = change_record(&mut state.records[verdict.record - 1], &verdict.path, new);
    let ran = Desk::new().put("a", state.archive()).run(&format!("verify a --target {version}"));
    assert!(ran.code < 2, "{verdict:?}: {}", ran.err);
    let is_list_for_map = match old {
        Value::Map(_) => verdict.value.is_array(),
        Value::Array(_) => verdict.value.is_object(),
        // What the field holds doesn't show in a nil.
        Value::Nil => verdict.value.is_array() || verdict.value.is_object(),
        _ => false,
    };
    match (ran.code == 0, verdict.loads) {
        (true, true) => Outcome::BothAccept,
        (true, false) => Outcome::Missed,
        (false, false) => Outcome::BothRefuse,
        (false, true) if is_list_for_map => Outcome::RefusedListForMap,
        (false, true) => Outcome::Refused,
    }
}

/// The verdicts on the changes to a sample lie beside it.
fn verdicts_file(file: &str) -> String {
    sample(&file.replace(".snap", ".verdicts.jsonl.gz"))
}

/// Writes the verdicts of `CONSUL_BIN` on `SNAPTOOL_MUTANTS` changes to the sample that `SNAPTOOL_RECORD`
/// names.
#[test]
#[ignore = "writes to testdata"]
fn record_the_verdicts_of_a_real_server() {
    let Ok(file) = std::env::var("SNAPTOOL_RECORD") else { return };
    let (base, mut rng) = (State::read(sample(&file)), Rng::with_seed(setting("SNAPTOOL_SEED", 0)));
    let mut verdicts = Vec::new();
    for (at, path) in rng.choose_multiple(distinct_fields(&base), setting("SNAPTOOL_MUTANTS", 300) as usize) {
        let value = odd_value(&mut rng, is_protobuf(&base.records[at]));
        verdicts.push(Verdict { record: at + 1, path, value, remove: false, loads: false });
    }
    let share = verdicts.len().div_ceil(setting("SNAPTOOL_SERVERS", 8) as usize);
    std::thread::scope(|scope| {
        for verdicts in verdicts.chunks_mut(share) {
            scope.spawn(|| {
                let mut server = Consul::start().unwrap();
                for verdict in verdicts {
                    let mut state = base.clone();
                    change_record(
                        &mut state.records[verdict.record - 1],
                        &verdict.path,
                        Some(&verdict.value),
                    );
                    verdict.loads = loads(&mut server, &state.archive());
                }
            });
        }
    });
    assert!(verdicts.iter().any(|verdict| verdict.loads), "the server loads no form of {file}");
    let lines: String =
        verdicts.iter().map(|verdict| serde_json::to_string(verdict).unwrap() + "\n").collect();
    std::fs::write(verdicts_file(&file), gzip(lines.as_bytes())).unwrap();
}

fn hold_against_verdicts(file: &str) {
    let version = file.split('/').next().unwrap().trim_start_matches('v');
    let base = State::read(sample(file));
    let lines = gunzip(&std::fs::read(verdicts_file(file)).unwrap());
    let verdicts: Vec<Verdict> =
        serde_json::Deserializer::from_slice(&lines).into_iter().map(Result::unwrap).collect();
    let outcomes: Vec<Outcome> = verdicts.par_iter().map(|verdict| judge(&base, version, verdict)).collect();

    let mut counts = BTreeMap::<Outcome, usize>::new();
    for (outcome, verdict) in outcomes.iter().zip(&verdicts) {
        *counts.entry(*outcome).or_default() += 1;
        if matches!(outcome, Outcome::Missed | Outcome::Refused) {
            println!("{outcome:?}: type {}, {verdict:?}", base.records[verdict.record - 1][0]);
        }
    }
    println!("{version}: {counts:?}");
    let count = |outcome: Outcome| counts.get(&outcome).copied().unwrap_or(0);
    assert_eq!(count(Outcome::Missed), 0);
    assert!(2 * count(Outcome::BothRefuse) > verdicts.len());
    assert!(10 * count(Outcome::Refused) < count(Outcome::Refused) + count(Outcome::BothAccept));
}

#[test]
#[ignore = "slow, so left to CI"]
fn no_change_that_was_fatal_on_1_10_12_passes() {
    hold_against_verdicts("v1.10.12/rich.snap");
}

#[test]
#[ignore = "slow, so left to CI"]
fn no_change_that_was_fatal_on_1_12_0_passes() {
    hold_against_verdicts("v1.12.0/rich.snap");
}

#[test]
#[ignore = "slow, so left to CI"]
fn no_change_that_was_fatal_on_1_13_9_passes() {
    hold_against_verdicts("v1.13.9/rich.snap");
}

#[test]
#[ignore = "slow, so left to CI"]
fn no_change_that_was_fatal_on_1_14_11_passes() {
    hold_against_verdicts("v1.14.11/rich.snap");
}

#[test]
#[ignore = "slow, so left to CI"]
fn no_change_that_was_fatal_on_1_15_10_or_later_passes() {
    for file in
        ["v1.15.10/rich.snap", "v1.17.3/rich.snap", "v1.19.2/rich.snap", "v1.22.0/cascade/before.snap"]
    {
        hold_against_verdicts(file);
    }
}

#[test]
fn each_sample_passes_for_just_the_versions_that_loaded_it() {
    let table = std::fs::read_to_string(sample("loads-on.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    assert_eq!(rows.len(), 49);
    for row in rows {
        let (file, version, loads) = (row[0], row[1], row[2] == "true");
        let ran = Desk::new().run(&format!("verify @{file} --target {version}"));
        assert_eq!(ran.code, i32::from(!loads), "{file} on {version}: {}", ran.out);
    }
}
