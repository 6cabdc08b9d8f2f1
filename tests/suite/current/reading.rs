//! `show`, `log` and `redact` on what newer Consuls write.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use serde_json::{Value as Json, json};

use super::{LATEST, consul_is_from};
use crate::{
    log::stores::{RAFT_DB, RaftDb, unpacked},
    support::{
        Desk, column,
        consul::{binary, own_sample},
        finish, sample,
        state::{State, gunzip},
    },
};

/// What Consul 1.22.0-dev answered on a path, with the latest sample restored.
fn answered(path: &str) -> Vec<Json> {
    let packed = std::fs::read(sample("v1.22.0/rich.answers.json.gz")).unwrap();
    serde_json::from_slice::<Json>(&gunzip(&packed)).unwrap()[path].as_array().unwrap().clone()
}

fn shown(what: &str) -> Vec<Json> {
    Desk::new().json(&format!("show @{LATEST} {what} --top 100"))["matches"]["items"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn a_token_shows_every_templated_policy_that_consul_lists_for_it() {
    let tokens = shown("token '*'");
    for answer in answered("acl/tokens") {
        let token = tokens.iter().find(|token| token["name"] == answer["AccessorID"]).unwrap();
        let listed = answer.get("TemplatedPolicies").map(|list| column(list, "TemplateName"));
        assert_eq!(column(&token["templated_policies"], "template"), listed.unwrap_or_default());
    }
    let holder = tokens.iter().find(|token| token["roles"][0]["name"] == "deployers").unwrap();
    let of_role = column(&answered("acl/roles")[0]["TemplatedPolicies"], "TemplateName");
    assert_eq!(column(&holder["roles"][0]["templated_policies"], "template"), of_role);
    Desk::new()
        .run(&format!("show @{LATEST} token {}", holder["name"]))
        .says("builtin/nomad-server")
        .says("acl:write");
}

#[test]
fn a_gateway_leads_to_the_services_that_consul_links_to_it() {
    let services = shown("service '*'");
    for gateway in ["terminating", "ingress"] {
        let links = answered(&format!("catalog/gateway-services/{gateway}"));
        let linked: BTreeSet<&str> =
            links.iter().map(|link| link["Service"]["Name"].as_str().unwrap()).collect();
        let behind = services
            .iter()
            .filter(|service| column(&service["gateways"]["items"], "name").contains(&gateway.into()));
        assert_eq!(behind.map(|service| service["name"].as_str().unwrap()).collect::<BTreeSet<_>>(), linked);
    }
}

#[test]
fn a_service_shows_its_virtual_ips_its_routes_and_the_jwt_that_an_intention_needs() {
    let page = |service: &str| Desk::new().run(&format!("show @{LATEST} service {service}")).exits(0);
    page("api").says("240.0.0.2, 198.51.100.200 and 198.51.100.201");
    page("web").says("ingress to web: allow, with a JWT from okta-remote");
    page("edge").says("tcp-route sql (to db)");
    page("db").says("tcp-route sql (from edge)");
}

#[test]
fn a_census_entry_shows_enterprise_and_stops_only_the_community_edition() {
    let desk = unpacked("consul-1.14.11");
    let mut log = RaftDb::read(desk.get(RAFT_DB));
    let last = desk
        .run("log data --entries")
        .lines()
        .iter()
        .rfind(|entry| entry["data"].is_object())
        .unwrap()["index"]
        .as_u64();
    log.command(last.unwrap())[0] = 44;
    desk.put(RAFT_DB, log.bytes);
    let report = desk.json("doctor data");
    assert_eq!((&report["target"], &report["start"]["ok"]), (&json!("1.14.11+ent"), &json!(true)));
    desk.run("doctor data --target 1.22.0+ent").exits(0);
    desk.run("doctor data --target 1.22.0").exits(1).says("type 44");
}

#[test]
fn a_redacted_resource_has_no_secret_and_still_parses() {
    let desk = Desk::new();
    desk.run(&format!("redact @{LATEST} -o out")).exits(0);
    let redacted = State::read(desk.path("out"));
    assert!(!redacted.bare().contains_str("EXAMPLE-SECRET") && !redacted.bare().contains_str("PRIVATE KEY"));
    // A resource ends with its data, which is now one field of the number 2047.
    let resources: Vec<_> = redacted.records.iter().filter(|record| record[0] == 42).collect();
    assert_eq!(resources.iter().filter(|record| record.contains_str(b"\xfa\x7f")).count(), 2);

    if consul_is_from(19) {
        desk.run(&format!("redact @{} -o own", own_sample())).exits(0);
        let mut decode = crate::other_products::servers::bare_command(&binary().unwrap(), &desk);
        finish(decode.args(["snapshot", "decode", "own"]), None).exits(0).says("ExportedServices");
    }
}
