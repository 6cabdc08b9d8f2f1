//! A real Consul on loopback, and the measuring of one run of snaptool.

use std::{
    env, fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value as Json, json};

pub fn consul() -> PathBuf {
    env::var_os("CONSUL_BIN").map_or_else(|| "consul".into(), PathBuf::from)
}

pub fn snaptool() -> Command {
    Command::new(env::var_os("SNAPTOOL_BIN").unwrap_or(env!("CARGO_BIN_EXE_snaptool").into()))
}

/// A server on loopback that never takes a snapshot.
pub struct Server {
    child: Child,
    pub address: String,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

/// Three in four write one of 15,000 keys. The others register one of 2,500 instances with its check.
fn request(number: u64) -> (String, String) {
    if !number.is_multiple_of(4) {
        return (format!("kv/app-{}/key-{}", number % 50, number % 20_000), format!("{number:0200}"));
    }
    let instance = number / 4 % 2500;
    let id = format!("service-{instance}");
    let output = number.to_string();
    let body = json!({
        "Node": format!("node-{}", instance / 10), "Address": "192.0.2.1",
        "Service": {"ID": id, "Service": format!("service-{}", instance % 100), "Port": 8080},
        "Check": {"CheckID": id, "Name": "up", "ServiceID": id, "Status": "passing", "Output": output},
    });
    ("catalog/register".into(), body.to_string())
}

impl Server {
    /// Fills the log with keys and registrations.
    #[allow(dead_code, reason = "not every benchmark writes these")]
    pub fn write_many(&self, writes: u64) {
        /// Raft puts the writes of several clients into one commit.
        const CLIENTS: u64 = 64;
        thread::scope(|scope| {
            for first in 0..CLIENTS {
                scope.spawn(move || {
                    let client = client();
                    for number in (first..writes).step_by(CLIENTS as usize) {
                        let (path, body) = request(number);
                        assert!(self.put(&client, &path, body), "the server refused write {number}");
                    }
                });
            }
        });
    }

    pub fn start(consul: &Path, folder: &Path) -> Self {
        let http = free_port();
        let ports =
            json!({"http": http, "server": free_port(), "serf_lan": free_port(), "serf_wan": -1, "dns": -1});
        let config = json!({
            "server": true, "bootstrap": true, "node_name": "bench", "data_dir": folder.join("data"),
            "bind_addr": "127.0.0.1", "client_addr": "127.0.0.1", "disable_update_check": true,
            "ports": ports, "connect": {"enabled": false}, "raft_snapshot_threshold": 100_000_000,
        });
        fs::write(folder.join("config.json"), config.to_string()).unwrap();
        let mut command = Command::new(consul);
        command.arg("agent").arg("-config-file").arg(folder.join("config.json")).stdout(Stdio::null());
        let server =
            Self { child: command.spawn().expect("no Consul"), address: format!("127.0.0.1:{http}") };
        let start = Instant::now();
        while !server.put(&client(), "kv/ready", String::new()) {
            assert!(start.elapsed() < Duration::from_secs(120), "the server does not lead");
            thread::sleep(Duration::from_millis(100));
        }
        server
    }

    pub fn put(&self, client: &ureq::Agent, path: &str, body: String) -> bool {
        let answer = client.put(format!("http://{}/v1/{path}", self.address)).send(body);
        answer.is_ok_and(|mut answer| answer.body_mut().read_to_vec().is_ok())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The kernel's figure for a process that has been waited for includes its children. This one does not.
fn peak_mib(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}

pub struct Measured {
    pub seconds: f64,
    /// Of snaptool alone.
    pub peak_mib: f64,
    pub report: Json,
}

/// Runs a command of snaptool's that must succeed.
pub fn measure(command: &mut Command) -> Measured {
    let output = tempfile::NamedTempFile::new().unwrap();
    let start = Instant::now();
    let mut child = command.args(["--format", "json"]).stdout(output.reopen().unwrap()).spawn().unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        peak = peak_mib(child.id()).unwrap_or(peak);
        thread::sleep(Duration::from_millis(2));
    }
    let seconds = start.elapsed().as_secs_f64();
    assert!(child.wait().unwrap().success(), "{command:?} failed");
    Measured { seconds, peak_mib: peak, report: serde_json::from_slice(&fs::read(output).unwrap()).unwrap() }
}
