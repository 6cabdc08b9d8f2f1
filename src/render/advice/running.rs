//! Advice for a running cluster. A restore would lose its later writes, so a change is always a plan.

use super::describe_prune;
use crate::{
    base::{fix::FollowUp, steps::Steps},
    product::advice::{Advice, NextStep},
    render::command_line::CommandLine,
};

const NO_PLAN: &str = "No plan can do this on a running cluster. The command only lists the changes.";

/// The command with `--plan`, and then those that review the plan and carry it out.
pub(crate) fn plan_and_apply(line: &mut CommandLine, plan: &str) -> Steps {
    let then = vec![format!("snaptool apply {plan}"), format!("snaptool apply {plan} --yes")];
    Steps { then, ..Steps::command(line.value("--plan", plan).text()) }
}

fn only_listed(line: &mut CommandLine) -> Steps {
    Steps::command(line.switch("--dry-run", true).text()).reaching(NO_PLAN)
}

/// `None` if the advice for a file holds for a cluster too.
pub(super) fn word(advice: &Advice) -> Option<Steps> {
    let line = |command: &str| CommandLine::new(command, &advice.file);
    Some(match &advice.action {
        NextStep::Prune { request, removes } => {
            let reach = format!("The plan removes {}", describe_prune(request, *removes));
            Steps { removes: Some(*removes), ..plan_and_apply(line("prune").prune(request), "plan.json") }
                .reaching(reach)
        }
        NextStep::PruneUnlisted(request) => plan_and_apply(line("prune").prune(request), "plan.json"),
        NextStep::Collect(request, _) => only_listed(line("prune").prune(request)),
        NextStep::Repair { request, .. } => only_listed(line("repair").repair(request)),
        NextStep::FollowUp(FollowUp::JudgeByPods, request) => {
            Steps::command(line("stale").doctor(request).value("--live", "kube://").text())
        }
        NextStep::FollowUp(FollowUp::AskMembers | FollowUp::ForgetOldServers, _) => {
            Steps::command(line("doctor").value("--live", "consul://").text())
        }
        _ => return None,
    })
}
