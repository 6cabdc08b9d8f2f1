//! What holds for any snapshot, tried on seeded ones from `generate`.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value as Json;

use crate::support::{
    Desk,
    state::{State, body, gunzip},
};

const SEEDS: std::ops::Range<u64> = 0..12;

/// Writes `a`, of up to some MiB, so that it spans several batches.
fn generated(desk: &Desk, rng: &mut Rng) -> State {
    let flags = [
        format!("--seed {}", rng.u32(..)),
        format!("--pods {}", rng.u32(20..150)),
        format!("--dead {}%", rng.u32(..=100)),
        format!("--upstreams {}", rng.u32(..4)),
        format!("--services {}", rng.u32(..4)),
        format!("--nodes {}", rng.u32(1..5)),
        format!("--vms {}", rng.u32(5..30)),
        format!("--kv {}", rng.u32(10..300)),
        format!("--sessions {}", rng.u32(1..40)),
        format!("--tokens {}", rng.u32(1..50)),
        format!("--target {}", rng.choice(["1.7.3", "1.10.12", "1.16.0"]).unwrap()),
    ];
    let locks = if rng.bool() { "--locks" } else { "" };
    desk.run(&format!("generate {} {locks} -o a --force", flags.join(" "))).exits(0);
    State::read(desk.path("a"))
}

#[test]
fn a_rewrite_that_removes_nothing_keeps_the_state_s_bytes() {
    let desk = Desk::new();
    for seed in SEEDS {
        let before = generated(&desk, &mut Rng::with_seed(seed));
        desk.run("prune a --before-index 1 -o b --force").exits(0);
        assert!(State::read(desk.path("b")).bare() == before.bare(), "seed {seed}");
    }
}

/// Our own idea of what a prune by age, by one node and by one key prefix removes or changes.
struct Selection<'a> {
    node: &'a str,
    key_prefix: &'a str,
    failing_services: BTreeSet<String>,
    sessions_of_node: Vec<Json>,
}

impl<'a> Selection<'a> {
    fn new(state: &State, node: &'a str, key_prefix: &'a str) -> Self {
        let mut failing_services = BTreeSet::new();
        for register in state.of_type(0) {
            let check = &register["Check"];
            if check["Status"] == "critical" {
                failing_services.insert(check["ServiceID"].as_str().unwrap().to_owned());
            }
        }
        let on_node = state.of_type(3).into_iter().filter(|session| session["Node"] == node);
        let sessions_of_node = on_node.map(|session| session["ID"].clone()).collect();
        Self { node, key_prefix, failing_services, sessions_of_node }
    }

    fn is_failing(&self, service_id: &str) -> bool {
        let served = service_id.strip_suffix("-sidecar-proxy").unwrap_or(service_id);
        self.failing_services.contains(service_id) || self.failing_services.contains(served)
    }

    fn covers(&self, type_byte: u8, row: &Json) -> bool {
        match type_byte {
            0 => {
                let service_id = row["Service"]["ID"].as_str().or(row["Check"]["ServiceID"].as_str());
                row["Node"] == self.node || service_id.is_some_and(|id| self.is_failing(id))
            }
            2 => {
                row["Key"].as_str().unwrap().starts_with(self.key_prefix)
                    || self.sessions_of_node.contains(&row["Session"])
            }
            3 => row["Node"] == self.node,
            6 => row[0]["Node"] == self.node,
            _ => false,
        }
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn any_prune_verifies_is_idempotent_and_keeps_what_it_did_not_select() {
    let desk = Desk::new();
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let before = generated(&desk, rng);
        let registers = before.of_type(0);
        let keys = before.of_type(2);
        // The first three are the server's.
        let node = rng.choice(&registers[3..]).unwrap()["Node"].as_str().unwrap();
        let key = rng.choice(&keys).unwrap()["Key"].as_str().unwrap();
        let prefix = &key[..rng.usize(1..=key.len())];
        let by_age = "--deregistered-before 24h --allow-outage";
        desk.run(&format!("prune a {by_age} --node {node} --kv-prefix {prefix} -o b --force")).exits(0);
        desk.run("verify b").exits(0);
        desk.run(&format!("prune b {by_age} -o c --force")).exits(0);
        let after = State::read(desk.path("b"));
        assert!(after.bare() == State::read(desk.path("c")).bare(), "seed {seed}");

        let selection = Selection::new(&before, node, prefix);
        let kept: BTreeSet<&Vec<u8>> = after.records.iter().collect();
        // Index rows move with their tables.
        for record in before.records.iter().filter(|record| record[0] != 16) {
            let row = body(record);
            assert_eq!(kept.contains(record), !selection.covers(record[0], &row), "seed {seed}: {row}");
        }
    }
}

/// What `inspect`, `stale` and `decode` say of an input.
fn reports(desk: &Desk, input: &str) -> ([Json; 3], String) {
    let mut inspection = desk.json(&format!("inspect {input}"));
    let mut stale = desk.json(&format!("stale --instances {input}"));
    let parts = [inspection["types"].take(), inspection["owners"].take(), stale["instances"].take()];
    assert!(parts.iter().all(|part| !part.is_null()));
    let decoded = desk.run(&format!("decode {input}")).exits(0).out;
    assert!(!decoded.is_empty());
    (parts, decoded)
}

#[test]
fn every_container_and_thread_count_gives_the_same_reports() {
    let desk = Desk::new();
    for seed in SEEDS.step_by(4) {
        let state = generated(&desk, &mut Rng::with_seed(seed));
        let tar = gunzip(&desk.get("a"));
        desk.put("tar", &tar).put("zst", zstd::encode_all(&tar[..], 1).unwrap());
        desk.run(&format!("convert a --to directory -o dir{seed}")).exits(0);
        let directory = format!("dir{seed}/{}", state.meta["ID"].as_str().unwrap());
        let expected = reports(&desk, "a --threads 1");
        for input in ["a --threads 2", "a --threads 7", "tar", "zst", &directory] {
            assert!(reports(&desk, input) == expected, "seed {seed}: {input}");
        }
    }
}
