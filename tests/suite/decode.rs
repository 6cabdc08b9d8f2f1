//! `decode`: every type, its filters and its masks.

use std::io::Read;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column, outside_sample, sample,
    state::{State, body},
};

/// From the samples' notes.
pub const SECRETS: [&str; 5] = [
    "00000000-0000-4000-8000-00000000c0de",
    "00000000-0000-4000-8000-0000000000aa",
    "sample-kv-secret",
    "sample-check-secret",
    "BEGIN EC PRIVATE KEY",
];

fn decode(line: &str) -> Vec<Json> {
    Desk::new().run(&format!("decode {line}")).exits(0).lines()
}

#[test]
fn agrees_with_another_msgpack_reader() {
    for version in ["v0.9.3", "v1.7.3", "v1.10.12"] {
        let state = State::read(sample(&format!("{version}/rich.snap")));
        let (lines, bare) = (decode(&format!("@{version}/rich.snap --show-secrets")), state.bare());
        assert_eq!(lines.len(), state.records.len());
        for (ordinal, (line, record)) in (1..).zip(lines.iter().zip(&state.records)) {
            assert_eq!(line["ordinal"], ordinal);
            assert!(bare[line["offset"].as_u64().unwrap() as usize..].starts_with(record));
            // The other reader leaves times, binary values and nested entries as bytes.
            if !body(record).to_string().contains("hex:") {
                assert_eq!(line["data"], body(record));
            }
        }
    }
}

#[test]
fn times_entries_and_odd_bytes_are_decoded() {
    use base64::{Engine, prelude::BASE64_STANDARD};
    let lines = decode("@v1.10.12/rich.snap --show-secrets");
    let of_type =
        |name: &'static str| lines.iter().filter(move |line| line["type"] == name).map(|line| &line["data"]);
    assert!(
        of_type("ACLToken").any(|token| token["CreateTime"].as_str().unwrap().starts_with("2026-12-25T08:5"))
    );
    assert!(of_type("ACLToken").any(|token| token["CreateTime"] == "0001-01-01T00:00:00Z"));
    assert_eq!(
        of_type("ConfigEntry").find(|entry| entry["Kind"] == "proxy-defaults").unwrap()["Entry"]["Name"],
        "global"
    );
    let every_byte = json!({"base64": BASE64_STANDARD.encode((0..=255).collect::<Vec<u8>>())});
    assert!(of_type("KVS").any(|kv| kv["Value"] == every_byte));
    assert!(
        of_type("KVS").any(|kv| kv["Key"]["base64"].is_string())
            && of_type("KVS").any(|kv| kv["Flags"] == u64::MAX)
    );
}

#[test]
fn agrees_with_consul_s_decode_on_an_enterprise_file() {
    let Some(folder) = outside_sample("consul/upstream/decode") else { return };
    let golden = std::fs::read_to_string(format!("{folder}/all.ce.golden")).unwrap();
    let theirs: Vec<Json> = golden.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
    let ours = decode(&format!("'{folder}/all.snap' --show-secrets"));
    assert_eq!(column(&json!(ours), "type"), column(&json!(theirs), "Type"));
    let masked = Desk::new().run(&format!("decode '{folder}/all.snap'")).exits(0).out;
    assert!(
        !masked.contains("PRIVATE KEY") && !masked.contains("base64\":\"AQAAAA"),
        "a key or an undecoded time"
    );
    for (ours, theirs) in ours.iter().map(|line| &line["data"]).zip(&theirs) {
        let (same, secret): (&[&str], &str) = match theirs["Type"].as_str().unwrap() {
            "Peering" => (&["/ID", "/Name", "/PeerCAPems", "/CreateIndex"], ""),
            "PeeringTrustBundle" => (&["/TrustDomain", "/RootPEMs"], ""),
            "PeeringSecret" => (&["/PeerID"], "/Stream/ActiveSecretID"),
            "ServiceVirtualIP" | "FreeVirtualIP" => (&["/IP"], ""),
            "ACLToken" => (&["/AccessorID", "/SecretID"], ""),
            "SystemMetadata" if ours["Key"] == "server-management-token" => (&["/Value"], "/Value"),
            _ => continue,
        };
        same.iter().for_each(|field| {
            assert_eq!(ours.pointer(field).unwrap(), theirs["Data"].pointer(field).unwrap(), "{field}")
        });
        assert!(secret.is_empty() || !masked.contains(ours.pointer(secret).unwrap().as_str().unwrap()));
    }
}

#[test]
fn secrets_are_masked_unless_asked_for() {
    for version in ["v0.9.3", "v1.7.3", "v1.10.12"] {
        let file = sample(&format!("{version}/rich.snap"));
        let (state, desk) = (State::read(&file), Desk::new());
        let mut secrets: Vec<String> = SECRETS.map(Into::into).into();
        for (type_byte, pointer) in
            [(3, "/ID"), (4, "/ID"), (17, "/SecretID"), (27, "/Config/ServiceAccountJWT")]
        {
            secrets.extend(
                state
                    .of_type(type_byte)
                    .iter()
                    .filter_map(|body| Some(body.pointer(pointer)?.as_str()?.to_owned()))
                    .filter(|secret| secret != "anonymous"),
            );
        }
        let everything = "inspect --by service,node,kv,session,token --top 999 --depth 9";
        for command in
            ["decode", everything, "verify", "prune --dry-run --node node-02 --session-name * --format json"]
        {
            let ran = desk.run(&format!("{command} '{file}'")).exits(0);
            secrets.iter().for_each(|secret| assert!(!ran.out.contains(secret), "{command} shows {secret}"));
        }
        desk.run(&format!("decode '{file}' --show-secrets")).says(SECRETS[0]).says(SECRETS[2]);
    }
}

#[test]
fn what_may_hold_a_secret_is_masked_too() {
    let proxy = json!({
        "Config": {"protocol": "http", "envoy_json": "hunter2"},
        "EnvoyExtensions": [{"Arguments": {"Script": "hunter2"}}],
    });
    let state = State::new().service(
        "a",
        "web-1",
        json!({"Meta": {"DB_Password": "hunter2", "pod-name": "p"}, "Proxy": proxy, "NewToken": "hunter2"}),
    );
    let state = state.config_entry(
        "service-router",
        json!({"Routes": [{"Destination": {"RequestHeaders": {"Add": {"X": "hunter2"}}}}]}),
    );
    let desk = Desk::new();
    desk.put(
        "a",
        state.config_entry("new-kind", json!({"A": "hunter2"})).add(70, json!({"A": ["hunter2"]})).archive(),
    );
    assert!(
        !desk
            .run("decode a")
            .exits(0)
            .says(r#""pod-name":"p""#)
            .says(r#""protocol":"http""#)
            .out
            .contains("hunter2")
    );
    assert_eq!(desk.run("decode a --show-secrets").out.matches("hunter2").count(), 7);
}

#[test]
fn filters_combine() {
    let state = State::new().node("A").service("A", "web-1", json!({})).sidecar("A", "web-1").service(
        "A",
        "db-1",
        json!({}),
    );
    let state = state
        .check("A", "p", "web-1-proxy", "passing", 1)
        .check("A", "d", "db-1", "passing", 1)
        .service("b", "web-2", json!({}));
    let desk = Desk::new();
    desk.put(
        "a",
        state
            .add(3, json!({"Node": "a"}))
            .add(2, json!({"Key": "app/x"}))
            .add(2, json!({"Key": "App/y"}))
            .add(5, json!({"Key": "app/z"}))
            .archive(),
    );
    for (flags, ordinals) in [
        ("--node a", "1 2 3 4 5 6 8"),
        ("--service WEB", "2 3 5 7"),
        ("--service web --type check", "5"),
        ("--service web --node b", "7"),
        ("--prefix app/", "9 11"),
        ("--type kv --type 3", "8 9 10"),
        ("--type sidecars,Tombstone", "3 11"),
    ] {
        assert_eq!(
            column(&json!(desk.run(&format!("decode a {flags}")).exits(0).lines()), "ordinal").join(" "),
            ordinals,
            "{flags}"
        );
    }
    desk.run("decode a --type nonsense").exits(2);
}

#[test]
fn output_is_the_same_for_any_thread_count_and_a_closed_pipe_is_quiet() {
    let desk = Desk::new();
    assert!(
        desk.run("decode @churn.snap --threads 1").exits(0).bytes
            == desk.run("decode @churn.snap --threads 5").bytes
    );
    let mut child = desk.line("decode @churn.snap").spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn filters_keep_peers_and_namespaces_apart() {
    let desk = Desk::new();
    let peers_of = |flags: &str| {
        let lines =
            desk.run(&format!("decode @v1.14.11/rich.snap --type node --node node-02 {flags}")).lines();
        lines.iter().map(|line| line["data"]["PeerName"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(peers_of("--peer ''"), [""]);
    assert_eq!(peers_of("--peer east"), ["east"]);
    assert!(peers_of("").len() > 1);

    // The peer has an instance of another service under the same node name and ID.
    let check = json!({"Node": "a", "CheckID": "c", "ServiceID": "web-1", "ServiceName": "db"});
    let state = State::new()
        .service("a", "web-1", json!({"Namespace": "team"}))
        .service("a", "web-1", json!({}))
        .register("a", json!({"PeerName": "east", "Service": {"ID": "web-1", "Service": "db"}}))
        .register("a", json!({"PeerName": "east", "Check": check}));
    desk.put("a", state.archive());
    let ordinals = |flags: &str| column(&desk.run(&format!("decode a {flags}")).lines().into(), "ordinal");
    assert_eq!(ordinals("--service web"), ["1", "2"]);
    assert_eq!(ordinals("--service web --namespace default"), ["2"]);
    assert_eq!(ordinals("--namespace Team --partition default"), ["1"]);
}
