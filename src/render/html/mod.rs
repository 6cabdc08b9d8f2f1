//! `report`'s page: one file, with its style and script inside, that may load nothing.

mod sections;
mod table;
mod tree;

use base64::{Engine, prelude::BASE64_STANDARD};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use self::table::{clip, clip_to};
use crate::{
    analysis::report::FullReport,
    finding::Severity,
    units::{self, bytes, count, counted, seconds},
};

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");
const MAX_BYTES: usize = 1_900_000;
/// The rows of a table. There are fewer if the names are such that the page would be too large.
const ROW_LIMITS: [usize; 4] = [200, 50, 10, 1];

/// The few figures that a reader remembers.
fn headline(report: &FullReport) -> Vec<(String, String, bool)> {
    let inspection = &report.inspection;
    let mut figures = vec![(
        bytes(inspection.snapshot.state_bytes),
        format!("of state, in {}", counted(inspection.snapshot.records, "record")),
        false,
    )];
    if let Some(restore) = &inspection.restore {
        figures.push((bytes(restore.peak_rss_bytes), "estimated peak of a restore".into(), false));
        figures.push((seconds(restore.seconds), "estimated time of a restore".into(), false));
    }
    let dead = report
        .staleness
        .as_ref()
        .map(|staleness| staleness.counts.dead)
        .or(report.nomad_staleness.as_ref().map(|staleness| staleness.dead));
    figures.extend(dead.map(|dead| {
        (count(dead), if dead == 1 { "dead instance" } else { "dead instances" }.into(), dead > 0)
    }));
    if let Some(diagnosis) = &report.diagnosis {
        let of = |severity: Severity| {
            diagnosis.findings.iter().filter(|group| group.severity == severity).count() as u64
        };
        let label = format!(
            "{}, and {}",
            if of(Severity::Error) == 1 { "error" } else { "errors" },
            counted(of(Severity::Warning), "warning")
        );
        figures.push((count(of(Severity::Error)), label, of(Severity::Error) > 0));
    }
    figures
}

fn treemap(report: &FullReport, most: usize) -> Markup {
    let tree = serde_json::to_string(&tree::tree(&report.inspection, most)).unwrap_or_default();
    html! {
        div.map-head {
            nav #trail aria-label="Place in the treemap" {}
            @if report.inspection.restore.is_some() {
                div.switch role="group" aria-label="Size tiles by" {
                    button type="button" data-measure="memory" aria-pressed="true" { "Restore memory" }
                    button type="button" data-measure="bytes" aria-pressed="false" { "Bytes" }
                }
            }
        }
        div #treemap role="group" aria-label="Treemap" data-tree=(tree) { noscript { "The treemap needs JavaScript. The tables below have the same figures." } }
        p.aside { "Click a tile or press Enter to open it. Escape goes back." }
    }
}

fn markup(report: &FullReport, most: usize) -> Markup {
    let inspection = &report.inspection;
    let stale = report.staleness.as_ref().map(|staleness| sections::staleness(staleness, most));
    let parts = [
        ("map", "What fills it", Some(treemap(report, most))),
        (
            "findings",
            "Findings",
            report.diagnosis.as_ref().map(|diagnosis| sections::findings(diagnosis, most)),
        ),
        (
            "stale",
            "Stale registrations",
            stale.or(report
                .nomad_staleness
                .as_ref()
                .map(|staleness| sections::nomad_staleness(staleness, most))),
        ),
        (
            "changes",
            "Changes",
            report.difference.as_ref().map(|difference| sections::changes(difference, most)),
        ),
        ("peak", "Restore memory", inspection.restore.as_ref().map(sections::peak)),
        ("owners", "Owners", Some(sections::owners(inspection, most))),
    ];
    let parts: Vec<_> =
        parts.into_iter().filter_map(|(id, title, content)| Some((id, title, content?))).collect();
    let [style, script] = [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
    let path = inspection.file.to_string();
    let file = clip(
        &std::path::Path::new(&path).file_name().map_or(path.as_str().into(), |name| name.to_string_lossy()),
    );
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content={ "default-src 'none'; img-src data:; style-src 'sha256-" (style) "'; script-src 'sha256-" (script) "'" };
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (file) " · snaptool report" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    p.kicker { (inspection.product) " snapshot" @if let Some(time) = inspection.snapshot.time { ", taken " (units::time(time)) } }
                    h1 { (file) }
                    p.verdict.partial[inspection.partial] { (clip_to(&inspection.verdict.join(" "), 2000)) }
                    (sections::command(inspection.next_command.as_ref()))
                    ul.figures { @for (figure, label, is_alarming) in headline(report) { li.alarm[is_alarming] { b { (figure) } " " (label) } } }
                    nav.contents aria-label="Sections" { @for (id, title, _) in &parts { a href={ "#" (id) } { (title) } } }
                }
                main { @for (id, title, content) in &parts { section id=(id) { h2 { (title) } (content) } } }
                footer {
                    (sections::facts(&inspection.facts()))
                    (sections::notes(&inspection.integrity.faults.iter().map(ToString::to_string).collect::<Vec<_>>(), 10))
                    p.aside { "Made by snaptool " (env!("CARGO_PKG_VERSION")) ". This page holds names, and no secrets or KV values." }
                }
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
