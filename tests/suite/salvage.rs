//! `repair` on files that are cut or corrupt.

use std::ops::Range;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk,
    consul::Consul,
    sample,
    state::{State, body},
};

/// Where each record is in the state.
fn spans(state: &State) -> Vec<Range<usize>> {
    let mut at = state.bare().len() - state.records.concat().len();
    state
        .records
        .iter()
        .map(|record| {
            at += record.len();
            at - record.len()..at
        })
        .collect()
}

fn salvaged(bytes: &[u8]) -> (State, Json) {
    let desk = Desk::new();
    let report = desk.put("a", bytes).json("repair a -o b --allow-loss --target 1.10.12");
    (State::read(desk.path("b")), report)
}

/// Zeroes 4 KiB, and expects every other record back, but for checks that lose their service.
fn assert_only_touched_are_lost(state: &State, start: usize) {
    let mut bytes = state.bare();
    let hole = start..(start + 4096).min(bytes.len());
    bytes[hole.clone()].fill(0);
    let (result, report) = salvaged(&bytes);
    let (touched, whole): (Vec<_>, Vec<_>) = state
        .records
        .iter()
        .zip(spans(state))
        .partition(|(_, span)| span.start < hole.end && hole.start < span.end);
    let lost_services: Vec<Json> = touched
        .iter()
        .filter(|(record, _)| record[0] == 0)
        .map(|(record, _)| body(record))
        .map(|row| json!([row["Node"], row["Service"]["ID"]]))
        .collect();
    let is_orphan = |record: &[u8]| {
        record[0] == 0
            && lost_services.contains(&json!([
                body(record)["Node"],
                body(record)["Check"]["ServiceID"].as_str().unwrap_or("")
            ]))
    };
    let expected: Vec<&Vec<u8>> =
        whole.iter().map(|(record, _)| *record).filter(|record| !is_orphan(record)).collect();
    // A lock is released when its session is lost, which is the one change that a kept record may have.
    let is_same = |(found, wanted): (&Vec<u8>, &&Vec<u8>)| {
        found == *wanted || found[0] == 2 && body(found)["Key"] == body(wanted)["Key"]
    };
    assert!(
        result.records.len() == expected.len() && result.records.iter().zip(&expected).all(is_same),
        "at {start}: {} of {}: {}",
        result.records.len(),
        expected.len(),
        report["gaps"]
    );
}

#[test]
fn zeroing_4_kib_anywhere_loses_only_the_records_that_it_touches() {
    let state = State::read(sample("v1.10.12/rich.snap"));
    // Zeros that lie wholly inside a value can't be seen.
    let large = spans(&state).into_iter().max_by_key(Range::len).unwrap();
    let mut rng = fastrand::Rng::with_seed(5);
    let starts = std::iter::repeat_with(|| rng.usize(..state.bare().len() - 4096))
        .filter(|start| !(large.contains(start) && large.contains(&(start + 4096))));
    [0].into_iter().chain(starts.take(60)).for_each(|start| assert_only_touched_are_lost(&state, start));
}

#[test]
#[ignore = "takes a minute"]
fn the_same_holds_in_the_middle_of_100_mb() {
    let desk = Desk::new();
    desk.run("generate --pods 13000 --tokens 30000 --kv 30000 -o a").exits(0);
    let state = State::read(desk.path("a"));
    assert!(state.bare().len() > 100_000_000);
    assert_only_touched_are_lost(&state, state.bare().len() / 2);
}

fn key(state: State, key: &str, value: &str) -> State {
    state.add(2, json!({"CreateIndex": 1, "Key": key, "Value": value}))
}

#[test]
fn records_inside_a_value_are_not_taken_for_real_ones() {
    for prefix in ["a", "z"] {
        let decoys = (0..5).fold(State::new(), |state, n| key(state, &format!("{prefix}-decoy-{n}"), "x"));
        let state =
            key(key(State::new(), "k0", "v"), "k1", &format!("hex:{}", hex::encode(decoys.records.concat())));
        let state = (2..7).fold(state, |state, n| key(state, &format!("k{n}"), "v"));
        let outer = spans(&state)[1].clone();
        // Once the value's own length survives, and once it doesn't.
        for end in [outer.start + 8, outer.end - decoys.records.concat().len()] {
            let mut bytes = state.bare();
            bytes[outer.start..end].fill(0);
            assert_eq!(
                salvaged(&bytes).0.records,
                [&state.records[..1], &state.records[2..]].concat(),
                "{prefix} {end}"
            );
        }
    }
}

#[test]
fn a_length_that_lies_swallows_no_record() {
    let state = (0..20).fold(State::new(), |state, n| key(state, &format!("k{n:02}"), &"v".repeat(40)));
    let mut bytes = state.bare();
    bytes[spans(&state)[3].end - 41] = 200;
    assert_eq!(salvaged(&bytes).0.records, [&state.records[..3], &state.records[4..]].concat());
}

#[test]
fn a_cut_archive_gives_what_it_has_and_names_the_tables_lost() {
    let (whole, desk) = (std::fs::read(sample("v1.7.3/rich.snap")).unwrap(), Desk::new());
    desk.put("a", &whole[..whole.len() / 4]).run("repair a").exits(1).says("--allow-loss");
    desk.run("repair a --allow-loss -o b --target 1.7.3")
        .exits(0)
        .says("Lost whole")
        .says("KVS")
        .says("new checksums");
    let result = State::read(desk.path("b"));
    assert!(result.records.len() > 30 && State::parse(&whole).records.starts_with(&result.records));
    Consul::start().inspect(|server| server.restore(&desk.get("b")));

    desk.put("a", &whole[..60]).run("repair a --allow-loss").exits(1).says("no whole record");
}
