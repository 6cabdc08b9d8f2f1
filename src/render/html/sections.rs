//! The treemap, the findings, the peak and the owners.

use maud::{Markup, html};

use super::{
    table::{Cell, HtmlTable},
    tree::tree,
    words::Words,
};
use crate::{
    base::units::{bytes, count},
    commands::{
        doctor::report::{Diagnosis, FindingGroup},
        inspect::Inspection,
    },
    memory::{model::Restore, profile::Basis},
    product::{contents::ranking::Ranking, request::OwnerKind},
    render::{
        doctor::{advice_for, describe_example},
        inspect,
    },
};

/// The treemap, with at most `most` owners of each kind.
pub(super) fn treemap(inspection: &Inspection, most: usize) -> Markup {
    let tree = serde_json::to_string(&tree(inspection, most)).unwrap_or_default();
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
        p #detail role="status" {}
        p.aside {
            @if let Some(restore) = &inspection.restore {
                @let idle = restore.peak_rss_bytes.saturating_sub(inspection.causes.state_memory);
                "The peak includes " (bytes(idle)) " for the idle server, which is not drawn. "
            }
            span.keys { "Click a tile to open it, or use the arrow keys and Enter. Escape or Back goes up." }
        }
    }
}

pub(super) fn peak(inspection: &Inspection, restore: &Restore, words: &Words) -> Markup {
    let rows = restore.terms.iter().map(|term| {
        let basis = if term.basis == Basis::Measured { "measured" } else { "inferred" };
        vec![
            Cell::Name(term.name.label().into()),
            Cell::count(term.amount),
            Cell::Share(term.memory_bytes, restore.peak_rss_bytes),
            Cell::Short(basis.into()),
        ]
    });
    html! {
        p {
            "This is an estimate for Consul " (restore.target.release)
            @if inspection.partial { ", and only for the records that could be read" } "."
        }
        (words.facts(&inspect::memory_facts(restore)))
        (HtmlTable::small("What makes up the peak", &["Cost", "Amount", "Memory", "Coefficient"]).of(rows))
    }
}

/// An owner's share of the state, and of the peak if there is one.
fn size_cells(inspection: &Inspection, bytes: u64, memory: Option<u64>) -> Vec<Cell> {
    let mut cells = vec![Cell::Share(bytes, inspection.snapshot.state_bytes)];
    if let (Some(memory), Some(restore)) = (memory, &inspection.restore) {
        cells.push(Cell::Share(memory, restore.peak_rss_bytes));
    }
    cells
}

fn owner_table(inspection: &Inspection, kind: OwnerKind, ranking: &Ranking, room: usize) -> Markup {
    let (title, counts) = inspect::titles(kind);
    let table = HtmlTable {
        caption: &format!("By {}", title.to_lowercase()),
        titles: &[&[title], counts, &["Size", "Est. memory"]].concat(),
        total: ranking.owners + ranking.folders.len() as u64,
        room,
        lister: Some(&format!("snaptool inspect --by {kind} --top {}", ranking.owners)),
    };
    table.of(inspect::with_folders(ranking).iter().map(|owner| {
        let mut row = vec![Cell::Name(inspect::owner_name(owner))];
        row.extend(inspect::counts(owner).into_iter().map(Cell::count));
        row.extend(size_cells(inspection, owner.bytes, owner.memory_bytes));
        row
    }))
}

/// `room` is that of each table.
pub(super) fn owners(inspection: &Inspection, words: &Words, room: usize) -> Markup {
    let types = inspection.types.iter().map(|of_type| {
        let mut row = vec![Cell::Name(of_type.name.clone()), Cell::count(of_type.count)];
        row.extend(size_cells(inspection, of_type.bytes, of_type.memory_bytes));
        row
    });
    html! {
        @for (&kind, ranking) in &inspection.owners.0 {
            (owner_table(inspection, kind, ranking, room))
            (words.notes(inspect::approximation(ranking).as_slice()))
        }
        (HtmlTable::small("By record type", &["Type", "Records", "Size", "Est. memory"]).of(types))
    }
}

fn finding(group: &FindingGroup, words: &Words, examples: usize) -> Markup {
    let shown = &group.examples[..group.examples.len().min(examples)];
    let more = group.count - shown.len() as u64;
    html! {
        article class={ "finding " (group.severity) } {
            h3 {
                span.badge { (group.severity) } " " code { (group.code) }
                @if group.count > 1 { span.aside { " × " (count(group.count)) } }
            }
            ul {
                @for example in shown { li { (words.prose(&describe_example(example))) } }
                @if more > 0 { li.aside { "and " (count(more)) " more" } }
            }
            p.aside { (words.prose(group.code.explanation())) }
            @for worded in advice_for(group, 1) { (words.advice(&worded)) }
        }
    }
}

/// The findings, with at most so many `examples` of each.
pub(super) fn findings(diagnosis: &Diagnosis, words: &Words, examples: usize) -> Markup {
    html! {
        p { (words.prose(&diagnosis.summary().1)) }
        @for group in &diagnosis.findings { (finding(group, words, examples)) }
        (words.notes(&diagnosis.notes_in_words()))
    }
}
