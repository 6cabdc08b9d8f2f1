//! `report`'s page: one file, with its style and script inside, that may load nothing.

mod sections;
mod table;
mod tree;

use std::path::Path;

use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::table::{clip, clip_to};
use super::{advice, verdict::verdict};
use crate::{
    analysis::{inspect::Inspection, report::FullReport},
    finding::Severity,
    units::{self, bytes, count, counted, seconds},
};

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");
const MAX_BYTES: usize = 1_900_000;
/// The rows of a table. There are fewer if the names are such that the page would be too large.
const ROW_LIMITS: [usize; 4] = [200, 50, 10, 1];

/// One of the few figures that a reader remembers.
struct Figure {
    value: String,
    label: String,
    is_alarming: bool,
}

struct Section {
    id: &'static str,
    title: &'static str,
    content: Markup,
}

fn figures(report: &FullReport) -> Vec<Figure> {
    let plain = |value: String, label: &str| Figure { value, label: label.into(), is_alarming: false };
    let snapshot = &report.inspection.snapshot;
    let mut figures = vec![plain(
        bytes(snapshot.state_bytes),
        &format!("of state, in {}", counted(snapshot.records, "record")),
    )];
    if let Some(restore) = &report.inspection.restore {
        figures.push(plain(bytes(restore.peak_rss_bytes), "estimated peak of a restore"));
        figures.push(plain(seconds(restore.seconds), "estimated time of a restore"));
    }
    let dead_in_consul = report.staleness.as_ref().map(|staleness| staleness.counts.dead);
    if let Some(dead) = dead_in_consul.or(report.nomad_staleness.as_ref().map(|staleness| staleness.dead)) {
        let label = if dead == 1 { "dead instance" } else { "dead instances" };
        figures.push(Figure { is_alarming: dead > 0, ..plain(count(dead), label) });
    }
    if let Some(diagnosis) = &report.diagnosis {
        let (errors, warnings) = (diagnosis.count(Severity::Error), diagnosis.count(Severity::Warning));
        let label =
            format!("{}, and {}", if errors == 1 { "error" } else { "errors" }, counted(warnings, "warning"));
        figures.push(Figure { value: count(errors), label, is_alarming: errors > 0 });
    }
    figures
}

fn treemap(inspection: &Inspection, most: usize) -> Markup {
    let tree = serde_json::to_string(&tree::tree(inspection, most)).unwrap_or_default();
    html! {
        div.map-head {
            nav #trail aria-label="Place in the treemap" {}
            @if inspection.restore.is_some() {
                div.switch role="group" aria-label="Size tiles by" {
                    button type="button" data-measure="memory" aria-pressed="true" { "Restore memory" }
                    button type="button" data-measure="bytes" aria-pressed="false" { "Bytes" }
                }
            }
        }
        div #treemap role="group" aria-label="Treemap" data-tree=(tree) {
            noscript { "The treemap needs JavaScript. The tables below have the same figures." }
        }
        p.aside { "Click a tile or press Enter to open it. Escape goes back." }
    }
}

fn all_sections(report: &FullReport, most: usize) -> Vec<Section> {
    let mut all = Vec::new();
    let mut add =
        |id: &'static str, title: &'static str, content: Markup| all.push(Section { id, title, content });
    add("map", "What fills it", treemap(&report.inspection, most));
    if let Some(diagnosis) = &report.diagnosis {
        add("findings", "Findings", sections::findings(diagnosis, most));
    }
    if let Some(staleness) = &report.staleness {
        add("stale", "Stale registrations", sections::staleness(staleness, most));
    }
    if let Some(staleness) = &report.nomad_staleness {
        add("stale", "Stale registrations", sections::nomad_staleness(staleness, most));
    }
    if let Some(difference) = &report.difference {
        add("changes", "Changes", sections::changes(difference, most));
    }
    if let Some(restore) = &report.inspection.restore {
        add("peak", "Restore memory", sections::peak(restore));
    }
    add("owners", "Owners", sections::owners(&report.inspection, most));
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

fn header(report: &FullReport, file: &str, all: &[Section]) -> Markup {
    let inspection = &report.inspection;
    html! {
        header {
            p.kicker {
                (inspection.product) " snapshot"
                @if let Some(time) = inspection.snapshot.time { ", taken " (units::time(time)) }
            }
            h1 { (file) }
            p.verdict.partial[inspection.partial] { (clip_to(&verdict(inspection).join(" "), 2000)) }
            @if let Some(next) = &inspection.advice { (sections::advice(&advice::word(next))) }
            ul.figures {
                @for figure in figures(report) {
                    li.alarm[figure.is_alarming] { b { (figure.value) } " " (figure.label) }
                }
            }
            nav.contents aria-label="Sections" {
                @for section in all { a href={ "#" (section.id) } { (section.title) } }
            }
        }
    }
}

fn footer(inspection: &Inspection) -> Markup {
    let faults: Vec<String> = inspection.integrity.faults.iter().map(ToString::to_string).collect();
    html! {
        footer {
            (sections::facts(&inspection.file_facts()))
            (sections::notes(&faults, 10))
            p.aside {
                "Made by snaptool " (env!("CARGO_PKG_VERSION"))
                ". This page holds names, and no secrets or KV values."
            }
        }
    }
}

fn markup(report: &FullReport, most: usize) -> Markup {
    let all = all_sections(report, most);
    let path = report.inspection.file.to_string();
    let file =
        clip(&Path::new(&path).file_name().map_or(path.as_str().into(), |name| name.to_string_lossy()));
    html! {
        (DOCTYPE)
        html lang="en" {
            (head(&file))
            body {
                (header(report, &file, &all))
                main {
                    @for Section { id, title, content } in &all {
                        section id=(id) { h2 { (title) } (content) }
                    }
                }
                (footer(&report.inspection))
                script { (PreEscaped(SCRIPT)) }
            }
        }
    }
}

pub(crate) fn page(report: &FullReport) -> String {
    ROW_LIMITS
        .into_iter()
        .map(|most| markup(report, most).into_string())
        .find(|page| page.len() <= MAX_BYTES)
        .unwrap_or_else(|| markup(report, 0).into_string())
}
