//! A file that moves to another version must keep its meaning, or lose some and say so.

use serde_json::{Value as Json, json};

use super::repaired;
use crate::support::{
    Desk, column,
    consul::binary,
    sample,
    state::{State, uuid, with},
};

/// The config entries of one kind, as `decode` shows them.
fn entries(desk: &Desk, file: &str, kind: &str) -> Vec<Json> {
    let lines = desk.run(&format!("decode {file} --type ConfigEntry")).exits(0).lines();
    let of_kind = lines.into_iter().filter(|line| line["data"]["Kind"] == kind);
    of_kind.map(|mut line| line["data"]["Entry"].take()).collect()
}

fn codes(desk: &Desk, command: &str) -> Vec<String> {
    let report = desk.run(&format!("{command} --format json")).json();
    column(&report.pointer("/results/0").unwrap_or(&report)["findings"], "code")
}

/// Each source of an intentions entry, as `name=action`.
fn sources(entry: &Json) -> Vec<String> {
    let pairs = column(&entry["Sources"], "Name").into_iter().zip(column(&entry["Sources"], "Action"));
    pairs.map(|(name, action)| format!("{name}={action}")).collect()
}

#[test]
fn a_peer_s_intention_is_an_error_where_it_would_let_the_local_service_in() {
    let desk = Desk::new();
    for command in ["verify", "doctor"] {
        let line = format!("{command} @cases/peer-intention.snap --target 1.12.0");
        desk.run(&line).exits(1).says("access-widened");
        assert!(!codes(&desk, &line.replace("1.12.0", "1.14.11")).contains(&"access-widened".into()));
    }
    desk.run("repair @cases/peer-intention.snap --target 1.12.0 -o out").exits(1).says("--allow-loss");
    desk.run("repair @cases/peer-intention.snap --target 1.12.0 --allow-loss -o out").exits(0);
    assert_eq!(sources(&entries(&desk, "out", "service-intentions")[0]), ["*=deny"]);
    desk.run("verify out --target 1.12.0").exits(0);
}

#[test]
fn a_denial_is_kept_or_widened_and_an_allowance_is_never_widened() {
    let condition = json!([{"Action": "allow", "HTTP": {"PathPrefix": "/public"}}]);
    let entry = json!({"Name": "db", "Sources": [
        {"Name": "plain", "Action": "allow"},
        {"Name": "barred", "Action": "deny"},
        {"Name": "theirs", "Peer": "east", "Action": "allow"},
        {"Name": "team-allowed", "Namespace": "team", "Action": "allow"},
        {"Name": "team-barred", "Namespace": "team", "Action": "deny"},
        {"Name": "by-path", "Permissions": condition},
    ]});
    let state = State::new().config_entry("service-intentions", entry);

    let (result, _) = repaired(&state, "--target 1.7.3 --allow-loss");
    let legacy = json!(result.of_type(12));
    assert_eq!(column(&legacy, "SourceName"), ["plain", "barred", "team-barred", "by-path"]);
    assert_eq!(column(&legacy, "Action"), ["allow", "deny", "deny", "deny"]);

    let desk = Desk::new();
    desk.put("a", state.archive()).run("repair a --target 1.12.0 --allow-loss -o b").exits(0);
    let kept = sources(&entries(&desk, "b", "service-intentions")[0]);
    assert_eq!(kept, ["plain=allow", "barred=deny", "team-barred=deny", "by-path=null"]);
}

#[test]
fn exported_services_keep_their_consumers_between_1_13_and_1_14() {
    let desk = Desk::new();
    let moves = [("v1.13.9", "PeerName", "1.14.11", "Peer"), ("v1.14.11", "Peer", "1.13.9", "PeerName")];
    for (from, old_name, target, new_name) in moves {
        let consumers = |file: &str, field: &str| -> Vec<Vec<String>> {
            let services = entries(&desk, file, "exported-services").remove(0)["Services"].take();
            services.as_array().unwrap().iter().map(|service| column(&service["Consumers"], field)).collect()
        };
        let file = format!("@{from}/rich.snap");
        assert!(
            codes(&desk, &format!("verify {file} --target {target}")).contains(&"meaning-changed".into())
        );
        desk.run(&format!("repair {file} --target {target} --allow-loss -o out --force")).exits(0);
        assert!(consumers(&file, old_name).concat().contains(&"east".into()));
        assert_eq!(consumers("out", new_name), consumers(&file, old_name));
    }
}

#[test]
fn virtual_ips_take_the_target_s_form() {
    let flat = State::read(sample("v1.12.0/rich.snap"));
    let names = |state: &State, pointer: &str| -> Vec<Json> {
        let rows = state
            .of_type(32)
            .into_iter()
            .filter(|row| row["Service"]["Peer"].as_str().is_none_or(str::is_empty));
        rows.map(|row| json!([row.pointer(pointer).unwrap(), row["IP"]])).collect()
    };
    let (nested, _) = repaired(&flat, "--target 1.13.0");
    assert_eq!(names(&nested, "/Service/ServiceName/Name"), names(&flat, "/Service/Name"));

    let peered = State::read(sample("v1.14.11/rich.snap"));
    let (flattened, _) = repaired(&peered, "--target 1.12.0 --allow-loss");
    assert!(flattened.of_type(32).len() > 1);
    assert_eq!(names(&flattened, "/Service/Name"), names(&peered, "/Service/ServiceName/Name"));
}

/// 1.7.3 refuses the key by which a mesh gateway joins a federation.
#[test]
fn a_gateway_loses_only_the_key_that_the_target_refuses() {
    let (result, _) = repaired(&State::read(sample("v1.14.11/rich.snap")), "--target 1.7.3 --allow-loss");
    let registers = result.of_type(0);
    let gateway = registers.iter().find(|register| register["Service"]["Kind"] == "mesh-gateway").unwrap();
    assert_eq!(gateway["Service"]["Meta"], json!({}));
}

#[test]
fn each_setting_that_the_target_would_skip_is_reported() {
    let ran = Desk::new().run("verify @v1.14.11/rich.snap --target 1.12.0 --format json").exits(1);
    ran.says("field-lost").says("Failover");
    let state =
        State::new().config_entry("service-defaults", json!({"Name": "db", "MaxInboundConnections": 9}));
    let desk = Desk::new();
    desk.put("a", state.archive())
        .run("verify a --target 1.12.0")
        .exits(0)
        .says("skips MaxInboundConnections");
    assert_eq!(codes(&desk, "verify a --target 1.14.11"), [""; 0]);
}

#[test]
fn no_writer_lets_the_target_skip_a_setting_unasked() {
    let entry = |kind: &str, entry: Json| State::new().config_entry(kind, with(json!({"Name": "db"}), entry));
    let policy = |rules: &str| State::new().add(19, json!({"ID": uuid(5), "Name": "p", "Rules": rules}));
    let jwt = json!({"JWT": {"Providers": [{"Name": "okta"}]}});
    let resolver = json!({"Failover": {"*": {"Targets": [{"Peer": "east"}]}}});
    let cases = [
        (entry("service-defaults", json!({"EnvoyExtensions": [{"Name": "builtin/ext-authz"}]})), "1.14.11"),
        (entry("api-gateway", json!({"Listeners": [{"Default": jwt}]})), "1.16.4"),
        (entry("http-route", json!({"Rules": [{"Filters": jwt}]})), "1.19.2"),
        (entry("ingress-gateway", json!({"Listeners": [{"TLS": {"Enabled": true}}]})), "1.10.12"),
        (State::new().written_by("1.23.0").add(2, json!({"Key": "a", "SomethingNew": true})), "1.19.2"),
        (entry("service-resolver", resolver), "1.12.0"),
        (State::new().add(27, json!({"Name": "k8s", "Type": "jwt", "MaxTokenTTL": 60})), "1.7.3"),
        (State::new().add(2, json!({"Key": "a", "Namespace": "team"})), "1.19.2"),
        (policy(r#"operator = "write" mesh = "read""#), "1.10.12"),
        (policy(r#"{"namespace": {"team": {"policy": "deny"}}}"#), "1.19.2"),
    ];
    for (state, target) in cases {
        let desk = Desk::new();
        desk.put("a", state.node("n").archive());
        for writer in ["repair a", "prune a --node n", "convert a", "redact a"] {
            let refused = desk.run(&format!("{writer} --target {target} -o out")).exits(1);
            assert_eq!(desk.files(), ["a"]);
            desk.run(&refused.offered()).exits(0);
            for file in desk.files().iter().filter(|file| file.starts_with("out")) {
                std::fs::remove_file(desk.path(file)).unwrap();
            }
        }
    }
}

#[test]
fn what_a_server_only_shows_needs_no_consent() {
    let state = State::new().add(27, json!({"Name": "k8s", "Type": "kubernetes", "DisplayName": "Pods"}));
    let state =
        state.add(19, json!({"ID": uuid(5), "Name": "p", "Rules": r#"key "mesh" { policy = "read" }"#}));
    let linked = json!({"Type": "client", "Rules": "x", "Policies": [{"ID": uuid(5)}]});
    let desk = Desk::new();
    desk.put("a", state.token(7, 1, linked).archive());
    for target in ["1.7.3", "1.22.0"] {
        desk.run(&format!("repair a --target {target} --dry-run")).exits(0).says("nothing to repair");
    }
}

#[test]
fn a_token_that_would_gain_rights_is_dropped() {
    let legacy = json!({"Type": "client", "Rules": r#"key "secret" { policy = "deny" }"#});
    let cases = [
        (State::new().written_by("1.7.3").token(7, 1, legacy.clone()), "1.11.0"),
        (State::new().written_by("1.7.3").token(7, 1, legacy), "1.22.0"),
        (State::new().token(7, 1, json!({"Namespace": "team"})), "1.19.2"),
        (State::new().token(7, 1, json!({"Partition": "west"})), "1.10.12+ent"),
    ];
    for (state, target) in cases {
        let desk = Desk::new();
        desk.put("a", state.archive())
            .run(&format!("verify a --target {target}"))
            .exits(1)
            .says("access-widened");
        desk.run(&desk.run(&format!("repair a --target {target} -o out")).exits(1).offered()).exits(0);
        assert_eq!(State::read(desk.path("out")).of_type(17).len(), 0);
    }
}

#[test]
fn legacy_tokens_are_upgraded_as_consul_upgrades_them() {
    let (result, _) = repaired(&State::read(sample("cases/legacy-tokens.snap")), "--target 1.16.4");
    let tokens = result.of_type(17);
    let anonymous = tokens.iter().find(|token| token["SecretID"] == "anonymous").unwrap();
    assert_eq!(anonymous["AccessorID"], "00000000-0000-0000-0000-000000000002");
    let management = tokens.iter().find(|token| token["SecretID"] != "anonymous").unwrap();
    assert_eq!(column(&management["Policies"], "ID"), ["00000000-0000-0000-0000-000000000001"]);
}

#[test]
fn enterprise_kinds_are_dropped_for_the_community_edition() {
    let desk = Desk::new();
    desk.run("repair @cases/enterprise-kinds.snap --target 1.19.2 --allow-loss -o out").exits(0);
    for kind in ["sameness-group", "control-plane-request-limit"] {
        assert_eq!(entries(&desk, "@cases/enterprise-kinds.snap", kind).len(), 1);
        assert_eq!(entries(&desk, "out", kind).len(), 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "slow, so left to CI"]
fn every_writer_lets_the_operator_s_own_consul_try_the_result() {
    let Some(consul) = binary() else { return };
    let desk = Desk::new();
    desk.put("a", State::new().node("a").node("b").add(3, json!({"ID": uuid(1), "Node": "b"})).archive());
    for writer in ["prune a --node a", "repair a", "convert a --to zstd", "generate --kv 1"] {
        let ran = desk.run(&format!("{writer} -o out --force --consul '{}'", consul.display()));
        ran.exits(0).says("loaded the result and became the leader");
    }

    // Our rules can't compile this query template, and the server dies on it.
    let doubtful = State::new().written_by("1.7.3").add(
        7,
        json!({"ID": uuid(1), "Name": "q",
        "Template": {"Type": "name_prefix_match"}, "Service": {"Service": "${1 + + }"}}),
    );
    desk.put("a", doubtful.archive()).run("convert a -o unchecked").exits(0);
    let ran = desk.run(&format!("convert a -o refused --consul '{}'", consul.display()));
    ran.exits(1).says("did not take the result");
    assert!(!desk.path("refused").exists());
}
