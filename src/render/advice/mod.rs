//! Advice as commands, with what they reach.

pub(crate) mod follow_up;
pub(crate) mod recovery;
pub(crate) mod running;

use std::path::Path;

use super::command_line::CommandLine;
use crate::{
    base::{
        finding::Code,
        steps::{Removals, Steps},
        units::{all_of, counted},
        user_file::{is_running_cluster, is_stdin},
    },
    evidence::request::EvidenceRequest,
    product::{
        advice::{Advice, NextStep},
        request::{Criteria, RepairRequest},
    },
};

/// The findings whose repair ends a session.
const END_SESSIONS: [Code; 3] = [Code::SessionOrphaned, Code::DedupDeadLock, Code::DedupNoData];

pub(super) fn with_dry_run(line: &CommandLine) -> Steps {
    Steps::command(line.text()).after_dry_run(line.clone().switch("--dry-run", true).text())
}

/// What a prune removes, as the end of a sentence and one more.
fn describe_prune(request: &Criteria, removes: Removals) -> String {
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
    let mut text = format!("{}. Checks, sessions and locks go with their owner.", all_of(things));
    if removes.on_live_agents > 0 {
        let held = counted(removes.on_live_agents, "instance");
        text += &format!(
            " Live agents may hold {held}, and will register what they hold again until they are told."
        );
    }
    text
}

fn prune(file: &Path, request: &Criteria, removes: Removals) -> Steps {
    let reach = format!("The prune writes a copy without {}", describe_prune(request, removes));
    Steps { removes: Some(removes), ..with_dry_run(CommandLine::new("prune", file).prune(request)) }
        .reaching(reach)
}

fn reach_of_repair(mut steps: Steps) -> Steps {
    if steps.mends.len() > 1 {
        let codes = all_of(&steps.mends);
        steps = steps.reaching(format!("The repair acts on all of these findings: {codes}."));
    }
    if steps.mends.iter().any(|code| END_SESSIONS.contains(code)) {
        steps =
            steps.reaching("A session that ends loses every lock that it holds, and its prepared queries.");
    }
    steps
}

fn repair(file: &Path, request: &RepairRequest, mends: &[Code]) -> Steps {
    let command = CommandLine::new("repair", file).repair(request).text();
    let mut worded = Steps { mends: mends.to_vec(), ..Steps::command(&command) };
    if request.allows_loss || !request.fixes.is_empty() || mends.len() > 1 {
        worded = worded.after_dry_run(format!("{command} --dry-run"));
    }
    worded = reach_of_repair(worded);
    if request.allows_loss {
        worded = worded.reaching("Whatever the repair drops goes to a side file.");
    }
    worded
}

pub(crate) fn pipes_inventory(evidence: &EvidenceRequest) -> bool {
    evidence.inventories.files.iter().any(|file| is_stdin(&file.path))
}

fn reads_stdin(advice: &Advice) -> bool {
    match &advice.action {
        NextStep::ListOwners { .. } | NextStep::Repair { .. } | NextStep::PlanRepair(_) => {
            is_stdin(&advice.file)
        }
        NextStep::Doctor(request) => is_stdin(&advice.file) || pipes_inventory(&request.evidence),
        NextStep::Stale(request)
        | NextStep::Collect(request, _)
        | NextStep::Prune { request, .. }
        | NextStep::PruneUnlisted(request) => {
            let pipes_records = request.names.record_files.iter().any(|file| is_stdin(file));
            is_stdin(&advice.file) || pipes_inventory(&request.evidence) || pipes_records
        }
        NextStep::Run(_) | NextStep::FollowUp(..) => false,
    }
}

/// The one place where advice becomes a command.
pub(crate) fn word(advice: &Advice) -> Steps {
    if let Some(worded) = advice.earlier.as_ref().and_then(|earlier| recovery::word(&advice.action, earlier))
    {
        return worded;
    }
    let file = &advice.file;
    if is_running_cluster(file)
        && let Some(worded) = running::word(advice)
    {
        return worded;
    }
    let worded = match &advice.action {
        NextStep::ListOwners { kind, model } => Steps::command(
            CommandLine::new("inspect", file).value("--by", kind.to_string()).model(model).text(),
        ),
        NextStep::Doctor(request) => Steps::command(CommandLine::new("doctor", file).doctor(request).text()),
        NextStep::Stale(request) => Steps::command(CommandLine::new("stale", file).prune(request).text()),
        NextStep::Prune { request, removes } => prune(file, request, *removes),
        NextStep::Collect(request, reach) => {
            with_dry_run(CommandLine::new("prune", file).prune(request)).reaching(*reach)
        }
        NextStep::PruneUnlisted(request) => with_dry_run(CommandLine::new("prune", file).prune(request)),
        NextStep::Repair { request, mends } => repair(file, request, mends),
        NextStep::PlanRepair(code) => {
            let mut line = CommandLine::new("repair", file);
            let steps =
                running::plan_and_apply(line.value("--fix", code.to_string()), &format!("{code}.plan.json"));
            reach_of_repair(Steps { mends: vec![*code], ..steps })
        }
        NextStep::Run(steps) => steps.clone(),
        NextStep::FollowUp(step, request) => follow_up::word(step, file, request),
    };
    if reads_stdin(advice) { worded.reaching("Pipe the same input to each command again.") } else { worded }
}
