//! The page of `recover`.

use serde::Serialize;

use crate::{
    base::{
        finding::{Code, Finding},
        shell::{not_a_flag, shell_word},
        units,
        units::{bytes, count, counted, seconds},
    },
    commands::recover::{
        Stage,
        report::{FatalCause, FatalEntry, Recovered, describe_reachable, exact_and_local},
    },
    render::{
        bench::describe_isolation,
        command_line::CommandLine,
        page::{Page, Report, Tone},
    },
};

pub(crate) fn describe_stage(stage: Stage) -> String {
    match stage {
        Stage::Reading => "Reading the log".into(),
        Stage::CheckingBase => "Checking the snapshot".into(),
        Stage::Replaying { entries } => format!("Replaying {}", counted(entries, "entry")),
        Stage::Searching { candidates } => format!("Finding the fatal entry among {}", count(candidates)),
        Stage::Writing => "Writing".into(),
    }
}

impl Recovered {
    fn verdict(&self) -> String {
        let time = self.last_time.map(|time| format!(", as it was at {}", units::time(time)));
        let form = if self.is_bare { "a bare state" } else { "a verified archive" };
        let (output, product, index) = (&self.output, self.product, self.last_index);
        format!("Wrote {output}, {form} of {product}'s state at index {index}{}.", time.unwrap_or_default())
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let mut facts = Vec::new();
        if let Some(until) = self.until {
            facts.push(("Until", format!("taken as {}", exact_and_local(until))));
        }
        facts.push(match &self.base {
            Some(base) => ("Started from", format!("{}, at index {}", base.file, base.index)),
            None => ("Started from", "an empty state, with no snapshot".into()),
        });
        let mut applied = counted(self.applied_entries, "entry");
        if self.recovered_entries > 0 {
            applied +=
                &format!(", of which {} were recovered from free pages", count(self.recovered_entries));
        }
        facts.push(("Applied", applied));
        let time = match self.last_time {
            Some(time) => format!("written at {}", exact_and_local(time)),
            None => "with no time in the log".into(),
        };
        facts.push(("Last entry", format!("index {} in term {}, {time}", self.last_index, self.last_term)));
        for entry in &self.skipped {
            facts.push(("Skipped", entry.to_string()));
        }
        facts.push(("Could stop at", describe_reachable(&self.reachable)));
        facts.push(("Result", format!("{}, {}", counted(self.records, "record"), bytes(self.state_bytes))));
        let (all, own) = (seconds(self.seconds), seconds(self.program_seconds));
        facts.push(("Time", format!("{all}, of which {} {} took {own}", self.product, self.program)));
        facts.push(("Isolation", describe_isolation(self.isolation).into()));
        facts
    }

    fn next_command(&self) -> String {
        let output = shell_word(&not_a_flag(&self.output.0));
        let command =
            if self.is_bare { "snaptool doctor" } else { self.product.conventions().restore_command };
        format!("{command} {output}")
    }
}

impl Report for Recovered {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (losses, notes): (Vec<&Finding>, Vec<&Finding>) =
            self.warnings.iter().partition(|warning| warning.code == Code::WritesLost);
        page.say(if losses.is_empty() { Tone::Good } else { Tone::Warning }, self.verdict());
        for loss in losses {
            page.say(Tone::Warning, loss.words());
        }
        page.fields(self.facts());
        page.list("Notes", notes.into_iter().map(Finding::words));
        page.commands("Next", vec![self.next_command()]);
        if !self.is_bare {
            let output = shell_word(&not_a_flag(&self.output.0));
            page.say(Tone::Plain, format!(
        "If the servers are down, give it to each one's data directory instead, with `snaptool rescue \
            --install {output}`."
    ));
        }
        page
    }
}

#[derive(Serialize)]
struct FatalEntryJson<'a> {
    ok: bool,
    #[serde(flatten)]
    fatal: &'a FatalEntry,
    command: String,
}

impl Report for FatalEntry {
    fn page(&self) -> Page {
        let why = match self.cause {
            FatalCause::UnknownType => {
                "it does not know that type. A newer version may, and would lose nothing"
            }
            FatalCause::Undecodable => "it can't decode the entry",
            FatalCause::Other => "it panics while it applies the entry",
        };
        let mut page = Page::default();
        let (product, program, entry) = (self.product, self.program, &self.entry);
        page.say(Tone::Bad, format!("Nothing was written. {product} {program} dies on {entry}: {why}."));
        page.say(
            Tone::Plain,
            "The server's own message is not shown, because it can hold the entry's secrets.",
        );
        page.commands("To leave that entry out", vec![without_entry(self.entry.index)]);
        page
    }

    fn json(&self) -> impl Serialize {
        FatalEntryJson { ok: false, fatal: self, command: without_entry(self.entry.index) }
    }
}

/// The command that is running, with one more entry left out.
fn without_entry(index: u64) -> String {
    CommandLine::running().value("--skip-index", index.to_string()).text()
}
