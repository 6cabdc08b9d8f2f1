//! What every command makes of a data directory.

use std::fs;

use serde_json::json;

use super::stores::{RAFT_DB, RaftDb, files_below, unpacked};

const NEWEST: &str = "data/raft/snapshots/3-2776-1798188849014";

#[test]
fn no_writer_takes_a_data_directory_for_its_snapshot() {
    let desk = unpacked("consul-1.7.3");
    desk.run("convert data/raft/snapshots/2-1264-1798188225899 -o good.snap").exits(0);
    let writers = [
        "prune INPUT --kv-prefix hot/ -o out",
        "repair INPUT -o out",
        "convert -o out INPUT",
        "redact INPUT -o out",
        "export kv INPUT -o out",
        "export value INPUT hot/counter -o out",
        "undo good.snap INPUT -o out",
    ];
    for writer in writers {
        for input in ["data", "data/raft", "data/raft/snapshots"] {
            let refused = desk.run(&writer.replace("INPUT", input)).exits(1).says("1,507 later entries");
            assert!(refused.err.contains("snaptool recover data") && !refused.out.contains("restore"));
            assert_eq!(desk.files(), ["data", "good.snap"]);
            desk.run(&refused.offered()).exits(0);
            fs::remove_file(desk.path("out")).unwrap();
        }
    }
    let mut options = snaptool::PruneOptions::default();
    options.key_prefixes.push("hot/".into());
    let refusal = snaptool::prune(desk.path("data"), &options).unwrap_err();
    assert_eq!(refusal.kind(), snaptool::ErrorKind::Harmful);

    desk.put(RAFT_DB, &desk.get(RAFT_DB)[..20_000]);
    desk.run("convert data -o out").exits(1).says("can't be read whole");
    fs::remove_file(desk.path(RAFT_DB)).unwrap();
    desk.run("convert data -o out").exits(1).says("the raft log is missing");
}

#[test]
fn every_reader_starts_by_saying_that_it_shows_an_earlier_state() {
    let desk = unpacked("consul-1.7.3");
    let lines = [
        "inspect data",
        "inspect data/raft",
        "inspect data/raft/snapshots",
        "inspect data/raft/snapshots/2-1264-1798188225899",
        "verify data",
        "doctor data",
        "stale data",
        "show data service web",
        "diff data @v1.7.3/rich.snap",
    ];
    for line in lines {
        let ran = desk.run(line).says("leaves out 1,507 later entries").says("snaptool recover data");
        assert!(ran.out.lines().next().unwrap().contains("at an earlier index, 1264"), "{}", ran.out);
        let earlier = &desk.run(&format!("{line} --format json")).json()["earlier_states"][0];
        assert_eq!([&earlier["index"], &earlier["entries"]], [1264, 1507]);
    }
    for line in ["decode data", "inspect --compat data"] {
        assert!(desk.run(line).err.starts_with("note: This shows data at an earlier index, 1264"));
    }
    desk.run("report data -o page.html").exits(0);
    assert!(String::from_utf8(desk.get("page.html")).unwrap().contains("snaptool recover data"));

    fs::remove_dir_all(desk.path("data/raft/snapshots")).unwrap();
    desk.run("inspect data").exits(2).says("2,771 entries").says("snaptool recover data");
}

#[test]
fn an_unusable_snapshot_is_passed_over_as_a_server_would() {
    let desk = unpacked("consul-1.10.12-compacted");
    let path = format!("{NEWEST}/state.bin");
    let mut flipped = desk.get(&path);
    flipped[5000] ^= 1;
    for state in [Some(flipped), Some(Vec::new()), None] {
        match state {
            Some(bytes) => _ = desk.put(&path, bytes),
            None => fs::remove_file(desk.path(&path)).unwrap(),
        }
        let ran = desk.run("inspect data").exits(0).says(&format!("Passed over {NEWEST}"));
        ran.says("Fell back to the older data/raft/snapshots/2-1265").says("leaves out 501 later entries");
        let refused =
            desk.run("convert data -o out.snap --force").exits(1).says(&format!("{NEWEST} is damaged"));
        desk.run(&refused.offered()).exits(0);
        assert_eq!(crate::support::state::State::parse(&desk.get("out.snap")).meta["Index"], 1265);
    }
}

#[test]
fn log_reports_a_hole_and_whether_a_server_would_die_on_it() {
    for (near, is_covered) in [(600, true), (2000, false)] {
        let desk = unpacked("consul-1.7.3");
        let mut log = RaftDb::read(desk.get(RAFT_DB));
        let lost = log.drop_entry_near(near);
        desk.put(RAFT_DB, &log.bytes);
        let report = desk.run("log data --format json").exits(i32::from(!is_covered)).json();
        assert_eq!(report["holes"], json!([{"first": lost, "last": lost, "covered": is_covered}]));
        desk.run("log data").says(&format!("lacks index {lost}."));
        desk.run("log data --entries").says(&format!("lacks index {lost}"));
    }
}

#[test]
fn free_pages_give_back_the_compacted_entries_as_they_were() {
    let before = unpacked("consul-1.10.12").run("log data --entries --show-secrets").lines();
    let desk = unpacked("consul-1.10.12-compacted");
    assert_eq!(desk.json("log data --free-pages")["recovered_entries"], 2246);
    let mut compared = 0;
    for mut line in desk.run("log data --free-pages --entries --show-secrets").exits(0).lines() {
        if line.as_object_mut().unwrap().remove("recovered").is_some() {
            let original = before.iter().find(|original| original["index"] == line["index"]).unwrap();
            for field in ["term", "type", "time", "bytes", "chunks", "data"] {
                assert_eq!(original[field], line[field]);
            }
            compared += line["chunks"].as_array().map_or(1, Vec::len);
        }
    }
    assert_eq!(compared, 2246);
}

#[test]
fn raft_wal_keeps_compacted_entries_too() {
    let desk = unpacked("vault-1.21.4-wal");
    let mut listing = desk.get("data/raft/wal/wal-meta.db");
    let field = b"\"MinIndex\":1,";
    while let Some(start) = listing.windows(field.len()).position(|window| window == field) {
        listing[start + field.len() - 2] = b'9';
    }
    desk.put("data/raft/wal/wal-meta.db", listing);
    assert_eq!(desk.json("log data")["first_index"], 9);
    let report = desk.json("log data --free-pages");
    assert_eq!([&report["first_index"], &report["recovered_entries"]], [1, 8]);
    assert!(!desk.run("inspect data").exits(2).err.contains("recover"));
}

#[test]
fn no_writer_replaces_an_input_or_anything_inside_one() {
    let desk = unpacked("consul-1.10.12-compacted");
    desk.run(&format!("convert {NEWEST} -o new.snap")).exits(0);
    desk.run("convert data/raft/snapshots/2-1265-1798188225208 -o old.snap").exits(0);
    desk.put("history/old.snap", desk.get("old.snap")).put("nodes.txt", "server-1\n");
    desk.put("records.json", desk.run("decode new.snap --prefix warm/").exits(0).out);
    desk.put("new.pruned.snap", desk.get("old.snap"));
    // With a later write in the log, the directory would be refused for that.
    let mut log = RaftDb::read(desk.get(RAFT_DB));
    assert_eq!(log.drop_entry_near(2777), 2777);
    desk.put(RAFT_DB, log.bytes);
    let before = files_below(&desk.path(""));
    let older = "data/raft/snapshots/2-1265-1798188225208/state.bin";
    let lines = [
        format!("convert data -o {RAFT_DB}"),
        format!("convert data -o {older}"),
        "convert data --to directory -o data/raft/snapshots".into(),
        format!("repair data -o {RAFT_DB}"),
        format!("redact data/raft -o {RAFT_DB}"),
        format!("export kv data -o {older}"),
        format!("export peers data -o {RAFT_DB}"),
        "export peers new.snap --live nodes=nodes.txt -o nodes.txt".into(),
        format!("recover data -o {RAFT_DB}"),
        format!("recover {RAFT_DB} -o {older}"),
        "recover data --base old.snap -o old.snap".into(),
        format!("prune data --kv-prefix hot/ -o {RAFT_DB}"),
        "prune new.snap --kv-prefix hot/ --history old.snap -o old.snap".into(),
        "prune new.snap --kv-prefix hot/ --history history -o history/old.snap".into(),
        "prune new.snap --live nodes=nodes.txt --plan nodes.txt".into(),
        "prune new.snap --kv-prefix hot/ --records records.json -o records.json".into(),
        "report new.snap --live nodes=nodes.txt -o nodes.txt".into(),
        "report new.snap --history old.snap -o old.snap".into(),
        "report new.snap --compare old.snap -o old.snap".into(),
        "report new.snap --history history -o history/old.snap".into(),
        format!("report data -o {RAFT_DB}"),
        format!("convert {NEWEST} -o {RAFT_DB}"),
        // The name that it chooses by itself.
        "prune new.snap --kv-prefix hot/ --history new.pruned.snap".into(),
    ];
    for line in lines {
        desk.run(&format!("{line} --force")).exits(2).says("which snaptool never changes");
    }
    assert!(files_below(&desk.path("")) == before);
    desk.run("export peers data -o data/raft/peers.json").exits(0);
    desk.run("prune new.snap --kv-prefix hot/ --history old.snap --force").exits(0);

    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(desk.path("old.snap"), desk.path("history/linked.snap")).unwrap();
        let line = "prune new.snap --kv-prefix hot/ --history history -o old.snap --force";
        desk.run(line).exits(2).says("which snaptool never changes");
    }
}

#[cfg(unix)]
#[test]
fn an_unreadable_folder_is_permission_denied() {
    use std::os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    };

    const NOBODY: u32 = 65_534;
    let desk = unpacked("consul-1.10.12-compacted");
    let set_mode = |path: &str, mode: u32| {
        fs::set_permissions(desk.path(path), fs::Permissions::from_mode(mode)).unwrap();
    };
    set_mode("", 0o777);
    // Root may read anything, so it runs a copy of the command as another user.
    let is_root = desk.path(RAFT_DB).metadata().unwrap().uid() == 0;
    fs::copy(env!("CARGO_BIN_EXE_snaptool"), desk.path("snaptool")).unwrap();
    let run = |line: &str| {
        let mut command = std::process::Command::new(desk.path("snaptool"));
        command.args(line.split(' ')).current_dir(desk.path(""));
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        let mut output = None;
        // A process that another test forks can hold the copy open for a moment.
        crate::support::consul::wait_for("the copy", || {
            output = command.output().ok();
            output.is_some()
        });
        let output = output.unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    };
    for folder in [NEWEST, "data/raft/snapshots", "data/raft", "data"] {
        set_mode(folder, 0);
        for line in ["convert data -o out.snap", "doctor data", "recover data -o out.snap"] {
            let (code, complaint) = run(line);
            assert!(
                code == Some(2) && complaint.contains("permission denied"),
                "{folder}: {line}: {complaint}"
            );
        }
        set_mode(folder, 0o755);
    }
    assert_eq!(run("doctor data").0, Some(0));
}

#[test]
fn doctor_asks_for_vault_db_when_it_is_given_only_vault_s_log() {
    let desk = unpacked("vault-1.21.4-bolt");
    desk.run("doctor data").exits(2).says("Vault's raft log, but not its state").says("vault.db");
}
