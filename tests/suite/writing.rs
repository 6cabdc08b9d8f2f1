//! What every writer promises about its input and its output.
#![cfg(unix)]

use std::{
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
};

use serde_json::json;

use crate::support::{Desk, consul::wait_for, names_in, sample, state::State};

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
const WRITERS: [&str; 11] = [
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
fn a_full_disk_leaves_nothing() {
    let input = std::fs::read(sample("churn.snap")).unwrap();
    for line in WRITERS {
        let desk = Desk::new();
        // A limit on the size of files stands in for a full disk.
        desk.put("in", &input).run_after("trap '' XFSZ; ulimit -f 8", line).exits(2).says("cannot write");
        assert_eq!(left_behind(&desk), [""; 0], "{line}");
        assert!(desk.get("in") == input);
    }
}

#[test]
fn a_writer_that_dies_in_a_write_leaves_nothing_that_looks_valid() {
    let input = std::fs::read(sample("churn.snap")).unwrap();
    for line in WRITERS {
        let desk = Desk::new();
        // Unless it is ignored, the signal for that limit ends a process as abruptly as SIGKILL.
        desk.put("in", &input).run_after("ulimit -c 0; ulimit -f 8", line).exits(-1);
        let left = left_behind(&desk);
        assert!(
            left.iter().all(|name| name.starts_with(".snaptool-") && name.ends_with(".tmp")),
            "{line}: {left:?}"
        );
        assert!(desk.get("in") == input);
    }
}

/// A shell's background job ignores Ctrl-C and so do its children, unless GNU `env` undoes that.
fn interruptible(desk: &Desk, line: &str) -> Command {
    let own = desk.line(line);
    let is_ignored = Command::new("sh").args(["-c", "kill -INT $$"]).status().unwrap().success();
    if !is_ignored {
        return own;
    }
    let mut env = Command::new("env");
    env.arg("--default-signal=INT").arg(own.get_program()).args(own.get_args());
    env.current_dir(desk.path("")).stdout(Stdio::null()).stderr(Stdio::null());
    env
}

#[test]
fn ctrl_c_leaves_nothing_half_written() {
    // On a fast machine the command may finish before the signal comes. It then gets more to do.
    for keys in [200_000, 800_000, 3_200_000] {
        let desk = Desk::new();
        let mut state = State::new().node("a").add(2, json!({"Key": "k"}));
        state.records.extend(vec![state.records[1].clone(); keys]);
        desk.put("in", state.bare());
        let mut child = interruptible(&desk, "prune in --node a -o out").spawn().unwrap();
        wait_for("the temporary file", || desk.files().len() > 1);
        Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
        let status = child.wait().unwrap();
        if desk.files() != ["in", "out"] {
            assert_eq!(status.code(), Some(130));
            assert_eq!(desk.files(), ["in"]);
            return;
        }
        desk.run("verify out").exits(0);
    }
    panic!("the command was never interrupted");
}
