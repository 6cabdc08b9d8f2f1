//! `--target` against older releases of Nomad, and the findings about its keystore and its volumes.

use std::{fs, path::Path};

use serde_json::{Value as Json, json};

use super::{nomad, nomad_archive, nomad_members, servers::Server};
use crate::{
    log::stores::unpacked_case,
    support::{
        Desk, column,
        consul::wait_for,
        programs::release,
        state::{State, untar, uuid},
    },
};

/// Whether the server comes to commit a write. Otherwise it has died.
fn leads(server: &mut Server) -> bool {
    let probe = json!({"Name": "probe"}).to_string();
    wait_for("Nomad to die or to lead", || {
        !server.is_running() || server.call("PUT", "namespace/probe", probe.as_bytes()).is_ok()
    });
    server.is_running()
}

/// The jobs that a fresh server has after a restore, or `None` if it refuses the file.
fn jobs_after_restore(binary: &Path, archive: &[u8]) -> Option<Vec<String>> {
    let mut server = Server::spawn_nomad(binary.into(), Desk::new(), json!({"num_schedulers": 0}));
    assert!(leads(&mut server), "{}", server.log());
    server.call("PUT", "operator/snapshot", archive).ok()?;
    leads(&mut server).then(|| column(&server.get("jobs?namespace=*"), "ID"))
}

fn hold_snapshots_against(binary: &Path, version: &str) {
    let (desk, state) = (Desk::new(), nomad());
    let passes = desk.put("a", nomad_archive(&state)).run(&format!("verify a --target {version}")).passes();
    assert_eq!(jobs_after_restore(binary, &desk.get("a")).is_some(), passes);
    desk.run(&format!("repair a --target {version} --allow-loss -o b")).exits(0);
    let jobs = jobs_after_restore(binary, &desk.get("b")).unwrap();
    assert!(column(&state.of_type(1).into(), "ID").iter().all(|job| jobs.contains(job)), "{jobs:?}");
}

/// Nomad 1.11.3 wrote the first directory, and 1.7.7 the second.
fn hold_logs_against(binary: &Path, version: &str) {
    for case in ["nomad-rollback", "nomad-keystore"] {
        let desk = unpacked_case(case);
        fs::rename(desk.path(case), desk.path("data")).unwrap();
        let start = desk.run(&format!("doctor data --target {version} --format json")).json()["start"].take();
        let mut server = Server::spawn_nomad(binary.into(), desk, json!({"num_schedulers": 0}));
        assert_eq!(start["ok"], leads(&mut server), "{case} on {version}: {}", server.log());
    }
}

fn hold_against(version: &str) {
    let Some(binary) = release("nomad", version) else { return };
    hold_snapshots_against(&binary, version);
    hold_logs_against(&binary, version);
}

#[test]
#[ignore = "slow, so left to CI"]
fn nomad_1_4_9_agrees_with_the_verdicts_for_it() {
    hold_against("1.4.9");
}

#[test]
#[ignore = "slow, so left to CI"]
fn nomad_1_7_7_agrees_with_the_verdicts_for_it() {
    hold_against("1.7.7");
}

#[test]
#[ignore = "installs three more releases"]
fn the_other_nomads_agree_with_the_verdicts_for_them() {
    for version in ["1.3.14", "1.6.3", "1.9.7"] {
        hold_against(version);
    }
}

#[test]
fn nomad_1_9_2_loads_nothing_of_an_older_snapshot() {
    let desk = Desk::new();
    desk.run("verify @cases/nomad-192.snap --target 1.9.2").exits(1).says("Use 1.9.3");
    desk.run("repair @cases/nomad-192.snap --target 1.9.2 --allow-loss -o out").exits(1);
    for sound in ["1.9.1", "1.9.3"] {
        desk.run(&format!("verify @cases/nomad-192.snap --target {sound}")).exits(0);
    }
    unpacked_case("nomad-keystore").run("doctor nomad-keystore --target 1.9.2").exits(1).says("Don't start");
}

#[test]
fn a_root_key_in_the_keystore_is_not_missing() {
    let desk = unpacked_case("nomad-keystore");
    desk.run("doctor nomad-keystore --fail-on warning").exits(0);
    let key = desk.path("nomad-keystore/server/keystore").read_dir().unwrap().next().unwrap().unwrap();
    fs::write(key.path(), "").unwrap();
    desk.run("doctor nomad-keystore --fail-on warning").exits(1).says("root-key-missing");
}

fn volume(id: &str, allocation: &Json) -> Json {
    let claim =
        json!({"AllocationID": allocation, "NodeID": uuid(8), "Mode": 1, "AccessMode": "single-node-writer"});
    let key = allocation.as_str().unwrap();
    json!({
        "ID": id, "Namespace": "default", "PluginID": "disks", "AccessMode": "single-node-writer",
        "AttachmentMode": "file-system", "WriteAllocs": {key: null}, "WriteClaims": {key: claim},
        "ReadAllocs": {}, "ReadClaims": {}, "PastClaims": {},
    })
}

#[test]
fn the_claim_of_an_allocation_that_is_gone_is_freed_and_no_other() {
    let running =
        nomad().of_type(4).into_iter().find(|allocation| allocation["ClientStatus"] == "running").unwrap();
    let state: State =
        nomad().add(18, volume("stuck", &json!(uuid(9)))).add(18, volume("in-use", &running["ID"]));
    let desk = Desk::new();
    let report = desk.put("a", nomad_archive(&state)).json("doctor a");
    let finding = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|group| group["code"] == "claim-orphaned")
        .unwrap();
    assert_eq!(finding["count"], 1);
    let command = finding["examples"][0]["advice"]["command"].as_str().unwrap();
    desk.run(&format!("{} -o b", command.strip_prefix("snaptool ").unwrap())).exits(0).says("stuck");
    assert!(nomad_members(&untar(&desk.get("b"))).of_type(18).contains(&volume("in-use", &running["ID"])));

    let Some(server) = Server::nomad(json!({"num_schedulers": 0})) else { return };
    let writers = |file: &str| {
        wait_for("the restore", || server.call("PUT", "operator/snapshot", &desk.get(file)).is_ok());
        let volumes = server.get("volumes?type=csi");
        let stuck = volumes.as_array().unwrap().iter().find(|volume| volume["ID"] == "stuck").unwrap();
        stuck["CurrentWriters"].as_u64().unwrap()
    };
    assert_eq!([writers("a"), writers("b")], [1, 0]);
}
