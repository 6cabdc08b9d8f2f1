//! The page of `redact`.

use super::page::{Align, Page, Report, Tone};
use crate::{
    edit::redact::Redacted,
    units::{count, counted},
};

impl Report for Redacted {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(Tone::Good, format!(
            "Wrote {}, which passes verify for Consul {}. Replaced {}, and {} of a credential inside other text.",
            self.output, self.target, counted(self.replaced.values().sum(), "value"), counted(self.copies, "copy"),
        ));
        page.table(
            &[("Type", Align::Left), ("Replaced", Align::Right)],
            self.replaced.iter().map(|(kind, n)| vec![kind.to_string(), count(*n)]),
        );
        page.list(
            "Dropped, because snaptool doesn't know where their secrets are",
            self.dropped.iter().map(|(kind, n)| format!("{kind}: {}", counted(*n, "record"))),
        );
        page.say(Tone::Warning, "Names stay: those of nodes, services, checks, keys, sessions and policies, with addresses, tags, descriptions and \
            policy rules. So does the length of every value. Look at `snaptool decode --show-secrets` before you share the file. \
            Its tokens and its CA no longer work, so it is no backup.");
        page.list("Notes", self.notes.iter().cloned());
        page
    }
}
