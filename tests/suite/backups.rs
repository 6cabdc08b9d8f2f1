//! `backups`

use std::{
    process::{Command, Stdio},
    time::{SystemTime, UNIX_EPOCH},
};

use serde_json::json;

use crate::support::{
    Desk, column, finish,
    programs::promtool,
    sample,
    state::{NOW, State, gzip, uuid},
};

/// A snapshot of one cluster, taken so many hours before this test, with so many keys of 10 kB.
fn backup(cluster: u64, hours: i64, keys: u64) -> State {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() as i64;
    let mut state = State::new().register("n", json!({"ID": uuid(cluster)}));
    for n in 0..keys {
        state = state.add(2, json!({"Key": format!("app/cache/{n}"), "Value": "x".repeat(10_000)}));
    }
    state.taken((10_000 - hours) as u64, hours - (now - NOW).div_euclid(3600))
}

/// Three nights, whose names and whose files' times are in the wrong order.
fn three_nights() -> Desk {
    let desk = Desk::new();
    desk.put("in/a.snap", backup(1, 2, 15).archive());
    desk.put("in/2026/b.snap.gz", gzip(&backup(1, 26, 10).archive()));
    desk.put("in/c.snap", backup(1, 50, 5).archive());
    desk
}

#[test]
fn backups_go_by_their_own_times_and_what_grew_is_named() {
    let desk = three_nights();
    desk.put("in/.a.snap.partial", "half").put("in/lost+found/1", "junk");
    let report = desk.json("backups in");
    assert_eq!(column(&report["files"], "file"), ["c.snap", "2026/b.snap.gz", "a.snap"]);
    assert_eq!(column(&report["files"], "records"), ["6", "11", "16"]);
    let inspection = desk.json("inspect in/a.snap");
    assert_eq!(report["files"][2]["peak_rss_bytes"], inspection["restore"]["peak_rss_bytes"]);

    let grown = (backup(1, 2, 15).bare().len() - backup(1, 50, 5).bare().len()) as f64;
    assert_eq!(report["trend"]["growth"]["bytes_per_day"], grown / 2.0);
    assert_eq!(column(&report["trend"]["changes"], "name"), ["app/cache/"]);
    desk.run("backups in").exits(0).says("OK. in has 3 good backups").says("▃▆█").says("keys app/cache/: +");
    assert_eq!(desk.json("backups in --threads 1")["files"], desk.json("backups in --threads 7")["files"]);
}

#[test]
fn each_gate_passes_and_fails() {
    let desk = three_nights();
    // A copy of the newest is not the backup before it.
    desk.put("in/latest.snap", desk.get("in/a.snap"));
    desk.run("backups in --max-age 26h --max-growth 51% --max-shrink 0% --max-rss 1GiB").exits(0);
    desk.run("backups in --max-age 2d").exits(0);
    desk.run("backups in --max-age 1h").exits(1).says("--max-age 60 min FAILS");
    desk.run("backups in --max-growth 49%").exits(1).says("since 2026/b.snap.gz");
    desk.run("backups in --max-rss 1MiB").exits(1).says("--max-rss 1.0 MiB FAILS");
    desk.run("backups in --max-age 26").exits(2).says("with its unit");

    desk.put("in/emptied.snap", backup(1, 1, 3).archive());
    desk.run("backups in --max-shrink 81% --max-growth 0%").exits(0);
    desk.run("backups in --max-shrink 79%").exits(1).says("FAILS");
    desk.put("in/future.snap", backup(1, -48, 3).archive());
    desk.run("backups in --max-age 26h").exits(1).says("ahead of this machine's clock");
}

#[test]
fn a_bad_or_foreign_file_fails_and_does_not_count_as_fresh() {
    let fresh = backup(1, 0, 15).archive();
    let cases = [
        (fresh[..fresh.len() / 2].to_vec(), "bad", "stream-damaged"),
        (Vec::new(), "bad", "the state is empty"),
        (backup(1, 0, 1).check("n", "c", "gone", "passing", 1).archive(), "bad", "check-without-service"),
        (b"Permission denied\n".to_vec(), "foreign", "it is text"),
        (backup(2, 0, 15).archive(), "foreign", "another cluster"),
        (std::fs::read(sample("nomad/nomad-1.11.3.snap")).unwrap(), "foreign", "another cluster"),
    ];
    let desk = three_nights();
    for (bytes, status, why) in cases {
        desk.put("in/new", bytes).run("backups in").exits(1).says(why);
        let report = desk.run("backups in --max-age 90m --format json").exits(1).json();
        let new = report["files"].as_array().unwrap().iter().find(|file| file["file"] == "new").unwrap();
        assert_eq!(new["status"], status, "{why}");
        assert_eq!((&report["newest"], &report["gates"][0]["ok"]), (&json!("a.snap"), &json!(false)));
        if let Some(command) = report["advice"]["command"].as_str() {
            desk.run(command.strip_prefix("snaptool ").unwrap()).exits(1).says(why);
        }
        desk.run("backups in --match *.snap --match *.gz").exits(0).says("3 good backups");
    }
}

#[test]
fn no_backup_is_a_failure_and_no_folder_an_error() {
    let desk = Desk::new();
    desk.put("in/.keep", "").run("backups in").exits(1).says("in has no backup");
    desk.run("backups missing").exits(2).says("cannot list missing");
    desk.run("backups @churn.snap").exits(2).says("not a folder of backups");
}

#[test]
fn backups_seconds_apart_have_no_daily_rate() {
    let desk = Desk::new();
    for name in ["before", "after"] {
        desk.put(
            &format!("in/{name}"),
            std::fs::read(sample(&format!("v1.7.3/cascade/{name}.snap"))).unwrap(),
        );
    }
    desk.run("backups in").exits(0).says("no daily rate");
    assert!(!desk.run("backups in --format prometheus").exits(0).out.contains("daily"));
}

#[test]
fn vault_s_backups_are_dated_by_their_archive() {
    let desk = Desk::new();
    desk.put("in/v", std::fs::read(sample("vault/vault-1.21.4.snap")).unwrap());
    // As `tar tvf` shows it.
    assert!(desk.json("backups in")["files"][0]["time"].as_str().unwrap().starts_with("2026-12-25T08:44"));
    desk.run("backups in --max-rss 1GiB").exits(1).says("predicted only for Consul");
}

#[test]
fn metrics_are_printed_when_a_gate_fails_and_hostile_names_stay_text() {
    let hostile = "a\"} 1\nsnaptool_backups_ok 1\\\u{1b}[2J";
    let newest =
        backup(1, 2, 1).service("n", "i", json!({"Service": hostile})).add(2, json!({"Key": "hex:ff222f6b"}));
    let desk = Desk::new();
    desk.put("in/old", backup(1, 26, 1).archive()).put("in/new", newest.archive());
    // The last two look alike once they are escaped.
    for name in [hostile, "b\n", "b\\n"] {
        desk.put(&format!("in/{name}"), "text");
    }
    let metrics = desk.run("backups in --max-age 26h --max-growth 0% --format prometheus").exits(1).out;
    let lines: Vec<&str> = metrics.lines().collect();
    let escaped = r#"a\"} 1\\nsnaptool_backups_ok 1\\\\x1b[2J"#;
    for line in [
        r#"snaptool_backups_ok{folder="in"} 0"#,
        r#"snaptool_backups_gate_ok{folder="in",gate="max-age"} 1"#,
        r#"snaptool_backups_gate_ok{folder="in",gate="max-growth"} 0"#,
        r#"snaptool_backups_files{folder="in",status="foreign"} 3"#,
        r#"snaptool_backups_newest_records{folder="in"} 4"#,
        r#"snaptool_backups_failed_file{folder="in",file="b\\n",status="foreign"} 2"#,
        &format!(r#"snaptool_backups_failed_file{{folder="in",file="{escaped}",status="foreign"}} 1"#),
    ] {
        assert!(lines.contains(&line), "{line} is not in:\n{metrics}");
    }
    assert!(metrics.contains(&format!(r#"kind="service",name="{escaped}"}}"#)), "{metrics}");
    assert!(metrics.contains(r#"kind="keys",name="\\xff\"/"}"#), "{metrics}");
    assert!(!desk.run("backups in").out.contains('\u{1b}'));

    let Some(promtool) = promtool() else { return };
    let check = |metrics: &str| {
        let mut command = Command::new(&promtool);
        command.args(["check", "metrics"]).stdout(Stdio::piped()).stderr(Stdio::piped());
        finish(&mut command, Some(metrics.as_bytes()))
    };
    check(&metrics).exits(0);
    check(&desk.run("backups in --match nothing --format prometheus").exits(1).out).exits(0);
    check(&metrics.replace("\\\"", "\"")).exits(1);
}
