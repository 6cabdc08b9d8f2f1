//! Looks up in a snapshot the callers and the names that the log itself does not show.

use std::path::Path;

use bumpalo::Bump;

use super::{
    callers::Callers,
    recall::{Recall, TreeContents},
};
use crate::{
    base::{error::Result, text::Text},
    format::archive::source::Source,
    product::{
        any::AnyProduct,
        consul::{entry::Entry, log::touches, views::row::Row},
        log_request::read_msgpack,
        touch::{TouchKind, key_identity},
    },
};

struct SnapshotLookup<'a> {
    callers: &'a mut Callers,
    recall: &'a mut Recall,
    contents: TreeContents,
    arena: Bump,
}

impl SnapshotLookup<'_> {
    fn visit_consul(&mut self, entry: &Entry<'_>) {
        if let Row::Kv(kv) = entry.row {
            let identity = key_identity(kv.scope, kv.key);
            if self.recall.is_in_a_tree(&identity) {
                self.contents.insert(identity, Text::default());
            }
            return;
        }
        let record_type = entry.record_type();
        let has_names = touches::NAMED_RECORDS.contains(&record_type)
            && (self.recall.needs_names() || self.recall.has_trees());
        if !has_names {
            return;
        }
        for touch in touches::of_record(record_type, read_msgpack(entry.record.body(), &self.arena)) {
            self.recall.learn(&touch);
            if touch.kind == TouchKind::Service && self.recall.is_in_a_tree(&touch.identity()) {
                self.contents.insert(touch.identity(), touch.name);
            }
        }
    }
}

/// `folder` is a snapshot directory, which ends at `index`. What could be read counts even after an error.
pub(super) fn look_up(folder: &Path, index: u64, callers: &mut Callers, recall: &mut Recall) -> Result<()> {
    let mut lookup = SnapshotLookup { callers, recall, contents: TreeContents::new(), arena: Bump::new() };
    let (product, pass) = AnyProduct::open(&Source::open(folder)?)?;
    let scanned = product.walk(pass, |item| {
        lookup.arena.reset();
        if item.is_token() {
            lookup.callers.name_by_record(read_msgpack(item.record().body(), &lookup.arena));
        }
        if let Some(entry) = item.consul() {
            lookup.visit_consul(entry);
        }
    })?;
    scanned.require_intact()?;
    lookup.recall.add_snapshot(index, lookup.contents);
    Ok(())
}
