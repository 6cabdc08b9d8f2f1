//! The predicted peak, against figures that were measured on real servers.

use serde_json::{Value as Json, json};

use crate::support::{Desk, outside_sample, state::State};

const MIB: f64 = 1_048_576.0;

fn peak(restore: &Json) -> f64 {
    restore["peak_rss_bytes"].as_f64().unwrap() / MIB
}

#[test]
fn pods_cost_what_they_did_on_1_10_12() {
    // Pods, upstreams, service names, and the peak in MiB. Those pods had no tokens, and ours have one each.
    for (pods, upstreams, services, measured) in [
        (1000, 1, 1, 144.0),
        (2000, 0, 1, 154.0),
        (2000, 4, 1, 696.0),
        (2000, 4, 10, 208.0),
        (2000, 4, 0, 205.0),
    ] {
        let flags = format!("--pods {pods} --upstreams {upstreams} --services {services} --target 1.10.12");
        let predicted =
            peak(&Desk::new().json(&format!("generate {flags}"))["restore"]) - f64::from(pods) * 4000.0 / MIB;
        assert!((predicted / measured - 1.0).abs() < 0.12, "{flags}: {predicted}");
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn states_of_each_kind_cost_what_they_did_on_1_15_to_1_22() {
    // The peaks in MiB on each of the versions below.
    for (content, measured) in [
        (
            "--pods 700 --services 35 --vms 300 --kv 20000 --sessions 900 --tokens 1200",
            [194.0, 197.0, 202.0, 204.0],
        ),
        ("--pods 4000 --services 0 --upstreams 1", [347.0, 355.0, 349.0, 358.0]),
        ("--vms 6000 --services-per-vm 3", [379.0, 387.0, 387.0, 395.0]),
        ("--sessions 52000", [214.0, 214.0, 222.0, 219.0]),
    ] {
        let desk = Desk::new();
        desk.run(&format!("generate {content} --target 1.15.10 -o state.snap")).exits(0);
        for (target, measured) in ["1.15.10", "1.17.3", "1.19.2", "1.22.0"].into_iter().zip(measured) {
            let predicted = peak(&desk.json(&format!("inspect state.snap --target {target}"))["restore"]);
            assert!((predicted / measured - 1.0).abs() < 0.1, "{content} on {target}: {predicted}");
        }
    }
}

#[test]
#[ignore = "slow, so left to CI"]
fn the_large_sample_costs_what_it_did_on_each_version() {
    let Some(file) = outside_sample("churn/seed-scale.snap") else { return };
    for (target, measured, basis) in [
        ("1.7.3", 430.0, "measured"),
        ("1.10.12", 7373.0, "measured"),
        ("1.12.0", 8090.0, "measured"),
        ("1.14.7", 8539.0, "measured"),
        ("1.14.8", 519.0, "inferred"),
        ("1.15.10", 532.0, "measured"),
        ("1.17.3", 534.0, "measured"),
        ("1.19.2", 544.0, "measured"),
        ("1.22.0", 544.0, "measured"),
    ] {
        let restore = &Desk::new().json(&format!("inspect '{file}' --target {target}"))["restore"];
        assert!((peak(restore) / measured - 1.0).abs() < 0.12, "{target}: {restore}");
        assert_eq!(restore["basis"], basis);
    }
}

#[test]
fn a_version_without_a_profile_takes_the_nearest_that_behaves_like_it() {
    let desk = Desk::new();
    for (target, measured_on) in [
        ("1.9.17", "1.10.12"),
        ("1.11.11", "1.12.0"),
        ("1.13.9", "1.13.9"),
        ("1.14.0", "1.14.7"),
        ("1.14.8", "1.14.11"),
        ("1.15.2", "1.14.7"),
        ("1.15.3", "1.15.10"),
        ("1.16.6", "1.17.3"),
        ("1.19.2", "1.19.2"),
        ("1.21.5", "1.22.0"),
    ] {
        let restore = &desk.json(&format!("inspect @v1.7.3/rich.snap --target {target}"))["restore"];
        assert_eq!(restore["measured_on"], measured_on, "{target}");
        assert_eq!(restore["basis"], if target == measured_on { "measured" } else { "inferred" });
    }
}

#[test]
fn only_the_versions_that_copy_have_the_quadratic_term() {
    let is_quadratic = |target: &str| {
        Desk::new().json(&format!("inspect @churn.snap --target {target}"))["restore"]["terms"][0]["name"]
            == "set_entries"
    };
    assert_eq!(
        ["1.8.19", "1.9.0", "1.14.7", "1.14.8", "1.15.2", "1.15.3"].map(is_quadratic),
        [false, true, true, false, true, false]
    );
}

#[test]
fn a_wildcard_gateway_costs_one_link_for_each_service_name() {
    // On 1.10.12, 16 gateways over 5,000 names added 274 MiB. This is a tenth of that.
    let services = (0..500).fold(State::new(), |state, n| state.service("a", &format!("s{n}-1"), json!({})));
    let gateways = (0..16).fold(services.clone(), |state, n| {
        state.config_entry(
            "terminating-gateway",
            json!({"Name": format!("g{n}"), "Services": [{"Name": "*"}]}),
        )
    });
    let [without, with] = [services, gateways].map(|state| {
        peak(&Desk::new().put("a", state.archive()).json("inspect a --target 1.10.12")["restore"])
    });
    assert!((with - without - 27.4).abs() < 1.0, "{without} {with}");
}

#[test]
fn the_gate_needs_no_server_and_a_small_state_says_so() {
    let desk = Desk::new();
    desk.run("inspect @churn.snap --max-rss 200MiB").exits(1).says("EXCEEDS --max-rss 200.0 MiB");
    desk.run("inspect @churn.snap --max-rss 200MiB --target 1.7.3").exits(0).says("is within");
    desk.run("inspect @v1.7.3/rich.snap").exits(0).says("It explains about 1 MiB of a server's memory");
}

#[test]
fn a_profile_of_every_format_version_is_used() {
    let desk = Desk::new();
    let restore = &desk.json("inspect @churn.snap --profile @formats/profile-1.json")["restore"];
    assert_eq!((&restore["target"], &restore["basis"]), (&json!("1.7.3"), &json!("measured")));
    // What 1.7.3 took for this file.
    assert!((peak(restore) / 119.0 - 1.0).abs() < 0.12, "{restore}");

    desk.put("new", json!({"format": "snaptool-profile", "format_version": 99}).to_string())
        .run("inspect @churn.snap --profile new")
        .exits(2)
        .says("format version 99");
    desk.run("inspect @churn.snap --profile @formats/plan-1.json").exits(2).says("snaptool-plan");
}
