//! Random later writes on a real server. After a rescue that names everything, each has had the same effect.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::support::{
    consul::{Consul, wait_for},
    state::with,
};

const NODES: u32 = 12;

fn instance(node: u32, number: u32) -> Json {
    json!({"ID": format!("web-{node}-{number}"), "Service": "web"})
}

fn check(node: u32, number: u32, status: &str) -> Json {
    let id = format!("web-{node}-{number}");
    json!({"Node": format!("n{node}"), "CheckID": id, "Name": id, "ServiceID": id, "Status": status})
}

fn attempt(server: &Consul, path: &str, body: Json) -> Option<Json> {
    let answer = server.call("PUT", path, body.to_string().as_bytes()).ok()?;
    serde_json::from_slice(&answer).ok()
}

fn create_session(server: &Consul, node: u32, number: u32) -> Option<String> {
    let session = json!({
        "Name": "held", "Node": format!("n{node}"), "NodeChecks": [format!("web-{node}-{number}")],
        "LockDelay": "1ms",
    });
    Some(attempt(server, "session/create", session)?["ID"].as_str()?.into())
}

/// Makes one write that depends on the state, or fails because of it. It leaves a key if it succeeds.
fn write_randomly(server: &Consul, sessions: &mut Vec<String>, step: u32, rng: &mut Rng) {
    let (node, number, key) = (rng.u32(..NODES), rng.u32(..3), format!("junk/{}", rng.u32(..30)));
    let (name, session) = (format!("n{node}"), rng.choice(sessions.iter()).unwrap().clone());
    let condition = match rng.u32(..9) {
        0 => json!({"KV": {"Verb": "get", "Key": key}}),
        1 => json!({"KV": {"Verb": "check-not-exists", "Key": key}}),
        2 => json!({"KV": {"Verb": "lock", "Key": key, "Session": session}}),
        3 => json!({"KV": {"Verb": "check-session", "Key": key, "Session": session}}),
        4 => json!({"Node": {"Verb": "get", "Node": {"Node": name}}}),
        5 => json!({"Service": {"Verb": "get", "Node": name, "Service": instance(node, number)}}),
        6 => json!({"Check": {"Verb": "set", "Check": check(node, number, "warning")}}),
        7 => return sessions.extend(create_session(server, node, number)),
        _ => {
            let index = server
                .call("GET", &format!("kv/{key}"), &[])
                .map(|body| serde_json::from_slice::<Json>(&body).unwrap());
            let index = index.map_or(json!(0), |rows| rows[0]["ModifyIndex"].clone());
            json!({"KV": {"Verb": "cas", "Key": key, "Index": index}})
        }
    };
    attempt(server, "txn", json!([condition, {"KV": {"Verb": "set", "Key": format!("done/{step}")}}]));
}

#[test]
#[ignore = "slow, so left to CI"]
fn every_later_write_succeeds_or_fails_as_it_did() {
    let Some(mut server) = Consul::start() else { return };
    for seed in 0..3 {
        let (rng, mut sessions) = (&mut Rng::with_seed(seed), Vec::new());
        for (node, number) in (0..NODES).flat_map(|node| (0..3).map(move |number| (node, number))) {
            let register = json!({
                "Node": format!("n{node}"), "Address": "127.0.0.9", "Service": instance(node, number),
            });
            server.put("catalog/register", with(register, json!({"Check": check(node, number, "passing")})));
        }
        for key in 0..24 {
            server.put(&format!("kv/junk/{key}"), json!(key));
        }
        for node in 0..NODES {
            sessions.extend(create_session(&server, node, 0));
            server.put(&format!("kv/junk/{}?acquire={}", 2 * node, sessions.last().unwrap()), json!(1));
        }
        server.save();
        let old_sessions = sessions.len();
        for step in 0..25 {
            write_randomly(&server, &mut sessions, 100 * seed as u32 + step, rng);
        }
        let done = server.get("kv/done?recurse");
        server.kill();

        let nodes: String =
            (0..NODES).filter(|_| rng.bool()).map(|node| format!(" --node n{node}")).collect();
        let report = server
            .desk
            .json(&format!("rescue data --service web --kv-prefix junk/ --session-name held {nodes} --yes"));
        assert!(
            report["needed_by_log"].as_u64() > Some(0)
                && report["pruned"]["removed"]["instance"].as_u64() > Some(0),
            "{report}"
        );
        server.restart();
        wait_for("a write", || server.call("PUT", "kv/started", &[]).is_ok());
        assert_eq!(server.get("kv/done?recurse"), done, "seed {seed}");
        for session in &sessions[old_sessions..] {
            assert_eq!(server.get(&format!("session/info/{session}"))[0]["Name"], "held", "seed {seed}");
        }
    }
}
