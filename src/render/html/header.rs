//! The first screen: whether the file restores, what that takes, and what to do.

use maud::{Markup, html};

use super::{changes, words::Words};
use crate::{
    base::{
        finding::{Code, Severity},
        units,
        units::{bytes, count, counted, seconds},
    },
    commands::{doctor::report::FindingGroup, report::FullReport},
    render::{
        advice,
        doctor::{advice_for, describe_example},
        earlier_state,
        verdict::{describe_contents, describe_obstacle},
    },
};

/// One of the few figures that a reader remembers.
struct Figure {
    value: String,
    label: String,
    is_alarming: bool,
}

fn figures(report: &FullReport) -> Vec<Figure> {
    let plain = |value: String, label: &str| Figure { value, label: label.into(), is_alarming: false };
    let inspection = &report.inspection;
    let mut figures = Vec::new();
    // What is missing from a damaged file would take memory too.
    if let Some(restore) = inspection.restore.as_ref().filter(|_| !inspection.partial) {
        let peak = format!("to allow, for an estimated peak of {}", bytes(restore.peak_rss_bytes));
        figures.push(plain(bytes(restore.recommended_limit_bytes), &format!("of memory {peak}")));
        if inspection.restore_error.is_none() {
            figures.push(plain(seconds(restore.seconds), "to restore, by estimate"));
        }
    }
    let records = counted(inspection.snapshot.records, "record");
    figures.push(plain(bytes(inspection.snapshot.state_bytes), &format!("of state, in {records}")));
    if let Some(dead) = report.staleness.as_ref().map(|report| report.staleness.counts.dead) {
        let label = if dead == 1 { "dead instance" } else { "dead instances" };
        figures.push(Figure { is_alarming: dead > 0, ..plain(count(dead), label) });
    }
    let (errors, warnings) =
        (report.diagnosis.count(Severity::Error), report.diagnosis.count(Severity::Warning));
    let label =
        format!("{}, and {}", if errors == 1 { "error" } else { "errors" }, counted(warnings, "warning"));
    figures.push(Figure { value: count(errors), label, is_alarming: errors > 0 });
    figures
}

/// The findings that the inspection's error is among.
fn error_group(report: &FullReport) -> Option<&FindingGroup> {
    let error = report.inspection.restore_error.as_ref()?;
    let mut groups = report.diagnosis.findings.iter();
    groups.find(|group| group.code == error.code && group.severity == Severity::Error)
}

/// Nothing for a file that restores.
fn obstacle(report: &FullReport, words: &Words) -> Markup {
    let Some(sentence) = describe_obstacle(&report.inspection) else { return html! {} };
    let group = error_group(report);
    let cures = group.map(|group| advice_for(group, 1)).unwrap_or_default();
    let errors = report.diagnosis.count(Severity::Error);
    html! {
        div.obstacle role="alert" {
            p { b { (words.prose(&sentence)) } }
            @if let Some(group) = group {
                @for example in group.examples.iter().take(1) {
                    p { span.badge { "error" } " " (words.prose(&describe_example(example))) }
                }
                p.aside {
                    (words.prose(group.code.explanation()))
                    @if errors > 1 || group.count > 1 { " The findings below have further errors." }
                }
            } @else if let Some(error) = &report.inspection.restore_error {
                p { span.badge { "error" } " " (words.prose(&error.to_string())) }
            }
            @for cure in &cures { (words.advice(cure)) }
            @if let Some(next) = report.inspection.advice.as_ref().filter(|_| cures.is_empty()) {
                (words.advice(&advice::word(next)))
            }
        }
    }
}

/// A cut that is only a warning, since the file has a checksum, still puts every figure in doubt.
fn probable_cut(report: &FullReport, words: &Words) -> Markup {
    let is_told = error_group(report).is_some_and(|group| group.code == Code::EndMissing);
    let cut = report.diagnosis.findings.iter().find(|group| group.code == Code::EndMissing && !is_told);
    html! {
        @if let Some(example) = cut.and_then(|group| group.examples.first()) {
            div.obstacle role="alert" {
                p { b { "This file was probably cut, so the figures below may be too low." } }
                p { span.badge { (example.finding.severity) } " " (words.prose(&describe_example(example))) }
                p.aside { (Code::EndMissing.explanation()) }
            }
        }
    }
}

/// `contents` are the links to the sections.
pub(super) fn header(report: &FullReport, file: &str, words: &Words, contents: &Markup) -> Markup {
    let inspection = &report.inspection;
    let restores = inspection.restore_error.is_none();
    html! {
        header {
            p.kicker {
                (inspection.product) " snapshot"
                @if let Some(time) = inspection.snapshot.time { ", taken " (units::time(time)) }
            }
            h1 { (file) }
            @for earlier in &report.earlier {
                p.compared { (words.prose(&earlier_state::describe(earlier))) }
            }
            (obstacle(report, words))
            (probable_cut(report, words))
            @if let Some(difference) = &report.difference {
                p.compared { (words.prose(&changes::headline(difference))) }
            }
            ul.figures {
                @for figure in figures(report) {
                    li.alarm[figure.is_alarming] { b { (figure.value) } " " (figure.label) }
                }
            }
            p.verdict { (words.prose(&describe_contents(inspection).join(" "))) }
            @if let Some(next) = inspection.advice.as_ref().filter(|_| restores) {
                div.next { (words.advice(&advice::word(next))) }
            }
            @if words.hides_folders() { p.aside { "Files are named here without their folders." } }
            nav.contents aria-label="Sections" { (contents) }
        }
    }
}
