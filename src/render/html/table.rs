//! Tables that the page's script can sort and search. They read well without it too.

use maud::{Markup, html};

use crate::{
    text::Safe,
    units::{bytes, count, percent, share, signed_bytes},
};

const MAX_NAME: usize = 160;

/// From this many rows on, a table has a search box.
const SEARCHABLE: usize = 2;

pub(super) enum Cell {
    Name(String),
    Words(String),
    /// What is shown, and what it sorts by.
    Figure(String, i64),
    /// The same, with a bar for its share of a whole.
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

    fn is_number(&self) -> bool {
        !matches!(self, Self::Name(_) | Self::Words(_))
    }

    fn markup(&self) -> Markup {
        html! {
            @match self {
                Self::Name(name) => th.name scope="row" { (clip(name)) },
                Self::Words(words) => td.words { (clip_to(words, 300)) },
                Self::Figure(shown, value) => td.number data-value=(value) { (shown) },
                Self::Share(part, whole) => td.number data-value=(part) {
                    (bytes(*part))
                    @let fraction = share(*part, *whole);
                    meter value=(format!("{fraction:.3}")) title=(percent(fraction)) {}
                },
                Self::Change(change) => td.number.grew[*change > 0].shrank[*change < 0] data-value=(change) {
                    (signed_bytes(*change))
                },
            }
        }
    }
}

/// Nothing if there are no rows. `total` is how many there would be with no limit.
pub(super) fn table(caption: &str, titles: &[&str], rows: Vec<Vec<Cell>>, total: u64) -> Markup {
    html! {
        @if let Some(first) = rows.first() {
            div.table {
                div.table-head {
                    h3 { (caption) }
                    @if rows.len() >= SEARCHABLE {
                        input type="search" placeholder="Search" aria-label={ "Search: " (caption) } hidden;
                    }
                }
                div.scroll tabindex="0" role="region" aria-label=(caption) {
                    table {
                        thead { tr {
                            @for (title, cell) in titles.iter().zip(first) {
                                th.number[cell.is_number()] scope="col" { button type="button" { (title) } }
                            }
                        } }
                        tbody { @for row in &rows { tr { @for cell in row { (cell.markup()) } } } }
                    }
                }
                @if total > rows.len() as u64 {
                    p.aside { "The largest " (rows.len()) " of " (count(total)) "." }
                }
            }
        }
    }
}

pub(super) fn clip_to(text: &str, most: usize) -> String {
    let clipped: String = text.chars().take(most).chain(text.chars().nth(most).map(|_| '…')).collect();
    Safe(clipped.as_bytes()).to_string()
}

pub(super) fn clip(name: &str) -> String {
    clip_to(name, MAX_NAME)
}
