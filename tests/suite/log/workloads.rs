//! `recover` against the snapshots that a real server saved during a random workload.

use std::{
    fs,
    path::Path,
    process::{Child, Command},
};

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::recover::{Saved, key, recovered};
use crate::support::{
    Desk,
    consul::{self, Consul, free_port, wait_for},
    programs::program,
};

const ROUNDS: usize = 4;

type Records = Vec<(u8, Json)>;

#[track_caller]
fn assert_same(ours: &Records, theirs: &Records) {
    assert_eq!(ours.iter().zip(theirs).find(|(ours, theirs)| ours != theirs), None);
    assert_eq!(ours.len(), theirs.len());
}

/// Each saved snapshot must come out of the log alone, record for record. It must also come out of the
/// one before it and the log, but for what `forget` takes out of both: what a restart changes too.
fn replays_equal(desk: &Desk, log: &str, saves: &[Vec<u8>], program_flag: &str, forget: fn(&mut Records)) {
    desk.put("alone/raft.db", desk.get(log));
    for (round, save) in saves.iter().enumerate() {
        let mut saved = Saved::parse(save);
        desk.put(&format!("{round}.snap"), save);
        let index = &saved.meta["Index"];
        let line = format!("recover alone --until-index {index} {program_flag} --force -o out.snap");
        desk.run(&line).exits(0);
        assert_same(&recovered(desk).records, &saved.records);
        if round > 0 {
            desk.run(&format!("{line} --base {}.snap", round - 1)).exits(0);
            let mut ours = recovered(desk).records;
            forget(&mut ours);
            forget(&mut saved.records);
            assert_same(&ours, &saved.records);
        }
    }
}

/// Consul 1.7.3 gives every service and check that it restores the snapshot's last index.
fn forget_catalog_indexes(records: &mut Records) {
    for (_, register) in records.iter_mut().filter(|(kind, _)| *kind == 0) {
        for part in ["Service", "Check"] {
            if let Some(fields) = register[part].as_object_mut() {
                fields.remove("CreateIndex");
                fields.remove("ModifyIndex");
            }
        }
    }
}

/// One request. It returns false if the server turned it down.
fn consul_step(server: &Consul, rng: &mut Rng, sessions: &mut Vec<String>) -> bool {
    let key = format!("app-{}/key-{}", rng.u8(..3), rng.u8(..8));
    let node = format!("node-{}", rng.u8(..3));
    let session = rng.choice(sessions.iter()).cloned().unwrap_or_default();
    let call = |method: &str, path: &str, body: Json| {
        server
            .call(method, path, body.to_string().as_bytes())
            .is_ok_and(|answer| !answer.starts_with(b"false"))
    };
    match rng.u8(..12) {
        0..=2 => call("PUT", &format!("kv/{key}"), json!(rng.u64(..))),
        3 => call("PUT", &format!("kv/{key}?cas={}", rng.u8(..2)), json!("swapped")),
        4 => call("DELETE", &format!("kv/{}?recurse", &key[..rng.usize(5..=key.len())]), json!(null)),
        5 => {
            let operations = json!([
                {"KV": {"Verb": "set", "Key": format!("txn/{}", rng.u8(..5)), "Value": "eA=="}},
                {"KV": {"Verb": "check-not-exists", "Key": key}},
            ]);
            call("PUT", "txn", operations)
        }
        6 => {
            let behavior = if rng.bool() { "delete" } else { "release" };
            let made = server.put("session/create", json!({"Behavior": behavior, "LockDelay": "0s"}));
            sessions.push(made["ID"].as_str().unwrap().into());
            true
        }
        7 => call("PUT", &format!("kv/{key}?acquire={session}"), json!("held")),
        8 => call("PUT", &format!("session/destroy/{session}"), json!(null)),
        9 | 10 => {
            let id = format!("web-{}", rng.u8(..4));
            let status = if rng.bool() { "passing" } else { "critical" };
            let check = json!({"CheckID": id, "Name": "up", "ServiceID": id, "Status": status});
            let service = json!({"ID": id, "Service": "web", "Port": rng.u16(1..)});
            call(
                "PUT",
                "catalog/register",
                json!({"Node": node, "Address": "192.0.2.1", "Service": service, "Check": check}),
            )
        }
        _ => call("PUT", "catalog/deregister", json!({"Node": node})),
    }
}

fn consul_flag() -> String {
    format!("--consul '{}'", consul::binary().unwrap().display())
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_consul_workload_is_replayed_to_each_saved_snapshot() {
    let limits = consul::on_bolt(json!({"limits": {"kv_max_value_size": 2_000_000}}));
    let Some(mut server) = Consul::start_with(Desk::new(), limits) else { return };
    let mut rng = Rng::with_seed(15);
    let mut sessions = Vec::new();
    let mut saves = Vec::new();
    let mut turned_down = 0;
    for round in 0..ROUNDS {
        turned_down += (0..80).filter(|_| !consul_step(&server, &mut rng, &mut sessions)).count();
        if round == 1 {
            server.call("PUT", "kv/chunked", &vec![b'x'; 1_200_000]).unwrap();
        }
        saves.push(server.call("GET", "snapshot", &[]).unwrap());
    }
    server.kill();
    assert!(turned_down > 10);
    let entries = server.desk.run("log data --entries").lines();
    assert!(entries.iter().any(|entry| entry["chunks"].as_array().is_some_and(|chunks| chunks.len() == 3)));
    replays_equal(&server.desk, "data/raft/raft.db", &saves, &consul_flag(), forget_catalog_indexes);
    assert_eq!(key(&recovered(&server.desk), "chunked").unwrap()["Value"].as_str().unwrap().len(), 1_200_000);
}

#[test]
fn free_pages_lead_back_to_before_a_compaction() {
    let Some(mut server) = Consul::start_with(Desk::new(), json!({"raft_trailing_logs": 5})) else { return };
    let write = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            server.put(&format!("kv/key-{number}"), json!(number));
        }
    };
    write(0..300);
    server.save();
    write(300..310);
    server.kill();
    let desk = &server.desk;
    let line = format!("recover data {} -o out.snap --force", consul_flag());
    desk.run(&format!("{line} --until-index 250")).exits(2).says("--free-pages");

    // Which pages Bolt has used again is up to it.
    let found = desk.run("log data --free-pages --entries --type KVS --to 250").lines();
    assert!(found.len() > 50 && found.iter().all(|entry| entry["recovered"] == true));
    let flags = "--until-index 250 --free-pages --allow-loss";
    desk.run(&format!("{line} {flags}")).exits(0).says("recovered from free pages");
    let state = recovered(desk);
    for entry in found {
        let stored = key(&state, entry["data"]["DirEnt"]["Key"].as_str().unwrap()).unwrap();
        assert_eq!(stored["ModifyIndex"], entry["index"]);
    }
    assert!(key(&state, "key-299").is_none());
}

/// A server with no client, on loopback.
struct Nomad {
    child: Child,
    address: String,
    agent: ureq::Agent,
}

impl Nomad {
    fn start(binary: &Path, desk: &Desk) -> Self {
        let http = free_port();
        let consul = json!({
            "address": "unix://no-consul.sock",
            "auto_advertise": false, "server_auto_join": false, "client_auto_join": false,
        });
        let config = json!({
            "data_dir": desk.path("data"), "bind_addr": "127.0.0.1", "disable_update_check": true,
            "advertise": {"http": "127.0.0.1", "rpc": "127.0.0.1", "serf": "127.0.0.1"},
            "ports": {"http": http, "rpc": free_port(), "serf": free_port()},
            "consul": consul, "server": {"enabled": true, "job_tracked_versions": 100, "bootstrap_expect": 1},
        });
        desk.put("config.json", config.to_string());
        let log = fs::File::create(desk.path("log")).unwrap();
        let mut command = Command::new(binary);
        command.args(["agent", "-config", "config.json"]).current_dir(desk.path("")).env_clear();
        command.env("CHECKPOINT_DISABLE", "1").env("TMPDIR", desk.path("")).env("HOME", desk.path(""));
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let agent = ureq::Agent::config_builder().proxy(None).build().into();
        let server = Self { child, address: format!("127.0.0.1:{http}"), agent };
        wait_for("Nomad's keyring", || {
            server.call("PUT", "var/ready", json!({"Items": {"a": "b"}})).is_some()
        });
        server
    }

    fn call(&self, method: &str, path: &str, body: Json) -> Option<Vec<u8>> {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://{}/v1/{path}", self.address));
        let mut response = self.agent.run(request.body(body.to_string()).unwrap()).ok()?;
        response.body_mut().read_to_vec().ok()
    }

    /// One request. It returns false if the server turned it down.
    fn step(&self, rng: &mut Rng) -> bool {
        let name = format!("name-{}", rng.u8(..5));
        let items = json!({"Items": {"value": rng.u64(..).to_string()}});
        let answer = match rng.u8(..9) {
            0..=2 => {
                let task = json!({"Name": "task", "Driver": "raw_exec", "Config": {"command": "true"}});
                let group = json!({"Name": "group", "Count": rng.u8(1..9), "Tasks": [task]});
                self.call("PUT", "jobs", json!({"Job": {"ID": name, "Type": "batch", "TaskGroups": [group]}}))
            }
            3 => self.call("DELETE", &format!("job/{name}?purge={}", rng.bool()), json!({})),
            4 => self.call("PUT", &format!("var/{name}"), items),
            5 | 6 => self.call("PUT", &format!("var/{name}?cas={}", rng.u8(..2)), items),
            7 => self.call("DELETE", &format!("var/{name}"), json!({})),
            _ => self.call("PUT", "namespace", json!({"Name": name, "Description": rng.u64(..).to_string()})),
        };
        answer.is_some()
    }
}

impl Drop for Nomad {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Nomad gives the built-in node pools a hash when it restores them.
fn forget_pool_hashes(records: &mut Records) {
    for (_, pool) in records.iter_mut().filter(|(kind, _)| *kind == 28) {
        pool["Hash"] = Json::Null;
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_nomad_workload_is_replayed_to_each_saved_snapshot() {
    let Some(binary) = program("nomad", "1.11.3") else { return };
    let desk = Desk::new();
    let server = Nomad::start(&binary, &desk);
    let mut rng = Rng::with_seed(15);
    let mut saves = Vec::new();
    let mut turned_down = 0;
    for _ in 0..ROUNDS {
        turned_down += (0..40).filter(|_| !server.step(&mut rng)).count();
        saves.push(server.call("GET", "operator/snapshot", json!({})).unwrap());
    }
    drop(server);
    assert!((5..80).contains(&turned_down), "{turned_down}");
    let flag = format!("--nomad '{}'", binary.display());
    replays_equal(&desk, "data/server/raft/raft.db", &saves, &flag, forget_pool_hashes);
    desk.run(&format!("recover data {flag} -o last.snap")).exits(0).says("data/server/raft/snapshots/");
}

#[test]
fn nomad_s_replay_keeps_more_job_versions_than_its_default() {
    let Some(binary) = program("nomad", "1.11.3") else { return };
    let desk = Desk::new();
    let server = Nomad::start(&binary, &desk);
    for count in 1..=12 {
        let task = json!({"Name": "task", "Driver": "raw_exec", "Config": {"command": "true"}});
        let group = json!({"Name": "group", "Count": count, "Tasks": [task]});
        server
            .call("PUT", "jobs", json!({"Job": {"ID": "a", "Type": "batch", "TaskGroups": [group]}}))
            .unwrap();
    }
    drop(server);
    desk.run(&format!("recover data --nomad '{}' -o out.snap", binary.display())).exits(0);
    assert_eq!(desk.run("decode out.snap --type JobVersion").lines().len(), 12);
}
