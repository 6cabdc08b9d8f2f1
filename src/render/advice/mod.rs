//! Advice as commands, with what they reach.

mod command_line;
mod leak;
pub(super) mod marked;
mod recovery;
mod server;

use std::path::Path;

use serde::Serialize;

use self::command_line::CommandLine;
use super::page::{Block, Page, Tone};
use crate::{
    base::{
        finding::Code,
        units::{all_of, counted},
    },
    commands::advice::{Advice, NextStep, Removals},
    evidence::request::EvidenceRequest,
    product::request::{PruneRequest, RepairRequest},
};

/// The findings whose repair ends a session.
const END_SESSIONS: [Code; 3] = [Code::SessionOrphaned, Code::DedupDeadLock, Code::DedupNoData];

#[derive(Clone, Default, PartialEq, Serialize)]
pub(crate) struct Worded {
    /// What shows the effect of the command, and changes nothing.
    pub dry_run: Option<String>,
    pub command: String,
    /// The commands that follow it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub then: Vec<String>,
    /// All that the command affects.
    pub reach: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removes: Option<Removals>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mends: Vec<Code>,
}

impl Worded {
    fn command(command: impl Into<String>) -> Self {
        Self { command: command.into(), ..Self::default() }
    }

    fn after_dry_run(self, dry_run: impl Into<String>) -> Self {
        Self { dry_run: Some(dry_run.into()), ..self }
    }

    /// Adds a sentence to its reach.
    fn reaching(self, sentence: impl Into<String>) -> Self {
        let reach = match self.reach {
            Some(earlier) => format!("{earlier} {}", sentence.into()),
            None => sentence.into(),
        };
        Self { reach: Some(reach), ..self }
    }

    /// In the order in which to run them.
    pub fn commands(&self) -> Vec<String> {
        self.dry_run.iter().chain([&self.command]).chain(&self.then).cloned().collect()
    }

    pub fn add_to(&self, page: &mut Page) {
        if let Some(reach) = &self.reach {
            page.say(Tone::Plain, reach);
        }
        page.push(Block::Commands("Next".into(), self.commands()));
    }
}

fn prune(file: &Path, request: &PruneRequest, removes: Removals) -> Worded {
    let command = CommandLine::new("prune", file).prune(request).text();
    let counts = [
        (removes.instances, "instance"),
        (removes.sidecars, "sidecar"),
        (removes.nodes, "node"),
        (removes.tokens, "login token"),
    ];
    let mut things: Vec<String> =
        counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| counted(n, noun)).collect();
    if request.names.reach_beyond_instances() {
        things.push("the other records that you named".into());
    }
    let reach = format!(
        "The prune writes a copy without {}. Checks, sessions and locks go with their owner.",
        all_of(things)
    );
    Worded { removes: Some(removes), ..Worded::command(&command) }
        .after_dry_run(format!("{command} --dry-run"))
        .reaching(reach)
}

fn repair(file: &Path, request: &RepairRequest, mends: &[Code]) -> Worded {
    let command = CommandLine::new("repair", file).repair(request).text();
    let mut worded = Worded { mends: mends.to_vec(), ..Worded::command(&command) };
    if request.allows_loss || !request.fixes.is_empty() || mends.len() > 1 {
        worded = worded.after_dry_run(format!("{command} --dry-run"));
    }
    if mends.len() > 1 {
        worded = worded.reaching(format!("The repair acts on all of these findings: {}.", all_of(mends)));
    }
    if mends.iter().any(|code| END_SESSIONS.contains(code)) {
        worded =
            worded.reaching("A session that ends loses every lock that it holds, and its prepared queries.");
    }
    if request.allows_loss {
        worded = worded.reaching("Whatever the repair drops goes to a side file.");
    }
    worded
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn pipes_inventory(evidence: &EvidenceRequest) -> bool {
    evidence.inventories.files.iter().any(|file| is_stdin(&file.path))
}

fn reads_stdin(advice: &Advice) -> bool {
    match &advice.action {
        NextStep::ListOwners { .. } | NextStep::Repair { .. } => is_stdin(&advice.file),
        NextStep::Doctor(request) => is_stdin(&advice.file) || pipes_inventory(&request.evidence),
        NextStep::Stale(request) | NextStep::Prune { request, .. } | NextStep::PruneUnlisted(request) => {
            let pipes_records = request.names.record_files.iter().any(|file| is_stdin(file));
            is_stdin(&advice.file) || pipes_inventory(&request.evidence) || pipes_records
        }
        NextStep::Server(_) | NextStep::Leak(..) => false,
    }
}

/// The one place where advice becomes a command.
pub(crate) fn word(advice: &Advice) -> Worded {
    if let Some(worded) = advice.earlier.as_ref().and_then(|earlier| recovery::word(&advice.action, earlier))
    {
        return worded;
    }
    let file = &advice.file;
    let worded = match &advice.action {
        NextStep::ListOwners { kind, model } => Worded::command(
            CommandLine::new("inspect", file).value("--by", kind.to_string()).model(model).text(),
        ),
        NextStep::Doctor(request) => Worded::command(CommandLine::new("doctor", file).doctor(request).text()),
        NextStep::Stale(request) => Worded::command(CommandLine::new("stale", file).prune(request).text()),
        NextStep::Prune { request, removes } => prune(file, request, *removes),
        NextStep::PruneUnlisted(request) => {
            let command = CommandLine::new("prune", file).prune(request).text();
            Worded::command(&command).after_dry_run(format!("{command} --dry-run"))
        }
        NextStep::Repair { request, mends } => repair(file, request, mends),
        NextStep::Server(step) => server::word(step, file),
        NextStep::Leak(step, request) => leak::word(step, file, request),
    };
    if reads_stdin(advice) { worded.reaching("Pipe the same input to each command again.") } else { worded }
}
