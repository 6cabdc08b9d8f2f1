//! Lays a page out for a terminal, or for a pipe.

use std::{io, io::Write};

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};
use textwrap::core::display_width;

use super::page::{Align, Block, Page, PageTable, Tone};
use crate::base::text::Safe;

/// Sentences are hard to read past this width.
const MAX_TEXT_WIDTH: usize = 100;

/// Below this width, tables lose their bars.
const MIN_WIDTH_FOR_BARS: u16 = 64;

#[derive(Clone, Copy)]
pub(crate) struct Screen {
    /// The number of columns, or `None` for a pipe, where nothing is wrapped.
    pub width: Option<u16>,
    pub colour: bool,
}

fn safe(text: &str) -> String {
    Safe(text.as_bytes()).to_string()
}

impl Screen {
    fn paint(self, style: Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.into() }
    }

    /// `lead` starts the first line, and the others are indented as far.
    pub fn wrap(self, lead: &str, text: &str) -> String {
        let Some(width) = self.width else { return format!("{lead}{}", safe(text)) };
        let indent = " ".repeat(display_width(lead));
        let options = textwrap::Options::new(usize::from(width).min(MAX_TEXT_WIDTH))
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .initial_indent(lead)
            .subsequent_indent(&indent);
        textwrap::fill(&safe(text), options)
    }

    fn table(self, table: &PageTable) -> String {
        let has_room = self.width.is_none_or(|width| width >= MIN_WIDTH_FOR_BARS);
        let is_shown = |align: Align| has_room || align != Align::Bar;
        let shown = |cells: Vec<&String>| {
            let cells = cells.into_iter().zip(&table.columns).filter(|(_, (_, align))| is_shown(*align));
            cells.map(|(cell, _)| safe(cell)).collect::<Vec<_>>()
        };
        let mut laid_out = comfy_table::Table::new();
        laid_out
            .load_style(presets::NOTHING)
            .set_header(shown(table.columns.iter().map(|(title, _)| title).collect()));
        laid_out.add_rows(table.rows.iter().map(|row| shown(row.iter().collect())));
        if let Some(width) = self.width {
            laid_out.set_width(width).set_content_arrangement(ContentArrangement::Dynamic);
        }
        let aligns = table.columns.iter().map(|(_, align)| *align).filter(|align| is_shown(*align));
        for (column, align) in laid_out.column_iter_mut().zip(aligns) {
            column.set_padding((if column.index == 0 { 0 } else { 2 }, 0));
            column.set_cell_alignment(if align == Align::Right {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
            if align != Align::Left && has_room {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        let text = laid_out.trim_fmt();
        let (titles, rows) = text.split_once('\n').unwrap_or((&text, ""));
        format!("{}\n{rows}", self.paint(Style::new().bold(), titles))
    }

    fn block(self, block: &Block) -> String {
        let lines = |lines: &mut dyn Iterator<Item = String>| lines.collect::<Vec<_>>().join("\n");
        match block {
            Block::Heading(text) => self.paint(Style::new().bold(), &self.wrap("", text)),
            Block::Paragraph(tone, text) => {
                let style = match tone {
                    Tone::Plain => Style::new(),
                    Tone::Good => AnsiColor::Green.on_default(),
                    Tone::Warning => AnsiColor::Yellow.on_default(),
                    Tone::Bad => AnsiColor::Red.on_default(),
                };
                self.paint(style, &self.wrap("", text))
            }
            Block::List(items) => lines(&mut items.iter().map(|item| self.wrap("- ", item))),
            Block::Fields(fields) => {
                let width = fields.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
                lines(&mut fields.iter().map(|(label, value)| self.wrap(&format!("{label:width$}  "), value)))
            }
            Block::Table(table) => self.table(table),
            Block::Commands(label, commands) => {
                let mut text = self.wrap("", &format!("{label}:"));
                for command in commands {
                    text.push('\n');
                    text += &self.paint(AnsiColor::Cyan.on_default(), &format!("  {}", safe(command)));
                }
                text
            }
        }
    }

    pub fn write(self, page: &Page, out: &mut impl Write) -> io::Result<()> {
        let mut gap = "";
        for block in &page.0 {
            let gap_before = if matches!(block, Block::Commands(..)) { "" } else { gap };
            writeln!(out, "{gap_before}{}", self.block(block))?;
            gap = if matches!(block, Block::Heading(_)) { "" } else { "\n" };
        }
        Ok(())
    }
}
