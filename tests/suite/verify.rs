//! `verify`: each rule, and whether a real server agrees with it.

pub mod change;
mod recorded;
mod versions;

use rayon::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column,
    consul::{self, Consul},
    state::{State, encode, hours_ago, uuid, with},
};

fn template(regexp: &str, service: &str) -> State {
    let template = json!({"Type": "name_prefix_match", "Regexp": regexp});
    State::new()
        .add(7, json!({"ID": uuid(1), "Name": "q", "Template": template, "Service": {"Service": service}}))
}

/// Its entry is msgpack inside a string.
fn proxy_defaults(config: Json) -> State {
    let (mut entry, mut nested) = (Vec::new(), Vec::new());
    encode(&json!({"Config": config, "Kind": "proxy-defaults", "Name": "global"}), &mut entry);
    encode(&json!("proxy-defaults"), &mut nested);
    let wrapped = format!("hex:{}", hex::encode(entry));
    encode(&json!({"Entry": wrapped}), &mut nested);
    State::new().add(22, json!(format!("hex:{}", hex::encode(nested))))
}

/// States that Consul 1.7.3 can't load, by the code that says why.
pub fn fatal_states() -> Vec<(&'static str, State)> {
    let new = State::new;
    let meta = |meta: Json| new().service("a", "web-1", json!({"Meta": meta}));
    let healthy = |id: u64| {
        new().register(
            "a",
            json!({"ID": uuid(id), "Check": {"Node": "a", "CheckID": "serfHealth", "Status": "passing"}}),
        )
    };
    let session = |extra: Json| new().add(3, with(json!({"ID": uuid(1), "Node": "a"}), extra));
    let web_on =
        |node: &str| new().register(node, json!({"ID": uuid(1), "Service": {"ID": "web", "Service": "web"}}));
    let check_on =
        |node: &str| json!({"ID": uuid(1), "Check": {"Node": node, "CheckID": "c", "ServiceID": "web"}});
    vec![
        ("type-unsupported", new().add(30, json!({}))),
        ("type-unsupported", new().add(1, json!({}))),
        ("type-unsupported", new().add(130, json!({"Key": "a"}))),
        ("type-unsupported", new().add(65, json!("hex:0a0161"))),
        ("config-kind-unsupported", new().config_entry("mesh", json!({}))),
        ("field-invalid", new().service("a", "web-1", json!({"Port": "80"}))),
        ("field-invalid", new().add(2, json!({"Key": "msgpack:c40161"}))),
        ("field-invalid", new().add(2, json!({"Key": "a", "Flags": -1}))),
        ("field-invalid", new().add(2, json!({"Key": "a", "New": "msgpack:81800a"}))),
        ("field-invalid", new().token(1, 1, json!({"CreateTime": "2026-12-25"}))),
        ("field-invalid", new().add(27, json!({"Name": "m", "Config": 0}))),
        ("field-invalid", new().service("a", "web-1", json!({"Connect": {"SidecarService": 0}}))),
        (
            "field-invalid",
            new().config_entry("service-splitter", json!({"Name": "a", "Splits": [{"Service": 0}]})),
        ),
        ("identity-empty", new().config_entry("service-defaults", json!({"Name": ""}))),
        ("identity-empty", new().config_entry("service-defaults", json!({"Name": "a", "Kind": ""}))),
        ("identity-empty", new().add(25, json!({"ID": uuid(1)}))),
        ("field-invalid", new().token(1, 1, json!({"CreateTime": "hex:020000000ee2c0272000000000000000"}))),
        (
            "check-without-service",
            new().check("a", "c", "web-1", "passing", 1).service("a", "web-1", json!({})),
        ),
        (
            "check-without-service",
            web_on("a").register("b", json!({"ID": uuid(1)})).register("a", check_on("a")),
        ),
        ("check-without-service", web_on("a").register("A", check_on("A"))),
        ("check-node-mismatch", new().register("a", json!({"Check": {"Node": "A", "CheckID": "c"}}))),
        ("node-name-reserved", healthy(1).register("A", json!({"ID": uuid(2)}))),
        ("service-meta-invalid", meta(json!({"a.b": "x"}))),
        ("service-meta-invalid", meta(json!({"consul-x": "x"}))),
        ("service-meta-invalid", meta(json!({"a": "x".repeat(513)}))),
        ("service-meta-invalid", meta((0..65).map(|n| (format!("k{n}"), "x")).collect())),
        ("uuid-invalid", new().register("a", json!({"ID": "node-1"}))),
        ("uuid-invalid", session(json!({"ID": "s"}))),
        ("uuid-invalid", new().add(2, json!({"Key": "a", "Session": "s"}))),
        ("uuid-invalid", new().token(1, 1, json!({"AccessorID": "t"}))),
        ("uuid-invalid", new().add(19, json!({"ID": "p", "Name": "p"}))),
        ("uuid-invalid", new().add(7, json!({"ID": uuid(1), "Session": "s"}))),
        ("identity-empty", new().node("")),
        ("identity-empty", new().check("a", "", "", "passing", 1)),
        ("identity-empty", new().service("a", "", json!({"Service": "web"}))),
        ("identity-empty", new().add(2, json!({"Key": ""}))),
        ("identity-empty", new().add(5, json!({}))),
        ("identity-empty", new().add(16, json!({"Value": 1}))),
        ("identity-empty", new().add(19, json!({"ID": uuid(1)}))),
        ("identity-empty", new().token(1, 1, json!({"SecretID": ""}))),
        ("identity-empty", session(json!({"Node": ""}))),
        ("query-template-invalid", template("(a", "web")),
        ("query-template-invalid", template("", "${name.full")),
        ("query-template-invalid", template("", "${nope}")),
        ("field-invalid", proxy_defaults(json!({"a": null}))),
        ("field-invalid", proxy_defaults(json!({"a": {"b": [null]}}))),
        ("field-invalid", new().token(1, 1, json!({"ExpirationTime": hours_ago(1_000_000)}))),
        (
            "service-meta-invalid",
            new().service(
                "a",
                "g-1",
                json!({"Kind": "mesh-gateway", "Meta": {"consul-wan-federation": "1"}}),
            ),
        ),
        ("coordinate-missing", new().add(6, json!([{"Node": "a", "Coord": null}]))),
        ("session-ttl-invalid", session(json!({"TTL": "1d"}))),
    ]
}

/// States that look wrong, and that Consul loads.
fn tolerated_states() -> Vec<State> {
    let new = State::new;
    vec![
        new(),
        new().service("a", "Web-1", json!({"Future": {"a": [1.5]}})).check("a", "c", "WEB-1", "odd", 1),
        new().register("a", json!({"ID": uuid(1)})).register("a", json!({"ID": uuid(2)})),
        new().token(1, 1, json!({"Policies": [{"ID": "p"}]})),
        new().add(3, json!({"ID": uuid(1), "Node": "a", "NodeChecks": [""]})),
        proxy_defaults(json!({"protocol": ["http"]})),
        new()
            .add(2, json!({"Key": "a", "Session": uuid(9), "Value": "msgpack:c40161"}))
            .add(2, json!({"Key": "a"})),
        new().add(3, json!({"ID": uuid(1), "Node": "gone", "Behavior": "odd", "TTL": "1h30m"})),
        new().token(1, 1, json!({"AccessorID": ""})),
        template("^geo-(.*?)-([^-]+)$", "${match(1)}-${name.suffix}-$${x}"),
    ]
}

fn codes(state: &State, target: &str) -> Vec<String> {
    let ran = Desk::new().put("a", state.archive()).run(&format!("verify a --target {target} --format json"));
    let result = &ran.json()["results"][0];
    assert_eq!(ran.code, i32::from(result["ok"] == false));
    column(&result["findings"], "code")
}

#[test]
fn each_fatal_state_is_named_and_no_tolerated_one() {
    for (case, (code, state)) in fatal_states().iter().enumerate() {
        let mut found = codes(state, "1.7.3");
        // One state loses its service because two nodes have one ID, which is a fault of its own.
        found.retain(|code| code != "node-id-shared");
        assert_eq!(found, [*code], "case {case}");
    }
    for (case, state) in tolerated_states().iter().enumerate() {
        assert_eq!(codes(state, "1.7.3"), [""; 0], "case {case}");
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_real_server_agrees() {
    let Some(server) = consul::binary().and_then(|_| Consul::start()) else { return };
    let version = server.version();
    for state in tolerated_states().iter().filter(|state| codes(state, &version).is_empty()) {
        server.restore(&state.archive());
    }
    // Each of these kills its server, and most of a start is spent waiting for the election.
    rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap().install(|| {
        fatal_states().par_iter().enumerate().with_max_len(1).for_each(|(case, (_, state))| {
            let loads = Consul::start().unwrap().call("PUT", "snapshot", &state.archive()).is_ok();
            let passes = codes(state, &version).is_empty();
            // Later versions tolerate some values that no server writes, and `verify` still refuses those.
            assert!(loads == passes || loads && !consul::is_1_7(), "case {case}");
        });
    });
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow, so left to CI"]
fn the_user_s_own_program_has_the_last_word() {
    let Some(program) = consul::binary() else { return };
    let verify = |file: &str| format!("verify {file} --consul '{}' --format json", program.display());
    let desk = Desk::new();
    let sound = State::new().node("a");
    // Our rules leave this template unchecked, and a server can't compile it.
    desk.put("sound", sound.archive()).put("fatal", template("", "${1 +}").archive());
    desk.run("verify fatal").exits(0);
    // Our rules refuse a list in place of a struct, and a server reads it as the struct's fields.
    desk.put("odd", State::new().service("a", "web-1", json!({"Weights": [1, 1]})).archive());
    desk.run("verify odd").exits(1);

    let report = desk.run(&verify("sound fatal odd")).exits(1).json();
    let results = &report["results"];
    assert_eq!(column(results, "ok"), ["true", "false", "true"]);
    assert_eq!(column(results, "basis"), ["own-program"; 3]);
    assert!(results[1]["trial"]["why"].as_str().unwrap().contains("template"), "{report}");
    let piped = desk.pipe(sound.bare(), &verify("-")).exits(0).json();
    assert_eq!(piped["results"][0]["trial"]["outcome"], "led");
}

#[test]
fn the_answer_depends_on_the_target() {
    let desk = Desk::new();
    desk.run("verify @v0.9.3/rich.snap @v1.7.3/rich.snap @v1.10.12/rich.snap @churn.snap").exits(0);
    desk.run("verify @v1.10.12/rich.snap --target 1.7.3")
        .exits(1)
        .says("FederationState")
        .says("ingress-gateway");
    desk.run("verify @v0.9.3/rich.snap --target 1.15.0").exits(1).says("dropped in 1.15.0");
    desk.run("verify @v1.7.3/unrestorable-node-case.snap")
        .exits(1)
        .says("record 6")
        .says("\"Web-Host\" does not match node \"web-host\"");
    desk.run("verify @v1.7.3/unrestorable-node-case.snap --target 1.11.4").exits(0);
    assert_eq!(
        codes(&State::new().service("a", "web-1", json!({"PeerName": "east"})), "1.13.0"),
        ["peer-mismatch"]
    );
}

#[test]
fn two_nodes_with_one_id_are_refused_by_verify_and_by_convert() {
    let state = State::new().register("a", json!({"ID": uuid(1)})).register("b", json!({"ID": uuid(1)}));
    assert_eq!(codes(&state, "1.7.3"), ["node-id-shared"]);
    let desk = Desk::new();
    let ran = desk.put("a", state.archive()).run("convert a -o b");
    assert!(ran.code != 0 && ran.err.contains("has the same ID"), "{}", ran.err);
    assert_eq!(desk.files(), ["a"]);
}

#[test]
fn all_faults_of_all_files_are_listed() {
    let desk = Desk::new();
    desk.put("bad", State::new().node("").add(2, json!({})).add(6, json!([{"Node": "a"}])).archive());
    let report = desk.run("verify bad @v1.7.3/rich.snap --format json").exits(1).json();
    assert_eq!(column(&report["results"], "ok"), ["false", "true"]);
    assert_eq!(report["results"][0]["findings"].as_array().unwrap().len(), 3);
    desk.run("verify missing bad").exits(2).says("cannot open missing").says("3 faults");
}

#[test]
fn a_newer_consul_s_file_is_warned_of_and_still_pruned() {
    let state = State::new()
        .written_by("2.1.0")
        .node("a")
        .config_entry("new-kind", json!({}))
        .add(45, json!({"Policy": {}}));
    assert_eq!(codes(&state, "2.1.0"), ["version-unknown", "type-unknown", "type-unknown"]);
    let desk = Desk::new();
    desk.put("a", state.archive()).run("prune a --node a -o b").exits(0).says("tables end at 1.22");
    assert_eq!(State::read(desk.path("b")).records, [&state.records[..2], &state.records[3..]].concat());
}
