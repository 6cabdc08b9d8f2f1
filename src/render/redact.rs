//! The page of `redact`.

use super::page::{Page, Report, Tone};
use crate::{
    base::{
        finding::words_of,
        units::{all_of, count, counted},
    },
    commands::redact::Redacted,
};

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

impl Report for Redacted {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (values, copies) = (counted(self.replaced.values().sum(), "value"), counted(self.copies, "copy"));
        let version = self.target.map(|target| format!(" {target}")).unwrap_or_default();
        page.say(Tone::Good, format!(
            "Wrote {}, which passes verify for {}{version}. Replaced {values}, and {copies} of a credential \
             inside other text.",
            self.output, self.product
        ));
        page.figures(
            &["Type", "Replaced"],
            self.replaced.iter().map(|(table, n)| vec![table.to_string(), count(*n)]),
        );
        page.list(
            "Dropped, because snaptool doesn't know where their secrets are",
            self.dropped.iter().map(|(table, n)| format!("{table}: {}", counted(*n, "record"))),
        );
        page.list("Kept as asked, but for tokens, session IDs and private keys", describe_kept(self));
        page.say(Tone::Warning, self.product.conventions().stays_unredacted);
        page.list("Notes", words_of(&self.notes));
        page
    }
}
