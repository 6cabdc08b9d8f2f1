//! `doctor --target` with a later release. The paths are those of Consul's upgrade guide.

use serde_json::{Value as Json, json};

use super::found;
use crate::support::{Desk, column, sample, state::State};

fn upgrade(state: &State, target: &str) -> Json {
    let line = format!("doctor - --target {target} --format json");
    Desk::new().pipe(state.archive(), &line).json()["upgrade"].take()
}

fn whole(state: State) -> State {
    state.add(29, json!({"ChunkMap": {}}))
}

#[test]
fn no_step_is_longer_than_the_guide_allows() {
    for (from, to, path) in [
        ("1.12.0", "1.15.10", "1.14.11 1.15.10"),
        ("1.3.1", "1.12.9", "1.6.10 1.8.19 1.10.12 1.12.9"),
        ("1.12.0", "1.22", "1.14.11 1.16.6 1.18.2 1.20.6 1.22.0"),
        ("1.21.5", "2.0.0", "2.0.0"),
        ("1.20.1", "2.0.0", "1.22.7 2.0.0"),
    ] {
        let steps = &upgrade(&whole(State::new().written_by(from)), to)["steps"];
        assert_eq!(column(steps, "release").join(" "), path);
    }
    for no_upgrade in ["1.12.9", "1.7.3"] {
        assert_eq!(upgrade(&whole(State::new().written_by("1.12.0")), no_upgrade), Json::Null);
    }
}

#[test]
fn each_change_is_named_once_at_the_step_that_brings_it() {
    let steps = upgrade(&State::read(sample("v1.13.9/rich.snap")), "1.22")["steps"].take();
    let messages = |step: usize| column(&steps[step]["findings"], "message").join("\n");
    assert!(messages(0).contains("exported-services/default") && messages(0).contains("peering east"));
    assert!(messages(1).contains("service-defaults/web") && !messages(1).contains("peering east"));
    assert_eq!(column(&steps, "loads"), ["true"; 5]);
}

#[test]
fn a_legacy_token_is_named_and_stops_only_the_upgrade_that_never_converts_it() {
    let legacy = json!({
        "SecretID": "secret", "Description": "deploy bot", "Type": "client", "Rules": "operator = \"read\"",
    });
    let from = |writer: &str| {
        upgrade(&whole(State::new().written_by(writer).add(17, legacy.clone())), "1.16.6")["steps"].take()
    };
    let (through_1_14, direct) = (from("1.10.12"), from("1.14.11"));
    assert_eq!(column(&through_1_14, "loads"), ["true"; 3]);
    assert!(through_1_14[0]["findings"].to_string().contains("default policy"), "{through_1_14}");
    assert_eq!(column(&direct, "loads"), ["false"]);
    assert!(direct[0]["findings"].to_string().contains("deploy bot"), "{direct}");
}

#[test]
#[ignore = "slow, so left to CI"]
fn a_step_that_needs_more_memory_than_the_target_is_told() {
    let desk = Desk::new();
    let ran = desk.run("doctor @churn.snap --target 1.22").exits(0).says("takes 6 steps");
    let words = ran.out.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("1.11.0 to 1.14.7 need") && words.contains("1.15.0 to 1.15.2 need"), "{words}");
    let failing = found(&desk, "@churn.snap --target 1.22 --memory-limit 400MiB", "upgrade-step-fails");
    assert_eq!(failing["count"], 1);
    assert!(failing["examples"][0]["message"].as_str().unwrap().contains("1.12.9"));
}
