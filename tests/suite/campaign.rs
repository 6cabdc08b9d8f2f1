//! Mutated snapshots, each judged by `verify` and by a real server, and each repaired.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::Mutex,
};

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::{
    support::{
        Desk,
        consul::{Consul, own_sample},
        sample,
        state::{State, gzip, hours_ago, tar, uuid},
    },
    verify::change::{change_record, is_protobuf, paths},
};

/// The CA, intentions, config entries, federation, system metadata, virtual IPs and peerings.
const MESH_TYPES: [u8; 12] = [12, 13, 14, 15, 22, 30, 31, 32, 33, 35, 38, 40];

/// A value of some other type or form than the field has.
pub fn odd_value(rng: &mut Rng, is_protobuf: bool) -> Json {
    let scalars = [json!(""), json!("x"), json!("X-Y"), json!(uuid(7)), json!(0), json!(7), json!(u64::MAX)];
    let of_msgpack = [
        json!(null),
        json!(-1),
        json!(1.5),
        json!(1e300),
        json!(true),
        json!([]),
        json!(["x"]),
        json!([null]),
        json!([{}]),
        json!({}),
        json!({"a": 1}),
        json!({"a": null}),
        json!(hours_ago(1_000_000)),
    ];
    let choices = if is_protobuf { scalars.to_vec() } else { [&scalars[..], &of_msgpack].concat() };
    rng.choice(choices).unwrap()
}

pub fn change_a_field(record: &mut Vec<u8>, rng: &mut Rng) -> String {
    let path = rng.choice(paths(record)).unwrap();
    if rng.u8(..12) == 0 {
        change_record(record, &path, None);
        return format!("{} removed", json!(path));
    }
    let value = odd_value(rng, is_protobuf(record));
    change_record(record, &path, Some(&value));
    format!("{} = {value}", json!(path))
}

pub fn flip_a_bit(record: &mut [u8], rng: &mut Rng) -> String {
    let (place, bit) = (rng.usize(1..record.len()), 1 << rng.u8(..8));
    let before = String::from_utf8_lossy(&record[place.saturating_sub(24)..place]).into_owned();
    record[place] ^= bit;
    format!("bit {bit} of byte {place} flipped, after {before:?}")
}

fn mutant(base: &State, seed: u64) -> (Vec<u8>, String) {
    let (mut state, mut rng) = (base.clone(), Rng::with_seed(seed));
    // The type is chosen first, so that the rare ones get their share. Two types have most of the fields.
    let kinds: BTreeSet<u8> = state.records.iter().map(|record| record[0]).collect();
    let kind = match rng.u8(..5) {
        0 => 0,
        1 => 22,
        _ => rng.choice(kinds).unwrap(),
    };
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
            state.records[at][0] = rng.u8(..44);
            format!("retyped as {}", state.records[at][0])
        }
        4 | 5 => flip_a_bit(&mut state.records[at], &mut rng),
        _ => change_a_field(&mut state.records[at], &mut rng),
    };
    (state.archive(), format!("type {kind}: {what}"))
}

/// Whether the server loads it, and then leads. One that doesn't is replaced. A leader may die of a file
/// only after its write, and the next file then gets the blame, so the cause is printed.
pub fn loads(server: &mut Consul, archive: &[u8]) -> bool {
    let outcome = server.call("PUT", "snapshot", archive).and_then(|_| server.call("PUT", "kv/led", b""));
    let Err(error) = outcome else { return true };
    let log = server.log();
    let panic: Vec<&str> = log.lines().skip_while(|line| !line.starts_with("panic")).take(8).collect();
    println!("the server failed: {error}: {}", panic.join(" "));
    *server = Consul::start().unwrap();
    false
}

/// Makes an archive from a state and a seed, and says what it changed.
type Mutation = fn(&State, u64) -> (Vec<u8>, String);

/// Names what became of an archive, given the server's version.
type Judge = fn(&[u8], &str, &mut Consul) -> &'static str;

fn judge(archive: &[u8], version: &str, server: &mut Consul) -> &'static str {
    let desk = Desk::new();
    if desk.put("a", archive).run(&format!("verify a --target {version}")).passes() {
        return if loads(server, archive) { "both accept" } else { "MISSED" };
    }
    if let Some(failure) = failure_of_repair(&desk, version, server) {
        return failure;
    }
    if setting("SNAPTOOL_TRY_REFUSED", 1) == 0 {
        return "repaired";
    }
    if loads(server, archive) { "only verify refuses" } else { "both refuse" }
}

/// Repairs the file `a`, and has the server load the result.
fn failure_of_repair(desk: &Desk, version: &str, server: &mut Consul) -> Option<&'static str> {
    if !desk.run(&format!("repair a --target {version} --allow-loss -o b")).passes() {
        return Some("NOT REPAIRED");
    }
    (!loads(server, &desk.get("b"))).then_some("REPAIR NOT LOADED")
}

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().unwrap())
}

/// `SNAPTOOL_MUTANTS` sets how many mutants there are, `SNAPTOOL_SEED` the seed of the first, and
/// `SNAPTOOL_SERVERS` how many are judged at once.
fn run_campaign(mutant: Mutation, judge: Judge) {
    let first_seed = setting("SNAPTOOL_SEED", 0);
    let seeds = first_seed..first_seed + setting("SNAPTOOL_MUTANTS", 600);
    judge_mutants(seeds, setting("SNAPTOOL_SERVERS", 8), mutant, judge);
}

/// It runs on the version that `CONSUL_BIN` names.
fn judge_mutants(seeds: Range<u64>, servers: u64, mutant: Mutation, judge: Judge) {
    let Some(version) = Consul::start().map(|server| server.version()) else { return };
    let seeds = Mutex::new(seeds);
    let next_seed = || seeds.lock().unwrap().next();
    let base = State::read(sample(&own_sample()));
    let counts = Mutex::new(BTreeMap::<&str, u64>::new());
    std::thread::scope(|scope| {
        for _ in 0..servers {
            scope.spawn(|| {
                let mut server = Consul::start().unwrap();
                while let Some(seed) = next_seed() {
                    let (archive, what) = mutant(&base, seed);
                    let outcome = judge(&archive, &version, &mut server);
                    println!("{outcome}: seed {seed}, {what}");
                    *counts.lock().unwrap().entry(outcome).or_default() += 1;
                }
            });
        }
    });
    let counts = counts.into_inner().unwrap();
    println!("Consul {version}: {counts:?}");
    for failure in ["MISSED", "NOT REPAIRED", "REPAIR NOT LOADED"] {
        assert_eq!(counts.get(failure), None, "{failure}");
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_first_mutants_that_verify_passes_crash_no_server() {
    judge_mutants(0..24, 2, mutant, judge);
}

/// With `SNAPTOOL_TRY_REFUSED=0`, the server is spared the files that `verify` refuses. Most of them
/// kill it, and most of the time goes into starting the next.
#[test]
#[ignore = "takes some minutes"]
fn no_file_that_verify_passes_crashes_a_server() {
    run_campaign(mutant, judge);
}

/// The checksum is that of the sound state, so `repair` has to salvage.
fn with_a_flip_in_the_mesh(base: &State, seed: u64) -> (Vec<u8>, String) {
    let (mut state, mut rng) = (base.clone(), Rng::with_seed(seed));
    let in_mesh = state.records.iter_mut().filter(|record| MESH_TYPES.contains(&record[0]));
    let record = rng.choice(in_mesh.collect::<Vec<_>>()).unwrap();
    let kind = record[0];
    let what = format!("type {kind}: {}", flip_a_bit(record, &mut rng));
    let mut members = base.members();
    members[1] = ("state.bin", state.bare());
    (gzip(&tar(&members)), what)
}

fn judge_repair(archive: &[u8], version: &str, server: &mut Consul) -> &'static str {
    failure_of_repair(Desk::new().put("a", archive), version, server).unwrap_or("repaired")
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_first_repairs_of_a_flipped_bit_in_the_mesh_crash_no_server() {
    judge_mutants(0..16, 1, with_a_flip_in_the_mesh, judge_repair);
}

#[test]
#[ignore = "takes some minutes"]
fn no_repair_of_a_flipped_bit_in_the_mesh_crashes_a_server() {
    run_campaign(with_a_flip_in_the_mesh, judge_repair);
}

/// Each field of each type and kind once, with a record that has it.
pub fn distinct_fields(state: &State) -> Vec<(usize, Vec<Json>)> {
    let mut seen = BTreeSet::new();
    let mut fields = Vec::new();
    for (at, record) in state.records.iter().enumerate() {
        // A config entry's kind follows the type byte and the head of its string.
        let kind = if record[0] == 22 { &record[4..20] } else { &record[..1] };
        for path in paths(record) {
            let names: Vec<&Json> =
                path.iter().filter(|step| step.is_string() || is_protobuf(record)).collect();
            if seen.insert((kind, path.len(), json!(names).to_string())) {
                fields.push((at, path));
            }
        }
    }
    fields
}

/// Random changes mostly give a field the wrong type. This tries every field with each of some values.
fn try_every_field(msgpack_values: &[Json], protobuf_values: &[Json]) {
    let Some(mut server) = Consul::start() else { return };
    let version = server.version();
    let base = State::read(sample(&own_sample()));
    let (mut passed, mut missed) = (0, Vec::new());
    for (at, path) in distinct_fields(&base) {
        let values = if is_protobuf(&base.records[at]) { protobuf_values } else { msgpack_values };
        for value in values {
            let mut state = base.clone();
            change_record(&mut state.records[at], &path, Some(value));
            let archive = state.archive();
            if Desk::new().put("a", &archive).run(&format!("verify a --target {version}")).passes() {
                passed += 1;
                if !loads(&mut server, &archive) {
                    missed.push(format!("type {}: {} = {value}", state.records[at][0], json!(path)));
                }
            }
        }
    }
    println!("Consul {version}: verify passed {passed} files, and the server refused {}", missed.len());
    assert_eq!(missed, [""; 0]);
}

/// Empty values fit any type, and are what a server's indexes trip over.
#[test]
#[ignore = "takes some minutes"]
fn no_emptied_field_that_verify_passes_crashes_a_server() {
    let msgpack_values = [json!(null), json!("x"), json!([null]), json!([{}]), json!({"": null})];
    try_every_field(&msgpack_values, &[json!(""), json!(0)]);
}

/// This finds a field that the server holds in fewer bits than the tables say.
#[test]
#[ignore = "takes some minutes"]
fn no_extreme_number_that_verify_passes_crashes_a_server() {
    try_every_field(&[json!(-1), json!(i64::MAX)], &[json!(i64::MAX)]);
}
