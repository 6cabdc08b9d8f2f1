//! The page of `doctor`.

use serde::Serialize;

use super::{
    advice,
    page::{Block, Page, Report, Tone},
    upgrade::add_upgrade,
};
use crate::{
    base::{
        error::Location,
        finding::{Code, Severity, words_of},
        steps::Steps,
        units::{all_counted, all_of, bytes, count, counted, seconds},
    },
    commands::doctor::{
        data_dir::{Start, store::Outlook},
        report::{Diagnosis, Example, FindingGroup},
        restart::NextRestart,
        voters::{Quorum, QuorumEvidence},
    },
    product::any::AnyProduct,
};

/// The most examples of each group. JSON has more.
const EXAMPLES_SHOWN: usize = 3;

pub(super) fn describe_example(example: &Example) -> String {
    let finding = &example.finding;
    match finding.location {
        Some(location) => format!("{} ({location})", finding.message),
        None => finding.message.clone(),
    }
}

/// The advice for the first `most` examples, each piece once.
pub(super) fn advice_for(group: &FindingGroup, most: usize) -> Vec<Steps> {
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
        (Some(snapshot), None) if start.outlook == Outlook::Fails => {
            Some(format!("If it got that far, a server would load {snapshot}."))
        }
        (Some(snapshot), None) => Some(format!("A server would load {snapshot}.")),
        (None, Some(last)) => {
            Some(format!("A server would replay the log from its start, up to index {last}."))
        }
        (None, None) => None,
    }
}

fn describe_quorum(quorum: Quorum, product: AnyProduct) -> String {
    let Quorum { voters, healthy, failure_tolerance, evidence } = quorum;
    let all = counted(voters, "voter");
    let command = product.conventions().members_command;
    let how_to_know = format!("Stored data can't show who is alive now. To check that, use {command}.");
    match (evidence, healthy) {
        (QuorumEvidence::Live, Some(alive)) => {
            let outlook = match failure_tolerance.unwrap_or(0) {
                ..0 => "That is too few for a quorum.".into(),
                0 => "One more failure would cost the quorum.".into(),
                spare => format!("The cluster survives the failure of {spare} more."),
            };
            format!("The list of members shows {alive} of {all} alive. {outlook}")
        }
        (QuorumEvidence::Stored, Some(healthy)) if healthy < voters => {
            format!(
                "Raft has {all}, with {} recorded as failed or gone. {how_to_know}",
                count(voters - healthy)
            )
        }
        (QuorumEvidence::Stored, _) => format!("Raft has {all}, with none recorded as failed. {how_to_know}"),
        _ => format!("Raft has {all}. {how_to_know}"),
    }
}

pub(super) fn describe_restart(restart: &NextRestart) -> String {
    if restart.pods.is_empty() {
        return "The list shows no server's pod with its limits, so it is unknown whether a restart would \
                survive."
            .into();
    }
    let (memory, time) = (bytes(restart.recommended_limit_bytes), seconds(restart.restore_seconds));
    let mut text = format!("By an estimate, a server needs a limit of {memory}, and {time} on a whole core.");
    text += &match restart.lowest_memory_limit() {
        Some(limit) => format!(" The lowest limit of a server's pod is {}.", bytes(limit)),
        None => " No server's pod has a memory limit.".into(),
    };
    text += &match restart.pods.iter().filter_map(|pod| pod.start_limit_seconds).min() {
        Some(limit) => format!(" A probe allows {limit} s for the start."),
        None => " No probe limits the start.".into(),
    };
    if !restart.unlisted_servers.is_empty() {
        text += &format!(" The list has no pod for {}.", all_of(&restart.unlisted_servers));
    }
    text
}

/// What was found, why it matters, and what to do. `given` has the advice of the groups before it.
fn add_group(page: &mut Page, group: &FindingGroup, given: &mut Vec<(Code, Vec<Steps>)>) {
    let examples = group.examples.iter().take(EXAMPLES_SHOWN);
    let mut fields: Vec<_> = examples.map(|example| ("Found", describe_example(example))).collect();
    let more = group.count - fields.len() as u64;
    if more > 0 {
        fields.push(("Found", format!("{} more of this kind", count(more))));
    }
    fields.push(("Effect", group.code.explanation().into()));
    let advice = advice_for(group, EXAMPLES_SHOWN);
    let mut commands = Vec::new();
    if let Some((earlier, _)) = given.iter().find(|(_, earlier)| *earlier == advice) {
        fields.push(("Advice", format!("Follow the advice for [{earlier}] above.")));
    } else if !advice.is_empty() {
        for worded in &advice {
            let reach = worded.reach.clone().map(|reach| ("Advice", reach));
            fields.extend(reach.filter(|reach| !fields.contains(reach)));
            let new: Vec<_> = worded.commands().into_iter().filter(|new| !commands.contains(new)).collect();
            commands.extend(new);
        }
        given.push((group.code, advice));
    }
    page.push(Block::Heading(format!("{} [{}]", group.severity, group.code)));
    page.fields(fields);
    page.commands("Next", commands);
}

impl Diagnosis {
    /// `2 errors and 1 warning`. `None` if there are neither.
    fn tally(&self) -> Option<String> {
        let counts = [(self.count(Severity::Error), "error"), (self.count(Severity::Warning), "warning")];
        Some(all_counted(counts)).filter(|tally| !tally.is_empty())
    }

    /// The first question about a data directory is whether its server will start.
    fn verdict_on_directory(&self, start: &Start) -> String {
        let (directory, with) = (&start.directory, self.product.conventions().describe(self.target));
        let found = self.tally().unwrap_or("no errors".into());
        let outlook = match start.outlook {
            Outlook::Starts => "Nothing was found that would stop a server from starting here.",
            Outlook::Fails => "A server would not start here.",
            Outlook::LosesWrites => {
                "Don't start a server here. It would run without committed writes, and say nothing."
            }
            Outlook::AppliesDamage => {
                "Don't start a server here. It would apply a damaged write, or die of that."
            }
        };
        format!("{directory} has {found}. {outlook} This was checked for {with}.")
    }

    fn verdict_on_file(&self) -> String {
        let (file, on) = (&self.file, self.product.conventions().describe(self.target));
        let state = format!("has {}", self.tally().unwrap_or("no errors and no warnings".into()));
        if self.count(Severity::Error) == 0 {
            return format!("{file} {state}. Nothing was found that would stop a restore on {on}.");
        }
        let mut errors = self.findings.iter().filter(|group| group.severity == Severity::Error);
        if errors.all(|group| group.code.is_about_limits()) {
            return format!(
                "{file} {state}. Under its limits, a server would be killed while it loads this."
            );
        }
        let partial =
            if self.partial { " The file is damaged, so only what could be read was examined." } else { "" };
        format!("{file} {state}. It will not restore intact on {on}.{partial}")
    }

    pub(super) fn summary(&self) -> (Tone, String) {
        let tone = match self.worst() {
            Some(Severity::Error) => Tone::Bad,
            Some(Severity::Warning) => Tone::Warning,
            Some(Severity::Info) | None => Tone::Good,
        };
        (
            tone,
            self.start
                .as_ref()
                .map_or_else(|| self.verdict_on_file(), |start| self.verdict_on_directory(start)),
        )
    }

    pub(super) fn notes_in_words(&self) -> Vec<String> {
        let mut notes: Vec<String> = self.start.iter().filter_map(describe_loading).collect();
        if self.start.as_ref().is_some_and(|start| start.downgraded) {
            let note = "The log shows that a Consul from before 1.10 ran here last, after a newer one. \
                It does not show the exact version: --target names the one that you will start.";
            notes.push(note.into());
        }
        notes.extend(words_of(&self.notes));
        notes
    }
}

#[derive(Serialize)]
struct DiagnosisJson<'a> {
    #[serde(flatten)]
    diagnosis: &'a Diagnosis,
    findings: Vec<GroupJson<'a>>,
    notes: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct GroupJson<'a> {
    code: Code,
    severity: Severity,
    count: u64,
    explanation: &'static str,
    examples: Vec<ExampleJson<'a>>,
}

#[derive(Serialize)]
struct ExampleJson<'a> {
    message: &'a str,
    location: Option<Location>,
    advice: Option<Steps>,
}

fn example_json(example: &Example) -> ExampleJson<'_> {
    let advice = example.advice.as_ref().map(advice::word);
    ExampleJson { message: &example.finding.message, location: example.finding.location, advice }
}

pub(super) fn group_json(group: &FindingGroup) -> GroupJson<'_> {
    GroupJson {
        code: group.code,
        severity: group.severity,
        count: group.count,
        explanation: group.code.explanation(),
        examples: group.examples.iter().map(example_json).collect(),
    }
}

impl Report for Diagnosis {
    fn page(&self) -> Page {
        let mut page = Page::default();
        let (tone, summary) = self.summary();
        page.say(tone, summary);
        let mut given = Vec::new();
        for group in &self.findings {
            add_group(&mut page, group, &mut given);
        }
        if let Some(upgrade) = &self.upgrade {
            add_upgrade(upgrade, &mut page);
        }
        let mut fields = Vec::new();
        fields.extend(self.quorum.map(|quorum| ("Quorum", describe_quorum(quorum, self.product))));
        fields.extend(self.restart.as_ref().map(|restart| ("Restart", describe_restart(restart))));
        page.fields(fields);
        page.list("Notes", self.notes_in_words());
        page
    }

    fn json(&self) -> impl Serialize {
        DiagnosisJson {
            diagnosis: self,
            findings: self.findings.iter().map(group_json).collect(),
            notes: self.notes_in_words(),
        }
    }
}
