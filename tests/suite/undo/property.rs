//! Any one destructive write, undone at once, gives the earlier state, indexes and renewed IDs aside.

use serde_json::{Value as Json, json};

use super::cluster::{self, CONFIG_KINDS, EXTERNAL_NODES, apply, entries_of, run, save, view};
use crate::support::{
    column,
    consul::{Consul, MASTER_TOKEN},
    length,
    state::with,
};

#[derive(Debug)]
struct Write {
    method: &'static str,
    path: String,
    body: Json,
}

fn put(path: impl Into<String>, body: Json) -> Write {
    Write { method: "PUT", path: path.into(), body }
}

fn delete(path: String) -> Write {
    Write { method: "DELETE", path, body: Json::Null }
}

fn items(server: &Consul, list: &str) -> Vec<Json> {
    let mut items = server.get(list).as_array().unwrap().clone();
    // The server's own order goes by random IDs.
    let fields = ["Name", "Description", "BindType", "SourceName", "Local"];
    items.sort_by_key(|item| fields.map(|field| item[field].to_string()));
    items
}

fn writes_to_keys(server: &Consul, mark: u64) -> Vec<Vec<Write>> {
    let keys = column(&server.get("kv/app/?recurse"), "Key");
    let trees = ["", "app/", "app/b", "other/"].map(|prefix| delete(format!("kv/{prefix}?recurse")));
    let transaction = json!([
        {"KV": {"Verb": "delete-tree", "Key": "app/b/"}},
        {"KV": {"Verb": "set", "Key": "app/a", "Flags": mark}},
        {"Service": {"Verb": "delete", "Node": "ext-1", "Service": {"ID": "db-1", "Service": "db"}}},
    ]);
    vec![
        keys.iter().map(|key| delete(format!("kv/{key}"))).collect(),
        keys.iter().map(|key| put(format!("kv/{key}?flags={mark}"), json!(mark))).collect(),
        trees.into(),
        vec![put("txn", transaction)],
    ]
}

/// For each list, the deletions of its items and then the changes to them.
fn writes_to_objects(server: &Consul, mark: u64) -> Vec<Vec<Write>> {
    let text = json!({"Description": mark.to_string()});
    let no_links = json!({"Policies": [], "ServiceIdentities": [{"ServiceName": "x"}]});
    let mut sorts = Vec::new();
    for (list, single, key, change) in [
        ("acl/policies", "acl/policy", "ID", json!({"Name": format!("p{mark}"), "Rules": ""})),
        ("acl/roles", "acl/role", "ID", no_links.clone()),
        ("acl/tokens", "acl/token", "AccessorID", no_links),
        ("acl/auth-methods", "acl/auth-method", "Name", text.clone()),
        ("acl/binding-rules", "acl/binding-rule", "ID", text.clone()),
        ("connect/intentions", "connect/intentions", "ID", text),
        ("query", "query", "ID", json!({"Service": {"Service": "x"}})),
    ] {
        let (mut deletions, mut changes) = (Vec::new(), Vec::new());
        for item in items(server, list) {
            let path = match item[key].as_str() {
                Some(id) => format!("{single}/{id}"),
                None => cluster::intention_path(&item),
            };
            let whole = if list == "query" { item } else { server.get(&path) };
            if whole["SecretID"] != MASTER_TOKEN && !path.contains("00000000-0000-0000-") {
                changes.push(put(&path, with(whole, change.clone())));
                deletions.push(delete(path));
            }
        }
        sorts.extend([deletions, changes]);
    }
    sorts
}

fn writes_to_config(server: &Consul, mark: u64) -> Vec<Vec<Write>> {
    let (mut deletions, mut changes) = (Vec::new(), Vec::new());
    for kind in CONFIG_KINDS {
        for entry in items(server, &format!("config/{kind}")) {
            deletions.push(delete(format!("config/{kind}/{}", entry["Name"].as_str().unwrap())));
            let change = match kind {
                "proxy-defaults" => json!({"Config": {"limit": mark}}),
                "service-defaults" => json!({"MeshGateway": {"Mode": "local"}}),
                "service-resolver" => json!({"ConnectTimeout": format!("{mark}ms")}),
                "service-splitter" => json!({"Splits": [{"Weight": 100}]}),
                _ => json!({"Routes": []}),
            };
            changes.push(put("config", with(entry, change)));
        }
    }
    vec![deletions, changes]
}

fn writes_to_catalog(mark: u64) -> Vec<Vec<Write>> {
    let on_each = |path: &str, fields: Json| -> Vec<Write> {
        EXTERNAL_NODES.map(|node| put(path, with(json!({"Node": node}), fields.clone()))).into()
    };
    let service = json!({"ID": "db-1", "Service": "db", "Port": mark});
    let check = json!({"Name": "up", "ServiceID": "db-1", "Status": "critical"});
    vec![
        on_each("catalog/deregister", json!({})),
        on_each("catalog/deregister", json!({"ServiceID": "db-1"})),
        on_each("catalog/deregister", json!({"ServiceID": "db-proxy"})),
        on_each("catalog/deregister", json!({"CheckID": "up"})),
        on_each("catalog/register", json!({"Address": "127.0.0.10"})),
        on_each("catalog/register", json!({"SkipNodeUpdate": true, "Service": service})),
        on_each("catalog/register", json!({"SkipNodeUpdate": true, "Check": check})),
    ]
}

/// Every write that could be made now, by its sort.
fn possible_writes(server: &Consul, mark: u64) -> Vec<Vec<Write>> {
    let mut sorts = writes_to_keys(server, mark);
    sorts.extend(writes_to_objects(server, mark));
    sorts.extend(writes_to_config(server, mark));
    sorts.extend(writes_to_catalog(mark));
    sorts
}

/// Makes one write of every sort, in a random order, and has `undo` reverse each. It is given the inputs
/// that name the write: for one in `replay_every` its index, and else the snapshots around it.
fn check_every_sort(seed: u64, replay_every: usize, undo: fn(&Consul, &str)) {
    let Some(server) = cluster::start() else { return };
    cluster::fill_acls(&server);
    cluster::fill_rest(&server);
    let mut random = fastrand::Rng::with_seed(seed);
    let mut sorts: Vec<usize> = (0..possible_writes(&server, 1).len()).collect();
    random.shuffle(&mut sorts);

    let before = view(&server);
    for (round, sort) in sorts.into_iter().enumerate() {
        let mut writes = possible_writes(&server, random.u64(1..1000)).swap_remove(sort);
        random.shuffle(&mut writes);
        // Consul refuses to delete a config entry that another needs.
        let is_taken = |write: &&Write| {
            let body = if write.body.is_null() { String::new() } else { write.body.to_string() };
            server.call(write.method, &write.path, body.as_bytes()).is_ok()
        };
        let mut made = None;
        save(&server, "good.snap");
        let entries = entries_of(&server, || made = writes.iter().find(is_taken));
        let made = made.unwrap_or_else(|| panic!("none of these was taken: {writes:?}"));
        assert_ne!(view(&server), before, "{made:?} destroyed nothing");
        if round % replay_every == 0 {
            undo(&server, &format!("data {entries}"));
        } else {
            save(&server, "now.snap");
            undo(&server, &format!("good.snap now.snap {}", cluster::EVERYTHING));
        }
        for (path, answer) in view(&server) {
            assert_eq!(answer, before[&path], "{path} after {made:?}, with seed {seed}");
        }
    }
}

fn undo_by_a_plan(server: &Consul, inputs: &str) {
    run(server, &format!("undo {inputs} --plan plan.json --force")).exits(0);
    let first = apply(server);
    assert_eq!((&first["conflicts"], &first["missing_links"]), (&json!([]), &json!([])));
    let second = apply(server);
    assert_eq!(second["already_back"], length(&first["put_back"]), "{first} {second}");
    assert_eq!((&second["put_back"], &second["relinked"]), (&json!([]), &json!([])));
}

fn undo_by_a_snapshot(server: &Consul, inputs: &str) {
    run(server, &format!("undo {inputs} -o undone.snap --force")).exits(0);
    server.restore(&server.desk.get("undone.snap"));
}

#[test]
#[ignore = "slow, so left to CI"]
fn by_a_plan() {
    check_every_sort(1, 7, undo_by_a_plan);
}

#[test]
#[ignore = "slow, so left to CI"]
fn by_a_snapshot() {
    check_every_sort(2, 14, undo_by_a_snapshot);
}

#[test]
#[ignore = "each replay starts three servers, so this takes minutes"]
fn by_the_index_of_every_write() {
    check_every_sort(3, 1, undo_by_a_plan);
    check_every_sort(4, 1, undo_by_a_snapshot);
}
