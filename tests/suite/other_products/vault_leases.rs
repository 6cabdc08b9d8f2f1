//! Vault's leases: `doctor` on their build-up, and `prune --lease-prefix` held against a real Vault.

use serde_json::{Value as Json, json};

use super::{
    VAULT,
    servers::Server,
    vault::{SNAPSHOT, entries, repacked, the_sample},
};
use crate::support::{
    Desk, column,
    consul::{Consul, wait_for},
    length,
    state::State,
};

const LOGINS: usize = 20;

/// What clients of a Vault hold.
struct Clients {
    /// From AppRole, the path that leaks.
    leaked: Vec<String>,
    /// The first of those tokens made this one, and obtained this certificate's lease.
    child: String,
    certificate: String,
    /// From another path.
    other: String,
}

fn token(answer: &Json) -> String {
    answer["auth"]["client_token"].as_str().unwrap().into()
}

fn fill(vault: &Server) -> Clients {
    vault.put("sys/mounts/kv", json!({"type": "kv"}));
    // A secret may be named like a lease.
    vault.put("kv/sys/expire/id/auth/approle/login/x", json!({"value": "kept"}));
    vault.put(
        "sys/policy/all",
        json!({"policy": r#"path "*" { capabilities = ["create", "update", "sudo"] }"#}),
    );
    vault.put("sys/mounts/pki", json!({"type": "pki"}));
    vault.put("pki/root/generate/internal", json!({"common_name": "root", "key_type": "ec", "ttl": "100h"}));
    vault.put(
        "pki/roles/web",
        json!({"allow_any_name": true, "generate_lease": true, "key_type": "ec", "ttl": "2h"}),
    );
    vault.put("sys/auth/approle", json!({"type": "approle"}));
    vault.put("auth/approle/role/app", json!({"token_policies": "all"}));
    let login = json!({
        "role_id": vault.get("auth/approle/role/app/role-id")["data"]["role_id"],
        "secret_id": vault.put("auth/approle/role/app/secret-id", json!({}))["data"]["secret_id"],
    });
    let leaked: Vec<String> =
        (0..LOGINS).map(|_| token(&vault.put("auth/approle/login", login.clone()))).collect();
    let as_client = |path: &str, body: Json| -> Json {
        serde_json::from_slice(&vault.call_as(&leaked[0], "PUT", path, body.to_string().as_bytes()).unwrap())
            .unwrap()
    };
    Clients {
        child: token(&as_client("auth/token/create", json!({}))),
        certificate: as_client("pki/issue/web", json!({"common_name": "a"}))["lease_id"]
            .as_str()
            .unwrap()
            .into(),
        other: token(&vault.put("auth/token/create", json!({"ttl": "5h"}))),
        leaked,
    }
}

fn has_lease(vault: &Server, id: &str) -> bool {
    vault.call("PUT", "sys/leases/lookup", json!({"lease_id": id}).to_string().as_bytes()).is_ok()
}

fn assert_only_the_leak_is_gone(vault: &Server, clients: &Clients) {
    let works = |token: &String| vault.call_as(token, "GET", "auth/token/lookup-self", &[]).is_ok();
    assert_eq!(vault.get("kv/sys/expire/id/auth/approle/login/x")["data"]["value"], "kept");
    assert!(!clients.leaked.iter().any(works));
    assert!(works(&clients.other) && works(&clients.child));
    assert!(has_lease(vault, &clients.certificate));
    assert_eq!(vault.get("sys/leases/lookup/auth?list=true")["data"]["keys"], json!(["token/"]));
}

/// Runs the tidy that the report names, and the one that it warns of.
#[cfg(unix)]
fn assert_tidies(vault: &Server, clients: &Clients, report: &Json) {
    let accessors = || length(&vault.get("auth/token/accessors?list=true")["data"]["keys"]);
    assert_eq!(accessors(), LOGINS + 3);
    vault.shell(&vault.desk, report["next_commands"][1].as_str().unwrap()).exits(0);
    wait_for("the token tidy", || accessors() == 3);
    assert_only_the_leak_is_gone(vault, clients);

    let lease_tidy = "vault write -force sys/leases/tidy";
    assert!(report["warnings"].to_string().contains(lease_tidy));
    vault.shell(&vault.desk, lease_tidy).exits(0);
    wait_for("the lease tidy", || !has_lease(vault, &clients.certificate));
}

#[cfg(unix)]
#[test]
#[ignore = "slow, so left to CI"]
fn vault_restores_a_pruned_snapshot_and_has_all_but_the_leak() {
    let Some(old) = Server::vault() else { return };
    let clients = fill(&old);
    let desk = Desk::new();
    desk.put("a.snap", old.call("GET", SNAPSHOT, &[]).unwrap());
    let report = desk.json("prune a.snap --lease-prefix auth/approle/ --allow-loss");
    assert_eq!(column(&report["groups"], "count"), ["20", "2", "20"]);
    desk.run("verify a.pruned.snap").exits(0).says("force-needed");
    // Without force it refuses, and lives.
    old.call("PUT", SNAPSHOT, &desk.get("a.pruned.snap")).unwrap_err();
    old.get("sys/mounts");

    let mut new = Server::vault().unwrap();
    new.shell(&desk, report["next_commands"][0].as_str().unwrap()).exits(0);
    new.unseal_with_keys_of(&old);
    assert_only_the_leak_is_gone(&new, &clients);
    assert_tidies(&new, &clients, &report);
}

#[cfg(unix)]
#[test]
fn a_vault_on_consul_has_all_but_the_leak_after_a_prune() {
    let Some(consul) = Consul::start() else { return };
    let storage = json!({"consul": {"address": consul.address, "disable_registration": "true"}});
    let Some(mut vault) = Server::vault_on(storage) else { return };
    let clients = fill(&vault);
    // A server that steps down gives up its lock, for which the next would wait.
    vault.put("sys/seal", json!({}));
    vault.kill();
    consul.shell("consul snapshot save a.snap").exits(0);
    let report = consul.desk.json("prune a.snap --lease-prefix auth/approle/login --allow-loss");
    consul.shell(report["next_commands"][0].as_str().unwrap()).exits(0);
    vault.restart();
    vault.unseal();
    assert_only_the_leak_is_gone(&vault, &clients);
    assert_tidies(&vault, &clients, &report);
}

#[test]
fn only_leases_and_their_tokens_go_and_only_with_consent() {
    let desk = Desk::new();
    let prune = |flags: &str| desk.run(&format!("prune @{VAULT}.snap -o a --lease-prefix {flags}"));
    prune("pki").exits(2).says("--allow-loss");
    prune("pki --dry-run")
        .exits(0)
        .says("Nothing is revoked at the source")
        .says("every client")
        .says("-force");
    for path in ["auth/app", "core", "../../../core"] {
        prune(&format!("{path} --allow-loss")).exits(2).says("matches no lease");
    }
    prune("/ --allow-loss").exits(2).says("every lease");
    prune("pki --allow-loss --deregistered-before 1h").exits(2).says("a Vault snapshot");
    assert_eq!(desk.files(), [""; 0]);

    prune("/auth/approle/login --lease-prefix sys/expire/id/pki/ --allow-loss").exits(0);
    let (before, after) = (entries(&the_sample()), entries(&desk.get("a")));
    let gone = |prefix: &str| {
        before.keys().filter(|key| key.starts_with(prefix) && !after.contains_key(*key)).count()
    };
    assert_eq!([gone("sys/expire/id/"), gone("sys/token/id/"), gone("")], [46, 40, 86]);
    assert!(after.iter().all(|(key, entry)| before[key] == *entry));
}

#[test]
fn of_two_vaults_on_one_consul_the_user_must_choose() {
    let mut state = State::new();
    for root in ["a/", "b/", "no-vault/"] {
        let keys = ["core/keyring", "sys/expire/id/auth/x/login/h1", "sys/token/id/h1"];
        for key in &keys[usize::from(root == "no-vault/")..] {
            state = state.add(2, json!({"Key": format!("{root}{key}")}));
        }
    }
    let desk = Desk::new();
    let prune = |path: &str| {
        desk.put("in", state.archive()).run(&format!("prune in -o out --allow-loss --lease-prefix {path}"))
    };
    prune("auth/x").exits(2).says("several Vaults").says("b/sys/expire/id/auth/x");
    prune("no-vault/sys/expire/id/auth/x").exits(2).says("matches no lease");
    prune("b/sys/expire/id/auth/x").exits(0).says("Stop every Vault server");
    let keys = column(&json!(State::read(desk.path("out")).of_type(2)), "Key");
    assert_eq!((keys.len(), keys.iter().filter(|key| key.starts_with("b/")).count()), (6, 1));
}

#[test]
fn doctor_words_a_build_up_of_leases_as_it_does_on_consul() {
    let (mut integrated, mut on_consul) = (entries(&the_sample()), State::new());
    integrated.retain(|key, _| !key.starts_with("sys/expire/"));
    for number in 0..600 {
        let key = format!("sys/expire/id/auth/approle/login/h{number:04}");
        let length = key.len() as u8;
        integrated.insert(key.clone(), [&[length + 2, 0x0a, length], key.as_bytes()].concat());
        on_consul = on_consul.add(2, json!({"Key": key}));
    }
    let desk = Desk::new();
    desk.put("vault", repacked(&integrated, None)).put("consul", on_consul.archive());
    let [ours, theirs] = ["vault", "consul"].map(|file| {
        let report = desk.json(&format!("doctor {file}"));
        let groups = report["findings"].as_array().unwrap();
        groups.iter().find(|group| group["code"] == "vault-leases").unwrap().clone()
    });
    assert_eq!(
        (&ours["examples"][0]["advice"], &ours["explanation"]),
        (&theirs["examples"][0]["advice"], &theirs["explanation"])
    );
    assert!(
        ours["examples"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("600 are under sys/expire/id/auth/approle/login")
    );

    integrated.remove("core/keyring");
    let ran = desk.put("a", repacked(&integrated, None)).run("doctor a").exits(1).says("core-entry-missing");
    assert!(!ran.out.to_lowercase().contains("consul"), "{}", ran.out);
}
