//! What has changed since the snapshot that the report is compared with.

use maud::{Markup, html};

use super::{
    table::{Cell, HtmlTable},
    words::Words,
};
use crate::{
    base::{
        finding::words_of,
        units,
        units::{all_counted, signed_bytes},
    },
    commands::diff::{
        report::{ChangedRecord, Difference},
        tally::{Delta, DeltaRow, How},
    },
    product::consul::views::register::CatalogPart,
    render::diff::describe_growth,
};

fn noun(part: CatalogPart) -> &'static str {
    match part {
        CatalogPart::Node => "node",
        CatalogPart::Service => "instance",
        CatalogPart::Sidecar => "sidecar",
        CatalogPart::Check => "check",
    }
}

/// `2 nodes, 5 checks and 1 other record were added`
fn describe_side(difference: &Difference, figure: fn(&Delta) -> u64, verb: &str) -> String {
    let of_part = |part: CatalogPart| {
        let row = difference.catalog.iter().find(|row| row.part == part);
        (row.map_or(0, |row| figure(&row.delta)), noun(part))
    };
    let [nodes, instances, sidecars, checks] = CatalogPart::ALL.map(of_part);
    let all = figure(&difference.total);
    let in_catalog = nodes.0 + instances.0 + sidecars.0 + checks.0;
    let others = (all - in_catalog, if in_catalog > 0 { "other record" } else { "record" });
    let counts = all_counted([nodes, instances, sidecars, checks, others]);
    match all {
        0 => format!("nothing was {verb}"),
        1 => format!("{counts} was {verb}"),
        _ => format!("{counts} were {verb}"),
    }
}

pub(super) fn headline(difference: &Difference) -> String {
    let old = &difference.old;
    let taken = old.time.map(|time| format!(" of {}", units::time(time))).unwrap_or_default();
    format!(
        "Compared with {}{taken}, {}; {}. The state changed by {}.{}",
        old.file,
        describe_side(difference, |delta| delta.added, "added"),
        describe_side(difference, |delta| delta.removed, "removed"),
        signed_bytes(difference.total.bytes),
        if difference.partial { " A snapshot is damaged, so this is partial." } else { "" }
    )
}

fn delta_cells(difference: &Difference, name: String, delta: &Delta) -> Vec<Cell> {
    let mut row = vec![Cell::Name(name)];
    row.extend([delta.added, delta.removed, delta.changed].map(Cell::count));
    row.push(Cell::Change(delta.bytes));
    if difference.target.is_some() {
        row.push(Cell::Change(delta.memory_bytes));
    }
    row
}

fn catalog_table(difference: &Difference) -> Markup {
    let rows = difference.catalog.iter();
    let rows = rows.map(|row| delta_cells(difference, format!("{}s", noun(row.part)), &row.delta));
    HtmlTable::small("The catalog", &["Part", "Added", "Removed", "Changed", "Size", "Est. memory"]).of(rows)
}

fn owner_table(difference: &Difference, title: &str, all: &[DeltaRow], room: usize) -> Markup {
    let table = HtmlTable {
        caption: &format!("Records by {}", title.to_lowercase()),
        titles: &[title, "Added", "Removed", "Changed", "Size", "Est. memory"],
        total: all.len() as u64,
        room,
        lister: Some("snaptool diff --format json"),
    };
    table.of(all.iter().map(|row| delta_cells(difference, row.name.to_string(), &row.delta)))
}

/// Nodes and instances come first, and what only hangs on them last.
fn rank(change: &ChangedRecord) -> u8 {
    match change.part {
        Some(CatalogPart::Node) => 0,
        Some(CatalogPart::Service) => 1,
        None => 2,
        Some(CatalogPart::Sidecar) => 3,
        Some(CatalogPart::Check) => 4,
    }
}

/// What was added, removed and changed, by name.
pub(super) fn names(difference: &Difference, room: usize) -> Markup {
    let mut changes: Vec<&ChangedRecord> = difference.changes.iter().collect();
    // Checks change all the time, and must not take the room of what came and went.
    changes.sort_by_key(|change| (change.change == How::Changed, rank(change)));
    let rows = changes.into_iter().map(|change| {
        vec![
            Cell::Name(change.name.to_string()),
            Cell::Short(change.part.map_or(change.kind.as_str(), |part| noun(part)).into()),
            Cell::Short(change.change.to_string()),
        ]
    });
    let table = HtmlTable {
        caption: "Added, removed and changed",
        titles: &["Name", "Kind", "Change"],
        total: difference.total.added + difference.total.removed + difference.total.changed,
        room,
        lister: Some("snaptool diff --details"),
    };
    html! { div #changed-names { (table.of(rows)) } }
}

/// `room` is that of each table but `names`.
pub(super) fn section(difference: &Difference, names: &Markup, words: &Words, room: usize) -> Markup {
    html! {
        p { (difference.summary()) }
        @if let Some(growth) = &difference.growth { (words.facts(&describe_growth(growth))) }
        (words.notes(&words_of(&difference.notes)))
        (catalog_table(difference))
        (names)
        @for (title, rows) in difference.tables() { (owner_table(difference, title, rows, room)) }
    }
}
