//! What every writer promises about its input and its output.
#![cfg(unix)]

use std::{os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;

use crate::support::{
    Desk,
    consul::{self, Consul, wait_for},
    names_in, sample,
    state::State,
    with_signals,
};

#[test]
fn the_output_is_private_and_replaces_nothing_unasked() {
    let desk = Desk::new();
    let input = State::new().node("a").node("b").archive();
    desk.put("in/backup.snap", &input).run("prune in/backup.snap --node a").exits(0);
    assert_eq!(desk.path("backup.pruned.snap").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    desk.run("prune in/backup.snap --node b").exits(2).says("--force");
    assert_eq!(State::read(desk.path("backup.pruned.snap")).catalog(), ["b"]);
    desk.run("prune in/backup.snap --node b --force").exits(0);
    assert_eq!(State::read(desk.path("backup.pruned.snap")).catalog(), ["a"]);

    std::os::unix::fs::symlink("in/backup.snap", desk.path("link")).unwrap();
    for output in ["in/../in/backup.snap", "link"] {
        desk.run(&format!("prune in/backup.snap --node a --force -o {output}")).exits(2).says("is the input");
    }
    desk.run("prune in/backup.snap --node a --force -o in").exits(2).says("not a regular file");
    desk.run("prune in/backup.snap --node a -o missing/out").exits(2).says("does not exist");
    assert_eq!(desk.get("in/backup.snap"), input);
    assert_eq!(desk.files(), ["backup.pruned.snap", "in", "link"]);
}

/// Each writes `out`, from `in` if it has an input.
const WRITERS: [&str; 19] = [
    "prune in --before-index 1 -o out",
    "prune in --deregistered-before 24h --plan out",
    "repair in --for-new-cluster -o out",
    "redact in -o out",
    "convert in --to archive -o out",
    "convert in --to zstd -o out",
    "convert in --to state -o out",
    "convert in --to directory -o out/2-172300-1798189565480",
    "report in -o out",
    "export services in -o out",
    "generate --pods 2000 -o out",
    "export acl @v1.14.11/rich.snap -o out",
    "undo @v1.14.11/cascade/before.snap @v1.14.11/cascade/after.snap --plan out",
    "undo @v1.14.11/cascade/before.snap @v1.14.11/cascade/after.snap -o out",
    "prune @nomad/nomad-1.11.3.snap --job web -o out",
    "repair @nomad/nomad-1.11.3.snap -o out",
    "redact @nomad/nomad-1.11.3.snap -o out",
    "prune @vault/vault-1.21.4.snap --lease-prefix auth/approle/login --allow-loss -o out",
    "prune @vault/vault-on-consul-1.10.12.snap --lease-prefix auth --allow-loss -o out",
];

/// The names in the folder, and in `out` if that is one.
fn left_behind(desk: &Desk) -> Vec<String> {
    let mut names = desk.files();
    names.retain(|name| name != "in");
    if desk.path("out").is_dir() {
        names.retain(|name| name != "out");
        names.extend(names_in(&desk.path("out")));
    }
    names
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_full_disk_leaves_nothing() {
    let input = std::fs::read(sample("churn.snap")).unwrap();
    for line in WRITERS {
        let desk = Desk::new();
        // A limit on the size of files stands in for a full disk.
        desk.put("in", &input).run_after("trap '' XFSZ; ulimit -f 1", line).exits(2).says("File too large");
        assert_eq!(left_behind(&desk), [""; 0], "{line}");
        assert!(desk.get("in") == input);
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_writer_that_dies_in_a_write_leaves_nothing() {
    let input = std::fs::read(sample("churn.snap")).unwrap();
    for line in WRITERS {
        let desk = Desk::new();
        // Unless it is ignored, the signal for that limit ends a process as abruptly as SIGKILL.
        desk.put("in", &input).run_after("ulimit -c 0; ulimit -f 1", line).exits(-1);
        wait_for(&format!("the draft of `{line}` to go"), || left_behind(&desk).is_empty());
        assert!(desk.get("in") == input);
    }
}

/// The limit lies below the size of the log that is written for the replay.
#[test]
#[cfg(target_os = "linux")]
fn a_replay_that_fills_the_disk_or_dies_leaves_no_result() {
    let Some(mut server) = Consul::start() else { return };
    server.put("kv/large", json!("x".repeat(200_000)));
    server.call("DELETE", "kv/large", &[]).unwrap();
    server.kill();
    let desk = &server.desk;
    let index = &desk.run("log data --entries --op delete").lines()[0]["index"];
    let program = consul::binary().unwrap();
    std::fs::create_dir(desk.path("scratch")).unwrap();
    for job in ["recover data".to_owned(), format!("undo data --index {index}")] {
        let line = format!("{job} --consul '{}' -o scratch/out", program.display());
        let limit = "export TMPDIR=$PWD/scratch; ulimit -c 0; ulimit -f 64";
        desk.run_after(&format!("trap '' XFSZ; {limit}"), &line).exits(2).says("cannot write");
        assert_eq!(names_in(&desk.path("scratch")), [""; 0], "{line}");
        desk.run_after(limit, &line).exits(-1);
        wait_for("the copies of the state to go", || names_in(&desk.path("scratch")).is_empty());
        desk.run(&line).exits(0);
        std::fs::remove_file(desk.path("scratch/out")).unwrap();
    }
}

/// Sends a signal to a prune that is writing, and returns its exit status and the files that it left.
fn after_signal(ignored: &str, signal: &str, keys: usize) -> (Option<i32>, Vec<String>) {
    let desk = Desk::new();
    let mut state = State::new().node("a").add(2, json!({"Key": "k"}));
    state.records.extend(vec![state.records[1].clone(); keys]);
    desk.put("in", state.bare());
    let mut child = with_signals(&desk.line("prune in --node a -o out"), ignored).spawn().unwrap();
    wait_for("the temporary file", || desk.files().len() > 1);
    Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap();
    let status = child.wait().unwrap();
    if desk.path("out").exists() {
        desk.run("verify out").exits(0);
    }
    (status.code(), desk.files())
}

#[track_caller]
fn assert_stops_cleanly(ignored: &str, signal: &str) {
    // On a fast machine the command may finish before the signal comes. It then gets more to do.
    for keys in [200_000, 800_000, 3_200_000] {
        let (status, files) = after_signal(ignored, signal, keys);
        if files != ["in", "out"] {
            assert_eq!((status, files), (Some(130), vec!["in".to_owned()]));
            return;
        }
    }
    panic!("the command was never interrupted");
}

#[test]
fn ctrl_c_leaves_nothing_half_written() {
    assert_stops_cleanly("", "-INT");
    assert_stops_cleanly("", "-QUIT");
}

#[test]
#[cfg(target_os = "linux")]
fn under_nohup_a_hangup_is_ignored_and_a_termination_still_cleans_up() {
    assert_eq!(after_signal("HUP", "-HUP", 200_000), (Some(0), vec!["in".to_owned(), "out".to_owned()]));
    assert_stops_cleanly("HUP", "-TERM");
}
