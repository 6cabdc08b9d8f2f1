//! `report`

use serde_json::json;

use crate::{
    redact::SECRETS,
    support::{Desk, browser::Browser, state::State},
};

const HOSTILE: &str = "</script><img src=x onerror=\"document.title='hacked'\">\u{1b}[2J";

#[test]
fn a_browser_clicks_into_the_treemap_and_sorts_and_searches_a_table() {
    let state =
        [("web", 3), ("api", 2), (HOSTILE, 1)].into_iter().fold(State::new(), |state, (name, count)| {
            (0..count)
                .fold(state, |state, n| state.service("a", &format!("{name}{n}"), json!({"Service": name})))
        });
    let desk = Desk::new();
    desk.put("a", state.add(2, json!({"Key": "hex:ff2fc0"})).archive()).run("report a -o page.html").exits(0);
    let Some(browser) = Browser::open(&desk.path("page.html")) else { return };
    let hostile = HOSTILE.replace('\u{1b}', "\\x1b");

    browser.click("[data-measure=bytes]");
    browser.click(".tile[title^=Register]");
    assert_eq!(browser.texts("#trail button"), ["All", "Register"]);
    assert!(["web", "api", &hostile].iter().all(|name| browser.texts(".tile b").contains(&name.to_string())));
    // Escape, and then Enter on the tile that has the focus.
    browser.type_in(":focus", "\u{e00c}");
    assert_eq!(browser.texts("#trail button"), ["All"]);
    browser.type_in(":focus", "\u{e007}");
    assert_eq!(browser.texts("#trail button"), ["All", "Register"]);

    let (table, names) =
        ("#owners .table:first-of-type", || browser.texts("#owners .table:first-of-type tbody th"));
    assert_eq!(names(), ["web", "api", &hostile]);
    (0..2).for_each(|_| browser.click(&format!("{table} thead th:nth-child(2) button")));
    assert_eq!(names(), [&hostile, "api", "web"]);
    browser.type_in(&format!("{table} input"), "AP");
    assert_eq!(names(), ["api"]);

    assert!(browser.texts("tbody th").contains(&"\\xff/\\xc0".into()));
    assert_eq!(browser.evaluate("[document.images.length, document.scripts.length, performance.getEntriesByType('resource').length]"), json!([0, 1, 0]));
    assert_eq!(browser.post("se/log", json!({"type": "browser"})), json!([]));
    browser.post("goog/cdp/execute", json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": true}}));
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
        assert!(
            page.contains("treemap")
                && !SECRETS
                    .iter()
                    .chain(&["canary-", "__NO_DATA__", "http://", "https://"])
                    .any(|secret| page.contains(secret)),
            "{flags}"
        );
    }
}

#[test]
fn it_stays_small_whatever_the_names() {
    let name = |n: u64| {
        format!(
            "{}{}",
            crate::support::state::uuid(n)
                .replace('-', "")
                .chars()
                .map(|c| char::from(c as u8 + 17))
                .collect::<String>(),
            "\"&".repeat(400)
        )
    };
    let state = (0..600).fold(State::new(), |state, n| {
        let state = state.service(&name(n), "i", json!({"Service": name(n)})).check(
            &name(n),
            "c",
            "i",
            "critical",
            1,
        );
        state
            .add(3, json!({"ID": crate::support::state::uuid(n), "Node": "x", "Name": name(n)}))
            .token(n + 1, 99, json!({"Description": name(n)}))
            .add(2, json!({"Key": name(n)}))
    });
    let desk = Desk::new();
    desk.put("a", state.archive())
        .put("old", State::new().archive())
        .run("report a --compare old -o page.html")
        .exits(0);
    assert!(desk.get("page.html").len() < 2_000_000);
}
