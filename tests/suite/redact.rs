//! `redact`

use bstr::ByteSlice;
use serde_json::json;

use crate::support::{
    Desk,
    consul::Consul,
    outside_sample, sample,
    state::{State, uuid},
};

/// What the samples were given to hide. The last is the start of the auth method's JWT.
pub const SECRETS: [&str; 6] = [
    "00000000-0000-4000-8000-00000000c0de",
    "00000000-0000-4000-8000-0000000000aa",
    "sample-kv-secret",
    "sample-check-secret",
    "BEGIN EC PRIVATE KEY",
    "eyJhbGciOi",
];

fn redacted(state: &State) -> State {
    let desk = Desk::new();
    desk.put("a", state.archive()).run("redact a -o b").exits(0).says("Names stay");
    State::read(desk.path("b"))
}

#[test]
fn no_secret_is_left_and_every_record_keeps_its_length() {
    for version in ["v0.9.3", "v1.7.3", "v1.10.12"] {
        let before = State::read(sample(&format!("{version}/rich.snap")));
        let after = redacted(&before);
        let sessions =
            before.of_type(3).into_iter().map(|session| session["ID"].as_str().unwrap().to_owned());
        for secret in SECRETS.map(String::from).into_iter().chain(sessions) {
            assert!(!after.bare().contains_str(&secret), "{version}: {secret}");
        }
        assert!(
            before.records.iter().map(Vec::len).eq(after.records.iter().map(Vec::len))
                && before.catalog() == after.catalog()
        );
        assert!(
            before
                .of_type(2)
                .iter()
                .zip(after.of_type(2))
                .all(|(old, new)| old["Value"].is_null() || old["Value"] != new["Value"])
        );
        assert_ne!(after.records, redacted(&before).records);
    }
}

#[test]
fn copies_get_the_same_replacement_and_unknown_types_go() {
    let secret = uuid(1 + (1 << 20));
    let state = State::new().service("a", "web-1", json!({"Tags": [format!("token={secret}"), "plain-secret"], "Meta": {"db": "hunter2", "pod-name": "p"}}));
    let state = state.token(1, 1, json!({})).token(2, 1, json!({"SecretID": "plain-secret"})).token(
        3,
        1,
        json!({"SecretID": "anonymous"}),
    );
    let after = redacted(&state.add(7, json!({"ID": uuid(5), "Token": secret})).add(70, json!("anything")));
    let (tokens, service) = (after.of_type(17), &after.of_type(0)[0]["Service"]);
    let new = tokens[0]["SecretID"].as_str().unwrap();
    assert!(new != secret && after.of_type(7)[0]["Token"] == new && after.of_type(70).is_empty());
    assert_eq!(
        (&service["Tags"], &tokens[2]["SecretID"]),
        (&json!([format!("token={new}"), tokens[1]["SecretID"]]), &json!("anonymous"))
    );
    assert!(service["Meta"]["db"] != "hunter2" && service["Meta"]["pod-name"] == "p");
}

#[test]
fn the_secrets_of_newer_versions_go_too() {
    let Some(file) = outside_sample("consul/upstream/decode/all.snap") else { return };
    let desk = Desk::new();
    desk.run(&format!("redact '{file}' -o b")).exits(0).says("Unknown(65): 1 record");
    let (lines, after) =
        (desk.run(&format!("decode '{file}' --show-secrets")).lines(), State::read(desk.path("b")).bare());
    let found = |pointer: &str, key: &str| {
        lines
            .iter()
            .filter(|line| key.is_empty() || line["data"]["Key"] == key)
            .find_map(|line| line["data"].pointer(pointer)?.as_str())
            .unwrap()
    };
    for secret in [
        found("/Entry/PrivateKey", ""),
        found("/Stream/ActiveSecretID", ""),
        found("/Value", "server-management-token"),
    ] {
        assert!(!after.contains_str(secret));
    }
}

#[test]
fn a_real_server_restores_it_with_its_locks() {
    let Some(server) = Consul::start_with(Desk::new(), json!({"connect": {"enabled": true}})) else { return };
    let before = State::read(sample("v1.7.3/rich.snap"));
    server.restore(&redacted(&before).archive());
    let holder = server.get("kv/locks/cron")[0]["Session"].as_str().unwrap().to_owned();
    assert_eq!(
        (&server.get(&format!("session/info/{holder}"))[0]["Name"], server.save().of_type(17).len()),
        (&json!("release-on-node-check"), before.of_type(17).len())
    );
}
