//! Searching, sorting and reading the tables, on a desk and on a phone.

use serde_json::json;

use super::jobs::{open_report, search, text};
use crate::support::{Desk, browser::Browser, state::State};

const DEAD: &str = "document.querySelector('#dead-names .scroll')";

fn rows(browser: &Browser) -> usize {
    browser.texts("#dead-names tbody th").len()
}

#[test]
fn a_search_takes_what_people_paste_and_starts_from_the_top() {
    let add = |state: State, n: u64| state.pod("n", "shop", &format!("cart-{n:04}"), "critical", 5);
    let desk = Desk::new();
    desk.put(
        "a",
        (0..1200).fold(State::new().agent("n", "passing", 1).service("n", "api-1", json!({})), add).archive(),
    );
    let Some(browser) = open_report(&desk, "a --before-index 900") else { return };
    for pasted in ["shop/cart-0731", "pod/cart-0731"] {
        assert_eq!(search(&browser, "#dead-names", pasted)[0], "cart-0731-web");
    }
    assert_eq!(search(&browser, "#owners .table:first-of-type", "1200")[..3], ["web", "0", "1,200"]);

    search(&browser, "#dead-names", "cart");
    for change in ["sort", "search"] {
        browser.click("#dead-names .more");
        browser.evaluate(&format!("{DEAD}.scrollTop = 3000"));
        assert_eq!(rows(&browser), 500);
        match change {
            "sort" => browser.click("#dead-names thead th button"),
            _ => _ = search(&browser, "#dead-names", "web"),
        }
        assert_eq!((rows(&browser), browser.evaluate(&format!("{DEAD}.scrollTop"))), (100, json!(0)));
    }
    search(&browser, "#dead-names", "cart-07");
    assert!(text(&browser, "#dead-names .status").contains("Scroll the table for all 100 rows."));
}

#[test]
fn a_phone_shows_the_command_at_once_and_each_column_somewhere() {
    let desk = Desk::new();
    let Some(browser) = open_report(&desk, "@churn.snap") else { return };
    let stops = "[...document.querySelectorAll('.tile')].filter(tile => tile.tabIndex >= 0)";
    let narrowest =
        format!("Math.min(...{stops}.map(tile => Math.min(tile.offsetWidth, tile.offsetHeight)))");
    assert!(browser.evaluate(&narrowest).as_f64().unwrap() >= 7.0);

    browser.become_phone();
    assert!(browser.has_in_view("header .next pre:last-of-type"));
    let fits = "cell.offsetWidth + row.cells[0].offsetWidth <= row.closest('.scroll').clientWidth";
    let hidden = format!(
        "[...document.querySelectorAll('#stale tbody tr:first-child')].flatMap(row => \
         [...row.cells].slice(1).filter(cell => !({fits})).map(cell => cell.textContent))"
    );
    assert_eq!(browser.evaluate(&hidden), json!([]));
    crate::support::consul::wait_for("the sign", || {
        text(&browser, "#stale .status").contains("more columns")
    });
}
