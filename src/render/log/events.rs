//! Writes as a table for people: when, who, and what was done to what.

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    base::{
        text::Safe,
        units::{counted, some_of},
    },
    commands::log::{
        callers::{Caller, CallerKind},
        events::Event,
    },
    product::touch::{Touch, TouchKind},
    render::page::{Align, Block, Page, Report, Tone},
};

/// The most that are shown of the things that one write does the same to. JSON has them all.
const TARGETS_SHOWN: usize = 8;

/// The caller's token's description, and enough of the accessor to find it.
pub(super) fn describe_caller(caller: &Caller) -> String {
    match caller.description.as_ref().filter(|description| !description.0.is_empty()) {
        Some(description) => format!("{description} ({})", caller.label()),
        None => caller.label(),
    }
}

/// What the labels of these callers mean.
pub(super) fn explain_callers<'a>(callers: impl Iterator<Item = &'a Caller> + Clone) -> Vec<String> {
    let meanings = [
        (
            CallerKind::UnknownToken,
            "The caller \"unknown-N\" used a token that no snapshot here has and the log does not create. \
             N is the index of its first request.",
        ),
        (CallerKind::NoToken, "The caller \"no token\" is a server, or a client that sent no token."),
        (
            CallerKind::NotRecorded,
            "The caller is \"not recorded\" where that kind of request carries none, as with Consul's \
             changes to ACLs.",
        ),
    ];
    let is_shown = |kind: CallerKind| callers.clone().any(|caller| caller.kind == kind);
    meanings.into_iter().filter(|(kind, _)| is_shown(*kind)).map(|(_, meaning)| meaning.into()).collect()
}

pub(super) fn explain_marks<'a>(mut events: impl Iterator<Item = &'a Event> + Clone) -> Vec<String> {
    let mut notes = Vec::new();
    if events.clone().any(|event| event.attempt) {
        notes.push(
            "An attempt is a conditional write. The log does not record whether it took effect.".into(),
        );
    }
    if events.any(|event| event.recovered) {
        notes.push("A recovered entry was found in the store's free pages.".into());
    }
    notes
}

fn describe_target(touch: &Touch) -> String {
    let Touch { kind, name, id, node, status, .. } = touch;
    let mut text = match kind {
        TouchKind::Prefix if name.0.is_empty() => "all keys".into(),
        TouchKind::Key | TouchKind::Command => name.to_string(),
        TouchKind::Prefix => format!("{name}*"),
        TouchKind::Coordinate => format!("coordinates of {name}"),
        _ if name.0.is_empty() => format!("{} {id}", kind.noun()),
        TouchKind::Token | TouchKind::Session => {
            format!("{} \"{name}\" {}", kind.noun(), Safe(id.0.get(..8).unwrap_or(&id.0)))
        }
        TouchKind::Service if id != name => format!("service {name} ({id})"),
        _ => format!("{} {name}", kind.noun()),
    };
    if matches!(kind, TouchKind::Service | TouchKind::Check) && !node.0.is_empty() {
        text += &format!(" on {node}");
    }
    text = touch.scope().label(text.as_bytes()).to_string();
    if !status.0.is_empty() {
        text += &format!(" as {status}");
    }
    match (touch.takes_along, kind) {
        (0, _) => text,
        (known, TouchKind::Node) => format!("{text} (with {})", counted(known, "known instance")),
        (known, _) => format!("{text} ({})", counted(known, "known key")),
    }
}

/// A write has a row for each of its operations.
fn rows_of(event: &Event, time_format: &str) -> Vec<Vec<String>> {
    let time = event.time.map_or("-".into(), |time| time.strftime(time_format).to_string());
    let marks = [(event.attempt, " (attempt)"), (event.recovered, " (recovered)")];
    let marks: String = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark).collect();
    let mut rows = Vec::new();
    for touches in event.touches.chunk_by(|a, b| a.op == b.op) {
        let operation = if touches[0].op.0.is_empty() { "-".into() } else { touches[0].op.to_string() };
        rows.push(vec![
            time.clone(),
            event.index.to_string(),
            describe_caller(&event.caller),
            operation + &marks,
            some_of(touches.iter().map(describe_target), TARGETS_SHOWN),
        ]);
    }
    rows
}

/// `title` gets the date if all the writes are of one day, which leaves the table more room.
pub(super) fn add_table(page: &mut Page, title: &str, events: &[Event]) {
    if events.is_empty() {
        return;
    }
    let day = |time: Timestamp| time.strftime("%Y-%m-%d").to_string();
    let mut days = events.iter().filter_map(|event| event.time).map(day);
    let (when, time_format) = match days.next() {
        None => (String::new(), ""),
        Some(first) if days.all(|other| other == first) => (format!(" (on {first}, in UTC)"), "%H:%M:%S"),
        Some(_) => (" (in UTC)".into(), "%Y-%m-%d %H:%M:%S"),
    };
    page.push(Block::Heading(format!("{title}{when}")));
    let columns = [
        ("Time", Align::Right),
        ("Index", Align::Right),
        ("Caller", Align::Left),
        ("Operation", Align::Left),
        ("Target", Align::Left),
    ];
    page.table(&columns, events.iter().flat_map(|event| rows_of(event, time_format)));
}

/// Every write that was asked for.
#[derive(Serialize)]
pub(crate) struct EventList(pub Vec<Event>);

impl Report for EventList {
    fn page(&self) -> Page {
        let mut page = Page::default();
        if self.0.is_empty() {
            page.say(Tone::Plain, "No entry was found.");
        }
        add_table(&mut page, &counted(self.0.len() as u64, "write"), &self.0);
        let callers = explain_callers(self.0.iter().map(|event| &event.caller));
        page.list("Notes", [explain_marks(self.0.iter()), callers].concat());
        page
    }
}
