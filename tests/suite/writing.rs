//! What every writer promises about its input and its output.
#![cfg(unix)]

use std::{os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;

use crate::support::{Desk, consul::wait_for, finish, state::State};

#[test]
fn the_output_is_private_and_replaces_nothing_unasked() {
    let (desk, input) = (Desk::new(), State::new().node("a").node("b").archive());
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

#[test]
fn a_failed_write_leaves_nothing() {
    let desk = Desk::new();
    // A limit on the size of files stands in for a full disk.
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 8; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_snaptool")]);
    limited
        .args(["prune", &crate::support::sample("churn.snap"), "--before-index", "1"])
        .current_dir(desk.path(""));
    finish(limited.stderr(std::process::Stdio::piped()), None).exits(2).says("cannot write");
    assert_eq!(desk.files(), [""; 0]);
}

#[test]
fn ctrl_c_leaves_nothing_half_written() {
    let desk = Desk::new();
    let mut state = State::new().node("a").add(2, json!({"Key": "k"}));
    state.records.extend(vec![state.records[1].clone(); 200_000]);
    let mut child = desk.put("in", state.bare()).line("prune in --node a -o out").spawn().unwrap();
    wait_for("the temporary file", || desk.files().len() > 1);
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let status = child.wait().unwrap();
    // On a fast machine the command may have won the race.
    if desk.files() == ["in", "out"] {
        desk.run("verify out").exits(0);
    } else {
        assert_eq!((status.code(), desk.files()), (Some(130), vec!["in".into()]));
    }
}
