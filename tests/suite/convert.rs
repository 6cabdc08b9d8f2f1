//! `convert`

use serde_json::{Value as Json, json};

use crate::support::{
    Desk,
    consul::{Consul, free_port},
    sample,
    state::{State, untar, uuid},
};

const DIRECTORY: &str = "v1.7.3/raft/snapshots/2-175-1798189110797";

#[test]
fn the_state_s_bytes_survive_every_container() {
    let desk = Desk::new();
    desk.run("convert @v1.7.3/rich.snap -o a.snap.zst").exits(0);
    desk.run("convert a.snap.zst --to directory -o snapshots").exits(0);
    desk.run("convert snapshots -o b.bin").exits(0).says("raft log");
    desk.run("convert b.bin -o c.snap").exits(0).says("no checksum");
    let theirs = |name: &str| std::fs::read(sample(&format!("{DIRECTORY}/{name}"))).unwrap();
    assert!(desk.get("b.bin") == theirs("state.bin"));
    assert!(untar(&desk.get("c.snap"))["state.bin"] == theirs("state.bin"));
    assert!(desk.get("snapshots/2-175-1798189110797/meta.json") == theirs("meta.json"));
    assert!(zstd::decode_all(&desk.get("a.snap.zst")[..]).unwrap().ends_with(&[0; 1024]));

    desk.run("convert a.snap.zst -o snapshots").exits(2).says("exists already");
    desk.run("convert snapshots -o snapshots --force").exits(2).says("is inside the input");
    let Some(server) = Consul::start() else { return };
    server.restore(&desk.get("c.snap"));
}

#[test]
fn every_version_of_the_zstd_format_opens() {
    let desk = Desk::new();
    desk.run("convert @formats/archive-1.snap.zst -o a.snap").exits(0);
    assert_eq!(State::read(desk.path("a.snap")).records, State::read(sample("v1.7.3/rich.snap")).records);
}

#[test]
fn a_server_starts_from_a_converted_directory() {
    let desk = Desk::new();
    let port = free_port();
    let mut state = State::new().add(2, json!({"Key": "k", "Value": "v"}));
    state.meta["Configuration"] =
        json!({"Servers": [{"Suffrage": 0, "ID": uuid(1), "Address": format!("127.0.0.1:{port}")}]});
    desk.put("a", state.archive()).run("convert a --to directory -o data/raft/snapshots").exits(0);
    let Some(server) = Consul::start_with(desk, json!({"node_id": uuid(1), "ports": {"server": port}}))
    else {
        return;
    };
    assert_eq!(server.get("kv/k")[0]["Value"], "dg==");
}

#[test]
fn what_would_not_restore_is_unpacked_but_never_packed() {
    let desk = Desk::new();
    desk.run("convert @v1.7.3/unrestorable-node-case.snap -o a.bin").exits(0).says("would not restore");
    desk.run("convert a.bin -o b.snap").exits(1).says("check-node-mismatch");

    let mut state = State::new();
    state.meta["ID"] = json!("../../escape");
    let report: Json = desk.put("odd", state.archive()).json("convert odd --to directory -o out");
    assert_eq!(report["output"], "out/2-1000-0");
    assert_eq!(desk.files(), ["a.bin", "odd", "out"]);
}
