//! `recover` and `undo --index` on a state that is too large for the memory that they have.

use serde_json::{Value as Json, json};

use crate::support::{
    column,
    consul::Consul,
    state::{State, uuid, with},
};

fn on_node(node: &str, extra: Json) -> Json {
    with(json!({"Node": node, "Address": "127.0.0.9"}), extra)
}

fn pod(node: &str, id: &str, notes: usize) -> Json {
    let check =
        json!({"CheckID": id, "Name": id, "ServiceID": id, "Status": "passing", "Notes": "x".repeat(notes)});
    on_node(node, json!({"Service": {"ID": id, "Service": id.split('-').next()}, "Check": check}))
}

/// The catalog's records in one order, without the indexes that a restore gives them anew.
fn catalog(state: &State) -> Vec<String> {
    let mut records = state.of_type(0);
    let mut lines: Vec<String> = records
        .iter_mut()
        .map(|record| {
            for part in ["Service", "Check"] {
                if let Some(fields) = record[part].as_object_mut() {
                    fields.retain(|name, _| !name.ends_with("Index"));
                }
            }
            record.to_string()
        })
        .collect();
    lines.sort();
    lines
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_replay_within_a_small_limit_gives_the_state_that_a_whole_one_gives() {
    let Some(mut server) = Consul::start() else { return };
    for number in 0..1000 {
        server.put("catalog/register", pod("pods", &format!("web-{number}"), 64 << 10));
    }
    for (node, number) in ["removed", "renamed", "moved"].into_iter().zip(1..) {
        for id in ["db-1", "db-2", "db-3"] {
            server.put("catalog/register", with(pod(node, id, 0), json!({"ID": uuid(number)})));
        }
    }
    server.put("session/create", json!({"Node": "pods", "NodeChecks": ["web-7"]}));
    server.put("kv/deleted", json!(1));
    server.save();
    server.put("catalog/deregister", json!({"Node": "pods", "ServiceID": "web-0"}));
    server.put("catalog/deregister", json!({"Node": "pods", "CheckID": "web-5"}));
    let failing = json!({"CheckID": "web-7", "Name": "web-7", "ServiceID": "web-7", "Status": "critical"});
    server.put("catalog/register", on_node("pods", json!({"Check": failing})));
    server.put("catalog/deregister", json!({"Node": "removed"}));
    server.put("catalog/register", pod("removed", "db-9", 0));
    server.put("catalog/register", on_node("new-name", json!({"ID": uuid(2)})));
    server.put("catalog/register", on_node("moved", json!({"ID": uuid(3), "Address": "127.0.0.10"})));
    server.call("DELETE", "kv/deleted", &[]).unwrap();
    server.kill();

    server.shell("snaptool recover data -o whole").exits(0);
    let whole = server.desk.json("inspect whole")["restore"]["peak_rss_bytes"].as_u64().unwrap();
    let limit = format!("--kill-above {}B", whole - (48 << 20));
    server.shell(&format!("snaptool recover data -o fitted {limit}")).exits(0);
    let [whole, fitted] = ["whole", "fitted"].map(|name| State::read(server.desk.path(name)));
    assert!(catalog(&whole) == catalog(&fitted));
    assert_eq!([whole.of_type(3), whole.of_type(16)], [fitted.of_type(3), fitted.of_type(16)]);

    let deletion = &server.desk.run("log data --entries --key deleted --op delete").lines()[0]["index"];
    let undo =
        server.shell(&format!("snaptool undo data --index {deletion} --plan plan {limit} --format json"));
    assert_eq!(column(&undo.exits(0).json()["put_back"], "name"), ["deleted"]);
    server
        .shell("snaptool recover data -o none --kill-above 30MiB")
        .exits(2)
        .says("would take an estimated")
        .says("snaptool rescue");
}
