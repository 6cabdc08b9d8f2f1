//! Undoes the deletion of 100,000 keys on a real Consul with its default limits, which refuses any
//! transaction that is over them. `docs/performance.md` has the figures.
//!
//! It needs Linux, and Consul as `$CONSUL_BIN` or on PATH. `$SNAPTOOL_BIN` names another build to measure.

mod support;

use std::{env, fs, io, path::Path, process::ExitCode};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value as Json, json};

use self::support::{Measured, Server, client, measure, snaptool};

const KEYS: u64 = 100_000;
/// The values are random, so the plan alone is larger than the goal.
const VALUE_BYTES: usize = 1024;
/// Consul's limit for one transaction.
const OPERATIONS: u64 = 64;
const PEAK_GOAL_MIB: f64 = 128.0;

fn key(number: u64) -> String {
    format!("app/prod/team-{}/setting-{number}", number % 100)
}

fn value(number: u64) -> String {
    let mut bytes = [0; VALUE_BYTES];
    fastrand::Rng::with_seed(number).fill(&mut bytes);
    BASE64_STANDARD.encode(bytes)
}

/// The numbers of the keys, a transaction's worth at a time.
fn batches() -> impl Iterator<Item = std::ops::Range<u64>> {
    (0..KEYS).step_by(OPERATIONS as usize).map(|first| first..KEYS.min(first + OPERATIONS))
}

fn url(server: &Server, path: &str) -> String {
    format!("http://{}/v1/{path}", server.address)
}

fn json_of(mut answer: ureq::http::Response<ureq::Body>) -> Json {
    serde_json::from_reader(io::BufReader::new(answer.body_mut().as_reader())).unwrap()
}

fn last_index(server: &Server) -> u64 {
    let own = json_of(client().get(url(server, "agent/self")).call().unwrap());
    own["Stats"]["raft"]["last_log_index"].as_str().unwrap().parse().unwrap()
}

fn write_keys(server: &Server) {
    let client = client();
    for batch in batches() {
        let set = |n: u64| json!({"KV": {"Verb": "set", "Key": key(n), "Value": value(n), "Flags": n}});
        assert!(server.put(&client, "txn", batch.map(set).collect::<Json>().to_string()));
    }
}

fn check_keys(server: &Server) {
    let client = client();
    for batch in batches() {
        let reads: Json = batch.clone().map(|n| json!({"KV": {"Verb": "get", "Key": key(n)}})).collect();
        let answer = json_of(client.put(url(server, "txn")).send(reads.to_string()).unwrap());
        for (place, n) in batch.enumerate() {
            let row = &answer["Results"][place]["KV"];
            assert!(row["Value"] == value(n) && row["Flags"] == n, "{} is not as it was", key(n));
        }
    }
}

fn save(server: &Server, path: &Path) {
    let mut answer = client().get(url(server, "snapshot")).call().unwrap();
    io::copy(&mut answer.body_mut().as_reader(), &mut fs::File::create(path).unwrap()).unwrap();
}

/// Runs snaptool against this server alone, prints a row, and returns the peak.
fn run(server: &Server, folder: &Path, line: &str) -> f64 {
    let mut command = snaptool();
    for (name, _) in env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"CONSUL_")) {
        command.env_remove(name);
    }
    command.args(line.split(' ')).current_dir(folder).env("CONSUL_HTTP_ADDR", &server.address);
    if line.contains("--index") {
        command.arg("--consul").arg(support::consul());
    }
    let Measured { seconds, peak_mib, report } = measure(&mut command);
    assert_eq!(report["put_back"].as_array().unwrap().len() as u64, KEYS, "{line}");
    println!("| `{line}` | {seconds:.1} s | {peak_mib:.0} MiB |");
    peak_mib
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let server = Server::start(&support::consul(), folder);
    write_keys(&server);
    save(&server, &folder.join("good.snap"));
    let first = last_index(&server) + 1;
    client().delete(url(&server, "kv/app/prod/?recurse")).call().unwrap();
    let deleted = last_index(&server);
    save(&server, &folder.join("now.snap"));

    println!("| Command | Time | snaptool's peak RSS |");
    println!("|---|---|---|");
    let lines = [
        "undo good.snap now.snap --plan other.json",
        "undo good.snap now.snap -o undone.snap",
        &format!("undo data --index {first}-{deleted} --plan plan.json"),
        "apply plan.json --yes --rate 100000",
    ];
    let peak = lines.iter().map(|line| run(&server, folder, line)).fold(0.0, f64::max);
    let plan_mib = fs::metadata(folder.join("plan.json")).unwrap().len() >> 20;
    println!("\nThe plan has {plan_mib} MiB, and took {} raft entries.", last_index(&server) - deleted);
    check_keys(&server);
    if peak < PEAK_GOAL_MIB {
        return ExitCode::SUCCESS;
    }
    eprintln!("The goal is a peak under {PEAK_GOAL_MIB} MiB.");
    ExitCode::FAILURE
}
