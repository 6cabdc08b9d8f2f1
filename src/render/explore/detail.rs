//! What is shown about the row under the cursor.

use ratatui::{style::Stylize, text::Line};
use serde_json::Value as Json;

use super::{
    lines::{field, lay_out, shorten},
    list::{full_name, short_name},
};
use crate::{
    base::{
        text::Safe,
        units::{bytes, count, counted, percent, share},
    },
    commands::explore::{
        detail::Detail,
        index::Index,
        tree::{ROOT, TreeRow},
    },
    render::{
        page::{Block, Page, Tone},
        show::{Room, thing_page},
    },
};

/// From this width on, a view has all its columns.
const MIN_WIDE_WIDTH: u16 = 70;

/// The two limits bound the time that laying out a huge record takes.
const MAX_RECORD_LINES: usize = 2000;
const MAX_VALUE_CHARACTERS: usize = 4000;
const MAX_INDENT: usize = 16;

fn describe_size(index: &Index, row: TreeRow) -> String {
    let totals = index.tree().totals(row);
    let part = percent(share(totals.bytes, index.tree().totals(TreeRow::Group(ROOT)).bytes));
    let mut text =
        format!("{}, {}, {part} of the state.", counted(totals.records, "record"), bytes(totals.bytes));
    if index.model.is_some() {
        text += &format!(" An estimated {} in a restore.", bytes(totals.memory));
    }
    text
}

/// The row's name and figures. They can change while the file is read, and a thing's view has its own.
pub(super) fn heading(
    index: &Index,
    row: TreeRow,
    detail: Option<&Detail>,
    width: u16,
) -> Vec<Line<'static>> {
    if detail.is_some_and(|detail| detail.thing.is_some()) {
        return Vec::new();
    }
    let label = index.label(row);
    let mut page = Page::default();
    page.push(Block::Heading(format!("{} {}", full_name(index, row), Safe(label.note))));
    if label.is_critical {
        page.say(Tone::Bad, "It is critical.");
    }
    page.say(Tone::Plain, describe_size(index, row));
    if detail.is_none() {
        page.say(Tone::Plain, "Looking it up…");
    }
    lay_out(page, width)
}

fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Bool(flag) => !flag,
        Json::Number(number) => number.as_u64() == Some(0),
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(fields) => fields.values().all(is_empty),
    }
}

/// A decoded record as an outline.
struct OutlineWriter {
    lines: Vec<Line<'static>>,
    width: u16,
}

impl OutlineWriter {
    fn add_text(&mut self, indent: usize, label: &str, text: &str) {
        let mut shown: String = text.chars().take(MAX_VALUE_CHARACTERS).collect();
        if shown.len() < text.len() {
            shown += &format!("… ({} more)", bytes((text.len() - shown.len()) as u64));
        }
        self.lines.extend(field(indent.min(MAX_INDENT), label, &shown, self.width));
    }

    fn add_parts(&mut self, indent: usize, value: &Json) {
        if let Json::Object(fields) = value {
            for (name, field) in fields.iter().filter(|(_, field)| !is_empty(field)) {
                self.add(indent, &format!("{name}:"), field);
            }
        }
        for item in value.as_array().into_iter().flatten() {
            self.add(indent, "-", item);
        }
    }

    fn add(&mut self, indent: usize, label: &str, value: &Json) {
        match value {
            _ if self.lines.len() >= MAX_RECORD_LINES => {}
            Json::String(text) => self.add_text(indent, label, text),
            Json::Array(_) | Json::Object(_) => {
                self.add_text(indent, label, "");
                self.add_parts(indent + 2, value);
            }
            _ => self.add_text(indent, label, &value.to_string()),
        }
    }
}

fn record_lines(ordinal: u32, content: &Json, width: u16) -> Vec<Line<'static>> {
    let title = format!("Record {}, without empty fields", count(ordinal.into()));
    let mut outline = OutlineWriter { lines: vec![Line::from(title).bold()], width };
    match content {
        Json::Null => outline.lines.push("It can't be decoded.".into()),
        Json::Array(_) | Json::Object(_) => outline.add_parts(0, content),
        _ => outline.add(0, "Value:", content),
    }
    if outline.lines.len() >= MAX_RECORD_LINES {
        outline.lines.push(Line::from("`snaptool decode` prints the rest.").dim());
    }
    outline.lines
}

/// What follows the heading.
pub(super) fn body(index: &Index, detail: &Detail, width: u16) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    if let Some(thing) = &detail.thing {
        lines =
            lay_out(thing_page(thing, if width < MIN_WIDE_WIDTH { Room::Narrow } else { Room::Wide }), width);
    }
    if let Some((ordinal, content)) = &detail.record {
        lines.push(Line::default());
        lines.extend(record_lines(*ordinal, content, width));
    }
    // While the file is read, they would soon be out of date.
    if !detail.largest.is_empty() && index.scanned.is_some() {
        lines.extend([Line::default(), Line::from("The largest in it").bold()]);
        for &row in &detail.largest {
            let name = shorten(&short_name(index, row), usize::from(width).saturating_sub(12));
            lines.push(format!("{:>10}  {name}", bytes(index.tree().totals(row).bytes)).into());
        }
    }
    lines
}
