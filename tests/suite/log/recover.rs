//! `recover` on the sample directories, sound and damaged.

use std::{collections::BTreeMap, fs, process::Command};

use serde_json::{Value as Json, json};

use super::{
    TOKEN,
    stores::{self, PAGE, RAFT_DB, RaftDb, RaftEntry, copy_folder, files_below, unpacked},
};
use crate::support::{
    Desk, Ran, consul, finish,
    programs::program,
    state::{body, split_records, untar},
};

/// In the sample `consul-1.7.3`, by its README.
const SNAPSHOT: &str = "data/raft/snapshots/2-1264-1798188225899";
const MIDDLE: u64 = 1264;
const END: u64 = 2771;

/// A desk with that sample, on which `./consul` is the real program.
fn consul_sample() -> Option<Desk> {
    let desk = unpacked("consul-1.7.3");
    std::os::unix::fs::symlink(consul::binary()?, desk.path("consul")).unwrap();
    Some(desk)
}

fn recover(desk: &Desk, flags: &str) -> Ran {
    desk.run(&format!("recover {flags} --consul ./consul -o out.snap --force"))
}

#[track_caller]
fn report(desk: &Desk, flags: &str) -> Json {
    recover(desk, &format!("{flags} --format json")).exits(0).json()
}

/// Nothing is written at first. The command that is offered then ends at the index `last`.
#[track_caller]
fn accepting_the_loss(desk: &Desk, flags: &str, last: u64) -> Json {
    let _ = fs::remove_file(desk.path("out.snap"));
    let offered = recover(desk, flags).exits(1).says("nothing was written").offered();
    assert!(
        offered.ends_with(&format!("--until-index {last}")) && !desk.path("out.snap").exists(),
        "{offered}"
    );
    let report = desk.json(&offered);
    assert_eq!(report["last_index"], last);
    report
}

/// A snapshot of Consul or Nomad.
pub struct Saved {
    pub meta: Json,
    /// Each record's type and body, whatever the order of its maps.
    pub records: Vec<(u8, Json)>,
}

impl Saved {
    pub fn parse(archive: &[u8]) -> Self {
        let members = untar(archive);
        let mut after_header = &members["state.bin"][..];
        rmpv::decode::read_value(&mut after_header).unwrap();
        let records = split_records(after_header).iter().map(|record| (record[0], body(record))).collect();
        Self { meta: serde_json::from_slice(&members["meta.json"]).unwrap(), records }
    }
}

pub fn recovered(desk: &Desk) -> Saved {
    Saved::parse(&desk.get("out.snap"))
}

pub fn key(saved: &Saved, name: &str) -> Option<Json> {
    saved.records.iter().find(|(kind, body)| *kind == 2 && body["Key"] == name).map(|(_, body)| body.clone())
}

fn drop_snapshots(desk: &Desk) {
    fs::remove_dir_all(desk.path("data/raft/snapshots")).unwrap();
}

#[test]
fn a_log_alone_gives_the_server_s_own_snapshot_and_then_its_last_write() {
    let Some(desk) = consul_sample() else { return };
    desk.run(&format!("convert {SNAPSHOT} -o own.snap")).exits(0);
    let own = Saved::parse(&desk.get("own.snap"));
    let before = files_below(&desk.path("data"));

    let whole = report(&desk, "data");
    assert_eq!(
        [&whole["base"]["index"], &whole["applied_entries"], &whole["last_index"]],
        [MIDDLE, 1507, END]
    );
    assert_eq!(whole["tail_may_be_uncommitted"], true);
    let from_snapshot = recovered(&desk);
    assert_eq!(key(&from_snapshot, "marker/end").unwrap()["ModifyIndex"], END);
    assert!(files_below(&desk.path("data")) == before);

    drop_snapshots(&desk);
    assert_eq!(report(&desk, "data --until-index 1264")["base"], Json::Null);
    let replayed = recovered(&desk);
    // A later program writes the same state in its own forms.
    let comparable = |saved: &Saved| -> Vec<(u8, Json)> {
        saved.records.iter().filter(|(kind, _)| consul::is_1_7() || *kind == 2).cloned().collect()
    };
    assert_eq!(comparable(&replayed), comparable(&own));
    for field in ["Index", "Term", "Configuration", "ConfigurationIndex"] {
        assert_eq!(replayed.meta[field], own.meta[field], "{field}");
    }
    report(&desk, "data --base own.snap");
    assert_eq!(recovered(&desk).records, from_snapshot.records);
}

#[test]
fn an_edited_snapshot_leaves_the_next_entry_to_the_log() {
    let Some(mut server) = consul::Consul::start() else { return };
    server.wait_for_own_node();
    server.put("kv/junk/a", json!(1));
    let saved = server.save();
    server.put("kv/next", json!(2));
    assert_eq!(server.get("kv/next")[0]["CreateIndex"], saved.meta["Index"].as_u64().unwrap() + 1);
    server.kill();
    server.desk.put("saved.snap", saved.archive());
    server.shell("snaptool prune saved.snap --kv-prefix junk/ -o small.snap").exits(0);

    server.shell("snaptool recover data --base small.snap -o out.snap").exits(0);
    let state = recovered(&server.desk);
    assert_eq!((key(&state, "junk/a").is_some(), key(&state, "next").is_some()), (false, true));

    // The original stays beside it, and the server must prefer the copy.
    server.shell("snaptool convert small.snap --to directory -o data/raft/snapshots").exits(0);
    server.restart();
    server.wait_for_leader();
    assert_eq!(server.get("kv/?keys&consistent"), json!(["next"]));
}

#[test]
fn a_point_out_of_reach_and_an_old_program_are_refused() {
    let Some(desk) = consul_sample() else { return };
    recover(&desk, "data --until-index 2772").exits(2).says("out of reach").says("index 1 to 2771");
    recover(&desk, "data --until 08:43").exits(2).says("Use --until-index");
    recover(&desk, "data --skip-index 3000").exits(2).says("names no entry");
    recover(&desk, "data --base @v1.7.3/rich.snap").exits(2).says("not of one cluster");
    recover(&desk, "data --base @nomad/nomad-1.11.3.snap").exits(2);

    copy_folder(&unpacked("consul-1.10.12-compacted").path("data"), &desk, "newer");
    if consul::is_1_7() {
        recover(&desk, "newer").exits(2).says("Consul 1.7.3 is too old").says("1.10.12");
    }
    recover(&desk, "newer --until-index 2000")
        .exits(2)
        .says("index 1265 and index 2776 to 2777")
        .says("--free-pages");
    recover(&desk, "data newer").exits(2).says("not of one cluster");
    fs::remove_dir_all(desk.path("newer/raft/snapshots")).unwrap();
    recover(&desk, "newer").exits(1).says("only index 2277 to 2777").says("--allow-loss");
    if consul::is_1_7() {
        recover(&desk, "newer --allow-loss").exits(2).says("too old");
    }
    copy_folder(&unpacked("vault-1.21.4-bolt").path("data"), &desk, "vault");
    recover(&desk, "vault").exits(2).says("Vault");
    assert!(!desk.path("out.snap").exists());
}

#[test]
fn a_skipped_entry_takes_no_effect_even_from_inside_the_snapshot() {
    let Some(desk) = consul_sample() else { return };
    let skipping = report(&desk, "data --skip-index 1264 --skip-index 2,771");
    assert_eq!((&skipping["base"], &skipping["applied_entries"]), (&Json::Null, &json!(END - 2)));
    let state = recovered(&desk);
    assert!(key(&state, "marker/start").is_some());
    assert_eq!([key(&state, "marker/middle"), key(&state, "marker/end")], [None, None]);
}

#[test]
fn the_entry_that_kills_the_server_is_named_and_its_secrets_are_not() {
    let Some(desk) = consul_sample() else { return };
    let mut log = RaftDb::read(desk.get(RAFT_DB));
    let (unknown_type, its_name) = consul::unknown_entry_type();
    log.command(2000)[0] = unknown_type;
    log.command(END)[1] = 0xc1;
    desk.put(RAFT_DB, &log.bytes);

    let first = recover(&desk, "data").exits(1).says(&format!("dies on entry 2000 ({its_name}"));
    let dumped: String = TOKEN.bytes().map(|byte| format!("{byte:#x}, ")).collect();
    for secret in [TOKEN, &dumped, "0x", "panic:"] {
        assert!(!first.out.contains(secret) && !first.err.contains(secret), "{}", first.out);
    }
    let suggested = |ran: &Ran| {
        ran.out.lines().find_map(|line| line.trim().strip_prefix("snaptool ")).unwrap().to_owned()
    };
    let second = desk.run(&suggested(&first)).exits(1).says("dies on entry 2771 (KVS").says("can't decode");
    desk.run(&suggested(&second)).exits(0).says("entry 2000");
    assert!(key(&recovered(&desk), "marker/end").is_none());
}

#[test]
fn a_damaged_store_is_replayed_up_to_its_gap_or_across_it() {
    let Some(desk) = consul_sample() else { return };
    report(&desk, "data");
    let whole = recovered(&desk).records;
    copy_folder(&desk.path("data"), &desk, "other");
    let mut log = RaftDb::read(desk.get(RAFT_DB));
    let (first, last) = log.zero_leaf(2000);
    desk.put(RAFT_DB, &log.bytes);

    let stopped = accepting_the_loss(&desk, "data", first - 1);
    let missing = json!({"first": first, "last": last});
    assert_eq!(
        [&stopped["beyond"]["missing"], &stopped["beyond"]["entries"]],
        [&missing, &json!(END - last)]
    );
    assert!(key(&recovered(&desk), "marker/end").is_none());
    recover(&desk, "data --until-index 2500").exits(2).says("--allow-loss");

    assert_eq!(report(&desk, "data --allow-loss")["gaps"], json!([missing]));
    assert!(key(&recovered(&desk), "marker/end").is_some());

    // Each has what the other lacks.
    let mut other = RaftDb::read(desk.get("other/raft/raft.db"));
    other.zero_leaf(2500);
    desk.put("other/raft/raft.db", &other.bytes);
    assert_eq!(report(&desk, "data other")["gaps"], json!([]));
    assert_eq!(recovered(&desk).records, whole);

    // With no meta page, the leaves are still there.
    other.bytes = stores::unpacked("consul-1.7.3").get(RAFT_DB);
    other.bytes[..2 * PAGE].fill(0);
    desk.put(RAFT_DB, &other.bytes);
    accepting_the_loss(&desk, "data", MIDDLE);
    assert_eq!(accepting_the_loss(&desk, "data --free-pages", END)["recovered_entries"], END - MIDDLE);
    assert_eq!(recovered(&desk).records, whole);
}

#[test]
fn a_damaged_snapshot_is_passed_over_and_a_lost_start_needs_consent() {
    let Some(desk) = consul_sample() else { return };
    desk.put(&format!("{SNAPSHOT}/state.bin"), "");
    recover(&desk, "data").exits(0).says("Passed over").says("2,771 entries");

    let mut log = RaftDb::read(desk.get(RAFT_DB));
    let (_, last) = log.zero_leaf(1);
    desk.put(RAFT_DB, &log.bytes);
    recover(&desk, "data").exits(1).says("no usable snapshot");
    assert_eq!(report(&desk, "data --allow-loss")["gaps"], json!([{"first": 1, "last": last}]));
    assert!(key(&recovered(&desk), "marker/end").is_some());
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_log_whose_end_is_lost_gives_no_state_unasked() {
    let Some(desk) = consul_sample() else { return };
    copy_folder(&desk.path("data"), &desk, "other");
    let whole = desk.get(RAFT_DB);
    let mut log = RaftDb::read(whole.clone());
    let (first, _) = log.zero_leaf(END);
    desk.put(RAFT_DB, &log.bytes);
    accepting_the_loss(&desk, "data", first - 1);
    assert_eq!(report(&desk, "data other")["last_index"], END);

    let refused = desk.run("undo data --index 1300 -o undone.snap --consul ./consul").exits(1);
    assert!(!desk.path("undone.snap").exists());
    desk.run(&refused.offered()).exits(1).says("Wrote undone.snap").says("it has been changed since");

    // Damage below the snapshot costs nothing.
    let mut log = RaftDb::read(whole.clone());
    log.zero_leaf(600);
    desk.put(RAFT_DB, &log.bytes);
    assert_eq!(report(&desk, "data")["last_index"], END);

    for length in [0, 3 * PAGE] {
        desk.put(RAFT_DB, &whole[..length]);
        accepting_the_loss(&desk, "data", MIDDLE);
    }
    fs::remove_file(desk.path(RAFT_DB)).unwrap();
    accepting_the_loss(&desk, "data", MIDDLE);

    // A newer snapshot, of which only the name is left, shows that there was more.
    desk.put(RAFT_DB, whole).put("data/raft/snapshots/2-9000-1798188999999/state.bin", "");
    accepting_the_loss(&desk, "data", END);
}

#[test]
fn a_zeroed_block_inside_a_value_needs_consent_or_a_second_copy() {
    let Some(mut server) = consul::Consul::start_with(Desk::new(), consul::on_bolt(json!({}))) else {
        return;
    };
    let value = "v".repeat(5 * PAGE);
    server.call("PUT", "kv/large", value.as_bytes()).unwrap();
    server.put("kv/later", json!(1));
    server.kill();
    let desk = &server.desk;
    copy_folder(&desk.path("data"), desk, "other");
    let mut file = desk.get(RAFT_DB);
    for page in file.chunks_mut(PAGE).filter(|page| page.iter().all(|&byte| byte == b'v')) {
        page.fill(0);
    }
    desk.put(RAFT_DB, file);

    let refused = server.shell("snaptool recover data -o out.snap").exits(1).says("sector of zeros");
    server.shell(&format!("snaptool {}", refused.offered())).exits(0).says("may be damaged");
    for inputs in ["data other", "other data"] {
        server.shell(&format!("snaptool recover {inputs} -o out.snap --force")).exits(0);
        assert_eq!(key(&recovered(desk), "large").unwrap()["Value"], value);
    }
}

/// The real program, under a script that says it is of another version.
fn put_program(desk: &Desk, name: &str, version: &str) {
    let script = format!(
        "#!/bin/sh\n[ \"$1\" != version ] || {{ echo Consul v{version}; exit; }}\nexec '{}' \"$@\"\n",
        desk.path("consul").display()
    );
    // A file that this process has open for writing could be inherited by a child, and would not start.
    desk.put("script", script).put(&format!("{name}/.keep"), "");
    let copy = ["-m", "755", "script", &format!("{name}/consul")];
    assert!(Command::new("install").args(copy).current_dir(desk.path("")).status().unwrap().success());
}

#[test]
fn a_program_of_another_line_must_be_named_and_must_skip_nothing() {
    let Some(desk) = consul_sample() else { return };
    put_program(&desk, "newer", "1.12.0");
    let with_path = |line: &str| finish(desk.line(line).env("PATH", desk.path("newer")), None);
    let refused =
        with_path("recover data -o out.snap").exits(1).says("on PATH is Consul 1.12.0, and 1.7.3 wrote");
    assert!(!desk.path("out.snap").exists());
    with_path(&refused.offered()).exits(0);

    let mut log = RaftDb::read(desk.get(RAFT_DB));
    log.command(END)[0] = 4;
    desk.put(RAFT_DB, log.bytes);
    let named = desk.run("recover data -o other.snap --consul newer/consul --allow-loss").exits(1);
    named.says("would skip a change to a legacy ACL token in entry 2771");
}

#[test]
fn of_two_logs_the_user_names_one() {
    let desk = stores::unpacked_case("two-logs");
    desk.run("log two-logs").exits(1).says("second log, two-logs/raft/wal");
    let finding = &desk.run("doctor two-logs --format json").exits(1).json()["findings"][0];
    assert_eq!(finding["code"], "log-ignored");
    let listing =
        finding["examples"][0]["advice"]["dry_run"].as_str().unwrap().strip_prefix("snaptool ").unwrap();
    desk.run(listing).exits(0).says("30 entries");

    let refused =
        desk.run("recover two-logs -o recovered.snap").exits(1).says("recover two-logs/raft/raft.db");
    assert_eq!(refused.offered(), "recover two-logs/raft/wal -o recovered.snap");
    assert_eq!(finding["examples"][0]["advice"]["command"], format!("snaptool {}", refused.offered()));
}

#[test]
fn zeros_in_a_segment_are_not_the_end_of_the_log() {
    let desk = unpacked("consul-1.7.3");
    let offsets = put_segment(&desk, "wal", &RaftDb::read(desk.get(RAFT_DB)).raft_entries());
    let whole = desk.get("wal/raft/wal/0.wal");
    for (index, last) in [(2000, END), (END, END - 1)] {
        let mut segment = whole.clone();
        segment[offsets[&index]..][..16].fill(0);
        desk.put("wal/raft/wal/0.wal", segment);
        let ran = desk.run("log wal --entries").exits(1).says("zeros have replaced entries");
        assert_eq!(ran.lines().last().unwrap()["index"], last);
    }
    stores::unpacked_case("no-segment").run("log no-segment").exits(1).says("it is missing");
}

fn put_segment(desk: &Desk, folder: &str, entries: &BTreeMap<u64, RaftEntry>) -> BTreeMap<u64, usize> {
    let (segment, offsets) = stores::segment(entries);
    desk.put(&format!("{folder}/raft/wal/0.wal"), segment);
    offsets
}

#[test]
fn raft_wal_gives_what_boltdb_gives_and_is_read_past_damage() {
    let Some(desk) = consul_sample() else { return };
    drop_snapshots(&desk);
    report(&desk, "data");
    let whole = recovered(&desk).records;
    let offsets = put_segment(&desk, "wal", &RaftDb::read(desk.get(RAFT_DB)).raft_entries());
    report(&desk, "wal");
    assert_eq!(recovered(&desk).records, whole);

    let mut segment = desk.get("wal/raft/wal/0.wal");
    segment[offsets[&1500] + 20] ^= 1;
    segment[offsets[&2000]..offsets[&2002] + 16].fill(0);
    desk.put("wal/raft/wal/0.wal", segment);
    accepting_the_loss(&desk, "wal", 1499);
    let gaps = json!([{"first": 1500, "last": 1500}, {"first": 2000, "last": 2002}]);
    assert_eq!(report(&desk, "wal --allow-loss")["gaps"], gaps);
}

#[test]
fn where_servers_disagree_the_later_term_wins() {
    let Some(desk) = consul_sample() else { return };
    // A new leader was elected at 2760, and the old one never heard of it.
    let mut entries = RaftDb::read(desk.get(RAFT_DB)).raft_entries();
    entries.retain(|index, _| (2700..2760).contains(index));
    entries.insert(2760, RaftEntry { term: 3, kind: 1, data: Vec::new(), extensions: Vec::new() });
    put_segment(&desk, "elected", &entries);
    for inputs in ["data elected", "elected data"] {
        let merged = report(&desk, inputs);
        assert_eq!([&merged["last_index"], &merged["last_term"]], [2760, 3]);
        assert!(merged["warnings"].to_string().contains("12 entries that a later term had overruled"));
        assert!(key(&recovered(&desk), "marker/end").is_none());
    }
}

#[test]
fn nomad_s_log_gives_its_snapshot_and_takes_a_local_time() {
    let Some(nomad) = program("nomad", "1.11.3") else { return };
    let desk = unpacked("nomad-1.11.3");
    let run = |flags: &str| {
        let mut command = desk.line(&format!("recover data -o out.snap --force {flags}"));
        finish(command.arg("--nomad").arg(&nomad).env("TZ", "<+02>-2"), None)
    };
    run("").exits(0);
    desk.run("diff out.snap @nomad/nomad-1.11.3.snap").exits(0);

    // 08:44:10 UTC, by the list that an independent reader made.
    let listed = String::from_utf8(desk.get("data/entries.tsv")).unwrap();
    let rows = listed.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let last = rows.rev().find(|row| row[6].parse().is_ok_and(|time: f64| time <= 1_798_188_250.0)).unwrap();
    for time in ["10:44:10", "'2026-12-25 10:44:10'", "2026-12-25T08:44:10Z"] {
        let report = run(&format!("--until {time} --format json")).exits(0).json();
        assert_eq!(report["until"], "2026-12-25T08:44:10Z");
        assert_eq!(report["last_index"].to_string(), last[0]);
    }
    assert!(recovered(&desk).meta["ID"].as_str().unwrap().starts_with(&format!("2-{}-17981882", last[0])));
    run("--until 10:44:10").exits(0).says("taken as 2026-12-25 08:44:10 UTC (2026-12-25 10:44:10");
    run("--until 08:44").exits(2).says("06:44:00 UTC").says("out of reach");
    run("--until 10:50").exits(2).says("Leave the flag out");
}

#[test]
fn the_command_to_try_again_keeps_a_time_with_its_zone() {
    let desk = stores::unpacked_case("two-logs");
    for until in ["--until '08:44:30 UTC'", "'--until=08:44:30 UTC'"] {
        let offered = desk.run(&format!("recover two-logs {until} -o out")).offered();
        assert!(
            shlex::split(&offered).unwrap().iter().any(|word| word.ends_with("08:44:30 UTC")),
            "{offered}"
        );
    }
}
