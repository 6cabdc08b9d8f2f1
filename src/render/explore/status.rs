//! The two lines at the foot of the screen, and the page of keys.

use ratatui::{
    style::Stylize,
    text::{Line, Span},
};

use super::{lines::style_of, marks::describe_gain};
use crate::{
    base::{
        text::Safe,
        units::{bytes, count, counted, percent},
    },
    commands::explore::{
        browser::{Browser, Focus, Notice},
        index::Index,
        selection::Unmarkable,
        tree::{ROOT, TreeRow},
    },
    product::any::AnyProduct,
    render::page::Tone,
};

const KEYS: [(&str, &str); 16] = [
    ("↑ ↓  k j", "Move, or scroll"),
    ("PgUp PgDn  ^B ^F", "Move by a screen"),
    ("Home End  g G", "Go to the first or the last row"),
    ("→  l  Enter", "Open a row"),
    ("←  h  Esc", "Go back"),
    ("Tab", "Give the detail the whole screen"),
    ("w", "Give the list the whole screen, with every figure"),
    ("s", "Sort by size, by estimated memory or by count"),
    ("/", "Find a text in the names at any depth below this list"),
    ("Space", "Mark a row, or take its mark away"),
    ("m", "See the marks, and what removing them frees"),
    ("u", "Take all marks away"),
    ("c", "Leave with the prune command for the marks"),
    ("p", "Leave with a plan for a running Consul"),
    ("q", "Quit"),
    ("^C", "Quit at once"),
];

pub(super) fn help_page() -> Vec<Line<'static>> {
    let mut lines = vec![Line::default()];
    for (keys, what) in KEYS {
        lines.push(Line::from(vec![format!(" {keys:18}").bold(), what.into()]));
    }
    lines.push(Line::default());
    lines.push(" In the list, * is a marked row and ! a critical one.".into());
    lines.push(" The explorer never writes a snapshot.".into());
    lines
}

/// `3 of 1,520`
pub(super) fn describe_place(cursor: usize, rows: usize) -> String {
    format!("{} of {}", count(cursor as u64 + 1), count(rows as u64))
}

fn describe_notice(notice: Notice) -> &'static str {
    match notice {
        Notice::StillReading => "That works once the whole file has been read.",
        Notice::NothingMarked => "Nothing is marked. Space marks a row.",
        Notice::InsideMark => "This row is inside a marked one. Take that mark away first.",
        Notice::Unmarkable(Unmarkable::Damaged) => {
            "A damaged snapshot is never pruned. Try `snaptool repair`."
        }
        Notice::Unmarkable(Unmarkable::NoLeases) => {
            "Of this state, only the folders under sys/expire/id/ can be pruned."
        }
        Notice::NoPlan => "Plans are only for Consul. Press c for the prune command.",
    }
}

fn status(browser: &Browser, index: &Index, share_read: f64) -> (Tone, String) {
    let totals = index.tree().totals(TreeRow::Group(ROOT));
    let size = format!("{}, {}", counted(totals.records, "record"), bytes(totals.bytes));
    if let Some(notice) = browser.notice {
        return (Tone::Warning, describe_notice(notice).into());
    }
    if browser.focus == Focus::SearchBox {
        return (Tone::Plain, format!("Find: {}█", Safe(browser.typed.as_bytes())));
    }
    if !browser.marks.is_empty() {
        let marks = count(browser.marks.len() as u64);
        let Some(preview) = &browser.preview else {
            return (Tone::Plain, format!("{marks} marked. Working out what that frees…"));
        };
        let tone = if preview.risk.is_some() { Tone::Warning } else { Tone::Plain };
        return (tone, format!("{marks} marked, which frees {}.", describe_gain(preview)));
    }
    match (index.scanned.as_ref().filter(|_| !browser.is_reading()), &index.model) {
        (None, _) => (Tone::Plain, format!("Reading, {} done: {size} so far.", percent(share_read))),
        (Some(scanned), _) if scanned.integrity.is_damaged() => {
            (Tone::Bad, format!("The snapshot is damaged. This is what could be read: {size}."))
        }
        (Some(_), Some(model)) => {
            let (peak, target) = (bytes(model.peak(&index.state.footprint.total())), model.target.release);
            (Tone::Plain, format!("{size}. An estimated {peak} to restore on {target}."))
        }
        (Some(_), None) => (Tone::Plain, format!("{size} of {}'s state.", index.product)),
    }
}

pub(super) fn status_line(browser: &Browser, index: &Index, share_read: f64) -> Line<'static> {
    let (tone, text) = status(browser, index, share_read);
    Line::styled(format!(" {text}"), style_of(tone)).bold()
}

pub(super) fn help_line(browser: &Browser, index: &Index) -> Line<'static> {
    let mut keys = match browser.focus {
        Focus::List if browser.marks.is_empty() => {
            vec![
                "↑↓ move",
                "→ open",
                "← back",
                "/ find",
                "s sort",
                "Space mark",
                "Tab view",
                "? help",
                "q quit",
            ]
        }
        Focus::List => {
            vec!["→ open", "← back", "Space mark", "m marks", "c command", "p plan", "? help", "q quit"]
        }
        Focus::SearchBox => vec!["Enter find", "Esc cancel", "* any text"],
        Focus::Detail => vec!["↑↓ scroll", "← back", "Space mark", "? help"],
        Focus::Marks => vec!["c command", "p plan", "u unmark all", "← back", "q quit and lose the marks"],
        Focus::Help => vec!["↑↓ scroll", "← back"],
    };
    keys.retain(|key| index.product == AnyProduct::Consul || *key != "p plan");
    let mut spans = Vec::new();
    for (key, what) in keys.into_iter().filter_map(|key| key.split_once(' ')) {
        spans.extend([Span::raw(format!(" {key}")).bold(), Span::raw(format!(" {what} "))]);
    }
    Line::from(spans).reversed()
}
