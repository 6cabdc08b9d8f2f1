//! `bench restore`, with a real Consul.
#![cfg(target_os = "linux")]

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::json;

use crate::support::{
    Desk, Ran, column,
    consul::{self, wait_for},
    finish, with_signals,
};

/// Its temporary files go to `tmp` on the desk.
fn command(desk: &Desk, flags: &str) -> Option<Command> {
    fs::create_dir_all(desk.path("tmp")).unwrap();
    let mut command = desk.line(&format!("bench restore {flags}"));
    command.arg("--consul").arg(consul::binary()?).env("TMPDIR", desk.path("tmp"));
    Some(command)
}

fn is_clean(desk: &Desk) -> bool {
    desk.path("tmp").read_dir().unwrap().next().is_none()
}

fn bench(desk: &Desk, flags: &str) -> Option<Ran> {
    let ran = finish(command(desk, flags)?.env("CONSUL_HTTP_ADDR", "127.0.0.1:1"), None);
    assert!(is_clean(desk));
    Some(ran)
}

#[test]
#[ignore = "slow, so left to CI"]
fn both_modes_measure_a_restore() {
    for mode in ["boot", "put"] {
        let Some(ran) =
            bench(&Desk::new(), &format!("@v1.7.3/rich.snap @churn.snap --mode {mode} --format json"))
        else {
            return;
        };
        let report = ran.exits(0).json();
        let figure = |file: usize, name: &str| report["results"][file][name].as_f64().unwrap();
        // The second file has 9,000 more records, and a server holds each of them.
        assert!(figure(1, "live_heap_bytes") > figure(0, "live_heap_bytes") + 9000.0 * 500.0, "{report}");
        assert!(
            figure(1, "peak_rss_bytes") > figure(1, "live_heap_bytes")
                && figure(1, "predicted_peak_rss_bytes") > 0.0
                && figure(1, "seconds") > 0.0
        );
        assert!(["network-namespace", "loopback"].contains(&report["isolation"].as_str().unwrap()));
    }
}

#[test]
fn gates_fail_the_command_and_reach_junit() {
    let desk = Desk::new();
    let Some(ran) = bench(
        &desk,
        "@v1.7.3/rich.snap --max-rss 1MiB --max-time 1ms --junit out.xml --runs 2 --format markdown",
    ) else {
        return;
    };
    ran.exits(1).says("exceeds --max-rss 1.0 MiB").says("exceeds --max-time").says("| Spread");
    let junit = String::from_utf8(desk.get("out.xml")).unwrap();
    assert!(
        junit.contains(r#"tests="1" failures="1""#) && junit.contains("<failure message=\"the peak of"),
        "{junit}"
    );

    bench(&desk, "@v1.7.3/rich.snap --max-rss 8GiB --baseline @formats/bench-1.json --max-regression 900%")
        .unwrap()
        .exits(0)
        .says("passed");
    // That baseline is of the small file.
    bench(&desk, "@churn.snap --baseline @formats/bench-1.json")
        .unwrap()
        .exits(1)
        .says("exceeds --max-regression 10%");
    bench(&desk, "@churn.snap @v1.7.3/rich.snap --baseline @formats/bench-1.json")
        .unwrap()
        .exits(2)
        .says("no single result for");
}

#[test]
fn a_crash_is_a_failed_result_that_quotes_the_server() {
    let desk = Desk::new();
    desk.put("bad", crate::support::state::State::new().check("a", "c", "web", "passing", 1).archive());
    for mode in ["boot", "put"] {
        let Some(ran) = bench(&desk, &format!("bad @v1.7.3/rich.snap --mode {mode} --format json")) else {
            return;
        };
        assert_eq!(
            column(&ran.exits(1).says("Missing service registration").json()["results"], "ok"),
            ["false", "true"]
        );
    }
    desk.put("cut", &desk.get("bad")[..200]);
    bench(&desk, "cut").unwrap().exits(1).says("a server refuses the file");
}

#[test]
fn limits_stop_a_restore() {
    let desk = Desk::new();
    let Some(ran) = bench(&desk, "@churn.snap --kill-above 20MiB") else { return };
    ran.exits(1).says("passed --kill-above 20.0 MiB");
    bench(&desk, "@churn.snap --timeout 1ms").unwrap().exits(1).says("time limit");
    desk.run("bench restore @churn.snap --consul ./none").exits(2).says("--consul PATH");
}

#[test]
fn nothing_is_left_however_it_is_stopped() {
    for signal in ["-INT", "-KILL"] {
        let desk = Desk::new();
        // A stand-in that never finishes restoring, so that the signal always comes in time.
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = version ] && exec echo Consul v1.7.3\n\
             env > {0}.env\necho $$ > {0}\nexec sleep 600\n",
            desk.path("pid").display()
        );
        desk.put("consul", script).put("tmp/.keep", "");
        fs::remove_file(desk.path("tmp/.keep")).unwrap();
        fs::set_permissions(desk.path("consul"), fs::Permissions::from_mode(0o755)).unwrap();
        // A process that another test forks can hold the script open for a moment.
        wait_for("the script", || Command::new(desk.path("consul")).arg("version").output().is_ok());
        let mut child = with_signals(&desk.line("bench restore @churn.snap --consul ./consul"), "")
            .env("TMPDIR", desk.path("tmp"))
            .env("CONSUL_HTTP_TOKEN", "x")
            .env("CONSUL_LICENSE", "text")
            .env("CONSUL_LICENSE_PATH", "consul.hclic")
            .spawn()
            .unwrap();
        wait_for("the server", || fs::read(desk.path("pid")).is_ok_and(|pid| pid.ends_with(b"\n")));
        let stat = format!("/proc/{}/stat", String::from_utf8(desk.get("pid")).unwrap().trim());
        assert!(!is_clean(&desk));
        let environment = String::from_utf8(desk.get("pid.env")).unwrap();
        let mut passed_on: Vec<&str> = environment.lines().filter(|line| line.contains("CONSUL_")).collect();
        passed_on.sort();
        let license_path = format!("CONSUL_LICENSE_PATH={}", desk.path("consul.hclic").display());
        assert_eq!(passed_on, ["CONSUL_LICENSE=text", &license_path]);

        Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap();
        child.wait().unwrap();
        wait_for("the clean-up", || {
            is_clean(&desk) && !fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z"))
        });
    }
}

#[test]
#[ignore = "takes some minutes"]
fn a_calibration_predicts_within_12_percent() {
    let desk = Desk::new();
    let report =
        desk.json(&format!("bench calibrate --runs 1 --consul '{}'", consul::binary().unwrap().display()));
    assert!(
        report["validation"]
            .as_array()
            .unwrap()
            .iter()
            .all(|trial| trial["error"].as_f64().unwrap().abs() < 0.12),
        "{report}"
    );
    assert_eq!(
        desk.json("inspect @churn.snap --profile profile.json")["restore"]["basis"],
        json!("measured")
    );
}
