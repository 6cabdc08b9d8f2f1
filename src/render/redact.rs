//! The page of `redact`.

use std::fmt::Display;

use serde::Serialize;

use super::{
    log::describe_source_note,
    page::{Align, Page, Report, Tone},
};
use crate::{
    base::units::{all_of, count, counted},
    product::{consul::redact::Redacted, redaction::Replacements},
};

const WHAT_STAYS: &str = "Names stay: those of nodes, services, checks, keys, sessions and policies, with \
    addresses, tags, descriptions and policy rules. So does the length of every value. Look at \
    `snaptool decode --show-secrets` before you share the file. Its tokens and its CA no longer work, so it \
    is no backup.";

#[derive(Serialize)]
struct RedactedJson<'a> {
    #[serde(flatten)]
    redacted: &'a Redacted,
    notes: Vec<String>,
}

fn describe_notes(redacted: &Redacted) -> Vec<String> {
    let mut notes: Vec<String> = redacted.source_notes.iter().map(describe_source_note).collect();
    if let Some(finding) = &redacted.newer_version {
        let consequence = "All text in such a field is replaced, since it may be a secret.";
        notes.push(format!("{} {consequence}", finding.message));
    }
    notes
}

fn describe_kept(redacted: &Redacted) -> Vec<String> {
    let mut kept = Vec::new();
    if !redacted.kept_prefixes.is_empty() {
        let keys = counted(redacted.kept_keys, "key");
        kept.push(format!("The values of {keys} under {}", all_of(&redacted.kept_prefixes)));
    }
    if !redacted.kept_meta.is_empty() {
        kept.push(format!("The metadata named {}", all_of(&redacted.kept_meta)));
    }
    kept
}

/// How the page starts for any product. `written` is its first sentence.
pub(super) fn page_of_counts<T: Display>(written: &str, counts: &Replacements<T>) -> Page {
    let values = counted(counts.replaced.values().sum(), "value");
    let copies = counted(counts.copies, "copy");
    let mut page = Page::default();
    page.say(
        Tone::Good,
        format!("{written} Replaced {values}, and {copies} of a credential inside other text."),
    );
    page.table(
        &[("Type", Align::Left), ("Replaced", Align::Right)],
        counts.replaced.iter().map(|(kind, n)| vec![kind.to_string(), count(*n)]),
    );
    page.list(
        "Dropped, because snaptool doesn't know where their secrets are",
        counts.dropped.iter().map(|(kind, n)| format!("{kind}: {}", counted(*n, "record"))),
    );
    page
}

impl Report for Redacted {
    fn page(&self) -> Page {
        let written = format!("Wrote {}, which passes verify for Consul {}.", self.output, self.target);
        let mut page = page_of_counts(&written, &self.counts);
        page.list("Kept as asked, but for tokens, session IDs and private keys", describe_kept(self));
        page.say(Tone::Warning, WHAT_STAYS);
        page.list("Notes", describe_notes(self));
        page
    }

    fn json(&self) -> impl Serialize {
        RedactedJson { redacted: self, notes: describe_notes(self) }
    }
}
