//! The page of `show`.

mod access;
pub(crate) mod catalog;
mod keys;

use super::page::{Align, Block, Page, Report, Tone};
use crate::{
    base::{
        finding::words_of,
        name_pattern::UNNAMED,
        names::same_name,
        shell::shell_word,
        text::Text,
        units::{all_of, bytes, count, counted},
    },
    commands::show::{
        ShowKind,
        report::{Cost, Excerpt, Shown, ShownThing, ThingView},
    },
};

pub(super) fn describe_near_names(near: &[Text]) -> String {
    match near {
        [] => "No name comes near it.".into(),
        [one] => format!("The nearest name is {one}."),
        _ => format!("The nearest names are {}.", all_of(near)),
    }
}

fn or_unnamed(name: &Text) -> String {
    if name.0.is_empty() { UNNAMED.into() } else { name.to_string() }
}

/// `a, b and 4 more`
fn join<T>(listed: &Excerpt<T>, describe: impl Fn(&T) -> String) -> String {
    join_with(", ", listed, describe)
}

fn join_with<T>(separator: &str, listed: &Excerpt<T>, describe: impl Fn(&T) -> String) -> String {
    let shown = listed.items.iter().map(describe).collect::<Vec<_>>().join(separator);
    match listed.left_out() {
        0 => shown,
        more => format!("{shown} and {} more", count(more)),
    }
}

/// Labelled lines. The lists that turn out empty are named together at the end.
#[derive(Default)]
struct PageFields {
    lines: Vec<(&'static str, String)>,
    lacking: Vec<String>,
}

impl PageFields {
    /// Adds a field, which is left out if it is empty.
    fn text(&mut self, label: &'static str, text: impl ToString) {
        let text = text.to_string();
        if !text.is_empty() {
            self.lines.push((label, text));
        }
    }

    fn list(&mut self, label: &'static str, items: String) {
        if items.is_empty() {
            self.lacking.push(label.to_lowercase());
        } else {
            self.lines.push((label, items));
        }
    }

    /// One item to a line.
    fn rows<T>(&mut self, label: &'static str, listed: &Excerpt<T>, describe: impl Fn(&T) -> String) {
        let mut rows = listed.items.iter().map(describe);
        self.list(label, rows.next().unwrap_or_default());
        self.lines.extend(rows.map(|row| ("", row)));
        if listed.left_out() > 0 {
            self.text("", format!("and {} more", count(listed.left_out())));
        }
    }

    fn into_block(mut self, cost: Cost) -> Block {
        self.text("Has no", self.lacking.join(", "));
        if cost.records > 0 {
            let (size, memory) = (bytes(cost.bytes), bytes(cost.memory_bytes));
            let records = counted(cost.records, "record");
            self.text("Cost", format!("{records}, {size}; an estimated {memory} in a restore"));
        }
        Block::Fields(self.lines)
    }
}

/// A narrow page has fewer columns in its tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Room {
    Wide,
    Narrow,
}

pub(super) fn thing_page(thing: &ShownThing, room: Room) -> Page {
    let (mut page, mut fields, name) = (Page::default(), PageFields::default(), &thing.name);
    match &thing.view {
        ThingView::Service(view) => catalog::service(name, view, room, &mut page, &mut fields),
        ThingView::Node(view) => catalog::node(name, view, room, &mut page, &mut fields),
        ThingView::Key(view) => keys::key(name, view, &mut page, &mut fields),
        ThingView::Session(view) => keys::session(name, view, &mut page, &mut fields),
        ThingView::Token(view) => access::token(name, view, &mut page, &mut fields),
        ThingView::Policy(view) => access::policy(name, view, &mut page, &mut fields),
    }
    page.push(fields.into_block(thing.cost));
    page
}

/// What tells a thing from the others that match.
fn in_brief(thing: &ShownThing) -> String {
    match &thing.view {
        ThingView::Service(view) => catalog::describe_counts(view.catalog.counts),
        ThingView::Node(view) => catalog::describe_counts(view.catalog.counts),
        ThingView::Key(view) if view.is_deleted => "deleted".into(),
        ThingView::Key(view) if view.lock.is_some() => "held as a lock".into(),
        ThingView::Key(view) => format!("a value of {}", bytes(view.value_bytes)),
        ThingView::Session(view) => format!("{} on {}", view.id, view.node),
        ThingView::Token(view) => view.owner.as_ref().unwrap_or(&view.description).to_string(),
        ThingView::Policy(view) => {
            format!("{}, {}", counted(view.tokens.count, "token"), counted(view.roles.count, "role"))
        }
    }
}

fn add_overview(kind: ShowKind, things: &[&ShownThing], left_out: u64, page: &mut Page) {
    let columns = [("Name", Align::Left), ("In brief", Align::Left), ("Size", Align::Right)];
    // Accessors are long, and all tokens have much the same size.
    let shown = if kind == ShowKind::Token { 2 } else { columns.len() };
    let row = |thing: &&ShownThing| {
        [thing.name.to_string(), in_brief(thing), bytes(thing.cost.bytes)][..shown].to_vec()
    };
    page.table(&columns[..shown], things.iter().map(row));
    if left_out > 0 {
        page.say(Tone::Plain, format!("{} more are left out. --top lists more.", count(left_out)));
    }
}

impl Shown {
    /// The place of the one match that is meant: the only one, or the only one that has the very name.
    fn meant(&self) -> Option<usize> {
        let things = &self.matches.items;
        if self.matches.count == 1 {
            return (!things.is_empty()).then_some(0);
        }
        let mut exact = (0..things.len()).filter(|&place| same_name(&things[place].name.0, &self.pattern.0));
        exact.next().filter(|_| exact.next().is_none())
    }

    fn add_matches(&self, page: &mut Page) {
        let (noun, pattern) = (self.kind.noun(), shell_word(&self.pattern.0));
        let mut others: Vec<&ShownThing> = self.matches.items.iter().collect();
        if let Some(place) = self.meant() {
            page.0.extend(thing_page(others.remove(place), Room::Wide).0);
            others.retain(|thing| thing.cost.records > 0);
            if !others.is_empty() {
                page.push(Block::Heading("These match too".into()));
            }
        } else if others.is_empty() {
            let near = describe_near_names(&self.near);
            page.say(Tone::Warning, format!("No {noun} in this snapshot matches {pattern}. {near}"));
        } else {
            let by = if self.kind == ShowKind::Session { "the start of its ID" } else { "its name" };
            let things = counted(self.matches.count, noun);
            page.say(Tone::Plain, format!("{things} match {pattern}. Give one by {by} to see all about it."));
        }
        add_overview(self.kind, &others, self.matches.left_out(), page);
    }
}

impl Report for Shown {
    fn page(&self) -> Page {
        let mut page = Page::default();
        if self.partial {
            page.say(Tone::Bad, "The snapshot is damaged, and this covers only what could be read.");
        }
        self.add_matches(&mut page);
        page.list("About the file", words_of(&self.notes));
        page
    }
}
