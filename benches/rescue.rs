//! Times `rescue` beside `prune`, on pod churn under a log that a real Consul wrote. `docs/performance.md`
//! has the figures.
//!
//! It needs Linux, and Consul as `$CONSUL_BIN` or on PATH. `$SNAPTOOL_BIN` names another build to measure.

mod support;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use serde_json::Value as Json;

use self::support::{Measured, Server, client, measure, snaptool};

const RUNS: usize = 5;
const LATER_ENTRIES: u64 = 16_000;
const SELECTOR: &str = "--deregistered-before 24h";

fn run(folder: &Path, line: &str) -> Measured {
    measure(snaptool().args(line.split(' ')).current_dir(folder))
}

fn only_entry(folder: &Path) -> PathBuf {
    folder.read_dir().unwrap().next().unwrap().unwrap().path()
}

/// Makes `data`, whose snapshot is the churn. The server that writes its log restores only a pruned copy.
fn make_directory(folder: &Path, scale: u64) {
    let (pods, tokens) = (7729 * scale, 22_500 * scale);
    run(
        folder,
        &format!(
            "generate --pods {pods} --tokens {tokens} --upstreams 4 --dead 99% --target 1.7.3 -o a.snap"
        ),
    );
    run(folder, &format!("prune a.snap {SELECTOR} -o small.snap"));
    run(folder, "convert a.snap --to directory -o churn");
    let server = Server::start(&support::consul(), folder);
    let small = fs::read(folder.join("small.snap")).unwrap();
    client().put(format!("http://{}/v1/snapshot", server.address)).send(small).unwrap();
    server.write_many(LATER_ENTRIES * scale);
    drop(server);

    let (churn, restored) =
        (only_entry(&folder.join("churn")), only_entry(&folder.join("data/raft/snapshots")));
    let meta_of = |snapshot: &Path| -> Json {
        serde_json::from_slice(&fs::read(snapshot.join("meta.json")).unwrap()).unwrap()
    };
    let (mut meta, of_churn) = (meta_of(&restored), meta_of(&churn));
    for field in ["Size", "CRC"] {
        meta[field] = of_churn[field].clone();
    }
    fs::write(restored.join("meta.json"), meta.to_string()).unwrap();
    fs::rename(churn.join("state.bin"), restored.join("state.bin")).unwrap();
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> ExitCode {
    let mut meets_goals = true;
    println!(
        "| State | Later entries | `rescue` | `prune` | Ratio | Peak of `rescue` \
            |\n|---|---:|---:|---:|---:|---:|"
    );
    for scale in [1, 10] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        make_directory(folder, scale);
        let (mut rescues, mut prunes) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            prunes.push(run(folder, &format!("prune a.snap {SELECTOR} -o small.snap --force")).seconds);
            rescues.push(run(folder, &format!("rescue data {SELECTOR} --yes")));
            run(folder, "rescue data --rollback --yes");
        }
        let report = &rescues[0].report;
        assert!(report["pruned"]["removed"]["instance"].as_u64() > Some(7000 * scale), "{report}");
        let (megabytes, entries) = (
            report["before"]["state_bytes"].as_u64().unwrap() / 1_000_000,
            &report["servers"][0]["later_entries"],
        );
        let peak = rescues.iter().map(|rescue| rescue.peak_mib).fold(0.0, f64::max);
        let (seconds, prune) =
            (median(rescues.iter().map(|rescue| rescue.seconds).collect()), median(prunes));
        let ratio = seconds / prune;
        println!(
            "| {megabytes} MB | {entries} | {seconds:.2} s | {prune:.2} s | {ratio:.2} | {peak:.0} MiB |"
        );
        meets_goals &=
            if scale == 1 { seconds <= 2.0 && peak <= 64.0 } else { ratio <= 1.5 && peak <= 128.0 };
    }
    if meets_goals {
        return ExitCode::SUCCESS;
    }
    eprintln!("The goals are 2 s and 64 MiB for the first, and a ratio of 1.5 and 128 MiB for the second.");
    ExitCode::FAILURE
}
