//! `generate`

use crate::support::{Desk, consul::Consul, length, state::State};

const MIX: &str =
    "--pods 40 --dead 75% --upstreams 3 --services 2 --vms 10 --kv 300 --sessions 7 --locks --tokens 20";

#[test]
fn a_seed_fixes_the_bytes() {
    let desk = Desk::new();
    for flags in ["-o a --threads 1", "-o b --threads 4", "-o c --seed 2"] {
        desk.run(&format!("generate {MIX} {flags}")).exits(0);
    }
    assert!(desk.get("a") == desk.get("b"));
    assert!(desk.get("a") != desk.get("c"));
}

#[test]
fn a_refusal_names_the_flag() {
    let desk = Desk::new();
    desk.run("generate").exits(2).says("--pods");
    for (flags, message) in [
        ("--dead 150%", "--dead is over 100%"),
        ("--upstreams 1001", "--upstreams is over the limit of 1,000"),
        ("--services-per-vm 100001", "--services-per-vm is over the limit of 100,000"),
        ("--value-size 513KiB", "--value-size is over Consul's limit of 512 KiB"),
    ] {
        desk.run(&format!("generate --pods 1 {flags}")).exits(2).says(message);
    }
}

#[test]
fn the_dead_share_is_what_a_prune_removes() {
    let desk = Desk::new();
    desk.run(&format!("generate {MIX} -o a")).exits(0);
    let removed = &desk.json("prune a --deregistered-before 24h --dry-run")["removed"];
    assert_eq!([&removed["instance"], &removed["sidecar"], &removed["check"]], [30, 30, 90]);
}

#[test]
fn a_real_server_restores_all_of_it() {
    let Some(server) = Consul::start() else { return };
    let desk = Desk::new();
    desk.run(&format!("generate {MIX} -o a")).exits(0);
    server.restore(&desk.get("a"));
    assert_eq!(length(&server.get("catalog/service/workflow-worker")), 20);
    assert_eq!(length(&server.get("health/state/critical")), 90);
    assert_eq!(length(&server.get("kv/app/?keys")), 300);
    assert_eq!(length(&server.get("session/list")), 7);
    let ours = State::read(desk.path("a"));
    let theirs = server.save();
    assert_eq!([2, 6, 17].map(|kind| theirs.of_type(kind).len()), [307, 10, 60]);
    assert_eq!(ours.of_type(2), theirs.of_type(2));
}
