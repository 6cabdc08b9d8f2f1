//! The page of `redact` for Nomad.

use crate::{
    product::nomad::redact::Redacted,
    render::{
        log::describe_source_note,
        page::{Page, Report, Tone},
        redact::page_of_counts,
    },
};

const WHAT_STAYS: &str = "Names stay: those of nodes, jobs, tasks, services, variables and environment \
    variables, with addresses, attributes, task events and policy rules. So does the length of nearly every \
    value. Look at `snaptool decode --show-secrets` before you share the file. Its tokens, jobs and \
    variables no longer work, so it is no backup.";

impl Report for Redacted {
    fn page(&self) -> Page {
        let written = format!("Wrote {}, which passes verify for Nomad {}.", self.output, self.target);
        let mut page = page_of_counts(&written, &self.counts);
        page.say(Tone::Warning, WHAT_STAYS);
        page.list("Notes", self.source_notes.iter().map(describe_source_note));
        page
    }
}
