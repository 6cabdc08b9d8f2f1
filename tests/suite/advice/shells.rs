//! What we print means the same in every POSIX shell.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Desk, Ran, finish, programs::posix_shells, state::State};

/// Runs a line in each shell, on the desk and with `snaptool` on PATH.
fn in_each_shell(desk: &Desk, line: &str) -> Vec<Ran> {
    let own = std::path::Path::new(env!("CARGO_BIN_EXE_snaptool")).parent().unwrap();
    let mut results = Vec::new();
    for mut shell in posix_shells() {
        shell.args(["-c", line]).current_dir(desk.path("")).env("PATH", format!("{}:/bin", own.display()));
        results.push(finish(shell.stdout(Stdio::piped()).stderr(Stdio::piped()), None));
    }
    results
}

/// What `doctor` suggests for a service whose one instance is critical.
fn command_for_service(desk: &Desk, name: &str) -> String {
    let check =
        json!({"Node": "n", "CheckID": "c", "ServiceID": "i", "Status": "critical", "ModifyIndex": 999});
    let state = State::new().node("n").service("n", "i", json!({"Service": name}));
    desk.put("a", state.register("n", json!({"Check": check})).archive());
    let findings = desk.json("doctor a")["findings"].clone();
    let down = findings.as_array().unwrap().iter().find(|finding| finding["code"] == "service-down");
    down.unwrap()["examples"][0]["advice"]["command"].as_str().unwrap().into()
}

#[test]
fn a_hostile_name_is_one_word_and_runs_nothing() {
    let desk = Desk::new();
    let names = [
        "web';touch ran;#\u{1}",
        "web\";touch ran;#\u{1b}[2J",
        "$(touch ran)`touch ran`\u{7f}",
        "a\ntouch ran\n\n",
        "-n %s\\0101 日\u{202e}",
        "it's !plain",
    ];
    for name in names {
        let command = command_for_service(&desk, name);
        assert!(!command.contains(char::is_control), "{command:?}");
        for ran in in_each_shell(&desk, &command) {
            assert_eq!(ran.exits(0).lines()[0]["data"]["Check"]["CheckID"], "c", "{command}");
        }
    }
    // A shell would drop the NUL, and the command would then be about the service `ab`.
    for ran in in_each_shell(&desk, &command_for_service(&desk, "a\0b")) {
        assert!(ran.code != 0 && ran.out.is_empty() && ran.err.contains("NUL byte"), "{}", ran.err);
    }
    assert_eq!(desk.files(), ["a"]);
}

#[test]
fn the_runbook_s_plain_utilities_work_in_busybox() {
    let desk = Desk::new();
    let sections = ["Win back the quorum", "Rebuild from a disk"];
    let lines =
        sections.map(|heading| crate::support::shell_blocks("docs/outage.md", heading).concat()).concat();
    let plain: Vec<&String> =
        lines.iter().filter(|line| !line.starts_with("consul") && !line.starts_with("snaptool")).collect();
    assert_eq!(plain.len(), 1);
    for line in plain {
        let with_folder = format!("mkdir -p data/raft && touch data/raft/peers.json && {line}");
        let in_busybox = with_folder.replace("$(", "$(busybox ").replace("&& chown", "&& busybox chown");
        for ran in in_each_shell(&desk, &with_folder) {
            ran.exits(0);
        }
        for ran in in_each_shell(&desk, &in_busybox).into_iter().skip(1) {
            ran.exits(0);
        }
    }
}
