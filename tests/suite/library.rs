//! The library's three jobs give what the commands give. Their examples run as doc tests.

use std::time::Duration;

use snaptool::{ErrorKind, PruneOptions, VerifyOptions};

use crate::support::{Desk, sample, state::State};

#[test]
fn a_prune_writes_what_the_command_writes() {
    let desk = Desk::new();
    let mut options = PruneOptions::default();
    options.dead_for = Some(Duration::from_secs(24 * 3600));
    options.output = Some(desk.path("ours"));
    snaptool::prune(sample("churn.snap"), &options).unwrap();
    desk.run("prune @churn.snap --deregistered-before 24h -o theirs").exits(0);
    let pruned = State::read(desk.path("ours"));
    assert_eq!(pruned.of_type(0).len(), 453);
    assert!(pruned.records == State::read(desk.path("theirs")).records);
}

#[test]
fn verify_judges_for_the_target() {
    let mut options = VerifyOptions::default();
    assert!(snaptool::verify(sample("v1.10.12/rich.snap"), &options).unwrap().ok);
    options.target = Some("1.7.3".parse().unwrap());
    let verification = snaptool::verify(sample("v1.10.12/rich.snap"), &options).unwrap();
    assert!(!verification.ok);
    assert!(verification.findings.iter().any(|finding| finding.code == "type-unsupported"));
}

#[test]
fn errors_name_no_flag_and_no_command() {
    let desk = Desk::new();
    let whole = std::fs::read(sample("v1.7.3/rich.snap")).unwrap();
    desk.put("cut", &whole[..whole.len() / 2]).put("whole", &whole).put("taken", "").put("text", "hello");
    let by_node = |node: &str, output: &str| {
        let mut options = PruneOptions::default();
        options.nodes = vec![node.into()];
        options.output = Some(desk.path(output));
        options
    };
    let mut unreadable_list = PruneOptions::default();
    unreadable_list.inventories = vec![desk.path("text")];
    let cases = [
        ("whole", PruneOptions::default()),
        ("whole", by_node("no-such-node", "out")),
        ("whole", by_node("node-02", "taken")),
        ("whole", unreadable_list),
        ("cut", by_node("node-02", "out")),
        ("text", by_node("node-02", "out")),
        ("missing", by_node("node-02", "out")),
    ];
    for (file, options) in cases {
        let error = snaptool::prune(desk.path(file), &options).unwrap_err();
        let text = error.to_string();
        assert!(!text.contains("--") && !text.contains("`snaptool"), "{text}");
        assert_eq!(error.kind() == ErrorKind::Damaged, file == "cut", "{text}");
    }
    assert_eq!(desk.files(), ["cut", "taken", "text", "whole"]);
}
