//! What an operator does with the page, in a real browser.

use std::collections::BTreeSet;

use serde_json::json;

use super::{ENTER_KEY, ESCAPE_KEY, HOSTILE, hostile_shown};
use crate::support::{Desk, browser::Browser, consul::wait_for, project, sample, state::State};

const LEFT_KEY: &str = "\u{e012}";
const RIGHT_KEY: &str = "\u{e014}";

pub(super) fn open_report(desk: &Desk, arguments: &str) -> Option<Browser> {
    desk.run(&format!("report {arguments} -o page.html")).exits(0);
    Browser::open(&desk.path("page.html"))
}

#[track_caller]
pub(super) fn text(browser: &Browser, selector: &str) -> String {
    browser.texts(selector).into_iter().next().unwrap_or_else(|| panic!("{selector} is not shown"))
}

/// The cells of the rows that a search leaves in a table.
pub(super) fn search(browser: &Browser, table: &str, words: &str) -> Vec<String> {
    // Only the last key is typed, since each one draws the table again.
    let (start, last) = words.split_at(words.len() - 1);
    browser.evaluate(&format!("document.querySelector('{table} input').value = {}", json!(start)));
    browser.type_in(&format!("{table} input"), last);
    browser.texts(&format!("{table} tbody :is(th, td)"))
}

#[test]
fn a_file_that_will_not_restore_opens_with_that_the_record_and_the_cure() {
    let desk = Desk::new();
    desk.put("bad.snap", std::fs::read(sample("v1.7.3/unrestorable-node-case.snap")).unwrap());
    let Some(browser) = open_report(&desk, "bad.snap") else { return };
    let verdict = desk.run("verify bad.snap --format json").exits(1).json();
    let record = &verdict["results"][0]["findings"][0]["location"]["record"];
    let opening = text(&browser, "h1 + *");
    assert!(opening.starts_with("This snapshot will not restore on Consul 1.7.3"), "{opening}");
    assert!(opening.contains(&format!("record {record}")), "{opening}");
    assert!(!text(&browser, "header").contains("look elsewhere"));
    assert!(browser.has_in_view(".obstacle"));

    let cure = browser.texts(".obstacle pre").pop().unwrap();
    desk.run(&format!("{} -o cured.snap", cure.strip_prefix("snaptool ").unwrap())).exits(0);
    desk.run("verify cured.snap").exits(0);
}

#[test]
fn a_dead_instance_is_found_by_any_column() {
    let desk = Desk::new();
    let Some(browser) = open_report(&desk, "@churn.snap") else { return };
    let stale = desk.json("stale @churn.snap --deregistered-before 24h");
    let mut instances = stale["instances"].as_array().unwrap().iter();
    let last = instances.rfind(|row| row["verdict"] == "dead" && row["sidecar"] == false).unwrap();
    let [id, node] = ["id", "node"].map(|field| last[field].as_str().unwrap());

    let cells = search(&browser, "#dead-names", id);
    assert_eq!(cells[..4], [id, node, "dead", "long critical"]);
    assert!(cells[4].ends_with(" days") || cells[4].ends_with(" h"), "{cells:?}");
    assert!(search(&browser, "#dead-names", &format!("{node} critical")).contains(&node.into()));
    assert!(search(&browser, "#dead-names", "no-such-pod").is_empty());
    assert_eq!(text(&browser, "#dead-names .status"), "Nothing matches “no-such-pod”.");

    search(&browser, "#dead-names", "dead sidecar");
    assert!(text(&browser, "#dead-names .status").starts_with("1,500 of "));
    browser.click("#dead-names .more");
    assert_eq!(browser.texts("#dead-names tbody th").len(), 500);
}

#[test]
fn a_pod_whose_name_is_not_in_its_instance_s_id_is_found_too() {
    let meta = json!({"Meta": {"pod-name": "cart-7f9", "k8s-namespace": "shop"}});
    let state = State::new().agent("n", "passing", 1).service("n", "web-1", meta);
    let desk = Desk::new();
    desk.put("a", state.check("n", "c", "web-1", "critical", 5).archive());
    let Some(browser) = open_report(&desk, "a --before-index 900") else { return };
    assert!(text(&browser, "#dead-names tbody tr").contains("shop/cart-7f9"));
}

#[test]
fn a_comparison_is_at_the_top_and_names_what_came_and_went() {
    let old = State::new().node("gone").node("n").service("n", "web-1", json!({}));
    let mut new =
        State::new().node("n").service("n", "web-2", json!({})).check("n", "c", "web-2", "passing", 1);
    // These push the hostile name among the rows that the script unpacks.
    for n in 0..60 {
        new = new.add(2, json!({"Key": format!("key{n}")}));
    }
    let desk = Desk::new();
    desk.put("monday/old", old.taken(900, 24).archive());
    desk.put("new", new.add(2, json!({"Key": format!("</template>\t|{HOSTILE}")})).archive());
    let Some(browser) = open_report(&desk, "new --compare monday/old") else { return };
    let headline = "Compared with old of 2026-12-24 00:00:00 UTC, 1 instance, 1 check and 61 other records \
        were added; 1 node and 1 instance were removed.";
    assert!(text(&browser, "h1 + *").starts_with(headline), "{}", text(&browser, "h1 + *"));
    assert_eq!(
        search(&browser, "#changed-names", "removed").join(" "),
        "gone node removed n/web-1 instance removed"
    );
    assert_eq!(search(&browser, "#changed-names", "check"), ["n/c", "check", "added"]);
    assert_eq!(search(&browser, "#changed-names", "img")[0], format!("</template>\\t|{}", hostile_shown()));
    assert_eq!(browser.evaluate("document.images.length"), 0);
}

/// Its keys are the largest type, and lie below a chain of single folders.
fn keys_and_services() -> State {
    let mut state = State::new().node("n");
    for n in 0..40 {
        let folder = if n < 25 { "big" } else { "small" };
        state = state.add(2, json!({"Key": format!("a/b/{folder}/{n}"), "Value": "x".repeat(1000)}));
    }
    for n in 0..400 {
        state = state.service("n", &format!("{}-{n}", if n < 300 { "web" } else { "api" }), json!({}));
    }
    state
}

#[test]
fn the_treemap_is_walked_by_mouse_keys_and_history() {
    let desk = Desk::new();
    desk.put("a", keys_and_services().archive());
    let Some(browser) = open_report(&desk, "a") else { return };
    let trail = || browser.texts("#trail button");
    browser.click("[data-measure=bytes]");
    assert!(text(&browser, ".tile[title^=KVS] > .label").ends_with("40 keys"));

    browser.click(".tile[title^=KVS] > .label");
    assert_eq!(trail(), ["All", "KVS › a/b/"]);
    assert_eq!(browser.texts(".tile > .label b").len(), 2);
    browser.click(".contents a[href='#owners']");
    browser.post("back", json!({}));
    wait_for("the way back", || trail() == ["All"]);

    browser.click(".inner[title^=api]");
    assert_eq!(trail(), ["All", "Register"]);
    assert!(text(&browser, "#detail").starts_with("api: 100 instances"));
    browser.press(LEFT_KEY);
    assert!(text(&browser, "#detail").starts_with("web: 300 instances"));
    browser.click("#owners input");
    browser.press(ESCAPE_KEY);
    assert_eq!(trail(), ["All", "Register"]);
    assert_eq!(browser.evaluate("document.activeElement.type"), "search");
    browser.evaluate("document.activeElement.blur()");
    browser.press(ESCAPE_KEY);
    assert_eq!(trail(), ["All"]);
    wait_for("the history", || browser.evaluate("history.state").is_null());

    browser.press(LEFT_KEY);
    assert!(text(&browser, ":focus").starts_with("KVS"));
    browser.press(RIGHT_KEY);
    browser.press(ENTER_KEY);
    assert_eq!(trail(), ["All", "Register"]);
    assert_eq!(browser.post("se/log", json!({"type": "browser"})), json!([]));
}

#[test]
fn shares_agree_between_headline_tile_and_table() {
    let desk = Desk::new();
    let Some(browser) = open_report(&desk, "@churn.snap --target 1.12.0") else { return };
    let share = |selector: &str| {
        let text = text(&browser, selector);
        text[..text.find('%').unwrap()].rsplit(' ').next().unwrap().to_owned()
    };
    assert_eq!(share(".verdict"), share(".inner[title^=copies] > .label"));
    assert_eq!(share(".inner[title^=workflow-worker] > .label"), share("#owners tbody td:last-child"));
    browser.click(".inner[title^=workflow-worker] > .label");
    assert_eq!(browser.texts("#trail button"), ["All", "Register", "workflow-worker"]);
}

#[test]
fn it_works_on_a_phone_and_on_paper() {
    let desk = Desk::new();
    let Some(browser) = open_report(&desk, "@churn.snap") else { return };
    browser.become_phone();
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 360);
    let limit = desk.json("inspect @churn.snap")["restore"]["recommended_limit_bytes"].as_f64().unwrap();
    let allowed = format!("{:.1} MiB of memory to allow", limit / 1048576.0);
    assert!(text(&browser, ".figures li").starts_with(&allowed) && browser.has_in_view(".figures li"));

    browser.tap(".tile[title^=Register] > .label");
    wait_for("the figures", || text(&browser, "#detail").starts_with("Register: "));
    assert!(text(&browser, "#detail").contains("of the state") && browser.has_in_view("#detail"));

    let table = "document.querySelector('#dead-names .scroll')";
    browser.evaluate(&format!("{table}.scrollIntoView(), {table}.scrollLeft = 9999"));
    assert!(browser.evaluate(&format!("{table}.scrollLeft")).as_f64().unwrap() > 200.0);
    assert!(browser.has_in_view("#dead-names tbody th"));

    browser.devtools("Emulation.setEmulatedMedia", json!({"media": "print"}));
    assert_eq!(
        browser.evaluate("getComputedStyle(document.querySelector('.tile')).printColorAdjust"),
        "exact"
    );
}

#[test]
fn it_shows_no_local_path_no_backtick_and_no_column_twice() {
    let desk = Desk::new();
    let live = format!("--live 'pods={}'", sample("churn.live-pods.txt"));
    let Some(browser) = open_report(&desk, &format!("@churn.snap {live}")) else { return };
    let others = [
        "@v1.10.12/cascade/after.snap --compare @v1.10.12/cascade/before.snap",
        "@v1.10.12",
        "@v1.7.3/unrestorable-node-case.snap",
        "@nomad/nomad-1.11.3.snap",
        "@vault/vault-1.21.4.snap",
    ];
    let mut pages = vec!["page.html".to_owned()];
    for arguments in others {
        let page = format!("{}.html", pages.len());
        desk.run(&format!("report {arguments} -o {page}")).exits(0);
        pages.push(page);
    }
    for page in pages {
        let written = String::from_utf8(desk.get(&page)).unwrap();
        assert!(!written.contains(project("testdata").to_str().unwrap()), "{page}");
        browser.visit(&desk.path(&page));
        assert!(!browser.evaluate("document.body.innerText").as_str().unwrap().contains('`'), "{page}");
        let heads = "[...document.querySelectorAll('thead tr')].map(r => [...r.cells].map(c => c.innerText))";
        for titles in serde_json::from_value::<Vec<Vec<String>>>(browser.evaluate(heads)).unwrap() {
            assert_eq!(titles.iter().collect::<BTreeSet<_>>().len(), titles.len(), "{titles:?}");
        }
    }
}
