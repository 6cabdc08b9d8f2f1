//! `generate`

use crate::support::{Desk, consul::Consul, state::State};

const MIX: &str =
    "--pods 40 --dead 75% --upstreams 3 --services 2 --vms 10 --kv 300 --sessions 7 --locks --tokens 20";

#[test]
fn a_seed_fixes_the_bytes() {
    let desk = Desk::new();
    for flags in ["-o a --threads 1", "-o b --threads 4", "-o c --seed 2"] {
        desk.run(&format!("generate {MIX} {flags}")).exits(0);
    }
    assert!(desk.get("a") == desk.get("b") && desk.get("a") != desk.get("c"));
    desk.run("generate").exits(2).says("--pods");
    desk.run("generate --pods 1 --dead 150%").exits(2).says("over 100%");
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
    let length = |path: &str| server.get(path).as_array().unwrap().len();
    assert_eq!(
        [
            length("catalog/service/workflow-worker"),
            length("health/state/critical"),
            length("kv/app/?keys"),
            length("session/list")
        ],
        [20, 90, 300, 7]
    );
    let (ours, theirs) = (State::read(desk.path("a")), server.save());
    assert_eq!([2, 6, 17].map(|kind| theirs.of_type(kind).len()), [307, 10, 60]);
    assert_eq!(ours.of_type(2), theirs.of_type(2));
}
