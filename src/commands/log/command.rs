//! What a write in a log is called.

use crate::{
    format::raftlog::{
        chunks::{Wholeness, Write},
        entry::LogEntry,
    },
    product::{any::AnyProduct, log_request::IGNORABLE},
};

pub(crate) fn type_byte(entry: &LogEntry<'_>) -> Option<u8> {
    entry.data.first().filter(|_| entry.is_command()).map(|byte| byte & !IGNORABLE)
}

/// The name of its command, or of raft's own kind of entry.
pub(crate) fn name(write: &Write<'_>, product: AnyProduct) -> String {
    if write.wholeness != Wholeness::Whole {
        return "IncompleteChunks".into();
    }
    match type_byte(&write.entry) {
        Some(_) => product.command_name(&write.entry.data),
        None => write.entry.kind_name().into(),
    }
}

/// The same, for a log that may be of a program that we don't know.
pub(super) fn name_in(write: &Write<'_>, product: Option<AnyProduct>) -> String {
    product.map_or_else(|| write.entry.kind_name().into(), |product| name(write, product))
}
