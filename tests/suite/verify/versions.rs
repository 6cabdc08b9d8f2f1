//! The rules that hold only for some versions, and how `verify` says what it knows.

use serde_json::json;

use super::{change::change_record, codes, proxy_defaults};
use crate::support::{
    Desk,
    consul::{Consul, wait_for},
    sample,
    state::{State, uuid},
};

#[track_caller]
fn assert_fatal_on(state: &State, code: &str, fatal: &[&str], harmless: &[&str]) {
    for version in fatal {
        assert_eq!(codes(state, version), [code], "{version}");
    }
    for version in harmless {
        assert_eq!(codes(state, version), [""; 0], "{version}");
    }
}

fn message(type_byte: u8, bytes: &[u8]) -> State {
    State::new().add(type_byte, json!(format!("hex:{}", hex::encode(bytes))))
}

#[test]
fn the_config_of_proxy_defaults_is_judged_as_each_version_reads_it() {
    let list_as_protocol = proxy_defaults(json!({"Protocol": ["http"]}));
    let (fatal, harmless) = (["1.15.10", "1.16.6", "1.17.3", "1.22.0"], ["1.15.9", "1.16.5", "1.17.2"]);
    assert_fatal_on(&list_as_protocol, "field-invalid", &fatal, &harmless);
    let nil_value = proxy_defaults(json!({"a": {"b": null}}));
    let (fatal, harmless) = (["1.13.7", "1.14.6", "1.15.2"], ["1.13.8", "1.14.7", "1.15.3"]);
    assert_fatal_on(&nil_value, "field-invalid", &fatal, &harmless);
    assert_fatal_on(&proxy_defaults(json!({"a": [null]})), "field-invalid", &["1.7.3", "1.22.0"], &[]);
}

#[test]
fn an_id_must_be_a_uuid_where_the_index_parses_it() {
    let links = json!([{"ID": "p"}]);
    let role = State::new().add(23, json!({"ID": uuid(1), "Name": "r", "Policies": links}));
    assert_fatal_on(&role, "uuid-invalid", &["1.10.0"], &["1.9.17"]);
    assert_fatal_on(
        &State::new().token(1, 1, json!({"Roles": links})),
        "uuid-invalid",
        &["1.11.0"],
        &["1.10.12"],
    );
    let secret = [b"\x0a\x24", uuid(1).as_bytes(), b"\x1a\x03\x12\x01x"].concat();
    assert_fatal_on(&message(40, &secret), "uuid-invalid", &["1.13.0"], &[]);
}

#[test]
fn a_row_needs_the_key_of_its_index() {
    for body in [json!({}), json!({"State": {"Datacenter": ""}})] {
        assert_fatal_on(&State::new().add(30, body), "identity-empty", &["1.8.0"], &[]);
    }
    for body in [json!(null), json!({"Service": null}), json!({"Service": {"ServiceName": null}})] {
        assert_fatal_on(&State::new().add(32, body), "identity-empty", &["1.13.0", "1.14.11"], &["1.12.0"]);
    }
    // An ID with a name and a type, but no tenancy; then with one.
    assert_fatal_on(&message(42, b"\x0a\x05\x12\x01a\x1a\x00"), "identity-empty", &["1.16.0"], &[]);
    assert_fatal_on(&message(42, b"\x0a\x07\x12\x01a\x1a\x00\x22\x00"), "", &[], &["1.16.0"]);
}

#[test]
fn fields_of_versions_that_were_only_read_have_their_types() {
    let new = State::new;
    let retry = json!({"Filters": {"RetryFilter": {"NumRetries": 1u64 << 32}}});
    for state in [
        new().service("a", "web-1", json!({"Ports": [{"Port": "80"}]})),
        new().config_entry("http-route", json!({"Name": "r", "Rules": [retry]})),
        new().config_entry(
            "api-gateway",
            json!({"Name": "g", "Status": {"Conditions": [{"LastTransitionTime": "x"}]}}),
        ),
        new().config_entry("jwt-provider", json!({"Name": "p", "CacheConfig": {"Size": true}})),
        message(38, b"\x12\x01a\x22\x01\xff"),
    ] {
        assert_fatal_on(&state, "field-invalid", &["1.22.0"], &[]);
    }
}

#[test]
fn two_kinds_need_enterprise_and_a_token_needs_an_accessor() {
    let kinds = State::read(sample("cases/enterprise-kinds.snap"));
    let on_community = ["type-unsupported", "config-kind-unsupported", "config-kind-unsupported"];
    assert_eq!(codes(&kinds, "1.19.2"), on_community);
    assert_eq!(codes(&kinds, "1.19.2+ent"), [""; 0]);
    let tokens = State::read(sample("cases/legacy-tokens.snap"));
    assert!(codes(&tokens, "1.16.4").contains(&"identity-empty".into()));
    assert_eq!(codes(&tokens, "1.14.11"), [""; 0]);
}

#[test]
fn it_says_how_it_knows() {
    let desk = Desk::new();
    for (target, basis, words) in [
        ("1.12.0", "real-server", "checked against a real server"),
        ("1.12.1", "source", "source only"),
        ("1.12.0+ent", "source", "Not checked: what Consul Enterprise adds"),
        ("2.0.0", "older-source", "newer than"),
    ] {
        let command = format!("verify @v1.7.3/rich.snap --target {target}");
        assert_eq!(desk.json(&command)["results"][0]["basis"], basis);
        desk.run(&command).says(words);
    }
    desk.put("a", State::new().add(15, json!({"Provider": "vault"})).archive());
    let unchecked = &desk.json("verify a")["results"][0]["unchecked"];
    assert!(unchecked[0].as_str().unwrap().contains("vault"), "{unchecked}");
}

#[test]
fn an_unknown_type_in_enterprise_s_own_file_is_a_warning() {
    let with_unknown_type = |writer: &str| State::new().written_by(writer).add(60, json!({"ID": "a"}));
    assert_eq!(codes(&with_unknown_type("1.20.1+ent"), "1.20.1+ent"), ["type-unknown"]);
    assert_eq!(codes(&with_unknown_type("1.20.1+ent"), "1.20.0+ent"), ["type-unsupported"]);
}

#[test]
fn an_unknown_type_or_kind_in_a_community_release_s_own_file_is_damage() {
    // A real 1.12.0 died on the type, and a real 1.22.0-dev on the kind.
    for release in ["1.12.0", "1.15.4", "1.20.1", "1.22.0"] {
        let state = State::new().written_by(release);
        assert_eq!(codes(&state.clone().add(60, json!({"ID": "a"})), release), ["type-unsupported"]);
        let misspelt = state.config_entry("survice-defaults", json!({"Name": "web"}));
        assert_eq!(codes(&misspelt, release), ["config-kind-unsupported"]);
    }
}

#[test]
fn identical_index_rows_are_no_finding() {
    let row = |value: u64| json!({"Key": "nodes", "Value": value});
    let has_duplicate = |second: u64| {
        let state = State::new().add(16, row(5)).add(16, row(second));
        Desk::new().put("a", state.archive()).run("doctor a --format json").out.contains("\"duplicate\"")
    };
    assert_eq!([5, 6].map(has_duplicate), [false, true]);
}

#[test]
fn a_federated_gateway_needs_its_node_its_service_and_its_checks() {
    let base = State::read(sample("v1.12.0/rich.snap"));
    let at = base.records.iter().position(|record| record[0] == 30).unwrap();
    for (field, value) in [("Node", json!(null)), ("Service", json!(null)), ("Checks", json!([null]))] {
        let mut state = base.clone();
        let path = [json!("State"), json!("MeshGateways"), json!(0), json!(field)];
        change_record(&mut state.records[at], &path, Some(&value));
        assert_fatal_on(&state, "field-invalid", &["1.12.0", "1.14.11"], &[]);
        let desk = Desk::new();
        desk.put("a", state.archive()).run("repair a --allow-loss -o b").exits(0);
        assert_eq!(State::read(desk.path("b")).of_type(30).len(), 0);
    }
}

/// The restore itself may well succeed.
#[test]
fn a_real_leader_dies_of_a_federated_gateway_without_a_node() {
    let Some(mut server) = Consul::start() else { return };
    let gateway = json!({"Kind": "mesh-gateway", "Port": 8443});
    let state = State::new()
        .service("a", "gateway-1", gateway.clone())
        .add(30, json!({"State": {"Datacenter": "dc1", "MeshGateways": [{"Service": gateway}]}}));
    assert_eq!(codes(&state, &server.version()).len(), 1);
    let _ = server.call("PUT", "snapshot", &state.archive());
    wait_for("the leader to die", || !server.is_running());
}
