//! A kill and a full disk at every step of a rescue and of its rollback. strace makes the faults.

use std::process::{Command, Stdio};

use super::{contents, directories::SAMPLE};
use crate::{
    log::stores::unpacked,
    support::{Desk, finish, skip},
};

/// The system calls that change a directory, under their names on any processor.
const CALLS: [&str; 6] =
    ["?mkdir,mkdirat", "?rename,?renameat,renameat2", "fsync", "write", "?chown,fchownat", "?rmdir,unlinkat"];

const INSTALL: &str = "rescue data --install state --yes --threads 1";
const ROLLBACK: &str = "rescue data --rollback --yes --threads 1";

/// Runs a command whose `nth` such call meets a fault. Returns whether it made so many.
fn meets_fault(desk: &Desk, line: &str, calls: &str, fault: &str, nth: u32) -> bool {
    let own = desk.line(line);
    let mut strace = Command::new("strace");
    strace.args([
        "-f",
        "-o",
        "trace",
        "-e",
        &format!("trace={calls}"),
        "-e",
        &format!("inject={calls}:{fault}:when={nth}"),
    ]);
    strace.arg(own.get_program()).args(own.get_args()).current_dir(desk.path(""));
    let ran = finish(strace.stdout(Stdio::piped()).stderr(Stdio::piped()), None);
    let trace = String::from_utf8(desk.get("trace")).unwrap();
    let has_met = trace.contains("(INJECTED)") || trace.contains("killed by SIGKILL");
    assert!(!ran.err.contains("panicked") && (has_met || ran.code == 0), "{}", ran.err);
    has_met
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_fault_at_any_step_leaves_the_old_directory_or_the_new_one_or_one_that_is_mended() {
    if Command::new("strace").arg("-V").output().is_err() {
        return skip("there is no strace");
    }
    let desk = unpacked(SAMPLE);
    // A short log keeps the steps few. The other tests have a long one.
    desk.run("rescue data -o whole").exits(0);
    desk.run("prune whole --kv-prefix config/ -o short").exits(0);
    desk.run("rescue data --install short --allow-loss --yes").exits(0);
    desk.run("rescue data --kv-prefix marker/ -o state").exits(0);
    desk.put("data/server_metadata.json", "");
    let (old, old_raft) = (contents(&desk.path("data")), contents(&desk.path("data/raft")));
    desk.run(INSTALL).exits(0);
    let new_raft = contents(&desk.path("data/raft"));
    desk.run(ROLLBACK).exits(0);

    let mut faults = 0;
    for (calls, fault) in
        CALLS.into_iter().flat_map(|calls| [(calls, "signal=KILL"), (calls, "error=ENOSPC")])
    {
        for line in [INSTALL, ROLLBACK] {
            for nth in 1.. {
                if line == ROLLBACK {
                    desk.run(INSTALL).exits(0);
                }
                let has_met = meets_fault(&desk, line, calls, fault, nth);
                let step = format!("{line}: {fault} at {calls} {nth}");
                if desk.path("data/raft").exists() {
                    let raft = contents(&desk.path("data/raft"));
                    assert!(raft == old_raft || raft == new_raft, "{step}");
                }
                // Half of the time, the rescue is simply run again.
                if nth % 2 == 0 {
                    desk.run(INSTALL).exits(0);
                    assert!(contents(&desk.path("data/raft")) == new_raft, "{step}");
                }
                if desk.path("data/before-rescue.2").exists() {
                    desk.run(ROLLBACK).exits(0);
                }
                assert!(contents(&desk.path("data")) == old, "{step}");
                faults += u32::from(has_met);
                if !has_met {
                    break;
                }
            }
        }
    }
    assert!(faults > 60, "{faults}");
}
