//! A suggested command does what was reported: no more, and no less.

mod property;
#[cfg(unix)]
mod shells;

use serde_json::{Value as Json, json};

use crate::support::{
    Desk, sample,
    state::{State, uuid},
};

/// The commands on a report page, in their order.
pub fn commands_on_page(page: &[u8]) -> Vec<String> {
    let page = std::str::from_utf8(page).unwrap();
    let blocks = page.split("<pre><code>").skip(1);
    let escaped = blocks.map(|block| block.split("</code>").next().unwrap());
    escaped.map(|text| quick_xml::escape::unescape(text).unwrap().into_owned()).collect()
}

/// What follows the program's name.
#[track_caller]
fn arguments(command: &str) -> &str {
    command.strip_prefix("snaptool ").unwrap_or_else(|| panic!("{command:?} is not ours"))
}

#[track_caller]
/// The first finding of a code.
fn finding(diagnosis: &Json, code: &str) -> Json {
    let found = diagnosis["findings"].as_array().unwrap().iter().find(|finding| finding["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {diagnosis:#}"))["examples"][0].clone()
}

/// The instances and sidecars that a suggested prune takes.
#[track_caller]
fn registrations_removed_by(desk: &Desk, command: &str) -> u64 {
    let removed = &desk.json(&format!("{} -o out --force", arguments(command)))["removed"];
    removed["instance"].as_u64().unwrap_or(0) + removed["sidecar"].as_u64().unwrap_or(0)
}

#[test]
fn doctor_s_prune_keeps_the_cutoff() {
    let desk = Desk::new();
    let stale = finding(&desk.json("doctor @churn.snap --before-index 60000"), "stale-registrations");
    assert!(stale["message"].as_str().unwrap().starts_with("54 registrations"), "{stale}");
    assert_eq!(registrations_removed_by(&desk, stale["advice"]["command"].as_str().unwrap()), 54);
}

#[test]
fn the_report_s_prunes_keep_the_cutoff_and_show_their_dry_run_first() {
    let desk = Desk::new();
    // The page names the file without its folder.
    desk.put("churn.snap", std::fs::read(sample("churn.snap")).unwrap());
    let stale = desk.json("stale @churn.snap --deregistered-before 2022-05-20");
    let dead = stale["dead"].as_u64().unwrap() + stale["dead_sidecars"].as_u64().unwrap();
    assert!(0 < dead && dead < 3000, "{dead}");

    desk.run("report @churn.snap --deregistered-before 21d -o page").exits(0);
    assert!(commands_on_page(&desk.get("page")).iter().any(|command| command.ends_with("before 21d")));

    desk.run("report @churn.snap --deregistered-before 2022-05-20 -o page --force").exits(0);
    let mut prunes = commands_on_page(&desk.get("page"));
    prunes.retain(|command| command.starts_with("snaptool prune"));
    assert!(!prunes.is_empty());
    for pair in prunes.chunks(2) {
        assert_eq!(pair[0], format!("{} --dry-run", pair[1]));
        assert_eq!(pair[1], prunes[1]);
    }
    assert_eq!(registrations_removed_by(&desk, &prunes[1]), dead);
}

#[test]
fn advice_keeps_the_inventory_and_the_target() {
    let flags = format!("--live pods={} --target 1.12.0", sample("churn.live-pods.txt"));
    let desk = Desk::new();
    let stale = finding(&desk.json(&format!("doctor @churn.snap {flags}")), "stale-registrations");
    let pruned = desk.json(&format!("{} -o out", arguments(stale["advice"]["command"].as_str().unwrap())));
    assert_eq!(pruned["target"], "1.12.0");
    // The sample's notes: the inventory leaves 82 tokens, and age alone leaves all.
    assert_eq!(State::read(desk.path("out")).of_type(17).len(), 82);
}

#[test]
fn no_prune_is_offered_for_a_file_that_is_damaged_or_does_not_restore() {
    let dead = State::new().agent("n", "passing", 1).pod("n", "shop", "old", "critical", 5);
    let whole = std::fs::read(sample("churn.snap")).unwrap();
    let unrestorable = dead.check("n", "stray", "missing-1", "passing", 1).archive();
    let desk = Desk::new();
    for file in [&whole[..whole.len() * 9 / 10], &unrestorable] {
        desk.put("a", file);
        for command in ["doctor a --before-index 60000", "stale a --before-index 60000", "inspect a"] {
            let ran = desk.run(command);
            assert!(!ran.out.is_empty() && !ran.out.contains("snaptool prune"), "{command}:\n{}", ran.out);
        }
        desk.run("report a --before-index 60000 -o page --force");
        let commands = commands_on_page(&desk.get("page"));
        assert!(commands.iter().any(|command| command.starts_with("snaptool repair")), "{commands:?}");
        assert!(!commands.iter().any(|command| command.starts_with("snaptool prune")), "{commands:?}");
    }
}

/// Consul leaves an instance out of lookups while any check of its node is critical.
#[test]
fn every_command_sees_a_critical_node_check() {
    let state = State::new()
        .agent("n", "passing", 1)
        .check("n", "disk-full", "", "critical", 5)
        .pod("n", "shop", "p", "passing", 5);
    let desk = Desk::new();
    desk.put("a", state.archive());
    assert_eq!(desk.json("inspect a --by service")["owners"]["service"]["top"][0]["critical"], 1);
    finding(&desk.json("doctor a"), "service-down");

    // A full disk shows that the node is unwell, and not that the instance is gone.
    let instance = &desk.json("stale a --before-index 900")["instances"][0];
    assert_eq!(instance["evidence"], "critical-node-check");
    assert_eq!(instance["verdict"], "not-covered");
}

#[test]
fn a_missing_policy_costs_its_link_and_nothing_else() {
    let built_in = |n: u64| json!({"ID": format!("00000000-0000-0000-0000-{n:012}")});
    let link = |n: u64| json!({"ID": uuid(n)});
    let state = State::new()
        .token(1, 1, json!({"Policies": [built_in(0), built_in(1), link(7), built_in(2), link(8), link(9)]}))
        .add(19, json!({"ID": uuid(7), "Name": "kept"}))
        .add(23, json!({"ID": uuid(5), "Name": "role", "Policies": [link(9), link(7)]}));
    let desk = Desk::new();
    let diagnosis = desk.put("a", state.archive()).json("doctor a");
    assert_eq!(diagnosis["findings"][0]["count"], 4);

    desk.run("repair a --fix policy-missing --allow-loss -o b").exits(0);
    let after = State::read(desk.path("b"));
    assert_eq!(after.of_type(17)[0]["Policies"], json!([built_in(1), link(7), built_in(2)]));
    assert_eq!(after.of_type(23)[0]["Policies"], json!([link(7)]));
    assert_eq!(desk.json("doctor b")["findings"], json!([]));
}

#[test]
fn an_index_that_is_behind_stays_so_when_its_fix_is_skipped() {
    let desk = Desk::new();
    desk.put("a", State::new().add(2, json!({"Key": "k", "ModifyIndex": 5000})).archive());
    desk.run("repair a -o mended").exits(0);
    assert!(State::read(desk.path("mended")).meta["Index"].as_u64().unwrap() >= 5000);
    desk.run("repair a --skip index-behind -o skipped").exits(0);
    assert_eq!(State::read(desk.path("skipped")).meta["Index"], 1000);
}

#[test]
fn revoking_leases_says_that_it_reaches_every_client() {
    let lease = |n: u64| json!({"Key": format!("v/sys/expire/id/auth/approle/login/h{n:064x}")});
    let state = (0..5000).fold(State::new(), |state, n| state.add(2, lease(n)));
    let leases = finding(&Desk::new().put("a", state.archive()).json("doctor a"), "vault-leases");
    let advice = &leases["advice"];
    assert!(advice["command"].as_str().unwrap().starts_with("vault lease revoke -prefix auth/approle/login"));
    assert!(advice["dry_run"].as_str().unwrap().starts_with("vault list "));
    assert!(advice["reach"].as_str().unwrap().contains("every client"), "{advice}");
}
