//! Lays a page out as Markdown, for a comment or a summary in CI.

use std::{io, io::Write};

use super::page::{Align, Block, Page, PageTable};
use crate::base::text::Safe;

/// Text that can start no markup, link, mention or emoji.
fn plain(text: &str) -> String {
    let mut out = String::new();
    for c in Safe(text.as_bytes()).to_string().chars() {
        match c {
            '<' => out.push_str("&lt;"),
            '>' => out.push_str("&gt;"),
            '&' => out.push_str("&amp;"),
            // Mentions are found after escapes are undone, so only an invisible character stops them.
            '@' => out.push_str("@&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '!' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out.replace("://", ":&#8203;//").replace("www.", "www&#8203;.")
}

fn table_line(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn table(table: &PageTable) -> Vec<String> {
    let rule = |align: Align| if align == Align::Right { "---:" } else { "---" };
    let mut lines = vec![
        table_line(table.columns.iter().map(|(title, _)| plain(title))),
        table_line(table.columns.iter().map(|(_, align)| rule(*align).to_owned())),
    ];
    for row in &table.rows {
        lines.push(table_line(row.iter().map(|cell| plain(cell))));
    }
    lines
}

pub(crate) fn write(page: &Page, out: &mut impl Write) -> io::Result<()> {
    let blocks = page.0.iter().map(|block| match block {
        Block::Heading(text) => vec![format!("### {}", plain(text))],
        Block::Paragraph(_, text) => vec![plain(text)],
        Block::List(items) => items.iter().map(|item| format!("- {}", plain(item))).collect(),
        Block::Fields(fields) => {
            fields.iter().map(|(label, value)| format!("- **{label}:** {}", plain(value))).collect()
        }
        Block::Table(rows) => table(rows),
        // Unlike a fence, an indented block can't be closed by what is in it.
        Block::Commands(label, commands) => std::iter::once(format!("{}:\n", plain(label)))
            .chain(commands.iter().map(|command| format!("    {}", Safe(command.as_bytes()))))
            .collect(),
    });
    writeln!(out, "{}", blocks.map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n"))
}
