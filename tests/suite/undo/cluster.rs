//! A real server with ACLs that holds something of every kind, and what its API shows of that.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk,
    consul::{Consul, MASTER_TOKEN},
    sample,
    state::{State, uuid, with},
};

pub const ACL_LISTS: [&str; 5] =
    ["acl/policies", "acl/roles", "acl/auth-methods", "acl/binding-rules", "acl/tokens"];
pub const APP_ACCESSOR: &str = "00000000-0000-4000-8000-0000000000a1";
pub const APP_SECRET: &str = "00000000-0000-4000-8000-0000000005ec";

/// What a server chooses anew when something is created again.
const RENEWED: [&str; 7] =
    ["CreateIndex", "ModifyIndex", "Hash", "CreateTime", "CreatedAt", "UpdatedAt", "ID"];

pub fn start_with(extra: Json) -> Option<Consul> {
    let tokens = json!({"master": MASTER_TOKEN, "agent": MASTER_TOKEN});
    let config = json!({
        "primary_datacenter": "dc1",
        "acl": {"enabled": true, "default_policy": "deny", "tokens": tokens},
    });
    Consul::start_with(Desk::new(), with(config, extra))
}

pub fn start() -> Option<Consul> {
    start_with(json!({}))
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
