//! `repair` on files that are cut or corrupt.

use std::ops::Range;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column,
    consul::Consul,
    sample,
    state::{State, body, gzip, tar},
};

/// Where each record is in the state.
fn spans(state: &State) -> Vec<Range<usize>> {
    let mut start = state.bare().len() - state.records.concat().len();
    let mut spans = Vec::new();
    for record in &state.records {
        spans.push(start..start + record.len());
        start += record.len();
    }
    spans
}

fn salvaged(bytes: &[u8]) -> (State, Json) {
    let desk = Desk::new();
    let report = desk.put("a", bytes).json("repair a -o b --allow-loss --target 1.10.12");
    (State::read(desk.path("b")), report)
}

/// The records that the hole doesn't touch, but for checks that lose their service to it.
fn survivors<'a>(state: &'a State, hole: &Range<usize>) -> Vec<&'a Vec<u8>> {
    let mut lost_services = Vec::new();
    let mut untouched = Vec::new();
    for (record, span) in state.records.iter().zip(spans(state)) {
        if span.end <= hole.start || hole.end <= span.start {
            untouched.push(record);
        } else if record[0] == 0 {
            let row = body(record);
            lost_services.push(json!([row["Node"], row["Service"]["ID"]]));
        }
    }
    let is_orphan = |row: Json| {
        let service = row["Check"]["ServiceID"].as_str().unwrap_or("");
        lost_services.contains(&json!([row["Node"], service]))
    };
    untouched.retain(|record| record[0] != 0 || !is_orphan(body(record)));
    untouched
}

/// A lock is released when its session is lost, which is the one change that a kept record may have.
fn is_same_or_released(found: &[u8], wanted: &[u8]) -> bool {
    if found == wanted {
        return true;
    }
    if found[0] != 2 || wanted[0] != 2 {
        return false;
    }
    let (found, wanted) = (body(found), body(wanted));
    let is_released = wanted["Session"] != "" && found["Session"] == "";
    is_released && found["Key"] == wanted["Key"] && found["Value"] == wanted["Value"]
}

/// Zeroes 4 KiB, and expects every other record back.
fn assert_only_touched_are_lost(state: &State, start: usize) {
    let mut bytes = state.bare();
    let hole = start..(start + 4096).min(bytes.len());
    bytes[hole.clone()].fill(0);
    let (result, report) = salvaged(&bytes);
    let expected = survivors(state, &hole);
    let gaps = &report["gaps"];
    assert_eq!(result.records.len(), expected.len(), "at {start}: {gaps}");
    for (found, wanted) in result.records.iter().zip(expected) {
        assert!(is_same_or_released(found, wanted), "at {start}: {gaps}: {}", body(found));
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn zeroing_4_kib_anywhere_loses_only_the_records_that_it_touches() {
    let state = State::read(sample("v1.10.12/rich.snap"));
    // Zeros that lie wholly inside a value lose no record.
    let large = spans(&state).into_iter().max_by_key(Range::len).unwrap();
    let mut rng = fastrand::Rng::with_seed(5);
    let starts = std::iter::repeat_with(|| rng.usize(..state.bare().len() - 4096))
        .filter(|start| !(large.contains(start) && large.contains(&(start + 4096))));
    assert_only_touched_are_lost(&state, 0);
    for start in starts.take(60) {
        assert_only_touched_are_lost(&state, start);
    }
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
        let value = format!("hex:{}", hex::encode(decoys.records.concat()));
        let state = key(key(State::new(), "k0", "v"), "k1", &value);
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
    let whole = std::fs::read(sample("v1.7.3/rich.snap")).unwrap();
    let desk = Desk::new();
    desk.put("a", &whole[..whole.len() / 4]).run("repair a").exits(1).says("--allow-loss");
    desk.run("repair a --allow-loss -o b --target 1.7.3")
        .exits(0)
        .says("Lost whole")
        .says("KVS")
        .says("new checksums");
    let result = State::read(desk.path("b"));
    assert!(result.records.len() > 30 && State::parse(&whole).records.starts_with(&result.records));
    if let Some(server) = Consul::start() {
        server.restore(&desk.get("b"));
    }

    desk.put("a", &whole[..60]).run("repair a --allow-loss").exits(1).says("no whole record");
}

/// Three keys of 8 KiB each, and the same with a block of the middle one zeroed.
fn before_and_after_a_lost_block() -> (State, Vec<u8>) {
    let state = ["a", "b", "c"].iter().fold(State::new(), |state, name| key(state, name, &"v".repeat(8192)));
    let mut bytes = state.bare();
    bytes[12_288..16_384].fill(0);
    // As many zeros as a sector has, but across two of them.
    bytes[1000..1512].fill(0);
    (state, bytes)
}

#[test]
fn a_failed_checksum_names_the_key_whose_value_has_a_zeroed_block() {
    let (state, damaged) = before_and_after_a_lost_block();
    let mut members = state.members();
    members[1] = ("state.bin", damaged);
    let desk = Desk::new();
    desk.put("a", gzip(&tar(&members)));
    let findings = &desk.run("verify a --format json").exits(1).json()["results"][0]["findings"];
    assert_eq!(column(findings, "code"), ["checksum-mismatch", "value-zeroed"]);
    desk.run("verify a").says("1 fault").says("key b has 4.0 KiB of zeros");
    let report = desk.json("repair a --allow-loss -o b");
    assert_eq!(report["zeroed_values"], json!([{"key": "b", "offset": 12_288, "bytes": 4096}]));
    desk.run("repair a --allow-loss --dry-run").exits(0).says("key b has 4.0 KiB of zeros");

    // The new checksum vouches for the zeros.
    assert!(!desk.run("verify b").exits(0).out.contains("zeros"));
}

#[test]
fn a_zeroed_block_after_a_gap_is_found_at_its_place_in_the_input() {
    let (state, mut damaged) = before_and_after_a_lost_block();
    damaged[spans(&state)[0].start..][..10].fill(0xc1);
    let (_, report) = salvaged(&damaged);
    assert_eq!(report["zeroed_values"], json!([{"key": "b", "offset": 12_288, "bytes": 4096}]));
}

#[test]
fn an_unknown_type_in_enterprise_s_own_file_goes_only_if_the_checksum_fails() {
    let state = State::new()
        .written_by("1.19.2+ent")
        .add(2, json!({"CreateIndex": 5, "Key": "k"}))
        .add(60, json!({"ID": "a"}))
        .add(29, json!({"ChunkMap": {}}));
    let mut altered = state.members();
    let mut altered_state = state.clone();
    altered_state.records[3] = State::new().add(60, json!({"ID": "b"})).records.remove(0);
    altered[1].1 = altered_state.bare();

    let desk = Desk::new();
    desk.put("sound", state.archive()).run("repair sound -o kept --allow-loss").exits(0);
    assert_eq!(State::read(desk.path("kept")).of_type(60).len(), 1);
    let report = desk.put("altered", gzip(&tar(&altered))).json("repair altered -o dropped --allow-loss");
    assert!(column(&report["changes"], "code").contains(&"type-unsupported".into()), "{report}");
    assert_eq!(State::read(desk.path("dropped")).of_type(60).len(), 0);
}
