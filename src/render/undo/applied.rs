//! The page of `apply`, for an undo's plan. It shows names, and never a value or a secret.

use serde::Serialize;

use super::{add_lists, count_kinds, tally};
use crate::{
    commands::apply::{report::Left, restore::report::Restored},
    render::{
        apply::{add_list, describe_failure, in_words},
        error,
        page::{Page, Report, Tone},
    },
};

#[derive(Serialize)]
struct RestoredJson<'a> {
    #[serde(flatten)]
    report: &'a Restored,
    failed: Vec<Left<String>>,
    error: Option<String>,
}

impl Restored {
    fn summary(&self) -> String {
        let things = count_kinds(self.put_back.iter().map(|thing| thing.kind));
        let sentence = if self.dry_run {
            format!("Nothing was changed. With --yes, this would put back {things} at {}.", self.address)
        } else {
            format!("Put back {things} at {}.", self.address)
        };
        let numbers = [
            ("Linked again", self.relinked.len() as u64),
            ("Conflicts", self.conflicts.len() as u64),
            ("Already back", self.already_back),
            ("Failed", self.failed.len() as u64),
        ];
        sentence + &tally(&numbers)
    }
}

impl Report for Restored {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let tone = if self.has_failed() {
            Tone::Bad
        } else if self.dry_run || !self.conflicts.is_empty() {
            Tone::Plain
        } else {
            Tone::Good
        };
        page.say(tone, self.summary());
        let failed = self.failed.iter().map(|left| format!("{}: {}", left.what, describe_failure(&left.why)));
        add_list(&mut page, "Failed", failed);
        let missing = self.missing_links.iter().map(|link| format!("{} had {}", link.holder, link.target));
        add_list(&mut page, "Not linked, because the policy or role is not there", missing);
        if self.dry_run {
            add_lists(&mut page, &self.put_back, &self.relinked, &self.conflicts);
        } else {
            add_lists(&mut page, &[], &[], &self.conflicts);
        }
        page
    }

    fn json(&self) -> impl Serialize {
        let failed = in_words(&self.failed, describe_failure);
        RestoredJson { report: self, failed, error: self.error.as_ref().map(error::describe) }
    }
}
