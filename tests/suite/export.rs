//! `export`, and what a real server makes of it.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk,
    consul::{Consul, free_port},
    sample,
    state::{State, uuid},
};

fn without_indexes(mut value: Json) -> Json {
    match &mut value {
        Json::Object(fields) => {
            fields.retain(|key, _| !key.ends_with("Index") && key != "Session" && key != "Hash");
            fields.values_mut().for_each(|field| *field = without_indexes(field.take()));
        }
        Json::Array(items) => items.iter_mut().for_each(|item| *item = without_indexes(item.take())),
        _ => {}
    }
    value
}

#[test]
fn keys_services_and_config_entries_import_equal() {
    let (Some(restored), Some(imported)) = (Consul::start(), Consul::start()) else { return };
    restored.restore(&std::fs::read(sample("v1.7.3/rich.snap")).unwrap());
    let export = |what: &str| Desk::new().run(&format!("export {what} @v1.7.3/rich.snap")).exits(0);
    let refused = Desk::new().run("export kv @v1.7.3/rich.snap").exits(1).says("i18n/not-utf8");
    assert_eq!(refused.out, "");
    imported.command(&["kv", "import", "-"], &Desk::new().run(&refused.offered()).exits(0).bytes).exits(0);
    export("services").lines().into_iter().for_each(|body| _ = imported.put("catalog/register", body));
    export("config")
        .out
        .lines()
        .for_each(|entry| _ = imported.command(&["config", "write", "-"], entry.as_bytes()).exits(0));

    let nodes = State::read(sample("v1.7.3/rich.snap"))
        .catalog()
        .into_iter()
        .filter(|name| !name.contains(['/', '#']) && name != "server-1");
    let of_nodes = nodes.flat_map(|node| [format!("catalog/node/{node}"), format!("health/node/{node}")]);
    let of_kinds =
        ["proxy-defaults", "service-defaults", "service-resolver", "service-splitter", "service-router"]
            .map(|kind| format!("config/{kind}"));
    for path in of_nodes.chain(of_kinds) {
        assert_eq!(without_indexes(imported.get(&path)), without_indexes(restored.get(&path)), "{path}");
    }
    let keys = |server: &Consul| {
        server
            .save()
            .of_type(2)
            .into_iter()
            .filter(|kv| !kv["Key"].as_str().unwrap().starts_with("hex:"))
            .map(without_indexes)
            .collect::<Vec<_>>()
    };
    let mut expected = keys(&restored);
    // This release's `kv import` takes the slash off a folder's key.
    if imported.version() == "1.12.0" {
        for kv in &mut expected {
            kv["Key"] = kv["Key"].as_str().unwrap().trim_end_matches('/').into();
        }
        expected.sort_by(|a, b| a["Key"].as_str().cmp(&b["Key"].as_str()));
    }
    assert_eq!(keys(&imported), expected);
}

#[test]
fn a_value_comes_out_as_its_bytes() {
    let desk = Desk::new();
    desk.put(
        "a",
        State::new()
            .add(2, json!({"Key": "k", "Value": "hex:00ff0a1b"}))
            .add(2, json!({"Key": "app/x"}))
            .archive(),
    );
    assert_eq!(desk.run("export value a k").exits(0).bytes, b"\0\xff\n\x1b");
    desk.run("export value a K").exits(2).says("no key K");
    assert_eq!(
        desk.run("export kv a --prefix app/").json(),
        json!([{"key": "app/x", "flags": 0, "value": ""}])
    );
    assert_eq!(desk.run("export kv a --prefix none").json(), json!([]));
}

#[test]
fn peers_have_the_form_of_their_raft_protocol() {
    let desk = Desk::new();
    assert!(desk.run("export peers @v0.9.3/rich.snap").exits(0).says("peers.info").json()[0].is_string());
    let mut state = State::new().register("s1", json!({"ID": uuid(1)})).register(
        "s2",
        json!({"ID": uuid(2), "Check": {"Node": "s2", "CheckID": "serfHealth", "Status": "critical"}}),
    );
    let server = |n: u64| json!({"ID": uuid(n), "Address": format!("127.0.0.{n}:8300")});
    state.meta["Configuration"] = json!({"Servers": [server(1), server(2), server(3)]});
    let first = json!([{"id": uuid(1), "address": "127.0.0.1:8300", "non_voter": false}]);
    assert_eq!(desk.put("a", state.archive()).run("export peers a --healthy-only").exits(0).json(), first);
    assert_eq!(
        desk.run(&format!("export peers a --without {} --without 127.0.0.3:8300", uuid(2))).json(),
        first
    );
    desk.run("export peers a --without 127.0.0.9").exits(2).says("matches no server");
    desk.run("export peers a --healthy-only --without 127.0.0.1").exits(2).says("no voter");
}

#[test]
fn a_server_that_has_lost_its_quorum_recovers_from_them() {
    let (desk, port) = (Desk::new(), free_port());
    let mut state = State::new().add(2, json!({"Key": "k", "Value": "v"}));
    let servers = [port, free_port(), free_port()]
        .into_iter()
        .zip(1..)
        .map(|(port, n)| json!({"ID": uuid(n), "Address": format!("127.0.0.1:{port}")}));
    state.meta["Configuration"] = json!({"Servers": servers.collect::<Json>()});
    desk.put("a", state.archive()).run("convert a --to directory -o data/raft/snapshots").exits(0);
    desk.put("data/raft/peers.info", "")
        .run(&format!(
            "export peers data --without {} --without {} -o data/raft/peers.json",
            uuid(2),
            uuid(3)
        ))
        .exits(0);
    let Some(server) =
        Consul::start_with(desk, json!({"bootstrap": false, "node_id": uuid(1), "ports": {"server": port}}))
    else {
        return;
    };
    assert_eq!(
        (&server.get("kv/k")[0]["Value"], server.get("status/peers")),
        (&json!("dg=="), json!([format!("127.0.0.1:{port}")]))
    );
}
