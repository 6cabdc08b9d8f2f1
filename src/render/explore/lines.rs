//! Text as lines of a given width. Whatever comes from a snapshot is escaped on its way through.

use ratatui::{
    style::{Color, Style, Stylize},
    text::{Line, Span},
};
use textwrap::core::display_width;

use crate::{
    base::text::Safe,
    render::{
        page::{Block, Page, Tone},
        terminal::Screen,
    },
};

/// Below this width, a field's value starts right after its label.
const MIN_WIDTH_FOR_ALIGNED_FIELDS: u16 = 60;

/// Takes as many of the characters as fit.
fn fitting(characters: impl Iterator<Item = char>, mut room: usize) -> Vec<char> {
    let mut fitting = Vec::new();
    for character in characters {
        let Some(rest) = room.checked_sub(display_width(character.encode_utf8(&mut [0; 4]))) else { break };
        room = rest;
        fitting.push(character);
    }
    fitting
}

/// Cuts out the middle, since names that programs make differ at the start or near the end.
pub(super) fn shorten(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.into();
    }
    let room = width.saturating_sub(1);
    let (start, end) = (fitting(text.chars(), room / 3), fitting(text.chars().rev(), room - room / 3));
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// The same, but if that leaves it like its `neighbour`, it starts at the word in which the two differ.
pub(super) fn shorten_beside(text: &str, neighbour: &str, width: usize) -> String {
    let short = shorten(text, width);
    let difference = text.char_indices().zip(neighbour.chars()).find(|((_, own), other)| own != other);
    let Some(((at, _), _)) = difference.filter(|_| short == shorten(neighbour, width)) else { return short };
    let word = text[..at].rfind(['-', '_', '/', '.', ':', ' ']).map_or(0, |separator| separator + 1);
    let start = if display_width(&text[word..at]) < width / 2 { word } else { at };
    let middle = fitting(text[start..].chars(), width.saturating_sub(2));
    format!("…{}…", String::from_iter(middle))
}

/// `label: value`, with the label dim. Its later lines are indented by two more than the first.
pub(super) fn field(indent: usize, label: &str, value: &str, width: u16) -> Vec<Line<'static>> {
    let lead = format!("{:indent$}{}", "", Safe(label.as_bytes()));
    let text = format!("{lead} {}", Safe(value.as_bytes()));
    let hanging = " ".repeat(indent + 2);
    let options = textwrap::Options::new(width.into())
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .subsequent_indent(&hanging);
    let line = |part: &str| match part.strip_prefix(&lead).filter(|_| !label.is_empty()) {
        Some(rest) => Line::from(vec![Span::raw(lead.clone()).dim(), Span::raw(rest.to_owned())]),
        None => Line::from(part.to_owned()),
    };
    textwrap::wrap(&text, options).iter().map(|part| line(part)).collect()
}

pub(super) fn style_of(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => Style::new().fg(Color::Green),
        Tone::Warning => Style::new().fg(Color::Yellow),
        Tone::Bad => Style::new().fg(Color::Red),
    }
}

fn block_lines(block: Block, width: u16) -> Vec<Line<'static>> {
    let (first, others) = match &block {
        Block::Fields(fields) if width < MIN_WIDTH_FOR_ALIGNED_FIELDS => {
            let lines = |(label, value): &(&str, String)| match *label {
                "" => field(1, "", value, width),
                _ => field(0, &format!("{label}:"), value, width),
            };
            return fields.iter().flat_map(lines).collect();
        }
        Block::Paragraph(tone, _) => (style_of(*tone), style_of(*tone)),
        Block::Heading(_) => (Style::new().bold(), Style::new().bold()),
        Block::Table(_) => (Style::new().bold(), Style::new()),
        _ => (Style::new(), Style::new()),
    };
    let mut text = Vec::new();
    // Writing to memory can't fail.
    let _ = Screen { width: Some(width), colour: false }.write(&Page(vec![block]), &mut text);
    let styled =
        |(at, line): (usize, &str)| Line::styled(line.to_owned(), if at == 0 { first } else { others });
    String::from_utf8_lossy(&text).lines().enumerate().map(styled).collect()
}

pub(super) fn lay_out(page: Page, width: u16) -> Vec<Line<'static>> {
    let (mut lines, mut needs_gap) = (Vec::new(), false);
    for block in page.0 {
        if needs_gap {
            lines.push(Line::default());
        }
        needs_gap = !matches!(block, Block::Heading(_));
        lines.extend(block_lines(block, width));
    }
    lines
}
