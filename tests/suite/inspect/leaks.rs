//! Each leak is traced to its owner: sessions, tokens and folders of keys.

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, column,
    state::{State, uuid, with},
};

const KEY: u8 = 2;
const SESSION: u8 = 3;
const LOCK_FLAGS: u64 = 3_304_740_253_564_472_344;
const HEAVY: &str =
    "vault/sys/expire/token/h89eb2f1e7bd5d47e446fcec2a3d811736110e5781bcccea696762e6116c6e9c9/";

/// What `doctor` says under one code.
pub(super) fn finding(desk: &Desk, arguments: &str, code: &str) -> Option<Json> {
    let report = desk.run(&format!("doctor {arguments} --format json")).json();
    report["findings"].as_array().unwrap().iter().find(|group| group["code"] == code).cloned()
}

fn message(desk: &Desk, arguments: &str, code: &str) -> String {
    finding(desk, arguments, code)
        .map_or(String::new(), |group| column(&group["examples"], "message").join("\n"))
}

/// The names and counts of a ranking.
fn rows(desk: &Desk, arguments: &str, kind: &str) -> Vec<(String, u64)> {
    let report = desk.json(&format!("inspect {arguments} --by {kind}"));
    let rows = report["owners"][kind]["top"].as_array().unwrap().iter();
    rows.map(|row| (row["name"].as_str().unwrap().into(), row["count"].as_u64().unwrap())).collect()
}

fn desk_with(state: &State) -> Desk {
    let desk = Desk::new();
    desk.put("a", state.archive());
    desk
}

fn with_keys(keys: impl IntoIterator<Item = String>) -> State {
    let mut keys: Vec<String> = keys.into_iter().collect();
    keys.sort();
    keys.iter().fold(State::new(), |state, key| state.add(KEY, json!({"Key": key, "Value": "v"})))
}

fn hash(n: u64) -> String {
    format!("h{:064x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

#[test]
fn unnamed_sessions_lead_to_their_node() {
    const CASE: &str = "@cases/unnamed-sessions.snap";
    let desk = Desk::new();
    let state = State::read(crate::support::sample("cases/unnamed-sessions.snap"));
    let on_node = state.of_type(SESSION).iter().filter(|session| session["Node"] == "app-2").count() as u64;
    assert!(on_node >= 1000 && message(&desk, CASE, "sessions-unbounded").ends_with("on node app-2"));

    let node = &desk.json(&format!("inspect {CASE} --by node"))["owners"]["node"]["top"][0];
    assert_eq!((&node["name"], &node["sessions"]), (&json!("app-2"), &json!(on_node)));
    assert!(node["bytes"].as_u64().unwrap() > 173 * on_node);
    assert_eq!(rows(&desk, CASE, "session-node")[0], ("app-2".into(), on_node));
    assert_eq!(rows(&desk, CASE, "session-ttl")[0].0, "24h");
    let removed = desk.json(&format!("prune {CASE} --session-node app-2 --dry-run"));
    assert_eq!(removed["removed"], json!({"session": on_node}));
}

#[test]
fn sessions_are_selected_by_node_and_by_the_name_that_is_printed() {
    let sessions = [
        ("a", "", "1h"),
        ("a", "job-1798189114", "60m"),
        ("a", "job-1798189115", "3600s"),
        ("a", "lock [x]\t", "0s"),
        ("b", "", ""),
        ("b", "job-1798189116", "15s"),
    ];
    let mut state = State::new().node("a").node("b");
    for (n, (node, name, ttl)) in (1..).zip(sessions) {
        state = state.add(SESSION, json!({"ID": uuid(n), "Node": node, "Name": name, "TTL": ttl}));
    }
    let desk = desk_with(&state);
    assert_eq!(rows(&desk, "a", "session-ttl"), [("1h".into(), 3), ("(none)".into(), 2), ("15s".into(), 1)]);
    desk.run("inspect a --by session").says("(unnamed)").says("job-<n>").says(r"lock [x]\t");
    let cases = [
        ("--session-name '(unnamed)'", 2),
        ("--session-name 'job-<n>'", 3),
        (r"--session-name 'lock [x]\t'", 1),
        ("--session-node A", 4),
        ("--session-node a --session-name 'job-<n>'", 2),
        ("--session-node a --session-node b --session-name '(unnamed)'", 2),
    ];
    for (flags, sessions) in cases {
        assert_eq!(
            desk.json(&format!("prune a {flags} --dry-run"))["removed"]["session"],
            sessions,
            "{flags}"
        );
    }
    for flags in ["--session-node c", "--session-name '*<n>'", "--session-node b --session-name 'lock*'"] {
        desk.run(&format!("prune a {flags} --dry-run")).exits(2).says("matches nothing");
    }
}

#[test]
fn tokens_stand_against_the_live_instances_of_their_identity() {
    let identities = [
        (1201, json!({"ServiceIdentities": [{"Datacenters": ["dc1"], "ServiceName": "web"}]})),
        (150, json!({"NodeIdentities": [{"Datacenter": "dc1", "NodeName": "n"}]})),
        (
            120,
            json!({"TemplatedPolicies": [
                {"TemplateName": "builtin/service", "TemplateVariables": {"Name": "gone"}},
            ]}),
        ),
        (110, json!({"ServiceIdentities": [{"ServiceName": "busy"}]})),
    ];
    let mut state = State::new().agent("n", "passing", 1);
    for (service, instances) in [("web", 3), ("busy", 50)] {
        for n in 0..instances {
            state = state.service("n", &format!("{service}-{n}"), json!({}));
        }
    }
    state = state.check("n", "c", "web-0", "critical", 5);
    let mut index = 0;
    for (tokens, identity) in identities {
        for _ in 0..tokens {
            index += 1;
            state = state.token(index, 0, identity.clone());
        }
    }
    let desk = desk_with(&state.taken(2000, 0));
    let web = &desk.json("inspect a --by identity")["owners"]["identity"]["top"][0];
    let figures = json!({"name": "service web", "tokens": 1201, "healthy": 2, "critical": 1});
    assert_eq!(with(web.clone(), figures), *web);
    let expected = [
        "service web has 1,201 tokens for 2 live instances in this datacenter",
        "node n has 150 tokens for 1 live instance in this datacenter",
        "service gone has 120 tokens for 0 live instances in this datacenter",
    ];
    assert_eq!(message(&desk, "a", "tokens-excessive"), expected.join("\n"));
    desk.run("doctor a").says("snaptool inspect a --by 'identity,token'");
    desk.run("repair a --fix tokens-excessive --allow-loss").exits(2);
}

#[test]
fn a_folder_that_dominates_is_named_in_full() {
    const CASE: &str = "@cases/one-heavy-hash.snap";
    let desk = Desk::new();
    for flags in ["", "--depth 5", "--prefix vault/sys/", "--prefix vault/sys/expire/token/h8"] {
        assert_eq!(rows(&desk, &format!("{CASE} {flags}"), "kv")[0], (HEAVY.into(), 2000), "{flags}");
    }
    assert!(message(&desk, CASE, "vault-index-leak").ends_with(&format!("2,000 are under {HEAVY}")));
    assert_eq!(rows(&desk, CASE, "lease")[0].0, "aws/sts/deploy");

    // Two heavy tenants among many, one of which has a heavy job among many.
    let mut keys = Vec::new();
    for tenant in 0..300 {
        for job in 0..if tenant == 7 { 40 } else { 1 } {
            let size = if job == 3 || tenant == 250 { 900 } else { 2 };
            keys.extend((0..size).map(|n| format!("app/{}/{job}/{}", uuid(tenant), hash(n))));
        }
    }
    let found = rows(&desk_with(&with_keys(keys.clone())), "a", "kv");
    for folder in [format!("app/{}/3/", uuid(7)), format!("app/{}/0/", uuid(250))] {
        assert!(found.contains(&(folder, 900)), "{found:?}");
    }
    assert!(found.contains(&("app/<uuid>/<n>/<hash>".into(), 2 * 298)), "{found:?}");
    assert_eq!(found.iter().map(|(_, count)| count).sum::<u64>(), keys.len() as u64);
}

#[test]
fn vaults_mounts_stay_apart() {
    let mounts: Vec<String> =
        (0..8).map(|n| format!("vault/{}/{}/", ["logical", "auth"][n % 2], uuid(n as u64))).collect();
    let keys = mounts.iter().flat_map(|mount| (0..5).map(move |n| format!("{mount}{}", hash(n))));
    let desk = desk_with(&with_keys(keys));
    for flags in ["a", "a --depth 3", "a --prefix vault/"] {
        let mut found = rows(&desk, flags, "kv");
        found.sort_by_key(|(name, _)| mounts.iter().position(|mount| mount == name));
        assert_eq!(found, mounts.iter().map(|mount| (mount.clone(), 5)).collect::<Vec<_>>(), "{flags}");
    }
}

#[test]
fn each_vault_on_consul_has_its_own_leases_index_and_lock() {
    let mut keys = Vec::new();
    for (prefix, leases) in [("vault/", 600), ("team/v2/", 10)] {
        keys.extend((0..leases).map(|n| format!("{prefix}sys/expire/id/db/creds/app/{}", hash(n))));
        keys.extend((0..600).map(|n| format!("{prefix}sys/expire/token/{}/{}", hash(n), hash(n))));
        keys.push(format!("{prefix}core/keyring"));
    }
    let state = with_keys(keys).node("n").add(SESSION, json!({"ID": uuid(1), "Node": "n"}));
    let desk = desk_with(&state);
    assert_eq!(
        rows(&desk, "a", "lease"),
        [("db/creds/app".into(), 600), ("db/creds/app (under team/v2/)".into(), 10)]
    );
    let leak = message(&desk, "a", "vault-index-leak");
    assert!(leak.contains("600 entries for 10 leases") && leak.lines().count() == 1, "{leak}");

    let locks = [
        ("team/v2/", LOCK_FLAGS, uuid(1), ""),
        ("team/v2/", 0, uuid(1), "has lost the flags"),
        ("team/v2/", LOCK_FLAGS, String::new(), "has no holder"),
        ("vault/", LOCK_FLAGS, uuid(2), "does not exist"),
        ("no-vault/", 0, String::new(), ""),
    ];
    for (prefix, flags, session, trouble) in locks {
        let lock = json!({"Key": format!("{prefix}core/lock"), "Flags": flags, "Session": session});
        let said = message(&desk_with(&state.clone().add(KEY, lock)), "a", "vault-lock-broken");
        assert!(said.contains(trouble) && said.is_empty() == trouble.is_empty(), "{said}");
    }
}

#[test]
fn doctor_does_not_call_much_failure_healthy() {
    let mut state = State::new().agent("a", "passing", 1).agent("b", "passing", 1);
    for n in 0..9 {
        let (id, status) = (format!("web-{n}"), if n < 3 { "critical" } else { "passing" });
        state = state.service("a", &id, json!({})).check("a", &id, &id, status, 900);
    }
    let desk = desk_with(&state);
    assert_eq!(message(&desk, "a", "much-critical"), "3 of 9 instances are critical, and not proved dead");
    assert!(!desk.run("doctor a").out.contains("healthy"));

    let desk =
        desk_with(&State::new().agent("a", "passing", 1).agent("b", "passing", 1).agent("c", "critical", 5));
    assert_eq!(
        message(&desk, "a", "node-failed"),
        "the agent of node c had failed by 2026-12-25 00:00:00 UTC"
    );
    desk.put("bare", State::read(desk.path("a")).bare());
    assert!(message(&desk, "bare", "node-failed").ends_with("at raft index 5, which nothing dates"));
}
