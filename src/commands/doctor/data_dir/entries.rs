//! The log entries on which a server panics.
//!
//! These are the ones of a type that it does not know, and those that are not msgpack at all. Only a
//! replay shows whether it can decode the fields of the others.

use std::ops::ControlFlow;

use crate::{
    base::{
        error::Result,
        finding::{Code, Finding},
    },
    commands::log::command,
    format::{
        raftlog::{chunks::Wholeness, entry::LogEntry, timeline::Timeline},
        wire::cursor::Cursor,
    },
    product::consul::{tables::RecordType, versions::Release},
};

/// A recovery names any further ones itself.
const MAX_FOUND: usize = 100;

/// Completes "entry N …".
fn fault_of(entry: &LogEntry<'_>, target: Release) -> Option<String> {
    let Some(type_byte) = command::type_byte(entry) else { return Some("is an empty command".into()) };
    let command = RecordType::from(type_byte);
    if command.is_applied_by(target) == Some(false) && !command::is_ignorable(entry) {
        return Some(format!("has type {type_byte} ({command}), which Consul {target} does not know"));
    }
    // Enterprise's own commands may be in any encoding.
    let community = Release { enterprise: false, ..target };
    let is_msgpack = command.is_applied_by(community) == Some(true) && !command.has_protobuf_command();
    if is_msgpack && Cursor::new(&entry.data[1..]).skip().is_err() {
        return Some(format!("({command}) can't be decoded"));
    }
    None
}

/// Looks at the entries after the index `after`, and returns the indexes of those that it reports.
pub(super) fn examine(
    timeline: &Timeline,
    after: u64,
    target: Release,
    findings: &mut Vec<Finding>,
) -> Result<Vec<u64>> {
    let mut indexes = Vec::new();
    timeline.read(after, u64::MAX, &mut |write| {
        let entry = &write.entry;
        if entry.is_command()
            && write.wholeness == Wholeness::Whole
            && let Some(fault) = fault_of(entry, target)
        {
            findings.push(Finding::new(
                Code::EntryUnsupported,
                None,
                format!("entry {} {fault}", entry.index),
            ));
            indexes.push(entry.index);
        }
        if indexes.len() < MAX_FOUND { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(indexes)
}
