//! The page of `doctor`.

use super::page::{Block, Page, Report, Tone};
use crate::{
    analysis::doctor::report::{Diagnosis, Example},
    finding::Severity,
    units::{count, counted},
};

/// Of each group. JSON has more.
const EXAMPLES_SHOWN: usize = 3;

pub(super) fn describe_example(example: &Example) -> String {
    example.location.map_or(example.message.clone(), |location| format!("{} ({location})", example.message))
}

impl Diagnosis {
    pub(super) fn summary(&self) -> (Tone, String) {
        let of = |severity: Severity| {
            self.findings.iter().filter(|group| group.severity == severity).count() as u64
        };
        let (errors, warnings, on) = (of(Severity::Error), of(Severity::Warning), self.target.describe());
        let partial =
            if self.partial { " The file is damaged, so only what could be read was examined." } else { "" };
        match (errors, warnings) {
            (0, 0) => {
                (Tone::Good, format!("{}: healthy. Nothing found that stops a restore on {on}.", self.file))
            }
            (0, _) => (
                Tone::Warning,
                format!(
                    "{}: {}. Nothing found that stops a restore on {on}.",
                    self.file,
                    counted(warnings, "warning")
                ),
            ),
            _ => (
                Tone::Bad,
                format!(
                    "{}: {} and {}. It will not restore intact on {on}.{partial}",
                    self.file,
                    counted(errors, "error"),
                    counted(warnings, "warning")
                ),
            ),
        }
    }
}

impl Report for Diagnosis {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (tone, summary) = self.summary();
        page.say(tone, summary);
        for group in &self.findings {
            let shown = group.examples.iter().take(EXAMPLES_SHOWN);
            let more = (group.count - shown.len() as u64 > 0)
                .then(|| format!("and {} more", count(group.count - shown.len() as u64)));
            let times =
                if group.count > 1 { format!(", {} times", count(group.count)) } else { String::new() };
            page.list(
                &format!("{} [{}]{times}: {}", group.severity, group.code, group.explanation),
                shown.clone().map(describe_example).chain(more),
            );
            let mut fixes: Vec<String> = shown.filter_map(|example| example.fix.clone()).collect();
            fixes.dedup();
            if !fixes.is_empty() {
                page.push(Block::Commands("Next".into(), fixes));
            }
        }
        if let Some(quorum) = self.quorum {
            let state = format!(
                "{} of {} healthy, failure tolerance {}",
                quorum.healthy,
                counted(quorum.voters, "voter"),
                quorum.failure_tolerance.max(0)
            );
            page.push(Block::Fields(vec![("Quorum", state)]));
        }
        page.list("Notes", self.notes.iter().cloned());
        page
    }
}
