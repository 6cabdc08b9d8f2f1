//! The page agrees with itself, and says first what matters most.

use serde_json::json;

use super::jobs::{open_report, search, text};
use crate::support::{Desk, column, sample, state::State};

#[test]
fn headline_map_and_table_name_the_same_largest_folder_with_its_whole_size() {
    let file = "vault/vault-on-consul-1.10.12.snap";
    let keys = column(&State::read(sample(file)).of_type(2).into(), "Key");
    let inside = keys.iter().filter(|key| key.starts_with("vault/logical/")).count();
    let (desk, headline) = (Desk::new(), format!("The largest part is {inside} keys at vault/logical/"));
    let table = desk.run(&format!("inspect @{file} --by kv")).exits(0).says(&headline).out;
    let first_row = table.lines().skip_while(|line| !line.starts_with("Key prefix")).nth(1).unwrap();
    assert!(first_row.starts_with("vault/logical/ (in all) ") && first_row.contains(&format!(" {inside} ")));

    let Some(browser) = open_report(&desk, &format!("@{file}")) else { return };
    assert!(text(&browser, ".verdict").contains(&headline));
    let row = search(&browser, "#owners .table:has([aria-label=\"By key prefix\"])", "vault/logical/");
    assert_eq!(row[..2], ["vault/logical/ (in all)", &inside.to_string()]);
    browser.click(".tile[title^=KVS] > .label");
    let memory = row[3].rsplit_once(' ').unwrap().0;
    assert_eq!(text(&browser, ".tile > .label"), format!("logical/{memory} · {inside} keys"));
}

#[test]
fn a_namespace_has_one_size_and_nomad_one_version() {
    let desk = Desk::new();
    let Some(browser) = open_report(&desk, "@nomad/nomad-1.11.3.snap") else { return };
    for name in ["default", "team-a"] {
        let row = search(&browser, "#owners .table:has([aria-label=\"By namespace\"])", name);
        let size = row.last().unwrap().rsplit_once(' ').unwrap().0;
        let tile = browser.evaluate(&format!("document.querySelector('.tile[title^={name}]').title"));
        assert!(tile.as_str().unwrap().contains(size), "{tile} does not have {size}");
    }
    assert!(text(&browser, "footer").contains("1.11.3 on its newest client"));
    assert!(text(&browser, "#findings").contains("names no version of its servers"));
}

#[test]
fn an_unlisted_pod_is_unchanged_for_its_age_and_its_live_agent_is_named_beside_the_command() {
    let pods = State::new().agent("n", "passing", 1).pod("n", "shop", "run", "passing", 5);
    let desk = Desk::new();
    desk.put("a", pods.pod("n", "shop", "gone", "passing", 5).token(9, 72, json!({})).archive());
    let Some(browser) = open_report(desk.put("pods", "shop/run"), "a --live pods=pods --live-covers cluster")
    else {
        return;
    };
    let section = text(&browser, "#stale");
    assert!(section.contains("unchanged for 3") && !section.contains("dead for"), "{section}");
    assert!(text(&browser, "header .next").contains("Live agents may hold 1 instance"));
}

#[test]
fn a_probable_cut_is_under_the_headline_although_the_checksum_is_right() {
    let mut state = State::read(sample("v1.10.12/rich.snap"));
    state.records.truncate(state.records.len() / 2);
    let desk = Desk::new();
    let Some(browser) = open_report(desk.put("a", state.archive()), "a") else { return };
    assert!(text(&browser, "header").contains("probably cut") && browser.has_in_view(".obstacle"));
}

#[test]
fn a_comparison_names_a_record_that_changed() {
    let with_value = |value: &str| State::new().add(2, json!({"Key": "limit", "Value": value})).archive();
    let desk = Desk::new();
    desk.put("old", with_value("1")).put("new", with_value("2"));
    let Some(browser) = open_report(&desk, "new --compare old") else { return };
    let row = browser.texts("#changed-names tbody :is(th, td)");
    assert_eq!([&row[0], &row[2]], ["limit", "changed"]);
}
