//! What holds for any snapshot, tried on seeded ones from `generate`.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::{
    Desk,
    state::{State, body, gunzip},
};

const SEEDS: std::ops::Range<u64> = 0..12;

/// Writes `a`, of up to some MiB, so that it spans several batches.
fn generated(desk: &Desk, rng: &mut Rng) -> State {
    let flags = format!(
        "--seed {} --pods {} --dead {}% --upstreams {} --services {} --nodes {} --vms {} --kv {} --sessions {} --tokens {} --target {} {}",
        rng.u32(..),
        rng.u32(20..150),
        rng.u32(..=100),
        rng.u32(..4),
        rng.u32(..4),
        rng.u32(1..5),
        rng.u32(5..30),
        rng.u32(10..300),
        rng.u32(1..40),
        rng.u32(1..50),
        rng.choice(["1.7.3", "1.10.12", "1.16.0"]).unwrap(),
        if rng.bool() { "--locks" } else { "" },
    );
    desk.run(&format!("generate {flags} -o a --force")).exits(0);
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

#[test]
fn any_prune_verifies_is_idempotent_and_keeps_what_it_did_not_select() {
    let desk = Desk::new();
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let before = generated(&desk, rng);
        let (registers, keys) = (before.of_type(0), before.of_type(2));
        let node = rng.choice(&registers[3..]).unwrap()["Node"].as_str().unwrap();
        let key = rng.choice(&keys).unwrap()["Key"].as_str().unwrap();
        let prefix = &key[..rng.usize(1..=key.len())];
        let by_age = "--deregistered-before 24h --allow-outage";
        desk.run(&format!("prune a {by_age} --node {node} --kv-prefix {prefix} -o b --force")).exits(0);
        desk.run("verify b").exits(0);
        desk.run(&format!("prune b {by_age} -o c --force")).exits(0);
        let after = State::read(desk.path("b"));
        assert!(after.bare() == State::read(desk.path("c")).bare(), "seed {seed}");

        let checks = registers.iter().map(|register| &register["Check"]);
        let failing: BTreeSet<&str> = checks
            .filter(|check| check["Status"] == "critical")
            .filter_map(|check| check["ServiceID"].as_str())
            .collect();
        let is_failing = |id: Option<&str>| {
            id.is_some_and(|id| {
                failing.contains(id)
                    || id.strip_suffix("-sidecar-proxy").is_some_and(|served| failing.contains(served))
            })
        };
        let its_sessions: Vec<_> = before
            .of_type(3)
            .into_iter()
            .filter(|session| session["Node"] == node)
            .map(|session| session["ID"].clone())
            .collect();
        let kept: BTreeSet<&Vec<u8>> = after.records.iter().collect();
        for record in &before.records {
            let row = body(record);
            let is_selected = match record[0] {
                0 => {
                    row["Node"] == node
                        || is_failing(row["Service"]["ID"].as_str().or(row["Check"]["ServiceID"].as_str()))
                }
                2 => {
                    row["Key"].as_str().unwrap().starts_with(prefix) || its_sessions.contains(&row["Session"])
                }
                3 => row["Node"] == node,
                6 => row[0]["Node"] == node,
                // Index rows move with their tables.
                16 => continue,
                _ => false,
            };
            assert_eq!(kept.contains(record), !is_selected, "seed {seed}: {row}");
        }
    }
}

#[test]
fn every_container_and_thread_count_gives_the_same_reports() {
    let desk = Desk::new();
    for seed in SEEDS.step_by(4) {
        let state = generated(&desk, &mut Rng::with_seed(seed));
        desk.put("tar", gunzip(&desk.get("a")))
            .put("zst", zstd::encode_all(&gunzip(&desk.get("a"))[..], 1).unwrap());
        desk.run(&format!("convert a --to directory -o dir{seed}")).exits(0);
        let directory = format!("dir{seed}/{}", state.meta["ID"].as_str().unwrap());
        let reports = |way: &str| {
            let part = |command: &str, field: &str| desk.json(&format!("{command} {way}"))[field].take();
            let parts = [("inspect", "types"), ("inspect", "owners"), ("stale --instances", "instances")]
                .map(|(command, field)| part(command, field));
            assert!(parts.iter().all(|part| !part.is_null()));
            (parts, desk.run(&format!("decode {way}")).out)
        };
        let expected = reports("a --threads 1");
        for way in
            ["a --threads 2", "a --threads 7", "tar", "zst", &directory, &format!("{directory} --no-mmap")]
        {
            assert!(reports(way) == expected, "seed {seed}: {way}");
        }
    }
}
