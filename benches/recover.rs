//! Times `recover` on 100,000 entries that a real Consul wrote. `docs/performance.md` has the figures.
//!
//! It needs Linux, and Consul as `$CONSUL_BIN` or on PATH. `$SNAPTOOL_BIN` names another build to measure.

mod support;

use std::{
    path::Path,
    process::ExitCode,
    sync::atomic::{AtomicU64, Ordering},
    thread,
};

use serde_json::json;

use self::support::{Measured, Server, client, measure, snaptool};

const ENTRIES: u64 = 100_000;
/// Raft puts the writes of several clients into one commit.
const CLIENTS: usize = 64;
const RUNS: usize = 5;
const SHARE_GOAL: f64 = 0.2;
const PEAK_GOAL_MIB: f64 = 128.0;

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

fn recover(consul: &Path, folder: &Path) -> Run {
    let mut command = snaptool();
    command.arg("recover").arg(folder.join("data")).arg("-o").arg(folder.join("out.snap"));
    let Measured { seconds, peak_mib, report } = measure(command.args(["--force", "--consul"]).arg(consul));
    assert!(report["applied_entries"].as_u64().unwrap() >= ENTRIES, "{report}");
    Run { seconds, own_seconds: seconds - report["program_seconds"].as_f64().unwrap(), peak_mib }
}

fn main() -> ExitCode {
    let consul = support::consul();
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
