//! `doctor` on a damaged raft-wal, against what Consul 1.22.0-dev did with each kind of damage.
//!
//! The sample's snapshot is at index 144. Its sealed segment ends at 166, and its open one at 182.

use std::fs;

use serde_json::{Value as Json, json};

use super::consul_is_from;
use crate::{
    log::stores::{number, unpacked_case},
    support::{
        Desk, column,
        consul::{Consul, minor_version, wait_for},
    },
};

const SEALED: &str = "data/raft/wal/00000000000000000001-0000000000000000.wal";
const OPEN: &str = "data/raft/wal/00000000000000000167-0000000000000001.wal";
const META: &str = "data/raft/wal/wal-meta.db";

/// What became of the real server.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Whole,
    Dies,
    LacksWrites,
    /// It ran with a value that nobody had written.
    Altered,
}

#[derive(Clone, Copy, Debug)]
enum Damage {
    Remove,
    Empty,
    ZeroStart(usize),
    /// These three are at the entry with an index.
    ZeroSector(u64),
    FlipInside(u64),
    CutInside(u64),
}

/// Where an entry's frame starts, and how long it is.
fn frame(segment: &[u8], index: u64) -> (usize, usize) {
    let (mut offset, mut next) = (32, number(segment, 8, 8) as u64);
    loop {
        let length = if segment[offset] == 3 { 0 } else { number(segment, offset + 4, 4) };
        if segment[offset] == 1 && next == index {
            return (offset, length);
        }
        next += u64::from(segment[offset] == 1);
        offset += 8 + length.next_multiple_of(8);
    }
}

fn damaged(file: &str, damage: Damage) -> Desk {
    let desk = unpacked_case("raft-wal");
    let mut bytes = desk.get(file);
    let inside = |index: u64| {
        let (start, length) = frame(&desk.get(file), index);
        start + 8 + length / 2
    };
    match damage {
        Damage::Remove => {
            fs::remove_file(desk.path(file)).unwrap();
            return desk;
        }
        Damage::Empty => bytes.clear(),
        Damage::ZeroStart(length) => bytes[..length].fill(0),
        Damage::ZeroSector(index) => bytes[frame(&desk.get(file), index).0 / 512 * 512..][..512].fill(0),
        Damage::FlipInside(index) => bytes[inside(index)] ^= 1,
        Damage::CutInside(index) => bytes.truncate(inside(index)),
    }
    desk.put(file, bytes);
    desk
}

const CASES: [(&str, Damage, Fate); 16] = [
    (SEALED, Damage::FlipInside(50), Fate::Whole),
    (SEALED, Damage::ZeroSector(100), Fate::Whole),
    (SEALED, Damage::FlipInside(165), Fate::Altered),
    (SEALED, Damage::ZeroSector(155), Fate::Dies),
    (SEALED, Damage::CutInside(165), Fate::Dies),
    (SEALED, Damage::ZeroStart(512), Fate::Dies),
    (SEALED, Damage::Remove, Fate::Dies),
    (OPEN, Damage::ZeroSector(175), Fate::LacksWrites),
    (OPEN, Damage::ZeroStart(512), Fate::LacksWrites),
    (OPEN, Damage::ZeroStart(32), Fate::Dies),
    (OPEN, Damage::CutInside(175), Fate::LacksWrites),
    (OPEN, Damage::Empty, Fate::LacksWrites),
    (OPEN, Damage::Remove, Fate::LacksWrites),
    (META, Damage::Remove, Fate::LacksWrites),
    (META, Damage::Empty, Fate::Dies),
    (META, Damage::ZeroStart(8192), Fate::Dies),
];

/// The keys with which the real server runs on the directory, or `None` if it dies twice.
fn keys_after_start(desk: Desk, settings: Json) -> Option<Json> {
    let own = json!({"node_name": "server-1", "bootstrap": false, "server_rejoin_age_max": "876000h"});
    let mut server = Consul::spawn(desk, crate::support::state::with(own, settings)).unwrap();
    // Without its meta file, a server dies only the first time. Its supervisor then starts it again.
    for _ in 0..2 {
        if !server.is_running() {
            server.restart();
        }
        // One whose log ends before its snapshot leads for moments only, and can commit nothing.
        wait_for("the server to die or to lead", || {
            !server.is_running()
                || server.call("GET", "kv/?keys&consistent", &[]).is_ok()
                || server.log().contains("failed to commit logs")
        });
    }
    server.is_running().then(|| column(&server.get("kv/?recurse&stale"), "Value").into())
}

fn hold_against_real_server(file: &str, damage: Damage, whole: &Json, expected: Fate) {
    let fate = match keys_after_start(damaged(file, damage), json!({})) {
        None => Fate::Dies,
        Some(keys) if keys == *whole => Fate::Whole,
        Some(keys) if keys.as_array().unwrap().len() == whole.as_array().unwrap().len() => Fate::Altered,
        Some(_) => Fate::LacksWrites,
    };
    assert_eq!(fate, expected, "{file}: {damage:?}");
}

#[test]
fn each_verdict_is_what_the_real_server_did() {
    let whole = consul_is_from(22).then(|| keys_after_start(unpacked_case("raft-wal"), json!({})).unwrap());
    for (file, damage, fate) in CASES {
        let (outlook, says) = match fate {
            Fate::Whole => ("starts", "loses nothing"),
            Fate::Dies => ("fails", "would not start"),
            Fate::LacksWrites => ("loses-writes", "Don't start"),
            Fate::Altered => ("applies-damage", "Don't start"),
        };
        if let Some(whole) = &whole {
            hold_against_real_server(file, damage, whole, fate);
        }
        let desk = damaged(file, damage);
        let start =
            desk.run("doctor data --format json").exits(i32::from(fate != Fate::Whole)).json()["start"]
                .take();
        assert_eq!(
            (&start["outlook"], &start["ok"]),
            (&json!(outlook), &json!(fate == Fate::Whole)),
            "{file}: {damage:?}"
        );
        let page = desk.run("doctor data").out.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(page.contains(says), "{page}");
    }
}

#[test]
fn a_last_write_that_fails_its_checksum_is_a_warning() {
    let report = damaged(OPEN, Damage::FlipInside(182)).json("doctor data");
    assert!(column(&report["findings"], "code").contains(&"last-write-dropped".into()), "{report}");
    unpacked_case("no-segment").run("doctor no-segment").exits(1).says("Don't start");
}

#[test]
fn a_target_that_does_not_open_raft_wal_by_default_promises_no_replay() {
    for (target, says) in [("1.19.2", "raft_logstore"), ("1.14.11", "no such store")] {
        let report =
            unpacked_case("raft-wal").run(&format!("doctor data --target {target} --format json")).exits(1);
        assert_eq!(report.json()["start"]["ok"], false);
        report.says("log-ignored").says(says);
    }
    unpacked_case("raft-wal").run("doctor data --target 1.20.1").exits(0).says("replay the log");

    if minor_version() == Some(19) {
        let keys = |settings: Json| keys_after_start(unpacked_case("raft-wal"), settings).unwrap();
        assert_ne!(keys(json!({})), keys(json!({"raft_logstore": {"backend": "wal"}})));
    }
}
