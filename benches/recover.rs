//! Times `recover` on a log of 100,000 entries that a real Consul wrote. `docs/recover.md` has the figures.
//!
//! It needs Linux, and Consul as `$CONSUL_BIN` or on PATH. `$SNAPTOOL_BIN` names another build to measure.

use std::{
    env, fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, ExitCode, Stdio},
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value as Json, json};

const ENTRIES: u64 = 100_000;
/// Raft puts the writes of several clients into one commit.
const CLIENTS: usize = 64;
const RUNS: usize = 5;
const SHARE_GOAL: f64 = 0.2;
const PEAK_GOAL_MIB: f64 = 128.0;

/// A server on loopback that never takes a snapshot.
struct Server {
    child: Child,
    address: String,
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

impl Server {
    fn start(consul: &Path, folder: &Path) -> Self {
        let http = free_port();
        let ports =
            json!({"http": http, "server": free_port(), "serf_lan": free_port(), "serf_wan": -1, "dns": -1});
        let config = json!({
            "server": true, "bootstrap": true, "node_name": "bench", "data_dir": folder.join("data"),
            "bind_addr": "127.0.0.1", "client_addr": "127.0.0.1", "disable_update_check": true,
            "ports": ports, "connect": {"enabled": false}, "raft_snapshot_threshold": 100 * ENTRIES,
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

    fn put(&self, client: &ureq::Agent, path: &str, body: String) -> bool {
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

fn write_log(consul: &Path, folder: &Path) {
    let server = Server::start(consul, folder);
    let next = AtomicU64::new(0);
    let write_some = || {
        let client = client();
        loop {
            let number = next.fetch_add(1, Ordering::Relaxed);
            if number >= ENTRIES {
                return;
            }
            let (path, body) = request(number);
            assert!(server.put(&client, &path, body), "the server refused write {number}");
        }
    };
    thread::scope(|scope| {
        for _ in 0..CLIENTS {
            scope.spawn(write_some);
        }
    });
}

struct Run {
    seconds: f64,
    /// The time in which the product's program was not running.
    own_seconds: f64,
    /// Of snaptool alone.
    peak_mib: f64,
}

/// The kernel's figure for a process that has been waited for includes its children. This one does not.
fn peak_mib(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}

fn recover(consul: &Path, folder: &Path) -> Run {
    let snaptool = env::var_os("SNAPTOOL_BIN").unwrap_or(env!("CARGO_BIN_EXE_snaptool").into());
    let mut command = Command::new(snaptool);
    command.arg("recover").arg(folder.join("data")).arg("-o").arg(folder.join("out.snap"));
    command.args(["--force", "--format", "json", "--consul"]).arg(consul).stdout(Stdio::piped());
    let start = Instant::now();
    let mut child = command.spawn().unwrap();
    let mut peak = 0.0;
    while child.try_wait().unwrap().is_none() {
        peak = peak_mib(child.id()).unwrap_or(peak);
        thread::sleep(Duration::from_millis(2));
    }
    let seconds = start.elapsed().as_secs_f64();
    let report: Json = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert!(report["applied_entries"].as_u64().unwrap() >= ENTRIES, "{report}");
    Run { seconds, own_seconds: seconds - report["program_seconds"].as_f64().unwrap(), peak_mib: peak }
}

fn main() -> ExitCode {
    let consul = env::var_os("CONSUL_BIN").map_or_else(|| "consul".into(), PathBuf::from);
    let folder = tempfile::tempdir().unwrap();
    write_log(&consul, folder.path());
    let mut runs: Vec<Run> = (0..RUNS).map(|_| recover(&consul, folder.path())).collect();
    let peak = runs.iter().map(|run| run.peak_mib).fold(0.0, f64::max);
    runs.sort_by(|a, b| (a.own_seconds / a.seconds).total_cmp(&(b.own_seconds / b.seconds)));
    let Run { seconds, own_seconds, .. } = runs[RUNS / 2];
    let share = own_seconds / seconds;
    println!("| Entries | Whole recovery | snaptool's part | Share | snaptool's peak RSS |");
    println!("|---|---|---|---|---|");
    println!("| {ENTRIES} | {seconds:.2} s | {own_seconds:.2} s | {:.0}% | {peak:.0} MiB |", 100.0 * share);
    if share < SHARE_GOAL && peak < PEAK_GOAL_MIB {
        return ExitCode::SUCCESS;
    }
    eprintln!("The goal is a share under {:.0}% and a peak under {PEAK_GOAL_MIB} MiB.", 100.0 * SHARE_GOAL);
    ExitCode::FAILURE
}
