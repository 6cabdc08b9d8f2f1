//! The parts of the page below the verdict. Each lists at most `most` rows.

use maud::{Markup, html};

use super::table::{Cell, clip, clip_to, table};
use crate::{
    analysis::{
        diff::{Difference, tally::DeltaRow},
        doctor::report::Diagnosis,
        inspect::{Inspection, ranking::OwnerRow},
        memory::{model::Restore, profile::Basis},
        stale::{
            nomad::NomadStaleness,
            report::{ServiceRow, Staleness},
        },
    },
    render::{diff::describe_growth, doctor::describe_example, inspect, stale},
    units::{self, count, counted, seconds},
};

/// A message may hold several names.
const MAX_MESSAGE: usize = 400;

pub(super) fn facts(facts: &[(&str, String)]) -> Markup {
    html! { dl.facts { @for (label, value) in facts { dt { (label) } dd { (clip_to(value, MAX_MESSAGE)) } } } }
}

pub(super) fn notes(notes: &[String], most: usize) -> Markup {
    html! { @for note in notes.iter().take(most) { p.aside { (clip_to(note, 2 * MAX_MESSAGE)) } } }
}

/// A command that was cut would be wrong, so one that is too long is left out.
pub(super) fn command(command: Option<&String>) -> Markup {
    html! { @if let Some(command) = command.filter(|command| command.len() <= MAX_MESSAGE) { pre { code { (clip_to(command, usize::MAX)) } } } }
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

pub(super) fn owners(inspection: &Inspection, most: usize) -> Markup {
    let (state, peak) =
        (inspection.snapshot.state_bytes, inspection.restore.as_ref().map(|restore| restore.peak_rss_bytes));
    let sizes = |bytes: u64, memory: Option<u64>| {
        [Cell::Share(bytes, state)]
            .into_iter()
            .chain(memory.zip(peak).map(|(part, whole)| Cell::Share(part, whole)))
    };
    let owner = |owner: &OwnerRow| {
        [Cell::Name(inspect::owner_name(owner))]
            .into_iter()
            .chain(inspect::counts(owner).into_iter().map(Cell::count))
            .chain(sizes(owner.bytes, owner.memory_bytes))
            .collect()
    };
    let types = inspection.types.iter().map(|row| {
        [Cell::Name(row.name.clone()), Cell::count(row.count)]
            .into_iter()
            .chain(sizes(row.bytes, row.memory_bytes))
            .collect()
    });
    html! {
        @for (&dimension, ranking) in &inspection.owners.0 {
            @let (title, counts) = inspect::titles(dimension);
            (table(&format!("By {}", title.to_lowercase()), &[&[title], counts, &["Size", "Est. memory"]].concat(), ranking.top.iter().take(most).map(owner).collect(), ranking.owners))
            (notes(inspect::approximation(ranking).as_slice(), 1))
        }
        (table("By record type", &["Type", "Records", "Size", "Est. memory"], types.collect(), 0))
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
    let nodes = staleness.nodes.iter().take(most).map(|node| {
        vec![
            Cell::Name(node.name.to_string()),
            age(node.ruling.since),
            Cell::Words(node.ruling.evidence.describe().into()),
        ]
    });
    html! {
        p { (staleness.summary()) }
        (table("By service", &["Service", "Dead", "Spared", "Newest dead for", "Oldest dead for", "Frees", "Evidence"], rows.collect(), services.len() as u64))
        (table("Nodes", &["Node", "For at least", "Evidence"], nodes.collect(), staleness.nodes.len() as u64))
        @if let Some(cutoff) = staleness.cutoff { p.aside { "Ages are lower bounds. The cutoff is " (stale::describe_cutoff(cutoff)) "." } }
        (notes(&staleness.warnings, 10))
    }
}

pub(super) fn nomad_staleness(staleness: &NomadStaleness, most: usize) -> Markup {
    let rows = staleness.instances.iter().take(most).map(|row| {
        vec![Cell::Name(format!("{}/{}", row.namespace, row.service)), Cell::Words(stale::describe_gone(row))]
    });
    html! {
        p { (count(staleness.dead)) " of " (counted(staleness.dead + staleness.alive, "service registration")) " have lost their allocation or node." }
        (table("Registrations", &["Service", "Evidence"], rows.collect(), staleness.dead))
    }
}

pub(super) fn findings(diagnosis: &Diagnosis, most: usize) -> Markup {
    html! {
        p { (clip_to(&diagnosis.summary().1, 2 * MAX_MESSAGE)) }
        @for group in &diagnosis.findings {
            @let shown = group.examples.len().min(most.div_ceil(40));
            article class={ "finding " (group.severity) } {
                h3 { span.badge { (group.severity) } " " code { (group.code) } @if group.count > 1 { span.aside { " × " (count(group.count)) } } }
                ul {
                    @for example in &group.examples[..shown] { li { (clip_to(&describe_example(example), MAX_MESSAGE)) } }
                    @if group.count > shown as u64 { li.aside { "and " (count(group.count - shown as u64)) " more" } }
                }
                p.aside { (group.explanation) }
                (command(group.fix.as_ref()))
            }
        }
        (notes(&diagnosis.notes, 10))
    }
}

pub(super) fn changes(difference: &Difference, most: usize) -> Markup {
    let row = |DeltaRow { name, delta }: &DeltaRow| {
        let counts = [delta.added, delta.removed, delta.changed].map(Cell::count);
        [Cell::Name(name.to_string())]
            .into_iter()
            .chain(counts)
            .chain([Cell::Change(delta.bytes)])
            .chain(difference.target.map(|_| Cell::Change(delta.memory_bytes)))
            .collect()
    };
    html! {
        p {
            "Since " (clip(&difference.old.file.to_string())) @if let Some(time) = difference.old.time { ", taken " (units::time(time)) } ". "
            (difference.summary())
        }
        @if let Some(growth) = &difference.growth { (facts(&describe_growth(growth))) }
        @for (title, rows) in difference.tables() {
            (table(&format!("By {}", title.to_lowercase()), &[title, "Added", "Removed", "Changed", "Size", "Est. memory"], rows.iter().take(most).map(row).collect(), rows.len() as u64))
        }
        (notes(&difference.notes, 10))
    }
}
