//! Keys and sessions.

use super::{PageFields, access::describe_rule, catalog::describe_status, join, or_unnamed};
use crate::{
    base::{
        text::Text,
        units::{all_of, bytes, counted},
    },
    commands::show::report::{KeyPage, LockHolder, SessionPage},
    render::page::{Page, Tone},
};

fn describe_holder(holder: &LockHolder) -> String {
    match (&holder.name, &holder.node) {
        (Some(name), Some(node)) => {
            format!("held by the session {} on {node} ({})", or_unnamed(name), holder.session)
        }
        _ => format!("held by the session {}, which the snapshot lacks", holder.session),
    }
}

pub(super) fn key(name: &Text, view: &KeyPage, page: &mut Page, fields: &mut PageFields) {
    if view.is_deleted {
        page.say(Tone::Plain, format!("The key {name} was deleted, and this is its tombstone."));
        fields.text("Deleted", format!("at raft index {}", view.modify_index));
    } else {
        page.say(Tone::Plain, format!("The key {name} has a value of {}.", bytes(view.value_bytes)));
        fields.text("Value", &view.value);
        if view.flags != 0 {
            fields.text("Flags", view.flags);
        }
        fields.text("Changed", format!("at raft index {}", view.modify_index));
        fields.list("Lock", view.lock.as_ref().map(describe_holder).unwrap_or_default());
    }
    fields.list("Policy rules", join(&view.rules, describe_rule));
}

pub(super) fn session(name: &Text, view: &SessionPage, page: &mut Page, fields: &mut PageFields) {
    let held = match (view.locks.count, view.deletes_locks) {
        (0, _) => "holds no lock.".into(),
        (locks, true) => format!("holds {}. When it ends, its keys are deleted.", counted(locks, "lock")),
        (locks, false) => format!("holds {}. When it ends, its keys are released.", counted(locks, "lock")),
    };
    page.say(Tone::Plain, format!("The session {name} {held}"));
    fields.text("ID", &view.id);
    fields.text("Node", format!("{}, which {}", view.node, describe_status(view.node_status)));
    fields.text("TTL", if view.ttl.0.is_empty() { "none".into() } else { view.ttl.to_string() });
    fields.list("Checks", all_of(&view.checks));
    fields.rows("Locks", &view.locks, Text::to_string);
    fields.list("Queries", join(&view.queries, or_unnamed));
}
