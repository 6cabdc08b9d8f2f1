//! The page of `doctor`.

use serde::Serialize;

use super::{
    advice::{self, Worded},
    evidence::describe_evidence_warning,
    notes::describe_file_note,
    page::{Block, Page, Report, Tone},
};
use crate::{
    analysis::{
        doctor::{
            data_dir::Start,
            report::{Diagnosis, DoctorNote, Example, Group},
            voters::{Evidence, Quorum},
        },
        verify::foreign::OtherTarget,
    },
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

pub(super) fn describe_loading(start: &Start) -> Option<String> {
    let replay = start.replays_to.filter(|_| start.ok);
    match (&start.snapshot, replay) {
        (Some(snapshot), Some(last)) => {
            Some(format!("A server would load {snapshot}, and replay the log up to index {last}."))
        }
        (Some(snapshot), None) => Some(format!("A server would load {snapshot}.")),
        (None, Some(last)) => {
            Some(format!("A server would replay the log from its start, up to index {last}."))
        }
        (None, None) => None,
    }
}

fn describe_quorum(quorum: Quorum, other: Option<OtherTarget>) -> String {
    let Quorum { voters, healthy, failure_tolerance, evidence } = quorum;
    let all = counted(voters, "voter");
    let command = match other {
        None => "`consul members` with --live",
        Some(OtherTarget::Nomad(_)) => "`nomad server members` with --live",
        Some(OtherTarget::Vault { .. }) => "`vault operator raft autopilot state`",
    };
    let how_to_know = format!("Stored data never shows that a server is alive; {command} does.");
    match (evidence, healthy) {
        (Evidence::Live, Some(alive)) => {
            format!("{alive} of {all} alive, failure tolerance {}", failure_tolerance.unwrap_or(0).max(0))
        }
        (Evidence::Stored, Some(healthy)) if healthy < voters => {
            format!("{all}, {} recorded as failed or gone. {how_to_know}", count(voters - healthy))
        }
        (Evidence::Stored, _) => format!("{all}, none recorded as failed. {how_to_know}"),
        _ => format!("{all}, of unknown health. {how_to_know}"),
    }
}

fn describe_note(note: &DoctorNote) -> String {
    match note {
        DoctorNote::LaterMembership(index) => format!(
            "The membership changed at index {index}, after the snapshot, so the snapshot's catalog says \
             nothing of today's voters."
        ),
        DoctorNote::NoSnapshot => {
            "There is no snapshot, so the state itself was not examined. `snaptool recover` makes one.".into()
        }
        DoctorNote::File(note) => describe_file_note(note),
        DoctorNote::Evidence(warning) => describe_evidence_warning(warning),
        DoctorNote::NotPrunable => {
            "No prune takes this file as it is. Repair it first, and then run doctor on the result.".into()
        }
    }
}

pub(super) fn add_group(page: &mut Page, group: &Group) {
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
    fn describe_target(&self) -> String {
        match self.target {
            Some(target) => target.describe(),
            None => self.other_target.map(|other| other.describe()).unwrap_or_default(),
        }
    }

    /// The first question about a data directory is whether its server will start.
    fn summary_of_directory(&self, start: &Start) -> (Tone, String) {
        let (directory, with) = (&start.directory, self.describe_target());
        let (errors, warnings) = (self.count(Severity::Error), self.count(Severity::Warning));
        let found = format!("{} and {}", counted(errors, "error"), counted(warnings, "warning"));
        if !start.ok {
            return (
                Tone::Bad,
                format!("{directory}: a server would not start here with {with}. Found {found}."),
            );
        }
        let tone = match self.worst() {
            Some(Severity::Error) => Tone::Bad,
            Some(Severity::Warning) => Tone::Warning,
            Some(Severity::Info) | None => Tone::Good,
        };
        (tone, format!("{directory}: nothing found that stops a server's start with {with}. Found {found}."))
    }

    pub(super) fn summary(&self) -> (Tone, String) {
        if let Some(start) = &self.start {
            return self.summary_of_directory(start);
        }
        let (file, on) = (&self.file, self.describe_target());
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
        let mut notes: Vec<String> = self.start.iter().filter_map(describe_loading).collect();
        if self.start.as_ref().is_some_and(|start| start.downgraded) {
            let note = "The log shows that a Consul from before 1.10 ran here last, after a newer one. \
                It does not show the exact version: --target names the one that you will start.";
            notes.push(note.into());
        }
        notes.extend(self.notes.iter().map(describe_note));
        notes
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
    quorum_evidence: Option<Evidence>,
    findings: Vec<GroupJson<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct GroupJson<'a> {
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

pub(super) fn group_json(group: &Group) -> GroupJson<'_> {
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
        if let Some(quorum) = self.quorum {
            page.push(Block::Fields(vec![("Quorum", describe_quorum(quorum, self.other_target))]));
        }
        page.list("Notes", self.notes_in_words());
        page
    }

    fn json(&self) -> impl Serialize {
        Json {
            diagnosis: self,
            quorum_evidence: self.quorum.map(|quorum| quorum.evidence),
            findings: self.findings.iter().map(group_json).collect(),
            notes: self.notes_in_words(),
        }
    }
}
