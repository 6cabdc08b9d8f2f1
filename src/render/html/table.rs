//! Tables that the page's script can sort and search. Their first rows read well without it too.
//!
//! The further rows are packed as text, which takes a quarter of the room: a line for each row, and a tab
//! between cells. A cell that is like the one above it is empty.

use maud::{Markup, html};

use crate::base::{
    text::Safe,
    units::{bytes, count, percent, share, signed_bytes},
};

const MAX_NAME: usize = 160;
const MAX_WORDS: usize = 400;

/// From this many rows on, a table has a search box.
const SEARCHABLE: usize = 2;

/// How many rows are written as HTML.
const UNPACKED_ROWS: usize = 50;

pub(super) enum Cell {
    Name(String),
    /// A name that is not the row's own, or a few words.
    Short(String),
    Words(String),
    /// What is shown, and what it sorts by.
    Figure(String, i64),
    /// Bytes, and the whole that they are a share of.
    Share(u64, u64),
    Change(i64),
}

impl Cell {
    pub fn count(n: u64) -> Self {
        Self::Figure(count(n), n as i64)
    }

    pub fn bytes(n: u64) -> Self {
        Self::Figure(bytes(n), n as i64)
    }

    /// What it sorts by, if it is a number.
    fn value(&self) -> Option<i64> {
        match *self {
            Self::Name(_) | Self::Short(_) | Self::Words(_) => None,
            Self::Figure(_, value) | Self::Change(value) => Some(value),
            Self::Share(part, _) => Some(part as i64),
        }
    }

    /// The cell's text, which is never empty, and has no tab or line end.
    fn text(&self) -> String {
        match self {
            Self::Name(text) | Self::Short(text) | Self::Words(text) if text.is_empty() => "-".into(),
            Self::Name(name) | Self::Short(name) => clip(name),
            Self::Words(words) => clip_to(words, MAX_WORDS),
            Self::Figure(shown, _) => shown.clone(),
            Self::Share(part, _) => bytes(*part),
            Self::Change(change) => signed_bytes(*change),
        }
    }

    fn markup(&self) -> Markup {
        let text = self.text();
        html! {
            @match *self {
                Self::Name(_) => th.name scope="row" { (text) },
                Self::Short(_) => td.short { (text) },
                Self::Words(_) => td.words { (text) },
                Self::Figure(_, value) => td.number data-value=(value) { (text) },
                Self::Share(part, whole) => td.number data-value=(part) {
                    @let fraction = share(part, whole);
                    (text) " " span.share { (percent(fraction)) }
                    meter value=(format!("{fraction:.3}")) {}
                },
                Self::Change(change) => td.number.change data-value=(change) { (text) },
            }
        }
    }

    /// A number has its value first, and a share its percentage and its fraction last.
    fn packed(&self) -> String {
        match (self, self.value()) {
            (&Self::Share(part, whole), _) => {
                let fraction = share(part, whole);
                format!("{part}|{}|{}|{fraction:.3}", self.text(), percent(fraction))
            }
            (_, Some(value)) => format!("{value}|{}", self.text()),
            (_, None) => self.text(),
        }
    }
}

pub(super) struct HtmlTable<'a> {
    pub caption: &'a str,
    pub titles: &'a [&'a str],
    /// How many rows there would be with no limit.
    pub total: u64,
    /// The bytes that its rows may take.
    pub room: usize,
    /// A command that lists the rows for which there is no room.
    pub lister: Option<&'a str>,
}

/// The rows that fit.
#[derive(Default)]
struct TableBody {
    count: usize,
    /// Which columns hold numbers.
    numbers: Vec<bool>,
    unpacked: Vec<Markup>,
    packed: Vec<Markup>,
}

fn packed_line(cells: &[String], above: &[String]) -> Markup {
    let cells = cells.iter().enumerate();
    let cells = cells.map(|(column, cell)| if above.get(column) == Some(cell) { "" } else { cell.as_str() });
    html! { (cells.collect::<Vec<_>>().join("\t")) "\n" }
}

impl TableBody {
    fn new(rows: impl IntoIterator<Item = Vec<Cell>>, mut room: usize) -> Self {
        let (mut body, mut above) = (Self::default(), Vec::new());
        for row in rows {
            let (written, place) = if body.count < UNPACKED_ROWS {
                (html! { tr { @for cell in &row { (cell.markup()) } } }, &mut body.unpacked)
            } else {
                let cells: Vec<String> = row.iter().map(Cell::packed).collect();
                let line = packed_line(&cells, &above);
                above = cells;
                (line, &mut body.packed)
            };
            let Some(left) = room.checked_sub(written.0.len()) else { break };
            room = left;
            place.push(written);
            if body.count == 0 {
                body.numbers = row.iter().map(|cell| cell.value().is_some()).collect();
            }
            body.count += 1;
        }
        body
    }
}

impl<'a> HtmlTable<'a> {
    /// Makes a table with no search box. This is for a table whose rows are few by nature.
    pub fn small(caption: &'a str, titles: &'a [&'a str]) -> Self {
        Self { caption, titles, total: 0, room: usize::MAX, lister: None }
    }

    fn left_out(&self, shown: u64) -> Markup {
        html! {
            @if self.total > shown {
                p.aside.left-out {
                    "This page has the first " (count(shown)) " of " (count(self.total)) " rows, so a search "
                    "misses the other " (count(self.total - shown)) "."
                    @if let Some(command) = self.lister { " " code { (command) } " lists more." }
                }
            }
        }
    }

    /// Nothing if there are no rows.
    pub fn of(&self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Markup {
        let body = TableBody::new(rows, self.room);
        html! {
            @if body.count > 0 || self.total > 0 {
                div.table {
                    div.table-head {
                        h3 { (self.caption) }
                        @if body.count >= SEARCHABLE {
                            input type="search" placeholder="Search" aria-label={ "Search: " (self.caption) }
                                hidden;
                        }
                    }
                    div.scroll tabindex="0" role="region" aria-label=(self.caption) {
                        table {
                            thead { tr {
                                @for (title, is_number) in self.titles.iter().zip(&body.numbers) {
                                    th.number[*is_number] scope="col" { button type="button" { (title) } }
                                }
                            } }
                            tbody { @for row in &body.unpacked { (row) } }
                        }
                    }
                    template { @for line in &body.packed { (line) } }
                    p.aside.status role="status" {
                        @if !body.packed.is_empty() { "The further rows need JavaScript." }
                    }
                    (self.left_out(body.count as u64))
                }
            }
        }
    }
}

pub(super) fn clip_to(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", Safe(&text.as_bytes()[..end])),
        None => Safe(text.as_bytes()).to_string(),
    }
}

pub(super) fn clip(name: &str) -> String {
    clip_to(name, MAX_NAME)
}
