//! `report`

mod agreement;
mod jobs;
mod tables;

use serde_json::json;

use crate::{
    redact::SECRETS,
    support::{
        Desk,
        browser::Browser,
        state::{State, uuid},
    },
};

const HOSTILE: &str = "</script><img src=x onerror=\"document.title='hacked'\">\u{1b}[2J";

const ESCAPE_KEY: &str = "\u{e00c}";
const ENTER_KEY: &str = "\u{e007}";

/// [`HOSTILE`] as the page shows it.
fn hostile_shown() -> String {
    HOSTILE.replace('\u{1b}', "\\x1b")
}

fn walk_the_treemap(browser: &Browser) {
    browser.click("[data-measure=bytes]");
    browser.click(".tile[title^=Register]");
    assert_eq!(browser.texts("#trail button"), ["All", "Register"]);
    let tiles = browser.texts(".tile b");
    for name in ["web".into(), "api".into(), hostile_shown()] {
        assert!(tiles.contains(&name), "{name} is not in {tiles:?}");
    }
    browser.type_in(":focus", ESCAPE_KEY);
    assert_eq!(browser.texts("#trail button"), ["All"]);
    browser.type_in(":focus", ENTER_KEY);
    assert_eq!(browser.texts("#trail button"), ["All", "Register"]);
}

fn sort_and_search_the_services(browser: &Browser) {
    let table = "#owners .table:first-of-type";
    let names = || browser.texts(&format!("{table} tbody th"));
    assert_eq!(names(), ["web", "api", &hostile_shown()]);
    let second_title = format!("{table} thead th:nth-child(2) button");
    browser.click(&second_title);
    browser.click(&second_title);
    assert_eq!(names(), [&hostile_shown(), "api", "web"]);
    browser.type_in(&format!("{table} input"), "AP");
    assert_eq!(names(), ["api"]);
}

#[test]
fn a_browser_clicks_into_the_treemap_and_sorts_and_searches_a_table() {
    let mut state = State::new();
    for (name, count) in [("web", 3), ("api", 2), (HOSTILE, 1)] {
        for n in 0..count {
            state = state.service("a", &format!("{name}{n}"), json!({"Service": name}));
        }
    }
    let desk = Desk::new();
    desk.put("a", state.add(2, json!({"Key": "hex:ff2fc0"})).archive()).run("report a -o page.html").exits(0);
    let Some(browser) = Browser::open(&desk.path("page.html")) else { return };
    walk_the_treemap(&browser);
    sort_and_search_the_services(&browser);

    assert!(browser.texts("tbody th").contains(&"\\xff/\\xc0".into()));
    assert_eq!(browser.evaluate("document.images.length"), 0);
    assert_eq!(browser.evaluate("document.scripts.length"), 1);
    assert_eq!(browser.evaluate("performance.getEntriesByType('resource').length"), 0);
    assert_eq!(browser.post("se/log", json!({"type": "browser"})), json!([]));

    browser.become_phone();
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 360);
}

#[test]
fn it_holds_no_secret_or_value() {
    let desk = Desk::new();
    for flags in [
        "@v1.10.12/cascade/after.snap --compare @v1.10.12/cascade/before.snap",
        "@v0.9.3/rich.snap",
        "@nomad/nomad-1.11.3.snap",
        "@vault/vault-1.21.4.snap",
    ] {
        desk.run(&format!("report {flags} -o page.html --force")).exits(0);
        let page = String::from_utf8(desk.get("page.html")).unwrap();
        assert!(page.contains("treemap"), "{flags}");
        for secret in SECRETS.iter().chain(&["canary-", "__NO_DATA__", "http://", "https://"]) {
            assert!(!page.contains(secret), "{flags}: {secret}");
        }
    }
}

/// A name that grows when it is escaped. Its digits are moved to letters, so that it is not folded as a hash.
fn bulky_name(n: u64) -> String {
    let letters: String = uuid(n).replace('-', "").bytes().map(|digit| char::from(digit + 17)).collect();
    letters + &"\"&".repeat(400)
}

#[test]
fn it_stays_small_whatever_the_names() {
    let mut state = State::new();
    for n in 0..600 {
        let name = bulky_name(n);
        state = state
            .service(&name, "i", json!({"Service": name}))
            .check(&name, "c", "i", "critical", 1)
            .add(3, json!({"ID": uuid(n), "Node": "x", "Name": name}))
            .token(n + 1, 99, json!({"Description": name}))
            .add(2, json!({"Key": name}));
    }
    let desk = Desk::new();
    desk.put("a", state.archive()).put("old", State::new().archive());
    desk.run("report a --compare old -o page.html").exits(0);
    assert!(desk.get("page.html").len() < 2_000_000);
}

#[test]
fn it_fills_its_room_with_names_and_says_what_is_left_out() {
    let mut state = State::new();
    for n in 0..4000 {
        state = state.service("a", &bulky_name(n), json!({"Service": "web"}));
    }
    let desk = Desk::new();
    desk.put("a", state.archive()).put("old", State::new().archive());
    desk.run("report a --compare old -o page.html").exits(0);
    let page = String::from_utf8(desk.get("page.html")).unwrap();
    assert!((1_900_000..2_000_000).contains(&page.len()), "{}", page.len());
    assert!(page.contains(" of 4,000 rows, so a search misses the other "));
}

#[test]
fn inspect_says_first_that_a_file_will_not_restore() {
    let desk = Desk::new();
    let ran = desk.run("inspect @v1.7.3/unrestorable-node-case.snap").says("snaptool doctor");
    assert!(ran.out.starts_with("This snapshot will not restore on Consul 1.7.3"), "{}", ran.out);
    assert!(ran.out.contains(", record ") && !ran.out.contains("look elsewhere"), "{}", ran.out);
    assert!(desk.json("inspect @v1.7.3/rich.snap")["restore_error"].is_null());
}
