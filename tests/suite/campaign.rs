//! Mutated snapshots, each judged by `verify` and by a real server, and each repaired.

use std::{collections::BTreeMap, sync::Mutex};

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::support::{
    Desk,
    consul::Consul,
    sample,
    state::{State, body, encode, uuid},
};

fn pointers(value: &Json, at: String, found: &mut Vec<String>) {
    match value {
        Json::Object(fields) => fields.iter().for_each(|(key, value)| {
            pointers(value, format!("{at}/{}", key.replace('~', "~0").replace('/', "~1")), found)
        }),
        Json::Array(items) => {
            items.iter().enumerate().for_each(|(n, item)| pointers(item, format!("{at}/{n}"), found))
        }
        _ => {}
    }
    found.push(at);
}

fn mutate_value(value: &mut Json, rng: &mut Rng) -> String {
    let mut all = Vec::new();
    pointers(value, String::new(), &mut all);
    let pointer = rng.choice(all).unwrap();
    let field = value.pointer_mut(&pointer).unwrap();
    let others = [
        json!(null),
        json!(""),
        json!("x"),
        json!(uuid(7)),
        json!(0),
        json!(7),
        json!(-1),
        json!(1.5),
        json!(true),
        json!([]),
        json!(["x"]),
        json!([null]),
        json!({}),
        json!({"a": 1}),
        json!(u64::MAX),
        json!("msgpack:c40161"),
    ];
    *field = match field.as_str() {
        Some(text) if rng.u8(..3) == 0 => {
            rng.choice([json!(""), json!(text.to_uppercase().replace("HEX:", "hex:"))]).unwrap()
        }
        _ => rng.choice(others).unwrap(),
    };
    format!("{pointer} = {field}")
}

/// The kind and the request inside a config entry.
fn mutate_config_entry(record: &[u8], rng: &mut Rng) -> (Json, String) {
    let outer = rmpv::decode::read_value(&mut &record[1..]).unwrap();
    let mut nested = outer.as_slice().unwrap();
    let kind = rmpv::decode::read_value(&mut nested).unwrap();
    let (mut request, mut bytes) = (body(&[&[22], nested].concat()), Vec::new());
    let what = mutate_value(&mut request, rng);
    [json!(kind.as_str()), request].iter().for_each(|part| encode(part, &mut bytes));
    (json!(format!("hex:{}", hex::encode(bytes))), format!("{kind}{what}"))
}

fn mutant(base: &State, seed: u64) -> (State, String) {
    let (mut state, mut rng) = (base.clone(), Rng::with_seed(seed));
    // The type is chosen first, so that the rare ones get their share.
    let kinds: std::collections::BTreeSet<u8> = state.records.iter().map(|record| record[0]).collect();
    let kind = if rng.u8(..4) == 0 { 0 } else { rng.choice(kinds).unwrap() };
    let at = rng
        .choice((0..state.records.len()).filter(|&at| state.records[at][0] == kind).collect::<Vec<_>>())
        .unwrap();
    let (other, record) = (rng.usize(..state.records.len()), state.records[at].clone());
    let what = match rng.u8(..12) {
        0 => {
            state.records.remove(at);
            "dropped".into()
        }
        1 => {
            state.records.insert(other, record);
            "copied".into()
        }
        2 => {
            state.records.swap(at, other);
            "swapped".into()
        }
        3 => {
            state.records[at][0] = rng.u8(..33);
            format!("retyped as {}", state.records[at][0])
        }
        4 | 5 => {
            let (place, bit) = (rng.usize(1..record.len()), 1 << rng.u8(..8));
            state.records[at][place] ^= bit;
            format!(
                "bit {bit} of byte {place} flipped, after {:?}",
                String::from_utf8_lossy(&record[place.saturating_sub(24)..place])
            )
        }
        _ => {
            let (value, what) = if kind == 22 {
                mutate_config_entry(&record, &mut rng)
            } else {
                let mut value = body(&record);
                let what = mutate_value(&mut value, &mut rng);
                (value, what)
            };
            state.records[at].truncate(1);
            encode(&value, &mut state.records[at]);
            what
        }
    };
    (state, format!("seed {seed}, type {kind}: {what}"))
}

/// Whether the server loads it. One that doesn't is replaced.
fn loads(server: &mut Consul, archive: &[u8]) -> bool {
    let has_loaded = server.call("PUT", "snapshot", archive).is_ok() && server.is_running();
    if !has_loaded {
        *server = Consul::start().unwrap();
    }
    has_loaded
}

/// `SNAPTOOL_MUTANTS` sets how many there are.
#[test]
#[ignore = "takes some minutes"]
fn no_file_that_verify_passes_crashes_a_server() {
    let count: u64 = std::env::var("SNAPTOOL_MUTANTS").map_or(600, |count| count.parse().unwrap());
    let (base, outcomes) =
        (State::read(sample("v1.7.3/rich.snap")), Mutex::new(BTreeMap::<&str, Vec<String>>::new()));
    std::thread::scope(|scope| {
        for first in 0..8 {
            let (base, outcomes) = (&base, &outcomes);
            scope.spawn(move || {
                let (desk, mut server) = (Desk::new(), Consul::start().unwrap());
                for (state, what) in (first..count).step_by(8).map(|seed| mutant(base, seed)) {
                    let passes = desk.put("a", state.archive()).run("verify a --target 1.7.3").code == 0;
                    let is_repaired = |server: &mut Consul| {
                        desk.run("repair a --target 1.7.3 --allow-loss -o b --force").code == 0
                            && loads(server, &desk.get("b"))
                    };
                    let outcome = match (passes, loads(&mut server, &state.archive())) {
                        (true, true) => "both accept",
                        (true, false) => "MISSED",
                        (false, _) if !is_repaired(&mut server) => "NOT REPAIRED",
                        (false, true) => "only verify refuses",
                        (false, false) => "both refuse",
                    };
                    outcomes.lock().unwrap().entry(outcome).or_default().push(what);
                }
            });
        }
    });
    let outcomes = outcomes.into_inner().unwrap();
    for (outcome, cases) in &outcomes {
        println!("{outcome}: {}", cases.len());
        cases.iter().filter(|_| !outcome.starts_with("both")).for_each(|case| println!("  {case}"));
    }
    assert!(!outcomes.contains_key("MISSED") && !outcomes.contains_key("NOT REPAIRED"));
}
