//! Times `recover` on 100,000 entries that a real Consul wrote. `docs/performance.md` has the figures.
//!
//! It needs Linux, and Consul as `$CONSUL_BIN` or on PATH. `$SNAPTOOL_BIN` names another build to measure.

mod support;

use std::{path::Path, process::ExitCode};

use self::support::{Measured, Server, measure, snaptool};

const ENTRIES: u64 = 100_000;
const RUNS: usize = 5;
const SHARE_GOAL: f64 = 0.2;
const PEAK_GOAL_MIB: f64 = 128.0;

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
    Server::start(&consul, folder.path()).write_many(ENTRIES);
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
