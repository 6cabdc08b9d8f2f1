//! A report as sentences and tables, before any layout. Its strings are escaped when it is laid out.

use crate::base::{steps::Steps, units::count};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Good,
    Warning,
    Bad,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Align {
    /// Text that may wrap.
    Left,
    /// A figure, which never wraps.
    Right,
    /// A picture of a figure, which is left out when there is no room.
    Bar,
}

pub(crate) struct PageTable {
    pub columns: Vec<(String, Align)>,
    pub rows: Vec<Vec<String>>,
}

pub(crate) enum Block {
    /// Sits right above the next block.
    Heading(String),
    Paragraph(Tone, String),
    List(Vec<String>),
    Fields(Vec<(&'static str, String)>),
    Table(PageTable),
    /// A label, and commands that are never wrapped, so that they can be copied.
    Commands(String, Vec<String>),
}

#[derive(Default)]
pub(crate) struct Page(pub Vec<Block>);

/// A report that people read too.
pub(crate) trait Report: serde::Serialize {
    fn page(&self) -> Page;

    /// The report itself, unless it holds warnings or advice that must be put into words first.
    fn json(&self) -> impl serde::Serialize {
        self
    }
}

impl Page {
    pub fn push(&mut self, block: Block) {
        self.0.push(block);
    }

    pub fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.push(Block::Paragraph(tone, text.into()));
    }

    /// The commands to run next, after what they affect.
    pub fn advise(&mut self, steps: &Steps) {
        if let Some(reach) = &steps.reach {
            self.say(Tone::Plain, reach);
        }
        self.push(Block::Commands("Next".into(), steps.commands()));
    }

    /// A list under a heading, unless it is empty.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<String> = items.into_iter().collect();
        if !items.is_empty() {
            self.0.extend([Block::Heading(heading.into()), Block::List(items)]);
        }
    }

    /// Like [`Self::list`], with at most `limit` items and the number of the others.
    pub fn short_list(&mut self, heading: &str, limit: usize, mut items: impl Iterator<Item = String>) {
        let mut shown: Vec<String> = items.by_ref().take(limit).collect();
        let more = items.count();
        if more > 0 {
            shown.push(format!("and {} more in --format json", count(more as u64)));
        }
        self.list(heading, shown);
    }

    /// Values beside their labels, unless there are none.
    pub fn fields(&mut self, fields: Vec<(&'static str, String)>) {
        if !fields.is_empty() {
            self.push(Block::Fields(fields));
        }
    }

    /// Commands under a label, unless there are none.
    pub fn commands(&mut self, label: &str, commands: Vec<String>) {
        if !commands.is_empty() {
            self.push(Block::Commands(label.into(), commands));
        }
    }

    /// A table whose first column has names, and whose others have figures.
    pub fn figures(&mut self, titles: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
        let align = |place: usize| if place == 0 { Align::Left } else { Align::Right };
        let columns: Vec<_> =
            titles.iter().enumerate().map(|(place, &title)| (title, align(place))).collect();
        self.table(&columns, rows);
    }

    /// A table, unless it is empty.
    pub fn table(&mut self, columns: &[(&str, Align)], rows: impl IntoIterator<Item = Vec<String>>) {
        let rows: Vec<Vec<String>> = rows.into_iter().collect();
        if !rows.is_empty() {
            self.push(Block::Table(PageTable {
                columns: columns.iter().map(|&(title, align)| (title.into(), align)).collect(),
                rows,
            }));
        }
    }
}

/// A share of ten cells, in eighths.
pub(crate) fn bar(share: f64) -> String {
    let eighths = (share.clamp(0.0, 1.0) * 80.0).round() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// Values over time in at most `cells` cells, each as high as the largest value in it.
pub(crate) fn sparkline(values: &[u64], cells: usize) -> String {
    let top = values.iter().copied().max().unwrap_or(0).max(1);
    let highest = values.chunks(values.len().div_ceil(cells).max(1)).filter_map(|values| values.iter().max());
    highest
        .map(|&value| {
            ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(value as f64 / top as f64 * 7.0).round() as usize]
        })
        .collect()
}
