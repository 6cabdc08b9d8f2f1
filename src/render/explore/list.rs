//! The list of rows.

use std::ops::Range;

use ratatui::{
    style::Stylize,
    text::{Line, Span},
};

use super::lines::{shorten, shorten_beside};
use crate::{
    base::{
        name_pattern::UNNAMED,
        text::Safe,
        units::{bytes, count, percent, share},
    },
    commands::explore::{
        browser::Browser,
        index::Index,
        tree::{GroupOwner, Measure, Totals, TreeRow},
    },
    product::any::AnyProduct,
    render::page::bar,
};

/// From this width on, the list has every figure and a bar.
const MIN_WIDTH_FOR_ALL_FIGURES: u16 = 76;

fn name_from(index: &Index, row: TreeRow, skipped: usize) -> String {
    let label = index.label(row);
    let name = label.name.get(skipped..).filter(|rest| !rest.is_empty()).unwrap_or(label.name);
    let name = if name.is_empty() { UNNAMED.as_bytes() } else { name };
    let name = index.state.catalog.scopes.get(label.scope).label(name);
    if label.kind.is_empty() { name.to_string() } else { format!("{} {name}", label.kind) }
}

pub(super) fn full_name(index: &Index, row: TreeRow) -> String {
    name_from(index, row, 0)
}

/// A row's name, without the folder that it is in.
pub(super) fn short_name(index: &Index, row: TreeRow) -> String {
    let parent = index.tree().ancestors(row).next().map(|id| index.tree().group(id));
    name_from(
        index,
        row,
        parent.filter(|parent| parent.owner == GroupOwner::Folder).map_or(0, |folder| folder.name.len()),
    )
}

fn title(measure: Measure) -> &'static str {
    match measure {
        Measure::Bytes => "Size",
        Measure::Memory => "Memory",
        Measure::Count => "Records",
    }
}

fn figure(index: &Index, totals: Totals, measure: Measure) -> String {
    match measure {
        Measure::Bytes => bytes(totals.bytes),
        Measure::Memory if index.model.is_none() => "…".into(),
        Measure::Memory => bytes(totals.memory),
        Measure::Count => count(totals.records),
    }
}

struct ListLayout {
    measures: Vec<Measure>,
    has_bars: bool,
    width: usize,
}

impl ListLayout {
    fn new(browser: &Browser, index: &Index, width: u16) -> Self {
        let has_room = width >= MIN_WIDTH_FOR_ALL_FIGURES;
        let measures = match index.product {
            _ if !has_room => vec![browser.measure],
            AnyProduct::Consul => vec![Measure::Count, Measure::Bytes, Measure::Memory],
            _ => vec![Measure::Count, Measure::Bytes],
        };
        Self { measures, has_bars: has_room, width: width.into() }
    }

    /// All that comes before the name.
    fn lead(&self, marker: &str, cell: impl Fn(Measure) -> String, share: &str, bar: &str) -> String {
        let cells: String = self.measures.iter().map(|&measure| format!("{:>10}", cell(measure))).collect();
        let bar = if self.has_bars { format!(" {bar:10}") } else { String::new() };
        format!("{marker:2}{cells} {share:>4}{bar} ")
    }

    fn header(&self, sorted_by: Measure) -> Line<'static> {
        let cell = |measure| format!("{}{}", if measure == sorted_by { "↓" } else { "" }, title(measure));
        Line::from(self.lead("", cell, "%", "") + "Name").dim()
    }

    fn row(&self, browser: &Browser, index: &Index, place: usize) -> Line<'static> {
        let (level, tree) = (&browser.level, index.tree());
        let row = level.rows[place];
        let (totals, label, is_marked) = (tree.totals(row), index.label(row), browser.is_marked(index, row));
        let part =
            share(totals.of(browser.measure), tree.totals(TreeRow::Group(level.group)).of(browser.measure));
        let marker =
            format!("{}{}", if place == level.cursor { '>' } else { ' ' }, if is_marked { '*' } else { ' ' });
        let mut lead =
            self.lead(&marker, |measure| figure(index, totals, measure), &percent(part), &bar(part));
        if label.is_critical {
            lead += "! ";
        }
        let room = self.width.saturating_sub(lead.chars().count() + 1);
        let name_of = if level.search.is_some() { full_name } else { short_name };
        let neighbour = level.rows.get(place.checked_sub(1).unwrap_or(1)).copied().unwrap_or(row);
        let mut name = Span::raw(shorten_beside(&name_of(index, row), &name_of(index, neighbour), room));
        let rest = room.saturating_sub(name.width());
        // A note that is cut to a few letters says nothing.
        let note = if rest > 8 { shorten(&Safe(label.note).to_string(), rest - 1) } else { String::new() };
        if label.is_critical && !is_marked && place != level.cursor {
            name = name.red();
        }
        let mut line = Line::from(vec![Span::raw(lead), name, Span::raw(format!(" {note}")).dim()]);
        if is_marked {
            line = line.yellow();
        }
        if place == level.cursor { line.reversed() } else { line }
    }
}

/// The names of the columns, and the rows at those places.
pub(super) fn lines(
    browser: &Browser,
    index: &Index,
    places: Range<usize>,
    width: u16,
) -> Vec<Line<'static>> {
    let (columns, rows) = (ListLayout::new(browser, index, width), browser.level.rows.len());
    let mut lines = vec![columns.header(browser.measure)];
    lines.extend(places.take_while(|&place| place < rows).map(|place| columns.row(browser, index, place)));
    if rows == 0 && !browser.is_reading() {
        lines.push(Line::from(match browser.level.search {
            Some(_) if browser.is_searching() => "  Searching…",
            Some(_) => "  Nothing here has that in its name.",
            None => "  The snapshot has no records.",
        }));
    }
    lines
}
