//! The page of `redact` for Nomad.

use crate::{
    edit::redact::nomad::Redacted,
    render::{
        log::describe_source_note,
        page::{Align, Page, Report, Tone},
    },
    units::{count, counted},
};

const WHAT_STAYS: &str = "Names stay: those of nodes, jobs, tasks, services, variables and environment \
    variables, with addresses, attributes, task events and policy rules. So does the length of nearly every \
    value. Look at `snaptool decode --show-secrets` before you share the file. Its tokens, jobs and \
    variables no longer work, so it is no backup.";

impl Report for Redacted {
    fn page(&self) -> Page {
        let counts = &self.counts;
        let written = format!("Wrote {}, which passes verify for Nomad {}.", self.output, self.target);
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
        page.say(Tone::Warning, WHAT_STAYS);
        page.list("Notes", self.source_notes.iter().map(describe_source_note));
        page
    }
}
