//! A copy for another cluster, by `redact` and `repair --for-new-cluster`.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::cluster::{self, APP_SECRET};
use crate::support::{
    Desk, Ran, column,
    consul::{Consul, MASTER_TOKEN, wait_for},
    project, sample,
    state::{State, uuid},
};

#[test]
fn redact_keeps_what_it_is_told_to_but_no_token_inside_that() {
    let secret = uuid(1 + (1 << 20));
    let state = State::new()
        .node("a")
        .service("a", "web-1", json!({"Meta": {"version": "2.0.1", "shard-key": "seven", "owner": "alice"}}))
        .token(1, 9, json!({}))
        .add(2, json!({"Key": "config/a", "Value": "plain"}))
        .add(2, json!({"Key": "config/b", "Value": format!("token={secret}")}))
        .add(2, json!({"Key": "private/c", "Value": "hunter2"}));
    let desk = Desk::new();
    desk.put("a", state.archive())
        .run("redact a -o b --keep-prefix config/ --keep-meta version,shard-key")
        .exits(0)
        .says("The values of 2 keys under config/");

    let copy = State::read(desk.path("b"));
    let (keys, new_secret) = (copy.of_type(2), copy.of_type(17)[0]["SecretID"].take());
    assert_ne!(new_secret, secret);
    assert_eq!(keys[0]["Value"], "plain");
    assert_eq!(keys[1]["Value"], format!("token={}", new_secret.as_str().unwrap()));
    assert_ne!(keys[2]["Value"], "hunter2");
    let meta = &copy.of_type(0)[1]["Service"]["Meta"];
    assert_eq!((&meta["version"], &meta["shard-key"]), (&json!("2.0.1"), &json!("seven")));
    assert_ne!(meta["owner"], "alice");
}

fn production() -> Option<Consul> {
    let server = cluster::start()?;
    cluster::fill_acls(&server);
    server.put("kv/config/limit", json!(40));
    server.put("kv/private/password", json!("hunter2"));
    let service = json!({"Service": "web", "Meta": {"version": "2", "Datacenter": "dc1"}});
    server.put("catalog/register", json!({"Node": "ext", "Address": "127.0.0.9", "Service": service}));
    let resolver = json!({
        "Kind": "service-resolver", "Name": "web", "Subsets": {"v2": {"Filter": "Service.Meta.version == 2"}},
        "Failover": {"*": {"Datacenters": ["dc1", "dc2"]}},
    });
    server.put("config", resolver);
    let query = json!({"Name": "web", "Token": APP_SECRET, "Service": {"Service": "web"}});
    server.call("POST", "query", query.to_string().as_bytes()).unwrap();
    wait_for("the CA", || server.call("GET", "agent/connect/ca/leaf/web", &[]).is_ok());
    Some(server)
}

/// An empty cluster of another name, whose ACLs have been bootstrapped once. Returns that token too.
fn staging() -> Option<(Consul, String)> {
    let config = json!({
        "datacenter": "staging", "primary_datacenter": "staging", "connect": {"enabled": true},
        "acl": {"enabled": true, "default_policy": "deny"},
    });
    let server = Consul::spawn(Desk::new(), config)?;
    let token = bootstrap(&server);
    Some((server, token))
}

fn bootstrap(server: &Consul) -> String {
    let mut secret = String::new();
    wait_for("ACLs to be bootstrapped", || {
        let answer = server.shell("curl -sf -X PUT $CONSUL_HTTP_ADDR/v1/acl/bootstrap");
        if answer.code == 0 {
            secret = answer.json()["SecretID"].as_str().unwrap().into();
        }
        answer.code == 0
    });
    secret
}

fn ask(server: &Consul, token: &str, path: &str) -> Ran {
    server.shell(&format!("curl -s -H 'X-Consul-Token: {token}' \"$CONSUL_HTTP_ADDR/v1/{path}\""))
}

#[test]
fn the_recipe_s_clone_issues_a_leaf_and_refuses_production_s_tokens() {
    let (Some(production), Some((staging, first_token))) = (production(), staging()) else { return };
    staging.desk.put("production.snap", production.save().archive());
    let page = std::fs::read_to_string(project("docs/repair.md")).unwrap();
    let recipe = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let ran = staging.shell(&format!("set -e; export CONSUL_HTTP_TOKEN={first_token}\n{recipe}")).exits(0);
    let token = ran.out.lines().find_map(|line| line.strip_prefix("SecretID:")).unwrap().trim();
    let get = |path: &str| ask(&staging, token, path).json();

    let leaf = get("agent/connect/ca/leaf/web");
    assert!(leaf["ServiceURI"].as_str().unwrap().ends_with("/dc/staging/svc/web"), "{leaf}");
    let (roots, old_roots) = (get("connect/ca/roots"), production.get("connect/ca/roots"));
    assert_ne!(roots["TrustDomain"], old_roots["TrustDomain"]);
    assert!(!column(&roots["Roots"], "ID").contains(&column(&old_roots["Roots"], "ID")[0]));
    for secret in [MASTER_TOKEN, APP_SECRET] {
        ask(&staging, secret, "acl/token/self").says("ACL not found");
    }
    assert_eq!(get("acl/auth-methods"), json!([]));

    assert_eq!(get("kv/config/limit?raw"), 40);
    assert!(!ask(&staging, token, "kv/private/password?raw").out.contains("hunter2"));
    let subset = get("health/service/web?filter=Service.Meta.version+==+2");
    assert_eq!(subset[0]["Node"]["Datacenter"], "staging");
    assert_eq!(get("config/service-resolver/web")["Failover"]["*"]["Datacenters"], json!(["staging", "dc2"]));
    let policies = get("acl/policies");
    let app = policies.as_array().unwrap().iter().find(|policy| policy["Name"] == "app").unwrap();
    assert_eq!(app["Datacenters"], json!(["staging"]));
}

#[test]
fn without_redact_too_no_token_and_no_key_of_the_ca_is_left() {
    let Some(production) = production() else { return };
    let desk = &production.desk;
    desk.put("a", production.save().archive());
    desk.run("repair a --drop-tokens -o b").exits(2).says("--for-new-cluster");
    desk.run("repair a --for-new-cluster --datacenter Staging --fresh-ca --drop-tokens -o b")
        .exits(0)
        .says("datacenter dc1, now staging");
    let copy = State::read(desk.path("b"));
    let mut text = String::from_utf8_lossy(&copy.bare()).into_owned();
    for line in String::from_utf8(desk.get("b.dropped.jsonl")).unwrap().lines() {
        let lost: serde_json::Value = serde_json::from_str(line).unwrap();
        let raw = BASE64_STANDARD.decode(lost["raw"]["base64"].as_str().unwrap_or_default()).unwrap();
        text += &format!("{line}{}", String::from_utf8_lossy(&raw));
    }
    for secret in [MASTER_TOKEN, APP_SECRET, "PRIVATE KEY", "eyJhbGciOi"] {
        assert!(!text.contains(secret), "{secret}");
    }
    assert_eq!(column(&json!(copy.of_type(17)), "SecretID"), ["anonymous"]);
    assert_eq!(copy.of_type(0)[1]["Service"]["Meta"]["Datacenter"], "dc1");
    desk.run("repair a --for-new-cluster --drop-tokens --show-secrets -o whole").exits(0);
    assert!(String::from_utf8(desk.get("whole.dropped.jsonl")).unwrap().contains(MASTER_TOKEN));
    desk.run("repair b --for-new-cluster --datacenter other -o c").exits(2).says("still has its servers");
}

#[test]
fn only_a_replacement_keeps_peerings_and_the_keys_of_gateways() {
    let certificate = json!({"Name": "shop", "PrivateKey": "the key"});
    let desk = Desk::new();
    let peered = State::read(sample("v1.14.11/rich.snap"));
    desk.put("peered", peered.archive());
    desk.put("gateway", State::new().config_entry("inline-certificate", certificate).archive());
    let counts = |state: &State| {
        let imported = state.of_type(0).into_iter().filter(|row| row["PeerName"].as_str() > Some(""));
        let of_type = |byte: u8| state.records.iter().filter(|record| record[0] == byte).count();
        [of_type(35), of_type(38), of_type(40), imported.count()]
    };
    assert!(!counts(&peered).contains(&0));
    for (flag, kept) in [("", [0; 4]), ("--as-replacement", counts(&peered))] {
        desk.run(&format!("repair peered --for-new-cluster {flag} -o out --force")).exits(0);
        assert_eq!(counts(&State::read(desk.path("out"))), kept);
        desk.run(&format!("repair gateway --for-new-cluster {flag} -o out --force")).exits(0);
        assert_eq!(State::read(desk.path("out")).of_type(22).is_empty(), flag.is_empty());
    }
}
