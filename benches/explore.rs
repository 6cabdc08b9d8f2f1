//! Times `explore` on a pseudo-terminal, on ten times the churn sample.
//!
//! A key's time runs from writing it to the terminal until the emulated screen shows its effect.
//! `$SNAPTOOL_BIN` names another build to measure in place of this one.

#[allow(dead_code)]
#[path = "../tests/suite/support/terminal.rs"]
mod terminal;

use std::{
    env, io,
    path::{self, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use terminal::Terminal;
use wait4::Wait4;

const GENERATE: &str =
    "generate --pods 77290 --tokens 225000 --upstreams 4 --dead 99% --target 1.10.12 -o a.snap";

const RUNS: usize = 5;

const FIRST_ROWS_GOAL_MS: f64 = 1000.0;
const KEY_GOAL_MS: f64 = 50.0;
const MEMORY_GOAL_MIB: f64 = 256.0;

/// Each key, and a text that is on the screen once it has been answered and was not before.
const KEYS: [(&str, &str); 14] = [
    ("l", "> Register: services"),
    ("l", "services > "),
    ("j", " 2 of "),
    ("\x06", " 22 of "),
    ("s", "↓Memory"),
    ("s", "↓Records"),
    ("s", "↓Size"),
    ("l", " 1 of 5 "),
    ("\t", "↑↓ scroll"),
    ("hhhhj", " 2 of "),
    ("l", "> ACLToken"),
    ("l", "ACLToken > "),
    ("s", "↓Memory"),
    ("hhg", "Register: services"),
];

#[derive(Default)]
struct Run {
    first_rows_ms: f64,
    read_ms: f64,
    slowest_key_while_reading_ms: f64,
    slowest_key_ms: f64,
    view_ms: f64,
    search_ms: f64,
    preview_ms: f64,
    peak_mib: f64,
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn time_keys(terminal: &mut Terminal, keys: &str, effect: &str) -> f64 {
    let start = Instant::now();
    terminal.press(keys).shows(effect);
    milliseconds(start.elapsed())
}

fn measure(explore: &Command) -> io::Result<Run> {
    let (start, mut run) = (Instant::now(), Run::default());
    let mut terminal = Terminal::start(explore);
    terminal.shows("Register: services").shows("q quit");
    run.first_rows_ms = milliseconds(start.elapsed());
    if !terminal.screen().contains("Reading,") {
        return Err(io::Error::other("the first rows came only after the file had been read"));
    }
    while terminal.screen().contains("Reading,") {
        for (key, effect) in [("s", "↓Memory"), ("s", "↓Records"), ("s", "↓Size")] {
            let time = time_keys(&mut terminal, key, effect);
            run.slowest_key_while_reading_ms = run.slowest_key_while_reading_ms.max(time);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    terminal.shows("to restore on");
    run.read_ms = milliseconds(start.elapsed());

    for (keys, effect) in KEYS {
        run.slowest_key_ms = run.slowest_key_ms.max(time_keys(&mut terminal, keys, effect));
    }
    run.view_ms = time_keys(&mut terminal, "l", "The service ");
    run.search_ms = time_keys(&mut terminal, "h/no such name\r", "Nothing here has");
    // The services and the tokens, which are nearly all of the file.
    run.preview_ms = time_keys(&mut terminal, "hg  ", "2 marked, which frees");
    terminal.press("\x03").drain();
    run.peak_mib = terminal.child.wait4()?.rusage.maxrss as f64 / f64::from(1 << 20);
    Ok(run)
}

fn print_row(what: &str, runs: &[Run], figure: fn(&Run) -> f64, goal: Option<f64>) {
    let mut figures: Vec<f64> = runs.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    let (median, worst) = (figures[figures.len() / 2], figures[figures.len() - 1]);
    let goal = match goal {
        Some(goal) => format!("{goal:.0}, {}", if worst <= goal { "met" } else { "missed" }),
        None => String::new(),
    };
    println!("| {what} | {median:.0} | {worst:.0} | {goal} |");
}

fn main() -> io::Result<()> {
    let snaptool: PathBuf = match env::var_os("SNAPTOOL_BIN") {
        Some(other) => path::absolute(other)?,
        None => env!("CARGO_BIN_EXE_snaptool").into(),
    };
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let command = |line: &str| {
        let mut command = Command::new(&snaptool);
        command.args(line.split(' ')).current_dir(folder.path());
        command
    };
    if !command(GENERATE).stdout(Stdio::null()).status()?.success() {
        return Err(io::Error::other("the snapshot could not be made"));
    }
    let runs = (0..RUNS).map(|_| measure(&command("explore a.snap"))).collect::<io::Result<Vec<Run>>>()?;

    println!("| `explore`, {RUNS} runs | Median | Worst | Goal |\n|---|---:|---:|---|");
    print_row("First rows, ms", &runs, |run| run.first_rows_ms, Some(FIRST_ROWS_GOAL_MS));
    print_row("Whole file read, ms", &runs, |run| run.read_ms, None);
    print_row("Slowest key meanwhile, ms", &runs, |run| run.slowest_key_while_reading_ms, Some(KEY_GOAL_MS));
    print_row("Slowest key afterwards, ms", &runs, |run| run.slowest_key_ms, Some(KEY_GOAL_MS));
    print_row("The largest service's view, ms", &runs, |run| run.view_ms, None);
    print_row("A search of all names, ms", &runs, |run| run.search_ms, None);
    print_row("What marking nearly all frees, ms", &runs, |run| run.preview_ms, None);
    print_row("Peak memory, MiB", &runs, |run| run.peak_mib, Some(MEMORY_GOAL_MIB));
    Ok(())
}
