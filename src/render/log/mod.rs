//! The page of `log`, and the notes about a data directory that other pages share.

pub(crate) mod peers;
pub(crate) mod recover;

use std::path::Path;

use super::page::{Align, Block, Page, Report, Tone, sparkline};
use crate::{
    analysis::log::{
        Count, Hole, LogReport,
        writers::{Kind, Writer},
    },
    archive::source::SourceNote,
    raftlog::Backend,
    scan::framing::Product,
    server::recover::Request,
    units::{self, bytes, count, counted, percent, seconds, share, some_of},
};

/// Of patterns, callers and changes of membership. JSON has more.
const SHOWN: usize = 5;

fn kind(writer: &Writer) -> String {
    format!("{:?}", writer.kind).to_lowercase()
}

fn describe_hole(hole: &Hole) -> String {
    let meaning = if hole.covered {
        "A snapshot covers it, as after a restore, so a server does not need it."
    } else {
        "No snapshot beside the log covers it, so a server dies at its start."
    };
    format!("The log has a hole: it lacks index {}. {meaning}", hole.indexes)
}

impl LogReport {
    fn verdict(&self) -> String {
        let partial =
            if self.partial { "The store is damaged or in use, and this report is partial. " } else { "" };
        let Some((first, last)) = self.first_index.zip(self.last_index) else {
            return format!("{partial}No entry was found.");
        };
        let mut sentences = vec![format!(
            "{partial}This {} log has {}, from index {first} to {last}.",
            self.product,
            counted(self.entries, "entry")
        )];
        if self.recovered_entries > 0 {
            sentences
                .push(format!("{} of them were recovered from free pages.", count(self.recovered_entries)));
        }
        if let Some(top) = self.writers.first() {
            let what = if top.kind == Kind::Command { "command" } else { "writer" };
            sentences.push(format!(
                "The busiest {what} is {}, with {} ({}).",
                top.name,
                count(top.entries),
                percent(share(top.entries, self.entries))
            ));
        }
        sentences.push(match &self.rate {
            Some(rate) => {
                let by =
                    rate.peak_writer.as_ref().map(|writer| format!(", mostly {writer}")).unwrap_or_default();
                format!(
                    "The rate is {:.1} a second, and peaked at {:.1} at {}{by}.",
                    rate.mean_per_second,
                    rate.peak_per_second,
                    units::time(rate.peak_at)
                )
            }
            None => "Its entries carry no times, so there is no rate. Consul adds them from 1.10.".into(),
        });
        sentences.join(" ")
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(rate) = &self.rate {
            facts.push(("Rate", sparkline(&rate.entries, rate.entries.len().max(1))));
            let span = seconds(rate.end.duration_since(rate.start).as_secs_f64());
            facts.push((
                "Time",
                format!(
                    "{span} from {}; one cell is {}",
                    units::time(rate.start),
                    seconds(rate.bucket_seconds as f64)
                ),
            ));
        }
        facts.push((
            "Terms",
            some_of(
                self.terms.iter().rev().map(|term| format!("{} from index {}", term.term, term.first_index)),
                SHOWN,
            ),
        ));
        let changes = self.memberships.iter().rev().take(SHOWN);
        facts.extend(changes.map(|change| {
            ("Members", format!("from index {}: {}", change.index, some_of(&change.servers, 9)))
        }));
        let free =
            format!("{} ({})", bytes(self.free_bytes), percent(share(self.free_bytes, self.file_bytes)));
        facts.push((
            "Store",
            match self.backend {
                Backend::Bolt => format!(
                    "BoltDB, {}, of which {free} is free pages, which no prune will shrink",
                    bytes(self.file_bytes)
                ),
                Backend::Wal => {
                    format!("raft-wal, {}, of which {free} is room that is set aside", bytes(self.file_bytes))
                }
            },
        ));
        facts
    }

    fn add_writers(&self, page: &mut Page) {
        let mut rows = Vec::new();
        for writer in &self.writers {
            let operations = writer.operations.iter().map(|(name, n)| format!("{} {name}", count(*n)));
            let (name, operations) = (writer.name.to_string(), some_of(operations, 3));
            rows.push(vec![kind(writer), name, count(writer.entries), bytes(writer.bytes), operations]);
        }
        let unlisted = self.writers_total - self.writers.len() as u64;
        if unlisted > 0 {
            rows.push(vec![String::new(), format!("({} more)", count(unlisted))]);
        }
        let columns = [
            ("Kind", Align::Left),
            ("Writer", Align::Left),
            ("Entries", Align::Right),
            ("Size", Align::Right),
            ("Operations", Align::Left),
        ];
        page.table(&columns, rows);
    }

    fn add_counts(&self, page: &mut Page, title: &str, counts: &[Count]) {
        let rows = counts.iter().map(|row| {
            vec![
                row.name.to_string(),
                count(row.entries),
                percent(share(row.entries, self.entries)),
                bytes(row.bytes),
            ]
        });
        page.table(
            &[
                (title, Align::Left),
                ("Entries", Align::Right),
                ("Share", Align::Right),
                ("Size", Align::Right),
            ],
            rows,
        );
    }
}

impl Report for LogReport {
    fn page(&self) -> Page {
        let mut page = Page::default();
        page.say(if self.partial { Tone::Bad } else { Tone::Plain }, self.verdict());
        page.list("Faults", self.faults.iter().map(ToString::to_string));
        page.list("Holes", self.holes.iter().take(4 * SHOWN).map(describe_hole));
        page.list("Patterns", self.patterns.iter().take(2 * SHOWN).map(|pattern| pattern.message.clone()));
        page.push(Block::Fields(self.facts()));
        if self.product == Product::Consul {
            self.add_writers(&mut page);
            self.add_counts(&mut page, "Caller", &self.callers[..self.callers.len().min(SHOWN)]);
        }
        self.add_counts(&mut page, "Type", &self.types);
        page
    }
}

/// The command that recovers all that is in a data directory.
pub(crate) fn recover_command(data_dir: &Path) -> String {
    recover::command(&Request::new(data_dir.into(), "recovered.snap".into()))
}

/// A note about an input, in the words of the command line.
pub(crate) fn describe_source_note(note: &SourceNote) -> String {
    match note {
        SourceNote::LaterEntries { data_dir, count, is_damaged } if *count > 0 || *is_damaged => {
            format!("{note} `{}` replays the log.", recover_command(data_dir))
        }
        SourceNote::DamagedState(_) => format!("{note} Name that folder to read it all the same."),
        _ => note.to_string(),
    }
}
