//! The page of `apply`, for an undo's plan. It shows names, and never a value or a secret.

use serde::Serialize;

use super::{add_lists, count_kinds};
use crate::{
    commands::apply::{executor::Executed, restore::report::Restored},
    render::{
        apply::add_list,
        page::{Page, Report},
    },
};

impl Report for Executed<Restored> {
    fn page(&self) -> Page {
        let (mut page, changes) = (Page::default(), &self.changes);
        let things = count_kinds(changes.put_back.iter().map(|thing| thing.kind));
        let numbers = [
            ("Linked again", changes.relinked.len() as u64),
            ("Conflicts", changes.conflicts.len() as u64),
            ("Already back", changes.already_back),
        ];
        self.add_summary(
            &mut page,
            ["Put back", "put back"],
            &format!("{things} at"),
            &numbers,
            changes.conflicts.is_empty(),
        );
        add_list(&mut page, "Failed", self.failed.iter().map(ToString::to_string));
        let missing = changes.missing_links.iter().map(|link| format!("{} had {}", link.holder, link.target));
        add_list(&mut page, "Not linked, because the policy or role is not there", missing);
        if self.dry_run {
            add_lists(&mut page, &changes.put_back, &changes.relinked, &changes.conflicts);
        } else {
            add_lists(&mut page, &[], &[], &changes.conflicts);
        }
        page
    }

    fn json(&self) -> impl Serialize {
        self.json_with(None)
    }
}
