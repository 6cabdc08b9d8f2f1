//! Real servers of Nomad and Vault, on loopback, for as long as a test holds them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::Duration,
};

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, Ran,
    consul::{free_port, wait_for},
    finish,
    process::Process,
    programs::program,
    state::with,
};

pub struct Server {
    pub process: Process,
    /// The limit at which it is killed, from its next start on.
    pub memory_limit: Option<u64>,
    binary: PathBuf,
    subcommand: &'static str,
    pub desk: Desk,
    address: String,
    /// Vault's root token.
    token: String,
    /// Vault's unseal key.
    key: String,
    agent: ureq::Agent,
}

pub fn nomad_binary() -> Option<PathBuf> {
    program("nomad", "1.11.3")
}

/// It has nothing of the developer's environment.
pub fn bare_command(binary: &Path, desk: &Desk) -> Command {
    let mut command = Command::new(binary);
    command.current_dir(desk.path("")).env_clear().env("CHECKPOINT_DISABLE", "1");
    command.env("HOME", desk.path("")).env("TMPDIR", desk.path(""));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(binary: &Path, subcommand: &str, desk: &Desk, memory_limit: Option<u64>) -> Process {
    let log = fs::File::create(desk.path("log")).unwrap();
    let mut command = bare_command(binary, desk);
    command.args([subcommand, "-config", "config.json"]).stdout(log.try_clone().unwrap()).stderr(log);
    Process::spawn(&mut command, memory_limit)
}

impl Server {
    fn spawn(binary: PathBuf, subcommand: &'static str, desk: Desk, config: Json, port: u16) -> Self {
        desk.put("config.json", config.to_string());
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        Self {
            process: run(&binary, subcommand, &desk, None),
            memory_limit: None,
            binary,
            subcommand,
            desk,
            address: format!("http://127.0.0.1:{port}"),
            token: String::new(),
            key: String::new(),
            agent: agent.timeout_global(Some(Duration::from_secs(120))).build().into(),
        }
    }

    /// A server only: a client would look for Docker and for cloud metadata. `settings` go in its `server`
    /// block, and its data directory is `data` on the desk.
    pub fn nomad(settings: Json) -> Option<Self> {
        let mut server = Self::spawn_nomad(nomad_binary()?, Desk::new(), settings);
        wait_for("Nomad to lead", || {
            assert!(server.is_running(), "{}", server.log());
            server.call("GET", "operator/keyring/keys", &[]).is_ok_and(|keys| keys.len() > 10)
        });
        Some(server)
    }

    /// Starts such a server, and does not wait for it.
    pub fn spawn_nomad(binary: PathBuf, desk: Desk, settings: Json) -> Self {
        let http = free_port();
        let config = json!({
            "name": format!("server-{http}"), "data_dir": desk.path("data"),
            "bind_addr": "127.0.0.1", "disable_update_check": true,
            "advertise": {"http": "127.0.0.1", "rpc": "127.0.0.1", "serf": "127.0.0.1"},
            "ports": {"http": http, "rpc": free_port(), "serf": free_port()},
            "consul": {
                "address": "unix://no-consul.sock",
                "auto_advertise": false, "server_auto_join": false, "client_auto_join": false,
            },
            "server": with(json!({"enabled": true, "bootstrap_expect": 1}), settings),
        });
        Self::spawn(binary, "agent", desk, config, http)
    }

    /// With integrated storage in `data` on the desk.
    pub fn vault() -> Option<Self> {
        Self::vault_on(json!({"raft": {"path": "data", "node_id": "one", "performance_multiplier": 1}}))
    }

    fn sealed_vault(storage: Json) -> Option<Self> {
        let (desk, port) = (Desk::new(), free_port());
        fs::create_dir(desk.path("data")).unwrap();
        let cluster = format!("127.0.0.1:{}", free_port());
        let listener =
            json!({"address": format!("127.0.0.1:{port}"), "cluster_address": cluster, "tls_disable": true});
        let config = json!({
            "storage": storage, "listener": {"tcp": listener}, "disable_mlock": true,
            "api_addr": format!("http://127.0.0.1:{port}"), "cluster_addr": format!("https://{cluster}"),
        });
        let mut server = Self::spawn(program("vault", "1.21.4")?, "server", desk, config, port);
        wait_for("Vault to listen", || {
            assert!(server.is_running(), "{}", server.log());
            server.call("GET", "sys/init", &[]).is_ok()
        });
        Some(server)
    }

    /// Initialised and unsealed.
    pub fn vault_on(storage: Json) -> Option<Self> {
        let mut server = Self::sealed_vault(storage)?;
        let keys = server.put("sys/init", json!({"secret_shares": 1, "secret_threshold": 1}));
        server.token = keys["root_token"].as_str().unwrap().into();
        server.key = keys["keys"][0].as_str().unwrap().into();
        server.unseal();
        Some(server)
    }

    /// It has been given the storage of `other`.
    pub fn unseal_with_keys_of(&mut self, other: &Self) {
        self.token.clone_from(&other.token);
        self.key.clone_from(&other.key);
        self.unseal();
    }

    pub fn unseal(&self) {
        wait_for("Vault to unseal", || {
            let _ = self.call("PUT", "sys/unseal", json!({"key": self.key}).to_string().as_bytes());
            self.call("GET", "sys/mounts", &[]).is_ok()
        });
    }

    /// As a power cut would.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// With the same configuration and data directory, and a new log. It does not wait.
    pub fn restart(&mut self) {
        self.kill();
        self.process = run(&self.binary, self.subcommand, &self.desk, self.memory_limit);
    }

    pub fn is_running(&mut self) -> bool {
        self.process.is_running()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.desk.get("log")).into_owned()
    }

    pub fn call_as(&self, token: &str, method: &str, path: &str, body: &[u8]) -> Result<Vec<u8>, String> {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}/v1/{path}", self.address));
        let request = request.header("X-Vault-Token", token).body(body).unwrap();
        let mut response = self.agent.run(request).map_err(|error| error.to_string())?;
        let bytes = response.body_mut().with_config().read_to_vec().map_err(|error| error.to_string())?;
        if response.status().is_success() {
            Ok(bytes)
        } else {
            Err(format!("{}: {}", response.status(), String::from_utf8_lossy(&bytes)))
        }
    }

    pub fn call(&self, method: &str, path: &str, body: &[u8]) -> Result<Vec<u8>, String> {
        self.call_as(&self.token, method, path, body)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        serde_json::from_slice(&self.call("GET", path, &[]).unwrap()).unwrap()
    }

    #[track_caller]
    pub fn put(&self, path: &str, body: Json) -> Json {
        let answer = self.call("PUT", path, body.to_string().as_bytes()).unwrap();
        serde_json::from_slice(&answer).unwrap_or_default()
    }

    /// Runs a line as an operator would type it on `desk`, with this program and `snaptool` on PATH.
    #[cfg(unix)]
    pub fn shell(&self, desk: &Desk, line: &str) -> Ran {
        let bin = self.desk.path("bin");
        if fs::create_dir(&bin).is_ok() {
            for name in ["nomad", "vault"] {
                std::os::unix::fs::symlink(&self.binary, bin.join(name)).unwrap();
            }
            std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_snaptool"), bin.join("snaptool")).unwrap();
        }
        let mut shell = bare_command(Path::new("/bin/sh"), desk);
        shell.args(["-c", line]).env("PATH", format!("{}:/usr/bin:/bin", bin.display()));
        shell.env("NOMAD_ADDR", &self.address).env("VAULT_ADDR", &self.address);
        finish(shell.env("VAULT_TOKEN", &self.token), None)
    }
}
