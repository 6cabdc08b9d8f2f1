//! The parts of the page below the verdict. Each lists at most `most` rows.

use maud::{Markup, html};

use super::table::{Cell, clip, clip_to, table};
use crate::{
    analysis::{
        diff::{Difference, tally::DeltaRow},
        doctor::report::{Diagnosis, Group},
        inspect::{Inspection, ranking::Ranking},
        memory::{model::Restore, profile::Basis},
        request::OwnerKind,
        stale::{
            nomad::NomadStaleness,
            report::{ServiceRow, Staleness},
        },
    },
    render::{
        advice::Worded,
        diff::describe_growth,
        doctor::{advice_for, describe_example},
        evidence::describe_cutoff,
        inspect, stale,
    },
    units::{self, count, counted, seconds},
};

/// A message may hold several names.
const MAX_MESSAGE: usize = 400;
const MAX_COMMAND: usize = 2000;

pub(super) fn facts(facts: &[(&str, String)]) -> Markup {
    html! {
        dl.facts {
            @for (label, value) in facts { dt { (label) } dd { (clip_to(value, MAX_MESSAGE)) } }
        }
    }
}

pub(super) fn notes(notes: &[String], most: usize) -> Markup {
    html! { @for note in notes.iter().take(most) { p.aside { (clip_to(note, 2 * MAX_MESSAGE)) } } }
}

/// A command that was cut would be wrong, so advice with one that is too long is left out.
pub(super) fn advice(advice: &Worded) -> Markup {
    let commands = advice.commands();
    html! {
        @if commands.iter().all(|command| command.len() <= MAX_COMMAND) {
            @if let Some(reach) = &advice.reach { p.aside { (clip_to(reach, 2 * MAX_MESSAGE)) } }
            @for command in &commands { pre { code { (clip_to(command, usize::MAX)) } } }
        }
    }
}

pub(super) fn peak(restore: &Restore) -> Markup {
    let rows = restore.terms.iter().map(|term| {
        let basis = if term.basis == Basis::Measured { "measured" } else { "inferred" };
        vec![
            Cell::Name(term.name.label().into()),
            Cell::count(term.amount),
            Cell::Share(term.memory_bytes, restore.peak_rss_bytes),
            Cell::Words(basis.into()),
        ]
    });
    html! {
        p { "An estimate for Consul " (restore.target.release) ", " (restore.describe_basis()) "." }
        (table("What makes up the peak", &["Cost", "Amount", "Memory", "Coefficient"], rows.collect(), 0))
    }
}

/// Its share of the state, and of the peak if there is one.
fn size_cells(inspection: &Inspection, bytes: u64, memory: Option<u64>) -> Vec<Cell> {
    let mut cells = vec![Cell::Share(bytes, inspection.snapshot.state_bytes)];
    if let (Some(memory), Some(restore)) = (memory, &inspection.restore) {
        cells.push(Cell::Share(memory, restore.peak_rss_bytes));
    }
    cells
}

fn owner_table(inspection: &Inspection, kind: OwnerKind, ranking: &Ranking, most: usize) -> Markup {
    let mut rows = Vec::new();
    for owner in ranking.top.iter().take(most) {
        let mut row = vec![Cell::Name(inspect::owner_name(owner))];
        row.extend(inspect::counts(owner).into_iter().map(Cell::count));
        row.extend(size_cells(inspection, owner.bytes, owner.memory_bytes));
        rows.push(row);
    }
    let (title, counts) = inspect::titles(kind);
    let titles = [&[title], counts, &["Size", "Est. memory"]].concat();
    table(&format!("By {}", title.to_lowercase()), &titles, rows, ranking.owners)
}

pub(super) fn owners(inspection: &Inspection, most: usize) -> Markup {
    let mut types = Vec::new();
    for of_type in &inspection.types {
        let mut row = vec![Cell::Name(of_type.name.clone()), Cell::count(of_type.count)];
        row.extend(size_cells(inspection, of_type.bytes, of_type.memory_bytes));
        types.push(row);
    }
    html! {
        @for (&kind, ranking) in &inspection.owners.0 {
            (owner_table(inspection, kind, ranking, most))
            (notes(inspect::approximation(ranking).as_slice(), 1))
        }
        (table("By record type", &["Type", "Records", "Size", "Est. memory"], types, 0))
    }
}

pub(super) fn staleness(staleness: &Staleness, most: usize) -> Markup {
    let now = staleness.clock.points.last().map(|point| point.time);
    let age =
        |since: Option<jiff::Timestamp>| match since.zip(now).map(|(since, now)| now.duration_since(since)) {
            Some(age) => Cell::Figure(seconds(age.as_secs_f64().max(0.0)), age.as_secs()),
            None => Cell::Figure("-".into(), -1),
        };
    let services: Vec<&ServiceRow> =
        staleness.services.iter().filter(|service| service.counts.dead + service.counts.spared > 0).collect();
    let rows = services.iter().take(most).map(|service| {
        vec![
            Cell::Name(service.name.to_string()),
            Cell::count(service.counts.dead),
            Cell::count(service.counts.spared),
            age(service.since),
            age(service.oldest_since),
            Cell::bytes(service.frees.memory_bytes),
            Cell::Words(stale::describe_service(service)),
        ]
    });
    let titles = ["Service", "Dead", "Spared", "Newest dead for", "Oldest dead for", "Frees", "Evidence"];
    let nodes = staleness.nodes.iter().take(most).map(|node| {
        vec![
            Cell::Name(node.name.to_string()),
            age(node.ruling.since),
            Cell::Words(node.ruling.evidence.describe().into()),
        ]
    });
    html! {
        p { (staleness.summary()) }
        (table("By service", &titles, rows.collect(), services.len() as u64))
        (table("Nodes", &["Node", "For at least", "Evidence"], nodes.collect(), staleness.nodes.len() as u64))
        @if let Some(cutoff) = staleness.cutoff {
            p.aside { "Ages are lower bounds. The cutoff is " (describe_cutoff(cutoff)) "." }
        }
        (notes(&staleness.warnings_in_words(), 10))
    }
}

pub(super) fn nomad_staleness(staleness: &NomadStaleness, most: usize) -> Markup {
    let rows = staleness.instances.iter().take(most).map(|row| {
        vec![Cell::Name(format!("{}/{}", row.namespace, row.service)), Cell::Words(stale::describe_gone(row))]
    });
    let all = counted(staleness.dead + staleness.alive, "service registration");
    html! {
        p { (count(staleness.dead)) " of " (all) " have lost their allocation or node." }
        (table("Registrations", &["Service", "Evidence"], rows.collect(), staleness.dead))
    }
}

fn finding(group: &Group, most: usize) -> Markup {
    let shown = &group.examples[..group.examples.len().min(most.div_ceil(40))];
    let more = group.count - shown.len() as u64;
    html! {
        article class={ "finding " (group.severity) } {
            h3 {
                span.badge { (group.severity) } " " code { (group.code) }
                @if group.count > 1 { span.aside { " × " (count(group.count)) } }
            }
            ul {
                @for example in shown { li { (clip_to(&describe_example(example), MAX_MESSAGE)) } }
                @if more > 0 { li.aside { "and " (count(more)) " more" } }
            }
            p.aside { (group.code.explanation()) }
            @for worded in advice_for(group, 1) { (advice(&worded)) }
        }
    }
}

pub(super) fn findings(diagnosis: &Diagnosis, most: usize) -> Markup {
    html! {
        p { (clip_to(&diagnosis.summary().1, 2 * MAX_MESSAGE)) }
        @for group in &diagnosis.findings { (finding(group, most)) }
        (notes(&diagnosis.notes_in_words(), 10))
    }
}

fn change_table(difference: &Difference, title: &str, all: &[DeltaRow], most: usize) -> Markup {
    let mut rows = Vec::new();
    for DeltaRow { name, delta } in all.iter().take(most) {
        let mut row = vec![Cell::Name(name.to_string())];
        row.extend([delta.added, delta.removed, delta.changed].map(Cell::count));
        row.push(Cell::Change(delta.bytes));
        if difference.target.is_some() {
            row.push(Cell::Change(delta.memory_bytes));
        }
        rows.push(row);
    }
    let titles = [title, "Added", "Removed", "Changed", "Size", "Est. memory"];
    table(&format!("By {}", title.to_lowercase()), &titles, rows, all.len() as u64)
}

pub(super) fn changes(difference: &Difference, most: usize) -> Markup {
    html! {
        p {
            "Since " (clip(&difference.old.file.to_string()))
            @if let Some(time) = difference.old.time { ", taken " (units::time(time)) }
            ". " (difference.summary())
        }
        @if let Some(growth) = &difference.growth { (facts(&describe_growth(growth))) }
        @for (title, rows) in difference.tables() { (change_table(difference, title, rows, most)) }
        (notes(&difference.describe_notes(), 10))
    }
}
