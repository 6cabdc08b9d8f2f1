//! `report`'s page: one file, with its style and script inside, that may load nothing.
//!
//! The page is laid out once without the lists of names, and those then get all the room that is left.

mod changes;
mod header;
mod sections;
mod stale;
mod table;
mod tree;
mod words;

use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::{table::clip, words::Words};
use crate::{
    base::text::Text,
    commands::{inspect::Inspection, report::FullReport},
};

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");
/// The page's limit is some way below 2 MB, because the room of a table is that of its rows alone.
const MAX_BYTES: usize = 1_980_000;

/// How much is shown of all but the lists of names.
#[derive(Clone, Copy)]
struct PageDetail {
    /// The most tiles of each kind of owner.
    tiles: usize,
    /// The most examples of each finding.
    examples: usize,
    /// The bytes of each table.
    room: usize,
}

/// The first that leaves half of the page to the lists of names is taken.
const DETAILS: [PageDetail; 3] = [
    PageDetail { tiles: 200, examples: 5, room: 120_000 },
    PageDetail { tiles: 50, examples: 2, room: 30_000 },
    PageDetail { tiles: 10, examples: 1, room: 10_000 },
];
const LEAST_DETAIL: PageDetail = PageDetail { tiles: 1, examples: 0, room: 5_000 };

#[derive(Default)]
struct NameLists {
    dead: Markup,
    changed: Markup,
}

impl NameLists {
    /// Each list has half of the room, and what the other leaves of its half.
    fn new(report: &FullReport, room: usize) -> Self {
        let dead = |room: usize| {
            report.staleness.as_ref().map(|report| stale::names(&report.staleness, room)).unwrap_or_default()
        };
        let Some(difference) = &report.difference else {
            return Self { dead: dead(room), ..Self::default() };
        };
        let changed = changes::names(difference, room.saturating_sub(dead(room / 2).0.len()));
        Self { dead: dead(room.saturating_sub(changed.0.len())), changed }
    }
}

struct Section {
    id: &'static str,
    title: &'static str,
    content: Markup,
}

fn all_sections(report: &FullReport, words: &Words, detail: PageDetail, names: &NameLists) -> Vec<Section> {
    let PageDetail { tiles, examples, room } = detail;
    let inspection = &report.inspection;
    let mut all = Vec::new();
    let mut add =
        |id: &'static str, title: &'static str, content: Markup| all.push(Section { id, title, content });
    add("map", "What fills it", sections::treemap(inspection, tiles));
    if let Some(difference) = &report.difference {
        add("changes", "Changes", changes::section(difference, &names.changed, words, room));
    }
    add("findings", "Findings", sections::findings(&report.diagnosis, words, examples));
    if let Some(staleness) = &report.staleness {
        add("stale", "Stale registrations", stale::section(staleness, &names.dead, words, room));
    }
    if let Some(restore) = &inspection.restore {
        add("peak", "Restore memory", sections::peak(inspection, restore, words));
    }
    add("owners", "Owners", sections::owners(inspection, words, room));
    all
}

fn head(file: &str) -> Markup {
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'sha256-{style}'; script-src 'sha256-{script}'"
    );
    html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(policy);
            meta name="viewport" content="width=device-width, initial-scale=1";
            link rel="icon" href="data:,";
            title { (file) " · snaptool report" }
            style { (PreEscaped(STYLE)) }
        }
    }
}

fn footer(inspection: &Inspection, words: &Words) -> Markup {
    let faults: Vec<String> = inspection.integrity.faults.iter().map(ToString::to_string).collect();
    html! {
        footer {
            (words.facts(&inspection.file_facts()))
            (words.notes(&faults))
            p.aside {
                "Made by snaptool " (env!("CARGO_PKG_VERSION"))
                ". This page holds names, and no secrets or KV values."
            }
        }
    }
}

fn markup(report: &FullReport, words: &Words, detail: PageDetail, names: &NameLists) -> String {
    let all = all_sections(report, words, detail, names);
    let contents = html! { @for section in &all { a href={ "#" (section.id) } { (section.title) } } };
    let file = match words.without_folders(&Text::from(report.named.as_path()).to_string()).as_str() {
        "-" => "Standard input".into(),
        file => clip(file),
    };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            (head(&file))
            body {
                (header::header(report, &file, words, &contents))
                main {
                    @for Section { id, title, content } in &all {
                        section id=(id) { h2 { (title) } (content) }
                    }
                }
                (footer(&report.inspection, words))
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

pub(crate) fn page(report: &FullReport) -> String {
    let words = Words::new(&report.inputs);
    let size = |detail: PageDetail| markup(report, &words, detail, &NameLists::default()).len();
    let detail = DETAILS.into_iter().find(|&detail| size(detail) <= MAX_BYTES / 2).unwrap_or(LEAST_DETAIL);
    markup(report, &words, detail, &NameLists::new(report, MAX_BYTES.saturating_sub(size(detail))))
}
