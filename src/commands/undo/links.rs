//! The tokens and roles that named a deleted policy or role.
//!
//! A deletion leaves their links in place. The API hides such a link, and the next write to its holder
//! drops it. So the holders are looked up in the states around the deletion, and not in the newest one.

use std::collections::BTreeSet;

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use super::{kind::UndoKind, plan::PlannedLink, rows::RowHasher};
use crate::{base::error::Result, format::archive::source::Source, product::consul::entry::Entry};

/// By the identity of a token or a role, its links to what was deleted.
#[derive(Default)]
pub(super) struct Holders(pub HashMap<u64, BTreeSet<PlannedLink>>);

/// The ID under which the API knows a thing that has one.
pub(super) fn id_of(entry: &Entry<'_>) -> String {
    let field = if UndoKind::of(entry) == Some(UndoKind::Token) { "AccessorID" } else { "ID" };
    String::from_utf8_lossy(entry.fields(&Bump::new()).text(field)).into()
}

pub(super) fn links_of(entry: &Entry<'_>) -> Vec<PlannedLink> {
    let mut links = Vec::new();
    if matches!(UndoKind::of(entry), Some(UndoKind::Token | UndoKind::Role))
        && let Some(descriptor) = entry.record_type().descriptor()
    {
        descriptor.visit_references(entry.record.body(), |reference, id| {
            if let Some(kind @ (UndoKind::Policy | UndoKind::Role)) = UndoKind::of_type(reference.target) {
                links.push(PlannedLink { kind, id: String::from_utf8_lossy(id).into() });
            }
        });
    }
    links
}

impl Holders {
    pub fn id_of_target(entry: &Entry<'_>) -> Option<String> {
        UndoKind::of(entry)?.link_field().map(|_| id_of(entry))
    }

    pub fn find(
        &mut self,
        rows: &RowHasher<'_>,
        states: [&Source; 2],
        targets: &HashSet<String>,
    ) -> Result<()> {
        if targets.is_empty() {
            return Ok(());
        }
        for state in states {
            rows.read(state, |met| {
                for link in links_of(met.entry) {
                    if targets.contains(&link.id) {
                        self.0.entry(met.identity).or_default().insert(link);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
