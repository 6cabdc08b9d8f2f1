//! The page of `doctor`.

use serde::Serialize;

use super::{
    advice::{self, Worded},
    evidence::describe_evidence_warning,
    notes::describe_file_note,
    page::{Block, Page, Report, Tone},
};
use crate::{
    analysis::doctor::{
        data_dir::Start,
        report::{Diagnosis, DoctorNote, Example, Group},
    },
    consul::rules::quorum::Quorum,
    error::Location,
    finding::{Code, Severity},
    units::{count, counted},
};

/// Of each group. JSON has more.
const EXAMPLES_SHOWN: usize = 3;

pub(super) fn describe_example(example: &Example) -> String {
    let finding = &example.finding;
    match finding.location {
        Some(location) => format!("{} ({location})", finding.message),
        None => finding.message.clone(),
    }
}

/// The advice for the first `most` examples, each piece once.
pub(super) fn advice_for(group: &Group, most: usize) -> Vec<Worded> {
    let mut all = Vec::new();
    for advice in group.examples.iter().take(most).filter_map(|example| example.advice.as_ref()) {
        let worded = advice::word(advice);
        if !all.contains(&worded) {
            all.push(worded);
        }
    }
    all
}

fn describe_start(start: &Start) -> String {
    match start {
        Start::Loads { folder, replays_to: Some(last) } => {
            format!("A server would load {}, and replay the log up to index {last}.", folder.display())
        }
        Start::Loads { folder, replays_to: None } => format!("A server would load {}.", folder.display()),
        Start::Fails => "A server would not start: none of the snapshots that it tries would load.".into(),
    }
}

fn describe_note(note: &DoctorNote) -> String {
    match note {
        DoctorNote::Start(start) => describe_start(start),
        DoctorNote::File(note) => describe_file_note(note),
        DoctorNote::Evidence(warning) => describe_evidence_warning(warning),
        DoctorNote::NotPrunable => {
            "No prune takes this file as it is. Repair it first, and then run doctor on the result.".into()
        }
    }
}

fn add_group(page: &mut Page, group: &Group) {
    let mut items: Vec<String> = group.examples.iter().take(EXAMPLES_SHOWN).map(describe_example).collect();
    let more = group.count - items.len() as u64;
    if more > 0 {
        items.push(format!("and {} more", count(more)));
    }
    let mut commands = Vec::new();
    for worded in advice_for(group, EXAMPLES_SHOWN) {
        for command in worded.commands() {
            if !commands.contains(&command) {
                commands.push(command);
            }
        }
        if let Some(reach) = worded.reach.filter(|reach| !items.contains(reach)) {
            items.push(reach);
        }
    }
    let times = if group.count > 1 { format!(", {} times", count(group.count)) } else { String::new() };
    page.list(&format!("{} [{}]{times}: {}", group.severity, group.code, group.code.explanation()), items);
    if !commands.is_empty() {
        page.push(Block::Commands("Next".into(), commands));
    }
}

impl Diagnosis {
    pub(super) fn summary(&self) -> (Tone, String) {
        let (file, on) = (&self.file, self.target.describe());
        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        if errors > 0 {
            let found = format!("{} and {}", counted(errors, "error"), counted(warnings, "warning"));
            let partial = if self.partial {
                " The file is damaged, so only what could be read was examined."
            } else {
                ""
            };
            return (Tone::Bad, format!("{file}: {found}. It will not restore intact on {on}.{partial}"));
        }
        let (tone, found) = if warnings == 0 {
            (Tone::Good, "healthy".into())
        } else {
            (Tone::Warning, counted(warnings, "warning"))
        };
        (tone, format!("{file}: {found}. Nothing found that stops a restore on {on}."))
    }

    pub(super) fn notes_in_words(&self) -> Vec<String> {
        self.notes.iter().map(describe_note).collect()
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
    findings: Vec<GroupJson<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct GroupJson<'a> {
    code: Code,
    severity: Severity,
    count: u64,
    #[serde(flatten)]
    first: Option<ExampleJson<'a>>,
    explanation: &'static str,
    examples: Vec<ExampleJson<'a>>,
}

#[derive(Serialize)]
struct ExampleJson<'a> {
    message: &'a str,
    location: Option<Location>,
    /// The command of the advice.
    fix: Option<String>,
    advice: Option<Worded>,
}

fn example_json(example: &Example) -> ExampleJson<'_> {
    let advice = example.advice.as_ref().map(advice::word);
    let fix = advice.as_ref().map(|advice| advice.command.clone());
    ExampleJson { message: &example.finding.message, location: example.finding.location, fix, advice }
}

fn group_json(group: &Group) -> GroupJson<'_> {
    GroupJson {
        code: group.code,
        severity: group.severity,
        count: group.count,
        first: group.examples.first().map(example_json),
        explanation: group.code.explanation(),
        examples: group.examples.iter().map(example_json).collect(),
    }
}

impl Report for Diagnosis {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (tone, summary) = self.summary();
        page.say(tone, summary);
        for group in &self.findings {
            add_group(&mut page, group);
        }
        if let Some(Quorum { voters, healthy, failure_tolerance }) = self.quorum {
            let state = format!(
                "{healthy} of {} healthy, failure tolerance {}",
                counted(voters, "voter"),
                failure_tolerance.max(0)
            );
            page.push(Block::Fields(vec![("Quorum", state)]));
        }
        page.list("Notes", self.notes_in_words());
        page
    }

    fn json(&self) -> impl Serialize {
        Json {
            diagnosis: self,
            findings: self.findings.iter().map(group_json).collect(),
            notes: self.notes_in_words(),
        }
    }
}
