//! The page of `log`.

use super::{
    events,
    events::{describe_caller, explain_callers, explain_marks},
};
use crate::{
    base::{
        units,
        units::{all_of, bytes, count, counted, percent, seconds, share, some_of},
    },
    commands::log::{
        events::Event,
        rate::Rate,
        summary::{Count, Hole, LogReport},
    },
    format::raftlog::Backend,
    product::{any::AnyProduct, touch::Touch},
    render::page::{Align, Page, Report, Tone, sparkline},
};

/// The limit for lists of patterns, terms and changes of membership. JSON has more.
const SHOWN: usize = 5;

fn describe_hole(hole: &Hole) -> String {
    let meaning = if hole.covered {
        "A snapshot covers it, as after a restore, so a server does not need it."
    } else {
        "No snapshot beside the log covers it, so a server dies at its start."
    };
    format!("The log has a hole: it lacks index {}. {meaning}", hole.indexes)
}

fn describe_rate(rate: &Rate) -> String {
    let mut text = format!(
        "On average there were {:.1} entries a second. The peak was {:.1} a second, at {}.",
        rate.mean_per_second,
        rate.peak_per_second,
        units::time(rate.peak_at)
    );
    let mut causes = Vec::new();
    if let Some(writer) = &rate.peak_writer {
        causes.push(format!("{} were for {writer}", count(rate.peak_writer_entries)));
    }
    if let Some(caller) = rate.peak_caller.as_ref().filter(|caller| caller.is_token()) {
        causes.push(format!("{} came from {}", count(rate.peak_caller_entries), describe_caller(caller)));
    }
    if !causes.is_empty() {
        text += &format!(
            " Of the {} at that peak, {}.",
            counted(rate.peak_entries, "entry"),
            causes.join(", and ")
        );
    }
    text
}

impl LogReport {
    fn verdict(&self) -> String {
        let mut sentences = Vec::new();
        if self.partial {
            sentences.push("The store is damaged or in use, so this report is partial.".into());
        }
        let Some((first, last)) = self.first_index.zip(self.last_index) else {
            sentences.push("No entry was found.".into());
            return sentences.join(" ");
        };
        let entries = counted(self.entries, if self.filtered { "matching entry" } else { "entry" });
        let range =
            if first == last { format!("at index {first}") } else { format!("from index {first} to {last}") };
        sentences.push(format!(
            "This {} log has {entries}, {range}.",
            self.product.map_or("raft", AnyProduct::name)
        ));
        if self.product.is_none() {
            sentences.push(format!(
                "Nothing shows it to be of any of {}, so they are not decoded.",
                all_of(AnyProduct::ALL)
            ));
        }
        if self.recovered_entries > 0 {
            sentences
                .push(format!("{} of them were recovered from free pages.", count(self.recovered_entries)));
        }
        if let Some(top) =
            self.writers.first().filter(|top| top.entries > 1 && self.product.is_some() && !self.filtered)
        {
            sentences.push(format!(
                "The {} {} was written most, by {} ({}).",
                top.kind.noun(),
                top.name,
                counted(top.entries, "entry"),
                percent(share(top.entries, self.entries))
            ));
        }
        sentences.join(" ")
    }

    /// Sums and rates add nothing to a history that shows every write.
    fn has_unlisted_writes(&self) -> bool {
        self.writes > self.history.len() as u64
    }

    fn rate_facts(rate: &Rate) -> [(&'static str, String); 2] {
        let span = seconds(rate.end.duration_since(rate.start).as_secs_f64());
        let (start, cell) = (units::time(rate.start), seconds(rate.bucket_seconds as f64));
        [
            ("Rate", sparkline(&rate.entries, rate.entries.len().max(1))),
            ("Time", format!("The chart starts at {start} and covers {span}, with {cell} in each bar.")),
        ]
    }

    fn store_facts(&self) -> Vec<(&'static str, String)> {
        let terms =
            self.terms.iter().rev().map(|term| format!("{} from index {}", term.term, term.first_index));
        let mut facts = vec![("Terms", some_of(terms, SHOWN))];
        for change in self.memberships.iter().rev().take(SHOWN) {
            facts.push(("Members", format!("From index {}: {}", change.index, some_of(&change.servers, 9))));
        }
        let (size, free) = (bytes(self.file_bytes), bytes(self.free_bytes));
        let store = match self.backend {
            Backend::Bolt => {
                format!("BoltDB takes {size}, and {free} of that is free pages. A prune does not shrink it.")
            }
            Backend::Wal => {
                format!("raft-wal takes {size}, and {free} of that is set aside for later entries.")
            }
        };
        facts.push(("Store", store));
        facts
    }

    fn add_facts(&self, page: &mut Page) {
        let mut facts = Vec::new();
        match &self.rate {
            _ if !self.has_unlisted_writes() => {}
            Some(rate) => {
                page.say(Tone::Plain, describe_rate(rate));
                facts.extend(Self::rate_facts(rate));
            }
            None if self.product == Some(AnyProduct::Consul) => {
                page.say(Tone::Plain, "The entries have no times. Consul records them from 1.10.");
            }
            None => page.say(Tone::Plain, "The entries have no times."),
        }
        if !self.filtered {
            facts.extend(self.store_facts());
        }
        page.fields(facts);
    }

    fn add_history(&self, page: &mut Page) {
        let shown = self.history.len() as u64;
        let only_removals = self.history.iter().flat_map(|event| &event.touches).all(Touch::removes);
        let (clean_ups, others): (Vec<Event>, Vec<Event>) =
            self.history.iter().cloned().partition(|event| event.clean_up);
        if only_removals && !clean_ups.is_empty() && !others.is_empty() {
            events::add_table(page, "The matching writes, apart from clean-ups", &others);
            let title = format!(
                "The last {} of registrations and logins",
                counted(clean_ups.len() as u64, "clean-up")
            );
            events::add_table(page, &title, &clean_ups);
        } else if shown == self.writes {
            events::add_table(page, "The matching writes", &self.history);
        } else {
            events::add_table(page, &format!("The last {}", counted(shown, "matching write")), &self.history);
        }
        if shown > 0 && shown < self.writes {
            let all = count(self.writes);
            page.say(Tone::Plain, format!("Add --entries --format table to list all {all}."));
        }
    }

    fn add_writers(&self, page: &mut Page) {
        let mut rows = Vec::new();
        for writer in &self.writers {
            let operations = writer.operations.iter().map(|(name, n)| format!("{} {name}", count(*n)));
            let (kind, name) = (writer.kind.noun().into(), writer.name.to_string());
            rows.push(vec![kind, name, count(writer.entries), bytes(writer.bytes), some_of(operations, 3)]);
        }
        let unlisted = self.writers_total - self.writers.len() as u64;
        if unlisted > 0 {
            rows.push(vec![String::new(), format!("({} more)", count(unlisted))]);
        }
        let columns = [
            ("Kind", Align::Left),
            ("Written most", Align::Left),
            ("Entries", Align::Right),
            ("Size", Align::Right),
            ("Operations", Align::Left),
        ];
        page.table(&columns, rows);
    }

    fn figures(&self, row: &Count) -> [String; 3] {
        [count(row.entries), percent(share(row.entries, self.entries)), bytes(row.bytes)]
    }

    fn add_callers(&self, page: &mut Page) {
        let mut rows = Vec::new();
        for row in &self.callers {
            let name = match (&row.caller.accessor, &row.caller.description) {
                (Some(_), Some(description)) => description.to_string(),
                _ => describe_caller(&row.caller),
            };
            let accessor = row.caller.accessor.clone().unwrap_or_default().to_string();
            let [entries, share, _] = self.figures(&row.count);
            rows.push(vec![name, accessor, entries, share]);
        }
        // An accessor is copied, so it must not wrap.
        let columns = [
            ("Caller", Align::Left),
            ("Accessor", Align::Right),
            ("Entries", Align::Right),
            ("Share", Align::Right),
        ];
        page.table(&columns, rows);
    }

    fn add_types(&self, page: &mut Page) {
        let rows = self.types.iter().map(|row| [&[row.name.to_string()][..], &self.figures(row)].concat());
        let columns = [
            ("Type", Align::Left),
            ("Entries", Align::Right),
            ("Share", Align::Right),
            ("Size", Align::Right),
        ];
        page.table(&columns, rows);
    }
}

impl Report for LogReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.partial { Tone::Bad } else { Tone::Plain }, self.verdict());
        page.list("Faults", self.faults.iter().map(ToString::to_string));
        page.list("Holes", self.holes.iter().take(4 * SHOWN).map(describe_hole));
        page.list("Patterns", self.patterns.iter().take(2 * SHOWN).map(|pattern| pattern.message.clone()));
        self.add_history(&mut page);
        self.add_facts(&mut page);
        let mut notes = explain_marks(self.history.iter().chain(&self.destructive));
        if self.has_unlisted_writes() {
            events::add_table(&mut page, "The most destructive writes", &self.destructive);
            if self.product.is_some() {
                self.add_writers(&mut page);
            }
            self.add_types(&mut page);
        }
        if self.product.is_some_and(|product| product.conventions().server.is_some()) {
            self.add_callers(&mut page);
            notes.extend(explain_callers(self.callers.iter().map(|row| &row.caller)));
        }
        page.list("Notes", notes);
        page
    }
}
