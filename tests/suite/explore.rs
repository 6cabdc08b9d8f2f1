//! Plays keystrokes against `explore`, on a real pseudo-terminal.

use std::{num::NonZeroU16, process::Command};

use bytesize::ByteSize;
use serde_json::{Value as Json, json};

use crate::support::{Desk, column, sample, state::State, terminal::Terminal, with_signals};

const MESH: &str = "v1.14.11/rich.snap";

const DOWN: &str = "\x1b[B";
const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";

/// Explores the file `a`, once it has been read.
fn explore(desk: &Desk) -> Terminal {
    let mut terminal = Terminal::start(&desk.line("explore a"));
    terminal
        .wait_until("the end of reading", |screen| screen.contains("q quit") && !screen.contains("Reading,"));
    terminal
}

fn desk_with(name: &str) -> Desk {
    let desk = Desk::new();
    desk.put("a", std::fs::read(sample(name)).unwrap());
    desk
}

/// Waits until the row under the cursor has the text.
#[track_caller]
fn is_on(terminal: &mut Terminal, text: &str) {
    let has_it = |line: &str| line.starts_with('>') && line.split('│').next().unwrap().contains(text);
    terminal.wait_until(text, |screen| screen.lines().any(has_it));
}

/// Searches from the top, and leaves the cursor on the largest row that is found.
#[track_caller]
fn find(terminal: &mut Terminal, text: &str) {
    terminal.press(&format!("hhhhhh/{text}\r")).shows(&format!("a > \"{text}\""));
    terminal.wait_until("a row", |screen| screen.lines().any(|line| line.starts_with('>')));
}

/// Returns what is printed after the explorer, with its words one space apart.
#[track_caller]
fn ends(terminal: &mut Terminal, code: i32) -> String {
    terminal.drain();
    assert_eq!(terminal.child.wait().unwrap().code(), Some(code), "{}", terminal.screen());
    let screen = terminal.emulator.screen();
    assert!(!screen.alternate_screen() && !screen.hide_cursor());
    let printed = String::from_utf8_lossy(&terminal.printed);
    let (_, after) = printed.rsplit_once("\x1b[?1049l").unwrap();
    anstream::adapter::strip_str(after).to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The dry run and the real command that the explorer has printed, without `snaptool`.
fn commands(printed: &str) -> [String; 2] {
    let (_, commands) = printed.split_once("Next: snaptool ").unwrap_or_else(|| panic!("{printed}"));
    let (dry_run, real) = commands.split_once(" snaptool ").unwrap();
    [dry_run.into(), real.into()]
}

fn size(bytes: u64) -> String {
    ByteSize(bytes).display().iec().to_string()
}

/// Leaves with the command, and holds what the explorer said it frees against the command's own dry run.
#[track_caller]
fn leave_with_command(desk: &Desk, terminal: &mut Terminal) -> (String, Json) {
    let printed = ends(terminal.press("c"), 0);
    let [dry_run, real] = commands(&printed);
    let report = desk.json(&dry_run);
    let [before, after] = ["before", "after"].map(|when| report[when]["peak_rss_bytes"].as_u64().unwrap());
    assert!(printed.contains(&format!("from {} to {}.", size(before), size(after))), "{printed}\n{report}");
    for (thing, count) in report["removed"].as_object().unwrap() {
        let counted = format!("{count} {}", &thing[..3]);
        assert!(printed.replace(',', "").contains(&counted), "{counted} is not in {printed}");
    }
    assert!(desk.files().iter().all(|file| !file.ends_with(".snap")));
    desk.run(&real).exits(0);
    (real, report)
}

#[test]
fn arrows_and_vi_keys_go_from_types_to_owners_to_a_record_and_back() {
    let desk = desk_with("churn.snap");
    for [down, right, left] in [[DOWN, RIGHT, LEFT], ["j", "l", "h"]] {
        let mut terminal = explore(&desk);
        terminal.shows("9,573 records, 12.0 MiB. An estimated 420.3 MiB").shows("? help");
        is_on(terminal.press(down), "ACLToken");
        is_on(terminal.press("g").press(right), "workflow-worker");
        terminal.shows("The service workflow-worker has").shows("(1,500 critical)");
        terminal.press(right).shows("1 of 1,520").press("G").shows("1,520 of 1,520");
        is_on(terminal.press(right), "sidecar");
        terminal.shows("1 of 5").shows("without empty fields");
        terminal.press("\tG").shows("Service: workflow-worker-sidecar-proxy");
        terminal.press(left).press(left).shows("1,520 of 1,520");
        is_on(terminal.press(left).press(left), "Register: services");
        assert_eq!(ends(terminal.press("q"), 0), "");
    }
    assert_eq!(desk.files(), ["a"]);
}

#[test]
fn rows_are_sorted_by_bytes_memory_or_count_with_the_figures_of_inspect() {
    let state = State::new().node("n").add(2, json!({"Key": "large/a", "Value": "x".repeat(9000)}));
    let desk = Desk::new();
    desk.put(
        "a",
        (0..30).fold(state, |state, n| state.add(2, json!({"Key": format!("many/{n}")}))).archive(),
    );
    let mut terminal = explore(&desk);
    is_on(terminal.press("l"), "large/");
    is_on(terminal.press("s").shows("↓Memory"), "many/");
    is_on(terminal.press("s").shows("↓Records"), "30  97% many/");
    is_on(terminal.press("s").shows("↓Size"), "large/");

    let desk = desk_with("churn.snap");
    let largest = &desk.json("inspect a --by service")["owners"]["service"]["top"][0];
    let [bytes, memory] = ["bytes", "memory_bytes"].map(|field| size(largest[field].as_u64().unwrap()));
    is_on(explore(&desk).press("lw"), &format!("7,600{bytes:>10}{memory:>10}"));
}

#[test]
fn long_names_that_differ_only_in_the_middle_show_that_part() {
    let pod = |part: &str| format!("data-pipeline-process-shard-{part}-workflow-worker-1");
    let state = State::new().node("n");
    let add = |state: State, part| state.service("n", &pod(part), json!({"Service": "worker"}));
    let desk = Desk::new();
    desk.put("a", ["476mg", "2lhg5"].into_iter().fold(state, add).archive());
    explore(&desk).press("ll").shows("…476mg-workflow").shows("…2lhg5-workflow");
}

#[test]
fn a_search_finds_a_pod_s_instance_and_its_token_or_says_that_nothing_matches() {
    let desk = desk_with(MESH);
    let mut terminal = explore(&desk);
    find(&mut terminal, "199D6D29A");
    terminal.shows("1 of 2").press("j").shows("The local token").shows("Owner: pod");
    terminal.press("/no such*thing\r").shows("Nothing here has that in its name.");
    terminal.press("?").shows("Leave with the prune command");
}

#[test]
fn marks_show_their_cascades_and_leave_as_a_command_that_does_the_same() {
    let desk = desk_with(MESH);
    let mut terminal = explore(&desk);
    find(&mut terminal, "nodes");
    terminal.press("l/node-04\r").shows("The node node-04").press(" ").shows("1 marked, which frees");
    terminal.press("m").shows("1 session").shows("no check shows to be critical").press("h");
    find(&mut terminal, "app/flags");
    terminal.press(" l ").shows("inside a marked one");
    find(&mut terminal, "checkout");
    terminal.press(" ").shows("3 marked, which frees");
    let (command, report) = leave_with_command(&desk, &mut terminal);
    assert_eq!(command, "prune a --node node-04 --service checkout --kv-prefix app/flags/");
    assert_eq!(report["locks_released"], 1);
}

#[test]
fn what_has_no_name_for_prune_leaves_as_a_list_of_records() {
    let desk = desk_with(MESH);
    desk.put("a.marked.jsonl", "mine");
    let mut terminal = explore(&desk);
    for (text, marks) in [("expiring", 1), ("delete-on-node", 2), ("bin/all", 3), ("inventory", 4)] {
        find(&mut terminal, text);
        terminal.press(" ").shows(&format!("{marks} marked"));
    }
    let (command, report) = leave_with_command(&desk, &mut terminal);
    assert_eq!(command, "prune a --records a.2.marked.jsonl");
    assert_eq!(report["removed"], json!({"instance": 1, "check": 1, "session": 1, "key": 3, "token": 1}));
    assert_eq!(desk.get("a.marked.jsonl"), b"mine");
}

#[test]
fn a_part_of_a_service_frees_its_share_of_the_copies() {
    let desk = desk_with("churn.snap");
    let mut terminal = explore(&desk);
    terminal.press("ll").press(&" ".repeat(30)).shows("30 marked");
    let (command, report) = leave_with_command(&desk, &mut terminal);
    assert!(command.contains("--instance") && command.ends_with("--records a.marked.jsonl"), "{command}");
    assert_eq!(report["removed"], json!({"instance": 30, "sidecar": 30, "check": 90}));
}

#[test]
fn marks_leave_as_a_plan_or_as_the_command_if_no_plan_can_name_them() {
    let desk = desk_with(MESH);
    let mut terminal = explore(&desk);
    terminal.press("p").shows("Nothing is marked.");
    find(&mut terminal, "web-3");
    assert!(ends(terminal.press(" p"), 0).contains("snaptool apply a.plan.json"));
    let plan: Json = serde_json::from_slice(&desk.get("a.plan.json")).unwrap();
    assert_eq!(column(&plan["actions"], "id"), ["web-3"]);
    assert_eq!(plan["actions"][0]["sidecars"], json!(["web-3-sidecar-proxy"]));

    let mut terminal = explore(&desk);
    find(&mut terminal, "mesh-ops");
    let printed = ends(terminal.press(" p"), 2);
    assert!(printed.contains("a plan can't name records of type ACLPolicy"), "{printed}");
    assert_eq!(desk.json(&commands(&printed)[0])["removed"], json!({"other_record": 1}));
}

#[test]
fn nomad_s_jobs_and_vault_s_leases_can_be_marked_too() {
    let desk = desk_with("nomad/nomad-1.11.3.snap");
    let mut terminal = explore(&desk);
    terminal.shows("of Nomad's state").press("ll").shows("without empty fields");
    terminal
        .press("hh/JobSummary\r")
        .shows("1 of 1")
        .press("h/Eval\r")
        .shows("> \"Eval\"")
        .shows("27 records");
    terminal.press(" p").shows("Plans are only for Consul.");
    let printed = ends(terminal.press("c"), 0);
    assert!(printed.contains("27 evaluations"), "{printed}");
    desk.run(&format!("{} -o b", commands(&printed)[1])).exits(0);
    assert_eq!(desk.run("decode b --type eval").out, "");

    let desk = desk_with("vault/vault-1.21.4.snap");
    let mut terminal = explore(&desk);
    terminal.shows("266 records").press(" ").shows("only the folders under sys/expire/id/");
    find(&mut terminal, "id/auth/approle");
    let printed = ends(terminal.press(" c"), 0);
    assert!(printed.contains("40 tokens and 40 leases"), "{printed}");
    let [dry_run, real] = commands(&printed);
    desk.run(&dry_run).exits(0);
    desk.run(&format!("{real} -o b")).exits(0);
    assert_eq!(desk.run("decode b --prefix sys/expire/id/").lines().len(), 15);
}

#[test]
fn hostile_names_stay_text_on_the_screen_and_in_the_command() {
    let name = "\u{1b}]0;x\u{7}\u{202e}\n日";
    let state = State::new().node(name).service(name, &format!("{name}-1"), json!({"Meta": {name: name}}));
    let state = state.service(name, "*-1", json!({"Tags": ["larger than the one that stays"]}));
    let state = state.service(name, "$(touch x)-1", json!({}));
    let desk = Desk::new();
    desk.put("a", state.service(name, "stays-1", json!({})).add(2, json!({"Key": "a\0b/c"})).archive());
    let mut terminal = explore(&desk);
    terminal.press("lw").shows(r"\x1b]0;x\x07\u{202e}\n日").press("w   ").shows("3 marked");
    terminal.press("gll").shows("Meta:").shows(r"\x1b]0;x\x07\u{202e}\n日:");
    find(&mut terminal, "b/");
    terminal.shows(r"a\x00b/").press(" m").shows("With all that goes along");
    let (command, _) = leave_with_command(&desk, &mut terminal);
    assert!(!command.contains("--kv-prefix"), "{command}");
    let printed = String::from_utf8_lossy(&terminal.printed);
    assert!(!printed.contains(['\u{7}', '\u{202e}', '\0']) && !printed.contains("\u{1b}]"));
    assert_eq!(
        State::read(desk.path("a.pruned.snap")).catalog(),
        [name.to_owned(), format!("{name}/stays-1")]
    );
}

#[test]
fn secrets_are_masked_unless_they_are_asked_for() {
    let desk = Desk::new();
    desk.put("a", State::new().add(2, json!({"Key": "k", "Value": "hunter2"})).archive());
    let mut terminal = explore(&desk);
    ends(terminal.press("l").shows("Value: <masked>").press("q"), 0);
    assert!(!String::from_utf8_lossy(&terminal.printed).contains("hunter2"));
    Terminal::start(&desk.line("explore a --show-secrets")).shows("KVS").press("l").shows("Value: hunter2");
}

/// Runs `script` in a shell, where `$0` is snaptool. It then says whether the terminal's modes are as before.
fn in_shell(desk: &Desk, script: &str) -> Terminal {
    let script =
        format!("modes=$(stty -g); {script}; code=$?; [ $(stty -g) = $modes ] && echo same; exit $code");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_snaptool")]).current_dir(desk.path("."));
    Terminal::start(&with_signals(&shell, ""))
}

#[test]
fn every_way_out_restores_the_terminal() {
    let desk = desk_with(MESH);
    for keys in ["q", "\x03", " qq"] {
        let mut terminal = in_shell(&desk, "cat a | \"$0\" explore -");
        assert_eq!(ends(terminal.shows("to restore on").press(keys), 0), "same");
    }
    for signal in ["TERM", "HUP", "INT"] {
        let mut terminal = in_shell(&desk, "sh -c 'echo $$ > pid; exec \"$0\" explore a' \"$0\"");
        terminal.shows("q quit");
        let pid = String::from_utf8(desk.get("pid")).unwrap();
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{signal} {pid}")]).status().unwrap().success()
        );
        assert_eq!(ends(&mut terminal, 130), "same");
    }
    desk.run("explore a").exits(2).says("needs a terminal");
}

#[test]
fn it_follows_the_size_of_the_window() {
    let desk = desk_with(MESH);
    let mut terminal = explore(&desk);
    for (rows, columns, text) in [(5, 30, "too small"), (10, 50, "Register: services"), (24, 80, "q quit")] {
        let [height, width] = [rows, columns].map(|cells| NonZeroU16::new(cells).unwrap());
        terminal.emulator = vt100::Parser::new(height, width, 0);
        terminal.pty.resize(pty_process::Size::new(rows, columns)).unwrap();
        terminal.shows(text);
    }
}

#[test]
fn a_damaged_file_can_be_browsed_but_not_marked() {
    let desk = Desk::new();
    let state = State::read(sample(MESH)).bare();
    desk.put("a", &state[..state.len() / 2]);
    let mut terminal = explore(&desk);
    terminal.shows("The snapshot is damaged.").press("l").shows("The service web");
    terminal.press(" ").shows("never pruned");
    assert!(ends(terminal.press("q"), 1).contains("the state ends inside this record"));
}
