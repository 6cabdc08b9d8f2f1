//! `inspect`: the verdict, the model and the owners.

mod leaks;
mod real_vault;

use serde_json::json;

use crate::support::{
    Desk, column, finish, outside_sample, sample,
    state::{State, uuid},
};

const MIB: u64 = 1 << 20;

#[test]
#[ignore = "slow, so left to CI"]
fn the_outage_is_explained() {
    let Some(file) = outside_sample("churn/seed-scale.snap") else { return };
    let desk = Desk::new();
    let ran = desk
        .run(&format!("inspect '{file}'"))
        .exits(0)
        .says("7,669 sidecars of workflow-worker, with 4 upstreams each, cause 9")
        .says("ended in 1.14.8 and 1.15.3")
        .says("--deregistered-before 24h");
    assert!(ran.out.lines().count() < 45);
    let report = desk.json(&format!("inspect '{file}'"));
    assert_eq!(column(&report["types"][0]["parts"], "count"), ["26", "7730", "7729", "23213"]);
    let worker = &report["owners"]["service"]["top"][0];
    assert_eq!([&worker["healthy"], &worker["critical"], &worker["sidecars"]], [20, 7649, 7669]);
    // Measured: 7,285 to 8,866 MiB on 1.10.12, 425 to 447 on 1.7.3, and 536 with the copying of 1.14.8.
    for (target, range) in [
        ("1.10.12", 7285..8866),
        ("1.12.0", 6656..9728),
        ("1.15.2", 6656..9728),
        ("1.7.3", 385..490),
        ("1.14.8", 470..620),
    ] {
        let report = desk.json(&format!("inspect '{file}' --target {target}"));
        let peak = report["restore"]["peak_rss_bytes"].as_u64().unwrap();
        assert!(range.contains(&(peak / MIB)), "{target}: {} MiB", peak / MIB);
    }
}

#[test]
fn types_add_up_as_in_consul() {
    let report = Desk::new().json("inspect @v1.10.12/rich.snap");
    let consul: serde_json::Value =
        serde_json::from_slice(&std::fs::read(sample("v1.10.12/rich.inspect.json")).unwrap()).unwrap();
    for (ours, theirs) in [("name", "Name"), ("count", "Count"), ("bytes", "Sum")] {
        assert_eq!(column(&report["types"], ours), column(&consul["Stats"], theirs));
    }
}

#[test]
fn the_target_is_the_writer_or_says_that_it_is_assumed() {
    let desk = Desk::new();
    desk.put("unsigned", State::new().node("a").archive())
        .put("future", State::new().written_by("2.1.0").add(45, json!({})).archive());
    desk.put("enterprise", State::new().add(65, json!("hex:0a0161")).written_by("1.19.0").archive());
    for (file, target, source) in [
        ("@v1.7.3/rich.snap", "1.7.3", "writer"),
        ("@v1.7.3/rich.snap --target v1.16", "1.16.0", "given"),
        ("@v0.9.3/rich.snap", "1.14.11", "assumed"),
        ("unsigned", "1.22.0", "assumed"),
        ("enterprise", "1.19.0+ent", "writer"),
    ] {
        let restore = &desk.json(&format!("inspect {file}"))["restore"];
        assert_eq!([&restore["target"], &restore["target_source"]], [target, source]);
    }
    desk.run("inspect unsigned").says("the file names no version");
    desk.run("inspect future").exits(0).says("tables end at 1.22").says("Unknown(45)");
}

#[test]
fn a_service_is_charged_with_its_sidecars_and_checks() {
    let state = State::new()
        .service("a", "web-1", json!({}))
        .service("b", "Web-2", json!({}))
        .service("c", "web-3", json!({}))
        .sidecar("a", "web-1")
        .check("a", "x", "web-1-proxy", "passing", 1)
        .check("b", "x", "web-2", "critical", 1)
        .check("c", "disk", "", "critical", 1);
    let desk = Desk::new();
    desk.put("a", state.archive());
    let top = &desk.json("inspect a --by service")["owners"]["service"]["top"];
    assert_eq!(column(top, "name"), ["web"]);
    assert_eq!(["count", "healthy", "critical", "sidecars"].map(|field| &top[0][field]), [6, 1, 2, 1]);
}

#[test]
fn kv_descends_to_the_heavy_prefix_and_folds_hashes() {
    let mut state = State::new();
    for n in 0..200u64 {
        let hash = u128::from(n + 1) * (u128::MAX / 257);
        state = state
            .add(2, json!({"Key": format!("tools/dedup/{hash:032x}/data"), "Value": "x".repeat(3000)}))
            .add(2, json!({"Key": format!("config/app{n}/port"), "Value": "xxxx"}))
            .add(2, json!({"Key": format!("sem/{}", uuid(n)), "Value": ""}));
    }
    let desk = Desk::new();
    desk.put("a", state.archive());
    let rows = |flags: &str| desk.json(&format!("inspect a {flags}"))["owners"]["kv"]["top"].clone();
    assert_eq!(column(&rows("--by kv"), "name"), ["tools/dedup/<hash>/data", "sem/<uuid>", "config/"]);
    assert_eq!(column(&rows("--by kv"), "count"), ["200"; 3]);
    assert_eq!(column(&rows("--depth 1"), "name"), ["tools/", "sem/", "config/"]);
    assert_eq!(
        column(&rows("--prefix config/app19 --depth 2 --top 2"), "name"),
        ["config/app190/", "config/app191/"]
    );
    desk.run("inspect a").says("200 keys at tools/dedup/<hash>/data");
}

#[test]
fn names_stay_text_and_tables_fit() {
    let desk = Desk::new();
    let name = format!("\x1b[2J\u{9b}\u{202e}|<b>@here\n{}", "long".repeat(40));
    desk.put("a", State::new().service("a", "x", json!({"Service": name})).archive());
    for format in ["table", "json", "markdown"] {
        let out = desk.run(&format!("inspect a --format {format}")).exits(0).out;
        assert!(!out.contains(['\x1b', '\u{9b}', '\u{202e}']), "{out}");
        assert!(out.contains("longlong"), "the name is not shown: {out}");
        if format == "markdown" {
            assert!(!out.contains("<b>") && !out.contains("@here") && out.contains(r"\|"), "{out}");
        }
    }
    for (file, width) in [("a", 80), ("a", 50), ("@churn.snap", 80), ("@churn.snap", 64)] {
        let mut command = desk.line(&format!("inspect {file}"));
        let out = finish(command.env("COLUMNS", width.to_string()), None).exits(0).says("Register").out;
        // A command is never wrapped, so that it can be copied.
        for line in out.lines().filter(|line| !line.starts_with("  snaptool ")) {
            assert!(line.chars().count() <= width, "{out}");
        }
    }
}
