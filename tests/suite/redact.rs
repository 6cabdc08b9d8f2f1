//! `redact`

mod damage;

use bstr::ByteSlice;
use serde_json::{Value as Json, json};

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

/// What the samples of 1.12 and later hold as well.
const MESH_SECRETS: [&str; 4] =
    ["sample-header-secret", "sample-proxy-secret", "sample-envoy-secret", "sample-match-secret"];

/// The parts of a sample that a reader must not get, by the samples' own description.
fn secrets_of(version: &str, state: &State) -> Vec<String> {
    let mut secrets: Vec<String> = match version {
        // It has no CA and no auth method.
        "v0.9.3" => SECRETS[..3].iter().map(ToString::to_string).collect(),
        "v1.7.3" | "v1.10.12" => SECRETS.map(String::from).into(),
        _ => SECRETS.iter().chain(&MESH_SECRETS).map(ToString::to_string).collect(),
    };
    let text = |value: &Json| value.as_str().unwrap().to_owned();
    secrets.extend(state.of_type(3).iter().map(|session| text(&session["ID"])));
    secrets.extend(state.of_type(17).iter().map(|token| text(&token["SecretID"])));
    for row in state.of_type(31).iter().filter(|row| row["Key"] == "server-management-token") {
        secrets.push(text(&row["Value"]));
    }
    // A peering's secrets are the UUIDs after its own ID, each behind its length.
    for record in state.records.iter().filter(|record| record[0] == 40) {
        for (at, _) in record.iter().enumerate().filter(|(_, byte)| **byte == 36).skip(1) {
            secrets.push(String::from_utf8(record[at + 1..at + 37].to_vec()).unwrap());
        }
    }
    secrets.retain(|secret| secret != "anonymous");
    secrets
}

fn redacted(state: &State) -> State {
    let desk = Desk::new();
    desk.put("a", state.archive()).run("redact a -o b").exits(0).says("Names stay");
    State::read(desk.path("b"))
}

#[test]
fn no_secret_is_left_and_every_record_keeps_its_length() {
    for version in ["v0.9.3", "v1.7.3", "v1.10.12", "v1.12.0", "v1.13.9", "v1.14.11"] {
        let before = State::read(sample(&format!("{version}/rich.snap")));
        let after = redacted(&before);
        let decoded = Desk::new().run(&format!("decode @{version}/rich.snap")).exits(0).out;
        let (input, output) = (before.bare(), after.bare());
        for secret in secrets_of(version, &before) {
            assert!(input.contains_str(&secret), "{version} never held {secret}");
            assert!(!output.contains_str(&secret), "{version}, redacted: {secret}");
            assert!(!decoded.contains(&secret), "{version}, decoded: {secret}");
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
    let tags = json!([format!("token={secret}"), "plain-secret"]);
    let state =
        State::new().service("a", "web-1", json!({"Tags": tags, "Meta": {"db": "hunter2", "pod-name": "p"}}));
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
fn envoy_s_escape_hatches_are_secret_wherever_they_are() {
    let hatch = json!({"EnvoyClusterJSON": "EXAMPLE-SECRET", "envoy_listener_json": "EXAMPLE-SECRET"});
    let places = [
        State::read(sample("cases/envoy-secrets.snap")),
        State::new().service("a", "web-1", json!({"Proxy": {"Upstreams": [{"Config": hatch}]}})),
        State::new().service("a", "web-1", json!({"Meta": hatch})),
        State::new().config_entry(
            "service-defaults",
            json!({"Name": "web", "UpstreamConfig": {"Defaults": {
                "EnvoyListenerJSON": "EXAMPLE-SECRET",
            }}}),
        ),
    ];
    for state in places {
        let desk = Desk::new();
        desk.put("a", state.archive());
        desk.run("decode a --show-secrets").exits(0).says("EXAMPLE-SECRET");
        assert!(!desk.run("decode a").exits(0).out.contains("EXAMPLE-SECRET"));
        desk.run("redact a -o b --target 1.14.11").exits(0);
        assert!(!State::read(desk.path("b")).bare().contains_str("EXAMPLE-SECRET"));
    }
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
        assert!(secret.len() >= 36 && !after.contains_str(secret));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_user_s_own_program_can_try_the_copy() {
    let Some(program) = crate::support::consul::binary() else { return };
    let file = crate::support::consul::own_sample();
    let ran = Desk::new().run(&format!("redact @{file} -o b --consul '{}'", program.display()));
    ran.exits(0).says("loaded the result and became the leader");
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

#[test]
fn credentials_in_tags_and_urls_are_neither_kept_nor_printed() {
    let secret = [
        "traefik.http.middlewares.m.basicauth.users=ann:$apr1$x$hunter2,bob:hunter2",
        "traefik.frontend.auth.basic=ann:hunter2",
        "traefik.http.middlewares.m.headers.customrequestheaders.Authorization=Bearer hunter2",
        "Authorization: Basic hunter2",
        "urlprefix-/api strip=/api X-Api-Key=hunter2",
        "password=\"my hunter2\"",
        "dsn postgres://app:hunter2@db:5432/shop",
        "amqp://app:a/b@hunter2@queue",
        "redis://:hunter2@cache",
        "https://hunter2hunter2hunter2@git.example/repo",
        "https://example.com/hook?a=1&access_token=hunter2&b=2",
        "app:hunter2@tcp(db:3306)/shop",
        "example.com/api-token=hunter2",
    ];
    let harmless = [
        "traefik.http.routers.auth.rule=Host(`a`)",
        "ssh://git@host:22/a",
        "http://a:80/@b",
        "v=1",
        "data/key=1",
    ];
    let (tags, url) = ([&secret[..], &harmless].concat(), "https://app:hunter2@example.com/");
    let check = json!({"Node": "a", "CheckID": "c", "ServiceID": "web-1", "ServiceTags": tags, "Notes": url});
    let state =
        State::new().node("a").service("a", "web-1", json!({"Tags": tags, "Meta": {"upstream": url}}));
    let state = state.register("a", json!({"Check": check}));
    let desk = Desk::new();
    desk.put("a", state.archive()).put("empty", State::new().archive()).run("redact a -o b").exits(0);

    let copy = State::read(desk.path("b"));
    assert!(!String::from_utf8_lossy(&copy.bare()).contains("hunter2"));
    let rows = copy.of_type(0);
    assert_eq!(rows[1]["Service"]["Tags"], rows[2]["Check"]["ServiceTags"]);
    assert_eq!(rows[1]["Service"]["Tags"].as_array().unwrap()[secret.len()..], harmless);
    for line in ["decode a", "diff empty a --details", "show a service web", "stale a --format json"] {
        let ran = desk.run(line);
        assert!(ran.code < 2 && !ran.out.contains("hunter2"), "{line}: {}{}", ran.out, ran.err);
    }
    let shown = desk.run("decode a").lines();
    let shown = shown[1]["data"]["Service"]["Tags"].as_array().unwrap();
    assert_eq!(shown[6], "dsn postgres://app:<masked>@db:5432/shop");
    assert_eq!(shown[secret.len()..], harmless);
    desk.run("decode a --show-secrets").says(secret[6]);
}

#[test]
fn a_field_that_is_newer_than_our_tables_may_be_a_secret() {
    let state =
        State::new().written_by("1.23.0").node("a").service("a", "web-1", json!({"Dial": ["hunter2"]}));
    assert!(!redacted(&state).bare().contains_str("hunter2"));
}
