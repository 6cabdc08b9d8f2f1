//! A real Consul server, on loopback, for as long as a test holds it.

use std::{
    fs,
    net::TcpListener,
    path::PathBuf,
    process::Command,
    sync::{
        OnceLock,
        atomic::{AtomicU16, Ordering},
    },
    time::{Duration, Instant},
};

use serde_json::{Value as Json, json};

use super::{
    Desk,
    process::Process,
    programs::program,
    state::{State, with},
};

pub fn binary() -> Option<PathBuf> {
    program("consul", "1.7.3")
}

/// From below the range that the system hands out, so that no connection takes it in the meantime.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = (std::process::id() % 200) as u16 * 100;
    let candidates =
        std::iter::repeat_with(|| 10_000 + (first + TAKEN.fetch_add(1, Ordering::Relaxed) % 20_000) % 20_000);
    candidates.take(20_000).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

#[track_caller]
pub fn wait_for(what: &str, mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// The management token, where a test turns ACLs on.
pub const MASTER_TOKEN: &str = "00000000-0000-4000-8000-00000000f00d";

pub struct Consul {
    pub process: Process,
    /// The limit at which it is killed, from its next start on.
    pub memory_limit: Option<u64>,
    pub desk: Desk,
    pub address: String,
    /// Where other agents join it.
    pub gossip_address: String,
    agent: ureq::Agent,
}

/// The minor version of the program, which is 1.x.
pub fn minor_version() -> Option<u32> {
    static MINOR: OnceLock<u32> = OnceLock::new();
    let binary = binary()?;
    Some(*MINOR.get_or_init(|| {
        let output = Command::new(binary).arg("version").env_clear().output().unwrap();
        String::from_utf8(output.stdout).unwrap().split('.').nth(1).unwrap().parse().unwrap()
    }))
}

/// Whether the program is of the release line that CI runs, and that wrote most samples.
pub fn is_1_7() -> bool {
    minor_version() == Some(7)
}

/// The rich samples, oldest first, by the release line that wrote them.
const SAMPLES: [(u32, &str); 9] = [
    (7, "1.7.3"),
    (10, "1.10.12"),
    (12, "1.12.0"),
    (13, "1.13.9"),
    (14, "1.14.11"),
    (15, "1.15.10"),
    (17, "1.17.3"),
    (19, "1.19.2"),
    (22, "1.22.0"),
];

/// The newest rich sample that is no newer than the program, as a path below `testdata`.
pub fn own_sample() -> String {
    let line = minor_version().unwrap_or(0);
    let (_, writer) = SAMPLES.iter().rfind(|(first_line, _)| *first_line <= line).unwrap_or(&SAMPLES[0]);
    format!("v{writer}/rich.snap")
}

/// A type of log entry that the program dies on, with its name. For 1.7 it is one of a later Consul.
pub fn unknown_entry_type() -> (u8, &'static str) {
    if is_1_7() { (30, "FederationState") } else { (62, "Unknown(62)") }
}

/// The settings, with BoltDB as the log store where the program would choose raft-wal.
pub fn on_bolt(settings: Json) -> Json {
    if minor_version() < Some(20) {
        return settings;
    }
    with(settings, json!({"raft_logstore": {"backend": "boltdb"}}))
}

fn run_agent(desk: &Desk, memory_limit: Option<u64>) -> Option<Process> {
    let log = fs::File::create(desk.path("log")).unwrap();
    let mut command = Command::new(binary()?);
    command
        .arg("agent")
        .arg("-config-file")
        .arg(desk.path("config.json"))
        .env_clear()
        .env("TMPDIR", desk.path(""))
        .stdout(log.try_clone().unwrap())
        .stderr(log);
    Some(Process::spawn(&mut command, memory_limit))
}

impl Consul {
    pub fn start() -> Option<Self> {
        Self::start_with(Desk::new(), json!({}))
    }

    /// Its data directory is `data` on the desk.
    pub fn start_with(desk: Desk, extra: Json) -> Option<Self> {
        let mut server = Self::spawn(desk, extra)?;
        server.wait_for_leader();
        Some(server)
    }

    /// A client agent that has joined `server`. `extra` is added to its configuration.
    pub fn start_client(server: &Self, name: &str, extra: Json) -> Option<Self> {
        let role = json!({
            "server": false, "bootstrap": false, "node_name": name,
            "retry_join": [server.gossip_address], "retry_interval": "1s",
        });
        let mut client = Self::spawn(Desk::new(), with(role, extra))?;
        wait_for("the client to join", || {
            assert!(client.is_running(), "{}", client.log());
            client.call("GET", &format!("health/node/{name}"), &[]).is_ok_and(|body| body.len() > 10)
        });
        Some(client)
    }

    /// Starts an agent, and does not wait for it.
    pub fn spawn(desk: Desk, extra: Json) -> Option<Self> {
        Self::spawn_within(None, desk, extra)
    }

    pub fn spawn_within(memory_limit: Option<u64>, desk: Desk, extra: Json) -> Option<Self> {
        let (http, gossip) = (free_port(), free_port());
        let ports =
            json!({"http": http, "server": free_port(), "serf_lan": gossip, "serf_wan": -1, "dns": -1});
        let mut ports = with(ports, extra.get("ports").cloned().unwrap_or(json!({})));
        let mut config = json!({
            "server": true, "bootstrap": true, "node_name": "scratch", "data_dir": desk.path("data"),
            "bind_addr": "127.0.0.1", "client_addr": "127.0.0.1",
            "disable_update_check": true, "disable_coordinates": true,
            "connect": {"enabled": false}, "performance": {"raft_multiplier": 1},
        });
        // A restored peering would dial its peer, and servers would share the default gRPC port.
        if minor_version()? >= 13 {
            config["peering"] = json!({"enabled": false});
        }
        if minor_version()? >= 14 {
            ports["grpc_tls"] = json!(-1);
        }
        desk.put("config.json", with(with(config, extra), json!({"ports": ports})).to_string());
        Some(Self {
            process: run_agent(&desk, memory_limit)?,
            memory_limit,
            desk,
            address: format!("127.0.0.1:{http}"),
            gossip_address: format!("127.0.0.1:{gossip}"),
            agent: ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into(),
        })
    }

    pub fn wait_for_leader(&mut self) {
        wait_for("the server to lead", || {
            assert!(self.is_running(), "{}", self.log());
            self.call("GET", "catalog/service/consul", &[]).is_ok_and(|body| body.len() > 10)
        });
    }

    /// As a power cut would.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// With the same configuration and data directory, and a new log. It does not wait.
    pub fn restart(&mut self) {
        self.kill();
        self.process = run_agent(&self.desk, self.memory_limit).unwrap();
    }

    /// The leader registers its node bare, and its agent fills that in up to a few seconds later. A test
    /// that compares whole saves must wait for this write.
    pub fn wait_for_own_node(&self) {
        wait_for("the agent to sync its node", || {
            self.get("catalog/service/consul")[0]["TaggedAddresses"].get("lan").is_some()
        });
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&self.desk.get("log")).into_owned()
    }

    pub fn is_running(&mut self) -> bool {
        self.process.is_running()
    }

    pub fn call(&self, method: &str, path: &str, body: &[u8]) -> Result<Vec<u8>, String> {
        let request =
            ureq::http::Request::builder().method(method).uri(format!("http://{}/v1/{path}", self.address));
        let mut response = self
            .agent
            .run(request.header("X-Consul-Token", MASTER_TOKEN).body(body).unwrap())
            .map_err(|error| error.to_string())?;
        let bytes = response.body_mut().with_config().read_to_vec().map_err(|error| error.to_string())?;
        if response.status() == 200 {
            Ok(bytes)
        } else {
            Err(format!("{}: {}", response.status(), String::from_utf8_lossy(&bytes)))
        }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        serde_json::from_slice(&self.call("GET", path, &[]).unwrap()).unwrap()
    }

    /// The answer, or null while the agent can't give one.
    pub fn read(&self, path: &str) -> Json {
        self.call("GET", path, &[]).map_or(Json::Null, |body| serde_json::from_slice(&body).unwrap())
    }

    #[track_caller]
    pub fn put(&self, path: &str, body: Json) -> Json {
        serde_json::from_slice(&self.call("PUT", path, body.to_string().as_bytes()).unwrap())
            .unwrap_or_default()
    }

    pub fn version(&self) -> String {
        self.get("agent/self")["Config"]["Version"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn restore(&self, archive: &[u8]) {
        self.call("PUT", "snapshot", archive).unwrap_or_else(|error| panic!("{error}\n{}", self.log()));
    }

    /// Runs Consul's own command against this server.
    pub fn command(&self, arguments: &[&str], input: &[u8]) -> super::Ran {
        let mut command = Command::new(binary().unwrap());
        command
            .args(arguments)
            .env_clear()
            .env("CONSUL_HTTP_ADDR", &self.address)
            .stdout(std::process::Stdio::piped())
            .stderr(std::process::Stdio::piped());
        super::finish(&mut command, Some(input))
    }

    /// A PATH that has `consul` and `snaptool`, whatever their files are called.
    #[cfg(unix)]
    pub fn search_path(&self) -> String {
        let bin = self.desk.path("bin");
        if fs::create_dir(&bin).is_ok() {
            std::os::unix::fs::symlink(binary().unwrap(), bin.join("consul")).unwrap();
            std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_snaptool"), bin.join("snaptool")).unwrap();
        }
        format!("{}:/usr/bin:/bin", bin.display())
    }

    /// Runs a line as an operator would type it on the desk.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> super::Ran {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line]).current_dir(self.desk.path("")).env_clear();
        shell.env("PATH", self.search_path()).env("CONSUL_HTTP_ADDR", &self.address);
        shell.env("KUBECONFIG", self.desk.path("kubeconfig"));
        shell.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped());
        super::finish(&mut shell, None)
    }

    pub fn save(&self) -> State {
        State::parse(&self.call("GET", "snapshot", &[]).unwrap())
    }
}
