//! A real server with ACLs that holds something of every kind, and what its API shows of that.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, Ran, column,
    consul::{Consul, MASTER_TOKEN},
    sample,
    state::{State, uuid, with},
};

pub const ACL_LISTS: [&str; 5] =
    ["acl/policies", "acl/roles", "acl/auth-methods", "acl/binding-rules", "acl/tokens"];
pub const CONFIG_KINDS: [&str; 5] =
    ["proxy-defaults", "service-defaults", "service-resolver", "service-splitter", "service-router"];
pub const EXTERNAL_NODES: [&str; 2] = ["ext-1", "ext-2"];
pub const APP_ACCESSOR: &str = "00000000-0000-4000-8000-0000000000a1";
pub const APP_SECRET: &str = "00000000-0000-4000-8000-0000000005ec";

/// What a server chooses anew when something is created again.
const RENEWED: [&str; 7] =
    ["CreateIndex", "ModifyIndex", "Hash", "CreateTime", "CreatedAt", "UpdatedAt", "ID"];

pub fn start() -> Option<Consul> {
    let tokens = json!({"master": MASTER_TOKEN, "agent": MASTER_TOKEN});
    let config = json!({
        "primary_datacenter": "dc1",
        "connect": {"enabled": true},
        "acl": {"enabled": true, "default_policy": "deny", "tokens": tokens},
    });
    Consul::start_with(Desk::new(), config)
}

pub fn fill_acls(server: &Consul) {
    let rules = r#"key_prefix "app/" { policy = "read" }"#;
    server.put("acl/policy", json!({"Name": "app", "Rules": rules, "Datacenters": ["dc1"]}));
    server
        .put("acl/policy", json!({"Name": "ops", "Description": "on call", "Rules": r#"operator = "read""#}));
    let identities = json!([{"ServiceName": "web", "Datacenters": ["dc1"]}]);
    let policies = json!([{"Name": "app"}, {"Name": "ops"}]);
    server.put("acl/role", json!({"Name": "team", "Policies": policies, "ServiceIdentities": identities}));

    let app = json!({"AccessorID": APP_ACCESSOR, "SecretID": APP_SECRET, "Description": "the application"});
    server.put("acl/token", with(app, json!({"Policies": [{"Name": "app"}]})));
    let links = json!({"Roles": [{"Name": "team"}], "Policies": [{"Name": "ops"}]});
    server
        .put("acl/token", with(links, json!({"AccessorID": uuid(2), "Local": true, "ExpirationTTL": "2h"})));

    let config = State::read(sample("v1.7.3/rich.snap")).of_type(27)[0]["Config"].take();
    let config = with(config, json!({"Host": "https://127.0.0.1:1"}));
    server.put("acl/auth-method", json!({"Name": "k8s", "Type": "kubernetes", "Config": config}));
    for (kind, name) in [("role", "team"), ("service", "${serviceaccount.name}")] {
        server.put("acl/binding-rule", json!({"AuthMethod": "k8s", "BindType": kind, "BindName": name}));
    }
}

fn strip(value: &mut Json) {
    match value {
        Json::Object(fields) => {
            for field in fields.values_mut() {
                strip(field);
            }
            fields.retain(|key, field| {
                !RENEWED.contains(&key.as_str()) && *field != json!([]) && !field.is_null()
            });
        }
        Json::Array(items) => {
            items.iter_mut().for_each(strip);
            items.sort_by_key(Json::to_string);
        }
        _ => {}
    }
}

/// The answers to these reads, without indexes and renewed IDs. Each item of an ACL list is read whole.
pub fn view_of(server: &Consul, paths: &[impl AsRef<str>]) -> BTreeMap<String, Json> {
    let mut view = BTreeMap::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let mut answer = match server.call("GET", path, &[]) {
            Ok(body) => serde_json::from_slice(&body).unwrap(),
            Err(error) if error.starts_with("404") => Json::Null,
            Err(error) => panic!("{path}: {error}"),
        };
        let whole = match path {
            "acl/policies" => Some(("acl/policy", "ID")),
            "acl/auth-methods" => Some(("acl/auth-method", "Name")),
            "acl/tokens" => Some(("acl/token", "AccessorID")),
            _ => None,
        };
        if let Some((single, key)) = whole {
            let items = answer.as_array_mut().unwrap();
            // Each server makes up its own accessor for that token.
            items.retain(|item| {
                !item["Description"].as_str().is_some_and(|text| text.ends_with("Master Token"))
            });
            items.retain(|item| item["Description"] != "Initial Management Token");
            for item in items {
                *item = server.get(&format!("{single}/{}", item[key].as_str().unwrap()));
            }
        }
        strip(&mut answer);
        view.insert(path.to_owned(), answer);
    }
    view
}

/// Keys, config entries, intentions, external nodes and prepared queries.
pub fn fill_rest(server: &Consul) {
    for (key, value) in
        [("app/a?flags=18446744073709551615", &b"\0\xff"[..]), ("app/b/", b""), ("app/b/c", b"3")]
    {
        server.call("PUT", &format!("kv/{key}"), value).unwrap();
    }
    server.put("kv/other/%C3%A9%20%3F", json!("x"));

    let subsets = json!({"v1": {"Filter": "Service.Meta.version == 1"}, "v2": {"OnlyPassing": true}});
    let splits = json!([{"Weight": 33.33, "ServiceSubset": "v1"}, {"Weight": 66.67, "ServiceSubset": "v2"}]);
    let route = json!({
        "Match": {"HTTP": {"PathPrefix": "/a", "Header": [{"Name": "x", "Present": true}]}},
        "Destination": {"Service": "api", "RequestTimeout": "90s"},
    });
    for (kind, name, fields) in [
        ("proxy-defaults", "global", json!({"Config": {"limit": 5, "off": false, "deep": {"a": [1, "b"]}}})),
        ("service-defaults", "web", json!({"Protocol": "http"})),
        ("service-defaults", "api", json!({"Protocol": "http"})),
        ("service-resolver", "web", json!({"Subsets": subsets, "ConnectTimeout": "15s"})),
        // It comes before the one that it needs, in a snapshot.
        ("service-resolver", "api", json!({"Redirect": {"Service": "web", "ServiceSubset": "v1"}})),
        ("service-splitter", "web", json!({"Splits": splits})),
        ("service-router", "web", json!({"Routes": [route]})),
    ] {
        server.put("config", with(fields, json!({"Kind": kind, "Name": name})));
    }
    for (source, action) in [("web", "allow"), ("*", "deny")] {
        let intention = json!({"SourceName": source, "DestinationName": "db", "Action": action});
        // From 1.9, an intention goes by its ends and has no ID.
        if server.call("PUT", &intention_path(&intention), intention.to_string().as_bytes()).is_err() {
            post(server, "connect/intentions", intention);
        }
    }

    let definition = json!({"HTTP": "http://127.0.0.1:1/", "Interval": "10s", "Header": {"a": ["b"]}});
    let upstream = json!({"DestinationName": "web", "LocalBindPort": 1});
    let proxy = json!({"DestinationServiceName": "db", "Upstreams": [upstream]});
    let service = json!({"ID": "db-1", "Service": "db", "Port": 5432, "Tags": ["a"], "Meta": {"v": "1"}});
    let check = json!({"Name": "up", "ServiceID": "db-1", "Status": "passing", "Definition": definition});
    for (number, node) in (7..).zip(EXTERNAL_NODES) {
        let on_node = |fields: Json| {
            let node =
                json!({"Node": node, "ID": uuid(number), "Address": "127.0.0.9", "NodeMeta": {"rack": "1"}});
            server.put("catalog/register", with(node, fields))
        };
        on_node(json!({"Service": service}));
        on_node(
            json!({"Service": {"Service": "db-proxy", "Kind": "connect-proxy", "Port": 1, "Proxy": proxy}}),
        );
        on_node(json!({"Check": check}));
        on_node(json!({"Check": {"Name": "disk", "Status": "warning", "Output": "91%"}}));
    }
    post(
        server,
        "query",
        json!({"Name": "db", "Token": APP_SECRET, "Service": {"Service": "db", "Tags": ["a"]}}),
    );
    let service = json!({"Service": "${name.full}", "Failover": {"NearestN": 2}});
    post(server, "query", json!({"Template": {"Type": "name_prefix_match"}, "Service": service}));
}

pub fn intention_path(intention: &Json) -> String {
    let [source, destination] = ["SourceName", "DestinationName"].map(|end| intention[end].as_str().unwrap());
    format!("connect/intentions/exact?source={source}&destination={destination}")
}

fn post(server: &Consul, path: &str, body: Json) {
    server.call("POST", path, body.to_string().as_bytes()).unwrap();
}

#[track_caller]
pub fn delete(server: &Consul, path: &str) {
    server.call("DELETE", path, &[]).unwrap();
}

/// The item of a list that has this value in that field.
#[track_caller]
fn find(server: &Consul, list: &str, field: &str, value: &str) -> Json {
    server.get(list).as_array().unwrap().iter().find(|item| item[field] == value).unwrap().clone()
}

#[track_caller]
pub fn id_of(server: &Consul, list: &str, name: &str) -> String {
    find(server, list, "Name", name)["ID"].as_str().unwrap().into()
}

/// All that the two `fill` functions write.
pub fn view(server: &Consul) -> BTreeMap<String, Json> {
    let mut paths: Vec<String> = ACL_LISTS.map(String::from).into();
    paths.extend(["kv/?recurse", "connect/intentions", "query"].map(String::from));
    paths.extend(CONFIG_KINDS.map(|kind| format!("config/{kind}")));
    for node in EXTERNAL_NODES {
        paths.extend([format!("catalog/node/{node}"), format!("health/node/{node}")]);
    }
    view_of(server, &paths)
}

/// The index of the last write to the server's raft log.
pub fn last_index(server: &Consul) -> u64 {
    server.get("agent/self")["Stats"]["raft"]["last_log_index"].as_str().unwrap().parse().unwrap()
}

/// The entries that `write` adds to the log, as `undo` takes them.
pub fn entries_of(server: &Consul, write: impl FnOnce()) -> String {
    let first = last_index(server) + 1;
    write();
    format!("--index {first}-{}", last_index(server))
}

pub fn save(server: &Consul, name: &str) {
    server.desk.put(name, server.call("GET", "snapshot", &[]).unwrap());
}

/// Runs snaptool on the server's desk, with the server's program on PATH.
pub fn run_as(server: &Consul, token: &str, line: &str) -> Ran {
    server.shell(&format!("CONSUL_HTTP_TOKEN={token} snaptool {line}"))
}

pub fn run(server: &Consul, line: &str) -> Ran {
    run_as(server, MASTER_TOKEN, line)
}

pub const APPLY: &str = "apply plan.json --yes --rate 5000 --format json";
/// The flags with which two snapshots undo every difference.
pub const EVERYTHING: &str = "--with-overwritten --with-access";

/// The report of applying `plan.json`, in which nothing has failed or met a conflict.
#[track_caller]
pub fn apply(server: &Consul) -> Json {
    run(server, APPLY).exits(0).json()
}

pub fn conflicts(report: &Json) -> Vec<String> {
    let [names, whys] = ["name", "conflict"].map(|field| column(&report["conflicts"], field));
    names.iter().zip(whys).map(|(name, why)| format!("{name} {why}")).collect()
}

pub fn filled() -> Option<Consul> {
    let server = start()?;
    fill_acls(&server);
    fill_rest(&server);
    Some(server)
}
