//! Pruned files on a real Consul.

use serde_json::json;

use crate::{
    prune::{CASCADE, assert_same_but_for_new_indexes},
    support::{
        Desk, column,
        consul::Consul,
        length, sample,
        state::{State, body},
    },
};

#[test]
fn a_pruned_file_restores_and_reads_back() {
    let Some(server) = Consul::start() else { return };
    let desk = Desk::new();
    desk.run(&format!("prune @v1.7.3/cascade/before.snap {CASCADE} --kv-prefix bin/ -o out")).exits(0);
    server.restore(&desk.get("out"));
    let nodes = column(&server.get("catalog/nodes"), "Node");
    assert!(nodes.contains(&"node-01".into()) && !nodes.contains(&"node-02".into()));
    assert!(server.get("catalog/services").get("web").is_some());
    assert_eq!(server.get("catalog/service/cache"), json!([]));
    assert!(server.call("GET", "kv/bin/?keys", &[]).unwrap_err().starts_with("404"));
    assert_eq!(server.get("kv/locks/cron")[0].get("Session"), None);
    let session = server.put("session/create", json!({"Node": "node-01", "Checks": [], "NodeChecks": []}));
    let acquire = format!("kv/locks/cron?acquire={}", session["ID"].as_str().unwrap());
    assert_eq!(server.put(&acquire, json!(1)), true);

    desk.run("prune @churn.snap --deregistered-before 24h -o churn").exits(0);
    server.restore(&desk.get("churn"));
    assert_eq!(length(&server.get("catalog/service/workflow-worker")), 20);

    // Later releases can't restore the legacy ACLs of the oldest sample.
    if crate::support::consul::minor_version() > Some(14) {
        return;
    }
    desk.run("prune @v0.9.3/rich.snap --node node-02 -o old").exits(0);
    server.restore(&desk.get("old"));
    assert_eq!(server.get("catalog/node/node-02"), json!(null));
}

#[test]
fn keys_sessions_and_services_go_as_they_do_live() {
    let Some(server) = Consul::start() else { return };
    // A leader reaps other servers and registers itself when it likes, so it is given nothing to do.
    server.wait_for_own_node();
    let mut state = State::read(sample("v1.7.3/cascade/before.snap"));
    state.records.retain(|record| record[0] != 0 || body(record)["Node"] != "server-1");
    let own_records = server.save().records.into_iter().filter(|record| record[0] == 0);
    state.records.splice(..0, own_records);
    server.restore(&state.archive());
    let before = server.save();
    let desk = Desk::new();
    desk.put("before", before.archive());
    desk.run("prune before --kv-prefix app/ --session-name 'delete-on-*' --service web -o offline").exits(0);

    server.call("DELETE", "kv/app/?recurse", &[]).unwrap();
    for session in before.of_type(3) {
        if session["Name"].as_str().unwrap().starts_with("delete-on-") {
            server.put(&format!("session/destroy/{}", session["ID"].as_str().unwrap()), json!({}));
        }
    }
    for record in before.of_type(0) {
        let service = &record["Service"];
        if service["Service"].as_str().is_some_and(|name| name.starts_with("web")) {
            server.put("catalog/deregister", json!({"Node": record["Node"], "ServiceID": service["ID"]}));
        }
    }
    let last = before.meta["Index"].as_u64().unwrap();
    assert_same_but_for_new_indexes(&State::read(desk.path("offline")), &server.save(), last);
}
