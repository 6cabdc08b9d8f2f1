//! The registrations that are dead, or look it.

use jiff::Timestamp;
use maud::{Markup, html};

use super::{
    table::{Cell, HtmlTable},
    words::Words,
};
use crate::{
    base::units::seconds,
    commands::stale::StaleReport,
    evidence::verdict::Ruling,
    product::staleness::{ServiceRow, Staleness},
    render::{evidence::describe_cutoff, stale},
};

/// The cell of an age. It counts back from the snapshot's last known time, and sorts by whole minutes.
fn age(staleness: &Staleness, since: Option<Timestamp>, lead: &str) -> Cell {
    match since.zip(staleness.now()).filter(|(since, now)| since < now) {
        Some((since, now)) => {
            let age = now.duration_since(since);
            Cell::Figure(format!("{lead}{}", seconds(age.as_secs_f64())), age.as_secs() / 60)
        }
        None => Cell::Figure("-".into(), -1),
    }
}

/// The verdict, the evidence and the age.
fn ruling_cells(staleness: &Staleness, ruling: Ruling, is_sidecar: bool) -> [Cell; 3] {
    let verdict = if ruling.is_dead() { "dead" } else { "kept" };
    [
        Cell::Short(if is_sidecar { format!("{verdict} sidecar") } else { verdict.into() }),
        Cell::Short(ruling.evidence.describe().into()),
        age(staleness, ruling.since, &stale::words_before_age(ruling)),
    ]
}

pub(super) fn names(staleness: &Staleness, room: usize) -> Markup {
    let suspects = &staleness.instances;
    let shows_owners = suspects.iter().any(stale::id_hides_owner);
    let rows = suspects.iter().map(|row| {
        let mut cells = vec![Cell::Name(row.id.to_string()), Cell::Short(row.node.to_string())];
        cells.extend(ruling_cells(staleness, row.ruling, row.sidecar));
        cells.push(Cell::Short(row.service.to_string()));
        if shows_owners {
            cells.push(Cell::Short(row.owner.as_ref().map(ToString::to_string).unwrap_or_default()));
        }
        cells
    });
    let table = HtmlTable {
        caption: "Instances that are dead, or look it",
        titles: &["Instance", "Node", "Verdict", "Evidence", "Age", "Service", "Owner"],
        total: staleness.suspects,
        room,
        lister: Some("snaptool stale --instances"),
    };
    html! { div #dead-names { (table.of(rows)) } }
}

fn service_table(staleness: &Staleness, room: usize) -> Markup {
    let services: Vec<&ServiceRow> =
        staleness.services.iter().filter(|service| service.counts.dead + service.counts.spared > 0).collect();
    let table = HtmlTable {
        caption: "By service",
        titles: &["Service", "Dead", "Kept", "Newest", "Oldest", "Frees memory", "Evidence"],
        total: services.len() as u64,
        room,
        lister: Some("snaptool stale --format json"),
    };
    table.of(services.iter().map(|service| {
        let lead = if stale::has_dates_of_last_change(service) { "unchanged for " } else { "dead for " };
        vec![
            Cell::Name(service.name.to_string()),
            Cell::count(service.counts.dead),
            Cell::count(service.counts.spared),
            age(staleness, service.since, lead),
            age(staleness, service.oldest_since, lead),
            if staleness.clock.is_some() {
                Cell::bytes(service.frees.memory_bytes)
            } else {
                Cell::Figure("-".into(), -1)
            },
            Cell::Words(stale::describe_service(service)),
        ]
    }))
}

fn node_table(staleness: &Staleness, room: usize) -> Markup {
    let table = HtmlTable {
        caption: "Nodes that are dead, or look it",
        titles: &["Node", "Verdict", "Evidence", "Age"],
        total: staleness.nodes.len() as u64,
        room,
        lister: Some("snaptool stale --format json"),
    };
    table.of(staleness.nodes.iter().map(|node| {
        let mut cells = vec![Cell::Name(node.name.to_string())];
        cells.extend(ruling_cells(staleness, node.ruling, false));
        cells
    }))
}

/// `room` is that of each table but `names`.
pub(super) fn section(report: &StaleReport, names: &Markup, words: &Words, room: usize) -> Markup {
    let staleness = &report.staleness;
    html! {
        p { (words.prose(&report.summary())) }
        (words.notes(&report.warnings_in_words()))
        (service_table(staleness, room))
        (names)
        (node_table(staleness, room))
        p.aside {
            "An age is a lower bound. Nothing shows when a pod left an inventory, only when its record last \
             changed."
            @if let Some(cutoff) = staleness.cutoff { " The cutoff is " (describe_cutoff(cutoff)) "." }
        }
    }
}
