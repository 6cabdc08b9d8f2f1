//! The advice about Vault, carried out on a real Vault that keeps its storage in a real Consul.

use std::{
    fs::File,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use serde_json::{Value as Json, json};

use super::leaks::finding;
use crate::support::{
    Ran,
    consul::{self, Consul, free_port, wait_for},
    finish,
    programs::program,
};

struct Vault {
    child: Child,
    binary: PathBuf,
    address: String,
    token: String,
    agent: ureq::Agent,
    consul: Consul,
}

impl Vault {
    fn start() -> Option<Self> {
        let binary = program("vault", "1.21.4")?;
        let consul = Consul::start()?;
        let listener = format!("127.0.0.1:{}", free_port());
        let config = json!({
            "storage": {"consul": {"address": consul.address, "disable_registration": "true"}},
            "listener": {"tcp": {"address": listener, "tls_disable": true}},
            "api_addr": format!("http://{listener}"), "disable_clustering": true, "disable_mlock": true,
        });
        consul.desk.put("vault.json", config.to_string());
        let log = File::create(consul.desk.path("vault.log")).unwrap();
        let mut command = Command::new(&binary);
        command.args(["server", "-config=vault.json"]).current_dir(consul.desk.path("")).env_clear();
        command.env("HOME", consul.desk.path("")).stdout(log.try_clone().unwrap()).stderr(log);
        let mut vault = Self {
            child: command.spawn().unwrap(),
            binary,
            address: format!("http://{listener}"),
            token: String::new(),
            agent: ureq::Agent::config_builder().proxy(None).build().into(),
            consul,
        };
        wait_for("Vault to listen", || vault.get("sys/seal-status").is_some());
        let keys = vault.put("sys/init", json!({"secret_shares": 1, "secret_threshold": 1}));
        vault.token = keys["root_token"].as_str().unwrap().into();
        vault.put("sys/unseal", json!({"key": keys["keys"][0]}));
        wait_for("Vault to be active", || vault.get("sys/health").is_some());
        Some(vault)
    }

    fn get(&self, path: &str) -> Option<Json> {
        let request = self.agent.get(format!("{}/v1/{path}", self.address));
        let mut response = request.header("X-Vault-Token", &self.token).call().ok()?;
        serde_json::from_reader(response.body_mut().as_reader()).ok()
    }

    fn put(&self, path: &str, body: Json) -> Json {
        let request = self.agent.put(format!("{}/v1/{path}", self.address));
        let mut response = request.header("X-Vault-Token", &self.token).send(body.to_string()).unwrap();
        serde_json::from_reader(response.body_mut().as_reader()).unwrap_or_default()
    }

    /// The advice that `doctor` gives under a code, for the state as it is now.
    fn advice(&self, code: &str) -> Option<Json> {
        self.consul.desk.put("a", self.consul.save().archive());
        Some(finding(&self.consul.desk, "a", code)?["examples"][0]["advice"].clone())
    }

    fn run(&self, command: &Json) -> Ran {
        let words = shlex::split(command.as_str().unwrap()).unwrap();
        let mut command = Command::new(match &*words[0] {
            "vault" => self.binary.clone(),
            _ => consul::binary().unwrap(),
        });
        command.args(&words[1..]).env_clear().env("HOME", self.consul.desk.path(""));
        command.env("VAULT_ADDR", &self.address).env("VAULT_TOKEN", &self.token);
        command.env("CONSUL_HTTP_ADDR", &self.consul.address);
        finish(command.stdout(Stdio::piped()).stderr(Stdio::piped()), None)
    }

    fn leases(&self, path: &str) -> usize {
        let listing = self.get(&format!("sys/leases/lookup/{path}?list=true"));
        listing.map_or(0, |listing| listing["data"]["keys"].as_array().unwrap().len())
    }
}

impl Drop for Vault {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_advice_revokes_the_leases_that_it_names_and_no_others() {
    let Some(vault) = Vault::start() else { return };
    for _ in 0..500 {
        vault.put("auth/token/create", json!({"ttl": "1h", "policies": ["default"]}));
    }
    vault.put("auth/token/create-orphan", json!({"ttl": "1h", "policies": ["default"]}));
    let advice = vault.advice("vault-leases").unwrap();
    assert!(advice["reach"].as_str().unwrap().contains("has 500 leases"), "{advice}");
    let rows = &vault.consul.desk.json("inspect a --by lease")["owners"]["lease"]["top"];
    assert_eq!((&rows[0]["name"], &rows[0]["count"]), (&json!("auth/token/create"), &json!(500)));

    // The list has two lines of heading.
    assert_eq!(vault.run(&advice["dry_run"]).exits(0).out.lines().count(), 502);
    vault.run(&advice["command"]).exits(0);
    wait_for("Vault to revoke them", || vault.leases("auth/token/create") == 0);
    assert_eq!(vault.leases("auth/token/create-orphan"), 1);
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_advice_mends_a_lock_that_has_lost_its_flags() {
    let Some(vault) = Vault::start() else { return };
    assert_eq!(vault.advice("vault-lock-broken"), None);
    // A copy of the keys that leaves out flags and sessions does this.
    let overwrite = json!([
        {"KV": {"Verb": "delete", "Key": "vault/core/lock"}},
        {"KV": {"Verb": "set", "Key": "vault/core/lock", "Value": "eA=="}},
    ]);
    vault.consul.put("txn", overwrite);
    let log = || String::from_utf8_lossy(&vault.consul.desk.get("vault.log")).into_owned();
    wait_for("Vault to fail at its lock", || log().contains("Existing key does not match lock use"));

    let advice = vault.advice("vault-lock-broken").unwrap();
    vault.run(&advice["dry_run"]).exits(0).says("Flags");
    vault.run(&advice["command"]).exits(0);
    wait_for("Vault to be active again", || vault.get("sys/health").is_some());
    assert_eq!(vault.advice("vault-lock-broken"), None);

    vault.put("sys/seal", json!({}));
    wait_for("Vault to let go of its lock", || {
        vault.consul.get("kv/vault/core/lock")[0]["Session"].is_null()
    });
    // The command exits with 2 for a Vault that is sealed.
    vault.run(&vault.advice("vault-lock-broken").unwrap()["command"]).exits(2).says("Sealed");
}
